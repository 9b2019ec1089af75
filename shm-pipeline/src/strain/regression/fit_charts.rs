//! Calibrates each gauge's gain chart and level chart on the baseline's blocks.

use std::f64::consts::TAU;

use spc::{DriftChart, FactorModel, Loading, Moments, SlopeChart, VarianceEstimate};

use super::model::{LevelModel, Model};
use super::summary::{Summary, add_columns};
use crate::strain::error::Result;
use crate::strain::input::compute_quantile;
use crate::strain::parameters::{
    GAIN_WATCH_RESOLUTION, LARGE_GAIN_CHANGE, MIN_RELATIVE_SIGNAL, POOLING_FREEDOM,
};

/// The ratio between successive SI prefixes, as between µm/m and mm/m.
const PREFIX_RATIO: f64 = 1000.0;

pub(super) fn fit_gain_charts(model: &mut Model, summaries: &[Summary]) -> Result<()> {
    for (index, scale) in model.factor_scales.iter_mut().enumerate() {
        let means: Moments = summaries.iter().map(|summary| summary.factor_means[index]).collect();
        *scale = (1.0 + means.variance()?).sqrt();
    }
    for (index, gauge) in model.gauges.iter_mut().enumerate() {
        let blocks: Vec<_> = summaries.iter().map(|summary| summary.gauges[index].gain).collect();
        gauge.gain = SlopeChart::fit(&blocks).ok();
        gauge.max_block_squares = blocks.iter().map(|block| block.xx).fold(0.0, f64::max);
    }
    let charts = model.gauges.iter().filter_map(|gauge| gauge.gain);
    let mut estimates: Vec<_> =
        charts.map(|chart| VarianceEstimate { variance: chart.dispersion, freedom: chart.freedom }).collect();
    spc::moderate_variances(&mut estimates)?;
    for (chart, estimate) in model.gauges.iter_mut().filter_map(|gauge| gauge.gain.as_mut()).zip(estimates) {
        (chart.dispersion, chart.freedom) = (estimate.variance, estimate.freedom);
    }
    let (critical_values, uses_load) = (model.compute_critical_values(0)?, model.uses_load());
    for (gauge, [critical_value, ..]) in model.gauges.iter_mut().zip(critical_values) {
        let resolution = gauge.compute_gain_limit(None, critical_value);
        let slopes = gauge.iter_slopes(model.design.immediate_count);
        let signal = slopes.map(|slope| slope * slope).sum::<f64>().sqrt();
        gauge.watches_gain = resolution <= GAIN_WATCH_RESOLUTION
            && (uses_load || signal >= MIN_RELATIVE_SIGNAL * gauge.intercept.abs());
        gauge.gain.take_if(|_| resolution > LARGE_GAIN_CHANGE);
        gauge.has_unknown_load &= gauge.gain.is_none();
    }
    Ok(())
}

/// Returns each gauge's residuals if a block is one row.
pub(super) fn fit_level_charts(model: &mut Model, summaries: &[Summary]) -> Result<Vec<Vec<f64>>> {
    let (is_by_row, block_rows) = (model.block_rows == 1, model.block_rows as f64);
    let times: Vec<f64> = summaries.iter().map(|summary| summary.sample.time).collect();
    let collect_levels =
        |index: usize| summaries.iter().map(|summary| summary.sample.levels.0[index]).collect();
    let mut levels: Vec<Vec<f64>> = (0..model.gauges.len()).map(collect_levels).collect();
    // The regression has used a row's degrees of freedom, but hardly those of a block's mean.
    let used_freedom = 1 + if is_by_row {
        model.design.inputs.iter().filter(|condition| condition.low < condition.high).count()
            + model.design.terms.len()
            - model.design.inputs.len()
    } else {
        0
    };
    let factors = fit_level_factors(model, &levels, times.len().saturating_sub(used_freedom))?;
    let projection = factors.projection(|index| levels[index].iter().any(|level| !level.is_nan()));
    let mut scores = Vec::new();
    projection.scores_of_columns(&levels, &mut scores)?;
    model.level_factor_count = factors.count();

    let has_spread = model.gauges.iter().any(|gauge| gauge.values.low < gauge.values.high);
    for (index, (gauge, residuals)) in model.gauges.iter_mut().zip(&mut levels).enumerate() {
        let (loading, leverage_complement) = (factors.loadings()[index], projection.freedoms()[index]);
        add_columns(residuals, loading.mix.map(|loading| -loading), &scores);
        let count = Moments::of(residuals).count() as f64;
        let freedom = count - (used_freedom + factors.count()) as f64;
        let min_variance = gauge.values.resolution.powi(2) / 12.0 / block_rows;
        let constant = DriftChart {
            level: 0.0,
            level_variance: min_variance,
            noise_variance: min_variance,
            walk_variance: 0.0,
            trend: 0.0,
        };
        let chart = DriftChart::fit(&times, residuals)
            .map(|chart| chart.scale_variances((count - 1.0) / freedom / leverage_complement));
        let chart = chart
            .ok()
            .filter(|chart| chart.prediction_variance(block_rows) > min_variance)
            .unwrap_or(constant);
        gauge.level = (freedom >= 1.0 && has_spread).then_some(LevelModel {
            loading,
            chart,
            freedom,
            loading_variance: 0.0,
            scale: gauge.noise,
        });
        residuals.iter_mut().for_each(|residual| *residual /= leverage_complement);
    }
    pool_level_variances(model)?;
    for (gauge, leverage_complement) in model.gauges.iter_mut().zip(projection.freedoms()) {
        let Some(level) = &mut gauge.level else { continue };
        let variance = level.chart.difference_variance(block_rows, 1) / leverage_complement;
        level.loading_variance = variance / (times.len() - 1) as f64 / if is_by_row { 2.0 } else { 1.0 };
        if is_by_row {
            gauge.noise = (0.5 * variance).sqrt();
            gauge.values.set_noise(gauge.noise);
        }
    }
    Ok(if is_by_row { levels } else { Vec::new() })
}

/// Fits the factors that the gauges' `levels` share. Block means are differenced first, since their zeros drift.
fn fit_level_factors(model: &Model, levels: &[Vec<f64>], freedom: usize) -> Result<FactorModel> {
    if model.design.immediate_count > 0 && levels.len() <= 2 {
        return Ok(FactorModel::independent(levels.len()));
    }
    let standardise = |(levels, gauge): (&Vec<f64>, &super::model::GaugeModel)| -> Vec<f64> {
        match model.block_rows {
            1 => levels.iter().map(|level| level / gauge.noise).collect(),
            _ => levels.array_windows().map(|[a, b]| (b - a) / gauge.noise).collect(),
        }
    };
    let columns: Vec<Vec<f64>> = levels.iter().zip(&model.gauges).map(standardise).collect();
    let factors = spc::factor_analysis(&columns, freedom, &vec![1e-6; columns.len()])?;
    let loadings = factors.loadings().iter().zip(&model.gauges);
    let loadings = loadings.map(|(loading, gauge)| Loading {
        mix: loading.mix.map(|mix| mix * gauge.noise),
        noise: loading.noise * gauge.noise,
    });
    Ok(FactorModel::new(factors.count(), loadings.collect())?)
}

/// Shrinks the gauges' level variances towards each other, in a form that their units do not affect.
///
/// Block means are pooled relative to each gauge's row noise. A static test has no such reference, so its variances
/// are pooled as they are, after removing the powers of 1,000 by which units differ.
fn pool_level_variances(model: &mut Model) -> Result<()> {
    let (block_rows, gauge_count) = (model.block_rows as f64, model.gauges.len());
    let mut levels: Vec<&mut LevelModel> =
        model.gauges.iter_mut().filter_map(|gauge| gauge.level.as_mut()).collect();
    let compute_variance = |level: &LevelModel| level.chart.difference_variance(block_rows, 1);
    if model.block_rows == 1 {
        let exponents: Vec<f64> =
            levels.iter().map(|level| compute_variance(level).sqrt().log(PREFIX_RATIO)).collect();
        let [sine, cosine] = [f64::sin, f64::cos]
            .map(|function| exponents.iter().map(|exponent| function(TAU * exponent)).sum::<f64>());
        let is_static = levels.iter().all(|level| level.freedom < POOLING_FREEDOM);
        for (level, exponent) in levels.iter_mut().zip(exponents) {
            level.scale = PREFIX_RATIO.powf(if is_static {
                (exponent - sine.atan2(cosine) / TAU).round()
            } else {
                exponent
            });
        }
        if !is_static {
            return Ok(());
        }
    }
    // A few blocks can mistake a random walk for noise, so no gauge's is put below the median.
    let median_walk =
        compute_quantile(levels.iter().map(|level| level.chart.walk_variance / level.scale.powi(2)), 0.5);
    for level in levels.iter_mut().filter(|_| gauge_count > 2) {
        level.chart.walk_variance = level.chart.walk_variance.max(median_walk * level.scale.powi(2));
    }
    let estimate = |level: &LevelModel| VarianceEstimate {
        variance: compute_variance(level) / level.scale.powi(2),
        freedom: level.freedom,
    };
    let mut estimates: Vec<VarianceEstimate> = levels.iter().map(|level| estimate(level)).collect();
    spc::moderate_variances(&mut estimates)?;
    for (level, pooled) in levels.into_iter().zip(estimates) {
        (level.chart, level.freedom) =
            (level.chart.scale_variances(pooled.variance / estimate(level).variance), pooled.freedom);
    }
    Ok(())
}
