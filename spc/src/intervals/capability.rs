//! Process capability and performance indices.

use crate::design::SigmaEstimate;
use crate::error::{Error, Result, check_finite, check_in_range, check_probability, require};
use crate::estimation::individuals::IndividualsEstimate;
use crate::estimation::subgroups::{SubgroupEstimate, summarise_subgroups};
use crate::numeric::kernels::count_outside;
use crate::numeric::special::{chi_squared_tails, normal_tail, normal_upper_quantile};
use crate::readings::to_f64;
use crate::statistics::families::{THREE_SIGMA_TAIL, TestedFit, check_fit, fit_and_test};
use crate::{
    Distribution, Estimator, Family, FittedDistribution, Interval, Moments, Reading, Readings, Spread,
    Warning,
};

/// The specification limits against which a process is rated. At least one must be set.
///
/// ```
/// let fills = [500.4, 499.1, 501.2, 500.0, 498.8, 500.9, 499.6, 500.3];
/// let rating = spc::Specification::new().lower(495.0).upper(505.0).fit(&fills)?;
/// // Eight readings cannot show that the process reaches the usual 1.33.
/// assert!(rating.ppk.estimate > 1.9 && rating.ppk.lower < 1.0);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Specification {
    lower: Option<f64>,
    upper: Option<f64>,
    target: Option<f64>,
    level: f64,
}

/// How a normal process in control fits its specification. The C indices use the short-term sigma
/// and the P indices the overall one. Those that need both limits are `None` without them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Capability {
    /// The mean of the readings.
    pub mean: f64,
    /// The short-term standard deviation, from moving ranges or within subgroups.
    pub sigma: f64,
    /// The standard deviation of all readings.
    pub std_dev: f64,
    /// The specification's width over six sigma, with a chi-squared interval.
    pub cp: Option<Interval>,
    /// The distance to the nearer limit over three sigma, with Bissell's interval.
    pub cpk: Interval,
    /// Cp with the mean's distance from the target counted as spread, with Boyles' interval.
    pub cpm: Option<Interval>,
    /// Cp from the overall standard deviation.
    pub pp: Option<Interval>,
    /// Cpk from the overall standard deviation.
    pub ppk: Interval,
    /// The nonconforming fraction of a normal population with the overall standard deviation.
    pub expected_outside: f64,
}

/// How a skewed process fits its specification, by the percentile method of ISO 22514-2. The indices have no
/// intervals, and extrapolate the fitted tails: they need about 100 readings to be reliable.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PercentileCapability {
    /// The distribution fitted to the readings.
    pub distribution: FittedDistribution,
    /// Its median, between its quantiles at 0.135% and 99.865%.
    pub process_range: Interval,
    /// The specification's width over that of the process range; `None` without both limits.
    pub pp: Option<f64>,
    /// The distance from the median to a limit over that to the end of the process range, on the worse side.
    pub ppk: f64,
    /// The nonconforming fraction of the fitted distribution.
    pub expected_outside: f64,
    /// The nonconforming fraction of the readings.
    pub observed_outside: f64,
    /// Conditions that may invalidate the indices.
    pub warnings: Vec<Warning>,
}

impl Specification {
    /// A specification without limits yet, and with intervals at 95%.
    pub fn new() -> Self {
        Self { lower: None, upper: None, target: None, level: 0.95 }
    }

    /// Sets the lower specification limit.
    pub fn lower(self, lower: f64) -> Self {
        Self { lower: Some(lower), ..self }
    }

    /// Sets the upper specification limit.
    pub fn upper(self, upper: f64) -> Self {
        Self { upper: Some(upper), ..self }
    }

    /// Sets the target of Cpm; by default it lies midway between the limits.
    pub fn target(self, target: f64) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Sets the coverage of the intervals.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Rates single readings in time order, with sigma from their moving ranges. NaN is a gap.
    ///
    /// # Errors
    /// If the readings are too few, constant or infinite, or the specification is not valid.
    pub fn fit<M>(&self, values: &(impl Readings<M> + ?Sized)) -> Result<Capability> {
        let values = &*values.to_f64_slice();
        self.compute_capability(
            IndividualsEstimate::fit(values, Estimator::MovingRange)?.sigma,
            Moments::of(values),
        )
    }

    /// Rates subgroups, with sigma from the `spread` within them. NaN is a gap.
    ///
    /// # Errors
    /// If no subgroup has two different readings, one is infinite, or the specification is not valid.
    pub fn fit_subgroups<T: Reading>(
        &self,
        subgroups: impl IntoIterator<Item: AsRef<[T]>>,
        spread: Spread,
    ) -> Result<Capability> {
        let mut moments = Moments::new();
        let inspected = subgroups
            .into_iter()
            .inspect(|values| moments.extend(values.as_ref().iter().map(|&value| to_f64(value))));
        let sigma = SubgroupEstimate::fit(&summarise_subgroups(inspected, spread)?, spread)?.sigma;
        self.compute_capability(sigma, moments)
    }

    /// Rates readings that are not normal, under the distribution of `family` that fits them best. NaN is a gap.
    ///
    /// [`Family::Auto`] takes readings with any offset. Name a family only for a quantity that starts at 0.
    ///
    /// ```
    /// use spc::{Family, Specification};
    ///
    /// let diameters: Vec<f64> = spc::normal_scores(100).map(|z| 25.0 + (0.5 * z).exp()).collect();
    /// let specification = Specification::new().upper(29.0);
    /// // A normal model passes this process, but 0.3% of it is out of specification.
    /// assert!(specification.fit(&diameters)?.ppk.estimate > 1.33);
    /// assert!(specification.fit_non_normal(&diameters, Family::Auto)?.ppk < 1.0);
    /// // No log-normal distribution that starts at 0 is this skewed.
    /// assert!(specification.fit_non_normal(&diameters, Family::LogNormal).is_err());
    /// # Ok::<(), spc::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::PoorFit`] if the readings contradict the fitted distribution. Also if they are constant or infinite, or the
    /// specification is not valid. [`Family::Auto`] needs 50 readings, five of them distinct, and a named family 10, all
    /// positive.
    pub fn fit_non_normal<M>(
        &self,
        values: &(impl Readings<M> + ?Sized),
        family: Family,
    ) -> Result<PercentileCapability> {
        self.compute_percentile_capability(&values.to_f64_slice(), family)
    }

    fn compute_percentile_capability(&self, values: &[f64], family: Family) -> Result<PercentileCapability> {
        let (lower, upper) = self.check_limits()?;
        let TestedFit { distribution, count, test } = fit_and_test(values, family, 10)?;
        test?;
        let process_range @ Interval { estimate: median, lower: low, upper: high } =
            distribution.compute_process_range()?;
        let (tail_count, expected_tail_count) =
            (count_outside(values, low, high), 2.0 * THREE_SIGMA_TAIL * count as f64);
        check_count("the number outside its central 99.73%", tail_count, expected_tail_count)?;
        let expected_outside = distribution.compute_tails(lower).0 + distribution.compute_tails(upper).1;
        let outside_count = count_outside(values, lower, upper);
        check_count("the number outside the specification", outside_count, expected_outside * count as f64)?;
        let is_heavy = is_count_excessive(tail_count, expected_tail_count, 0.01);
        let ppk = ((upper - median) / (high - median)).min((median - lower) / (median - low));
        Ok(PercentileCapability {
            distribution,
            process_range,
            pp: self
                .lower
                .and(self.upper)
                .map(|_| check_in_range("Pp", (upper - lower) / (high - low)))
                .transpose()?,
            ppk: check_in_range("Ppk", ppk)?,
            expected_outside,
            observed_outside: outside_count as f64 / count as f64,
            warnings: Vec::from_iter(is_heavy.then_some(Warning::HeavyTails { count: tail_count })),
        })
    }

    /// The lower and upper limit; one that is not set is infinite.
    fn check_limits(&self) -> Result<(f64, f64)> {
        if self.lower.or(self.upper).is_none() {
            return Err(Error::Unsupported { reason: "a specification needs a lower or an upper limit" });
        }
        let lower =
            self.lower.map_or(Ok(f64::NEG_INFINITY), |lower| check_finite("the lower limit", lower))?;
        let upper = self.upper.map_or(Ok(f64::INFINITY), |upper| check_finite("the upper limit", upper))?;
        require(upper > lower, "the upper limit", upper, "a number above the lower limit")?;
        if let Some(target) = self.target {
            require((lower..=upper).contains(&target), "the target", target, "a number within the limits")?;
        }
        Ok((lower, upper))
    }

    fn compute_capability(&self, within: SigmaEstimate, moments: Moments) -> Result<Capability> {
        let (lower, upper) = self.check_limits()?;
        let tail = 0.5 * (1.0 - check_probability("level", self.level)?);
        let (mean, n) = (moments.mean()?, moments.count() as f64);
        let overall = SigmaEstimate::sample(moments.std_dev()?, n - 1.0);

        let compute_cp = |sigma: SigmaEstimate| -> Result<Option<Interval>> {
            if self.lower.and(self.upper).is_none() {
                return Ok(None);
            }
            let estimate = check_in_range("the capability index", (upper - lower) / (6.0 * sigma.value))?;
            let chi_squared = Distribution::ChiSquared(sigma.df.min(1e12));
            let bound = |quantile: f64| estimate * sigma.bias_factor * (quantile / sigma.df.min(1e12)).sqrt();
            Ok(Some(Interval {
                estimate,
                lower: bound(chi_squared.quantile(tail)?),
                upper: bound(chi_squared.upper_quantile(tail)?),
            }))
        };
        let compute_cpk = |sigma: SigmaEstimate| -> Result<Interval> {
            let estimate = (upper - mean).min(mean - lower) / (3.0 * sigma.value);
            let standard_error = (1.0 / (9.0 * n) + estimate * estimate / (2.0 * sigma.df)).sqrt();
            let half_width = check_in_range(
                "the half-width of the confidence interval",
                normal_upper_quantile(tail) * standard_error,
            )?;
            Ok(Interval { estimate, lower: estimate - half_width, upper: estimate + half_width })
        };
        // Satterthwaite's degrees of freedom for sigma squared plus the squared distance from target.
        let target_offset = mean - self.target.unwrap_or(lower.midpoint(upper));
        let ratio = (target_offset / within.value).powi(2);
        let about_target = SigmaEstimate::sample(
            within.value.hypot(target_offset),
            (1.0 + ratio).powi(2) / (1.0 / within.df + 2.0 * ratio / n),
        );

        Ok(Capability {
            mean,
            sigma: within.value,
            std_dev: overall.value,
            cp: compute_cp(within)?,
            cpk: compute_cpk(within)?,
            cpm: compute_cp(about_target)?,
            pp: compute_cp(overall)?,
            ppk: compute_cpk(overall)?,
            expected_outside: normal_tail((upper - mean) / overall.value)
                + normal_tail((mean - lower) / overall.value),
        })
    }
}

/// Whether a Poisson variable with the mean `expected` reaches `count` with a probability below `alpha`.
fn is_count_excessive(count: usize, expected: f64, alpha: f64) -> bool {
    count as f64 > expected && chi_squared_tails(2.0 * count as f64, 2.0 * expected).0 < alpha
}

/// Rejects a fit under which the number of readings in a tail is significantly more than twice the `expected` one.
fn check_count(name: &'static str, count: usize, expected: f64) -> Result<()> {
    let is_rejected = |count: usize| is_count_excessive(count, 2.0 * expected, 0.001);
    if !is_rejected(count) {
        return Ok(());
    }
    let max_count = (0..count).take_while(|&count| !is_rejected(count)).last().unwrap_or(0);
    check_fit(name, count as f64, max_count as f64)
}

impl Default for Specification {
    fn default() -> Self {
        Self::new()
    }
}
