//! The Box-Cox transformation, and models of a transformed series.

use proptest::prelude::*;
use tsforecast::{Arima, AutoArima, Backtest, BoxCox, Error, Forecast, Lambda, Simulation};

use crate::support::{
    assert_agrees, assert_close, assert_error_contains, assert_relatively_close, config, degenerate_series,
    load_reference_cases, parse_counts, parse_numbers, random_walk,
};

fn simulate_growth(len: usize, seed: u64) -> Vec<f64> {
    (0..).zip(random_walk(len, seed)).map(|(t, value)| (0.03 * f64::from(t) + 0.1 * value).exp()).collect()
}

/// Guerrero's criterion: the squared coefficient of variation of the groups' ratios, up to a constant factor.
fn compute_guerrero_criterion(y: &[f64], period: usize, lambda: f64) -> f64 {
    let compute_moments = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>())
    };
    let ratios: Vec<f64> = y
        .rchunks_exact(period)
        .map(compute_moments)
        .map(|(mean, squares)| squares.sqrt() * mean.powf(lambda - 1.0))
        .collect();
    let (mean, squares) = compute_moments(&ratios);
    squares / (mean * mean)
}

#[test]
fn lambda_and_forecasts_match_r() {
    for case in load_reference_cases("box_cox") {
        let (y, period) = (parse_numbers(&case["y"]), parse_counts(&case["period"])[0]);
        let (lambda, seasonal) = (parse_numbers(&case["lambda"])[0], usize::from(period > 1));
        assert_agrees(&BoxCox::new(lambda).transform(&y[..10]).unwrap(), &case["transformed"]);
        let arima = Arima::new(0, 1, 1).seasonal(0, seasonal, seasonal, period);
        // R's search for lambda has a tolerance of 1.2e-4.
        assert_close(&[arima.box_cox(Lambda::Auto).fit(&y).unwrap().box_cox().lambda()], &[lambda], 2e-4);
        let forecast = arima.box_cox(lambda).fit(&y).unwrap().forecast(6).unwrap();
        let interval = forecast.interval(0.9).unwrap();
        for (actual, name) in [
            (forecast.approximate_mean(), "mean"),
            (forecast.median, "median"),
            (interval.lower, "lower"),
            (interval.upper, "upper"),
        ] {
            assert_relatively_close(&actual, &parse_numbers(&case[name]), 1e-3);
        }
    }
}

#[test]
fn adjusted_mean_is_the_mean_of_simulated_paths() {
    let fit = Arima::new(0, 1, 0).box_cox(0.0).fit(&simulate_growth(80, 1)).unwrap();
    let (forecast, paths) = (fit.forecast(9).unwrap(), fit.simulate(Simulation::new(9, 50_000)).unwrap());
    assert_relatively_close(
        &[paths.iter().map(|path| path[8]).sum::<f64>() / 50_000.0],
        &forecast.mean[8..],
        0.006,
    );
    assert_relatively_close(&paths.quantiles(0.5).unwrap(), &forecast.median, 0.006);
    assert!(forecast.mean[8] > 1.03 * forecast.median[8]);
}

#[test]
fn mean_is_right_where_the_forecast_nears_zero() {
    let y = [20.0, 19.1, 18.9, 17.2, 16.8, 15.1, 14.9, 13.0, 12.2, 10.1, 9.5, 7.0];
    let fit = Arima::new(0, 1, 0).constant(true).box_cox(Lambda::Auto).fit(&y).unwrap();
    let paths = fit.simulate(Simulation::new(4, 100_000)).unwrap();
    let expected = Vec::from_fn(4, |step| paths.iter().map(|path| path[step]).sum::<f64>() / 1e5);
    assert_close(&fit.forecast(4).unwrap().mean, &expected, 0.04);
}

#[test]
fn mean_matches_closed_forms() {
    let compute_mean = |lambda: f64, mean: f64, std_dev: f64| {
        BoxCox::new(lambda).invert_forecast(&Forecast::new(vec![mean], vec![std_dev])).unwrap().mean
    };
    for std_dev in [1e-9, 0.1, 0.9, 1.1, 5.0_f64] {
        for mean in [-20.0, -3.0, -2.5, 0.0, 4.0_f64] {
            for lambda in [0.0, 1e-15, -1e-15] {
                let expected = (mean + 0.5 * std_dev * std_dev).exp();
                assert_relatively_close(&compute_mean(lambda, mean, std_dev), &[expected], 1e-11);
            }
            // The third moment of a normal variable.
            let power = 1.0 + mean / 3.0;
            let expected = power.powi(3) + power * std_dev * std_dev / 3.0;
            assert_relatively_close(&compute_mean(1.0 / 3.0, mean, std_dev), &[expected], 1e-11);
        }
    }
}

#[test]
fn extreme_magnitudes_keep_their_digits_or_are_rejected() {
    for (lambda, unit) in [(-2.0, 1e7), (2.0, 1e-12)] {
        let y = [1.21, 1.3, 1.25, 1.234_567].map(|value| value * unit);
        assert_error_contains(BoxCox::new(lambda).transform(&y), "use `BoxCox::for_series`");
        let box_cox = BoxCox::for_series(lambda, &y);
        assert_relatively_close(&box_cox.invert(&box_cox.transform(&y).unwrap()).unwrap(), &y, 1e-13);
        let fit = Arima::new(0, 1, 0).box_cox(lambda).fit(&y).unwrap();
        assert_relatively_close(&fit.forecast(1).unwrap().median, &y[3..], 1e-13);
    }
    assert_error_contains(BoxCox::new(-2.0).transform(&[1.0, 1e7]), "value 1 of the series");
    assert_eq!(BoxCox::new(2.0).transform(&[0.0]).unwrap(), [-0.5]);
    Arima::new(0, 1, 0).box_cox(2.0).fit(&[3.0, 2.0, 1.0]).unwrap().append(&[1e-12]).unwrap();
}

#[test]
fn backtest_error_names_the_origin_and_the_index_in_the_series() {
    let mut y = simulate_growth(60, 1);
    y[40] = 0.0;
    let model = Arima::new(0, 1, 0).box_cox(0.0);
    assert_error_contains(
        Backtest::new(20).window(10).run_box_cox(&y, |past, steps| model.fit(past)?.forecast(steps)),
        "forecast from origin 41: value 40 of the series is 0",
    );
}

#[test]
fn append_and_fitted_use_the_original_units() {
    let y = simulate_growth(40, 2);
    let mut fit = Arima::new(0, 1, 0).box_cox(0.4).fit(&y[..30]).unwrap();
    assert_error_contains(fit.append(&[1.0, f64::INFINITY]), "value 1 of the series is inf");
    fit.append(&y[30..]).unwrap();
    assert_relatively_close(&fit.fitted().unwrap()[1..], &y[..39], 1e-12);
    assert_relatively_close(&fit.forecast(1).unwrap().median, &y[39..], 1e-12);
}

#[test]
fn backtest_scores_asymmetric_intervals() {
    let (y, backtest, arima) =
        (simulate_growth(200, 3), Backtest::new(20).horizon(12).level(0.8), Arima::new(0, 1, 0));
    let result =
        backtest.run_box_cox(&y, |past, steps| arima.box_cox(0.0).fit(past)?.forecast(steps)).unwrap();
    let logs: Vec<f64> = y.iter().map(|value| value.ln()).collect();
    let expected = backtest.run(&logs, |past, steps| arima.fit(past)?.forecast(steps)).unwrap();
    assert_eq!(result.overall.coverage, expected.overall.coverage);
    assert_eq!(
        result.forecasts[0].mean,
        arima.box_cox(0.0).fit(&y[..20]).unwrap().forecast(12).unwrap().mean
    );
}

#[test]
fn positive_lambda_keeps_the_sign() {
    let y = [-4.0, 0.0, f64::NAN, 9.0];
    let transformed = BoxCox::new(0.5).transform(&y).unwrap();
    assert_close(&transformed, &[-6.0, -2.0, f64::NAN, 4.0], 1e-14);
    assert_close(&BoxCox::new(0.5).invert(&transformed).unwrap(), &y, 1e-14);
}

#[test]
fn values_outside_the_domain_are_rejected() {
    assert_error_contains(
        BoxCox::new(0.0).transform(&[1.0, 0.0]),
        "value 1 of the series is 0, expected a positive",
    );
    assert_error_contains(BoxCox::new(2.0).transform(&[1e200]), "whose power of lambda is finite");
    assert_error_contains(BoxCox::new(f64::NAN).transform(&[1.0]), "lambda is NaN");
    assert_error_contains(BoxCox::new(-1.0).invert(&[0.5, 1.0]), "value 1 of the transformed series");
    assert_error_contains(BoxCox::guerrero(&[1.0, 2.0, -3.0, 4.0], 1), "value 2 of the series is -3");
    assert_error_contains(BoxCox::guerrero(&[1.0, 2.0, 3.0], 2), "needed 2, found 1");
    assert_error_contains(BoxCox::guerrero(&[1.0, 2.0, 3.0], usize::MAX), "needed 2, found 0");
    assert_error_contains(BoxCox::guerrero(&[1.0, 2.0, 3.0], 0), "period is 0");
    assert_error_contains(BoxCox::guerrero(&[4.25; 12], 4), "lambda is undefined");
    assert_error_contains(BoxCox::guerrero(&[1.0, 2.0].repeat(6), 4), "lambda is undefined");

    let reciprocal = BoxCox::new(-1.0);
    let beyond_range = Forecast::new(vec![0.9, 1.1], vec![0.1; 2]);
    assert_eq!(reciprocal.invert_forecast(&beyond_range), Err(Error::Overflow { step: 1 }));
    let near_limit = reciprocal.invert_forecast(&Forecast::new(vec![0.9], vec![0.1])).unwrap();
    assert_eq!(near_limit.interval(0.95).unwrap().upper, [f64::INFINITY]);
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn transform_matches_the_formula_and_inverts(
        logs in prop::collection::vec(-5.0..5.0_f64, 1..20),
        lambda in prop_oneof![-1.0..2.0, -1e-9..1e-9, Just(0.0)],
    ) {
        let (y, box_cox) = (logs.iter().map(|log| log.exp()).collect::<Vec<_>>(), BoxCox::new(lambda));
        let formula =
            |value: &f64| if lambda == 0.0 { value.ln() } else { (lambda * value.ln()).exp_m1() / lambda };
        let transformed = box_cox.transform(&y).unwrap();
        assert_relatively_close(&transformed, &y.iter().map(formula).collect::<Vec<_>>(), 5e-15);
        assert_relatively_close(&box_cox.invert(&transformed).unwrap(), &y, 1e-11);
    }

    #[test]
    fn mean_matches_the_midpoint_rule(
        lambda in (-1.0..2.5_f64).prop_map(|lambda| lambda + 0.1_f64.copysign(lambda)),
        power in -2.0..2.0_f64,
        std_dev in 0.01..2.0_f64,
    ) {
        let power = if lambda < 0.0 { power.abs() + 0.5 } else { power };
        // A negative lambda trims the values whose power is not within half of the median's.
        let limit = if lambda < 0.0 { (-0.5 * power / (lambda * std_dev)).min(15.0) } else { 15.0 };
        let (mut sum, mut total_weight) = (0.0, 0.0);
        for z in (0..20_000).map(|index| limit * ((f64::from(index) + 0.5) / 1e4 - 1.0)) {
            let (base, weight) = (power + lambda * std_dev * z, (-0.5 * z * z).exp());
            sum += weight * base.abs().powf(lambda.recip()).copysign(base);
            total_weight += weight;
        }
        let forecast = Forecast::new(vec![(power - 1.0) / lambda], vec![std_dev]);
        let (actual, expected) = (BoxCox::new(lambda).invert_forecast(&forecast).unwrap(), sum / total_weight);
        assert_close(&actual.mean, &[expected], 1e-4 * expected.abs().max(1.0));
    }

    #[test]
    fn logarithm_and_exponential_are_accurate_at_any_magnitude(
        bits in 1..f64::MAX.to_bits(),
        log in -708.0..709.0_f64,
    ) {
        let y = [f64::from_bits(bits), f64::from_bits(1 + (bits >> 12))];
        assert_relatively_close(&BoxCox::new(0.0).transform(&y).unwrap(), &y.map(f64::ln), 7e-16);
        assert_relatively_close(&BoxCox::new(0.0).invert(&[log]).unwrap(), &[log.exp()], 7e-16);
    }

    #[test]
    fn lambda_minimises_guerreros_criterion(seed in 0..10_000_u64, period in 2..13_usize) {
        let y = simulate_growth(100, seed);
        let lambda = BoxCox::guerrero(&y, period).unwrap().lambda();
        let minimum = compute_guerrero_criterion(&y, period, lambda);
        for other in (-90..=200).map(|hundredths| f64::from(hundredths) / 100.0) {
            prop_assert!(
                minimum <= compute_guerrero_criterion(&y, period, other) * (1.0 + 1e-9),
                "{lambda}, {other}"
            );
        }
    }

    #[test]
    fn forecast_is_equivariant_under_scaling(
        seed in 0..1000_u64,
        power in -100..100,
        lambda in prop::option::of(-0.5..2.0),
    ) {
        let (y, unit) = (simulate_growth(40, seed), 10_f64.powi(power));
        let model = Arima::new(1, 1, 0).box_cox(lambda.map_or(Lambda::Auto, Lambda::Fixed));
        let forecast = |unit: f64| {
            let fit = model.fit(&y.iter().map(|value| value * unit).collect::<Vec<_>>()).unwrap();
            fit.forecast(1).unwrap().mean[0] / unit
        };
        assert_relatively_close(&[forecast(unit)], &[forecast(1.0)], 1e-5);
    }

    #[test]
    fn degenerate_series_gives_finite_forecast_or_error(
        y in degenerate_series(),
        lambda in prop::option::of(-1.0..2.0),
    ) {
        let y: Vec<f64> = y.iter().map(|value| value + 1.0).collect();
        let model = AutoArima::new().box_cox(lambda.map_or(Lambda::Auto, Lambda::Fixed));
        if let Ok(forecast) = model.fit(&y).and_then(|fit| fit.forecast(2)) {
            let interval = forecast.interval(0.9).unwrap();
            prop_assert!(forecast.mean.iter().chain(&forecast.median).all(|value| value.is_finite()));
            prop_assert!(interval.lower.iter().zip(&interval.upper).all(|(lower, upper)| lower <= upper));
        }
    }
}
