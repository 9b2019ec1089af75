//! Single linkage under the mutual reachability distance of HDBSCAN (Campello, Moulavi and Sander, 2013).

use fearless_simd::prelude::*;

use crate::algorithm::boruvka::{build_point_index, find_boruvka_edges_in};
use crate::algorithm::prim::{find_prim_edges, find_prim_edges_on_square};
use crate::distance::pairwise::PointTable;
use crate::distance::source::DistanceSource;
use crate::error::Result;
use crate::index::kd_order::compute_kd_order;
use crate::index::nearest_neighbour::find_kth_nearest_keys;
use crate::input::points::Points;
use crate::parallel;
use crate::storage::simd::{LANES, Lanes, dispatch_up_to_avx2, insert_ranks, iter_part_offsets};
use crate::storage::sort::select_nth;
use crate::storage::square_keys::SquareKeys;
use crate::tree::from_edges::Edge;

/// A search of the index costs the square of the neighbour count. It is faster than a selection among all
/// keys while that square is at most this multiple of the point count.
const MAX_INDEX_COST_RATIO: usize = 8;

/// Up to these sizes, one matrix of keys serves both the core keys and the tree faster than an index does.
const MAX_SQUARE_POINTS: usize = 192;
const MAX_SQUARE_NEIGHBOURS: usize = 32;

/// Returns the unsorted edges of a minimum spanning tree, where no key of a point is below its *core key*: that
/// to its `neighbour_count`-th nearest other point. `neighbour_count` must be in `1..points.len()`.
pub(crate) fn find_reachability_edges(points: &Points, neighbour_count: usize) -> Result<Vec<Edge>> {
    if points.len() <= MAX_SQUARE_POINTS && neighbour_count <= MAX_SQUARE_NEIGHBOURS {
        let keys = DistanceSource::from_points(points).into_square()?;
        let core_keys = dispatch_up_to_avx2!(simd => rank_columns(simd, &keys, neighbour_count));
        return Ok(find_prim_edges_on_square(keys, &core_keys));
    }
    if !points.norm.has_simd_kernel() {
        return find_prim_edges(
            DistanceSource::from_points(points),
            &select_core_keys(points, neighbour_count),
        );
    }
    let order = compute_kd_order(&points.values, points.dim);
    let mut index = build_point_index(points, &order, true);
    let core_by_slot = if neighbour_count.saturating_pow(2) / MAX_INDEX_COST_RATIO <= points.len() {
        index.refit(0);
        find_kth_nearest_keys(&index, points.len(), neighbour_count)
    } else {
        let core_keys = select_core_keys(points, neighbour_count);
        order.iter().map(|&id| core_keys[id as usize]).collect()
    };
    for (block, keys) in core_by_slot.chunks(LANES).enumerate() {
        index.rows.block_mut(block)[points.dim + 1].0[..keys.len()].copy_from_slice(keys);
    }
    if let Some(edges) = find_boruvka_edges_in(index, &order) {
        return Ok(edges);
    }
    let mut core_keys = vec![0.0; points.len()];
    order.iter().zip(core_by_slot).for_each(|(&id, key)| core_keys[id as usize] = key);
    find_prim_edges(DistanceSource::from_points(points), &core_keys)
}

/// Returns the `rank`-th smallest key of each column, counting from 1.
#[inline(always)]
fn rank_columns<S: Simd>(simd: S, keys: &SquareKeys, rank: usize) -> Vec<f64> {
    let mut ranked_keys = Vec::with_capacity(keys.count.next_multiple_of(LANES));
    let ranks = &mut [Lanes::INFINITY; MAX_SQUARE_NEIGHBOURS][..rank];
    for block in 0..keys.count.div_ceil(LANES) {
        ranks.fill(Lanes::INFINITY);
        for rows in keys.cells.chunks_exact(LANES * keys.stride) {
            for offset in iter_part_offsets::<S>() {
                let mut column_keys = [S::f64s::splat(simd, 0.0); LANES];
                for line in 0..LANES {
                    column_keys[line] = rows[line * keys.stride + block].load_part(simd, offset);
                }
                insert_ranks(simd, ranks, offset, column_keys);
            }
        }
        ranked_keys.extend(ranks[rank - 1].0);
    }
    ranked_keys.truncate(keys.count);
    ranked_keys
}

/// Returns the core key of each point, by selection among its keys to all points, itself included.
fn select_core_keys(points: &Points, neighbour_count: usize) -> Vec<f64> {
    let count = points.len();
    let table = PointTable::new(points, (0..count).collect());
    let mut core_keys = vec![0.0; count];
    parallel::for_each_chunk(&mut core_keys, 128, count.saturating_mul(count), &|start, chunk| {
        let (mut keys, mut bits) = (vec![Lanes::INFINITY; count.div_ceil(LANES)], Vec::new());
        for (id, core_key) in (start..).zip(chunk) {
            table.write_keys(id, 0, &mut keys);
            // Keys are non-negative, so their bits have the same ordering.
            bits.clear();
            keys.iter().for_each(|keys| bits.extend(keys.0.map(f64::to_bits)));
            *core_key = f64::from_bits(select_nth(&mut bits[..count], neighbour_count));
        }
    });
    core_keys
}
