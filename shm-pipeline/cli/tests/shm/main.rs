//! The binary end to end, and the readers behind it.

mod formats;
mod growth;
mod monitoring;
mod reports;
mod safeguards;
mod strain;
mod support;
mod tables;
mod ultrasonic;
mod workflows;
