//! A forecast of a transformed series, in the original units.

use std::fmt;

use crate::box_cox::mean::compute_mean;
use crate::box_cox::transform::BoxCox;
use crate::error::{Error, Result, require_length};
use crate::forecast::{Forecast, Interval, write_forecast_table};

/// The next values of a series that was modelled after a [`BoxCox`] transformation, in its original units.
/// `Display` prints a table.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct BoxCoxForecast {
    /// The expected value at each step. Use it for forecasts that are added up.
    ///
    /// With a negative lambda, the inverse has a pole and so no finite expectation. This is then a trimmed
    /// mean, over the values whose `y^λ` is within 50% of the median's. The trimming is negligible for a
    /// narrow forecast, and moves a wide one towards the median.
    pub mean: Vec<f64>,
    /// The median at each step: the inverse of the transformed mean, and R's default point forecast.
    pub median: Vec<f64>,
    /// The forecast of the transformed series.
    pub transformed: Forecast,
    /// The transformation.
    pub box_cox: BoxCox,
}

impl BoxCox {
    /// Converts a `forecast` of the transformed series to the original units.
    ///
    /// # Errors
    /// If lambda is not finite, the forecast's vectors differ in length, or a median or mean is not finite.
    /// With a negative lambda, a rising forecast reaches infinity in a finite number of steps.
    pub fn invert_forecast(&self, forecast: &Forecast) -> Result<BoxCoxForecast> {
        require_length("forecast's std_dev", forecast.mean.len(), forecast.std_dev.len())?;
        let median = self.invert_saturating(&forecast.mean)?;
        let mean = Vec::from_fn(median.len(), |step| {
            let std_dev = forecast.std_dev[step];
            if std_dev == 0.0 || self.lambda() == 1.0 || !median[step].is_finite() {
                return median[step];
            }
            compute_mean(self.lambda(), median[step], self.compute_power(forecast.mean[step]), std_dev.abs())
        });
        match mean.iter().position(|value| !value.is_finite()) {
            Some(step) => Err(Error::Overflow { step }),
            None => Ok(BoxCoxForecast { mean, median, transformed: forecast.clone(), box_cox: *self }),
        }
    }
}

impl BoxCoxForecast {
    /// Returns the second-order approximation of the mean that R gives with `biasadj = TRUE`. It is close to
    /// [`mean`](Self::mean) while the interval is narrow relative to the median, and diverges otherwise.
    pub fn approximate_mean(&self) -> Vec<f64> {
        let Self { median, transformed, box_cox, .. } = self;
        let steps = median.iter().zip(&transformed.mean).zip(&transformed.std_dev);
        steps
            .map(|((&median, &mean), &std_dev)| {
                if std_dev == 0.0 || box_cox.lambda() == 1.0 {
                    return median;
                }
                let spread = std_dev / box_cox.compute_power(mean);
                median * (1.0 + 0.5 * (1.0 - box_cox.lambda()) * spread * spread)
            })
            .collect()
    }

    /// Returns the prediction interval with coverage probability `level`: the inverse of the transformed one.
    /// With a negative lambda, the upper bound can be infinite.
    ///
    /// # Errors
    /// If `level` is not strictly between 0 and 1.
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let Interval { lower, upper } = self.transformed.interval(level)?;
        Ok(Interval {
            lower: self.box_cox.invert_saturating(&lower)?,
            upper: self.box_cox.invert_saturating(&upper)?,
        })
    }
}

impl fmt::Display for BoxCoxForecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_forecast_table(f, [("mean", &self.mean), ("median", &self.median)], self.interval(0.95))
    }
}
