//! Conditions that do not stop a computation but may invalidate its result.

use std::fmt;

/// A condition that may invalidate a result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Warning {
    /// All readings are equal, so none can be an outlier.
    NoSpread,
    /// The sample is so small that one digit of rounding can decide the test.
    SmallSample {
        /// The number of readings.
        count: usize,
    },
    /// A reading was tested against others that are all equal, so any difference is significant.
    CoarseResolution,
    /// The baseline is autocorrelated and the limits do not allow for it, so they do not give the
    /// usual false-alarm rate. A shift or a trend within the baseline looks the same.
    Autocorrelated {
        /// The lag-one autocorrelation.
        phi: f64,
    },
    /// Too many readings lie outside the central 99.73% of the fitted distribution (p < 0.01), so its indices
    /// overstate the process.
    HeavyTails {
        /// The number of such readings.
        count: usize,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSpread => write!(f, "the readings have no spread"),
            Self::SmallSample { count } => {
                write!(f, "with only {count} readings, rounding can decide the test")
            }
            Self::CoarseResolution => {
                write!(f, "the remaining readings are all equal, so any difference from them is significant")
            }
            Self::HeavyTails { count } => {
                write!(f, "{count} readings lie outside the central 99.73% of the fitted distribution")
            }
            Self::Autocorrelated { phi } => {
                write!(f, "the baseline has autocorrelation {phi:.2}, which these limits do not allow for")
            }
        }
    }
}
