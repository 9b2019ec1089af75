//! The stored types of format version 1. Their field and variant names are the keys of released files: never
//! change them.

pub mod strain;
pub mod ultrasonic;
