//! The JSON of `detect`.

use serde::{Serialize, Serializer};
use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::{Cause, CrackLength, Feature, Flaw, Indication, Judgement, Sensitivity};

use super::descriptions;
use crate::commands::ultrasonic::input::SpecimenSource;
use crate::commands::ultrasonic::outcome::SpecimenOutcome;

#[derive(Serialize)]
pub struct DetectionJson<'a> {
    verdict: Verdict,
    specimens: Vec<SpecimenJson<'a>>,
}

#[derive(Serialize)]
struct SpecimenJson<'a> {
    name: &'a str,
    verdict: Verdict,
    reason: Option<String>,
    threshold: f64,
    run: usize,
    false_alarm_rate: Option<f64>,
    synchronised: Option<bool>,
    sensitivity: Option<Sensitivity>,
    position_unit: Option<&'a str>,
    record_count: usize,
    alarm_count: usize,
    first_alarm: Option<FirstAlarmJson>,
    channels: &'a [String],
    dead_channels: Vec<&'a str>,
    indications: Vec<IndicationJson<'a>>,
    length_unit: Option<&'a str>,
    /// Absent from a stream's summary, whose records were printed as they arrived.
    #[serde(serialize_with = "serialise_records", skip_serializing_if = "Option::is_none")]
    records: Option<&'a SpecimenOutcome<'a>>,
}

#[derive(Serialize)]
struct IndicationJson<'a> {
    samples: [usize; 2],
    position: [f64; 2],
    channels: Vec<&'a str>,
    first_record: usize,
    strength: f64,
}

#[derive(Serialize)]
struct FirstAlarmJson {
    index: usize,
    source: String,
    time: Option<f64>,
    #[serde(flatten)]
    cause: CauseJson,
}

#[derive(Serialize)]
pub struct RecordJson {
    index: usize,
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f64>,
    baseline: bool,
    score: Option<f64>,
    alarm: bool,
    flaw: Option<Flaw>,
    crack_length: Option<CrackLength>,
    #[serde(flatten)]
    cause: Option<CauseJson>,
}

/// A record as a line of its own.
#[derive(Serialize)]
pub struct RecordEventJson<'a> {
    pub specimen: &'a str,
    pub threshold: f64,
    #[serde(flatten)]
    pub record: RecordJson,
}

#[derive(Serialize)]
struct CauseJson {
    feature: Feature,
    #[serde(skip_serializing_if = "Option::is_none")]
    channel: Option<String>,
    samples: [usize; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles_per_sample: Option<[f64; 2]>,
}

impl<'a> DetectionJson<'a> {
    pub fn new(verdict: Verdict, outcomes: &'a [SpecimenOutcome<'a>], with_records: bool) -> Self {
        let convert_specimen = |outcome: &'a SpecimenOutcome<'a>| {
            let SpecimenOutcome { source, summary, .. } = outcome;
            SpecimenJson {
                name: &source.name,
                verdict: summary.verdict,
                reason: summary.doubt.map(|doubt| doubt.to_string()),
                threshold: summary.threshold,
                run: summary.run,
                false_alarm_rate: summary.false_alarm_rate,
                synchronised: summary.synchronised,
                sensitivity: summary.sensitivity,
                position_unit: source.axis.as_ref().and_then(|axis| axis.unit.as_deref()),
                record_count: summary.records,
                alarm_count: summary.alarms,
                first_alarm: summary.first_alarm.as_ref().map(|&(index, ref cause)| FirstAlarmJson {
                    index,
                    source: source.format_origin(index),
                    time: source.get_label(index).time,
                    cause: CauseJson::new(source, cause),
                }),
                channels: &source.channels,
                dead_channels: (summary.unused_channels.iter().chain(&summary.dead_channels))
                    .filter_map(|&channel| source.get_channel_name(channel))
                    .collect(),
                indications: summary
                    .indications
                    .iter()
                    .map(|indication| IndicationJson::new(source, indication))
                    .collect(),
                length_unit: source.length_unit.as_deref(),
                records: with_records.then_some(outcome),
            }
        };
        Self { verdict, specimens: outcomes.iter().map(convert_specimen).collect() }
    }
}

impl<'a> IndicationJson<'a> {
    fn new(source: &'a SpecimenSource, indication: &Indication) -> Self {
        let samples = [indication.samples.start, indication.samples.end];
        let position =
            source.axis.as_ref().map(|axis| descriptions::compute_positions(axis, &indication.samples));
        Self {
            samples,
            position: position.unwrap_or(samples.map(|sample| sample as f64)),
            channels: indication
                .channels
                .iter()
                .filter_map(|&channel| source.get_channel_name(channel))
                .collect(),
            first_record: indication.first_record,
            strength: indication.strength,
        }
    }
}

impl RecordJson {
    pub fn new(source: &SpecimenSource, index: usize, judgement: &Judgement) -> Self {
        let Judgement { baseline, score, alarm, flaw, crack_length, ref cause, .. } = *judgement;
        let cause = cause.as_ref().map(|cause| CauseJson::new(source, cause));
        Self {
            index,
            source: source.format_origin(index),
            time: source.get_label(index).time,
            baseline,
            score,
            alarm,
            flaw,
            crack_length,
            cause,
        }
    }
}

impl CauseJson {
    fn new(source: &SpecimenSource, cause: &Cause) -> Self {
        Self {
            feature: cause.feature,
            channel: source
                .get_channel_name(cause.channel)
                .filter(|_| source.channels.len() > 1)
                .map(str::to_owned),
            samples: [cause.samples.start, cause.samples.end],
            position: source.axis.as_ref().map(|axis| descriptions::compute_positions(axis, &cause.samples)),
            cycles_per_sample: cause.frequencies.as_ref().map(|band| [band.start, band.end]),
        }
    }
}

/// Serialises the records one at a time, in constant memory.
fn serialise_records<S: Serializer>(
    outcome: &Option<&SpecimenOutcome>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(outcome.iter().flat_map(|outcome| {
        outcome.iter_records().map(|(index, judgement)| RecordJson::new(&outcome.source, index, judgement))
    }))
}
