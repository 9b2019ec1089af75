use std::fmt;

use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::{Error, Result, require};
use crate::format::format_estimate;

/// The maximum number of values that one call forecasts.
pub(crate) const MAX_FORECAST_COUNT: usize = 10_000_000;

/// The next values of one series. `Display` prints a table.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Forecast {
    /// The expected value at each step ahead.
    pub mean: Vec<f64>,
    /// The standard deviation of each step's error, treating the coefficients as known. It is infinite if the
    /// fit has no residual degrees of freedom.
    pub std_dev: Vec<f64>,
}

/// A prediction interval for each step.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Interval {
    /// The lower bound at each step.
    pub lower: Vec<f64>,
    /// The upper bound at each step.
    pub upper: Vec<f64>,
}

impl Forecast {
    /// Creates a forecast from a custom method, for evaluation in a [`Backtest`](crate::Backtest).
    pub fn new(mean: Vec<f64>, std_dev: Vec<f64>) -> Self {
        Self { mean, std_dev }
    }

    pub(crate) fn with_capacity(steps: usize) -> Self {
        Self::new(Vec::with_capacity(steps), Vec::with_capacity(steps))
    }

    pub(crate) fn push(&mut self, mean: f64, std_dev: f64) -> Result<()> {
        if !mean.is_finite() || std_dev.is_nan() {
            return Err(Error::Overflow { step: self.mean.len() });
        }
        self.mean.push(mean);
        self.std_dev.push(std_dev);
        Ok(())
    }

    /// Returns the normal prediction interval with coverage probability `level`, such as 0.95.
    ///
    /// # Errors
    /// If `level` is not strictly between 0 and 1.
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let quantile = compute_interval_quantile(level)?;
        let bound = |sign: f64| {
            self.mean
                .iter()
                .zip(&self.std_dev)
                .map(|(mean, std_dev)| mean + sign * quantile * std_dev)
                .collect()
        };
        Ok(Interval { lower: bound(-1.0), upper: bound(1.0) })
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_forecast_table(f, [("mean", &self.mean), ("std_dev", &self.std_dev)], self.interval(0.95))
    }
}

/// Writes a row per step, with the two named `columns` and the 95% `interval`.
pub(crate) fn write_forecast_table(
    f: &mut fmt::Formatter<'_>,
    columns: [(&str, &[f64]); 2],
    interval: Result<Interval>,
) -> fmt::Result {
    let Interval { lower, upper } = match interval {
        Ok(interval) => interval,
        Err(error) => return write!(f, "invalid forecast: {error}"),
    };
    let [(first_name, first), (second_name, second)] = columns;
    let mut rows = vec![[first_name, second_name, "lower 95%", "upper 95%"].map(String::from)];
    for (((&first, &second), lower), upper) in first.iter().zip(second).zip(lower).zip(upper) {
        rows.push([first, second, lower, upper].map(|value| format_estimate(value, 0.25 * (upper - lower))));
    }
    let width = rows.iter().flatten().map(String::len).fold(12, usize::max);
    for (step, row) in rows.iter().enumerate() {
        if step == 0 { write!(f, "step") } else { write!(f, "\n{step:>4}") }?;
        row.iter().try_for_each(|cell| write!(f, " {cell:>width$}"))?;
    }
    Ok(())
}

pub(crate) fn require_level(level: f64) -> Result<()> {
    require(level > 0.0 && level < 1.0, "level", level, "strictly between 0 and 1")
}

/// Returns the half-width, in standard deviations, of the normal interval with coverage `level`.
pub(crate) fn compute_interval_quantile(level: f64) -> Result<f64> {
    require_level(level)?;
    Ok((-Normal::standard().inverse_cdf(0.5 - 0.5 * level)).max(f64::MIN_POSITIVE))
}
