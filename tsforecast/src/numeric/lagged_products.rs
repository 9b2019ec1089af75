//! The dot products of a series with its own lags: directly for few lags, and by FFT for many.
//!
//! A correlation needs no ordered spectrum, so the transform here omits the bit-reversal permutation. Unlike
//! an FFT library's, it gives the same bits on every processor and adds almost nothing to the compile time.

use std::f64::consts::PI;

use fearless_simd::{f64x4, prelude::*};

use crate::numeric::linear_algebra::{CACHE_BLOCK_LEN, dot_long};
use crate::numeric::simd::dispatch_simd;

/// Direct sums are faster than the FFT up to this many lags, or this many products in all.
const MAX_DIRECT_LAGS: usize = 32;
const MAX_DIRECT_PRODUCTS: usize = 50_000;
/// The minimum number of values per transformed block, which amortises the overhead of each pass.
const MIN_BLOCK_LEN: usize = 256;

/// Returns the dot products of `values` with itself at lags 0 to `lags`.
pub(crate) fn compute_lagged_products(values: &[f64], lags: usize) -> Vec<f64> {
    if lags > MAX_DIRECT_LAGS && lags.saturating_mul(values.len()) > MAX_DIRECT_PRODUCTS {
        return correlate_blocks(values, lags);
    }
    let mut products = vec![0.0; lags + 1];
    for (index, block) in values.chunks(CACHE_BLOCK_LEN).enumerate() {
        for (start, product) in (index * CACHE_BLOCK_LEN..values.len()).zip(&mut products) {
            *product += dot_long(block, &values[start..]);
        }
    }
    products
}

/// Sums the cross-spectra of each zero-padded block with itself and its successor, in `O(n log lags)` time.
/// The first half of the blocks are the real parts of the transforms, and the second half the imaginary parts.
fn correlate_blocks(values: &[f64], lags: usize) -> Vec<f64> {
    let block_len = lags.max(MIN_BLOCK_LEN).next_power_of_two();
    let (len, block_count) = (2 * block_len, values.len().div_ceil(block_len));
    let (half_count, twiddles) = (block_count.div_ceil(2), compute_twiddles(len));
    let transform_blocks = |indices: [usize; 2], output: &mut Signal| {
        for (part, index) in [&mut output.re, &mut output.im].into_iter().zip(indices) {
            let block =
                &values[values.len().min(index * block_len)..values.len().min((index + 1) * block_len)];
            part[..block.len()].copy_from_slice(block);
            part[block.len()..].fill(0.0);
        }
        output.transform(&twiddles, false);
    };
    let (mut sum, mut current, mut next) = (Signal::new(len), Signal::new(len), Signal::new(len));
    transform_blocks([0, half_count], &mut current);
    for index in 1..half_count + 1 {
        if index < block_count {
            transform_blocks([index, half_count + index], &mut next);
        }
        // A delay of one block negates the odd frequencies, which are the second half in bit-reversed order.
        for (start, sign) in [(0, 1.0), (block_len, -1.0)] {
            let [a_re, a_im, b_re, b_im] =
                [&current.re, &current.im, &next.re, &next.im].map(|part| &part[start..][..block_len]);
            let (sum_re, sum_im) = (&mut sum.re[start..][..block_len], &mut sum.im[start..][..block_len]);
            for k in 0..block_len {
                sum_re[k] += a_re[k] * (a_re[k] + sign * b_re[k]) + a_im[k] * (a_im[k] + sign * b_im[k]);
                sum_im[k] += sign * (a_re[k] * b_im[k] - a_im[k] * b_re[k]);
            }
        }
        std::mem::swap(&mut current, &mut next);
    }
    sum.transform(&twiddles, true);
    sum.re[..lags + 1].iter().map(|value| value * (len as f64).recip()).collect()
}

/// Complex values, with their real and imaginary parts apart.
struct Signal {
    re: Vec<f64>,
    im: Vec<f64>,
}

/// Returns `exp(-iπ j / half)` at index `half + j`, for each power of two `half` below `len` and `j < half`.
fn compute_twiddles(len: usize) -> Signal {
    let Signal { mut re, mut im } = Signal::new(len);
    re[1] = 1.0;
    for half in (1..len.ilog2()).map(|power| 1 << power) {
        let (sine, cosine) = (-PI / half as f64).sin_cos();
        for index in half / 2..half {
            (re[2 * index], re[2 * index + 1]) = (re[index], re[index] * cosine - im[index] * sine);
            (im[2 * index], im[2 * index + 1]) = (im[index], re[index] * sine + im[index] * cosine);
        }
    }
    Signal { re, im }
}

impl Signal {
    fn new(len: usize) -> Self {
        Self { re: vec![0.0; len], im: vec![0.0; len] }
    }

    /// Applies the radix-2 transform, by decimation in frequency, into bit-reversed order. The unscaled
    /// inverse undoes its passes in reverse. The passes run depth first, so that most stay in the cache.
    fn transform(&mut self, twiddles: &Self, is_inverse: bool) {
        let (len, leaf_len) = (self.re.len(), self.re.len().min(CACHE_BLOCK_LEN));
        let (leaf_count, level_count) = (len / leaf_len, len.ilog2() as usize - 1);
        for step in 0..leaf_count * level_count {
            let pass = if is_inverse { leaf_count * level_count - 1 - step } else { step };
            let (start, group_len) = (pass / level_count * leaf_len, len >> (pass % level_count));
            let span = group_len.max(leaf_len);
            if start.is_multiple_of(span) {
                let (re, im) = (&mut self.re[start..start + span], &mut self.im[start..start + span]);
                match group_len {
                    4 => transform_groups_of_four(re, im, is_inverse),
                    _ => apply_butterflies(re, im, twiddles, group_len / 2, is_inverse),
                }
            }
        }
    }
}

/// Combines the values that are `half` apart in each group of `2 half`. `half` is a multiple of 4.
fn apply_butterflies(re: &mut [f64], im: &mut [f64], twiddles: &Signal, half: usize, is_inverse: bool) {
    let ((re, _), (im, _), count) = (re.as_chunks_mut::<4>(), im.as_chunks_mut::<4>(), half / 4);
    let [cosines, sines] = [&twiddles.re, &twiddles.im].map(|part| &part[half..].as_chunks::<4>().0[..count]);
    dispatch_simd!(simd => {
        for start in (0..re.len()).step_by(2 * count) {
            let (low_re, high_re) = re[start..][..2 * count].split_at_mut(count);
            let (low_im, high_im) = im[start..][..2 * count].split_at_mut(count);
            for k in 0..count {
                let (cosine, sine) = (f64x4::load_array(simd, cosines[k]), f64x4::load_array(simd, sines[k]));
                let (a_re, a_im) = (f64x4::load_array(simd, low_re[k]), f64x4::load_array(simd, low_im[k]));
                let (mut b_re, mut b_im) = (f64x4::load_array(simd, high_re[k]), f64x4::load_array(simd, high_im[k]));
                if is_inverse {
                    (b_re, b_im) = (b_re * cosine + b_im * sine, b_im * cosine - b_re * sine);
                }
                (low_re[k], low_im[k]) = ((a_re + b_re).to_array(), (a_im + b_im).to_array());
                (b_re, b_im) = (a_re - b_re, a_im - b_im);
                if !is_inverse {
                    (b_re, b_im) = (b_re * cosine - b_im * sine, b_im * cosine + b_re * sine);
                }
                (high_re[k], high_im[k]) = (b_re.to_array(), b_im.to_array());
            }
        }
    });
}

/// Applies the last two passes, whose twiddle factors are 1 and `-i`.
fn transform_groups_of_four(re: &mut [f64], im: &mut [f64], is_inverse: bool) {
    for (re, im) in re.as_chunks_mut::<4>().0.iter_mut().zip(im.as_chunks_mut::<4>().0) {
        let combine_neighbours = |[a, b, c, d]: [f64; 4]| [a + b, a - b, c + d, c - d];
        let combine_halves = |[a, b, c, d]: [f64; 4]| [a + c, b + d, a - c, b - d];
        if is_inverse {
            let ([a, b, c, d], [e, f, g, h]) = (combine_neighbours(*re), combine_neighbours(*im));
            (*re, *im) = (combine_halves([a, b, c, -h]), combine_halves([e, f, g, d]));
        } else {
            let ([a, b, c, d], [e, f, g, h]) = (combine_halves(*re), combine_halves(*im));
            (*re, *im) = (combine_neighbours([a, b, c, h]), combine_neighbours([e, f, g, -d]));
        }
    }
}
