//! Selects a channel and its axis among the columns of a table.

use anyhow::{Result, bail};

use super::axis::Axis;
use super::recording::Recording;
use crate::input::column_names::is_axis_name;
use crate::input::{
    Batch, Column, Kind, Selection, Table, Values, get_seconds_per_unit, list_names, to_name_key,
};

/// A table with no names and at least this many columns holds a record per row.
const MIN_MATRIX_COLUMN_COUNT: usize = 32;

impl<'a> Table<'a> {
    /// Reads the table as a waveform, for a caller that opened it to check whether it is an index.
    ///
    /// # Errors
    /// If `channel` does not identify exactly one numeric column.
    pub fn into_recording(self, channel: Option<&str>) -> Result<Recording<'a>> {
        self.into_interleaved_recording(channel.as_slice())
    }

    /// As [`into_recording`](Self::into_recording) for the first of `channels`, with the samples of all of them
    /// interleaved row by row.
    ///
    /// # Errors
    /// If a name does not identify exactly one column.
    pub fn into_interleaved_recording(self, channels: &[&str]) -> Result<Recording<'a>> {
        let (columns, channel) = (self.columns(), channels.first().copied());
        let signal_index =
            if channel.is_none() && self.is_matrix() { None } else { Some(self.find_channel(channel)?) };
        // If there are several time columns, each precedes its channels.
        let fitted_axis = signal_index.and_then(|signal| {
            let nearest_first = (0..signal).rev().chain(signal + 1..columns.len());
            nearest_first.filter(|&index| self.is_axis(index)).find_map(|index| fit_axis(&columns[index]))
        });
        let axis = Axis::select(fitted_axis, self.sample_interval());
        let signal = signal_index.map(|index| columns[index].clone());
        let record_len = signal.is_none().then_some(columns.len());
        let mut numbers = signal_index.map_or_else(|| (0..columns.len()).collect(), |index| vec![index]);
        for name in channels.iter().skip(1) {
            numbers.push(self.require(name)?);
        }

        let source = self.source().to_owned();
        let mut rows = self.select(Selection { numbers, values: Values::Samples, ..Selection::default() })?;
        let chunks =
            std::iter::from_fn(move || rows.next_batch().map(|batch| batch.map(interleave)).transpose());
        let mut recording = Recording::from_located_chunks(source, Box::new(chunks));
        (recording.axis, recording.record_len) = (axis, record_len);
        if let Some(signal) = signal {
            (recording.channel, recording.unit) = (signal.is_named.then_some(signal.name), signal.unit);
        }
        Ok(recording)
    }

    /// Lists the numeric columns other than the axis, or none if the table is a matrix of records.
    pub fn list_channels(&self) -> Vec<String> {
        let indices = if self.is_matrix() { Vec::new() } else { self.list_signals(Kind::Number) };
        indices.into_iter().map(|index| self.columns()[index].name.clone()).collect()
    }

    fn is_matrix(&self) -> bool {
        self.columns().len() >= MIN_MATRIX_COLUMN_COUNT
            && self.columns().iter().all(|column| !column.is_named)
    }

    fn list_signals(&self, kind: Kind) -> Vec<usize> {
        (0..self.columns().len())
            .filter(|&index| self.columns()[index].kind == kind && !self.is_axis(index))
            .collect()
    }

    fn find_channel(&self, name: Option<&str>) -> Result<usize> {
        if let Some(name) = name {
            return self.require(name);
        }
        let columns = self.columns();
        if matches!(columns, [only] if !only.kind.is_time() && to_name_key(&only.name) != "time") {
            return Ok(0);
        }
        match (&self.list_signals(Kind::Number)[..], &self.list_signals(Kind::Text)[..]) {
            // Parsing a text column reports its first invalid cell.
            ([only], _) | ([], [only]) => Ok(*only),
            ([], _) => bail!("{} has no column of samples; its columns are {}", self.source(), self.names()),
            (signals, _) => bail!(
                "{} has several channels; choose one with --channel: {}",
                self.source(),
                list_names(signals.iter().map(|&index| columns[index].name.as_str()))
            ),
        }
    }

    /// Whether a column is an axis: by its name or unit, or as a first column that rises in uniform steps.
    fn is_axis(&self, index: usize) -> bool {
        let column = &self.columns()[index];
        let has_time_unit = column.unit.as_deref().and_then(get_seconds_per_unit).is_some();
        let is_uniform = |axis: Axis| {
            let steps = column.preview.array_windows().map(|[a, b]| b - a);
            steps.filter(|step| !step.is_nan()).all(|step| (step / axis.step - 1.0).abs() < 0.5)
        };
        column.kind.is_time()
            || has_time_unit
            || is_axis_name(column.alias.as_ref().filter(|_| column.is_named).unwrap_or(&column.name))
            || (index == 0 && fit_axis(column).is_some_and(is_uniform))
    }
}

fn fit_axis(column: &Column) -> Option<Axis> {
    let name = if column.is_named { &column.name } else { "time" };
    Axis::fit(name, column.unit.as_deref(), &column.preview, column.kind.is_time())
}

/// Returns the values of `batch` in row-major order.
fn interleave(mut batch: Batch) -> Vec<f64> {
    let column_count = batch.numbers.len();
    if column_count == 1 {
        return batch.numbers.swap_remove(0);
    }
    let mut samples = vec![0.0; batch.len() * column_count];
    for (index, column) in batch.numbers.iter().enumerate() {
        samples[index..]
            .iter_mut()
            .step_by(column_count)
            .zip(column)
            .for_each(|(sample, value)| *sample = *value);
    }
    samples
}
