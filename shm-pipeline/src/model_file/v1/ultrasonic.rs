//! An ultrasonic model in format version 1.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct TrainedModel {
    pub acquisition: Acquisition,
    pub detector: Model,
}

#[derive(Serialize, Deserialize)]
pub struct Acquisition {
    pub channel: Option<String>,
    pub sample_interval: Option<f64>,
    pub interval_unit: Option<String>,
    pub sample_unit: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub settings: Settings,
    pub record_length: usize,
    pub specimens: usize,
    pub balanced_accuracy: Option<f64>,
    pub learnt: Learnt,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub false_alarm_rate: f64,
    pub run: usize,
    pub gain_drift: f64,
    pub symbols: usize,
    pub depth: usize,
    pub records_per_window: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learnt {
    Limits { baseline: usize, rule: Rule },
    Baselines(Vec<Baseline>),
    Paper(Box<Classifier>),
}

/// `chosen` limits separated the labels; `raised` ones scale a baseline's calibrated limits.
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
    SymbolicGate,
    Rho,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Raw,
    Calibrated,
}

/// One specimen's healthy records.
#[derive(Serialize, Deserialize)]
pub struct Baseline {
    pub name: String,
    pub records: Vec<Vec<f64>>,
}

/// The published method's parameters. `machine` and `healthy` are in `stsa`'s stored format, which that
/// crate keeps stable.
#[derive(Serialize, Deserialize)]
pub struct Classifier {
    pub machine: stsa::Machine,
    pub healthy: stsa::Features,
    pub threshold: f64,
}
