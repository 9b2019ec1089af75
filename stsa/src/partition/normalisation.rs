//! Normalisation.

use crate::error::{Result, require};
use crate::partition::moments::Moments;
use crate::sample::{Sample, to_f64};

/// A normalised sample this little below an edge counts as on it. Quantised samples often lie exactly
/// on an edge, and the rounding of a change of gain must not decide their symbol.
pub(crate) const EDGE_MARGIN: f64 = 1e-9;

/// The mean and standard deviation by which a window is normalised.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Scale {
    mean: f64,
    std_dev: f64,
}

impl Scale {
    pub fn from_moments(moments: Moments) -> Self {
        Self { mean: moments.mean, std_dev: moments.std_dev() }
    }

    /// The window normalised, or as it is without a scale.
    pub fn normalise<T: Sample>(scale: Option<Self>, window: &[T]) -> impl Iterator<Item = f64> {
        window.iter().map(move |&sample| scale.map_or(to_f64(sample), |scale| scale.apply(to_f64(sample))))
    }

    pub fn apply(self, value: f64) -> f64 {
        let deviation = (value - self.mean).clamp(f64::MIN, f64::MAX);
        (deviation / self.std_dev.max(f64::from_bits(1))).clamp(f64::MIN, f64::MAX)
    }

    /// Converts a normalised `edge` to the samples' units. A flat window normalises to zeros, so it lies at
    /// or above every edge up to zero.
    pub fn denormalise_edge(self, edge: f64) -> f64 {
        let edge = edge - EDGE_MARGIN;
        if self.std_dev == 0.0 { f64::INFINITY.copysign(edge) } else { self.mean + self.std_dev * edge }
    }

    pub fn validate(self) -> Result<()> {
        require(self.mean.is_finite(), "the baseline's mean", self.mean, "a finite number")?;
        let is_valid = self.std_dev.is_finite() && self.std_dev > 0.0;
        require(is_valid, "the baseline's standard deviation", self.std_dev, "a positive number")
    }
}
