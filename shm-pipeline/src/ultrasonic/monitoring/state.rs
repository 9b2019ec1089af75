//! Everything that a monitor accumulates from its records.

use super::scorer::{Scored, ScorerMemory};
use crate::stored_keys::store_keys;
use crate::ultrasonic::decision::history::History;
use crate::ultrasonic::decision::indications::IndicationTracker;
use crate::ultrasonic::decision::rule::RunCounter;
use crate::ultrasonic::decision::sizing::Sizing;
use crate::ultrasonic::doubt::Doubt;
use crate::ultrasonic::evidence::{Cause, Sensitivity};
use crate::ultrasonic::numeric::DECIBEL;
use crate::ultrasonic::options::Settings;
use crate::ultrasonic::packing::Samples;
use crate::ultrasonic::parameters::{LEARNT_FALSE_ALARM_RATE, MAX_UNDETECTED_LOSS, MAX_WIDENING};
use crate::ultrasonic::result::{Judgement, Summary};
use crate::ultrasonic::screening::ScreenedRecord;

/// A [`Monitor`](super::Monitor) without its model, from which [`Detector::resume`](crate::ultrasonic::Detector::resume)
/// continues exactly.
///
/// It holds the specimen's own baseline, if it has one. Past that baseline, its size does not grow.
#[derive(Clone, Debug, PartialEq)]
pub struct MonitorState {
    pub(super) settings: Settings,
    pub(super) channel_count: usize,
    pub(super) baseline_count: usize,
    /// The specimen's own baseline so far, with its temperatures.
    pub(super) baseline: Vec<(Samples, Option<f64>)>,
    /// The samples per channel, once the baseline is complete.
    pub(super) length: Option<usize>,
    pub(super) memory: ScorerMemory,
    /// Its `doubt` is that of the latest scored record alone.
    pub(super) summary: Summary,
    pub(super) indications: IndicationTracker,
    /// The index, samples and cause of the first alarm, or else of the highest score.
    pub(super) exhibit: Option<(usize, Samples, Cause)>,
    pub(super) sensitivity: Option<Sensitivity>,
    runs: RunCounter,
    history: History,
    /// The widening of the latest record's limit, if that record follows the baseline and was scored.
    latest_widening: Option<f64>,
}
store_keys! {
    MonitorState => settings, channel_count, baseline_count, baseline, length, memory, summary, indications,
    exhibit, sensitivity, runs, history, latest_widening
}

impl MonitorState {
    pub(super) fn new(
        settings: Settings,
        channel_count: usize,
        baseline_count: usize,
        summary: Summary,
    ) -> Self {
        Self {
            settings,
            channel_count,
            baseline_count,
            baseline: Vec::new(),
            length: None,
            memory: ScorerMemory::default(),
            summary,
            indications: IndicationTracker::default(),
            exhibit: None,
            sensitivity: None,
            runs: RunCounter::default(),
            history: History::default(),
            latest_widening: None,
        }
    }

    pub(super) fn push(
        &mut self,
        record: &ScreenedRecord,
        scored: Scored,
        is_baseline: bool,
        sizing: Option<&Sizing>,
    ) -> Judgement {
        let (index, run, mut alarm) = (self.summary.records, self.summary.run, false);
        self.latest_widening = None;
        if let Some((score, evidence)) = scored.as_ref().filter(|_| !is_baseline) {
            let is_above = score.value > self.summary.threshold;
            self.history.push_score(is_above);
            alarm = self.runs.push(&score.exceedances) >= run;
            if alarm {
                let onsets = self
                    .runs
                    .lengths
                    .iter()
                    .map(|&length| (length >= run).then(|| (index + 1).saturating_sub(length)));
                self.indications.push_alarm(&evidence.channel_profiles, onsets.collect());
            } else if !is_above && evidence.widening <= MAX_WIDENING {
                self.indications.push_clear();
            }
            if self.summary.alarms == 0 && (alarm || Some(score.value) > self.summary.highest_score) {
                let samples = record.get_samples(score.cause.channel);
                self.exhibit = samples.map(|samples| (index, Samples(samples.to_vec()), score.cause.clone()));
            }
            (self.latest_widening, self.sensitivity) = (Some(evidence.widening), evidence.sensitivity);
            self.summary.doubt = evidence.delay.map(|samples| Doubt::Delayed { samples });
            self.summary.dead_channels.clone_from(&evidence.dead_channels);
        }
        let samples = record.find_usable_samples();
        samples.inspect(|samples| self.history.push_record(samples, is_baseline));
        let crack_length =
            sizing.zip(scored.as_ref()).map(|(sizing, (_, evidence))| sizing.estimate(evidence));
        let (score, cause) = scored.map(|(score, _)| (score.value, score.cause)).unzip();
        let judgement = Judgement {
            baseline: is_baseline,
            score,
            alarm,
            cause,
            flaw: record.find_worst_flaw(),
            crack_length,
        };
        self.summary.add_record(&judgement, samples.is_some());
        judgement
    }

    /// Clears the alarm. A change that persists raises it again with the next record.
    pub fn acknowledge(&mut self) {
        let summary = &mut self.summary;
        (summary.alarms, summary.judged, summary.first_alarm, summary.highest_score) = (0, 0, None, None);
        (self.exhibit, self.latest_widening, self.indications) = (None, None, IndicationTracker::default());
        self.history.clear_scores();
    }

    /// Returns why the records so far cannot be cleared.
    pub(super) fn find_doubt(&self) -> Option<Doubt> {
        let Some(widening) = self.latest_widening else {
            return Some(if self.summary.judged == 0 { Doubt::NothingJudged } else { Doubt::LatestUnusable });
        };
        let amplitude_db = self.sensitivity.map_or(0.0, |sensitivity| sensitivity.amplitude_db);
        if let Some(&channel) = self.summary.dead_channels.first() {
            Some(Doubt::DeadChannel { channel })
        } else if self.runs.find_longest() > 0 {
            Some(Doubt::Unconfirmed { above: self.runs.find_longest(), needed: self.summary.run })
        } else if widening > MAX_WIDENING {
            Some(Doubt::BeyondBaseline { widening_db: widening.ln() / DECIBEL })
        } else if self.summary.synchronised == Some(true)
            && amplitude_db > MAX_UNDETECTED_LOSS + self.settings.gain_drift
        {
            Some(Doubt::UnsteadyBaseline { amplitude_db })
        } else {
            let rate = self.summary.false_alarm_rate.unwrap_or(LEARNT_FALSE_ALARM_RATE);
            self.summary.doubt.or_else(|| self.history.find_doubt(rate))
        }
    }
}
