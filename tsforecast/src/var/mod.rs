//! Vector autoregression.

mod coefficient_table;
pub(crate) mod cointegration;
mod design;
pub(crate) mod fit;
mod granger;
mod impulse_response;
pub(crate) mod options;
pub(crate) mod result;
#[cfg(feature = "serde")]
mod serialisation;
mod simulation;

use crate::diagnostics::deterministic_terms::Trend;
use crate::error::{Result, require, require_at_most, require_observations, require_positive};
use crate::sample::{AcceptsRegressors, Sample, to_f64};
use crate::var::design::{Design, MAX_COEFFICIENTS};
use crate::var::fit::VarFit;
use crate::var::options::{Var, VarEstimator};

impl Var {
    /// Fits the model to row-major `rows`, which hold one value of each of `dim` series per time.
    ///
    /// # Errors
    /// If a value is not finite, the rows are incomplete or too few, an option is out of range or exceeds the
    /// [limits](crate#conventions-and-limits), or the least-squares coefficients are [not
    /// identified](crate::Error::NotIdentified).
    pub fn fit<T: Sample>(&self, rows: &[T], dim: usize) -> Result<VarFit> {
        self.fit_with::<T, f64>(rows, dim, &[], 0)
    }

    /// Fits the model with exogenous `regressors`, which are row-major with `columns` values for each of
    /// `rows`. They enter every equation at lag 0, and [`ridge`](Self::ridge) does not penalise them. A
    /// collinear one is [dropped](VarFit::dropped_regressors).
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and if the regressors have the wrong length or are not finite.
    pub fn fit_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &self,
        rows: &[T],
        dim: usize,
        regressors: &[U],
        columns: usize,
    ) -> Result<VarFit> {
        self.fit_f64(&to_f64(rows), dim, &to_f64(regressors), columns)
    }

    fn fit_f64(&self, rows: &[f64], dim: usize, regressors: &[f64], columns: usize) -> Result<VarFit> {
        require_positive("lags", self.lags)?;
        if let VarEstimator::Ridge(penalty) = self.estimator {
            require(penalty > 0.0 && penalty.is_finite(), "penalty", penalty, "positive and finite")?;
        }
        let design = Design::new(rows, dim, self.trend)?.with_regressors(
            regressors,
            columns,
            self.trend != Trend::None,
        )?;
        let (lags, criteria) = match self.criterion {
            Some(criterion) => design.select_lags(self.lags.min(MAX_COEFFICIENTS / dim), criterion),
            None => (self.lags, Vec::new()),
        };
        require_at_most("lags times series", MAX_COEFFICIENTS, lags.saturating_mul(dim))?;
        require_observations(lags + design.fixed_count().max(1) + 1, design.len())?;
        let solution = design.solve(lags, self.estimator)?;
        Ok(VarFit { options: *self, design, lags, criteria, solution })
    }
}
