//! Migrates a strain model from format version 1 to version 2.
//!
//! Version 1 has linear terms only, and no time axis, so later rows count as evenly spaced. Its slopes, factors and
//! variances carry over.

use spc::{DriftChart, FactorModel, PredictorInput, Predictors, SensorProfile, SlopeChart, Term};

use super::Convert;
use crate::model_file::v1::strain as v1;
use crate::model_file::v2::strain as v2;
use crate::model_file::{Error, Result};
use crate::strain::parameters::OVERLOAD;
use crate::strain::regression::model::ANCHOR_COUNT;

/// The number of version 1's level coefficients before those of the conditions: a constant and time.
const FIRST_CONDITION: usize = 2;

pub(in crate::model_file) fn migrate_trained_model(old: v1::TrainedModel) -> Result<v2::TrainedModel> {
    let positions = old.positions.map(|v1::Positions { points, unit }| v2::Positions {
        points: points.into_iter().map(|[x, y]| [x, y, 0.0]).collect(),
        unit,
    });
    let baseline = match old.baseline {
        v1::Baseline::Default(model) => v2::Baseline::Default(Box::new(migrate_model(*model)?)),
        v1::Baseline::Paper(model) => v2::Baseline::Paper(model),
    };
    Ok(v2::TrainedModel { columns: old.columns, positions, baseline })
}

pub(super) fn migrate_model(mut old: v1::Model) -> Result<v2::Model> {
    has_consistent_lengths(&old).ok_or(Error::damaged(crate::strain::Error::DamagedModel))?;
    let faults = std::mem::take(&mut old.faults);
    let migrate_condition = |(index, &centre): (usize, &f64)| {
        let range = old
            .response
            .as_ref()
            .map(|response| &response.conditions[index])
            .filter(|range| range.low < range.high);
        // The range of a long baseline spans about six standard deviations.
        let scale = range.map_or(1.0, |range| (range.high - range.low) / 6.0);
        let [low, high] = range
            .map_or([-OVERLOAD, OVERLOAD], |range| [range.low, range.high].map(|end| (end - centre) / scale));
        let max_held_rows = if index < old.shape.loads { 0 } else { old.temperature_holds };
        PredictorInput {
            centre,
            scale,
            low,
            high,
            held_value: centre,
            held_rows: max_held_rows,
            max_held_rows,
        }
    };
    let conditions: Vec<PredictorInput> =
        old.level.origin.conditions.iter().enumerate().map(migrate_condition).collect();
    let (gauge_count, term_count) = (old.shape.gauges, conditions.len());
    let row_factors = old
        .response
        .as_ref()
        .map_or(Ok(FactorModel::independent(gauge_count)), |response| build_factors(&response.factors))?;
    let factors = [row_factors, build_factors(&old.level.factors)?];
    let [row_freedoms, level_freedoms] =
        factors.each_ref().map(|factors| factors.projection(|_| true).freedoms().to_vec());
    let migrate = |(index, fault)| {
        let loadings = factors.each_ref().map(|factors| factors.loadings()[index]);
        v2::GaugeModel {
            fault,
            ..migrate_gauge(&old, index, &conditions, loadings, [row_freedoms[index], level_freedoms[index]])
        }
    };
    let gauges = faults.into_iter().enumerate().map(migrate).collect();
    // The origin becomes the intercept, so the anchors are 0.
    let anchor = v2::LevelSample {
        time: 0.0,
        terms: vec![0.0; term_count],
        levels: old.level.origin.levels.iter().map(|level| level.map(|_| 0.0)).collect(),
        extra_variances: vec![0.0; gauge_count],
        excess_scatter: vec![0.0; gauge_count],
    };
    let terms = Vec::from_fn(term_count, |index| Term::Power(index, 1));
    Ok(v2::Model {
        alpha: old.alpha,
        baseline_rows: old.baseline_rows,
        block_rows: old.block_rows,
        design: Predictors {
            interval: None,
            max_interval: 1.0,
            last_time: None,
            elapsed: 0.0,
            immediate_count: old.shape.loads,
            inputs: conditions,
            terms,
        },
        autocorrelation: old.response.as_ref().map_or(0.0, |response| response.persistence),
        factor_scales: vec![1.0; factors[0].count()],
        level_factor_count: factors[1].count(),
        anchors: vec![anchor; if old.block_rows > 1 { ANCHOR_COUNT } else { 1 }],
        gauges,
    })
}

fn build_factors(factors: &v1::Factors) -> Result<FactorModel> {
    let loadings = factors.gauges.iter().map(|&v1::Loading { mix, noise }| spc::Loading { mix, noise });
    FactorModel::new(factors.count, loadings.collect()).map_err(Error::damaged)
}

fn has_consistent_lengths(old: &v1::Model) -> bool {
    let (gauge_count, condition_count) = (old.shape.gauges, old.level.origin.conditions.len());
    let level = &old.level;
    let size = (FIRST_CONDITION + condition_count).saturating_add(level.factors.count);
    old.block_rows > 0
        && old.shape.loads.checked_add(old.shape.temperature.into()) == Some(condition_count)
        && [
            old.habits.len(),
            old.faults.len(),
            old.is_blind.len(),
            level.gauges.len(),
            level.origin.levels.len(),
            level.factors.gauges.len(),
        ] == [gauge_count; 6]
        && level.gauges.iter().flatten().all(|gauge| {
            gauge.coefficients.len() == FIRST_CONDITION + condition_count
                && gauge.inverse.len() == size.saturating_mul(size)
        })
        && old.gain.as_ref().is_none_or(|gain| gain.gauges.len() == gauge_count)
        && old.response.as_ref().is_none_or(|response| {
            [response.gauges.len(), response.factors.gauges.len()] == [gauge_count; 2]
                && response.conditions.len() == condition_count
                && response.gauges.iter().all(|gauge| gauge.slopes.len() == condition_count)
        })
}

/// `loadings` and `freedoms` (1 less the leverage) are those of the rows, then of the levels.
fn migrate_gauge(
    old: &v1::Model,
    index: usize,
    conditions: &[PredictorInput],
    loadings: [spc::Loading; 2],
    freedoms: [f64; 2],
) -> v2::GaugeModel {
    let (response, level) =
        (old.response.as_ref().map(|response| &response.gauges[index]), old.level.gauges[index].as_ref());
    let (quantisation, block_rows) = (&old.habits[index], old.block_rows as f64);
    let variance = level.map_or(quantisation.resolution.powi(2), |level| level.spread.variance);
    let noise = response.map_or((variance / freedoms[1]).sqrt(), |response| response.noise / freedoms[0]);
    // The gain chart is centred on the slopes within blocks; the block means determine a temperature's slope better.
    let get_slope = |position: usize| {
        let [within, between] = [
            response.map(|response| response.slopes[position]),
            level.map(|level| level.coefficients[FIRST_CONDITION + position]),
        ];
        conditions[position].scale
            * if position < old.shape.loads { within.or(between) } else { between.or(within) }.unwrap_or(0.0)
    };
    let size = FIRST_CONDITION + conditions.len() + old.level.factors.count;
    let get_covariance = |row: usize, column: usize| {
        level
            .filter(|_| row < size)
            .map_or(0.0, |level| level.inverse[row * size + column] * variance / freedoms[1])
    };
    let covariance = Vec::from_fn(conditions.len().pow(2), |position| {
        let (row, column) = (position / conditions.len(), position % conditions.len());
        get_covariance(FIRST_CONDITION + row, FIRST_CONDITION + column)
            * conditions[row].scale
            * conditions[column].scale
            / noise.powi(2)
    });
    let trend = level.filter(|_| old.level.has_trend).map_or(0.0, |level| level.coefficients[1]);
    let blocks_since_origin = (old.baseline_rows / old.block_rows) as f64 - 1.0 - old.level.origin.time;
    let intercept = old.level.origin.levels[index].unwrap_or(0.0)
        + level.map_or(0.0, |level| level.coefficients[0])
        + trend * blocks_since_origin;

    let migrate_level = |level: &v1::GaugeLevel| {
        // Where zeros wander, `variance` is that of a step between blocks, and `growth` the random walk's part of it.
        let (noise_variance, walk_variance) = match old.level.wanders {
            true => (variance * (0.5 - 0.5 * level.growth).max(0.01), variance * level.growth / block_rows),
            false => (variance, 0.0),
        };
        let level_variance = if old.level.wanders { noise_variance } else { variance * level.inverse[0] };
        let first_factor = FIRST_CONDITION + conditions.len();
        v2::LevelModel {
            loading: loadings[1].to_stored(),
            chart: DriftChart {
                level: 0.0,
                level_variance,
                noise_variance,
                walk_variance,
                trend: trend.abs() / block_rows,
            },
            freedom: level.spread.freedom,
            loading_variance: get_covariance(first_factor, first_factor),
            scale: if response.is_some() { noise } else { 1.0 },
        }
    };
    // Version 1 stated the gain of a gauge that hardly feels the load relative to the others' response, as `stretch`.
    let gain = old
        .gain
        .as_ref()
        .and_then(|chart| chart.gauges[index].as_ref())
        .zip(response)
        .filter(|(_, response)| response.stretch < 2.0);
    let max_block_squares = gain.map_or(0.0, |(gain, response)| {
        gain.most_information * (response.innovation / response.stretch).powi(2)
    });
    let gain = gain.map(|(gain, response)| SlopeChart {
        centre: gain.centre * response.stretch,
        centre_variance: response.stretch.powi(2) / gain.information,
        dispersion: gain.spread.variance,
        freedom: gain.spread.freedom,
        serial_inflation: gain.serial,
        wander_variance: 0.0,
    });
    let half_range = 3.0 * response.map_or(noise, |response| noise.hypot(response.signal / response.stretch));
    v2::GaugeModel {
        fault: None,
        values: SensorProfile {
            resolution: quantisation.resolution,
            tie_probability: quantisation.tie_chance,
            low: intercept - half_range,
            high: intercept + half_range,
        },
        intercept,
        coefficients: Vec::from_fn(conditions.len(), get_slope),
        covariance,
        loading: loadings[0].to_stored(),
        noise,
        innovation: response.map_or(noise, |response| response.innovation / freedoms[0].sqrt()),
        gain,
        max_block_squares,
        watches_gain: old.watches_gain && gain.is_some(),
        has_unknown_load: old.is_blind[index],
        level: level.map(migrate_level),
    }
}
