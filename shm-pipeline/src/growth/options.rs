//! The options of a forecast.

use std::f64::consts::{FRAC_PI_2, PI};

use super::error::{Error, Result};
use super::history::History;
use super::input::Fleet;
use super::parameters::MAX_FORECAST_COUNT;

/// The published methods need steps both to fit a model to and to choose its order by.
const MIN_PAPER_INSPECTION_COUNT: usize = 6;

/// How to forecast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// One posterior over growth laws for the size, and support functions for the shape.
    #[default]
    Default,
    /// As published: vertex tracks, with an ARIMA model for each series.
    Paper,
    /// As published, with one VAR model for all series.
    PaperVar,
    /// The last inspection, as a baseline.
    NoChange,
    /// The mean growth from the first inspection to the last, extrapolated, as a baseline.
    Drift,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 5] = [Self::Default, Self::Paper, Self::PaperVar, Self::NoChange, Self::Drift];

    /// The method's name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Paper => "paper",
            Self::PaperVar => "paper-var",
            Self::NoChange => "no-change",
            Self::Drift => "drift",
        }
    }

    /// Returns the minimum number of inspections from which it forecasts anything.
    pub fn fewest(self) -> usize {
        if matches!(self, Self::Paper | Self::PaperVar) { MIN_PAPER_INSPECTION_COUNT } else { 2 }
    }
}

/// The times to forecast.
#[derive(Clone, Debug, PartialEq)]
pub enum Horizon {
    /// This many times after the last inspection, even if that showed nothing, and the median interval apart.
    Steps(usize),
    /// These times, on the inspections' own axis.
    At(Vec<f64>),
}

/// The cracked part's geometry. `width` is the length at which the crack would sever the part.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the enum's documentation defines `width`")]
pub enum Geometry {
    /// A crack that is small beside the part.
    Infinite,
    /// A centre crack in a plate under tension, with Feddersen's secant formula. The length and the width are
    /// both whole or both halves.
    Centre { width: f64 },
    /// A single edge crack in a plate under tension, with Tada's formula.
    Edge { width: f64 },
    /// A compact-tension specimen, with the formula of ASTM E647. Both sizes are measured from the load line.
    Compact { width: f64 },
}

impl Geometry {
    /// Returns the width, unless the part is infinite.
    pub fn width(self) -> Option<f64> {
        match self {
            Self::Infinite => None,
            Self::Centre { width } | Self::Edge { width } | Self::Compact { width } => Some(width),
        }
    }

    /// Returns the factor Y in `K = Y S sqrt(π length)`, for a `length` between 0 and the width. For a centre crack
    /// that is a half length, and for a compact specimen S is the load over the thickness and the width.
    pub fn compute_factor(self, length: f64) -> f64 {
        let ratio = self.width().map_or(0.0, |width| length / width);
        let angle = FRAC_PI_2 * ratio;
        match self {
            Self::Infinite => 1.0,
            Self::Centre { .. } => angle.cos().sqrt().recip(),
            Self::Edge { .. } => {
                let numerator = 0.752 + 2.02 * ratio + 0.37 * (1.0 - angle.sin()).powi(3);
                (angle.tan() / angle).sqrt() * numerator / angle.cos()
            }
            Self::Compact { .. } => {
                let polynomial = 0.886 + ratio * (4.64 + ratio * (-13.32 + ratio * (14.72 - 5.6 * ratio)));
                (2.0 + ratio) * polynomial / (1.0 - ratio).powf(1.5) / (PI * ratio).sqrt()
            }
        }
    }
}

/// The options of a growth forecast.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecaster {
    pub(super) method: Method,
    pub(super) horizon: Horizon,
    pub(super) critical_length: Option<f64>,
    pub(super) critical_depth: Option<f64>,
    pub(super) geometry: Option<Geometry>,
    pub(super) fleet: Fleet,
    pub(super) stress_range: Option<f64>,
    pub(super) level: f64,
    pub(super) register: bool,
    pub(super) keep_specks: bool,
}

impl Default for Forecaster {
    fn default() -> Self {
        Self::new()
    }
}

impl Forecaster {
    /// The default method, five steps ahead, with 90% intervals.
    pub fn new() -> Self {
        Self {
            method: Method::Default,
            horizon: Horizon::Steps(5),
            critical_length: None,
            level: 0.9,
            register: false,
            keep_specks: false,
            critical_depth: None,
            geometry: None,
            fleet: Fleet::default(),
            stress_range: None,
        }
    }

    /// Sets the method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Sets the times to forecast, at most 1,000.
    pub fn horizon(self, horizon: Horizon) -> Self {
        Self { horizon, ..self }
    }

    /// Sets the length at which the defect becomes critical. Without one there is no verdict.
    pub fn critical_length(self, length: impl Into<Option<f64>>) -> Self {
        Self { critical_length: length.into(), ..self }
    }

    /// Sets the coverage of the intervals and of the outer outline.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Sets whether to align each inspection with the next, so that all share the frame of the last.
    /// Masks that have plainly shifted are aligned in any case.
    pub fn register(self, register: bool) -> Self {
        Self { register, ..self }
    }

    /// Sets whether stray points count as part of the defect.
    pub fn keep_specks(self, keep_specks: bool) -> Self {
        Self { keep_specks, ..self }
    }

    /// Sets the depth at which the defect becomes critical. Without one, a growing depth is never cleared.
    pub fn critical_depth(self, depth: impl Into<Option<f64>>) -> Self {
        Self { critical_depth: depth.into(), ..self }
    }

    /// Sets the part's geometry. Without one, the forecast allows for every geometry and width that is plausible.
    pub fn geometry(self, geometry: impl Into<Option<Geometry>>) -> Self {
        Self { geometry: geometry.into(), ..self }
    }

    /// Sets the histories of similar parts as the prior. Two inspections then suffice.
    pub fn fleet(self, fleet: Fleet) -> Self {
        Self { fleet, ..self }
    }

    /// Sets the stress range from the last inspection on. By default the last one in the history holds.
    pub fn stress_range(self, stress_range: impl Into<Option<f64>>) -> Self {
        Self { stress_range: stress_range.into(), ..self }
    }

    /// Returns the members of the fleet that apply to `history`: all but those that hold its own readings.
    pub fn list_fleet_members(&self, history: &History) -> Vec<&History> {
        let is_other = |member: &&History| {
            !(member.times().starts_with(history.times()) && member.lengths().starts_with(history.lengths()))
        };
        self.fleet.members.iter().filter(is_other).collect()
    }

    pub(super) fn validate(&self) -> Result<()> {
        Error::require((0.5..=0.999).contains(&self.level), "the level", self.level, "from 0.5 to 0.999")?;
        Error::require_positive("the critical length", self.critical_length)?;
        Error::require_positive("the critical depth", self.critical_depth)?;
        Error::require_positive("the width", self.geometry.and_then(Geometry::width))?;
        Error::require_positive("the stress range", self.stress_range)?;
        let (count, times) = match &self.horizon {
            Horizon::Steps(count) => (*count, &[][..]),
            Horizon::At(times) => (times.len(), &times[..]),
        };
        for &time in times {
            Error::require(time.is_finite(), "a time to forecast", time, "a finite number")?;
        }
        let is_valid = (1..=MAX_FORECAST_COUNT).contains(&count);
        Error::require(is_valid, "the number of times to forecast", count as f64, "from 1 to 1000")
    }
}
