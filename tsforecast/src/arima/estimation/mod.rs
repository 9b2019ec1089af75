//! Maximum-likelihood and conditional least-squares estimation of a given order.

pub(crate) mod hannan_rissanen;
pub(crate) mod multistart;
pub(crate) mod noise_free;
pub(crate) mod objective;
pub(crate) mod subset;

use std::cell::Cell;

use crate::arima::estimation::objective::ArmaObjective;
use crate::arima::likelihood::regression::Regression;
use crate::arima::likelihood::{BatchLikelihood, Likelihood, new_batch_likelihood};
use crate::arima::model::Model;
use crate::arima::model::method::{Estimation, Method};
use crate::arima::model::order::Order;
use crate::error::{Error, Result};
use crate::numeric::termination::Termination;
use crate::numeric::trust_region::{Minimum, TrustRegionNewton};

pub(crate) const MAX_ITERATIONS: usize = 200;
/// A run converges when the predicted increase of the log-likelihood is below this value.
const TOLERANCE: f64 = 1e-5;

/// Buffers that are reused across fits.
pub(crate) struct Estimator {
    pub batch: Box<dyn BatchLikelihood>,
    likelihood: Likelihood<f64>,
    newton: TrustRegionNewton,
    max_iterations: usize,
}

impl Estimator {
    /// Calls `body` with this thread's cached estimator. Allocating a new one would take 20% of a small fit.
    pub fn with_thread_local<T>(max_iterations: usize, body: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static CACHED_ESTIMATOR: Cell<Option<Estimator>> = const { Cell::new(None) });
        let cached = CACHED_ESTIMATOR.try_with(Cell::take).ok().flatten();
        let mut estimator = cached.unwrap_or_else(|| Self {
            batch: new_batch_likelihood(),
            likelihood: Likelihood::new(0.0),
            newton: TrustRegionNewton::default(),
            max_iterations,
        });
        estimator.max_iterations = max_iterations;
        let result = body(&mut estimator);
        // This fails only during thread teardown, when no later fit can use the cache.
        let _ = CACHED_ESTIMATOR.try_with(|cached| cached.set(Some(estimator)));
        result
    }

    /// Returns the conditional least-squares estimate, which is R's starting point, or `None` if the series
    /// has many gaps or too few rows.
    pub fn estimate_conditional_start(&mut self, regression: &Regression, order: Order) -> Option<Vec<f64>> {
        let design = &regression.canonical;
        if (design.diffuse_steps.is_some() && (design.imputed.is_none() || design.has_many_gaps()))
            || design.observation_count < order.ar_lags() + order.terms() + design.width
        {
            return None;
        }
        Some(
            self.minimise(regression, order, Method::ConditionalSumOfSquares, vec![0.0; order.terms()])?
                .parameters,
        )
    }

    /// Returns the local minimum reached from `start`, or `None` if the cost at `start` is not finite. The
    /// cost is that of the canonical design matrix, on which white noise without gaps has cost zero.
    pub fn minimise(
        &mut self,
        regression: &Regression,
        order: Order,
        method: Method,
        start: Vec<f64>,
    ) -> Option<Minimum> {
        self.minimise_with_cutoff(regression, order, method.into(), start, None)
    }

    /// As [`minimise`](Self::minimise), but terminates early if the run cannot improve on `incumbent`. The
    /// parameters are those that `estimation` leaves free.
    pub fn minimise_with_cutoff(
        &mut self,
        regression: &Regression,
        order: Order,
        estimation: Estimation,
        start: Vec<f64>,
        incumbent: Option<&Minimum>,
    ) -> Option<Minimum> {
        let Estimation { method, excluded_lags } = estimation;
        let design = &regression.canonical;
        if order.terms() == 0 {
            let (sum_of_squares, log_determinant) = match design.diffuse_steps {
                None => (1.0, 0.0),
                Some(_) => self.likelihood.evaluate(design, order, method, &[]),
            };
            let cost = sum_of_squares.ln() + log_determinant / design.observation_count as f64;
            return Some(Minimum {
                parameters: start,
                cost,
                iterations: 0,
                termination: Termination::Converged,
            });
        }
        self.newton.tolerance = (2.0 * TOLERANCE / design.observation_count as f64).min(1e-7);
        let mut objective = ArmaObjective { batch: &mut *self.batch, design, order, method, excluded_lags };
        self.newton.minimise(&mut objective, start, self.max_iterations, incumbent)
    }

    /// Builds the model at `minimum`.
    pub fn build_model(
        &mut self,
        regression: &Regression,
        order: Order,
        method: Method,
        minimum: Option<Minimum>,
    ) -> Result<Model> {
        const NON_FINITE_LIKELIHOOD: Error =
            Error::Undefined { quantity: "the likelihood", reason: "it is not finite at any starting point" };
        let Minimum { parameters, iterations, termination, .. } = minimum.ok_or(NON_FINITE_LIKELIHOOD)?;
        let design = &regression.design;
        let likelihood = &mut self.likelihood;
        let (sum_of_squares, mut log_determinant) = likelihood.evaluate(design, order, method, &parameters);
        if method == Method::ConditionalSumOfSquares {
            // R estimates the variance from the residuals after the conditioning rows, and applies it to all
            // rows.
            let count = design.observation_count as f64;
            log_determinant = count * (count / (count - order.ar_lags() as f64)).ln();
        }
        if !(sum_of_squares >= 0.0 && log_determinant.is_finite()) {
            return Err(NON_FINITE_LIKELIHOOD);
        }
        Ok(Model {
            order,
            estimation: method.into(),
            normalisation: regression.normalisation.clone(),
            regression: regression.apply_correction(likelihood.regression(design.width)),
            parameters,
            recurrence: None,
            sum_of_squares,
            log_determinant,
            observation_count: design.observation_count,
            iterations,
            termination,
        })
    }
}
