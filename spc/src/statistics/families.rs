//! Maximum-likelihood fits of skewed distributions.

use std::f64::consts::{PI, TAU};

use fearless_simd::{f64x8, prelude::*};
use statrs::function::gamma::digamma;

use crate::error::{Error, Result, check_in_range, check_probability, require};
use crate::numeric::kernels::compute_log_ratios;
use crate::numeric::simd::{self, dispatch_simd};
use crate::numeric::special::{chi_squared_tails, normal_tail};
use crate::statistics::threshold::fit_with_threshold;
use crate::{Distribution, Interval, Moments, Readings};

const MAX_ITERATIONS: usize = 200;
/// `P(Z > 3)`.
pub(crate) const THREE_SIGMA_TAIL: f64 = 0.001_349_898_031_630_094_6;

/// A family of skewed distributions. A named family has a shape and a scale parameter, and starts at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Family {
    /// One of the others with a threshold parameter, and mirrored if the readings are skewed to the left, so the readings
    /// may have any offset and sign. It is the likeliest of those that pass an Anderson-Darling test, with a margin in
    /// favour of the log-normal. Equal readings are spread over their rounding interval first.
    #[default]
    Auto,
    /// The shape is the standard deviation of the logarithms, and the scale is the median.
    LogNormal,
    /// `P(X > x) = exp(-(x / scale)^shape)`.
    Weibull,
    /// The mean is `shape * scale`.
    Gamma,
    /// `P(X > x) = 1 / (1 + (x / scale)^shape)`, whose tail is the heaviest: SciPy's `fisk`.
    LogLogistic,
}

impl Family {
    /// Estimates the parameters from `values`. NaN is a gap. Unlike
    /// [`Specification::fit_non_normal`](crate::Specification::fit_non_normal), it does not test the fit.
    ///
    /// # Errors
    /// If the readings are too few, constant or infinite, or one is not positive under a named family.
    pub fn fit<M>(self, values: &(impl Readings<M> + ?Sized)) -> Result<FittedDistribution> {
        Ok(fit_and_test(&values.to_f64_slice(), self, 2)?.distribution)
    }
}

/// A distribution fitted by maximum likelihood. A named family has the parameters of SciPy's `fit(x, floc=0)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FittedDistribution {
    /// The family; never [`Family::Auto`].
    pub family: Family,
    /// The shape parameter.
    pub shape: f64,
    /// The scale parameter.
    pub scale: f64,
    /// The bound of the readings, SciPy's `loc`; 0 unless [`Family::Auto`] estimated it.
    pub threshold: f64,
    /// Whether a reading is the threshold minus the family's variable, instead of plus.
    pub is_mirrored: bool,
    /// The log-likelihood of these parameters.
    pub log_likelihood: f64,
}

impl FittedDistribution {
    /// The `x` with `P(X <= x) = p`.
    ///
    /// # Errors
    /// Unless `0 < p < 1` and the result fits an `f64`.
    pub fn quantile(&self, p: f64) -> Result<f64> {
        check_probability("probability", p)?;
        let invert = |distribution: Distribution| {
            if self.is_mirrored { distribution.upper_quantile(p) } else { distribution.quantile(p) }
        };
        self.to_reading(match self.family {
            Family::Weibull => {
                (-if self.is_mirrored { p.ln() } else { (-p).ln_1p() }).powf(self.shape.recip())
            }
            Family::Gamma => 0.5 * invert(Distribution::ChiSquared(2.0 * self.shape))?,
            Family::LogLogistic => (p / (1.0 - p)).powf(self.get_sign() / self.shape),
            Family::LogNormal | Family::Auto => (self.shape * invert(Distribution::Normal)?).exp(),
        })
    }

    /// Returns the median, between the quantiles that match a normal distribution's three-sigma points.
    pub(crate) fn compute_process_range(&self) -> Result<Interval> {
        let [lower, estimate, upper] = if self.family == Family::LogNormal {
            let ratio = (3.0 * self.get_sign() * self.shape).exp();
            [ratio.recip(), 1.0, ratio].map(|standard| self.to_reading(standard))
        } else {
            [THREE_SIGMA_TAIL, 0.5, 1.0 - THREE_SIGMA_TAIL].map(|p| self.quantile(p))
        };
        Ok(Interval { lower: lower?, estimate: estimate?, upper: upper? })
    }

    /// Returns `P(X <= x)` and `P(X > x)`.
    pub(crate) fn compute_tails(&self, x: f64) -> (f64, f64) {
        let standard = self.get_sign() * (x - self.threshold) / self.scale;
        let (lower, upper) = match self.family {
            _ if standard <= 0.0 => (0.0, 1.0),
            _ if standard.is_infinite() => (1.0, 0.0),
            Family::Weibull => {
                let log_survival = -standard.powf(self.shape);
                (-log_survival.exp_m1(), log_survival.exp())
            }
            Family::Gamma => chi_squared_tails(2.0 * self.shape, 2.0 * standard),
            Family::LogLogistic => {
                let odds = standard.powf(self.shape);
                ((1.0 + odds.recip()).recip(), (1.0 + odds).recip())
            }
            Family::LogNormal | Family::Auto => {
                let z = standard.ln() / self.shape;
                let far_tail = normal_tail(z.abs());
                if z < 0.0 { (far_tail, 1.0 - far_tail) } else { (1.0 - far_tail, far_tail) }
            }
        };
        if self.is_mirrored { (upper, lower) } else { (lower, upper) }
    }

    fn get_sign(&self) -> f64 {
        if self.is_mirrored { -1.0 } else { 1.0 }
    }

    fn to_reading(self, standard: f64) -> Result<f64> {
        check_in_range("the quantile", self.threshold + self.get_sign() * self.scale * standard)
    }
}

pub(crate) struct TestedFit {
    pub distribution: FittedDistribution,
    /// The number of readings, gaps not counted.
    pub count: usize,
    /// An error if the readings contradict the distribution.
    pub test: Result<()>,
}

/// Fits `family` to `values`, of which a named family needs `min_count`. NaN is a gap.
pub(crate) fn fit_and_test(values: &[f64], family: Family, min_count: usize) -> Result<TestedFit> {
    if family == Family::Auto {
        return fit_with_threshold(values);
    }
    let sample = LogSample::new(values, min_count)?;
    let distribution = sample.fit(family)?;
    Ok(TestedFit { distribution, count: sample.logs.len(), test: sample.test_fit(&distribution) })
}

/// Fits the named `family` to `values`, which must be positive. NaN is a gap.
pub(crate) fn fit_positive_readings(values: &[f64], family: Family) -> Result<FittedDistribution> {
    LogSample::new(values, 2)?.fit(family)
}

pub(crate) fn check_fit(name: &'static str, value: f64, limit: f64) -> Result<()> {
    (value <= limit).ok_or(Error::PoorFit { name, value, limit })
}

/// Returns the sums of the first three powers of `values`.
fn sum_powers(values: &[f64]) -> [f64; 3] {
    dispatch_simd!(simd => {
        let [mut sum, mut squares, mut cubes] = [f64x8::splat(simd, 0.0); 3];
        simd::for_each(simd, values, #[inline(always)] |x| {
            let x = simd::zero_unless(x.simd_eq(x), x);
            (sum, squares, cubes) = (sum + x, squares + x * x, cubes + x * x * x);
        });
        [simd::sum_lanes(sum), simd::sum_lanes(squares), simd::sum_lanes(cubes)]
    })
}

/// The logarithms of readings over their mean, which keeps the digits of a small relative spread.
struct LogSample {
    mean: f64,
    logs: Vec<f64>,
    log_mean: f64,
    /// With `n` as the divisor.
    log_std_dev: f64,
    log_skewness: f64,
}

impl LogSample {
    fn new(values: &[f64], min_count: usize) -> Result<Self> {
        let moments = Moments::from_checked(values, min_count)?;
        let mean = moments.mean()?;
        let logs = match compute_log_ratios(values, mean).filter(|_| mean > 0.0) {
            Some(logs) => logs,
            None => {
                if let Some(index) = values.iter().position(|&value| value <= 0.0) {
                    return Err(Error::InvalidReading {
                        index,
                        value: values[index],
                        expected: "a number above 0",
                    });
                }
                values.iter().filter(|value| !value.is_nan()).map(|value| (value / mean).ln()).collect()
            }
        };
        // The logarithms lie about 0, so their raw moments keep their digits.
        let [log_mean, square, cube] = sum_powers(&logs).map(|sum| sum / logs.len() as f64);
        let variance = check_in_range("the variance of the logarithms", square - log_mean * log_mean)?;
        (variance > 0.0).ok_or(Error::NoSpread)?;
        let log_std_dev = variance.sqrt();
        let log_skewness =
            (cube - log_mean * (3.0 * variance + log_mean * log_mean)) / (variance * log_std_dev);
        Ok(Self { mean, logs, log_mean, log_std_dev, log_skewness })
    }

    fn fit(&self, family: Family) -> Result<FittedDistribution> {
        match family {
            Family::Weibull => self.fit_weibull(),
            Family::Gamma => self.fit_gamma(),
            Family::LogLogistic => self.fit_log_logistic(),
            Family::LogNormal | Family::Auto => Ok(self.fit_log_normal()),
        }
    }

    /// Compares the skewness of the logarithms with that under `fit`, to within three standard errors. That standard
    /// error is large for a skewed logarithm, so the likelihood must also be a hundredth of the log-normal's.
    fn test_fit(&self, fit: &FittedDistribution) -> Result<()> {
        /// A difference in skewness that moves a three-sigma point by 4%, which is accepted for any number of readings.
        const SKEWNESS_TOLERANCE: f64 = 0.1;
        let n = self.logs.len() as f64;
        // The expected skewness, and `n` times the variance of its estimate.
        let (skewness, variance) = match fit.family {
            Family::Weibull => (-1.1395, 31.7),
            Family::Gamma => {
                // The tetragamma over the trigamma function to the power 1.5, each from a recurrence step and an integral.
                let (first, rest) = (fit.shape.recip(), (fit.shape + 0.5).recip());
                let trigamma = first * first + rest;
                let skewness = -(2.0 * first.powi(3) + rest * rest) / (trigamma * trigamma.sqrt());
                (skewness, 6.0 + 20.0 * skewness * skewness)
            }
            Family::LogLogistic => (0.0, 23.7),
            Family::LogNormal | Family::Auto => (0.0, 6.0),
        };
        let max_difference = (3.0 * (variance / n).sqrt()).max(SKEWNESS_TOLERANCE);
        check_fit(
            "the error in the skewness of their logarithms",
            (self.log_skewness - skewness).abs(),
            max_difference,
        )?;
        if fit.family == Family::LogNormal {
            return Ok(());
        }
        check_fit(
            "the log-likelihood ratio in favour of a log-normal distribution",
            self.fit_log_normal().log_likelihood - fit.log_likelihood,
            100f64.ln().max(n * SKEWNESS_TOLERANCE.powi(2) / 12.0),
        )
    }

    /// `relative_scale` and the mean `log_density` are those of the readings over their mean.
    fn create_fit(
        &self,
        family: Family,
        shape: f64,
        relative_scale: f64,
        log_density: f64,
    ) -> FittedDistribution {
        let log_likelihood = self.logs.len() as f64 * (log_density - self.mean.ln());
        let scale = relative_scale * self.mean;
        FittedDistribution { family, shape, scale, threshold: 0.0, is_mirrored: false, log_likelihood }
    }

    fn fit_log_normal(&self) -> FittedDistribution {
        let log_density = -self.log_mean - (self.log_std_dev * TAU.sqrt()).ln() - 0.5;
        self.create_fit(Family::LogNormal, self.log_std_dev, self.log_mean.exp(), log_density)
    }

    /// Solves `ln(shape) - digamma(shape) = -log_mean`.
    fn fit_gamma(&self) -> Result<FittedDistribution> {
        // Below this, rounding dominates the difference between the log of the mean and the mean of the logs.
        require(self.log_std_dev >= 1e-4, "the coefficient of variation", self.log_std_dev, "at least 1e-4")?;
        let compute_excess = |shape: f64| match shape {
            ..100.0 => shape.ln() - digamma(shape),
            _ => (0.5 + (1.0 / 12.0 - 1.0 / (120.0 * shape * shape)) / shape) / shape,
        };
        let excess = -self.log_mean;
        // The secant method on the reciprocal of the excess, whose slope lies between 1 and 2.
        let mut shape = (3.0 + (9.0 + 12.0 * excess).sqrt()) / (12.0 * excess);
        let (mut previous_shape, mut previous_value) = (0.0, 0.0);
        for _ in 0..MAX_ITERATIONS {
            let value = compute_excess(shape).recip();
            let slope = ((value - previous_value) / (shape - previous_shape)).clamp(1.0, 2.0);
            (previous_shape, previous_value) = (shape, value);
            shape = (shape + (excess.recip() - value) / slope).max(0.25 * shape);
            if (shape - previous_shape).abs() <= 1e-11 * shape {
                break;
            }
        }
        let log_density = (shape - 1.0) * self.log_mean + shape * (shape.ln() - 1.0) - libm::lgamma(shape);
        Ok(self.create_fit(Family::Gamma, shape, shape.recip(), log_density))
    }

    /// Applies Newton's method to `z = slope * score + intercept`, the standard logistic variable as a function of the
    /// standardised logarithm. The log-likelihood is concave in those two parameters.
    fn fit_log_logistic(&self) -> Result<FittedDistribution> {
        let n = self.logs.len() as f64;
        let scores: Vec<f64> = self.logs.iter().map(|log| (log - self.log_mean) / self.log_std_dev).collect();
        let (mut slope, mut intercept) = (PI / 3f64.sqrt(), 0.0);
        for _ in 0..MAX_ITERATIONS {
            let (mut gradient, mut information) = ([n / slope, 0.0], [n / (slope * slope), 0.0, 0.0]);
            for score in &scores {
                let residual = 2.0 / (1.0 + (slope * score + intercept).exp()) - 1.0;
                let weight = 0.5 * (1.0 - residual * residual);
                gradient = [gradient[0] + residual * score, gradient[1] + residual];
                let [a, b, c] = information;
                information = [a + weight * score * score, b + weight * score, c + weight];
            }
            let [a, b, c] = information;
            let slope_step = (c * gradient[0] - b * gradient[1]) / (a * c - b * b);
            let intercept_step = (gradient[1] - b * slope_step) / c;
            let step_size = (slope_step / slope).abs() + intercept_step.abs();
            let damping = (2.0 * step_size).max(1.0);
            (slope, intercept) = (slope + slope_step / damping, intercept + intercept_step / damping);
            if step_size <= 1e-6 {
                let distances = scores.iter().map(|score| (slope * score + intercept).abs());
                let total: f64 = distances.map(|distance| distance + 2.0 * (-distance).exp().ln_1p()).sum();
                let shape = slope / self.log_std_dev;
                let (log_scale, log_density) =
                    (self.log_mean - intercept / shape, shape.ln() - self.log_mean - total / n);
                return Ok(self.create_fit(Family::LogLogistic, shape, log_scale.exp(), log_density));
            }
        }
        Err(Error::OutOfRange { name: "the log-logistic shape", value: slope / self.log_std_dev })
    }

    /// Solves the profile score equation, which increases with the shape, by Newton's method inside a bracket.
    fn fit_weibull(&self) -> Result<FittedDistribution> {
        let max_log = self.logs.iter().copied().fold(f64::MIN, f64::max);
        let (mut shape, mut low, mut high) = (PI / (6f64.sqrt() * self.log_std_dev), 0.0, f64::INFINITY);
        for _ in 0..MAX_ITERATIONS {
            let [total, first_moment, second_moment] = self.logs.iter().fold([0.0; 3], |sums, log| {
                let offset = log - max_log;
                let weight = (shape * offset).exp();
                [sums[0] + weight, sums[1] + weight * offset, sums[2] + weight * offset * offset]
            });
            let weighted_mean = first_moment / total;
            let score = weighted_mean + max_log - self.log_mean - shape.recip();
            let step = -score / (second_moment / total - weighted_mean * weighted_mean + shape.powi(-2));
            if step.abs() <= 1e-6 * shape {
                // Convergence is quadratic, so the last step and the sum's first-order update leave 12 digits.
                let shape = shape + step;
                let log_scale =
                    max_log + ((total / self.logs.len() as f64).ln() + step * weighted_mean) / shape;
                let log_density = shape.ln() - shape * log_scale + (shape - 1.0) * self.log_mean - 1.0;
                return Ok(self.create_fit(Family::Weibull, shape, log_scale.exp(), log_density));
            }
            (low, high) = if score < 0.0 { (shape, high) } else { (low, shape) };
            shape = if shape + step > low && shape + step < high { shape + step } else { low.midpoint(high) };
        }
        Err(Error::OutOfRange { name: "the Weibull shape", value: shape })
    }
}
