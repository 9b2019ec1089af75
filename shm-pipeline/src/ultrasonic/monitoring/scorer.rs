//! Scores screened records by either method, once the baseline is known.

use stsa::StochasticMatrix;

use crate::stored_keys::store_keys;
use crate::ultrasonic::calibration::{Baseline, ChannelMemory};
use crate::ultrasonic::decision::rule::{Rule, Score};
use crate::ultrasonic::doubt::Doubt;
use crate::ultrasonic::error::Result;
use crate::ultrasonic::evidence::{Cause, Evidence, Feature, Scale};
use crate::ultrasonic::method::Method;
use crate::ultrasonic::model::Learnt;
use crate::ultrasonic::options::Settings;
use crate::ultrasonic::paper::{Classifier, MovingWindow};
use crate::ultrasonic::parameters::MIN_BASELINE;
use crate::ultrasonic::screening::{Flaw, ScreenedRecord};

pub enum Scorer {
    /// `doubt` says why this baseline can raise an alarm but clear nothing.
    Default {
        baseline: Baseline,
        rule: Rule,
        doubt: Option<Doubt>,
    },
    Paper {
        classifier: Box<Classifier>,
        window_size: usize,
    },
    Unable(Doubt),
}

/// What a score depends on, apart from the baseline and the record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScorerMemory {
    channels: Vec<ChannelMemory>,
    window: MovingWindow,
}
store_keys!(ScorerMemory => channels, window);

/// `None` for a record that cannot be scored. The paper's method gives empty evidence.
pub type Scored = Option<(Score, Evidence)>;

impl Scorer {
    /// Fits to the `healthy` records of `length` samples, some of which may be unusable, and scores them.
    pub fn fit(
        method: Method,
        learnt: Option<&Learnt>,
        settings: &Settings,
        healthy: &[ScreenedRecord],
        length: usize,
        memory: &mut ScorerMemory,
    ) -> Result<(Self, Vec<Scored>)> {
        let rule =
            if let Some(Learnt::Limits { rule, .. }) = learnt { rule.clone() } else { Rule::default() };
        let needed = match (learnt, method) {
            (Some(Learnt::Paper(_)), _) => 0,
            (Some(Learnt::Limits { .. }), _) if rule.chosen.iter().all(|limit| limit.scale == Scale::Raw) => {
                1
            }
            (_, Method::Paper) => settings.records_per_window.saturating_add(MIN_BASELINE - 1),
            _ => MIN_BASELINE,
        };
        let give_up = |doubt| Ok((Self::Unable(doubt), healthy.iter().map(|_| None).collect()));
        let count_usable =
            |channel| healthy.iter().filter(|record| record.get_samples(channel).is_some()).count();
        let found = (0..healthy.first().map_or(0, ScreenedRecord::channel_count))
            .map(count_usable)
            .max()
            .unwrap_or(0);
        if found < needed {
            return give_up(Doubt::ShortBaseline { needed, found });
        }
        if method == Method::Paper {
            let usable = healthy.iter().filter_map(ScreenedRecord::find_usable_samples).collect();
            let classifier = match learnt {
                Some(Learnt::Paper(classifier)) => classifier.clone(),
                _ => Box::new(Classifier::from_healthy(&[usable], settings)?),
            };
            let scorer = Self::Paper { classifier, window_size: settings.records_per_window };
            let scores = scorer.score(healthy, length, memory)?;
            return Ok((scorer, scores));
        }

        let (baseline, evidence) = Baseline::fit(healthy, length, settings, needed, !rule.chosen.is_empty())?;
        let Some(sample) = evidence.iter().flatten().next() else {
            return give_up(Doubt::ShortBaseline { needed, found: 0 });
        };
        if let Some(limit) = rule.chosen.iter().find(|limit| sample.get(limit.feature, limit.scale).is_none())
        {
            return give_up(Doubt::UnlikeTraining { feature: limit.feature });
        }
        let is_clipped = found < MIN_BASELINE
            && healthy.iter().any(|record| record.find_worst_flaw() == Some(Flaw::Clipped));
        let doubt = baseline
            .is_white_noise()
            .then_some(Doubt::NoSignal)
            .or(is_clipped.then_some(Doubt::ClippedBaseline));
        let scores = apply_rule(&rule, evidence);
        Ok((Self::Default { baseline, rule, doubt }, scores))
    }

    pub fn score(
        &self,
        records: &[ScreenedRecord],
        length: usize,
        memory: &mut ScorerMemory,
    ) -> Result<Vec<Scored>> {
        Ok(match self {
            Self::Default { baseline, rule, .. } => {
                apply_rule(rule, baseline.evaluate(records, &mut memory.channels)?)
            }
            Self::Paper { classifier, window_size } => {
                let to_score = |value: f64| {
                    let cause =
                        Cause { feature: Feature::Rho, channel: 0, samples: 0..length, frequencies: None };
                    (
                        Score { value, cause, exceedances: vec![value > classifier.threshold] },
                        Evidence::default(),
                    )
                };
                memory
                    .window
                    .score(classifier, *window_size, records)?
                    .into_iter()
                    .map(|rho| rho.map(to_score))
                    .collect()
            }
            Self::Unable(_) => records.iter().map(|_| None).collect(),
        })
    }

    pub fn get_doubt(&self) -> Option<Doubt> {
        match self {
            Self::Default { doubt, .. } => *doubt,
            Self::Paper { .. } => None,
            Self::Unable(doubt) => Some(*doubt),
        }
    }

    /// Returns the healthy transition matrix of `channel`, and that of `samples`.
    pub fn compute_morphs(&self, channel: usize, samples: &[f64]) -> Option<[StochasticMatrix; 2]> {
        match self {
            Self::Default { baseline, .. } => baseline.compute_morphs(channel, samples),
            Self::Paper { classifier, .. } => classifier.compute_morphs(samples).ok(),
            Self::Unable(_) => None,
        }
    }
}

fn apply_rule(rule: &Rule, evidence: Vec<Option<Evidence>>) -> Vec<Scored> {
    evidence
        .into_iter()
        .map(|evidence| evidence.and_then(|evidence| Some((rule.score(&evidence)?, evidence))))
        .collect()
}
