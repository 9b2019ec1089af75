//! Estimates of the process mean, standard deviation and autocorrelation from a baseline.

pub(crate) mod constants;
pub(crate) mod individuals;
pub(crate) mod process;
pub(crate) mod subgroups;
pub(crate) mod variance_shrinkage;
