//! What detection returns.

use super::decision::indications::Indication;
use super::decision::sizing::CrackLength;
use super::doubt::Doubt;
use super::evidence::{Cause, Sensitivity};
use super::method::Method;
use super::screening::{Flaw, FlawCount};
use crate::Verdict;

/// Every record's judgement, and the verdict on them all.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detection {
    /// The verdict and what it rests on.
    pub summary: Summary,
    /// One judgement per record, in order.
    pub records: Vec<Judgement>,
}

/// The result for one record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Judgement {
    /// Whether it was declared healthy. Such a record is scored against the rest of the baseline, and never alarms.
    pub baseline: bool,
    /// Grows with damage. Absent when the record is unusable or no limit could be set.
    pub score: Option<f64>,
    /// Whether it ends a long enough run of scores above the threshold.
    pub alarm: bool,
    /// The feature and position that gave the score.
    pub cause: Option<Cause>,
    /// What is wrong with the record itself: the worst flaw of any channel.
    pub flaw: Option<Flaw>,
    /// The crack's length, when the model was trained with lengths.
    pub crack_length: Option<CrackLength>,
}

/// The record that best shows the verdict: the first alarm, or else the highest score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exhibit {
    /// Its index.
    pub index: usize,
    /// Its samples, in the channel of `cause`.
    pub record: Vec<f64>,
    /// What gave its score.
    pub cause: Cause,
    /// A baseline record, when there is one.
    pub healthy: Option<Vec<f64>>,
    /// Its transition probabilities less the healthy ones: a row per state, a column per next symbol.
    pub transition_change: Vec<Vec<f64>>,
}

/// One specimen's verdict so far, and what it rests on.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Summary {
    /// An alarm stands once it is raised, even if later scores fall.
    pub verdict: Verdict,
    /// The reason, when the verdict is [`Verdict::CannotAssess`].
    pub doubt: Option<Doubt>,
    /// The method that was used.
    pub method: Method,
    /// The limit on the score: 1 for the default method.
    pub threshold: f64,
    /// How many scores in a row make an alarm.
    pub run: usize,
    /// The fraction of healthy records that may pass the limit, when the baseline alone sets it.
    pub false_alarm_rate: Option<f64>,
    /// The number of records.
    pub records: usize,
    /// How many of them are the baseline.
    pub baseline: usize,
    /// How many of those pass the limit that the baseline set, and so are unlike the rest of it.
    pub baseline_outliers: usize,
    /// How many after the baseline have a score.
    pub judged: usize,
    /// How many are in alarm.
    pub alarms: usize,
    /// The index of the first record in alarm, and what raised it.
    pub first_alarm: Option<(usize, Cause)>,
    /// The highest score after the baseline.
    pub highest_score: Option<f64>,
    /// What was wrong with the records.
    pub flaws: Vec<FlawCount>,
    /// Whether healthy records repeat sample by sample. Only the default method looks.
    pub synchronised: Option<bool>,
    /// What it takes to pass the baseline's own limits, when it sets any.
    pub sensitivity: Option<Sensitivity>,
    /// The lasting changes in synchronised records, the likeliest defect first, for a transducer at sample 0.
    pub indications: Vec<Indication>,
    /// The channels that are left out, because their baseline is unusable or only noise.
    pub unused_channels: Vec<usize>,
    /// The other channels that have no usable signal in the latest record.
    pub dead_channels: Vec<usize>,
}

impl Summary {
    pub(super) fn new(method: Method, run: usize) -> Self {
        Self {
            verdict: Verdict::CannotAssess,
            doubt: None,
            method,
            threshold: 1.0,
            run,
            false_alarm_rate: None,
            records: 0,
            baseline: 0,
            baseline_outliers: 0,
            judged: 0,
            alarms: 0,
            first_alarm: None,
            highest_score: None,
            flaws: Vec::new(),
            synchronised: None,
            sensitivity: None,
            indications: Vec::new(),
            unused_channels: Vec::new(),
            dead_channels: Vec::new(),
        }
    }

    pub(super) fn add_record(&mut self, record: &Judgement, is_usable: bool) {
        let index = self.records;
        self.records += 1;
        self.baseline += usize::from(record.baseline);
        let is_calibration_record = record.baseline && self.false_alarm_rate.is_some();
        self.baseline_outliers += usize::from(is_calibration_record && record.score > Some(self.threshold));
        if let Some(score) = record.score.filter(|_| !record.baseline) {
            self.judged += 1;
            self.highest_score = Some(self.highest_score.map_or(score, |highest| highest.max(score)));
        }
        self.alarms += usize::from(record.alarm);
        if record.alarm && self.first_alarm.is_none() {
            self.first_alarm = record.cause.clone().map(|cause| (index, cause));
        }
        if let Some(flaw) = record.flaw {
            FlawCount::add(&mut self.flaws, flaw, index, is_usable);
        }
    }
}
