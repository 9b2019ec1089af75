//! Reads the selected channels of one file, and cuts them into records.

use std::path::Path;

use anyhow::{Result, ensure};
use shm_pipeline::ultrasonic::Acquisition;

use super::channels::{ChannelGroup, ChannelSelection};
use crate::input::{Axis, Inputs, Recording, Table, is_standard_input};

/// One pass over a file, and the samples that it has given but no record holds yet.
struct Stream<'a> {
    recording: Recording<'a>,
    /// The number of channels that the recording interleaves.
    channel_count: usize,
    pending: Vec<f64>,
    is_finished: bool,
}

impl Stream<'_> {
    fn count_pending(&self) -> usize {
        self.pending.len() / self.channel_count
    }

    /// Appends the samples from `start` of each channel to `record`, padded with NaN to `length`.
    fn copy_channels(&self, start: usize, length: usize, record: &mut Vec<f64>) {
        for channel in 0..self.channel_count {
            let end = record.len() + length;
            let samples = self.pending.get(start * self.channel_count + channel..).unwrap_or_default();
            match self.channel_count {
                1 => record.extend_from_slice(&samples[..length.min(samples.len())]),
                step => record
                    .extend((0..length.min(samples.len().div_ceil(step))).map(|index| samples[index * step])),
            }
            record.resize(end, f64::NAN);
        }
    }
}

/// A record holds its channels one after another.
pub struct RecordReader<'a> {
    streams: Vec<Stream<'a>>,
}

impl<'a> RecordReader<'a> {
    /// `open_table` is the file at `path`, if it is open already.
    pub fn open(
        inputs: &'a Inputs,
        path: &Path,
        selection: &ChannelSelection,
        mut open_table: Option<Table<'a>>,
    ) -> Result<Self> {
        let mut streams = Vec::new();
        let mut add_stream = |recording, channel_count| {
            streams.push(Stream { recording, channel_count, pending: Vec::new(), is_finished: false })
        };
        for ChannelGroup { sheet, columns } in &selection.0 {
            let columns: Vec<&str> = columns.iter().map(String::as_str).collect();
            if inputs.is_table(path)? {
                let table = open_table
                    .take()
                    .map_or_else(|| inputs.open_table_in_sheet(path, sheet.as_deref()), Ok)?;
                add_stream(table.into_interleaved_recording(&columns)?, columns.len().max(1));
            } else {
                ensure!(
                    columns.len() <= 1 || !is_standard_input(path),
                    "raw samples on standard input have one channel"
                );
                for index in 0..columns.len().max(1) {
                    add_stream(inputs.open_recording(path, columns.get(index).copied())?, 1);
                }
            }
        }
        ensure!(!streams.is_empty(), "{} has no sheet with a table", path.display());
        let row_length = streams[0].recording.record_len;
        ensure!(
            streams.iter().all(|stream| stream.recording.record_len == row_length),
            "the channels of {} have different shapes; select channels of one shape with --channel",
            path.display()
        );
        Ok(Self { streams })
    }

    /// Returns the acquisition of each sheet or array. The first is that of the first channel.
    pub fn list_acquisitions(&self) -> Vec<Acquisition> {
        let get_acquisition = |Stream { recording, .. }: &Stream| Acquisition {
            channel: recording.channel.clone(),
            sample_interval: recording.axis.as_ref().map(|axis| axis.step),
            interval_unit: recording.axis.as_ref().and_then(|axis| axis.unit.clone()),
            sample_unit: recording.unit.clone(),
        };
        self.streams.iter().map(get_acquisition).collect()
    }

    pub fn axis(&self) -> Option<&Axis> {
        self.streams[0].recording.axis.as_ref()
    }

    /// The length of each record, if the file is a matrix with a record per row.
    pub fn row_length(&self) -> Option<usize> {
        self.streams[0].recording.record_len
    }

    /// Returns the most samples that a channel has pending.
    pub fn count_pending(&self) -> usize {
        self.streams.iter().map(Stream::count_pending).max().unwrap_or(0)
    }

    /// Reads one chunk of the channel that is furthest behind. Returns `false` at the end of every channel.
    pub fn read_chunk(&mut self) -> Result<bool> {
        let unfinished = self.streams.iter_mut().filter(|stream| !stream.is_finished);
        let Some(stream) = unfinished.min_by_key(|stream| stream.count_pending()) else { return Ok(false) };
        match stream.recording.next_samples()? {
            Some(chunk) if stream.pending.is_empty() => stream.pending = chunk,
            Some(chunk) => stream.pending.extend_from_slice(&chunk),
            None => stream.is_finished = true,
        }
        Ok(true)
    }

    /// Removes and returns the pending records of `length` samples. A channel that has ended gives NaN.
    pub fn take_records(&mut self, length: usize) -> Vec<Vec<f64>> {
        let unfinished = self.streams.iter().filter(|stream| !stream.is_finished);
        let count = unfinished.map(Stream::count_pending).min().unwrap_or(self.count_pending()) / length;
        let channel_count: usize = self.streams.iter().map(|stream| stream.channel_count).sum();
        let records = Vec::from_fn(count, |index| {
            let mut record = Vec::with_capacity(channel_count * length);
            self.streams.iter().for_each(|stream| stream.copy_channels(index * length, length, &mut record));
            record
        });
        for stream in &mut self.streams {
            stream.pending.drain(..stream.pending.len().min(count * length * stream.channel_count));
        }
        records
    }

    /// Reads every record of the file `name`: one, or the rows of a matrix.
    pub fn read_all(mut self, name: &str) -> Result<Vec<Vec<f64>>> {
        while self.read_chunk()? {}
        let length = self.count_pending();
        ensure!(length > 0, "{name} holds no samples");
        Ok(self.take_records(self.row_length().unwrap_or(length)))
    }
}
