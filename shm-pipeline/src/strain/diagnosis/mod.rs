//! Explains the alarms: which gauges belong together, where and when their change began, and what form it has.

mod course;
pub(super) mod critical;
pub(super) mod history;
pub(super) mod location;

use super::error::Result;
use super::parameters::{GAIN_STABILITY, MIN_LEVEL_SIGMAS, NEIGHBOUR_NOISE};
use super::regression::model::{ANCHOR_COUNT, LevelModel, Model};
use super::result::{Change, Crack, Level, Pattern, Quantity};
use crate::stored_keys::store_keys;
use course::Course;
use critical::Residuals;
use history::{History, Trace};
use location::Map;

/// The standard errors at which a change of gain is established, once a gauge has alarmed.
const GAIN_SIGMAS: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Alarm {
    /// The last row of the first block that showed the change.
    pub row: usize,
    /// The first of the rows that showed it.
    pub onset_row: usize,
    /// The level is measured from the blocks just before, and not from the baseline.
    pub is_jump: bool,
}
store_keys!(Alarm => row, onset_row, is_jump);

impl Alarm {
    /// Returns the last of the rows that first showed the change. Later ones, as in a window's second half, confirm it.
    pub fn find_evidence_row(&self, block_rows: usize) -> usize {
        let block_end = self.onset_row.saturating_add(block_rows.saturating_sub(1));
        if self.is_jump { self.row } else { self.onset_row.midpoint(self.row).max(block_end).min(self.row) }
    }
}

pub(super) struct GaugeEvidence<'a> {
    pub alarm: Option<Alarm>,
    pub is_faulty: bool,
    pub residuals: &'a Residuals,
}

pub(super) struct Findings {
    /// Each alarmed gauge's change at the end of the record.
    pub changes: Vec<Option<Change>>,
    pub cracks: Vec<Crack>,
    pub other_changes: Vec<Crack>,
}

/// Measures changes from `history`, since an alarm.
#[derive(Clone, Copy)]
struct Since<'a> {
    model: &'a Model,
    history: &'a History,
    alarm: Alarm,
}

impl Since<'_> {
    fn find_entry(&self, row: usize) -> usize {
        self.history.entries.partition_point(|entry| entry.rows.end <= row)
    }

    fn sum_traces(&self, index: usize) -> Trace {
        // The first block of a window or of a jump may precede the change.
        let start = self.find_entry(self.alarm.onset_row.midpoint(self.alarm.row));
        self.history.sum_traces(index, start..self.history.entries.len())
    }

    /// Returns a function from the gauge's traces to its change.
    fn build_estimator(&self, index: usize, quantity: Quantity) -> impl Fn(&Trace) -> f64 {
        let onset = if self.alarm.is_jump { self.find_entry(self.alarm.onset_row) } else { 0 };
        let zero = self.history.sum_traces(index, onset.saturating_sub(ANCHOR_COUNT)..onset).level_change();
        let chart = self.model.gauges[index].gain;
        move |trace| match quantity {
            Quantity::Gain => chart.map_or(f64::NAN, |chart| chart.deviation(trace.gain)),
            Quantity::Level => trace.level_change() - if zero.is_nan() { 0.0 } else { zero },
        }
    }

    fn measure_change(&self, index: usize, quantity: Quantity) -> f64 {
        self.build_estimator(index, quantity)(&self.sum_traces(index))
    }

    /// Returns the change in a form that is comparable between gauges.
    fn measure_relative_change(&self, index: usize, quantity: Quantity) -> f64 {
        let scale = self.model.gauges[index]
            .level
            .filter(|_| quantity == Quantity::Level)
            .map_or(1.0, |level| level.scale);
        self.measure_change(index, quantity) / scale
    }

    /// Returns the standard error of the change of the gauge at `index`.
    fn compute_standard_error(&self, index: usize, quantity: Quantity) -> Option<f64> {
        let gauge = &self.model.gauges[index];
        let end = self.history.entries.last().map_or(0, |entry| entry.rows.end);
        let row_count = end.saturating_sub(self.alarm.onset_row).max(1) as f64;
        let block_count = (row_count / self.model.block_rows as f64).max(1.0);
        match quantity {
            Quantity::Gain => gauge.gain.map(|chart| chart.standard_error(self.sum_traces(index).gain)),
            Quantity::Level => gauge.level.map(|LevelModel { chart, .. }| {
                (chart.level_variance
                    + chart.noise_variance / block_count
                    + chart.walk_variance * row_count / 3.0)
                    .sqrt()
            }),
        }
    }

    fn compute_gain_limit(&self, index: usize) -> f64 {
        self.model.gauges[index].compute_gain_limit(Some(self.sum_traces(index).gain), GAIN_SIGMAS)
    }

    /// Returns the change of the gauge at `index` in each entry of the history, and its segmentation.
    fn trace_course(&self, index: usize, quantity: Quantity) -> Result<(Vec<Level>, Course)> {
        let (Self { model, history, .. }, estimate_change) = (self, self.build_estimator(index, quantity));
        let points = history.entries.iter().map(|entry| Level {
            from_row: entry.rows.start,
            to_row: entry.rows.end - 1,
            change: estimate_change(&entry.traces[index]),
        });
        let series: Vec<Level> = points.filter(|point| point.change.is_finite()).collect();
        let gauge = &model.gauges[index];
        let (min_variance, min_step) = match (quantity, gauge.gain) {
            (Quantity::Gain, Some(chart)) => {
                let total = history.sum_traces(index, 0..history.entries.len()).gain;
                (
                    chart.dispersion * total.xy_variance / total.xx / total.xx * series.len() as f64,
                    GAIN_STABILITY,
                )
            }
            _ if model.block_rows == 1 => (gauge.noise.powi(2), 1.5 * gauge.values.resolution),
            _ => (
                gauge.level.map_or(0.0, |level| level.chart.difference_variance(model.block_rows as f64, 1)),
                MIN_LEVEL_SIGMAS[0] * gauge.noise,
            ),
        };
        let course = course::segment_series(&series, min_variance, min_step, model.block_rows > 1)?;
        Ok((series, course))
    }
}

pub(super) fn diagnose_alarms(
    model: &Model,
    history: &History,
    gauges: &[GaugeEvidence],
    map: Option<&Map>,
) -> Result<Findings> {
    let since = |index: usize| gauges[index].alarm.map(|alarm| Since { model, history, alarm });
    let mut changes = Vec::from_fn(gauges.len(), |index| {
        let since = since(index)?;
        let of = if since.measure_change(index, Quantity::Gain).abs() > since.compute_gain_limit(index) {
            Quantity::Gain
        } else {
            Quantity::Level
        };
        Some(Change { of, by: since.measure_change(index, of) })
    });
    // All are ranked on one scale: gain, if it has changed anywhere.
    let ranked_by = if changes.iter().flatten().any(|change| change.of == Quantity::Gain) {
        Quantity::Gain
    } else {
        Quantity::Level
    };
    let measure_size =
        |index: usize| Some((index, since(index)?.measure_relative_change(index, ranked_by).abs().max(0.0)));
    let mut alarmed: Vec<(usize, f64)> = (0..gauges.len()).filter_map(measure_size).collect();
    alarmed.sort_by(|a, b| b.1.total_cmp(&a.1));

    let mut cracks: Vec<Crack> = Vec::new();
    for group in map.map_or_else(
        || alarmed.iter().map(|&(index, _)| vec![index]).collect(),
        |map| map.group_gauges(&alarmed),
    ) {
        let Some((since, change)) = since(group[0]).zip(changes[group[0]]) else { continue };
        let crack = describe_group(since, group, change, gauges, map)?;
        // Without positions, gauges that change at the same time are the only sign of one source.
        let is_simultaneous = |other: &&mut Crack| {
            let first_alarm_row = gauges[other.gauges[0]].alarm.map_or(0, |alarm| alarm.row);
            let margin =
                2 * (model.compute_block_rows(first_alarm_row.saturating_sub(history.find_first_row())) - 1);
            crack.began_row <= first_alarm_row + margin
                && (other.is_ramp || other.began_row <= since.alarm.row + margin)
                || (other.is_ramp && crack.is_ramp)
        };
        match cracks.iter_mut().find(is_simultaneous).filter(|_| map.is_none()) {
            Some(other) => other.gauges.extend(crack.gauges),
            None => cracks.push(crack),
        }
    }
    for (index, change) in changes.iter_mut().enumerate() {
        if let Some((since, change)) = since(index).zip(change.as_mut()) {
            change.by = since.trace_course(index, change.of)?.1.final_change.unwrap_or(change.by);
        }
    }
    cracks.sort_by_key(|crack| crack.began_row);
    let (cracks, other_changes) = cracks.into_iter().partition(|crack| crack.pattern == Pattern::Crack);
    Ok(Findings { changes, cracks, other_changes })
}

/// Describes `group`, whose first gauge has the largest change, `change`.
fn describe_group(
    since: Since,
    group: Vec<usize>,
    change: Change,
    gauges: &[GaugeEvidence],
    map: Option<&Map>,
) -> Result<Crack> {
    let (Since { model, history, alarm }, peak, quantity) = (since, group[0], change.of);
    let (gauge, (series, course)) = (&model.gauges[peak], since.trace_course(peak, quantity)?);
    let began_row = course.began_row.map_or(alarm.onset_row, |row| row.min(alarm.row));

    let peak_change = since.measure_relative_change(peak, quantity);
    let measure_neighbour = |index: usize| {
        let ([sigmas, fraction], change) = (NEIGHBOUR_NOISE, since.measure_relative_change(index, quantity));
        let is_noise = |error: f64| since.measure_change(index, quantity).abs() < sigmas * error;
        if gauges[index].is_faulty && index != peak {
            f64::NAN
        } else if change.abs() < fraction * peak_change.abs()
            && since.compute_standard_error(index, quantity).is_some_and(is_noise)
        {
            0.0
        } else {
            change
        }
    };
    let field = Vec::from_fn(map.map_or(0, |_| gauges.len()), measure_neighbour);
    // A crack changes the static strain and the response to load in about the same proportion.
    let is_offset = quantity == Quantity::Level
        && gauge.watches_gain
        && change.by.abs() > 2.0 * since.compute_gain_limit(peak) * gauge.values.magnitude();
    let pattern = match map {
        _ if is_offset => Pattern::Offset,
        Some(map) if map.is_widespread(peak, &field) => Pattern::Widespread,
        _ => Pattern::Crack,
    };
    let (critical_rows, residuals) = gauges[peak].residuals.find_critical_rows(history.find_first_row())?;
    let Course { tree, levels, is_ramp, .. } = course;
    let region = map.map(|map| map.locate_source(peak, &field));
    Ok(Crack {
        gauges: group,
        pattern,
        region,
        began_row,
        quantity,
        series,
        tree,
        levels,
        is_ramp,
        critical_rows,
        residuals,
    })
}
