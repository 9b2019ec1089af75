//! Reads the analysed columns of a log's files, in batches of new rows.

use std::path::PathBuf;

use anyhow::{Context, Result};
use shm_pipeline::monitoring::{Join, RowFile, SeenRows, TimeRules};
use shm_pipeline::strain::{Readings, Role};

use super::joins::{JoinSummary, describe_join_error};
use super::log_files::{LogFile, LogFiles};
use super::roles::ColumnRoles;
use super::row_times::RowTimes;
use crate::input::{Batch, Bookmark, Kind, Rows, Selection, Table, TimeAxis, get_seconds_per_unit};
use crate::state::{LogProgress, SeenFiles};

/// In bytes. A smaller file that grows is read again from its start.
const MIN_BOOKMARK_SIZE: u64 = 1 << 20;

/// Consecutive rows of the analysed columns, in the order of [`ColumnRoles::analysed_indices`], then the times.
#[derive(Default)]
pub struct ColumnBatch(pub Vec<Vec<f64>>);

impl ColumnBatch {
    pub fn to_readings(&self, roles: &ColumnRoles) -> Readings<'_> {
        let select_columns = |role: Role| {
            let columns = self.0.iter().zip(&roles.analysed_indices);
            columns
                .filter(move |&(_, &index)| roles.channels[index].role == role)
                .map(|(column, _)| column.as_slice())
        };
        let readings =
            select_columns(Role::Load).fold(Readings::new(select_columns(Role::Gauge)), Readings::load);
        let readings = select_columns(Role::Temperature).fold(readings, Readings::temperature);
        self.get_times(roles).into_iter().fold(readings, Readings::time)
    }

    pub fn get_times(&self, roles: &ColumnRoles) -> Option<&[f64]> {
        self.0.get(roles.analysed_indices.len()).map(Vec::as_slice)
    }

    pub fn row_count(&self) -> usize {
        self.0.first().map_or(0, Vec::len)
    }
}

/// The file that is being read.
struct OpenFile<'a> {
    file: LogFile,
    source: String,
    rows: Rows<'a>,
    progress: RowFile,
    /// The batch after the one being returned, which shows whether that one ends the file.
    next_batch: Option<Batch>,
    is_finished: bool,
    /// Where reading began.
    start: Bookmark,
}

pub struct LogReader<'a> {
    pub files: LogFiles<'a>,
    pub row_times: RowTimes,
    pub joins: JoinSummary,
    roles: &'a ColumnRoles,
    rules: TimeRules,
    current: Option<OpenFile<'a>>,
    seen_rows: SeenRows,
    /// `None` without `--state`.
    seen_files: Option<SeenFiles>,
    /// The line of the last run's latest row.
    bookmark: Option<Bookmark>,
    /// If this run's latest row is in a large file: that file, where reading it began, and the row's line.
    latest_line: Option<(PathBuf, Bookmark, u64)>,
    estimated_row_count: usize,
}

impl<'a> LogReader<'a> {
    /// Starts at `first`, which `files` has opened and to which `roles` refer. `progress` is that of `--state`.
    pub fn new(
        files: LogFiles<'a>,
        (table, file): (Table<'a>, Option<LogFile>),
        roles: &'a ColumnRoles,
        progress: Option<&LogProgress>,
        ignores_order: bool,
    ) -> Result<Self> {
        let axis = roles.time_index.map(|index| TimeAxis::from_column(&table.columns()[index]));
        let rules = TimeRules {
            has_times: roles.time_channel.is_some()
                && axis.as_ref().is_some_and(|axis| axis.kind != Kind::Clock),
            seconds_per_unit: axis.as_ref().and_then(TimeAxis::duration_unit).and_then(get_seconds_per_unit),
            ignores_order,
        };
        let (row_count, earlier_times) =
            progress.map_or_default(|log| (log.row_count, log.row_times.clone()));
        let mut reader = Self {
            files,
            row_times: RowTimes::new(axis, row_count, earlier_times),
            joins: JoinSummary::default(),
            roles,
            rules,
            current: None,
            seen_rows: progress.map_or_default(|log| log.rows.clone()),
            seen_files: progress.map(|log| log.files.clone()),
            bookmark: progress.and_then(|log| log.bookmark),
            latest_line: None,
            estimated_row_count: 0,
        };
        if let Some(file) = file {
            reader.start_file(
                table,
                file,
                roles.analysed_indices.iter().copied().chain(roles.time_index).collect(),
            )?;
        }
        Ok(reader)
    }

    fn count_columns(&self) -> usize {
        self.roles.analysed_indices.len() + usize::from(self.roles.time_channel.is_some())
    }

    /// Makes `table` the current file, unless it has no rows. `numbers` are the indices of its columns.
    fn start_file(&mut self, table: Table<'a>, mut file: LogFile, numbers: Vec<usize>) -> Result<()> {
        let source = table.source().to_owned();
        let selection = Selection { numbers, ..Selection::default() };
        let mut rows = table.select(selection.clone())?;
        self.estimated_row_count = rows.estimated_row_count;
        let Some(mut head) = rows.next_batch()? else { return Ok(()) };
        let mut is_finished = false;
        while !is_finished && self.seen_rows.needs_more_rows(&head.numbers, self.rules) {
            match rows.next_batch()? {
                Some(batch) => head.append(&batch)?,
                None => is_finished = true,
            }
        }
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        let mut progress = self.seen_rows.open_file(&name, &head.numbers, self.rules);
        let read_from = |bookmark: Bookmark| {
            let (table, file) = self.files.open_file(file.path.clone()).ok()?;
            let mut rows = table.seek_to(&file.path, bookmark)?.select(selection).ok()?;
            Some((rows.next_batch().ok()??, rows, file, bookmark))
        };
        let mut start = Bookmark::default();
        if let Some(tail) = self
            .bookmark
            .filter(|_| progress.join == Join::Overlap && file.stamp.is_some())
            .and_then(read_from)
            && progress.skip_to_last_seen(&tail.0.numbers)
        {
            ((head, rows, file, start), is_finished) = (tail, false);
        }
        self.row_times.start_file();
        self.current =
            Some(OpenFile { file, source, rows, progress, next_batch: Some(head), is_finished, start });
        Ok(())
    }

    /// Returns the next rows that the log has not given before, or `None` at its end.
    pub fn read_batch(&mut self) -> Result<Option<ColumnBatch>> {
        loop {
            if self.current.is_none() {
                let Some((table, file)) = self.files.open_next()? else {
                    return self.row_times.validate_order(true).map(|()| None);
                };
                let numbers = self.roles.locate_columns(&table)?;
                self.start_file(table, file, numbers)?;
            } else if let Some(mut columns) = self.read_from_file()?.filter(|columns| columns.row_count() > 0)
            {
                columns.0.truncate(self.count_columns());
                return Ok(Some(columns));
            }
        }
    }

    /// Returns the new rows of the current file's next batch, or closes that file.
    fn read_from_file(&mut self) -> Result<Option<ColumnBatch>> {
        let Some(OpenFile { file, source, rows, progress, next_batch, is_finished, start }) =
            &mut self.current
        else {
            return Ok(None);
        };
        let has_state = self.seen_files.is_some();
        let mut read_next = || {
            let batch = if *is_finished { None } else { rows.next_batch()? };
            *is_finished = batch.is_none();
            anyhow::Ok(batch)
        };
        let Some(mut batch) = next_batch.take().map_or_else(&mut read_next, |batch| Ok(Some(batch)))? else {
            self.seen_rows
                .close_file(progress)
                .map_err(|error| describe_join_error(error, source, has_state, &self.row_times))?;
            self.joins.add_file(source, progress, &self.row_times);
            if let Some((seen_files, stamp)) = self.seen_files.as_mut().zip(file.stamp.take()) {
                seen_files.insert(stamp);
            }
            self.current = None;
            return Ok(None);
        };
        if file.is_unterminated {
            *next_batch = read_next()?;
        }
        let is_cut_short = file.is_unterminated && next_batch.is_none();
        // From its first new row on a file is taken as it is, and only a later file or run needs its checksums.
        if has_state || !progress.has_new_rows || !self.files.is_exhausted() {
            (self.seen_rows.remove_seen(progress, &mut batch.numbers, is_cut_short))
                .map_err(|error| describe_join_error(error, source, has_state, &self.row_times))?;
        }
        let lines = &batch.lines[..batch.len() - usize::from(is_cut_short)];
        if let Some(&line) = lines.last().filter(|_| !batch.numbers[0].is_empty()) {
            let is_large = file.stamp.as_ref().is_some_and(|stamp| stamp.size >= MIN_BOOKMARK_SIZE);
            (self.bookmark, self.latest_line) = (None, is_large.then(|| (file.path.clone(), *start, line)));
        }
        self.row_times.add_rows(&batch.numbers, source, lines);
        self.row_times.validate_order(false)?;
        Ok(Some(ColumnBatch(batch.numbers)))
    }

    /// Appends rows to `gathered` until it has at least `min_row_count`, or the log ends.
    pub fn read_rows(&mut self, mut gathered: ColumnBatch, min_row_count: usize) -> Result<ColumnBatch> {
        gathered.0.resize(self.count_columns(), Vec::new());
        while gathered.row_count() < min_row_count {
            let Some(batch) = self.read_batch()? else { break };
            if gathered.row_count() == 0 {
                // Growing incrementally would copy each column, and double the page faults.
                let capacity = min_row_count.min(self.estimated_row_count + self.estimated_row_count / 16)
                    + 2 * batch.row_count();
                gathered.0.iter_mut().for_each(|column| drop(column.try_reserve_exact(capacity)));
            }
            for (column, values) in gathered.0.iter_mut().zip(batch.0) {
                column
                    .try_reserve(values.len())
                    .context("not enough memory for the rows; use a shorter baseline")?;
                column.extend(values);
            }
        }
        Ok(gathered)
    }

    /// Returns the log's last row if it may be cut short. It counts in this run's result, but not in the saved monitor.
    pub fn get_provisional_row(&self) -> Option<ColumnBatch> {
        self.seen_rows.get_provisional_row().map(ColumnBatch)
    }

    /// Returns what a later run needs to continue the log.
    pub fn save_progress(&self) -> LogProgress {
        LogProgress {
            files: self.seen_files.clone().unwrap_or_default(),
            rows: self.seen_rows.clone(),
            row_count: self.row_times.row_count,
            bookmark: self
                .latest_line
                .as_ref()
                .map_or(self.bookmark, |(path, start, line)| start.advance_to_line(path, *line)),
            row_times: self.row_times.list_knots(),
            columns: self.roles.list_model_columns().iter().map(Into::into).collect(),
            ..LogProgress::default()
        }
    }

    pub fn list_warnings(&self) -> Vec<String> {
        let mut warnings = self.files.list_warnings();
        warnings.extend(self.joins.list_warnings());
        warnings.extend(self.row_times.describe_reversals());
        warnings
    }
}
