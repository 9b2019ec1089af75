//! Stage 3: turns evidence into scores, alarms, indications and crack lengths.

pub mod history;
pub mod indications;
pub mod rule;
pub mod sizing;
