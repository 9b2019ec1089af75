use crate::diagnostics::result::{KpssTest, Outcome};
use crate::error::{Result, require_finite, require_observations};
use crate::numeric::lagged_products::compute_lagged_products;
use crate::numeric::least_squares::DEPENDENCE_TOLERANCE;
use crate::numeric::linear_algebra::dot;
use crate::numeric::scale::{ROUNDING_ERROR, is_constant, normalise_series};
use crate::sample::{Sample, to_f64};

/// The significance levels and critical values of Kwiatkowski, Phillips, Schmidt and Shin (1992).
const SIGNIFICANCE_LEVELS: [f64; 4] = [0.10, 0.05, 0.025, 0.01];
const LEVEL_CRITICAL_VALUES: [f64; 4] = [0.347, 0.463, 0.574, 0.739];
const TREND_CRITICAL_VALUES: [f64; 4] = [0.119, 0.146, 0.176, 0.216];

/// The KPSS test, whose null hypothesis is stationarity.
///
/// ```
/// let rising: Vec<f64> = (0..100).map(|t| f64::from(t + t * t % 7)).collect();
/// assert!(tsforecast::Kpss::new().test(&rising)?.tested().is_some_and(|test| test.p_value <= 0.01));
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Kpss {
    linear_trend: bool,
    lags: Option<usize>,
}

impl Kpss {
    /// A test of stationarity around a mean, with `4 (n / 100)^¼` lags as in R's `ur.kpss`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether to test for stationarity around a linear trend.
    pub fn linear_trend(self, linear_trend: bool) -> Self {
        Self { linear_trend, ..self }
    }

    /// Sets the number of autocovariances in the long-run variance.
    pub fn lags(self, lags: usize) -> Self {
        Self { lags: Some(lags), ..self }
    }

    /// Tests `y`.
    ///
    /// # Errors
    /// If a value is not finite, or `y` has fewer than three values or no more than the number of lags.
    pub fn test<T: Sample>(&self, y: &[T]) -> Result<Outcome<KpssTest>> {
        self.test_f64(&to_f64(y))
    }

    fn test_f64(&self, y: &[f64]) -> Result<Outcome<KpssTest>> {
        require_finite("series", y)?;
        let count = y.len() as f64;
        let lags = self.lags.unwrap_or((4.0 * (count / 100.0).powf(0.25)) as usize);
        require_observations(lags.saturating_add(1).max(3), y.len())?;
        let mut residuals = normalise_series(y, true);
        if is_constant(&residuals, ROUNDING_ERROR) {
            return Ok(Outcome::Constant);
        }
        let mean = residuals.iter().sum::<f64>() / count;
        residuals.iter_mut().for_each(|value| *value -= mean);
        if self.linear_trend {
            let times: Vec<f64> = (0..y.len()).map(|time| time as f64 - 0.5 * (count - 1.0)).collect();
            let (slope, total_sum_of_squares) =
                (dot(&times, &residuals) / dot(&times, &times), dot(&residuals, &residuals));
            residuals.iter_mut().zip(&times).for_each(|(value, time)| *value -= slope * time);
            if dot(&residuals, &residuals).sqrt()
                <= DEPENDENCE_TOLERANCE * total_sum_of_squares.sqrt() + ROUNDING_ERROR * count.sqrt()
            {
                return Ok(Outcome::Deterministic);
            }
        }
        let products = compute_lagged_products(&residuals, lags);
        let weighted: f64 =
            (1..=lags).map(|lag| (1.0 - lag as f64 / (lags + 1) as f64) * products[lag]).sum();
        let (_, sum_of_squares) =
            residuals.iter().fold((0.0, 0.0), |(sum, sum_of_squares): (f64, f64), value| {
                (sum + value, sum_of_squares + (sum + value).powi(2))
            });
        let statistic = sum_of_squares / (count * (products[0] + 2.0 * weighted));
        let critical_values = if self.linear_trend { TREND_CRITICAL_VALUES } else { LEVEL_CRITICAL_VALUES };
        let upper = critical_values.partition_point(|&value| value < statistic).clamp(1, 3);
        let fraction =
            (statistic - critical_values[upper - 1]) / (critical_values[upper] - critical_values[upper - 1]);
        let p_value = (SIGNIFICANCE_LEVELS[upper - 1]
            + fraction * (SIGNIFICANCE_LEVELS[upper] - SIGNIFICANCE_LEVELS[upper - 1]))
            .clamp(SIGNIFICANCE_LEVELS[3], SIGNIFICANCE_LEVELS[0]);
        Ok(Outcome::Tested(KpssTest { statistic, p_value, lags, critical_values }))
    }
}
