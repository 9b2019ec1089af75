//! The tabular CUSUM chart.

use crate::charts::builder::baseline_options;
use crate::design::run_length::{self, CusumVariant};
use crate::detection::recursive_scan::{Recursion, RecursionState, Standardised};
use crate::detection::scan::series_chart;
use crate::error::{Result, check_allowance, check_head_start, check_in_range};
use crate::estimation::individuals::{BaselineOptions, FittedProcess};
use crate::numeric::real::Real;
use crate::{Limit, Monitor, Process, Readings, Side};

/// The options of a CUSUM chart, the fastest to detect a sustained shift of a given size. The default
/// decision interval is `h = 5`.
///
/// ```
/// use spc::{Cusum, Side};
///
/// let chart = Cusum::new(0.5).known(50.0, 2.0)?;
/// let first = chart.signals(&[47.0; 10])[0];
/// assert_eq!((first.index, first.side), (5, Side::Lower));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Cusum {
    pub(crate) options: BaselineOptions,
    k: f64,
    variant: CusumVariant,
}

baseline_options!(Cusum => CusumChart);

impl Cusum {
    /// The allowance `k` is half the shift to look for, in sigmas; 0.5 is usual.
    pub fn new(k: f64) -> Self {
        Self { options: BaselineOptions::new(Limit::Sigmas(5.0)), k, variant: CusumVariant::STANDARD }
    }

    /// Sets the side on which the chart signals; both by default. The sum of the other side stays at 0.
    pub fn side(mut self, side: Side) -> Self {
        self.variant.side = side;
        self
    }

    /// Sets the initial value of the sums, as a fraction of `h`: Lucas and Crosier's fast initial response, for which
    /// 0.5 is usual. It applies again after [`Monitor::reset`]. A two-sided chart can be designed for a rate up to 0.5.
    pub fn head_start(mut self, fraction: f64) -> Self {
        self.variant.head_start = fraction;
        self
    }

    /// Validates the options, and returns the memory weight of the equivalent EWMA, whose `lambda` is about
    /// `k² / 2`.
    pub(crate) fn check_memory_weight(&self) -> Result<f64> {
        self.options.check_no_widening()?;
        check_head_start(self.variant.head_start)?;
        if self.options.limit.is_designed() {
            self.variant.check_run_length_is_known()?;
        }
        Ok((-0.5 * check_allowance(self.k)?.powi(2)).exp())
    }

    fn build_phase_one(&self, process: Process) -> Result<CusumChart> {
        self.build((process, None))
    }

    pub(crate) fn build(&self, (process, uncertainty): FittedProcess) -> Result<CusumChart> {
        let Self { k, variant, .. } = *self;
        let h =
            self.options.limit.solve_on_side(variant.side, uncertainty, &|h, shift, scale, precision| {
                run_length::compute_cusum(variant, k * scale, h * scale, shift, precision)
            })?;
        let inverse_sigma = check_in_range("1 / sigma", process.sigma.recip())?;
        let detector = Standardised {
            centre: process.centre,
            inverse_sigma,
            recursion: CusumRecursion::new(k, h, variant),
        };
        Ok(CusumChart { process, detector })
    }
}

/// A CUSUM chart, made by [`Cusum`]. A gap leaves the sums as they are, and so does a signal: every
/// point signals while a sum is above `h`, until [`Monitor::reset`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CusumChart {
    process: Process,
    pub(super) detector: Standardised<CusumRecursion>,
}

series_chart!(CusumChart, RecursionState);

impl CusumChart {
    /// The allowance `k`, in sigmas.
    pub fn allowance(&self) -> f64 {
        self.detector.recursion.k
    }

    /// The decision interval `h`, in sigmas.
    pub fn decision_interval(&self) -> f64 {
        self.detector.recursion.h
    }

    /// The side on which the chart signals.
    pub fn side(&self) -> Side {
        self.detector.recursion.variant.side
    }

    /// The initial value of the sums, as a fraction of `h`.
    pub fn head_start(&self) -> f64 {
        self.detector.recursion.variant.head_start
    }

    /// The upper and the lower sum after each reading, in sigmas; neither is ever negative.
    pub fn statistics<M>(&self, values: &(impl Readings<M> + ?Sized)) -> Vec<[f64; 2]> {
        let states = self.detector.iterate_states(self.process.compute_points(&values.to_f64_slice()));
        states.map(|state| self.detector.recursion.to_sums(state)).collect()
    }
}

impl Monitor<CusumChart> {
    /// The upper and the lower sum so far, in sigmas.
    pub fn statistic(&self) -> [f64; 2] {
        self.chart.detector.recursion.to_sums(self.state.1.0)
    }
}

/// The state holds each sum less the head start, so that it starts at 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct CusumRecursion {
    k: f64,
    h: f64,
    variant: CusumVariant,
    /// The allowance of the upper and of the lower sum. An infinite one holds its sum at 0.
    allowances: [f64; 2],
    /// The state of a sum of 0.
    floor: f64,
}

impl CusumRecursion {
    fn new(k: f64, h: f64, variant: CusumVariant) -> Self {
        let allowances =
            [Side::Lower, Side::Upper].map(|other| if variant.side == other { f64::INFINITY } else { k });
        Self { k, h, variant, allowances, floor: 0.0 - variant.head_start * h }
    }

    fn to_sums(self, state: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|side| if self.allowances[side].is_finite() { state[side] - self.floor } else { 0.0 })
    }
}

impl Recursion for CusumRecursion {
    /// Two runs coalesce when both return to 0, which in control takes a few times `2 / k²` points.
    fn warm_up_length(&self) -> usize {
        (24.0 / (self.k * self.k) + 16.0) as usize
    }

    #[inline(always)]
    fn update<R: Real>(&self, [upper, lower]: [R; 2], z: R) -> [R; 2] {
        let [upper_k, lower_k] = self.allowances;
        [(upper + (z - upper_k)).clamp_min(self.floor), (lower - (z + lower_k)).clamp_min(self.floor)]
    }

    #[inline(always)]
    fn test_limits<R: Real>(&self, [upper, lower]: [R; 2]) -> [R::Mask; 2] {
        [upper.mask_above(self.h + self.floor), lower.mask_above(self.h + self.floor)]
    }
}

#[cfg(feature = "serde")]
mod stored {
    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{CusumRecursion, CusumVariant, check_allowance};
    use crate::serde_extension::{Extended, Layout};

    const LAYOUT: Layout = ("CusumRecursion", &["k", "h", "variant"]);

    impl Serialize for CusumRecursion {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let extension = (self.variant != CusumVariant::STANDARD).then_some(self.variant);
            Extended { base: self.k, limit: self.h, extension }.write(serializer, LAYOUT)
        }
    }

    impl<'de> Deserialize<'de> for CusumRecursion {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let Extended { base, limit, extension } = Extended::read(deserializer, LAYOUT)?;
            let k = check_allowance(base).map_err(D::Error::custom)?;
            Ok(Self::new(k, limit, extension.unwrap_or(CusumVariant::STANDARD)))
        }
    }
}
