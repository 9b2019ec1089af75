//! The cost function of one ARMA order on one design matrix.

use crate::arima::likelihood::BatchLikelihood;
use crate::arima::likelihood::design_matrix::DesignMatrix;
use crate::arima::model::method::Method;
use crate::arima::model::order::Order;
use crate::arima::model::subset::ExcludedLags;
use crate::numeric::finite_difference::Objective;
use crate::numeric::lag_polynomial::{all_roots_exceed, is_invertible, make_invertible};

/// The bound on a partial autocorrelation. At the unit circle the AR variance is infinite.
const MAX_PARTIAL_AUTOCORRELATION: f64 = 1.0 - 1e-10;
/// The step of a finite difference, away from an AR unit root.
const BASE_STEP_SIZE: f64 = 2e-5;
/// The lower bound on the modulus of a root of a subset MA part, which cannot always be made invertible.
pub(crate) const MIN_MA_ROOT_MODULUS: f64 = 0.5;

/// The cost as a function of the parameters that `excluded_lags` leaves free.
pub(crate) struct ArmaObjective<'a> {
    pub batch: &'a mut dyn BatchLikelihood,
    pub design: &'a DesignMatrix,
    pub order: Order,
    pub method: Method,
    pub excluded_lags: ExcludedLags,
}

impl ArmaObjective<'_> {
    /// [`Objective::project_to_feasible`] on all parameters.
    fn project_all(&self, parameters: &mut [f64]) -> bool {
        let [_, ma, _, seasonal_ma] = self.order.parameter_ranges();
        // The exact likelihood is smooth and symmetric about an MA unit root, so an optimum on that boundary
        // is a stationary point. The conditional sum of squares diverges beyond it.
        for (part, is_subset) in [(ma, self.excluded_lags.ma != 0), (seasonal_ma, false)] {
            let is_feasible = match self.method {
                Method::MaximumLikelihood if is_subset => self.project_subset_ma(&mut parameters[part]),
                Method::MaximumLikelihood => {
                    make_invertible(&mut parameters[part]);
                    true
                }
                Method::ConditionalSumOfSquares => is_invertible(&parameters[part]),
            };
            if !is_feasible {
                return false;
            }
        }
        self.is_stationary(parameters)
    }

    /// Makes `moving_average` invertible if that keeps its excluded coefficients at zero, and returns whether
    /// it is feasible.
    #[inline(never)]
    fn project_subset_ma(&self, moving_average: &mut [f64]) -> bool {
        let mut reflected = moving_average.to_vec();
        make_invertible(&mut reflected);
        let is_excluded = |index: usize| self.excluded_lags.contains(self.order, self.order.p + index);
        if reflected.iter().enumerate().all(|(index, theta)| !is_excluded(index) || theta.abs() < 1e-10) {
            moving_average.copy_from_slice(&reflected);
        }
        all_roots_exceed(moving_average, -1.0, MIN_MA_ROOT_MODULUS)
    }

    fn is_stationary(&self, parameters: &[f64]) -> bool {
        let [ar, _, seasonal_ar, _] = self.order.parameter_ranges();
        ar.chain(seasonal_ar).all(|index| parameters[index].abs() <= MAX_PARTIAL_AUTOCORRELATION)
    }

    /// Expands each of `free_sets` to all parameters. A non-stationary one becomes NaN, at infinite cost.
    #[inline(never)]
    fn expand_sets(&self, free_sets: &[f64]) -> Vec<f64> {
        let mut parameter_sets = Vec::new();
        for free in free_sets.chunks_exact(self.order.terms() - self.excluded_lags.count()) {
            let mut parameters = self.excluded_lags.expand(self.order, free);
            if self.excluded_lags.ar != 0 && !self.is_stationary(&parameters) {
                parameters.fill(f64::NAN);
            }
            parameter_sets.extend(parameters);
        }
        parameter_sets
    }

    /// Whether free parameter `index` of a subset model is a partial autocorrelation.
    #[inline(never)]
    fn is_free_partial(&self, index: usize) -> bool {
        self.excluded_lags.free_indices(self.order).nth(index).is_some_and(|index| {
            self.order.is_partial(index) && (index >= self.order.p || self.excluded_lags.ar == 0)
        })
    }

    /// [`Objective::step_size`] on all parameters.
    fn compute_step_size(&self, parameters: &[f64]) -> f64 {
        // The filter's rounding error grows with the AR variance, and must stay below the second differences.
        let [ar, _, seasonal_ar, _] = self.order.parameter_ranges();
        let innovation_fraction: f64 =
            ar.chain(seasonal_ar).map(|index| 1.0 - parameters[index] * parameters[index]).product();
        (BASE_STEP_SIZE / innovation_fraction.sqrt().sqrt()).min(0.05)
    }
}

impl Objective for ArmaObjective<'_> {
    fn evaluate_costs(&mut self, parameter_sets: &[f64], cutoff: f64, costs: &mut [f64]) {
        let expanded = (!self.excluded_lags.is_empty()).then(|| self.expand_sets(parameter_sets));
        let parameter_sets = expanded.as_deref().unwrap_or(parameter_sets);
        self.batch.evaluate_costs(self.design, self.order, self.method, parameter_sets, cutoff, costs);
    }

    fn shift_coordinate(&self, index: usize, value: f64, step: f64) -> f64 {
        let is_partial = if self.excluded_lags.is_empty() {
            self.order.is_partial(index)
        } else {
            self.is_free_partial(index)
        };
        if !is_partial {
            return value + step;
        }
        // Steps shrink near the unit circle, and cover at most 90% of the remaining distance to it.
        (value + step * (1.0 - value * value)).clamp(0.1 * value - 0.9, 0.1 * value + 0.9)
    }

    fn project_to_feasible(&self, free: &mut [f64]) -> bool {
        if self.excluded_lags.is_empty() {
            return self.project_all(free);
        }
        let mut parameters = self.excluded_lags.expand(self.order, free);
        let is_feasible = self.project_all(&mut parameters);
        free.copy_from_slice(&self.excluded_lags.restrict(self.order, &parameters));
        is_feasible
    }

    fn target_cost_increase(&self) -> f64 {
        // The increase caused by a step of 0.1 standard errors.
        0.01 / self.design.observation_count as f64
    }

    fn step_size(&self, free: &[f64]) -> f64 {
        match self.excluded_lags {
            ExcludedLags { ar: 0, ma: 0 } => self.compute_step_size(free),
            ExcludedLags { ar: 0, .. } => {
                self.compute_step_size(&self.excluded_lags.expand(self.order, free))
            }
            // A step in an AR coefficient does not shrink near the unit circle, so a longer one would cross
            // it.
            _ => BASE_STEP_SIZE,
        }
    }
}
