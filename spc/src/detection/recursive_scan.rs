//! Runs a recursive statistic, such as an EWMA or a CUSUM, over a slice in vector lanes.
//!
//! A recursion is bound by the latency of its arithmetic, but its dependence on the initial state decays.
//! Eight segments of the series therefore run speculatively, one in each lane, each after a warm-up over the
//! points before it. A segment is accepted only if its state after the warm-up equals, bit for bit, the final
//! state of the previous segment; otherwise it is rescanned sequentially. The signals are therefore exactly
//! those of a monitor.

use fearless_simd::{f64x2, f64x8, i64x8, prelude::*};

use crate::detection::scan::{Detector, push_limit_signals, scan_sequentially};
use crate::numeric::real::Real;
use crate::numeric::simd::dispatch_simd;
use crate::{Signal, Signals};

/// The limit on a standardised point. An infinite reading must signal without turning the state to NaN.
const MAX_Z: f64 = 1e100;

/// A statistic of two numbers, which start at 0 and are updated by each standardised point.
pub(crate) trait Recursion: Copy + Sync {
    /// The number of points after which two runs from different states have usually coalesced.
    fn warm_up_length(&self) -> usize;
    fn update<R: Real>(&self, state: [R; 2], z: R) -> [R; 2];
    /// Returns the lanes beyond the upper limit and beyond the lower limit.
    fn test_limits<R: Real>(&self, state: [R; 2]) -> [R::Mask; 2];
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RecursionState(
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_finite_pair"))]
    pub(crate) [f64; 2],
);

/// A recursion with the centre and scale of its points.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Standardised<C> {
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_finite"))]
    pub centre: f64,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    #[cfg_attr(feature = "serde", serde(rename = "per_sigma"))]
    pub inverse_sigma: f64,
    pub recursion: C,
}

/// The results of eight segments: their states after the warm-up and at the end, and their signals.
#[derive(Default)]
struct SegmentResults {
    warm_up_state: [[f64; 8]; 2],
    final_state: [[f64; 8]; 2],
    /// The offset, the length and the limit masks of each [`Tile`].
    limit_masks: Vec<(usize, usize, [[i64; 8]; 2])>,
}

impl<C: Recursion> Standardised<C> {
    #[inline(always)]
    fn standardise<R: Real>(&self, value: R) -> R {
        (value - self.centre) * self.inverse_sigma
    }

    /// Updates `state` with `value`, and returns the limit masks. A gap leaves the state unchanged and does
    /// not signal.
    #[inline(always)]
    fn advance<R: Real>(&self, state: &mut [R; 2], value: R) -> [R::Mask; 2] {
        let z = self.standardise(value).clamp_min(-MAX_Z).clamp_max(MAX_Z);
        let next = self.recursion.update(*state, z);
        *state = [value.select_if_nan(state[0], next[0]), value.select_if_nan(state[1], next[1])];
        let [upper, lower] = self.recursion.test_limits(next);
        [upper & value.mask_present(), lower & value.mask_present()]
    }

    /// The state after each point.
    pub fn iterate_states(&self, points: Vec<f64>) -> impl Iterator<Item = [f64; 2]> {
        points.into_iter().scan([0.0; 2], |state, point| {
            self.advance(state, point);
            Some(*state)
        })
    }

    /// Runs lane `k` over `values[k * stride..][..warm_up_length + stride]`; both lengths are multiples of 8.
    #[inline(always)]
    fn run_lanes<S: Simd>(
        self,
        simd: S,
        start: [f64; 2],
        values: &[f64],
        stride: usize,
        results: &mut SegmentResults,
    ) {
        let length = values.len() - 7 * stride;
        let (warm_up_length, mut offset) = (length - stride, 0);
        let mut state = [f64x8::splat(simd, 0.0); 2];
        (state[0][0], state[1][0]) = (start[0], start[1]);
        results.limit_masks.clear();
        let mut was_regular = true;
        while offset < length {
            if offset == warm_up_length {
                results.warm_up_state = [state[0].to_array(), state[1].to_array()];
            }
            let end = (offset + 64).min(if offset < warm_up_length { warm_up_length } else { length });
            let pair_count = (end - offset) / 2;
            let mut rows: [&[[f64; 2]]; 8] = [&[]; 8];
            for (lane, row) in rows.iter_mut().enumerate() {
                *row = &values[lane * stride + offset..].as_chunks().0[..pair_count];
            }
            let regular = if was_regular { Some(self.run_tile::<S, true>(simd, state, &rows)) } else { None };
            let tile = match regular {
                Some(tile) if tile.is_regular => tile,
                _ => self.run_tile::<S, false>(simd, state, &rows),
            };
            (state, was_regular) = (tile.state, tile.is_regular);
            results.limit_masks.push((offset, end - offset, tile.limit_masks));
            offset = end;
        }
        results.final_state = [state[0].to_array(), state[1].to_array()];
    }

    /// Runs each lane over its row of up to 64 points. With `ASSUME_REGULAR` it skips the clamps and the tests for
    /// gaps, so the result is valid only if the tile is regular.
    #[inline(always)]
    fn run_tile<S: Simd, const ASSUME_REGULAR: bool>(
        &self,
        simd: S,
        mut state: [f64x8<S>; 2],
        rows: &[&[[f64; 2]]; 8],
    ) -> Tile<S> {
        let (mut bits, mut squares) = ([i64x8::splat(simd, 0); 2], f64x8::splat(simd, 0.0));
        for pair in 0..rows[0].len() {
            for points in load_transposed(simd, rows, pair) {
                let z = self.standardise(points);
                squares = z.mul_add(z, squares);
                let [upper, lower] = if ASSUME_REGULAR {
                    state = self.recursion.update(state, z);
                    self.recursion.test_limits(state)
                } else {
                    self.advance(&mut state, points)
                };
                // A true lane is -1.
                bits = [bits[0] + bits[0] - upper.to_vector(), bits[1] + bits[1] - lower.to_vector()];
            }
        }
        let is_regular = squares.simd_lt(MAX_Z).all_true();
        Tile { state, limit_masks: [bits[0].to_array(), bits[1].to_array()], is_regular }
    }
}

/// The result of a tile of points in each lane.
struct Tile<S: Simd> {
    state: [f64x8<S>; 2],
    /// Each lane's points beyond the upper and the lower limit. Bit 0 is the last point.
    limit_masks: [[i64; 8]; 2],
    /// Whether no point is a gap or close to `MAX_Z`.
    is_regular: bool,
}

/// Returns the first and the second element of pair `index` of each of `rows`.
#[inline(always)]
fn load_transposed<S: Simd>(simd: S, rows: &[&[[f64; 2]]; 8], index: usize) -> [f64x8<S>; 2] {
    let mut pairs = [f64x2::splat(simd, 0.0); 8];
    for (pair, row) in pairs.iter_mut().zip(rows) {
        *pair = f64x2::load_array_ref(simd, &row[index]);
    }
    let [a, b, c, d, e, f, g, h] = pairs;
    let (even, odd) = (a.combine(c).combine(e.combine(g)), b.combine(d).combine(f.combine(h)));
    let (even_swapped, odd_swapped) =
        (even.slide_within_blocks::<1>(even), odd.slide_within_blocks::<1>(odd));
    [even_swapped.slide_within_blocks::<1>(odd), even.slide_within_blocks::<1>(odd_swapped)]
}

impl<C: Recursion> Detector for Standardised<C> {
    type State = RecursionState;

    fn memory_length(&self) -> usize {
        self.recursion.warm_up_length().clamp(8, 1 << 24).next_multiple_of(8)
    }

    #[inline(always)]
    fn step(&self, state: &mut RecursionState, value: f64, index: usize) -> Signals {
        let z = self.standardise(value);
        let [upper, lower] = if z.abs() <= MAX_Z {
            state.0 = self.recursion.update(state.0, z);
            self.recursion.test_limits(state.0)
        } else {
            std::hint::cold_path();
            self.advance(&mut state.0, value)
        };
        Signals::from_limit_flags(index, upper, lower)
    }

    fn scan(
        &self,
        state: &mut RecursionState,
        mut values: &[f64],
        mut first_index: usize,
        signals: &mut Vec<Signal>,
    ) {
        let warm_up_length = self.memory_length();
        let mut results = SegmentResults::default();
        while values.len() >= 3 * warm_up_length + 64 {
            // A stride of an odd number of cache lines maps the lanes to different cache sets.
            let stride =
                8 * ((((values.len() - warm_up_length) / 64).min(4 * warm_up_length.max(256)) - 1) | 1);
            let (block, rest) = values.split_at(warm_up_length + 8 * stride);
            dispatch_simd!(simd => self.run_lanes(simd, state.0, block, stride, &mut results));
            for lane in 0..8 {
                let (start, skipped) = (lane * stride, if lane == 0 { 0 } else { warm_up_length });
                if lane > 0 && results.warm_up_state.map(|part| part[lane]) != state.0 {
                    scan_sequentially(
                        self,
                        state,
                        &block[start + warm_up_length..][..stride],
                        first_index + start + warm_up_length,
                        signals,
                    );
                    continue;
                }
                state.0 = results.final_state.map(|part| part[lane]);
                for &(offset, length, [upper, lower]) in &results.limit_masks {
                    if upper[lane] | lower[lane] != 0 && offset >= skipped {
                        let masks = [upper[lane], lower[lane]]
                            .map(|mask| mask.cast_unsigned().reverse_bits() >> (64 - length));
                        push_limit_signals(signals, masks, first_index + start + offset);
                    }
                }
            }
            (values, first_index) = (rest, first_index + block.len());
        }
        scan_sequentially(self, state, values, first_index, signals);
    }
}
