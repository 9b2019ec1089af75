//! The nodes that the clusters of a flat clustering correspond to.

use crate::error::{Error, Result};
use crate::storage::sort::sort_with_indices;
use crate::tree::Tree;

/// The node whose observations are exactly those that have one label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Leader {
    /// The cluster's label.
    pub label: usize,
    /// The cluster's root in the tree.
    pub node: usize,
}

impl Tree {
    /// The root of each cluster of `labels`, in ascending order of label: SciPy's `leaders`.
    ///
    /// ```
    /// let tree = hclust::linkage_condensed(&[7.0, 9.0, 2.0], hclust::Method::Single)?;
    /// let nodes: Vec<usize> = tree.leaders(&tree.cut(2)?)?.iter().map(|leader| leader.node).collect();
    /// assert_eq!(nodes, [0, 3]);
    /// # Ok::<(), hclust::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is a label for each observation, and each cluster is a whole subtree, as in any cut.
    pub fn leaders(&self, labels: &[usize]) -> Result<Vec<Leader>> {
        if labels.len() != self.observations() {
            let (expected, found) = (self.observations(), labels.len());
            return Err(Error::LengthMismatch { what: "labels", expected, found });
        }
        // For each node, the label that all its observations have, if there is one.
        let mut node_labels = Vec::with_capacity(self.root() + 1);
        node_labels.extend(labels.iter().copied().map(Some));
        let mut leaders = Vec::new();
        for merge in self.merges() {
            let [left, right] = [merge.left, merge.right].map(|node| node_labels[node]);
            if left != right {
                leaders.extend(left.map(|label| Leader { label, node: merge.left }));
                leaders.extend(right.map(|label| Leader { label, node: merge.right }));
            }
            node_labels.push(if left == right { left } else { None });
        }
        leaders.extend(node_labels[self.root()].map(|label| Leader { label, node: self.root() }));
        let order = sort_with_indices(leaders.iter().map(|leader| leader.label as u64));
        let leaders: Vec<Leader> = order.iter().map(|&(_, index)| leaders[index as usize]).collect();
        match leaders.array_windows().find(|[a, b]| a.label == b.label) {
            Some([a, b]) => {
                Err(Error::NotSubtree { label: a.label, nodes: [a.node.min(b.node), a.node.max(b.node)] })
            }
            None => Ok(leaders),
        }
    }
}
