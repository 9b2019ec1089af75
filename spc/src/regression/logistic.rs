//! Logistic regression on one predictor.

use std::collections::BTreeMap;

use crate::error::{Error, Result, check_length, check_min_count, check_probability, require};
use crate::statistics::distribution::Distribution;

const MAX_ITERATION_COUNT: usize = 100;

/// A maximum-likelihood fit of `logit(p) = intercept + slope * x`, from [`logistic_fit`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LogisticFit {
    /// The log odds at `x = 0`.
    pub intercept: f64,
    /// The increase of the log odds per unit of `x`.
    pub slope: f64,
    /// The covariance matrix of the intercept and the slope.
    pub covariance: [[f64; 2]; 2],
}

/// Fits the probability of success as a logistic function of `x`, as R's `glm(family = binomial)` does.
///
/// Each of `outcomes` is one trial: 1, 0, or an average between them.
///
/// ```
/// let fit = spc::logistic_fit(&[1.0, 2.0, 3.0, 4.0], &[0.0, 1.0, 0.0, 1.0])?;
/// assert!((fit.invert(0.5)?.0 - 2.5).abs() < 1e-9);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, a value is not finite, an outcome is not from 0 to 1, or `x` separates the successes from
/// the failures, in which case the likelihood has no maximum.
pub fn logistic_fit(x: &[f64], outcomes: &[f64]) -> Result<LogisticFit> {
    check_length("outcomes", x.len(), outcomes.len())?;
    check_min_count("trials", 2, x.len())?;
    // The range of x over the failures, and over the successes.
    let mut ranges = [(f64::INFINITY, f64::NEG_INFINITY); 2];
    for (index, (&value, &outcome)) in x.iter().zip(outcomes).enumerate() {
        value.is_finite().ok_or(Error::NonFinite { what: "x value", index, value })?;
        require((0.0..=1.0).contains(&outcome), "an outcome", outcome, "a number from 0 to 1")?;
        for (range, _) in ranges.iter_mut().zip([outcome < 1.0, outcome > 0.0]).filter(|pair| pair.1) {
            *range = (range.0.min(value), range.1.max(value));
        }
    }
    let separated = Error::Unsupported { reason: "the successes and the failures do not overlap in x" };
    let [failures, successes] = ranges;
    if failures.1 <= successes.0 || successes.1 <= failures.0 {
        return Err(separated);
    }

    // Newton's method with step halving, on x scaled to -1..1.
    let (low, high) = (failures.0.min(successes.0), failures.1.max(successes.1));
    let (centre, scale) = (low.midpoint(high), high.midpoint(-low));
    let trials = || x.iter().map(|value| (value - centre) / scale).zip(outcomes);
    let compute_deviance = |[a, b]: [f64; 2]| -> f64 {
        trials()
            .map(|(x, y)| (a + b * x, y))
            .map(|(z, y)| z.max(0.0) + (-z.abs()).exp().ln_1p() - y * z)
            .sum()
    };
    let mut coefficients = [0.0; 2];
    for _ in 0..MAX_ITERATION_COUNT {
        let (mut gradient, mut information) = ([0.0; 2], [0.0; 3]);
        for (x, y) in trials() {
            let p = compute_logistic(coefficients[0] + coefficients[1] * x);
            gradient = [gradient[0] + y - p, gradient[1] + (y - p) * x];
            information = [0, 1, 2].map(|power| information[power] + p * (1.0 - p) * x.powi(power as i32));
        }
        let determinant = information[0] * information[2] - information[1] * information[1];
        let [aa, ab, bb] = [information[2], -information[1], information[0]].map(|value| value / determinant);
        let mut step = [aa * gradient[0] + ab * gradient[1], ab * gradient[0] + bb * gradient[1]];
        if (step[0] * gradient[0] + step[1] * gradient[1]).abs() < 1e-18 {
            let (offset, slope) = (centre / scale, coefficients[1] / scale);
            let cross = (ab - offset * bb) / scale;
            let covariance =
                [[aa - 2.0 * offset * ab + offset * offset * bb, cross], [cross, bb / (scale * scale)]];
            return Ok(LogisticFit { intercept: coefficients[0] - slope * centre, slope, covariance });
        }
        let deviance = compute_deviance(coefficients) * (1.0 + 1e-12);
        while compute_deviance([coefficients[0] + step[0], coefficients[1] + step[1]]) > deviance {
            step = step.map(|value| value / 2.0);
        }
        coefficients = [coefficients[0] + step[0], coefficients[1] + step[1]];
    }
    Err(separated)
}

impl LogisticFit {
    /// Returns the probability of success at `x`.
    pub fn predict(&self, x: f64) -> f64 {
        compute_logistic(self.intercept + self.slope * x)
    }

    /// Returns the `x` at which success has `probability`, and its standard error by the delta method.
    ///
    /// # Errors
    /// If `probability` is not strictly between 0 and 1, or the slope is 0.
    pub fn invert(&self, probability: f64) -> Result<(f64, f64)> {
        check_probability("probability", probability)?;
        require(self.slope != 0.0, "the slope", self.slope, "a number other than 0")?;
        let x = ((probability / (1.0 - probability)).ln() - self.intercept) / self.slope;
        let [[aa, ab], [_, bb]] = self.covariance;
        Ok((x, (aa + 2.0 * x * ab + x * x * bb).max(0.0).sqrt() / self.slope.abs()))
    }

    /// Returns the one-sided Wald upper bound, at `confidence`, on the `x` at which success has `probability`.
    ///
    /// # Errors
    /// As [`invert`](Self::invert), and if `confidence` is not strictly between 0 and 1.
    pub fn compute_upper_bound(&self, probability: f64, confidence: f64) -> Result<f64> {
        let (x, standard_error) = self.invert(probability)?;
        Ok(x + Distribution::Normal.quantile(confidence)? * standard_error)
    }

    /// Returns this fit with the sandwich covariance for trials that are dependent within each of `clusters`,
    /// multiplied by `g / (g - 1)` for `g` clusters. `x` and `outcomes` are those that were fitted.
    ///
    /// # Errors
    /// If the lengths differ, or there are fewer than two clusters.
    pub fn with_clustered_covariance(&self, x: &[f64], outcomes: &[f64], clusters: &[usize]) -> Result<Self> {
        check_length("outcomes", x.len(), outcomes.len())?;
        check_length("cluster indices", x.len(), clusters.len())?;
        let mut scores = BTreeMap::<usize, [f64; 2]>::new();
        for ((&x, outcome), &cluster) in x.iter().zip(outcomes).zip(clusters) {
            let (score, error) = (scores.entry(cluster).or_default(), outcome - self.predict(x));
            *score = [score[0] + error, score[1] + error * x];
        }
        check_min_count("clusters", 2, scores.len())?;
        let correction = scores.len() as f64 / (scores.len() - 1) as f64;
        let influences =
            || scores.values().map(|score| self.covariance.map(|row| row[0] * score[0] + row[1] * score[1]));
        let covariance = [0, 1]
            .map(|i| [0, 1].map(|j| correction * influences().map(|value| value[i] * value[j]).sum::<f64>()));
        Ok(Self { covariance, ..*self })
    }
}

fn compute_logistic(log_odds: f64) -> f64 {
    (1.0 + (-log_odds).exp()).recip()
}
