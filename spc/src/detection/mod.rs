//! Detection of signals: monitors, and the sequential, SIMD and parallel scans of a slice.

pub(crate) mod monitor;
pub(crate) mod recursive_scan;
pub(crate) mod scan;
pub(crate) mod zones;
