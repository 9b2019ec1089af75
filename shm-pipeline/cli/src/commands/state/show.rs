//! `shm state show`, as text, JSON or a report.

use std::cmp::Reverse;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use shm_pipeline::Verdict;
use shm_pipeline::monitoring::{Entry, EntryKind, Finding, HistoryPoint, Status, Subject};

use super::args::ShowArgs;
use crate::input::Inputs;
use crate::output::html::{Axis, Page, Plot, SeriesColour};
use crate::output::{
    Summary, TerminalText, TextTable, format_count, format_list, format_time, format_verdict, print_json,
};
use crate::sort::sort_indices;
use crate::state::{
    EntryJson, FindingJson, State, describe_entry_kind, describe_position, format_clock_time, read_state,
};

/// The rows of each table on the terminal.
const MAX_TEXT_ROW_COUNT: usize = 30;
const MAX_LOCATED_ALARM_COUNT: usize = 4;
const MAX_PLOT_COUNT: usize = 240;

pub fn run(args: &ShowArgs) -> Result<ExitCode> {
    let state = read_state(&args.file)?;
    let dropped_count = state.journal.dropped_entry_count;
    let warnings = Vec::from_iter((dropped_count > 0).then(|| {
        format!("{}: the log is full; entries dropped so far: {dropped_count}", args.file.display())
    }));
    if args.report.report.is_some() {
        let inputs = Inputs::default();
        inputs.open_file(&args.file)?;
        build_page(&state).write(&args.report, &inputs, &warnings)?;
    }
    if args.print.json {
        print_json(&state.method, &warnings, &StateJson::new(&state, true))?;
    } else {
        render_state(&state).print(&warnings)?;
    }
    Ok(args.check.get_exit_code(state.journal.verdict()))
}

fn get_verdict(subject: &Subject) -> Option<Verdict> {
    Some(subject.status.as_ref()?.verdict)
}

/// Returns the subjects, the worst verdict first.
fn rank_subjects(state: &State) -> Vec<&Subject> {
    let subjects = &state.journal.subjects;
    let get_key = |index: usize| Reverse(get_verdict(&subjects[index]));
    sort_indices(subjects.len(), &|a, b| get_key(a).cmp(&get_key(b)))
        .into_iter()
        .map(|index| &subjects[index])
        .collect()
}

/// Returns the number of rows or records that the state has taken.
fn count_input(state: &State) -> usize {
    let record_counts =
        state.specimens.iter().map(|specimen| specimen.earlier_record_count + specimen.record_count);
    let row_counts =
        state.log.iter().map(|log| log.row_count + usize::from(log.rows.get_provisional_row().is_some()));
    record_counts.chain(row_counts).sum()
}

fn summarise_state(state: &State) -> Summary {
    let (verdict, [subject_noun, input_noun]) = (state.journal.verdict(), state.get_nouns());
    let concerned: Vec<(&String, &Status)> = (state.journal.subjects.iter())
        .filter_map(|subject| {
            Some((&subject.name, subject.status.as_ref().filter(|status| status.verdict == verdict)?))
        })
        .collect();
    let names = format_list(&Vec::from_iter(concerned.iter().map(|(name, _)| name)));
    let latest = state
        .last_input_at
        .map_or_default(|time| format!("; the latest were read at {}", format_clock_time(time)));
    let last_times =
        state.journal.subjects.iter().filter_map(|subject| subject.history.points().last()?.time);
    let period = state.get_time_axis().zip(last_times.reduce(f64::max));
    let period = period.map_or_default(|(axis, time)| format!(" up to {}", format_time(&axis, time)));
    let scope = format!(
        "{}, over {}{period}{latest}.",
        format_count(state.journal.subjects.len(), subject_noun),
        format_count(count_input(state), input_noun)
    );
    let mut summary = Summary { verdict: Some(verdict), scope, ..Summary::default() };
    (summary.finding, summary.action) = match (verdict, concerned.first()) {
        (_, None) => (
            "nothing has been evaluated against the current baseline yet.".to_owned(),
            format!("Run `shm {} detect` on new {input_noun}s.", state.workflow),
        ),
        (Verdict::Alarm, _) => {
            let alarms = concerned.iter().filter_map(|(name, status)| Some((name, status.alarm.as_ref()?)));
            let locations = alarms.take(MAX_LOCATED_ALARM_COUNT).map(|(name, alarm)| {
                let position =
                    describe_position(state, alarm).map_or_default(|position| format!(", at {position}"));
                format!("{name}{position}: {}.", alarm.text)
            });
            summary.location = Vec::from_iter(locations).join(" ");
            summary.confidence =
                "The change exceeded its limit. A sensor fault can give the same signal.".to_owned();
            (
                format!("raised on {names}, and not acknowledged."),
                format!(
                    "Before further service, inspect the structure and the sensors at {names}. Then acknowledge the alarm, with a note of the result."
                ),
            )
        }
        (Verdict::CannotAssess, Some((name, status))) => {
            let reason = status.fault.as_ref().map(|fault| &fault.text).or(status.reason.as_ref());
            summary.confidence = "A defect is neither shown nor ruled out.".to_owned();
            (
                format!(
                    "no alarm is raised, but there is no verdict on {names}.{}",
                    reason.map_or_default(|reason| format!(" For {name}, {reason}."))
                ),
                format!(
                    "Do not clear the structure yet. Resolve the cause, and run `shm {} detect` on new {input_noun}s.",
                    state.workflow
                ),
            )
        }
        (Verdict::NoAlarm, _) => {
            summary.confidence =
                "A change below the limits, or a defect far from every sensor, is not ruled out.".to_owned();
            (
                format!("{} within limits at the latest input.", format_count(concerned.len(), subject_noun)),
                format!("Continue monitoring. The result holds up to the latest {input_noun}."),
            )
        }
    };
    let unassessed =
        state.journal.subjects.iter().filter(|subject| get_verdict(subject) == Some(Verdict::CannotAssess));
    let unassessed = Vec::from_iter(unassessed.map(|subject| &subject.name));
    if verdict == Verdict::Alarm && !unassessed.is_empty() {
        summary.finding += &format!(" There is no verdict on {}.", format_list(&unassessed));
        summary.action += &format!(" Restore the monitoring of {}.", format_list(&unassessed));
    }
    summary
}

fn build_subject_table(state: &State) -> TextTable {
    let build_row = |subject: &Subject| {
        let Some(Status { verdict, reason, alarm, fault }) = &subject.status else {
            return [&subject.name, "not monitored", "-", "-"].map(str::to_owned).into();
        };
        let since = alarm.as_ref().or(fault.as_ref()).and_then(|finding| describe_position(state, finding));
        let texts: Vec<&str> = alarm.iter().chain(fault).map(|finding| &finding.text[..]).collect();
        let finding = if texts.is_empty() { reason.clone() } else { Some(texts.join("; ")) };
        let cells =
            [Some(subject.name.clone()), Some(format_verdict(*verdict).to_lowercase()), since, finding];
        cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())).into()
    };
    let header = [state.get_nouns()[0], "verdict", "since", "finding"];
    TextTable::new(&header, rank_subjects(state).into_iter().map(build_row).collect()).without_empty_columns()
}

/// Returns the log, the latest entry first.
fn build_log_table(state: &State) -> TextTable {
    let build_row = |Entry { kind, logged_at, subjects, finding, .. }: &Entry| {
        vec![
            format_clock_time(*logged_at),
            describe_entry_kind(*kind).to_owned(),
            if subjects.is_empty() { "-".to_owned() } else { format_list(subjects) },
            describe_position(state, finding).unwrap_or_else(|| "-".to_owned()),
            finding.text.clone(),
        ]
    };
    let header = ["logged", "event", state.get_nouns()[0], "at", "finding or note"];
    TextTable::new(&header, state.journal.entries.iter().rev().map(build_row).collect())
}

pub fn render_state(state: &State) -> TerminalText {
    let mut text = TerminalText::with_summary(&summarise_state(state));
    text.add_titled_table("Status", build_subject_table(state), MAX_TEXT_ROW_COUNT).add_titled_table(
        "Log",
        build_log_table(state),
        MAX_TEXT_ROW_COUNT,
    );
    text
}

fn build_page(state: &State) -> Page {
    let kind = if state.workflow == "strain" {
        "Strain monitoring history"
    } else {
        "Ultrasonic monitoring history"
    };
    let mut page = Page::new(kind, summarise_state(state));
    page.add_basis("Each run compares its new input with the healthy baseline. An alarm stays raised until it is acknowledged.")
        .add_limitation("The verdict is that of the latest input, however old it is.")
        .add_setting("Method", &state.method);
    for (flag, value) in state.options.iter().flatten() {
        page.add_setting(if flag == "--model" { "Model's checksum" } else { flag }, value);
    }
    for (title, table) in [("Status", build_subject_table(state)), ("Log", build_log_table(state))] {
        if !table.rows.is_empty() {
            page.body.add_heading(title).add_table(table);
        }
    }
    let mut subjects = rank_subjects(state);
    subjects.retain(|subject| !subject.history.points().is_empty());
    if !subjects.is_empty() {
        page.body.add_heading("History");
    }
    if subjects.len() > MAX_PLOT_COUNT {
        page.body.add_paragraph(&format!("The first {MAX_PLOT_COUNT} of {} are plotted.", subjects.len()));
    }
    page.body.add_plots(
        subjects.into_iter().take(MAX_PLOT_COUNT).map(|subject| plot_history(state, subject)).collect(),
    );
    page
}

fn plot_history(state: &State, Subject { name, history, .. }: &Subject) -> Plot {
    let (points, is_strain) = (history.points(), state.workflow == "strain");
    let is_ordered =
        points.iter().all(|point| point.time.is_some()) && points.is_sorted_by_key(|point| point.time);
    let time_axis = state.get_time_axis().filter(|_| is_ordered);
    let x = time_axis.as_ref().map_or(Axis::new(state.get_nouns()[1]).integer_ticks(), Axis::for_times);
    let to_x = |index: usize, time: Option<f64>| time.filter(|_| time_axis.is_some()).unwrap_or(index as f64);
    let steps = points
        .iter()
        .map(|&HistoryPoint { index, time, range }| [to_x(index, time), range[0].into(), range[1].into()]);
    let list_events = |kind: EntryKind| {
        let entries = state
            .journal
            .entries
            .iter()
            .filter(move |entry| entry.kind == kind && entry.subjects.contains(name));
        entries
            .filter_map(|entry| {
                let Finding { index, time, .. } = entry.finding;
                let point = points.iter().find(|point| Some(point.index) >= index);
                let is_negative = point.is_some_and(|point| -point.range[0] > point.range[1]);
                Some([to_x(index?, time), if is_negative { -1.0 } else { 1.0 }])
            })
            .collect()
    };
    let y = if is_strain { Axis::new("change / limit") } else { Axis::new("score / limit").log() };
    Plot::new(name, x, y)
        .band("", SeriesColour::Data, steps.clone().collect())
        .line(
            "largest value",
            SeriesColour::Data,
            steps.map(|[x, low, high]| [x, if -low > high { low } else { high }]).collect(),
        )
        .horizontal_line("limit", SeriesColour::Limit, 1.0)
        .horizontal_line("limit", SeriesColour::Limit, if is_strain { -1.0 } else { f64::NAN })
        .points("alarm", SeriesColour::Alarm, list_events(EntryKind::Alarm))
        .points("fault", SeriesColour::Caution, list_events(EntryKind::Fault))
}

#[derive(Serialize)]
pub struct StateJson<'a> {
    verdict: Verdict,
    workflow: &'a str,
    input_count: usize,
    last_input_at: Option<String>,
    subjects: Vec<SubjectJson<'a>>,
    log: Vec<EntryJson<'a>>,
}

#[derive(Serialize)]
struct SubjectJson<'a> {
    name: &'a str,
    verdict: Option<Verdict>,
    reason: Option<&'a str>,
    alarm: Option<FindingJson<'a>>,
    fault: Option<FindingJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<Vec<PointJson>>,
}

#[derive(Serialize)]
struct PointJson {
    index: usize,
    time: Value,
    range: [f32; 2],
}

impl<'a> StateJson<'a> {
    pub fn new(state: &'a State, with_history: bool) -> Self {
        let convert_point = |&HistoryPoint { index, time, range }: &HistoryPoint| PointJson {
            index,
            time: state.convert_time(time),
            range,
        };
        let convert_subject = |Subject { name, status, history, .. }: &'a Subject| {
            let status = status.as_ref();
            SubjectJson {
                name,
                verdict: status.map(|status| status.verdict),
                reason: status.and_then(|status| status.reason.as_deref()),
                alarm: status.and_then(|status| Some(FindingJson::new(state, status.alarm.as_ref()?))),
                fault: status.and_then(|status| Some(FindingJson::new(state, status.fault.as_ref()?))),
                history: with_history.then(|| history.points().iter().map(convert_point).collect()),
            }
        };
        Self {
            verdict: state.journal.verdict(),
            workflow: &state.workflow,
            input_count: count_input(state),
            last_input_at: state.last_input_at.map(format_clock_time),
            subjects: state.journal.subjects.iter().map(convert_subject).collect(),
            log: state.journal.entries.iter().map(|entry| EntryJson::new(state, entry)).collect(),
        }
    }
}
