//! The in-control process of a chart of single readings.

use std::ops::Range;

use crate::Warning;

/// The parameters of the in-control process, fixed when the chart is created.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Process {
    /// The centre.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_finite"))]
    pub centre: f64,
    /// The standard deviation of what is charted: the readings, or their residuals.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    pub sigma: f64,
    /// The AR(1) coefficient: the fraction of the previous deviation that is subtracted from each reading; 0
    /// unless residuals are charted.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_correlation"))]
    pub phi: f64,
    /// The lag-one autocorrelation left in what is charted, where the limits are widened for it.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_correlation"))]
    pub widened_for: f64,
    /// The number of readings in the baseline; 0 for a known process.
    pub count: usize,
    /// Conditions that may invalidate the limits.
    pub warnings: Vec<Warning>,
    /// Scales the deviation of a reading without a predecessor to the standard deviation of the residuals.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    #[cfg_attr(feature = "serde", serde(rename = "unpredicted_scale"))]
    pub(crate) first_point_scale: f64,
}

impl Process {
    pub(crate) fn new(centre: f64, sigma: f64, count: usize) -> Self {
        Self {
            centre,
            sigma,
            phi: 0.0,
            widened_for: 0.0,
            count,
            warnings: Vec::new(),
            first_point_scale: 1.0,
        }
    }

    /// What is charted for each of `values`: the reading, or its residual about the centre.
    pub(crate) fn compute_points(&self, values: &[f64]) -> Vec<f64> {
        let mut points = Vec::new();
        self.append_points(&mut points, values, 0..values.len());
        points
    }

    pub(crate) fn append_points(&self, points: &mut Vec<f64>, values: &[f64], range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        if range.start == 0 {
            points.push(self.compute_point(values[0], f64::NAN));
        }
        let start = range.start.max(1);
        let pairs = values[start..range.end].iter().zip(&values[start - 1..]);
        points.extend(pairs.map(|(&value, &previous)| self.compute_point(value, previous)));
    }

    #[inline(always)]
    pub(crate) fn compute_point(&self, value: f64, previous: f64) -> f64 {
        if self.phi == 0.0 {
            return value;
        }
        let first_point = self.centre + (value - self.centre) * self.first_point_scale;
        if previous.is_finite() { value - self.phi * (previous - self.centre) } else { first_point }
    }
}
