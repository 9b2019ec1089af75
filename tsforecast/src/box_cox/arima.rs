//! ARIMA models of a Box-Cox transformed series.

use std::fmt;

use crate::arima::auto::options::AutoArima;
use crate::arima::fit::ArimaFit;
use crate::arima::options::Arima;
use crate::box_cox::forecast::BoxCoxForecast;
use crate::box_cox::transform::BoxCox;
use crate::error::Result;
use crate::sample::{AcceptsRegressors, Sample, to_f64};
use crate::simulation::{Paths, Simulation};

/// The power of a Box-Cox transformation, or the method that selects it. An `f64` converts to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Lambda {
    /// This power; 0 is the logarithm.
    Fixed(f64),
    /// [`BoxCox::guerrero`] with the model's period, as R's `lambda = "auto"`.
    Auto,
}

impl From<f64> for Lambda {
    fn from(lambda: f64) -> Self {
        Self::Fixed(lambda)
    }
}

impl Arima {
    /// Models the series after a Box-Cox transformation. Call it after the other setters.
    pub fn box_cox(self, lambda: impl Into<Lambda>) -> BoxCoxArima {
        BoxCoxArima { model: ModelOptions::Fixed(self), lambda: lambda.into() }
    }
}

impl AutoArima {
    /// Models the series after a Box-Cox transformation. Call it after the other setters.
    pub fn box_cox(self, lambda: impl Into<Lambda>) -> BoxCoxArima {
        BoxCoxArima { model: ModelOptions::Auto(self), lambda: lambda.into() }
    }
}

/// An [`Arima`] or [`AutoArima`] model of a Box-Cox transformed series.
///
/// ```
/// use tsforecast::{AutoArima, Lambda};
///
/// // The season and the noise are proportional to the level.
/// let level = |t: usize| 100.0 * 1.04_f64.powi(t as i32) * [0.8, 1.0, 1.3, 0.9][t % 4];
/// let y: Vec<f64> = (0..60).map(|t| level(t) * (1.0 + (t * t % 13) as f64 / 1000.0)).collect();
/// let fit = AutoArima::new().period(4).box_cox(Lambda::Auto).fit(&y)?;
/// assert!(fit.box_cox().lambda().abs() < 0.05);
/// assert!((fit.forecast(4)?.mean[3] / level(63) - 1.0).abs() < 0.02);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct BoxCoxArima {
    model: ModelOptions,
    lambda: Lambda,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
enum ModelOptions {
    Fixed(Arima),
    Auto(AutoArima),
}

impl BoxCoxArima {
    /// Transforms `y`, in which NaN is a gap, and fits the model to the result.
    ///
    /// # Errors
    /// As for [`BoxCox::guerrero`], [`BoxCox::transform`] and the model's own `fit`.
    pub fn fit<T: Sample>(&self, y: &[T]) -> Result<BoxCoxFit> {
        self.fit_with::<T, f64>(y, &[], 0)
    }

    /// As [`fit`](Self::fit), with row-major `regressors`, which are not transformed.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit) and [`Arima::fit_with`].
    pub fn fit_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &self,
        y: &[T],
        regressors: &[U],
        columns: usize,
    ) -> Result<BoxCoxFit> {
        self.fit_f64(&to_f64(y), &to_f64(regressors), columns)
    }

    fn fit_f64(&self, y: &[f64], regressors: &[f64], columns: usize) -> Result<BoxCoxFit> {
        let box_cox = match (self.lambda, self.model) {
            (Lambda::Fixed(lambda), _) => BoxCox::for_series(lambda, y),
            (Lambda::Auto, ModelOptions::Fixed(arima)) => BoxCox::guerrero(y, arima.order.period)?,
            (Lambda::Auto, ModelOptions::Auto(auto)) => BoxCox::guerrero(y, auto.period)?,
        };
        let transformed = box_cox.transform(y)?;
        let arima = match self.model {
            ModelOptions::Fixed(arima) => arima.fit_with(&transformed, regressors, columns)?,
            ModelOptions::Auto(auto) => auto.fit_with(&transformed, regressors, columns)?,
        };
        Ok(BoxCoxFit { box_cox, arima })
    }
}

/// A fitted ARIMA model of a Box-Cox transformed series. Its methods take and return the original units.
/// `Display` prints a short summary.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BoxCoxFit {
    box_cox: BoxCox,
    arima: ArimaFit,
}

impl BoxCoxFit {
    /// The transformation.
    pub fn box_cox(&self) -> BoxCox {
        self.box_cox
    }

    /// The model of the transformed series: its order, coefficients and residuals. Its likelihood and
    /// criteria are comparable only between models with the same lambda.
    pub fn arima(&self) -> &ArimaFit {
        &self.arima
    }

    /// Forecasts the next `steps` values.
    ///
    /// # Errors
    /// As for [`ArimaFit::forecast`] and [`BoxCox::invert_forecast`].
    pub fn forecast(&self, steps: usize) -> Result<BoxCoxForecast> {
        self.forecast_with(steps, &[])
    }

    /// Forecasts the next `steps` values, given a row of `regressors` for each.
    ///
    /// # Errors
    /// As for [`ArimaFit::forecast_with`] and [`BoxCox::invert_forecast`].
    pub fn forecast_with(&self, steps: usize, regressors: &[f64]) -> Result<BoxCoxForecast> {
        self.box_cox.invert_forecast(&self.arima.forecast_with(steps, regressors)?)
    }

    /// Simulates future paths.
    ///
    /// # Errors
    /// As for [`ArimaFit::simulate`]. With a negative lambda, a path can reach infinity, which is an
    /// overflow.
    pub fn simulate(&self, simulation: Simulation) -> Result<Paths> {
        self.simulate_with(simulation, &[])
    }

    /// Simulates future paths, given a row of `regressors` for each step.
    ///
    /// # Errors
    /// As for [`simulate`](Self::simulate) and [`ArimaFit::simulate_with`].
    pub fn simulate_with(&self, simulation: Simulation, regressors: &[f64]) -> Result<Paths> {
        let paths = self.arima.simulate_with(simulation, regressors)?;
        Paths::new(self.box_cox.invert_saturating(paths.values())?, paths.steps())
    }

    /// Appends the observations `y`, without re-estimating lambda or the coefficients.
    ///
    /// # Errors
    /// As for [`BoxCox::transform`] and [`ArimaFit::append`]. The model is then unchanged.
    pub fn append<T: Sample>(&mut self, y: &[T]) -> Result<()> {
        self.append_with::<T, f64>(y, &[])
    }

    /// Appends the observations `y`, with a row of `regressors` for each.
    ///
    /// # Errors
    /// As for [`BoxCox::transform`] and [`ArimaFit::append_with`].
    pub fn append_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &mut self,
        y: &[T],
        regressors: &[U],
    ) -> Result<()> {
        self.arima.append_with(&self.box_cox.transform_any_magnitude(&to_f64(y))?, &to_f64(regressors))
    }

    /// The inverse of [`ArimaFit::fitted`]: one-step medians.
    ///
    /// # Errors
    /// As for [`BoxCox::invert`].
    pub fn fitted(&self) -> Result<Vec<f64>> {
        self.box_cox.invert(self.arima.fitted())
    }
}

impl fmt::Display for BoxCoxFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Box-Cox transformation, lambda {:.4}\n{}", self.box_cox.lambda(), self.arima)
    }
}
