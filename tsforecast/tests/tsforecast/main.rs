//! Tests through the public interface.

mod arima;
mod baselines;
mod cases;
mod errors;
mod gaps;
mod inputs;
mod local_trend;
mod multivariate;
mod oracle;
mod properties;
mod reference;
#[cfg(feature = "serde")]
mod serialisation;
mod simulation;
mod summaries;
mod support;
