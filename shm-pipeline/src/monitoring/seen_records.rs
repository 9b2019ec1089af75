//! Recognises the waveform records that a monitor has already taken.

use std::collections::VecDeque;

use super::checksum::{MAX_FILE_COUNT, hash_name, hash_values};
use super::error::{Error, Result};
use crate::stored_keys::store_keys;

/// The files of one specimen that a monitor has taken.
///
/// A file is known by its name, time and first record, so one that has grown is continued. A copy under another name
/// is a new record, since a monitor must notice a logger that repeats itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeenRecords {
    /// Each file's checksum and number of records, the latest last.
    files: VecDeque<(u64, usize)>,
    last_time: Option<f64>,
}
store_keys!(SeenRecords => files, last_time);

/// The progress through one file of records.
#[derive(Clone, Debug)]
pub struct RecordFile {
    seed: u64,
    time: Option<f64>,
    checksum: Option<u64>,
    record_count: usize,
}

impl RecordFile {
    /// Starts the file `name`, whose records have `time`.
    pub fn new(name: &str, time: Option<f64>) -> Self {
        Self { seed: hash_values(hash_name(name), time), time, checksum: None, record_count: 0 }
    }
}

impl SeenRecords {
    /// Removes from the next `records` of `file` those that were taken before, and returns their number.
    ///
    /// # Errors
    /// If `checks_order` is set, and new records have an earlier time than the latest.
    pub fn remove_seen(
        &mut self,
        file: &mut RecordFile,
        records: &mut Vec<Vec<f64>>,
        checks_order: bool,
    ) -> Result<usize> {
        let Some(first) = records.first() else { return Ok(0) };
        // The last sample of a growing text file may be cut short.
        let samples = first[..first.len().saturating_sub(1)].iter().copied();
        let checksum = *file.checksum.get_or_insert_with(|| hash_values(file.seed, samples));
        let position = self.files.iter().rposition(|known| known.0 == checksum);
        let known_count = position.map_or(0, |position| self.files[position].1);
        let seen_count = known_count.saturating_sub(file.record_count).min(records.len());
        file.record_count += records.len();
        records.drain(..seen_count);
        if !records.is_empty() {
            if checks_order && file.time.is_some() && file.time < self.last_time {
                return Err(Error::OlderInput { last_time: self.last_time });
            }
            position
                .or((self.files.len() >= MAX_FILE_COUNT).then_some(0))
                .and_then(|index| self.files.remove(index));
            self.files.push_back((checksum, file.record_count));
            self.last_time = file.time.or(self.last_time);
        }
        Ok(seen_count)
    }
}
