//! Finds spiking, noisy and unresponsive gauges from their residuals.

use spc::{Moments, Projection};

use crate::strain::input::compute_quantile;
use crate::strain::parameters::{DEAD_FRACTION, MAX_SPIKE_ROWS, NOISY_FACTOR, SPIKE_SIGMAS};
use crate::strain::regression::summary::GaugeSummary;
use crate::strain::result::FaultKind;

/// A row whose residual is an outlier in its block.
#[derive(Clone, Copy)]
pub(in crate::strain) struct Outlier {
    pub gauge: usize,
    /// The row's index in the block.
    pub index: usize,
    /// The residual's distance from the block's median, in units of the baseline's noise.
    pub size: f64,
}

/// Returns the outliers among one gauge's `residuals`, given its predicted `response` and baseline `noise`.
///
/// Their robust standard deviation is taken to be at least `min_std_dev`.
pub(in crate::strain) fn find_outliers(
    gauge: usize,
    response: &[f64],
    residuals: &[f64],
    min_std_dev: f64,
    noise: f64,
) -> Vec<Outlier> {
    let Ok(robust) = spc::robust_estimate(residuals) else { return Vec::new() };
    let (limit, centre) =
        (SPIKE_SIGMAS * robust.std_dev.max(min_std_dev), compute_quantile(response.iter().copied(), 0.5));
    let deviations = residuals.iter().map(|residual| (residual - robust.centre).abs()).enumerate();
    // A passing vehicle is brief too, but a change of gain leaves only a fraction of its response unexplained.
    let outliers = deviations
        .filter(|&(index, deviation)| deviation > limit.max(0.75 * (response[index] - centre).abs()));
    outliers.map(|(index, deviation)| Outlier { gauge, index, size: deviation / noise }).collect()
}

/// Returns the spikes among `outliers`, which are ordered by gauge and row: each one's row, and its gauge unless
/// the load or the logger caused it.
pub(in crate::strain) fn attribute_spikes(
    outliers: &[Outlier],
    gauge_count: usize,
    has_factors: bool,
) -> Vec<(usize, Option<usize>)> {
    let runs = outliers.chunk_by(|a, b| a.gauge == b.gauge && a.index + 1 == b.index);
    let mut spikes: Vec<Outlier> =
        runs.filter(|run| run.len() <= MAX_SPIKE_ROWS).flatten().copied().collect();
    spikes.sort_by(|a, b| a.index.cmp(&b.index).then(b.size.total_cmp(&a.size)));
    let mut attributed = Vec::new();
    for row in spikes.chunk_by(|a, b| a.index == b.index) {
        // With factors, a spike enters every residual, and is largest in that of its own gauge.
        let row = if has_factors { &row[..1] } else { row };
        let is_shared = row.len() > 1 && 2 * row.len() > gauge_count;
        attributed.extend(row.iter().map(|spike| (spike.index, (!is_shared).then_some(spike.gauge))));
    }
    attributed
}

/// Returns the gauges that are noisy or unresponsive in a block, while most others are not.
///
/// `readings` are the moments of their readings, and `projection` tells which of them predict the others.
pub(in crate::strain) fn find_suspects(
    gauges: &[GaugeSummary],
    readings: &[Moments],
    residuals: &[Vec<f64>],
    projection: &Projection,
    is_alarmed: &[bool],
) -> Vec<(usize, FaultKind)> {
    let response_variance = |gauge: &GaugeSummary| gauge.line.xx / gauge.line.count as f64;
    let dead = (0..gauges.len()).filter(|&index| {
        let threshold = DEAD_FRACTION.powi(2) * response_variance(&gauges[index]);
        gauges[index].noise.powi(2) < 4.0 * threshold
            && readings[index].variance().is_ok_and(|variance| variance < threshold)
    });
    let mut suspects: Vec<_> = dead.map(|index| (index, FaultKind::Dead)).collect();
    if 2 * suspects.len() > gauges.len() {
        suspects.clear();
    }
    let ratios = || gauges.iter().map(|gauge| gauge.line.residual_variance() / gauge.noise.powi(2));
    if let Some((index, ratio)) = ratios().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
        let predictors = || (0..gauges.len()).filter(|&other| projection.freedoms()[other] < 1.0);
        // A breathing crack's scatter comes with a change of gain, and sunshine's is smooth.
        let is_noisy = ratio > NOISY_FACTOR.powi(2)
            && ratio > NOISY_FACTOR * compute_quantile(ratios(), 0.4)
            && predictors().chain([index]).map(|other| &gauges[other]).all(|other| {
                ratio > 2.0 * (other.line.slope() / other.noise).powi(2) * response_variance(other)
            })
            && !predictors().any(|other| is_alarmed[other])
            && spc::autocorrelation(&residuals[index]).is_ok_and(|phi| phi < 0.5);
        suspects.extend(is_noisy.then_some((index, FaultKind::Noisy)));
    }
    suspects
}

/// Returns whether `spike_count` blocks with a spike, in `row_count` rows, are far more than the other gauges have.
pub(in crate::strain) fn is_spiking(
    spike_count: usize,
    others: impl Iterator<Item = usize>,
    row_count: usize,
) -> bool {
    let max_random_count =
        if spike_count.saturating_mul(100) >= row_count { 0 } else { (row_count / 20_000).max(2) };
    spike_count > max_random_count
        && (spike_count - max_random_count) as f64
            > 4.0 * compute_quantile(others.map(|count| count as f64), 0.5).max(0.0)
}
