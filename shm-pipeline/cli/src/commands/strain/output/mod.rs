//! The writers of `shm strain`.

pub mod events;
pub mod html;
pub mod json;
pub mod summary;
pub mod text;
