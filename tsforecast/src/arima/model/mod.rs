//! The data types of an ARIMA model: its order, input, scaling and estimates.

pub(crate) mod method;
pub(crate) mod normalisation;
pub(crate) mod observations;
pub(crate) mod order;
pub(crate) mod subset;

use std::f64::consts::TAU;

use crate::arima::model::method::Estimation;
use crate::arima::model::normalisation::Normalisation;
use crate::arima::model::order::Order;
use crate::numeric::lag_polynomial::multiply;
use crate::numeric::termination::Termination;

/// The estimated parameters of an ARIMA model, in normalised units.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Model {
    pub order: Order,
    #[cfg_attr(feature = "serde", serde(rename = "method"))]
    pub estimation: Estimation,
    #[cfg_attr(feature = "serde", serde(rename = "frame"))]
    pub normalisation: Normalisation,
    /// The coefficients of the constant and the retained regressors.
    pub regression: Vec<f64>,
    /// The ARMA parameters, laid out as in [`Order::parameter_ranges`]. All zero for an exact fit.
    #[cfg_attr(feature = "serde", serde(rename = "point"))]
    pub parameters: Vec<f64>,
    /// For an exact fit, the AR coefficients, which need not be stationary.
    pub recurrence: Option<Vec<f64>>,
    #[cfg_attr(feature = "serde", serde(rename = "squares"))]
    pub sum_of_squares: f64,
    pub log_determinant: f64,
    /// The number of observations in the likelihood.
    #[cfg_attr(feature = "serde", serde(rename = "count"))]
    pub observation_count: usize,
    pub iterations: usize,
    pub termination: Termination,
}

impl Model {
    /// Returns the lag polynomial that makes the series stationary: the differences times any exact
    /// recurrence.
    pub fn differencing(&self) -> Vec<f64> {
        multiply(&self.order.differencing(), self.recurrence.as_deref().unwrap_or_default())
    }

    /// Returns the AR, MA, seasonal AR and seasonal MA coefficients, in that order.
    pub fn arma_coefficients(&self) -> Vec<f64> {
        let mut coefficients = self.order.coefficients(&self.parameters);
        if let Some(recurrence) = &self.recurrence {
            coefficients[..recurrence.len()].copy_from_slice(recurrence);
        }
        // The conversion from partial autocorrelations leaves rounding errors at the excluded lags.
        for (index, coefficient) in coefficients.iter_mut().enumerate() {
            if self.estimation.excluded_lags.contains(self.order, index) {
                *coefficient = 0.0;
            }
        }
        coefficients
    }

    /// Returns the number of estimated AR and MA coefficients.
    pub fn arma_terms(&self) -> usize {
        self.order.terms() - self.estimation.excluded_lags.count()
    }

    /// Returns the number of estimated coefficients, excluding the variance.
    pub fn terms(&self) -> usize {
        self.arma_terms() + self.normalisation.terms()
    }

    /// Returns the innovations' standard deviation, corrected for degrees of freedom; infinite if there are
    /// none.
    pub fn std_dev(&self) -> f64 {
        match self.observation_count.saturating_sub(self.terms()) {
            0 => f64::INFINITY,
            residual_dof => (self.sum_of_squares / residual_dof as f64).sqrt(),
        }
    }

    pub fn log_likelihood(&self) -> f64 {
        let cost = self.sum_of_squares.ln() + self.log_determinant / self.observation_count as f64;
        cost_to_log_likelihood(cost, self.observation_count, self.normalisation.scale.unit)
    }
}

/// Converts a `cost` in normalised units to the log-likelihood of a series with scale `unit`.
pub(crate) fn cost_to_log_likelihood(cost: f64, observation_count: usize, unit: f64) -> f64 {
    let observation_count = observation_count as f64;
    -0.5 * observation_count * (cost + (TAU / observation_count).ln() + 1.0 + 2.0 * unit.ln())
}
