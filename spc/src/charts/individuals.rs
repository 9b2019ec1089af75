//! The individuals chart and its moving-range chart.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use crate::charts::builder::baseline_options;
use crate::charts::phase_one::{Candidate, compute_beta_limit, screen_points};
use crate::detection::scan::{Detector, PreviousValue, scan_sequentially, series_chart};
use crate::detection::zones::{ZoneState, Zones};
use crate::error::{Error, Result, check_in_range, check_min_count, check_sigmas};
use crate::estimation::individuals::{BaselineOptions, FittedProcess};
use crate::numeric::kernels::count_present;
use crate::numeric::simd::for_each_outside;
use crate::statistics::autocorrelation::compute_mean_and_moving_range;
use crate::{
    Autocorrelation, Estimator, Limit, Limits, PhaseOne, Process, Readings, Rules, Screening, Side, Signal,
    Signals, design::run_length,
};

/// The options of a Shewhart chart of single readings. By default its limits lie at three sigma,
/// and only a point beyond them signals.
///
/// ```
/// use spc::{Individuals, Rule, Rules};
///
/// let chart = Individuals::new().rules(Rules::NELSON).fit(&[9.8, 10.3, 10.1, 9.6, 10.0, 10.2])?;
/// let signals = chart.signals(&[10.1, 10.8, f64::NAN, 10.7]);
/// assert_eq!((signals[0].index, signals[0].rule), (3, Rule::TwoOfThree));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Individuals {
    options: BaselineOptions,
    rules: Rules,
}

baseline_options!(Individuals => IndividualsChart);

impl Individuals {
    /// The default options.
    pub fn new() -> Self {
        Self { options: BaselineOptions::new(Limit::Sigmas(3.0)), rules: Rules::LIMITS }
    }

    /// Sets the rules that signal.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Tests `baseline` against the trial limits of its moving-range chart, at `sigmas`.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit) and [`IndividualsChart::moving_range_chart`].
    pub fn phase_one_moving_range<M>(
        &self,
        baseline: &(impl Readings<M> + ?Sized),
        sigmas: f64,
    ) -> Result<PhaseOne<MovingRangeChart>> {
        self.test_moving_ranges(&baseline.to_f64_slice(), sigmas)
    }

    /// Fits the moving-range chart to `baseline` without its ranges above the upper limit, at `sigmas`. Of the two
    /// readings of such a range, it excludes the one farther from the centre.
    ///
    /// # Errors
    /// As for [`phase_one_moving_range`](Self::phase_one_moving_range), or if half of the readings are excluded.
    pub fn screen_moving_range<M>(
        &self,
        baseline: &(impl Readings<M> + ?Sized),
        sigmas: f64,
    ) -> Result<Screening<MovingRangeChart>> {
        self.screen_moving_ranges(baseline.to_f64_slice().into_owned(), sigmas)
    }

    fn test_moving_ranges(&self, values: &[f64], sigmas: f64) -> Result<PhaseOne<MovingRangeChart>> {
        let (process, _) = self.options.fit(values, self.check_memory_weight()?)?;
        let chart = MovingRangeChart::new(process, sigmas)?;
        Ok(PhaseOne { signals: chart.signals(values), chart })
    }

    fn screen_moving_ranges(&self, mut values: Vec<f64>, sigmas: f64) -> Result<Screening<MovingRangeChart>> {
        let present_count = count_present(&values);
        let excluded = screen_points(&mut values, (1, f64::NAN), present_count, &|values| {
            let PhaseOne { chart, signals } = self.test_moving_ranges(values, sigmas)?;
            let (points, mut candidates) = (chart.process.compute_points(values), Vec::new());
            let get_distance = |index: usize| (points[index] - chart.process.centre).abs();
            for &Signal { index, .. } in signals.iter().filter(|signal| signal.side == Side::Upper) {
                let deviation = (points[index] - points[index - 1]).abs();
                let index = if get_distance(index - 1) > get_distance(index) { index - 1 } else { index };
                candidates.push(Candidate { index, deviation });
            }
            candidates.dedup_by_key(|candidate| candidate.index);
            Ok(candidates)
        })?;
        Ok(Screening { chart: self.test_moving_ranges(&values, sigmas)?.chart, excluded })
    }

    fn check_memory_weight(&self) -> Result<f64> {
        if self.rules.validate()?.has_patterns() && self.options.autocorrelation == Autocorrelation::Widen {
            return Err(Error::Unsupported {
                reason: "run rules need independent points: chart the residuals",
            });
        }
        Ok(0.0)
    }

    /// The chart without run rules that screens the baseline of a chart with `options`.
    pub(crate) fn for_screening(options: BaselineOptions, has_memory: bool) -> Self {
        let limit = if has_memory { options.limit.to_shewhart() } else { options.limit };
        Self { options: BaselineOptions { limit, ..options }, rules: Rules::LIMITS }
    }

    /// As `find_candidates` without run rules. The default options need only two passes over `values`.
    pub(crate) fn find_outliers(&self, values: &[f64]) -> Result<Vec<Candidate>> {
        if let Limit::Sigmas(sigmas) = self.options.limit
            && self.options.select_estimator() == Estimator::MovingRange
            && self.options.autocorrelation != Autocorrelation::Residuals
            && let [centre, moving_range] = compute_mean_and_moving_range(values)
            && moving_range > 0.0
            && (centre + moving_range).is_finite()
        {
            let limits =
                Limits::from_half_width(centre, check_sigmas(sigmas)? * moving_range / FRAC_2_SQRT_PI);
            let mut outliers = Vec::new();
            for_each_outside(values, limits.lower.next_down(), limits.upper.next_up(), &mut |index| {
                outliers.push(Candidate { index, deviation: values[index] - centre });
            });
            return Ok(outliers);
        }
        self.find_candidates(values)
    }

    fn build_phase_one(&self, process: Process) -> Result<IndividualsChart> {
        let is_studentised =
            self.options.select_estimator() == Estimator::StdDev && process.widened_for == 0.0;
        if !is_studentised || self.rules.has_patterns() {
            return self.build((process, None));
        }
        check_min_count("readings", 3, process.count)?;
        let sigmas =
            compute_beta_limit(1, process.count, self.options.limit.compute_point_probability()?)?.sqrt();
        self.limit(Limit::Sigmas(sigmas)).build((process, None))
    }

    fn build(&self, (process, uncertainty): FittedProcess) -> Result<IndividualsChart> {
        let limit = self.options.limit;
        let sigmas = match process.widened_for {
            0.0 => limit.solve_shewhart(self.rules, uncertainty)?,
            phi => limit.solve(uncertainty, |sigmas, shift, scale, precision| {
                run_length::compute_stationary(phi, sigmas * scale, shift, precision)
            })?,
        };
        let width = check_in_range("the zone width", process.sigma * (sigmas / 3.0))?;
        Ok(IndividualsChart { detector: Zones { rules: self.rules, centre: process.centre, width }, process })
    }
}

impl Default for Individuals {
    fn default() -> Self {
        Self::new()
    }
}

/// A Shewhart chart of single readings, made by [`Individuals`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IndividualsChart {
    process: Process,
    detector: Zones,
}

series_chart!(IndividualsChart, ZoneState);

impl IndividualsChart {
    /// The centre line and the control limits.
    pub fn limits(&self) -> Limits {
        self.detector.limits()
    }

    /// The standard deviation of the charted points.
    pub fn sigma(&self) -> f64 {
        self.process.sigma
    }

    /// The points to plot against the limits: the readings, or their residuals about the centre.
    pub fn statistics<M>(&self, values: &(impl Readings<M> + ?Sized)) -> Vec<f64> {
        self.process.compute_points(&values.to_f64_slice())
    }

    /// The chart of the distance between neighbouring points, with its limits at `sigmas`.
    ///
    /// # Errors
    /// If `sigmas` is not between 10⁻⁶ and 10⁶.
    pub fn moving_range_chart(&self, sigmas: f64) -> Result<MovingRangeChart> {
        MovingRangeChart::new(self.process.clone(), sigmas)
    }
}

/// A chart of the distance between neighbouring points, from
/// [`IndividualsChart::moving_range_chart`]. No range spans a gap.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MovingRangeChart {
    process: Process,
    detector: MovingRange,
}

series_chart!(MovingRangeChart, PreviousValue);

impl MovingRangeChart {
    fn new(process: Process, sigmas: f64) -> Result<Self> {
        let sigma = process.sigma * (1.0 - process.widened_for).sqrt();
        let half_width = check_sigmas(sigmas)? * (2.0 - 4.0 / PI).sqrt() * sigma;
        let limits = Limits::from_half_width(FRAC_2_SQRT_PI * sigma, half_width).clamp_to(0.0, f64::MAX);
        Ok(Self { process, detector: MovingRange(limits) })
    }

    /// The centre line and the control limits.
    pub fn limits(&self) -> Limits {
        self.detector.0
    }

    /// The range that ends at each point; NaN at the first, and on both sides of a gap.
    pub fn statistics<M>(&self, values: &(impl Readings<M> + ?Sized)) -> Vec<f64> {
        let mut previous = PreviousValue::default();
        self.process
            .compute_points(&values.to_f64_slice())
            .into_iter()
            .map(|point| update_moving_range(&mut previous, point))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct MovingRange(
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_limits"))]
    Limits,
);

impl Detector for MovingRange {
    type State = PreviousValue;

    fn memory_length(&self) -> usize {
        1
    }

    #[inline]
    fn step(&self, previous: &mut PreviousValue, value: f64, index: usize) -> Signals {
        self.0.evaluate(update_moving_range(previous, value), index)
    }

    fn scan(
        &self,
        previous: &mut PreviousValue,
        values: &[f64],
        first_index: usize,
        signals: &mut Vec<Signal>,
    ) {
        scan_sequentially(self, previous, values, first_index, signals);
    }
}

#[inline]
fn update_moving_range(previous: &mut PreviousValue, value: f64) -> f64 {
    (value - previous.replace(value)).abs()
}
