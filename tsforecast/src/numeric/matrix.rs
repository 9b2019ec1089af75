//! Dense matrix operations. All of nalgebra's arithmetic goes through these functions, because it is
//! instantiated again for each combination of view types.

use std::ops::Range;

use nalgebra::Complex;

use crate::numeric::linear_algebra::{dot, eliminate_scalar, solve_eliminated, subtract_multiple};

pub(crate) type Matrix = nalgebra::DMatrix<f64>;

/// Returns the matrix whose entry `(i, j)` is `entry(i, j)`.
#[inline(never)]
pub(crate) fn tabulate(row_count: usize, column_count: usize, entry: &dyn Fn(usize, usize) -> f64) -> Matrix {
    let mut values = Vec::with_capacity(row_count * column_count);
    for j in 0..column_count {
        for i in 0..row_count {
            values.push(entry(i, j));
        }
    }
    Matrix::from_vec(row_count, column_count, values)
}

pub(crate) fn transpose(matrix: &Matrix) -> Matrix {
    tabulate(matrix.ncols(), matrix.nrows(), &|i, j| matrix[(j, i)])
}

pub(crate) fn copy_block(matrix: &Matrix, rows: Range<usize>, columns: Range<usize>) -> Matrix {
    tabulate(rows.len(), columns.len(), &|i, j| matrix[(rows.start + i, columns.start + j)])
}

/// Returns `a b`.
#[inline(never)]
pub(crate) fn multiply(a: &Matrix, b: &Matrix) -> Matrix {
    a * b
}

/// Returns `aᵀ b`.
pub(crate) fn multiply_transposed(a: &Matrix, b: &Matrix) -> Matrix {
    multiply(&transpose(a), b)
}

/// Returns `matrix⁻¹ right_side`, or `None` if the symmetric `matrix` is not positive definite.
pub(crate) fn solve_positive_definite(mut matrix: Matrix, mut right_side: Matrix) -> Option<Matrix> {
    let (size, values) = (matrix.nrows(), matrix.as_mut_slice());
    eliminate_scalar(values, size);
    if !(0..size).all(|i| values[i * size + i] > 0.0) {
        return None;
    }
    for column in right_side.as_mut_slice().chunks_exact_mut(size.max(1)) {
        solve_eliminated(values, size, column);
    }
    Some(right_side)
}

/// Returns the lower Cholesky factor of a positive semidefinite `covariance`, with a zero column for each
/// variable that depends linearly on earlier ones.
pub(crate) fn factorise_semidefinite(covariance: &Matrix) -> Matrix {
    let size = covariance.nrows();
    let mut lower = tabulate(size, size, &|i, j| if i < j { 0.0 } else { covariance[(i, j)] });
    for j in 0..size {
        let (column, later_columns) = lower.as_mut_slice()[j * size..].split_at_mut(size);
        if column[j] <= 1e-13 * covariance[(j, j)] {
            column.fill(0.0);
            continue;
        }
        let std_dev = column[j].sqrt();
        column.iter_mut().for_each(|value| *value /= std_dev);
        for (k, later_column) in (j + 1..size).zip(later_columns.chunks_exact_mut(size)) {
            subtract_multiple(&mut later_column[k..], column[k], &column[k..]);
        }
    }
    lower
}

/// A thin singular value decomposition, in no particular order. A factor that was not requested is empty.
pub(crate) struct Svd {
    pub u: Matrix,
    pub values: Vec<f64>,
    pub v_transposed: Matrix,
}

impl Svd {
    /// Returns `None` if the iteration does not converge. `matrix` must not be empty.
    pub fn new(matrix: Matrix, needs_u: bool, needs_v: bool) -> Option<Self> {
        let max_iterations = 100 * (matrix.nrows() + matrix.ncols());
        let svd = matrix.try_svd_unordered(needs_u, needs_v, 5.0 * f64::EPSILON, max_iterations)?;
        let values = svd.singular_values.data.into();
        Some(Self { u: svd.u.unwrap_or_default(), values, v_transposed: svd.v_t.unwrap_or_default() })
    }
}

/// Returns the eigenvalues of a `companion` matrix, or `None` if the QR iteration does not converge.
pub(crate) fn compute_eigenvalues(mut companion: Matrix) -> Option<Vec<Complex<f64>>> {
    /// nalgebra's iteration has no exceptional shifts, so it can stall on a repeated eigenvalue. Each attempt
    /// starts from another basis, with a tolerance of this many times the machine epsilon.
    const TOLERANCES: [f64; 4] = [2.0, 8.0, 64.0, 1024.0];
    let size = companion.nrows();
    // The convergence test is relative to the diagonal, so the diagonal is shifted away from zero.
    let shift = 1.0 + dot(companion.as_slice(), companion.as_slice()).sqrt();
    for (attempt, tolerance) in TOLERANCES.iter().enumerate() {
        // The iteration stalls on a cyclic permutation. A Householder similarity transform removes that
        // structure. Each round reflects the columns, and transposes.
        let weight = 2.0 / (size * (size + 1 + 2 * attempt)) as f64;
        let normal = tabulate(size, 1, &|i, _| (weight * (i + 1 + attempt) as f64).sqrt());
        for _ in 0..2 {
            let projections = multiply_transposed(&normal, &companion);
            companion = tabulate(size, size, &|j, i| companion[(i, j)] - 2.0 * normal[i] * projections[j]);
        }
        let shifted = tabulate(size, size, &|i, j| companion[(i, j)] + if i == j { shift } else { 0.0 });
        if let Some(schur) = shifted.try_schur(tolerance * f64::EPSILON, 200 * size) {
            let mut values = extract_eigenvalues(&schur.unpack().1);
            values.iter_mut().for_each(|value| value.re -= shift);
            return values.iter().all(|value| value.norm_sqr().is_finite()).then_some(values);
        }
    }
    None
}

/// Returns the eigenvalues of a real Schur form. At a double eigenvalue, rounding can leave a 2 by 2 block with
/// real eigenvalues, for which nalgebra's `complex_eigenvalues` returns NaN.
fn extract_eigenvalues(schur: &Matrix) -> Vec<Complex<f64>> {
    let mut values = Vec::with_capacity(schur.nrows());
    while values.len() < schur.nrows() {
        let (i, j) = (values.len(), values.len() + 1);
        if j == schur.nrows() || schur[(j, i)] == 0.0 {
            values.push(Complex::new(schur[(i, i)], 0.0));
            continue;
        }
        let (mean, half_difference) =
            (0.5 * (schur[(i, i)] + schur[(j, j)]), 0.5 * (schur[(i, i)] - schur[(j, j)]));
        let discriminant = half_difference * half_difference + schur[(i, j)] * schur[(j, i)];
        let offset = Complex::new(discriminant.max(0.0).sqrt(), (-discriminant).max(0.0).sqrt());
        values.extend_from_slice(&[offset + mean, -offset + mean]);
    }
    values
}
