//! Cointegration: Johansen's rank tests, and the vector error-correction model.

mod asymptotic;
mod bootstrap;
pub(crate) mod deterministic;
pub(crate) mod johansen;
mod quantiles;
mod reduced_rank;
pub(crate) mod vecm;
