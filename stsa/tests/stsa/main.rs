//! Tests of the public interface.

mod bad_input;
mod bootstrap;
mod cases;
mod chains;
mod ecosystem;
#[cfg(feature = "signal")]
mod envelope;
mod kernel;
mod learning;
mod partitions;
mod reference;
#[cfg(feature = "serde")]
mod released_format;
#[cfg(feature = "signal")]
mod signal;
#[cfg(feature = "serde")]
mod storage;
mod streams;
mod symbolic;

use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand::distr::weighted::WeightedIndex;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use stsa::Normalisation;

const NORMALISATIONS: [Normalisation; 3] =
    [Normalisation::Window, Normalisation::Baseline, Normalisation::None];

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A first-order autoregression with standard normal shocks.
fn autoregression(length: usize, phi: f64, seed: u64) -> Vec<f64> {
    let shocks = StandardNormal.sample_iter(Pcg64Mcg::seed_from_u64(seed));
    let step = |level: &mut f64, shock: f64| {
        *level = phi * *level + shock;
        Some(*level)
    };
    shocks.take(length).scan(0.0, step).collect()
}

/// Symbols drawn with the probabilities that `next` gives for each past, which starts as three zeros.
fn sample_source(length: usize, seed: u64, next: impl Fn(&[u8]) -> Vec<f64>) -> Vec<u8> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut sequence = vec![0; 3];
    while sequence.len() < length {
        sequence.push(WeightedIndex::new(next(&sequence)).unwrap().sample(&mut rng) as u8);
    }
    sequence
}

#[track_caller]
fn assert_close(
    actual: impl IntoIterator<Item = f64>,
    expected: impl IntoIterator<Item = f64>,
    tolerance: f64,
) {
    let (actual, expected): (Vec<f64>, Vec<f64>) =
        (actual.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(actual.len(), expected.len());
    for (index, (a, b)) in actual.iter().zip(&expected).enumerate() {
        assert!((a - b).abs() <= tolerance * b.abs().max(1.0), "at {index}: found {a}, expected {b}");
    }
}

fn cell_sizes(symbols: &[u8], cells: usize) -> Vec<usize> {
    let mut sizes = vec![0; cells];
    symbols.iter().for_each(|&symbol| sizes[usize::from(symbol)] += 1);
    sizes
}

fn entropy(sizes: &[usize]) -> f64 {
    let total = sizes.iter().sum::<usize>() as f64;
    sizes.iter().map(|&size| size as f64 / total).map(|probability| -probability * probability.ln()).sum()
}
