//! The time of each row of a log, in bounded memory.

use anyhow::{Result, bail};

use crate::input::{Kind, TimeAxis};
use crate::output::{format_count, format_time};

/// The maximum number of stored times. In a longer log, the other rows' times are interpolated.
const MAX_TIME_COUNT: usize = 1 << 16;
/// The maximum number of times that a state keeps.
const MAX_KNOT_COUNT: usize = 1024;
const SECONDS_PER_HALF_DAY: f64 = 43_200.0;

/// Counts a log's rows, stores a decimated copy of their times, and checks their order.
#[derive(Clone)]
pub struct RowTimes {
    /// `None` when the log has no time column.
    pub axis: Option<TimeAxis>,
    /// The number of rows in earlier runs, and some of those rows with their times.
    first_row: usize,
    earlier_times: Vec<(usize, f64)>,
    /// The time of every `stride`-th row from `first_row` on.
    times: Vec<f64>,
    stride: usize,
    pub row_count: usize,
    last_time: f64,
    is_at_file_start: bool,
    /// The number of rows whose time is earlier than the previous row's in the same file.
    reversal_count: usize,
    /// The file and line of the first.
    first_reversal: (String, u64),
}

impl RowTimes {
    pub(super) fn new(axis: Option<TimeAxis>, first_row: usize, earlier_times: Vec<(usize, f64)>) -> Self {
        Self {
            axis,
            first_row,
            earlier_times,
            times: Vec::new(),
            stride: 1,
            row_count: first_row,
            last_time: f64::NAN,
            is_at_file_start: true,
            reversal_count: 0,
            first_reversal: (String::new(), 0),
        }
    }

    pub(super) fn start_file(&mut self) {
        self.is_at_file_start = true;
    }

    /// Records the rows of `columns`, the last of which holds the times if the log has any.
    ///
    /// `lines` ends with the last row's line in `source`. The order of rows that it does not cover is not checked.
    pub fn add_rows(&mut self, columns: &[Vec<f64>], source: &str, lines: &[u64]) {
        let (Some(times), offset) = (columns.last(), self.row_count - self.first_row) else { return };
        self.row_count += times.len();
        let Some(axis) = &self.axis else { return };
        let count = times.len().min(lines.len());
        let rows = times[times.len() - count..].iter().zip(&lines[lines.len() - count..]);
        for (&time, &line) in rows.filter(|(time, _)| !time.is_nan()) {
            let passes_midnight = axis.kind == Kind::Clock && self.last_time - time > SECONDS_PER_HALF_DAY;
            if time < self.last_time && !passes_midnight && !self.is_at_file_start {
                if self.reversal_count == 0 {
                    self.first_reversal = (source.to_owned(), line);
                }
                self.reversal_count += 1;
            }
            (self.last_time, self.is_at_file_start) = (time, false);
        }
        self.last_time = times.last().copied().filter(|time| !time.is_nan()).unwrap_or(self.last_time);
        while let Some(&time) = times.get(self.times.len() * self.stride - offset) {
            self.times.push(time);
            if self.times.len() == MAX_TIME_COUNT {
                self.times = self.times.iter().step_by(2).copied().collect();
                self.stride *= 2;
            }
        }
    }

    /// Fails if time decreases in over 1% of the rows, once 1,000 rows are read or the log `is_complete`.
    ///
    /// Occasional clock corrections are normal. Beyond that, the first rows may not be the earliest.
    pub(super) fn validate_order(&self, is_complete: bool) -> Result<()> {
        // One clock change counts against the whole log, and a file in the wrong order against this run's rows.
        let row_count = self.row_count - if self.reversal_count > 1 { self.first_row } else { 0 };
        if let Some(TimeAxis { name, .. }) = &self.axis
            && self.reversal_count * 100 > row_count
            && (is_complete || row_count >= 1000)
        {
            let (source, line) = &self.first_reversal;
            bail!("{source}, line {line}: \"{name}\" goes backwards; sort the rows, the earliest first");
        }
        Ok(())
    }

    /// Returns the time of `row` as a number, a timestamp string or null.
    pub fn to_json(&self, row: usize) -> serde_json::Value {
        self.axis
            .as_ref()
            .zip(self.interpolate_time(row))
            .map_or_default(|(axis, time)| axis.format_timestamp(time).map_or(time.into(), Into::into))
    }

    /// Returns `row 12`, followed by its time if it has one.
    pub fn describe_row(&self, row: usize) -> String {
        let time = self.interpolate_time(row).map_or_default(|time| format!(" ({})", self.format_time(time)));
        format!("row {row}{time}")
    }

    pub fn format_time(&self, time: f64) -> String {
        self.axis.as_ref().map_or_default(|axis| format_time(axis, time))
    }

    /// Returns a warning if time ever decreased.
    pub fn describe_reversals(&self) -> Option<String> {
        let name = &self.axis.as_ref().filter(|_| self.reversal_count > 0)?.name;
        let (times, (source, line)) = (format_count(self.reversal_count, "time"), &self.first_reversal);
        Some(format!(
            "\"{name}\" goes backwards {times}, first on line {line} of {source}; the rows were taken in file order"
        ))
    }

    pub fn interpolate_time(&self, row: usize) -> Option<f64> {
        let knots = match row.checked_sub(self.first_row) {
            Some(offset) => {
                let get_knot =
                    |index: usize| Some((self.first_row + index * self.stride, *self.times.get(index)?));
                let index = offset / self.stride;
                [get_knot(index)?, get_knot(index + 1).unwrap_or((self.row_count - 1, self.last_time))]
            }
            None => {
                let index = self.earlier_times.partition_point(|knot| knot.0 <= row).checked_sub(1)?;
                [
                    self.earlier_times[index],
                    *self.earlier_times.get(index + 1).unwrap_or(&self.earlier_times[index]),
                ]
            }
        };
        Some(interpolate(knots, row)).filter(|time| time.is_finite())
    }

    /// Returns a bounded list of rows with their times, between which the other times are best interpolated.
    ///
    /// It is exact for a log with a steady interval and some gaps.
    pub(super) fn list_knots(&self) -> Vec<(usize, f64)> {
        let current_knots =
            self.times.iter().enumerate().map(|(index, &time)| (self.first_row + index * self.stride, time));
        let last = (self.stride > 1).then(|| (self.row_count - 1, self.last_time));
        let measure_error = |[a, b, c]: [(usize, f64); 3]| (interpolate([a, c], b.0) - b.1).abs();
        let mut knots: Vec<(usize, f64)> = Vec::new();
        for knot in self
            .earlier_times
            .iter()
            .copied()
            .chain(current_knots)
            .chain(last)
            .filter(|knot| knot.1.is_finite())
        {
            if let [.., a, b] = knots[..]
                && (b.0 == knot.0 || measure_error([a, b, knot]) == 0.0)
            {
                knots.pop();
            }
            knots.push(knot);
        }
        while knots.len() > MAX_KNOT_COUNT {
            // Of each pair among the older knots, keep the one that interpolation would miss by more.
            let latest = knots.split_off((knots.len() - MAX_KNOT_COUNT / 4) / 2 * 2);
            let kept = knots
                .array_windows()
                .step_by(2)
                .map(|&[a, b, c, d]| if measure_error([a, b, c]) > measure_error([b, c, d]) { b } else { c });
            knots = [knots[0]].into_iter().chain(kept).chain(latest).collect();
        }
        knots
    }
}

fn interpolate([(first_row, first_time), (last_row, last_time)]: [(usize, f64); 2], row: usize) -> f64 {
    if row == first_row {
        return first_time;
    }
    first_time + (last_time - first_time) * (row - first_row) as f64 / (last_row as f64 - first_row as f64)
}
