//! The writers of `shm ultrasonic`.

pub mod descriptions;
pub mod events;
pub mod html;
pub mod json;
pub mod lengths;
pub mod summary;
pub mod text;
