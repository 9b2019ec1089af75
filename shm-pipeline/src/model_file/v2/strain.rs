//! A strain model in format version 2. Times are in units of the baseline's mean interval, from its last row.

use serde::{Deserialize, Serialize};
use spc::{DriftChart, Predictors, SensorProfile, SlopeChart};

pub use crate::model_file::v1::strain::{Column, Fault, FaultKind, Limits, Loading, PaperModel, Role};

/// `columns` lists the gauges, the loads, the temperatures and the time.
#[derive(Serialize, Deserialize)]
pub struct TrainedModel {
    pub columns: Vec<Column>,
    pub positions: Option<Positions>,
    pub baseline: Baseline,
}

#[derive(Serialize, Deserialize)]
pub struct Positions {
    pub points: Vec<[f64; 3]>,
    pub unit: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    Default(Box<Model>),
    Paper(PaperModel),
}

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub alpha: f64,
    pub baseline_rows: usize,
    pub block_rows: usize,
    pub design: Predictors,
    pub autocorrelation: f64,
    pub factor_scales: Vec<f64>,
    pub level_factor_count: usize,
    pub anchors: Vec<LevelSample>,
    pub gauges: Vec<GaugeModel>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LevelSample {
    pub time: f64,
    pub terms: Vec<f64>,
    pub levels: Vec<Option<f64>>,
    pub extra_variances: Vec<f64>,
    pub excess_scatter: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct GaugeModel {
    pub fault: Option<Fault>,
    pub values: SensorProfile,
    pub intercept: f64,
    pub coefficients: Vec<f64>,
    pub covariance: Vec<f64>,
    pub loading: Loading,
    pub noise: f64,
    pub innovation: f64,
    pub gain: Option<SlopeChart>,
    pub max_block_squares: f64,
    pub watches_gain: bool,
    pub has_unknown_load: bool,
    pub level: Option<LevelModel>,
}

#[derive(Serialize, Deserialize)]
pub struct LevelModel {
    pub loading: Loading,
    pub chart: DriftChart,
    pub freedom: f64,
    pub loading_variance: f64,
    pub scale: f64,
}
