//! Reads and writes the model files of [`shm_pipeline::model_file`].

use std::io::read_to_string;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use shm_pipeline::model_file::{self, Error};

use super::atomic_file::write_file;
use crate::input::Inputs;

/// Writes `json`, the text of a model file, to `path`.
///
/// # Errors
/// As [`write_file`].
pub fn save_model(path: &Path, inputs: &Inputs, json: &str) -> Result<()> {
    write_file(path, inputs, &|out| Ok(out.write_all(json.as_bytes())?))
}

/// Reads the model at `path` with `decode`, and records the file among the run's inputs.
///
/// # Errors
/// When the file is damaged, is for another workflow, or has a newer format.
pub fn load_model<T>(
    path: &Path,
    inputs: &Inputs,
    workflow: &str,
    decode: fn(&str) -> model_file::Result<T>,
) -> Result<T> {
    let name = path.display();
    let describe_damage =
        || format!("{name} is damaged or is not a model; make one with `shm {workflow} train`");
    // An editor may have saved it with a byte-order mark.
    let decoder =
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(inputs.open_file(path)?);
    decode(&read_to_string(decoder).with_context(describe_damage)?).map_err(|error| match error {
        Error::NewerVersion { found, supported } => anyhow!(
            "{name} has format version {found}, which is newer than this shm reads ({supported}); upgrade shm"
        ),
        Error::WorkflowMismatch { found, .. } => {
            anyhow!("{name} is a model for `shm {found}`, not `shm {workflow}`")
        }
        Error::Damaged { reason } => anyhow!(reason).context(describe_damage()),
        other => anyhow!(other).context(describe_damage()),
    })
}
