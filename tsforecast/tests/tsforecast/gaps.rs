//! Autocorrelations and likelihoods of series with gaps, and the residuals that start a differenced model.

use proptest::prelude::*;
use tsforecast::{Arima, AutoArima, Error, Strategy, acf, ljung_box, pacf};

use crate::support::{
    assert_agrees, assert_close, assert_error_contains, config, load_reference_cases, noise, parse_numbers,
    random_walk,
};

const GAP: f64 = f64::NAN;

/// Replaces 30% of `y`, at random, by gaps.
fn insert_gaps(y: Vec<f64>, seed: u64) -> Vec<f64> {
    y.iter().zip(noise(y.len(), seed)).map(|(&value, draw)| if draw > 0.5244 { GAP } else { value }).collect()
}

fn compute_pairwise_acf(y: &[f64], lags: usize) -> Vec<f64> {
    let observed = || y.iter().filter(|value| !value.is_nan());
    let mean = observed().sum::<f64>() / observed().count() as f64;
    let covariances = Vec::from_fn(lags + 1, |lag| {
        let products =
            y.iter().zip(&y[lag..]).map(|(a, b)| (a - mean) * (b - mean)).filter(|value| !value.is_nan());
        products.clone().sum::<f64>() / (products.count() + lag) as f64
    });
    covariances.iter().map(|covariance| (covariance / covariances[0]).min(1.0)).collect()
}

#[test]
fn correlations_match_r_with_na_pass() {
    let y = [1.0, 2.0, GAP, 4.0, 5.0, 6.0, GAP, 8.0, 9.0, 10.0];
    assert_close(&acf(&y, 1).unwrap(), &[1.0, 0.7279], 5e-5);
    for case in load_reference_cases("gaps") {
        let y = parse_numbers(&case["y"]);
        assert_agrees(&acf(&y, 4).unwrap(), &case["acf"]);
        assert_agrees(&pacf(&y, 4).unwrap()[1..], &case["pacf"]);
    }
}

#[test]
fn gaps_do_not_bias_correlations() {
    let mut y = noise(5000, 1);
    (1..y.len()).for_each(|t| y[t] += 0.8 * y[t - 1]);
    assert_close(&pacf(&insert_gaps(y, 2), 2).unwrap(), &[1.0, 0.8, 0.0], 0.06);
}

#[test]
fn ljung_box_keeps_its_size_with_gaps() {
    let is_rejected =
        |&seed: &u64| ljung_box(&insert_gaps(noise(200, seed), !seed), 10, 0).unwrap().p_value < 0.05;
    let rejected_count = (0..4000).filter(is_rejected).count();
    assert!((160..250).contains(&rejected_count), "{rejected_count}");
}

#[test]
fn lag_without_pairs_is_an_error_or_omitted() {
    let y: Vec<f64> = noise(20, 1).into_iter().flat_map(|value| [value, GAP]).collect();
    assert_error_contains(acf(&y, 4), "autocorrelation at lag 1 is undefined");
    assert_eq!(ljung_box(&y, 4, 0), ljung_box(&noise(20, 1), 2, 0));
    assert_error_contains(ljung_box(&y, 4, 2), "needed 3, found 2");
}

#[test]
fn inconsistent_correlations_give_partials_or_name_the_lag() {
    // Neighbours are equal, but values two steps apart are opposite.
    let y = [1.0, 1.0, GAP, GAP, -1.0, -1.0, GAP, GAP, 1.0, GAP, -1.0, GAP, GAP].repeat(10);
    assert!(pacf(&y, 2).unwrap()[1..].iter().all(|partial| partial.abs() < 1.0));
    // This many lags are above the limit of the EM algorithm.
    std::assert_matches!(pacf(&y.repeat(200), 8000), Err(Error::UndefinedAtLag { lag: 2, .. }));
}

#[test]
fn partials_of_short_series_with_gaps_are_accurate() {
    let estimates = Vec::from_fn(100, |seed| {
        let mut y = noise(200, seed as u64);
        (1..y.len()).for_each(|t| y[t] += 0.8 * y[t - 1]);
        pacf(&insert_gaps(y, !seed as u64), 20).unwrap()
    });
    assert_close(&[estimates.iter().map(|partials| partials[1]).sum::<f64>() / 100.0], &[0.78], 0.02);
    let square_sum: f64 =
        estimates.iter().flat_map(|partials| &partials[2..]).map(|value| value * value).sum();
    assert!((square_sum / 1900.0).sqrt() < 0.125, "{square_sum}");
}

#[test]
fn gaps_keep_a_seasonal_partial() {
    let mut y = noise(5000, 1);
    (12..y.len()).for_each(|t| y[t] += 0.9 * y[t - 12]);
    assert_close(&pacf(&insert_gaps(y.clone(), 2), 26).unwrap(), &pacf(&y, 26).unwrap(), 0.06);
}

#[test]
fn start_up_values_have_no_residual() {
    for gap in [None, Some(30)] {
        let mut y = random_walk(48, 1);
        gap.into_iter().for_each(|index| y[index] = GAP);
        let fit = Arima::new(0, 1, 1).seasonal(0, 1, 1, 12).fit(&y).unwrap();
        assert_close(&fit.residuals()[..13], &[GAP; 13], 0.0);
        assert_eq!(fit.fitted()[..13], y[..13]);
        let squares: Vec<f64> =
            fit.residuals().iter().filter(|value| !value.is_nan()).map(|value| value * value).collect();
        assert_close(&[squares.iter().sum::<f64>() / (squares.len() - 2) as f64], &[fit.variance()], 1e-9);
        let expected = ljung_box(&fit.residuals()[13..], 10, 2).unwrap();
        assert_close(&[fit.ljung_box(10).unwrap().p_value], &[expected.p_value], 1e-12);
    }
}

#[test]
fn many_lags_match_direct_sums() {
    for (len, lags) in [(102, 101), (2000, 33), (256, 255), (257, 256), (700, 256), (1025, 300), (9000, 2500)]
    {
        let y = random_walk(len, 1);
        assert_close(&acf(&y, lags).unwrap(), &compute_pairwise_acf(&y, lags), 1e-12);
    }
    let y = insert_gaps(random_walk(3000, 2), 3);
    assert_close(&acf(&y, 600).unwrap(), &compute_pairwise_acf(&y, 600), 1e-12);
    let alternating: Vec<f64> = noise(400, 1).into_iter().flat_map(|value| [value, GAP]).collect();
    assert_eq!(ljung_box(&alternating, 300, 0).unwrap().degrees_of_freedom, 150);
    assert_eq!(acf(&noise(50_000, 1), 49_999).unwrap().len(), 50_000);
    assert_error_contains(acf(&y, usize::MAX), "too few observations");
}

/// The search scores gaps as regressors, and the fit reports the Kalman filter's likelihood.
#[track_caller]
fn assert_score_equals_criterion(auto: AutoArima, y: &[f64], regressors: &[f64]) {
    let search = auto.search_with(y, regressors, regressors.len() / y.len()).unwrap();
    let scores = search.candidates.iter().filter_map(|candidate| candidate.score.ok());
    assert_close(&[scores.fold(f64::INFINITY, f64::min)], &[search.best.aicc()], 1e-4);
}

#[test]
fn long_runs_and_distant_gaps_keep_the_exact_likelihood() {
    let noise = noise(3001, 4);
    let mut y = Vec::from_fn(3000, |t| noise[t + 1] + 0.6 * noise[t] + 1e4 * (t % 12) as f64);
    (1..y.len()).for_each(|t| y[t] += y[t - 1] - 5.5e4);
    for gaps in [vec![1], vec![2998], vec![5, 17, 900, 901, 2500], (100..130).collect(), (100..400).collect()]
    {
        let mut y = y.clone();
        gaps.iter().for_each(|&index| y[index] = GAP);
        assert_score_equals_criterion(
            AutoArima::new().period(12).d(1).seasonal_d(1).strategy(Strategy::Grid).max_terms(1),
            &y,
            &[],
        );
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn search_score_equals_the_kalman_filters_criterion(
        seed in 0..1000_u64,
        gaps in prop::collection::vec(0..120_usize, 1..12),
        (d, seasonal_d, regressor_count) in (0..3_usize, 0..2_usize, 0..3_usize),
    ) {
        let (walk, noise) = (random_walk(120, seed), noise(120 * (1 + regressor_count), seed + 1));
        let y = Vec::from_fn(120, |t| if gaps.contains(&t) { GAP } else { walk[t] + noise[t] + (t % 4) as f64 });
        assert_score_equals_criterion(AutoArima::new().period(4).d(d).seasonal_d(seasonal_d), &y, &noise[120..]);
    }

    #[test]
    fn acf_matches_pairwise_sums(seed in 0..1000_u64, len in 40..3000_usize) {
        let y = insert_gaps(random_walk(len, seed), seed + 1);
        assert_close(&acf(&y, 5).unwrap(), &compute_pairwise_acf(&y, 5), 1e-10);
    }
}
