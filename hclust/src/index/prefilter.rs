//! A low-precision copy of the clusters, which proves that most rows of a leaf are not nearer neighbours.
//!
//! In many dimensions the bounds of the index prune little. This test has several times the throughput of the exact
//! keys. Its margins exceed every rounding error, so it never changes a result.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*};

use crate::index::kernels::{Kernels, RowKind};
use crate::input::points::Points;
use crate::input::scale::max_magnitude;
use crate::storage::simd::{LANES, Lanes};

/// In fewer dimensions the exact keys are as fast, and in more the sums of `f32` are too inaccurate.
const DIM_RANGE: std::ops::RangeInclusive<usize> = 8..=1 << 16;
/// The largest magnitude of a quantised corner, such that the sum of two fits in an `i16`.
const MAX_LEVEL: f64 = 16_000.0;

/// One column of eight rows.
///
/// A centre's coordinate is the bits of an `f32` in -1..1. Two more columns have the row's term of Ward's divisor,
/// and a lower bound on its squared norm. A box's side is two `i16`, rounded down: the upper end and the negated
/// lower end.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Codes([i32; LANES]);

pub(crate) struct Prefilter {
    has_boxes: bool,
    is_ward: bool,
    origin: Vec<f64>,
    scale: f64,
    /// A row is rejected if its approximate keys are at least `limit * limit_factor + margin`.
    limit_factor: f64,
    margin: f32,
    /// `origin.len() + 2` columns for each block.
    codes: Vec<Codes>,
}

impl Prefilter {
    /// Returns a prefilter without rows for clusters of `points`, or `None` if it would save no time.
    pub fn new(points: &Points, kernels: Kernels, is_ward: bool) -> Option<Self> {
        let dim = points.dim;
        if !DIM_RANGE.contains(&dim) {
            return None;
        }
        let mut origin = vec![0.0; dim];
        for row in points.values.chunks_exact(dim) {
            origin.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        origin.iter_mut().for_each(|sum| *sum /= points.len() as f64);
        let mut radii = vec![0.0; dim];
        for row in points.values.chunks_exact(dim) {
            for ((radius, origin), value) in radii.iter_mut().zip(&origin).zip(row) {
                *radius = (value - origin).abs().max(*radius);
            }
        }
        let (radius, has_boxes) = (max_magnitude(&radii), matches!(kernels.kind, RowKind::Boxes));
        let (scale, limit_factor, margin) = if has_boxes {
            (MAX_LEVEL / radius, MAX_LEVEL / radius, 2.0)
        } else {
            // The factor covers the rounding of the limit, and the margin covers underflow.
            (radius.recip(), (1.0 + 1e-5) / (radius * radius), 1e-30)
        };
        // Keys of a smaller cloud could underflow, and so be lower than their approximations.
        (radius > 1.0 && limit_factor.is_normal()).then_some(Self {
            has_boxes,
            is_ward,
            origin,
            scale,
            limit_factor,
            margin,
            codes: Vec::new(),
        })
    }

    fn width(&self) -> usize {
        self.origin.len() + 2
    }

    /// Moves the row in each of `old_slots` to the slot of that index, and drops the other rows.
    pub fn permute(&mut self, old_slots: &[u32]) {
        let width = self.width();
        let mut codes = vec![Codes::default(); old_slots.len().div_ceil(LANES) * width];
        for (block, slots) in codes.chunks_exact_mut(width).zip(old_slots.chunks(LANES)) {
            for (lane, &slot) in slots.iter().enumerate() {
                self.copy_row(slot as usize, block, lane);
            }
        }
        self.codes = codes;
    }

    fn copy_row(&self, slot: usize, block: &mut [Codes], lane: usize) {
        for (to, from) in block.iter_mut().zip(&self.codes[slot / LANES * self.width()..]) {
            to.0[lane % LANES] = from.0[slot % LANES];
        }
    }

    /// Stores the cluster summary `row` in `slot`.
    pub fn write(&mut self, slot: usize, row: &[f64]) {
        let (dim, start) = (self.origin.len(), slot / LANES * self.width());
        if self.codes.len() <= start {
            self.codes.resize(start + dim + 2, Codes::default());
        }
        let (block, lane) = (&mut self.codes[start..start + dim + 2], slot % LANES);
        let encode = |value: f64| (value as f32).to_bits().cast_signed();
        let mut squared_norm = 0.0;
        for (((codes, origin), first), second) in block.iter_mut().zip(&self.origin).zip(row).zip(&row[dim..])
        {
            codes.0[lane] = if self.has_boxes {
                // The shift makes the truncation round down.
                let quantise =
                    |value: f64| (value * self.scale + 2.0 * MAX_LEVEL) as i32 - 2 * MAX_LEVEL as i32;
                quantise(first - origin) << 16 | quantise(second + origin) & 0xFFFF
            } else {
                let coordinate = (first - origin + second) * self.scale;
                squared_norm += coordinate * coordinate;
                encode(coordinate)
            };
        }
        block[dim].0[lane] = encode(0.5 / if self.is_ward { row[2 * dim] } else { 1.0 });
        // The error of |a|² + |b|² - 2 a·b, from the inputs and from each step, is below this fraction of
        // |a|² + |b|².
        let relative_error = (dim + 16) as f64 * f64::from(f32::EPSILON);
        block[dim + 1].0[lane] = encode(squared_norm * (1.0 - relative_error));
    }

    /// Gathers the rows in `slots` into `query`, for [`test_block`](Self::test_block).
    pub fn gather(&self, slots: &[usize; LANES], query: &mut Vec<Codes>) {
        query.resize(self.width(), Codes::default());
        slots.iter().enumerate().for_each(|(lane, &slot)| self.copy_row(slot, query, lane));
        for Codes(codes) in &mut query[..self.origin.len()] {
            // Each end of a side is added to the opposite end of the other box's side.
            *codes = if self.has_boxes {
                codes.map(|code| code.rotate_left(16))
            } else {
                codes.map(|code| (-2.0 * f32::from_bits(code.cast_unsigned())).to_bits().cast_signed())
            };
        }
    }

    /// Returns a bit mask of the rows of `block` whose key to a lane of `query` may be below that lane's limit.
    #[inline(always)]
    pub fn test_block<S: Simd>(&self, simd: S, query: &[Codes], limits: &Lanes, block: usize) -> u64 {
        let (dim, rows) = (query.len() - 2, &self.codes[block * query.len()..][..query.len()]);
        let load = |codes: &Codes| i32x8::load_array_ref(simd, &codes.0);
        let decode = |code: i32| f32::from_bits(code.cast_unsigned());
        let limits = f32x8::from_fn(simd, |lane| (limits.0[lane] * self.limit_factor) as f32);
        let mut keys = [f32x8::splat(simd, 0.0); LANES];
        if self.has_boxes {
            let mut maxima = [i16x16::splat(simd, 0); LANES];
            for (query, rows) in query[..dim].iter().zip(rows) {
                let ends: i16x16<S> = load(query).bitcast();
                for (maximum, &code) in maxima.iter_mut().zip(&rows.0) {
                    *maximum = maximum.max(ends + i32x8::splat(simd, code).bitcast::<i16x16<S>>());
                }
            }
            for (key, maximum) in keys.iter_mut().zip(maxima) {
                let pairs: i32x8<S> = maximum.bitcast();
                *key = (pairs >> 16).max(pairs & 0xFFFF).to_float();
            }
        } else {
            for (key, &code) in keys.iter_mut().zip(&rows[dim + 1].0) {
                *key = load(&query[dim + 1]).bitcast::<f32x8<S>>() + decode(code);
            }
            for (query, rows) in query[..dim].iter().zip(rows) {
                let centres: f32x8<S> = load(query).bitcast();
                for (key, &code) in keys.iter_mut().zip(&rows.0) {
                    *key = centres.mul_add(decode(code), *key);
                }
            }
        }
        let terms: f32x8<S> = load(&query[dim]).bitcast();
        let mut row_mask = 0;
        for (lane, key) in keys.iter().enumerate() {
            let thresholds = limits.mul_add(terms + decode(rows[dim].0[lane]), self.margin);
            row_mask |= u64::from(key.simd_lt(thresholds).any_true()) << lane;
        }
        row_mask
    }
}
