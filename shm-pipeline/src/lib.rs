#![doc = include_str!("../README.md")]

pub mod growth;
#[cfg(feature = "serde")]
pub mod model_file;
pub mod monitoring;
mod parallel;
mod random;
mod stored_keys;
pub mod strain;
pub mod ultrasonic;
mod verdict;

pub use verdict::Verdict;
