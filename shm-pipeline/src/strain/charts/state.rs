//! What a monitor knows after its latest complete block.

use std::collections::VecDeque;
use std::ops::Range;

use spc::{DyadicWindows, Moments, Predictors, SensorScreen, SlopeSums};

use crate::stored_keys::store_keys;
use crate::strain::diagnosis::Alarm;
use crate::strain::diagnosis::critical::Residuals;
use crate::strain::diagnosis::history::History;
use crate::strain::parameters::MAX_HISTORY_LENGTH;
use crate::strain::regression::model::{LevelSample, Model};
use crate::strain::result::{Event, Fault, FaultKind, Reason, Unassessed};

#[derive(Clone, Debug)]
pub(super) struct MonitorState {
    pub first_row: usize,
    pub block_count: usize,
    pub design: Predictors,
    /// The latest blocks and their rows, oldest first. Those of the baseline have no rows.
    pub anchors: VecDeque<(LevelSample, Range<usize>)>,
    pub windows: DyadicWindows,
    /// The sums of the window since twins first alarmed; empty before.
    pub twin_sums: Vec<f64>,
    pub gauges: Vec<GaugeState>,
    pub history: History,
    pub unassessed: Vec<Unassessed>,
    /// The events that `push` has yet to return.
    pub events: Vec<Event>,
}
store_keys! {
    MonitorState => first_row, block_count, design, anchors, windows, twin_sums, gauges, history, unassessed,
    events
}

#[derive(Clone, Debug, Default)]
pub(super) struct GaugeState {
    pub moments: Moments,
    pub screen: SensorScreen,
    pub residuals: Residuals,
    pub alarm: Option<Alarm>,
    pub fault: Option<Fault>,
    /// A fault that the latest blocks suggest, and their count.
    pub suspected_fault: Option<(Fault, usize)>,
    /// The row of the first spike, and the number of blocks with one.
    pub spikes: Option<(usize, usize)>,
    /// A level beyond its limit that has not lasted long enough for an alarm.
    pub excursion: Option<Excursion>,
    /// A jump that has not lasted long enough for an alarm.
    pub jump: Option<Jump>,
    /// It alarmed together with a twin, and only one of them may have changed.
    pub is_twin: bool,
    /// The latest block ends with a change that only later rows can confirm.
    pub is_unconfirmed: bool,
    pub has_pattern_change: bool,
    /// Why the latest block with readings could not clear the gauge.
    pub obstacle: Option<Reason>,
    /// The rows before this one are cleared.
    pub cleared_end: usize,
    /// The end of the latest block with a reading.
    pub read_end: usize,
    /// The gain's sums since `cleared_end`, and since the first row.
    pub uncleared_gain: SlopeSums,
    pub total_gain: SlopeSums,
    /// The latest change of level since the baseline, and its limit.
    pub level: Option<(f64, f64)>,
}
store_keys! {
    GaugeState => moments, screen, residuals, alarm, fault, suspected_fault, spikes, excursion, jump, is_twin,
    is_unconfirmed, has_pattern_change, obstacle, cleared_end, read_end, uncleared_gain, total_gain, level
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Excursion {
    pub alarm: Alarm,
    pub start_time: f64,
    /// The first block's change over its limit.
    pub ratio: f64,
}
store_keys!(Excursion => alarm, start_time, ratio);

#[derive(Clone, Copy, Debug)]
pub(super) struct Jump {
    pub alarm: Alarm,
    pub start_time: f64,
    /// The change since the baseline before the jump.
    pub origin: f64,
    pub size: f64,
}
store_keys!(Jump => alarm, start_time, origin, size);

impl GaugeState {
    pub fn new(first_row: usize) -> Self {
        Self { cleared_end: first_row, read_end: first_row, ..Self::default() }
    }

    pub fn record_spike(&mut self, row: usize) {
        self.spikes.get_or_insert((row, 0)).1 += 1;
    }
}

impl MonitorState {
    pub fn record_alarm(&mut self, index: usize, alarm: Alarm) {
        let gauge = &mut self.gauges[index];
        if gauge.alarm.is_none() && gauge.fault.is_none() {
            (gauge.alarm, gauge.excursion) = (Some(alarm), None);
            self.events.push(Event::Alarm { gauge: index, row: alarm.row });
        }
    }

    /// Records `fault`, and withdraws an alarm unless rows before the fault already showed the change.
    pub fn record_fault(&mut self, index: usize, fault: Fault, block_rows: usize) {
        let gauge = &mut self.gauges[index];
        if gauge.fault.is_none() {
            // Only a run of equal readings dates a fault exactly. Any other may have begun in the previous block.
            let is_exact = fault.kind == FaultKind::Stuck
                || (fault.kind == FaultKind::Dead
                    && gauge.suspected_fault.is_none_or(|(suspect, _)| suspect != fault));
            let first_row = fault.row.saturating_sub(if is_exact { 0 } else { block_rows.saturating_sub(1) });
            gauge.alarm.take_if(|alarm| first_row <= alarm.find_evidence_row(block_rows));
            (gauge.fault, gauge.excursion) = (Some(fault), None);
            self.events.push(Event::Fault { gauge: index, fault });
        }
    }

    /// Records that `rows` of the gauge at `index` were not assessed. Past the list's capacity, ranges are joined.
    pub fn record_unassessed(&mut self, index: usize, rows: Range<usize>, reason: Reason) {
        if rows.is_empty() {
            return;
        }
        let is_full = self.unassessed.len() >= MAX_HISTORY_LENGTH;
        match self.unassessed.iter_mut().rfind(|range| range.reason == reason) {
            Some(range) if is_full || rows.start <= range.to_row.saturating_add(1) => {
                (range.from_row, range.to_row) =
                    (range.from_row.min(rows.start), range.to_row.max(rows.end - 1));
                if let Err(position) = range.gauges.binary_search(&index) {
                    range.gauges.insert(position, index);
                }
            }
            _ => self.unassessed.push(Unassessed {
                from_row: rows.start,
                to_row: rows.end - 1,
                reason,
                gauges: vec![index],
            }),
        }
    }

    /// Returns whether the gauge at `index` is cleared in a record that ends at `end`, and records why not.
    pub fn resolve_gauge(&mut self, model: &Model, index: usize, end: usize) -> bool {
        let latest_read_end = self.gauges.iter().map(|gauge| gauge.read_end).max().unwrap_or(end);
        let block_rows = model.compute_block_rows(end - self.first_row);
        let GaugeState {
            alarm,
            fault,
            cleared_end,
            read_end,
            obstacle,
            is_unconfirmed,
            excursion,
            jump,
            has_pattern_change,
            ..
        } = self.gauges[index];
        let is_stale = |row: usize, now: usize, timeout: usize| {
            now.saturating_sub(row) > timeout || (row == self.first_row && now > row)
        };
        let timeout = 2 * block_rows;
        let open_alarm = jump.map(|jump| jump.alarm).or(excursion.map(|excursion| excursion.alarm));
        if alarm.is_some() || fault.is_some() {
            return false;
        }
        if is_stale(read_end, latest_read_end, timeout) {
            self.record_fault(index, Fault { kind: FaultKind::Dead, row: read_end }, block_rows);
        } else if has_pattern_change || obstacle.is_some() || is_stale(read_end, end, timeout) {
        } else if is_unconfirmed || open_alarm.is_some() {
            let last_start = self.anchors.back().map_or(end, |(_, rows)| rows.start);
            self.record_unassessed(
                index,
                open_alarm.map_or(last_start, |alarm| alarm.onset_row)..end,
                Reason::Unconfirmed,
            );
        } else if is_stale(cleared_end, end, timeout.max(model.baseline_rows / 2)) {
            self.record_unassessed(index, cleared_end..end, Reason::Idle);
        } else {
            return end > self.first_row;
        }
        false
    }
}
