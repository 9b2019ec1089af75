//! A baseline of either method, with the description of the columns that it was fitted to.

use super::error::{check_count, check_gauge_indices};
use super::{Detector, Error, Model, Readings, Result, paper};

/// The procedure that evaluates the readings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The method of [`Detector`].
    #[default]
    Default,
    /// The published procedure, in [`paper`].
    Paper,
}

impl Method {
    /// `default` or `paper`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Paper => "paper",
        }
    }

    /// Returns the method of `baseline` if there is one, else `requested`, else the default.
    ///
    /// # Errors
    /// If `requested` differs from the method of `baseline`.
    pub fn resolve(requested: Option<Self>, baseline: Option<&Baseline>) -> Result<Self> {
        match (requested, baseline.map(Baseline::method)) {
            (Some(expected), Some(found)) if expected != found => {
                Err(Error::MethodMismatch { expected: expected.name(), found: found.name() })
            }
            (requested, trained) => Ok(trained.or(requested).unwrap_or_default()),
        }
    }
}

/// A fitted baseline of either method.
#[derive(Clone, Debug, PartialEq)]
pub enum Baseline {
    /// For [`Method::Default`].
    Default(Box<Model>),
    /// For [`Method::Paper`].
    Paper(paper::Model),
}

impl Baseline {
    /// Fits `method` to healthy `readings`. The published method has no options, and ignores `detector`.
    ///
    /// # Errors
    /// As for [`Detector::fit`] and [`paper::Model::fit`].
    pub fn fit(method: Method, detector: Detector, readings: &Readings) -> Result<Self> {
        Ok(match method {
            Method::Default => Self::Default(Box::new(detector.fit(readings)?)),
            Method::Paper => Self::Paper(paper::Model::fit(readings)?),
        })
    }

    /// Returns the baseline of the gauges at `indices` alone, in that order.
    ///
    /// # Errors
    /// If `indices` is empty, or one is out of range or repeated.
    pub fn select_gauges(&self, indices: &[usize]) -> Result<Self> {
        Ok(match self {
            Self::Default(model) => Self::Default(Box::new(model.select_gauges(indices)?)),
            Self::Paper(model) => Self::Paper(model.select_gauges(indices)?),
        })
    }

    /// The method that fitted it.
    pub fn method(&self) -> Method {
        match self {
            Self::Default(_) => Method::Default,
            Self::Paper(_) => Method::Paper,
        }
    }
}

/// What a column of a table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Role {
    /// A sensor that is monitored.
    Gauge,
    /// A measured load.
    Load,
    /// A measured temperature.
    Temperature,
    /// The time of each row.
    Time,
    /// A row or cycle counter.
    Counter,
    /// Anything else.
    Unused,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 6] =
        [Self::Gauge, Self::Load, Self::Temperature, Self::Time, Self::Counter, Self::Unused];

    /// The variant's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gauge => "gauge",
            Self::Load => "load",
            Self::Temperature => "temperature",
            Self::Time => "time",
            Self::Counter => "counter",
            Self::Unused => "unused",
        }
    }
}

/// The description of a column.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Channel {
    /// Its name, without the unit.
    pub name: String,
    /// Its unit, if known.
    pub unit: Option<String>,
    /// What it holds.
    pub role: Role,
}

impl Channel {
    /// Describes a column.
    pub fn new(name: String, unit: Option<String>, role: Role) -> Self {
        Self { name, unit, role }
    }
}

/// The positions of the gauges.
#[derive(Clone, Debug, PartialEq)]
pub struct Positions {
    /// `[x, y, z]` for each gauge.
    pub points: Vec<[f64; 3]>,
    /// The unit of the coordinates, if known.
    pub unit: Option<String>,
}

/// A baseline with the columns that it was fitted to: the content of a model file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrainedModel {
    /// The fitted baseline.
    pub baseline: Baseline,
    /// The gauges, then the loads, then the temperatures, then the time.
    pub columns: Vec<Channel>,
    /// The positions of the gauges, if known.
    pub positions: Option<Positions>,
}

impl TrainedModel {
    /// Pairs `baseline` with its `columns` and `positions`.
    pub fn new(baseline: Baseline, columns: Vec<Channel>, positions: Option<Positions>) -> Self {
        Self { baseline, columns, positions }
    }

    /// Returns the model of the gauges at `indices` alone, in that order, with its other columns.
    ///
    /// # Errors
    /// If `indices` is empty, one is out of range or repeated, or the columns or positions do not match the baseline.
    pub fn select_gauges(&self, indices: &[usize]) -> Result<Self> {
        let (gauges, others): (Vec<&Channel>, Vec<&Channel>) =
            self.columns.iter().partition(|column| column.role == Role::Gauge);
        check_gauge_indices(indices, gauges.len())?;
        let mut positions = self.positions.clone();
        if let Some(Positions { points, .. }) = &mut positions {
            check_count("positions", gauges.len(), points.len())?;
            *points = indices.iter().map(|&index| points[index]).collect();
        }
        let columns = indices.iter().map(|&index| gauges[index]).chain(others).cloned().collect();
        Ok(Self { baseline: self.baseline.select_gauges(indices)?, columns, positions })
    }
}
