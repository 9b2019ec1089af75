//! Charts of the intervals between rare events: g and t.

use std::borrow::Cow;

use fearless_simd::{f64x8, i64x8, prelude::*};

use crate::charts::phase_one::{collect_candidates, screen_points};
use crate::detection::monitor::sealed::Sealed;
use crate::detection::zones::{ZoneEdges, ZoneState};
use crate::error::{Error, Result, check_in_range, check_min_count, check_positive, check_sigmas, require};
use crate::numeric::kernels::count_present;
use crate::numeric::simd::{self, dispatch_simd};
use crate::numeric::special::{normal_tail, normal_upper_quantile};
use crate::statistics::families::{FittedDistribution, THREE_SIGMA_TAIL, fit_positive_readings};
use crate::{
    Family, Limit, Limits, Monitor, PhaseOne, Readings, Rule, Rules, Screening, Signal, Signals, Ties,
};

/// The number of points that complete [`Rule::Stratification`].
const STRATIFICATION_LENGTH: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
enum IntervalModel {
    Geometric,
    Exponential,
    Weibull,
}

/// The sampling error for which limits allow, with the number of intervals in the baseline.
#[derive(Clone, Copy)]
enum Correction {
    None,
    /// For the baseline's own intervals: their fractions of the total have a beta distribution.
    PhaseOne(f64),
    /// For new intervals: their ratios to the baseline's mean have an F distribution.
    PhaseTwo(f64),
}

/// The options of a chart of the intervals between events that are too rare for a p or c chart. NaN is a gap.
///
/// The limits are quantiles with the tail probabilities of a normal chart's limits, and the centre line is the median.
/// A signal on the lower side means more frequent events. Where a g chart's lower limit is 0, only run rules detect that.
///
/// A count or a rounded time stands for a range of values, and counts towards a run rule only if that whole range is in
/// the rule's zone. A time of 0 signals only if half of the [`resolution`](Self::resolution) is below the lower limit.
///
/// ```
/// use spc::{RareEvents, Side};
///
/// let days_between_failures = [41.0, 12.5, 88.0, 30.0, 7.0, 64.0, 19.5, 58.0];
/// let chart = RareEvents::t().fit(&days_between_failures)?;
/// let signal = chart.signals(&[25.0, 0.02, 90.0])?[0];
/// assert_eq!((signal.index, signal.side), (1, Side::Lower));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct RareEvents {
    model: IntervalModel,
    rules: Rules,
    limit: Limit,
    resolution: Option<f64>,
}

impl RareEvents {
    /// The number of opportunities between events, 0 for consecutive ones, under a geometric distribution.
    pub fn g() -> Self {
        Self {
            model: IntervalModel::Geometric,
            rules: Rules::LIMITS,
            limit: Limit::Sigmas(3.0),
            resolution: None,
        }
    }

    /// The time between events, under an exponential distribution.
    pub fn t() -> Self {
        Self { model: IntervalModel::Exponential, ..Self::g() }
    }

    /// The time between events, under a Weibull distribution fitted by maximum likelihood. Every time in the baseline
    /// must be positive, and the limits cannot be designed for a rate.
    pub fn t_weibull() -> Self {
        Self { model: IntervalModel::Weibull, ..Self::g() }
    }

    /// Sets the rules that signal. Each zone's edge is the quantile that matches a normal chart's.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Sets the false-alarm rate. [`Limit::Sigmas`] treats the estimates as known. A rate allows for the baseline's
    /// length, exactly on a t chart, and cannot be combined with run rules.
    pub fn limit(self, limit: Limit) -> Self {
        Self { limit, ..self }
    }

    /// Sets the unit to which a t chart's times are rounded, or 0 if they are exact. By default it is the greatest common
    /// divisor of the baseline's times. A [`known`](Self::known) chart has no baseline, and needs it to accept a time of 0.
    pub fn resolution(self, resolution: f64) -> Self {
        Self { resolution: Some(resolution), ..self }
    }

    /// Creates the chart from in-control intervals, which fixes its limits.
    ///
    /// # Errors
    /// If an interval is negative, infinite or, on a g chart, not an integer; if there are fewer than two or all are 0;
    /// or if an option is out of range.
    pub fn fit<M>(&self, baseline: &(impl Readings<M> + ?Sized)) -> Result<RareEventsChart> {
        self.fit_intervals(&baseline.to_f64_slice(), false)
    }

    /// Creates the g or exponential t chart of a process whose mean interval is known.
    ///
    /// # Errors
    /// If `mean` is not positive, an option is out of range, or the model is Weibull.
    pub fn known(&self, mean: f64) -> Result<RareEventsChart> {
        if self.model == IntervalModel::Weibull {
            return Err(Error::Unsupported { reason: "a Weibull t chart needs a baseline" });
        }
        self.build(1.0, self.compute_scale(check_positive("mean", mean)?), Correction::None, None)
    }

    /// Tests `baseline` against its own Phase I limits, which are exact on an exponential t chart. The Weibull
    /// chart treats its estimates as known.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn phase_one<M>(&self, baseline: &(impl Readings<M> + ?Sized)) -> Result<PhaseOne<RareEventsChart>> {
        let intervals = baseline.to_f64_slice();
        let chart = self.fit_intervals(&intervals, true)?;
        Ok(PhaseOne { signals: chart.scan_intervals(&intervals)?, chart })
    }

    /// Fits the chart to `baseline` without its out-of-control intervals.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if half of the intervals are excluded.
    pub fn screen<M>(&self, baseline: &(impl Readings<M> + ?Sized)) -> Result<Screening<RareEventsChart>> {
        self.screen_intervals(baseline.to_f64_slice().into_owned())
    }

    fn screen_intervals(&self, mut intervals: Vec<f64>) -> Result<Screening<RareEventsChart>> {
        let present_count = count_present(&intervals);
        let excluded = screen_points(&mut intervals, (1, f64::NAN), present_count, &|intervals| {
            let PhaseOne { chart, mut signals } = self.rules(Rules::LIMITS).phase_one(intervals)?;
            // A long interval inflates the mean, and with it the lower limit, so it is excluded first.
            if signals.iter().any(|signal| signal.side == crate::Side::Upper) {
                signals.retain(|signal| signal.side == crate::Side::Upper);
            }
            Ok(collect_candidates(&signals, &|index| intervals[index] - chart.limits().centre))
        })?;
        Ok(Screening { chart: self.fit_intervals(&intervals, false)?, excluded })
    }

    fn fit_intervals(&self, intervals: &[f64], is_phase_one: bool) -> Result<RareEventsChart> {
        let (total, count) = sum_intervals(intervals, self.model == IntervalModel::Geometric)?;
        if self.model == IntervalModel::Weibull {
            if self.limit.is_designed() {
                return Err(Error::Unsupported { reason: "a Weibull t chart takes limits in sigmas only" });
            }
            let FittedDistribution { shape, scale, .. } = fit_positive_readings(intervals, Family::Weibull)?;
            return self.build(shape, scale, Correction::None, Some(intervals));
        }
        check_min_count("intervals", 2, count)?;
        let (mean, count) = (check_in_range("the sum of the intervals", total)? / count as f64, count as f64);
        (mean > 0.0).ok_or(Error::NoSpread)?;
        let correction = match (is_phase_one, self.limit.is_designed()) {
            (true, _) => Correction::PhaseOne(count),
            (false, true) => Correction::PhaseTwo(count),
            (false, false) => Correction::None,
        };
        self.build(1.0, self.compute_scale(mean), correction, Some(intervals))
    }

    /// Returns the mean of the exponential variable that is the interval or, on a g chart, whose floor is.
    fn compute_scale(&self, mean: f64) -> f64 {
        if self.model == IntervalModel::Geometric { mean.recip().ln_1p().recip() } else { mean }
    }

    fn build(
        &self,
        shape: f64,
        scale: f64,
        correction: Correction,
        baseline: Option<&[f64]>,
    ) -> Result<RareEventsChart> {
        let has_patterns = self.rules.validate()?.has_patterns();
        let sigmas = match self.limit {
            Limit::Sigmas(sigmas) => check_sigmas(sigmas)?,
            _ if has_patterns => {
                return Err(Error::Unsupported {
                    reason: "g and t charts with run rules take limits in sigmas only",
                });
            }
            rate => normal_upper_quantile(0.5 * rate.compute_point_probability()?),
        };
        let is_count = self.model == IntervalModel::Geometric;
        let compute_quantile = |log_survival: f64| {
            let standard = match correction {
                Correction::None => -log_survival,
                Correction::PhaseOne(count) => -count * (log_survival / (count - 1.0)).exp_m1(),
                Correction::PhaseTwo(count) => count * (-log_survival / count).exp_m1(),
            };
            scale * if shape == 1.0 { standard } else { standard.powf(shape.recip()) }
        };
        let compute_quantiles = |sigmas: f64| {
            let tail = if sigmas == 3.0 { THREE_SIGMA_TAIL } else { normal_tail(sigmas) };
            [compute_quantile((-tail).ln_1p()), compute_quantile(tail.ln())]
        };
        let (median, [low, high]) = (compute_quantile(-std::f64::consts::LN_2), compute_quantiles(sigmas));
        check_in_range("the upper limit", high)?;
        let resolution = match self.resolution {
            _ if is_count => Some(1.0),
            Some(unit) => Some(require(
                unit >= 0.0 && unit.is_finite(),
                "resolution",
                unit,
                "a finite time of at least 0",
            )?),
            None => baseline.map(|times| find_resolution(times, 2.0 * low)),
        };
        let unit = resolution.unwrap_or(0.0);
        let to_point = |quantile: f64| if is_count { (quantile.ceil() - 1.0).max(0.0) } else { quantile };
        let limits = Limits { lower: to_point(low), centre: to_point(median), upper: to_point(high) };
        // Without run rules the inner zones are not used.
        let mut edges = [Limits::from_half_width(limits.centre, 0.0); 4];
        edges[3] = limits;
        let mut stratification_zone = [0.0; 2];
        if has_patterns {
            // Skipping the ties at the median of a skewed distribution unbalances the sides of the centre line.
            let tie_probability = 0.5 * std::f64::consts::LN_2 * shape * unit / median;
            if self.rules.ties == Ties::Skip && tie_probability > 0.1 {
                return Err(Error::Unsupported {
                    reason: "over a tenth of the intervals equal the median, so `Ties::Skip` would cause false alarms",
                });
            }
            let quantiles =
                [[median; 2], compute_quantiles(sigmas / 3.0), compute_quantiles(sigmas * (2.0 / 3.0))];
            let margin = if is_count { 0.0 } else { 0.5 * unit };
            for (edge, [lower, upper]) in edges.iter_mut().zip(quantiles) {
                edge.lower = to_point(lower - margin).max(limits.lower);
                edge.upper = to_point(upper + margin).min(limits.upper);
            }
            stratification_zone = [quantiles[1][0] + margin, quantiles[1][1] - (unit - margin)];
        }
        let zero_point = resolution.map(|unit| if !is_count && 0.5 * unit > low { low } else { 0.0 });
        Ok(RareEventsChart {
            is_count,
            zones: ZoneEdges { rules: self.rules, edges },
            stratification_zone,
            zero_point,
        })
    }
}

/// Returns the greatest common divisor of `times` by Euclid's algorithm, or 0 as soon as it is below `min_resolution`.
fn find_resolution(times: &[f64], min_resolution: f64) -> f64 {
    /// A remainder below this fraction of its divisor is rounding error.
    const TOLERANCE: f64 = 1e-3;
    let mut resolution = 0.0;
    for &time in times.iter().filter(|&&time| time > 0.0) {
        let (mut divisor, mut remainder) = (time.max(resolution), time.min(resolution));
        // This bound keeps the quotients exact.
        let min_resolution = min_resolution.max(1e-12 * divisor);
        while remainder > TOLERANCE * divisor.min(resolution) {
            if remainder < min_resolution {
                return 0.0;
            }
            let quotient = (divisor / remainder + 0.5) as i64 as f64;
            (divisor, remainder) = (remainder, (divisor - quotient * remainder).abs());
        }
        resolution = divisor;
    }
    resolution
}

/// A g or t chart, made by [`RareEvents`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RareEventsChart {
    is_count: bool,
    zones: ZoneEdges,
    /// The range of the points whose rounding interval is wholly within one sigma. The edges of `zones` are rounded
    /// outwards instead, which suits every other rule.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_finite_pair"))]
    stratification_zone: [f64; 2],
    /// The point of an interval of 0; `None` if the resolution is unknown.
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::serde_checks::deserialize_optional_time")
    )]
    zero_point: Option<f64>,
}

impl Sealed for RareEventsChart {
    /// With the number of consecutive points in the stratification zone.
    type State = (ZoneState, u8);
}

impl RareEventsChart {
    /// The median and the probability limits.
    pub fn limits(&self) -> Limits {
        self.zones.edges[3]
    }

    /// The points to plot against the limits: the intervals, with a time of 0 on the lower limit if rounding explains it.
    ///
    /// # Errors
    /// As for [`signals`](Self::signals).
    pub fn statistics<M>(&self, intervals: &(impl Readings<M> + ?Sized)) -> Result<Vec<f64>> {
        Ok(self.compute_points(&intervals.to_f64_slice())?.into_owned())
    }

    /// The signals of `intervals`, by index and then by rule.
    ///
    /// # Errors
    /// If an interval is negative, infinite or, on a g chart, not an integer; or if a time is 0 and the
    /// [`resolution`](RareEvents::resolution) is unknown.
    pub fn signals<M>(&self, intervals: &(impl Readings<M> + ?Sized)) -> Result<Vec<Signal>> {
        self.scan_intervals(&intervals.to_f64_slice())
    }

    /// A monitor that gives the same signals one interval at a time.
    pub fn monitor(&self) -> Monitor<Self> {
        Monitor::new(self.clone())
    }

    fn compute_point(&self, interval: f64, index: usize) -> Result<f64> {
        if interval != 0.0 {
            return Ok(interval);
        }
        let expected = "a time above 0, or a chart whose `resolution` is set";
        self.zero_point.ok_or(Error::InvalidReading { index, value: interval, expected })
    }

    fn compute_points<'a>(&self, intervals: &'a [f64]) -> Result<Cow<'a, [f64]>> {
        sum_intervals(intervals, self.is_count)?;
        if self.zero_point == Some(0.0) || !intervals.contains(&0.0) {
            return Ok(Cow::Borrowed(intervals));
        }
        intervals.iter().enumerate().map(|(index, &interval)| self.compute_point(interval, index)).collect()
    }

    fn is_in_stratification_zone(&self, point: f64) -> bool {
        (self.stratification_zone[0]..=self.stratification_zone[1]).contains(&point)
    }

    fn scan_intervals(&self, intervals: &[f64]) -> Result<Vec<Signal>> {
        let (points, mut signals) = (self.compute_points(intervals)?, Vec::new());
        self.zones.scan(&mut ZoneState::default(), &points, 0, &mut signals);
        signals.retain(|signal| {
            let mut pattern = points[..=signal.index].iter().rev().take(STRATIFICATION_LENGTH);
            signal.rule != Rule::Stratification || pattern.all(|&point| self.is_in_stratification_zone(point))
        });
        Ok(signals)
    }
}

impl Monitor<RareEventsChart> {
    /// Evaluates the next interval.
    ///
    /// # Errors
    /// As for [`RareEventsChart::signals`]; the monitor is then unchanged.
    pub fn push(&mut self, interval: f64) -> Result<Signals> {
        check_intervals(&[interval], self.chart.is_count, self.count)?;
        let point = self.chart.compute_point(interval, self.count)?;
        let index = self.advance_index();
        let (zone_state, run_length) = &mut self.state;
        *run_length =
            if self.chart.is_in_stratification_zone(point) { run_length.saturating_add(1) } else { 0 };
        let mut signals = self.chart.zones.step(zone_state, point, index);
        if usize::from(*run_length) < STRATIFICATION_LENGTH {
            signals.upper &= !Rule::Stratification.bit();
            signals.lower &= !Rule::Stratification.bit();
        }
        Ok(signals)
    }
}

/// Validates `intervals`, and returns the sum and the number of those that are not gaps.
fn sum_intervals(intervals: &[f64], is_count: bool) -> Result<(f64, usize)> {
    let (total, count, is_valid) = dispatch_simd!(simd => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sum, mut minimum, mut fractions, mut counts) = (zero, zero, zero, i64x8::splat(simd, 0));
        simd::for_each(simd, intervals, #[inline(always)] |x| {
            let is_present = x.simd_eq(x);
            let x = simd::zero_unless(is_present, x);
            (sum, minimum) = (sum + x, minimum.min(x));
            if is_count {
                fractions += x - x.floor();
            }
            counts -= is_present.to_vector();
        });
        let is_valid = minimum.reduce_min() >= 0.0 && (!is_count || simd::sum_lanes(fractions) == 0.0);
        (simd::sum_lanes(sum), counts.reduce_sum() as usize, is_valid)
    });
    if !(is_valid && total.is_finite()) {
        check_intervals(intervals, is_count, 0)?;
    }
    Ok((total, count))
}

/// Validates `intervals`, the first of which has index `first_index`.
fn check_intervals(intervals: &[f64], is_count: bool, first_index: usize) -> Result<()> {
    let is_invalid =
        |&value: &f64| value < 0.0 || value == f64::INFINITY || (is_count && value > value.floor());
    let Some(offset) = intervals.iter().position(is_invalid) else { return Ok(()) };
    let expected = if is_count { "an integer of at least 0" } else { "a finite time of at least 0" };
    Err(Error::InvalidReading { index: first_index + offset, value: intervals[offset], expected })
}
