//! The published procedure: one healthy reference for all specimens, rho, and the mean of the ROC thresholds.
//!
//! One erratum is corrected. The paper adds a distance between probabilities to differences in volts, so here the
//! differences in standard deviation and mean are taken relative to the healthy standard deviation.

use stsa::{Features, Machine, Roc, StochasticMatrix};

use super::error::{Result, check_min_count};
use super::input::Specimen;
use super::numeric::select_evenly;
use super::options::Settings;
use super::packing::Samples;
use super::screening::ScreenedRecord;
use crate::parallel::try_each;

/// More samples than this do not move the partition's edges.
const MAX_FITTED_SAMPLE_COUNT: usize = 1 << 16;

/// The paper's four trained parameters, and the partition.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Classifier {
    pub(crate) machine: Machine,
    pub(crate) healthy: Features,
    pub threshold: f64,
}

pub(super) struct ScreenedSpecimen<'a> {
    pub specimen: &'a Specimen,
    records: Vec<ScreenedRecord<'a>>,
}

impl<'a> ScreenedSpecimen<'a> {
    pub fn new(specimen: &'a Specimen, length: usize) -> Self {
        Self { specimen, records: specimen.screen(1, length) }
    }

    /// Returns the usable ones among the first `count` records.
    pub fn select_first(&self, count: usize) -> Vec<&[f64]> {
        self.records.iter().take(count).filter_map(ScreenedRecord::find_usable_samples).collect()
    }

    fn select_healthy(&self) -> Vec<&[f64]> {
        let records = self.records.iter().zip(&self.specimen.labels);
        records
            .filter(|(_, label)| label.cracked == Some(false))
            .filter_map(|(record, _)| record.find_usable_samples())
            .collect()
    }
}

impl Classifier {
    /// Learns from labels, and gives its balanced accuracy on the training records.
    pub(super) fn train(specimens: &[&ScreenedSpecimen], settings: &Settings) -> Result<(Self, f64)> {
        let healthy: Vec<Vec<&[f64]>> = specimens.iter().map(|screened| screened.select_healthy()).collect();
        let mut classifier = Self::fit_reference(&healthy, settings)?;
        let (mut thresholds, mut all_scores, mut all_labels) = (Vec::new(), Vec::new(), Vec::new());
        for screened in specimens {
            let labelled =
                classifier.score_specimen(screened, settings)?.into_iter().zip(&screened.specimen.labels);
            let (scores, labels): (Vec<f64>, Vec<bool>) =
                labelled.filter_map(|(rho, label)| rho.zip(label.cracked)).unzip();
            if labels.contains(&true) && labels.contains(&false) {
                thresholds.push(Roc::new(&scores, &labels)?.best_threshold().threshold);
            }
            all_scores.extend(scores);
            all_labels.extend(labels);
        }
        check_min_count("specimens with both healthy and cracked windows", 1, thresholds.len())?;
        classifier.threshold = (thresholds.iter().sum::<f64>() / thresholds.len() as f64).max(f64::EPSILON);
        let above: Vec<f64> = all_scores.iter().map(|&rho| f64::from(rho > classifier.threshold)).collect();
        // The area under a single decision's curve is its balanced accuracy.
        Ok((classifier, Roc::new(&above, &all_labels)?.auc()))
    }

    /// Without cracked records there is no ROC curve, so the threshold is the highest healthy rho.
    pub fn from_healthy(specimens: &[Vec<&[f64]>], settings: &Settings) -> Result<Self> {
        let mut classifier = Self::fit_reference(specimens, settings)?;
        for records in specimens {
            let scores = classifier.score_windows(records, settings.records_per_window)?;
            classifier.threshold = scores.into_iter().fold(classifier.threshold, f64::max);
        }
        Ok(classifier)
    }

    fn fit_reference(specimens: &[Vec<&[f64]>], settings: &Settings) -> Result<Self> {
        let window = settings.records_per_window;
        check_min_count(
            "healthy records in one specimen",
            window,
            specimens.iter().map(Vec::len).max().unwrap_or(0),
        )?;
        let all: Vec<&[f64]> = specimens.concat();
        let max_count = MAX_FITTED_SAMPLE_COUNT.div_ceil(all[0].len()).max(specimens.len());
        let machine = settings
            .to_machine()
            .fit_windows(&select_evenly(all.len(), max_count).map(|index| all[index]).collect::<Vec<_>>())?;
        let mut means = Vec::new();
        for records in specimens.iter().filter(|records| records.len() >= window) {
            means.push(Features::average(&compute_window_features(&machine, records, window)?)?);
        }
        Ok(Self { healthy: Features::average(&means)?, machine, threshold: f64::EPSILON })
    }

    /// Rho of each run of `window` records.
    fn score_windows(&self, records: &[&[f64]], window: usize) -> Result<Vec<f64>> {
        let unit = self.healthy.std_dev;
        let mut healthy = self.healthy.clone();
        (healthy.mean, healthy.std_dev) = (0.0, 1.0);
        let rho = |mut features: Features| {
            (features.mean, features.std_dev) =
                ((features.mean - self.healthy.mean) / unit, features.std_dev / unit);
            Ok(features.rho(&healthy)?)
        };
        compute_window_features(&self.machine, records, window)?.into_iter().map(rho).collect()
    }

    pub(super) fn score_specimen(
        &self,
        screened: &ScreenedSpecimen,
        settings: &Settings,
    ) -> Result<Vec<Option<f64>>> {
        MovingWindow::default().score(self, settings.records_per_window, &screened.records)
    }

    /// The healthy transition matrix, and the record's.
    pub fn compute_morphs(&self, record: &[f64]) -> Result<[StochasticMatrix; 2]> {
        Ok([self.healthy.morph.clone(), self.machine.features(record)?.morph])
    }

    pub fn is_valid(&self, settings: &Settings) -> bool {
        let (morph, positive) = (&self.healthy.morph, |value: f64| value.is_finite() && value > 0.0);
        (morph.rows(), morph.columns()) == (self.machine.states(), self.machine.symbols())
            && (self.machine.symbols(), self.machine.depth()) == (settings.symbols, settings.depth)
            && positive(self.threshold)
            && positive(self.healthy.std_dev)
            && self.healthy.mean.is_finite()
    }
}

fn compute_window_features(machine: &Machine, records: &[&[f64]], window: usize) -> Result<Vec<Features>> {
    try_each(&records.windows(window).collect::<Vec<_>>(), |window| {
        Ok(if let [record] = window { machine.features(record) } else { machine.features(&window.concat()) }?)
    })
}

/// The last few records, so that windows continue from one batch into the next.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct MovingWindow(Vec<Samples>);

impl MovingWindow {
    /// Returns rho of the `size` records that end at each record. A distance depends on the length, so a partly
    /// filled window has none.
    pub fn score(
        &mut self,
        classifier: &Classifier,
        size: usize,
        records: &[ScreenedRecord],
    ) -> Result<Vec<Option<f64>>> {
        let new = records.iter().filter_map(ScreenedRecord::find_usable_samples);
        let all: Vec<&[f64]> = self.0.iter().map(|samples| &samples.0[..]).chain(new).collect();
        let unfilled = std::iter::repeat_n(None, size.saturating_sub(1 + self.0.len()));
        let mut scores = unfilled.chain(classifier.score_windows(&all, size)?.into_iter().map(Some));
        self.0 =
            all[all.len().saturating_sub(size - 1)..].iter().map(|record| Samples(record.to_vec())).collect();
        Ok(records.iter().map(|record| record.find_usable_samples().and_then(|_| scores.next()?)).collect())
    }
}
