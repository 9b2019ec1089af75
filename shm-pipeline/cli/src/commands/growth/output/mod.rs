//! The writers of `shm growth`.

pub mod export;
pub mod html;
pub mod json;
pub mod summary;
pub mod text;
