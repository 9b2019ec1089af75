//! Johansen's reduced-rank regression of the differences on the lagged levels, from one QR factor.
//!
//! The factor's columns form three blocks: the *short-run* terms (unrestricted deterministic terms,
//! regressors and lagged differences), the *long-run* terms (lagged levels, then any restricted term), and
//! the differences. With `B` for its block of long-run rows and difference columns, and `D` for its last
//! diagonal block, each singular value `s` of `B D⁻¹` gives the squared canonical correlation
//! `s² / (1 + s²)`.

use crate::error::{Error, Result, require_at_most, require_observations};
use crate::numeric::lag_polynomial::apply_lag_polynomial;
use crate::numeric::least_squares::QrFactor;
use crate::numeric::matrix::{Matrix, Svd, copy_block, multiply, multiply_transposed, tabulate, transpose};
use crate::numeric::sort::sort_indices;
use crate::var::cointegration::deterministic::Deterministic;
use crate::var::design::{Design, MAX_COEFFICIENTS, Solution, TOLERANCE};
use crate::var::options::VarEstimator;

pub(super) struct ReducedRankRegression {
    factor: QrFactor,
    lags: usize,
    restricted_count: usize,
    short_run_count: usize,
    long_run_count: usize,
    pub row_count: usize,
    pub dropped_regressors: Vec<usize>,
    /// `B D⁻¹`.
    whitened: Matrix,
}

/// The maximum-likelihood estimates at one rank, in normalised units.
pub(super) struct ReducedRankEstimate {
    /// A column per relation, with a row per long-run term.
    pub vectors: Matrix,
    /// A column per relation, with a row per series.
    pub loadings: Matrix,
    /// The equivalent VAR in levels.
    pub levels: Solution,
    /// The log-determinant of the residuals' cross-product matrix.
    pub log_determinant: f64,
}

impl ReducedRankRegression {
    /// Factorises the model with `lags` lagged differences.
    pub fn new(design: &Design, lags: usize, deterministic: Deterministic) -> Result<Self> {
        let (dim, len, restricted_count) = (design.dim(), design.len(), deterministic.restricted_count());
        require_at_most("lags times series", MAX_COEFFICIENTS, lags.saturating_add(1).saturating_mul(dim))?;
        let short_run_count = design.fixed_count() - restricted_count + lags * dim;
        let long_run_count = dim + restricted_count;
        // The residuals' covariance has full rank only with one residual degree of freedom per series.
        let min_len = lags + 1 + short_run_count + long_run_count + dim;
        let dropped_terms =
            if lags + 1 < len { design.find_dependent_fixed_terms(lags + 1) } else { Vec::new() };
        let dropped_regressors: Vec<usize> =
            dropped_terms.iter().filter_map(|term| term.checked_sub(design.trend.terms())).collect();
        require_observations(min_len - dropped_regressors.len(), len)?;

        let differences: Vec<Vec<f64>> =
            design.series.iter().map(|values| apply_lag_polynomial(values, 1, &[1.0])).collect();
        let mut columns: Vec<&[f64]> =
            design.fixed_columns.iter().map(|column| &column[lags + 1..]).collect();
        // A column of zeros has a zero row in the factor, and so a zero coefficient.
        let zeros = vec![0.0; if dropped_regressors.is_empty() { 0 } else { len - 1 - lags }];
        dropped_regressors.iter().for_each(|index| columns[design.trend.terms() + index] = &zeros);
        let unrestricted_count = design.trend.terms() - restricted_count;
        let restricted = (restricted_count == 1).then(|| columns.remove(unrestricted_count));
        for lag in 1..lags + 1 {
            differences.iter().for_each(|values| columns.push(&values[lags - lag..len - 1 - lag]));
        }
        design.series.iter().for_each(|values| columns.push(&values[lags..len - 1]));
        columns.extend(restricted);
        differences.iter().for_each(|values| columns.push(&values[lags..]));
        let factor = QrFactor::new(&columns, 2.0 * TOLERANCE);
        let (first_lag, first_target) = (short_run_count - lags * dim, short_run_count + long_run_count);
        let mut series_columns = (first_lag..short_run_count + dim).chain(first_target..first_target + dim);
        if let Some(position) = series_columns.position(|column| factor.is_dependent(column)) {
            return Err(Error::CollinearSeries { index: position % dim });
        }
        if restricted_count == 1 && factor.is_dependent(first_target - 1) {
            let reason = "the restricted term is collinear with the lagged series";
            return Err(Error::Undefined { quantity: "cointegration", reason });
        }

        let mut whitened = tabulate(long_run_count, dim, &|_, _| 0.0);
        for index in 0..long_run_count * dim {
            let (i, j) = (index / dim, index % dim);
            let explained: f64 =
                (0..j).map(|k| whitened[(i, k)] * factor.at(first_target + k, first_target + j)).sum();
            whitened[(i, j)] = (factor.at(short_run_count + i, first_target + j) - explained)
                / factor.at(first_target + j, first_target + j);
        }
        let row_count = len - 1 - lags;
        Ok(Self {
            factor,
            lags,
            restricted_count,
            short_run_count,
            long_run_count,
            row_count,
            dropped_regressors,
            whitened,
        })
    }

    /// Returns the squared singular values in descending order, and the left singular vectors if
    /// `needs_vectors`; otherwise an empty matrix.
    pub fn decompose(&self, needs_vectors: bool) -> Result<(Vec<f64>, Matrix)> {
        let Svd { u, values, .. } =
            Svd::new(self.whitened.clone(), needs_vectors, false).ok_or(Error::Undefined {
                quantity: "cointegration",
                reason: "its matrix factorisation did not converge",
            })?;
        let mut order = sort_indices(&values);
        order.reverse();
        let squares = order.iter().map(|&index| values[index] * values[index]).collect();
        Ok((squares, tabulate(u.nrows(), u.ncols(), &|i, j| u[(i, order[j])])))
    }

    /// Returns the trace and maximum-eigenvalue statistics of `rank`, given the `squares` from
    /// [`decompose`](Self::decompose).
    pub fn compute_statistics(&self, squares: &[f64], rank: usize) -> [f64; 2] {
        let compute_term = |square: &f64| self.row_count as f64 * square.ln_1p();
        [squares[rank..].iter().map(compute_term).sum(), compute_term(&squares[rank])]
    }

    /// Returns the estimates with `rank` cointegrating relations.
    pub fn estimate(&self, design: &Design, rank: usize) -> Result<ReducedRankEstimate> {
        let Self { ref factor, short_run_count, long_run_count, .. } = *self;
        let (dim, first_target) = (design.dim(), short_run_count + long_run_count);
        let (squares, directions) = self.decompose(true)?;
        let directions = copy_block(&directions, 0..long_run_count, 0..rank);
        let long_run =
            tabulate(long_run_count, dim, &|i, j| factor.at(short_run_count + i, first_target + j));
        let loadings = multiply_transposed(&long_run, &directions);
        let projected = multiply(&directions, &transpose(&loadings));
        let unexplained = tabulate(long_run_count, dim, &|i, j| long_run[(i, j)] - projected[(i, j)]);
        let unexplained_products = multiply_transposed(&unexplained, &unexplained);
        let covariance = tabulate(dim, dim, &|a, b| {
            let full_rank_product = factor.residual_product(first_target + a, first_target + b, first_target);
            (unexplained_products[(a, b)] + full_rank_product) / self.row_count as f64
        });

        // With the long-run rows projected on the relations, back substitution gives every coefficient.
        let mut targets = tabulate(first_target, dim, &|i, j| match i.checked_sub(short_run_count) {
            Some(row) => projected[(row, j)],
            None => factor.at(i, first_target + j),
        });
        let mut vectors = tabulate(first_target, rank, &|i, j| {
            i.checked_sub(short_run_count).map_or(0.0, |row| directions[(row, j)])
        });
        for matrix in [&mut targets, &mut vectors] {
            matrix.as_mut_slice().chunks_exact_mut(first_target).for_each(|column| factor.solve(column));
        }
        let full_rank_log_determinant: f64 =
            (first_target..first_target + dim).map(|i| 2.0 * factor.at(i, i).ln()).sum();
        Ok(ReducedRankEstimate {
            vectors: copy_block(&vectors, short_run_count..first_target, 0..rank),
            loadings,
            levels: Solution {
                estimator: VarEstimator::LeastSquares,
                coefficients: self.convert_to_levels(design, &targets),
                covariance,
                interpolates: vec![false; dim],
                factor: None,
            },
            log_determinant: full_rank_log_determinant
                + squares[rank..].iter().map(|square| square.ln_1p()).sum::<f64>(),
        })
    }

    /// Converts error-correction `coefficients`, in the order of the factor's columns, to those of the VAR in
    /// levels: `A₁ = I + Π + Γ₁`, and `Aᵢ = Γᵢ - Γᵢ₋₁`.
    fn convert_to_levels(&self, design: &Design, coefficients: &Matrix) -> Matrix {
        let Self { lags, restricted_count, short_run_count, .. } = *self;
        let (dim, fixed_count) = (design.dim(), design.fixed_count());
        let unrestricted_count = design.trend.terms() - restricted_count;
        tabulate(fixed_count + (lags + 1) * dim, dim, &|row, equation| {
            let at = |row: usize| coefficients[(row, equation)];
            let Some(index) = row.checked_sub(fixed_count) else {
                return match row {
                    _ if row < unrestricted_count => at(row),
                    _ if row < design.trend.terms() => at(short_run_count + dim),
                    _ => at(row - restricted_count),
                };
            };
            let gamma_row = row - restricted_count;
            let gamma = if index < lags * dim { at(gamma_row) } else { 0.0 };
            match index < dim {
                true => gamma + at(short_run_count + index) + f64::from(index == equation),
                false => gamma - at(gamma_row - dim),
            }
        })
    }
}
