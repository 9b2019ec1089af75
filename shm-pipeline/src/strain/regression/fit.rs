//! Fits the regression to a healthy baseline.

use std::ops::Range;

use spc::{FactorModel, Moments, PredictorBlock, Predictors, SensorProfile, SensorScreen};

use super::fit_charts::{fit_gain_charts, fit_level_charts};
use super::model::{ANCHOR_COUNT, GaugeModel, Model};
use super::summary::{Summary, Workspace, add_columns};
use crate::parallel::{each, try_each};
use crate::strain::error::{Error, Result};
use crate::strain::faults::readings::{compute_run_significance, list_faults};
use crate::strain::faults::residuals::{attribute_spikes, find_outliers};
use crate::strain::input::{Block, Readings, compute_quantile};
use crate::strain::parameters::{
    BLOCK_ROWS, BURST_KURTOSIS, DYNAMIC_FRACTION, FOLD_COUNT, MIN_AUTOCORRELATION, MIN_BLOCK_COUNT,
    SAMPLE_ROWS, UNEXPLAINED_FRACTION,
};
use crate::strain::result::{Fault, FaultKind};

/// A model, and what a monitor of the same record takes over from the baseline.
pub(in crate::strain) struct FittedBaseline {
    pub model: Model,
    /// Of each gauge's readings.
    pub moments: Vec<Moments>,
    /// Each gauge's residuals if a block is one row; otherwise empty.
    pub residuals: Vec<Vec<f64>>,
}

/// Evenly spaced blocks of the baseline, concatenated.
struct Sample {
    gauges: Vec<Vec<f64>>,
    /// One column per candidate term.
    terms: Vec<Vec<f64>>,
    /// The rows of each block in those columns.
    blocks: Vec<Range<usize>>,
}

pub(in crate::strain) fn fit_baseline(baseline: &Readings, alpha: f64) -> Result<FittedBaseline> {
    baseline.validate()?;
    let (row_count, needed) = (baseline.rows(), baseline.conditions().count() + 2);
    (row_count >= needed).ok_or(Error::TooFew { needed, found: row_count })?;
    // Longer blocks hold more of a slow load's variation; more blocks estimate their scatter better.
    let block_rows = (2 * row_count.isqrt()).min(row_count / MIN_BLOCK_COUNT).min(*BLOCK_ROWS.end());
    let block_rows = if BLOCK_ROWS.contains(&block_rows) { block_rows } else { 1 };
    // The first block takes the remainder, so that the last ends with the baseline.
    let find_boundary =
        |index: usize| if index == 0 { 0 } else { row_count % block_rows + index * block_rows };
    let blocks: Vec<Range<usize>> =
        (0..row_count / block_rows).map(|index| find_boundary(index)..find_boundary(index + 1)).collect();

    let (candidates, inputs) = prepare_inputs(baseline)?;
    let mut sample = Sample::new(baseline, &inputs, &blocks, candidates.clone())?;
    let values: Vec<SensorProfile> = each(&sample.gauges, |column| SensorProfile::new(column));
    let mut model = Model {
        alpha,
        baseline_rows: row_count,
        block_rows,
        design: candidates.clone(),
        autocorrelation: 0.0,
        factor_scales: Vec::new(),
        level_factor_count: 0,
        anchors: Vec::new(),
        gauges: Vec::new(),
    };
    let has_spikes = sample.fit_regression(&mut model, &values)?;
    let (faults, moments) = screen_baseline(baseline, &blocks, &model);
    if has_spikes || faults.iter().any(Option::is_some) {
        sample
            .gauges
            .iter_mut()
            .zip(&faults)
            .filter(|(_, fault)| fault.is_some())
            .for_each(|(column, _)| column.fill(f64::NAN));
        model.design = candidates;
        sample.fit_regression(&mut model, &values)?;
        model.gauges.iter_mut().zip(faults).for_each(|(gauge, fault)| gauge.fault = fault);
    }

    let mut summaries = summarise_baseline(baseline, &inputs, &blocks, &mut model)?;
    summaries.iter_mut().for_each(|summary| summary.sample.time -= model.design.elapsed);
    model.design.elapsed = 0.0;
    fit_gain_charts(&mut model, &summaries)?;
    let residuals = fit_level_charts(&mut model, &summaries)?;
    model.anchors = summaries
        .drain(summaries.len().saturating_sub(ANCHOR_COUNT)..)
        .map(|summary| summary.sample)
        .collect();
    Ok(FittedBaseline { model, moments, residuals })
}

/// Returns each gauge's first fault in the baseline, and the moments of its readings.
fn screen_baseline(
    baseline: &Readings,
    blocks: &[Range<usize>],
    model: &Model,
) -> (Vec<Option<Fault>>, Vec<Moments>) {
    let count = model.gauges.len();
    let screen_gauge = |&index: &usize| {
        let (mut screen, mut moments, mut block) =
            (SensorScreen::default(), Moments::new(), Block::new(1, 0, 0));
        let readings = Readings::new([baseline.gauges[index]]);
        let screen_block = |rows: &Range<usize>| {
            block.reset(rows.start);
            block.extend(&readings, rows.clone());
            moments.merge(&Moments::of(&block.gauges[0].0));
            let significance = compute_run_significance(rows.end, count);
            screen.check(&model.gauges[index].values, &block.gauges[0].0, rows.start, significance)
        };
        (Vec::from_iter(blocks.iter().map(screen_block)), moments)
    };
    let (statuses, moments): (Vec<_>, Vec<_>) =
        each(&Vec::from_iter(0..count), screen_gauge).into_iter().unzip();
    let mut faults = vec![None; count];
    for block in 0..blocks.len() {
        for (index, fault) in list_faults(&Vec::from_iter(statuses.iter().map(|gauge| gauge[block]))) {
            faults[index].get_or_insert(fault);
        }
    }
    let step_counts =
        model.gauges.iter().map(|gauge| (gauge.values.high - gauge.values.low) / gauge.values.resolution);
    let others_vary = compute_quantile(step_counts, 0.5) > 10.0;
    for (fault, moments) in faults.iter_mut().zip(&moments) {
        if others_vary && (moments.count() == 0 || (moments.count() > 2 && moments.variance() == Ok(0.0))) {
            *fault = Some(Fault { kind: FaultKind::Dead, row: 0 });
        }
    }
    (faults, moments)
}

/// Returns the statistics of every block, and advances `model.design` to the end of the baseline.
fn summarise_baseline(
    baseline: &Readings,
    inputs: &Block,
    blocks: &[Range<usize>],
    model: &mut Model,
) -> Result<Vec<Summary>> {
    let jobs = blocks.iter().map(|rows| Ok((rows, inputs.advance_design(&mut model.design, rows.clone())?)));
    let jobs = jobs.collect::<Result<Vec<_>>>()?;
    let [factors, _] = model.build_factor_models()?;
    let projection =
        factors.projection(|index| model.gauges.get(index).is_none_or(|gauge| gauge.fault.is_none()));
    let summarise_chunk = |jobs: &&[(&Range<usize>, PredictorBlock)]| {
        let (mut workspace, mut block) = (Workspace::default(), Block::new(model.gauges.len(), 0, 0));
        let summarise = |(rows, regressors): &(&Range<usize>, PredictorBlock)| {
            block.reset(rows.start);
            block.extend(baseline, (*rows).clone());
            let faulty =
                block.gauges.iter_mut().zip(&model.gauges).filter(|(_, gauge)| gauge.fault.is_some());
            faulty.for_each(|(column, _)| column.0.fill(f64::NAN));
            workspace.summarise_block(model, &projection, &block.gauges, regressors)
        };
        jobs.iter().map(summarise).collect::<Result<Vec<_>>>()
    };
    Ok(try_each(&Vec::from_iter(jobs.chunks(16)), summarise_chunk)?.into_iter().flatten().collect())
}

/// Returns the candidate terms, and a copy of the loads, temperatures and times of `baseline` without their glitches.
fn prepare_inputs(baseline: &Readings) -> Result<(Predictors, Block)> {
    let mut inputs = Block::new(0, baseline.conditions().count(), 0);
    inputs.extend(baseline, 0..baseline.rows());
    let mut design = Predictors::new(&inputs.slice_conditions(..), baseline.loads.len(), &inputs.times.0)?;
    if baseline.rows() < FOLD_COUNT * BLOCK_ROWS.start() {
        design.terms.truncate(design.inputs.len());
    }
    for (column, input) in inputs.conditions.iter_mut().zip(&design.inputs) {
        // One glitch would flatten every slope.
        let limit = 10.0 * (input.high - input.low) * input.scale;
        let is_glitch = |value: &&mut f64| limit > 0.0 && (**value - input.centre).abs() > limit;
        column.0.iter_mut().filter(is_glitch).for_each(|value| *value = f64::NAN);
    }
    Ok((design, inputs))
}

impl Sample {
    fn new(
        baseline: &Readings,
        inputs: &Block,
        blocks: &[Range<usize>],
        mut design: Predictors,
    ) -> Result<Self> {
        let stride = baseline.rows().div_ceil(SAMPLE_ROWS[0]).min(blocks.len() / MIN_BLOCK_COUNT).max(1);
        let (mut readings, mut ranges) = (Block::new(baseline.gauges.len(), 0, 0), Vec::new());
        let mut terms = vec![Vec::new(); design.terms.len()];
        for (index, rows) in blocks.iter().enumerate() {
            let columns = inputs.advance_design(&mut design, rows.clone())?.columns;
            if index % stride == stride / 2 {
                ranges.push(readings.len()..readings.len() + rows.len());
                readings.extend(baseline, rows.clone());
                terms.iter_mut().zip(columns).for_each(|(column, values)| column.extend(values));
            }
        }
        let gauges = readings.gauges.into_iter().map(|column| column.0).collect();
        Ok(Self { gauges, terms, blocks: ranges })
    }

    /// Selects among the terms of `model.design`, and fits `model.gauges` but for their charts.
    ///
    /// Returns whether it found spikes, which it then removes from the sample.
    fn fit_regression(&mut self, model: &mut Model, values: &[SensorProfile]) -> Result<bool> {
        let fold_count = if model.baseline_rows >= FOLD_COUNT * BLOCK_ROWS.start() { FOLD_COUNT } else { 1 };
        let [candidates, responses] =
            [&self.terms, &self.gauges].map(|columns| columns.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let selected = match model.design.inputs.len() {
            count if count == candidates.len() => (0..count).collect(),
            count => spc::select_columns(&candidates, &responses, count, fold_count)?,
        };
        model.design.terms = selected.iter().map(|&index| model.design.terms[index]).collect();
        let terms: Vec<Vec<f64>> = selected.iter().map(|&index| self.terms[index].clone()).collect();
        let columns: Vec<&[f64]> = terms.iter().map(Vec::as_slice).collect();

        let stride = responses[0].len().div_ceil(SAMPLE_ROWS[1]);
        let fit_gauge = |&(readings, values): &(&[f64], SensorProfile)| -> Result<(GaugeModel, Vec<f64>)> {
            let fit = spc::blocked_fit(&columns, readings, fold_count)?;
            let mut residuals = readings.to_vec();
            add_columns(&mut residuals, fit.coefficients.iter().map(|slope| -slope), &terms);
            let intercept = Moments::of(&residuals).mean().unwrap_or(0.0);
            self.centre_blocks(&mut residuals);
            let noise = fit.variance.sqrt().max(values.resolution / 12_f64.sqrt());
            let gauge = GaugeModel {
                fault: None,
                values,
                intercept,
                coefficients: fit.coefficients,
                covariance: fit.unscaled_covariance,
                loading: FactorModel::independent(1).loadings()[0],
                noise,
                innovation: noise,
                gain: None,
                max_block_squares: f64::MAX,
                watches_gain: false,
                has_unknown_load: false,
                level: None,
            };
            Ok((gauge, residuals.into_iter().step_by(stride).collect()))
        };
        let residuals: Vec<Vec<f64>>;
        (model.gauges, residuals) =
            try_each(&Vec::from_iter(responses.into_iter().zip(values.iter().copied())), fit_gauge)?
                .into_iter()
                .unzip();
        if model.block_rows == 1 {
            model.gauges.iter_mut().for_each(|gauge| gauge.values.set_noise(gauge.noise));
            return Ok(false);
        }
        fit_factors(model, &residuals)?;
        self.measure_noise(model, &terms)
    }

    fn centre_blocks(&self, column: &mut [f64]) {
        for rows in &self.blocks {
            let mean = Moments::of(&column[rows.clone()]).mean().unwrap_or(0.0);
            column[rows.clone()].iter_mut().for_each(|value| *value -= mean);
        }
    }

    /// Sets the noise of `model.gauges` from the sample's residuals. Returns whether it removed spikes from the sample.
    fn measure_noise(&mut self, model: &mut Model, terms: &[Vec<f64>]) -> Result<bool> {
        let projection = model.build_factor_models()?[0].projection(|index| {
            self.gauges.get(index).is_none_or(|column| column.iter().any(|value| !value.is_nan()))
        });
        let mut workspace = Workspace::default();
        workspace.compute_residuals(model, &projection, &mut self.gauges.iter().map(Vec::as_slice), terms)?;
        workspace.residuals.iter_mut().for_each(|residuals| self.centre_blocks(residuals));
        let autocorrelations =
            workspace.residuals.iter().map(|residuals| spc::autocorrelation(residuals).unwrap_or(f64::NAN));
        let phi = compute_quantile(autocorrelations, 0.5);
        model.autocorrelation = if phi > MIN_AUTOCORRELATION { phi } else { 0.0 };

        let mut outliers = Vec::new();
        for (index, (gauge, residuals)) in model.gauges.iter_mut().zip(&workspace.residuals).enumerate() {
            let compute_std_dev = |phi: f64| {
                let moments = spc::CrossMoments::of_prewhitened(residuals, residuals, phi)?;
                let variance =
                    moments.yy / (moments.count.max(1) as f64 * (1.0 - 1.0 / model.block_rows as f64));
                Ok::<_, Error>(variance.sqrt().max(gauge.values.resolution / 12_f64.sqrt()))
            };
            (gauge.noise, gauge.innovation) =
                (compute_std_dev(0.0)?, compute_std_dev(model.autocorrelation)?);
            gauge.values.set_noise(gauge.noise.min(gauge.innovation));
            let fourth_powers: Vec<f64> =
                residuals.iter().map(|residual| (residual / gauge.noise).powi(2).powi(2)).collect();
            let is_bursty = gauge.noise > gauge.values.resolution
                && Moments::of(&fourth_powers).mean().is_ok_and(|kurtosis| kurtosis > BURST_KURTOSIS);
            let is_dynamic =
                !model.factor_scales.is_empty() && gauge.noise > DYNAMIC_FRACTION * gauge.intercept.abs();
            gauge.has_unknown_load = is_bursty || is_dynamic;
            if is_bursty {
                outliers.extend(find_outliers(
                    index,
                    &workspace.responses[index],
                    residuals,
                    gauge.values.resolution,
                    gauge.noise,
                ));
            }
        }
        let spikes = attribute_spikes(&outliers, model.gauges.len(), !model.factor_scales.is_empty());
        for column in &mut self.gauges {
            spikes.iter().for_each(|&(row, _)| column[row] = f64::NAN);
        }
        Ok(!spikes.is_empty())
    }
}

/// Fits the factors that the gauges' `residuals` share, unless the logged loads explain every gauge well.
fn fit_factors(model: &mut Model, residuals: &[Vec<f64>]) -> Result<()> {
    let load_count = model.design.immediate_count;
    let is_explained = |gauge: &GaugeModel| {
        gauge.noise.powi(2)
            < UNEXPLAINED_FRACTION.powi(2)
                * gauge.coefficients[..load_count].iter().map(|slope| slope * slope).sum::<f64>()
    };
    model.factor_scales.clear();
    // Two gauges cannot show which of them changed, and with a logged load they need not.
    if load_count == 0 || (model.gauges.len() > 2 && !model.gauges.iter().all(is_explained)) {
        let min_noises: Vec<f64> =
            model.gauges.iter().map(|gauge| gauge.values.resolution / 12_f64.sqrt()).collect();
        let factors = spc::factor_analysis(residuals, residuals[0].len() / 2, &min_noises)?;
        model.factor_scales = vec![1.0; factors.count()];
        model.gauges.iter_mut().zip(factors.loadings()).for_each(|(gauge, &loading)| gauge.loading = loading);
    }
    Ok(())
}
