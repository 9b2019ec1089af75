//! Converts the algorithms' edges to numbered merges.

use crate::error::{Error, Result};
use crate::input::scale::Scale;
use crate::storage::sort::sort_pairs;
use crate::tree::union_find::UnionFind;
use crate::tree::{Merge, Tree};

/// A merge, with each cluster identified by any one of its observations.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub key: f64,
    pub ends: [u32; 2],
}

/// Sorts `edges` by key. The sort is stable, so that among equal keys a cluster is formed before it is used.
pub(crate) fn sort_edges(edges: Vec<Edge>) -> Vec<Edge> {
    // Keys are non-negative, so their bits have the same ordering. Both conversions reuse the allocation.
    let pack = |Edge { key, ends }| (key.abs().to_bits(), u64::from(ends[0]) | u64::from(ends[1]) << 32);
    let mut pairs: Vec<(u64, u64)> = edges.into_iter().map(pack).collect();
    sort_pairs(&mut pairs);
    let unpack = |(key, ends)| Edge { key: f64::from_bits(key), ends: [ends as u32, (ends >> 32) as u32] };
    pairs.into_iter().map(unpack).collect()
}

/// The rule that selects the `left` child of a merge.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LeftChild {
    LowerNumber,
    FirstEnd,
}

/// Builds the tree from `edges` in the order given. `difference` returns the largest unscaled difference
/// between two observations.
pub(crate) fn build_tree(
    edges: &[Edge],
    scale: Scale,
    left: LeftChild,
    difference: &dyn Fn(usize, usize) -> f64,
) -> Result<Tree> {
    const MAX_COUNT_WITHOUT_PREFETCH: usize = 1 << 16;
    const PREFETCH_LEN: usize = 256;
    let count = edges.len() + 1;
    let mut sets = UnionFind::new(count);
    let mut nodes: Vec<u32> = (0..count as u32).collect();
    let mut merges = Vec::with_capacity(edges.len());
    let resolution = scale.resolution();
    for (index, edge) in edges.iter().enumerate() {
        // In a large tree nearly every lookup is a cache miss. Prefetching a batch lets the misses overlap.
        if index % PREFETCH_LEN == 0 && count > MAX_COUNT_WITHOUT_PREFETCH {
            let ends = edges[index..].iter().take(PREFETCH_LEN).flat_map(|edge| edge.ends);
            std::hint::black_box(
                ends.fold(0, |bits, end| bits ^ sets.parents[end as usize] ^ nodes[end as usize] as i32),
            );
        }
        let [a, b] = edge.ends.map(|end| end as usize);
        let (first, second) = (a.min(b), a.max(b));
        let height = scale.height(edge.key.abs());
        if !height.is_finite() {
            return Err(Error::Overflow { first, second });
        }
        if height < resolution {
            let difference = difference(first, second);
            if difference > 0.0 && difference < resolution {
                return Err(Error::Underflow { first, second });
            }
        }
        let roots = [sets.find(a), sets.find(b)];
        let [a, b] = roots.map(|root| nodes[root] as usize);
        let (root, size) = sets.union(roots[0], roots[1]);
        nodes[root] = (count + index) as u32;
        let (left, right) = if left == LeftChild::FirstEnd { (a, b) } else { (a.min(b), a.max(b)) };
        merges.push(Merge { left, right, height, size });
    }
    Ok(Tree::from_valid(merges))
}
