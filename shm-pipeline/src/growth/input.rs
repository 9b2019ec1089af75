//! The input: what each inspection recorded of one defect, and the histories of similar parts.

use std::sync::Arc;

use super::error::{Error, Result};
use super::history::History;

/// What was recorded at each inspection.
#[derive(Clone, Debug, PartialEq)]
pub enum Observations {
    /// A length alone. NaN is a gap, and 0 means that nothing was found.
    Lengths(Vec<f64>),
    /// Points in the plane: an outline, or the pixels of a mask. No points means that nothing was found.
    Flat(Vec<Vec<[f64; 2]>>),
    /// Points in space. Their extent along z is the defect's depth.
    Solid(Vec<Vec<[f64; 3]>>),
}

/// The inspections of one defect, in any order, in any consistent units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Defect {
    /// The time of each inspection.
    pub times: Vec<f64>,
    /// What each one recorded.
    pub observations: Observations,
    /// Measured depths, as `[time, depth]`. They replace the depth of a 3-D cloud.
    pub depths: Vec<[f64; 2]>,
    /// The load history, as `[time, stress range]`. Each value holds from its time until the next.
    pub stress_ranges: Vec<[f64; 2]>,
    /// This defect's critical length, which replaces the forecaster's.
    pub critical_length: Option<f64>,
    /// The time of a later row without a reading, from which the times to forecast count.
    pub end_time: Option<f64>,
    /// For masks: the least and the greatest pixel centre of each inspection's image, as `[[x, y], [x, y]]`.
    /// A defect that reaches a bound may continue beyond it. An infinite bound marks the part's own edge.
    pub image_bounds: Vec<[[f64; 2]; 2]>,
}

/// The histories of similar parts under similar load, complete or not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fleet {
    pub(super) members: Arc<[History]>,
}

impl Observations {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Lengths(lengths) => lengths.len(),
            Self::Flat(clouds) => clouds.len(),
            Self::Solid(clouds) => clouds.len(),
        }
    }

    /// Returns the flattened coordinates of inspection `index`, and their dimension. A length has dimension 1.
    pub(super) fn get_coordinates(&self, index: usize) -> (&[f64], usize) {
        match self {
            Self::Lengths(lengths) if lengths[index] == 0.0 || lengths[index].is_nan() => (&[], 1),
            Self::Lengths(lengths) => (&lengths[index..=index], 1),
            Self::Flat(clouds) => (clouds[index].as_flattened(), 2),
            Self::Solid(clouds) => (clouds[index].as_flattened(), 3),
        }
    }
}

impl Defect {
    /// Pairs `times` with what was recorded at each.
    pub fn new(times: Vec<f64>, observations: Observations) -> Self {
        let (depths, stress_ranges, image_bounds) = Default::default();
        Self {
            times,
            observations,
            depths,
            stress_ranges,
            critical_length: None,
            end_time: None,
            image_bounds,
        }
    }

    /// Returns the first `count` inspections.
    pub fn first(&self, count: usize) -> Self {
        let mut defect = self.clone();
        match &mut defect.observations {
            Observations::Lengths(lengths) => lengths.truncate(count),
            Observations::Flat(clouds) => clouds.truncate(count),
            Observations::Solid(clouds) => clouds.truncate(count),
        }
        defect.times.truncate(count);
        defect.end_time = None;
        defect.image_bounds.truncate(count);
        let end = defect.times.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        defect.depths.retain(|row| row[0] <= end);
        defect.stress_ranges.retain(|row| row[0] <= end);
        defect
    }

    pub(super) fn validate(&self) -> Result<()> {
        let (expected, bound_count) = (self.times.len(), self.image_bounds.len());
        for found in [self.observations.len(), if bound_count == 0 { expected } else { bound_count }] {
            (found == expected).ok_or(Error::LengthMismatch { expected, found })?;
        }
        // If twice each time is finite, so is the span between any two.
        if let Some(index) = self.times.iter().position(|time| !(2.0 * time).is_finite()) {
            return Err(Error::NonFinite { index });
        }
        if let Observations::Lengths(lengths) = &self.observations
            && let Some(index) = lengths.iter().position(|length| *length < 0.0 || length.is_infinite())
        {
            return Err(Error::InvalidLength { index, value: lengths[index] });
        }
        for (name, rows) in [("a depth", &self.depths), ("a stress range", &self.stress_ranges)] {
            for &[time, value] in rows {
                Error::require(
                    (2.0 * time).is_finite(),
                    "the time of a depth or stress range",
                    time,
                    "finite",
                )?;
                Error::require(value >= 0.0 && value.is_finite(), name, value, "finite and not negative")?;
            }
        }
        let end_time = self.end_time.unwrap_or(0.0);
        Error::require((2.0 * end_time).is_finite(), "the end time", end_time, "finite")?;
        Error::require_positive("the critical length", self.critical_length)
    }
}
