//! Evenly spaced directions, at which to sample a support function.

use std::f64::consts::{GOLDEN_RATIO, TAU};

/// The largest `count` accepted, whose 3-D directions take 1.6 GB.
const MAX_DIRECTION_COUNT: usize = 1 << 26;

/// Returns `count` unit vectors at equal angles, counter-clockwise from the x axis.
///
/// The result is empty if `count` exceeds 2^26. `from_support` rejects an empty list of directions.
pub fn directions(count: usize) -> Vec<[f64; 2]> {
    generate_directions(count, |k| {
        let (sine, cosine) = (TAU * k as f64 / count as f64).sin_cos();
        [cosine, sine]
    })
}

/// Returns `count` unit vectors spaced evenly over the sphere, on a Fibonacci spiral from +z to -z.
///
/// The result is empty if `count` exceeds 2^26. `from_support` rejects an empty list of directions.
pub fn directions_3d(count: usize) -> Vec<[f64; 3]> {
    generate_directions(count, |k| {
        let z = 1.0 - (2 * k + 1) as f64 / count as f64;
        let (sine, cosine) = (TAU * k as f64 / GOLDEN_RATIO).sin_cos();
        let radius = (1.0 - z * z).sqrt();
        [radius * cosine, radius * sine, z]
    })
}

fn generate_directions<const D: usize>(count: usize, direction: impl Fn(usize) -> [f64; D]) -> Vec<[f64; D]> {
    if count <= MAX_DIRECTION_COUNT { Vec::from_fn(count, direction) } else { Vec::new() }
}
