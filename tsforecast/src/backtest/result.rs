//! The result of a backtest.

use std::fmt;

use crate::forecast::Forecast;
use crate::format::{format_cells, format_headings, format_number};

/// Accuracy metrics of a set of forecasts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Accuracy {
    /// The forecast horizon, from 1; `None` for all horizons together.
    pub step: Option<usize>,
    /// The number of forecasts whose target is not a gap.
    pub count: usize,
    /// The mean of the observation minus the forecast.
    pub bias: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The root mean squared error.
    pub rmse: f64,
    /// `mae` over the mean absolute change per period before the first origin; `None` if there was no change.
    pub mase: Option<f64>,
    /// The fraction of observations inside their prediction interval.
    pub coverage: f64,
}

/// The outcome of a [`Backtest`](crate::Backtest). `Display` prints the accuracy at each step.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct BacktestResult {
    /// For each forecast, the index of the first value it forecasts.
    pub origins: Vec<usize>,
    /// The forecast from each origin, truncated at the end of the series.
    pub forecasts: Vec<Forecast>,
    /// The accuracy at each horizon that has an observed target.
    pub by_step: Vec<Accuracy>,
    /// The accuracy over all steps.
    pub overall: Accuracy,
}

impl fmt::Display for BacktestResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Backtest from {} origins", self.origins.len())?;
        write!(f, "step{}", format_headings(&["count", "bias", "MAE", "RMSE", "coverage", "MASE"]))?;
        for &Accuracy { step, count, bias, mae, rmse, mase, coverage } in
            self.by_step.iter().chain([&self.overall])
        {
            let step = step.map_or("all".to_owned(), |step| step.to_string());
            let mase = mase.map_or("undefined".to_owned(), format_number);
            write!(f, "\n{step:>4} {count:>12}{} {mase:>12}", format_cells(&[bias, mae, rmse, coverage]))?;
        }
        Ok(())
    }
}
