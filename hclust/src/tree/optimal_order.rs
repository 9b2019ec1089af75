//! Optimal leaf ordering, by the dynamic programme of Bar-Joseph, Gifford and Jaakkola (2001).

use std::ops::Range;

use crate::error::Result;
use crate::input::condensed::Condensed;
use crate::input::scale::Scale;
use crate::storage::matrix_allocation::reserve_matrix;
use crate::storage::simd::dispatch_simd;
use crate::tree::Tree;

impl Tree {
    /// The same tree with `left` and `right` exchanged where that minimises the sum of the condensed
    /// `distances` between consecutive leaves.
    ///
    /// Cuts and heights are unchanged. [`leaf_order`](Self::leaf_order), dendrograms and Newick text follow the
    /// new order. The time is at most proportional to n³, and the memory is up to 10 n² bytes.
    ///
    /// ```
    /// use hclust::{Method, Metric};
    ///
    /// let values = [5.0, 0.0, 6.0, 2.0];
    /// let tree = hclust::linkage(&values, 1, Method::Average, Metric::Euclidean)?;
    /// let ordered = tree.with_optimal_leaf_order(&hclust::distances(&values, 1, Metric::Euclidean)?)?;
    /// assert_eq!(ordered.leaf_order(), [2, 0, 3, 1]);
    /// # Ok::<(), hclust::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `distances` are not valid ones for this many observations, or the memory cannot be allocated.
    pub fn with_optimal_leaf_order<T: Copy + Into<f64>>(&self, distances: &[T]) -> Result<Self> {
        let matrix = Condensed::for_observations(distances, self.observations())?;
        let scale = Scale::for_sums(matrix.max_value);
        reorder_leaves(self, &|a, b| scale.key(matrix.get(a.min(b), a.max(b))))
    }
}

fn reorder_leaves(tree: &Tree, distance: &dyn Fn(usize, usize) -> f64) -> Result<Tree> {
    let count = tree.observations();
    let mut costs = reserve_matrix(count, (count as u128).pow(2))?;
    let mut partial_costs = reserve_matrix(count, (count as u128).pow(2) / 4)?;
    costs.resize(count * count, 0.0);
    let mut solver =
        Solver { tree, offsets: tree.compute_leaf_offsets(), leaves: tree.leaf_order(), costs, distance };
    for merge in tree.merges() {
        solver.join(merge.left, merge.right, &mut partial_costs);
    }
    Ok(solver.trace_back())
}

/// Leaves are identified by their positions in the original leaf order, so that each node is a range.
struct Solver<'a> {
    tree: &'a Tree,
    offsets: Vec<usize>,
    leaves: Vec<usize>,
    /// For two leaves, the minimum cost of an order of their lowest common ancestor that has them at its ends.
    costs: Vec<f64>,
    distance: &'a dyn Fn(usize, usize) -> f64,
}

impl Solver<'_> {
    fn range_of(&self, node: usize) -> Range<usize> {
        self.offsets[node]..self.offsets[node] + self.tree.size_of(node)
    }

    /// Returns the leaves that can be last in an order of `node` whose first leaf is `first`.
    fn find_opposite_ends(&self, node: usize, first: usize) -> Range<usize> {
        match self.tree.merge_of(node) {
            None => first..first + 1,
            Some(merge) if first < self.offsets[merge.right] => self.range_of(merge.right),
            Some(merge) => self.range_of(merge.left),
        }
    }

    fn get_cost(&self, first: usize, last: usize) -> f64 {
        self.costs[first * self.leaves.len() + last]
    }

    /// Computes the costs between the leaves of `left` and those of `right`, as two min-plus matrix products.
    fn join(&mut self, left: usize, right: usize, partial_costs: &mut Vec<f64>) {
        // The inner loops run along `right`, so they vectorise best if that is the larger node.
        let (left, right) =
            if self.tree.size_of(left) > self.tree.size_of(right) { (right, left) } else { (left, right) };
        let (rows, columns, stride) = (self.range_of(left), self.range_of(right), self.leaves.len());
        // The block of results holds the distances until the first product has read them.
        for row in rows.clone() {
            for column in columns.clone() {
                self.costs[row * stride + column] = (self.distance)(self.leaves[row], self.leaves[column]);
            }
        }
        // The cost from each first leaf of `left` to each first leaf of `right`.
        partial_costs.clear();
        partial_costs.resize(rows.len() * columns.len(), f64::INFINITY);
        for (row, partial) in rows.clone().zip(partial_costs.chunks_exact_mut(columns.len())) {
            let ends = self.find_opposite_ends(left, row);
            let distances = &self.costs[ends.start * stride + columns.start..];
            accumulate_min_plus(partial, &self.costs[row * stride..][ends], distances, stride);
        }
        let last_ends = [columns.end - 1, columns.start].map(|first| self.find_opposite_ends(right, first));
        let mut totals = vec![0.0; columns.len()];
        for (row, partial) in rows.zip(partial_costs.chunks_exact(columns.len())) {
            totals.fill(f64::INFINITY);
            for (firsts, lasts) in [(&last_ends[0], &last_ends[1]), (&last_ends[1], &last_ends[0])] {
                accumulate_min_plus(
                    &mut totals[lasts.start - columns.start..lasts.end - columns.start],
                    &partial[firsts.start - columns.start..firsts.end - columns.start],
                    &self.costs[firsts.start * stride + lasts.start..],
                    stride,
                );
            }
            for (column, &total) in columns.clone().zip(&totals) {
                (self.costs[row * stride + column], self.costs[column * stride + row]) = (total, total);
            }
        }
    }

    /// Orients each merge from the root down, given the two ends of its order.
    fn trace_back(&self) -> Tree {
        let mut merges = self.tree.merges().to_vec();
        let mut ends = vec![[0; 2]; self.tree.root() + 1];
        if let Some(root) = merges.last() {
            let ranges = [root.left, root.right].map(|node| self.range_of(node));
            ends[self.tree.root()] = find_cheapest_pair(ranges, |first, last| self.get_cost(first, last));
        }
        for (index, merge) in merges.iter_mut().enumerate().rev() {
            let [first, last] = ends[self.tree.observations() + index];
            if first > last {
                std::mem::swap(&mut merge.left, &mut merge.right);
            }
            let ranges =
                [self.find_opposite_ends(merge.left, first), self.find_opposite_ends(merge.right, last)];
            let [left_end, right_start] = find_cheapest_pair(ranges, |a, b| {
                self.get_cost(first, a)
                    + (self.distance)(self.leaves[a], self.leaves[b])
                    + self.get_cost(last, b)
            });
            (ends[merge.left], ends[merge.right]) = ([first, left_end], [right_start, last]);
        }
        Tree::from_valid(merges)
    }
}

/// Returns the first pair of indices from the two ranges that has the minimum `cost`.
fn find_cheapest_pair([rows, columns]: [Range<usize>; 2], cost: impl Fn(usize, usize) -> f64) -> [usize; 2] {
    let (mut pair, mut min_cost) = ([rows.start, columns.start], f64::INFINITY);
    for row in rows {
        for column in columns.clone() {
            let cost = cost(row, column);
            if cost < min_cost {
                (pair, min_cost) = ([row, column], cost);
            }
        }
    }
    pair
}

/// Lowers each `minima[j]` to the minimum over `i` of `vector[i] + matrix[i * stride + j]`.
fn accumulate_min_plus(minima: &mut [f64], vector: &[f64], matrix: &[f64], stride: usize) {
    let min = |a: f64, b: f64| if a < b { a } else { b };
    let width = minima.len();
    dispatch_simd!(_simd => {
        // Four rows per pass save loads and stores of `minima`. The last pass repeats the last row.
        for start in (0..vector.len()).step_by(4) {
            let last = vector.len() - 1;
            let [i, j, k, l] = [start, last.min(start + 1), last.min(start + 2), last.min(start + 3)];
            let get_row = |row: usize| (vector[row], &matrix[row * stride..][..width]);
            let (a, b, c, d) = (get_row(i), get_row(j), get_row(k), get_row(l));
            for (column, minimum) in (0..width).zip(minima.iter_mut()) {
                let first_pair = min(a.0 + a.1[column], b.0 + b.1[column]);
                *minimum = min(*minimum, min(first_pair, min(c.0 + c.1[column], d.0 + d.1[column])));
            }
        }
    })
}
