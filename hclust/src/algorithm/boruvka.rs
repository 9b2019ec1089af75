//! Single linkage by Borůvka's algorithm: in each round, every component joins its nearest component.

use std::hint::select_unpredictable;

use crate::distance::one_to_many::write_keys;
use crate::index::SpatialIndex;
use crate::index::kd_order::compute_kd_order;
use crate::index::kernels::{Kernels, RowKind};
use crate::index::nearest_neighbour::{Nearest, QueryPacket, estimate_scanned_fraction, search_chunk_len};
use crate::input::points::Points;
use crate::metric::Norm;
use crate::parallel;
use crate::storage::simd::{BlockedRows, LANES, Lanes};
use crate::tree::from_edges::Edge;
use crate::tree::union_find::UnionFind;

/// With fewer points per axis, building the index costs more than it saves.
const MIN_POINTS_PER_AXIS: usize = 1200;

/// With at most this many components, the remaining rounds are faster than restarting with Prim's algorithm.
const MAX_COMPONENTS_WITHOUT_PRUNING_TEST: usize = 64;

/// Several rounds of searches are worthwhile only if each scans a smaller fraction of the points.
const MAX_SCANNED_FRACTION: f64 = 0.1;

/// The same once the components have eight points on average: fewer rounds remain, and fewer points are searched.
const MAX_LATE_SCANNED_FRACTION: f64 = 0.3;

/// Searching beyond the current bound saves the interior points of a component a search in later rounds.
const SEARCH_RADIUS_FACTOR: f64 = 1.75;

/// The number of consecutive slots that share a representative.
const GROUP_LEN: usize = 2 * LANES;

/// A component's shortest known edge: the bits of its key, which have the same ordering, and its source
/// point.
#[derive(Clone, Copy)]
struct ShortestEdge {
    key: u64,
    from: usize,
}

/// Returns the unsorted edges of a minimum spanning tree, or `None` if computing every distance is faster.
pub(crate) fn find_boruvka_edges(points: &Points) -> Option<Vec<Edge>> {
    if !is_index_worthwhile(points.len(), points.dim) {
        return None;
    }
    let order = compute_kd_order(&points.values, points.dim);
    find_boruvka_edges_in(build_point_index(points, &order, false), &order)
}

fn is_index_worthwhile(count: usize, dim: usize) -> bool {
    count >= MIN_POINTS_PER_AXIS * dim.min(4)
}

/// Returns an index of `points` in `order`, not yet fitted, with distinct labels and core keys of zero.
pub(crate) fn build_point_index(points: &Points, order: &[u32], has_cores: bool) -> SpatialIndex {
    let dim = points.dim;
    let rows = BlockedRows::from_fn(order.len(), dim + 1 + usize::from(has_cores), &|slot, row| {
        row.iter_mut().zip(points.row(order[slot] as usize)).for_each(|(to, &from)| *to = from);
        row[dim] = slot as f64;
    });
    SpatialIndex::new(Kernels { dim, norm: points.norm, kind: RowKind::Points { has_cores } }, rows, None)
}

/// As [`find_boruvka_edges`], on an `index` from [`build_point_index`].
pub(crate) fn find_boruvka_edges_in(mut index: SpatialIndex, order: &[u32]) -> Option<Vec<Edge>> {
    let (count, dim, width) = (order.len(), index.kernels.dim, index.rows.width);
    if !is_index_worthwhile(count, dim) {
        return None;
    }
    let mut components: Vec<u32> = (0..count as u32).collect();
    let mut nearest = parallel::collect(count, |slot| {
        let core_keys = index.rows.block(slot / LANES).get(dim + 1);
        Nearest::with_lower_bound(core_keys.map_or(0.0, |keys| keys.0[slot % LANES]))
    });
    let mut shortest = Vec::new();
    let mut edges = Vec::with_capacity(count - 1);
    while edges.len() + 1 < count {
        parallel::for_each_chunk(&mut index.rows.lanes, 1024 * width, 4 * count, &|start, chunk| {
            for (block, components) in
                chunk.chunks_exact_mut(width).zip(components[start / width * LANES..].chunks(LANES))
            {
                block[dim]
                    .0
                    .iter_mut()
                    .zip(components)
                    .for_each(|(lane, &component)| *lane = component.into());
            }
        });
        index.refit(if edges.is_empty() { 0 } else { 2 * dim });
        // Near-duplicates make the first searches cheap, so the pruning test is repeated while many
        // components remain.
        let component_count = count - edges.len();
        let max_fraction =
            if 8 * component_count > count { MAX_SCANNED_FRACTION } else { MAX_LATE_SCANNED_FRACTION };
        if component_count > MAX_COMPONENTS_WITHOUT_PRUNING_TEST
            && estimate_scanned_fraction(&index, count) >= max_fraction
        {
            return None;
        }

        // A neighbour in another component is still the nearest, and bounds the new searches.
        shortest.clear();
        shortest.resize(component_count, ShortestEdge { key: f64::INFINITY.to_bits(), from: 0 });
        parallel::for_each(&mut nearest, |slot, entry| {
            entry.invalidate_if(components[entry.slot_or(slot)] == components[slot])
        });
        update_shortest_edges(&nearest, &components, &mut shortest);
        let mut radius_factor = SEARCH_RADIUS_FACTOR;
        if are_components_isolated(&components, &shortest, &nearest) {
            search_representatives(&index, &components, &shortest, &mut nearest);
            update_shortest_edges(&nearest, &components, &mut shortest);
            radius_factor = 1.0;
        }
        search_neighbours(&index, &components, &shortest, radius_factor, &mut nearest);
        update_shortest_edges(&nearest, &components, &mut shortest);
        merge_components(&shortest, &nearest, &mut components, &mut edges);
    }
    parallel::for_each(&mut edges, |_, edge| edge.ends = edge.ends.map(|slot| order[slot as usize]));
    Some(edges)
}

/// Updates each component's shortest edge from the known neighbours of its points.
fn update_shortest_edges(nearest: &[Nearest], components: &[u32], shortest: &mut [ShortestEdge]) {
    // Each thread handles a range of components, and skips the points of the others.
    let components_per_thread = shortest.len().div_ceil(parallel::count_threads(4 * nearest.len()));
    parallel::for_each_chunk(shortest, components_per_thread, 4 * nearest.len(), &|start, shortest| {
        for (slot, (entry, &component)) in nearest.iter().zip(components).enumerate() {
            if let Some(best) = shortest.get_mut((component as usize).wrapping_sub(start)) {
                let key = select_unpredictable(entry.slot().is_some(), entry.key.to_bits(), u64::MAX);
                best.from = select_unpredictable(key < best.key, slot, best.from);
                best.key = best.key.min(key);
            }
        }
    });
}

/// Returns whether the point in `slot` might still shorten its component's edge.
fn is_candidate(slot: usize, entry: Nearest, components: &[u32], shortest: &[ShortestEdge]) -> bool {
    entry.key.to_bits() < shortest[components[slot] as usize].key
}

/// Returns whether the components are large and yet many of their points are candidates, as when they are far apart.
fn are_components_isolated(components: &[u32], shortest: &[ShortestEdge], nearest: &[Nearest]) -> bool {
    // A prime step does not alias with the leaves of the index.
    const SAMPLE_STEP: usize = 61;
    const MIN_MEAN_SIZE: usize = 8 * GROUP_LEN;
    const MIN_CANDIDATE_FRACTION: f64 = 0.25;
    if nearest.len() < MIN_MEAN_SIZE * shortest.len() {
        return false;
    }
    let sample = (0..nearest.len()).step_by(SAMPLE_STEP);
    let candidate_count =
        sample.filter(|&slot| is_candidate(slot, nearest[slot], components, shortest)).count();
    (SAMPLE_STEP * candidate_count) as f64 >= MIN_CANDIDATE_FRACTION * nearest.len() as f64
}

/// Finds the neighbour of one candidate in each group of slots. By the triangle inequality, that raises the lower
/// bounds of the group's other points in the same component.
fn search_representatives(
    index: &SpatialIndex,
    components: &[u32],
    shortest: &[ShortestEdge],
    nearest: &mut [Nearest],
) {
    let operation_count = nearest.len() * index.operations_per_search() / GROUP_LEN;
    parallel::for_each_chunk(nearest, search_chunk_len(nearest.len()), operation_count, &|start, chunk| {
        let (mut packet, mut row) = (QueryPacket::new(index), vec![0.0; index.rows.width]);
        for group_start in (0..chunk.len()).step_by(GROUP_LEN) {
            let offset = (group_start + GROUP_LEN / 2).min(chunk.len() - 1);
            let (slot, entry) = (start + offset, chunk[offset]);
            packet.push_if(is_candidate(slot, entry, components, shortest), slot, entry.key, f64::INFINITY);
            if packet.is_full() || group_start + GROUP_LEN >= chunk.len() {
                for (slot, entry) in packet.search(index) {
                    chunk[slot - start] = entry;
                    index.rows.read(slot, &mut row);
                    let first = slot / GROUP_LEN * GROUP_LEN;
                    for (block, entries) in (first / LANES..)
                        .zip(chunk[first - start..].chunks_mut(LANES).take(GROUP_LEN / LANES))
                    {
                        let bounds = bound_by_representative(index, &row, entry.key, block);
                        entries
                            .iter_mut()
                            .zip(bounds)
                            .for_each(|(entry, bound)| entry.key = entry.key.max(bound));
                    }
                }
            }
        }
    });
}

/// Returns a lower bound on the key from each point of `block` to other components, given that `key` is the least such
/// key of the point in `row`.
fn bound_by_representative(index: &SpatialIndex, row: &[f64], key: f64, block: usize) -> [f64; LANES] {
    let (Kernels { dim, norm, .. }, columns) = (index.kernels, index.rows.block(block));
    // A key that is the representative's own core key says nothing of its distances, and a tiny one may have underflowed.
    if key <= row.get(dim + 1).map_or(0.0, |&core_key| core_key).max(1e-200) {
        return [0.0; LANES];
    }
    let mut keys = [Lanes::INFINITY];
    write_keys(norm, &row[..dim], dim, &columns[..dim], &mut keys, [1; 2]);
    let is_squared = norm == Norm::Squares;
    let to_distance = |key: f64| if is_squared { key.sqrt() } else { key };
    // The factor covers the rounding of three keys.
    let distance = to_distance(key) * (1.0 - 4.0 * (dim + 4) as f64 * f64::EPSILON);
    std::array::from_fn(|lane| {
        let gap = distance - to_distance(keys[0].0[lane]);
        let is_bounded = gap > 0.0 && columns[dim].0[lane] == row[dim];
        if !is_bounded {
            0.0
        } else if is_squared {
            gap * gap
        } else {
            gap
        }
    })
}

/// Searches from the candidates, up to `radius_factor` times the key of their component's edge.
fn search_neighbours(
    index: &SpatialIndex,
    components: &[u32],
    shortest: &[ShortestEdge],
    radius_factor: f64,
    nearest: &mut [Nearest],
) {
    const CACHE_LEN: usize = 64;
    let operation_count = nearest.len() * index.operations_per_search();
    parallel::for_each_chunk(nearest, search_chunk_len(nearest.len()), operation_count, &|start, chunk| {
        let mut packet = QueryPacket::new(index);
        // Each chunk has its own cache of recent components' bounds, so the order of the chunks does not
        // matter.
        let mut cache = [(0, f64::INFINITY); CACHE_LEN];
        let limit = |cache: &[(u32, f64); CACHE_LEN], component: u32| {
            let ((cached_component, key), known) =
                (cache[component as usize % CACHE_LEN], shortest[component as usize].key);
            f64::from_bits(known.min(select_unpredictable(
                cached_component == component,
                key.to_bits(),
                known,
            )))
        };
        for offset in 0..chunk.len() {
            let (known, bound) = (chunk[offset], limit(&cache, components[start + offset]));
            packet.push_if(known.key < bound, start + offset, known.key, bound * radius_factor);
            if packet.is_full() || offset + 1 == chunk.len() {
                for (slot, entry) in packet.search(index) {
                    chunk[slot - start] = entry;
                    let component = components[slot];
                    cache[component as usize % CACHE_LEN] =
                        (component, limit(&cache, component).min(entry.key));
                }
            }
        }
    });
}

/// Adds the edges that close no cycle, which only tied edges can, and relabels the components from 0.
fn merge_components(
    shortest: &[ShortestEdge],
    nearest: &[Nearest],
    components: &mut [u32],
    edges: &mut Vec<Edge>,
) {
    let mut sets = UnionFind::new(shortest.len());
    for (component, &ShortestEdge { key, from }) in shortest.iter().enumerate() {
        let to = nearest[from].slot_or(from);
        let (first, second) = (sets.find(component), sets.find(components[to] as usize));
        if first != second {
            sets.union(first, second);
            edges.push(Edge { key: f64::from_bits(key), ends: [from as u32, to as u32] });
        }
    }
    let labels = sets.into_labels();
    parallel::for_each(components, |_, component| *component = labels[*component as usize]);
}
