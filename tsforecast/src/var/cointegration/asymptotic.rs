//! The limiting distributions of Johansen's statistics.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::erf::erfc;

use crate::var::cointegration::deterministic::Deterministic;
use crate::var::cointegration::quantiles::QUANTILES;

/// The standard normal quantiles at the probabilities of [`QUANTILES`]: 0.1, 0.5, 0.9, 0.95 and 0.99.
const NORMAL_QUANTILES: [f64; 5] = [-1.281_551_566, 0.0, 1.281_551_566, 1.644_853_627, 2.326_347_874];

pub(super) struct AsymptoticDistribution {
    pub quantiles: &'static [f64; 5],
    is_chi_squared: bool,
}

impl AsymptoticDistribution {
    /// Returns the distributions of the trace and the maximum eigenvalue with `trend_count` common trends.
    pub fn new_pair(deterministic: Deterministic, trend_count: usize) -> [Self; 2] {
        // With one common trend and an unrestricted last term, both statistics are chi-squared.
        let is_chi_squared =
            trend_count == 1 && matches!(deterministic, Deterministic::Constant | Deterministic::Trend);
        QUANTILES[deterministic as usize][trend_count - 1]
            .each_ref()
            .map(|quantiles| Self { quantiles, is_chi_squared })
    }

    pub fn compute_p_value(&self, statistic: f64) -> f64 {
        match self.is_chi_squared {
            true => erfc((0.5 * statistic).sqrt()),
            false => Normal::standard().sf(self.compute_normal_score(statistic)),
        }
    }

    /// Interpolates the normal score linearly in the cube root of `statistic`, in which a gamma distribution
    /// is nearly normal (Wilson and Hilferty).
    pub fn compute_normal_score(&self, statistic: f64) -> f64 {
        let quantiles = self.quantiles;
        let upper = quantiles.partition_point(|&quantile| quantile < statistic).clamp(1, quantiles.len() - 1);
        let [value, low, high] = [statistic, quantiles[upper - 1], quantiles[upper]].map(f64::cbrt);
        let (low_score, high_score) = (NORMAL_QUANTILES[upper - 1], NORMAL_QUANTILES[upper]);
        low_score + (value - low) / (high - low) * (high_score - low_score)
    }
}
