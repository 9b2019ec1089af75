//! The nearest-neighbour chain on a small square matrix, with SciPy's rule for ties.
//!
//! A chain starts at the lowest active index. Among equally near clusters it prefers its previous element and
//! then the lowest index, and a merged cluster takes the higher index of its two children.

use fearless_simd::prelude::*;

use crate::algorithm::lance_williams::LanceWilliams;
use crate::method::Method;
use crate::storage::neighbour::Neighbour;
use crate::storage::simd::{Element, LANES, Lanes, dispatch_up_to_avx2};
use crate::storage::square_keys::SquareKeys;
use crate::tree::from_edges::Edge;

/// The searches of a chain depend on each other, so larger matrices are merged in rounds of independent ones.
pub(crate) const MAX_OBSERVATIONS: usize = 32;

/// Returns the unsorted edges of a reducible method.
pub(crate) fn merge_by_chain_on_square(mut keys: SquareKeys, method: Method) -> Vec<Edge> {
    let (count, stride) = (keys.count, keys.stride);
    let (cells, [sizes, min_keys]) = keys.split_with_rows([1.0, 0.0]);
    let matrix = Matrix { cells, count, stride, sizes, min_keys };
    dispatch_up_to_avx2!(simd => matrix.merge_all(simd, method))
}

struct Matrix<'a> {
    cells: &'a mut [Lanes],
    count: usize,
    stride: usize,
    sizes: &'a mut [Lanes],
    /// The lower clamp on the keys of each column: zero, or infinity once the cluster is removed.
    min_keys: &'a mut [Lanes],
}

impl Matrix<'_> {
    #[inline(always)]
    fn merge_all<S: Simd>(mut self, simd: S, method: Method) -> Vec<Edge> {
        const _: () = assert!(MAX_OBSERVATIONS == u32::BITS as usize);
        let mut edges = Vec::with_capacity(self.count - 1);
        // Each entry of the chain is a cluster, with its key to the next.
        let (mut chain, mut chain_len) = ([Neighbour { id: 0, key: 0.0 }; MAX_OBSERVATIONS], 0usize);
        let (mut removed_mask, mut tip) = (0u32, 0);
        while edges.len() + 1 < self.count {
            let nearest = self.find_first_nearest(simd, tip);
            let previous = chain[chain_len.wrapping_sub(1) % MAX_OBSERVATIONS];
            if chain_len == 0 || previous.key > nearest.key {
                chain[chain_len % MAX_OBSERVATIONS] = Neighbour { id: tip, key: nearest.key };
                (chain_len, tip) = (chain_len + 1, nearest.id);
                continue;
            }
            let (kept, removed) = (tip.max(previous.id), tip.min(previous.id));
            self.merge(simd, method, [kept, removed], previous.key);
            edges.push(Edge { key: previous.key, ends: [removed as u32, kept as u32] });
            removed_mask |= 1 << removed;
            tip = if chain_len > 1 { chain[chain_len - 2].id } else { removed_mask.trailing_ones() as usize };
            chain_len = chain_len.saturating_sub(2);
        }
        edges
    }

    /// Returns the lowest index among the nearest neighbours of `id`.
    #[inline(always)]
    fn find_first_nearest<S: Simd>(&self, simd: S, id: usize) -> Neighbour {
        let row = &self.cells[id * self.stride..][..self.min_keys.len()];
        let mut keys = [Lanes::INFINITY.load(simd); MAX_OBSERVATIONS / LANES];
        for block in 0..keys.len() {
            if block < row.len() {
                keys[block] = row[block].load(simd).max(self.min_keys[block].load(simd));
            }
        }
        let key = keys[0].min(keys[1]).min(keys[2].min(keys[3])).reduce_min();
        let mut is_minimal = 0;
        for (block, keys) in keys.iter().enumerate() {
            is_minimal |= keys.simd_eq(key).to_bitmask() << (block * LANES);
        }
        Neighbour { id: is_minimal.trailing_zeros() as usize, key }
    }

    #[inline(always)]
    fn merge<S: Simd>(&mut self, simd: S, method: Method, [kept, removed]: [usize; 2], key: f64) {
        let (stride, blocks) = (self.stride, self.sizes.len());
        let sizes = [self.sizes[Element(kept)], self.sizes[Element(removed)]];
        let [first, second] = self
            .cells
            .get_disjoint_mut([
                kept * stride..kept * stride + blocks,
                removed * stride..removed * stride + blocks,
            ])
            .expect("rows do not overlap");
        LanceWilliams::preserving_ties(method, key, sizes).combine(simd, method, first, second, self.sizes);
        self.sizes[kept / LANES].set(simd, kept % LANES, sizes[0] + sizes[1]);
        self.min_keys[removed / LANES].set(simd, removed % LANES, f64::INFINITY);
        for block in 0..blocks {
            let keys = self.cells[kept * stride + block];
            let column = &mut self.cells[block * LANES * stride + kept / LANES..][..=(LANES - 1) * stride];
            for (line, key) in keys.0.into_iter().enumerate() {
                column[line * stride].0[kept % LANES] = key;
            }
        }
    }
}
