//! Invalid input returns an error that names its cause.

use tsforecast::{Adf, Arima, AutoArima, Backtest, Criterion, Error, Method, Strategy, Var, acf, ljung_box};

use crate::support::{assert_error_contains, interleave, random_walk, tabulate};

#[test]
fn non_finite_value_error_reports_index() {
    let mut y = random_walk(30, 1);
    y[4] = f64::NAN;
    assert_error_contains(Adf::new().test(&y), "value 4 of the series is NaN");
    assert_error_contains(Var::new(1).fit(&y, 2), "value 4 of the rows is NaN");
    assert_error_contains(Arima::new(1, 0, 0).method(Method::ConditionalSumOfSquares).fit(&y), "value 4 of");
    y[9] = f64::INFINITY;
    assert_error_contains(
        Arima::new(1, 0, 0).fit_with(&random_walk(30, 2), &y, 1),
        "value 9 of the regressors",
    );
    assert_error_contains(AutoArima::new().fit(&y), "value 9 of the series is inf");
    assert_eq!(
        AutoArima::new().fit(&[f64::NAN; 5]).unwrap_err(),
        Error::TooFew { what: "observations", needed: 1, found: 0 }
    );
}

#[test]
fn invalid_option_error_names_parameter() {
    let y = random_walk(30, 1);
    assert_error_contains(Arima::new(0, 0, 0).seasonal(1, 0, 0, 1).fit(&y), "period is 1");
    assert_error_contains(AutoArima::new().period(0).fit(&y), "period is 0");
    assert_error_contains(AutoArima::new().strategy(Strategy::HoldOut { len: 0 }).fit(&y), "hold-out length");
    assert_error_contains(AutoArima::new().strategy(Strategy::HoldOut { len: 29 }).fit(&y), "needed 31");
    assert_error_contains(Var::new(0).fit(&y, 2), "lags is 0");
    assert_error_contains(Var::new(1).fit(&y, 0), "dim is 0");
    assert_error_contains(Var::new(1).fit(&y, 4), "expected 32 values");
    assert_error_contains(Var::new(1).ridge(f64::NAN).fit(&y, 2), "penalty is NaN");
    assert_error_contains(ljung_box(&y, 2, 2), "lags is 2");
    assert_error_contains(acf(&[1.0; 9], 2), "the series is constant");
    assert_error_contains(
        Arima::new(0, 1, 0).fit(&y).unwrap().forecast(1).unwrap().interval(95.0),
        "level is 95",
    );
    assert_error_contains(Backtest::new(30).run(&y, |_, _| unreachable!()), "needed 31");
}

#[test]
fn huge_sizes_are_rejected_or_clamped() {
    let (y, huge) = (random_walk(30, 1), usize::MAX);
    assert_error_contains(Arima::new(huge, 0, huge).fit(&y), "above the limit");
    assert_error_contains(Arima::new(0, huge, 0).fit(&y), "above the limit");
    assert_error_contains(Arima::new(0, 0, 0).seasonal(2, 1, 0, huge).fit(&y), "above the limit");
    assert_error_contains(Arima::new(0, 1, 0).fit(&y).unwrap().forecast(huge), "above the limit");
    assert_error_contains(Var::new(huge).fit(&y, 2), "above the limit");
    assert_error_contains(Var::new(1).fit(&y, 2).unwrap().impulse_responses(huge), "above the limit");
    assert_error_contains(Adf::new().lags(huge).test(&y), "above the limit");
    let unlimited = AutoArima::new().period(huge).max_p(huge).max_q(huge).max_terms(huge);
    assert_eq!(unlimited.fit(&y).unwrap().order().seasonal_d, 0);
    assert!(unlimited.strategy(Strategy::Grid).fit(&y).is_ok());
    assert!(Var::select(huge, Criterion::Aic).fit(&y, 2).is_ok());
}

#[test]
fn missing_regressors_are_rejected() {
    let (y, x) = (random_walk(30, 1), random_walk(30, 2));
    let mut fit = Arima::new(0, 1, 1).fit_with(&y, &x, 1).unwrap();
    assert_error_contains(fit.forecast(2), "expected 2 values in the future regressors");
    assert_error_contains(fit.append(&[1.0]), "expected 1 values in the regressors");
    assert_eq!(fit.residuals().len(), 30);
}

#[test]
fn unobserved_season_is_rejected() {
    let mut y = random_walk(40, 1);
    y.iter_mut().skip(2).step_by(4).for_each(|value| *value = f64::NAN);
    assert_eq!(Arima::new(0, 0, 1).seasonal(0, 1, 0, 4).fit(&y).unwrap_err(), Error::UnobservedSeason);
}

#[test]
fn explosive_forecast_returns_overflow() {
    let y = tabulate(20, f64::exp2);
    assert!(matches!(AutoArima::new().fit(&y).unwrap().forecast(2000), Err(Error::Overflow { .. })));
    assert!(matches!(Var::new(1).fit(&y, 1).unwrap().forecast(2000), Err(Error::Overflow { .. })));
}

#[test]
fn granger_rejects_duplicated_cause() {
    let (a, b) = (random_walk(40, 1), random_walk(40, 2));
    let fit = Var::new(1).fit(&interleave(&[a.clone(), b, a]), 3).unwrap();
    assert_error_contains(fit.granger(&[0], &[1]), "collinear");
    assert_error_contains(fit.granger(&[1], &[1]), "given once");
    assert!(fit.granger(&[1], &[0]).is_ok());
}

#[test]
fn iteration_limit_is_reported() {
    let fit = Arima::new(2, 0, 2).max_iterations(1).fit(&random_walk(100, 1)).unwrap();
    assert_eq!((fit.termination(), fit.iterations()), (tsforecast::Termination::IterationLimit, 1));
    assert!(!fit.converged());
}

#[test]
fn excessive_step_and_lag_counts_are_rejected() {
    let y: Vec<f64> = (0..30_000).map(|t| f64::from(t * t % 101)).collect();
    let yearly = Arima::new(0, 0, 0).seasonal(0, 1, 0, 365).fit(&y[..800]).unwrap();
    assert_error_contains(yearly.forecast(1_000_000), "the number of steps is 1000000, above the limit");
    assert_error_contains(tsforecast::pacf(&y, 25_000), "above the limit of 20000");
}

#[test]
fn backtest_rejects_invalid_std_dev() {
    for std_dev in [f64::NAN, -1.0] {
        let forecaster = |_: &[f64], _| Ok(tsforecast::Forecast::new(vec![1.0], vec![std_dev]));
        assert_error_contains(tsforecast::Backtest::new(1).run(&[1.0, 2.0], forecaster), "std_dev is");
    }
}

#[test]
fn degenerate_fits_contain_no_nan() {
    let has_no_nan = |values: &[f64]| !values.is_empty() && values.iter().all(|value| !value.is_nan());
    let alternating: Vec<f64> = (0..30).map(|t| f64::from(t % 2)).collect();
    for constant in [false, true] {
        assert!(has_no_nan(
            &Arima::new(2, 2, 2).constant(constant).fit(&alternating).unwrap().residuals()[3..]
        ));
    }
    let tiny: Vec<f64> = random_walk(30, 1).iter().map(|x| x * 1e-305).collect();
    assert_eq!(Arima::new(0, 1, 0).fit_with(&[1e9; 30], &tiny, 1).unwrap().coefficients()[0].value, 0.0);
    let exact = Var::select(2, tsforecast::Criterion::Aicc).trend(tsforecast::Trend::None).fit(&[1.0; 6], 1);
    assert!(has_no_nan(exact.unwrap().criteria()));
}
