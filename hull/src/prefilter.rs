//! The prefilter: one table lookup proves that a point is strictly inside the hull of a sample.
//!
//! A linear map takes each point to a cell of a grid, which has one dimension fewer than the cloud, and a
//! height. Each cell holds a range of heights that lies inside the sample's hull by more than any rounding error.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::kernel::input::{PointSource, READ_LEN};
use crate::kernel::simd::{MAX_LANES, dispatch_simd, load_points, project, set_bits};
use crate::kernel::vector::{dot, sub};
use crate::parallel::map_ranges;

/// Adding this to a value of small magnitude leaves the nearest integer in the low mantissa bits.
const ROUNDING_BIAS: f64 = (3u64 << 51) as f64;
/// A range of two NaNs, which contains no height.
const EMPTY_RANGE: u64 = u64::MAX;
/// The number of points in one parallel job.
const CHUNK_LEN: usize = 1 << 15;

pub(crate) struct Prefilter<const D: usize> {
    origin: [f64; D],
    /// The rows of the linear map. Cells are centred on integers, and the last row gives the height. In
    /// 2-D it is a shear: `[[a, 0], [b, 1]]`.
    axes: [[f64; D]; D],
    /// The grid has 2^bits cells along each axis.
    bits: u32,
    /// For each cell, the high 32 bits of its minimum interior height, then those of its maximum.
    ranges: Vec<u64>,
}

/// Returns the n^(2/3) points whose hull defines the prefilter. That size balances the cost of the sample's hull
/// against that of the remaining candidates.
pub(crate) fn sample_points<const D: usize>(source: &dyn PointSource<D>) -> Vec<[f64; D]> {
    let count = (source.point_count() as f64).cbrt().powi(2) as usize;
    source.read_sample(count)
}

impl<const D: usize> Prefilter<D> {
    /// Returns a prefilter with empty ranges, which discards no point.
    pub fn new(origin: [f64; D], axes: [[f64; D]; D], bits: u32) -> Self {
        Self { origin, axes, bits, ranges: vec![EMPTY_RANGE; 1 << (bits as usize * (D - 1))] }
    }

    /// Marks the heights between `lowest` and `highest` in `cell` as interior. Both are stored with a relative error
    /// of up to 2^-20.
    ///
    /// Points outside the grid map to its first or last row or column, so the ranges of those cells must stay empty.
    #[inline]
    pub fn set_interior_range(&mut self, cell: usize, lowest: f64, highest: f64) {
        self.ranges[cell] = (lowest.to_bits() >> 32 << 32) | (highest.to_bits() >> 32);
    }

    /// Returns, for consecutive chunks of `source`, the points that are not proved to be interior. These include
    /// every non-finite point.
    pub fn filter_chunks(&self, source: &dyn PointSource<D>) -> Vec<Candidates<D>> {
        let filter_chunk =
            |range: Range<usize>| dispatch_simd!(simd => self.filter_range(simd, source, range));
        map_ranges(source.point_count(), CHUNK_LEN, &filter_chunk)
    }

    /// Returns the candidates in `quadrant`, from 0 to 3, of the grid.
    pub fn select_quadrant(&self, chunks: &[Candidates<D>], quadrant: usize) -> Candidates<D> {
        let middle = f64::from(1 << (self.bits - 1)) - 0.5;
        let find_side = |point, k: usize| usize::from(dot(sub(point, self.origin), self.axes[k]) > middle);
        let mut selected =
            Candidates::with_capacity(chunks.iter().map(|chunk| chunk.points.len()).sum::<usize>() / 3);
        for chunk in chunks {
            for (points, indices) in chunk.points.chunks(64).zip(chunk.indices.chunks(64)) {
                let is_selected =
                    |point| u64::from(2 * find_side(point, 0) + find_side(point, 1) == quadrant);
                for bit in
                    set_bits(points.iter().rev().fold(0, |mask, &point| mask << 1 | is_selected(point)))
                {
                    selected.points.push(points[bit]);
                    selected.indices.push(indices[bit]);
                }
            }
        }
        selected
    }

    #[inline(always)]
    fn filter_range<S: Simd>(
        &self,
        simd: S,
        source: &dyn PointSource<D>,
        range: Range<usize>,
    ) -> Candidates<D> {
        let mut candidates = Candidates::with_capacity(range.len() / 8);
        let mut buffer = Vec::new();
        let (mut heights, mut cells) = ([0.0; 64], [0u64; 64]);
        for start in range.clone().step_by(READ_LEN) {
            let points = source.read_block(start..range.end.min(start + READ_LEN), &mut buffer);
            let (blocks, remainder) = points.as_chunks::<64>();
            for (block_index, block) in blocks.iter().enumerate() {
                for bit in set_bits(!self.find_interior_points(simd, block, &mut heights, &mut cells)) {
                    candidates.points.push(block[bit]);
                    candidates.indices.push(start + 64 * block_index + bit);
                }
            }
            if !remainder.is_empty() {
                candidates.extend(remainder, start + 64 * blocks.len());
            }
        }
        candidates
    }

    /// Returns a bit mask of the points in `block` that the table proves to be interior.
    ///
    /// `heights` and `cells` are scratch space.
    #[inline(always)]
    fn find_interior_points<S: Simd>(
        &self,
        simd: S,
        block: &[[f64; D]; 64],
        heights: &mut [f64; 64],
        cells: &mut [u64; 64],
    ) -> u64 {
        let lanes = S::f64s::LEN;
        let (last_cell, last_row) = (self.ranges.len() - 1, ROUNDING_BIAS + f64::from((1 << self.bits) - 1));
        let table = &self.ranges[..=last_cell];
        for offset in (0..64).step_by(lanes) {
            let axes = load_points(simd, block, offset);
            let mut mapped = axes;
            if D == 2 {
                let x = axes[0] - self.origin[0];
                (mapped[0], mapped[1]) =
                    (x * self.axes[0][0], x * self.axes[1][0] + (axes[1] - self.origin[1]));
            } else {
                for k in 0..D {
                    mapped[k] = project::<S, D>(axes, self.origin, self.axes[k]);
                }
            }
            // The lookup masks out the bits of the bias. A NaN may give any cell, since its height is NaN too.
            let mut cell = S::u64s::splat(simd, 0);
            for &position in &mapped[..D - 1] {
                let row: S::u64s = (position + ROUNDING_BIAS).max(ROUNDING_BIAS).min(last_row).bitcast();
                cell = (cell << self.bits) | row;
            }
            cell.store_slice(&mut cells[offset..offset + lanes]);
            mapped[D - 1].store_slice(&mut heights[offset..offset + lanes]);
        }
        let mut inside = 0;
        for offset in (0..64).step_by(lanes) {
            let mut ranges = [0; MAX_LANES];
            for lane in 0..lanes {
                ranges[lane] = table[cells[offset + lane] as usize & last_cell];
            }
            let range = S::u64s::from_slice(simd, &ranges[..lanes]);
            let (lowest, highest): (S::f64s, S::f64s) = (range.bitcast(), (range << 32).bitcast());
            let height = S::f64s::from_slice(simd, &heights[offset..offset + lanes]);
            inside |= (height.simd_gt(lowest) & height.simd_lt(highest)).to_bitmask() << offset;
        }
        inside
    }
}

/// The points that may be hull vertices, with their indices in the input.
#[derive(Default)]
pub(crate) struct Candidates<const D: usize> {
    pub points: Vec<[f64; D]>,
    pub indices: Vec<usize>,
}

impl<const D: usize> Candidates<D> {
    #[inline(never)]
    fn with_capacity(capacity: usize) -> Self {
        Self { points: Vec::with_capacity(capacity), indices: Vec::with_capacity(capacity) }
    }

    pub fn concat(mut chunks: Vec<Self>) -> Self {
        if chunks.len() == 1 {
            return chunks.swap_remove(0);
        }
        let mut merged = Self::with_capacity(chunks.iter().map(|chunk| chunk.indices.len()).sum());
        for chunk in &chunks {
            merged.points.extend_from_slice(&chunk.points);
            merged.indices.extend_from_slice(&chunk.indices);
        }
        merged
    }

    #[inline(never)]
    fn extend(&mut self, points: &[[f64; D]], first_index: usize) {
        self.points.extend_from_slice(points);
        self.indices.extend(first_index..first_index + points.len());
    }

    /// Replaces each index into `self.points` with the corresponding index into the input.
    pub fn map_to_input(&self, indices: &mut [usize]) {
        indices.iter_mut().for_each(|index| *index = self.indices[*index]);
    }
}
