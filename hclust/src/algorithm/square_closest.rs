//! Centroid and median linkage on a small square matrix.
//!
//! As in [`merge_closest_pairs`](crate::algorithm::nn_chain::merge_closest_pairs), the candidate key of one of any
//! two clusters is at most the key between them. The last row and column replace those of a removed cluster, so
//! every scan covers only active clusters.

use fearless_simd::prelude::*;

use crate::algorithm::lance_williams::LanceWilliams;
use crate::method::Method;
use crate::storage::simd::{Element, LANES, Lanes, Minimum, dispatch_up_to_avx2};
use crate::storage::square_keys::SquareKeys;
use crate::tree::from_edges::Edge;

/// Beyond this size, the writes to columns miss the cache.
pub(crate) const MAX_OBSERVATIONS: usize = 256;

/// Returns the edges in merge order.
pub(crate) fn merge_closest_pairs_on_square(mut keys: SquareKeys, method: Method) -> Vec<Edge> {
    let (len, stride) = (keys.count, keys.stride);
    let (cells, [sizes, queue]) = keys.split_with_rows([1.0, f64::INFINITY]);
    let clusters = Vec::from_fn(len, |id| Cluster { id: id as u32, candidate: 0, column_of_id: id as u32 });
    let matrix = Matrix { cells, len, stride, sizes, queue, clusters };
    dispatch_up_to_avx2!(simd => matrix.merge_all(simd, method))
}

#[derive(Clone, Copy)]
struct Cluster {
    /// The identifiers of the cluster in this column, and of its candidate neighbour.
    id: u32,
    candidate: u32,
    /// The last column of the cluster that has this index as its identifier.
    column_of_id: u32,
}

struct Matrix<'a> {
    /// The columns from `len` on are infinite.
    cells: &'a mut [Lanes],
    len: usize,
    stride: usize,
    sizes: &'a mut [Lanes],
    /// The key from each cluster to its candidate, when that was found.
    queue: &'a mut [Lanes],
    clusters: Vec<Cluster>,
}

#[inline(always)]
fn find_minimum<S: Simd>(simd: S, row: &[Lanes]) -> (usize, f64) {
    let mut minimum = Minimum::new(simd);
    for keys in row {
        minimum.push(keys.load(simd));
    }
    minimum.finish()
}

impl Matrix<'_> {
    #[inline(always)]
    fn merge_all<S: Simd>(mut self, simd: S, method: Method) -> Vec<Edge> {
        let mut edges = Vec::with_capacity(self.len - 1);
        for row in 0..self.len {
            // Every pair is in the search of its lower index.
            self.search_row(simd, row, row / LANES);
        }
        while self.len > 1 {
            let (mut row, key) = find_minimum(simd, &self.queue[..self.len.div_ceil(LANES)]);
            let other = self.clusters[self.clusters[row].candidate as usize].column_of_id as usize;
            // If the candidate was removed, its column has another cluster, which serves if it is as near.
            if self.cells[row * self.stride..][Element(other)] == key {
                let removed = row.max(other);
                row = row.min(other);
                edges.push(Edge { key, ends: [self.clusters[row].id, self.clusters[removed].id] });
                self.merge(simd, method, [row, removed], key);
            }
            self.search_row(simd, row, 0);
        }
        edges
    }

    #[inline(always)]
    fn search_row<S: Simd>(&mut self, simd: S, row: usize, first_block: usize) {
        let start = row * self.stride;
        let (offset, key) =
            find_minimum(simd, &self.cells[start + first_block..start + self.len.div_ceil(LANES)]);
        self.clusters[row].candidate = self.clusters[first_block * LANES + offset].id;
        self.queue[row / LANES].set(simd, row % LANES, key);
    }

    /// `kept` must be below `removed`.
    #[inline(always)]
    fn merge<S: Simd>(&mut self, simd: S, method: Method, [kept, removed]: [usize; 2], key: f64) {
        let (stride, blocks, last) = (self.stride, self.len.div_ceil(LANES), self.len - 1);
        let sizes = [self.sizes[Element(kept)], self.sizes[Element(removed)]];
        let (earlier, later) = self.cells.split_at_mut(removed * stride);
        let merged = &mut earlier[kept * stride..][..blocks];
        LanceWilliams::new(method, key, sizes).combine(simd, Method::Median, merged, later, self.sizes);

        self.cells.copy_within(last * stride..last * stride + blocks, removed * stride);
        let (before, rest) = self.cells[..last * stride].split_at_mut(kept * stride);
        let (merged, after) = rest.split_at_mut(stride);
        merged[Element(removed)] = merged[Element(last)];
        merged[Element(last)] = f64::INFINITY;
        for (first_row, rows) in [(0, before), (kept + 1, after)] {
            let (mut column, mut rows) = (first_row, rows);
            while let Some(row) = rows.split_off_mut(..stride) {
                row[Element(kept)] = merged[Element(column)];
                row[Element(removed)] = row[Element(last)];
                row[Element(last)] = f64::INFINITY;
                column += 1;
            }
        }

        self.sizes[Element(kept)] += sizes[1];
        self.sizes[Element(removed)] = self.sizes[Element(last)];
        let moved_key = self.queue[Element(last)];
        self.queue[removed / LANES].set(simd, removed % LANES, moved_key);
        self.queue[last / LANES].set(simd, last % LANES, f64::INFINITY);
        let Cluster { id, candidate, .. } = self.clusters[last];
        (self.clusters[removed].id, self.clusters[removed].candidate) = (id, candidate);
        self.clusters[id as usize].column_of_id = removed as u32;
        self.len = last;
    }
}
