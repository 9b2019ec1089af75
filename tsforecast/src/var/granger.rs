//! The F test for Granger causality.

use statrs::function::beta::beta_reg;

use crate::error::{Error, Result, require, require_positive};
use crate::numeric::linear_algebra::dot;
use crate::numeric::matrix::{
    factorise_semidefinite, multiply_transposed, solve_positive_definite, tabulate, transpose,
};
use crate::var::fit::VarFit;
use crate::var::result::GrangerTest;

impl VarFit {
    /// Tests whether the past of the series `causes` helps to predict the series `effects`, with the F test
    /// of R's `causality`.
    ///
    /// # Errors
    /// If a list is empty, an index is out of range or appears twice, the fit is not by least squares, or
    /// the series are collinear or noise-free.
    pub fn granger(&self, causes: &[usize], effects: &[usize]) -> Result<GrangerTest> {
        let undefined = |reason| Error::Undefined { quantity: "Granger causality", reason };
        require_positive("the number of causes", causes.len())?;
        require_positive("the number of effects", effects.len())?;
        let (dim, terms) = (self.dim(), self.design.fixed_count());
        let mut is_listed = vec![false; dim];
        for &index in causes.iter().chain(effects) {
            require(
                index < dim && !is_listed[index],
                "a series' index",
                index as f64,
                "in range and given once",
            )?;
            is_listed[index] = true;
        }
        let factor = self.solution.factor.as_ref().ok_or(undefined("the fit is not by least squares"))?;
        let predictor_count = terms + self.lags * dim;
        let tested = Vec::from_fn(self.lags * causes.len(), |index| {
            terms + index / causes.len() * dim + causes[index % causes.len()]
        });
        // The effect of a regressor that was dropped as collinear with the tested ones would be attributed to
        // them.
        let depends_on_tested = |column: usize| {
            let weights = factor.regress(column, column);
            tested
                .iter()
                .any(|&row| row == column || weights.get(row).is_some_and(|weight| weight.abs() > 1e-8))
        };
        if (0..predictor_count).any(|column| factor.is_dependent(column) && depends_on_tested(column)) {
            return Err(undefined("a cause is constant or collinear with other series"));
        }
        let mut directions = tabulate(predictor_count, tested.len(), &|i, j| f64::from(i == tested[j]));
        for column in directions.as_mut_slice().chunks_exact_mut(predictor_count) {
            factor.solve_transposed_sparse(column);
        }
        let estimates = tabulate(tested.len(), effects.len(), &|i, j| {
            self.solution.coefficients[(tested[i], effects[j])]
        });
        let covariance = tabulate(effects.len(), effects.len(), &|i, j| {
            self.solution.covariance[(effects[i], effects[j])]
        });
        let covariance_factor = factorise_semidefinite(&covariance);
        let weighted_by_effects = solve_positive_definite(covariance, transpose(&estimates))
            .filter(|_| (0..effects.len()).all(|i| covariance_factor[(i, i)] > 0.0))
            .ok_or(undefined("the effects' residual covariance is singular"))?;
        let weighted_by_causes =
            solve_positive_definite(multiply_transposed(&directions, &directions), estimates)
                .ok_or(undefined("the causes are collinear"))?;
        let restrictions = tested.len() * effects.len();
        let statistic = dot(transpose(&weighted_by_effects).as_slice(), weighted_by_causes.as_slice())
            / restrictions as f64;
        let residual_dof = dim * (self.design.len() - self.lags - factor.rank(predictor_count));
        let (numerator, denominator) = (restrictions as f64, residual_dof as f64);
        let tail = denominator / (denominator + numerator * statistic.max(0.0));
        let p_value = beta_reg(0.5 * denominator, 0.5 * numerator, tail);
        Ok(GrangerTest { statistic, p_value, degrees_of_freedom: (restrictions, residual_dof) })
    }
}
