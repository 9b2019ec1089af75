//! Reduces a block of rows to the statistics that the charts use.

use fearless_simd::{Level, dispatch};
use spc::{CrossMoments, Moments, PredictorBlock, Projection, SlopeSums};

use super::model::{LevelSample, Model};
use crate::strain::error::Result;
use crate::strain::faults::residuals::{attribute_spikes, find_outliers};
use crate::strain::input::Series;
use crate::strain::parameters::{MIN_SIGNAL_TO_NOISE, SPIKE_SIGMAS};

/// The statistics of one block.
pub(in crate::strain) struct Summary {
    /// The block's length in the baseline's blocks, and at least 1.
    pub weight: f64,
    pub sample: LevelSample,
    pub factor_means: Vec<f64>,
    /// The row-major sums of products of the prewhitened loads and factors; empty without factors.
    pub driver_products: Vec<f64>,
    pub gauges: Vec<GaugeSummary>,
    /// The rows that held a spike, which the statistics exclude, and the gauge at fault.
    pub spikes: Vec<(usize, Option<usize>)>,
}

#[derive(Clone, Copy, Default)]
pub(in crate::strain) struct GaugeSummary {
    /// The residuals (`y`) against the predicted response (`x`).
    pub line: CrossMoments,
    /// The residuals' standard deviation while the gauge is healthy.
    pub noise: f64,
    /// Zero if the block is idle.
    pub gain: SlopeSums,
    pub ends_with_outlier: bool,
}

/// The columns of the latest block, kept to reuse their memory.
#[derive(Clone, Debug, Default)]
pub(in crate::strain) struct Workspace {
    /// Each gauge's reading less its prediction from the terms and the other gauges, spikes included.
    pub residuals: Vec<Vec<f64>>,
    /// Each gauge's predicted response to the loads and the factors.
    pub responses: Vec<Vec<f64>>,
    factors: Vec<Vec<f64>>,
}

/// Adds `weights[k] * columns[k]` to `target`, for each `k`.
pub(in crate::strain) fn add_columns(
    target: &mut [f64],
    weights: impl IntoIterator<Item = f64>,
    columns: &[Vec<f64>],
) {
    if let [sum] = target {
        return weights.into_iter().zip(columns).for_each(|(weight, column)| *sum += weight * column[0]);
    }
    dispatch!(Level::new(), _simd => for (weight, column) in weights.into_iter().zip(columns) {
        for (sum, value) in target.iter_mut().zip(column) {
            *sum += weight * value;
        }
    });
}

impl Workspace {
    /// Computes the residuals of `readings`, one column per gauge, and returns their statistics.
    pub fn summarise_block(
        &mut self,
        model: &Model,
        projection: &Projection,
        readings: &[Series],
        regressors: &PredictorBlock,
    ) -> Result<Summary> {
        self.compute_residuals(
            model,
            projection,
            &mut readings.iter().map(|column| &column.0[..]),
            &regressors.columns,
        )?;
        let mut gauges = vec![GaugeSummary::default(); readings.len()];
        let mut outliers = Vec::new();
        for (index, (summary, gauge)) in gauges.iter_mut().zip(&model.gauges).enumerate() {
            let (response, residuals) = (&self.responses[index], &self.residuals[index]);
            let (line, noise) =
                (CrossMoments::of(response, residuals)?, gauge.compute_noise(projection, index));
            // A spike needs this sum of squares, and must stand out from the block's own scatter.
            let threshold = (SPIKE_SIGMAS * noise).powi(2).max(line.yy / (line.count as f64 / 12.0).max(4.0));
            if line.yy > threshold + 0.5 * line.count as f64 * noise * noise
                && residuals.iter().fold(false, |any, y| any | ((y - line.mean_y).powi(2) > threshold))
            {
                outliers.extend(find_outliers(index, response, residuals, noise, noise));
                summary.ends_with_outlier = outliers
                    .last()
                    .is_some_and(|last| (last.gauge, last.index + 1) == (index, residuals.len()));
            }
            (summary.line, summary.noise) = (line, noise);
        }
        let spikes = attribute_spikes(&outliers, readings.len(), !self.factors.is_empty());
        let mask_spikes = |column: &[f64]| {
            let mut masked = column.to_vec();
            spikes.iter().for_each(|&(index, _)| masked[index] = f64::NAN);
            masked
        };
        let compute_mean = |column: &Vec<f64>| {
            let masked = (!spikes.is_empty()).then(|| mask_spikes(column));
            Moments::of(masked.as_ref().unwrap_or(column)).mean().unwrap_or(0.0)
        };
        let factor_means: Vec<f64> = self.factors.iter().map(compute_mean).collect();

        let terms = regressors.columns.iter().map(compute_mean).collect();
        let weight = (self.residuals[0].len() / model.block_rows).max(1) as f64;
        let mut sample = LevelSample {
            time: regressors.time,
            terms,
            levels: Series(Vec::with_capacity(readings.len())),
            extra_variances: Vec::with_capacity(readings.len()),
            excess_scatter: Vec::with_capacity(readings.len()),
        };
        for (index, (summary, gauge)) in gauges.iter_mut().zip(&model.gauges).enumerate() {
            let masked = (!spikes.is_empty()).then(|| mask_spikes(&self.residuals[index]));
            let (response, residuals) =
                (&self.responses[index], masked.as_ref().unwrap_or(&self.residuals[index]));
            if masked.is_some() {
                summary.line = CrossMoments::of(response, residuals)?;
            }
            let (line, variance) = (summary.line, summary.noise.powi(2));
            let count = line.count.max(1) as f64;
            let prewhitened = match model.autocorrelation {
                0.0 => line,
                phi => CrossMoments::of_prewhitened(response, residuals, phi)?,
            };
            if prewhitened.count > 3 && line.xx > MIN_SIGNAL_TO_NOISE * count * variance {
                let SlopeSums { xx, xy, xy_variance } =
                    SlopeSums::new(&prewhitened, gauge.innovation.powi(2));
                // A step that all gauges share would otherwise outweigh a whole window.
                let scale = (weight * gauge.max_block_squares / xx).min(1.0);
                summary.gain = SlopeSums { xx: scale * xx, xy: scale * xy, xy_variance: scale * xy_variance };
            }
            let common: f64 =
                gauge.loading.mix.iter().zip(&factor_means).map(|(loading, mean)| loading * mean).sum();
            sample.levels.0.push(if line.count > 0 {
                line.mean_y * projection.freedoms()[index] + common
            } else {
                f64::NAN
            });
            // A lagged temperature differs from the latest one by about half a standard deviation.
            let unobserved: f64 = gauge
                .coefficients
                .iter()
                .zip(&regressors.unobserved)
                .map(|(slope, fraction)| 0.5 * slope.abs() * fraction)
                .sum();
            let missing = (count.recip() - (model.block_rows as f64).recip()).max(0.0);
            sample.extra_variances.push(variance * missing + unobserved * unobserved);
            sample.excess_scatter.push((line.residual_variance() - variance).max(0.0));
        }

        let loads =
            regressors.columns.iter().take(model.design.immediate_count).filter(|_| !self.factors.is_empty());
        let drivers: Vec<Vec<f64>> = loads.chain(&self.factors).map(|column| mask_spikes(column)).collect();
        let mut driver_products = vec![0.0; drivers.len().pow(2)];
        for (a, b) in (0..drivers.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let product = CrossMoments::of_prewhitened(&drivers[a], &drivers[b], model.autocorrelation)?.xy;
            (driver_products[a * drivers.len() + b], driver_products[b * drivers.len() + a]) =
                (product, product);
        }
        Ok(Summary { weight, sample, factor_means, driver_products, gauges, spikes })
    }

    pub fn compute_residuals(
        &mut self,
        model: &Model,
        projection: &Projection,
        readings: &mut dyn Iterator<Item = &[f64]>,
        terms: &[Vec<f64>],
    ) -> Result<()> {
        self.residuals.resize(model.gauges.len(), Vec::new());
        self.responses.resize(model.gauges.len(), Vec::new());
        for ((residuals, gauge), column) in self.residuals.iter_mut().zip(&model.gauges).zip(readings) {
            residuals.clear();
            residuals.extend(column.iter().map(|reading| reading - gauge.intercept));
            add_columns(residuals, gauge.coefficients.iter().map(|slope| -slope), terms);
        }
        if !model.factor_scales.is_empty() {
            let prior = vec![0.0; self.residuals[0].len()];
            let columns: Vec<&Vec<f64>> =
                self.residuals.iter().chain(model.factor_scales.iter().map(|_| &prior)).collect();
            projection.scores_of_columns(&columns, &mut self.factors)?;
        }
        let columns = self.residuals.iter_mut().zip(&mut self.responses);
        for (((residuals, response), gauge), freedom) in columns.zip(&model.gauges).zip(projection.freedoms())
        {
            response.clear();
            response.resize(residuals.len(), 0.0);
            if !self.factors.is_empty() {
                add_columns(response, gauge.loading.mix, &self.factors);
                // Dividing by 1 less the leverage gives the residual of a prediction from the other gauges alone.
                let scale = freedom.recip();
                residuals
                    .iter_mut()
                    .zip(&*response)
                    .for_each(|(residual, common)| *residual = (*residual - common) * scale);
            }
            add_columns(response, gauge.coefficients.iter().copied(), &terms[..model.design.immediate_count]);
        }
        Ok(())
    }
}
