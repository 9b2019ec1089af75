//! The level chart: has a gauge's mean residual jumped, or drifted too far from the baseline?

use std::ops::Range;

use super::comparison::Comparison;
use super::engine::Engine;
use super::state::{Excursion, Jump};
use crate::strain::diagnosis::Alarm;
use crate::strain::error::Result;
use crate::strain::parameters::*;
use crate::strain::regression::model::{ANCHOR_COUNT, GaugeModel, LevelSample};

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Returns the mean of `get_value` over the second of `sides` less that over the first, which may be empty.
fn compute_difference(sides: [&[&LevelSample]; 2], get_value: impl Fn(&LevelSample) -> f64) -> f64 {
    let [before, after] = [
        sides[0].iter().map(|sample| get_value(sample)).sum::<f64>(),
        sides[1].iter().map(|sample| get_value(sample)).sum(),
    ];
    (after - before) / sides[1].len() as f64
}

/// Returns the largest standard deviation in excess of the baseline's that the gauge at `index` has in `samples`.
fn find_scatter(samples: &[&LevelSample], index: usize) -> f64 {
    samples.iter().map(|sample| sample.excess_scatter[index]).fold(0.0, f64::max).sqrt()
}

impl Engine {
    /// Compares each gauge's level in the anchors at `after` with that in as many at `before`, or with the baseline's
    /// if there are none. The limits are at least `scatter_factor` times the excess scatter.
    fn compare_levels(
        &mut self,
        before: &[usize],
        after: &[usize],
        scatter_factor: f64,
    ) -> Result<Comparison> {
        let (model, is_jump) = (&self.model, !before.is_empty());
        let samples: Vec<&LevelSample> =
            before.iter().chain(after).map(|&index| &self.state.anchors[index].0).collect();
        let sides: [&[&LevelSample]; 2] = samples.split_at(before.len()).into();
        let mut changes = Vec::from_fn(model.gauges.len(), |index| {
            let origin = model.gauges[index].level.map(|level| if is_jump { 0.0 } else { level.chart.level });
            compute_difference(sides, |sample| sample.levels.0[index]) - origin.unwrap_or(f64::NAN)
        });
        self.level_reference.select_gauges(&|index| !changes[index].is_nan(), &self.is_alarmed);
        let projection = &self.level_reference.projection;
        let scores = (model.level_factor_count > 0)
            .then(|| projection.scores(&changes))
            .transpose()?
            .unwrap_or_default();
        let factors = &scores[..model.level_factor_count];
        let terms =
            Vec::from_fn(model.design.terms.len(), |k| compute_difference(sides, |sample| sample.terms[k]));
        let baseline_end = model.anchors.last().filter(|_| !is_jump).map_or(0.0, |anchor| anchor.time);
        let elapsed = (compute_difference(sides, |sample| sample.time) - baseline_end).max(0.0);

        let factor_squares = dot(factors, factors);
        let mut limits = vec![f64::INFINITY; changes.len()];
        for (index, gauge) in model.gauges.iter().enumerate() {
            let Some(level) = &gauge.level else { continue };
            let (common, freedom) = (dot(&level.loading.mix, factors), projection.freedoms()[index]);
            let [_, jump_sigmas, drift_sigmas] = self.critical_values[index];
            let (variance, sigmas) = match is_jump {
                true => (level.chart.difference_variance(elapsed, after.len()), jump_sigmas),
                false => (level.chart.prediction_variance(elapsed), drift_sigmas),
            };
            let project = |(k, term): (usize, &f64)| term * dot(&gauge.covariance[k * terms.len()..], &terms);
            let leverage: f64 = terms.iter().enumerate().map(project).sum();
            let extra: f64 = samples.iter().map(|sample| sample.extra_variances[index]).sum();
            let variance = variance / freedom
                + gauge.noise.powi(2) * leverage.max(0.0)
                + level.loading_variance * factor_squares
                + extra / (after.len() as f64).powi(2);

            let instability = GAIN_STABILITY * (common + dot(&gauge.coefficients, &terms)).abs();
            let mut floor = instability.max(1.5 * gauge.values.resolution);
            if model.block_rows > 1 {
                floor = floor
                    .max(gauge.noise * MIN_LEVEL_SIGMAS[usize::from(gauge.watches_gain)])
                    .max(scatter_factor * find_scatter(&samples, index))
                    .max(f64::from(is_jump) * COMMON_JUMP_TOLERANCE * common.abs());
            }
            changes[index] = (changes[index] - common) / freedom;
            limits[index] = (sigmas * variance.sqrt() + level.chart.trend * elapsed / freedom).max(floor);
        }
        let mut comparison = Comparison::new(changes, limits, 0.0);
        if comparison.has_signal(&self.is_alarmed) {
            comparison.isolate_changes(&self.level_reference, &|_, _| 1.0)?;
            if model.block_rows == 1 {
                // At a static test's highest loads a crack's field is significant in most gauges, so only the isolated changes show its peak.
                comparison = Comparison::new(comparison.changes, comparison.limits, 0.0);
            }
        }
        Ok(comparison)
    }

    /// Tests `sample`, the block that covers `rows`, and returns its comparison with the baseline.
    pub fn chart_levels(&mut self, sample: LevelSample, rows: &Range<usize>) -> Result<Comparison> {
        let time = sample.time;
        if self.state.anchors.len() > ANCHOR_COUNT {
            self.state.anchors.pop_front();
        }
        self.state.anchors.push_back((sample, rows.clone()));
        let drift = self.compare_levels(&[], &[self.state.anchors.len() - 1], SCATTER_FACTOR)?;
        self.chart_drift(&drift, time, rows);
        if self.state.anchors.len() > ANCHOR_COUNT {
            self.chart_jumps(&drift, time, rows)?;
        }
        let min_duration = MIN_DRIFT_DURATION * self.model.baseline_rows as f64;
        for (index, change) in drift.changes.iter().enumerate().filter(|(_, change)| !change.is_nan()) {
            let jump = &mut self.state.gauges[index].jump;
            jump.take_if(|jump| (change - jump.origin) / jump.size < 0.5);
            if let Some(jump) = jump.take_if(|jump| time - jump.start_time >= min_duration) {
                self.state.record_alarm(index, jump.alarm);
            }
        }
        Ok(drift)
    }

    fn chart_drift(&mut self, drift: &Comparison, time: f64, rows: &Range<usize>) {
        let is_by_row = self.model.block_rows == 1;
        let min_duration = MIN_DRIFT_DURATION * self.model.baseline_rows as f64;
        for index in 0..drift.changes.len() {
            let GaugeModel { values, watches_gain, .. } = &self.model.gauges[index];
            let min_drift = (values.high - values.low) * MIN_DRIFT[usize::from(*watches_gain)];
            let ratio = drift.changes[index]
                / if is_by_row { drift.limits[index] } else { drift.limits[index].max(min_drift) };
            self.record_ratio(index, ratio);
            let gauge = &mut self.state.gauges[index];
            if self.is_alarmed[index] || drift.changes[index].is_nan() {
                continue;
            }
            match gauge.excursion {
                Some(open) if ratio * open.ratio.signum() > (0.25 * open.ratio.abs()).clamp(0.5, 1.0) => {
                    if time - open.start_time >= min_duration
                        && (is_by_row || rows.start > open.alarm.row + 1)
                    {
                        self.resolve_excursion(index, open.alarm, drift, rows.end);
                    }
                }
                ended => {
                    if let Some(spike) = ended.filter(|ended| is_by_row && ended.ratio.abs() > 2.0) {
                        gauge.record_spike(spike.alarm.row);
                    }
                    let alarm = Alarm { row: rows.end - 1, onset_row: rows.start, is_jump: false };
                    gauge.excursion =
                        (ratio.abs() > 1.0).then_some(Excursion { alarm, start_time: time, ratio });
                }
            }
        }
    }

    fn resolve_excursion(&mut self, index: usize, alarm: Alarm, drift: &Comparison, end: usize) {
        let mut signals = vec![index];
        self.retain_local(&mut signals, drift, alarm.onset_row..end);
        signals.into_iter().for_each(|index| self.state.record_alarm(index, alarm));
    }

    /// Compares the latest two blocks with the two before the block that precedes them, which may hold the step.
    fn chart_jumps(&mut self, drift: &Comparison, time: f64, rows: &Range<usize>) -> Result<()> {
        let jumps = self.compare_levels(&[0, 1], &[3, 4], SCATTER_FACTOR)?;
        self.record_ratios(&jumps);
        let ((middle, skipped), (_, first)) = (&self.state.anchors[2], &self.state.anchors[3]);
        let onset_row = if self.model.block_rows > 1 { skipped.start } else { first.start };
        let (alarm, start_time) =
            (Alarm { row: first.end.saturating_sub(1), onset_row, is_jump: true }, middle.time);
        let mut signals = jumps.find_signals(&self.is_alarmed);
        if !signals.is_empty() && !first.is_empty() && rows.end - first.start >= self.model.block_rows {
            let outer = self.compare_levels(&[0], &[4], SCATTER_FACTOR)?.changes;
            let inner = self.compare_levels(&[1], &[3], SCATTER_FACTOR)?.changes;
            signals.retain(|&index| {
                ((outer[index] - inner[index]) / jumps.changes[index]).abs() <= MAX_JUMP_SLOPE
            });
            self.retain_local(&mut signals, &jumps, onset_row..rows.end);
            for index in signals {
                let samples = [0, 1, 3, 4].map(|position| &self.state.anchors[position].0);
                // One row has no scatter that would show a transient.
                if self.model.block_rows > 1
                    && jumps.changes[index].abs() > CLEAN_JUMP_FACTOR * find_scatter(&samples, index)
                {
                    self.state.record_alarm(index, alarm);
                }
                self.open_jump(index, jumps.changes[index], drift, alarm, start_time);
            }
        }
        if jumps.changes.iter().any(|change| change.is_nan()) {
            // After a gap, a gauge is compared with its previous reading.
            let previous =
                self.state.gauges.iter().map(|gauge| gauge.level.map_or(f64::NAN, |level| level.0));
            let steps = drift.changes.iter().zip(previous).map(|(change, previous)| change - previous);
            let steps = Comparison::new(steps.collect(), drift.limits.clone(), 0.0);
            let mut signals = steps.find_signals(&self.is_alarmed);
            signals.retain(|&index| jumps.changes[index].is_nan());
            self.retain_local(&mut signals, &steps, rows.clone());
            let alarm = Alarm { row: rows.end - 1, onset_row: rows.start, is_jump: true };
            signals
                .into_iter()
                .for_each(|index| self.open_jump(index, steps.changes[index], drift, alarm, time));
        }
        Ok(())
    }

    /// Starts to time a jump of `size`, unless it leads back towards the baseline.
    fn open_jump(&mut self, index: usize, size: f64, drift: &Comparison, alarm: Alarm, start_time: f64) {
        let origin = drift.changes[index] - size;
        if drift.changes[index].abs() > origin.abs() {
            self.state.gauges[index].jump.get_or_insert(Jump { alarm, start_time, origin, size });
        }
    }

    /// Resolves the changes in the last blocks of a record that ends at `end`.
    pub fn resolve_open_signals(&mut self, end: usize) -> Result<()> {
        self.refresh_alarm_flags();
        let (count, is_by_row) = (self.state.anchors.len(), self.model.block_rows == 1);
        let before = [count.saturating_sub(ANCHOR_COUNT)];
        let comparison = self.compare_levels(if is_by_row { &[] } else { &before }, &[count - 1], 0.0)?;
        for index in comparison.find_signals(&self.is_alarmed) {
            match self.state.gauges[index].excursion {
                // A static test often ends with the load step at which the part cracks.
                Some(open) if is_by_row => self.resolve_excursion(index, open.alarm, &comparison, end),
                _ => self.state.gauges[index].is_unconfirmed = true,
            }
        }
        Ok(())
    }
}
