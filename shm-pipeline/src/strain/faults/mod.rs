//! Sensor faults: what is wrong with a gauge, as opposed to the structure.

pub(super) mod conditions;
pub(super) mod readings;
pub(super) mod residuals;
