//! A small, full matrix of keys.

use std::array::from_fn;

use fearless_simd::{f64x2, f64x4, prelude::*};

use crate::input::scale::Scale;
use crate::storage::simd::{Element, LANES, Lanes, dispatch_up_to_avx2};

/// The side of the tiles that are transposed in registers.
pub(crate) const TILE_LEN: usize = 4;

/// A row of `stride` blocks for each of `count` observations, with infinity on the diagonal and as padding.
/// The rows are padded to whole blocks too.
pub(crate) struct SquareKeys {
    pub cells: Vec<Lanes>,
    pub count: usize,
    pub stride: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Triangle {
    Lower,
    Upper,
}

impl SquareKeys {
    /// Returns a matrix of infinite keys, with spare capacity for a second one.
    pub fn new(count: usize) -> Self {
        let mut keys = Self::reserve(count);
        keys.pad_rows();
        keys
    }

    /// Returns the keys of a symmetric matrix of `distances` with `count` rows.
    #[inline(always)]
    pub fn from_rows<T: Copy + Into<f64>>(distances: &[T], count: usize, scale: Scale) -> Self {
        let mut keys = Self::reserve(count);
        for (id, row) in distances.chunks_exact(count).enumerate() {
            let (blocks, remainder) = row.as_chunks::<LANES>();
            for block in blocks {
                keys.cells.push(Lanes(from_fn(|lane| scale.key(block[lane].into()))));
            }
            keys.cells.resize((id + 1) * keys.stride, Lanes::INFINITY);
            if let Some(last) = keys.row_mut(id).get_mut(blocks.len()) {
                last.0.iter_mut().zip(remainder).for_each(|(key, &value)| *key = scale.key(value.into()));
            }
            keys.row_mut(id)[Element(id)] = f64::INFINITY;
        }
        keys.pad_rows();
        keys
    }

    fn reserve(count: usize) -> Self {
        // An odd stride spreads a column over all cache sets.
        let stride = count.div_ceil(LANES) | 1;
        Self { cells: Vec::with_capacity((2 * count.next_multiple_of(LANES) + 4) * stride), count, stride }
    }

    fn pad_rows(&mut self) {
        self.cells.resize(self.count.next_multiple_of(LANES) * self.stride, Lanes::INFINITY);
    }

    #[inline(always)]
    pub fn row_mut(&mut self, id: usize) -> &mut [Lanes] {
        &mut self.cells[id * self.stride..][..self.count.div_ceil(LANES)]
    }

    /// Returns the matrix, and a row of each of `values` in the same allocation.
    #[inline]
    pub fn split_with_rows<const N: usize>(&mut self, values: [f64; N]) -> (&mut [Lanes], [&mut [Lanes]; N]) {
        let (len, blocks) = (self.cells.len(), self.count.div_ceil(LANES));
        for value in values {
            self.cells.extend((0..blocks).map(|_| Lanes([value; LANES])));
        }
        let (cells, mut rest) = self.cells.split_at_mut(len);
        (cells, values.map(|_| rest.split_off_mut(..blocks).expect("each value has a row")))
    }

    pub fn clear_diagonal(&mut self) {
        (0..self.count).for_each(|id| self.row_mut(id)[Element(id)] = f64::INFINITY);
    }

    /// Overwrites the other triangle with the transpose of `source`, and clears the diagonal.
    pub fn mirror(&mut self, source: Triangle) {
        dispatch_up_to_avx2!(simd => self.mirror_tiles(simd, source));
        self.clear_diagonal();
    }

    #[inline(always)]
    fn mirror_tiles<S: Simd>(&mut self, simd: S, source: Triangle) {
        let (cells, stride) = (self.cells.as_mut_slice(), self.stride);
        let orient = |high, low| if source == Triangle::Lower { (high, low) } else { (low, high) };
        for high in (0..self.count).step_by(TILE_LEN) {
            for low in (0..high).step_by(TILE_LEN) {
                let (row, column) = orient(high, low);
                let start = row * stride + column / LANES;
                let rows = [
                    &cells[start],
                    &cells[start + stride],
                    &cells[start + 2 * stride],
                    &cells[start + 3 * stride],
                ];
                for (line, keys) in transpose_tile(simd, rows, column).into_iter().enumerate() {
                    cells[(column + line) * stride + row / LANES].store_part(row, keys);
                }
            }
            for (first, second) in [(1, 0), (2, 0), (2, 1), (3, 0), (3, 1), (3, 2)] {
                let (row, column) = orient(high + first, high + second);
                cells[Element(column * stride * LANES + row)] = cells[Element(row * stride * LANES + column)];
            }
        }
    }
}

/// Returns the columns of the tile of `rows` that starts at lane `offset`.
#[inline(always)]
pub(crate) fn transpose_tile<S: Simd>(
    simd: S,
    rows: [&Lanes; TILE_LEN],
    offset: usize,
) -> [f64x4<S>; TILE_LEN] {
    let mut columns = [f64x4::splat(simd, 0.0); TILE_LEN];
    for pair in [0, 2] {
        let start = offset / TILE_LEN * TILE_LEN + pair;
        // Joining halves as they are loaded leaves only shuffles within 128 bits.
        let even = rows[0]
            .load_part::<S, f64x2<S>>(simd, start)
            .combine(rows[2].load_part::<S, f64x2<S>>(simd, start));
        let odd = rows[1]
            .load_part::<S, f64x2<S>>(simd, start)
            .combine(rows[3].load_part::<S, f64x2<S>>(simd, start));
        columns[pair] = f64x4::load_array(simd, [even[0], odd[0], even[2], odd[2]]);
        columns[pair + 1] = f64x4::load_array(simd, [even[1], odd[1], even[3], odd[3]]);
    }
    columns
}
