//! A bounding volume hierarchy (BVH) of median splits: spatial ordering, and pruning of searches.

use std::ops::Range;

use crate::kernel::bucket_sort::{Site, to_sort_key};
use crate::kernel::vector::{bounds, dot, longest_axis, max_by_axis, squared_distance, sub};

/// The largest leaf of a tree from [`Bvh::build`].
const MAX_LEAF_LEN: usize = 16;

pub(crate) struct Node<const D: usize> {
    /// The minimum and maximum corners of the bounding box.
    pub bounds: [[f64; D]; 2],
    /// The node's range in [`Bvh::sites`] and [`Bvh::points`].
    pub range: Range<usize>,
    /// The index of the first of two consecutive children, or 0 if the node has not been split.
    first_child: usize,
}

impl<const D: usize> Node<D> {
    /// Returns the axis along which the node is split.
    #[inline]
    pub fn split_axis(&self) -> usize {
        longest_axis(sub(self.bounds[1], self.bounds[0]))
    }

    /// Returns the maximum squared distance between this node's box and the box from `low` to `high`.
    fn max_squared_distance(&self, [low, high]: [[f64; D]; 2]) -> f64 {
        let span = max_by_axis(sub(self.bounds[1], low), sub(high, self.bounds[0]));
        dot(span, span)
    }

    fn min_squared_distance(&self, [low, high]: [[f64; D]; 2]) -> f64 {
        let gap = max_by_axis(max_by_axis(sub(self.bounds[0], high), sub(low, self.bounds[1])), [0.0; D]);
        dot(gap, gap)
    }
}

/// A binary tree whose nodes are split at the median of their longest axis, eagerly or on demand.
pub(crate) struct Bvh<const D: usize> {
    /// Each point with its input index, in tree order.
    pub sites: Vec<Site<D>>,
    /// The coordinates of `sites`, contiguous for SIMD loads.
    pub points: Vec<[f64; D]>,
    /// The root is node 0.
    pub nodes: Vec<Node<D>>,
}

impl<const D: usize> Bvh<D> {
    /// Returns a tree with only a root, for the caller to split on demand.
    pub fn new_lazy(points: &[[f64; D]]) -> Self {
        let root = Node { bounds: bounds(points), range: 0..points.len(), first_child: 0 };
        Self { sites: points.iter().copied().zip(0..).collect(), points: points.to_vec(), nodes: vec![root] }
    }

    /// Returns a tree that is split down to leaves of at most [`MAX_LEAF_LEN`] points.
    #[inline(never)]
    pub fn build(points: &[[f64; D]]) -> Self {
        let mut tree = Self::new_lazy(points);
        tree.split_recursively(0);
        tree
    }

    fn split_recursively(&mut self, node: usize) {
        if self.nodes[node].range.len() > MAX_LEAF_LEN {
            let first_child = self.get_or_split(node);
            self.split_recursively(first_child);
            self.split_recursively(first_child + 1);
        }
    }

    /// Returns the index of the first child of `node`, splitting `node` if it has no children yet.
    #[inline]
    pub fn get_or_split(&mut self, node: usize) -> usize {
        if self.nodes[node].first_child == 0 {
            self.split(node);
        }
        self.nodes[node].first_child
    }

    #[inline(never)]
    fn split(&mut self, node: usize) {
        let (range, axis) = (self.nodes[node].range.clone(), self.nodes[node].split_axis());
        let middle = range.start.midpoint(range.end);
        self.sites[range.clone()]
            .select_nth_unstable_by_key(range.len() / 2, |site| to_sort_key(site.0[axis]));
        self.nodes[node].first_child = self.nodes.len();
        for range in [range.start..middle, middle..range.end] {
            let points = &mut self.points[range.clone()];
            points.iter_mut().zip(&self.sites[range.clone()]).for_each(|(point, site)| *point = site.0);
            self.nodes.push(Node { bounds: bounds(points), range, first_child: 0 });
        }
    }

    fn subtree(&self, node: usize) -> Subtree<'_, D> {
        Subtree { tree: self, node: &self.nodes[node] }
    }

    /// Returns whether a point of `self` and a point of `other` are within `squared_radius` of each other.
    pub fn has_pair_within(&self, other: &Self, squared_radius: f64) -> bool {
        self.subtree(0).has_pair_within(other.subtree(0), squared_radius)
    }

    /// Returns the two points that are farthest apart, or `initial_pair` if none is farther apart than it.
    pub fn find_farthest_pair(&self, initial_pair: [[f64; D]; 2]) -> [[f64; D]; 2] {
        let mut pair = initial_pair;
        self.subtree(0).update_farthest_pair(self.subtree(0), &mut pair);
        pair
    }
}

/// Returns the indices of `points` in rounds that each sample space four times as densely as the one before, with
/// each round in tree order.
///
/// An incremental construction in this order makes small changes, to memory that is still in the cache.
pub(crate) fn order_coarse_to_fine<const D: usize>(points: &[[f64; D]]) -> Vec<usize> {
    let sites = Bvh::build(points).sites;
    let mut order = Vec::with_capacity(sites.len());
    order.extend(sites.first().map(|site| site.1));
    for round in (0..=sites.len().max(1).ilog(4)).rev() {
        let stride = 4usize.pow(round);
        let positions = (stride..sites.len()).step_by(stride).filter(|k| k.trailing_zeros() / 2 == round);
        order.extend(positions.map(|k| sites[k].1));
    }
    order
}

/// One operand of a dual-tree traversal.
#[derive(Clone, Copy)]
struct Subtree<'a, const D: usize> {
    tree: &'a Bvh<D>,
    node: &'a Node<D>,
}

impl<'a, const D: usize> Subtree<'a, D> {
    fn points(self) -> &'a [[f64; D]] {
        &self.tree.points[self.node.range.clone()]
    }

    /// Returns the children of the larger subtree and the smaller subtree, or `None` if both are leaves.
    fn descend_larger(self, other: Self) -> Option<([Self; 2], Self)> {
        let (larger, smaller) =
            if self.node.range.len() >= other.node.range.len() { (self, other) } else { (other, self) };
        let first = larger.node.first_child;
        (first != 0).then(|| ([larger.tree.subtree(first), larger.tree.subtree(first + 1)], smaller))
    }

    fn has_pair_within(self, other: Self, squared_radius: f64) -> bool {
        self.node.min_squared_distance(other.node.bounds) <= squared_radius
            && match self.descend_larger(other) {
                Some((children, smaller)) => {
                    children.iter().any(|child| child.has_pair_within(smaller, squared_radius))
                }
                None => self
                    .points()
                    .iter()
                    .any(|&p| other.points().iter().any(|&q| squared_distance(p, q) <= squared_radius)),
            }
    }

    /// Replaces `pair` with a point from each subtree, if any two are farther apart.
    fn update_farthest_pair(self, other: Self, pair: &mut [[f64; D]; 2]) {
        let mut longest = squared_distance(pair[0], pair[1]);
        if other.node.max_squared_distance(self.node.bounds) <= longest {
            return;
        }
        match self.descend_larger(other) {
            Some(([a, b], _)) if std::ptr::eq(self.node, other.node) => {
                [(a, b), (a, a), (b, b)].iter().for_each(|(a, b)| a.update_farthest_pair(*b, pair));
            }
            Some((children, smaller)) => {
                children.iter().for_each(|child| child.update_farthest_pair(smaller, pair))
            }
            None => {
                for &p in self.points() {
                    for &q in
                        if other.node.max_squared_distance([p, p]) > longest { other.points() } else { &[] }
                    {
                        if squared_distance(p, q) > longest {
                            (longest, *pair) = (squared_distance(p, q), [p, q]);
                        }
                    }
                }
            }
        }
    }
}
