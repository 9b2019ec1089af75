//! The exponentially weighted moving average chart.

use crate::charts::builder::baseline_options;
use crate::detection::recursive_scan::{Recursion, RecursionState, Standardised};
use crate::detection::scan::series_chart;
use crate::error::{Result, check_in_range, check_lambda};
use crate::estimation::individuals::{BaselineOptions, FittedProcess};
use crate::numeric::real::Real;
use crate::{Limit, Limits, Monitor, Process, Readings, design::run_length};

/// The options of an EWMA chart, which detects a small sustained shift sooner than a Shewhart chart does. The
/// average starts at the centre, and by default its limits lie at three standard deviations of the average.
///
/// ```
/// use spc::{Ewma, Limit};
///
/// let chart = Ewma::new(0.2).limit(Limit::RunLength(500.0)).known(50.0, 2.0)?;
/// assert_eq!(chart.signals(&[53.0; 10])[0].index, 4);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Ewma {
    pub(crate) options: BaselineOptions,
    lambda: f64,
    start_up_limits: bool,
}

baseline_options!(Ewma => EwmaChart);

impl Ewma {
    /// `lambda`, from 10⁻⁹ to 1, is the weight of each new reading; 0.2 is usual.
    pub fn new(lambda: f64) -> Self {
        Self { options: BaselineOptions::new(Limit::Sigmas(3.0)), lambda, start_up_limits: false }
    }

    /// Sets whether the limits follow the average's exact variance, which grows over the first readings. By
    /// default they are the steady-state limits, which a designed false-alarm rate requires.
    pub fn start_up_limits(self, start_up_limits: bool) -> Self {
        Self { start_up_limits, ..self }
    }

    pub(crate) fn check_memory_weight(&self) -> Result<f64> {
        self.options.check_no_widening()?;
        if self.start_up_limits && self.options.limit.is_designed() {
            return Err(crate::Error::Unsupported {
                reason: "start-up limits cannot be designed for a rate",
            });
        }
        Ok(1.0 - check_lambda(self.lambda)?)
    }

    fn build_phase_one(&self, process: Process) -> Result<EwmaChart> {
        self.build((process, None))
    }

    pub(crate) fn build(&self, (process, uncertainty): FittedProcess) -> Result<EwmaChart> {
        let lambda = self.lambda;
        let sigmas = self.options.limit.solve(uncertainty, |sigmas, shift, scale, precision| {
            run_length::compute_ewma(lambda, sigmas * scale, shift, precision)
        })?;
        let recursion = EwmaRecursion { lambda, sigmas, start_up_limits: self.start_up_limits };
        let detector = Standardised {
            centre: process.centre,
            inverse_sigma: check_in_range("1 / sigma", process.sigma.recip())?,
            recursion,
        };
        Ok(EwmaChart { process, detector })
    }
}

/// An EWMA chart, made by [`Ewma`]. A gap leaves the average as it is.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EwmaChart {
    process: Process,
    pub(super) detector: Standardised<EwmaRecursion>,
}

series_chart!(EwmaChart, RecursionState);

impl EwmaChart {
    /// The centre line and the steady limits, in the readings' units.
    pub fn limits(&self) -> Limits {
        self.limits_after(usize::MAX)
    }

    /// The limits once `readings` have been averaged, which differ only with start-up limits.
    pub fn limits_after(&self, readings: usize) -> Limits {
        let recursion = self.detector.recursion;
        let remaining_fraction = if recursion.start_up_limits {
            (1.0 - recursion.lambda).powf(2.0 * readings as f64)
        } else {
            0.0
        };
        Limits::from_half_width(
            self.process.centre,
            self.process.sigma * (recursion.squared_limit() * (1.0 - remaining_fraction)).sqrt(),
        )
    }

    /// The weight of each new reading.
    pub fn lambda(&self) -> f64 {
        self.detector.recursion.lambda
    }

    /// The distance of the limits from the centre, in standard deviations of the average: the usual `L`.
    pub fn sigmas(&self) -> f64 {
        self.detector.recursion.sigmas
    }

    /// The average after each reading, in the readings' units.
    pub fn statistics<M>(&self, values: &(impl Readings<M> + ?Sized)) -> Vec<f64> {
        self.detector
            .iterate_states(self.process.compute_points(&values.to_f64_slice()))
            .map(|state| self.to_reading_units(state))
            .collect()
    }

    fn to_reading_units(&self, state: [f64; 2]) -> f64 {
        self.process.centre + self.process.sigma * state[0]
    }
}

impl Monitor<EwmaChart> {
    /// The average so far, in the readings' units.
    pub fn statistic(&self) -> f64 {
        self.chart.to_reading_units(self.state.1.0)
    }
}

/// The state is the average in sigmas and, with start-up limits, its variance as a fraction of the
/// steady-state variance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct EwmaRecursion {
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_smoothing"))]
    lambda: f64,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    sigmas: f64,
    start_up_limits: bool,
}

impl EwmaRecursion {
    #[inline(always)]
    fn squared_limit(&self) -> f64 {
        self.sigmas * self.sigmas * self.lambda / (2.0 - self.lambda)
    }
}

impl Recursion for EwmaRecursion {
    /// A difference in the initial state decays below the last bit in 37 time constants; 48 leave a margin
    /// for rounding.
    fn warm_up_length(&self) -> usize {
        (-48.0 / (-self.lambda).ln_1p()) as usize
    }

    #[inline(always)]
    fn update<R: Real>(&self, [average, variance_fraction]: [R; 2], z: R) -> [R; 2] {
        let decay = 1.0 - self.lambda;
        let variance_fraction = if self.start_up_limits {
            variance_fraction * (decay * decay) + (1.0 - decay * decay)
        } else {
            variance_fraction
        };
        [average * decay + z * self.lambda, variance_fraction]
    }

    #[inline(always)]
    fn test_limits<R: Real>(&self, [average, variance_fraction]: [R; 2]) -> [R::Mask; 2] {
        let outside = if self.start_up_limits {
            (average * average - variance_fraction * self.squared_limit()).mask_above(0.0)
        } else {
            (average * average).mask_above(self.squared_limit())
        };
        [outside & average.mask_above(0.0), outside & !average.mask_above(0.0)]
    }
}
