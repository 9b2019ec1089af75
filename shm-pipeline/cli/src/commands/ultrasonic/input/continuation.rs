//! Continues a specimen from a state: skips the records that it has seen, and remembers where the others came from.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use shm_pipeline::monitoring::{self, RecordFile as FileProgress};

use super::record_file::RecordFile;
use crate::input::{compare_natural, is_same_series};
use crate::output::format_count;
use crate::state::{FileStamp, SpecimenProgress};

const OLDER_ADVICE: &str = "leave it out, and evaluate it without --state or in a new state with all the records, \
    or pass --ignore-order to take it as the next";

/// A specimen's progress in the state, during a run.
pub struct Continuation {
    pub progress: SpecimenProgress,
    /// For each file that this run reads, its progress and its stamp from before it was read.
    files: Vec<(FileProgress, Option<FileStamp>)>,
    /// The file of the state's latest record, if names give the order.
    previous_path: Option<String>,
    checks_order: bool,
    unchanged_file_count: usize,
    seen_record_count: usize,
}

impl Continuation {
    /// Removes from `files` those that `progress` has seen and that have not changed since.
    pub fn new(
        progress: SpecimenProgress,
        files: &mut Vec<RecordFile>,
        has_index: bool,
        checks_order: bool,
    ) -> Self {
        let (file_count, mut occurrences, mut remaining) = (files.len(), HashMap::new(), Vec::new());
        // An index may list one file several times, and each row is then a record.
        let mut listed_counts: HashMap<String, usize> = HashMap::new();
        files
            .iter()
            .filter(|_| has_index)
            .for_each(|file| *listed_counts.entry(file.display_path.clone()).or_default() += 1);
        files.retain(|RecordFile { path, display_path, label }| {
            let is_repeated = listed_counts.get(display_path) > Some(&1);
            // A file that is missing and unknown is reported when it is opened.
            let is_new = is_repeated || !(has_index || path.exists()) || !progress.files.contains(path);
            // A file keeps its identity when it is compressed.
            let mut name =
                path.file_name().unwrap_or_default().to_string_lossy().trim_suffix(".gz").to_owned();
            let occurrence =
                occurrences.entry((display_path.clone(), label.time.map(f64::to_bits))).or_insert(0);
            name.extend((is_repeated && *occurrence > 0).then(|| format!("#{occurrence}")));
            *occurrence += 1;
            remaining.extend(is_new.then(|| (FileProgress::new(&name, label.time), FileStamp::read(path))));
            is_new
        });
        Self {
            previous_path: progress.last_path.clone().filter(|_| !has_index && checks_order),
            progress,
            unchanged_file_count: file_count - remaining.len(),
            files: remaining,
            checks_order,
            seen_record_count: 0,
        }
    }

    /// Removes from the next `records` of `file`, at `index` among this run's, those that were seen. Returns their number.
    pub fn remove_seen(
        &mut self,
        index: usize,
        file: &RecordFile,
        records: &mut Vec<Vec<f64>>,
    ) -> Result<usize> {
        let ((progress, stamp), name) = (&mut self.files[index], &file.display_path);
        let seen_count = self.progress.records.remove_seen(progress, records, self.checks_order).map_err(
            |error| match error {
                monitoring::Error::OlderInput { .. } => {
                    anyhow!(
                        "{name} is new, but its time is older than the state's latest record; {OLDER_ADVICE}"
                    )
                }
                other => other.into(),
            },
        )?;
        self.seen_record_count += seen_count;
        if !records.is_empty() {
            if let Some(previous) = &self.previous_path {
                ensure!(
                    !precedes(&file.path, previous.as_ref()),
                    "{name} is new, but by its name it is older than the state, which has reached {previous}; {OLDER_ADVICE}"
                );
            }
            self.progress.last_path = Some(file.path.display().to_string());
        }
        stamp.take().into_iter().for_each(|stamp| self.progress.files.insert(stamp));
        Ok(seen_count)
    }

    /// Returns a note on the input that was skipped.
    pub fn describe_skipped(&self) -> Option<String> {
        let counts = [(self.unchanged_file_count, "file"), (self.seen_record_count, "record")];
        let parts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|&(count, noun)| format_count(count, noun))
            .collect();
        (!parts.is_empty()).then(|| {
            format!("{}: skipped {} that the state has already seen", self.progress.name, parts.join(" and "))
        })
    }
}

/// Whether numbers put `path` before `other`: those of the whole paths, of their directories' names, or of their names.
fn precedes(path: &Path, other: &Path) -> bool {
    if is_same_series(path, other) {
        return compare_natural(path, other).is_lt();
    }
    let [a, b] = [path, other].map(|path| {
        [path.parent().and_then(Path::file_name), path.file_name()].map(Option::unwrap_or_default)
    });
    let is_in_series = |&(a, b): &(_, _)| a != b && is_same_series(Path::new(a), Path::new(b));
    a.into_iter()
        .zip(b)
        .find(is_in_series)
        .is_some_and(|(a, b)| compare_natural(a.as_ref(), b.as_ref()).is_lt())
}
