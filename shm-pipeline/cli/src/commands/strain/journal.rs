//! Connects `shm strain detect` to its state file.

use std::path::Path;

use anyhow::{Result, ensure};
use shm_pipeline::monitoring::{Finding, HistoryPoint, Status};
use shm_pipeline::strain::{Assessment, Gauge, Method, Quantity, State};

use super::args::DetectArgs;
use super::input::{ColumnRoles, RowTimes};
use super::output::text::describe_obstacle;
use crate::output::{format_percent, format_quantity};
use crate::state::{StateFile, hash_model};

/// Locks the state at `path`, and checks that it was started with the same `args`.
pub fn open_state(path: &Path, args: &DetectArgs, method: Method) -> Result<StateFile> {
    ensure!(
        method == Method::Default,
        "--state does not apply to --method paper, which needs the whole table at once"
    );
    let mut file = StateFile::open(path, Some("strain"))?;
    let gauges = &args.log.columns.gauges;
    file.check_options(vec![
        ("--model", args.model.as_deref().map(hash_model).transpose()?),
        ("--baseline", args.baseline.map(|count| count.to_string())),
        ("--alpha", args.log.alpha.map(|alpha| alpha.to_string())),
        ("--gauges", (!gauges.is_empty()).then(|| gauges.join(","))),
    ])?;
    file.state.method = method.name().to_owned();
    Ok(file)
}

/// Brings each gauge's status and history in `file` up to `assessment`.
pub fn record_assessment(
    file: &mut StateFile,
    assessment: &Assessment,
    roles: &ColumnRoles,
    row_times: &RowTimes,
) {
    let create_finding =
        |row: usize, text| Finding { index: Some(row), time: row_times.interpolate_time(row), text };
    for (index, gauge) in assessment.gauges.iter().enumerate() {
        let channel = roles.gauge(index);
        let status = Status {
            verdict: gauge.state.verdict(),
            reason: (gauge.state == State::CannotAssess).then(|| describe_obstacle(roles, assessment, index)),
            alarm: gauge
                .first_alarm_row
                .map(|row| create_finding(row, describe_change(gauge, channel.unit.as_deref()))),
            fault: gauge.fault.map(|fault| create_finding(fault.row, format!("the gauge is {}", fault.kind))),
        };
        file.update_status(&channel.name, status);
        // The monitor's chart covers all its rows, and its last point may have changed.
        let history = &mut file.state.journal.get_or_add_subject(&channel.name).history;
        history.truncate(assessment.rows.start);
        for point in &gauge.chart {
            let (time, range) =
                (row_times.interpolate_time(point.row), [point.low as f32, point.high as f32]);
            history.push(HistoryPoint { index: point.row, time, range });
        }
    }
}

fn describe_change(gauge: &Gauge, unit: Option<&str>) -> String {
    let Some(change) = gauge.change else { return "the readings left their limits".to_owned() };
    let direction = if change.by > 0.0 { "rose" } else { "fell" };
    match change.of {
        Quantity::Gain => format!("the gain {direction} by {}", format_percent(change.by.abs())),
        Quantity::Level => format!("the level {direction} by {}", format_quantity(change.by.abs(), unit)),
    }
}
