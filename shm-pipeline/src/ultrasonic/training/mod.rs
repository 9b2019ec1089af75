//! Learns a model from specimens, with or without labels.

pub mod limits;

use super::decision::sizing::Sizing;
use super::detector::Detector;
use super::error::{Error, Result, check_min_count};
use super::input::Specimen;
use super::method::Method;
use super::model::{Contents, Learnt, Model, StoredBaseline, StoredRecord};
use super::numeric::select_evenly;
use super::packing::Samples;
use super::paper::{Classifier, ScreenedSpecimen};
use super::parameters::{MAX_BASELINE, MIN_BASELINE, MIN_RECORD_LENGTH};
use super::screening::{ScreenedRecord, find_usual_length, is_same_length};
use crate::parallel::try_each;
use limits::{SpecimenEvidence, learn_rule};

/// Labels call a record healthy until its crack is seen, so only the first third of those make a default baseline.
const HEALTHY_RECORDS_PER_BASELINE_RECORD: usize = 3;
const MAX_DEFAULT_BASELINE: usize = 40;

impl Detector {
    /// Learns a model from `specimens`.
    ///
    /// If any record is labelled as cracked, the labels choose features and limits that carry over to other
    /// specimens, and crack lengths on two or more specimens give a [`Sizing`]. Otherwise the model keeps each
    /// specimen's healthy records, to judge its later ones by.
    ///
    /// # Errors
    /// When a setting is out of range, the specimens' records differ in length, a baseline holds a cracked
    /// record, or there are too few healthy or cracked records.
    pub fn train(&self, specimens: &[Specimen]) -> Result<Model> {
        let (settings, channels) = (self.settings()?, self.resolve_channels()?.to_vec());
        let record_length = self.find_common_length(specimens)?;
        let select_healthy = || {
            try_each(&specimens.iter().collect::<Vec<_>>(), |specimen| {
                self.select_healthy(specimen, channels.len().max(1), record_length)
                    .map_err(|error| error.in_specimen(&specimen.name))
            })
        };
        let is_labelled = specimens.iter().any(|specimen| specimen.first_cracked().is_some());
        let (learnt, balanced_accuracy) = match (self.resolve_method()?, is_labelled) {
            (Method::Default, true) => {
                let baseline = self.choose_baseline(specimens);
                let evidence = self.gather_evidence(specimens, baseline, record_length)?;
                let (rule, accuracy) = learn_rule(&evidence.iter().collect::<Vec<_>>(), settings.run)?;
                let sizing = Sizing::fit(evidence.iter().map(SpecimenEvidence::list_sized_records).collect());
                (Learnt::Limits { baseline, rule, sizing: sizing.map(Box::new) }, Some(accuracy))
            }
            (Method::Paper, true) => {
                let screened: Vec<_> =
                    specimens.iter().map(|specimen| ScreenedSpecimen::new(specimen, record_length)).collect();
                let (classifier, accuracy) =
                    Classifier::train(&screened.iter().collect::<Vec<_>>(), &settings)?;
                (Learnt::Paper(Box::new(classifier)), Some(accuracy))
            }
            (Method::Default, false) => {
                let store = |(specimen, records): (&Specimen, Vec<ScreenedRecord>)| StoredBaseline {
                    name: specimen.name.clone(),
                    records: select_evenly(records.len(), MAX_BASELINE)
                        .map(|index| store_record(&records[index], record_length))
                        .collect(),
                };
                (Learnt::Baselines(specimens.iter().zip(select_healthy()?).map(store).collect()), None)
            }
            (Method::Paper, false) => {
                let healthy = select_healthy()?;
                let records: Vec<_> = healthy
                    .iter()
                    .map(|records| records.iter().filter_map(ScreenedRecord::find_usable_samples).collect())
                    .collect();
                (Learnt::Paper(Box::new(Classifier::from_healthy(&records, &settings)?)), None)
            }
        };
        let channels = if matches!(learnt, Learnt::Paper(_)) { Vec::new() } else { channels };
        Ok(Model(Contents {
            settings,
            record_length,
            channels,
            specimens: specimens.len(),
            balanced_accuracy,
            learnt,
        }))
    }

    fn select_healthy<'a>(
        &self,
        specimen: &'a Specimen,
        channel_count: usize,
        length: usize,
    ) -> Result<Vec<ScreenedRecord<'a>>> {
        let count = self.baseline.unwrap_or(specimen.records.len());
        check_min_count("records for the baseline", count, specimen.records.len())?;
        // Among labelled records, one without a label is not known to be healthy.
        let are_all_healthy =
            self.baseline.is_some() || specimen.labels.iter().all(|label| label.cracked.is_none());
        let healthy: Vec<_> =
            (specimen.screen(channel_count, length).into_iter().zip(&specimen.labels).take(count))
                .filter(|(record, label)| {
                    (are_all_healthy || label.cracked.is_some()) && record.find_usable_samples().is_some()
                })
                .map(|(record, _)| record)
                .collect();
        check_min_count(
            "usable healthy records, with none labelled as cracked",
            MIN_BASELINE,
            healthy.len(),
        )?;
        Ok(healthy)
    }

    /// Returns the baseline that was asked for, or else the first third of the shortest run of healthy records.
    pub(super) fn choose_baseline(&self, specimens: &[Specimen]) -> usize {
        let count_healthy = |specimen: &Specimen| specimen.first_cracked().unwrap_or(specimen.records.len());
        let shortest = specimens.iter().map(count_healthy).min().unwrap_or(0);
        // A single specimen has no others to learn from, so its baseline must set its own limits.
        let min_count = if specimens.len() == 1 { MIN_BASELINE } else { 2 };
        let count = (shortest / HEALTHY_RECORDS_PER_BASELINE_RECORD).clamp(min_count, MAX_DEFAULT_BASELINE);
        self.baseline.unwrap_or(count.min(shortest).max(1))
    }

    pub(super) fn gather_evidence<'a>(
        &self,
        specimens: &'a [Specimen],
        baseline: usize,
        length: usize,
    ) -> Result<Vec<SpecimenEvidence<'a>>> {
        let (settings, channel_count) = (self.settings()?, self.resolve_channels()?.len().max(1));
        try_each(&specimens.iter().collect::<Vec<_>>(), |specimen| {
            SpecimenEvidence::new(specimen, baseline, channel_count, length, &settings)
                .map_err(|error| error.in_specimen(&specimen.name))
        })
    }

    /// Returns the number of samples per channel that all `specimens` share.
    pub(super) fn find_common_length(&self, specimens: &[Specimen]) -> Result<usize> {
        check_min_count("specimens", 1, specimens.len())?;
        let channel_count = self.resolve_channels()?.len().max(1);
        let lengths = try_each(specimens, |specimen| {
            specimen.list_lengths(channel_count).map_err(|error| error.in_specimen(&specimen.name))
        })?;
        let expected = find_usual_length(lengths.concat());
        let check = |specimen: &Specimen, found: usize| {
            let (records, labels) = (specimen.records.len(), specimen.labels.len());
            (records == labels).ok_or(Error::LabelCount { records, labels })?;
            check_min_count("records", 1, records)?;
            is_same_length(found, expected).ok_or(Error::LengthMismatch { expected, found })?;
            check_min_count("samples in a record", MIN_RECORD_LENGTH, found)
        };
        for (specimen, lengths) in specimens.iter().zip(lengths) {
            check(specimen, find_usual_length(lengths)).map_err(|error| error.in_specimen(&specimen.name))?;
        }
        Ok(expected)
    }
}

/// An unusable channel is stored as zeros.
fn store_record(record: &ScreenedRecord, length: usize) -> StoredRecord {
    let store =
        |channel| record.get_samples(channel).map_or_else(|| Samples(vec![0.0; length]), Samples::quantise);
    StoredRecord { channels: Vec::from_fn(record.channel_count(), store), temperature: record.temperature }
}
