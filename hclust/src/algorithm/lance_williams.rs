//! The Lance-Williams formulas: a merged cluster's keys from those of its two children.

use fearless_simd::prelude::*;

use crate::input::scale::power_of_two_towards;
use crate::method::Method;
use crate::storage::simd::{Lanes, Vector, dispatch_simd, iter_part_offsets};

/// The coefficients of the formulas for one merge.
#[derive(Clone, Copy)]
pub(crate) struct LanceWilliams {
    key: f64,
    sizes: [f64; 2],
    weights: [f64; 2],
    /// Whether a weighted mean has to be divided by the sum of `weights`.
    needs_division: bool,
}

impl LanceWilliams {
    #[inline(always)]
    pub fn new(method: Method, key: f64, [first, second]: [f64; 2]) -> Self {
        let weights = match method {
            Method::Single | Method::Complete | Method::Ward => [0.0; 2],
            _ => [method.weight_of_second(second, first), method.weight_of_second(first, second)],
        };
        Self { key, sizes: [first, second], weights, needs_division: false }
    }

    /// As [`new`](Self::new), but average linkage divides last, as SciPy does. That is slower, and keeps equal
    /// means of integers equal.
    #[inline(always)]
    pub fn preserving_ties(method: Method, key: f64, sizes: [f64; 2]) -> Self {
        if method != Method::Average {
            return Self::new(method, key, sizes);
        }
        // Scaling by a power of two is exact, and keeps the weighted sum from overflowing.
        let factor = power_of_two_towards(sizes[0] + sizes[1], -1);
        Self { key, sizes, weights: [sizes[0] * factor, sizes[1] * factor], needs_division: true }
    }

    /// Returns the merged cluster's keys to clusters of `size`, whose keys to the children are `a` and `b`.
    #[inline(always)]
    pub fn keys<S: Simd, V: Vector<S>>(&self, method: Method, a: V, b: V, size: V) -> V {
        let Self { key, sizes, weights, needs_division } = *self;
        // The clamps preserve exact ties and reducibility under rounding.
        match method {
            Method::Single => a.min(b),
            Method::Complete => a.max(b),
            Method::Average | Method::Weighted => {
                let sum = a * weights[0] + b * weights[1];
                let mean = if needs_division { sum / (weights[0] + weights[1]) } else { sum };
                mean.max(a.min(b)).min(a.max(b))
            }
            Method::Ward => {
                let sum = (size + sizes[0]) * a + (size + sizes[1]) * b - size * key;
                (sum / (size + (sizes[0] + sizes[1]))).max(a.min(b))
            }
            Method::Centroid | Method::Median => {
                a * weights[0] + b * weights[1] - weights[0] * weights[1] * key
            }
        }
    }

    /// Overwrites `first` with the keys of its merge with `second`, to clusters of `sizes`.
    #[inline(always)]
    pub fn combine<S: Simd>(
        self,
        simd: S,
        method: Method,
        first: &mut [Lanes],
        second: &[Lanes],
        sizes: &[Lanes],
    ) {
        for ((first, second), size) in first.iter_mut().zip(second).zip(sizes) {
            for offset in iter_part_offsets::<S>() {
                let (a, b): (S::f64s, _) = (first.load_part(simd, offset), second.load_part(simd, offset));
                first.store_part(offset, self.keys(method, a, b, size.load_part(simd, offset)));
            }
        }
    }
}

/// For each of `merges`, overwrites the first of the two rows of `cells` at the given offsets with the merged
/// cluster's keys to clusters of `sizes`. The updates must come from [`LanceWilliams::new`].
#[inline(never)]
pub(crate) fn merge_rows(
    method: Method,
    cells: &mut [Lanes],
    merges: &[([usize; 2], LanceWilliams)],
    sizes: &[Lanes],
) {
    dispatch_simd!(simd => for &([first, second], update) in merges {
        let [first, second] = cells
            .get_disjoint_mut([first..first + sizes.len(), second..second + sizes.len()])
            .expect("rows do not overlap");
        // A constant `method` hoists the choice of formula out of the loop.
        match method {
            Method::Ward => update.combine(simd, Method::Ward, first, second, sizes),
            Method::Complete => update.combine(simd, Method::Complete, first, second, sizes),
            Method::Centroid | Method::Median => update.combine(simd, Method::Median, first, second, sizes),
            Method::Average | Method::Weighted => {
                LanceWilliams { needs_division: false, ..update }.combine(simd, Method::Average, first, second, sizes);
            }
            Method::Single => unreachable!("single linkage uses a spanning tree"),
        }
    })
}
