//! How records are read, and the acquisition that they must match.

use std::path::Path;

use anyhow::{Context, Result, bail};
use shm_pipeline::ultrasonic::{Acquisition, AcquisitionMismatch};

use super::channels::{ChannelRequest, ChannelSelection};
use crate::commands::ultrasonic::args::RecordArgs;
use crate::input::{Axis, Inputs, ReadOptions, to_name_key};
use crate::output::format_quantity;

/// Rejects the file `name` unless its acquisition matches `expected`, which comes from `origin`.
pub fn check_acquisition(
    expected: &Acquisition,
    origin: &str,
    found: &Acquisition,
    name: &str,
) -> Result<()> {
    let format_interval = |acquisition: &Acquisition| {
        format_quantity(acquisition.sample_interval.unwrap_or(f64::NAN), acquisition.interval_unit.as_deref())
    };
    match expected.find_mismatch(found) {
        None => Ok(()),
        Some(AcquisitionMismatch::SampleInterval) => bail!(
            "{name} has a different sample rate from {origin}: a sample every {}, not every {}",
            format_interval(found),
            format_interval(expected)
        ),
        Some(AcquisitionMismatch::SampleUnit) => bail!(
            "{name} is in {}, but {origin} is in {}; amplitudes are compared, so export them in one unit",
            found.sample_unit.as_deref().unwrap_or_default(),
            expected.sample_unit.as_deref().unwrap_or_default()
        ),
    }
}

/// How to read records, and what they must agree with.
pub struct ReadContext<'a> {
    pub inputs: &'a Inputs,
    pub request: ChannelRequest<'a>,
    /// What `request` resolved to on the first file.
    pub selection: ChannelSelection,
    pub window: Option<usize>,
    /// The wave speed, which turns the time axis into a distance.
    pub velocity: Option<f64>,
    /// An acquisition that every record must match, and where it comes from.
    pub expected: Option<(Acquisition, String)>,
    /// The file of `--state`, which is no record even if it lies among them.
    pub state_path: Option<&'a Path>,
}

impl<'a> ReadContext<'a> {
    pub fn new(inputs: &'a Inputs, args: &'a RecordArgs, options: &'a ReadOptions) -> Self {
        Self {
            inputs,
            request: ChannelRequest {
                channels: args.channel.as_deref(),
                sheets: options.sheet.as_deref(),
                model: None,
            },
            selection: ChannelSelection::default(),
            window: args.window.map(|window| window as usize),
            velocity: None,
            expected: None,
            state_path: None,
        }
    }
}

/// Converts the time `axis` of the file `name` to the distance of a reflector, if there is a `velocity`.
pub fn apply_velocity(axis: Option<Axis>, velocity: Option<f64>, name: &str) -> Result<Option<Axis>> {
    let Some(velocity) = velocity else { return Ok(axis) };
    let is_time =
        |axis: &Axis| axis.unit.as_deref().map_or(to_name_key(&axis.name) == "time", |unit| unit == "s");
    let axis =
        axis.filter(is_time).with_context(|| format!("--velocity needs a time axis, and {name} has none"))?;
    let [start, step] = [axis.start, axis.step].map(|time| 0.5 * velocity * time);
    Ok(Some(Axis { name: "distance".to_owned(), unit: axis.unit.map(|_| "m".to_owned()), start, step }))
}
