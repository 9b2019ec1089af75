use crate::criterion::Criterion;
use crate::diagnostics::deterministic_terms::Trend;

/// The estimator of a VAR's coefficients.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum VarEstimator {
    /// Ordinary least squares.
    LeastSquares,
    /// The exact solution whose coefficients on the standardised series have the smallest norm.
    MinimumNorm,
    /// Least squares with this penalty on the squared coefficients of the standardised series.
    Ridge(f64),
}

/// A vector autoregression: each series is regressed on the lags of all series.
///
/// Constant and collinear series are allowed, and their linear relations also hold in the forecast.
///
/// ```
/// use tsforecast::{Criterion, Var};
///
/// // Rows of a line and a geometric series.
/// let rows: Vec<f64> = (0..20).flat_map(|t| [f64::from(t), 1.1_f64.powi(t)]).collect();
/// let forecasts = Var::select(4, Criterion::Hqic).fit(&rows, 2)?.forecast(3)?;
/// assert!((forecasts[0].mean[2] - 22.0).abs() < 1e-9);
/// assert!((forecasts[1].mean[2] - 1.1_f64.powi(22)).abs() < 1e-9);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Var {
    pub(super) lags: usize,
    pub(super) criterion: Option<Criterion>,
    pub(super) trend: Trend,
    pub(super) estimator: VarEstimator,
}

impl Var {
    /// A model with this many lags and a constant.
    pub fn new(lags: usize) -> Self {
        Self { lags, criterion: None, trend: Trend::Constant, estimator: VarEstimator::LeastSquares }
    }

    /// A model whose number of lags, from 1 to `max_lags`, minimises `criterion` on the common rows. Lag
    /// counts that leave too few rows for the criterion are skipped. If all are skipped, one lag is used.
    pub fn select(max_lags: usize, criterion: Criterion) -> Self {
        Self { criterion: Some(criterion), ..Self::new(max_lags) }
    }

    /// Sets the deterministic terms of each equation.
    pub fn trend(self, trend: Trend) -> Self {
        Self { trend, ..self }
    }

    /// Uses the minimum-norm solution if there are too few rows for least squares. It interpolates every row,
    /// so its intervals are infinite. A series that is an exact function of its own lags keeps that equation.
    pub fn minimum_norm(self) -> Self {
        Self { estimator: VarEstimator::MinimumNorm, ..self }
    }

    /// Adds `penalty` times the squared coefficients of the standardised series to the mean squared error.
    /// The trend is not penalised. It works with any number of rows; 0.1 is a reasonable initial value.
    pub fn ridge(self, penalty: f64) -> Self {
        Self { estimator: VarEstimator::Ridge(penalty), ..self }
    }
}
