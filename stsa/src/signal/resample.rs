//! Windowed-sinc resampling.

use std::f64::consts::PI;
use std::sync::LazyLock;

use fearless_simd::{f64x8, prelude::*};

const TAPS: usize = 16;
const PHASES: usize = 512;
/// Positions count in phases, with this many bits after the point.
const FRACTION_BITS: u32 = 32;

#[repr(align(64))]
struct Weights([f64; TAPS]);

/// Blackman-windowed sinc weights, for each fraction of a sample.
static INTERPOLATORS: LazyLock<Vec<Weights>> = LazyLock::new(|| {
    let weight = |phase: usize, tap: usize| {
        let angle = PI * (tap as f64 - (TAPS / 2 - 1) as f64 - phase as f64 / PHASES as f64);
        let cosine = (angle / (TAPS / 2) as f64).cos();
        if angle == 0.0 { 1.0 } else { angle.sin() / angle * (0.34 + 0.5 * cosine + 0.16 * cosine * cosine) }
    };
    (0..PHASES).map(|phase| Weights(std::array::from_fn(|tap| weight(phase, tap)))).collect()
});

/// Interpolates `window` into `target` at position `first` and every `1 + dilation` samples after it. Entries
/// whose taps lie outside `window` are unchanged.
#[inline(always)]
pub(super) fn resample<S: Simd>(simd: S, window: &[f64], first: f64, dilation: f64, target: &mut [f64]) {
    let to_fixed_point = |samples: f64| (samples * ((PHASES as u64) << FRACTION_BITS) as f64) as i64;
    // The whole samples stay out of the fixed point, which a long window would overflow.
    let mut first_tap = first as isize - (TAPS / 2 - 1) as isize;
    let (mut position, step) =
        (to_fixed_point(first.fract()) + (1 << (FRACTION_BITS - 1)), to_fixed_point(dilation));
    let interpolators = &INTERPOLATORS[..PHASES];
    for values in target.chunks_mut(8) {
        let (mut products, mut outside) = ([f64x8::splat(simd, 0.0); 8], 0_u8);
        for (lane, product) in products.iter_mut().enumerate() {
            let phases = (position >> FRACTION_BITS) as isize;
            let start = (first_tap + (phases >> PHASES.ilog2())) as usize;
            let weights = &interpolators[phases as usize % PHASES].0;
            match window.get(start..).and_then(<[f64]>::first_chunk::<TAPS>) {
                Some(taps) => {
                    let half = |offset: usize| {
                        f64x8::from_slice(simd, &taps[offset..offset + 8])
                            * f64x8::from_slice(simd, &weights[offset..offset + 8])
                    };
                    *product = half(0) + half(8);
                }
                None => outside |= 1 << lane,
            }
            (first_tap, position) = (first_tap + 1, position + step);
        }
        let sums = sum_each_vector(products);
        if values.len() == 8 && outside == 0 {
            sums.store_slice(values);
        } else {
            (0..values.len())
                .filter(|lane| outside >> lane & 1 == 0)
                .for_each(|lane| values[lane] = sums[lane]);
        }
    }
}

/// The sum of each vector's lanes.
#[inline(always)]
fn sum_each_vector<S: Simd>([a, b, c, d, e, f, g, h]: [f64x8<S>; 8]) -> f64x8<S> {
    #[inline(always)]
    fn add_pairs<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a.unzip_low(b) + a.unzip_high(b)
    }
    add_pairs(add_pairs(add_pairs(a, b), add_pairs(c, d)), add_pairs(add_pairs(e, f), add_pairs(g, h)))
}
