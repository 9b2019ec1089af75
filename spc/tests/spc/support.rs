//! Seeded data and comparisons that the test modules share.

use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use serde_json::Value;

pub const GAP: f64 = f64::NAN;

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

/// An endless stationary AR(1) series of unit variance; independent normal readings at `phi = 0`.
pub fn autoregressive(seed: u64, phi: f64) -> impl Iterator<Item = f64> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut draw = move || -> f64 { StandardNormal.sample(&mut rng) };
    let noise = (1.0 - phi * phi).sqrt();
    std::iter::successors(Some(draw()), move |last| Some(phi * last + noise * draw()))
}

pub fn normal(seed: u64, count: usize) -> Vec<f64> {
    autoregressive(seed, 0.0).take(count).collect()
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "found {actual}, expected {expected} within {tolerance}");
}

#[track_caller]
pub fn assert_relative(actual: f64, expected: f64, tolerance: f64) {
    assert_near(actual, expected, tolerance * expected.abs());
}

/// Values from R, made by `fixtures/make_chart_reference.R`.
pub static CHART_REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/chart_reference.json")).unwrap());

pub fn read_number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub fn read_numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(read_number).collect()
}

#[track_caller]
pub fn assert_all_relative(actual: &[f64], expected: &Value, tolerance: f64) {
    let expected = read_numbers(expected);
    assert_eq!(actual.len(), expected.len());
    for (&actual, expected) in actual.iter().zip(expected) {
        assert_relative(actual, expected, tolerance);
    }
}

#[track_caller]
pub fn assert_error_contains<T: std::fmt::Debug>(result: spc::Result<T>, expected_text: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected_text), "{message}");
}

pub fn collect_indices(signals: &[spc::Signal]) -> Vec<usize> {
    signals.iter().map(|signal| signal.index).collect()
}
