//! A QR factorisation that solves every nested least-squares problem on a list of columns.

use crate::numeric::linear_algebra::{CACHE_BLOCK_LEN, back_substitute, dot_long, subtract_multiple};

/// A column is linearly dependent if its residual on earlier columns has at most this fraction of its norm.
pub(crate) const DEPENDENCE_TOLERANCE: f64 = 1e-10;
/// The error of the normal equations is inversely proportional to the smallest ratio of a column's residual
/// to its total sum of squares. Below this ratio, Gram-Schmidt replaces the Cholesky factorisation.
const MIN_CHOLESKY_PIVOT_RATIO: f64 = 1e-5;
/// The number of rows that [`compress_rows`] takes at a time, so that all their columns stay in the cache.
const ROW_BLOCK_LEN: usize = 256;

/// The `R` of a QR factorisation. The row of a column that depends on earlier ones is zero.
#[derive(Clone, Debug)]
pub(crate) struct QrFactor {
    width: usize,
    upper: Vec<f64>,
}

impl QrFactor {
    /// Factorises `columns` of equal length, whose values have errors of about `rounding_error`.
    pub fn new(columns: &[&[f64]], rounding_error: f64) -> Self {
        let width = columns.len();
        let min_norm = rounding_error * (columns.first().map_or(0, |column| column.len()) as f64).sqrt();
        let upper = factorise_cholesky(columns, min_norm).unwrap_or_else(|| {
            let is_tall = columns[0].len() > 4 * width.max(ROW_BLOCK_LEN);
            factorise_gram_schmidt(
                if is_tall { compress_rows(columns) } else { columns.concat() },
                width,
                min_norm,
            )
        });
        Self { width, upper }
    }

    /// As [`new`](Self::new), for `values` that hold columns of `row_count` values in sequence.
    pub fn from_column_major(values: &[f64], row_count: usize, rounding_error: f64) -> Self {
        Self::new(&values.chunks_exact(row_count).collect::<Vec<_>>(), rounding_error)
    }

    #[inline]
    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.upper[row * self.width + column]
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.upper[row * self.width..][..self.width]
    }

    pub fn is_dependent(&self, column: usize) -> bool {
        self.at(column, column) == 0.0
    }

    /// Returns the rank of the first `predictor_count` columns.
    pub fn rank(&self, predictor_count: usize) -> usize {
        (0..predictor_count).filter(|&column| !self.is_dependent(column)).count()
    }

    /// Returns the coefficients of column `target` on the first `predictor_count` columns; zero for dependent
    /// ones.
    pub fn regress(&self, target: usize, predictor_count: usize) -> Vec<f64> {
        let mut coefficients: Vec<f64> = (0..predictor_count).map(|row| self.at(row, target)).collect();
        self.solve(&mut coefficients);
        coefficients
    }

    /// Returns the dot product of the residuals of columns `a` and `b` on the first `predictor_count`
    /// columns.
    pub fn residual_product(&self, a: usize, b: usize, predictor_count: usize) -> f64 {
        (predictor_count..a.min(b) + 1).map(|row| self.at(row, a) * self.at(row, b)).sum()
    }

    /// Replaces `vector` by `R⁻¹ vector`, using the leading block of `R`.
    pub fn solve(&self, vector: &mut [f64]) {
        back_substitute(&self.upper, self.width, vector);
    }

    /// Replaces `vector` by `R⁻ᵀ vector`, which maps a row of the columns to their orthonormal basis.
    #[inline]
    pub fn solve_transposed(&self, vector: &mut [f64]) {
        for j in 0..vector.len() {
            let rest = vector[j] - (0..j).map(|i| self.at(i, j) * vector[i]).sum::<f64>();
            vector[j] = if self.is_dependent(j) { 0.0 } else { rest / self.at(j, j) };
        }
    }

    /// As [`solve_transposed`](Self::solve_transposed), by rows of `R`, which is faster for a long `vector`
    /// with leading zeros.
    pub fn solve_transposed_sparse(&self, vector: &mut [f64]) {
        for i in 0..vector.len() {
            let (head, tail) = vector.split_at_mut(i + 1);
            if head[i] != 0.0 {
                head[i] = if self.is_dependent(i) { 0.0 } else { head[i] / self.at(i, i) };
                subtract_multiple(tail, head[i], &self.upper[i * self.width + i + 1..]);
            }
        }
    }
}

/// Returns the Cholesky factor of the columns' Gram matrix, or `None` if it would be inaccurate.
fn factorise_cholesky(columns: &[&[f64]], min_norm: f64) -> Option<Vec<f64>> {
    let width = columns.len();
    // Lags of one series are overlapping slices. The dot product of two of them differs from that of the
    // slices shifted by one step only in its first and last terms.
    let shifted_column: Vec<Option<usize>> = (0..width)
        .map(|j| {
            let second = columns[j].get(1)?;
            (0..j).rfind(|&i| std::ptr::eq(second, &columns[i][0]))
        })
        .collect();
    let mut upper = vec![0.0; width * width];
    let shifted_from = |i: usize, j: usize| shifted_column[i].zip(shifted_column[j]);
    let row_count = columns[0].len();
    for start in (0..row_count).step_by(CACHE_BLOCK_LEN) {
        let block = start..row_count.min(start + CACHE_BLOCK_LEN);
        for i in 0..width {
            for j in (i..width).filter(|&j| shifted_from(i, j).is_none()) {
                upper[i * width + j] += dot_long(&columns[i][block.clone()], &columns[j][block.clone()]);
            }
        }
    }
    let mut max_squared_norms = vec![0.0_f64; width];
    for i in 0..width {
        for j in i..width {
            if let Some((a, b)) = shifted_from(i, j) {
                upper[i * width + j] = upper[a.min(b) * width + a.max(b)] + columns[i][0] * columns[j][0]
                    - columns[a][row_count - 1] * columns[b][row_count - 1];
            }
        }
        max_squared_norms[i] =
            upper[i * width + i].max(shifted_column[i].map_or(0.0, |a| max_squared_norms[a]));
    }
    for pivot in 0..width {
        let (upper_rows, rest) = upper.split_at_mut((pivot + 1) * width);
        let pivot_row = &mut upper_rows[pivot * width..];
        if pivot_row[pivot] <= (MIN_CHOLESKY_PIVOT_RATIO * max_squared_norms[pivot]).max(min_norm * min_norm)
        {
            return None;
        }
        let inverse = pivot_row[pivot].sqrt().recip();
        pivot_row[pivot..].iter_mut().for_each(|value| *value *= inverse);
        for (i, row) in (pivot + 1..width).zip(rest.chunks_exact_mut(width)) {
            subtract_multiple(&mut row[i..], pivot_row[i], &pivot_row[i..]);
        }
    }
    Some(upper)
}

/// Returns column-major square columns with the same Gram matrix as `columns`: their triangular factor, which
/// Householder reflections update with one block of rows at a time.
fn compress_rows(columns: &[&[f64]]) -> Vec<f64> {
    /// A smaller squared norm is far below rounding, and its reciprocal could overflow.
    const MIN_SQUARED_NORM: f64 = 1e-280;
    let (width, row_count) = (columns.len(), columns[0].len());
    let (mut factor, mut block) = (vec![0.0; width * width], Vec::with_capacity(width * ROW_BLOCK_LEN));
    for start in (0..row_count).step_by(ROW_BLOCK_LEN) {
        let len = ROW_BLOCK_LEN.min(row_count - start);
        block.clear();
        columns.iter().for_each(|column| block.extend_from_slice(&column[start..start + len]));
        for j in 0..width {
            let (column, later_columns) = block[j * len..].split_at_mut(len);
            let (diagonal, squared_norm): (f64, _) = (factor[j * width + j], dot_long(column, column));
            if squared_norm < MIN_SQUARED_NORM {
                continue;
            }
            // The reflection's normal is `head` followed by `column`. The row is negated to keep its pivot
            // positive.
            let norm = (diagonal * diagonal + squared_norm).sqrt();
            let (head, inverse) = (diagonal + norm, (norm * (diagonal + norm)).recip());
            factor[j * width + j] = norm;
            for (k, later_column) in (j + 1..width).zip(later_columns.chunks_exact_mut(len)) {
                let projection = (head * factor[k * width + j] + dot_long(column, later_column)) * inverse;
                factor[k * width + j] = projection * head - factor[k * width + j];
                subtract_multiple(later_column, projection, column);
            }
        }
    }
    factor
}

/// Modified Gram-Schmidt on `width` column-major `columns`. It is backward stable for least squares when the
/// targets are among the columns.
fn factorise_gram_schmidt(mut columns: Vec<f64>, width: usize, min_norm: f64) -> Vec<f64> {
    let (row_count, mut rank) = (columns.len() / width, 0);
    let mut upper = vec![0.0; width * width];
    for j in 0..width {
        let (basis, rest) = columns.split_at_mut(j * row_count);
        let residual = &mut rest[..row_count];
        let tolerance = min_norm + DEPENDENCE_TOLERANCE * dot_long(residual, residual).sqrt();
        for i in 0..j {
            if upper[i * width + i] != 0.0 {
                let direction = &basis[i * row_count..][..row_count];
                upper[i * width + j] = dot_long(direction, residual);
                subtract_multiple(residual, upper[i * width + j], direction);
            }
        }
        let norm = dot_long(residual, residual).sqrt();
        if rank < row_count && norm > tolerance {
            (upper[j * width + j], rank) = (norm, rank + 1);
            residual.iter_mut().for_each(|value| *value /= norm);
        }
    }
    upper
}
