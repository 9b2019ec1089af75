//! Helpers for the SIMD kernels. All kernels use eight lanes and sum them in a fixed order, so their results
//! are the same on every instruction set.

use fearless_simd::{f64x8, i64x8, mask64x8, prelude::*};

/// Returns the highest SIMD level that the processor supports and no `disable_dispatch_*` cfg excludes.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn detect_level() -> fearless_simd::Level {
    fearless_simd::dispatch!(fearless_simd::Level::new(), simd => fearless_simd::Simd::level(simd))
}

/// Evaluates `$body` with `$simd` bound to the token of the detected level. Unlike `fearless_simd::dispatch!`,
/// it compiles no SSE4.2 copy: floating-point kernels use the SSE2 copy on such a processor.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_simd {
    (@run $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
    ($simd:pat => $body:expr) => {{
        let level = $crate::numeric::simd::detect_level();
        if let Some(token) = level.as_avx512() {
            $crate::numeric::simd::dispatch_simd!(@run token, $simd => $body)
        } else if let Some(token) = level.as_avx2() {
            $crate::numeric::simd::dispatch_simd!(@run token, $simd => $body)
        } else {
            let token = level.as_sse2().expect("every x86-64 processor has SSE2");
            $crate::numeric::simd::dispatch_simd!(@run token, $simd => $body)
        }
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch_simd {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use dispatch_simd;

/// Calls `visit` on each vector of eight values. The last vector starts with NaN as padding.
#[inline(always)]
pub(crate) fn for_each<S: Simd>(simd: S, values: &[f64], mut visit: impl FnMut(f64x8<S>)) {
    let (chunks, remainder) = values.as_chunks::<8>();
    for chunk in chunks {
        visit(f64x8::from_slice(simd, chunk));
    }
    if !remainder.is_empty() {
        visit(load_padded(simd, values, remainder.len()));
    }
}

/// Calls `visit` on each vector of `values[1..]` and the vector of their predecessors. The last pair
/// starts with NaN as padding.
#[inline(always)]
pub(crate) fn for_each_pair<S: Simd>(simd: S, values: &[f64], mut visit: impl FnMut(f64x8<S>, f64x8<S>)) {
    let Some(last) = values.len().checked_sub(1) else { return };
    let ((later, later_remainder), (earlier, _)) =
        (values[1..].as_chunks::<8>(), values[..last].as_chunks::<8>());
    for (later, earlier) in later.iter().zip(earlier) {
        visit(f64x8::from_slice(simd, later), f64x8::from_slice(simd, earlier));
    }
    let count = later_remainder.len();
    visit(load_padded(simd, &values[1..], count), load_padded(simd, &values[..last], count));
}

/// Calls `visit` with the position of each value that is at most `low` or at least `high`.
pub(crate) fn for_each_outside(values: &[f64], low: f64, high: f64, visit: &mut dyn FnMut(usize)) {
    dispatch_simd!(simd => {
        let (low, high) = (f64x8::splat(simd, low), f64x8::splat(simd, high));
        let (blocks, remainder) = values.as_chunks::<64>();
        for block_index in 0..blocks.len() + 1 {
            // The constant length of a whole block lets its loop unroll.
            let outside_mask = match blocks.get(block_index) {
                Some(block) => mask_outside(simd, block, low, high),
                None => mask_outside(simd, remainder, low, high),
            };
            for offset in set_bits(outside_mask) {
                visit(64 * block_index + offset);
            }
        }
    });
}

/// Returns a bit for each of up to 64 `values` that is at most `low` or at least `high`.
#[inline(always)]
fn mask_outside<S: Simd>(simd: S, values: &[f64], low: f64x8<S>, high: f64x8<S>) -> u64 {
    let (mut mask, mut start) = (0, 0);
    for_each(
        simd,
        values,
        #[inline(always)]
        |x| {
            let padding = (start + 8usize).saturating_sub(values.len());
            mask |= (x.simd_le(low) | x.simd_ge(high)).to_bitmask() >> padding << start;
            start += 8;
        },
    );
    mask
}

/// Loads the last `count` of `values`, fewer than eight, preceded by NaN.
#[inline(always)]
fn load_padded<S: Simd>(simd: S, values: &[f64], count: usize) -> f64x8<S> {
    // Setting every bit of a lane makes it NaN.
    const PADDING: [i64; 16] = [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];
    let mut lanes = [0.0; 8];
    let last = values.last_chunk().unwrap_or_else(|| {
        lanes[8 - count..].copy_from_slice(values);
        &lanes
    });
    (f64x8::load_array_ref(simd, last).bitcast::<i64x8<S>>()
        | i64x8::from_slice(simd, &PADDING[count..][..8]))
    .bitcast()
}

/// Returns `values` where `mask` is true and 0 elsewhere. Unlike a selection, this is one instruction.
#[inline(always)]
pub(crate) fn zero_unless<S: Simd>(mask: mask64x8<S>, values: f64x8<S>) -> f64x8<S> {
    (values.bitcast::<i64x8<S>>() & mask.to_vector()).bitcast()
}

#[inline(always)]
pub(crate) fn sum_lanes<S: Simd>(lanes: f64x8<S>) -> f64 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}

/// The positions of a word's set bits, from the lowest.
#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}
