//! Flat clusterings from a tree.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::storage::sort::select_nth;
use crate::tree::Tree;

/// Every cut gives a label for each observation. Labels count from 0 in the order of first appearance.
impl Tree {
    /// Exactly `clusters` clusters, by undoing the last merges, even where heights tie or decrease.
    ///
    /// # Errors
    /// If `clusters` is 0 or more than the number of observations.
    pub fn cut(&self, clusters: usize) -> Result<Vec<usize>> {
        let observations = self.observations();
        if !(1..=observations).contains(&clusters) {
            return Err(Error::InvalidClusterCount { clusters, observations });
        }
        Ok(self.assign_labels(|index| index < observations - clusters))
    }

    /// The lowest cut by height that leaves at most `clusters` clusters: SciPy's `maxclust`. Merges of
    /// equal height are kept or undone together, so there may be fewer.
    ///
    /// # Errors
    /// If `clusters` is 0.
    pub fn cut_at_most(&self, clusters: usize) -> Result<Vec<usize>> {
        let observations = self.observations();
        if clusters == 0 || clusters >= observations {
            return self.cut(clusters.min(observations));
        }
        // Heights are non-negative, so their bits have the same ordering.
        let mut bits: Vec<u64> =
            self.compute_subtree_max_heights().iter().map(|height| height.abs().to_bits()).collect();
        self.cut_at_height(f64::from_bits(select_nth(&mut bits, observations - clusters - 1)))
    }

    /// The largest clusters in which no merge is above `height`: SciPy's `distance` criterion.
    ///
    /// # Errors
    /// If `height` is NaN.
    pub fn cut_at_height(&self, height: f64) -> Result<Vec<usize>> {
        if height.is_nan() {
            return Err(Error::InvalidParameter { name: "height", value: height, expected: "a number" });
        }
        let max_heights = self.compute_subtree_max_heights();
        Ok(self.assign_labels(|index| max_heights[index] <= height))
    }

    /// The clusters of a Ward tree that minimise the sum of squares within them plus `penalty` for each.
    ///
    /// A merge at height h adds h²/2 to that sum. The penalty is in the data's squared units: for the levels
    /// of a sequence of n readings with independent noise of variance v, `3 ln(n) v` is a sound choice.
    ///
    /// # Errors
    /// If `penalty` is negative or not finite.
    pub fn cut_by_penalty(&self, penalty: f64) -> Result<Vec<usize>> {
        if !(0.0..=f64::MAX).contains(&penalty) {
            let expected = "a finite number of at least 0";
            return Err(Error::InvalidParameter { name: "penalty", value: penalty, expected });
        }
        // The cost saved by the best partition of each node, in units of `penalty` so that no square
        // underflows.
        let unit = penalty.sqrt();
        let savings = self.fold_up(0.0, |merge, [left, right]| {
            let increase = if merge.height == 0.0 { 0.0 } else { 0.5 * (merge.height / unit).powi(2) };
            f64::max(increase - 1.0 + left + right, 0.0)
        });
        Ok(self.assign_labels(|index| savings[index] == 0.0))
    }

    /// Returns the maximum height in the subtree of each merge.
    fn compute_subtree_max_heights(&self) -> Vec<f64> {
        self.fold_up(0.0, |merge, [left, right]| merge.height.max(left).max(right))
    }

    /// Labels each observation by its highest ancestor for which `is_kept` holds.
    pub(crate) fn assign_labels(&self, is_kept: impl Fn(usize) -> bool) -> Vec<usize> {
        const NONE: usize = usize::MAX;
        let count = self.observations();
        let mut cluster_roots = vec![NONE; 2 * count - 1];
        for (index, merge) in self.merges().iter().enumerate().rev() {
            let inherited = cluster_roots[count + index];
            let cluster_root = if inherited == NONE && is_kept(index) { index } else { inherited };
            (cluster_roots[merge.left], cluster_roots[merge.right]) = (cluster_root, cluster_root);
        }
        let (labels, label_of_root) = cluster_roots.split_at_mut(count);
        label_of_root.fill(NONE);
        let mut label_count = 0;
        for label in labels {
            let mut singleton_label = NONE;
            let root_label = label_of_root.get_mut(*label).unwrap_or(&mut singleton_label);
            if *root_label == NONE {
                *root_label = label_count;
                label_count += 1;
            }
            *label = *root_label;
        }
        cluster_roots.truncate(count);
        cluster_roots.shrink_to_fit();
        cluster_roots
    }
}

/// Returns the index ranges of consecutive equal `labels`. For a cut of an
/// [ordered](crate::ordered_linkage) tree, they are the clusters.
///
/// ```
/// assert_eq!(hclust::runs(&[0, 0, 1, 2, 2]), [0..2, 2..3, 3..5]);
/// ```
pub fn runs(labels: &[usize]) -> Vec<Range<usize>> {
    let mut end = 0;
    let range = |run: &[usize]| {
        end += run.len();
        end - run.len()..end
    };
    labels.chunk_by(|a, b| a == b).map(range).collect()
}
