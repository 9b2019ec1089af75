//! Words what happened where the files of a log meet.

use shm_pipeline::monitoring::{Error, Join, RowFile};

use super::row_times::RowTimes;
use crate::output::{format_count, format_list};

/// The irregular joins of a run, each kind as a list of descriptions.
#[derive(Default)]
pub struct JoinSummary {
    gaps: Vec<String>,
    clock_changes: Vec<String>,
    pub restarts: Vec<String>,
    repeats: Vec<String>,
    old_rows: Vec<String>,
}

impl JoinSummary {
    /// Records how the file `source` followed the rows before it.
    pub fn add_file(&mut self, source: &str, file: &RowFile, row_times: &RowTimes) {
        let describe = |times: [f64; 2]| {
            let [from, to] = times.map(|time| row_times.format_time(time));
            format!("from {from} to {to} (before {source})")
        };
        match file.join {
            Join::Gap(times) => self.gaps.push(describe(times)),
            Join::ClockChange(times) => self.clock_changes.push(describe(times)),
            Join::Restart => self.restarts.push(source.to_owned()),
            _ => {}
        }
        for (count, list) in [(file.seen_count, &mut self.repeats), (file.old_count, &mut self.old_rows)] {
            list.extend((count > 0).then(|| format!("{} of {source}", format_count(count, "row"))));
        }
    }

    pub fn list_warnings(&self) -> Vec<String> {
        let kinds = [
            ("the log has a gap", &self.gaps, ""),
            ("the clock goes back", &self.clock_changes, "; the rows were taken in file order"),
            (
                "the times start again in",
                &self.restarts,
                "; each is taken to follow the file before it directly",
            ),
            ("skipped as already seen, in an overlap or a repeat:", &self.repeats, ""),
            (
                "not evaluated:",
                &self.old_rows,
                ", which are older than rows already taken, or differ from them",
            ),
        ];
        let present = kinds.into_iter().filter(|(_, items, _)| !items.is_empty());
        present.map(|(prefix, items, suffix)| format!("{prefix} {}{suffix}", format_list(items))).collect()
    }
}

/// Explains why the file `source` cannot continue the log, and what to do.
pub fn describe_join_error(
    error: Error,
    source: &str,
    has_state: bool,
    row_times: &RowTimes,
) -> anyhow::Error {
    let Error::OlderInput { last_time } = error else {
        return anyhow::anyhow!(
            "{source}: {error}; restore those rows, or put the new rows in a file of their own"
        );
    };
    let end = last_time.map_or_default(|time| format!(", which has reached {}", row_times.format_time(time)));
    let (reference, advice) = match has_state {
        true => (
            "the state",
            "leave it out, and evaluate it without --state or in a new state with all the files",
        ),
        false => ("the log before it", "give the files in time order"),
    };
    anyhow::anyhow!(
        "{source} has rows that are new but older than {reference}{end}; {advice}, or pass --ignore-order if the clock was reset"
    )
}
