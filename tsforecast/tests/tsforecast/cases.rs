//! Edge cases that are known to fail in other libraries.

use tsforecast::{
    Adf, Arima, ArimaFit, AutoArima, Criterion, Error, Kpss, Outcome, Rejection, Strategy, Var, VarEstimator,
    differences_needed,
};

use crate::support::{assert_close, interleave, load_reference, noise, parse_numbers, random_walk, tabulate};

const BASE: [f64; 30] = [
    50.8, 51.9, 52.43, 52.34, 52.68, 52.49, 53.35, 55.49, 55.8, 55.98, 57.27, 58.42, 59.33, 59.2, 59.97,
    61.46, 60.92, 61.26, 60.16, 59.67, 58.63, 59.19, 58.73, 59.8, 60.76, 61.37, 59.65, 59.91, 60.66, 61.58,
];
const GAP: f64 = f64::NAN;

fn fit_auto(y: &[f64]) -> ArimaFit {
    AutoArima::new().fit(y).unwrap()
}

fn fit_with_constant(p: usize, d: usize, q: usize, y: &[f64]) -> ArimaFit {
    Arima::new(p, d, q).constant(true).fit(y).unwrap()
}

fn forecast_two_steps(fit: &ArimaFit) -> Vec<f64> {
    fit.forecast(2).unwrap().mean
}

#[test]
fn constant_series_is_extrapolated_with_zero_variance() {
    for fit in [
        fit_auto(&[4.25; 12]),
        fit_with_constant(1, 1, 1, &[4.25; 12]),
        fit_with_constant(2, 0, 1, &[4.25; 12]),
    ] {
        assert_eq!(forecast_two_steps(&fit), [4.25; 2]);
        assert_eq!(fit.fitted(), [4.25; 12]);
        assert_eq!(fit.variance(), 0.0);
        assert!(fit.converged());
    }
}

#[test]
fn exact_line_is_extrapolated() {
    let y = tabulate(20, |t| 2.5 + 0.3 * t);
    for fit in [fit_auto(&y), fit_with_constant(1, 1, 1, &y)] {
        assert_close(&forecast_two_steps(&fit), &[8.5, 8.8], 1e-13);
        assert!(fit.converged());
    }
}

#[test]
fn noise_free_curves_are_extrapolated() {
    assert_close(&forecast_two_steps(&fit_auto(&tabulate(20, |t| 1.0 + 0.1 * t * t))), &[41.0, 45.1], 1e-11);
    let geometric = tabulate(22, |t| 2.0 * 1.1_f64.powf(t));
    assert_close(&forecast_two_steps(&fit_auto(&geometric[..20])), &geometric[20..], 1e-11);
    assert_close(
        &forecast_two_steps(&fit_auto(&tabulate(20, |t| if t < 3.0 { 0.0 } else { 5.0 }))),
        &[5.0, 5.0],
        1e-12,
    );
}

#[test]
fn up_to_three_observations_forecast_their_mean() {
    let y = [3.5, 4.0, 3.8];
    for (len, mean) in [(1, 3.5), (2, 3.75), (3, 11.3 / 3.0)] {
        assert_close(&forecast_two_steps(&fit_auto(&y[..len])), &[mean; 2], 1e-12);
        assert_eq!(
            Arima::new(1, 1, 1).fit(&y[..len]).unwrap_err(),
            Error::TooFew { what: "observations", needed: 4, found: len }
        );
    }
    assert_eq!(fit_auto(&y[..1]).std_dev(), f64::INFINITY);
}

#[test]
fn fit_is_invariant_under_extreme_scaling() {
    for scale in [1.0, 1e12, 1e300, 1e-300] {
        let y = BASE.map(|value| value * scale);
        let unscaled =
            |fit: &ArimaFit| forecast_two_steps(fit).iter().map(|value| value / scale).collect::<Vec<_>>();
        assert_eq!(fit_auto(&y).order().to_string(), "(0,1,0)");
        assert_close(&unscaled(&fit_auto(&y)), &[61.951724, 62.323448], 1e-6);
        let fit = fit_with_constant(1, 1, 0, &y);
        assert_close(&[fit.ar()[0], fit.constant().unwrap() / scale], &[0.12518, 0.37796], 2e-5);
        assert_close(&unscaled(&fit), &[62.0258, 62.4123], 1e-4);
    }
}

#[test]
fn gaps_count_as_time_steps() {
    let y = [3.3, 4.8, 7.1, 9.4, GAP, GAP, 15.0, 16.7, 19.5, 20.9, 23.2, GAP];
    assert_eq!(fit_auto(&y).order().to_string(), "(0,1,0)");
    assert_close(&forecast_two_steps(&fit_auto(&y)), &[27.18, 29.17], 1e-12);
    let fit = fit_with_constant(1, 1, 0, &y);
    assert_close(
        &[fit.ar()[0], fit.constant().unwrap(), fit.log_likelihood()],
        &[-0.62501, 1.9975, -3.56357],
        1e-4,
    );
}

#[test]
fn constant_of_differenced_model_is_drift() {
    let fit = fit_with_constant(0, 1, 0, &BASE);
    assert_close(&[fit.constant().unwrap(), forecast_two_steps(&fit)[0]], &[0.371724, 61.951724], 1e-6);
}

#[test]
fn optimiser_reaches_roots_on_unit_circle() {
    let fit =
        fit_with_constant(2, 0, 1, &[1.02, 7.0, 0.99, 7.01, 1.0, 6.98, 1.01, 7.0, 0.98, 7.02, 1.0, 6.99]);
    assert_close(&forecast_two_steps(&fit), &[1.0, 7.0], 0.02);
    assert!(fit.log_likelihood() >= 31.32, "{fit}");
}

#[test]
fn boundary_fit_is_flagged_and_rejected_by_search() {
    let y = [10.0, 11.2, 11.9, 11.1, 10.4, 9.1, 8.8, 9.5, 10.6, 11.4, 10.9, 10.2, 9.4, 9.0, 9.7, 10.3];
    let fit = fit_with_constant(1, 0, 1, &y);
    assert_close(&[fit.ar()[0], fit.ma()[0], fit.constant().unwrap()], &[0.3857, 1.0, 10.2142], 1e-4);
    assert_close(&[fit.log_likelihood()], &[-12.574537], 1e-6);
    assert_close(&[fit.coefficients()[1].std_error.unwrap()], &[0.42], 0.005);
    assert!(fit.has_root_near_unit_circle() && fit.converged());

    let search = AutoArima::new().strategy(Strategy::Grid).search(&y).unwrap();
    let candidate = search.candidates.iter().find(|candidate| candidate.order == fit.order()).unwrap();
    assert_eq!(candidate.score, Err(Rejection::RootNearUnitCircle));
    assert!(!search.best.has_root_near_unit_circle());
}

#[test]
fn long_overdifferenced_series_reaches_ma_unit_root() {
    let mut y = noise(5000, 1);
    (1..y.len()).for_each(|t| y[t] += 0.6 * y[t - 1]);

    // Each excess difference lowers the log-likelihood by a few times the logarithm of the length, and leaves
    // the AR part unchanged.
    for (len, d, q, max_loss) in [(5000, 1, 1, 5.0), (5000, 1, 2, 5.0), (1000, 2, 2, 12.0)] {
        let [reference, fit] =
            [Arima::new(1, 0, 0), Arima::new(1, d, q)].map(|arima| arima.fit(&y[..len]).unwrap());
        assert!(fit.log_likelihood() > reference.log_likelihood() - max_loss, "{fit}");
        assert_close(&fit.ar(), &reference.ar(), 0.03);
    }
}

#[test]
fn seasonal_ma_on_trending_series_reaches_highest_maximum() {
    let wpi = parse_numbers(&load_reference("wpi"));
    let fit = Arima::new(0, 0, 0).seasonal(0, 0, 3, 4).fit(&wpi).unwrap();
    assert_close(&[fit.log_likelihood()], &[-407.958], 1e-3);
}

#[test]
fn underdetermined_var_requires_minimum_norm_or_ridge() {
    let rows = interleave(&(0..12).map(|seed| random_walk(8, seed)).collect::<Vec<_>>());
    for var in [Var::new(1), Var::select(3, Criterion::Hqic)] {
        assert_eq!(var.fit(&rows, 12).unwrap_err(), Error::NotIdentified { coefficients: 13, rows: 7 });
        let exact = var.minimum_norm().fit(&rows, 12).unwrap();
        assert_eq!(
            (exact.estimator(), exact.lags(), exact.criteria()),
            (VarEstimator::MinimumNorm, 1, &[][..])
        );
        assert_close(&exact.residuals(), &[0.0; 84], 1e-10);
        assert_eq!(exact.forecast(1).unwrap()[0].std_dev, [f64::INFINITY]);

        let weak_ridge = var.ridge(1e-10).fit(&rows, 12).unwrap();
        assert_close(&weak_ridge.coefficients()[0], &exact.coefficients()[0], 1e-6);
        assert!(var.ridge(0.1).fit(&rows, 12).unwrap().forecast(1).unwrap()[0].std_dev[0].is_finite());
    }
}

#[test]
fn var_is_invariant_to_constant_or_collinear_column() {
    let (a, b) = (random_walk(15, 1), random_walk(15, 2));
    let sum: Vec<f64> = a.iter().zip(&b).map(|(a, b)| a + b).collect();
    for var in [Var::new(1), Var::select(2, Criterion::Hqic)] {
        let reference = var.fit(&interleave(&[a.clone(), b.clone()]), 2).unwrap();
        let expected = reference.forecast(3).unwrap();
        let expected_sum = (0..3).map(|step| expected[0].mean[step] + expected[1].mean[step]).collect();
        for (extra, third) in [(vec![3.0; 15], vec![3.0; 3]), (sum.clone(), expected_sum)] {
            let fit = var.fit(&interleave(&[a.clone(), b.clone(), extra]), 3).unwrap();
            let forecasts = fit.forecast(3).unwrap();
            for (actual, expected) in forecasts.iter().zip(&expected) {
                assert_close(&actual.mean, &expected.mean, 1e-10);
                assert_close(&actual.std_dev, &expected.std_dev, 1e-10);
            }
            assert_close(&forecasts[2].mean, &third, 1e-10);
            assert_close(fit.criteria(), reference.criteria(), 1e-10);
        }
    }
}

#[test]
fn stationarity_tests_report_constant_series() {
    assert_eq!(Adf::new().test(&[4.25; 12]), Ok(Outcome::Constant));
    assert_eq!(Kpss::new().test(&[4.25; 12]), Ok(Outcome::Constant));
    assert_eq!(differences_needed(&[4.25; 12], 2), Ok(0));
}

#[test]
fn stationarity_tests_report_deterministic_line() {
    for len in 18..30 {
        let y = tabulate(len, |t| 2.5 + 0.3 * t);
        assert_eq!(Adf::new().test(&y), Ok(Outcome::Deterministic));
        assert_eq!(Adf::new().lags(1).test(&y), Ok(Outcome::Deterministic));
        assert_eq!(Kpss::new().linear_trend(true).test(&y), Ok(Outcome::Deterministic));
    }
    assert_close(&[Adf::new().lags(1).test(&BASE).unwrap().tested().unwrap().statistic], &[-1.4865822], 1e-7);
}
