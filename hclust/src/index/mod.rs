//! A bounding-volume hierarchy over rows in k-d order. A node has eight children, and so occupies one block.

pub(crate) mod kd_order;
pub(crate) mod kernels;
pub(crate) mod nearest_neighbour;
pub(crate) mod prefilter;
mod traversal;

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::index::kernels::Kernels;
use crate::index::prefilter::Prefilter;
use crate::parallel;
use crate::storage::simd::{BlockedRows, LANES, Lanes, dispatch_up_to_avx2};

pub(crate) struct SpatialIndex {
    pub kernels: Kernels,
    pub rows: BlockedRows,
    /// If present, it has a copy of each row.
    pub prefilter: Option<Prefilter>,
    /// The extents of the leaves, then of each group of eight, and so on up to a single block.
    levels: Vec<BlockedRows>,
    pub blocks_per_leaf: usize,
}

impl SpatialIndex {
    /// The extents are not valid until [`refit`](Self::refit).
    pub fn new(kernels: Kernels, rows: BlockedRows, prefilter: Option<Prefilter>) -> Self {
        // Bounds prune less in more dimensions, and larger leaves evaluate fewer of them.
        let blocks_per_leaf = (kernels.dim / 4).next_power_of_two().min(8);
        let mut nodes = rows.block_count().div_ceil(blocks_per_leaf);
        let mut levels = vec![BlockedRows::new_infinite(nodes, kernels.extent_width())];
        while nodes > LANES {
            nodes = nodes.div_ceil(LANES);
            levels.push(BlockedRows::new_infinite(nodes, kernels.extent_width()));
        }
        Self { kernels, rows, prefilter, levels, blocks_per_leaf }
    }

    /// Returns an index without bounds, in which a search scans every row. It needs no refit.
    pub fn new_flat(kernels: Kernels, rows: BlockedRows, prefilter: Option<Prefilter>) -> Self {
        let blocks_per_leaf = rows.block_count().next_power_of_two();
        Self { kernels, rows, prefilter, levels: Vec::new(), blocks_per_leaf }
    }

    pub fn is_flat(&self) -> bool {
        self.levels.is_empty()
    }

    /// A lower estimate of the cost of one search, for deciding whether to parallelise.
    pub fn operations_per_search(&self) -> usize {
        16 * self.kernels.dim
    }

    pub fn leaf_of(&self, slot: usize) -> usize {
        (slot / LANES) >> self.blocks_per_leaf.trailing_zeros()
    }

    /// Recomputes the extents from `first_column` on, after any change to the rows.
    pub fn refit(&mut self, first_column: usize) {
        const NODES_PER_CHUNK: usize = 256;
        if self.is_flat() {
            return;
        }
        let Self { kernels, rows, levels, blocks_per_leaf, .. } = self;
        let (width, leaf_count) = (kernels.extent_width(), rows.block_count().div_ceil(*blocks_per_leaf));
        let fitter = LeafFitter { kernels, rows, blocks_per_leaf: *blocks_per_leaf, first_column };
        let operation_count = rows.lanes.len() * LANES;
        parallel::for_each_chunk(
            &mut levels[0].lanes,
            NODES_PER_CHUNK * width,
            operation_count,
            &|start, chunk| {
                for (node, extents) in (start / width..).zip(chunk.chunks_exact_mut(width)) {
                    fitter.fit(node * LANES..leaf_count.min((node + 1) * LANES), extents);
                }
            },
        );
        for level in 1..levels.len() {
            for node in 0..levels[level - 1].block_count() {
                fit_node(levels, level, node, first_column);
            }
        }
    }

    /// Recomputes the extents of the ancestors of `slot`.
    pub fn refit_slot(&mut self, slot: usize) {
        if self.is_flat() {
            return;
        }
        let mut node = self.leaf_of(slot);
        let Self { kernels, rows, levels, blocks_per_leaf, .. } = self;
        let fitter = LeafFitter { kernels, rows, blocks_per_leaf: *blocks_per_leaf, first_column: 0 };
        let mut changed = fitter.fit(node..node + 1, levels[0].block_mut(node / LANES));
        for level in 1..levels.len() {
            node /= LANES;
            changed = changed && fit_node(levels, level, node, 0);
        }
    }
}

struct LeafFitter<'a> {
    kernels: &'a Kernels,
    rows: &'a BlockedRows,
    blocks_per_leaf: usize,
    first_column: usize,
}

impl LeafFitter<'_> {
    /// Recomputes the `extents` of `leaves`, which have one parent, and returns whether any changed.
    #[inline(never)]
    fn fit(&self, leaves: Range<usize>, extents: &mut [Lanes]) -> bool {
        dispatch_up_to_avx2!(simd => self.fit_with(simd, leaves, extents))
    }

    #[inline(always)]
    fn fit_with<S: Simd>(&self, simd: S, leaves: Range<usize>, extents: &mut [Lanes]) -> bool {
        let (kernels, infinity) = (*self.kernels, Lanes::INFINITY.load(simd));
        let mut changed = false;
        for (column, extent) in extents.iter_mut().enumerate().skip(self.first_column) {
            for leaf in leaves.clone() {
                let (mut minimum, mut rest) = (infinity, self.rows.block_range(leaf, self.blocks_per_leaf));
                while let Some((block, remaining)) = rest.split_at_checked(self.rows.width) {
                    let is_used = block[0].load(simd).simd_lt(infinity);
                    minimum =
                        minimum.min(is_used.select(kernels.compute_extent(simd, block, column), infinity));
                    rest = remaining;
                }
                let minimum = minimum.reduce_min();
                changed |= std::mem::replace(&mut extent.0[leaf % LANES], minimum) != minimum;
            }
        }
        changed
    }
}

/// Recomputes the extent of `node` in `level` from its children, and returns whether it changed.
fn fit_node(levels: &mut [BlockedRows], level: usize, node: usize, first_column: usize) -> bool {
    let (below, above) = levels.split_at_mut(level);
    let mut changed = false;
    for (extent, children) in
        above[0].block_mut(node / LANES).iter_mut().zip(below[level - 1].block(node)).skip(first_column)
    {
        let minimum = children.reduce_min();
        changed |= std::mem::replace(&mut extent.0[node % LANES], minimum) != minimum;
    }
    changed
}
