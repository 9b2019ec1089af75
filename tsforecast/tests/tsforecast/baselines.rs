//! The naive, seasonal naive and drift baselines.

use proptest::prelude::*;
use tsforecast::{Arima, Backtest, Baseline, Error, Forecast, Var};

use crate::support::{
    assert_agrees, assert_close, assert_error_contains, config, degenerate_series, load_reference_cases,
    parse_counts, parse_numbers, random_walk,
};

const BASELINES: [Baseline; 3] = [Baseline::Naive, Baseline::SeasonalNaive { period: 4 }, Baseline::Drift];

fn series_with_gaps() -> impl Strategy<Value = Vec<f64>> {
    (0..1000_u64, prop::collection::vec(12..40_usize, 0..4)).prop_map(|(seed, gaps)| {
        let mut y = random_walk(40, seed);
        gaps.into_iter().for_each(|gap| y[gap] = f64::NAN);
        y
    })
}

#[test]
fn baselines_and_their_backtests_match_r() {
    for case in load_reference_cases("baselines") {
        let (y, period) = (parse_numbers(&case["y"]), parse_counts(&case["period"])[0]);
        let results = Backtest::new(3 * period).horizon(3).period(period).run_baselines(&y).unwrap();
        assert_eq!(results.len(), 3);
        for ((baseline, result), name) in results.iter().zip(["naive", "seasonal_naive", "drift"]) {
            let forecast = baseline.forecast(&y, 2 * period + 1).unwrap();
            assert_agrees(&forecast.mean, &case[name]["mean"]);
            assert_agrees(&forecast.interval(0.9).unwrap().upper, &case[name]["upper"]);
            let rmse: Vec<f64> = result.by_step.iter().map(|accuracy| accuracy.rmse).collect();
            assert_agrees(&rmse, &case[name]["rmse"]);
        }
    }
}

#[test]
fn degenerate_input_is_rejected() {
    assert_error_contains(Baseline::Naive.forecast(&[f64::NAN], 1), "needed 1, found 0");
    assert_error_contains(Baseline::Drift.forecast(&[1.0, f64::NAN], 1), "needed 2, found 1");
    assert_error_contains(Baseline::Drift.forecast(&[1.0, f64::INFINITY], 1), "value 1 of the series");
    assert_error_contains(Baseline::Naive.forecast(&[1.0], usize::MAX), "above the limit");
    assert_error_contains(Baseline::SeasonalNaive { period: 0 }.forecast(&[1.0], 1), "period is 0");
    assert_error_contains(Baseline::SeasonalNaive { period: usize::MAX }.forecast(&[1.0], 1), "found 1");
    let seasonal = Baseline::SeasonalNaive { period: 2 };
    assert_eq!(seasonal.forecast(&[1.0, f64::NAN, 2.0], 1), Err(Error::UnobservedSeason));
    assert_eq!(Baseline::Drift.forecast(&[0.0, f64::MAX], 1), Err(Error::Overflow { step: 0 }));
    assert_eq!(Baseline::Naive.forecast(&[1.0], 1).unwrap().std_dev, [f64::INFINITY]);
    assert_eq!(Backtest::new(2).run_baselines(&[1.0, 2.0, 4.0]).unwrap().len(), 2);
}

#[test]
fn gaps_fall_back_to_the_naive_forecast() {
    let mut y = random_walk(60, 1);
    (y[3], y[40]) = (f64::NAN, f64::NAN);
    for (window, origin) in [(usize::MAX, 15), (12, 52)] {
        let results = Backtest::new(12).period(12).window(window).run_baselines(&y).unwrap();
        assert!(results.iter().all(|(_, result)| result.overall.count == 47));
        assert_eq!(results[1].1.forecasts[origin - 12], results[0].1.forecasts[origin - 12]);
        assert_eq!(results[1].1.forecasts[origin - 11].mean, [y[origin - 11]]);
    }
    let drift = Backtest::new(4).window(2).run_baseline(&y, Baseline::Drift).unwrap();
    assert_eq!(drift.forecasts[0].mean, [y[2]]);
}

#[test]
fn backtest_errors_name_their_position() {
    let mut y = random_walk(60, 1);
    y[40] = f64::NAN;
    assert_error_contains(
        Backtest::new(20).window(1).run_baseline(&y, Baseline::Naive),
        "origin 41: too few",
    );
    let backtest = Backtest::new(20).window(20);
    let result = backtest.run(&y, |past, steps| Ok(Var::new(1).fit(past, 1)?.forecast(steps)?.remove(0)));
    std::assert_matches!(result, Err(Error::NonFinite { index: 40, .. }));
    let result = backtest.run(&y, |past, _| Ok(Forecast::new(vec![past[19]], vec![1.0])));
    assert_error_contains(result, "origin 41: value 0 of the forecast is NaN");
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn baselines_equal_arima_random_walks(y in series_with_gaps()) {
        let walk = Arima::new(0, 1, 0);
        for (baseline, arima) in
            BASELINES.iter().zip([walk, Arima::new(0, 0, 0).seasonal(0, 1, 0, 4), walk.constant(true)])
        {
            let (forecast, expected) =
                (baseline.forecast(&y, 9).unwrap(), arima.fit(&y).unwrap().forecast(9).unwrap());
            assert_close(&forecast.mean, &expected.mean, 1e-9);
            // ARIMA takes the drift as known.
            let last = y.iter().rposition(|value| !value.is_nan()).unwrap();
            let inflation = |step: usize| {
                if *baseline == Baseline::Drift { (40 + step) as f64 / last as f64 } else { 1.0 }
            };
            assert_close(
                &forecast.std_dev,
                &Vec::from_fn(9, |step| expected.std_dev[step] * inflation(step).sqrt()),
                1e-9,
            );
        }
    }

    #[test]
    fn incremental_backtest_equals_refitting(
        y in series_with_gaps(),
        stride in 1..4_usize,
        window in 16..50_usize,
    ) {
        let backtest = Backtest::new(10).horizon(5).stride(stride).window(window);
        for baseline in BASELINES {
            let expected = backtest.run(&y, |past, steps| baseline.forecast(past, steps)).unwrap();
            prop_assert_eq!(backtest.run_baseline(&y, baseline).unwrap(), expected);
        }
    }

    #[test]
    fn degenerate_series_gives_no_nan(y in degenerate_series()) {
        for forecast in BASELINES.iter().filter_map(|baseline| baseline.forecast(&y, 5).ok()) {
            prop_assert!(
                forecast
                    .mean
                    .iter()
                    .zip(&forecast.std_dev)
                    .all(|(mean, &std_dev)| mean.is_finite() && std_dev >= 0.0)
            );
        }
    }
}
