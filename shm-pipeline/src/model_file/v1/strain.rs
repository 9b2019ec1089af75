//! A strain model in format version 1.

use serde::{Deserialize, Serialize};

/// `columns` lists the gauges, then the loads, then the temperature.
#[derive(Serialize, Deserialize)]
pub struct TrainedModel {
    pub columns: Vec<Column>,
    pub positions: Option<Positions>,
    pub baseline: Baseline,
}

#[derive(Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub unit: Option<String>,
    pub role: Role,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Gauge,
    Load,
    Temperature,
    Time,
    Counter,
    Unused,
}

#[derive(Serialize, Deserialize)]
pub struct Positions {
    pub points: Vec<[f64; 2]>,
    pub unit: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    Default(Box<Model>),
    Paper(PaperModel),
}

/// Control limits per gauge; `None` where the baseline was constant.
#[derive(Serialize, Deserialize)]
pub struct PaperModel {
    pub limits: Vec<Option<Limits>>,
}

#[derive(Serialize, Deserialize)]
pub struct Limits {
    pub lower: f64,
    pub centre: f64,
    pub upper: f64,
}

/// The default method's model. `response` is absent when a block is one row.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub alpha: f64,
    pub shape: Shape,
    pub baseline_rows: usize,
    pub block_rows: usize,
    pub habits: Vec<QuantisationStats>,
    pub faults: Vec<Option<Fault>>,
    pub response: Option<Response>,
    pub gain: Option<GainChart>,
    pub watches_gain: bool,
    pub level: LevelChart,
    pub is_blind: Vec<bool>,
    pub temperature_holds: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Shape {
    pub gauges: usize,
    pub loads: usize,
    pub temperature: bool,
}

#[derive(Serialize, Deserialize)]
pub struct QuantisationStats {
    pub resolution: f64,
    pub tie_chance: f64,
    pub is_fine: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub row: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Dead,
    Stuck,
    Saturated,
    Spiking,
    Noisy,
}

/// The regression within blocks. The first `drivers` conditions are loads.
#[derive(Serialize, Deserialize)]
pub struct Response {
    pub drivers: usize,
    pub conditions: Vec<Condition>,
    pub gauges: Vec<GaugeResponse>,
    pub factors: Factors,
    pub persistence: f64,
}

/// The baseline's range of a load or temperature column.
#[derive(Serialize, Deserialize)]
pub struct Condition {
    pub low: f64,
    pub high: f64,
    pub centre: f64,
    pub resolution: f64,
}

#[derive(Serialize, Deserialize)]
pub struct GaugeResponse {
    pub slopes: Vec<f64>,
    pub noise: f64,
    pub innovation: f64,
    pub signal: f64,
    pub stretch: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Factors {
    pub count: usize,
    pub gauges: Vec<Loading>,
}

#[derive(Serialize, Deserialize)]
pub struct Loading {
    pub mix: [f64; 6],
    pub noise: f64,
}

#[derive(Serialize, Deserialize)]
pub struct GainChart {
    pub gauges: Vec<Option<GaugeGain>>,
}

#[derive(Serialize, Deserialize)]
pub struct GaugeGain {
    pub centre: f64,
    pub information: f64,
    pub most_information: f64,
    pub block_information: f64,
    pub spread: Variance,
    pub serial: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Variance {
    pub variance: f64,
    pub freedom: f64,
}

/// The regression of block means, or of their differences if `wanders`.
#[derive(Serialize, Deserialize)]
pub struct LevelChart {
    pub wanders: bool,
    pub has_trend: bool,
    pub origin: Anchor,
    pub factors: Factors,
    pub gauges: Vec<Option<GaugeLevel>>,
}

#[derive(Serialize, Deserialize)]
pub struct Anchor {
    pub levels: Vec<Option<f64>>,
    pub conditions: Vec<f64>,
    pub time: f64,
}

/// `coefficients` apply to a constant, time and each condition.
#[derive(Serialize, Deserialize)]
pub struct GaugeLevel {
    pub coefficients: Vec<f64>,
    pub inverse: Vec<f64>,
    pub spread: Variance,
    pub correlation: f64,
    pub growth: f64,
    pub readings: f64,
    pub floor: f64,
}
