//! Storage in blocks of eight values, the SIMD arithmetic that the algorithms share, and SIMD dispatch.
//!
//! The block size is fixed and no inexact operation is fused, so every instruction set gives the same bits.

use std::ops;

use fearless_simd::{f64x8, prelude::*, u64x8};

use crate::metric::Norm;
use crate::parallel;

pub(crate) const LANES: usize = 8;

/// Eight values: one cache line, and one SIMD vector.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

impl Lanes {
    /// The value of unused lanes, so that they are never the minimum.
    pub const INFINITY: Self = Self([f64::INFINITY; LANES]);
    pub const INDICES: Self = Self([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f64x8<S>) {
        vector.store_array(&mut self.0);
    }

    /// Loads the lanes from `offset`, a multiple of the vector's length, on.
    #[inline(always)]
    pub fn load_part<S: Simd, V: Vector<S>>(&self, simd: S, offset: usize) -> V {
        let start = offset & (LANES - V::LEN);
        V::from_slice(simd, &self.0[start..start + V::LEN])
    }

    #[inline(always)]
    pub fn store_part<S: Simd, V: Vector<S>>(&mut self, offset: usize, vector: V) {
        let start = offset & (LANES - V::LEN);
        vector.store_slice(&mut self.0[start..start + V::LEN]);
    }

    /// Returns the minimum lane. None may be NaN.
    #[inline]
    pub fn reduce_min(&self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        let min = |x: f64, y: f64| if x < y { x } else { y };
        min(min(min(a, c), min(e, g)), min(min(b, d), min(f, h)))
    }

    /// Sets one lane by writing all eight, because a narrower store would stall store-to-load forwarding.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, lane: usize, value: f64) {
        let mask = Self::INDICES.load(simd).simd_eq(Self::INDICES.0[lane % LANES]);
        self.store(mask.select(f64x8::splat(simd, value), self.load(simd)));
    }
}

/// A vector of `f64` of any length.
pub(crate) trait Vector<S: Simd>: SimdFloat<S, Element = f64> {}

impl<S: Simd, V: SimdFloat<S, Element = f64>> Vector<S> for V {}

/// Iterates over the offsets of the native-width vectors that make up a [`Lanes`].
#[inline(always)]
pub(crate) fn iter_part_offsets<S: Simd>() -> impl Iterator<Item = usize> {
    (0..LANES / S::f64s::LEN).map(|part| part * S::f64s::LEN)
}

/// The flat index of one value in a slice of [`Lanes`].
#[derive(Clone, Copy)]
pub(crate) struct Element(pub usize);

impl ops::Index<Element> for [Lanes] {
    type Output = f64;

    #[inline(always)]
    fn index(&self, Element(flat_index): Element) -> &f64 {
        &self[flat_index / LANES].0[flat_index % LANES]
    }
}

impl ops::IndexMut<Element> for [Lanes] {
    #[inline(always)]
    fn index_mut(&mut self, Element(flat_index): Element) -> &mut f64 {
        &mut self[flat_index / LANES].0[flat_index % LANES]
    }
}

/// Rows of `width` values, stored eight rows to a block, column by column.
pub(crate) struct BlockedRows {
    pub width: usize,
    blocks: usize,
    pub lanes: Vec<Lanes>,
}

impl BlockedRows {
    pub fn new_infinite(rows: usize, width: usize) -> Self {
        let blocks = rows.div_ceil(LANES);
        Self { width, blocks, lanes: parallel::repeat_lanes(Lanes::INFINITY, blocks * width) }
    }

    /// Creates `rows` rows, calling `fill` with the index and the buffer of each.
    pub fn from_fn(rows: usize, width: usize, fill: &(dyn Fn(usize, &mut [f64]) + Sync)) -> Self {
        let mut blocks = Self::new_infinite(rows, width);
        parallel::for_each_chunk(&mut blocks.lanes, 512 * width, 4 * rows * width, &|start, chunk| {
            let mut row = vec![0.0; width];
            for (first, block) in (start / width * LANES..).step_by(LANES).zip(chunk.chunks_exact_mut(width))
            {
                for lane in 0..LANES.min(rows - first) {
                    fill(first + lane, &mut row);
                    block.iter_mut().zip(&row).for_each(|(lanes, &value)| lanes.0[lane] = value);
                }
            }
        });
        blocks
    }

    pub fn block_count(&self) -> usize {
        self.blocks
    }

    /// Returns range `index` of `len` consecutive blocks. The last range may be shorter.
    #[inline(always)]
    pub fn block_range(&self, index: usize, len: usize) -> &[Lanes] {
        &self.lanes[index * len * self.width..self.blocks.min((index + 1) * len) * self.width]
    }

    #[inline(always)]
    pub fn block(&self, index: usize) -> &[Lanes] {
        &self.lanes[index * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn block_mut(&mut self, index: usize) -> &mut [Lanes] {
        &mut self.lanes[index * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn read(&self, slot: usize, row: &mut [f64]) {
        for (value, lanes) in row.iter_mut().zip(self.block(slot / LANES)) {
            *value = lanes.0[slot % LANES];
        }
    }

    #[inline(always)]
    pub fn write(&mut self, slot: usize, row: &[f64]) {
        for (value, lanes) in row.iter().zip(self.block_mut(slot / LANES)) {
            lanes.0[slot % LANES] = *value;
        }
    }

    /// Moves the row in slot `last` to `slot`.
    #[inline(always)]
    pub fn swap_remove<S: Simd>(&mut self, simd: S, slot: usize, last: usize) {
        let (target_block, last_block) = (slot / LANES * self.width, last / LANES * self.width);
        let lanes = self.lanes.as_mut_slice();
        for column in 0..self.width {
            let moved = lanes[last_block + column].0[last % LANES];
            lanes[target_block + column].set(simd, slot % LANES, moved);
            lanes[last_block + column].set(simd, last % LANES, f64::INFINITY);
        }
    }

    #[inline(always)]
    pub fn clear_slot(&mut self, slot: usize) {
        for lanes in self.block_mut(slot / LANES) {
            lanes.0[slot % LANES] = f64::INFINITY;
        }
    }
}

/// Accumulates one coordinate's `difference` into `keys`. A constant `norm` is folded after inlining.
#[inline(always)]
pub(crate) fn accumulate<S: Simd, V: Vector<S>>(norm: Norm, keys: V, difference: V) -> V {
    match norm {
        Norm::Max => keys.max(difference.abs()),
        Norm::Sum => keys + difference.abs(),
        _ => keys + difference * difference,
    }
}

/// Inserts `keys` into `ranks`, which hold each lane's smallest keys in ascending order, from lane `offset` on.
/// Returns the last rank. No key may be NaN.
#[inline(always)]
pub(crate) fn insert_ranks<S: Simd>(
    simd: S,
    ranks: &mut [Lanes],
    offset: usize,
    mut keys: [S::f64s; LANES],
) -> S::f64s {
    let mut kept = keys[0];
    // Each rank keeps the smallest of its own key and the eight carried ones.
    for rank in ranks {
        kept = rank.load_part(simd, offset);
        for carried in &mut keys {
            (kept, *carried) = (kept.min(*carried), kept.max(*carried));
        }
        rank.store_part(offset, kept);
    }
    kept
}

/// The running minimum of a stream of vectors, and an index at which it occurs.
pub(crate) struct Minimum<S: Simd> {
    minimum: f64x8<S>,
    blocks: u64x8<S>,
    next: u64x8<S>,
}

impl<S: Simd> Minimum<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let next = u64x8::splat(simd, 0);
        Self { minimum: Lanes::INFINITY.load(simd), blocks: next, next }
    }

    #[inline(always)]
    pub fn push(&mut self, keys: f64x8<S>) {
        self.blocks = keys.simd_lt(self.minimum).select(self.next, self.blocks);
        self.minimum = self.minimum.min(keys);
        self.next += 1;
    }

    #[inline(always)]
    pub fn finish(self) -> (usize, f64) {
        let minimum = self.minimum.reduce_min();
        let lane = self.minimum.simd_eq(minimum).to_bitmask().trailing_zeros() as usize % LANES;
        (self.blocks[lane] as usize * LANES + lane, minimum)
    }
}

/// Returns the SIMD level that `fearless_simd::dispatch!` selects, which honours the `disable_dispatch_*`
/// configuration options.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn select_level() -> fearless_simd::Level {
    use fearless_simd::{Level, dispatch};
    static LEVEL: std::sync::LazyLock<Level> =
        std::sync::LazyLock::new(|| dispatch!(Level::new(), simd => simd.level()));
    *LEVEL
}

/// Evaluates `$body` with `$simd` bound to the token of the best available instruction set.
///
/// Unlike `fearless_simd::dispatch!`, it compiles no SSE4.2 copy of `$body`: SSE4.2 has the same vector
/// width as the SSE2 baseline.
macro_rules! dispatch_simd {
    ($simd:ident => $body:expr) => {
        cfg_select! {
            target_arch = "x86_64" => {
                match $crate::storage::simd::select_level().as_avx512() {
                    Some($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body),
                    None => $crate::storage::simd::dispatch_up_to_avx2!($simd => $body),
                }
            }
            _ => { fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body) }
        }
    };
}
pub(crate) use dispatch_simd;

/// As [`dispatch_simd`] without the AVX-512 copy, for a `$body` that arithmetic throughput does not limit.
macro_rules! dispatch_up_to_avx2 {
    ($simd:ident => $body:expr) => {
        cfg_select! {
            target_arch = "x86_64" => {{
                let level = $crate::storage::simd::select_level();
                if let Some($simd) = level.as_avx2() {
                    fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
                } else {
                    let $simd = level.as_sse2().expect("every x86-64 processor has SSE2");
                    $crate::storage::simd::run_out_of_line(#[inline(always)] || $body)
                }
            }}
            _ => { fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body) }
        }
    };
}
pub(crate) use dispatch_up_to_avx2;

/// Calls the baseline `kernel`, whose stack frame then costs the other levels nothing.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
pub(crate) fn run_out_of_line<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}
