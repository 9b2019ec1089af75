//! Locates cracks from a network of strain gauges.
//!
//! [`Detector`] fits a [`Model`] to a healthy baseline, and a [`Monitor`] evaluates later rows in blocks:
//!
//! 1. **Sensor faults.** Dead, stuck, saturated, spiking and noisy gauges are excluded.
//! 2. **Regression.** Each gauge is predicted from the loads, the temperatures and the other gauges.
//! 3. **Charts.** The residuals' slope on the load (gain) and their mean (level) go to charts from `spc`.
//! 4. **Diagnosis.** Alarmed gauges are grouped, located and dated, and their levels and critical readings found.
//!
//! [`paper`] is the published procedure, and [`simulate`] makes records with known cracks.

mod charts;
mod diagnosis;
mod error;
mod faults;
pub(crate) mod input;
mod options;
pub mod paper;
pub(crate) mod parameters;
pub(crate) mod regression;
mod result;
pub mod simulate;
mod trained;

pub use charts::Monitor;
pub use error::{Error, Result};
pub use input::Readings;
pub use options::Detector;
pub use parameters::{MAX_GAUGE_COUNT, MAX_LOAD_COUNT, MAX_TEMPERATURE_COUNT};
pub use regression::model::Model;
pub use result::{
    Assessment, Change, ChartPoint, Crack, Event, Fault, FaultKind, Gauge, Level, Pattern, Prediction,
    Quantity, Reason, Region, Residual, State, Unassessed,
};
pub use trained::{Baseline, Channel, Method, Positions, Role, TrainedModel};
