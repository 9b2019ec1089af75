use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use serde_json::Value;

#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let is_close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan());
    assert!(
        actual.iter().zip(expected).all(is_close),
        "{actual:?} is not within {tolerance:e} of {expected:?}"
    );
}

pub fn tabulate(len: usize, f: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..len).map(|t| f(t as f64)).collect()
}

pub fn noise(len: usize, seed: u64) -> Vec<f64> {
    StandardNormal.sample_iter(Pcg64Mcg::seed_from_u64(seed)).take(len).collect()
}

pub fn random_walk(len: usize, seed: u64) -> Vec<f64> {
    let mut walk = noise(len, seed);
    (1..len).for_each(|t| walk[t] += walk[t - 1]);
    walk
}

/// Returns row-major rows with one column for each of `series`.
pub fn interleave(series: &[Vec<f64>]) -> Vec<f64> {
    (0..series[0].len()).flat_map(|t| series.iter().map(move |values| values[t])).collect()
}

/// Parses a number or an array of numbers, with NaN for null.
pub fn parse_numbers(value: &Value) -> Vec<f64> {
    let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
    value.as_array().map_or_else(|| vec![number(value)], |values| values.iter().map(number).collect())
}

pub fn parse_counts(value: &Value) -> Vec<usize> {
    parse_numbers(value).into_iter().map(|number| number as usize).collect()
}

/// Asserts agreement within 1e-8 of the largest expected magnitude.
#[track_caller]
pub fn assert_agrees(actual: &[f64], expected: &Value) {
    let expected = parse_numbers(expected);
    assert_close(
        actual,
        &expected,
        1e-8 * expected.iter().fold(1e-3, |max_magnitude, value| value.abs().max(max_magnitude)),
    );
}

#[track_caller]
pub fn assert_error_contains<T: std::fmt::Debug>(result: tsforecast::Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Short series with many ties, gaps and extreme values.
pub fn degenerate_series() -> impl Strategy<Value = Vec<f64>> {
    let value = prop_oneof![
        30 => (0..3).prop_map(f64::from),
        4 => Just(f64::NAN),
        1 => prop::sample::select(vec![1e300, -1e150, 1e-300, 5e-324, 1e15]),
    ];
    let geometric =
        (0..30_usize, -2.0..2.0, 0.0..1e-6).prop_map(|(len, rate, noise_scale): (_, f64, f64)| {
            noise(len, 1).iter().zip(0..).map(|(noise, t)| rate.powi(t) + noise_scale * noise).collect()
        });
    prop_oneof![3 => prop::collection::vec(value, 0..30), 1 => geometric]
}

/// Returns the entry `name` of the values that `tests/fixtures/workflows.py` records.
pub fn load_reference(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../fixtures/workflows.json")).unwrap()[name].take()
}

/// Returns the records of a non-empty list in [`load_reference`].
pub fn load_reference_cases(name: &str) -> Vec<Value> {
    let cases = load_reference(name).as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

/// Asserts that each value is within the fraction `tolerance` of the expected one.
#[track_caller]
pub fn assert_relatively_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let is_close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= tolerance * b.abs();
    assert!(
        actual.iter().zip(expected).all(is_close),
        "{actual:?} is not within {tolerance:e} of {expected:?}"
    );
}
