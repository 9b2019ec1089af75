//! The summary that opens the terminal text and the report.

use shm_pipeline::Verdict;
use shm_pipeline::strain::{Assessment, Crack, Model, Quantity, State};

use super::text;
use crate::commands::strain::outcome::{MethodResult, Outcome};
use crate::output::{PAPER_ACTION, Summary, format_count, format_list, format_percent};

/// The summary gives the location of this many indications at most.
const MAX_LOCATED_CHANGE_COUNT: usize = 3;

pub fn summarise_detection(outcome: &Outcome) -> Summary {
    let Outcome { roles, row_times, first_row, result, .. } = outcome;
    let (gauge_count, row_count) = (result.list_states().len(), row_times.row_count - first_row);
    let baseline = match result {
        MethodResult::Default(_, model) => {
            format!("a baseline of {}", format_count(model.baseline_rows(), "row"))
        }
        MethodResult::Paper(..) if *first_row > 0 => {
            format!("a baseline of {}", format_count(*first_row, "row"))
        }
        MethodResult::Paper(..) => "a saved baseline".to_owned(),
    };
    let period = match row_count {
        0 => String::new(),
        _ => format!(
            ", from {} to {}",
            row_times.describe_row(*first_row),
            row_times.describe_row(row_times.row_count - 1)
        ),
    };
    let gauges = format_count(gauge_count, "gauge");
    let scope = format!("{gauges} over {}{period}, against {baseline}.", format_count(row_count, "row"));
    let mut summary = Summary { verdict: Some(result.verdict()), scope, ..Summary::default() };
    let alarmed = select_gauges(outcome, State::Alarm);
    summary.finding = match result.verdict() {
        Verdict::NoAlarm => format!("{gauges} stayed within limits for {}.", format_count(row_count, "row")),
        Verdict::Alarm => format!("{} of {gauges} exceeded their limits.", alarmed.len()),
        Verdict::CannotAssess if row_count == 0 => format!("{}.", text::NO_ROWS_REASON),
        Verdict::CannotAssess => {
            format!("none of {gauges} alarmed, but {}.", describe_uncleared_gauges(outcome))
        }
    };
    match result {
        MethodResult::Default(assessment, model) => {
            complete_summary(&mut summary, outcome, assessment, model)
        }
        MethodResult::Paper(assessment, _) => {
            summary.location = assessment.crack.as_ref().map_or_default(|crack| {
                let region = crack.centre.zip(crack.radius);
                let region = region.map_or_default(|(centre, radius)| {
                    format!(": {}", text::describe_region(outcome, centre, None, radius))
                });
                format!("Near {}{region}.", text::format_gauge_names(roles, &crack.gauges))
            });
            summary.confidence = "Low: these limits make no allowance for load or temperature.".to_owned();
            summary.action = PAPER_ACTION.to_owned();
        }
    }
    summary
}

/// Summarises a run that ended within the baseline, as `finding` describes.
pub fn summarise_partial_baseline(finding: &str) -> Summary {
    let action = "Continue logging, and run again once the baseline is complete.".to_owned();
    Summary {
        verdict: Some(Verdict::CannotAssess),
        finding: finding.to_owned(),
        action,
        ..Summary::default()
    }
}

fn select_gauges(outcome: &Outcome, state: State) -> Vec<usize> {
    let states = outcome.result.list_states();
    (0..states.len()).filter(|&gauge| states[gauge] == state).collect()
}

/// Names the faulty gauges, and those that could not be assessed with the reason for the first of them.
fn describe_uncleared_gauges(outcome: &Outcome) -> String {
    let [faulty, unassessed] =
        [State::Faulty, State::CannotAssess].map(|state| select_gauges(outcome, state));
    let mut parts = Vec::new();
    if !faulty.is_empty() {
        let verb = if faulty.len() == 1 { "is" } else { "are" };
        parts.push(format!("{} {verb} faulty", text::format_gauge_names(&outcome.roles, &faulty)));
    }
    if let Some(&first) = unassessed.first() {
        let describe_obstacle = |gauge: usize| match &outcome.result {
            MethodResult::Default(assessment, _) => {
                text::describe_obstacle(&outcome.roles, assessment, gauge)
            }
            MethodResult::Paper(..) => "the baseline is constant, or there are no later readings".to_owned(),
        };
        let reason = describe_obstacle(first);
        let has_one_reason = unassessed.iter().all(|&gauge| describe_obstacle(gauge) == reason);
        let subject =
            if has_one_reason { String::new() } else { format!("for {}, ", outcome.roles.gauge(first).name) };
        let names = text::format_gauge_names(&outcome.roles, &unassessed);
        parts.push(format!("{names} could not be assessed: {subject}{reason}"));
    }
    parts.join(", and ")
}

/// Adds the default method's finding, location, confidence and action to `summary`.
fn complete_summary(summary: &mut Summary, outcome: &Outcome, assessment: &Assessment, model: &Model) {
    let roles = &outcome.roles;
    let false_alarms = format!(
        "The limits are set for a {} probability of any false alarm over the whole record.",
        format_percent(model.alpha())
    );
    let changes: Vec<&Crack> = assessment.cracks.iter().chain(&assessment.other_changes).collect();
    let list_peaks = |changes: &[Crack]| {
        text::format_gauge_names(roles, &Vec::from_iter(changes.iter().map(|change| change.gauges[0])))
    };
    let faulty = select_gauges(outcome, State::Faulty);
    let repair = match faulty.len() {
        0 => String::new(),
        _ => format!(" Repair or replace {} now.", text::format_gauge_names(roles, &faulty)),
    };
    match assessment.verdict {
        Verdict::Alarm => {
            let kinds = [
                (&assessment.cracks, "crack indication", ""),
                (&assessment.other_changes, "change", " without a crack's pattern"),
            ];
            let causes = kinds.into_iter().filter(|(changes, ..)| !changes.is_empty()).map(
                |(changes, noun, suffix)| {
                    format!("{} near {}{suffix}", format_count(changes.len(), noun), list_peaks(changes))
                },
            );
            if !changes.is_empty() {
                summary.finding = format!("{}; {}", Vec::from_iter(causes).join(", and "), summary.finding);
            }
            if let [only] = changes[..] {
                let change = text::describe_gauge_change(outcome, only.gauges[0]);
                let onset = outcome.row_times.describe_row(only.began_row);
                summary.finding += &change.map_or_default(|change| {
                    format!(
                        " {} shows {change}, with its onset at about {onset}.",
                        roles.gauge(only.gauges[0]).name
                    )
                });
            }
            if assessment.gauges.iter().any(|gauge| gauge.state.verdict() == Verdict::CannotAssess) {
                summary.confidence =
                    format!("Coverage is incomplete: {}. ", describe_uncleared_gauges(outcome));
            }
            summary.location = describe_locations(outcome, &changes);
            summary.confidence +=
                &format!("{false_alarms} A gauge that slips or debonds can give the same signal.");
            summary.action = match &assessment.cracks[..] {
                [] => format!(
                    "Before relying on further readings, check the bonding and wiring of {}, and the nearby supports.{repair}",
                    text::format_gauge_names(roles, &select_gauges(outcome, State::Alarm))
                ),
                cracks => format!(
                    "Before further service, inspect the structure around {} for cracks, and check the gauges' bonding.{repair}",
                    list_peaks(cracks)
                ),
            };
        }
        Verdict::NoAlarm => {
            let limits = [Quantity::Gain, Quantity::Level].map(|quantity| {
                let gauges = assessment.gauges.iter().enumerate();
                let limits = gauges.filter_map(|(index, gauge)| {
                    Some((index, gauge.resolution.filter(|limit| limit.of == quantity)?.by))
                });
                let (index, limit) = limits.max_by(|a, b| a.1.total_cmp(&b.1))?;
                let size = text::format_change(quantity, limit, roles.gauge(index).unit.as_deref());
                Some(format!(
                    "{size} in {} (at {})",
                    text::get_quantity_name(quantity, model),
                    roles.gauge(index).name
                ))
            });
            let limits = Vec::from_iter(limits.into_iter().flatten());
            if !limits.is_empty() {
                summary.confidence =
                    format!("The widest detection limit is a change of {}. ", format_list(&limits));
            }
            summary.confidence += "A smaller change, or a crack far from every gauge, is not ruled out.";
            summary.action = "Continue monitoring. The result holds up to the latest row.".to_owned();
        }
        Verdict::CannotAssess => {
            summary.confidence =
                "A crack near the gauges concerned is neither shown nor ruled out.".to_owned();
            summary.action = match assessment.rows.is_empty() {
                true => "Run again when there are new rows.".to_owned(),
                false => format!(
                    "Do not clear the structure on these readings.{repair} Resolve the cause and repeat the analysis, or inspect by another method."
                ),
            };
        }
    }
}

fn describe_locations(outcome: &Outcome, changes: &[&Crack]) -> String {
    let describe = |change: &&Crack| {
        let region = change.region.map_or_default(|region| {
            format!(": {}", text::describe_region(outcome, region.centre, Some(region.z), region.radius))
        });
        format!("Near {}{region}.", outcome.roles.gauge(change.gauges[0]).name)
    };
    let mut sentences: Vec<String> = changes.iter().take(MAX_LOCATED_CHANGE_COUNT).map(describe).collect();
    if changes.len() > MAX_LOCATED_CHANGE_COUNT {
        sentences.push(format!("The other {} are given below.", changes.len() - MAX_LOCATED_CHANGE_COUNT));
    }
    if outcome.positions.is_none() {
        sentences.push("The gauges' positions were not given.".to_owned());
    }
    sentences.join(" ")
}
