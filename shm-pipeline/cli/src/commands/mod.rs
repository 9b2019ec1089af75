//! One module per workflow: its arguments, its inputs and its outputs.

pub mod growth;
pub mod state;
pub mod strain;
pub mod ultrasonic;
