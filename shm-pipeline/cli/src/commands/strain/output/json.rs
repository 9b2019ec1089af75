//! The result as JSON.

use serde_json::{Value, json};
use shm_pipeline::strain::{Assessment, Crack, Event, Model, Reason, paper};

use crate::commands::strain::input::{ColumnRoles, RowTimes};
use crate::commands::strain::outcome::{MethodResult, Outcome};

pub fn convert_event(event: Event, roles: &ColumnRoles, row_times: &RowTimes) -> Value {
    match event {
        Event::Alarm { gauge, row } => {
            json!({ "event": "alarm", "gauge": roles.gauge(gauge).name, "row": row, "time": row_times.to_json(row) })
        }
        Event::Fault { gauge, fault } => json!({
            "event": "fault",
            "gauge": roles.gauge(gauge).name,
            "kind": fault.kind,
            "row": fault.row,
            "time": row_times.to_json(fault.row),
        }),
    }
}

pub fn convert_outcome(outcome: &Outcome) -> Value {
    let mut object = match &outcome.result {
        MethodResult::Default(assessment, model) => convert_default_assessment(outcome, assessment, model),
        MethodResult::Paper(assessment, _) => convert_paper_assessment(outcome, assessment),
    };
    object["verdict"] = json!(outcome.result.verdict());
    object["rows"] = json!(outcome.row_times.row_count);
    object["first_row"] = json!(outcome.first_row);
    object["columns"] = json!(outcome.roles.channels);
    object
}

fn list_gauge_names(roles: &ColumnRoles, gauges: &[usize]) -> Value {
    gauges.iter().map(|&gauge| roles.gauge(gauge).name.as_str()).collect()
}

fn convert_default_assessment(
    Outcome { roles, row_times, .. }: &Outcome,
    assessment: &Assessment,
    model: &Model,
) -> Value {
    let gauges = assessment.gauges.iter().enumerate().map(|(index, gauge)| {
        json!({
            "name": roles.gauge(index).name,
            "unit": roles.gauge(index).unit,
            "state": gauge.state,
            "first_alarm_row": gauge.first_alarm_row,
            "mean": gauge.mean,
            "std_dev": gauge.std_dev,
            "change": gauge.change,
            "resolution": gauge.resolution,
            "zero_shift": gauge.zero_shift,
            "fault": gauge.fault,
        })
    });
    let convert_change = |crack: &Crack| {
        json!({
            "gauges": list_gauge_names(roles, &crack.gauges),
            "x": crack.region.map(|region| region.centre[0]),
            "y": crack.region.map(|region| region.centre[1]),
            "z": crack.region.map(|region| region.z),
            "radius": crack.region.map(|region| region.radius),
            "pattern": crack.pattern,
            "began_row": crack.began_row,
            "began_time": row_times.to_json(crack.began_row),
            "quantity": crack.quantity,
            "levels": crack.levels,
            "ramp": crack.is_ramp,
            "critical_rows": crack.critical_rows,
        })
    };
    let unassessed = assessment.unassessed.iter().map(|row_range| {
        json!({
            "from_row": row_range.from_row,
            "to_row": row_range.to_row,
            "reason": super::text::describe_reason(roles, row_range.reason),
            "kind": match row_range.reason {
                Reason::StuckColumn(_) => json!("stuck_column"),
                reason => json!(reason),
            },
            "column": super::text::find_stuck_column(roles, row_range.reason),
            "gauges": list_gauge_names(roles, &row_range.gauges),
        })
    });
    json!({
        "gauges": gauges.collect::<Value>(),
        "cracks": assessment.cracks.iter().map(convert_change).collect::<Value>(),
        "other_changes": assessment.other_changes.iter().map(convert_change).collect::<Value>(),
        "unassessed": unassessed.collect::<Value>(),
        "alpha": model.alpha(),
        "block_rows": model.block_rows(),
        "watches": model.watches(),
        "reference": if model.uses_load() { "load" } else { "other_gauges" },
        "terms": super::text::list_terms(model, roles),
    })
}

fn convert_paper_assessment(Outcome { roles, .. }: &Outcome, assessment: &paper::Assessment) -> Value {
    let gauges = assessment.gauges.iter().enumerate().map(|(index, gauge)| {
        json!({
            "name": roles.gauge(index).name,
            "unit": roles.gauge(index).unit,
            "state": gauge.state,
            "first_alarm_row": gauge.first_alarm_row,
            "mean": gauge.mean,
            "std_dev": gauge.std_dev,
            "limits": gauge.limits,
            "rows_beyond": gauge.rows_beyond,
            "features": gauge.features,
        })
    });
    let cracks = assessment.crack.iter().map(|crack| {
        let grubbs = paper::ALPHAS.iter().zip(&crack.critical_rows);
        json!({
            "gauges": list_gauge_names(roles, &crack.gauges),
            "x": crack.centre.map(|centre| centre[0]),
            "y": crack.centre.map(|centre| centre[1]),
            "radius": crack.radius,
            "levels": crack.levels,
            "critical_rows": crack.critical_rows[0],
            "grubbs": grubbs.map(|(alpha, rows)| json!({ "alpha": alpha, "rows": rows })).collect::<Value>(),
            "link_steps": crack.link_steps,
            "quadratic": crack.quadratic,
            "r_squared": crack.r_squared,
            "normal_coverage": crack.normal_coverage,
        })
    });
    json!({ "gauges": gauges.collect::<Value>(), "cracks": cracks.collect::<Value>(), "unassessed": [] })
}
