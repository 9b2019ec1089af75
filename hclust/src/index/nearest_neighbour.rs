//! Nearest-neighbour queries on a [`SpatialIndex`].

use std::hint::select_unpredictable;

use crate::index::SpatialIndex;
use crate::index::traversal::{self, PacketCandidates, Queries};
use crate::parallel;
use crate::storage::simd::{LANES, Lanes};

/// A row's nearest neighbour, or a lower bound on the key to it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nearest {
    /// The key to the neighbour or, while that is unknown, a lower bound on it.
    pub key: f64,
    slot: u32,
}

impl Nearest {
    pub(super) const UNKNOWN: u32 = u32::MAX;

    pub fn at(slot: usize, key: f64) -> Self {
        Self { key, slot: slot as u32 }
    }

    pub fn with_lower_bound(key: f64) -> Self {
        Self { key, slot: Self::UNKNOWN }
    }

    /// Whether the row is active and its neighbour is unknown.
    pub fn needs_search(self) -> bool {
        (self.slot == Self::UNKNOWN) & (self.key < f64::INFINITY)
    }

    /// Returns the neighbour's slot or, if that is unknown, `default`, without a branch.
    pub fn slot_or(self, default: usize) -> usize {
        select_unpredictable(self.slot == Self::UNKNOWN, default, self.slot as usize)
    }

    pub fn invalidate_if(&mut self, is_stale: bool) {
        self.slot |= Self::UNKNOWN * u32::from(is_stale);
    }

    pub fn slot(self) -> Option<usize> {
        (self.slot != Self::UNKNOWN).then_some(self.slot as usize)
    }
}

/// Up to eight query rows, one per lane, and the buffers of their search. They should be spatially close.
pub(crate) struct QueryPacket {
    len: usize,
    best: PacketCandidates,
    queries: Queries,
    /// For each level, the bounds on the children of the node being visited.
    bounds: Vec<[Lanes; LANES]>,
    scanned_leaf_count: usize,
}

impl QueryPacket {
    pub fn new(index: &SpatialIndex) -> Self {
        Self {
            len: 0,
            best: PacketCandidates::new(),
            queries: Queries::new(index),
            bounds: vec![[Lanes::INFINITY; LANES]; index.levels.len()],
            scanned_leaf_count: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.len == LANES
    }

    /// Adds the row in `slot` if `is_requested`, without a branch. Its key is known to be at least
    /// `lower_bound`, and keys of `limit` or more are ignored.
    #[inline]
    pub fn push_if(&mut self, is_requested: bool, slot: usize, lower_bound: f64, limit: f64) {
        let (best, lane) = (&mut self.best, self.len % LANES);
        (best.query_slots[lane], best.lower_bounds.0[lane], best.limits.0[lane]) = (slot, lower_bound, limit);
        self.len += usize::from(is_requested);
    }

    /// Searches from all rows, empties the packet, and returns each row's slot with its result.
    pub fn search(&mut self, index: &SpatialIndex) -> impl Iterator<Item = (usize, Nearest)> {
        let (len, best) = (std::mem::take(&mut self.len), &mut self.best);
        if len > 0 {
            for lane in len..LANES {
                (best.query_slots[lane], best.limits.0[lane]) = (best.query_slots[len - 1], 0.0);
            }
            let start_slot = best.query_slots[len / 2];
            self.scanned_leaf_count += best.search(index, &mut self.queries, start_slot, &mut self.bounds);
        }
        let results =
            best.keys.0.iter().zip(&best.slots.0).map(|(&key, &slot)| Nearest { key, slot: slot as u32 });
        best.query_slots[..len].iter().copied().zip(results)
    }

    /// Searches from the row in `slot` alone.
    pub fn search_one(&mut self, index: &SpatialIndex, slot: usize) -> Nearest {
        traversal::search_one(index, &mut self.queries, slot, &mut self.bounds)
    }
}

/// Returns the number of slots per batch of searches. It depends only on the input, not on the thread count.
pub(crate) fn search_chunk_len(slots: usize) -> usize {
    (slots / 64).next_power_of_two().clamp(256, 8192)
}

/// Returns the mean fraction of the leaves that sample searches scan. All `count` rows must be active, and there
/// must be at least eight.
pub(crate) fn estimate_scanned_fraction(index: &SpatialIndex, count: usize) -> f64 {
    const SAMPLE_COUNT: usize = 8;
    let mut packet = QueryPacket::new(index);
    for sample in 0..SAMPLE_COUNT {
        let first = (2 * sample + 1) * (count / LANES / (2 * SAMPLE_COUNT)) * LANES;
        (first..first + LANES).for_each(|slot| packet.push_if(true, slot, 0.0, f64::INFINITY));
        packet.search(index).for_each(drop);
    }
    (packet.scanned_leaf_count * index.blocks_per_leaf) as f64
        / (SAMPLE_COUNT * index.rows.block_count()) as f64
}

/// Finds the nearest neighbour of the row in each of `slots`, which should be in ascending order.
pub(crate) fn find_neighbours(index: &SpatialIndex, slots: &[u32], nearest: &mut [Nearest]) {
    let mut results = vec![Nearest::default(); slots.len()];
    let operation_count = nearest.len() * index.operations_per_search();
    // The results do not depend on the chunks, since each is a whole number of packets.
    let chunk_len = match parallel::count_threads(operation_count) {
        1 => slots.len().max(1),
        threads => (slots.len() / (16 * threads)).max(1).next_multiple_of(LANES),
    };
    parallel::for_each_chunk(&mut results, chunk_len, operation_count, &|start, chunk| {
        let mut packet = QueryPacket::new(index);
        for (results, slots) in chunk.chunks_mut(LANES).zip(slots[start..].chunks(LANES)) {
            for &slot in slots {
                packet.push_if(true, slot as usize, nearest[slot as usize].key, f64::INFINITY);
            }
            results.iter_mut().zip(packet.search(index)).for_each(|(result, found)| *result = found.1);
        }
    });
    slots.iter().zip(results).for_each(|(&slot, result)| nearest[slot as usize] = result);
}

/// Returns the key to the `k`-th nearest other point for each of the first `count` slots. The points must have
/// distinct labels, and `k` must be in `1..count`.
pub(crate) fn find_kth_nearest_keys(index: &SpatialIndex, count: usize, k: usize) -> Vec<f64> {
    let mut keys = vec![0.0; count];
    let operation_count = count * index.operations_per_search();
    parallel::for_each_chunk(&mut keys, search_chunk_len(count), operation_count, &|start, chunk| {
        let mut packet = QueryPacket::new(index);
        for (first_slot, keys) in (start..).step_by(LANES).zip(chunk.chunks_mut(LANES)) {
            packet.best.ranks.clear();
            packet.best.ranks.resize(k, Lanes::INFINITY);
            (0..keys.len()).for_each(|lane| packet.push_if(true, first_slot + lane, 0.0, f64::INFINITY));
            packet.search(index).for_each(drop);
            keys.copy_from_slice(&packet.best.limits.0[..keys.len()]);
        }
    });
    keys
}
