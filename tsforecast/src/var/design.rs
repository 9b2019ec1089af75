//! The design matrix of a VAR on normalised series, and its estimators.

use std::f64::consts::TAU;

use crate::criterion::Criterion;
use crate::diagnostics::deterministic_terms::Trend;
use crate::error::{
    Error, Result, require_at_most, require_finite, require_length, require_observations, require_positive,
};
use crate::numeric::least_squares::{DEPENDENCE_TOLERANCE, QrFactor};
use crate::numeric::linear_algebra::dot_long;
use crate::numeric::matrix::{Matrix, Svd, multiply, multiply_transposed, tabulate};
use crate::numeric::scale::{ROUNDING_ERROR, Scale, split_columns};
use crate::var::options::VarEstimator;

/// Rounding errors accumulate over the terms of an exact linear relation between series.
pub(super) const TOLERANCE: f64 = 4.0 * ROUNDING_ERROR;
/// The maximum number of lagged coefficients per equation. Memory is quadratic in it.
pub(super) const MAX_COEFFICIENTS: usize = 4000;
const MAX_REGRESSORS: usize = 500;

#[derive(Clone, Debug)]
pub(crate) struct Design {
    pub series: Vec<Vec<f64>>,
    pub scales: Vec<Scale>,
    pub trend: Trend,
    pub regressor_scales: Vec<Scale>,
    /// The columns of the *fixed* terms, which are not lags: the trend, then the normalised regressors.
    pub fixed_columns: Vec<Vec<f64>>,
    /// The original input, from which deserialisation refits the model.
    #[cfg(feature = "serde")]
    pub input: Input,
}

/// The arguments of a fit.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Input {
    pub rows: Vec<f64>,
    pub dim: usize,
    pub regressors: Vec<f64>,
    pub columns: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Solution {
    pub estimator: VarEstimator,
    /// A column per equation. Its rows are the fixed terms, then every series at lag 1, at lag 2 and so on.
    pub coefficients: Matrix,
    /// The residuals' covariance, corrected for degrees of freedom.
    pub covariance: Matrix,
    /// Whether each equation interpolates the rows because it has no residual degrees of freedom.
    pub interpolates: Vec<bool>,
    /// The QR factor of the regressors and the series; only for least squares.
    pub factor: Option<QrFactor>,
}

impl Design {
    pub fn new(rows: &[f64], dim: usize, trend: Trend) -> Result<Self> {
        require_positive("dim", dim)?;
        require_at_most("the number of series", MAX_COEFFICIENTS, dim)?;
        require_length("rows", rows.len().next_multiple_of(dim), rows.len())?;
        require_finite("rows", rows)?;
        require_observations(3, rows.len() / dim)?;
        let (series, scales) = normalise_columns(rows, dim, trend != Trend::None);
        Ok(Self {
            series,
            scales,
            trend,
            regressor_scales: Vec::new(),
            fixed_columns: trend.columns(rows.len() / dim),
            #[cfg(feature = "serde")]
            input: Input { rows: rows.to_vec(), dim, regressors: Vec::new(), columns: 0 },
        })
    }

    /// Adds `columns` row-major `regressors`. They may be `centred` only if the model has a free constant.
    pub fn with_regressors(mut self, regressors: &[f64], columns: usize, centred: bool) -> Result<Self> {
        require_at_most("the number of regressors", MAX_REGRESSORS, columns)?;
        require_length("regressors", self.len() * columns, regressors.len())?;
        require_finite("regressors", regressors)?;
        let (mut normalised, scales) = normalise_columns(regressors, columns, centred);
        self.fixed_columns.append(&mut normalised);
        self.regressor_scales = scales;
        #[cfg(feature = "serde")]
        {
            (self.input.regressors, self.input.columns) = (regressors.to_vec(), columns);
        }
        Ok(self)
    }

    pub fn fixed_count(&self) -> usize {
        self.fixed_columns.len()
    }

    /// Returns the fixed terms that are linear combinations of earlier ones on the rows after the first
    /// `lags`.
    pub fn find_dependent_fixed_terms(&self, lags: usize) -> Vec<usize> {
        if self.regressor_scales.is_empty() {
            return Vec::new();
        }
        let factor = QrFactor::new(&self.columns(&[], lags), TOLERANCE);
        (0..self.fixed_count()).filter(|&term| factor.is_dependent(term)).collect()
    }

    /// Returns the maximised log-likelihood of the rows after the first `lags`, given the `log_determinant`
    /// of the cross products of their normalised residuals.
    pub fn compute_log_likelihood(&self, lags: usize, log_determinant: f64) -> f64 {
        let (row_count, dim) = ((self.len() - lags) as f64, self.dim() as f64);
        let log_units: f64 = self.scales.iter().map(|scale| scale.unit.ln()).sum();
        -0.5 * row_count * (log_determinant + 2.0 * log_units + dim * ((TAU / row_count).ln() + 1.0))
    }

    pub fn len(&self) -> usize {
        self.series[0].len()
    }

    pub fn dim(&self) -> usize {
        self.series.len()
    }

    /// Returns the columns of the fixed terms, of the `selected` series at lags 1 to `lags`, and of those
    /// series at lag 0.
    fn columns(&self, selected: &[usize], lags: usize) -> Vec<&[f64]> {
        let mut columns: Vec<&[f64]> = self.fixed_columns.iter().map(|column| &column[lags..]).collect();
        for block in 0..lags + 1 {
            let lag = if block == lags { 0 } else { block + 1 };
            selected
                .iter()
                .for_each(|&index| columns.push(&self.series[index][lags - lag..self.len() - lag]));
        }
        columns
    }

    pub fn all_columns(&self, lags: usize) -> Vec<&[f64]> {
        self.columns(&(0..self.dim()).collect::<Vec<_>>(), lags)
    }

    /// Returns the best number of lags, and the value of `criterion` for each number evaluated.
    pub fn select_lags(&self, max_lags: usize, criterion: Criterion) -> (usize, Vec<f64>) {
        let terms = self.fixed_count();
        let levels = QrFactor::new(&self.all_columns(0), TOLERANCE);
        let selected: Vec<usize> =
            (0..self.dim()).filter(|index| !levels.is_dependent(terms + index)).collect();
        let dim = selected.len();
        // The residuals' covariance has full rank only with one residual degree of freedom per series.
        let max_lags = max_lags.min(self.len().saturating_sub(terms + dim) / (dim + 1));
        if max_lags == 0 || dim == 0 {
            return (1, Vec::new());
        }
        let (factor, rows, first_target) = (
            QrFactor::new(&self.columns(&selected, max_lags), TOLERANCE),
            self.len() - max_lags,
            terms + max_lags * dim,
        );
        let score = |lags: usize| {
            let predictor_count = terms + lags * dim;
            let row_count = first_target + dim - predictor_count;
            let residuals =
                tabulate(row_count, dim, &|i, j| factor.at(predictor_count + i, first_target + j));
            let min_norm = TOLERANCE * (rows as f64 / row_count as f64).sqrt();
            let residuals = QrFactor::from_column_major(residuals.as_slice(), row_count, min_norm);
            let log_determinant: f64 = (0..dim)
                .filter(|&index| !residuals.is_dependent(index))
                .map(|index| {
                    2.0 * (residuals.at(index, index).ln() + self.scales[selected[index]].unit.ln())
                        - (rows as f64).ln()
                })
                .sum();
            let rank = residuals.rank(dim);
            let penalty = if rank == 0 { 0.0 } else { criterion.penalty(factor.rank(predictor_count), rows) };
            (rank, log_determinant + rank as f64 * penalty / rows as f64)
        };
        let (mut best, mut criteria) = ((1, (usize::MAX, f64::INFINITY)), Vec::new());
        for lags in 1..max_lags + 1 {
            // An exact equation lowers the rank, which takes precedence over any finite score.
            let (rank, value) = score(lags);
            if (rank, value) < best.1 {
                best = (lags, (rank, value));
            }
            criteria.push(value);
        }
        (best.0, criteria)
    }

    /// Solves with `estimator`.
    pub fn solve(&self, lags: usize, estimator: VarEstimator) -> Result<Solution> {
        let factor = QrFactor::new(&self.all_columns(lags), TOLERANCE);
        let (rows, coefficients) = (self.len() - lags, self.fixed_count() + lags * self.dim());
        match (estimator, rows - factor.rank(coefficients)) {
            (VarEstimator::Ridge(penalty), _) => self.solve_ridge(&factor, lags, penalty),
            (VarEstimator::MinimumNorm, 0) => self.solve_minimum_norm(&factor, lags),
            (VarEstimator::LeastSquares, 0) => Err(Error::NotIdentified { coefficients, rows }),
            (_, residual_dof) => Ok(self.solve_least_squares(factor, coefficients, residual_dof)),
        }
    }

    fn solve_least_squares(&self, factor: QrFactor, predictor_count: usize, residual_dof: usize) -> Solution {
        let dim = self.dim();
        let mut coefficients = tabulate(predictor_count, dim, &|i, j| factor.at(i, predictor_count + j));
        coefficients.as_mut_slice().chunks_exact_mut(predictor_count).for_each(|column| factor.solve(column));
        Solution {
            estimator: VarEstimator::LeastSquares,
            coefficients,
            covariance: tabulate(dim, dim, &|a, b| {
                factor.residual_product(predictor_count + a, predictor_count + b, predictor_count)
                    / residual_dof as f64
            }),
            interpolates: vec![false; dim],
            factor: Some(factor),
        }
    }

    fn solve_minimum_norm(&self, factor: &QrFactor, lags: usize) -> Result<Solution> {
        let mut solution = self.solve_ridge(factor, lags, 0.0)?;
        solution.estimator = VarEstimator::MinimumNorm;
        let (terms, dim) = (self.fixed_count(), self.dim());
        // The minimum-norm solution would distribute an exact univariate recurrence over the noisy series.
        for index in 0..dim {
            let (factor, predictor_count) =
                (QrFactor::new(&self.columns(&[index], lags), TOLERANCE), terms + lags);
            if factor.is_dependent(predictor_count) && factor.rank(predictor_count) + 2 <= self.len() - lags {
                solution.interpolates[index] = false;
                let row_count = solution.coefficients.nrows();
                let equation = &mut solution.coefficients.as_mut_slice()[index * row_count..][..row_count];
                equation.fill(0.0);
                for (term, &value) in factor.regress(predictor_count, predictor_count).iter().enumerate() {
                    equation[if term < terms { term } else { terms + (term - terms) * dim + index }] = value;
                }
            }
        }
        Ok(solution)
    }

    /// Solves the ridge regression by the SVD of the detrended, standardised lags. The rows of `factor` after
    /// the fixed terms stand in for the detrended rows of the data, because they have the same Gram matrix.
    fn solve_ridge(&self, factor: &QrFactor, lags: usize, penalty: f64) -> Result<Solution> {
        let (rows, terms, dim) = ((self.len() - lags) as f64, self.fixed_count(), self.dim());
        let (lag_count, first_target) = (lags * dim, terms + lags * dim);
        // The first row keeps the matrix from being empty.
        let basis: Vec<usize> =
            (terms..first_target + dim).filter(|&row| row == terms || !factor.is_dependent(row)).collect();
        let weights = Vec::from_fn(lag_count, |index| {
            let compute_rms =
                |first_row| (factor.residual_product(terms + index, terms + index, first_row) / rows).sqrt();
            let std_dev = compute_rms(terms);
            if std_dev > TOLERANCE + DEPENDENCE_TOLERANCE * compute_rms(0) { std_dev.recip() } else { 0.0 }
        });
        let lagged = tabulate(basis.len(), lag_count, &|i, j| factor.at(basis[i], terms + j) * weights[j]);
        let targets = tabulate(basis.len(), dim, &|i, j| factor.at(basis[i], first_target + j));

        let Svd { u, values: mut gains, v_transposed } =
            Svd::new(lagged.clone(), true, true).ok_or(Error::Undefined {
                quantity: "the fit",
                reason: "its matrix factorisation did not converge",
            })?;
        let cutoff = DEPENDENCE_TOLERANCE * gains.iter().copied().fold(0.0, f64::max);
        let mut residual_dof = rows - factor.rank(terms) as f64;
        for gain in &mut gains {
            let value = *gain;
            *gain = if value > cutoff { value / (value * value + penalty * rows) } else { 0.0 };
            // The trace of 2H - H², for the hat matrix H: the degrees of freedom lost from the residuals.
            residual_dof -= *gain * value * (2.0 - *gain * value);
        }
        let projected = multiply(&tabulate(gains.len(), basis.len(), &|i, j| gains[i] * u[(j, i)]), &targets);
        let slopes = multiply_transposed(&v_transposed, &projected);
        let fitted = multiply(&lagged, &slopes);
        let residuals = tabulate(basis.len(), dim, &|i, j| targets[(i, j)] - fitted[(i, j)]);
        let cross_products = multiply_transposed(&residuals, &residuals);

        let mut coefficients = tabulate(first_target, dim, &|i, j| match i.checked_sub(terms) {
            Some(index) => slopes[(index, j)] * weights[index],
            None => factor.at(i, first_target + j),
        });
        for equation in coefficients.as_mut_slice().chunks_exact_mut(first_target) {
            let (fixed, slopes) = equation.split_at_mut(terms);
            for (row, value) in fixed.iter_mut().enumerate() {
                *value -= dot_long(&factor.row(row)[terms..], slopes);
            }
            factor.solve(fixed);
        }
        let interpolates = penalty == 0.0 || residual_dof < 1e-6;
        let weight = if interpolates { 0.0 } else { residual_dof.recip() };
        Ok(Solution {
            estimator: VarEstimator::Ridge(penalty),
            coefficients,
            covariance: tabulate(dim, dim, &|i, j| cross_products[(i, j)] * weight),
            interpolates: vec![interpolates; dim],
            factor: None,
        })
    }
}

/// Returns the normalised columns of the row-major `rows`, and their scales.
fn normalise_columns(rows: &[f64], width: usize, centred: bool) -> (Vec<Vec<f64>>, Vec<Scale>) {
    let mut columns = split_columns(rows, width);
    let scales: Vec<Scale> = columns.iter().map(|values| Scale::from_values(values, centred)).collect();
    for (values, scale) in columns.iter_mut().zip(&scales) {
        values.iter_mut().for_each(|value| *value = scale.normalise(*value));
    }
    (columns, scales)
}
