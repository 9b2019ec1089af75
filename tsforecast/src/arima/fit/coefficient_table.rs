//! An ARIMA model's coefficients in the caller's units, with their standard errors.

use crate::arima::estimation::objective::ArmaObjective;
use crate::arima::fit::coefficients::{Coefficient, Term};
use crate::arima::likelihood::regression::Regression;
use crate::arima::likelihood::{Likelihood, new_batch_likelihood};
use crate::arima::model::Model;
use crate::arima::model::method::Estimation;
use crate::arima::model::normalisation::DROPPED;
use crate::arima::model::observations::Observations;
use crate::numeric::finite_difference::{Objective, Stencil};
use crate::numeric::linear_algebra::{dot, solve_eliminated};
use crate::numeric::matrix::{Matrix, solve_positive_definite};

pub(crate) fn build_table(model: &Model, observations: &Observations) -> Vec<Coefficient> {
    let Model { order, ref normalisation, .. } = *model;
    let std_errors = compute_standard_errors(model, observations).unwrap_or_default();
    let (mut table, mut std_errors) = (Vec::new(), std_errors.iter().copied());
    let mut push = |term, value: Option<f64>| {
        let std_error = value.and_then(|_| std_errors.next());
        table.push(Coefficient { term, value: value.unwrap_or(0.0), std_error });
    };
    let coefficients = model.arma_coefficients();
    let constructors = [Term::Ar, Term::Ma, Term::SeasonalAr, Term::SeasonalMa];
    for (part, build_term) in order.parameter_ranges().iter().zip(constructors) {
        for index in part.clone().filter(|&index| !model.estimation.excluded_lags.contains(order, index)) {
            push(build_term(index + 1 - part.start), Some(coefficients[index]));
        }
    }
    let mut values = unscale_regression(model).into_iter();
    if let Some(degree) = normalisation.trend_degree {
        push(if degree == 0 { Term::Mean } else { Term::Drift }, values.next());
    }
    for (index, &scale) in normalisation.regressor_scales.iter().enumerate() {
        push(Term::Regressor(index), if scale == DROPPED { None } else { values.next() });
    }
    table
}

/// Returns the coefficients of the constant and the regressors, in the caller's units.
pub(crate) fn unscale_regression(model: &Model) -> Vec<f64> {
    let mut values = model.regression.clone();
    uncentre_mean(model, &mut values);
    if model.normalisation.trend_degree == Some(0) {
        values[0] += model.normalisation.scale.origin;
    }
    unscale_in_place(model, &mut values);
    values
}

/// Converts the mean at the regressors' midrange to the mean at regressors of zero.
fn uncentre_mean(model: &Model, regression: &mut [f64]) {
    if let (Some(0), [mean, slopes @ ..]) = (model.normalisation.trend_degree, regression) {
        *mean -= slopes
            .iter()
            .zip(model.normalisation.retained_regressors())
            .map(|(slope, (_, x))| slope * x.origin)
            .sum::<f64>();
    }
}

/// Multiplies each of `regression` by the unit of its coefficient.
fn unscale_in_place(model: &Model, regression: &mut [f64]) {
    let (normalisation, unit) = (&model.normalisation, model.normalisation.scale.unit);
    let (constant, slopes) = regression.split_at_mut(usize::from(normalisation.trend_degree.is_some()));
    if let [value] = constant {
        *value *= unit;
    }
    for (slope, (_, x)) in slopes.iter_mut().zip(normalisation.retained_regressors()) {
        // A ratio of units can overflow, and zero times infinity would be NaN.
        *slope = if *slope == 0.0 { 0.0 } else { *slope * (unit / x.unit) };
    }
}

/// Inverts the full Hessian blockwise. The ARMA block is the inverse Hessian of the concentrated likelihood;
/// the delta method propagates it to the generalised least-squares estimate of the regression.
fn compute_standard_errors(model: &Model, observations: &Observations) -> Option<Vec<f64>> {
    let Model { order, estimation: Estimation { method, excluded_lags }, .. } = *model;
    let parameters = &excluded_lags.restrict(order, &model.parameters);
    if model.recurrence.is_some() {
        return None;
    }
    let regression = Regression::new(observations, model.normalisation.clone(), model.differencing()).ok()?;
    let (design, arma_terms, regression_terms) =
        (&regression.design, model.arma_terms(), model.normalisation.terms());
    let mut batch = new_batch_likelihood();
    let mut objective = ArmaObjective { batch: &mut *batch, design, order, method, excluded_lags };
    let step_size = objective.step_size(parameters);
    let mut likelihood = Likelihood::new(0.0);

    let mut estimates_at = |index: usize, step: f64| {
        let mut perturbed = parameters.clone();
        perturbed[index] = objective.shift_coordinate(index, parameters[index], step);
        let perturbed = excluded_lags.expand(order, &perturbed);
        likelihood.evaluate(design, order, method, &perturbed);
        let mut values = regression.apply_correction(likelihood.regression(design.width));
        uncentre_mean(model, &mut values);
        let coefficients = order.coefficients(&perturbed);
        let mut estimates: Vec<f64> =
            excluded_lags.free_indices(order).map(|index| coefficients[index]).collect();
        estimates.extend_from_slice(&values);
        estimates
    };
    // A column for each estimate, with its derivative in each ARMA parameter.
    let mut jacobian = vec![0.0; arma_terms * model.terms()];
    for index in 0..arma_terms {
        let (above, below) = (estimates_at(index, step_size), estimates_at(index, -step_size));
        for term in 0..model.terms() {
            jacobian[term * arma_terms + index] = (above[term] - below[term]) / (2.0 * step_size);
        }
    }
    let (mut variances, count) = (vec![0.0; model.terms()], design.observation_count as f64);
    if arma_terms > 0 {
        // The first evaluation finds the principal axes along which the second takes its differences.
        let mut stencil = Stencil::default();
        stencil.evaluate_derivatives(&mut objective, parameters, f64::INFINITY, true)?;
        stencil.evaluate_derivatives(&mut objective, parameters, f64::INFINITY, true)?;
        let right_side = Matrix::from_vec(arma_terms, model.terms(), jacobian.clone());
        let solved = solve_positive_definite(stencil.hessian_matrix(), right_side)?;
        for (term, variance) in variances.iter_mut().enumerate() {
            let start = term * arma_terms;
            *variance = dot(&jacobian[start..start + arma_terms], &solved.as_slice()[start..]) * 2.0 / count;
        }
    }

    // The diagonal of `B G⁻¹ Bᵀ`, where `B` maps the orthonormal regressors' coefficients to the caller's.
    likelihood.evaluate(design, order, method, &model.parameters);
    for column in 0..regression_terms {
        let mut basis = vec![0.0; regression_terms];
        basis[column] = 1.0;
        let mut solved = basis.clone();
        solve_eliminated(likelihood.gram(), design.width, &mut solved);
        for values in [&mut basis, &mut solved] {
            regression.undo_orthonormalisation(values);
            uncentre_mean(model, values);
        }
        for term in 0..regression_terms {
            variances[arma_terms + term] += basis[term] * solved[term] * (model.sum_of_squares / count);
        }
    }
    let mut errors: Vec<f64> = variances.iter().map(|variance| variance.sqrt()).collect();
    unscale_in_place(model, &mut errors[arma_terms..]);
    errors.iter().all(|error| error.is_finite()).then_some(errors)
}
