//! One file of a specimen's records.

use std::path::PathBuf;

use shm_pipeline::ultrasonic::Label;

#[derive(Clone)]
pub struct RecordFile {
    pub path: PathBuf,
    /// The path as the user wrote it.
    pub display_path: String,
    pub label: Label,
}
