//! Joins the files of a log, and recognises the rows that a monitor has already taken.
//!
//! Only a file's leading rows can be repeats. From its first new row on, a file is taken as it is.

use std::collections::VecDeque;

use super::checksum::{ChecksumSample, MAX_FILE_COUNT, hash_name, hash_values, mix_word};
use super::error::{Error, Result};
use crate::stored_keys::store_keys;

/// The leading rows by which a file is known, whatever its name.
const HEAD_ROW_COUNT: usize = 16;
/// Without times, fewer equal rows may be a coincidence among quantised readings.
const MIN_MATCH_ROW_COUNT: usize = 4;
/// The latest rows, whose values are compared with an overlap. Of older ones, only a sample is compared.
const RECENT_ROW_COUNT: usize = 128;
/// The longest gaps are remembered, so that a file which arrives late is not taken for a repeat.
const MAX_GAP_COUNT: usize = 256;
/// Multiples of the recent rows' 90th-percentile interval beyond which a row is missing.
const GAP_FACTOR: f64 = 1.5;
/// In seconds: the largest correction of a clock, and the step at the end of daylight saving time.
const CLOCK_STEPS: [f64; 2] = [60.0, 3600.0];

/// What a log's times mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimeRules {
    /// The last column holds times that order the files. Times of day do not.
    pub has_times: bool,
    /// The length of their unit, if known.
    pub seconds_per_unit: Option<f64>,
    /// A file that is not a repeat follows the previous one, whatever its times say.
    pub ignores_order: bool,
}

/// How a file's first row relates to the rows before it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Join {
    /// It follows directly, or nothing is known.
    Next,
    /// Rows are missing between these two times.
    Gap([f64; 2]),
    /// The clock went back, from the first time to the second.
    ClockChange([f64; 2]),
    /// Each file counts its time from 0.
    Restart,
    /// It repeats earlier rows, or precedes them.
    Overlap,
}

/// The rows of a log that a monitor has taken. Its methods take rows as columns of equal length, with NaN for a gap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeenRows {
    /// The latest last.
    files: VecDeque<KnownFile>,
    /// The time and checksum of the latest rows.
    recent: VecDeque<(Option<f64>, u64)>,
    /// The checksums of evenly spaced rows, which tell an old repeat from new rows under a clock that was reset.
    sample: ChecksumSample,
    /// Rows up to this time were taken under other columns, and are known by their times alone.
    unhashed_until: Option<f64>,
    /// The earliest and the greatest time since the times last restarted.
    time_range: Option<[f64; 2]>,
    last_time: Option<f64>,
    /// The first time of the latest file.
    start_time: Option<f64>,
    gaps: Vec<[f64; 2]>,
    /// The latest file's last row, which may have been cut short.
    provisional_row: Option<Vec<Option<f64>>>,
}
store_keys!(SeenRows => files, recent, sample, unhashed_until, time_range, last_time, start_time, gaps, provisional_row);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct KnownFile {
    name: u64,
    /// The checksum of up to [`HEAD_ROW_COUNT`] leading rows, and that of the last row.
    head: u64,
    last: u64,
    rows: usize,
}
store_keys!(KnownFile => name, head, last, rows);

/// The progress through one file of a log.
#[derive(Clone, Debug)]
pub struct RowFile {
    /// How it follows the rows before it.
    pub join: Join,
    /// The leading rows so far that were taken before.
    pub seen_count: usize,
    /// The leading rows so far that were not taken before, but are older than the latest.
    pub old_count: usize,
    /// It has given a new row.
    pub has_new_rows: bool,
    rules: TimeRules,
    progress: KnownFile,
    /// The earlier file that it starts like, until its rows have been passed.
    repeated: Option<KnownFile>,
    is_skipping: bool,
    /// The rows within an evaluated period that count as old, until a row of this file equals one that was taken.
    /// `None` from then on.
    unverified_count: Option<usize>,
    /// A skipped row lies in an evaluated period whose values are known.
    overlaps_known_period: bool,
    /// The previous file's provisional row, now that it is final.
    released_row: Option<Vec<Option<f64>>>,
}

impl RowFile {
    /// Skips to the last row that was taken from this file, if `columns` start with it, and returns whether they do.
    ///
    /// A caller that can seek need not read the rows before it. Call it before [`SeenRows::remove_seen`].
    pub fn skip_to_last_seen(&mut self, columns: &[Vec<f64>]) -> bool {
        let known = self.repeated.filter(|known| {
            known.head != 0 && known.rows > HEAD_ROW_COUNT && known.last == hash_row(columns, 0)
        });
        let Some(known) = known else { return false };
        self.seen_count = known.rows - 1;
        self.progress = KnownFile { head: known.head, rows: self.seen_count, ..self.progress };
        true
    }
}

fn hash_row(columns: &[Vec<f64>], row: usize) -> u64 {
    hash_values(0, columns.iter().filter_map(|column| column.get(row).copied()))
}

fn count_rows(columns: &[Vec<f64>]) -> usize {
    columns.iter().map(Vec::len).min().unwrap_or(0)
}

fn get_time(columns: &[Vec<f64>], row: usize, rules: TimeRules) -> Option<f64> {
    columns.last().filter(|_| rules.has_times)?.get(row).copied().filter(|time| time.is_finite())
}

fn find_start_time(columns: &[Vec<f64>], rules: TimeRules) -> Option<f64> {
    (0..count_rows(columns)).find_map(|row| get_time(columns, row, rules))
}

fn to_columns(row: &[Option<f64>]) -> Vec<Vec<f64>> {
    row.iter().map(|value| vec![value.unwrap_or(f64::NAN)]).collect()
}

impl SeenRows {
    /// The time of the latest row that is final.
    pub fn last_time(&self) -> Option<f64> {
        self.last_time
    }

    /// Returns the last row of the log as columns, if it may have been cut short and is therefore not final.
    pub fn get_provisional_row(&self) -> Option<Vec<Vec<f64>>> {
        self.provisional_row.as_deref().map(to_columns)
    }

    /// Forgets the values of the rows, and keeps their times. Call it when the log's columns change.
    pub fn forget_values(&mut self) {
        (self.files, self.recent, self.sample, self.provisional_row) = Default::default();
        self.unhashed_until = self.time_range.map(|range| range[1]);
    }

    /// Whether [`open_file`](Self::open_file) needs more of a file's leading rows than `head`, if the file has any.
    pub fn needs_more_rows(&self, head: &[Vec<f64>], rules: TimeRules) -> bool {
        let row_count = count_rows(head);
        let may_overlap = find_start_time(head, rules).is_some_and(|time| self.is_clock_change(time, rules))
            && get_time(head, row_count - 1, rules) < self.last_time;
        row_count == 0 || (row_count < HEAD_ROW_COUNT && !self.files.is_empty()) || may_overlap
    }

    /// Starts the next file, from its `name` and its leading rows. Pass these and the rest to
    /// [`remove_seen`](Self::remove_seen).
    pub fn open_file(&mut self, name: &str, head: &[Vec<f64>], rules: TimeRules) -> RowFile {
        let name = hash_name(name);
        let mut file = self.locate_file(name, head, rules);
        if let Some(row) = self.provisional_row.take_if(|_| file.join != Join::Overlap) {
            let is_changed = |(value, column): &(&Option<f64>, &Vec<f64>)| {
                value.as_ref() != column.first().filter(|value| value.is_finite())
            };
            let mut previous = self.files.pop_back().unwrap_or_default();
            // A file of one row, which has since been completed.
            if previous.name != name
                || previous.rows > 0
                || row.iter().zip(head).filter(is_changed).count() > 1
            {
                self.record_rows(&mut previous, &to_columns(&row), 0..1, rules);
                self.files.push_back(previous);
                file = RowFile { released_row: Some(row), ..self.locate_file(name, head, rules) };
            }
        }
        match file.join {
            Join::Overlap => return file,
            Join::Gap(gap) => self.gaps.push(gap),
            Join::ClockChange([_, time]) if self.is_covered(time) => {}
            Join::ClockChange(_) | Join::Restart => {
                (self.gaps, self.time_range, self.unhashed_until) = Default::default()
            }
            Join::Next => {}
        }
        if self.gaps.len() > MAX_GAP_COUNT {
            let get_length = |index: &usize| self.gaps[*index][1] - self.gaps[*index][0];
            let shortest = (0..self.gaps.len()).min_by(|a, b| get_length(a).total_cmp(&get_length(b)));
            self.gaps.remove(shortest.unwrap_or(0));
        }
        self.start_time = find_start_time(head, rules);
        file
    }

    fn locate_file(&self, name: u64, head: &[Vec<f64>], rules: TimeRules) -> RowFile {
        let checksums = Vec::from_fn(count_rows(head).min(HEAD_ROW_COUNT), |row| hash_row(head, row));
        let heads =
            Vec::from_fn(checksums.len() + 1, |count| checksums[..count].iter().copied().fold(0, mix_word));
        let start_time = find_start_time(head, rules);
        let is_distinctive = |count: usize| {
            count >= MIN_MATCH_ROW_COUNT
                && checksums.iter().take(count).any(|&checksum| checksum != checksums[0])
        };
        let known = self.files.iter().rfind(|known| {
            known.rows > 0
                && heads.get(known.rows.min(HEAD_ROW_COUNT)) == Some(&known.head)
                && (known.name == name || start_time.is_some() || is_distinctive(known.rows))
        });
        let find_repeated_tail = || {
            let matches = |&count: &usize| {
                let tail = self.recent.iter().skip(self.recent.len() - count).map(|row| row.1);
                tail.take(HEAD_ROW_COUNT).eq(checksums.iter().copied().take(count)) && is_distinctive(count)
            };
            Some(KnownFile {
                rows: (1..=self.recent.len()).find(matches)?,
                last: self.recent.back()?.1,
                ..KnownFile::default()
            })
        };
        let tail = start_time.is_none().then(find_repeated_tail).flatten();
        let repeated = tail.into_iter().chain(known.copied()).max_by_key(|known| known.rows);
        let join = match start_time.zip(self.last_time) {
            _ if repeated.is_some() => Join::Overlap,
            Some((start, last)) if start - last > self.compute_max_interval() => Join::Gap([last, start]),
            Some((start, last)) if start <= last => {
                let is_origin = |time: f64| time.abs() <= self.compute_max_interval();
                let is_repeat =
                    |row| get_time(head, row, rules) <= self.last_time && self.is_recent(hash_row(head, row));
                if is_origin(start) && start < last && self.start_time.is_some_and(is_origin) {
                    Join::Restart
                } else if self.recent.is_empty() && !rules.ignores_order
                    || (0..count_rows(head)).any(is_repeat)
                {
                    Join::Overlap
                } else if start == last {
                    Join::Next
                } else if rules.ignores_order || self.is_clock_change(start, rules) {
                    Join::ClockChange([last, start])
                } else {
                    Join::Overlap
                }
            }
            _ => Join::Next,
        };
        let (progress, is_skipping) = (KnownFile { name, ..KnownFile::default() }, join == Join::Overlap);
        RowFile {
            join,
            seen_count: 0,
            old_count: 0,
            has_new_rows: false,
            rules,
            progress,
            repeated,
            is_skipping,
            unverified_count: Some(0),
            overlaps_known_period: false,
            released_row: None,
        }
    }

    /// Reduces `columns`, the next rows of `file`, to the rows that a monitor should take.
    ///
    /// If `is_cut_short`, these rows end the file, and the last is kept back as the provisional row. It is replaced when
    /// the file is continued, and otherwise precedes the rows of the next file.
    ///
    /// # Errors
    /// If a file without times has changed, or has grown after a later file was taken.
    pub fn remove_seen(
        &mut self,
        file: &mut RowFile,
        columns: &mut [Vec<f64>],
        is_cut_short: bool,
    ) -> Result<()> {
        let (row_count, mut start) = (count_rows(columns), 0);
        let recent_start = self.recent.iter().filter_map(|row| row.0).reduce(f64::min);
        while start < row_count && file.is_skipping {
            file.is_skipping = self.skip_row(file, columns, start, recent_start)?;
            start += usize::from(file.is_skipping);
        }
        let end = row_count - usize::from(is_cut_short && start < row_count);
        if start < row_count {
            if !std::mem::replace(&mut file.has_new_rows, true) {
                let previous = self
                    .files
                    .pop_back_if(|known| known.name == file.progress.name && file.join == Join::Overlap);
                // An overlap has replaced the provisional row of another file, which therefore counts as seen.
                if let (None, Some(row), Some(known)) =
                    (previous, &self.provisional_row, self.files.back_mut())
                {
                    known.last = hash_row(&to_columns(row), 0);
                    known.head = if known.rows < HEAD_ROW_COUNT {
                        mix_word(known.head, known.last)
                    } else {
                        known.head
                    };
                    known.rows += 1;
                }
                self.files.push_back(KnownFile::default());
                self.files.drain(..self.files.len().saturating_sub(MAX_FILE_COUNT));
            }
            let get_value = |column: &Vec<f64>| Some(column[end]).filter(|value| value.is_finite());
            self.provisional_row = is_cut_short.then(|| columns.iter().map(get_value).collect());
        }
        self.record_rows(&mut file.progress, columns, start..end, file.rules);
        self.files
            .back_mut()
            .filter(|_| file.has_new_rows)
            .into_iter()
            .for_each(|known| *known = file.progress);
        let released = file.released_row.take().unwrap_or_default();
        for (index, column) in columns.iter_mut().enumerate() {
            column.truncate(end);
            column.splice(..start, released.get(index).map(|value| value.unwrap_or(f64::NAN)));
        }
        Ok(())
    }

    /// Ends `file`.
    ///
    /// # Errors
    /// If it had no new row, and some that were older than the latest and had not been taken; or if it overlaps an
    /// evaluated period without repeating any known row, as after a clock reset.
    pub fn close_file(&self, file: &RowFile) -> Result<()> {
        let is_conflict = file.overlaps_known_period && file.unverified_count.is_some();
        (!is_conflict && (file.has_new_rows || file.old_count == 0))
            .ok_or(Error::OlderInput { last_time: self.last_time })
    }

    /// Returns whether `row`, which has only skipped rows before it, is skipped too, and counts it.
    fn skip_row(
        &self,
        file: &mut RowFile,
        columns: &[Vec<f64>],
        row: usize,
        recent_start: Option<f64>,
    ) -> Result<bool> {
        let (time, position) = (get_time(columns, row, file.rules), file.seen_count + file.old_count);
        let is_later = time.zip(self.time_range).is_some_and(|(time, [_, max_time])| time > max_time);
        let is_latest = |known: KnownFile| self.recent.back().is_some_and(|latest| latest.1 == known.last);
        let mut is_verified = true;
        let is_seen = match file.repeated {
            Some(known) if position < known.rows && !(is_later && is_latest(known)) => {
                let is_changed = position + 1 == known.rows && hash_row(columns, row) != known.last;
                (!is_changed || file.rules.has_times).ok_or(Error::ChangedFile { row_count: known.rows })?;
                file.repeated.take_if(|_| is_changed);
                true
            }
            Some(known) if file.rules.ignores_order || is_latest(known) => {
                return Ok(false);
            }
            _ if !file.rules.has_times => return Err(Error::OlderInput { last_time: None }),
            _ if time >= recent_start && self.is_recent(hash_row(columns, row)) => true,
            // Rows may share a time, where the clock is coarser than the sampling.
            _ if time > self.last_time
                || (time == self.last_time && file.old_count == 0 && recent_start.is_some()) =>
            {
                return Ok(false);
            }
            _ => {
                is_verified = file.unverified_count.is_none() || self.sample.contains(hash_row(columns, row));
                time.is_none_or(|time| {
                    self.is_covered(time) && recent_start.is_none_or(|start| time <= start)
                })
            }
        };
        file.overlaps_known_period |=
            time > self.unhashed_until && time.is_some_and(|time| self.is_covered(time));
        if is_verified {
            let count = file.unverified_count.take().unwrap_or(0);
            (file.seen_count, file.old_count) = (file.seen_count + count, file.old_count - count);
        }
        let unverified_count =
            file.unverified_count.as_mut().filter(|_| is_seen && time > self.unhashed_until);
        let is_seen = is_seen && unverified_count.map(|count| *count += 1).is_none();
        *(if is_seen { &mut file.seen_count } else { &mut file.old_count }) += 1;
        if position < HEAD_ROW_COUNT {
            file.progress.head = mix_word(file.progress.head, hash_row(columns, row));
        }
        file.progress.rows += 1;
        if row + 1 == count_rows(columns) || file.repeated.is_none_or(|known| position + 1 == known.rows) {
            file.progress.last = hash_row(columns, row);
        }
        Ok(true)
    }

    fn record_rows(
        &mut self,
        file: &mut KnownFile,
        columns: &[Vec<f64>],
        rows: std::ops::Range<usize>,
        rules: TimeRules,
    ) {
        for row in rows.clone().take(HEAD_ROW_COUNT.saturating_sub(file.rows)) {
            file.head = mix_word(file.head, hash_row(columns, row));
        }
        file.rows += rows.len();
        self.sample.extend(rows.len(), &|offset| hash_row(columns, rows.start + offset));
        for row in rows.clone().skip(rows.len().saturating_sub(RECENT_ROW_COUNT)) {
            file.last = hash_row(columns, row);
            self.recent.push_back((get_time(columns, row, rules), file.last));
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_ROW_COUNT));
        for time in rows.filter_map(|row| get_time(columns, row, rules)) {
            let range = self.time_range.get_or_insert([time; 2]);
            (range[1], self.last_time) = (if time > range[1] { time } else { range[1] }, Some(time));
        }
    }

    fn is_recent(&self, checksum: u64) -> bool {
        self.recent.iter().any(|row| row.1 == checksum)
    }

    fn is_covered(&self, time: f64) -> bool {
        let gap = self.gaps.get(self.gaps.partition_point(|gap| gap[1] <= time));
        self.time_range.is_some_and(|range| range[0] <= time) && gap.is_none_or(|gap| time <= gap[0])
    }

    /// Whether a clock that is set back could give the next row `time`.
    fn is_clock_change(&self, time: f64, rules: TimeRules) -> bool {
        let Some((last_time, scale)) = self.last_time.zip(rules.seconds_per_unit) else { return false };
        let ([correction, hour], step) = (CLOCK_STEPS, (last_time - time) * scale);
        let is_hour =
            (hour - correction - self.compute_max_interval() * scale..=hour + correction).contains(&step);
        step > 0.0 && (step <= correction || is_hour) && self.is_covered(time)
    }

    /// Returns the longest interval between rows that is not a gap; NaN while it is unknown.
    fn compute_max_interval(&self) -> f64 {
        let steps = self.recent.iter().zip(self.recent.iter().skip(1)).filter_map(|(a, b)| Some(b.0? - a.0?));
        GAP_FACTOR * spc::quantile(&Vec::from_iter(steps.filter(|&step| step > 0.0)), 0.9).unwrap_or(f64::NAN)
    }
}
