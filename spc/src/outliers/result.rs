//! The result types of the outlier tests.

use crate::Warning;

/// The outliers that a test found, and each of its steps.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct OutlierTest {
    /// The positions of the outliers in the input, the most extreme first.
    pub outliers: Vec<usize>,
    /// Each reading that was tested, in order. Empty when all readings are equal.
    pub steps: Vec<OutlierStep>,
    /// Conditions that may invalidate the result.
    pub warnings: Vec<Warning>,
}

/// The test of one reading against the sample that remained at that step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct OutlierStep {
    /// The reading's position in the input.
    pub index: usize,
    /// The reading.
    pub value: f64,
    /// Its distance from the mean in standard deviations: Grubbs' G, or Rosner's R.
    pub statistic: f64,
    /// The statistic above which the step is significant.
    pub critical: f64,
    /// The p-value of Grubbs' test at this step: Bonferroni's bound, capped at 1.
    pub p_value: f64,
}
