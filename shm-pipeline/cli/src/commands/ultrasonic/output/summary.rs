//! The summaries that open the terminal text and the reports.

use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::{Doubt, Evaluation, Feature, Method};

use super::{descriptions, text};
use crate::commands::ultrasonic::outcome::SpecimenOutcome;
use crate::output::{
    PAPER_ACTION, Summary, format_count, format_list, format_number, format_percent, format_quantity,
    format_time,
};
use crate::sort::sort_indices;

/// The summary gives the location in this many specimens at most.
const MAX_LOCATED_SPECIMEN_COUNT: usize = 2;
const MAX_LOCATED_INDICATION_COUNT: usize = 3;

/// Returns `outcomes` with the worst verdict first, and then the highest score relative to its limit.
pub fn rank_specimens<'a, 'b>(outcomes: &'a [SpecimenOutcome<'b>]) -> Vec<&'a SpecimenOutcome<'b>> {
    let order = sort_indices(outcomes.len(), &|a, b| {
        let (a, b) = (&outcomes[a], &outcomes[b]);
        b.summary
            .verdict
            .cmp(&a.summary.verdict)
            .then(compute_peak_ratio(b).total_cmp(&compute_peak_ratio(a)))
    });
    order.into_iter().map(|index| &outcomes[index]).collect()
}

fn compute_peak_ratio(SpecimenOutcome { summary, .. }: &SpecimenOutcome) -> f64 {
    summary.highest_score.map_or(0.0, |score| score / summary.threshold)
}

pub fn summarise_detection(verdict: Verdict, outcomes: &[SpecimenOutcome]) -> Summary {
    let mut concerned = rank_specimens(outcomes);
    concerned.retain(|outcome| outcome.summary.verdict == verdict);
    let names = format_list(&Vec::from_iter(concerned.iter().map(|outcome| &outcome.source.name)));
    let proportion = format!("{} of {}", concerned.len(), format_count(outcomes.len(), "specimen"));
    let unassessed: Vec<&String> = (outcomes.iter())
        .filter(|outcome| outcome.summary.verdict == Verdict::CannotAssess)
        .map(|outcome| &outcome.source.name)
        .collect();
    let mut finding = match (outcomes, verdict) {
        ([only], _) => descriptions::describe_specimen(only),
        (_, Verdict::Alarm) => format!("the signal changed by more than the limit in {proportion}: {names}."),
        (_, Verdict::CannotAssess) => format!("the records support no verdict on {proportion}: {names}."),
        (_, Verdict::NoAlarm) => {
            format!("no lasting change exceeded the limit in {}.", format_count(outcomes.len(), "specimen"))
        }
    };
    if verdict == Verdict::Alarm && !unassessed.is_empty() {
        finding += &format!(" There is no verdict on {}.", format_list(&unassessed));
    }
    let prefix_name = |outcome: &SpecimenOutcome, text: String| {
        if outcomes.len() > 1 { format!("{}: {text}", outcome.source.name) } else { text }
    };
    let located =
        concerned.iter().take(if verdict == Verdict::Alarm { MAX_LOCATED_SPECIMEN_COUNT } else { 0 });
    let mut locations: Vec<String> =
        located.map(|outcome| prefix_name(outcome, describe_location(outcome))).collect();
    if !locations.is_empty() && concerned.len() > locations.len() {
        locations.push("The others are given below.".to_owned());
    }
    let mut action = match verdict {
        _ if outcomes[0].summary.method == Method::Paper => PAPER_ACTION.to_owned(),
        Verdict::Alarm if concerned.iter().all(|outcome| descriptions::has_lost_signal(outcome)) => format!(
            "Before further service, check the transducer, its coupling and its cable on {names}. If they are sound, inspect the part for a defect that blocks the beam."
        ),
        Verdict::CannotAssess
            if concerned
                .iter()
                .all(|outcome| matches!(outcome.summary.doubt, Some(Doubt::Unconfirmed { .. }))) =>
        {
            format!(
                "Take more records of {names} now, to confirm or dismiss the change. Do not clear the part until then."
            )
        }
        Verdict::Alarm => format!(
            "Before further service, check the transducer, its coupling and its cable, then verify and size the defect in {names} by an independent inspection."
        ),
        Verdict::NoAlarm => {
            "Continue monitoring at the planned interval. The result holds up to the latest record."
                .to_owned()
        }
        Verdict::CannotAssess
            if concerned.iter().all(|outcome| descriptions::is_awaiting_records(outcome)) =>
        {
            "Run again when there are new records.".to_owned()
        }
        Verdict::CannotAssess => format!(
            "Do not clear {names} on these records. Before further service, resolve the cause and repeat the analysis, or inspect by another method."
        ),
    };
    if verdict == Verdict::Alarm && !unassessed.is_empty() {
        action += &format!(" Do not clear {} on these records.", format_list(&unassessed));
    }
    Summary {
        verdict: Some(verdict),
        finding,
        scope: describe_scope(outcomes),
        location: locations.join(" "),
        confidence: prefix_name(concerned[0], describe_confidence(concerned[0])),
        action,
    }
}

fn describe_scope(outcomes: &[SpecimenOutcome]) -> String {
    let sum_counts = |get_count: fn(&SpecimenOutcome) -> usize| outcomes.iter().map(get_count).sum::<usize>();
    let SpecimenOutcome { source, summary, .. } = &outcomes[0];
    let subject = match outcomes.len() {
        1 => format!("Specimen {}", source.name),
        count => format_count(count, "specimen"),
    };
    let times = source.get_label(0).time.zip(source.get_label(summary.records.saturating_sub(1)).time);
    let period = source.time.as_ref().zip(times).filter(|(_, (from, to))| outcomes.len() == 1 && from < to);
    let period = period.map_or_default(|(axis, (from, to))| {
        format!(", from {} to {}", format_time(axis, from), format_time(axis, to))
    });
    let channels = descriptions::list_channel_names(source);
    let channels = match channels.len() {
        0 => String::new(),
        count => format!("; {} {}", if count == 1 { "channel" } else { "channels" }, format_list(&channels)),
    };
    format!(
        "{subject}: {} ({} baseline, {} assessed){period}{channels}.",
        format_count(sum_counts(|outcome| outcome.summary.records), "ultrasonic record"),
        sum_counts(|outcome| outcome.summary.baseline),
        sum_counts(|outcome| outcome.summary.judged),
    )
}

fn describe_location(outcome @ SpecimenOutcome { source, summary, .. }: &SpecimenOutcome) -> String {
    let indications = &summary.indications;
    let positions = indications.iter().take(MAX_LOCATED_INDICATION_COUNT);
    let positions = Vec::from_iter(
        positions.map(|indication| descriptions::describe_position(source, &indication.samples)),
    )
    .join("; ");
    let is_weak = indications.iter().all(|indication| indication.strength < 1.0);
    let is_attenuated =
        summary.first_alarm.as_ref().is_some_and(|(_, cause)| cause.feature == Feature::AmplitudeDrop);
    let caveat = match (is_attenuated, is_weak) {
        (true, _) => {
            " The signal weakened, so an indication may be a weakened echo and not the position of a defect."
        }
        (_, true) => " The location is uncertain, since no indication exceeds the limit on average.",
        _ => "",
    };
    match indications.len() {
        _ if descriptions::has_lost_signal(outcome) => "Not located, since there is no signal.".to_owned(),
        0 if summary.method == Method::Paper => "The published method does not locate a change.".to_owned(),
        0 if summary.synchronised != Some(true) => {
            "Not located, since the baseline does not repeat sample by sample.".to_owned()
        }
        0 => "No indication, since no part of the trace shows a lasting local change.".to_owned(),
        1 => format!("1 indication, at {positions}.{caveat}"),
        count @ ..=MAX_LOCATED_INDICATION_COUNT => {
            format!("{count} indications, the likeliest defect first: {positions}.{caveat}")
        }
        count => format!("{count} indications, of which the likeliest defects are at {positions}.{caveat}"),
    }
}

fn describe_confidence(outcome @ SpecimenOutcome { summary, .. }: &SpecimenOutcome) -> String {
    let peak = format!("the highest score is {} times the limit", format_number(compute_peak_ratio(outcome)));
    match summary.verdict {
        Verdict::Alarm => {
            let rate = summary.false_alarm_rate.map_or_default(|rate| {
                format!(
                    " The limit is set for at most {} of healthy records to exceed it.",
                    format_percent(rate)
                )
            });
            format!(
                "{} of {} in alarm; {peak}.{rate}",
                summary.alarms,
                format_count(summary.judged, "assessed record")
            )
        }
        Verdict::NoAlarm => {
            let sensitivity =
                descriptions::describe_sensitivity(outcome).map_or_default(|text| format!(" {text}"));
            format!(
                "No assessed record is in alarm; {peak}.{sensitivity} A smaller defect, or one outside the sound path, is not ruled out."
            )
        }
        Verdict::CannotAssess if summary.highest_score.is_some() => {
            format!("A defect is neither confirmed nor ruled out; {peak}.")
        }
        Verdict::CannotAssess => "A defect is neither shown nor ruled out.".to_owned(),
    }
}

pub fn summarise_evaluation(evaluation: &Evaluation, length_unit: Option<&str>) -> Summary {
    let Evaluation { baseline, training_specimens: training, testing_specimens: testing, methods, .. } =
        evaluation;
    let accuracies = methods.iter().map(|performance| {
        let accuracy =
            format_percent(performance.balanced_accuracy.map_or(f64::NAN, |estimate| estimate.value));
        format!("{accuracy} by the {}", descriptions::format_method(performance.method))
    });
    let selected = &methods[0];
    let split_text = match training {
        0 => "One specimen, which cannot be split, so the limits come from its baseline alone".to_owned(),
        _ => format!(
            "{} in {}, each with {training} for training and {testing} for testing",
            format_count(training + testing, "labelled specimen"),
            format_count(selected.testing_accuracy.len(), "split")
        ),
    };
    let untested_count = (training + testing).saturating_sub(selected.specimens.len());
    let omission = match untested_count {
        0 => String::new(),
        count => format!(" No split tested {count} of the specimens; raise --splits."),
    };
    let rates = [("cracked", selected.cracked_alarmed), ("healthy", selected.healthy_alarmed)]
        .map(|(label, rate)| format!("{} of {label} records", text::format_estimate(rate, format_percent)));
    let action = match selected.pod {
        _ if selected.method == Method::Paper => PAPER_ACTION.to_owned(),
        Some(pod) => format!(
            "On parts and rigs like these, plan inspections on the assumption that a crack shorter than {} (a90/95) can be missed.",
            format_quantity(pod.a90_95, length_unit)
        ),
        None => {
            "Do not claim a detectable crack length from these data, since they give no a90/95.".to_owned()
        }
    };
    Summary {
        finding: format!(
            "Held-out balanced accuracy of single scores is {}.",
            Vec::from_iter(accuracies).join(" and ")
        ),
        scope: format!("{split_text}; a baseline of {}.{omission}", format_count(*baseline, "record")),
        confidence: format!(
            "The {} alarms on {} and on {}. An alarm may need consecutive scores, so these rates differ from the accuracy. In brackets, 95% intervals.",
            descriptions::format_method(selected.method),
            rates[0],
            rates[1]
        ),
        action,
        ..Summary::default()
    }
}
