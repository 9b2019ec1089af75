//! The sentences that the terminal and the reports share.

use std::ops::Range;

use shm_pipeline::ultrasonic::{
    Cause, CrackLength, Doubt, Feature, Limit, Method, Model, Scale, Sensitivity, Settings, Summary,
};

use crate::commands::ultrasonic::input::SpecimenSource;
use crate::commands::ultrasonic::outcome::SpecimenOutcome;
use crate::input::Axis;
use crate::output::{
    format_count, format_number, format_percent, format_quantity, format_range, format_time,
};

/// Returns the display unit for a trace of `length` samples, and the factor that converts the axis's unit to it.
pub fn choose_axis_unit(axis: &Axis, length: usize) -> (Option<&str>, f64) {
    let [first, last] = compute_positions(axis, &(0..length));
    let max_position = first.abs().max(last.abs());
    match axis.unit.as_deref() {
        Some("s") if max_position < 1e-3 => (Some("µs"), 1e6),
        Some("s") if max_position < 1.0 => (Some("ms"), 1e3),
        Some("m") if max_position < 1.0 => (Some("mm"), 1e3),
        unit => (unit, 1.0),
    }
}

pub fn format_method(method: Method) -> &'static str {
    match method {
        Method::Default => "default method",
        Method::Paper => "published method",
    }
}

pub fn compute_positions(axis: &Axis, samples: &Range<usize>) -> [f64; 2] {
    [samples.start, samples.end].map(|sample| axis.start + axis.step * sample as f64)
}

/// Returns the names of the channels, which an only signal may lack.
pub fn list_channel_names<'a>(source: &'a SpecimenSource) -> Vec<&'a str> {
    (0..source.channels.len().max(1)).filter_map(|index| source.get_channel_name(index)).collect()
}

/// Describes the feature that raised a score, with its position and channel.
pub fn describe_cause(
    source: &SpecimenSource,
    Cause { feature, samples, frequencies, channel, .. }: &Cause,
) -> String {
    let is_whole_record = samples.len() == source.record_length
        || matches!(feature, Feature::Symbolic | Feature::Decorrelation | Feature::Delay | Feature::Rho);
    let position = match (frequencies, &source.axis) {
        (Some(band), Some(axis)) if axis.unit.as_deref() == Some("s") => {
            let (unit, scale) = if band.end / axis.step >= 1e4 { ("kHz", 1e-3) } else { ("Hz", 1.0) };
            format!(
                "at {}",
                format_range(
                    [band.start, band.end].map(|frequency| scale * frequency / axis.step),
                    Some(unit)
                )
            )
        }
        (Some(band), _) => format!("at {}", format_range([band.start, band.end], Some("cycles per sample"))),
        _ if is_whole_record => "over the whole record".to_owned(),
        _ => format!("at {}", describe_position(source, samples)),
    };
    let channel = source.get_channel_name(*channel).filter(|_| source.channels.len() > 1);
    format!("{feature} {position}{}", channel.map_or_default(|name| format!(", channel {name}")))
}

/// Formats `samples` on the file's own axis, or as samples if it has none.
pub fn describe_position(source: &SpecimenSource, samples: &Range<usize>) -> String {
    let Some(axis) = &source.axis else { return format!("samples {} to {}", samples.start, samples.end - 1) };
    let (unit, scale) = choose_axis_unit(axis, source.record_length.max(samples.end));
    let name = if unit.is_some() { String::new() } else { format!("{} ", axis.name) };
    name + &format_range(compute_positions(axis, samples).map(|position| position * scale), unit)
}

/// Describes the latest estimate of the crack's length, for a specimen in alarm.
fn describe_crack_length(outcome: &SpecimenOutcome) -> Option<String> {
    let CrackLength { estimate, interval, saturated, .. } =
        outcome.crack_length.filter(|_| outcome.summary.alarms > 0)?;
    let unit = outcome.source.length_unit.as_deref();
    Some(match saturated {
        true => format!(
            " At the latest record the crack is at least {} long, which is beyond the lengths that the model can size.",
            format_quantity(interval[0], unit)
        ),
        false => format!(
            " At the latest record the crack is about {} long (90% interval: {}).",
            format_quantity(estimate, unit),
            format_range(interval, unit)
        ),
    })
}

/// Formats the time of record `index`, if the index gives one.
pub fn format_record_time(source: &SpecimenSource, index: usize) -> Option<String> {
    Some(format_time(source.time.as_ref()?, source.get_label(index).time?))
}

/// Identifies record `index`: its file, and its time if the index gives one.
pub fn describe_record(source: &SpecimenSource, index: usize) -> String {
    let time = format_record_time(source, index).map_or_default(|time| format!(", {time}"));
    format!("record {index} ({}{time})", source.format_origin(index))
}

/// Whether no channel has a usable signal in the latest record.
pub fn has_lost_signal(SpecimenOutcome { source, summary, .. }: &SpecimenOutcome) -> bool {
    !summary.dead_channels.is_empty()
        && summary.dead_channels.len() + summary.unused_channels.len() >= source.channels.len()
}

/// Explains one specimen's verdict, to follow that verdict and a colon.
pub fn describe_specimen(outcome @ SpecimenOutcome { source, summary, .. }: &SpecimenOutcome) -> String {
    match (&summary.first_alarm, describe_doubt(outcome)) {
        (Some((index, _)), _) if has_lost_signal(outcome) => format!(
            "the signal is lost: the latest record holds only noise. The alarm was raised at {}.",
            describe_record(source, *index)
        ),
        (Some((index, cause)), _) => format!(
            "the signal changed by more than the limit ({}). The alarm was raised at {}.{}",
            // The indications give the position, from all the records in alarm.
            if summary.indications.is_empty() {
                describe_cause(source, cause)
            } else {
                cause.feature.to_string()
            },
            describe_record(source, *index),
            describe_crack_length(outcome).unwrap_or_default()
        ),
        (None, Some(doubt)) => doubt + ".",
        (None, None) => {
            format!("no lasting change exceeded the limit in {}.", format_count(summary.judged, "record"))
        }
    }
}

/// Whether a specimen has no verdict only because its state has had no record to assess.
pub fn is_awaiting_records(SpecimenOutcome { source, summary, .. }: &SpecimenOutcome) -> bool {
    summary.doubt == Some(Doubt::NothingJudged)
        && source.get_saved_monitor().is_some()
        && !source.has_new_records()
}

/// Explains why a specimen cannot be assessed.
pub fn describe_doubt(outcome: &SpecimenOutcome) -> Option<String> {
    match is_awaiting_records(outcome) {
        true => {
            Some("no usable record has arrived since the baseline or the last acknowledgement".to_owned())
        }
        false => outcome.summary.doubt.map(|doubt| doubt.to_string()),
    }
}

pub fn describe_limit(limit: &Limit) -> String {
    let Limit { feature, scale, value, .. } = *limit;
    match (scale, feature) {
        (Scale::Calibrated, _) => {
            format!("{feature} above {} of the baseline's own limit", format_percent(value))
        }
        (_, Feature::AmplitudeDrop) => {
            format!("{feature} of more than {}", format_percent(-(-value).exp_m1()))
        }
        (_, Feature::AmplitudeRise | Feature::Resonance) => {
            format!("{feature} of more than {}", format_percent(value.exp_m1()))
        }
        (_, Feature::Residual) => format!("{feature} above {} of the strongest echo", format_percent(value)),
        _ => format!("{feature} above {}", format_number(value)),
    }
}

/// States the smallest change that a specimen with no alarm would have shown.
pub fn describe_sensitivity(SpecimenOutcome { source, summary, .. }: &SpecimenOutcome) -> Option<String> {
    let Sensitivity { amplitude_db, echo_db, dead_zone, resonance_shift, .. } =
        summary.sensitivity.filter(|_| summary.alarms == 0)?;
    let exclusion = dead_zone.map_or_default(|[first, end]| {
        format!(" outside the dead zone ({})", describe_position(source, &(first..end)))
    });
    let echo = echo_db.map(|level| {
        format!(
            "a new echo at {:.0} dB of the trace's peak at nine positions in ten{exclusion}",
            level.ceil()
        )
    });
    let shift = resonance_shift.map(|shift| format!("a resonance shift of {}", format_percent(shift)));
    let parts: Vec<String> =
        [Some(format!("an amplitude drop of {:.1} dB", (10.0 * amplitude_db).ceil() / 10.0)), echo, shift]
            .into_iter()
            .flatten()
            .collect();
    Some(format!("The smallest detectable change in {} is {}.", source.name, parts.join(", or ")))
}

/// States how many scores above the limit make an alarm.
pub fn describe_run(score_count: usize) -> String {
    match score_count {
        1 => "Each score above the limit is an alarm.".to_owned(),
        _ => format!("An alarm needs {score_count} consecutive scores above the limit."),
    }
}

/// Describes the origin of the limit, and the condition for an alarm.
pub fn describe_alarm_rule(summary: &Summary, settings: &Settings, model: Option<&Model>) -> String {
    let run = describe_run(summary.run);
    let limits = model.map_or(&[][..], Model::limits);
    match (summary.method, limits) {
        (Method::Paper, _) if model.is_some() => {
            "The limit on rho is the model's. Each score above it is an alarm.".to_owned()
        }
        (Method::Paper, _) => {
            "With no model, the limit on rho is its highest value in the baseline.".to_owned()
        }
        (_, []) => format!(
            "The limit comes from held-out baseline records, for at most {} of healthy records to exceed it. {run}",
            format_percent(settings.false_alarm_rate)
        ),
        _ => format!(
            "The limit was learnt from {}, and none of them alarmed while healthy: {}. {run}",
            format_count(model.map_or(0, Model::specimens), "labelled specimen"),
            limits.iter().map(describe_limit).collect::<Vec<_>>().join(", or ")
        ),
    }
}

pub const PAPER_WARNING: &str = "--method paper is for comparison: on measured data it was little better than chance, so do not decide by it";

pub fn describe_weak_sizing(model: &Model) -> Option<String> {
    let sizing = model.sizing().filter(|sizing| !sizing.is_better_than_constant())?;
    Some(format!(
        "--model: its crack lengths are no better than a constant: on held-out specimens their RMS error was {}, and the mean length's was {}",
        format_number(sizing.best.rmse),
        format_number(sizing.constant.rmse)
    ))
}

pub fn describe_weak_model(model: &Model) -> Option<String> {
    let accuracy = model.balanced_accuracy().filter(|_| model.is_weak())?;
    Some(format!(
        "--model is weak: its balanced accuracy on its own training records was {}",
        format_percent(accuracy)
    ))
}
