//! The result of a forecast.

use super::Outline;
use super::caution::{Caution, Reason};
use super::history::{History, Series};
use crate::Verdict;

/// Everything that is forecast of one defect.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prognosis {
    /// An alarm if the defect may become critical within the times forecast.
    pub verdict: Verdict,
    /// The inspections as they were used.
    pub history: History,
    /// A forecast for each time, in order; none if there are too few inspections.
    pub forecasts: Vec<Forecast>,
    /// The critical length that applied.
    pub critical_length: Option<f64>,
    /// When the defect first reaches its critical length or depth.
    pub critical: Critical,
    /// The time halfway from the last inspection to `critical.earliest`, if that time can be planned on.
    pub next_inspection: Option<f64>,
    /// The length and its rate at the last inspection, by the default method.
    pub estimate: Option<Estimate>,
    /// The forecast of depth, if depths were measured.
    pub depth: Option<Depth>,
    /// What the forecasts rest on.
    pub basis: Basis,
    /// What was excluded, and what limits the forecasts.
    pub cautions: Vec<Caution>,
}

/// A defect at one future time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The time.
    pub time: f64,
    /// The length: with an outline, its diameter.
    pub length: f64,
    /// The interval that holds the measured length at the chosen level, if the method and the data give one.
    pub length_interval: Option<[f64; 2]>,
    /// The lower bound, median and upper bound of the depth.
    pub depth: Option<[f64; 3]>,
    /// The convex shape, unless only lengths were given.
    pub outline: Option<Outline>,
    /// A shape that holds the whole defect at the chosen level. It is at least as long as the upper bound.
    pub outer: Option<Outline>,
    /// For a thin, curved crack: its centre line, extended at the tips to `length` and to the upper bound.
    pub paths: Option<[Vec<[f64; 2]>; 2]>,
}

/// The posterior of one size at its last measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The median of the size.
    pub size: f64,
    /// Whether the readings establish growth. If they do, the status is not [`Status::Never`]. If they do not, `rate`
    /// is not significant, and there is no exponent and no caution about a surge or a retardation.
    pub is_growing: bool,
    /// The median rate per unit of time under the future load: da/dN, if time is in cycles.
    pub rate: f64,
    /// The lower bound, median and upper bound of the Paris exponent, if Paris's law is the likeliest.
    pub exponent: Option<[f64; 3]>,
    /// How the defect compares with its fleet.
    pub fleet: Option<FleetComparison>,
}

/// A defect's history beside those of its fleet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct FleetComparison {
    /// The number of members that were used.
    pub member_count: usize,
    /// The defect's rate over the fleet's at the same lengths.
    pub rate_ratio: f64,
    /// The posterior probability that the defect is like the members.
    pub probability: f64,
}

/// The assessment of a defect's depth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Depth {
    /// The last measured depth.
    pub last: f64,
    /// The depth and its rate, if there are enough measurements.
    pub estimate: Option<Estimate>,
    /// When the critical depth is reached.
    pub critical: Critical,
    /// Whether the depth, and not the length, sets [`Prognosis::critical`].
    pub is_governing: bool,
}

/// What a forecast rests on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Basis {
    /// The posterior probability of each family of growth laws, the likeliest first.
    Laws(Vec<(Law, f64)>),
    /// The tracks and models of the published method.
    Tracks(Tracks),
    /// A straight line, or nothing.
    Line,
}

/// A family of growth laws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Law {
    /// The size is constant, and the readings only scatter.
    NoGrowth,
    /// The rate falls with size, as in diffusion-limited corrosion.
    Slowing,
    /// The rate is constant.
    Linear,
    /// The rate rises by the same factor in each unit of time.
    Geometric,
    /// The rate is a power of the stress-intensity range, as a fatigue crack's is.
    Paris,
    /// The rate depends on size as the fleet's does.
    Fleet,
}

impl Law {
    /// Every family.
    pub const ALL: [Self; 6] =
        [Self::NoGrowth, Self::Slowing, Self::Linear, Self::Geometric, Self::Paris, Self::Fleet];

    /// Returns the family's display name.
    pub fn name(self) -> &'static str {
        ["no growth", "slowing", "linear", "geometric", "Paris", "fleet"][self as usize]
    }
}

/// The series that the published method modelled.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Tracks {
    /// The vertices of the first hull, each of which starts a track.
    pub started: usize,
    /// The tracks left once those that met are counted as one.
    pub distinct: usize,
    /// The vertices of the last hull that no track reaches. They take the mean step, outwards.
    pub untracked: usize,
    /// The number of series: a magnitude and an orientation per track, with two angles in 3-D.
    pub series: usize,
    /// The mean p-value of the augmented Dickey-Fuller test. Above 0.05 the series are not stationary.
    pub adf_p_value: Option<f64>,
    /// The ARIMA order (p, d, q) of each series. Empty for VAR.
    pub arima_orders: Vec<[usize; 3]>,
    /// The order of the VAR model.
    pub var_lags: Option<usize>,
}

/// What is known about the time of becoming critical.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Status {
    /// An inspection has already found the critical size.
    Reached,
    /// The times are forecast. A missing one is unbounded.
    Forecast,
    /// No growth is seen, and even the upper bound stays below the critical size for 20 times the history.
    Never,
    /// The data cannot say. This does not mean safe.
    CannotAssess,
}

/// When a critical size is reached, on the input's own time axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Critical {
    /// How to read the times.
    pub status: Status,
    /// The early end of the interval. Once reached, the last inspection that was below the size.
    pub earliest: Option<f64>,
    /// The posterior median.
    pub expected: Option<f64>,
    /// The late end of the interval. Once reached, the inspection that found the size.
    pub latest: Option<f64>,
    /// Why the defect cannot be cleared. If there are times as well, they cover the length alone.
    pub reason: Option<Reason>,
}

impl Prognosis {
    pub(super) fn new(critical: Critical) -> Self {
        let (history, forecasts, cautions) = Default::default();
        let (critical_length, next_inspection, estimate, depth) = (None, None, None, None);
        let (verdict, basis) = (Verdict::CannotAssess, Basis::Line);
        Self {
            verdict,
            history,
            forecasts,
            critical_length,
            critical,
            next_inspection,
            estimate,
            depth,
            basis,
            cautions,
        }
    }
}

impl Forecast {
    pub(super) fn new(time: f64, length: f64) -> Self {
        Self { time, length, length_interval: None, depth: None, outline: None, outer: None, paths: None }
    }
}

impl Critical {
    pub(super) fn new(status: Status, [earliest, expected, latest]: [Option<f64>; 3]) -> Self {
        Self { status, earliest, expected, latest, reason: None }
    }

    pub(super) fn unknown(reason: Reason) -> Self {
        Self { reason: Some(reason), ..Self::new(Status::CannotAssess, [None; 3]) }
    }

    /// Returns the first crossing of `limit` in `series`, if any. A later, smaller reading does not undo it.
    pub(super) fn find_crossing(Series { times, values }: &Series, limit: f64) -> Option<Self> {
        let after = values.iter().position(|&value| value >= limit)?;
        let before = after.saturating_sub(1);
        let fraction =
            if after == 0 { 0.0 } else { (limit - values[before]) / (values[after] - values[before]) };
        let expected = times[before] + fraction * (times[after] - times[before]);
        Some(Self::new(Status::Reached, [times[before], expected, times[after]].map(Some)))
    }

    /// Returns the first of two criteria to be met. An unknown one adds its reason to the other's times.
    pub(super) fn combine(self, other: Self) -> Self {
        let min = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(f64::min);
        match (self.status, other.status) {
            (Status::Reached, Status::Reached) if other.expected < self.expected => other,
            (Status::Reached, _) | (Status::CannotAssess, Status::CannotAssess | Status::Never) => self,
            (_, Status::Reached) | (Status::Never, _) => other,
            _ => Self {
                status: Status::Forecast,
                earliest: min(self.earliest, other.earliest),
                expected: min(self.expected, other.expected),
                latest: min(self.latest, other.latest),
                reason: self.reason.or(other.reason),
            },
        }
    }

    /// Returns an alarm if the critical size may be reached by `end_time`.
    pub(super) fn decide_verdict(&self, end_time: f64) -> Verdict {
        if self.status == Status::Reached
            || self.earliest.or(self.expected).is_some_and(|time| time <= end_time)
        {
            Verdict::Alarm
        } else if self.reason.is_some() || self.earliest.is_none() && self.expected.is_some() {
            Verdict::CannotAssess
        } else {
            Verdict::NoAlarm
        }
    }
}
