//! The mean and covariance of several variables, stored as a Cholesky whitening transform.

use std::borrow::Cow;

use fearless_simd::{f64x8, prelude::*};

use crate::error::{
    Error, Result, check_finite, check_in_range, check_length, check_min_count, check_positive, require,
};
use crate::numeric::dot;
use crate::numeric::real::Real;
use crate::numeric::simd::dispatch_simd;

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "(Vec<f64>, Vec<Vec<f64>>)"))]
pub(crate) struct Whitening(
    /// The mean.
    Vec<f64>,
    /// The inverse of the covariance's Cholesky factor; row `j` has `j + 1` entries.
    Vec<Vec<f64>>,
);

impl TryFrom<(Vec<f64>, Vec<Vec<f64>>)> for Whitening {
    type Error = Error;

    fn try_from((mean, rows): (Vec<f64>, Vec<Vec<f64>>)) -> Result<Self> {
        check_min_count("variables", 1, mean.len())?;
        check_length("rows of weights", mean.len(), rows.len())?;
        for (index, row) in rows.iter().enumerate() {
            check_length("weights", index + 1, row.len())?;
            check_finite("a mean", mean[index])?;
            check_finite("a weight", row.iter().sum())?;
            check_positive("a diagonal weight", row[index])?;
        }
        Ok(Self(mean, rows))
    }
}

impl Whitening {
    /// Factorises a row-major `covariance`. The error names the first collinear variable.
    pub fn new(mean: Vec<f64>, covariance: &[f64]) -> Result<Self> {
        const MIN_RESIDUAL_VARIANCE_FRACTION: f64 = 1e-12;
        let dim = mean.len();
        check_length("covariances", dim * dim, covariance.len())?;
        let mut rows: Vec<Vec<f64>> = Vec::with_capacity(dim);
        for (index, covariances) in covariance.chunks(dim).enumerate() {
            let variance = check_in_range("a variable's variance", covariances[index])?;
            require(variance >= 0.0, "a variance", variance, "a number of at least 0")?;
            let (mut row, mut residual_variance) = (vec![0.0; index + 1], variance);
            row[index] = 1.0;
            for (other, earlier) in rows.iter().enumerate() {
                let (entry, transposed_entry) = (covariances[other], covariance[other * dim + index]);
                let tolerance = 1e-9 * variance.sqrt() * covariance[other * dim + other].sqrt();
                require(
                    (entry - transposed_entry).abs() <= tolerance,
                    "a covariance",
                    entry,
                    "a finite, symmetric matrix",
                )?;
                let projection = dot(earlier, covariances);
                residual_variance -= projection * projection;
                row.iter_mut().zip(earlier).for_each(|(weight, earlier)| *weight -= projection * earlier);
            }
            if residual_variance <= MIN_RESIDUAL_VARIANCE_FRACTION * variance {
                return Err(Error::Collinear { index });
            }
            rows.push(row.iter().map(|weight| weight / residual_variance.sqrt()).collect());
        }
        Self::try_from((mean, rows))
    }

    /// As `new`, for a caller's `mean` and row-major `covariance` of `dim` variables, with its column count if known.
    pub fn from_parameters(
        dim: usize,
        mean: &[f64],
        (covariance, column_count): (Cow<'_, [f64]>, Option<usize>),
    ) -> Result<Self> {
        check_length("means", dim, mean.len())?;
        check_length("columns", dim, column_count.unwrap_or(dim))?;
        Self::new(mean.to_vec(), &covariance)
    }

    /// Fits the complete rows of `table`, and also returns their count.
    pub fn fit(table: &[f64], dim: usize) -> Result<(Self, usize)> {
        let mut complete = Vec::with_capacity(table.len() / dim);
        for (index, row) in table.chunks(dim).enumerate() {
            if is_complete(row, index)? {
                complete.push(row);
            }
        }
        let (mean, covariance) = compute_covariance(&complete, dim)?;
        Ok((Self::new(mean, &covariance)?, complete.len()))
    }

    /// The logarithm of the covariance's determinant.
    pub fn compute_log_determinant(&self) -> f64 {
        self.1.iter().enumerate().map(|(index, weights)| -2.0 * weights[index].ln()).sum()
    }

    pub fn mean(&self) -> &[f64] {
        &self.0
    }

    /// The squared Mahalanobis distance of a row from the mean.
    #[inline]
    pub fn compute_distance(&self, row: &[f64]) -> f64 {
        self.1.iter().fold(0.0, |total, weights| total + self.compute_score(weights, row).powi(2))
    }

    /// The squared Mahalanobis norm of `deviations` from the mean.
    #[inline(always)]
    pub fn compute_norm<R: Real>(&self, deviations: &[R], zero: R) -> R {
        let mut total = zero;
        for weights in &self.1 {
            let mut score = zero;
            for (&weight, &deviation) in weights.iter().zip(deviations) {
                score = score + deviation * weight;
            }
            total = total + score * score;
        }
        total
    }

    #[inline(always)]
    fn compute_score(&self, weights: &[f64], row: &[f64]) -> f64 {
        let terms = weights.iter().zip(row).zip(&self.0);
        terms.fold(0.0, |sum, ((weight, value), mean)| sum + (value - mean) * weight)
    }

    /// [`Self::compute_distance`] for each row of a table, eight at a time.
    pub fn compute_distances(&self, table: &[f64]) -> Vec<f64> {
        let dim = self.0.len();
        let mut distances = Vec::with_capacity(table.len() / dim);
        let blocks = table.chunks_exact(8 * dim);
        let remainder = blocks.remainder().chunks(dim);
        dispatch_simd!(simd => {
            let zero = f64x8::splat(simd, 0.0);
            let mut columns = vec![zero; dim];
            for block in blocks {
                for (variable, (column, &mean)) in columns.iter_mut().zip(&self.0).enumerate() {
                    *column = f64x8::from_fn(simd, #[inline(always)] |lane| block[lane * dim + variable]) - mean;
                }
                distances.extend(self.compute_norm(&columns, zero).to_array());
            }
        });
        distances.extend(remainder.map(|row| self.compute_distance(row)));
        distances
    }

    /// For each variable, its entry of `S⁻¹ (row - mean)` and of the diagonal of `S⁻¹`.
    pub fn compute_gradient(&self, row: &[f64]) -> Vec<(f64, f64)> {
        let mut entries = vec![(0.0, 0.0); row.len()];
        for weights in &self.1 {
            let score = self.compute_score(weights, row);
            for ((slope, precision), weight) in entries.iter_mut().zip(weights) {
                *slope += weight * score;
                *precision += weight * weight;
            }
        }
        entries
    }
}

/// Returns the mean and the row-major covariance of `complete`, whose rows have `dim` finite values each.
pub(crate) fn compute_covariance(complete: &[&[f64]], dim: usize) -> Result<(Vec<f64>, Vec<f64>)> {
    const BLOCK_LENGTH: usize = 128;
    let count = complete.len();
    check_min_count("complete rows", dim + 1, count)?;
    let origin = complete[0];
    let mut offset = vec![0.0; dim];
    for row in complete {
        offset
            .iter_mut()
            .zip(row.iter().zip(origin))
            .for_each(|(sum, (value, origin))| *sum += value - origin);
    }
    offset.iter_mut().for_each(|sum| *sum /= count as f64);

    let (mut covariance, mut columns) = (vec![0.0; dim * dim], vec![[0.0; BLOCK_LENGTH]; dim]);
    dispatch_simd!(_simd => for block in complete.chunks(BLOCK_LENGTH) {
        for (i, column) in columns.iter_mut().enumerate() {
            let (origin, offset) = (origin[i], offset[i]);
            for (value, row) in column.iter_mut().zip(block) {
                *value = row[i] - origin - offset;
            }
        }
        for (i, column) in columns.iter().enumerate() {
            for j in 0..=i {
                covariance[i * dim + j] += dot(&column[..block.len()], &columns[j]) / (count - 1) as f64;
                covariance[j * dim + i] = covariance[i * dim + j];
            }
        }
    });
    let underflows = |i: usize| {
        covariance[i * dim + i] < f64::MIN_POSITIVE && complete.iter().any(|row| row[i] != origin[i])
    };
    if let Some(i) = (0..dim).find(|&i| underflows(i)) {
        return Err(Error::OutOfRange { name: "a variable's variance", value: covariance[i * dim + i] });
    }
    Ok((origin.iter().zip(offset).map(|(origin, offset)| origin + offset).collect(), covariance))
}

/// Whether row `index` has no gap; an infinite value is an error.
#[inline]
pub(crate) fn is_complete(row: &[f64], index: usize) -> Result<bool> {
    if row.iter().fold(true, |all, value| all & value.is_finite()) {
        return Ok(true);
    }
    row.iter()
        .find(|value| value.is_infinite())
        .map_or(Ok(false), |&value| Err(Error::NonFinite { what: "a value in row", index, value }))
}
