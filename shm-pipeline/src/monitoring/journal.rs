//! The log of alarms, faults and acknowledgements, and each gauge's or specimen's status and history.

use super::error::{Error, Result};
use crate::Verdict;
use crate::stored_keys::store_keys;

/// The length of the log. Beyond it the oldest entries are dropped, and users' notes last.
const MAX_ENTRY_COUNT: usize = 10_000;
/// The points of one history, which is about a plot's width.
const MAX_POINT_COUNT: usize = 256;

/// What the runs of a monitor have found. Its clock times are the caller's, such as seconds since 1970.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Journal {
    /// The gauges or specimens, in the order of their first appearance.
    pub subjects: Vec<Subject>,
    /// The log, the oldest entry first.
    pub entries: Vec<Entry>,
    /// The number of entries that were dropped to bound the log.
    pub dropped_entry_count: usize,
}
store_keys!(Journal => subjects, entries, dropped_entry_count);

/// A gauge or a specimen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Subject {
    /// Its name.
    pub name: String,
    /// `None` if it has not been evaluated against the current baseline.
    pub status: Option<Status>,
    /// Its statistic over its limit, under every baseline.
    pub history: History,
}
store_keys!(Subject => name, status, history);

/// What a monitor says of one subject.
#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    /// The verdict on it.
    pub verdict: Verdict,
    /// Why it cannot be assessed.
    pub reason: Option<String>,
    /// Its alarm, which stays raised until it is acknowledged.
    pub alarm: Option<Finding>,
    /// The failure of its sensor.
    pub fault: Option<Finding>,
}
store_keys!(Status => verdict, reason, alarm, fault);

/// An alarm, a fault or a note.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    /// The row or record that showed it.
    pub index: Option<usize>,
    /// That row's or record's time.
    pub time: Option<f64>,
    /// Its description.
    pub text: String,
}
store_keys!(Finding => index, time, text);

/// An entry of the log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// What happened.
    pub kind: EntryKind,
    /// The clock time at which it was logged.
    pub logged_at: f64,
    /// The subjects that it concerns.
    pub subjects: Vec<String>,
    /// The alarm or fault, or the user's note.
    pub finding: Finding,
}
store_keys!(Entry => kind, logged_at, subjects, finding);

/// What an entry of the log records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum EntryKind {
    /// An alarm was raised.
    Alarm,
    /// A sensor failed.
    Fault,
    /// Later input showed that an alarm came from a sensor fault, another gauge or an incomplete block.
    AlarmWithdrawn,
    /// A failed sensor works again.
    FaultCleared,
    /// A user acknowledged the alarms and faults.
    Acknowledgement,
    /// A user replaced the baseline.
    NewBaseline,
}

impl Journal {
    /// The worst verdict on the subjects.
    pub fn verdict(&self) -> Verdict {
        Verdict::worst(self.subjects.iter().filter_map(|subject| Some(subject.status.as_ref()?.verdict)))
    }

    /// Returns the subject `name`, which is added if it is new.
    pub fn get_or_add_subject(&mut self, name: &str) -> &mut Subject {
        let index = self.subjects.iter().position(|subject| subject.name == name).unwrap_or_else(|| {
            self.subjects.push(Subject { name: name.to_owned(), status: None, history: History::default() });
            self.subjects.len() - 1
        });
        &mut self.subjects[index]
    }

    /// Sets the `status` of the subject `name`, logs its changes at `now`, and returns the new entries.
    ///
    /// Where later input revises the row or the description of a standing alarm or fault, so does its entry.
    pub fn update_status(&mut self, name: &str, status: Status, now: f64) -> Vec<Entry> {
        let previous = self.get_or_add_subject(name).status.replace(status.clone());
        let (old_alarm, old_fault) = previous.map_or_default(|status| (status.alarm, status.fault));
        let mut entries = Vec::new();
        for (old, new, kind, end_kind) in [
            (old_fault, status.fault, EntryKind::Fault, EntryKind::FaultCleared),
            (old_alarm, status.alarm, EntryKind::Alarm, EntryKind::AlarmWithdrawn),
        ] {
            let create_entry =
                |kind, finding| Entry { kind, logged_at: now, subjects: vec![name.to_owned()], finding };
            match (old, new) {
                (None, new) => entries.extend(new.map(|finding| create_entry(kind, finding))),
                (Some(finding), None) => entries.push(create_entry(end_kind, finding)),
                (Some(_), Some(finding)) => {
                    if let Some(entry) =
                        self.entries.iter_mut().rfind(|entry| entry.kind == kind && entry.subjects == [name])
                    {
                        entry.finding = finding;
                    }
                }
            }
        }
        entries.iter().for_each(|entry| self.push_entry(entry.clone()));
        entries
    }

    /// Logs `note`, clears every verdict other than [`Verdict::NoAlarm`], and returns the subjects that had one.
    ///
    /// The caller restarts their monitors, so that only later input counts and a change that persists alarms again.
    pub fn acknowledge(&mut self, note: &str, now: f64) -> Vec<String> {
        let mut names = Vec::new();
        for Subject { name, status, .. } in &mut self.subjects {
            if let Some(status) = status.as_mut().filter(|status| status.verdict != Verdict::NoAlarm) {
                let reason = Some("nothing has been evaluated since the acknowledgement".to_owned());
                *status = Status { verdict: Verdict::CannotAssess, reason, alarm: None, fault: None };
                names.push(name.clone());
            }
        }
        self.push_note(EntryKind::Acknowledgement, names.clone(), note, now);
        names
    }

    /// Logs `note`, and drops every status. The log and the histories are kept.
    ///
    /// # Errors
    /// If an alarm is raised.
    pub fn replace_baseline(&mut self, note: &str, now: f64) -> Result<()> {
        let has_alarm =
            |subject: &&Subject| subject.status.as_ref().is_some_and(|status| status.alarm.is_some());
        if let Some(subject) = self.subjects.iter().find(has_alarm) {
            return Err(Error::UnacknowledgedAlarm { subject: subject.name.clone() });
        }
        self.subjects.iter_mut().for_each(|subject| subject.status = None);
        self.push_note(EntryKind::NewBaseline, Vec::new(), note, now);
        Ok(())
    }

    fn push_note(&mut self, kind: EntryKind, subjects: Vec<String>, note: &str, now: f64) {
        let finding = Finding { text: note.to_owned(), ..Finding::default() };
        self.push_entry(Entry { kind, logged_at: now, subjects, finding });
    }

    fn push_entry(&mut self, entry: Entry) {
        if self.entries.len() >= MAX_ENTRY_COUNT {
            self.entries
                .remove(self.entries.iter().position(|entry| entry.finding.index.is_some()).unwrap_or(0));
            self.dropped_entry_count += 1;
        }
        self.entries.push(entry);
    }
}

/// The extremes of a statistic over its limit, at a resolution that halves as the record grows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    points: Vec<HistoryPoint>,
    /// Indices that agree in all but this many low bits share a point.
    shift: u32,
}
store_keys!(History => points, shift);

/// The extremes over some rows or records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HistoryPoint {
    /// The last of them.
    pub index: usize,
    /// Its time.
    pub time: Option<f64>,
    /// The least and the greatest ratio to the limit.
    pub range: [f32; 2],
}
store_keys!(HistoryPoint => index, time, range);

impl History {
    /// The points, in order.
    pub fn points(&self) -> &[HistoryPoint] {
        &self.points
    }

    /// Drops the points from `index` on.
    pub fn truncate(&mut self, index: usize) {
        self.points.retain(|point| point.index < index);
    }

    /// Appends `point`, unless its range is not finite.
    pub fn push(&mut self, point: HistoryPoint) {
        if point.range.iter().all(|ratio| ratio.is_finite()) {
            self.merge_point(point);
        }
        while self.points.len() > MAX_POINT_COUNT {
            self.shift += 1;
            std::mem::take(&mut self.points).into_iter().for_each(|point| self.merge_point(point));
        }
    }

    fn merge_point(&mut self, mut point: HistoryPoint) {
        if let Some(last) =
            self.points.pop_if(|last| (last.index ^ point.index).unbounded_shr(self.shift) == 0)
        {
            point.range = [last.range[0].min(point.range[0]), last.range[1].max(point.range[1])];
        }
        self.points.push(point);
    }
}
