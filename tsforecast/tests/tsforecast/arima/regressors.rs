//! ARIMA regressors: collinear ones, gaps in them, and Fourier terms.

use std::f64::consts::TAU;

use proptest::prelude::{Strategy as _, *};
use tsforecast::{Arima, AutoArima, Strategy, Term, fourier_terms};

use crate::support::{
    assert_agrees, assert_close, assert_error_contains, config, interleave, load_reference_cases, noise,
    parse_counts, parse_numbers, random_walk, tabulate,
};

fn simulate_regression(seed: u64) -> (Vec<f64>, Vec<f64>) {
    let x = noise(60, seed);
    (x.iter().zip(random_walk(60, seed + 1)).map(|(x, error)| 2.0 * x + error).collect(), x)
}

#[test]
fn collinear_regressors_are_dropped_and_reported() {
    let (y, x) = simulate_regression(1);
    let affine = x.iter().map(|x| 3.0 * x + 1.0).collect();
    let regressors = interleave(&[vec![0.0; 60], x.clone(), vec![7.0; 60], x.clone(), affine]);
    let hold_out = AutoArima::new().strategy(Strategy::HoldOut { len: 5 }).max_terms(1);
    let fit_all = |regressors: &[f64], columns: usize| {
        [
            Arima::new(1, 0, 0).fit_with(&y, regressors, columns),
            Arima::new(0, 1, 1).fit_with(&y, regressors, columns),
            AutoArima::new().fit_with(&y, regressors, columns),
            hold_out.fit_with(&y, regressors, columns),
        ]
        .map(Result::unwrap)
    };
    for (fit, expected) in fit_all(&regressors, 5).iter().zip(fit_all(&x, 1)) {
        assert_eq!(fit.dropped_regressors(), [0, 2, 3, 4]);
        assert_eq!((fit.order(), fit.aicc()), (expected.order(), expected.aicc()));
        assert_eq!(fit.forecast_with(1, &[0.0, 1.0, 7.0, 1.0, 4.0]), expected.forecast_with(1, &[1.0]));
        let (table, slope) = (fit.coefficients(), expected.coefficients().pop().unwrap());
        for (index, row) in table[table.len() - 5..].iter().enumerate() {
            let (value, std_error) = if index == 1 { (slope.value, slope.std_error) } else { (0.0, None) };
            assert_eq!((row.term, row.value, row.std_error), (Term::Regressor(index), value, std_error));
        }
        assert!(fit.to_string().contains("regressor 3  dropped"), "{fit}");
    }
}

#[test]
fn regressor_is_dropped_only_where_the_model_makes_it_redundant() {
    let (y, x) = simulate_regression(2);
    let ones = Arima::new(1, 0, 0).constant(false).fit_with(&y, &[1.0; 60], 1).unwrap();
    assert!(ones.dropped_regressors().is_empty());
    let with_time = interleave(&[x, tabulate(60, |t| 0.1 * t)]);
    assert_eq!(
        Arima::new(0, 1, 1).constant(true).fit_with(&y, &with_time, 2).unwrap().dropped_regressors(),
        [1]
    );
    assert!(AutoArima::new().fit_with(&y, &with_time, 2).unwrap().dropped_regressors().is_empty());
    assert_eq!(AutoArima::new().d(2).fit_with(&y, &with_time, 2).unwrap().dropped_regressors(), [1]);
}

#[test]
fn hold_out_search_scores_a_regressor_that_is_zero_in_training() {
    let (y, step) = (random_walk(60, 1), tabulate(60, |t| f64::from(t > 56.0)));
    let search = AutoArima::new().strategy(Strategy::HoldOut { len: 5 }).search_with(&y, &step, 1).unwrap();
    assert!(search.candidates[0].score.is_ok() && search.best.dropped_regressors().is_empty());
}

#[test]
fn nan_regressor_makes_a_gap() {
    let (y, x) = simulate_regression(3);
    let (mut y_with_gaps, mut x_with_gaps) = (y.clone(), x.clone());
    for index in [0, 20, 57] {
        (y_with_gaps[index], x_with_gaps[index]) = (f64::NAN, f64::NAN);
    }
    let hold_out = AutoArima::new().strategy(Strategy::HoldOut { len: 5 }).max_terms(1);
    let fit_all = |y: &[f64], x: &[f64]| {
        [
            Arima::new(1, 1, 0).fit_with(y, x, 1),
            AutoArima::new().fit_with(y, x, 1),
            hold_out.fit_with(y, x, 1),
        ]
        .map(Result::unwrap)
    };
    for (mut fit, mut expected) in fit_all(&y, &x_with_gaps).into_iter().zip(fit_all(&y_with_gaps, &x)) {
        fit.append_with(&[1.0], &[f64::NAN]).unwrap();
        expected.append_with(&[f64::NAN], &[1.0]).unwrap();
        assert_close(fit.residuals(), expected.residuals(), 1e-6);
        let forecasts = [&fit, &expected].map(|fit| fit.forecast_with(1, &[1.0]).unwrap().mean);
        assert_close(&forecasts[0], &forecasts[1], 1e-6);
        assert!(fit.fitted()[20].is_nan());
        assert_error_contains(fit.forecast_with(1, &[f64::NAN]), "value 0 of the future regressors");
    }
}

#[test]
fn fourier_terms_match_r() {
    for case in load_reference_cases("fourier") {
        let seasons: Vec<_> =
            parse_numbers(&case["periods"]).into_iter().zip(parse_counts(&case["harmonics"])).collect();
        let terms = fourier_terms(&seasons, 40..60).unwrap();
        assert_eq!(terms.columns(), parse_counts(&case["columns"])[0]);
        assert_agrees(&terms, &case["terms"]);
    }
}

#[test]
fn seasonal_difference_drops_fourier_terms() {
    let terms = fourier_terms(&[(12.0, 2)], 0..60).unwrap();
    let fit = Arima::new(1, 0, 0).seasonal(0, 1, 0, 12).fit_with(&random_walk(60, 1), &terms, 4).unwrap();
    assert_eq!(fit.dropped_regressors(), [0, 1, 2, 3]);
}

#[test]
fn fourier_terms_reject_invalid_seasons() {
    assert_error_contains(fourier_terms(&[], 0..5), "the number of seasons is 0");
    assert!(fourier_terms(&[(12.0, 1)], std::ops::Range { start: usize::MAX, end: 0 }).unwrap().is_empty());
    assert_error_contains(fourier_terms(&[(f64::NAN, 1)], 0..5), "period is NaN");
    assert_error_contains(fourier_terms(&[(1.5, 1)], 0..5), "period is 1.5");
    assert_error_contains(fourier_terms(&[(12.0, 0)], 0..5), "harmonics is 0");
    assert_error_contains(fourier_terms(&[(12.0, 7)], 0..5), "harmonics is 7");
    assert_error_contains(fourier_terms(&[(1e300, usize::MAX)], 0..5), "above the limit");
    assert_error_contains(fourier_terms(&[(12.0, 2)], 0..usize::MAX), "above the limit");
    assert_eq!(fourier_terms(&[(1e300, 1), (12.0, 1), (12.0, 1)], 0..30).unwrap().columns(), 4);
    assert!(fourier_terms(&[(12.0, 2)], 5..5).unwrap().is_empty());
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn fourier_terms_match_sines_in_any_range(
        period in prop_oneof![9.0..400.0_f64, (9..400).prop_map(f64::from)],
        harmonics in 1..5_usize,
        start in 0..500_usize,
        len in 0..500_usize,
    ) {
        let expected: Vec<f64> = (start + 1..=start + len)
            .flat_map(|t| (1..=harmonics).map(move |k| TAU * (k * t) as f64 / period))
            .flat_map(|angle: f64| [angle.sin(), angle.cos()])
            .collect();
        let terms = fourier_terms(&[(period, harmonics)], start..start + len).unwrap();
        assert_close(&terms, &expected, 1e-11);
        let from_zero = fourier_terms(&[(period, harmonics)], 0..start + len).unwrap();
        prop_assert_eq!(&terms[..], &from_zero[2 * harmonics * start..]);
    }
}
