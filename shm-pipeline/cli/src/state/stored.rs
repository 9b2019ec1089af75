//! A state file in format version 1.
//!
//! These field names are its keys. A change needs a new version, a migration and a sample in `tests/fixtures/states`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shm_pipeline::monitoring::{Journal, SeenRecords, SeenRows};
use shm_pipeline::strain::{self, Channel, Role};
use shm_pipeline::ultrasonic::{Acquisition, MonitorState};

use super::seen_files::SeenFiles;
use crate::input::{Axis, Bookmark, Kind, TimeAxis};

pub const FORMAT_VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    pub format_version: u64,
    pub workflow: String,
    /// The clock time of the latest run with new input, in seconds since 1970.
    pub last_input_at: Option<f64>,
    pub method: String,
    /// The value of each option that a later run must repeat. `None` until a run uses the current baseline.
    pub options: Option<BTreeMap<String, String>>,
    pub time_axis: Option<StoredTimeAxis>,
    pub journal: Journal,
    /// For `shm strain`.
    pub log: Option<LogProgress>,
    /// For `shm ultrasonic`.
    pub specimens: Vec<SpecimenProgress>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogProgress {
    pub files: SeenFiles,
    pub rows: SeenRows,
    pub row_count: usize,
    /// The line of the latest row, if its file is large.
    pub bookmark: Option<Bookmark>,
    /// The rows between which times are interpolated, with their times.
    pub row_times: Vec<(usize, f64)>,
    /// The gauges, the loads, the temperatures and the time.
    pub columns: Vec<StoredColumn>,
    /// The columns of a baseline that is not complete yet.
    pub partial_baseline: Vec<Vec<Option<f64>>>,
    pub monitor: Option<strain::Monitor>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpecimenProgress {
    pub name: String,
    pub files: SeenFiles,
    pub records: SeenRecords,
    /// The file of the latest record.
    pub last_path: Option<String>,
    /// The number of records under the current baseline, and under all earlier ones.
    pub record_count: usize,
    pub earlier_record_count: usize,
    /// The records that the monitor's result may refer to.
    pub origins: Vec<RecordOrigin>,
    pub axis: Option<StoredAxis>,
    pub acquisitions: Vec<StoredAcquisition>,
    pub monitor: Option<MonitorState>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordOrigin {
    pub index: usize,
    pub source: String,
    pub time: Option<f64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredColumn {
    name: String,
    unit: Option<String>,
    role: String,
}

impl From<&Channel> for StoredColumn {
    fn from(channel: &Channel) -> Self {
        Self { name: channel.name.clone(), unit: channel.unit.clone(), role: channel.role.name().to_owned() }
    }
}

impl From<&StoredColumn> for Channel {
    fn from(StoredColumn { name, unit, role }: &StoredColumn) -> Self {
        let role = Role::ALL.into_iter().find(|known| known.name() == role);
        Self::new(name.clone(), unit.clone(), role.unwrap_or(Role::Unused))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredTimeAxis {
    name: String,
    unit: Option<String>,
    kind: StoredTimeKind,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredTimeKind {
    Date,
    TimeOfDay,
    Number,
}

impl From<&TimeAxis> for StoredTimeAxis {
    fn from(axis: &TimeAxis) -> Self {
        let kind = match axis.kind {
            Kind::Date => StoredTimeKind::Date,
            Kind::Clock => StoredTimeKind::TimeOfDay,
            _ => StoredTimeKind::Number,
        };
        Self { name: axis.name.clone(), unit: axis.unit.clone(), kind }
    }
}

impl State {
    pub fn get_time_axis(&self) -> Option<TimeAxis> {
        let StoredTimeAxis { name, unit, kind } = self.time_axis.as_ref()?;
        let kind = match kind {
            StoredTimeKind::Date => Kind::Date,
            StoredTimeKind::TimeOfDay => Kind::Clock,
            StoredTimeKind::Number => Kind::Number,
        };
        let mut axis = TimeAxis::new(name, kind);
        axis.unit.clone_from(unit);
        Some(axis)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredAxis {
    name: String,
    unit: Option<String>,
    start: f64,
    step: f64,
}

impl From<Axis> for StoredAxis {
    fn from(Axis { name, unit, start, step }: Axis) -> Self {
        Self { name, unit, start, step }
    }
}

impl From<StoredAxis> for Axis {
    fn from(StoredAxis { name, unit, start, step }: StoredAxis) -> Self {
        Self { name, unit, start, step }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredAcquisition {
    channel: Option<String>,
    sample_interval: Option<f64>,
    interval_unit: Option<String>,
    sample_unit: Option<String>,
}

impl From<Acquisition> for StoredAcquisition {
    fn from(Acquisition { channel, sample_interval, interval_unit, sample_unit }: Acquisition) -> Self {
        Self { channel, sample_interval, interval_unit, sample_unit }
    }
}

impl From<StoredAcquisition> for Acquisition {
    fn from(stored: StoredAcquisition) -> Self {
        let StoredAcquisition { channel, sample_interval, interval_unit, sample_unit } = stored;
        Self { channel, sample_interval, interval_unit, sample_unit }
    }
}
