//! Estimation of a process from single readings, with the sampling error of the estimates.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::design::{EstimateUncertainty, SigmaEstimate};
use crate::error::{Error, Result, check_finite, check_min_count, check_positive};
use crate::statistics::autocorrelation::LagOneStatistics;
use crate::{Limit, Moments, Process, Warning, robust_estimate};

/// How the centre and sigma are estimated from single readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Estimator {
    /// The mean, and the mean moving range over d2. A shift within the baseline barely inflates it.
    MovingRange,
    /// The mean and the sample standard deviation: the most precise on a stable baseline.
    StdDev,
    /// The median and the scaled median absolute deviation, for a baseline with outliers.
    Robust,
}

/// How a chart handles serially correlated readings, modelled as an AR(1) process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Autocorrelation {
    /// `Residuals` where a false-alarm rate is asked for and the baseline shows autocorrelation;
    /// otherwise `Ignore`.
    #[default]
    Auto,
    /// Treats readings as independent, with a warning if the baseline says otherwise.
    Ignore,
    /// Charts the one-step prediction errors. It detects a step quickly, but retains only `1 - phi` of a
    /// sustained shift.
    Residuals,
    /// Charts the readings against their long-run standard deviation, which retains the whole of a sustained
    /// shift. For the individuals chart without run rules.
    Widen,
}

/// The options that the individuals, EWMA and CUSUM charts share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BaselineOptions {
    pub limit: Limit,
    pub estimator: Option<Estimator>,
    pub autocorrelation: Autocorrelation,
}

/// A process and the uncertainty of its estimates, which a known one does not have.
pub(crate) type FittedProcess = (Process, Option<EstimateUncertainty>);

/// The minimum number of adjacent pairs for an estimate of the autocorrelation.
const MIN_PAIR_COUNT: usize = 15;

impl BaselineOptions {
    pub fn new(limit: Limit) -> Self {
        Self { limit, estimator: None, autocorrelation: Autocorrelation::Auto }
    }

    pub fn check_no_widening(&self) -> Result<()> {
        if self.autocorrelation == Autocorrelation::Widen {
            return Err(Error::Unsupported {
                reason: "only the individuals chart widens: chart the residuals",
            });
        }
        Ok(())
    }

    pub fn known(&self, centre: f64, sigma: f64) -> Result<FittedProcess> {
        if matches!(self.autocorrelation, Autocorrelation::Residuals | Autocorrelation::Widen) {
            return Err(Error::Unsupported { reason: "allowing for autocorrelation needs a baseline" });
        }
        Ok((Process::new(check_finite("centre", centre)?, check_positive("sigma", sigma)?, 0), None))
    }

    pub fn select_estimator(&self) -> Estimator {
        let widen = self.autocorrelation == Autocorrelation::Widen;
        match self.estimator {
            // Moving ranges do not measure the long-run standard deviation.
            Some(Estimator::MovingRange) if widen => Estimator::StdDev,
            Some(estimator) => estimator,
            None if self.limit.is_designed() || widen => Estimator::StdDev,
            None => Estimator::MovingRange,
        }
    }

    /// Estimates the process from `values`. `memory_weight` is the weight of the previous value in the
    /// chart's statistic.
    pub fn fit(&self, values: &[f64], memory_weight: f64) -> Result<FittedProcess> {
        let is_designed = self.limit.is_designed();
        let widen = self.autocorrelation == Autocorrelation::Widen;
        let estimator = self.select_estimator();
        let estimate = IndividualsEstimate::fit(values, estimator)?;
        let LagOneStatistics { pair_count, correlation, .. } = estimate.lag_one;
        // Kendall's correction for the bias towards 0 of an estimated autocorrelation.
        let phi = (correlation + (1.0 + 3.0 * correlation) / pair_count as f64).clamp(-0.999, 0.999);
        let z_score = if pair_count < MIN_PAIR_COUNT {
            0.0
        } else {
            (correlation * pair_count as f64 + 1.0).abs() / (pair_count as f64).sqrt()
        };

        let mut process = Process::new(estimate.centre, estimate.sigma.value, estimate.count);
        let mut uncertainty =
            EstimateUncertainty { centre_variance: estimate.centre_variance, sigma: estimate.sigma };
        let residuals = match self.autocorrelation {
            Autocorrelation::Auto => is_designed && z_score > 2.0,
            other => other == Autocorrelation::Residuals,
        };
        if residuals || widen {
            check_min_count("pairs of neighbouring readings", MIN_PAIR_COUNT, pair_count)?;
        }
        if residuals {
            process.phi = phi;
            // A short baseline estimates the long-run variance poorly, so use an upper bound on `phi`.
            let upper_phi = (phi.abs() + compute_phi_variance(phi, pair_count as f64).sqrt()).min(0.999);
            process.first_point_scale = (1.0 - upper_phi * upper_phi).sqrt();
            uncertainty.sigma = IndividualsEstimate::fit(&process.compute_points(values), estimator)?.sigma;
            process.sigma = uncertainty.sigma.value;
            uncertainty.sigma = add_phi_uncertainty(uncertainty.sigma, phi, pair_count as f64, memory_weight);
        } else if widen {
            process.widened_for = phi;
            let variance_inflation = (1.0 + phi) / (1.0 - phi);
            check_min_count(
                "readings for this much autocorrelation",
                (10.0 * variance_inflation) as usize,
                estimate.count,
            )?;
            uncertainty.centre_variance *= variance_inflation;
            uncertainty.sigma.df *= (1.0 - phi * phi) / (1.0 + phi * phi);
        } else if z_score > 3.0 {
            process.warnings.push(Warning::Autocorrelated { phi: correlation });
        }
        Ok((process, Some(uncertainty)))
    }
}

/// The variance of an estimated `phi`, with the second-order term that matters near 1.
fn compute_phi_variance(phi: f64, pair_count: f64) -> f64 {
    (1.0 - phi * phi + 14.0 * phi * phi / pair_count) / pair_count
}

/// Counts the error of an estimated `phi` as a further error in the residuals' sigma.
fn add_phi_uncertainty(sigma: SigmaEstimate, phi: f64, pair_count: f64, memory_weight: f64) -> SigmaEstimate {
    let unexplained = 1.0 - phi * phi;
    let phi_variance = compute_phi_variance(phi, pair_count);
    // The baseline's residuals are a little too small, and later ones a little too large.
    let excess = 1.0 / pair_count + phi_variance / unexplained.max(10.0 / pair_count);
    // The error also leaves the residuals correlated, which changes the variance of a statistic with memory.
    let gain = memory_weight / (1.0 - phi * memory_weight);
    let df = 1.0 / (1.0 / (sigma.df - 1.0) + 2.0 * gain * gain * phi_variance);
    SigmaEstimate { df, bias_factor: sigma.bias_factor / (1.0 + excess).sqrt(), ..sigma }
}

pub(crate) struct IndividualsEstimate {
    pub centre: f64,
    pub sigma: SigmaEstimate,
    count: usize,
    /// In units of sigma squared.
    centre_variance: f64,
    lag_one: LagOneStatistics,
}

impl IndividualsEstimate {
    pub fn fit(values: &[f64], estimator: Estimator) -> Result<Self> {
        // The variance of each estimator times the number of readings, for a standard normal process.
        const MOVING_RANGE_VARIANCE: f64 = 0.8264;
        const MEDIAN_DEVIATION_VARIANCE: f64 = 1.3605;
        const MEDIAN_VARIANCE: f64 = std::f64::consts::FRAC_PI_2;

        let estimate = if estimator == Estimator::Robust {
            let robust = robust_estimate(values)?;
            let mask_outlier =
                |&x: &f64| if (x - robust.centre).abs() > 5.0 * robust.std_dev { f64::NAN } else { x };
            let inliers: Vec<f64> = values.iter().map(mask_outlier).collect();
            // Only the inliers must be in range: an outlier may have any finite value.
            Moments::from_checked(&inliers, 1)?;
            let (count, n) = (robust.count, robust.count as f64);
            let lag_one = LagOneStatistics::compute(&inliers, robust.centre);
            let sigma = SigmaEstimate::unbiased(robust.std_dev, MEDIAN_DEVIATION_VARIANCE / n);
            Self { centre: robust.centre, sigma, count, centre_variance: MEDIAN_VARIANCE / n, lag_one }
        } else {
            let moments = Moments::from_checked(values, 2)?;
            let (centre, count, n) = (moments.mean()?, moments.count(), moments.count() as f64);
            let lag_one = LagOneStatistics::compute(values, centre);
            let sigma = if estimator == Estimator::StdDev {
                SigmaEstimate::sample(moments.std_dev()?, n - 1.0)
            } else {
                check_min_count("pairs of neighbouring readings", 1, lag_one.pair_count)?;
                let variance = MOVING_RANGE_VARIANCE / (lag_one.pair_count as f64 + 0.4);
                SigmaEstimate::unbiased(lag_one.moving_range / FRAC_2_SQRT_PI, variance)
            };
            Self { centre, sigma, count, centre_variance: 1.0 / n, lag_one }
        };
        if estimate.sigma.value > 0.0 { Ok(estimate) } else { Err(Error::NoSpread) }
    }
}
