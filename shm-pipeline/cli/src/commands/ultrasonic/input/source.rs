//! One specimen's files, read in batches of records.

use anyhow::{Result, ensure};
use shm_pipeline::ultrasonic::{Acquisition, FlawCount, Label, MonitorState, Specimen};

use super::channels::ChannelSelection;
use super::context::{ReadContext, apply_velocity, check_acquisition};
use super::continuation::Continuation;
use super::record_file::RecordFile;
use super::record_reader::RecordReader;
use crate::input::{Axis, Table, TimeAxis, is_standard_input};
use crate::output::format_count;
use crate::parallel::map_parallel;
use crate::progress::start_progress;
use crate::state::{RecordOrigin, SpecimenProgress};

/// Batches this large keep every core busy, and memory small.
const FILES_PER_BATCH: usize = 32;
const SAMPLES_PER_BATCH: usize = 1 << 18;
/// A tall matrix whose rows are shorter than this may hold its records in columns.
const SHORT_ROW_LENGTH: usize = 256;

/// Receives a source and its next batch of records.
type BatchHandler<'h, 'a> = dyn FnMut(&SpecimenSource<'a>, Vec<Vec<f64>>) -> Result<()> + 'h;

/// The position of an opened file among the records.
#[derive(Clone, Copy)]
struct FileStart {
    first_record: usize,
    has_several_records: bool,
    /// Its leading records that the state had seen.
    seen_count: usize,
}

/// The files of one specimen, and what is known of those read so far.
pub struct SpecimenSource<'a> {
    pub name: String,
    /// An index lists the files, and its column of specimens gave the name.
    pub has_index: bool,
    pub is_named: bool,
    pub time: Option<TimeAxis>,
    /// The unit of the index's crack lengths.
    pub length_unit: Option<String>,
    /// The first record's.
    pub axis: Option<Axis>,
    /// The number of samples in each channel of a record; 0 until it is known.
    pub record_length: usize,
    /// Those of the first file, the first channel's first.
    pub acquisitions: Vec<Acquisition>,
    /// The names of the channels. Empty for a file's only signal.
    pub channels: Vec<String>,
    pub warnings: Vec<String>,
    files: Vec<RecordFile>,
    open_table: Option<Table<'a>>,
    /// One for each file that has been opened.
    file_starts: Vec<FileStart>,
    /// With `--state`, it includes the records of earlier runs.
    record_count: usize,
    continuation: Option<Continuation>,
}

impl<'a> SpecimenSource<'a> {
    pub fn new(
        name: String,
        files: Vec<RecordFile>,
        time: Option<TimeAxis>,
        open_table: Option<Table<'a>>,
    ) -> Self {
        Self {
            name,
            has_index: false,
            is_named: false,
            time,
            length_unit: None,
            axis: None,
            record_length: 0,
            acquisitions: Vec::new(),
            channels: Vec::new(),
            warnings: Vec::new(),
            files,
            open_table,
            file_starts: Vec::new(),
            record_count: 0,
            continuation: None,
        }
    }

    /// Continues from `stored`, or starts the specimen's progress in a state.
    pub fn continue_from(
        &mut self,
        stored: Option<SpecimenProgress>,
        context: &ReadContext,
        checks_order: bool,
    ) -> Result<()> {
        let progress = stored
            .unwrap_or_else(|| SpecimenProgress { name: self.name.clone(), ..SpecimenProgress::default() });
        self.record_count = progress.record_count;
        self.acquisitions = progress.acquisitions.iter().cloned().map(Into::into).collect();
        if self.record_count > 0 {
            self.axis = apply_velocity(progress.axis.clone().map(Into::into), context.velocity, &self.name)?;
        }
        self.continuation = Some(Continuation::new(progress, &mut self.files, self.has_index, checks_order));
        Ok(())
    }

    fn get_progress(&self) -> Option<&SpecimenProgress> {
        Some(&self.continuation.as_ref()?.progress)
    }

    /// The monitor that the last run saved.
    pub fn get_saved_monitor(&self) -> Option<&MonitorState> {
        self.get_progress()?.monitor.as_ref()
    }

    /// Returns the number of records that the state took under earlier baselines.
    pub fn count_earlier_records(&self) -> usize {
        self.get_progress().map_or(0, |progress| progress.earlier_record_count)
    }

    /// Returns what a later run needs to continue `monitor`, whose result may refer to the records at `indices`.
    pub fn save_progress(&self, monitor: &MonitorState, indices: &[usize]) -> Option<SpecimenProgress> {
        let describe = |&index: &usize| RecordOrigin {
            index,
            source: self.format_origin(index),
            time: self.get_label(index).time,
        };
        Some(SpecimenProgress {
            record_count: self.record_count,
            origins: indices.iter().map(describe).collect(),
            acquisitions: self.acquisitions.iter().cloned().map(Into::into).collect(),
            monitor: Some(monitor.clone()),
            ..self.get_progress()?.clone()
        })
    }

    /// Returns the file of `record`, with `#` and its number from 0 when the file holds several.
    pub fn format_origin(&self, record: usize) -> String {
        let Some(file) = self.find_file_index(record) else {
            return self
                .find_earlier_origin(record)
                .map_or("an earlier run".to_owned(), |origin| origin.source.clone());
        };
        let (display_path, start) = (&self.files[file].display_path, self.file_starts[file]);
        match start.has_several_records {
            true => format!("{display_path}#{}", record - start.first_record + start.seen_count),
            false => display_path.clone(),
        }
    }

    pub fn get_label(&self, record: usize) -> Label {
        match self.find_file_index(record) {
            Some(file) => self.files[file].label,
            None => Label {
                time: self.find_earlier_origin(record).and_then(|origin| origin.time),
                ..Label::default()
            },
        }
    }

    fn find_earlier_origin(&self, record: usize) -> Option<&RecordOrigin> {
        self.get_progress()?.origins.iter().find(|origin| origin.index == record)
    }

    /// Returns the name of the directory that holds the first file, unless an index lists the files.
    pub fn find_directory_name(&self) -> Option<String> {
        let path = self.files.first().filter(|_| !self.has_index)?.path.canonicalize().ok()?;
        Some(path.parent()?.file_name()?.to_string_lossy().into_owned())
    }

    /// Resolves the channels that `context` requests on this specimen's first file. Seen files may have been removed.
    pub fn resolve_channels(&self, context: &ReadContext) -> Result<ChannelSelection> {
        let present = self.files.iter().find(|file| context.state_path.is_none() || file.path.exists());
        context.request.resolve(
            context.inputs,
            &present.unwrap_or(&self.files[0]).path,
            self.open_table.as_ref(),
        )
    }

    /// Returns the name of the channel at `index`, if it has one.
    pub fn get_channel_name(&self, index: usize) -> Option<&str> {
        self.channels
            .get(index)
            .or(self.acquisitions.first()?.channel.as_ref())
            .map(|name| name.trim_suffix('!'))
    }

    /// The number of records that have been read.
    pub fn record_count(&self) -> usize {
        self.record_count
    }

    /// Whether this run has read a record that the state had not seen.
    pub fn has_new_records(&self) -> bool {
        self.record_count > self.get_progress().map_or(0, |progress| progress.record_count)
    }

    /// Whether the whole source is one file that was read as one record.
    pub fn is_single_record(&self) -> bool {
        self.continuation.is_none()
            && matches!(self.file_starts[..], [FileStart { has_several_records: false, .. }])
    }

    pub fn has_one_file_per_record(&self) -> bool {
        self.file_starts.iter().all(|start| !start.has_several_records)
    }

    pub fn describe_flaw(
        &self,
        FlawCount { flaw, count: flawed_count, unscored, first, .. }: &FlawCount,
    ) -> String {
        let (verb, prefix) = if *flawed_count == 1 { ("is", "") } else { ("are", "the first is ") };
        let suffix = if *unscored == 0 { String::new() } else { format!("; {unscored} could not be scored") };
        format!(
            "{}: {} {verb} {flaw} ({prefix}{}){suffix}",
            self.name,
            format_count(*flawed_count, "record"),
            self.format_origin(*first)
        )
    }

    /// Returns `None` for a record of an earlier run.
    fn find_file_index(&self, record: usize) -> Option<usize> {
        self.file_starts.partition_point(|start| start.first_record <= record).checked_sub(1)
    }

    /// Returns a note on the input that the state had seen.
    pub fn describe_skipped(&self) -> Option<String> {
        self.continuation.as_ref()?.describe_skipped()
    }

    /// Counts the next `records` of the latest file, and returns those that are new.
    fn admit_records(&mut self, mut records: Vec<Vec<f64>>) -> Result<Vec<Vec<f64>>> {
        let file = self.file_starts.len() - 1;
        if let Some(continuation) = &mut self.continuation {
            self.file_starts[file].seen_count +=
                continuation.remove_seen(file, &self.files[file], &mut records)?;
        }
        self.record_count += records.len();
        self.record_length =
            records.first().map_or(self.record_length, |record| record.len() / self.channels.len().max(1));
        Ok(records)
    }

    /// Calls `on_batch` with the records in order, a batch at a time.
    pub fn read_batches(
        &mut self,
        context: &ReadContext<'a>,
        on_batch: &mut BatchHandler<'_, 'a>,
    ) -> Result<()> {
        if context.window.is_some() || self.files.len() == 1 {
            return (0..self.files.len()).try_for_each(|file| self.stream_file(file, context, on_batch));
        }
        let progress = start_progress(&format!("reading {}", self.name), self.files.len() as u64);
        for first in (0..self.files.len()).step_by(FILES_PER_BATCH) {
            let read_file = |offset: usize| -> Result<_> {
                let RecordFile { path, display_path, .. } = &self.files[first + offset];
                let reader = RecordReader::open(context.inputs, path, &context.selection, None)?;
                Ok((reader.list_acquisitions(), reader.axis().cloned(), reader.read_all(display_path)?))
            };
            let results = map_parallel(FILES_PER_BATCH.min(self.files.len() - first), &read_file);
            let mut batch = Vec::new();
            for result in results {
                let (acquisitions, axis, records) = result?;
                self.register_file(acquisitions, axis, records.len() > 1, context)?;
                batch.extend(self.admit_records(records)?);
                progress.inc(1);
            }
            on_batch(self, batch)?;
        }
        Ok(())
    }

    /// Reads every record into memory, with its label.
    pub fn read_all(&mut self, context: &ReadContext<'a>) -> Result<Specimen> {
        let mut records = Vec::new();
        self.read_batches(context, &mut |_, batch| {
            records.extend(batch);
            Ok(())
        })?;
        let labels = (0..records.len()).map(|record| self.get_label(record)).collect();
        Ok(Specimen { name: self.name.clone(), records, labels })
    }

    fn stream_file(
        &mut self,
        file: usize,
        context: &ReadContext<'a>,
        on_batch: &mut BatchHandler<'_, 'a>,
    ) -> Result<()> {
        let RecordFile { path, display_path, .. } = &self.files[file];
        let (display_path, is_streaming) = (display_path.clone(), is_standard_input(path));
        let mut reader =
            RecordReader::open(context.inputs, path, &context.selection, self.open_table.take())?;
        if let Some((window, row_length)) = context.window.zip(reader.row_length()) {
            ensure!(
                row_length % window == 0,
                "{display_path} holds a record of {row_length} samples per row; omit --window"
            );
        }
        let length = context.window.or(reader.row_length());
        self.register_file(reader.list_acquisitions(), reader.axis().cloned(), length.is_some(), context)?;
        let Some(length) = length else {
            let records = self.admit_records(reader.read_all(&display_path)?)?;
            return on_batch(self, records);
        };
        let batch_length = (SAMPLES_PER_BATCH / self.channels.len().max(1)).max(length.saturating_mul(2));
        let (mut row_count, mut has_more) = (0, true);
        while has_more {
            has_more = reader.read_chunk()?;
            if is_streaming || !has_more || reader.count_pending() >= batch_length {
                let batch = reader.take_records(length);
                ensure!(
                    row_count > 0 || context.window.is_some() || !seems_transposed(&batch),
                    "{display_path} seems to hold a record in each column; transpose it, or pass --window {length} if each row is a record"
                );
                row_count += batch.len();
                let batch = self.admit_records(batch)?;
                on_batch(self, batch)?;
            }
        }
        let remainder = format_count(reader.count_pending(), "sample");
        ensure!(
            // With a state, a later run continues a recording that has only just begun.
            row_count > 0 || self.continuation.is_some(),
            "{display_path} has {remainder}, too few for one window of {length}"
        );
        if context.window.is_none() && length < SHORT_ROW_LENGTH && row_count > 4 * length {
            self.warnings.push(format!(
                "{display_path} was read as {row_count} records of {length} samples, one per row; if each column is a record, transpose it"
            ));
        }
        if reader.count_pending() > 0 {
            self.warnings.push(format!(
                "{display_path}: the last window is truncated, with {remainder} of {length}, and was not scored"
            ));
        }
        Ok(())
    }

    fn register_file(
        &mut self,
        found: Vec<Acquisition>,
        axis: Option<Axis>,
        has_several_records: bool,
        context: &ReadContext,
    ) -> Result<()> {
        let name = &self.files[self.file_starts.len()].display_path;
        if let Some((expected, origin)) = &context.expected {
            check_acquisition(expected, origin, &found[0], name)?;
        }
        if self.acquisitions.is_empty() {
            // Channels are pooled sample by sample, so they need one sample rate, though not one unit.
            let first = Acquisition { sample_unit: None, ..found[0].clone() };
            found.iter().try_for_each(|other| {
                check_acquisition(&first, "its first channel", other, &format!("a channel of {name}"))
            })?;
            if let Some(continuation) = &mut self.continuation {
                continuation.progress.axis = axis.clone().map(Into::into);
            }
            self.axis = apply_velocity(axis, context.velocity, name)?;
            self.acquisitions.clone_from(&found);
        }
        let origin =
            if self.get_saved_monitor().is_some() { "the state" } else { &self.files[0].display_path };
        for (first, found) in self.acquisitions.iter().zip(&found) {
            check_acquisition(first, origin, found, name)?;
        }
        self.file_starts.push(FileStart {
            first_record: self.record_count,
            has_several_records,
            seen_count: 0,
        });
        Ok(())
    }
}

/// Whether `rows` are time samples of many records: the variance between rows then exceeds that within them.
fn seems_transposed(rows: &[Vec<f64>]) -> bool {
    /// No offset drifts by more than the signal's size within this many records.
    const GROUP_SIZE: usize = 32;
    if rows.first().is_none_or(|row| rows.len() <= row.len()) {
        return false;
    }
    let moments: Vec<_> = rows.iter().map(spc::Moments::of).collect();
    let (mut between_variance, mut within_variance) = (0.0, 0.0);
    for group in moments.chunks(GROUP_SIZE) {
        let offsets: spc::Moments = group.iter().filter_map(|row| row.mean().ok()).collect();
        between_variance += group.len() as f64 * offsets.variance().unwrap_or(0.0);
        within_variance += group.iter().filter_map(|row| row.variance().ok()).sum::<f64>();
    }
    between_variance > within_variance
}
