//! The workflows, through their public interfaces.

mod growth;
#[cfg(feature = "serde")]
mod model_file;
mod monitoring;
mod strain;
#[cfg(feature = "serde")]
mod strain_model_file;
mod ultrasonic;
