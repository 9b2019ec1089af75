//! The stored types of format version 2.

pub mod strain;
pub mod ultrasonic;
