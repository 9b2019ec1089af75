//! The moving average.

use fearless_simd::{f64x8, prelude::*};

use crate::error::{Result, check_all_finite, require};
use crate::simd::dispatch_simd;

/// The mean of each value and its neighbours within `half_width`, of which those near the ends have fewer.
///
/// It uses prefix sums, so its error is relative to the largest of those.
///
/// ```
/// assert_eq!(stsa::signal::moving_average(&[0.0, 3.0, 6.0, 0.0], 1)?, [1.5, 3.0, 3.0, 3.0]);
/// # Ok::<(), stsa::Error>(())
/// ```
///
/// # Errors
/// When a value or a total of some is not finite.
pub fn moving_average(values: &[f64], half_width: usize) -> Result<Vec<f64>> {
    dispatch_simd!(simd => {
        let (count, prefix_sums) = (values.len(), compute_prefix_sums(simd, values));
        let half_width = half_width.min(count);
        let at_edge = |index: usize| {
            let (start, end) = (index.saturating_sub(half_width), (index + half_width + 1).min(count));
            (prefix_sums[end] - prefix_sums[start]) / (end - start) as f64
        };
        let mut means = vec![0.0; count];
        let (ends, inverse_length) = (prefix_sums.get(2 * half_width + 1..).unwrap_or_default(), ((2 * half_width + 1) as f64).recip());
        for ((mean, start), end) in means[half_width..].iter_mut().zip(&prefix_sums).zip(ends) {
            *mean = (end - start) * inverse_length;
        }
        for index in (0..half_width).chain(half_width + ends.len()..count) {
            means[index] = at_edge(index);
        }
        if means.iter().fold(false, |any, mean| any | !mean.is_finite()) {
            check_all_finite(values.iter().copied())?;
            require(false, "a total of the values", f64::INFINITY, "a finite number")?;
        }
        Ok(means)
    })
}

/// Returns the `values.len() + 1` prefix sums of `values`, starting at 0.
#[inline(always)]
fn compute_prefix_sums<S: Simd>(simd: S, values: &[f64]) -> Vec<f64> {
    let mut prefix_sums = vec![0.0; values.len() + 1];
    let ((chunks, remainder), (chunk_sums, remainder_sums)) =
        (values.as_chunks::<8>(), prefix_sums[1..].as_chunks_mut::<8>());
    let (zero, mut carry) = (f64x8::splat(simd, 0.0), 0.0);
    for (chunk, prefix_sums) in chunks.iter().zip(chunk_sums) {
        let mut partial_sums = f64x8::from_slice(simd, chunk);
        partial_sums += zero.slide::<7>(partial_sums);
        partial_sums += zero.slide::<6>(partial_sums);
        partial_sums += zero.slide::<4>(partial_sums);
        (partial_sums + carry).store_slice(prefix_sums);
        carry += partial_sums[7];
    }
    for (value, total) in remainder.iter().zip(remainder_sums) {
        carry += value;
        *total = carry;
    }
    prefix_sums
}
