use statrs::distribution::{ContinuousCDF, Normal};

use crate::criterion::Criterion;
use crate::diagnostics::deterministic_terms::Trend;
use crate::diagnostics::result::{AdfTest, Outcome};
use crate::error::{Result, require_at_most, require_finite, require_observations};
use crate::numeric::lag_polynomial::apply_lag_polynomial;
use crate::numeric::least_squares::QrFactor;
use crate::numeric::scale::{ROUNDING_ERROR, is_constant, normalise_series};
use crate::sample::{Sample, to_f64};

const MAX_LAGS: usize = 1000;

/// The augmented Dickey-Fuller test, whose null hypothesis is a unit root. The defaults are those of
/// statsmodels' `adfuller`.
///
/// ```
/// use tsforecast::{Adf, Outcome};
///
/// let y: Vec<f64> = (0..100).map(|t| f64::from(t * t % 101)).collect();
/// assert!(Adf::new().test(&y)?.tested().is_some_and(|test| test.p_value < 0.01));
/// assert_eq!(Adf::new().test(&[4.25; 12])?, Outcome::Constant);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Adf {
    trend: Trend,
    max_lags: Option<usize>,
    criterion: Option<Criterion>,
}

impl Default for Adf {
    fn default() -> Self {
        Self::new()
    }
}

impl Adf {
    /// A test with a constant, and lags chosen by AIC from up to `12 (n / 100)^¼`.
    pub fn new() -> Self {
        Self { trend: Trend::Constant, max_lags: None, criterion: Some(Criterion::Aic) }
    }

    /// Sets the deterministic terms of the regression.
    pub fn trend(self, trend: Trend) -> Self {
        Self { trend, ..self }
    }

    /// Uses exactly this many lagged differences.
    pub fn lags(self, lags: usize) -> Self {
        Self { max_lags: Some(lags), criterion: None, ..self }
    }

    /// Sets the maximum number of lagged differences that the criterion may select.
    pub fn max_lags(self, max_lags: usize) -> Self {
        Self { max_lags: Some(max_lags), ..self }
    }

    /// Sets the criterion that selects the number of lags.
    pub fn criterion(self, criterion: Criterion) -> Self {
        Self { criterion: Some(criterion), ..self }
    }

    /// Tests `y`.
    ///
    /// # Errors
    /// If a value is not finite, the series is too short for the number of lags, or that number exceeds
    /// 1,000.
    pub fn test<T: Sample>(&self, y: &[T]) -> Result<Outcome<AdfTest>> {
        self.test_f64(&to_f64(y))
    }

    fn test_f64(&self, y: &[f64]) -> Result<Outcome<AdfTest>> {
        require_finite("series", y)?;
        let (len, terms) = (y.len(), self.trend.terms());
        let max_lags = self.max_lags.unwrap_or_else(|| {
            let schwert = (12.0 * (len as f64 / 100.0).powf(0.25)).ceil() as usize;
            schwert.min((len / 2).saturating_sub(terms + 1)).min(len.saturating_sub(terms + 3) / 2)
        });
        require_at_most("the number of lags", MAX_LAGS, max_lags)?;
        require_observations(2 * max_lags + terms + 3, len)?;
        let levels = normalise_series(y, terms > 0);
        if is_constant(&levels, ROUNDING_ERROR) {
            return Ok(Outcome::Constant);
        }
        let (differences, trend) = (apply_lag_polynomial(&levels, 1, &[1.0]), self.trend.columns(len - 1));
        // The trend, the lagged level and the lagged differences, then the difference that is the response.
        let columns = |lags: usize| -> Vec<&[f64]> {
            let lagged = (1..=lags).chain([0]).map(|lag| &differences[lags - lag..len - 1 - lag]);
            trend.iter().map(|column| &column[lags..]).chain([&levels[lags..len - 1]]).chain(lagged).collect()
        };

        let lags = self.criterion.map_or(max_lags, |criterion| {
            let (factor, row_count, target) = (
                QrFactor::new(&columns(max_lags), 4.0 * ROUNDING_ERROR),
                len - 1 - max_lags,
                terms + 1 + max_lags,
            );
            let score = |lags: usize| {
                let predictor_count = terms + 1 + lags;
                let sum_of_squares = factor.residual_product(target, target, predictor_count);
                row_count as f64 * sum_of_squares.ln()
                    + criterion.penalty(factor.rank(predictor_count), row_count)
            };
            (0..=max_lags)
                .map(|lags| (score(lags), lags))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(0, |best| best.1)
        });

        // With the level last among the regressors, its t statistic can be read from the factor.
        let (mut columns, level, row_count) = (columns(lags), terms + lags, len - 1 - lags);
        columns[terms..=level].rotate_left(1);
        let factor = QrFactor::new(&columns, 4.0 * ROUNDING_ERROR);
        if factor.is_dependent(level) || factor.is_dependent(level + 1) {
            return Ok(Outcome::Deterministic);
        }
        let residual_dof = (row_count - factor.rank(level + 1)) as f64;
        let statistic = factor.at(level, level + 1) / factor.at(level + 1, level + 1) * residual_dof.sqrt();
        let surface = &RESPONSE_SURFACES[terms];
        Ok(Outcome::Tested(AdfTest {
            statistic,
            p_value: surface.p_value(statistic),
            lags,
            observations: row_count,
            critical_values: surface
                .critical_coefficients
                .map(|terms| evaluate_polynomial(&terms, 1.0 / row_count as f64)),
        }))
    }
}

/// MacKinnon's response surfaces for one series and one choice of trend.
struct ResponseSurface {
    /// The lower limit, the switch between polynomials and the upper limit of the approximation.
    knots: [f64; 3],
    lower_tail: [f64; 3],
    upper_tail: [f64; 4],
    critical_coefficients: [[f64; 4]; 3],
}

const RESPONSE_SURFACES: [ResponseSurface; 3] = [
    ResponseSurface {
        knots: [-19.04, -1.04, f64::INFINITY],
        lower_tail: [0.6344, 1.2378, 0.032496],
        upper_tail: [0.4797, 0.93557, -0.06999, 0.033066],
        critical_coefficients: [
            [-2.56574, -2.2358, -3.627, 0.0],
            [-1.941, -0.2686, -3.365, 31.223],
            [-1.61682, 0.2656, -2.714, 25.364],
        ],
    },
    ResponseSurface {
        knots: [-18.83, -1.61, 2.74],
        lower_tail: [2.1659, 1.4412, 0.038269],
        upper_tail: [1.7339, 0.93202, -0.12745, -0.010368],
        critical_coefficients: [
            [-3.43035, -6.5393, -16.786, -79.433],
            [-2.86154, -2.8903, -4.234, -40.04],
            [-2.56677, -1.5384, -2.809, 0.0],
        ],
    },
    ResponseSurface {
        knots: [-16.18, -2.89, 0.7],
        lower_tail: [3.2512, 1.6047, 0.049588],
        upper_tail: [2.5261, 0.61654, -0.37956, -0.060285],
        critical_coefficients: [
            [-3.95877, -9.0531, -28.428, -134.155],
            [-3.41049, -4.3904, -9.036, -45.374],
            [-3.12705, -2.5856, -3.925, -22.38],
        ],
    },
];

impl ResponseSurface {
    fn p_value(&self, statistic: f64) -> f64 {
        let [start, switch_point, end] = self.knots;
        if !(start..=end).contains(&statistic) {
            return f64::from(statistic > end);
        }
        let terms: &[f64] = if statistic <= switch_point { &self.lower_tail } else { &self.upper_tail };
        Normal::standard().cdf(evaluate_polynomial(terms, statistic))
    }
}

fn evaluate_polynomial(ascending_coefficients: &[f64], x: f64) -> f64 {
    ascending_coefficients.iter().rev().fold(0.0, |sum, term| sum * x + term)
}
