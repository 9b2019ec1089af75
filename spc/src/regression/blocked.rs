//! Least squares on a time series whose zero drifts, validated on contiguous folds.

use nalgebra::{DMatrix, DVector};

use crate::error::{Result, check_in_range, check_length, check_max_count, check_min_count};
use crate::numeric::{dot, with_simd};

const MAX_COLUMN_COUNT: usize = 500;
const MAX_FOLD_COUNT: usize = 100;
/// A column is collinear if the columns before it leave less than this fraction of its sum of squares.
const COLLINEARITY_TOLERANCE: f64 = 1e-10;

/// A least-squares fit with one intercept per fold, from [`blocked_fit`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct BlockedFit {
    /// One coefficient per column.
    pub coefficients: Vec<f64>,
    /// The row-major covariance matrix of `coefficients` per unit of `variance`.
    pub unscaled_covariance: Vec<f64>,
    /// The residual variance within the folds.
    pub variance: f64,
    /// The number of complete rows, less the numbers of intercepts and of independent columns.
    pub freedom: usize,
}

/// Regresses `y` on `columns`, with a separate intercept in each of `fold_count` contiguous folds.
///
/// The intercepts absorb a slow drift. The covariance is the classical one plus the delete-one-fold jackknife's, so
/// it also covers autocorrelated errors and a relation that varies between folds. Rows with a NaN are skipped. A
/// constant or collinear column gets a coefficient of 0 and a very large variance.
///
/// ```
/// let load: Vec<f64> = (0..80).map(|row| f64::from(row * row % 7)).collect();
/// let y: Vec<f64> = (0..80).map(|row| 3.0 * load[row] + (row / 20) as f64).collect();
/// assert!((spc::blocked_fit(&[&load], &y, 4)?.coefficients[0] - 3.0).abs() < 1e-9);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, `fold_count` is outside 1 to 100, there are over 500 columns, or a value is infinite or
/// too large to square.
pub fn blocked_fit(columns: &[&[f64]], y: &[f64], fold_count: usize) -> Result<BlockedFit> {
    validate_dimensions(columns, &[y], fold_count)?;
    let size = columns.len();
    let (folds, row_freedom) = compute_cross_products(columns, &[y], fold_count)?;
    let total: DMatrix<f64> = folds.iter().map(|fold| &fold.products).sum();
    let solution = solve_normal_equations(&total);
    let squares: f64 = folds.iter().map(|fold| fold.squares[0]).sum();
    let freedom = row_freedom.saturating_sub(solution.rank);
    let explained = solution.coefficients.dot(&total.columns(size, 1));
    let variance = (squares - explained).max(f64::EPSILON * squares) / freedom.max(1) as f64;

    let mut covariance = solution.inverse;
    if fold_count > 1 && variance > 0.0 {
        for fold in &folds {
            let shift =
                solve_normal_equations(&(&total - &fold.products)).coefficients - &solution.coefficients;
            covariance += &shift * shift.transpose() * ((1.0 - 1.0 / fold_count as f64) / variance);
        }
    }
    check_in_range("a sum of squares", covariance.sum() + solution.coefficients.sum())?;
    Ok(BlockedFit {
        coefficients: solution.coefficients.as_slice().to_vec(),
        unscaled_covariance: covariance.as_slice().to_vec(),
        variance,
        freedom,
    })
}

/// Selects the `columns` that predict `responses`, by forward selection under blocked cross-validation.
///
/// Returns indices into `columns`, starting with the first `required_count`, which are always selected. Each further
/// column is the one that most reduces the held-out squared error, summed over the responses in relative terms. It
/// is added only if that reduction exceeds its standard error across the folds. Folds and gaps are as in
/// [`blocked_fit`].
///
/// ```
/// let x: Vec<f64> = (0..80).map(|row| f64::from(row * row % 11)).collect();
/// let [unrelated, square] = [(0..80).map(|row| f64::from(row % 3)).collect::<Vec<_>>(), x.iter().map(|x| x * x).collect()];
/// let y: Vec<f64> = (0..80).map(|row| x[row] + 0.5 * square[row] + (row as f64).powi(2).sin()).collect();
/// assert_eq!(spc::select_columns(&[&x, &unrelated, &square], &[&y], 1, 8)?, [0, 2]);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// As for [`blocked_fit`], and if `fold_count` is under 2 or `required_count` exceeds the number of columns.
pub fn select_columns(
    columns: &[&[f64]],
    responses: &[&[f64]],
    required_count: usize,
    fold_count: usize,
) -> Result<Vec<usize>> {
    check_min_count("folds", 2, fold_count)?;
    check_max_count("required_count", columns.len(), required_count)?;
    validate_dimensions(columns, responses, fold_count)?;
    let impute = |y: &&[f64]| impute_gaps(&columns[..required_count], y, fold_count);
    let imputed: Vec<Option<Vec<f64>>> = responses.iter().map(impute).collect::<Result<_>>()?;
    let responses: Vec<&[f64]> =
        imputed.iter().zip(responses).map(|(new, old)| new.as_deref().unwrap_or(old)).collect();
    let (folds, _) = compute_cross_products(columns, &responses, fold_count)?;
    let total: DMatrix<f64> = folds.iter().map(|fold| &fold.products).sum();
    let mut splits: Vec<Split> = folds.into_iter().map(|test| Split::new(&total, test)).collect();

    let mut selected: Vec<usize> = (0..required_count).collect();
    for &index in &selected {
        splits.iter_mut().for_each(|split| split.eliminate_column(index));
    }
    loop {
        let errors: DVector<f64> = splits.iter().map(|split| &split.test.squares).sum();
        let score_column = |index: usize| {
            let reductions: crate::Moments =
                splits.iter().map(|split| split.compute_relative_reduction(index, &errors)).collect();
            let (mean, variance) = (reductions.mean().ok()?, reductions.variance().ok()?);
            (mean > (variance / fold_count as f64).sqrt().max(COLLINEARITY_TOLERANCE))
                .then_some((index, mean))
        };
        let scores = (0..columns.len()).filter(|index| !selected.contains(index)).filter_map(score_column);
        let Some((best, _)) = scores.max_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(selected) };
        splits.iter_mut().for_each(|split| split.eliminate_column(best));
        selected.push(best);
    }
}

fn validate_dimensions(columns: &[&[f64]], responses: &[&[f64]], fold_count: usize) -> Result<()> {
    check_min_count("folds", 1, fold_count)?;
    check_min_count("responses", 1, responses.len())?;
    check_max_count("fold_count", MAX_FOLD_COUNT, fold_count)?;
    check_max_count("the number of columns", MAX_COLUMN_COUNT, columns.len())?;
    let row_count = responses[0].len();
    columns
        .iter()
        .chain(responses)
        .try_for_each(|column| check_length("values in each column", row_count, column.len()))
}

/// Returns the residuals of `y` on `columns` with each gap set to its fold's mean, or `None` if `y` has no gap.
fn impute_gaps(columns: &[&[f64]], y: &[f64], fold_count: usize) -> Result<Option<Vec<f64>>> {
    if !dot(y, y).is_nan() {
        return Ok(None);
    }
    let mut residuals = y.to_vec();
    for (column, coefficient) in columns.iter().zip(blocked_fit(columns, y, fold_count)?.coefficients) {
        residuals.iter_mut().zip(*column).for_each(|(residual, x)| *residual -= coefficient * x);
    }
    for fold in 0..fold_count {
        let values = &mut residuals[fold * y.len() / fold_count..(fold + 1) * y.len() / fold_count];
        let mean = crate::Moments::of(values).mean().unwrap_or(0.0);
        values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = mean);
    }
    Ok(Some(residuals))
}

/// Sums of products about one fold's means.
struct Fold {
    /// Each column (matrix row) times each column and then each response (matrix column).
    products: DMatrix<f64>,
    /// Each response's sum of squares.
    squares: DVector<f64>,
}

/// Returns the folds, and the number of complete rows less one per non-empty fold.
fn compute_cross_products(
    columns: &[&[f64]],
    responses: &[&[f64]],
    fold_count: usize,
) -> Result<(Vec<Fold>, usize)> {
    let (row_count, size) = (responses[0].len(), columns.len());
    let (mut folds, mut freedom) = (Vec::new(), 0);
    let mut centred = vec![Vec::new(); size + 1];
    for index in 0..fold_count {
        let rows = index * row_count / fold_count..(index + 1) * row_count / fold_count;
        let has_gap = |column: &&[f64]| dot(&column[rows.clone()], &column[rows.clone()]).is_nan();
        let with_gaps: Vec<&[f64]> = columns.iter().chain(&responses[..1]).copied().filter(has_gap).collect();
        let complete_rows: Option<Vec<usize>> = (!with_gaps.is_empty()).then(|| {
            rows.clone().filter(|&row| with_gaps.iter().all(|column| !column[row].is_nan())).collect()
        });
        let centre_into = |target: &mut Vec<f64>, column: &[f64]| {
            target.clear();
            match &complete_rows {
                Some(complete_rows) => target.extend(complete_rows.iter().map(|&row| column[row])),
                None => target.extend_from_slice(&column[rows.clone()]),
            }
            let mean = crate::Moments::of(target).mean().unwrap_or(0.0);
            target.iter_mut().for_each(|value| *value -= mean);
        };
        let mut fold = Fold {
            products: DMatrix::zeros(size, size + responses.len()),
            squares: DVector::zeros(responses.len()),
        };
        for (position, column) in columns.iter().chain(responses).enumerate() {
            let slot = position.min(size);
            centre_into(&mut centred[slot], column);
            for other in 0..=slot {
                let product = with_simd(
                    #[inline(always)]
                    || dot(&centred[other], &centred[slot]),
                );
                if other == size {
                    fold.squares[position - size] = product;
                } else {
                    fold.products[(other, position)] = product;
                }
                if position < size {
                    fold.products[(position, other)] = product;
                }
            }
        }
        check_in_range("a sum of squares", fold.products.sum() + fold.squares.sum())?;
        freedom += centred[size].len().saturating_sub(1);
        folds.push(fold);
    }
    Ok((folds, freedom))
}

struct Solution {
    coefficients: DVector<f64>,
    inverse: DMatrix<f64>,
    rank: usize,
}

/// Solves `products`, which is `[X'X X'y]`, by symmetric Gaussian elimination.
fn solve_normal_equations(products: &DMatrix<f64>) -> Solution {
    let size = products.nrows();
    let (mut reduced, mut weights) = (products.clone(), DMatrix::<f64>::identity(size, size));
    let mut solution =
        Solution { coefficients: DVector::zeros(size), inverse: DMatrix::zeros(size, size), rank: 0 };
    for index in 0..size {
        let (pivot, direction) = (reduced[(index, index)], weights.column(index).into_owned());
        let min_pivot = COLLINEARITY_TOLERANCE
            * if products[(index, index)] > 0.0 { products[(index, index)] } else { 1.0 };
        let is_independent = pivot > min_pivot || (pivot > 0.0 && pivot == products[(index, index)]);
        solution.inverse.ger(
            if is_independent { pivot } else { min_pivot }.recip(),
            &direction,
            &direction,
            1.0,
        );
        if is_independent {
            solution.rank += 1;
            solution.coefficients.axpy(reduced[(index, size)] / pivot, &direction, 1.0);
            let factors = reduced.column(index) / pivot;
            weights.ger(-1.0, &direction, &factors, 1.0);
            let pivot_row = reduced.row(index).transpose();
            reduced.ger(-1.0, &factors, &pivot_row, 1.0);
        }
    }
    solution
}

/// One held-out fold and its training rows, after regressing on the selected columns with the training coefficients.
struct Split {
    training: DMatrix<f64>,
    test: Fold,
    min_pivots: DVector<f64>,
}

impl Split {
    fn new(total: &DMatrix<f64>, test: Fold) -> Self {
        let min_pivots =
            DVector::from_fn(total.nrows(), |index, _| COLLINEARITY_TOLERANCE * total[(index, index)]);
        Self { training: total - &test.products, test, min_pivots }
    }

    /// Returns the decrease in the held-out squared error of `response` if column `index` is added.
    fn compute_reduction(&self, index: usize, response: usize) -> f64 {
        let (pivot, position) = (self.training[(index, index)], self.training.nrows() + response);
        let slope =
            if pivot > self.min_pivots[index] { self.training[(index, position)] / pivot } else { 0.0 };
        slope * (2.0 * self.test.products[(index, position)] - slope * self.test.products[(index, index)])
    }

    fn compute_relative_reduction(&self, index: usize, errors: &DVector<f64>) -> f64 {
        let responses = (0..errors.len()).filter(|&response| errors[response] > 0.0);
        responses.map(|response| self.compute_reduction(index, response) / errors[response]).sum()
    }

    fn eliminate_column(&mut self, index: usize) {
        let pivot = self.training[(index, index)];
        if pivot <= self.min_pivots[index] {
            return;
        }
        for response in 0..self.test.squares.len() {
            self.test.squares[response] -= self.compute_reduction(index, response);
        }
        let slopes = self.training.row(index).transpose() / pivot;
        let column_slopes = slopes.rows(0, self.training.nrows()).into_owned();
        self.training.ger(-pivot, &column_slopes, &slopes, 1.0);
        let test_column = self.test.products.column(index).into_owned();
        self.test.products.ger(-1.0, &test_column, &slopes, 1.0);
        let test_row = self.test.products.row(index).transpose();
        self.test.products.ger(-1.0, &column_slopes, &test_row, 1.0);
    }
}
