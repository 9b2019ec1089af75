//! The gain chart: has a gauge's response to the load changed?
//!
//! A window is a vector of sums over its blocks: their weight, three [`SlopeSums`] fields per gauge, a tolerance per
//! condition and factor, and the products of the loads and factors.

use std::ops::Range;

use spc::{SlopeSums, Term};

use super::comparison::Comparison;
use super::engine::Engine;
use crate::strain::diagnosis::Alarm;
use crate::strain::error::Result;
use crate::strain::parameters::*;
use crate::strain::regression::model::Model;
use crate::strain::regression::summary::Summary;

/// Returns the length of a window.
pub(super) fn count_sums(model: &Model) -> usize {
    let factor_count = model.factor_scales.len();
    let driver_count = if factor_count > 0 { model.design.immediate_count + factor_count } else { 0 };
    1 + 3 * model.gauges.len() + model.design.inputs.len() + factor_count + driver_count.pow(2)
}

/// Returns the window of one block.
pub(super) fn collect_sums(model: &Model, summary: &Summary) -> Vec<f64> {
    let (loads, temperatures) = model.design.inputs.split_at(model.design.immediate_count);
    // Several thermometers measure one cause, so their tolerances average in the root sum of squares.
    let is_thermal =
        !model.uses_load() || model.design.terms.iter().any(|term| matches!(term, Term::Product(..)));
    let per_kelvin = GAIN_TOLERANCE_PER_KELVIN[usize::from(is_thermal)] / (temperatures.len() as f64).sqrt();
    let rates = loads.iter().map(|_| GAIN_TOLERANCE_PER_LOAD);
    let rates = rates.chain(temperatures.iter().map(|input| per_kelvin * input.scale));
    let rates = rates.chain(model.factor_scales.iter().map(|scale| GAIN_TOLERANCE_PER_LOAD / scale));
    let means = summary.sample.terms[..model.design.inputs.len()].iter().chain(&summary.factor_means);
    let mut sums = Vec::with_capacity(count_sums(model));
    sums.push(summary.weight);
    let gains = summary.gauges.iter().map(|gauge| gauge.gain);
    sums.extend(gains.flat_map(|gain| [gain.xx, gain.xy, gain.xy_variance]));
    sums.extend(rates.zip(means).map(|(rate, mean)| summary.weight * rate * mean));
    sums.extend(&summary.driver_products);
    sums
}

fn get_slope_sums(window: &[f64], index: usize) -> SlopeSums {
    let [xx, xy, xy_variance] = [1, 2, 3].map(|offset| window[3 * index + offset]);
    SlopeSums { xx, xy, xy_variance }
}

/// Returns the change of gain that the distance of `window` from the baseline's conditions could explain.
pub(super) fn compute_tolerance(model: &Model, window: &[f64]) -> f64 {
    let count = model.design.inputs.len() + model.factor_scales.len();
    let sums = &window[1 + 3 * model.gauges.len()..][..count];
    sums.iter().map(|sum| (sum / window[0]).powi(2)).sum::<f64>().sqrt()
}

impl Engine {
    fn compute_gain_change(&self, window: &[f64], index: usize) -> f64 {
        self.model.gauges[index].gain.map_or(f64::NAN, |chart| chart.deviation(get_slope_sums(window, index)))
    }

    /// Compares each gauge's gain in `window` with the baseline's.
    fn compare_gains(&self, window: &[f64]) -> Result<Comparison> {
        let (model, tolerance) = (&self.model, compute_tolerance(&self.model, window));
        let floor = GAIN_STABILITY * (1 + model.factor_scales.len()) as f64;
        let limits = Vec::from_fn(model.gauges.len(), |index| {
            let (gauge, mut sums) = (&model.gauges[index], get_slope_sums(window, index));
            if gauge.gain.is_none() || sums.xx <= 0.0 {
                return f64::INFINITY;
            }
            let excess = (sums.xy_variance / sums.xx - 1.5 * gauge.innovation.powi(2)).max(0.0);
            sums.xy_variance += MISFIT_VARIANCE_FACTOR * excess * sums.xx;
            let limit = gauge.compute_gain_limit(Some(sums), self.critical_values[index][0]);
            (limit.powi(2) + tolerance.powi(2)).sqrt().max(floor)
        });
        let changes = Vec::from_fn(limits.len(), |index| self.compute_gain_change(window, index));
        let mut comparison = Comparison::new(changes, limits, MAX_COMMON_GAIN);
        if !comparison.has_signal(&self.is_alarmed) {
            return Ok(comparison);
        }
        let driver_count = model.design.immediate_count + model.factor_scales.len();
        let products = window.rchunks(driver_count.max(1)).take(driver_count).rev();
        let get_slopes = |index: usize| model.gauges[index].iter_slopes(model.design.immediate_count);
        comparison.isolate_changes(&self.row_reference, &|a, b| {
            let project = |row: &[f64]| get_slopes(b).zip(row).map(|(slope, sum)| slope * sum).sum::<f64>();
            get_slopes(a).zip(products.clone()).map(|(slope, row)| slope * project(row)).sum()
        })?;

        let mut sorted: Vec<f64> = comparison.changes.iter().copied().filter(|gain| !gain.is_nan()).collect();
        sorted.sort_by(f64::total_cmp);
        if sorted.len() > 2 {
            // The change that three quarters of the gauges share widens the limits in its direction.
            let common = 0_f64.clamp(sorted[sorted.len() / 4], sorted[sorted.len() - 1 - sorted.len() / 4]);
            for (limit, change) in comparison.limits.iter_mut().zip(&comparison.changes) {
                let shared = f64::from(change * common > 0.0) * common.abs().min(MAX_COMMON_GAIN);
                *limit = (*limit + shared).max((2.0 * shared).min(MAX_COMMON_GAIN));
            }
        }
        Ok(comparison)
    }

    /// Tests the windows that end with `block`, which covers `rows`.
    pub fn chart_gains(&mut self, block: Vec<f64>, rows: &Range<usize>) -> Result<()> {
        for index in self.compare_gains(&block)?.find_signals(&self.is_alarmed) {
            self.state.gauges[index].is_unconfirmed = true;
        }
        self.state.twin_sums.iter_mut().zip(&block).for_each(|(total, sum)| *total += sum);
        let mut window = Vec::new();
        for halves in self.state.windows.push(block)? {
            window.clear();
            window.extend(halves[0].iter().zip(&halves[1]).map(|(a, b)| a + b));
            let comparison = self.compare_gains(&window)?;
            self.record_ratios(&comparison);
            let mut signals = comparison.find_signals(&self.is_alarmed);
            signals.retain(|&index| {
                let (sign, [of_other, of_limit]) = (comparison.changes[index].signum(), MIN_HALF_FRACTIONS);
                let [a, b] = halves.each_ref().map(|half| sign * self.compute_gain_change(half, index));
                [a, b]
                    .iter()
                    .all(|&half| half > (of_other * a.max(b)).max(of_limit * comparison.limits[index]))
            });
            let length = (window[0] as usize).saturating_mul(self.model.block_rows);
            let onset_row = rows.end.saturating_sub(length).max(self.state.first_row);
            self.retain_local(&mut signals, &comparison, onset_row..rows.end);
            for index in signals {
                let twin = self.row_reference.find_twin(index, self.is_alarmed.len());
                for index in [index].into_iter().chain(twin) {
                    self.state.record_alarm(index, Alarm { row: rows.end - 1, onset_row, is_jump: false });
                    self.state.gauges[index].is_twin |= twin.is_some();
                }
                twin.iter().for_each(|_| self.state.twin_sums.resize(window.len(), 0.0));
            }
        }
        Ok(())
    }

    /// Withdraws the alarm of a twin if the rows since show that the other's change explains both.
    pub fn resolve_twins(&mut self) -> Result<()> {
        if self.state.twin_sums.first().is_some_and(|&block_count| block_count >= MIN_TWIN_BLOCKS) {
            let (gauges, is_excluded) = (&self.state.gauges, self.list_exclusions());
            self.row_reference.select_gauges(&|index| gauges[index].fault.is_none(), &is_excluded);
            self.is_alarmed = is_excluded;
            let signals = self.compare_gains(&self.state.twin_sums)?.find_signals(&self.is_alarmed);
            let twins = signals
                .iter()
                .filter_map(|&index| self.row_reference.find_twin(index, self.is_alarmed.len()));
            for twin in twins.filter(|twin| !signals.contains(twin)) {
                let gauge = &mut self.state.gauges[twin];
                gauge.is_unconfirmed |= gauge.alarm.take_if(|_| gauge.is_twin).is_some();
            }
        }
        Ok(())
    }
}
