//! Finds stuck and saturated gauges from their readings alone.

use spc::SensorStatus;

use crate::strain::result::{Fault, FaultKind};

/// Returns the probability below which a run of equal readings is a fault, after `row_count` rows with the baseline's.
pub(in crate::strain) fn compute_run_significance(row_count: usize, gauge_count: usize) -> f64 {
    // Summed over all rows and gauges, a run this improbable occurs in under 1% of healthy records.
    0.01 / ((row_count.max(10) as f64).powi(2) * gauge_count as f64)
}

pub(in crate::strain) fn convert_status(status: SensorStatus) -> Option<Fault> {
    let (kind, row) = match status {
        SensorStatus::FrozenAtZero(row) => (FaultKind::Dead, row),
        SensorStatus::Frozen(row) => (FaultKind::Stuck, row),
        SensorStatus::FrozenAtRail(row) | SensorStatus::Clipped(row) => (FaultKind::Saturated, row),
        SensorStatus::Missing | SensorStatus::Varying | SensorStatus::Repeating => return None,
    };
    Some(Fault { kind, row })
}

/// Returns the faults among the gauges' `statuses` in one block. There are none if the whole logger has stopped.
pub(in crate::strain) fn list_faults(statuses: &[SensorStatus]) -> Vec<(usize, Fault)> {
    let is_varying =
        |status: &SensorStatus| matches!(status, SensorStatus::Varying | SensorStatus::Clipped(_));
    if statuses.len() > 1 && !statuses.iter().any(is_varying) {
        return Vec::new();
    }
    (0..statuses.len()).filter_map(|index| Some((index, convert_status(statuses[index])?))).collect()
}
