//! Charts of subgroups: X-bar, with R or S.

use crate::charts::phase_one::{Candidate, collect_candidates, screen_points};
use crate::design::{EstimateUncertainty, SigmaEstimate};
use crate::detection::monitor::sealed::Sealed;
use crate::detection::scan::Detector;
use crate::detection::zones::{ZoneState, Zones};
use crate::error::{Result, check_finite, check_min_count, check_positive, check_sigmas};
use crate::estimation::subgroups::{Subgroup, SubgroupEstimate, SubgroupSummary, summarise_subgroups};
use crate::numeric::special::compute_c4;
use crate::{
    Distribution, Limit, Limits, Monitor, PhaseOne, Reading, Readings, Rule, Rules, Screening, Side, Signal,
    Signals, Spread,
};

/// The options of a chart of subgroup means. Subgroups may differ in size, and NaN is a gap.
///
/// ```
/// use spc::{Spread, XBar};
///
/// let baseline = [1.0, 3.0, 2.0, 4.0, 3.0, 5.0];
/// let chart = XBar::new().spread(Spread::Range).fit(baseline.chunks(2))?;
/// assert_eq!(chart.signals([vec![2.0, 4.0, 3.5], vec![50.0, 52.0]])?[0].index, 1);
/// assert_eq!(chart.spread_chart(3.0)?.signals([[-9.0, 15.0]])?.len(), 1);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct XBar {
    spread: Spread,
    rules: Rules,
    limit: Limit,
}

impl XBar {
    /// The default options: pooled sigma, limits at three sigma of a mean, and no run rules.
    pub fn new() -> Self {
        Self { spread: Spread::Pooled, rules: Rules::LIMITS, limit: Limit::Sigmas(3.0) }
    }

    /// Sets how sigma is estimated, and with that whether the spread chart is R or S.
    pub fn spread(self, spread: Spread) -> Self {
        Self { spread, ..self }
    }

    /// Sets the rules that signal. They see each mean in units of its own standard error.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Sets the distance of the limits from the centre, or the false-alarm rate that they must give on subgroups of
    /// the baseline's mean size.
    pub fn limit(self, limit: Limit) -> Self {
        Self { limit, ..self }
    }

    /// Creates the chart from in-control subgroups, which fixes its limits.
    ///
    /// # Errors
    /// If no subgroup has two different readings, a reading is infinite, an option is out of range,
    /// or no limit gives the false-alarm rate requested.
    pub fn fit<T: Reading>(&self, baseline: impl IntoIterator<Item: AsRef<[T]>>) -> Result<XBarChart> {
        self.fit_summaries(&summarise_subgroups(baseline, self.spread)?)
    }

    /// Tests the means and the spreads of `baseline` against their Phase I limits. A subgroup whose spread is too large
    /// inflates sigma, and signals as [`Rule::BeyondLimits`] on [`Side::Both`].
    ///
    /// Limits in sigmas are the textbook's trial limits. A rate is divided equally between the two tests. Without run
    /// rules, they are then a t and an F test, which are exact for equal sizes and the pooled sigma.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if there are fewer than two subgroups.
    pub fn phase_one<T: Reading>(
        &self,
        baseline: impl IntoIterator<Item: AsRef<[T]>>,
    ) -> Result<PhaseOne<XBarChart>> {
        self.test_summaries(&summarise_subgroups(baseline, self.spread)?)
    }

    /// Tests `baseline` against the trial limits of its R or S chart, at `sigmas`.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit) and [`XBarChart::spread_chart`].
    pub fn phase_one_spread<T: Reading>(
        &self,
        baseline: impl IntoIterator<Item: AsRef<[T]>>,
        sigmas: f64,
    ) -> Result<PhaseOne<SpreadChart>> {
        self.test_spreads(&summarise_subgroups(baseline, self.spread)?, sigmas)
    }

    /// Fits the R or S chart to `baseline` without the subgroups above its upper limit, at `sigmas`.
    ///
    /// # Errors
    /// As for [`phase_one_spread`](Self::phase_one_spread), or if half of the subgroups are excluded.
    pub fn screen_spread<T: Reading>(
        &self,
        baseline: impl IntoIterator<Item: AsRef<[T]>>,
        sigmas: f64,
    ) -> Result<Screening<SpreadChart>> {
        let mut summaries = summarise_subgroups(baseline, self.spread)?;
        let (options, present_count) =
            (self.limit(Limit::Sigmas(sigmas)), summaries.iter().filter(|summary| summary.size > 1).count());
        let excluded =
            screen_points(&mut summaries, (1, SubgroupSummary::GAP), present_count, &|summaries| {
                options.find_dispersed_subgroups(summaries)
            })?;
        Ok(Screening { chart: self.test_spreads(&summaries, sigmas)?.chart, excluded })
    }

    /// Fits the chart to `baseline` without the subgroups that fail [`phase_one`](Self::phase_one): first those whose
    /// spread is too large, and then those whose mean signals.
    ///
    /// # Errors
    /// As for [`phase_one`](Self::phase_one), or if half of the subgroups are excluded.
    pub fn screen<T: Reading>(
        &self,
        baseline: impl IntoIterator<Item: AsRef<[T]>>,
    ) -> Result<Screening<XBarChart>> {
        let mut summaries = summarise_subgroups(baseline, self.spread)?;
        let excluded = self.exclude_subgroups(&mut summaries, &|_| Ok(Vec::new()))?;
        Ok(Screening { chart: self.fit_summaries(&summaries)?, excluded })
    }

    /// Creates the chart of a process whose centre and sigma, that of single readings, are known.
    ///
    /// # Errors
    /// If `sigma` is not positive, an option is out of range, or no limit gives the rate requested.
    pub fn known(&self, centre: f64, sigma: f64) -> Result<XBarChart> {
        self.build(check_finite("centre", centre)?, check_positive("sigma", sigma)?, None)
    }

    /// Screens `summaries` by spread, by mean and, in a round where neither signals, by `find_other_candidates`.
    pub(crate) fn exclude_subgroups(
        &self,
        summaries: &mut [SubgroupSummary],
        find_other_candidates: &dyn Fn(&[SubgroupSummary]) -> Result<Vec<Candidate>>,
    ) -> Result<Vec<usize>> {
        let present_count = summaries.iter().filter(|summary| summary.size > 0).count();
        screen_points(summaries, (1, SubgroupSummary::GAP), present_count, &|summaries| {
            let chart = self.rules(Rules::LIMITS).fit_phase_one(summaries)?;
            let mut candidates = self.find_dispersed_subgroups(summaries)?;
            if candidates.is_empty() {
                let scores = chart.standardise_all(summaries);
                candidates = collect_candidates(&chart.zones.signals(&scores), &|index| scores[index]);
            }
            if candidates.is_empty() { find_other_candidates(summaries) } else { Ok(candidates) }
        })
    }

    /// Adds the subgroups whose spread is too large to the `signals` of a Phase I test of their means.
    pub(crate) fn add_spread_signals(
        &self,
        summaries: &[SubgroupSummary],
        signals: &[Signal],
    ) -> Result<Vec<Signal>> {
        let (mut merged, mut remaining) = (Vec::new(), signals);
        for Candidate { index, .. } in self.find_dispersed_subgroups(summaries)? {
            let (earlier, later) =
                remaining.split_at(remaining.partition_point(|signal| signal.index < index));
            merged.extend_from_slice(earlier);
            merged.push(Signal { index, rule: Rule::BeyondLimits, side: Side::Both });
            remaining = later;
        }
        merged.extend_from_slice(remaining);
        Ok(merged)
    }

    fn test_summaries(&self, summaries: &[SubgroupSummary]) -> Result<PhaseOne<XBarChart>> {
        let chart = self.fit_phase_one(summaries)?;
        let signals = chart.zones.signals(&chart.standardise_all(summaries));
        Ok(PhaseOne { signals: self.add_spread_signals(summaries, &signals)?, chart })
    }

    fn test_spreads(&self, summaries: &[SubgroupSummary], sigmas: f64) -> Result<PhaseOne<SpreadChart>> {
        let sigma = SubgroupEstimate::fit(summaries, self.spread)?.sigma.value;
        let chart = SpreadChart { sigma, spread: self.spread, sigmas: check_sigmas(sigmas)? };
        let evaluate = |(index, summary): (usize, &SubgroupSummary)| {
            chart.limits(summary.size).ok()?.evaluate(summary.spread, index).next()
        };
        Ok(PhaseOne { signals: summaries.iter().enumerate().filter_map(evaluate).collect(), chart })
    }

    /// Returns the subgroups above the Phase I limit of their spread, in order.
    fn find_dispersed_subgroups(&self, summaries: &[SubgroupSummary]) -> Result<Vec<Candidate>> {
        let sigma = SubgroupEstimate::fit(summaries, self.spread)?.sigma;
        let limit = self.halve_rate()?;
        let (mut candidates, mut cached_limit) = (Vec::new(), (0, f64::INFINITY));
        for (index, summary) in summaries.iter().enumerate().filter(|(_, summary)| summary.size > 1) {
            if cached_limit.0 != summary.size {
                cached_limit = (summary.size, self.compute_spread_limit(limit, sigma, summary.size)?);
            }
            if summary.spread > cached_limit.1 {
                candidates.push(Candidate { index, deviation: summary.spread / cached_limit.1 });
            }
        }
        Ok(candidates)
    }

    /// Returns the upper Phase I limit of the spread of `size` readings that are among those that estimated `sigma`.
    fn compute_spread_limit(&self, limit: Limit, sigma: SigmaEstimate, size: usize) -> Result<f64> {
        if let Limit::Sigmas(sigmas) = limit {
            return Ok(SpreadChart { sigma: sigma.value, spread: self.spread, sigmas }.limits(size)?.upper);
        }
        // Each spread is taken as a multiple of a standard deviation, and tested against that of the other subgroups.
        let (mean, std_dev) = self.spread.compute_moments(size);
        let df = match self.spread {
            Spread::Range => SigmaEstimate::unbiased(mean, (std_dev / mean).powi(2)).df,
            Spread::Pooled | Spread::StdDev => (size - 1) as f64,
        };
        let other_df = sigma.df - df;
        if other_df < 0.5 {
            return Ok(f64::INFINITY);
        }
        let ratio = Distribution::F(df, other_df).upper_quantile(limit.compute_point_probability()?)?;
        if self.spread == Spread::Pooled {
            return Ok(sigma.value / sigma.bias_factor * (sigma.df * ratio / (df * ratio + other_df)).sqrt());
        }
        // Here sigma is a weighted mean of the spreads, not of their squares.
        let (weight, ratio) = (df / sigma.df, ratio.sqrt() * compute_c4(other_df) / compute_c4(df));
        Ok(mean * sigma.value * ratio / (weight * ratio + 1.0 - weight))
    }

    /// Returns the limit of each of the two Phase I tests.
    fn halve_rate(&self) -> Result<Limit> {
        self.limit.compute_point_probability()?;
        Ok(match self.limit {
            Limit::RunLength(mean) => Limit::RunLength((2.0 * mean).min(1e15)),
            Limit::FalseAlarm { probability, readings } => {
                Limit::FalseAlarm { probability: (0.5 * probability).max(1e-15), readings }
            }
            sigmas => sigmas,
        })
    }

    fn fit_summaries(&self, summaries: &[SubgroupSummary]) -> Result<XBarChart> {
        let estimate = SubgroupEstimate::fit(summaries, self.spread)?;
        self.build(estimate.centre, estimate.sigma.value, Some(estimate.to_uncertainty()))
    }

    fn fit_phase_one(&self, summaries: &[SubgroupSummary]) -> Result<XBarChart> {
        let SubgroupEstimate { centre, sigma, subgroup_count, .. } =
            SubgroupEstimate::fit(summaries, self.spread)?;
        check_min_count("subgroups", 2, subgroup_count)?;
        let mut limit = self.halve_rate()?;
        if limit.is_designed() && !self.rules.has_patterns() {
            let t =
                Distribution::StudentT(sigma.df).upper_quantile(0.5 * limit.compute_point_probability()?)?;
            limit = Limit::Sigmas(t * (1.0 - 1.0 / subgroup_count as f64).sqrt() / sigma.bias_factor);
        }
        self.limit(limit).build(centre, sigma.value, None)
    }

    fn build(&self, centre: f64, sigma: f64, uncertainty: Option<EstimateUncertainty>) -> Result<XBarChart> {
        let sigmas = self.limit.solve_shewhart(self.rules.validate()?, uncertainty)?;
        Ok(XBarChart { centre, sigma, spread: self.spread, zones: Zones::standardised(self.rules, sigmas) })
    }
}

impl Default for XBar {
    fn default() -> Self {
        Self::new()
    }
}

/// A chart of subgroup means, made by [`XBar`]. A subgroup without a reading is a gap.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct XBarChart {
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_finite"))]
    centre: f64,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    sigma: f64,
    spread: Spread,
    zones: Zones,
}

impl Sealed for XBarChart {
    type State = ZoneState;
}

impl XBarChart {
    /// The centre line and the limits for the mean of `size` readings.
    ///
    /// # Errors
    /// If `size` is 0.
    pub fn limits(&self, size: usize) -> Result<Limits> {
        check_min_count("readings in a subgroup", 1, size)?;
        Ok(Limits::from_half_width(
            self.centre,
            self.zones.limits().upper * self.sigma / (size as f64).sqrt(),
        ))
    }

    /// The standard deviation of single readings.
    pub fn sigma(&self) -> f64 {
        self.sigma
    }

    /// The R or S chart of the same process, with its limits at `sigmas`.
    ///
    /// # Errors
    /// If `sigmas` is not between 10⁻⁶ and 10⁶.
    pub fn spread_chart(&self, sigmas: f64) -> Result<SpreadChart> {
        Ok(SpreadChart { sigma: self.sigma, spread: self.spread, sigmas: check_sigmas(sigmas)? })
    }

    /// The mean of each subgroup; NaN for a gap.
    ///
    /// # Errors
    /// If a reading is infinite.
    pub fn statistics<T: Reading>(&self, subgroups: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Vec<f64>> {
        map_subgroups(subgroups, |subgroup, _| subgroup.mean).collect()
    }

    /// The signals of `subgroups`, by index and then by rule.
    ///
    /// # Errors
    /// If a reading is infinite.
    pub fn signals<T: Reading>(&self, subgroups: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Vec<Signal>> {
        let scores = map_subgroups(subgroups, |subgroup, _| self.standardise(subgroup.size, subgroup.mean));
        Ok(self.zones.signals(&scores.collect::<Result<Vec<f64>>>()?))
    }

    /// A monitor that gives the same signals one subgroup at a time.
    pub fn monitor(&self) -> Monitor<Self> {
        Monitor::new(self.clone())
    }

    #[inline]
    fn standardise(&self, size: usize, mean: f64) -> f64 {
        (mean - self.centre) * (size as f64).sqrt() / self.sigma
    }

    fn standardise_all(&self, summaries: &[SubgroupSummary]) -> Vec<f64> {
        summaries.iter().map(|summary| self.standardise(summary.size, summary.mean)).collect()
    }
}

impl Monitor<XBarChart> {
    /// Evaluates the next subgroup.
    ///
    /// # Errors
    /// If a reading is infinite; the monitor is then unchanged.
    pub fn push<M>(&mut self, subgroup: &(impl Readings<M> + ?Sized)) -> Result<Signals> {
        let values = subgroup.to_f64_slice();
        let Subgroup { size, mean, .. } = Subgroup::new(&values, self.count)?;
        let point = self.chart.standardise(size, mean);
        let index = self.advance_index();
        Ok(self.chart.zones.step(&mut self.state, point, index))
    }
}

/// An R or S chart, from [`XBarChart::spread_chart`]. A subgroup of fewer than two readings is a gap.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SpreadChart {
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    pub(crate) sigma: f64,
    pub(crate) spread: Spread,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    pub(crate) sigmas: f64,
}

impl Sealed for SpreadChart {
    type State = ();
}

impl SpreadChart {
    /// The centre line and the limits for the range or standard deviation of `size` readings.
    ///
    /// # Errors
    /// If `size` is below 2.
    #[inline]
    pub fn limits(&self, size: usize) -> Result<Limits> {
        check_min_count("readings in a subgroup", 2, size)?;
        let (mean, std_dev) = self.spread.compute_moments(size);
        Ok(Limits::from_half_width(mean * self.sigma, self.sigmas * std_dev * self.sigma)
            .clamp_to(0.0, f64::MAX))
    }

    /// The range or standard deviation of each subgroup; NaN for a gap.
    ///
    /// # Errors
    /// If a reading is infinite.
    pub fn statistics<T: Reading>(&self, subgroups: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Vec<f64>> {
        map_subgroups(subgroups, |subgroup, _| subgroup.compute_spread(self.spread)).collect()
    }

    /// The subgroups whose spread is beyond a limit.
    ///
    /// # Errors
    /// If a reading is infinite.
    pub fn signals<T: Reading>(&self, subgroups: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Vec<Signal>> {
        map_subgroups(subgroups, |subgroup, index| self.evaluate(subgroup, index).next())
            .filter_map(Result::transpose)
            .collect()
    }

    /// A monitor that gives the same signals one subgroup at a time.
    pub fn monitor(&self) -> Monitor<Self> {
        Monitor::new(self.clone())
    }

    #[inline]
    fn evaluate<T: Reading>(&self, subgroup: &Subgroup<T>, index: usize) -> Signals {
        match self.limits(subgroup.size) {
            Ok(limits) => limits.evaluate(subgroup.compute_spread(self.spread), index),
            Err(_) => Signals::from_limit_flags(index, false, false),
        }
    }
}

impl Monitor<SpreadChart> {
    /// Evaluates the next subgroup.
    ///
    /// # Errors
    /// If a reading is infinite; the monitor is then unchanged.
    pub fn push<M>(&mut self, subgroup: &(impl Readings<M> + ?Sized)) -> Result<Signals> {
        let values = subgroup.to_f64_slice();
        let subgroup = Subgroup::new(&values, self.count)?;
        let index = self.advance_index();
        Ok(self.chart.evaluate(&subgroup, index))
    }
}

fn map_subgroups<T: Reading, U>(
    subgroups: impl IntoIterator<Item: AsRef<[T]>>,
    measure: impl Fn(&Subgroup<T>, usize) -> U,
) -> impl Iterator<Item = Result<U>> {
    let indexed = subgroups.into_iter().enumerate();
    indexed.map(move |(index, values)| Ok(measure(&Subgroup::new(values.as_ref(), index)?, index)))
}
