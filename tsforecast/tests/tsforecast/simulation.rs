//! Simulated paths of ARIMA and VAR models.

use proptest::prelude::*;
use tsforecast::{Arima, AutoArima, Error, Forecast, Paths, Simulation, Var};

use crate::support::{
    assert_close, assert_error_contains, assert_relatively_close, config, interleave, noise, random_walk,
    tabulate,
};

const PATH_COUNT: usize = 20_000;

#[track_caller]
fn assert_moments_match(paths: &Paths, forecast: &Forecast) {
    assert_eq!((paths.iter().len(), paths.steps()), (PATH_COUNT, forecast.mean.len()));
    for (step, (mean, std_dev)) in forecast.mean.iter().zip(&forecast.std_dev).enumerate() {
        let moment =
            |power| paths.iter().map(|path| ((path[step] - mean) / std_dev).powi(power)).sum::<f64>();
        assert_close(&[moment(1), moment(2)].map(|sum| sum / PATH_COUNT as f64), &[0.0, 1.0], 0.04);
    }
}

#[test]
fn arima_paths_have_the_forecast_distribution() {
    let (mut y, x) = (random_walk(30, 1), noise(36, 2));
    // Trailing gaps leave the last state uncertain.
    y[27..].fill(f64::NAN);
    let fit = Arima::new(1, 0, 1).seasonal(0, 1, 1, 4).fit_with(&y, &x[..30], 1).unwrap();
    let paths = fit.simulate_with(Simulation::new(6, PATH_COUNT), &x[30..]).unwrap();
    let forecast = fit.forecast_with(6, &x[30..]).unwrap();
    assert_moments_match(&paths, &forecast);
    let tolerance = 0.05 * forecast.std_dev[5];
    assert_close(&paths.interval(0.8).unwrap().upper, &forecast.interval(0.8).unwrap().upper, tolerance);
}

#[test]
fn var_paths_have_the_forecast_distribution_and_covariance() {
    let a = random_walk(400, 1);
    let b = a.iter().zip(noise(400, 2)).map(|(a, noise)| 100.0 * (a + noise)).collect();
    let fit = Var::new(2).fit(&interleave(&[a, b]), 2).unwrap();
    let forecasts = fit.forecast(5).unwrap();
    for bootstrap in [false, true] {
        let paths = fit.simulate(Simulation::new(5, PATH_COUNT).bootstrap(bootstrap)).unwrap();
        paths.iter().zip(&forecasts).for_each(|(paths, forecast)| assert_moments_match(paths, forecast));
        let products = paths[0]
            .iter()
            .zip(paths[1].iter())
            .map(|(a, b)| (a[0] - forecasts[0].mean[0]) * (b[0] - forecasts[1].mean[0]));
        assert_relatively_close(&[products.sum::<f64>() / PATH_COUNT as f64], &fit.covariance()[1..2], 0.05);
    }
}

#[test]
fn bootstrap_draws_centred_residuals() {
    let fit = Arima::new(0, 1, 0).fit(&[0.0, 1.0, 2.0, 9.0]).unwrap();
    let paths = fit.simulate(Simulation::new(1, 3000).bootstrap(true)).unwrap();
    let count =
        |expected: f64| paths.values().iter().filter(|value| (*value - expected).abs() < 1e-12).count();
    assert_eq!(count(7.0) + count(13.0), 3000);
    assert!((900..1100).contains(&count(13.0)));
}

#[test]
fn seed_determines_the_paths() {
    let fit = Arima::new(1, 1, 0).fit(&random_walk(30, 1)).unwrap();
    let simulate = |seed| fit.simulate(Simulation::new(3, 2).seed(seed)).unwrap();
    assert_eq!(simulate(1), simulate(1));
    assert_ne!(simulate(1), simulate(2));
}

#[test]
fn quantiles_interpolate_between_paths() {
    let paths = Arima::new(0, 0, 0).fit(&noise(30, 1)).unwrap().simulate(Simulation::new(1, 5)).unwrap();
    let mut sorted = paths.values().to_vec();
    sorted.sort_by(f64::total_cmp);
    let actual = [0.0, 0.3, 1.0].map(|probability| paths.quantiles(probability).unwrap()[0]);
    assert_close(&actual, &[sorted[0], 0.8 * sorted[1] + 0.2 * sorted[2], sorted[4]], 1e-14);
    assert_error_contains(paths.quantiles(f64::NAN), "probability is NaN");
    assert_error_contains(paths.interval(1.0), "level is 1");
}

#[test]
fn invalid_simulations_are_rejected() {
    let fit = Arima::new(0, 1, 0).fit(&random_walk(30, 1)).unwrap();
    assert_error_contains(fit.simulate(Simulation::new(0, 1)), "steps is 0");
    assert_error_contains(fit.simulate(Simulation::new(1, 0)), "path_count is 0");
    assert_error_contains(fit.simulate(Simulation::new(usize::MAX, 2)), "above the limit");
    assert_error_contains(fit.simulate_path(&[0.0, f64::NAN], &[]), "value 1 of the innovations");
    assert_error_contains(fit.simulate_path(&[], &[]), "innovations is 0");
    assert_eq!(fit.simulate_path(&[f64::MAX; 2], &[]), Err(Error::Overflow { step: 1 }));
    let simulation = Simulation::new(2, 2);
    assert_error_contains(AutoArima::new().fit(&[1.0]).unwrap().simulate(simulation), "no residual degrees");
    let interpolating = Var::new(1).minimum_norm().fit(&noise(30, 1), 6).unwrap();
    assert_error_contains(interpolating.simulate(simulation), "no residual degrees");
    let exact = AutoArima::new().fit(&tabulate(20, |t| t)).unwrap();
    assert_close(
        exact.simulate(simulation.bootstrap(true)).unwrap().values(),
        &[20.0, 21.0, 20.0, 21.0],
        1e-12,
    );
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn appended_path_has_its_innovations_as_residuals(
        seed in 0..1000_u64,
        [p, d, q, seasonal_d, seasonal_q] in [0..3_usize, 0..2, 0..3, 0..2, 0..2],
        gap in 15..40_usize,
    ) {
        let y: Vec<f64> = (0..)
            .zip(random_walk(30, seed))
            .map(|(t, value)| if t == gap { f64::NAN } else { value })
            .collect();
        let mut fit = Arima::new(p, d, q).seasonal(0, seasonal_d, seasonal_q, 4).fit(&y).unwrap();
        let innovations = noise(10, seed + 1);
        fit.append(&fit.simulate_path(&innovations, &[]).unwrap()).unwrap();
        assert_close(&fit.residuals()[30..], &innovations, 1e-8);
    }
}
