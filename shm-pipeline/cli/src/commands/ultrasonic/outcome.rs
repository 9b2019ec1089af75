//! The results of `shm ultrasonic`, as the writers receive them.

use serde::Serialize;
use shm_pipeline::ultrasonic::{self, CrackLength, Exhibit, Judgement, Limit, ResidualMap, Sizing};

use super::input::SpecimenSource;

/// The result of `detect` for one specimen.
pub struct SpecimenOutcome<'a> {
    pub source: SpecimenSource<'a>,
    pub summary: ultrasonic::Summary,
    /// Kept only for the outputs that list them.
    pub records: Vec<Judgement>,
    pub exhibit: Option<Exhibit>,
    /// Empty without `--report`.
    pub residual_map: ResidualMap,
    /// The indices of the baseline records of this run that exceed the limit.
    pub baseline_outliers: Vec<usize>,
    /// The estimate for the latest record that has one.
    pub crack_length: Option<CrackLength>,
}

impl SpecimenOutcome<'_> {
    /// Returns the kept records with their indices. With `--state`, they follow those of earlier runs.
    pub fn iter_records(&self) -> impl Iterator<Item = (usize, &Judgement)> + Clone {
        (self.summary.records - self.records.len()..).zip(&self.records)
    }
}

/// The result of `train`. Its fields are the keys of the JSON output.
#[derive(Serialize)]
pub struct TrainingOutcome<'a> {
    pub model: String,
    pub specimens: usize,
    pub records: usize,
    pub record_length: usize,
    pub channels: &'a [String],
    pub sizing: Option<&'a Sizing>,
    pub length_unit: Option<&'a str>,
    pub baseline: Option<usize>,
    pub limits: &'a [Limit],
    pub threshold: Option<f64>,
    pub stored_baselines: Vec<&'a str>,
    pub training_balanced_accuracy: Option<f64>,
}
