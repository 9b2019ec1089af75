//! The simple forecasts that a model should beat.

use std::fmt;
use std::ops::Range;

use crate::error::{
    Error, Result, require_at_most, require_no_infinity, require_observations, require_positive,
};
use crate::forecast::{Forecast, MAX_FORECAST_COUNT};
use crate::numeric::scale::Scale;
use crate::sample::{Sample, to_f64};

/// A benchmark forecast: a random walk, with the intervals of R's `naive`, `snaive` and `rwf`.
///
/// ```
/// use tsforecast::Baseline;
///
/// let y = [10.0, 20.0, 12.0, 23.0, 14.0];
/// assert_eq!(Baseline::Naive.forecast(&y, 2)?.mean, [14.0, 14.0]);
/// assert_eq!(Baseline::SeasonalNaive { period: 2 }.forecast(&y, 2)?.mean, [23.0, 14.0]);
/// assert_eq!(Baseline::Drift.forecast(&y, 2)?.mean, [15.0, 16.0]);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Baseline {
    /// Repeats the last observation.
    Naive,
    /// Repeats the last observation at the same position in the period.
    SeasonalNaive {
        /// The number of observations per season.
        period: usize,
    },
    /// Extends the line through the first and last observations. Its intervals include the slope's error.
    Drift,
}

impl Baseline {
    /// Forecasts the next `steps` values of `y`. NaN is a gap, and counts as a time step. The standard
    /// deviation is infinite if there are too few changes to estimate it.
    ///
    /// # Errors
    /// If a value is infinite, the period is zero or above the length of `y`, a forecast position has no
    /// observation, `Drift` has fewer than two, `steps` exceeds ten million, or the forecast overflows.
    pub fn forecast<T: Sample>(&self, y: &[T], steps: usize) -> Result<Forecast> {
        self.forecast_f64(&to_f64(y), steps)
    }

    fn forecast_f64(self, y: &[f64], steps: usize) -> Result<Forecast> {
        require_no_infinity("series", y)?;
        require_at_most("the number of steps", MAX_FORECAST_COUNT, steps)?;
        let mut walk = RandomWalk::new(self, y.len(), Scale::from_values(y, false))?;
        walk.extend(y);
        walk.forecast(steps, None)
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Naive => f.pad("naive"),
            Self::SeasonalNaive { period } => f.pad(&format!("seasonal naive [{period}]")),
            Self::Drift => f.pad("drift"),
        }
    }
}

/// A baseline on a moving range of a series. It reads each observation once while the range's start is fixed.
pub(super) struct RollingBaseline<'a> {
    baseline: Baseline,
    y: &'a [f64],
    scale: Scale,
    /// The state, and the range that it has read.
    state: Option<(RandomWalk, Range<usize>)>,
}

impl<'a> RollingBaseline<'a> {
    /// `scale` is that of the whole of `y`.
    pub fn new(baseline: Baseline, y: &'a [f64], scale: Scale) -> Self {
        Self { baseline, y, scale, state: None }
    }

    /// Returns the state after the values at `past`, which must not end before an earlier call's.
    pub fn advance(&mut self, past: Range<usize>) -> Result<&RandomWalk> {
        let state = match self.state.take() {
            Some(state) if state.1.start == past.start => state,
            _ => {
                let scale = if past.start == 0 {
                    self.scale
                } else {
                    Scale::from_values(&self.y[past.clone()], false)
                };
                (RandomWalk::new(self.baseline, past.len(), scale)?, past.start..past.start)
            }
        };
        let (walk, consumed) = self.state.insert(state);
        walk.extend(&self.y[consumed.end..past.end]);
        consumed.end = past.end;
        Ok(walk)
    }
}

/// The running state of a baseline.
pub(super) struct RandomWalk {
    has_drift: bool,
    scale: Scale,
    /// For each position in the period: the last normalised observation, and the index of its period.
    last_observations: Vec<Option<(f64, usize)>>,
    /// The position in the period, and the index of the period, of the next value.
    position: usize,
    cycle: usize,
    change_count: usize,
    /// The total number of periods that the changes span, and their mean per period; zero without a drift.
    elapsed: f64,
    drift: f64,
    /// The sum of the squared deviations of the changes from the drift, each divided by its span.
    sum_of_squares: f64,
}

impl RandomWalk {
    /// Creates the empty state for a series that will have at least `len` values.
    fn new(baseline: Baseline, len: usize, scale: Scale) -> Result<Self> {
        let period = if let Baseline::SeasonalNaive { period } = baseline { period } else { 1 };
        require_positive("period", period)?;
        require_observations(if baseline == Baseline::Drift { 2 } else { period }, len)?;
        Ok(Self {
            has_drift: baseline == Baseline::Drift,
            scale,
            last_observations: vec![None; period],
            position: 0,
            cycle: 0,
            change_count: 0,
            elapsed: 0.0,
            drift: 0.0,
            sum_of_squares: 0.0,
        })
    }

    fn extend(&mut self, y: &[f64]) {
        for value in y.iter().map(|&value| self.scale.normalise(value)) {
            if !value.is_nan()
                && let Some((previous, cycle)) =
                    self.last_observations[self.position].replace((value, self.cycle))
            {
                // A change across `span` periods has `span` times the variance: West's weighted update.
                let (change, span) = (value - previous, (self.cycle - cycle) as f64);
                let deviation = change - span * self.drift;
                self.change_count += 1;
                self.elapsed += span;
                if self.has_drift {
                    self.drift += deviation * self.elapsed.recip();
                }
                self.sum_of_squares += deviation * (change - span * self.drift) / span;
            }
            (self.position, self.cycle) =
                advance_position(self.position, self.cycle, self.last_observations.len());
        }
    }

    /// Forecasts `steps` values. A step that has too few observations takes its value from `fallback`.
    pub fn forecast(&self, steps: usize, fallback: Option<&Forecast>) -> Result<Forecast> {
        let observed_count =
            self.change_count + usize::from(self.last_observations.iter().any(Option::is_some));
        if let Err(error) = require_observations(1 + usize::from(self.has_drift), observed_count) {
            return fallback.cloned().ok_or(error);
        }
        let variance = match self.change_count - usize::from(self.has_drift) {
            0 => f64::INFINITY,
            residual_dof => self.sum_of_squares.max(0.0) / residual_dof as f64,
        };
        let drift_weight = if self.has_drift { self.elapsed.recip() } else { 0.0 };
        let (mut forecast, mut position, mut cycle) =
            (Forecast::with_capacity(steps), self.position, self.cycle);
        for step in 0..steps {
            let (mean, std_dev) = match (self.last_observations[position], fallback) {
                (None, None) => return Err(Error::UnobservedSeason),
                (None, Some(fallback)) => (fallback.mean[step], fallback.std_dev[step]),
                (Some((value, last_cycle)), _) => {
                    let span = (cycle - last_cycle) as f64;
                    let std_dev = (variance * span * (1.0 + span * drift_weight)).sqrt();
                    (self.scale.denormalise(value + span * self.drift), std_dev * self.scale.unit)
                }
            };
            forecast.push(mean, std_dev)?;
            (position, cycle) = advance_position(position, cycle, self.last_observations.len());
        }
        Ok(forecast)
    }
}

fn advance_position(position: usize, cycle: usize, period: usize) -> (usize, usize) {
    if position + 1 == period { (0, cycle + 1) } else { (position + 1, cycle) }
}
