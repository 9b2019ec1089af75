//! A fitted ARIMA model: forecasts, residuals and coefficients.

mod coefficient_table;
pub(crate) mod coefficients;
#[cfg(feature = "serde")]
mod serialisation;
mod simulation;

use std::borrow::Cow;
use std::fmt;

use crate::arima::fit::coefficients::{Coefficient, Term};
use crate::arima::likelihood::arma::Arma;
use crate::arima::likelihood::chandrasekhar::{Chandrasekhar, prediction_std_dev};
use crate::arima::likelihood::design_matrix::DesignMatrix;
use crate::arima::likelihood::kalman::Kalman;
use crate::arima::model::Model;
use crate::arima::model::method::Method;
use crate::arima::model::normalisation::DROPPED;
use crate::arima::model::observations::Observations;
use crate::arima::model::order::Order;
use crate::criterion::Criterion;
use crate::diagnostics::autocorrelation::ljung_box;
use crate::diagnostics::result::LjungBoxTest;
use crate::error::{Result, require_at_most, require_finite, require_length};
use crate::forecast::{Forecast, MAX_FORECAST_COUNT};
use crate::format::{format_estimate, format_number};
use crate::numeric::termination::Termination;
use crate::parallel;
use crate::sample::{AcceptsRegressors, Sample, to_f64};

/// A fitted ARIMA model and its observations. `Display` prints a short summary.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "serialisation::StoredArima", try_from = "serialisation::StoredArima")
)]
pub struct ArimaFit {
    pub(crate) model: Model,
    pub(crate) observations: Observations<'static>,
    /// The number of leading observations from which the coefficients were estimated.
    pub(crate) estimation_len: usize,
    filter: Kalman<f64>,
    residuals: Vec<f64>,
    fitted: Vec<f64>,
}

impl ArimaFit {
    /// Filters `observations` with `model`, to obtain the residuals and the state for forecasts.
    pub(crate) fn new(model: Model, observations: &Observations) -> Result<Self> {
        let (y, normalisation) = (&observations.y[..], &model.normalisation);
        let errors = normalisation.compute_errors(&model.regression, observations);
        let design = DesignMatrix::new(&errors, 1, model.differencing())?;
        let mut arma = Arma::new(0.0);
        arma.set_parameters(model.order, Method::MaximumLikelihood, &model.parameters);

        let mut residuals = Vec::with_capacity(y.len());
        residuals.resize(design.span.start, f64::NAN);
        let filter = if design.diffuse_steps.is_none() {
            residuals.resize(design.span.start + design.differencing.len(), f64::NAN);
            let (mut chandrasekhar, first_residual) = (Chandrasekhar::new(0.0), residuals.len());
            chandrasekhar.residuals = Some(residuals);
            chandrasekhar.reset(&arma, 1);
            chandrasekhar.run(&mut arma, &design.rows);
            residuals = chandrasekhar.residuals.take().unwrap_or_default();
            residuals[first_residual..].iter_mut().for_each(|value| *value *= normalisation.scale.unit);
            let (mut filter, state) = (Kalman::new(&arma, &design.differencing, 1), &chandrasekhar.state);
            filter.resume(&state[..arma.ar.len()], &design.differencing, &errors[design.span.clone()]);
            filter
        } else {
            Kalman::new(&arma, &design.differencing, 1)
        };
        let fitted =
            y.iter().zip(&residuals).map(|(&value, &residual)| subtract_residual(value, residual)).collect();
        let observations = observations.to_owned();
        let mut fit = Self { model, observations, estimation_len: y.len(), filter, residuals, fitted };
        if let Some(diffuse_steps) = &design.diffuse_steps {
            design.rows_with_gains().for_each(|(_, gain)| fit.filter_next_observation(gain));
            // Before the last diffuse step, the prediction of a gap has infinite variance.
            let diffuse_end =
                diffuse_steps.last().map_or(0, |diffuse_step| design.span.start + diffuse_step.row);
            (0..diffuse_end).filter(|&time| y[time].is_nan()).for_each(|time| fit.fitted[time] = f64::NAN);
        }
        fit.filter_remaining_observations();
        Ok(fit)
    }

    fn filter_next_observation(&mut self, diffuse_gain: Option<&[f64]>) {
        let (time, normalisation) = (self.residuals.len(), &self.model.normalisation);
        let value = self.observations.y[time];
        let regression =
            normalisation.predict(&self.model.regression, time, self.observations.regressors_at(time));
        let error = normalisation.scale.normalise(value) - regression;
        let (prediction, std_dev) = (self.filter.prediction(), prediction_std_dev(self.filter.variance()));
        self.filter.step(&[error], diffuse_gain);
        let residual = if diffuse_gain.is_some() {
            f64::NAN
        } else {
            (error - prediction) / std_dev * normalisation.scale.unit
        };
        self.residuals.push(residual);
        self.fitted.push(if value.is_nan() {
            normalisation.scale.denormalise(regression + prediction)
        } else {
            subtract_residual(value, residual)
        });
    }

    fn filter_remaining_observations(&mut self) {
        while self.residuals.len() < self.observations.y.len() {
            self.filter_next_observation(None);
        }
    }

    /// Forecasts the next `steps` values. Trailing gaps count as time steps, so the forecast starts after
    /// them.
    ///
    /// # Errors
    /// If the model has regressors, if `steps` exceeds the [limits](crate#conventions-and-limits), or if the
    /// forecast overflows.
    pub fn forecast(&self, steps: usize) -> Result<Forecast> {
        self.forecast_with(steps, &[])
    }

    /// Forecasts the next `steps` values, given a row of `regressors` for each.
    ///
    /// # Errors
    /// As for [`forecast`](Self::forecast), and if the regressors have the wrong length or are not finite.
    pub fn forecast_with(&self, steps: usize, regressors: &[f64]) -> Result<Forecast> {
        let (regressor_count, normalisation) = (self.observations.regressor_count, &self.model.normalisation);
        require_at_most(
            "the number of steps",
            MAX_FORECAST_COUNT.min(self.filter.max_forecast_steps()),
            steps,
        )?;
        require_length("future regressors", steps * regressor_count, regressors.len())?;
        require_finite("future regressors", regressors)?;
        let ((means, variances), std_dev) = (self.filter.forecast(steps), self.std_dev());
        let mut forecast = Forecast::with_capacity(steps);
        for step in 0..steps {
            let row = &regressors[step * regressor_count..][..regressor_count];
            let regression = normalisation.predict(&self.model.regression, self.residuals.len() + step, row);
            let forecast_std_dev =
                if std_dev == 0.0 { 0.0 } else { std_dev * prediction_std_dev(variances[step]) };
            forecast.push(normalisation.scale.denormalise(regression + means[step]), forecast_std_dev)?;
        }
        Ok(forecast)
    }

    /// Appends the observations `y`, so that forecasts start after them. The coefficients, variance and
    /// likelihood are not re-estimated. The cost is independent of the length of the existing series.
    ///
    /// # Errors
    /// If a value is infinite or the model has regressors. The model is then unchanged.
    pub fn append<T: Sample>(&mut self, y: &[T]) -> Result<()> {
        self.append_with::<T, f64>(y, &[])
    }

    /// Appends the observations `y`, with a row of `regressors` for each. A row with a NaN is a gap.
    ///
    /// # Errors
    /// If a value is infinite, or the regressors have the wrong length.
    pub fn append_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &mut self,
        y: &[T],
        regressors: &[U],
    ) -> Result<()> {
        self.append_f64(&to_f64(y), &to_f64(regressors))
    }

    fn append_f64(&mut self, y: &[f64], regressors: &[f64]) -> Result<()> {
        let appended = Observations::new(y, regressors, self.observations.regressor_count)?;
        self.observations.y.to_mut().extend_from_slice(&appended.y);
        self.observations.regressors.to_mut().extend_from_slice(regressors);
        self.filter_remaining_observations();
        Ok(())
    }

    /// The model's order. With subset lags, `p` and `q` are the longest ones.
    pub fn order(&self) -> Order {
        self.model.order
    }

    /// The autoregressive coefficients, from lag 1.
    pub fn ar(&self) -> Vec<f64> {
        self.coefficients_of_part(0)
    }

    /// The moving-average coefficients, from lag 1. They carry a plus sign in the model, as in R.
    pub fn ma(&self) -> Vec<f64> {
        self.coefficients_of_part(1)
    }

    /// The seasonal autoregressive coefficients.
    pub fn seasonal_ar(&self) -> Vec<f64> {
        self.coefficients_of_part(2)
    }

    /// The seasonal moving-average coefficients.
    pub fn seasonal_ma(&self) -> Vec<f64> {
        self.coefficients_of_part(3)
    }

    fn coefficients_of_part(&self, index: usize) -> Vec<f64> {
        self.model.arma_coefficients()[self.model.order.parameter_ranges()[index].clone()].to_vec()
    }

    /// The mean (not the intercept) of an undifferenced model, or the drift per step of a differenced one.
    pub fn constant(&self) -> Option<f64> {
        self.model.normalisation.trend_degree.map(|_| coefficient_table::unscale_regression(&self.model)[0])
    }

    /// Every coefficient with its standard error, in R's order: AR, MA, seasonal AR, seasonal MA, constant,
    /// regressors. The errors come from the likelihood's Hessian, which this call computes. Lags that a
    /// subset model excludes are omitted.
    pub fn coefficients(&self) -> Vec<Coefficient> {
        coefficient_table::build_table(&self.model, &self.observations.head(self.estimation_len))
    }

    /// The columns of the regressors that were dropped because, after differencing, each is zero or a linear
    /// combination of the constant and earlier regressors. Their effect cannot be estimated, so their
    /// coefficients are zero and forecasts ignore their values.
    pub fn dropped_regressors(&self) -> Vec<usize> {
        let scales = &self.model.normalisation.regressor_scales;
        (0..scales.len()).filter(|&index| scales[index] == DROPPED).collect()
    }

    /// The standard deviation of the innovations, corrected for degrees of freedom as by R's
    /// `forecast::Arima`.
    pub fn std_dev(&self) -> f64 {
        self.model.std_dev() * self.model.normalisation.scale.unit
    }

    /// The square of [`std_dev`](Self::std_dev).
    pub fn variance(&self) -> f64 {
        self.std_dev().powi(2)
    }

    /// The log-likelihood of the differenced series; infinite for an exact fit.
    pub fn log_likelihood(&self) -> f64 {
        self.model.log_likelihood()
    }

    /// An information criterion, counting the variance as a parameter. Compare it only between models with
    /// the same differences. It is infinite where the series is too short for it.
    pub fn criterion(&self, criterion: Criterion) -> f64 {
        let penalty = criterion.penalty(self.model.terms() + 1, self.model.observation_count);
        if penalty.is_finite() { penalty - 2.0 * self.log_likelihood() } else { penalty }
    }

    /// Akaike's information criterion.
    pub fn aic(&self) -> f64 {
        self.criterion(Criterion::Aic)
    }

    /// Akaike's information criterion, corrected for small samples.
    pub fn aicc(&self) -> f64 {
        self.criterion(Criterion::Aicc)
    }

    /// Schwarz's Bayesian information criterion.
    pub fn bic(&self) -> f64 {
        self.criterion(Criterion::Bic)
    }

    /// Hannan and Quinn's information criterion.
    pub fn hqic(&self) -> f64 {
        self.criterion(Criterion::Hqic)
    }

    /// One-step prediction errors, scaled to a common variance as in R. They are NaN at a gap, and for the
    /// observations that start the differences or an exact recurrence, which have no prediction.
    pub fn residuals(&self) -> &[f64] {
        &self.residuals
    }

    /// The Ljung-Box test that the residuals are uncorrelated up to `lags`, with one degree of freedom fewer
    /// for each estimated AR and MA coefficient, as in R's `checkresiduals`.
    ///
    /// # Errors
    /// As for [`ljung_box`].
    pub fn ljung_box(&self, lags: usize) -> Result<LjungBoxTest> {
        ljung_box(&self.residuals, lags, self.model.arma_terms())
    }

    /// The series minus its residuals; an observation that starts the differences is its own fitted value. At
    /// a gap it is the one-step prediction, or NaN if a regressor is NaN or too few observations precede it.
    pub fn fitted(&self) -> &[f64] {
        &self.fitted
    }

    /// The reason why the optimiser terminated.
    pub fn termination(&self) -> Termination {
        self.model.termination
    }

    /// Whether the fit reached a maximum of the likelihood, or is exact.
    pub fn converged(&self) -> bool {
        matches!(self.model.termination, Termination::Converged | Termination::ExactFit)
    }

    /// The number of Newton iterations from the starting point that gave the highest likelihood.
    pub fn iterations(&self) -> usize {
        self.model.iterations
    }

    /// Whether an AR or MA root has a modulus below 1.01. Such a model is near the boundary of stationarity
    /// or invertibility, often because of one difference too few or too many, and its standard errors are
    /// unreliable.
    pub fn has_root_near_unit_circle(&self) -> bool {
        self.model.order.has_root_near_unit_circle(&self.model.arma_coefficients())
    }
}

impl fmt::Display for ArimaFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "ARIMA{}: {:?}", self.order(), self.termination())?;
        let dropped = self.dropped_regressors();
        for Coefficient { term, value, std_error } in self.coefficients() {
            if matches!(term, Term::Regressor(index) if dropped.contains(&index)) {
                writeln!(f, "  {:<12} dropped: constant or collinear", term.to_string())?;
                continue;
            }
            let error = std_error.map_or(String::new(), |error| format!(" ± {}", format_number(error)));
            writeln!(
                f,
                "  {:<12} {:>12}{error}",
                term.to_string(),
                format_estimate(value, std_error.unwrap_or(0.0))
            )?;
        }
        let (std_dev, log_likelihood) = (format_number(self.std_dev()), self.log_likelihood());
        write!(f, "std_dev {std_dev}, log-likelihood {log_likelihood:.2}, AICc {:.2}", self.aicc())
    }
}

/// Applies `fit` to each of `series`, in parallel with the `rayon` feature.
pub(crate) fn fit_each_series(
    series: &[Cow<[f64]>],
    fit: &(dyn Fn(&[f64]) -> Result<ArimaFit> + Sync),
) -> Vec<Result<ArimaFit>> {
    parallel::map_indices(series.len(), series.iter().map(|y| y.len()).sum(), &|index| fit(&series[index]))
}

/// Returns the fitted value of an observation, which is `value` itself if it has no `residual`.
fn subtract_residual(value: f64, residual: f64) -> f64 {
    if residual.is_nan() { value } else { value - residual }
}
