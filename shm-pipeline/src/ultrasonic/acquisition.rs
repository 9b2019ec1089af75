//! How records were acquired, and the check that two sets of records are comparable.

use super::method::Method;
use super::model::Model;

/// Sample intervals within this relative difference are equal, because times in text files are rounded.
const SAMPLE_INTERVAL_TOLERANCE: f64 = 0.01;

/// The acquisition settings of a set of records. `None` means unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Acquisition {
    /// The name of the first channel.
    pub channel: Option<String>,
    /// The interval between samples, in `interval_unit`.
    pub sample_interval: Option<f64>,
    /// The unit of `sample_interval`.
    pub interval_unit: Option<String>,
    /// The unit of the samples.
    pub sample_unit: Option<String>,
}

/// The setting in which two acquisitions differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AcquisitionMismatch {
    /// The sample intervals differ by more than 1%, or their units differ.
    SampleInterval,
    /// The samples have different units.
    SampleUnit,
}

impl Acquisition {
    /// Returns the first setting that is known in both `self` and `other`, and differs.
    pub fn find_mismatch(&self, other: &Self) -> Option<AcquisitionMismatch> {
        let units_differ = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
        let intervals_match =
            self.sample_interval.zip(other.sample_interval).is_none_or(|(expected, found)| {
                (found / expected - 1.0).abs() <= SAMPLE_INTERVAL_TOLERANCE
                    && !units_differ(&self.interval_unit, &other.interval_unit)
            });
        if !intervals_match {
            return Some(AcquisitionMismatch::SampleInterval);
        }
        units_differ(&self.sample_unit, &other.sample_unit).then_some(AcquisitionMismatch::SampleUnit)
    }
}

/// A model with the acquisition settings of its training records: the content of a model file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrainedModel {
    /// The model.
    pub model: Model,
    /// The acquisition settings of the training records.
    pub acquisition: Acquisition,
    /// The unit of the crack lengths that the model estimates.
    pub length_unit: Option<String>,
}

impl TrainedModel {
    /// Pairs `model` with the `acquisition` of its training records.
    pub fn new(model: Model, acquisition: Acquisition) -> Self {
        Self { model, acquisition, length_unit: None }
    }

    /// Returns the settings that records must match. `has_baseline` says whether the caller declares a baseline.
    ///
    /// With a specimen's own baseline the default method compares no amplitude with the model's, so any sample
    /// unit is accepted.
    pub fn get_required_acquisition(&self, has_baseline: bool) -> Acquisition {
        let mut required = self.acquisition.clone();
        if self.model.method() == Method::Default && (has_baseline || self.model.baseline().is_some()) {
            required.sample_unit = None;
        }
        required
    }
}
