//! Prediction limits, and the interval of a proportion.

use crate::error::{Result, check_in_range, check_min_count, check_probability, require};
use crate::{Distribution, Interval, Moments, Readings};

/// How many sample standard deviations above the mean of `count` normal readings a new reading lies
/// with probability `alpha`. Halve `alpha` for limits on both sides.
///
/// # Errors
/// If `count` is below 2, or `alpha` is not between 0 and 1.
pub fn prediction_factor(count: usize, alpha: f64) -> Result<f64> {
    check_min_count("readings", 2, count)?;
    let n = count as f64;
    Ok(Distribution::StudentT(n - 1.0).upper_quantile(check_probability("alpha", alpha)?)?
        * (1.0 + 1.0 / n).sqrt())
}

/// The value that a new reading exceeds with probability `alpha`, however short the normal
/// `baseline`. NaN is a gap.
///
/// # Errors
/// If there are fewer than two readings, one is infinite, or `alpha` is not between 0 and 1.
pub fn prediction_limit<M>(baseline: &(impl Readings<M> + ?Sized), alpha: f64) -> Result<f64> {
    let baseline = &*baseline.to_f64_slice();
    let moments = Moments::from_checked(baseline, 2)?;
    check_in_range(
        "the prediction limit",
        moments.mean()? + prediction_factor(moments.count(), alpha)? * moments.std_dev()?,
    )
}

/// A binomial proportion with its exact (Clopper-Pearson) interval, which covers at least `level`.
///
/// # Errors
/// If there are no trials, more successes than trials, or `level` is not between 0 and 1.
pub fn proportion_interval(successes: usize, trials: usize, level: f64) -> Result<Interval> {
    check_min_count("trials", 1, trials)?;
    require(successes <= trials, "successes", successes as f64, "at most the number of trials")?;
    let tail = 0.5 * (1.0 - check_probability("level", level)?);
    let lower_bound = |success_count: usize| -> Result<f64> {
        if success_count == 0 {
            return Ok(0.0);
        }
        let (a, b) = (success_count as f64, (trials - success_count) as f64 + 1.0);
        let scaled = a * Distribution::F(2.0 * a, 2.0 * b).quantile(tail)?;
        Ok(scaled / (scaled + b))
    };
    Ok(Interval {
        estimate: successes as f64 / trials as f64,
        lower: lower_bound(successes)?,
        upper: 1.0 - lower_bound(trials - successes)?,
    })
}
