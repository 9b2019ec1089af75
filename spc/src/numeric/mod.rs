//! Numerical building blocks: vector operations, quadrature, root finding and special functions.

pub(crate) mod gram_schmidt;
pub(crate) mod kernels;
pub(crate) mod quadrature;
pub(crate) mod real;
pub(crate) mod root;
pub(crate) mod simd;
pub(crate) mod sort;
pub(crate) mod special;

use crate::numeric::simd::dispatch_simd;

/// The low bits of a sum with this offset hold the other term, rounded to an integer.
pub(crate) const INTEGER_OFFSET: f64 = (1u64 << 52) as f64;

/// Returns the dot product of `a` and `b` over the shorter length, in eight partial sums that the compiler
/// vectorises.
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let ((a_blocks, a_remainder), (b_blocks, b_remainder)) =
        (a[..len].as_chunks::<8>(), b[..len].as_chunks::<8>());
    let remainder_sum: f64 = a_remainder.iter().zip(b_remainder).map(|(a, b)| a * b).sum();
    if a_blocks.is_empty() {
        return remainder_sum;
    }
    let mut sums = [0.0; 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + remainder_sum
}

/// Runs `operation` compiled for the detected SIMD level, so that its loops auto-vectorise. Mark the closure
/// `#[inline(always)]`.
#[inline(always)]
pub(crate) fn with_simd<T>(operation: impl FnOnce() -> T) -> T {
    dispatch_simd!(_simd => operation())
}

#[inline(always)]
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(sum, value)| *sum += factor * value);
}
