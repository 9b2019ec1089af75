//! The `Display` summaries.

use std::fmt::Display;

use tsforecast::{
    Adf, Arima, AutoArima, Backtest, Baseline, Deterministic, Forecast, Johansen, Kpss, Var, Vecm, ljung_box,
};

use crate::support::{interleave, noise, random_walk, tabulate};

/// Asserts that the summary of `value` contains each of `expected`, with runs of spaces collapsed.
#[track_caller]
fn assert_summary(value: impl Display, expected: &[&str]) {
    println!("{value}\n");
    let summary = value.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(expected.iter().all(|text| summary.contains(text)), "{value}");
}

#[test]
fn tests_print_their_statistics() {
    let y = random_walk(200, 1);
    let adf = Adf::new().test(&y).unwrap();
    assert_summary(
        adf,
        &["unit root", &format!("statistic {:.4}", adf.tested().unwrap().statistic), "-2.876 (5%)"],
    );
    assert_summary(Adf::new().test(&[1.0; 20]).unwrap(), &["not tested: the series is constant"]);
    assert_summary(Kpss::new().test(&tabulate(200, |t| t)).unwrap(), &["p-value < 0.0100", "0.739 (1%)"]);
    assert_summary(ljung_box(&y, 5, 2).unwrap(), &["Ljung-Box", "degrees of freedom 3"]);
}

#[test]
fn forecasts_and_backtests_print_a_row_per_step() {
    assert_summary(Forecast::new(vec![10.0], vec![1.0]), &["upper 95% 1 10.0000 1.0000 8.0400 11.9600"]);
    let result =
        Backtest::new(3).horizon(2).run_baseline(&tabulate(6, |t| 2.0 * t), Baseline::Naive).unwrap();
    assert_summary(result, &["from 3 origins", "2 2 4.0000 4.0000 4.0000 1.0000 2.0000 all 5"]);
    let fit = Arima::new(0, 1, 0).box_cox(0.5).fit(&[1.0, 4.0, 9.0]).unwrap();
    assert_summary(&fit, &["lambda 0.5000 ARIMA(0,1,0)"]);
    // The mean of `x |x|`, for a normal `x` with mean 3 and variance 1, is 9.99959.
    assert_summary(fit.forecast(1).unwrap(), &["mean median", "1 9.9996 9.0000"]);
    let search = AutoArima::new().d(1).search(&random_walk(50, 1)).unwrap();
    assert_summary(
        &search,
        &["ARIMA(0,1,0) with constant", &format!("Selected ARIMA{}", search.best.order())],
    );
}

#[test]
fn estimates_print_enough_digits_to_resolve_their_errors() {
    assert_summary(
        Forecast::new(vec![12_340_005.0, 101_325.0, 1e-3, 1.234e12], vec![20.0, 2e-5, 2e-9, 2e3]),
        &[
            "1 12340005 20.0000 12339966 12340044",
            "101324.999961 101325.000039",
            "1.0000039e-3",
            "1.2340000039e12",
        ],
    );
    let y = [1.0, 3.0, 1.0, 3.0].map(|value| 5.0 + 1e-6 * value);
    assert_summary(Arima::new(0, 0, 0).fit(&y).unwrap(), &["5.00000200 ± 5.000e-7"]);
}

#[test]
fn var_prints_dropped_terms() {
    let rows = interleave(&[noise(50, 1), vec![2.0; 50]]);
    let fit = |var: Var| var.fit_with(&rows, 2, &[1.0; 50], 1).unwrap();
    assert_summary(fit(Var::new(1)), &["regressor 0 dropped", "series 1, lag 1 dropped"]);
    assert_summary(fit(Var::new(1).ridge(0.1)), &["regressor 0 dropped"]);
}

#[test]
fn multivariate_fits_print_their_estimates() {
    let rows = interleave(&[random_walk(50, 1), noise(50, 2)]);
    let var = Var::new(1).fit(&rows, 2).unwrap();
    assert_summary(
        &var,
        &["VAR(1) of 2 series on 49 rows", &format!("series 0, lag 1 {:.4}", var.coefficients()[0][0])],
    );
    assert_summary(var.granger(&[0], &[1]).unwrap(), &["F(1, 92)"]);
    let test = Johansen::new(1, Deterministic::Constant).test(&rows, 2).unwrap();
    assert_summary(&test, &["on 48 rows", &format!("{:.4} 3.8410", test.trace[1].statistic)]);
    let vecm = Vecm::new(1, 1, Deterministic::Constant).fit(&rows, 2).unwrap();
    assert_summary(vecm, &["rank 1", "Relation 0 vector 1.0000"]);
}
