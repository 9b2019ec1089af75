//! The traversal of a [`SpatialIndex`], for eight queries at a time or for one.
//!
//! A search starts in the query's leaf and ascends, descending into each sibling subtree that its bound does
//! not prune. Only a strictly smaller key replaces a candidate, so ties do not prolong a search.

use fearless_simd::{f64x8, prelude::*};

use crate::index::SpatialIndex;
use crate::index::kernels::BlockPart;
use crate::index::nearest_neighbour::Nearest;
use crate::index::prefilter::{Codes, Prefilter};
use crate::storage::simd::{
    LANES, Lanes, Vector, dispatch_simd, dispatch_up_to_avx2, insert_ranks, iter_part_offsets,
};

/// The rows of up to eight queries, one per lane, in the forms that the kernels read.
pub(super) struct Queries {
    rows: Vec<Lanes>,
    extents: Vec<Lanes>,
    codes: Vec<Codes>,
}

impl Queries {
    pub fn new(index: &SpatialIndex) -> Self {
        Self {
            rows: vec![Lanes::INFINITY; index.rows.width],
            extents: vec![Lanes::INFINITY; index.kernels.extent_width()],
            codes: Vec::new(),
        }
    }

    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, index: &SpatialIndex, slots: &[usize]) {
        for (lane, &slot) in slots.iter().enumerate() {
            for (to, from) in self.rows.iter_mut().zip(index.rows.block(slot / LANES)) {
                to.0[lane % LANES] = from.0[slot % LANES];
            }
        }
        for (column, extent) in self.extents.iter_mut().enumerate() {
            extent.store(index.kernels.compute_extent(simd, &self.rows, column));
        }
    }
}

/// The best candidates so far.
trait Candidates {
    fn scan_block<S: Simd>(&mut self, simd: S, index: &SpatialIndex, queries: &Queries, block: usize);

    /// Stores the bounds of the children of `node`, and returns a bit mask of those that may contain a better
    /// candidate.
    fn bound_children<S: Simd>(
        &self,
        simd: S,
        index: &SpatialIndex,
        queries: &Queries,
        node: &[Lanes],
        child_bounds: &mut [Lanes; LANES],
    ) -> u32;

    /// Whether `child` may still contain a better candidate.
    fn may_improve<S: Simd>(&self, simd: S, child_bounds: &[Lanes; LANES], child: usize) -> bool;
}

/// Searches from the leaf of `start_slot`, and returns the number of leaves scanned. `bounds` is a buffer with
/// an entry for each level.
#[inline(always)]
fn traverse<S: Simd>(
    simd: S,
    index: &SpatialIndex,
    queries: &Queries,
    start_slot: usize,
    bounds: &mut [[Lanes; LANES]],
    best: &mut impl Candidates,
) -> usize {
    const MAX_LEVELS: usize = 12;
    let start_leaf = index.leaf_of(start_slot);
    // For each level, the node being visited and a bit mask of its unvisited children.
    let mut visits = [(0, 0u32); MAX_LEVELS];
    let (mut level, mut top, mut leaf, mut leaf_count) = (0, 0, start_leaf, 0);
    loop {
        leaf_count += 1;
        let first = leaf * index.blocks_per_leaf;
        for block in first..index.rows.block_count().min(first + index.blocks_per_leaf) {
            best.scan_block(simd, index, queries, block);
        }
        leaf = loop {
            let (node, skipped);
            if level == top {
                if top == index.levels.len() {
                    return leaf_count;
                }
                let ancestor = start_leaf >> (top as u32 * LANES.ilog2());
                (node, skipped) = (ancestor / LANES, 1 << (ancestor % LANES));
                top += 1;
            } else {
                let (parent, children) = &mut visits[level];
                if *children == 0 {
                    level += 1;
                    continue;
                }
                let child = children.trailing_zeros() as usize % LANES;
                *children &= *children - 1;
                if !best.may_improve(simd, &bounds[level], child) {
                    continue;
                }
                (node, skipped) = (*parent * LANES + child, 0);
                if level == 0 {
                    break node;
                }
                level -= 1;
            }
            let extents = index.levels[level].block(node);
            visits[level] =
                (node, best.bound_children(simd, index, queries, extents, &mut bounds[level]) & !skipped);
        };
    }
}

/// The state of a search from eight rows. Slots are stored as floats.
pub(super) struct PacketCandidates {
    pub query_slots: [usize; LANES],
    /// A lane whose key has reached its lower bound is finished.
    pub lower_bounds: Lanes,
    /// The key that a candidate has to be below, or zero in finished lanes.
    pub limits: Lanes,
    pub keys: Lanes,
    pub slots: Lanes,
    excluded_slots: Lanes,
    /// If it is not empty, the search finds this many smallest keys, in ascending order, and no slots.
    pub ranks: Vec<Lanes>,
}

impl PacketCandidates {
    pub fn new() -> Self {
        let [lower_bounds, limits, keys, slots, excluded_slots] = [Lanes::INFINITY; 5];
        Self { query_slots: [0; LANES], lower_bounds, limits, keys, slots, excluded_slots, ranks: Vec::new() }
    }

    /// Searches from `query_slots`, starting in the leaf of `start_slot`. Returns the number of leaves scanned.
    #[inline(never)]
    pub fn search(
        &mut self,
        index: &SpatialIndex,
        queries: &mut Queries,
        start_slot: usize,
        bounds: &mut [[Lanes; LANES]],
    ) -> usize {
        (self.keys, self.slots) = (self.limits, Lanes([Nearest::UNKNOWN.into(); LANES]));
        self.excluded_slots = Lanes(self.query_slots.map(|slot| f64::from(slot as i32)));
        if let Some(prefilter) = &index.prefilter {
            prefilter.gather(&self.query_slots, &mut queries.codes);
        }
        dispatch_simd!(simd => {
            queries.gather(simd, index, &self.query_slots);
            traverse(simd, index, queries, start_slot, bounds, self)
        })
    }

    /// Computes exact keys only to the rows of `block` that pass `prefilter`.
    #[inline(never)]
    fn scan_prefiltered_block(
        &mut self,
        index: &SpatialIndex,
        prefilter: &Prefilter,
        queries: &Queries,
        block: usize,
    ) {
        let rows = index.rows.block(block);
        dispatch_up_to_avx2!(simd => {
            let is_used = rows[0].load(simd).simd_lt(f64::INFINITY).to_bitmask();
            let mut row_mask = is_used & prefilter.test_block(simd, &queries.codes, &self.limits, block);
            while row_mask != 0 {
                let offset = row_mask.trailing_zeros() as usize;
                let row = BlockPart { block: rows, offset };
                let keys: [f64x8<_>; 1] = index.kernels.restrict_to_clusters().compute_keys(simd, BlockPart::from_start(&queries.rows), row);
                self.update_nearest(simd, 0, keys, block * LANES + offset);
                row_mask &= row_mask - 1;
            }
        })
    }

    #[inline(always)]
    fn update_nearest<S: Simd, V: Vector<S>, const N: usize>(
        &mut self,
        simd: S,
        offset: usize,
        keys: [V; N],
        first_slot: usize,
    ) {
        let limits: V = self.limits.load_part(simd, offset);
        let excluded: V = self.excluded_slots.load_part(simd, offset);
        let (mut best, mut slots) = (limits, self.slots.load_part(simd, offset));
        let mut slot = V::splat(simd, f64::from(first_slot as i32));
        for keys in keys {
            // The selection also excludes NaN from the minimum, outside the dependency chain between
            // candidates.
            let keys = (slot.simd_ne(excluded) & keys.simd_lt(limits)).select(keys, limits);
            slots = keys.simd_lt(best).select(slot, slots);
            best = best.min(keys);
            slot += 1.0;
        }
        let is_finished = best.simd_le(self.lower_bounds.load_part::<S, V>(simd, offset));
        self.slots.store_part(offset, slots);
        self.keys.store_part(offset, best.simd_lt(limits).select(best, self.keys.load_part(simd, offset)));
        self.limits.store_part(offset, is_finished.select(V::splat(simd, 0.0), best));
    }

    #[inline(always)]
    fn update_ranks<S: Simd>(&mut self, simd: S, offset: usize, keys: [S::f64s; LANES]) {
        let limits: S::f64s = self.limits.load_part(simd, offset);
        let mut carried = keys;
        let mut minimum = limits;
        for carried in &mut carried {
            *carried = carried.simd_lt(limits).select(*carried, limits);
            minimum = minimum.min(*carried);
        }
        if minimum.simd_lt(limits).any_true() {
            self.limits.store_part(offset, insert_ranks(simd, &mut self.ranks, offset, carried));
        }
    }
}

impl Candidates for PacketCandidates {
    #[inline(always)]
    fn scan_block<S: Simd>(&mut self, simd: S, index: &SpatialIndex, queries: &Queries, block: usize) {
        if let Some(prefilter) = &index.prefilter {
            return self.scan_prefiltered_block(index, prefilter, queries, block);
        }
        let rows = BlockPart::from_start(index.rows.block(block));
        for offset in iter_part_offsets::<S>() {
            let keys = index.kernels.compute_keys(simd, BlockPart { block: &queries.rows, offset }, rows);
            if self.ranks.is_empty() {
                self.update_nearest::<S, S::f64s, LANES>(simd, offset, keys, block * LANES);
            } else {
                self.update_ranks(simd, offset, keys);
            }
        }
    }

    #[inline(always)]
    fn bound_children<S: Simd>(
        &self,
        simd: S,
        index: &SpatialIndex,
        queries: &Queries,
        node: &[Lanes],
        child_bounds: &mut [Lanes; LANES],
    ) -> u32 {
        for offset in iter_part_offsets::<S>() {
            let part = BlockPart { block: &queries.extents, offset };
            let bounds: [S::f64s; LANES] =
                index.kernels.compute_bounds(simd, part, BlockPart::from_start(node));
            for child in 0..LANES {
                child_bounds[child].store_part(offset, bounds[child]);
            }
        }
        let mut children = 0;
        for child in 0..LANES {
            children |= u32::from(self.may_improve(simd, child_bounds, child)) << child;
        }
        children
    }

    #[inline(always)]
    fn may_improve<S: Simd>(&self, simd: S, child_bounds: &[Lanes; LANES], child: usize) -> bool {
        child_bounds[child].load(simd).simd_lt(self.limits.load(simd)).any_true()
    }
}

/// Searches from the row in `slot`, with one candidate per lane.
#[inline(never)]
pub(super) fn search_one(
    index: &SpatialIndex,
    queries: &mut Queries,
    slot: usize,
    bounds: &mut [[Lanes; LANES]],
) -> Nearest {
    let mut best = SingleCandidate { query_slot: slot, nearest: Nearest::with_lower_bound(f64::INFINITY) };
    dispatch_up_to_avx2!(simd => {
        queries.gather(simd, index, &[slot]);
        traverse(simd, index, queries, slot, bounds, &mut best);
    });
    best.nearest
}

struct SingleCandidate {
    query_slot: usize,
    nearest: Nearest,
}

impl Candidates for SingleCandidate {
    #[inline(always)]
    fn scan_block<S: Simd>(&mut self, simd: S, index: &SpatialIndex, queries: &Queries, block: usize) {
        let (rows, first_slot) = (BlockPart::from_start(index.rows.block(block)), block * LANES);
        let [keys]: [f64x8<S>; 1] = index.kernels.restrict_to_clusters().compute_keys(
            simd,
            rows,
            BlockPart::from_start(&queries.rows),
        );
        let is_other =
            Lanes::INDICES.load(simd).simd_ne(self.query_slot.wrapping_sub(first_slot) as u32 as f64);
        let is_better = keys.simd_lt(self.nearest.key) & is_other;
        if is_better.any_true() {
            let keys = is_better.select(keys, Lanes::INFINITY.load(simd));
            let minimum = keys.reduce_min();
            let lane = keys.simd_eq(minimum).to_bitmask().trailing_zeros() as usize;
            self.nearest = Nearest::at(first_slot + lane, minimum);
        }
    }

    #[inline(always)]
    fn bound_children<S: Simd>(
        &self,
        simd: S,
        index: &SpatialIndex,
        queries: &Queries,
        node: &[Lanes],
        child_bounds: &mut [Lanes; LANES],
    ) -> u32 {
        let children = BlockPart::from_start(node);
        let [bounds]: [f64x8<S>; 1] = index.kernels.restrict_to_clusters().compute_bounds(
            simd,
            children,
            BlockPart::from_start(&queries.extents),
        );
        child_bounds[0].store(bounds);
        bounds.simd_lt(self.nearest.key).to_bitmask() as u32
    }

    #[inline(always)]
    fn may_improve<S: Simd>(&self, _: S, child_bounds: &[Lanes; LANES], child: usize) -> bool {
        child_bounds[0].0[child] < self.nearest.key
    }
}
