//! Vector kernels, and Gaussian elimination of small symmetric matrices.

use fearless_simd::{f64x8, prelude::*};

use crate::numeric::simd::{Real, dispatch_simd};

/// The number of values per block that stays in the L1 cache across many dot products.
pub(crate) const CACHE_BLOCK_LEN: usize = 1024;

/// The number of partial sums in [`dot_long`], which fill the SIMD registers.
const ACCUMULATOR_COUNT: usize = 16;

/// Returns the dot product of `a` and `b` over the length of the shorter one, summed in index order.
#[inline]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = -0.0;
    for index in 0..a.len().min(b.len()) {
        sum += a[index] * b[index];
    }
    sum
}

/// As [`dot`], and faster for long slices. Every instruction set sums in the same order.
#[inline(never)]
pub(crate) fn dot_long(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let (a_blocks, a_rest) = a[..len].as_chunks::<ACCUMULATOR_COUNT>();
    let (b_blocks, b_rest) = b[..len].as_chunks::<ACCUMULATOR_COUNT>();
    if a_blocks.is_empty() {
        return dot(a, b);
    }
    let sums = dispatch_simd!(simd => {
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        for (a, b) in a_blocks.iter().zip(b_blocks) {
            sums[0] += f64x8::from_slice(simd, &a[..8]) * f64x8::from_slice(simd, &b[..8]);
            sums[1] += f64x8::from_slice(simd, &a[8..]) * f64x8::from_slice(simd, &b[8..]);
        }
        (sums[0] + sums[1]).to_array()
    });
    sums.iter().sum::<f64>() + dot(a_rest, b_rest)
}

/// Subtracts `factor` times `direction` from `values`, over the length of the shorter one.
#[inline(never)]
pub(crate) fn subtract_multiple(values: &mut [f64], factor: f64, direction: &[f64]) {
    let len = values.len().min(direction.len());
    let (blocks, rest) = values[..len].as_chunks_mut::<8>();
    let (direction_blocks, direction_rest) = direction[..len].as_chunks::<8>();
    if !blocks.is_empty() {
        dispatch_simd!(simd => {
            for (block, &direction) in blocks.iter_mut().zip(direction_blocks) {
                *block = (f64x8::load_array(simd, *block) - f64x8::load_array(simd, direction) * factor).to_array();
            }
        });
    }
    for (value, component) in rest.iter_mut().zip(direction_rest) {
        *value -= factor * component;
    }
}

/// Applies Gaussian elimination in place to the upper triangle of a symmetric row-major `matrix`. The pivots
/// remain on the diagonal, and are all positive if and only if the matrix is positive definite.
#[inline(always)]
pub(crate) fn eliminate<V: Real>(matrix: &mut [V], size: usize) {
    for pivot in 0..size.saturating_sub(1) {
        let (upper_rows, rest) = matrix.split_at_mut((pivot + 1) * size);
        let pivot_row = &upper_rows[pivot * size..];
        let inverse = pivot_row[pivot].splat_like(1.0) / pivot_row[pivot];
        for (i, row) in (pivot + 1..size).zip(rest.chunks_exact_mut(size)) {
            let factor = pivot_row[i] * inverse;
            for j in i..size {
                row[j] -= factor * pivot_row[j];
            }
        }
    }
}

/// [`eliminate`], compiled once for the callers outside a kernel.
#[inline(never)]
pub(crate) fn eliminate_scalar(matrix: &mut [f64], size: usize) {
    eliminate(matrix, size);
}

/// Solves, in place, with the leading block of a matrix of `size` columns that [`eliminate`] has reduced.
#[inline(never)]
pub(crate) fn solve_eliminated(matrix: &[f64], size: usize, vector: &mut [f64]) {
    solve_eliminated_inline(matrix, size, vector);
}

/// [`solve_eliminated`], for a `size` that is known at compile time.
#[inline(always)]
pub(crate) fn solve_eliminated_inline(matrix: &[f64], size: usize, vector: &mut [f64]) {
    let len = vector.len();
    for i in 0..len {
        let factor = vector[i] * matrix[i * size + i].recip();
        for j in i + 1..len {
            vector[j] -= factor * matrix[i * size + j];
        }
    }
    back_substitute_inline(matrix, size, vector);
}

/// Solves, in place, with the leading upper triangle of a row-major matrix of `size` columns.
/// An unknown whose pivot is zero is set to zero.
#[inline(never)]
pub(crate) fn back_substitute(matrix: &[f64], size: usize, vector: &mut [f64]) {
    back_substitute_inline(matrix, size, vector);
}

#[inline(always)]
fn back_substitute_inline(matrix: &[f64], size: usize, vector: &mut [f64]) {
    for i in (0..vector.len()).rev() {
        let row = &matrix[i * size..][..vector.len()];
        let rest = vector[i] - dot(&row[i + 1..], &vector[i + 1..]);
        vector[i] = if row[i] == 0.0 { 0.0 } else { rest * row[i].recip() };
    }
}
