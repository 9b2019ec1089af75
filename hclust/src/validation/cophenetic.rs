//! Cophenetic distances, and their correlation with the original distances.

use crate::error::{Error, Result};
use crate::input::condensed::{Condensed, pair_count};
use crate::input::scale::power_of_two_towards;
use crate::storage::matrix_allocation::reserve_matrix;
use crate::tree::Tree;

impl Tree {
    /// For each pair of observations, the height of the merge that joins them, in condensed order.
    ///
    /// # Errors
    /// If the n(n-1)/2 distances cannot be allocated.
    pub fn cophenetic(&self) -> Result<Vec<f64>> {
        let mut distances = reserve_matrix(self.observations(), pair_count(self.observations()))?;
        self.for_each_cophenetic_row(|_, row| distances.extend_from_slice(row));
        Ok(distances)
    }

    /// Pearson's correlation between the [cophenetic](Self::cophenetic) distances and the condensed
    /// `distances`. Near 1, the tree is a faithful summary. It needs no second matrix.
    ///
    /// # Errors
    /// If `distances` are not valid ones for this many observations, or they or the heights are all equal.
    pub fn cophenetic_correlation<T: Copy + Into<f64>>(&self, distances: &[T]) -> Result<f64> {
        let pairs = pair_count(self.observations());
        let matrix = Condensed::for_observations(distances, self.observations())?;
        if self.observations() < 3 {
            return Err(Error::TooFew { what: "observations", needed: 3, found: self.observations() });
        }
        // Both variables are scaled to about 1 and shifted by their maximum, so that equal values become
        // exactly 0.
        let shifted = |max_value: f64| {
            let factor = power_of_two_towards(max_value, 0);
            move |value: f64| (value - max_value) * factor
        };
        let (original, cophenetic) = (shifted(matrix.max_value), shifted(self.heights().fold(0.0, f64::max)));
        let pairs_joined = |left, right| self.size_of(left) as f64 * self.size_of(right) as f64;
        let cophenetic_sum: f64 =
            self.merges().iter().map(|m| cophenetic(m.height) * pairs_joined(m.left, m.right)).sum();
        let original_sum: f64 =
            (0..self.observations()).map(|first| matrix.row(first).map(original).sum::<f64>()).sum();
        let (original_mean, cophenetic_mean) = (original_sum / pairs as f64, cophenetic_sum / pairs as f64);

        let [mut product, mut original_squares, mut cophenetic_squares] = [0.0; 3];
        self.for_each_cophenetic_row(|first, row| {
            for (x, &y) in matrix.row(first).zip(row) {
                let (x, y) = (original(x) - original_mean, cophenetic(y) - cophenetic_mean);
                product += x * y;
                original_squares += x * x;
                cophenetic_squares += y * y;
            }
        });
        match (original_squares, cophenetic_squares) {
            (0.0, _) => Err(Error::Constant { what: "distances" }),
            (_, 0.0) => Err(Error::Constant { what: "heights" }),
            _ => Ok((product / (original_squares * cophenetic_squares).sqrt()).clamp(-1.0, 1.0)),
        }
    }

    /// Calls `visit` with each observation and its cophenetic distances to the later observations.
    fn for_each_cophenetic_row(&self, mut visit: impl FnMut(usize, &[f64])) {
        let count = self.observations();
        let offsets = self.compute_leaf_offsets();
        let mut parents = vec![0; self.root()];
        for (index, merge) in self.merges().iter().enumerate() {
            (parents[merge.left], parents[merge.right]) = (index, index);
        }
        let (mut in_leaf_order, mut row) = (vec![0.0; count], Vec::with_capacity(count));
        for first in 0..count {
            // On the path to the root, each sibling is a contiguous range of the leaf order with one height.
            let mut node = first;
            while let Some(&index) = parents.get(node) {
                let merge = &self.merges()[index];
                let sibling = merge.left + merge.right - node;
                in_leaf_order[offsets[sibling]..][..self.size_of(sibling)].fill(merge.height);
                node = count + index;
            }
            row.clear();
            row.extend(offsets[first + 1..count].iter().map(|&position| in_leaf_order[position]));
            visit(first, &row);
        }
    }
}
