//! Resolves the paths on the command line to the files of one log, in time order.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use shm_pipeline::strain::MAX_GAUGE_COUNT;

use crate::commands::strain::args::LogArgs;
use crate::input::{
    Format, Inputs, Kind, Table, compare_natural, has_no_rows, is_same_series, is_standard_input,
    list_data_files_except,
};
use crate::output::{format_count, format_list};
use crate::parallel::map_parallel;
use crate::sort::sort_indices;
use crate::state::{FileStamp, SeenFiles};

/// In seconds: more than the end of daylight saving time can move a file's first date back.
const MAX_CLOCK_STEP: f64 = 7200.0;
/// Leaves room for a time, a status and a unit beside every gauge.
const MAX_COLUMN_COUNT: usize = 4 * MAX_GAUGE_COUNT;
/// In bytes.
const MAX_HEADER_SIZE: u64 = 4 << 20;

/// One file of a log.
pub struct LogFile {
    pub path: PathBuf,
    /// From before it was opened, so that a later run reads whatever is appended meanwhile.
    pub stamp: Option<FileStamp>,
    /// With `--state`: its last row has no line break, so it may be cut short.
    pub is_unterminated: bool,
}

/// The files that are still to be read.
pub struct LogFiles<'a> {
    inputs: &'a Inputs,
    paths: VecDeque<PathBuf>,
    /// The files that the state has evaluated, and that have not changed since.
    pub unchanged_paths: Vec<PathBuf>,
    empty_names: Vec<String>,
    is_reordered: bool,
    has_state: bool,
    /// The log's name in messages.
    pub name: String,
}

impl<'a> LogFiles<'a> {
    /// Lists the files of `args`. A directory's do not include the positions or the file at `state_path`.
    pub fn list(
        inputs: &'a Inputs,
        args: &LogArgs,
        state_path: Option<&Path>,
        seen: &SeenFiles,
    ) -> Result<Self> {
        let mut paths = Vec::new();
        // A shell sorts 10.csv before 2.csv. Files with unrelated names stay in the order given.
        for series in args.tables.chunk_by(|a, b| is_same_series(a, b)) {
            for index in sort_indices(series.len(), &|a, b| compare_natural(&series[a], &series[b])) {
                let path = &series[index];
                let excluded: Vec<&Path> = args.positions.as_deref().into_iter().chain(state_path).collect();
                paths.extend(if path.is_dir() {
                    list_data_files_except(path, &excluded)?
                } else {
                    vec![path.clone()]
                });
            }
        }
        ensure!(
            paths.len() == 1 || !paths.iter().any(|path| is_standard_input(path)),
            "`-` must be the only input"
        );
        let name = match &args.tables[..] {
            [path] if is_standard_input(path) => "standard input".to_owned(),
            [path] => path.display().to_string(),
            _ => format!("the log of {}", format_count(paths.len(), "file")),
        };
        let (unchanged_paths, paths): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| path.exists() && seen.contains(path));
        let mut files = Self {
            inputs,
            paths: paths.into(),
            unchanged_paths,
            empty_names: Vec::new(),
            is_reordered: false,
            has_state: state_path.is_some(),
            name,
        };
        if files.paths.len() > 1 && !args.ignore_order {
            files.sort_by_date();
        }
        Ok(files)
    }

    /// Sorts the files by their first dates, if their names put them in another order, as `31.01.2024.csv` does.
    fn sort_by_date(&mut self) {
        let read_start = |index: usize| {
            let table =
                self.inputs.open_table(Some(&self.paths[index]).filter(|path| path.is_file())?).ok()?;
            let dates = table.columns().iter().find(|column| column.kind == Kind::Date)?;
            dates.preview.iter().copied().find(|date| date.is_finite())
        };
        if read_start(0).is_none() {
            return;
        }
        let starts = map_parallel(self.paths.len(), &|index| read_start(index).unwrap_or(f64::INFINITY));
        let known_starts: Vec<f64> = starts.iter().copied().filter(|start| start.is_finite()).collect();
        self.is_reordered = known_starts.array_windows().any(|[a, b]| a - b > MAX_CLOCK_STEP);
        if self.is_reordered {
            let order = sort_indices(starts.len(), &|a, b| starts[a].total_cmp(&starts[b]));
            self.paths = order.into_iter().map(|index| std::mem::take(&mut self.paths[index])).collect();
        }
    }

    /// Opens the first file that has rows. If none is new, it opens an unchanged one for its columns, and gives no file.
    pub fn open_first(&mut self) -> Result<(Table<'a>, Option<LogFile>)> {
        if self.paths.len() == 1 && self.unchanged_paths.is_empty() {
            let path = self.paths.drain(..).collect();
            return self.open_file(path).map(|(table, file)| (table, Some(file)));
        }
        if let Some((table, file)) = self.open_next()? {
            return Ok((table, Some(file)));
        }
        let path = self.unchanged_paths.last().ok_or_else(|| anyhow!("{} has no rows of data", self.name))?;
        Ok((self.open_file(path.clone())?.0, None))
    }

    /// Whether every file has been opened.
    pub fn is_exhausted(&self) -> bool {
        self.paths.is_empty()
    }

    /// Refuses a first file whose header plainly has too many gauges, before its layout is inferred from every cell.
    pub fn check_width(&self) -> Result<()> {
        let is_text = |path: &&PathBuf| path.is_file() && matches!(Format::detect(path), Ok(Format::Text));
        let Some(path) = self.paths.front().filter(is_text) else { return Ok(()) };
        let mut header = Vec::new();
        BufReader::new(File::open(path)?.take(MAX_HEADER_SIZE)).read_until(b'\n', &mut header)?;
        let header = header.split(|&byte| byte == b'\r').next().unwrap_or_default();
        let count_fields =
            |delimiter: u8| header.split(|&byte| byte == delimiter).filter(|field| field.len() > 1).count();
        let column_count = (*b",;\t").map(count_fields).into_iter().max().unwrap_or(0);
        ensure!(
            column_count <= MAX_COLUMN_COUNT,
            "{} has at least {column_count} columns, but the maximum is {MAX_GAUGE_COUNT} gauges; choose with --gauges",
            path.display()
        );
        Ok(())
    }

    /// Opens the next file that has rows.
    pub fn open_next(&mut self) -> Result<Option<(Table<'a>, LogFile)>> {
        while let Some(path) = self.paths.pop_front() {
            match self.open_file(path.clone()) {
                Err(error) if has_no_rows(&error) => self.empty_names.push(path.display().to_string()),
                opened => return opened.map(Some),
            }
        }
        Ok(None)
    }

    pub fn open_file(&self, path: PathBuf) -> Result<(Table<'a>, LogFile)> {
        let stamp = FileStamp::read(&path);
        let (table, is_unterminated) = match self.has_state {
            true => self.inputs.open_growing_table(&path)?,
            false => (self.inputs.open_table(&path)?, false),
        };
        Ok((table, LogFile { path, stamp, is_unterminated }))
    }

    pub fn list_warnings(&self) -> Vec<String> {
        let unchanged = format_count(self.unchanged_paths.len(), "file");
        let warnings = [
            (!self.unchanged_paths.is_empty())
                .then(|| format!("skipped {unchanged} that the state has already seen")),
            (!self.empty_names.is_empty())
                .then(|| format!("skipped for having no rows: {}", format_list(&self.empty_names))),
            self.is_reordered.then(|| {
                "the files were taken in the order of their first dates, not of their names".to_owned()
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}
