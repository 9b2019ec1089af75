//! Shrinkage of variances from small samples.

use crate::error::{Result, check_positive, require};
use crate::{Distribution, median};

/// A variance is not pooled if its F test against the median variance has a tail probability below this.
const OUTLIER_TAIL_PROBABILITY: f64 = 0.001;
/// Below this many degrees of freedom, a very small variance is treated as sampling error and is pooled.
const SMALL_DF: f64 = 10.0;

/// A variance, and the degrees of freedom behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct VarianceEstimate {
    /// The variance.
    pub variance: f64,
    /// Its degrees of freedom.
    pub freedom: f64,
}

/// Empirical Bayes shrinkage of the variances towards their pooled value, so that a few readings of each
/// source can set limits.
///
/// A variance gains as many degrees of freedom as it has, or 20 if that is more, and moves up towards the
/// pooled variance but never down. One that differs significantly from the rest is unchanged and is excluded
/// from the pool.
///
/// ```
/// let mut lines = [1.0, 2.0, 3.0, 900.0].map(|variance| spc::VarianceEstimate { variance, freedom: 4.0 });
/// spc::moderate_variances(&mut lines)?;
/// assert_eq!(lines.map(|line| (100.0 * line.variance).round()), [167.0, 200.0, 300.0, 90_000.0]);
/// assert_eq!(lines.map(|line| line.freedom), [12.0, 12.0, 12.0, 4.0]);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If a variance is not positive, or has under one degree of freedom. None is changed then.
pub fn moderate_variances<'a>(estimates: impl IntoIterator<Item = &'a mut VarianceEstimate>) -> Result<()> {
    shrink_variances(estimates.into_iter().collect())
}

fn shrink_variances(estimates: Vec<&mut VarianceEstimate>) -> Result<()> {
    if estimates.is_empty() {
        return Ok(());
    }
    let unbiased = |estimate: &&mut VarianceEstimate| {
        require(
            (1.0..1e300).contains(&estimate.freedom),
            "freedom",
            estimate.freedom,
            "a number of at least 1",
        )?;
        Ok(check_positive("a variance", estimate.variance)? / (1.0 - 2.0 / (9.0 * estimate.freedom)).powi(3))
    };
    let median_variance = median(&estimates.iter().map(unbiased).collect::<Result<Vec<_>>>()?)?;
    let total_df: f64 = estimates.iter().map(|estimate| estimate.freedom).sum();
    let mut pooled_estimates = Vec::new();
    for estimate in estimates {
        let upper_tail = Distribution::F(estimate.freedom, (0.5 * total_df).max(1.0))
            .tail(estimate.variance / median_variance)?;
        if upper_tail > OUTLIER_TAIL_PROBABILITY
            && (upper_tail < 1.0 - OUTLIER_TAIL_PROBABILITY || estimate.freedom < SMALL_DF)
        {
            pooled_estimates.push(estimate);
        }
    }
    let freedom: f64 = pooled_estimates.iter().map(|estimate| estimate.freedom).sum();
    let pooled: f64 =
        pooled_estimates.iter().map(|estimate| estimate.variance * (estimate.freedom / freedom)).sum();
    for estimate in pooled_estimates {
        // The true variances are never exactly equal, so the prior's degrees of freedom are capped.
        let prior_df = (freedom - estimate.freedom).min(estimate.freedom.max(2.0 * SMALL_DF));
        estimate.freedom += prior_df;
        estimate.variance += (pooled - estimate.variance).max(0.0) * (prior_df / estimate.freedom);
    }
    Ok(())
}
