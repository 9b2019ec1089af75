//! The constants of control charts, computed for any subgroup size.

use std::sync::OnceLock;

use crate::error::{Result, check_min_count};
use crate::numeric::quadrature::fill_gauss_legendre;
use crate::numeric::special::{compute_c4, normal_tail, normal_upper_quantile};

/// The mean of the sample standard deviation of `size` standard normal readings.
///
/// # Errors
/// If `size` is below 2.
pub fn c4(size: usize) -> Result<f64> {
    check_min_count("readings in a subgroup", 2, size)?;
    Ok(compute_c4(size as f64 - 1.0))
}

/// The mean of the range of `size` standard normal readings.
///
/// # Errors
/// If `size` is below 2.
pub fn d2(size: usize) -> Result<f64> {
    check_min_count("readings in a subgroup", 2, size)?;
    Ok(get_range_moments(size).0)
}

/// The standard deviation of the range of `size` standard normal readings.
///
/// # Errors
/// If `size` is below 2.
pub fn d3(size: usize) -> Result<f64> {
    check_min_count("readings in a subgroup", 2, size)?;
    Ok(get_range_moments(size).1)
}

/// The mean and standard deviation of the sample standard deviation of two or more readings.
pub(crate) fn get_std_dev_moments(size: usize) -> (f64, f64) {
    get_or_compute(size, &STD_DEVS, |n| {
        let mean = compute_c4(n - 1.0);
        (mean, (1.0 - mean * mean).sqrt())
    })
}

/// The mean and standard deviation of the range of two or more readings.
pub(crate) fn get_range_moments(size: usize) -> (f64, f64) {
    get_or_compute(size, &RANGES, integrate_range)
}

type MomentCache = [OnceLock<(f64, f64)>; 1024];
static STD_DEVS: MomentCache = [const { OnceLock::new() }; _];
static RANGES: MomentCache = [const { OnceLock::new() }; _];

fn get_or_compute(size: usize, cache: &MomentCache, compute: impl Fn(f64) -> (f64, f64)) -> (f64, f64) {
    let compute = || compute(size as f64);
    cache.get(size).map_or_else(compute, |entry| *entry.get_or_init(compute))
}

/// Integrates the joint density of the minimum and the maximum of `n` readings.
fn integrate_range(n: f64) -> (f64, f64) {
    const NODES: usize = 96;
    // The maximum lies between these bounds with probability 1 - 1e-16, and the minimum between their
    // negatives.
    let (from, to) =
        (-normal_upper_quantile((-37.0 / n).exp().min(1.0 - 1e-16)), normal_upper_quantile(1e-16 / n));
    let mut nodes = [(0.0, 0.0); NODES];
    fill_gauss_legendre(&mut nodes, 0.0, 1.0);
    let (mut total, mut first_moment, mut second_moment) = (0.0, 0.0, 0.0);
    for (position, outer_weight) in nodes {
        let maximum = from + position * (to - from);
        let (above, span) = (normal_tail(maximum), maximum.min(-from) + to);
        for (position, weight) in nodes {
            let minimum = position * span - to;
            let between = (-(above + normal_tail(-minimum))).max(f64::EPSILON - 1.0).ln_1p();
            let density = ((n - 2.0) * between - 0.5 * (minimum * minimum + maximum * maximum)).exp();
            let (mass, range) = (outer_weight * weight * span * density, maximum - minimum);
            total += mass;
            first_moment += mass * range;
            second_moment += mass * range * range;
        }
    }
    let mean = first_moment / total;
    (mean, (second_moment / total - mean * mean).sqrt())
}
