//! Versioned model files: JSON with the keys `format_version`, `workflow` and `model`.
//!
//! These are the files that `shm train` writes. A file from any release opens in every later release.
//!
//! ```
//! use shm_pipeline::model_file;
//! use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
//! use shm_pipeline::ultrasonic::{Acquisition, Detector, TrainedModel};
//!
//! let specimens = FatigueTest::new(Rig::PulseEcho).specimens(3, 7);
//! let trained = TrainedModel::new(Detector::new().baseline(20).train(&specimens)?, Acquisition::default());
//! let json = model_file::encode_ultrasonic(&trained);
//! assert_eq!(model_file::decode_ultrasonic(&json)?, trained);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod convert;
mod error;
mod v1;
mod v2;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::{strain, ultrasonic};
use convert::Convert;

pub use error::{Error, Result};

/// The format version that this release writes, and the newest that it reads.
// Raising it needs a module of stored types, a migration from each earlier version and committed samples.
pub const FORMAT_VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format_version: u64,
    workflow: String,
    model: T,
}

/// Returns the text of a model file for `shm ultrasonic`.
pub fn encode_ultrasonic(trained: &ultrasonic::TrainedModel) -> String {
    encode_model("ultrasonic", trained.clone().to_stored())
}

/// Returns the text of a model file for `shm strain`.
pub fn encode_strain(trained: &strain::TrainedModel) -> String {
    encode_model("strain", trained.clone().to_stored())
}

/// Parses an ultrasonic model file of any released format version.
///
/// # Errors
/// If `json` is damaged, is for another workflow, or has a format version above [`FORMAT_VERSION`].
pub fn decode_ultrasonic(json: &str) -> Result<ultrasonic::TrainedModel> {
    let stored: v2::ultrasonic::TrainedModel = match read_version(json, "ultrasonic")? {
        1 => decode_model::<v1::ultrasonic::TrainedModel>(json)?.into(),
        _ => decode_model(json)?,
    };
    Convert::from_stored(stored)
}

/// Parses a strain model file of any released format version.
///
/// # Errors
/// As for [`decode_ultrasonic`].
pub fn decode_strain(json: &str) -> Result<strain::TrainedModel> {
    let stored: v2::strain::TrainedModel = match read_version(json, "strain")? {
        1 => convert::strain_migration::migrate_trained_model(decode_model(json)?)?,
        _ => decode_model(json)?,
    };
    Convert::from_stored(stored)
}

fn encode_model(workflow: &str, model: impl Serialize) -> String {
    let envelope = Envelope { format_version: FORMAT_VERSION, workflow: workflow.to_owned(), model };
    serde_json::to_string_pretty(&envelope).expect("stored types have only string keys") + "\n"
}

fn decode_model<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str::<Envelope<T>>(json).map_err(Error::damaged)?.model)
}

/// Returns the format version of `json`, after checking that it is readable and for the `expected` workflow.
fn read_version(json: &str, expected: &'static str) -> Result<u64> {
    // A newer format may have other keys, so the version is read alone first.
    #[derive(Deserialize)]
    struct Version {
        format_version: std::num::NonZeroU64,
    }
    let version = serde_json::from_str::<Version>(json).map_err(Error::damaged)?.format_version.get();
    if version > FORMAT_VERSION {
        return Err(Error::NewerVersion { found: version, supported: FORMAT_VERSION });
    }
    let found = serde_json::from_str::<Envelope<IgnoredAny>>(json).map_err(Error::damaged)?.workflow;
    if found == expected { Ok(version) } else { Err(Error::WorkflowMismatch { expected, found }) }
}
