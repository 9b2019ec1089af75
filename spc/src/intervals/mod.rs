//! Prediction, proportion and tolerance intervals, capability indices and gauge studies.

pub(crate) mod capability;
pub(crate) mod gauge;
pub(crate) mod prediction;
pub(crate) mod tolerance;

/// An estimate between two bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Interval {
    /// The point estimate.
    pub estimate: f64,
    /// The lower bound.
    pub lower: f64,
    /// The upper bound.
    pub upper: f64,
}
