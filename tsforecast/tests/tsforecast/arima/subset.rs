//! ARIMA models with subsets of their lags.

use proptest::prelude::*;
use tsforecast::{Arima, Method, Term, Termination};

use crate::oracle::{dense_gaussian, dense_gaussian_with_ma};
use crate::support::{
    assert_close, assert_error_contains, config, degenerate_series, load_reference_cases, noise,
    parse_counts, parse_numbers, random_walk, tabulate,
};

#[test]
fn subset_fits_match_r() {
    for case in load_reference_cases("subset") {
        let (y, d) = (parse_numbers(&case["y"]), parse_counts(&case["d"])[0]);
        let arima =
            Arima::new(0, d, 0).ar_lags(&parse_counts(&case["ar"])).ma_lags(&parse_counts(&case["ma"]));
        let fit = arima.fit(&y).unwrap();
        println!("{fit}");
        assert!(fit.converged());
        let expected = [&case["log_likelihood"], &case["aicc"]].map(|value| parse_numbers(value)[0]);
        assert_close(&[fit.log_likelihood(), fit.aicc()], &expected, 1e-3);
        let (values, std_errors) = (parse_numbers(&case["coefficients"]), parse_numbers(&case["std_errors"]));
        assert_eq!(fit.coefficients().len(), values.len());
        for ((actual, value), std_error) in fit.coefficients().iter().zip(values).zip(std_errors) {
            assert_close(&[actual.value, actual.std_error.unwrap()], &[value, std_error], 0.02 * std_error);
        }
        // R fitted the differences.
        let difference = |levels: Vec<f64>| {
            let previous = |step: usize| if step == 0 { y[y.len() - 1] } else { levels[step - 1] };
            Vec::from_fn(levels.len(), |step| levels[step] - d as f64 * previous(step))
        };
        let tolerance = 0.01 * fit.std_dev();
        assert_close(&difference(fit.forecast(6).unwrap().mean), &parse_numbers(&case["mean"]), tolerance);
        let path = fit.simulate_path(&parse_numbers(&case["innovations"]), &[]).unwrap();
        assert_close(&difference(path), &parse_numbers(&case["path"]), tolerance);
    }
}

#[test]
fn complete_lag_lists_equal_the_plain_order() {
    assert_eq!(Arima::new(5, 1, 5).ar_lags(&[2, 1, 2]).ma_lags(&[]), Arima::new(2, 1, 0));
}

#[test]
fn single_lag_equals_the_seasonal_term() {
    let y = random_walk(120, 1);
    for method in [Method::MaximumLikelihood, Method::ConditionalSumOfSquares] {
        let arima = Arima::new(0, 1, 0).method(method);
        for (subset, seasonal) in [
            (arima.ar_lags(&[12]), arima.seasonal(1, 0, 0, 12)),
            (arima.ma_lags(&[12]), arima.seasonal(0, 0, 1, 12)),
        ] {
            let [subset, seasonal] = [subset, seasonal].map(|arima| arima.fit(&y).unwrap());
            assert_close(&[subset.aicc()], &[seasonal.aicc()], 1e-5);
            assert_close(&subset.forecast(14).unwrap().mean, &seasonal.forecast(14).unwrap().mean, 1e-4);
            assert!(matches!(subset.coefficients()[0].term, Term::Ar(12) | Term::Ma(12)));
            assert_eq!(subset.ljung_box(20).unwrap().degrees_of_freedom, 19);
        }
    }
}

#[test]
fn exact_recurrence_is_used_only_if_it_has_the_listed_lags() {
    let y = tabulate(30, |t| 1.1_f64.powf(t));
    assert_eq!(Arima::new(0, 0, 0).ar_lags(&[1, 3]).fit(&y).unwrap().termination(), Termination::ExactFit);
    let fit = Arima::new(0, 0, 0).ar_lags(&[2]).fit(&y).unwrap();
    assert!(fit.ar()[0] == 0.0 && fit.std_dev() > 0.0);
}

#[test]
fn invalid_lags_are_rejected() {
    let (y, arima) = (random_walk(200, 1), Arima::new(0, 1, 0));
    assert_error_contains(arima.ar_lags(&[0, 2]).fit(&y), "an AR lag is 0");
    assert_error_contains(arima.ma_lags(&[0]).fit(&y), "an MA lag is 0");
    assert_error_contains(arima.ar_lags(&[1, 65]).fit(&y), "above the limit of 64");
    assert_error_contains(arima.ma_lags(&[usize::MAX]).fit(&y), "above the limit of 64");
    assert_error_contains(arima.ar_lags(&[1, 9]).fit(&y[..3]), "needed 4, found 3");
    assert_eq!(arima.ar_lags(&[64]).fit(&y).unwrap().coefficients().len(), 1);
}

fn lag_subset() -> impl Strategy<Value = Vec<usize>> {
    prop::sample::subsequence(vec![1, 2, 3, 5], 0..3)
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn subset_fit_maximises_the_dense_gaussian(
        seed in 0..1000_u64,
        ar in lag_subset(),
        ma in lag_subset(),
        has_gap: bool,
    ) {
        let mut y = noise(70, seed);
        (3..70).for_each(|t| y[t] += 0.4 * y[t - 1] - 0.3 * y[t - 3]);
        y[30] = if has_gap { f64::NAN } else { y[30] };
        let fit = Arima::new(0, 0, 0).ar_lags(&ar).ma_lags(&ma).fit(&y).unwrap();
        for (lags, coefficients) in [(&ar, fit.ar()), (&ma, fit.ma())] {
            prop_assert!((1..).zip(coefficients).all(|(lag, value)| lags.contains(&lag) == (value != 0.0)));
        }
        prop_assume!(fit.ar().iter().map(|value| value.abs()).sum::<f64>() < 0.95);
        let expected = dense_gaussian(&fit, &y, 3);
        assert_close(&[fit.log_likelihood()], &[expected.log_likelihood], 1e-6);
        assert_close(&fit.forecast(3).unwrap().mean, &expected.mean, 1e-6);
        for (lag, step) in ma.iter().flat_map(|lag| [(lag, 0.01), (lag, -0.01)]) {
            let mut perturbed = fit.ma();
            perturbed[lag - 1] += step;
            let log_likelihood = dense_gaussian_with_ma(&fit, &perturbed, &[], &y, 0).log_likelihood;
            prop_assert!(log_likelihood < expected.log_likelihood + 1e-5, "{fit}");
        }
    }

    #[test]
    fn degenerate_series_gives_no_nan(
        y in degenerate_series(),
        ar in lag_subset(),
        ma in lag_subset(),
        d in 0..2_usize,
    ) {
        if let Ok(fit) = Arima::new(0, d, 0).ar_lags(&ar).ma_lags(&ma).fit(&y) {
            prop_assert!(!fit.to_string().contains("NaN"), "{fit}");
        }
    }
}
