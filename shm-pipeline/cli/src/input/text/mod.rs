//! Lexical analysis of table text: records, fields, numbers, dates and units.

pub mod dates;
mod kind;
pub(super) mod metadata;
pub(super) mod notation;
pub(super) mod number;
pub(super) mod tokeniser;
pub(super) mod units;

pub use kind::Kind;
