//! The split of one cloud per inspection into separate defects.

use crate::growth::error::{Error, Result};
use crate::growth::input::{Defect, Observations};

impl Defect {
    /// Splits the points into the defects that lie apart at the last inspection, ordered along the first axis.
    ///
    /// Defects that have joined by then are one. Points closer than `gap` are connected; by default it is eight
    /// times their typical spacing. The inspections must already share one frame.
    ///
    /// # Errors
    /// If the times are not finite or not one per inspection, or a coordinate is not finite.
    pub fn separate(&self, gap: Option<f64>) -> Result<Vec<Self>> {
        self.validate()?;
        Error::require_positive("the gap", gap)?;
        let parts = match &self.observations {
            Observations::Lengths(_) => Vec::new(),
            Observations::Flat(clouds) => split_clouds(&self.times, clouds, gap, Observations::Flat)?,
            Observations::Solid(clouds) => split_clouds(&self.times, clouds, gap, Observations::Solid)?,
        };
        if parts.len() < 2 {
            return Ok(vec![self.clone()]);
        }
        let template = Self { observations: Observations::Lengths(Vec::new()), ..self.clone() };
        Ok(parts.into_iter().map(|observations| Self { observations, ..template.clone() }).collect())
    }
}

/// Returns the clouds of each defect that the last inspection shows apart.
fn split_clouds<const D: usize>(
    times: &[f64],
    clouds: &[Vec<[f64; D]>],
    gap: Option<f64>,
    wrap: fn(Vec<Vec<[f64; D]>>) -> Observations,
) -> Result<Vec<Observations>> {
    let inspections = times.iter().zip(clouds).filter(|pair| !pair.1.is_empty());
    let Some((_, last)) = inspections.max_by(|a, b| a.0.total_cmp(b.0)) else { return Ok(Vec::new()) };
    // Defects only grow, so every earlier point lies in or near the one that it became part of.
    Ok(hull::split_by_components(clouds, last, gap)?.into_iter().map(wrap).collect())
}
