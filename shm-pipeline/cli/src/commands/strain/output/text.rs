//! The terminal output, and the sentences and tables that the HTML page shares with it.

use shm_pipeline::strain::{
    Assessment, Change, Crack, Event, Fault, Model, Pattern, Quantity, Reason, Role, State, paper,
};

use super::summary::summarise_detection;
use crate::commands::strain::input::{ColumnRoles, RowTimes};
use crate::commands::strain::outcome::{MethodResult, Outcome};
use crate::output::{TerminalText, TextTable, format_count, format_list, format_percent, format_quantity};

const MAX_GAUGE_ROW_COUNT: usize = 30;
const MAX_UNASSESSED_ROW_COUNT: usize = 8;
const MAX_CRACK_COUNT: usize = 10;

pub const NO_ROWS_REASON: &str = "no row has arrived since the baseline or the last acknowledgement";
pub const PAPER_BASIS: &str =
    "Each gauge's raw readings are compared with its baseline's mean ± 3 standard deviations.";
pub const PAPER_WARNING: &str = "--method paper ignores load, temperature and the record's length, so it also alarms on healthy structures";

pub fn render_detection(outcome: &Outcome) -> TerminalText {
    let mut text = TerminalText::with_summary(&summarise_detection(outcome));
    let crack_tables = build_crack_tables(outcome);
    let omitted_count = crack_tables.len().saturating_sub(MAX_CRACK_COUNT);
    for (title, table) in crack_tables.into_iter().take(MAX_CRACK_COUNT) {
        text.add_heading(&title).add_table(table);
    }
    if omitted_count > 0 {
        text.add_line(&format!(
            "  Not shown: {}, which --json lists.",
            format_count(omitted_count, "more change")
        ));
    }
    text.add_titled_table("Not assessed", build_unassessed_table(outcome), MAX_UNASSESSED_ROW_COUNT)
        .add_titled_table("Gauges", build_gauge_table(outcome), MAX_GAUGE_ROW_COUNT)
        .add_heading("Columns")
        .add_table(build_role_table(&outcome.roles))
        .add_line("")
        .add_line(&match &outcome.result {
            MethodResult::Default(_, model) => describe_basis(model, &outcome.roles),
            MethodResult::Paper(..) => PAPER_BASIS.to_owned(),
        });
    text
}

pub fn format_gauge_names(roles: &ColumnRoles, gauges: &[usize]) -> String {
    format_list(&gauges.iter().map(|&gauge| &roles.gauge(gauge).name).collect::<Vec<_>>())
}

pub fn format_state(state: State) -> &'static str {
    match state {
        State::InControl => "in control",
        State::Alarm => "alarm",
        State::Faulty => "faulty",
        State::CannotAssess => "cannot assess",
    }
}

/// Describes what the default method charts for `model`.
pub fn describe_basis(model: &Model, roles: &ColumnRoles) -> String {
    let reference = if model.uses_load() { "the load" } else { "the other gauges" };
    let unit = match model.block_rows() {
        1 => "row by row".to_owned(),
        rows => format!("in blocks of {rows} rows"),
    };
    let chart = match model.watches() {
        Quantity::Gain => {
            format!(
                "Gain, the strain response to {reference}, is charted {unit}. A slow zero drift is allowed for, but a jump is an alarm."
            )
        }
        Quantity::Level => format!(
            "Level, the reading minus its prediction from the baseline and {reference}, is charted {unit}."
        ),
    };
    let terms = Some(list_terms(model, roles)).filter(|terms| !terms.is_empty());
    let terms = terms.map_or_default(|terms| format!(" The regression includes {}.", format_list(&terms)));
    format!("{chart}{terms} The false-alarm probability is {}.", format_percent(model.alpha()))
}

/// Lists the nonlinear and lagged terms that cross-validation selected.
pub fn list_terms(model: &Model, roles: &ColumnRoles) -> Vec<String> {
    let conditions = roles.iter_channels(Role::Load).chain(roles.iter_channels(Role::Temperature));
    model.describe_terms(&conditions.map(|channel| channel.name.as_str()).collect::<Vec<_>>())
}

/// Returns a warning for each reason why the baseline cannot support a verdict on some `gauges`.
pub fn describe_unsupported_gauges(roles: &ColumnRoles, gauges: &[(usize, Reason)]) -> Vec<String> {
    let describe_reason = |reason: Reason| {
        let indices: Vec<usize> =
            gauges.iter().filter(|gauge| gauge.1 == reason).map(|gauge| gauge.0).collect();
        (!indices.is_empty()).then(|| {
            format!(
                "this baseline cannot support a lasting verdict on {}: {reason}",
                format_gauge_names(roles, &indices)
            )
        })
    };
    [Reason::NoBaseline, Reason::UnknownLoad, Reason::WideLimits]
        .into_iter()
        .filter_map(describe_reason)
        .collect()
}

/// Returns a warning if `times` do not show how long after the baseline of `model` the log begins.
pub fn describe_unknown_age(model: &Model, times: Option<&[f64]>) -> Option<String> {
    let end_time = model.baseline_end_time()?;
    let cause = match times {
        None => "the log has no times",
        Some(times) => {
            (*times.first()? < end_time).then_some("the log's times begin before the baseline's end")?
        }
    };
    Some(format!(
        "--model: {cause}, so it is taken to follow the baseline directly; the limits allow for no drift in between"
    ))
}

pub fn build_role_table(roles: &ColumnRoles) -> TextTable {
    let describe_role = |role: Role| {
        let channels = roles.channels.iter().filter(|channel| channel.role == role);
        let channel_names: Vec<&String> = channels.map(|channel| &channel.name).collect();
        let label = if role == Role::Gauge { "gauges" } else { role.name() };
        (!channel_names.is_empty()).then(|| (label, format_list(&channel_names)))
    };
    TextTable::from_properties(Role::ALL.into_iter().filter_map(describe_role).collect())
}

pub fn describe_faults(roles: &ColumnRoles, faults: impl Iterator<Item = Option<Fault>>) -> Option<String> {
    let describe = |(gauge, fault): (usize, Option<Fault>)| {
        fault.map(|fault| format!("{} ({} from row {})", roles.gauge(gauge).name, fault.kind, fault.row))
    };
    let all: Vec<String> = faults.enumerate().filter_map(describe).collect();
    (!all.is_empty())
        .then(|| format!("check {}; a failed gauge leaves its position unmonitored", format_list(&all)))
}

pub fn describe_unloaded_gauges(roles: &ColumnRoles, model: &Model) -> Option<String> {
    let gauges = model.unloaded_gauges();
    (!gauges.is_empty()).then(|| {
        format!(
            "no response to load in the baseline from {}; check the wiring, unless that is expected",
            format_gauge_names(roles, &gauges)
        )
    })
}

/// Warns when unitless columns differ 200-fold in standard deviation, since some may not be strain gauges.
pub fn describe_scale_mismatch(roles: &ColumnRoles, assessment: &Assessment) -> Option<String> {
    let std_devs =
        assessment.gauges.iter().enumerate().filter_map(|(index, gauge)| Some((index, gauge.std_dev?)));
    let std_devs = std_devs.filter(|&(index, std_dev)| std_dev > 0.0 && roles.gauge(index).unit.is_none());
    let (min, max) =
        (std_devs.clone().min_by(|a, b| a.1.total_cmp(&b.1))?, std_devs.max_by(|a, b| a.1.total_cmp(&b.1))?);
    let [min_name, max_name] = [min, max].map(|(index, _)| &roles.gauge(index).name);
    (max.1 > 200.0 * min.1).then(|| {
        format!("{max_name} varies over 200 times as much as {min_name}; if some columns are not strain gauges, choose with --gauges")
    })
}

pub fn describe_event(event: Event, roles: &ColumnRoles, row_times: &RowTimes) -> String {
    match event {
        Event::Alarm { gauge, row } => {
            format!("{} alarms at {}", roles.gauge(gauge).name, row_times.describe_row(row))
        }
        Event::Fault { gauge, fault } => {
            format!(
                "{} is {} from {}",
                roles.gauge(gauge).name,
                fault.kind,
                row_times.describe_row(fault.row)
            )
        }
    }
}

pub fn format_change(of: Quantity, by: f64, unit: Option<&str>) -> String {
    if of == Quantity::Gain { format_percent(by) } else { format_quantity(by, unit) }
}

pub fn format_signed_change(of: Quantity, by: f64, unit: Option<&str>) -> String {
    format!("{}{}", if by > 0.0 { "+" } else { "" }, format_change(of, by, unit))
}

pub fn get_quantity_name(quantity: Quantity, model: &Model) -> &'static str {
    match quantity {
        Quantity::Level => "level",
        Quantity::Gain if model.uses_load() => "gain",
        Quantity::Gain => "relative gain",
    }
}

/// Describes the change in gauge `index` at the end of the record, such as `gain +9.3%`. Every output uses this value.
pub fn describe_gauge_change(Outcome { roles, result, .. }: &Outcome, index: usize) -> Option<String> {
    let MethodResult::Default(assessment, model) = result else { return None };
    let Change { of, by, .. } = assessment.gauges[index].change?;
    Some(format!(
        "{} {}",
        get_quantity_name(of, model),
        format_signed_change(of, by, roles.gauge(index).unit.as_deref())
    ))
}

pub fn build_gauge_table(outcome @ Outcome { roles, result, row_times, .. }: &Outcome) -> TextTable {
    let build_row = |index: usize| {
        let (name, unit) = (roles.gauge(index).name.clone(), roles.gauge(index).unit.as_deref());
        let (state, first_alarm_row, details) = match result {
            MethodResult::Default(assessment, model) => {
                let gauge = &assessment.gauges[index];
                let limit = gauge.resolution.filter(|_| gauge.state == State::InControl);
                let fault = gauge
                    .fault
                    .map(|fault| format!("{} from {}", fault.kind, row_times.describe_row(fault.row)));
                // The table of rows that were not assessed gives every other reason.
                let is_unexplained = gauge.state == State::CannotAssess && assessment.unassessed.is_empty();
                let obstacle = is_unexplained.then(|| describe_obstacle(roles, assessment, index));
                let details = vec![
                    describe_gauge_change(outcome, index),
                    limit.map(|Change { of, by, .. }| {
                        format!("{} ±{}", get_quantity_name(of, model), format_change(of, by, unit))
                    }),
                    gauge.zero_shift.map(|by| format_signed_change(Quantity::Level, by, unit)),
                    fault.or(obstacle),
                ];
                (gauge.state, gauge.first_alarm_row, details)
            }
            MethodResult::Paper(assessment, _) => {
                let gauge = &assessment.gauges[index];
                let details = vec![
                    gauge.mean.map(|mean| format_quantity(mean, unit)),
                    gauge.std_dev.map(|std_dev| format_quantity(std_dev, unit)),
                    gauge.features.map(|_| gauge.rows_beyond.to_string()),
                    gauge.features.map(|features| format!("{:+.1}", features.peak)),
                ];
                (gauge.state, gauge.first_alarm_row, details)
            }
        };
        let first_alarm = first_alarm_row.map(|row| row_times.describe_row(row));
        let cells = [first_alarm].into_iter().chain(details).map(|cell| cell.unwrap_or("-".to_owned()));
        [name, format_state(state).to_owned()].into_iter().chain(cells).collect()
    };
    let header = match result {
        MethodResult::Default(..) => {
            ["gauge", "state", "first alarm", "change", "detection limit", "zero drift", "note"]
        }
        MethodResult::Paper(..) => {
            ["gauge", "state", "first alarm", "mean", "SD", "rows beyond limits", "peak [SD]"]
        }
    };
    TextTable::new(&header, result.rank_gauges().into_iter().map(build_row).collect()).without_empty_columns()
}

/// Returns a title and a table of properties for each crack, then for each other change.
pub fn build_crack_tables(outcome: &Outcome) -> Vec<(String, TextTable)> {
    let format_title = |index: usize| match &outcome.result {
        MethodResult::Default(assessment, _) if index >= assessment.cracks.len() => {
            format!("Change {}", index + 1 - assessment.cracks.len())
        }
        _ => format!("Crack indication {}", index + 1),
    };
    let properties = match &outcome.result {
        MethodResult::Default(assessment, _) => list_default_crack_properties(outcome, assessment),
        MethodResult::Paper(assessment, _) => {
            assessment.crack.iter().map(|crack| list_paper_crack_properties(outcome, crack)).collect()
        }
    };
    let keep_present = |(name, value): (&'static str, Option<String>)| Some((name, value?));
    properties
        .into_iter()
        .enumerate()
        .map(|(index, properties)| {
            (
                format_title(index),
                TextTable::from_properties(properties.into_iter().filter_map(keep_present).collect()),
            )
        })
        .collect()
}

type Properties = Vec<(&'static str, Option<String>)>;

pub fn describe_region(outcome: &Outcome, [x, y]: [f64; 2], z: Option<f64>, radius: f64) -> String {
    let unit = outcome.positions.as_ref().and_then(|positions| positions.unit.as_deref());
    let is_spatial =
        outcome.positions.iter().flat_map(|positions| &positions.points).any(|point| point[2] != 0.0);
    let z = z.filter(|_| is_spatial).map_or_default(|z| format!(", z = {}", format_quantity(z, unit)));
    let extent = if radius.is_normal() {
        format!("within {}", format_quantity(radius, unit))
    } else {
        "at an unknown distance".to_owned()
    };
    format!("x = {}, y = {}{z}, {extent}", format_quantity(x, unit), format_quantity(y, unit))
}

fn list_default_crack_properties(outcome: &Outcome, assessment: &Assessment) -> Vec<Properties> {
    let properties = |crack: &Crack| {
        let unit = outcome.roles.gauge(crack.gauges[0]).unit.as_deref();
        let change = |by: f64| format_signed_change(crack.quantity, by, unit);
        let steps = crack.levels.iter().map(|level| {
            format!("{} from {}", change(level.change), outcome.row_times.describe_row(level.from_row))
        });
        let progression = match crack.levels.len() {
            _ if crack.is_ramp => Some("gradual, with no distinct step".to_owned()),
            0 => None,
            1 => Some("one step, and constant since".to_owned()),
            count => Some(format!("{count} steps: {}", format_list(&Vec::from_iter(steps)))),
        };
        let lead_name = &outcome.roles.gauge(crack.gauges[0]).name;
        vec![
            ("gauges", Some(format_gauge_names(&outcome.roles, &crack.gauges))),
            ("position", crack.region.map(|region| describe_region(outcome, region.centre, Some(region.z), region.radius))),
            ("pattern", match crack.pattern {
                Pattern::Offset => Some("the level moved and the response to load did not, as when a gauge slips or a support settles".to_owned()),
                Pattern::Widespread => Some("nearly uniform over more gauges than one crack's field covers".to_owned()),
                _ => None,
            }),
            ("change", describe_gauge_change(outcome, crack.gauges[0]).map(|change| format!("{change} at {lead_name}"))),
            ("onset", Some(format!("about {}", outcome.row_times.describe_row(crack.began_row)))),
            ("progression", progression),
            ("outlier rows", (!crack.critical_rows.is_empty()).then(|| format_list(&crack.critical_rows))),
        ]
    };
    assessment.cracks.iter().chain(&assessment.other_changes).map(properties).collect()
}

fn list_paper_crack_properties(outcome: &Outcome, crack: &paper::Crack) -> Properties {
    let unit = outcome.roles.gauge(crack.gauges[0]).unit.as_deref();
    let level = |level: &paper::Level| {
        format!(
            "{} in {}",
            format_signed_change(Quantity::Level, level.change, unit),
            format_count(level.rows, "row")
        )
    };
    vec![
        ("gauges", Some(format_gauge_names(&outcome.roles, &crack.gauges))),
        (
            "position",
            crack
                .centre
                .zip(crack.radius)
                .map(|(centre, radius)| describe_region(outcome, centre, None, radius)),
        ),
        ("levels", Some(format_list(&crack.levels.iter().map(level).collect::<Vec<_>>()))),
        (
            "link steps",
            crack.r_squared.map(|fit| format!("a quadratic fits with R² = {}", format_percent(fit))),
        ),
        (
            "normal fit",
            crack
                .normal_coverage
                .map(|fraction| format!("covers {} of the histogram", format_percent(fraction))),
        ),
        ("Grubbs outlier rows at 0.05", Some(format_list(&crack.critical_rows[0]))),
        ("Grubbs outlier rows at 0.10", Some(format_list(&crack.critical_rows[1]))),
    ]
}

/// Returns the name of the column that `reason` reports as stuck.
pub fn find_stuck_column(roles: &ColumnRoles, reason: Reason) -> Option<&str> {
    let Reason::StuckColumn(index) = reason else { return None };
    let mut conditions = roles.iter_channels(Role::Load).chain(roles.iter_channels(Role::Temperature));
    conditions.nth(index).map(|channel| channel.name.as_str())
}

pub fn describe_reason(roles: &ColumnRoles, reason: Reason) -> String {
    match find_stuck_column(roles, reason) {
        Some(name) => format!("column {name} is stuck: it holds one value while the gauges vary"),
        None => reason.to_string(),
    }
}

/// Explains why gauge `index` could not be assessed.
pub fn describe_obstacle(roles: &ColumnRoles, assessment: &Assessment, index: usize) -> String {
    match assessment.unassessed.iter().rfind(|range| range.gauges.binary_search(&index).is_ok()) {
        Some(range) => describe_reason(roles, range.reason),
        None if assessment.rows.is_empty() => NO_ROWS_REASON.to_owned(),
        None => "there are too few rows after the baseline or the last acknowledgement".to_owned(),
    }
}

pub fn build_unassessed_table(Outcome { roles, result, row_times, .. }: &Outcome) -> TextTable {
    let mut rows = Vec::new();
    if let MethodResult::Default(assessment, _) = result {
        for row_range in &assessment.unassessed {
            let gauges = match row_range.gauges.len() {
                all if all == assessment.gauges.len() => "all".to_owned(),
                ..=3 => format_gauge_names(roles, &row_range.gauges),
                count => format_count(count, "gauge"),
            };
            rows.push(vec![
                row_times.describe_row(row_range.from_row),
                row_times.describe_row(row_range.to_row),
                gauges,
                describe_reason(roles, row_range.reason),
            ]);
        }
    }
    TextTable::new(&["from", "to", "gauges", "reason"], rows)
}
