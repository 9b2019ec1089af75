//! The levels at which a change held, or that it is a ramp.

use std::ops::Range;

use hclust::{Method, Metric, Tree};

use crate::strain::error::Result;
use crate::strain::result::Level;

#[derive(Default)]
pub(super) struct Course {
    pub tree: Option<Tree>,
    pub levels: Vec<Level>,
    pub is_ramp: bool,
    pub began_row: Option<usize>,
    /// The last level, or the end of the ramp. `None` for an empty series.
    pub final_change: Option<f64>,
}

/// Segments `series`, whose points have at least `min_variance`. Levels closer than `min_step` are merged.
///
/// If `has_transitions`, a point is the mean of many rows, so one that holds a step lies between two levels.
pub(super) fn segment_series(
    series: &[Level],
    min_variance: f64,
    min_step: f64,
    has_transitions: bool,
) -> Result<Course> {
    let values: Vec<f64> = series.iter().map(|point| point.change).collect();
    if values.len() < 2 {
        return Ok(Course {
            levels: series.to_vec(),
            final_change: values.first().copied(),
            ..Course::default()
        });
    }
    // Second differences estimate the noise on a ramp as well as on steps.
    let second_differences: Vec<f64> = values.array_windows().map(|[a, b, c]| a - 2.0 * b + c).collect();
    let observed = spc::robust_estimate(&second_differences).ok().filter(|_| values.len() >= 16);
    let variance = observed.map_or(0.0, |robust| robust.std_dev.powi(2) / 6.0).max(min_variance);
    // Without the minimum length, a dozen points would split on every 2.5 standard deviations.
    let penalty = 3.0 * (values.len().max(50) as f64).ln() * variance;
    let tree = hclust::ordered_linkage(&values, 1, Method::Ward, Metric::Euclidean)?;
    let mut runs = hclust::runs(&tree.cut_by_penalty(penalty)?);
    let mean = |run: &Range<usize>| values[run.clone()].iter().sum::<f64>() / run.len() as f64;
    runs.dedup_by(|next, run| {
        let is_same = (mean(next) - mean(run)).abs() < min_step;
        run.end = if is_same { next.end } else { run.end };
        is_same
    });
    let is_healthy = |run: &&Range<usize>| {
        mean(run).abs() < min_step || mean(run).powi(2) * (run.len() as f64) < 2.0 * penalty
    };
    let changed = &runs[runs.iter().take_while(is_healthy).count().min(runs.len() - 1)..];

    // The steps fix the rows before them at 0, as the ramp does, and pay half the penalty for each level beyond one.
    let explained: f64 = changed.iter().map(|run| mean(run).powi(2) * run.len() as f64).sum();
    let step_cost = values.iter().map(|value| value * value).sum::<f64>() - explained
        + 0.5 * penalty * (changed.len() - 1) as f64;
    let ramp = spc::ramp_fit(&values)?;
    let fits_ramp = ramp.residual_squares < step_cost && values.len() - ramp.onset > 2;
    let began_row = Some(series[if fits_ramp { ramp.onset } else { changed[0].start }].from_row);
    if fits_ramp || has_trend_within_runs(&values, changed)? {
        // A line through the last fifth of the ramp follows any curvature.
        let tail = &values[values.len().saturating_sub(((values.len() - ramp.onset) / 5).max(3))..];
        let line = fit_line(tail)?;
        let final_change = Some(line.mean_y + line.slope() * line.mean_x);
        return Ok(Course { tree: Some(tree), levels: Vec::new(), is_ramp: true, began_row, final_change });
    }
    let mut levels: Vec<Level> = Vec::new();
    for (index, run) in changed.iter().enumerate() {
        let (previous, change) = (levels.last().map_or(0.0, |last| last.change), mean(run));
        let is_between =
            changed.get(index + 1).is_some_and(|next| (change - previous) * (mean(next) - change) > 0.0);
        if !(has_transitions && run.len() == 1 && is_between) {
            levels.push(Level {
                from_row: series[run.start].from_row,
                to_row: series[run.end - 1].to_row,
                change,
            });
        }
    }
    let final_change = levels.last().map(|level| level.change);
    Ok(Course { tree: Some(tree), levels, is_ramp: false, began_row, final_change })
}

/// Returns the moments of `values` against their indices.
fn fit_line(values: &[f64]) -> Result<spc::CrossMoments> {
    Ok(spc::CrossMoments::of(&Vec::from_fn(values.len(), |index| index as f64), values)?)
}

/// Returns whether much of the change happens within `runs`, as on a ramp, and not between them.
fn has_trend_within_runs(values: &[f64], runs: &[Range<usize>]) -> Result<bool> {
    let (mut previous, mut between, mut within) = (0.0, 0.0, 0.0);
    for run in runs {
        let line = fit_line(&values[run.clone()])?;
        let step = line.mean_y - std::mem::replace(&mut previous, line.mean_y);
        between += step.abs();
        within += step.signum() * line.slope() * run.len() as f64;
    }
    let point_count: usize = runs.iter().map(ExactSizeIterator::len).sum();
    Ok((runs.len() >= 3 && 2 * runs.len() > point_count) || (runs.len() >= 2 && within > 0.4 * between))
}
