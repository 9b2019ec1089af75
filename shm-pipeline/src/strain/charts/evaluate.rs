//! Passes one block through the fault screen, the regression and the charts.

use std::ops::Range;

use spc::{CrossMoments, Moments, SlopeSums};

use super::engine::Engine;
use super::gain::{collect_sums, compute_tolerance};
use crate::strain::diagnosis::history::Trace;
use crate::strain::error::Result;
use crate::strain::faults::conditions::{is_contradicted, is_frozen};
use crate::strain::faults::readings::{compute_run_significance, convert_status, list_faults};
use crate::strain::faults::residuals::find_suspects;
use crate::strain::input::Block;
use crate::strain::parameters::{FAULT_BLOCKS, LARGE_GAIN_CHANGE, MAX_DRIFT_FACTOR, MIN_DRIFT};
use crate::strain::regression::summary::Summary;
use crate::strain::result::{Fault, Reason};

impl Engine {
    pub fn evaluate_block(&mut self, block: &mut Block) -> Result<()> {
        let significance = self.model.compute_significance(self.state.block_count)?;
        if significance != std::mem::replace(&mut self.significance, significance) {
            self.critical_values = self.model.compute_critical_values(self.state.block_count)?;
        }
        self.state.block_count += 1;
        self.block_rows = self.model.compute_block_rows(block.first_row - self.state.first_row);
        self.refresh_alarm_flags();
        self.ratios.clear();
        self.ratios.resize(self.is_alarmed.len(), f64::NAN);
        let moments = self.screen_readings(block);
        let (rows, is_excluded) = (block.rows(), self.list_exclusions());
        let has_reading = |index: usize| block.gauges[index].0.iter().any(|value| !value.is_nan());
        self.row_reference.select_gauges(&has_reading, &is_excluded);
        let terms = block.advance_design(&mut self.state.design, 0..rows.len())?;
        let projection = &self.row_reference.projection;
        let mut summary = self.workspace.summarise_block(&self.model, projection, &block.gauges, &terms)?;
        // One row has no scatter to screen.
        if self.model.block_rows > 1 {
            self.screen_conditions(block, &mut summary);
            self.screen_residuals(&summary, &moments, &rows);
        }

        let sums = collect_sums(&self.model, &summary);
        let tolerance = compute_tolerance(&self.model, &sums);
        if self.model.block_rows > 1 {
            self.chart_gains(sums, &rows)?;
        }
        let drift = self.chart_levels(summary.sample, &rows)?;
        // A gauge that alarms or fails no longer predicts the others, whose windows still hold its contribution.
        if self.row_reference.factors.count() > 0 && self.list_exclusions() != is_excluded {
            self.state.windows.clear();
        }

        let mut traces = Vec::with_capacity(summary.gauges.len());
        for (index, gauge) in summary.gauges.iter().enumerate() {
            let (change, limit, has_rows) = (drift.changes[index], drift.limits[index], gauge.line.count > 0);
            self.record_residuals(index, &gauge.line, change, block);
            traces.push(Trace::new(gauge.gain, change, if has_rows { self.ratios[index] } else { f64::NAN }));
            let state = &mut self.state.gauges[index];
            state.is_unconfirmed |= gauge.ends_with_outlier;
            state.read_end = if has_rows { rows.end } else { state.read_end };
            match state.alarm.is_none() && state.fault.is_none() {
                true if has_rows => {
                    state.level = (change + limit).is_finite().then_some((change, limit));
                    self.clear_gauge(
                        index,
                        &rows,
                        gauge.gain,
                        tolerance,
                        moments[index].mean().unwrap_or(0.0),
                    );
                }
                true => self.state.record_unassessed(index, rows.clone(), Reason::Gap),
                false => {}
            }
        }
        self.state.history.push(rows, traces);
        Ok(())
    }

    /// Turns the readings of faulty gauges into gaps, and returns the moments that they had.
    fn screen_readings(&mut self, block: &mut Block) -> Vec<Moments> {
        let moments: Vec<Moments> = block.gauges.iter().map(|column| Moments::of(&column.0)).collect();
        let row_count = self.model.baseline_rows + block.rows().end - self.state.first_row;
        let significance = compute_run_significance(row_count, moments.len());
        let statuses = Vec::from_fn(moments.len(), |index| {
            let (gauge, column) = (&mut self.state.gauges[index], &mut block.gauges[index].0);
            gauge.moments.merge(&moments[index]);
            gauge.is_unconfirmed = false;
            gauge.fault.iter().for_each(|_| column.fill(f64::NAN));
            let status =
                gauge.screen.check(&self.model.gauges[index].values, column, block.first_row, significance);
            convert_status(status).iter().for_each(|_| column.fill(f64::NAN));
            status
        });
        for (index, fault) in list_faults(&statuses) {
            self.record_fault(index, fault);
        }
        moments
    }

    /// Sets `stuck_condition`, and turns the levels in `summary` into gaps if the gauges contradict that column.
    ///
    /// A column that was stuck in the previous block remains so until it changes.
    fn screen_conditions(&mut self, block: &Block, summary: &mut Summary) {
        let mut frozen = (0..block.conditions.len()).filter(|&index| is_frozen(&self.model, block, index));
        let contradicted = frozen.clone().find(|&index| is_contradicted(&self.model, summary, index));
        let was_stuck = |&index: &usize| {
            let mut monitored =
                self.state.gauges.iter().filter(|gauge| gauge.alarm.is_none() && gauge.fault.is_none());
            monitored.any(|gauge| gauge.obstacle == Some(Reason::StuckColumn(index)))
        };
        self.stuck_condition = contradicted.or_else(|| frozen.find(was_stuck));
        if contradicted.is_some() {
            summary.sample.levels.0.fill(f64::NAN);
        }
    }

    fn screen_residuals(&mut self, summary: &Summary, moments: &[Moments], rows: &Range<usize>) {
        let (residuals, projection) = (&self.workspace.residuals, &self.row_reference.projection);
        let suspects = match self.stuck_condition {
            Some(_) => Vec::new(),
            None => find_suspects(&summary.gauges, moments, residuals, projection, &self.is_alarmed),
        };
        for index in 0..moments.len() {
            let gauge = &mut self.state.gauges[index];
            if let Some((offset, _)) = summary.spikes.iter().find(|spike| spike.1 == Some(index)) {
                gauge.record_spike(rows.start + offset);
            }
            let previous = gauge.suspected_fault.take();
            if let Some(&(_, kind)) = suspects.iter().find(|suspect| suspect.0 == index) {
                let (fault, count) = previous
                    .filter(|(fault, _)| fault.kind == kind)
                    .unwrap_or((Fault { kind, row: rows.start }, 0));
                gauge.suspected_fault = Some((fault, count + 1));
                if count + 1 == FAULT_BLOCKS {
                    self.record_fault(index, fault);
                }
            }
        }
    }

    fn record_fault(&mut self, index: usize, fault: Fault) {
        self.state.record_fault(index, fault, self.block_rows);
        if self.row_reference.factors.count() > 0 {
            self.state.windows.clear();
        }
    }

    /// Stores the residuals about the block's own `line`, or the row's `change`, for the critical readings.
    fn record_residuals(&mut self, index: usize, line: &CrossMoments, change: f64, block: &Block) {
        let (residuals, slope) = (&mut self.workspace.residuals[index], line.slope());
        let stored = &mut self.state.gauges[index].residuals;
        stored.sample_predictions(block.first_row, &block.gauges[index].0, residuals, change - line.mean_y);
        if self.model.block_rows == 1 {
            residuals[0] = change;
        } else {
            // The block in which the gain changes has large residuals throughout, none of them critical.
            let scale = (1.5 * self.model.gauges[index].noise / line.residual_variance().sqrt()).min(1.0);
            let intercept = line.mean_y - slope * line.mean_x;
            let pairs = residuals.iter_mut().zip(&self.workspace.responses[index]);
            pairs.for_each(|(y, x)| *y = (*y - intercept - slope * x) * scale);
        }
        stored.extend(block.first_row, residuals);
    }

    /// Clears `rows` of the gauge at `index`, or records why not, given the block's `gain`, its `tolerance` and `mean`.
    fn clear_gauge(&mut self, index: usize, rows: &Range<usize>, gain: SlopeSums, tolerance: f64, mean: f64) {
        let (state, gauge) = (&mut self.state.gauges[index], &self.model.gauges[index]);
        let ([gain_sigmas, _, sigmas], age) =
            (self.critical_values[index], self.state.design.elapsed.max(0.0));
        (state.uncleared_gain, state.total_gain) = (state.uncleared_gain + gain, state.total_gain + gain);
        state.obstacle = match (&gauge.level, state.level) {
            _ if let Some(condition) = self.stuck_condition => Some(Reason::StuckColumn(condition)),
            _ if gauge.has_unknown_load => Some(Reason::UnknownLoad),
            _ if gauge.watches_gain && tolerance > LARGE_GAIN_CHANGE => Some(Reason::Extrapolation),
            (_, level) if gauge.watches_gain => level.and_then(|(change, limit)| {
                let min_drift = MIN_DRIFT[0] * (gauge.values.high - gauge.values.low);
                (change.abs() > min_drift.max(MAX_DRIFT_FACTOR * limit)).then_some(Reason::Drift)
            }),
            (None, _) => Some(Reason::NoBaseline),
            (_, None) => Some(Reason::Gap),
            (_, Some((change, limit))) if gauge.excludes_large_change(change, limit, mean - change) => None,
            (Some(level), Some((_, limit))) => Some(if limit > 2.0 * level.chart.limit(age, sigmas) {
                Reason::Extrapolation
            } else {
                Reason::WideLimits
            }),
        };
        if let Some(reason) = state.obstacle {
            self.state.record_unassessed(index, rows.clone(), reason);
        } else if !gauge.watches_gain
            || gauge.compute_gain_limit(Some(state.uncleared_gain), gain_sigmas) <= LARGE_GAIN_CHANGE
        {
            (state.cleared_end, state.uncleared_gain) = (rows.end, SlopeSums::default());
        }
    }
}
