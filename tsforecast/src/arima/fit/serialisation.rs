//! The serialised form of a fitted ARIMA model, and its validation on deserialisation.

use serde::{Deserialize, Serialize};

use crate::arima::estimation::objective::MIN_MA_ROOT_MODULUS;
use crate::arima::fit::ArimaFit;
use crate::arima::model::Model;
use crate::arima::model::method::Method;
use crate::arima::model::observations::Observations;
use crate::error::{Error, Result, require, require_finite, require_length, require_observations};
use crate::numeric::lag_polynomial::all_roots_exceed;
use crate::numeric::scale::count_observed;

/// The estimates and the observations. Deserialisation recomputes the filter's state.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredArima {
    model: Model,
    observations: Observations<'static>,
    #[serde(rename = "estimated_on")]
    estimation_len: usize,
}

impl From<ArimaFit> for StoredArima {
    fn from(fit: ArimaFit) -> Self {
        Self { model: fit.model, observations: fit.observations, estimation_len: fit.estimation_len }
    }
}

impl TryFrom<StoredArima> for ArimaFit {
    type Error = Error;

    fn try_from(stored: StoredArima) -> Result<Self> {
        let StoredArima { model, observations, estimation_len } = stored;
        let validated =
            Observations::new(&observations.y, &observations.regressors, observations.regressor_count)?;
        require_observations(estimation_len, validated.y.len())?;
        let estimation_sample = validated.head(estimation_len);
        validate(&model, &estimation_sample)?;
        let mut fit = Self::new(model, &estimation_sample)?;
        fit.append_with(
            &validated.y[estimation_len..],
            &validated.regressors[estimation_len * validated.regressor_count..],
        )?;
        Ok(fit)
    }
}

fn validate(model: &Model, observations: &Observations) -> Result<()> {
    let Model { order, normalisation, parameters, .. } = model;
    order.validate()?;
    model.estimation.excluded_lags.validate(*order)?;
    require_length("stored coefficients", order.terms(), parameters.len())?;
    require_length(
        "stored regressor scales",
        observations.regressor_count,
        normalisation.regressor_scales.len(),
    )?;
    require_length("stored regression", normalisation.terms(), model.regression.len())?;
    let recurrence = model.recurrence.as_deref().unwrap_or_default();
    require(recurrence.len() <= order.p, "the recurrence's length", recurrence.len() as f64, "at most p")?;
    for values in [parameters, &model.regression, recurrence, &[model.sum_of_squares, model.log_determinant]]
    {
        require_finite("stored model", values)?;
    }
    require(model.sum_of_squares >= 0.0, "the sum of squares", model.sum_of_squares, "at least 0")?;
    for (index, &value) in parameters.iter().enumerate() {
        require(
            !order.is_partial(index) || value.abs() < 1.0,
            "a partial autocorrelation",
            value,
            "inside (-1, 1)",
        )?;
    }
    for part in order.parameter_ranges().into_iter().skip(1).step_by(2).filter(|part| !part.is_empty()) {
        let is_invertible = all_roots_exceed(&parameters[part.clone()], -1.0, MIN_MA_ROOT_MODULUS);
        require(is_invertible, "an MA coefficient", parameters[part.start], "that of an invertible model")?;
    }
    for scale in normalisation.retained_regressors().map(|(_, scale)| scale).chain([normalisation.scale]) {
        require(
            scale.unit.is_normal() && scale.unit > 0.0,
            "a stored unit",
            scale.unit,
            "positive and finite",
        )?;
        require_finite("stored model", &[scale.origin])?;
    }
    let degree = normalisation.trend_degree.unwrap_or(order.difference_count());
    require(
        degree == order.difference_count(),
        "the trend's degree",
        degree as f64,
        "the number of differences",
    )?;
    let observation_count = count_observed(&observations.y).saturating_sub(order.differencing().len());
    require_length("stored sample", model.observation_count, observation_count)?;
    let conditioning_count =
        if model.estimation.method == Method::ConditionalSumOfSquares { order.ar_lags() } else { 0 };
    require_observations(conditioning_count + 1, observation_count)
}
