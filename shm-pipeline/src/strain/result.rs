//! What the default method finds.

use std::fmt;

use crate::Verdict;

/// The answer for a record. Rows count from 0, and every `to_row` is included.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// `Alarm` if a gauge alarms. `NoAlarm` only if every gauge is in control and no row range is in doubt.
    pub verdict: Verdict,
    /// In the order of the readings.
    pub gauges: Vec<Gauge>,
    /// In the order in which they began.
    pub cracks: Vec<Crack>,
    /// The groups of alarmed gauges whose change does not have a crack's [`Pattern`], in the same order.
    pub other_changes: Vec<Crack>,
    /// The row ranges in which some gauges could not be cleared.
    pub unassessed: Vec<Unassessed>,
    /// The rows that were evaluated, which follow the baseline's if the record holds it.
    pub rows: std::ops::Range<usize>,
}

/// What became of one gauge.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gauge {
    /// Its state over the whole record.
    pub state: State,
    /// The last row of the first block that showed the change. With a short baseline, a block is one row.
    pub first_alarm_row: Option<usize>,
    /// The mean of all its readings in the record.
    pub mean: Option<f64>,
    /// Their sample standard deviation.
    pub std_dev: Option<f64>,
    /// For an alarmed gauge, its change at the end of the record: its last level, or the end of its ramp.
    pub change: Option<Change>,
    /// The smallest lasting change that its limits could have shown.
    pub resolution: Option<Change>,
    /// Where gain is watched: how far its zero has moved by the end, load and temperature apart.
    pub zero_shift: Option<f64>,
    /// What is wrong with the gauge itself. One that alarmed before it failed stays in alarm.
    pub fault: Option<Fault>,
    /// Its control chart, in at most about a thousand points.
    pub chart: Vec<ChartPoint>,
    /// Its readings and their predictions, at up to 512 evenly spaced rows.
    pub predictions: Vec<Prediction>,
}

/// One reading, and what the healthy gauge would have read. Both are in the gauge's unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Prediction {
    /// The row.
    pub row: usize,
    /// The reading.
    pub measured: f64,
    /// The baseline's regression on that row's loads, temperatures and other gauges.
    pub predicted: f64,
}

/// The state of a gauge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum State {
    /// It stayed within limits that were narrow enough to mean something.
    InControl,
    /// It left its limits.
    Alarm,
    /// The gauge has failed, so its position is not monitored.
    Faulty,
    /// Its readings cannot support an answer.
    CannotAssess,
}

impl State {
    /// What this state alone would say of the structure.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::InControl => Verdict::NoAlarm,
            Self::Alarm => Verdict::Alarm,
            Self::Faulty | Self::CannotAssess => Verdict::CannotAssess,
        }
    }
}

/// What is charted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Quantity {
    /// The response to load, as a fraction of the baseline's: 0.05 is a rise of 5%.
    Gain,
    /// The reading less what the baseline predicts, in the readings' unit.
    Level,
}

/// A departure from the baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Change {
    /// What has changed.
    pub of: Quantity,
    /// By how much.
    pub by: f64,
}

/// A failure of a gauge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Fault {
    /// How it failed.
    pub kind: FaultKind,
    /// About where it began.
    pub row: usize,
}

/// How a gauge failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum FaultKind {
    /// It gives no readings, only zeros, or only noise while the others follow the load.
    Dead,
    /// It repeats one value while the others move.
    Stuck,
    /// Its readings pile up at their highest or lowest value.
    Saturated,
    /// It gives isolated outliers, far more than the others do.
    Spiking,
    /// Its noise has grown many times over, and the others' has not.
    Noisy,
}

impl fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Dead => "dead",
            Self::Stuck => "stuck",
            Self::Saturated => "saturated",
            Self::Spiking => "spiking",
            Self::Noisy => "noisy",
        })
    }
}

/// The extremes of change over limit in some rows: the limits lie at -1 and 1. NaN in a gap.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChartPoint {
    /// The last of the rows.
    pub row: usize,
    /// The least ratio.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

/// The form of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Pattern {
    /// It is local, and consistent with a changed response to load.
    Crack,
    /// The level changed and the response to load did not, as when a gauge slips or a support settles.
    Offset,
    /// It is nearly uniform over more gauges than a crack's field covers.
    Widespread,
}

/// Alarmed gauges that one change explains.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crack {
    /// The most changed first. The rest of the fields describe that one.
    pub gauges: Vec<usize>,
    /// The form of the change.
    pub pattern: Pattern,
    /// Where it lies, if positions were given.
    pub region: Option<Region>,
    /// About where the change began.
    pub began_row: usize,
    /// What `series` and `levels` measure.
    pub quantity: Quantity,
    /// The change in each range of rows, from the first row evaluated.
    pub series: Vec<Level>,
    /// The clustering of `series` that merges only neighbours in time; `None` for a single range.
    pub tree: Option<hclust::Tree>,
    /// The levels at which the change held, in time order. Empty for a ramp.
    pub levels: Vec<Level>,
    /// The change grew smoothly, and has no levels.
    pub is_ramp: bool,
    /// The rows whose residuals are outliers by generalized ESD, ascending.
    pub critical_rows: Vec<usize>,
    /// The residuals' distribution, for a normal probability plot.
    pub residuals: Vec<Residual>,
}

/// A circle that is likely to hold a crack.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// In the positions' coordinates.
    pub centre: [f64; 2],
    /// The centre's third coordinate; 0 for positions in a plane.
    pub z: f64,
    /// In the positions' unit. Infinite if all gauges share one position, so that none gives a scale.
    pub radius: f64,
}

/// The mean change in a range of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Level {
    /// The first row.
    pub from_row: usize,
    /// The last row.
    pub to_row: usize,
    /// The change from the baseline.
    pub change: f64,
}

/// A point of a normal probability plot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Residual {
    /// Where a normal sample would have it, in standard deviations.
    pub normal_score: f64,
    /// In the readings' unit.
    pub value: f64,
    /// It is one of the critical readings.
    pub is_critical: bool,
}

/// Rows in which some gauges could be neither cleared nor alarmed.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Unassessed {
    /// The first row.
    pub from_row: usize,
    /// The last row.
    pub to_row: usize,
    /// Why.
    pub reason: Reason,
    /// The gauges concerned in some or all of the rows, ascending.
    pub gauges: Vec<usize>,
}

/// Why some rows were not assessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Reason {
    /// Load or temperature lay so far outside the baseline's range that the limits grew too wide.
    Extrapolation,
    /// Most gauges changed at once.
    PatternChange,
    /// There were no readings. Later ones can still clear the gauge, since a crack does not heal.
    Gap,
    /// The load varied too little to measure gain. Later load can still clear the gauge.
    Idle,
    /// The baseline gave no limits for the gauge.
    NoBaseline,
    /// The record ends on a change that no later rows confirm.
    Unconfirmed,
    /// The gauge responds to passing loads that neither a load column nor the other gauges predict well enough.
    UnknownLoad,
    /// Noise, or drift since the baseline, has made the limits too wide to show a large change.
    WideLimits,
    /// The gain is unchanged, but the level has drifted far beyond the baseline's random walk.
    Drift,
    /// A load or temperature held one value while the gauges that follow it varied. The index counts the loads, then
    /// the temperatures.
    StuckColumn(usize),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Extrapolation => {
                "load or temperature is too far outside the baseline's range: the limits are too wide"
            }
            Self::PatternChange => {
                "most gauges changed at once, as under a new load path, support or load cell"
            }
            Self::Gap => "there are no readings, or they do not change",
            Self::Idle => "too little varying load to measure the response to it",
            Self::NoBaseline => "the baseline is constant or has too few readings to set limits",
            Self::Unconfirmed => "the record ends on a change that no later rows confirm",
            Self::WideLimits => "noise or drift makes the limits too wide to show a large change: use a longer or newer baseline",
            Self::Drift => "the level has drifted far more than the baseline predicts: check the sensor and the structure",
            Self::StuckColumn(_) => "a load or temperature column is stuck: it holds one value while the gauges vary",
            Self::UnknownLoad => {
                "passing loads are too poorly predicted to show a change of 20%: use a longer baseline"
            }
        })
    }
}

/// Something found while the rows arrive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Event {
    /// A gauge has left its limits.
    Alarm {
        /// The gauge.
        gauge: usize,
        /// As [`Gauge::first_alarm_row`].
        row: usize,
    },
    /// A gauge has failed. This withdraws an alarm that the failure itself raised.
    Fault {
        /// The gauge.
        gauge: usize,
        /// How and when.
        fault: Fault,
    },
}
