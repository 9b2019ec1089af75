//! Single linkage by Prim's algorithm, which computes each distance once and uses linear memory.
//!
//! Each observation is joined to its predecessor in the visiting order, which need not be its nearest
//! neighbour. After a stable sort, both are in the same cluster when that edge is reached, so the tree is the
//! same.

use fearless_simd::prelude::*;

use crate::distance::source::DistanceSource;
use crate::error::Result;
use crate::storage::simd::{Element, LANES, Lanes, Minimum, dispatch_up_to_avx2};
use crate::storage::square_keys::SquareKeys;
use crate::tree::from_edges::Edge;

/// Up to this size, given distances are faster to copy to a square matrix than to gather.
pub(crate) const MAX_SQUARE_OBSERVATIONS: usize = 128;

/// Returns the edges, unsorted. Unless `core_keys` is empty, each key is raised to those of its two observations.
pub(crate) fn find_prim_edges(mut source: DistanceSource, core_keys: &[f64]) -> Result<Vec<Edge>> {
    let (count, blocks) = (source.len(), source.len().div_ceil(LANES));
    let mut buffer = vec![Lanes::INFINITY; 3 * blocks];
    let (keys_to_tree, rest) = buffer.split_at_mut(blocks);
    let (new_keys, cores) = rest.split_at_mut(blocks);
    core_keys.iter().enumerate().for_each(|(id, &key)| cores[Element(id)] = key);
    let mut edges = Vec::with_capacity(count - 1);
    dispatch_up_to_avx2!(simd => {
        let mut position = 0;
        for last in (1..count).rev() {
            let (latest, new_keys) = (source.remaining[position], &mut new_keys[..last.div_ceil(LANES)]);
            source.remove_with(simd, position, new_keys)?;
            swap_remove(simd, keys_to_tree, position, last);
            if let Some(&core_key) = core_keys.get(latest as usize) {
                swap_remove(simd, cores, position, last);
                for (keys, cores) in new_keys.iter_mut().zip(&*cores) {
                    keys.store(keys.load(simd).max(cores.load(simd)).max(core_key));
                }
            }
            let mut minimum = Minimum::new(simd);
            for (block, new_keys) in keys_to_tree.iter_mut().zip(&*new_keys) {
                let keys = block.load(simd).min(new_keys.load(simd));
                block.store(keys);
                minimum.push(keys);
            }
            let key;
            (position, key) = minimum.finish();
            edges.push(Edge { key, ends: [latest, source.remaining[position]] });
        }
        Ok(edges)
    })
}

/// As [`find_prim_edges`], on a matrix.
pub(crate) fn find_prim_edges_on_square(mut keys: SquareKeys, core_keys: &[f64]) -> Vec<Edge> {
    let (count, stride) = (keys.count, keys.stride);
    // The lower clamp on a key is its observation's core key, and is infinite once that is in the tree.
    let (cells, [keys_to_tree, min_keys]) = keys.split_with_rows([f64::INFINITY, 0.0]);
    core_keys.iter().enumerate().for_each(|(id, &key)| min_keys[Element(id)] = key);
    let mut edges = Vec::with_capacity(count - 1);
    dispatch_up_to_avx2!(simd => {
        let mut latest = 0;
        for _ in 1..count {
            let core_key = core_keys.get(latest).map_or(0.0, |&key| key);
            min_keys[latest / LANES].set(simd, latest % LANES, f64::INFINITY);
            let mut minimum = Minimum::new(simd);
            for ((block, new_keys), min_keys) in keys_to_tree.iter_mut().zip(&cells[latest * stride..]).zip(&*min_keys) {
                let keys = block.load(simd).min(new_keys.load(simd).max(core_key)).max(min_keys.load(simd));
                block.store(keys);
                minimum.push(keys);
            }
            let (next, key) = minimum.finish();
            edges.push(Edge { key, ends: [latest as u32, next as u32] });
            latest = next;
        }
    });
    edges
}

#[inline(always)]
fn swap_remove<S: Simd>(simd: S, values: &mut [Lanes], position: usize, last: usize) {
    let moved = values[Element(last)];
    values[position / LANES].set(simd, position % LANES, moved);
    values[last / LANES].set(simd, last % LANES, f64::INFINITY);
}
