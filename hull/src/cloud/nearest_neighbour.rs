//! Nearest-neighbour queries on a k-d tree, with duplicate points removed and deterministic tie-breaking.

use kiddo::{ImmutableKdTree, SquaredEuclidean};

use crate::kernel::bucket_sort::sort_distinct;
use crate::kernel::vector::{dot, scale, sub};

pub(crate) struct NeighbourIndex<const D: usize> {
    tree: ImmutableKdTree<f64, D>,
    /// The distinct points, since duplicates slow the queries, and the lowest input index of each.
    points: Vec<[f64; D]>,
    indices: Vec<usize>,
}

impl<const D: usize> NeighbourIndex<D> {
    /// Indexes a validated `cloud`, whose squared coordinates must not overflow.
    #[inline(never)]
    pub fn new(cloud: &[[f64; D]]) -> Self {
        let (points, indices): (Vec<_>, _) = sort_distinct(cloud).into_iter().unzip();
        let tree = ImmutableKdTree::new_from_slice(&points).expect("a checked cloud fits 32-bit items");
        Self { tree, points, indices }
    }

    /// The index of a nearest point, and the squared distance to it.
    #[inline(never)]
    pub fn find_any_nearest(&self, query: [f64; D]) -> (usize, f64) {
        let neighbour = self.tree.query(&query).nearest_one::<SquaredEuclidean<f64>>().execute();
        (self.indices[neighbour.item as usize], neighbour.distance)
    }

    /// The lowest index among the nearest points.
    pub fn find_first_nearest(&self, query: [f64; D]) -> usize {
        let (any_index, squared) = self.find_any_nearest(query);
        // The tree's rounding may differ between CPUs, so it only supplies candidates, whose distances are
        // recomputed.
        let squared_radius = squared * (1.0 + 1e-12) + f64::MIN_POSITIVE;
        let candidates =
            self.tree.query(&query).within::<SquaredEuclidean<f64>>(squared_radius).unsorted().execute();
        // After scaling for a huge coordinate, the squares of ordinary distances underflow.
        let scale_factor = if squared < 1e-290 { 2f64.powi(900) } else { 1.0 };
        candidates
            .iter()
            .map(|neighbour| neighbour.item as usize)
            .map(|k| (scale(sub(self.points[k], query), scale_factor), self.indices[k]))
            .map(|(offset, index)| (dot(offset, offset), index))
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            .map_or(any_index, |nearest| nearest.1)
    }
}
