use std::assert_matches;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use tsforecast::{
    Adf, Arima, ArimaFit, AutoArima, Criterion, Error, Forecast, Kpss, Method, Strategy as Search, Var,
};

use crate::oracle::{dense_gaussian, dense_gaussian_with_ma};
use crate::support::{assert_close, config, degenerate_series, interleave, noise, random_walk};

/// A random walk plus noise and a seasonal pattern of period 4, with gaps after its first ten values.
fn series() -> impl Strategy<Value = Vec<f64>> {
    (25..60_usize, any::<u32>(), 0.0..1.0, prop::collection::vec(10..60_usize, 0..4)).prop_map(
        |(len, seed, walk_weight, gaps)| {
            let (walk, noise) = (random_walk(len, seed.into()), noise(len, u64::from(seed) + 1));
            let value = |t: usize| walk_weight * walk[t] + noise[t] + [1.0, 0.0, -2.0, 1.0][t % 4];
            (0..len).map(|t| if gaps.contains(&t) { f64::NAN } else { value(t) }).collect()
        },
    )
}

fn arima() -> impl Strategy<Value = Arima> {
    ([0..3_usize, 0..3, 0..3, 0..2, 0..2, 0..2], any::<bool>()).prop_map(
        |([p, d, q, ar, differences, ma], constant)| {
            Arima::new(p, d, q).seasonal(ar, differences, ma, 4).constant(constant || d + differences == 0)
        },
    )
}

/// A scale factor of either sign, and an origin in that unit.
fn change_of_units() -> impl Strategy<Value = (f64, f64)> {
    let origin = prop::sample::select(vec![0.0, 3.0, -1e4, 1e7]);
    (-250.0..250.0, prop::sample::select(vec![1.0, -1.0]), origin)
        .prop_map(|(power, sign, origin)| (sign * 10_f64.powf(power), origin))
}

#[track_caller]
fn assert_same_forecast(changed: &Forecast, original: &Forecast, (unit, origin): (f64, f64), tolerance: f64) {
    let mean: Vec<f64> = changed.mean.iter().map(|value| value / unit - origin).collect();
    let std_dev: Vec<f64> = changed.std_dev.iter().map(|value| value / unit.abs()).collect();
    assert_close(&mean, &original.mean, tolerance * original.std_dev[0]);
    assert_close(&std_dev, &original.std_dev, tolerance * original.std_dev[0]);
}

fn change_units(y: &[f64], (unit, origin): (f64, f64)) -> Vec<f64> {
    y.iter().map(|value| (value + origin) * unit).collect()
}

fn is_valid_forecast(forecast: &Forecast) -> bool {
    forecast.mean.iter().all(|value| value.is_finite()) && forecast.std_dev.iter().all(|&value| value >= 0.0)
}

/// Whether the AR part is far enough from a unit root for the oracle's truncated sums.
fn has_fast_decay(fit: &ArimaFit) -> bool {
    [fit.ar(), fit.seasonal_ar()].iter().all(|ar| match ar[..] {
        [first, second] => second.abs() < 0.97 && first.abs() < 0.97 * (1.0 - second),
        _ => ar.iter().all(|value| value.abs() < 0.97),
    })
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn likelihood_and_forecast_match_dense_gaussian(y in series(), arima in arima()) {
        let fit = arima.fit(&y).unwrap();
        prop_assume!(has_fast_decay(&fit));
        let (forecast, expected) = (fit.forecast(5).unwrap(), dense_gaussian(&fit, &y, 5));
        assert_close(&[fit.log_likelihood()], &[expected.log_likelihood], 1e-6);
        assert_close(&forecast.mean, &expected.mean, 1e-6);
        let relative_std_dev: Vec<f64> = forecast.std_dev.iter().map(|value| value / fit.std_dev()).collect();
        assert_close(&relative_std_dev, &expected.std_dev, 1e-6);
    }

    #[test]
    fn append_updates_forecast_without_refitting(y in series(), arima in arima()) {
        let (history, appended) = y.split_at(y.len() - 4);
        let mut fit = arima.fit(history).unwrap();
        prop_assume!(has_fast_decay(&fit));
        let coefficients = fit.coefficients();
        appended.chunks(3).for_each(|chunk| fit.append(chunk).unwrap());
        prop_assert_eq!(fit.coefficients(), coefficients);
        prop_assert_eq!(fit.residuals().len(), y.len());
        assert_close(&fit.forecast(3).unwrap().mean, &dense_gaussian(&fit, &y, 3).mean, 1e-6);
    }

    #[test]
    fn arima_is_equivariant_under_change_of_units(
        y in series(),
        arima in arima(),
        change in change_of_units(),
    ) {
        let (original, changed) = (arima.fit(&y).unwrap(), arima.fit(&change_units(&y, change)).unwrap());
        // A likelihood that increases up to a unit root has no unique maximum.
        let tolerance = if original.converged() && has_fast_decay(&original) { 1e-4 } else { 2e-2 };
        let [changed, original] = [changed, original].map(|fit| fit.forecast(5).unwrap());
        assert_same_forecast(&changed, &original, change, tolerance);
    }

    #[test]
    fn auto_arima_is_equivariant_under_change_of_units(
        y in series(),
        period in prop::sample::select(vec![1, 4]),
        change in change_of_units(),
    ) {
        let auto = AutoArima::new().period(period);
        for auto in [auto, auto.strategy(Search::HoldOut { len: 4 }).max_terms(2)] {
            let (original, changed) = (auto.fit(&y).unwrap(), auto.fit(&change_units(&y, change)).unwrap());
            prop_assert_eq!(changed.order(), original.order());
            assert_same_forecast(&changed.forecast(5).unwrap(), &original.forecast(5).unwrap(), change, 1e-4);
        }
    }

    #[test]
    fn var_is_equivariant_under_change_of_units_in_one_series(
        seed in 0..1000_u64,
        change in change_of_units(),
    ) {
        let (a, b) = (random_walk(40, seed), random_walk(40, seed + 1));
        for var in [Var::select(3, Criterion::Aic), Var::new(2).ridge(0.1)] {
            let forecast = |a: Vec<f64>| {
                var.fit(&interleave(&[a, b.clone()]), 2).unwrap().forecast(4).unwrap()
            };
            let (original, changed) = (forecast(a.clone()), forecast(change_units(&a, change)));
            assert_same_forecast(&changed[0], &original[0], change, 1e-6);
            assert_same_forecast(&changed[1], &original[1], (1.0, 0.0), 1e-6);
        }
    }

    #[test]
    fn test_statistics_are_invariant_under_change_of_units(seed in 0..1000_u64, change in change_of_units()) {
        let statistics = |y: &[f64]| [
            Adf::new().test(y).unwrap().tested().unwrap().statistic,
            Kpss::new().test(y).unwrap().tested().unwrap().statistic,
            tsforecast::ljung_box(y, 5, 0).unwrap().p_value,
            tsforecast::seasonal_strength(y, 4).unwrap(),
        ];
        let y = random_walk(50, seed);
        assert_close(&statistics(&change_units(&y, change)), &statistics(&y), 1e-6);
    }
}

/// Covers each fixed-size recursion and the general one, with and without a regression column, and a gap
/// as a regressor. The optimiser evaluates them in SIMD lanes; the reported likelihood is scalar.
#[test]
fn every_likelihood_kernel_reaches_a_maximum_of_the_dense_gaussian() {
    let noise = noise(93, 5);
    let ma_series = |period: usize| -> Vec<f64> {
        (13..93).map(|t| noise[t] + 0.5 * noise[t - 1] + 0.4 * noise[t - period]).collect()
    };
    for (q, period) in [(1, 1), (2, 1), (3, 1), (4, 1), (1, 4), (1, 12)] {
        for (constant, has_gap) in [(false, false), (true, false), (true, true)] {
            let mut y = ma_series(period);
            if has_gap {
                y[30] = f64::NAN;
            }
            let arima = Arima::new(0, 0, q).seasonal(0, 0, usize::from(period > 1), period);
            let fit = arima.constant(constant).fit(&y).unwrap();
            let maximum = dense_gaussian(&fit, &y, 0).log_likelihood;
            assert_close(&[fit.log_likelihood()], &[maximum], 1e-6);
            for (index, step) in (0..fit.order().terms()).flat_map(|index| [(index, 0.01), (index, -0.01)]) {
                let mut ma = [fit.ma(), fit.seasonal_ma()].concat();
                ma[index] += step;
                let perturbed = dense_gaussian_with_ma(&fit, &ma[..q], &ma[q..], &y, 0).log_likelihood;
                assert!(perturbed < maximum + 1e-5, "{fit}: step {step} in coefficient {index}");
            }
        }
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn auto_arima_fits_every_non_empty_series(y in degenerate_series(), period in 1..5_usize) {
        prop_assume!(y.iter().any(|value| !value.is_nan()));
        let fit = AutoArima::new().period(period).fit(&y).unwrap();
        prop_assert!(is_valid_forecast(&fit.forecast(3).unwrap()) && !fit.aicc().is_nan(), "{fit}");
    }
}

/// Asserts that `error` describes a property that a degenerate but finite series can have.
#[track_caller]
fn assert_data_error(error: &Error) {
    assert_matches!(
        error,
        Error::TooFew { .. }
            | Error::UnobservedSeason
            | Error::NotIdentified { .. }
            | Error::Undefined { .. }
            | Error::UndefinedAtLag { .. }
            | Error::Overflow { .. }
    );
}

/// Checks `result` with `is_valid` or [`assert_data_error`], and returns whether it is `Ok`.
#[track_caller]
fn check_result<T: Debug>(result: tsforecast::Result<T>, is_valid: impl Fn(&T) -> bool) -> bool {
    match &result {
        Ok(value) => assert!(is_valid(value), "{value:?}"),
        Err(error) => assert_data_error(error),
    }
    result.is_ok()
}

/// Calls each entry point on `y`, and returns its name with whether it gave a result.
fn check_entry_points(y: &[f64], arima: Arima, dim: usize) -> Vec<(&'static str, bool)> {
    let complete: Vec<f64> = y.iter().copied().filter(|value| !value.is_nan()).collect();
    let is_probability = |p_value: f64| (0.0..=1.0).contains(&p_value);
    let check_arima = |fit: tsforecast::Result<ArimaFit>| {
        let forecast = fit.and_then(|fit| {
            assert!(!fit.log_likelihood().is_nan(), "{fit}");
            assert!(fit.coefficients().iter().all(|coefficient| !coefficient.value.is_nan()), "{fit}");
            fit.forecast(3)
        });
        check_result(forecast, is_valid_forecast)
    };
    let conditional = arima.method(Method::ConditionalSumOfSquares);
    if let Err(error) = conditional.fit(y) {
        assert_matches!(
            error,
            Error::NonFinite { .. }
                | Error::TooFew { .. }
                | Error::UnobservedSeason
                | Error::Undefined { .. }
        );
    }
    let hold_out = AutoArima::new().strategy(Search::HoldOut { len: dim }).max_terms(1);
    let ljung_box = tsforecast::ljung_box(y, 3, 0);
    let adf = Adf::new().test(&complete).map(|outcome| outcome.tested().map(|test| test.p_value));
    let kpss = Kpss::new().test(&complete).map(|outcome| outcome.tested().map(|test| test.p_value));
    let check_p_value = |result: tsforecast::Result<Option<f64>>| {
        let is_tested = matches!(result, Ok(Some(_)));
        check_result(result, |p_value| p_value.is_none_or(is_probability)) && is_tested
    };
    let mut outcomes = vec![
        ("maximum likelihood", check_arima(arima.fit(y))),
        ("conditional sum of squares", check_arima(conditional.fit(&complete))),
        ("hold-out search", check_arima(hold_out.fit(y))),
        ("ADF", check_p_value(adf)),
        ("KPSS", check_p_value(kpss)),
        ("Ljung-Box", check_result(ljung_box, |test| is_probability(test.p_value))),
        ("PACF", check_result(tsforecast::pacf(y, 3), |pacf| pacf.iter().all(|value| value.abs() <= 1.0))),
    ];
    let (select, rows) = (Var::select(3, Criterion::Hqic), &complete[..complete.len() / dim * dim]);
    for (name, var) in
        [("VAR", select), ("minimum norm", select.minimum_norm()), ("ridge", select.ridge(0.1))]
    {
        let forecasts = var.fit(rows, dim).and_then(|fit| {
            assert!(fit.root_moduli().unwrap().iter().all(|modulus| modulus.is_finite()));
            if dim > 1 {
                let granger = fit.granger(&[0], &[1]);
                outcomes.push(("Granger", check_result(granger, |test| is_probability(test.p_value))));
            }
            fit.forecast(3)
        });
        outcomes.push((name, check_result(forecasts, |forecasts| forecasts.iter().all(is_valid_forecast))));
    }
    outcomes
}

#[test]
fn degenerate_input_gives_a_valid_result_or_a_data_error() {
    const CASE_COUNT: u32 = 1500;
    let success_counts = RefCell::new(BTreeMap::new());
    let strategy = (degenerate_series(), arima(), 1..4_usize);
    let outcome = TestRunner::new(config(CASE_COUNT)).run(&strategy, |(y, arima, dim)| {
        for (name, is_ok) in check_entry_points(&y, arima, dim) {
            *success_counts.borrow_mut().entry(name).or_insert(0) += u32::from(is_ok);
        }
        Ok(())
    });
    outcome.unwrap();
    // An entry point that rejected most input would satisfy every assertion above.
    let success_counts = success_counts.into_inner();
    assert_eq!(success_counts.len(), 11);
    assert!(success_counts.values().all(|&count| count > CASE_COUNT / 3), "{success_counts:?}");
}
