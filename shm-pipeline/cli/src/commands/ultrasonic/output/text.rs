//! The terminal output, and the tables that the HTML pages share with it.

use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::{Estimate, Evaluation, Indication, Performance};

use super::descriptions;
use super::summary::{rank_specimens, summarise_detection, summarise_evaluation};
use crate::commands::ultrasonic::outcome::{SpecimenOutcome, TrainingOutcome};
use crate::input::TimeAxis;
use crate::output::{
    TerminalText, TextTable, format_count, format_label, format_number, format_percent, format_quantity,
    format_range, format_verdict,
};

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Returns a row for each of `outcomes`.
pub fn build_specimen_table(outcomes: &[&SpecimenOutcome]) -> TextTable {
    let header = ["specimen", "verdict", "baseline", "assessed", "in alarm", "highest score", "limit"];
    TextTable::new(&header, outcomes.iter().map(|outcome| build_specimen_row(outcome)).collect())
}

fn build_specimen_row(SpecimenOutcome { source, summary, .. }: &SpecimenOutcome) -> Vec<String> {
    let counts = [summary.baseline, summary.judged, summary.alarms].map(|count| count.to_string());
    let scores = summary
        .highest_score
        .map_or([f64::NAN; 2], |highest| [highest, summary.threshold])
        .map(format_number);
    [source.name.clone(), format_verdict(summary.verdict).to_lowercase()]
        .into_iter()
        .chain(counts)
        .chain(scores)
        .collect()
}

/// Returns a row for each indication of `outcome`, the likeliest defect first.
pub fn build_indication_table(SpecimenOutcome { source, summary, .. }: &SpecimenOutcome) -> TextTable {
    let build_row =
        |(number, Indication { samples, channels, first_record, strength, .. }): (usize, &Indication)| {
            let names: Vec<&str> =
                channels.iter().filter_map(|&channel| source.get_channel_name(channel)).collect();
            let time = descriptions::format_record_time(source, *first_record)
                .map_or_default(|time| format!(" ({time})"));
            vec![
                number.to_string(),
                source
                    .axis
                    .as_ref()
                    .map_or("-".to_owned(), |_| descriptions::describe_position(source, samples)),
                format!("{} to {}", samples.start, samples.end - 1),
                if source.channels.len() > 1 { names.join(", ") } else { "-".to_owned() },
                format!("record {first_record}{time}"),
                format!("{strength:.2}"),
            ]
        };
    let header = ["indication", "position", "samples", "channels", "onset", "mean amplitude / limit"];
    TextTable::new(&header, (1..).zip(&summary.indications).map(build_row).collect()).without_empty_columns()
}

pub fn render_detection(verdict: Verdict, outcomes: &[SpecimenOutcome], rule: &str) -> TerminalText {
    let mut text = TerminalText::with_summary(&summarise_detection(verdict, outcomes));
    let ranked = rank_specimens(outcomes);
    text.add_table(build_specimen_table(&ranked));
    for outcome @ SpecimenOutcome { source, summary, .. } in ranked {
        if outcomes.len() > 1 && summary.alarms > 0 {
            text.add_heading(&source.name)
                .add_line(&format!("Alarm: {}", descriptions::describe_specimen(outcome)));
        }
        if !summary.indications.is_empty() {
            text.add_line("")
                .add_line(&format!("Indications in {}, the likeliest defect first:", source.name));
            text.add_table(build_indication_table(outcome));
        }
        if let Some(sensitivity) = descriptions::describe_sensitivity(outcome).filter(|_| outcomes.len() > 1)
        {
            text.add_line("").add_line(&sensitivity);
        }
    }
    if outcomes.iter().any(|outcome| outcome.summary.judged > 0) {
        text.add_line("").add_line(rule);
    }
    text
}

pub fn render_training(trained: &TrainingOutcome) -> TerminalText {
    let mut properties =
        vec![("records", format!("{} of {} samples", trained.records, trained.record_length))];
    properties.extend((trained.channels.len() > 1).then(|| ("channels", trained.channels.join(", "))));
    properties.extend(trained.baseline.map(|records| {
        ("baseline", format!("the first {} of each specimen", format_count(records, "record")))
    }));
    properties.extend(trained.limits.iter().map(|limit| ("limit", descriptions::describe_limit(limit))));
    properties.extend(
        trained.threshold.map(|threshold| ("limit", format!("rho above {}", format_number(threshold)))),
    );
    properties.extend(trained.sizing.map(|sizing| {
        let [error, constant_error] =
            [sizing.best, sizing.constant].map(|line| format_quantity(line.rmse, trained.length_unit));
        let source =
            sizing.best.feature.map_or("a constant".to_owned(), |feature| format!("from the {feature}"));
        (
            "crack length",
            format!("{source}; held-out RMS error {error}, against {constant_error} for a constant"),
        )
    }));
    if !trained.stored_baselines.is_empty() {
        properties
            .push(("baselines", format!("the healthy records of {}", trained.stored_baselines.join(", "))));
    }
    properties.extend(trained.training_balanced_accuracy.map(|accuracy| {
        (
            "balanced accuracy",
            format!(
                "{} on these records; `evaluate` tells what to expect on others",
                format_percent(accuracy)
            ),
        )
    }));
    let mut text = TerminalText::default();
    text.add_heading(&format!(
        "Saved {}, trained on {}.",
        trained.model,
        format_count(trained.specimens, "specimen")
    ));
    text.add_table(TextTable::from_properties(properties));
    text
}

pub fn render_evaluation(
    evaluation: &Evaluation,
    time_axis: Option<&TimeAxis>,
    length_unit: Option<&str>,
) -> TerminalText {
    let mut text = TerminalText::with_summary(&summarise_evaluation(evaluation, length_unit));
    text.add_table(build_metric_table(evaluation, time_axis));
    let detection_table = build_detection_table(evaluation, length_unit);
    if !detection_table.rows.is_empty() {
        text.add_heading("Probability of detection").add_table(detection_table).add_line("");
        for performance in &evaluation.methods {
            text.add_line(&describe_pod(performance, length_unit));
        }
    }
    text
}

/// Gives the hit/miss curve's crack lengths, or the reason why there are none.
pub fn describe_pod(performance: &Performance, length_unit: Option<&str>) -> String {
    let method = descriptions::format_method(performance.method);
    match (performance.pod, performance.pod_refusal) {
        (Some(pod), _) => {
            let [a50, a90, a90_95] =
                [pod.a50, pod.a90, pod.a90_95].map(|length| format_quantity(length, length_unit));
            format!("By the {method}, a50 is {a50}, a90 is {a90} and a90/95 is {a90_95}.")
        }
        (None, refusal) => {
            format!("The {method} has no a90/95: {}.", refusal.map_or_default(|refusal| refusal.to_string()))
        }
    }
}

/// Formats an average over splits to two decimals.
pub fn format_rounded(value: f64) -> String {
    format_number((value * 100.0).round() / 100.0)
}

/// Returns a table with a column per method, after one headed `first_heading`.
fn build_method_table(evaluation: &Evaluation, first_heading: &str, rows: Vec<Vec<String>>) -> TextTable {
    let method_names = evaluation.methods.iter().map(|performance| performance.method.name());
    TextTable::new(&[vec![first_heading], method_names.collect()].concat(), rows)
}

/// Formats `estimate` with its interval in brackets.
pub fn format_estimate(estimate: Option<Estimate>, format: fn(f64) -> String) -> String {
    estimate.map_or("-".to_owned(), |Estimate { value, interval: [low, high], .. }| {
        format!("{} ({} to {})", format(value), format(low), format(high))
    })
}

/// Returns a row for each performance metric.
pub fn build_metric_table(evaluation: &Evaluation, time_axis: Option<&TimeAxis>) -> TextTable {
    let methods = &evaluation.methods;
    let build_row = |name: &str, format_cell: &dyn Fn(&Performance) -> String| {
        std::iter::once(name.to_owned()).chain(methods.iter().map(format_cell)).collect()
    };
    let build_percent_row = |name, get_metric: fn(&Performance) -> Option<Estimate>| {
        build_row(name, &|performance| format_estimate(get_metric(performance), format_percent))
    };
    let format_mean_percent =
        |values: &[f64]| format_percent(values.iter().sum::<f64>() / values.len() as f64);
    let format_mean = |value: Option<f64>| format_rounded(value.unwrap_or(f64::NAN));
    let format_delay = |performance: &Performance| match time_axis.zip(performance.delay_time) {
        Some((axis, delay)) => {
            let (delay, unit) = match axis.is_date() && delay >= SECONDS_PER_DAY {
                true => (delay / SECONDS_PER_DAY, Some("days")),
                false => (delay, axis.duration_unit().or(Some(&axis.name))),
            };
            format!("{} ({})", format_mean(performance.delay_records), format_quantity(delay, unit))
        }
        None => format_mean(performance.delay_records),
    };
    let rows = vec![
        build_row("AUC", &|performance| format_estimate(performance.auc, |auc| format!("{auc:.3}"))),
        build_percent_row("balanced accuracy", |performance| performance.balanced_accuracy),
        build_percent_row("accuracy", |performance| performance.accuracy),
        build_row("mean training accuracy", &|performance| {
            format_mean_percent(&performance.training_accuracy)
        }),
        build_row("mean testing accuracy", &|performance| format_mean_percent(&performance.testing_accuracy)),
        build_percent_row("cracked records in alarm", |performance| performance.cracked_alarmed),
        build_percent_row("healthy records in alarm", |performance| performance.healthy_alarmed),
        build_percent_row("cracked specimens detected", |performance| performance.specimens_detected),
        build_percent_row("specimens with a false alarm", |performance| {
            performance.specimens_falsely_alarmed
        }),
        build_row("false alarms per specimen", &|performance| {
            format_mean(performance.false_alarms_per_specimen)
        }),
        build_row("median delay [records]", &format_delay),
    ];
    build_method_table(evaluation, "metric", rows)
}

/// Returns the probability of detection, with a row for each bin of crack length.
pub fn build_detection_table(evaluation: &Evaluation, length_unit: Option<&str>) -> TextTable {
    let methods = &evaluation.methods;
    let build_row = |(index, lengths): (usize, [f64; 2])| {
        let format_cell = |performance: &Performance| {
            format_estimate(
                performance.detection_by_length.get(index).map(|bin| bin.probability),
                format_percent,
            )
        };
        std::iter::once(format_range(lengths, None)).chain(methods.iter().map(format_cell)).collect()
    };
    let bins = methods[0].detection_by_length.iter().map(|bin| bin.crack_length);
    build_method_table(
        evaluation,
        &format_label("crack length", length_unit),
        bins.enumerate().map(build_row).collect(),
    )
}
