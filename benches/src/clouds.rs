//! Seeded point clouds for the `hull` benchmarks.

use std::array::from_fn;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

/// Makes a cloud from its size and a seed.
pub type Maker<const D: usize> = fn(usize, u64) -> Vec<[f64; D]>;

fn draw<const D: usize>(count: usize, seed: u64, point: impl Fn(&mut Pcg64Mcg) -> [f64; D]) -> Vec<[f64; D]> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    (0..count).map(|_| point(&mut rng)).collect()
}

fn direction<const D: usize>(rng: &mut Pcg64Mcg) -> [f64; D] {
    let normal: [f64; D] = from_fn(|_| rng.sample(StandardNormal));
    let length = normal.iter().map(|v| v * v).sum::<f64>().sqrt();
    normal.map(|v| v / length)
}

/// Uniform in a square or cube.
pub fn cube<const D: usize>(count: usize, seed: u64) -> Vec<[f64; D]> {
    draw(count, seed, |rng| from_fn(|_| rng.random_range(-1.0..1.0)))
}

/// Uniform in a disk or ball.
pub fn ball<const D: usize>(count: usize, seed: u64) -> Vec<[f64; D]> {
    draw(count, seed, |rng| {
        let radius = rng.random::<f64>().powf(1.0 / D as f64);
        direction(rng).map(|v| v * radius)
    })
}

/// On a circle or sphere, so that every point is a vertex.
pub fn sphere<const D: usize>(count: usize, seed: u64) -> Vec<[f64; D]> {
    draw(count, seed, direction)
}

/// Standard normal.
pub fn gaussian<const D: usize>(count: usize, seed: u64) -> Vec<[f64; D]> {
    draw(count, seed, |rng| from_fn(|_| rng.sample(StandardNormal)))
}

/// A disk or ball, sorted by x.
pub fn sorted<const D: usize>(count: usize, seed: u64) -> Vec<[f64; D]> {
    let mut points = ball::<D>(count, seed);
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    points
}

/// A bar a thousand times as long as it is wide, slanted to every axis.
pub fn slanted<const D: usize>(count: usize, seed: u64) -> Vec<[f64; D]> {
    let lay = |p: [f64; D]| from_fn(|k| p[0] * (0.8 - 0.2 * k as f64) + 1e-3 * p[k]);
    cube(count, seed).into_iter().map(lay).collect()
}

/// The pixels of a thin, wandering crack, row by row as in an image.
pub fn crack(count: usize, seed: u64) -> Vec<[f64; 2]> {
    let width = (count.isqrt() / 8).max(2);
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let (mut pixels, mut centre) = (Vec::new(), 0.0f64);
    for x in 0..count.div_ceil(width) {
        centre += rng.random_range(-0.5..0.5);
        pixels.extend((0..width).map(|y| [x as f64, centre.round() + y as f64]));
    }
    pixels.truncate(count);
    pixels.sort_by(|a, b| a[1].total_cmp(&b[1]));
    pixels
}

/// Uniform in three quarters of a thick ring, like the letter C.
pub fn horseshoe(count: usize, seed: u64) -> Vec<[f64; 2]> {
    draw(count, seed, |rng| {
        let (angle, radius) = (rng.random_range(0.8..5.5f64), rng.random_range(0.25..1.0f64).sqrt());
        [radius * angle.cos(), radius * angle.sin()]
    })
}

/// A copy stretched along x and moved a little, so that it partly overlaps the original.
pub fn displaced<const D: usize>(points: &[[f64; D]]) -> Vec<[f64; D]> {
    points.iter().map(|p| from_fn(|k| if k == 0 { 1.2 * p[k] + 0.3 } else { 0.9 * p[k] + 0.05 })).collect()
}
