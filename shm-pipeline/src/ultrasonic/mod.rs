//! Detects, locates and sizes a defect from ultrasonic or vibration records.
//!
//! ```
//! use shm_pipeline::Verdict;
//! use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
//! use shm_pipeline::ultrasonic::Detector;
//!
//! let specimen = &FatigueTest::new(Rig::PulseEcho).specimens(1, 7)[0];
//! let found = Detector::new().baseline(20).detect(&specimen.records)?;
//! assert_eq!(found.summary.verdict, Verdict::Alarm);
//!
//! let (record, cause) = found.summary.first_alarm.unwrap();
//! assert!(specimen.labels[record].crack_length > Some(0.0));
//! println!("record {record}: {} in samples {:?}", cause.feature, cause.samples);
//! assert!(found.summary.indications[0].samples.contains(&470));
//! # Ok::<(), shm_pipeline::ultrasonic::Error>(())
//! ```
//!
//! [`Detector`] holds the settings. It judges records against their own specimen's baseline, trains a
//! [`Model`] on other specimens, and evaluates itself on labelled ones. A [`Monitor`] takes records as they arrive.

mod acquisition;
mod calibration;
pub(crate) mod decision;
mod detector;
mod doubt;
mod error;
mod evaluation;
mod evidence;
mod features;
mod input;
mod method;
pub(crate) mod model;
mod monitoring;
mod numeric;
mod options;
pub(crate) mod packing;
pub(crate) mod paper;
mod parameters;
mod result;
mod screening;
pub mod simulate;
mod training;

pub use acquisition::{Acquisition, AcquisitionMismatch, TrainedModel};
pub use decision::indications::Indication;
pub use decision::rule::Limit;
pub use decision::sizing::{CrackLength, LengthRegression, Sizing};
pub use detector::Detector;
pub use doubt::Doubt;
pub use error::{Error, Result};
pub use evaluation::performance::{Estimate, LengthBin, Performance, SpecimenPerformance};
pub use evaluation::pod::{Pod, PodRefusal};
pub use evaluation::{Evaluation, Splits};
pub use evidence::{Cause, Feature, Scale, Sensitivity};
pub use input::{Label, Specimen};
pub use method::Method;
pub use model::Model;
pub use monitoring::{Monitor, MonitorState, ResidualMap};
pub use options::Settings;
pub use parameters::{MIN_BASELINE, MIN_RECORD_LENGTH};
pub use result::{Detection, Exhibit, Judgement, Summary};
pub use screening::{Flaw, FlawCount};
