//! Noise-free series. Their likelihood is unbounded and their AR part is often explosive, so they are
//! detected and solved directly.

use crate::arima::likelihood::regression::Regression;
use crate::arima::model::Model;
use crate::arima::model::method::Method;
use crate::arima::model::normalisation::Normalisation;
use crate::arima::model::observations::Observations;
use crate::arima::model::order::Order;
use crate::numeric::lag_polynomial::multiply;
use crate::numeric::least_squares::{DEPENDENCE_TOLERANCE, QrFactor};
use crate::numeric::scale::{ROUNDING_ERROR, Scale};
use crate::numeric::termination::Termination;

/// A recurrence is accepted only if it holds on this many more rows than it has coefficients.
const MIN_RESIDUAL_DOF: usize = 2;
/// A recurrence is estimated from about this many rows, and then verified on all rows.
const SAMPLE_ROW_COUNT: usize = 8;
/// Coefficients of smaller magnitude are treated as zero.
const ZERO_TOLERANCE: f64 = 1e-6;

/// Returns the maximum order of a recurrence that a search may accept on the `observed_count` observations of
/// `y`.
///
/// Coarsely quantised values change by a few quanta, and so satisfy some recurrence by coincidence unless
/// many rows remain to verify it.
pub(crate) fn max_recurrence_order(y: &[f64], observed_count: usize) -> usize {
    const MAX_ORDER: usize = 4;
    const QUANTISED_MIN_RESIDUAL_DOF: usize = 12;
    const MAX_QUANTA_PER_STEP: f64 = 4.5;
    let quantised_max_order = observed_count.saturating_sub(QUANTISED_MIN_RESIDUAL_DOF) / 2;
    if quantised_max_order >= MAX_ORDER {
        return MAX_ORDER;
    }
    let steps = y.array_windows().map(|[a, b]| (b - a).abs()).filter(|&step| step > 0.0);
    let quantum = steps.clone().fold(f64::INFINITY, f64::min);
    let is_quantised = steps
        .map(|step| step / quantum)
        .all(|quanta| quanta < MAX_QUANTA_PER_STEP && (quanta - quanta.round()).abs() < ZERO_TOLERANCE);
    if is_quantised { quantised_max_order } else { MAX_ORDER }
}

/// Builds the exact model of a series on which `regression` has no residual.
pub(crate) fn build_exact_model(
    regression: &Regression,
    order: Order,
    method: Method,
    recurrence: Vec<f64>,
) -> Model {
    Model {
        order,
        estimation: method.into(),
        normalisation: regression.normalisation.clone(),
        regression: regression.apply_correction(vec![0.0; regression.normalisation.terms()]),
        parameters: vec![0.0; order.terms()],
        observation_count: regression.design.observation_count + recurrence.len(),
        recurrence: Some(recurrence),
        sum_of_squares: 0.0,
        log_determinant: 0.0,
        iterations: 0,
        termination: Termination::ExactFit,
    }
}

/// Returns the exact model of a series whose differences satisfy a linear recurrence of at most `order.p`
/// terms.
pub(crate) fn find_exact_model(
    observations: &Observations,
    normalisation: &Normalisation,
    order: Order,
    method: Method,
) -> Option<Model> {
    let constant = normalisation.trend_degree.is_some();
    let differencing = order.differencing();
    let (mut recurrence, magnitude) =
        estimate_recurrence(&observations.y, normalisation.scale, &differencing, constant, order.p)?;
    // A zero last coefficient only excludes the first values, as for a step followed by a constant.
    if recurrence.last().is_some_and(|last| last.abs() < ZERO_TOLERANCE) {
        return None;
    }
    let mut normalisation = normalisation.clone();
    if constant && (1.0 - recurrence.iter().sum::<f64>()).abs() < ZERO_TOLERANCE {
        // With a unit root the mean is not identified. A second unit root replaces the constant.
        recurrence = multiply(&recurrence, &[1.0]);
        normalisation.trend_degree = None;
    }
    if recurrence.len() > order.p {
        return None;
    }
    let regression =
        Regression::new(observations, normalisation, multiply(&differencing, &recurrence)).ok()?;
    let design = &regression.design;
    let is_exact = regression.sum_of_squares()
        <= (DEPENDENCE_TOLERANCE * magnitude).powi(2) * design.observation_count as f64;
    let is_overdetermined = design.observation_count >= regression.normalisation.terms() + MIN_RESIDUAL_DOF;
    (is_exact && is_overdetermined).then(|| build_exact_model(&regression, order, method, recurrence))
}

/// Returns the shortest recurrence that holds on evenly spaced rows, and the largest magnitude of the
/// differences in those rows.
fn estimate_recurrence(
    y: &[f64],
    scale: Scale,
    differencing: &[f64],
    constant: bool,
    max_order: usize,
) -> Option<(Vec<f64>, f64)> {
    let constant_count = usize::from(constant);
    let len = y.len().checked_sub(differencing.len())?;
    let differenced = |time: usize| {
        let levels = y[time..=time + differencing.len()].iter().rev().map(|&value| scale.normalise(value));
        let weights = std::iter::once(1.0).chain(differencing.iter().map(|weight| -weight));
        levels
            .zip(weights)
            .filter(|(_, weight)| *weight != 0.0)
            .map(|(level, weight)| level * weight)
            .sum::<f64>()
    };
    let rounding_error = ROUNDING_ERROR * (1.0 + differencing.iter().map(|weight| weight.abs()).sum::<f64>());
    // Gaps can leave too few complete windows for a long recurrence, but enough for a short one.
    for max_order in (0..=max_order.min(len.checked_sub(constant_count + MIN_RESIDUAL_DOF)? / 2)).rev() {
        let target_row_count = SAMPLE_ROW_COUNT + max_order;
        let stride = ((len - max_order) / target_row_count).max(1);
        let (mut windows, mut time) = (Vec::with_capacity(2 * target_row_count * (max_order + 1)), 0);
        while time + max_order < len {
            let start = windows.len();
            windows.extend((time..=time + max_order).map(differenced));
            if windows[start..].iter().any(|value| value.is_nan()) {
                windows.truncate(start);
                time += 1;
            } else {
                time += stride;
            }
        }
        let row_count = windows.len() / (max_order + 1);
        if row_count < max_order + constant_count + MIN_RESIDUAL_DOF {
            continue;
        }
        let mut columns = vec![1.0; constant_count * row_count];
        for lag in 0..=max_order {
            columns.extend(windows.iter().skip(lag).step_by(max_order + 1));
        }
        let factor = QrFactor::from_column_major(&columns, row_count, rounding_error);
        let dependent_column =
            (constant_count..=constant_count + max_order).find(|&column| factor.is_dependent(column))?;
        let recurrence = factor.regress(dependent_column, dependent_column)[constant_count..]
            .iter()
            .rev()
            .copied()
            .collect();
        return Some((recurrence, windows.iter().fold(0.0, |magnitude, value| value.abs().max(magnitude))));
    }
    // Without a complete window, the regression alone may still fit the series exactly.
    Some((Vec::new(), 0.0))
}
