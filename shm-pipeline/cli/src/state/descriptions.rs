//! The journal's entries as text and as JSON.

use serde::Serialize;
use serde_json::Value;
use shm_pipeline::monitoring::{Entry, EntryKind, Finding};

use super::stored::State;
use crate::input::dates;
use crate::output::format_time;

/// Formats a clock time as ISO 8601 in UTC.
pub fn format_clock_time(seconds: f64) -> String {
    let text = dates::format(seconds.floor());
    format!("{text}{}Z", if text.contains('T') { "" } else { "T00:00:00" })
}

pub fn describe_entry_kind(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::Alarm => "alarm",
        EntryKind::Fault => "fault",
        EntryKind::AlarmWithdrawn => "alarm withdrawn",
        EntryKind::FaultCleared => "fault cleared",
        EntryKind::Acknowledgement => "acknowledged",
        _ => "new baseline",
    }
}

/// Returns `row 12` or `record 12`, followed by its time if it has one.
pub fn describe_position(state: &State, finding: &Finding) -> Option<String> {
    let time = state
        .get_time_axis()
        .zip(finding.time)
        .map_or_default(|(axis, time)| format!(" ({})", format_time(&axis, time)));
    Some(format!("{} {}{time}", state.get_nouns()[1], finding.index?))
}

impl State {
    /// Returns the nouns for a subject and for a unit of input.
    pub fn get_nouns(&self) -> [&'static str; 2] {
        if self.workflow == "strain" { ["gauge", "row"] } else { ["specimen", "record"] }
    }

    /// Returns `time` as a number, a timestamp string or null.
    pub fn convert_time(&self, time: Option<f64>) -> Value {
        let axis = self.get_time_axis();
        time.map_or_default(|time| {
            axis.and_then(|axis| axis.format_timestamp(time)).map_or(time.into(), Into::into)
        })
    }
}

#[derive(Serialize)]
pub struct FindingJson<'a> {
    index: Option<usize>,
    time: Value,
    text: &'a str,
}

impl<'a> FindingJson<'a> {
    pub fn new(state: &State, finding: &'a Finding) -> Self {
        Self { index: finding.index, time: state.convert_time(finding.time), text: &finding.text }
    }
}

#[derive(Serialize)]
pub struct EntryJson<'a> {
    event: EntryKind,
    logged_at: String,
    subjects: &'a [String],
    #[serde(flatten)]
    finding: FindingJson<'a>,
}

impl<'a> EntryJson<'a> {
    pub fn new(state: &State, entry: &'a Entry) -> Self {
        Self {
            event: entry.kind,
            logged_at: format_clock_time(entry.logged_at),
            subjects: &entry.subjects,
            finding: FindingJson::new(state, &entry.finding),
        }
    }
}
