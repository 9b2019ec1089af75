//! Exact normal tolerance intervals.

use crate::design::iterate_scale_nodes;
use crate::error::{Result, check_in_range, check_max_count, check_min_count, require};
use crate::numeric::special::{chi_squared_tails, normal_density, normal_tail, normal_upper_quantile};
use crate::positive_root;
use crate::{Interval, Moments, Readings, Side};

/// The `k` for which the mean of `count` normal readings, plus and minus `k` standard deviations,
/// holds the fraction `content` of the population with confidence `level`. On one side, `k` gives an
/// upper or a lower bound. It is found by integration, not by Howe's approximation.
///
/// ```
/// let k = spc::tolerance_factor(10, 0.95, 0.95, spc::Side::Both)?;
/// assert!((k - 3.393).abs() < 1e-3);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If `count` is below 2 or above 10⁹, or `content` or `level` is not between 0.5 and 1.
pub fn tolerance_factor(count: usize, content: f64, level: f64, side: Side) -> Result<f64> {
    check_min_count("readings", 2, count)?;
    check_max_count("the number of readings", 1_000_000_000, count)?;
    for (name, value) in [("content", content), ("level", level)] {
        require(value > 0.5 && value < 1.0, name, value, "a number between 0.5 and 1, both excluded")?;
    }
    let (n, excluded_fraction, alpha) = (count as f64, 1.0 - content, 1.0 - level);
    if side == Side::Both {
        solve_two_sided(n, excluded_fraction, alpha)
    } else {
        solve_one_sided(n, excluded_fraction, alpha)
    }
}

/// The interval that holds the fraction `content` of a normal population with confidence `level`, about
/// the sample's mean. The open end of a one-sided interval is infinite. NaN is a gap.
///
/// # Errors
/// If a reading is infinite, or as for [`tolerance_factor`].
pub fn tolerance_interval<M>(
    values: &(impl Readings<M> + ?Sized),
    content: f64,
    level: f64,
    side: Side,
) -> Result<Interval> {
    let values = &*values.to_f64_slice();
    let moments = Moments::from_checked(values, 2)?;
    let half_width = check_in_range(
        "the half-width of the tolerance interval",
        tolerance_factor(moments.count(), content, level, side)? * moments.std_dev()?,
    )?;
    let estimate = moments.mean()?;
    Ok(Interval {
        estimate,
        lower: if side == Side::Upper { f64::NEG_INFINITY } else { estimate - half_width },
        upper: if side == Side::Lower { f64::INFINITY } else { estimate + half_width },
    })
}

/// Integrates, over the error of the mean, the probability that the standard deviation is too small.
fn solve_two_sided(n: f64, excluded_fraction: f64, alpha: f64) -> Result<f64> {
    const STEP: f64 = 0.1;
    let centred = normal_upper_quantile(0.5 * excluded_fraction);
    let node = |node_index: u8| {
        let z = (f64::from(node_index) + 0.5) * STEP;
        let mean_error = z / n.sqrt();
        let uncovered_fraction =
            |half_width: f64| normal_tail(half_width + mean_error) + normal_tail(half_width - mean_error);
        let required_half_width = positive_root(centred, 1e-14, |half_width| {
            Ok((excluded_fraction / uncovered_fraction(half_width)).ln())
        })?;
        Ok((required_half_width, 2.0 * STEP * normal_density(z)))
    };
    let nodes: Vec<(f64, f64)> = (0..90).map(node).collect::<Result<_>>()?;
    positive_root(centred, 1e-12, |k| {
        let lower_tail = |required_half_width: f64| {
            chi_squared_tails(n - 1.0, (n - 1.0) * (required_half_width / k).powi(2)).0
        };
        Ok((alpha
            / nodes
                .iter()
                .map(|&(required_half_width, weight)| weight * lower_tail(required_half_width))
                .sum::<f64>())
        .ln())
    })
}

/// Integrates, over the error of the standard deviation, the probability that the mean is too low.
fn solve_one_sided(n: f64, excluded_fraction: f64, alpha: f64) -> Result<f64> {
    let z = normal_upper_quantile(excluded_fraction);
    let step = 0.5 / (n.sqrt() * z.max(1.5) + 8.0);
    let is_significant = |node: &(f64, f64)| node.1 > 1e-14 * alpha;
    let (below, above) = (iterate_scale_nodes(n - 1.0, 0.0, -step), iterate_scale_nodes(n - 1.0, step, step));
    let nodes: Vec<(f64, f64)> =
        below.take_while(is_significant).chain(above.take_while(is_significant)).collect();
    let total: f64 = nodes.iter().map(|node| node.1).sum();
    positive_root(z, 1e-12, |k| {
        let undercoverage: f64 =
            nodes.iter().map(|(scale, weight)| weight * normal_tail(n.sqrt() * (k * scale - z))).sum();
        Ok((alpha * total / undercoverage).ln())
    })
}
