//! Multistart search for the maximum of a subset model's likelihood.

use crate::arima::estimation::Estimator;
use crate::arima::estimation::hannan_rissanen::estimate_initial_parameters;
use crate::arima::estimation::multistart::generate_quasi_random_point;
use crate::arima::likelihood::regression::Regression;
use crate::arima::model::method::Estimation;
use crate::arima::model::order::Order;
use crate::numeric::lag_polynomial::all_roots_exceed;
use crate::numeric::trust_region::Minimum;

/// The number of quasi-random starting points for a likelihood that can have several maxima.
const EXTRA_START_COUNT: usize = 6;

/// Returns the lowest minimum found, in all parameters, or `None` if no starting point has a finite cost.
///
/// An invertible minimum takes precedence. Reflecting the roots of a subset MA part fills its excluded lags,
/// so a non-invertible minimum is equivalent to an invertible model with other lags.
pub(crate) fn find_best_minimum(
    estimator: &mut Estimator,
    regression: &Regression,
    order: Order,
    estimation: Estimation,
) -> Option<Minimum> {
    let excluded_lags = estimation.excluded_lags;
    let has_roots_above = |free: &[f64], modulus: f64| {
        let parameters = excluded_lags.expand(order, free);
        let [ar, ma, ..] = order.parameter_ranges();
        parameters[ar].iter().all(|partial| partial.abs() < 1.0)
            && all_roots_exceed(&parameters[ma], -1.0, modulus)
    };
    let is_invertible = |minimum: &Minimum| has_roots_above(&minimum.parameters, 0.999);
    let initial = excluded_lags.restrict(order, &estimate_initial_parameters(regression, order));
    let free_count = initial.len();
    let starts = [initial, vec![0.0; free_count]]
        .into_iter()
        .chain((0..EXTRA_START_COUNT).map(|index| generate_quasi_random_point(free_count, index)));

    let is_unimodal = order.ma_lags() == 0 && !regression.design.has_many_gaps();
    let mut best: Option<Minimum> = None;
    for mut start in starts {
        // Zero is stationary and invertible, so a finite start reaches that region.
        while !has_roots_above(&start, 1.0) && start.iter().all(|value| value.is_finite()) {
            start.iter_mut().for_each(|value| *value *= 0.8);
        }
        let incumbent = best.as_ref().filter(|best| is_invertible(best));
        let Some(minimum) = estimator.minimise_with_cutoff(regression, order, estimation, start, incumbent)
        else {
            continue;
        };
        // The margin prevents rounding from replacing a converged run by an equivalent one.
        let margin = 2e-4 / regression.design.observation_count as f64;
        let is_better = |best: &Minimum| {
            (!is_invertible(&minimum), minimum.cost + margin) < (!is_invertible(best), best.cost)
        };
        if best.as_ref().is_none_or(is_better) {
            best = Some(minimum);
        }
        if is_unimodal && best.as_ref().is_some_and(Minimum::has_converged) {
            break;
        }
    }
    best.map(|best| Minimum { parameters: excluded_lags.expand(order, &best.parameters), ..best })
}
