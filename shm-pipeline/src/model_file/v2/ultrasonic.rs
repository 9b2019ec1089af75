//! An ultrasonic model in format version 2. It extends version 1 by enum variants alone, so that a bare version 1
//! `Model` still deserialises, in formats without field names too.

use serde::{Deserialize, Serialize};

use crate::model_file::v1::ultrasonic as v1;
pub use crate::model_file::v1::ultrasonic::{Acquisition, Classifier, Scale, Settings};
use crate::ultrasonic::packing::Samples;

#[derive(Serialize, Deserialize)]
pub struct TrainedModel {
    pub acquisition: Acquisition,
    pub length_unit: Option<String>,
    pub detector: Model,
}

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub settings: Settings,
    pub record_length: usize,
    pub specimens: usize,
    pub balanced_accuracy: Option<f64>,
    pub learnt: Learnt,
}

/// The first two variants are read, and never written.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learnt {
    Limits { baseline: usize, rule: v1::Rule },
    Baselines(Vec<v1::Baseline>),
    Paper(Box<Classifier>),
    ChannelLimits { channels: Vec<String>, baseline: usize, rule: Rule, sizing: Option<Box<Sizing>> },
    ChannelBaselines { channels: Vec<String>, baselines: Vec<Baseline> },
}

#[derive(Serialize, Deserialize)]
pub struct Rule {
    pub chosen: Vec<Limit>,
    pub raised: Vec<Limit>,
}

#[derive(Serialize, Deserialize)]
pub struct Limit {
    pub feature: Feature,
    pub scale: Scale,
    pub value: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    AmplitudeDrop,
    AmplitudeRise,
    Residual,
    Resonance,
    Spectrum,
    Symbolic,
    Decorrelation,
    Envelope,
    Delay,
    Rho,
}

#[derive(Serialize, Deserialize)]
pub struct Sizing {
    pub best: LengthRegression,
    pub constant: LengthRegression,
}

#[derive(Serialize, Deserialize)]
pub struct LengthRegression {
    pub feature: Option<Feature>,
    pub intercept: f64,
    pub slope: f64,
    pub saturation: f64,
    pub half_width: f64,
    pub rmse: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    pub name: String,
    pub records: Vec<Record>,
}

/// [`Samples`] documents its own stored form, which is frozen with this version.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub channels: Vec<Samples>,
    pub temperature: Option<f64>,
}

impl From<v1::TrainedModel> for TrainedModel {
    fn from(v1::TrainedModel { acquisition, detector }: v1::TrainedModel) -> Self {
        let v1::Model { settings, record_length, specimens, balanced_accuracy, learnt } = detector;
        let learnt = match learnt {
            v1::Learnt::Limits { baseline, rule } => Learnt::Limits { baseline, rule },
            v1::Learnt::Baselines(baselines) => Learnt::Baselines(baselines),
            v1::Learnt::Paper(classifier) => Learnt::Paper(classifier),
        };
        let detector = Model { settings, record_length, specimens, balanced_accuracy, learnt };
        Self { acquisition, length_unit: None, detector }
    }
}

impl From<v1::Baseline> for Baseline {
    fn from(v1::Baseline { name, records }: v1::Baseline) -> Self {
        let to_record = |samples| Record { channels: vec![Samples(samples)], temperature: None };
        Self { name, records: records.into_iter().map(to_record).collect() }
    }
}

impl From<v1::Rule> for Rule {
    fn from(rule: v1::Rule) -> Self {
        let migrate = |limits: Vec<v1::Limit>| limits.into_iter().map(Limit::from).collect();
        let mut raised = rule.raised;
        raised.retain(|limit| !matches!(limit.feature, v1::Feature::SymbolicGate));
        Self { chosen: migrate(rule.chosen), raised: migrate(raised) }
    }
}

impl From<v1::Limit> for Limit {
    fn from(v1::Limit { feature, scale, value }: v1::Limit) -> Self {
        let get_baseline_limit = |feature| Self { feature, scale: Scale::Calibrated, value: 1.0 };
        let is_calibrated = matches!(scale, Scale::Calibrated);
        let feature = match feature {
            // These statistics have changed, so a limit that was tightened for the old one has no meaning.
            v1::Feature::SymbolicGate => return get_baseline_limit(Feature::Residual),
            v1::Feature::Residual if !is_calibrated || value < 1.0 => {
                return get_baseline_limit(Feature::Residual);
            }
            v1::Feature::AmplitudeDrop if is_calibrated && value < 1.0 => {
                return get_baseline_limit(Feature::AmplitudeDrop);
            }
            v1::Feature::AmplitudeRise if is_calibrated && value < 1.0 => {
                return get_baseline_limit(Feature::AmplitudeRise);
            }
            v1::Feature::AmplitudeDrop => Feature::AmplitudeDrop,
            v1::Feature::AmplitudeRise => Feature::AmplitudeRise,
            v1::Feature::Residual => Feature::Residual,
            v1::Feature::Resonance => Feature::Resonance,
            v1::Feature::Spectrum => Feature::Spectrum,
            v1::Feature::Symbolic => Feature::Symbolic,
            v1::Feature::Rho => Feature::Rho,
        };
        Self { feature, scale, value }
    }
}
