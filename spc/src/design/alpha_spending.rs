//! One false-alarm probability for a stream of unknown length.

use crate::error::{Result, check_min_count, check_probability};

/// Divides a false-alarm probability among an unbounded sequence of tests.
///
/// The tests are grouped into epochs that double in length. Epoch `k`, counted from 1, receives the fraction
/// `1 / (k (k + 1))` of `alpha`, in equal parts per test. The fractions sum to 1, so by Bonferroni's inequality
/// the probability of any false alarm never exceeds `alpha`.
///
/// ```
/// let spending = spc::AlphaSpending::new(0.01, 100)?;
/// assert_eq!(spending.significance_level(0), 0.01 / 2.0 / 100.0);
/// assert_eq!(spending.significance_level(100), 0.01 / 6.0 / 200.0);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlphaSpending {
    alpha: f64,
    first_epoch_length: usize,
}

impl AlphaSpending {
    /// Creates a schedule that spends half of `alpha` on the first `first_epoch_length` tests.
    ///
    /// # Errors
    /// If `alpha` is not between 0 and 1, or `first_epoch_length` is 0.
    pub fn new(alpha: f64, first_epoch_length: usize) -> Result<Self> {
        check_min_count("tests in the first epoch", 1, first_epoch_length)?;
        Ok(Self { alpha: check_probability("alpha", alpha)?, first_epoch_length })
    }

    /// The significance level of the test at `index`, counted from 0.
    pub fn significance_level(&self, index: usize) -> f64 {
        let doublings = (index / self.first_epoch_length).saturating_add(1).ilog2();
        let epoch = f64::from(doublings + 1);
        self.alpha / (epoch * (epoch + 1.0)) / (self.first_epoch_length as f64 * (1_u64 << doublings) as f64)
    }
}
