//! A trained model, and the checks on a stored one.

use super::decision::rule::{Limit, Rule};
use super::decision::sizing::Sizing;
use super::error::{Error, Result, check_min_count};
use super::method::Method;
use super::options::Settings;
use super::packing::Samples;
use super::paper::Classifier;
use super::parameters::{MIN_BASELINE, MIN_RECORD_LENGTH, WEAK_MODEL_ACCURACY};

/// What [`Detector::train`](super::Detector::train) learnt, with the settings that it was learnt under.
#[derive(Clone, Debug, PartialEq)]
pub struct Model(pub(crate) Contents);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Contents {
    pub settings: Settings,
    pub record_length: usize,
    /// Empty for one channel without a name.
    pub channels: Vec<String>,
    pub specimens: usize,
    pub balanced_accuracy: Option<f64>,
    pub learnt: Learnt,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Learnt {
    /// From labels: limits that serve any specimen, beside its own first `baseline` records.
    Limits {
        baseline: usize,
        rule: Rule,
        sizing: Option<Box<Sizing>>,
    },
    /// From healthy records alone: the records themselves, which serve only their own specimen.
    Baselines(Vec<StoredBaseline>),
    Paper(Box<Classifier>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StoredBaseline {
    pub name: String,
    pub records: Vec<StoredRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StoredRecord {
    pub channels: Vec<Samples>,
    pub temperature: Option<f64>,
}

impl Model {
    /// The method that it serves.
    pub fn method(&self) -> Method {
        if matches!(self.0.learnt, Learnt::Paper(_)) { Method::Paper } else { Method::Default }
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> Settings {
        self.0.settings
    }

    /// The number of samples in each channel of the records that it accepts.
    pub fn record_length(&self) -> usize {
        self.0.record_length
    }

    /// The number of specimens that it was trained on.
    pub fn specimens(&self) -> usize {
        self.0.specimens
    }

    /// Its balanced accuracy on the training records, when they had labels. New specimens will score less.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        self.0.balanced_accuracy
    }

    /// Whether its balanced accuracy on the training records was below 75%. Below 60% it clears no specimen.
    pub fn is_weak(&self) -> bool {
        self.0.balanced_accuracy.is_some_and(|accuracy| accuracy < WEAK_MODEL_ACCURACY)
    }

    /// The length of the baselines that its limits were learnt with.
    pub fn baseline(&self) -> Option<usize> {
        if let Learnt::Limits { baseline, .. } = self.0.learnt { Some(baseline) } else { None }
    }

    /// The features that the labels chose, with their limits.
    pub fn limits(&self) -> &[Limit] {
        if let Learnt::Limits { rule, .. } = &self.0.learnt { &rule.chosen } else { &[] }
    }

    /// The specimens whose healthy records it holds.
    pub fn baselines(&self) -> Vec<&str> {
        match &self.0.learnt {
            Learnt::Baselines(stored) => stored.iter().map(|baseline| baseline.name.as_str()).collect(),
            _ => Vec::new(),
        }
    }

    /// The names of its channels. The list is empty for one channel without a name.
    pub fn channels(&self) -> &[String] {
        &self.0.channels
    }

    /// How it estimates crack lengths, when it was trained with them.
    pub fn sizing(&self) -> Option<&Sizing> {
        if let Learnt::Limits { sizing, .. } = &self.0.learnt { sizing.as_deref() } else { None }
    }

    /// Returns the model for the channels `names` alone, in that order.
    ///
    /// # Errors
    /// When `names` is empty, or holds one that is not among [`channels`](Self::channels).
    pub fn select_channels(&self, names: &[&str]) -> Result<Self> {
        check_min_count("channels", 1, names.len())?;
        let indices = names.iter().map(|name| self.find_channel(name)).collect::<Result<Vec<_>>>()?;
        let mut contents =
            Contents { channels: names.iter().map(|&name| name.to_owned()).collect(), ..self.0.clone() };
        if let Learnt::Baselines(baselines) = &mut contents.learnt {
            for record in baselines.iter_mut().flat_map(|baseline| &mut baseline.records) {
                record.channels = indices.iter().map(|&index| record.channels[index].clone()).collect();
            }
        }
        Ok(Self(contents))
    }

    fn find_channel(&self, name: &str) -> Result<usize> {
        let index = self.0.channels.iter().position(|known| known == name);
        index.ok_or_else(|| Error::UnknownChannel { name: name.to_owned(), known: self.0.channels.clone() })
    }

    /// Returns the stored records of specimen `name` in `channels`, with their temperatures. A single baseline or a
    /// single channel serves under any name, since files seldom keep one.
    pub(super) fn load_baseline(
        &self,
        name: &str,
        channels: &[String],
    ) -> Result<Vec<(Samples, Option<f64>)>> {
        let Learnt::Baselines(baselines) = &self.0.learnt else { return Ok(Vec::new()) };
        let baseline = baselines.iter().find(|baseline| baselines.len() == 1 || baseline.name == name);
        let known = || self.baselines().into_iter().map(str::to_owned).collect();
        let baseline = baseline.ok_or_else(|| Error::UnknownSpecimen { known: known() })?;
        let indices = if channels.len().max(self.0.channels.len()) <= 1 {
            vec![0]
        } else {
            channels.iter().map(|name| self.find_channel(name)).collect::<Result<_>>()?
        };
        let load = |record: &StoredRecord| {
            (
                Samples(indices.iter().flat_map(|&index| &record.channels[index].0).copied().collect()),
                record.temperature,
            )
        };
        Ok(baseline.records.iter().map(load).collect())
    }

    /// The paper's final threshold on rho.
    pub fn threshold(&self) -> Option<f64> {
        if let Learnt::Paper(classifier) = &self.0.learnt { Some(classifier.threshold) } else { None }
    }
}

impl TryFrom<Contents> for Model {
    type Error = Error;

    fn try_from(contents: Contents) -> Result<Self> {
        contents.settings.validate()?;
        check_min_count("samples in a record", MIN_RECORD_LENGTH, contents.record_length)?;
        let (is_valid, reason) = match &contents.learnt {
            Learnt::Limits { baseline, rule, sizing } => {
                let are_positive = rule
                    .chosen
                    .iter()
                    .chain(&rule.raised)
                    .all(|limit| limit.value.is_normal() && limit.value > 0.0);
                (
                    *baseline > 0
                        && !rule.chosen.is_empty()
                        && are_positive
                        && sizing.as_ref().is_none_or(|sizing| sizing.is_valid()),
                    "it needs a baseline length and positive limits, slopes and intervals",
                )
            }
            Learnt::Baselines(stored) => {
                let is_whole = |record: &StoredRecord| {
                    record.channels.len() == contents.channels.len().max(1)
                        && record.channels.iter().all(|samples| samples.0.len() == contents.record_length)
                };
                let is_valid = |baseline: &StoredBaseline| {
                    baseline.records.len() >= MIN_BASELINE && baseline.records.iter().all(is_whole)
                };
                (
                    !stored.is_empty() && stored.iter().all(is_valid),
                    "its baseline records are missing or truncated",
                )
            }
            Learnt::Paper(classifier) => {
                (classifier.is_valid(&contents.settings), "its healthy reference is out of range")
            }
        };
        if is_valid { Ok(Self(contents)) } else { Err(Error::DamagedModel { reason }) }
    }
}
