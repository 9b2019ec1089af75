//! The local linear trend against generalised least squares on the dense covariance matrix.

use std::assert_matches;
use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tsforecast::{Error, LocalTrend, TrendNoise};

const NOISE: TrendNoise = TrendNoise { reading: 0.04, level: 0.01, slope: 0.002 };

/// Returns the restricted log-likelihood, and the universal kriging mean and variance of the level at `target`.
fn solve_dense(times: &[f64], values: &[f64], factors: &[f64], noise: TrendNoise, target: f64) -> [f64; 3] {
    let kernel = |a: f64, b: f64| {
        let (low, high) = (a.min(b) - times[0], a.max(b) - times[0]);
        noise.level * low + noise.slope * low * low * (3.0 * high - low) / 6.0
    };
    let count = times.len();
    let covariance = DMatrix::from_fn(count, count, |row, column| {
        kernel(times[row], times[column]) + if row == column { noise.reading * factors[row] } else { 0.0 }
    });
    let precision = covariance.clone().try_inverse().unwrap();
    let design = DMatrix::from_fn(count, 2, |row, column| times[row].powi(column as i32));
    let information = design.transpose() * &precision * &design;
    let inverse = information.clone().try_inverse().unwrap();
    let values = DVector::from_column_slice(values);
    let coefficients = &inverse * design.transpose() * &precision * &values;
    let residuals = values - &design * &coefficients;
    let log_determinant = covariance.determinant().ln() + information.determinant().ln();
    let deviance =
        (count - 2) as f64 * TAU.ln() + log_determinant + residuals.dot(&(&precision * &residuals));

    let cross = DVector::from_fn(count, |row, _| kernel(times[row], target));
    let (weights, regressors) = (&precision * &cross, DVector::from_column_slice(&[1.0, target]));
    let remainder = &regressors - design.transpose() * &weights;
    let variance = kernel(target, target) - weights.dot(&cross) + remainder.dot(&(&inverse * &remainder));
    [-0.5 * deviance, regressors.dot(&coefficients) + weights.dot(&residuals), variance]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn filter_matches_dense_solution(
        rows in prop::collection::vec((0.05..3.0, -5.0..5.0, 0.1..10.0), 2..12),
        (reading, level, slope) in (0.01..2.0, 0..3_u8, 0..3_u8),
        (horizon, factor) in (0.0..5.0, 0.1..10.0),
    ) {
        let noise = TrendNoise { reading, level: 0.3 * f64::from(level), slope: 0.1 * f64::from(slope) };
        let times: Vec<f64> = rows.iter().scan(0.0, |time, row| { *time += row.0; Some(*time) }).collect();
        let (values, factors): (Vec<f64>, Vec<f64>) = rows.iter().map(|row| (row.1, row.2)).unzip();
        let model = LocalTrend::new(&times, &values).reading_factors(&factors);
        let fit = model.fit_each(&[NOISE, noise]).unwrap()[1].scale_variances(factor);
        let expected = solve_dense(&times, &values, &factors, fit.noise, times[times.len() - 1] + horizon);
        let actual = [fit.log_likelihood(), fit.predict_mean(horizon), fit.predict_variance(horizon)];
        for (actual, expected) in actual.into_iter().zip(expected) {
            prop_assert!((actual - expected).abs() < 1e-6 * (1.0 + expected.abs()), "{actual} != {expected}");
        }
    }
}

#[test]
fn variances_stay_positive_when_reading_factors_span_many_magnitudes() {
    let times = Vec::from_fn(400, |index| index as f64);
    let factors = Vec::from_fn(400, |index| 10_f64.powi(40 - 20 * (index as i32).min(3)));
    let noise = TrendNoise { reading: 1.0, level: 0.0, slope: 0.0 };
    let fit = LocalTrend::new(&times, &times).reading_factors(&factors).fit(noise).unwrap();
    // Only the last 397 readings count, so the slope has the variance of ordinary least squares on them.
    let expected = 12e-20 / (397_f64.powi(3) - 397.0);
    assert!((fit.slope_variance / expected - 1.0).abs() < 1e-9 && fit.log_likelihood().is_finite());
}

#[test]
fn invalid_input_is_refused() {
    let fit = |times: &[f64], values: &[f64], noise| LocalTrend::new(times, values).fit(noise);
    assert_matches!(fit(&[0.0], &[1.0], NOISE), Err(Error::TooFew { needed: 2, found: 1, .. }));
    assert_matches!(fit(&[0.0, 1.0], &[1.0], NOISE), Err(Error::LengthMismatch { .. }));
    assert_matches!(fit(&[0.0, 1.0], &[1.0, f64::NAN], NOISE), Err(Error::NonFinite { index: 1, .. }));
    assert_matches!(fit(&[1.0, 1.0], &[1.0, 2.0], NOISE), Err(Error::InvalidParameter { .. }));
    let exact = TrendNoise { reading: 0.0, ..NOISE };
    assert_matches!(fit(&[0.0, 1.0], &[1.0, 2.0], exact), Err(Error::InvalidParameter { .. }));
    assert_matches!(fit(&[0.0, 1.0, 2.0], &[1e300, -1e300, 1e300], NOISE), Err(Error::Overflow { .. }));
}
