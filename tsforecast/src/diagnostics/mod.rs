//! Unit-root, stationarity and autocorrelation tests.

pub(crate) mod adf;
pub(crate) mod autocorrelation;
pub(crate) mod deterministic_terms;
pub(crate) mod kpss;
pub(crate) mod result;
mod yule_walker;
