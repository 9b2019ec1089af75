//! Ward, centroid, median and Chebyshev-complete linkage on cluster summaries in a spatial index, in linear
//! memory.

use crate::algorithm::nn_chain::{Clusters, merge_by_nn_chain, merge_closest_pairs};
use crate::algorithm::reciprocal_nn::merge_reciprocal_neighbours;
use crate::distance::cluster_summary::ClusterSummary;
use crate::error::Result;
use crate::index::SpatialIndex;
use crate::index::kd_order::compute_kd_order;
use crate::index::kernels::compute_square_keys;
use crate::index::nearest_neighbour::{self, Nearest, QueryPacket, estimate_scanned_fraction};
use crate::index::prefilter::Prefilter;
use crate::input::points::Points;
use crate::method::Method;
use crate::parallel;
use crate::storage::neighbour::Neighbour;
use crate::storage::simd::{BlockedRows, LANES};
use crate::storage::sort::select_nth;
use crate::tree::from_edges::{self, Edge};

const REMOVED: u32 = u32::MAX;
/// Up to this many clusters, a square matrix is faster than the index in any dimension.
pub(crate) const MAX_SQUARE_CLUSTERS: usize = 192;
/// If searches scan a larger fraction of the leaves, the bounds cost more than they save.
const MAX_SCANNED_FRACTION: f64 = 0.8;

/// Returns the edges in merge order.
pub(crate) fn link_with_index(
    summary: &mut dyn ClusterSummary,
    points: Points,
    method: Method,
) -> Result<Vec<Edge>> {
    let count = points.len();
    let mut clusters = IndexedClusters::new(summary, points, method);
    let mut nearest = parallel::collect(count, |_| Nearest::with_lower_bound(0.0));
    if !method.is_reducible() {
        nearest_neighbour::find_neighbours(&clusters.index, &Vec::from_iter(0..count as u32), &mut nearest);
        clusters.update_slots(count);
        let candidates: Vec<_> =
            clusters.slots.iter().map(|&slot| clusters.to_neighbour(nearest[slot as usize])).collect();
        return merge_closest_pairs(&mut clusters, &candidates);
    }
    let mut edges = Vec::with_capacity(count - 1);
    clusters.merge_in_rounds(nearest, &mut edges);
    if clusters.active_count <= MAX_SQUARE_CLUSTERS {
        clusters.finish_on_square(method, &mut edges);
    } else if let Some(&start) = clusters.ids.iter().find(|&&id| id != REMOVED) {
        clusters.update_slots(count);
        merge_by_nn_chain(&mut clusters, count, start as usize, &mut edges)?;
    }
    Ok(from_edges::sort_edges(edges))
}

/// Returns the indices of the true `flags`, without a branch for each.
fn list_indices(flags: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    let (mut indices, mut len) = (vec![0; flags.len()], 0);
    for (flag, index) in flags.zip(0..) {
        indices[len] = index;
        len += usize::from(flag);
    }
    indices.truncate(len);
    indices
}

struct IndexedClusters<'a> {
    summary: &'a mut dyn ClusterSummary,
    index: SpatialIndex,
    /// For each slot, an observation of the cluster there.
    ids: Vec<u32>,
    /// The inverse of `ids`, needed only when clusters merge one pair at a time.
    slots: Vec<u32>,
    active_count: usize,
    packet: QueryPacket,
    pair: [Vec<f64>; 2],
}

impl<'a> IndexedClusters<'a> {
    fn new(summary: &'a mut dyn ClusterSummary, points: Points, method: Method) -> Self {
        let (kernels, ids) = (summary.select_kernels(), compute_kd_order(&points.values, points.dim));
        let init_row = |slot: usize, row: &mut [f64]| summary.init_row(points.row(ids[slot] as usize), row);
        let mut row = vec![0.0; summary.width()];
        let mut prefilter = Prefilter::new(&points, kernels, method == Method::Ward);
        if let Some(prefilter) = &mut prefilter {
            for slot in 0..ids.len() {
                init_row(slot, &mut row);
                prefilter.write(slot, &row);
            }
        }
        let mut index =
            SpatialIndex::new(kernels, BlockedRows::from_fn(ids.len(), row.len(), &init_row), prefilter);
        index.refit(0);
        if index.prefilter.is_some() && estimate_scanned_fraction(&index, ids.len()) > MAX_SCANNED_FRACTION {
            index = SpatialIndex::new_flat(kernels, index.rows, index.prefilter);
        }
        Self {
            summary,
            packet: QueryPacket::new(&index),
            index,
            active_count: ids.len(),
            ids,
            slots: Vec::new(),
            pair: [row.clone(), row],
        }
    }

    /// Merges all reciprocal nearest neighbours in each round, until the clusters fit a square matrix. On input
    /// with few pairs per round, it stops when the search budget is exhausted, and the caller finishes with the nearest-neighbour chain.
    fn merge_in_rounds(&mut self, mut nearest: Vec<Nearest>, edges: &mut Vec<Edge>) {
        const SEARCHES_PER_MERGE: usize = 16;
        let slots_per_search = 4 * self.index.kernels.dim;
        let mut budget = 3 * self.active_count;
        let mut flags = Vec::new();
        loop {
            self.select_queries(&nearest, &mut flags);
            let slots = list_indices(flags.iter().copied());
            let cost = slots.len() + nearest.len() / slots_per_search + 1;
            if cost > budget {
                return;
            }
            nearest_neighbour::find_neighbours(&self.index, &slots, &mut nearest);
            let (previous_count, merged) = (self.active_count, &mut flags);
            merged.fill(false);
            self.merge_reciprocal_pairs(&mut nearest, merged, edges);
            budget = budget - cost + SEARCHES_PER_MERGE * (previous_count - self.active_count);

            if self.active_count <= MAX_SQUARE_CLUSTERS {
                return;
            }
            // By reducibility, only the neighbours that were merged become stale.
            parallel::for_each(&mut nearest, |slot, entry| entry.invalidate_if(flags[entry.slot_or(slot)]));
            if self.is_sparse() {
                let old_slots = self.rebuild();
                let mut new_slots = vec![0; nearest.len()];
                old_slots.iter().zip(0u32..).for_each(|(&old, new)| new_slots[old as usize] = new);
                let remap = |entry: Nearest| {
                    entry.slot().map_or(entry, |old| Nearest::at(new_slots[old] as usize, entry.key))
                };
                nearest = parallel::collect(old_slots.len(), |slot| remap(nearest[old_slots[slot] as usize]));
            } else {
                self.index.refit(0);
            }
        }
    }

    /// Merges the active clusters, of which there must be at most [`MAX_SQUARE_CLUSTERS`].
    fn finish_on_square(&self, method: Method, edges: &mut Vec<Edge>) {
        let (slots, old) = (list_indices(self.ids.iter().map(|&id| id != REMOVED)), &self.index.rows);
        let rows =
            BlockedRows::from_fn(slots.len(), old.width, &|slot, row| old.read(slots[slot] as usize, row));
        // Only Ward's formula reads the sizes, which are then the last column.
        let sizes = Vec::from_fn(slots.len(), |slot| rows.block(slot / LANES)[old.width - 1].0[slot % LANES]);
        let keys = compute_square_keys(self.index.kernels, &rows, slots.len());
        let renumber =
            |edge: Edge| Edge { ends: edge.ends.map(|end| self.ids[slots[end as usize] as usize]), ..edge };
        edges.extend(merge_reciprocal_neighbours(keys, method, &sizes).into_iter().map(renumber));
    }

    /// Whether a search visits so much of the index that the number of searches dominates the cost.
    fn is_search_expensive(&self) -> bool {
        self.index.kernels.dim >= 8
    }

    /// In few dimensions, selects every cluster without a neighbour. Otherwise advances many chains by one
    /// step: it selects the neighbours of other clusters first, and then the clusters with the smallest lower
    /// bounds.
    fn select_queries(&self, nearest: &[Nearest], is_requested: &mut Vec<bool>) {
        is_requested.clear();
        if !self.is_search_expensive() {
            return is_requested.extend(nearest.iter().map(|entry| entry.needs_search()));
        }
        is_requested.resize(nearest.len(), false);
        let mut query_budget = (self.active_count / 16).max(32);
        for other in nearest.iter().filter_map(|entry| entry.slot()) {
            if nearest[other].needs_search() && !std::mem::replace(&mut is_requested[other], true) {
                query_budget = query_budget.saturating_sub(1);
            }
        }
        // An entry has the high 32 bits of the lower bound, and the slot.
        let mut unresolved: Vec<u64> = (0..nearest.len())
            .filter(|&slot| nearest[slot].needs_search() && !is_requested[slot])
            .map(|slot| nearest[slot].key.to_bits() >> 32 << 32 | slot as u64)
            .collect();
        if query_budget < unresolved.len() {
            select_nth(&mut unresolved, query_budget);
        }
        unresolved.iter().take(query_budget).for_each(|&entry| is_requested[entry as u32 as usize] = true);
    }

    fn merge_reciprocal_pairs(
        &mut self,
        nearest: &mut [Nearest],
        merged: &mut [bool],
        edges: &mut Vec<Edge>,
    ) {
        let mut unmatched: Option<usize> = None;
        for slot in 0..nearest.len() {
            let Some(candidate) = nearest[slot].slot() else { continue };
            let key = nearest[slot].key;
            let is_free = |other: usize| !merged[other] && nearest[other].key >= key;
            // With ties, many rows have the same neighbour, and the unmatched ones can often be paired with
            // each other.
            let other = match unmatched {
                _ if is_free(candidate) => candidate,
                Some(other)
                    if nearest[other].key == key && !merged[other] && self.key(slot, other) <= key =>
                {
                    other
                }
                _ => {
                    unmatched = Some(slot);
                    continue;
                }
            };
            edges.push(Edge { key, ends: [self.ids[slot], self.ids[other]] });
            self.merge_slots(slot, other);
            (merged[slot], merged[other]) = (true, true);
            (nearest[slot], nearest[other]) =
                (Nearest::with_lower_bound(key), Nearest::with_lower_bound(f64::INFINITY));
        }
    }

    fn read_pair(&mut self, first: usize, second: usize) {
        self.index.rows.read(first, &mut self.pair[0]);
        self.index.rows.read(second, &mut self.pair[1]);
    }

    fn key(&mut self, first: usize, second: usize) -> f64 {
        self.read_pair(first, second);
        self.summary.key(&self.pair[0], &self.pair[1])
    }

    fn merge_slots(&mut self, kept: usize, removed: usize) {
        self.read_pair(kept, removed);
        let [merged, other] = &mut self.pair;
        self.summary.merge(merged, other);
        self.index.kernels = self.summary.select_kernels();
        if let Some(prefilter) = &mut self.index.prefilter {
            prefilter.write(kept, merged);
        }
        self.index.rows.write(kept, merged);
        self.index.rows.clear_slot(removed);
        self.ids[removed] = REMOVED;
        self.active_count -= 1;
    }

    fn is_sparse(&self) -> bool {
        let unused_count = self.ids.len() - self.active_count;
        self.ids.len() <= unused_count * if self.is_search_expensive() { 4 } else { 2 }
    }

    /// Rebuilds the index from the active clusters, and returns the old slot of each new slot.
    fn rebuild(&mut self) -> Vec<u32> {
        let (kernels, old) = (self.index.kernels, &self.index.rows);
        let mut old_slots = list_indices(self.ids.iter().map(|&id| id != REMOVED));
        if !self.index.is_flat() {
            old_slots = self.sort_in_kd_order(&old_slots);
        }
        let rows = BlockedRows::from_fn(old_slots.len(), old.width, &|slot, row| {
            old.read(old_slots[slot] as usize, row)
        });
        self.ids = parallel::collect(old_slots.len(), |slot| self.ids[old_slots[slot] as usize]);
        let mut prefilter = self.index.prefilter.take();
        prefilter.iter_mut().for_each(|prefilter| prefilter.permute(&old_slots));
        let make_index = if self.index.is_flat() { SpatialIndex::new_flat } else { SpatialIndex::new };
        self.index = make_index(kernels, rows, prefilter);
        self.index.refit(0);
        old_slots
    }

    fn sort_in_kd_order(&self, slots: &[u32]) -> Vec<u32> {
        let dim = self.index.kernels.dim;
        let mut positions = vec![0.0; slots.len() * dim];
        parallel::for_each_chunk(&mut positions, 1024 * dim, 4 * slots.len() * dim, &|start, chunk| {
            for (&slot, position) in slots[start / dim..].iter().zip(chunk.chunks_exact_mut(dim)) {
                self.index.rows.read(slot as usize, position);
            }
        });
        let mut order = compute_kd_order(&positions, dim);
        parallel::for_each(&mut order, |_, index| *index = slots[*index as usize]);
        order
    }

    fn update_slots(&mut self, count: usize) {
        self.slots.resize(count, REMOVED);
        for (&id, slot) in self.ids.iter().zip(0..).filter(|(id, _)| **id != REMOVED) {
            self.slots[id as usize] = slot;
        }
    }

    fn to_neighbour(&self, entry: Nearest) -> Neighbour {
        Neighbour { id: entry.slot().map_or(0, |slot| self.ids[slot] as usize), key: entry.key }
    }
}

impl Clusters for IndexedClusters<'_> {
    fn find_nearest(&mut self, id: usize) -> Result<Neighbour> {
        let entry = self.packet.search_one(&self.index, self.slots[id] as usize);
        Ok(self.to_neighbour(entry))
    }

    fn merge(&mut self, kept: usize, removed: usize) -> Result<()> {
        let (kept, removed) = (self.slots[kept] as usize, self.slots[removed] as usize);
        self.merge_slots(kept, removed);
        if self.is_sparse() {
            self.rebuild();
            self.update_slots(self.slots.len());
        } else {
            self.index.refit_slot(kept);
            self.index.refit_slot(removed);
        }
        Ok(())
    }
}
