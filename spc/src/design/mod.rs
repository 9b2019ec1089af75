//! Design of control limits for a target false-alarm rate.

pub(crate) mod alpha_spending;
pub(crate) mod mewma;
mod nystrom;
pub(crate) mod run_length;

use crate::design::run_length::{Precision, ZoneChain};
use crate::error::{Error, Result, check_positive, check_probability, check_sigmas, require};
use crate::numeric::special::{compute_c4, normal_density, normal_upper_quantile};
use crate::positive_root;
use crate::{Distribution, Rule, Rules, RunLength, Side};

/// Where a chart's limits lie.
///
/// `RunLength` and `FalseAlarm` specify a rate: their limits allow for the run rules and for the error of
/// estimates from a short baseline. The rate holds for normal readings, averaged over the sampling
/// distribution of the baseline. Where autocorrelation is estimated from a short baseline too, it holds to
/// within about a sixth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Limit {
    /// This many standard deviations of the charted statistic; for CUSUM, the decision interval `h`.
    Sigmas(f64),
    /// One false alarm in this many points: the in-control average run length.
    RunLength(f64),
    /// This probability of any false alarm over a whole record.
    FalseAlarm {
        /// The probability of one or more signals.
        probability: f64,
        /// The number of points in the record.
        readings: usize,
    },
}

impl Limit {
    pub(crate) fn is_designed(self) -> bool {
        !matches!(self, Self::Sigmas(_))
    }

    /// Returns the limit of the Shewhart chart that accompanies an EWMA or CUSUM chart with this limit.
    pub(crate) fn to_shewhart(self) -> Self {
        if self.is_designed() { self } else { Self::Sigmas(3.0) }
    }

    /// Returns the false-alarm probability per point that is equivalent to this limit for independent points.
    pub(crate) fn compute_point_probability(self) -> Result<f64> {
        match self {
            Self::Sigmas(sigmas) => Ok(2.0 * Distribution::Normal.tail(check_sigmas(sigmas)?)?),
            Self::RunLength(mean) => {
                require(mean > 1.0 && mean <= 1e15, "run length", mean, "a number above 1, up to 1e15")
                    .map(f64::recip)
            }
            Self::FalseAlarm { probability: record_probability, readings } => {
                require(
                    record_probability >= 1e-15,
                    "probability",
                    record_probability,
                    "a number from 1e-15, below 1",
                )?;
                let log_survival = (-check_probability("probability", record_probability)?).ln_1p();
                Ok(-(log_survival / check_positive("readings", readings as f64)?).exp_m1())
            }
        }
    }

    /// The limit in sigmas. `run_length` takes a limit, the true mean's distance from the centre in
    /// true sigmas, and the ratio of the chart's sigma to the true one.
    pub(crate) fn solve(
        self,
        uncertainty: Option<EstimateUncertainty>,
        run_length: impl Fn(f64, f64, f64, Precision) -> Result<RunLength>,
    ) -> Result<f64> {
        self.solve_on_side(Side::Both, uncertainty, &run_length)
    }

    /// As `solve`, for a chart that signals on `side`. A one-sided run length is not symmetric in the shift.
    pub(crate) fn solve_on_side(
        self,
        side: Side,
        uncertainty: Option<EstimateUncertainty>,
        run_length: &dyn Fn(f64, f64, f64, Precision) -> Result<RunLength>,
    ) -> Result<f64> {
        let per_point = self.compute_point_probability()?;
        let (target, record_length) = match self {
            Self::Sigmas(sigmas) => return Ok(sigmas),
            Self::RunLength(_) => (per_point, None),
            Self::FalseAlarm { probability, readings } => (probability, Some(readings)),
        };
        // Below one degree of freedom, the estimate of sigma is less precise than one from two readings.
        if uncertainty.is_some_and(|uncertainty| uncertainty.sigma.df < 1.0) {
            return Err(Error::Unreachable);
        }
        let alarm_probability = |limit, shift, scale, precision| -> Result<f64> {
            let run = run_length(limit, shift, scale, precision)?;
            Ok(record_length.map_or_else(|| run.mean().recip(), |readings| run.probability_within(readings)))
        };
        let solve = || {
            let guess = normal_upper_quantile(0.5 * per_point);
            let known_limit = positive_root(guess, 1e-10, |limit| {
                Ok((target / alarm_probability(limit, 0.0, 1.0, Precision::Full)?).ln())
            })?;
            let Some(uncertainty) = uncertainty else { return Ok(known_limit) };
            positive_root(known_limit, 1e-4, |limit| {
                let alarm_probability = |shift: f64, scale| {
                    let approximate = |shift| alarm_probability(limit, shift, scale, Precision::Approximate);
                    let probability = approximate(shift)?;
                    Ok(if side == Side::Both {
                        probability
                    } else {
                        probability.midpoint(approximate(-shift)?)
                    })
                };
                Ok((target
                    / uncertainty.integrate_probability(
                        target,
                        record_length.is_some(),
                        alarm_probability,
                    )?)
                .ln())
            })
        };
        solve().map_err(|_| Error::Unreachable)
    }

    /// The limit in sigmas of a Shewhart chart of independent points.
    pub(crate) fn solve_shewhart(
        self,
        rules: Rules,
        uncertainty: Option<EstimateUncertainty>,
    ) -> Result<f64> {
        if let Self::Sigmas(sigmas) = self {
            return check_sigmas(sigmas);
        }
        if rules.contains(Rule::Stratification) {
            let reason =
                "limits cannot be designed with the stratification rule, which fires more as they widen";
            return Err(Error::Unsupported { reason });
        }
        let chain = ZoneChain::new(rules)?;
        self.solve(uncertainty, |limit, shift, scale, precision| {
            Ok(chain.compute_run_length(limit * scale, shift, precision))
        })
    }
}

/// An estimate of sigma, taken to be distributed as a multiple of a sample standard deviation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SigmaEstimate {
    pub value: f64,
    pub df: f64,
    /// Its ratio to that sample standard deviation.
    pub bias_factor: f64,
}

impl SigmaEstimate {
    pub fn sample(value: f64, df: f64) -> Self {
        Self { value, df, bias_factor: 1.0 }
    }

    /// Patnaik's approximation: the degrees of freedom that give this variance, in sigmas squared.
    pub fn unbiased(value: f64, variance: f64) -> Self {
        let df = (0.5 / variance + 0.25 - 0.25 * variance).max(1.0);
        Self { value, df, bias_factor: compute_c4(df).recip() }
    }
}

/// The sampling error of a baseline's estimates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EstimateUncertainty {
    /// The variance of the centre, in units of the variance of a point.
    pub centre_variance: f64,
    pub sigma: SigmaEstimate,
}

impl EstimateUncertainty {
    /// Returns the mean of `alarm_probability(shift, scale)` over the errors of both estimates, by the
    /// trapezoid rule. Terms that are negligible relative to `target` are omitted.
    fn integrate_probability(
        &self,
        target: f64,
        is_steep: bool,
        alarm_probability: impl Fn(f64, f64) -> Result<f64>,
    ) -> Result<f64> {
        let negligible = 2e-5 * target;
        let shift_step = if is_steep { 0.35 } else { 0.7 };
        let integrate_shifts = |scale: f64, scale_weight: f64| -> Result<f64> {
            let (mut sum, mut previous) = (0.0, 0.0);
            for z in (0..).map(|node| f64::from(node) * shift_step) {
                let weight = scale_weight * normal_density(z) * shift_step * if z > 0.0 { 2.0 } else { 1.0 };
                let term = weight
                    * alarm_probability(z * self.centre_variance.sqrt(), scale * self.sigma.bias_factor)?;
                sum += term;
                if weight <= negligible || (term <= negligible && term < previous) {
                    break;
                }
                previous = term;
            }
            Ok(sum)
        };
        // Over a long record the alarm probability falls from 1 to 0 within a few percent of the scale.
        let step = (2.0 * self.sigma.df).sqrt().recip().min(if is_steep { 0.05 } else { 0.3 });
        let mut total = 0.0;
        for (scale, weight) in
            iterate_scale_nodes(self.sigma.df, 0.0, -step).take_while(|&(_, weight)| weight > negligible)
        {
            total += integrate_shifts(scale, weight)?;
        }
        for (scale, weight) in iterate_scale_nodes(self.sigma.df, step, step) {
            let term = integrate_shifts(scale, weight)?;
            total += term;
            if term <= negligible {
                break;
            }
        }
        Ok(total)
    }
}

/// Returns quadrature nodes for the ratio of a sample standard deviation to the true one, each with its
/// probability weight. Their logarithms start at `first` and are `step` apart.
pub(crate) fn iterate_scale_nodes(df: f64, first: f64, step: f64) -> impl Iterator<Item = (f64, f64)> {
    (0..).map(move |node| {
        let scale = (first + f64::from(node) * step).exp();
        let chi_squared = df * scale * scale;
        (
            scale,
            Distribution::ChiSquared(df).density(chi_squared).unwrap_or(0.0) * 2.0 * chi_squared * step.abs(),
        )
    })
}
