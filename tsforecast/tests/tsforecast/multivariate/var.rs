//! VAR regressors, standard errors and variance decomposition.

use nalgebra::DMatrix;
use proptest::prelude::*;
use serde_json::Value;
use tsforecast::{Criterion, Forecast, Trend, Var, VarCoefficient, VarTerm};

use crate::support::{
    assert_agrees, assert_close, assert_error_contains, assert_relatively_close, config, interleave,
    load_reference_cases, noise, parse_counts, parse_numbers, random_walk,
};

/// A simulated system of the reference values.
pub struct System {
    pub rows: Vec<f64>,
    pub dim: usize,
    pub regressors: Vec<f64>,
    pub future: Vec<f64>,
    pub columns: usize,
    /// The number of lagged differences.
    pub lags: usize,
}

pub fn parse_system(case: &Value) -> System {
    let [dim, columns, lags] = ["dim", "columns", "lags"].map(|name| parse_counts(&case[name])[0]);
    let (rows, mut regressors) = (parse_numbers(&case["rows"]), parse_numbers(&case["regressors"]));
    let future = regressors.split_off(rows.len() / dim * columns);
    System { rows, dim, regressors, future, columns, lags }
}

/// Asserts that the means and 90% upper bounds of `forecasts` are those of `expected`.
#[track_caller]
pub fn assert_forecasts_agree(forecasts: &[Forecast], expected: &Value) {
    let means: Vec<f64> = forecasts.iter().flat_map(|forecast| forecast.mean.clone()).collect();
    assert_agrees(&means, &expected["mean"]);
    let upper: Vec<f64> =
        forecasts.iter().flat_map(|forecast| forecast.interval(0.9).unwrap().upper).collect();
    assert_agrees(&upper, &expected["upper"]);
}

#[test]
fn var_with_regressors_matches_r() {
    for case in load_reference_cases("systems") {
        let (System { rows, dim, regressors, future, columns, lags }, expected) =
            (parse_system(&case), &case["var"]);
        let trend = match case["trend"].as_str().unwrap() {
            "none" => Trend::None,
            "const" => Trend::Constant,
            _ => Trend::Linear,
        };
        let fit_var = |var: Var| var.trend(trend).fit_with(&rows, dim, &regressors, columns).unwrap();
        assert_agrees(fit_var(Var::select(3, Criterion::Aic)).criteria(), &expected["aic"]);
        let fit = fit_var(Var::new(lags + 1));
        let table = fit.coefficient_table().concat();
        let assert_column = |name: &str, get_cell: fn(&VarCoefficient) -> Option<f64>| {
            let actual: Vec<f64> = table.iter().filter_map(get_cell).collect();
            assert_close(&actual, &parse_numbers(&expected[name]), 1e-6);
        };
        assert_column("values", |row| Some(row.value));
        assert_column("std_errors", |row| row.std_error);
        assert_column("p_values", VarCoefficient::p_value);
        let slopes =
            table.iter().filter(|row| matches!(row.term, VarTerm::Regressor(_))).map(|row| row.value);
        assert_eq!(fit.regressor_coefficients(), slopes.collect::<Vec<_>>());
        assert_agrees(&[fit.log_likelihood().unwrap()], &expected["log_likelihood"]);
        assert_agrees(&fit.variance_decomposition(6).unwrap().concat(), &expected["decomposition"]);
        assert_forecasts_agree(&fit.forecast_with(6, &future).unwrap(), expected);
    }
}

#[test]
fn collinear_regressors_are_dropped() {
    let (rows, x) = (interleave(&[random_walk(40, 1), random_walk(40, 2)]), noise(40, 3));
    let regressors = interleave(&[vec![3.0; 40], x.clone(), x.clone()]);
    for var in [Var::select(2, Criterion::Aic), Var::new(2).ridge(0.1)] {
        let (fit, reference) =
            (var.fit_with(&rows, 2, &regressors, 3).unwrap(), var.fit_with(&rows, 2, &x, 1).unwrap());
        assert_eq!(fit.dropped_regressors(), [0, 2]);
        let (actual, expected) =
            (fit.forecast_with(1, &[3.0, 1.0, 1.0]).unwrap(), reference.forecast_with(1, &[1.0]).unwrap());
        assert_close(
            &[actual[1].mean[0], actual[1].std_dev[0]],
            &[expected[1].mean[0], expected[1].std_dev[0]],
            1e-10,
        );
        let last = fit.coefficient_table()[0].pop().unwrap();
        assert_eq!(
            (last.term, last.value, last.std_error, last.p_value()),
            (VarTerm::Regressor(2), 0.0, None, None)
        );
    }
}

#[test]
fn nilpotent_model_has_roots_at_zero() {
    let rows = [1, 1, 2, 1, 1, 1, 2, 1, 1, 1, 1, 0, 1, 1, 1, 0, 1, 2];
    assert_close(&Var::new(1).fit(&rows, 3).unwrap().root_moduli().unwrap(), &[0.0; 3], 1e-6);
}

#[test]
fn degenerate_input_is_rejected() {
    let (rows, mut x) = (random_walk(60, 1), noise(30, 2));
    let fit = Var::new(1).fit_with(&rows, 2, &x, 1).unwrap();
    assert_error_contains(fit.forecast(2), "expected 2 values in the future regressors");
    assert_error_contains(fit.forecast_with(1, &[f64::NAN]), "value 0 of the future regressors");
    assert_error_contains(fit.variance_decomposition(usize::MAX), "above the limit");
    assert_error_contains(Var::new(1).fit_with(&rows, 2, &x, 2), "expected 60 values in the regressors");
    assert_error_contains(Var::new(1).fit_with(&rows, 2, &noise(900, 3), 30), "too few observations");
    let with_constant = Var::new(1).fit(&interleave(&[x.clone(), vec![3.0; 30]]), 2).unwrap();
    assert_error_contains(with_constant.variance_decomposition(2), "constant or noise-free");
    assert_error_contains(with_constant.log_likelihood(), "singular");
    assert_error_contains(
        Var::new(1).ridge(0.1).fit(&rows, 2).unwrap().log_likelihood(),
        "not by least squares",
    );
    x[4] = f64::NAN;
    assert_error_contains(Var::new(1).fit_with(&rows, 2, &x, 1), "value 4 of the regressors");
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn table_matches_normal_equations(
        seed in 0..1000_u64,
        dim in 1..4_usize,
        lags in 1..4_usize,
        columns in 0..3_usize,
    ) {
        let shift = |values: Vec<f64>| values.iter().map(|value| 5.0 * value + 20.0).collect::<Vec<_>>();
        let (rows, x) = (shift(noise(50 * dim, seed)), shift(noise(50 * columns, seed + 1)));
        let predictors: Vec<f64> = (lags..50)
            .flat_map(|t| {
                let lagged: Vec<f64> =
                    (1..=lags).flat_map(|lag| rows[(t - lag) * dim..][..dim].to_vec()).collect();
                [&lagged[..], &[1.0, (t + 1) as f64], &x[t * columns..][..columns]].concat()
            })
            .collect();
        let design = DMatrix::from_row_slice(50 - lags, lags * dim + 2 + columns, &predictors);
        let targets = DMatrix::from_row_slice(50 - lags, dim, &rows[lags * dim..]);
        let inverse = design.tr_mul(&design).try_inverse().unwrap();
        let coefficients = &inverse * design.tr_mul(&targets);
        let residuals = targets - &design * &coefficients;
        let fit = Var::new(lags).trend(Trend::Linear).fit_with(&rows, dim, &x, columns).unwrap();
        for (i, equation) in fit.coefficient_table().iter().enumerate() {
            let variance = residuals.column(i).norm_squared() / (design.nrows() - design.ncols()) as f64;
            prop_assert_eq!(equation.len(), design.ncols());
            for (j, row) in equation.iter().enumerate() {
                let expected = [coefficients[(j, i)], (variance * inverse[(j, j)]).sqrt()];
                assert_close(&[row.value, row.std_error.unwrap()], &expected, 1e-8);
            }
        }
    }

    #[test]
    fn decomposition_divides_the_forecast_variance(seed in 0..1000_u64, dim in 1..5_usize) {
        let fit = Var::new(2).fit(&random_walk(50 * dim, seed), dim).unwrap();
        let (responses, forecasts) = (fit.orthogonal_impulse_responses(4).unwrap(), fit.forecast(5).unwrap());
        for (step, fractions) in fit.variance_decomposition(5).unwrap().iter().enumerate() {
            let expected = Vec::from_fn(dim * dim, |index| {
                let variance: f64 = responses[..=step].iter().map(|response| response[index].powi(2)).sum();
                variance / forecasts[index / dim].std_dev[step].powi(2)
            });
            assert_relatively_close(fractions, &expected, 1e-10);
        }
    }
}
