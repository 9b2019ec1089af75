//! Rousseeuw's silhouette coefficient.

use std::ops::Range;

use crate::distance::pairwise::{PointTable, prepare_proportional_points};
use crate::error::{Error, Result};
use crate::input::condensed::Condensed;
use crate::input::observations::{Observations, read_rows};
use crate::input::points::Points;
use crate::input::scale::Scale;
use crate::metric::{Metric, Norm};
use crate::parallel;
use crate::storage::simd::{Element, LANES, Lanes};
use crate::storage::sort::sort_with_indices;
use crate::tree::cut::runs;
use crate::validation::result::Silhouette;
use crate::validation::silhouette_1d::compute_scores_1d;

/// The silhouette of `points` with any numbers as `labels`, in linear memory.
///
/// The time is quadratic, but in one dimension it is n log n plus n times the number of clusters that overlap.
///
/// ```
/// let result = hclust::silhouette(&[0.0, 1.0, 10.0], 1, hclust::Metric::Euclidean, &[0, 0, 1])?;
/// assert_eq!(result.scores, [9.0 / 10.0, 8.0 / 9.0, 0.0]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If [`linkage`](fn@crate::linkage) would reject the points, or unless there is a label for each point and
/// there are at least two clusters.
pub fn silhouette<K>(
    points: &(impl Observations<K> + ?Sized),
    dim: usize,
    metric: Metric,
    labels: &[usize],
) -> Result<Silhouette> {
    score_points(&prepare_proportional_points(&read_rows(points, dim)?, dim, metric)?, labels)
}

/// The non-generic body of [`silhouette`], compiled once for all callers.
fn score_points(points: &Points, labels: &[usize]) -> Result<Silhouette> {
    check_labels(labels, points.len())?;
    if points.dim == 1 && points.norm == Norm::Max {
        return Ok(summarise_scores(compute_scores_1d(&points.values, labels)));
    }
    let order = sort_by_label(labels);
    let table = PointTable::new(points, order.clone());
    compute_scores(labels, &order, &|id, keys| table.write_keys(id, 0, keys))
}

/// The silhouette from condensed `distances`.
///
/// # Errors
/// If the distances are not a valid condensed matrix, or unless there is a label for each observation and
/// there are at least two clusters.
pub fn silhouette_condensed<T: Copy + Into<f64> + Sync>(
    distances: &[T],
    labels: &[usize],
) -> Result<Silhouette> {
    let matrix = Condensed::new(distances)?;
    check_labels(labels, matrix.observations)?;
    let order = sort_by_label(labels);
    let scale = Scale::for_sums(matrix.max_value);
    compute_scores(labels, &order, &|id, keys| {
        for (slot, &other) in order.iter().enumerate() {
            keys[Element(slot)] =
                if other == id { 0.0 } else { scale.key(matrix.get(id.min(other), id.max(other))) };
        }
    })
}

fn check_labels(labels: &[usize], count: usize) -> Result<()> {
    if labels.len() != count {
        return Err(Error::LengthMismatch { what: "labels", expected: count, found: labels.len() });
    }
    if labels.iter().all(|&label| label == labels[0]) {
        return Err(Error::TooFew { what: "clusters", needed: 2, found: 1 });
    }
    Ok(())
}

/// Returns the observation indices sorted by label.
fn sort_by_label(labels: &[usize]) -> Vec<usize> {
    sort_with_indices(labels.iter().map(|&label| label as u64)).iter().map(|&(_, id)| id as usize).collect()
}

/// Returns the score for the mean distances `within` its cluster, unless that is a singleton, and `between` it
/// and the nearest other cluster.
pub(super) fn compute_score(within: Option<f64>, between: f64) -> f64 {
    within.filter(|a| a.max(between) > 0.0).map_or(0.0, |a| (between - a) / a.max(between))
}

fn summarise_scores(scores: Vec<f64>) -> Silhouette {
    Silhouette { mean: scores.iter().sum::<f64>() / scores.len() as f64, scores }
}

/// Computes the scores. `fill` writes the keys from one observation to all observations, in `order`.
fn compute_scores(
    labels: &[usize],
    order: &[usize],
    fill: &(dyn Fn(usize, &mut [Lanes]) + Sync),
) -> Result<Silhouette> {
    let count = labels.len();
    let clusters = runs(&order.iter().map(|&id| labels[id]).collect::<Vec<_>>());
    let mut scores = vec![0.0; count];
    parallel::for_each_chunk(&mut scores, 128, count.saturating_mul(count), &|start, scores| {
        let mut keys = vec![Lanes::INFINITY; count.div_ceil(LANES)];
        for (id, score) in (start..).zip(scores) {
            fill(id, &mut keys);
            let (mut within, mut between) = (None, f64::INFINITY);
            for cluster in &clusters {
                let total = sum_range(&keys, cluster.clone());
                if total.is_infinite() {
                    (within, between) = (Some(total), total);
                    break;
                } else if labels[order[cluster.start]] != labels[id] {
                    between = between.min(total / cluster.len() as f64);
                } else if cluster.len() > 1 {
                    within = Some(total / (cluster.len() - 1) as f64);
                }
            }
            *score = compute_score(within, between);
        }
    });
    // Only Minkowski's keys are unscaled, and so can overflow.
    if let Some(first) = scores.iter().position(|score| score.is_nan()) {
        let mut keys = vec![Lanes::INFINITY; count.div_ceil(LANES)];
        fill(first, &mut keys);
        let farthest = (0..count).max_by(|&a, &b| keys[..][Element(a)].total_cmp(&keys[..][Element(b)]));
        return Err(Error::Overflow { first, second: farthest.map_or(first, |slot| order[slot]) });
    }
    Ok(summarise_scores(scores))
}

fn sum_range(keys: &[Lanes], range: Range<usize>) -> f64 {
    let sum_scalar = |range: Range<usize>| range.map(|slot| keys[Element(slot)]).sum::<f64>();
    let blocks = range.start.div_ceil(LANES)..range.end / LANES;
    if blocks.is_empty() {
        return sum_scalar(range);
    }
    let mut sums = [0.0; LANES];
    for block in &keys[blocks.clone()] {
        sums.iter_mut().zip(block.0).for_each(|(sum, key)| *sum += key);
    }
    sum_scalar(range.start..blocks.start * LANES)
        + sums.iter().sum::<f64>()
        + sum_scalar(blocks.end * LANES..range.end)
}
