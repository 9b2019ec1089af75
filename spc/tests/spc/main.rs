//! The crate's integration tests.

mod bad_input;
mod cases;
mod ecosystem;
mod false_alarms;
mod gauge;
mod logistic;
mod masking;
mod memory_charts;
mod monitors;
mod non_normal;
mod oracles;
mod phase_one;
mod properties;
mod published;
mod rare_events;
mod reference;
mod regression_charts;
#[cfg(feature = "serde")]
mod released_format;
mod residuals;
mod scale;
mod support;
