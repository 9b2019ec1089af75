//! Impulse responses and the variance decomposition of a fitted VAR.

use crate::error::{Error, Result, require_at_most};
use crate::forecast::MAX_FORECAST_COUNT;
use crate::numeric::matrix::{Matrix, factorise_semidefinite, multiply, tabulate};
use crate::simulation::NO_RESIDUAL_DOF;
use crate::var::fit::VarFit;

/// A normalised innovation variance of at most this value is rounding error.
const NOISE_FREE_VARIANCE: f64 = 1e-28;

impl VarFit {
    /// A matrix for each step from 0 to `steps`: entry `(i, j)` is the response of series `i` to a unit shock
    /// in series `j`.
    ///
    /// # Errors
    /// If the responses exceed ten million values, or one overflows.
    pub fn impulse_responses(&self, steps: usize) -> Result<Vec<Vec<f64>>> {
        let shocks = tabulate(self.dim(), self.dim(), &|i, j| f64::from(i == j));
        self.collect_unscaled_responses(&shocks, steps, &|j| self.unit(j))
    }

    /// As [`impulse_responses`](Self::impulse_responses), to uncorrelated shocks of one standard deviation.
    /// At step 0 each shock moves only its own series and the later ones (the Cholesky ordering).
    ///
    /// # Errors
    /// As for `impulse_responses`, and if the fit has no residual degrees of freedom.
    pub fn orthogonal_impulse_responses(&self, steps: usize) -> Result<Vec<Vec<f64>>> {
        self.require_residual_dof()?;
        self.collect_unscaled_responses(&self.innovation_factor(), steps, &|_| 1.0)
    }

    /// The forecast error variance decomposition: a matrix for each step ahead from 1 to `steps`, whose entry
    /// `(i, j)` is the fraction of the error variance of series `i` that is due to the
    /// [orthogonal shocks](Self::orthogonal_impulse_responses) in series `j`. Each row sums to 1.
    ///
    /// # Errors
    /// As for `orthogonal_impulse_responses`, and if a series is constant or noise-free.
    pub fn variance_decomposition(&self, steps: usize) -> Result<Vec<Vec<f64>>> {
        let dim = self.dim();
        require_at_most("the number of responses", MAX_FORECAST_COUNT, steps.saturating_mul(dim * dim))?;
        self.require_residual_dof()?;
        if (0..dim).any(|i| self.solution.covariance[(i, i)] <= NOISE_FREE_VARIANCE) {
            let reason = "a series is constant or noise-free";
            return Err(Error::Undefined { quantity: "the variance decomposition", reason });
        }
        let (mut variances, mut matrices) = (vec![0.0; dim * dim], Vec::with_capacity(steps));
        let mut responses = Responses::new(self, &self.innovation_factor());
        for step in 0..steps {
            let (response, mut fractions) = (responses.advance(), Vec::with_capacity(dim * dim));
            for (i, row) in variances.chunks_exact_mut(dim).enumerate() {
                row.iter_mut().enumerate().for_each(|(j, variance)| *variance += response[(i, j)].powi(2));
                let total: f64 = row.iter().sum();
                total.is_finite().ok_or(Error::Overflow { step })?;
                fractions.extend(row.iter().map(|variance| variance / total));
            }
            matrices.push(fractions);
        }
        Ok(matrices)
    }

    pub(super) fn require_residual_dof(&self) -> Result<()> {
        (!self.solution.interpolates.contains(&true)).ok_or(NO_RESIDUAL_DOF)
    }

    pub(super) fn innovation_factor(&self) -> Matrix {
        factorise_semidefinite(&self.solution.covariance)
    }

    fn collect_unscaled_responses(
        &self,
        shocks: &Matrix,
        steps: usize,
        shock_unit: &dyn Fn(usize) -> f64,
    ) -> Result<Vec<Vec<f64>>> {
        require_at_most("the number of responses", MAX_FORECAST_COUNT, steps.saturating_mul(shocks.len()))?;
        let (mut responses, mut matrices) = (Responses::new(self, shocks), Vec::with_capacity(steps + 1));
        for step in 0..steps + 1 {
            let response = responses.advance();
            let values = self.unscale_matrix(&|i, j| response[(i, j)] / shock_unit(j));
            values.iter().all(|value| value.is_finite()).ok_or(Error::Overflow { step })?;
            matrices.push(values);
        }
        Ok(matrices)
    }
}

/// The normalised responses to a set of shocks, one step at a time.
pub(super) struct Responses {
    /// A row per equation, with the coefficients of every series at each lag.
    slopes: Matrix,
    /// A column per shock, with the responses at the last steps, latest first.
    history: Matrix,
    /// The responses at the next step.
    next: Matrix,
}

impl Responses {
    /// Starts at step 0, where the responses are the columns of `shocks`.
    pub fn new(fit: &VarFit, shocks: &Matrix) -> Self {
        let (dim, size, first) = (fit.dim(), fit.dim() * fit.lags, fit.design.fixed_count());
        let slopes = tabulate(dim, size, &|i, j| fit.solution.coefficients[(first + j, i)]);
        Self { slopes, history: Matrix::from_vec(size, dim, vec![0.0; size * dim]), next: shocks.clone() }
    }

    /// Returns the responses at the next step.
    pub fn advance(&mut self) -> Matrix {
        let (dim, size) = self.slopes.shape();
        let columns = self.history.as_mut_slice().chunks_exact_mut(size);
        for (column, response) in columns.zip(self.next.as_slice().chunks_exact(dim)) {
            column.copy_within(..size - dim, dim);
            column[..dim].copy_from_slice(response);
        }
        std::mem::replace(&mut self.next, multiply(&self.slopes, &self.history))
    }
}
