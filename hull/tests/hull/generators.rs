//! Seeded generators of random, degenerate and extreme point clouds, and shared assertions.

use std::array::from_fn;
use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

pub fn make_config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |text| text.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        max_shrink_iters: 64,
        failure_persistence: None,
        ..Default::default()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Uniform,
    Gaussian,
    Sphere,
    Grid,
    DecimalGrid,
    Line,
    RoundedLine,
    Plane,
    RoundedPlane,
    Sliver,
    Duplicates,
    FarOffset,
    MixedMagnitudes,
    FullRange,
    Tiny,
    Huge,
}

use Kind::*;

/// The kinds whose measures can be checked in floating-point arithmetic.
const MODERATE: [Kind; 11] = [
    Uniform,
    Gaussian,
    Sphere,
    Grid,
    DecimalGrid,
    Line,
    RoundedLine,
    Plane,
    RoundedPlane,
    Sliver,
    Duplicates,
];
const EXTREME: [Kind; 5] = [FarOffset, MixedMagnitudes, FullRange, Tiny, Huge];

pub fn generate_cloud<const D: usize>(kind: Kind, count: usize, seed: u64) -> Vec<[f64; D]> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let max_integer = rng.random_range(1..=2 + count.isqrt() as i32 / 3);
    let [u, v]: [[f64; D]; 2] = from_fn(|_| from_fn(|_| f64::from(rng.random_range(-3..=3))));
    let pool: [[f64; D]; 6] = from_fn(|_| from_fn(|_| rng.random()));
    let mut point = |_| {
        let real: [f64; D] = from_fn(|_| rng.random_range(-1.0..1.0));
        let normal: [f64; D] = from_fn(|_| rng.sample(StandardNormal));
        let integer: [f64; D] = from_fn(|_| f64::from(rng.random_range(-max_integer..=max_integer)));
        from_fn(|k| match kind {
            Uniform => real[k],
            Gaussian => normal[k],
            Sphere => normal[k] / normal.iter().map(|v| v * v).sum::<f64>().sqrt(),
            Grid => integer[k] * real[k].signum(),
            DecimalGrid => (integer[k] + integer[0]) * 0.1,
            Line => integer[0] * u[k],
            RoundedLine => 0.3 + real[0] * u[k],
            Plane => integer[0] * u[k] + integer[1] * v[k],
            RoundedPlane => 0.3 + real[0] * u[k] + real[1] * v[k],
            Sliver => real[0] * u[k] + normal[k] * 1e-7,
            Duplicates => pool[integer[0].abs() as usize % 6][k],
            FarOffset => 5_412_345.0 + integer[k] * 1e-9,
            MixedMagnitudes => real[k] * 2f64.powi(rng.random_range(-60..60)),
            FullRange => real[k] * 2f64.powi(rng.random_range(-1022..1023)),
            Tiny => integer[k] * 5e-324,
            Huge => real[k] * f64::MAX,
        })
    };
    (0..count).map(&mut point).collect()
}

fn cloud_of_kinds<const D: usize>(
    kinds: Vec<Kind>,
    counts: Range<usize>,
) -> impl Strategy<Value = Vec<[f64; D]>> {
    (prop::sample::select(kinds), counts, any::<u64>())
        .prop_map(|(kind, count, seed)| generate_cloud(kind, count, seed))
}

pub fn moderate_cloud<const D: usize>(counts: Range<usize>) -> impl Strategy<Value = Vec<[f64; D]>> {
    cloud_of_kinds(MODERATE.to_vec(), counts)
}

/// Full-dimensional clouds, down to the thinnest and most offset that the prefilter accepts.
pub fn prefilterable_cloud<const D: usize>(counts: Range<usize>) -> impl Strategy<Value = Vec<[f64; D]>> {
    let kinds = vec![Uniform, Gaussian, Grid, DecimalGrid, Duplicates, FarOffset, MixedMagnitudes];
    (cloud_of_kinds(kinds, counts), 0..8).prop_map(|(points, thinness): (Vec<[f64; D]>, i32)| {
        let flatten_point = |p: [f64; D]| {
            from_fn(|k| if k == 0 || thinness == 0 { p[k] } else { p[0] + p[k] * 0.1f64.powi(thinness) })
        };
        points.into_iter().map(flatten_point).collect()
    })
}

pub fn adversarial_cloud<const D: usize>(counts: Range<usize>) -> impl Strategy<Value = Vec<[f64; D]>> {
    cloud_of_kinds([&MODERATE[..], &EXTREME].concat(), counts)
}

pub fn dot<const D: usize>(a: [f64; D], b: [f64; D]) -> f64 {
    (0..D).map(|k| a[k] * b[k]).sum()
}

pub fn distance<const D: usize>(a: [f64; D], b: [f64; D]) -> f64 {
    (0..D).map(|k| (a[k] - b[k]).powi(2)).sum::<f64>().sqrt()
}

pub fn max_of(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance * (1.0 + expected.abs()), "{actual} is not {expected}");
}
