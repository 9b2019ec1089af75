//! The merge tree: construction, cuts, drawing and export.

pub(crate) mod cut;
pub(crate) mod dendrogram;
pub(crate) mod from_edges;
pub(crate) mod leaders;
mod newick;
mod optimal_order;
pub(crate) mod union_find;

use crate::error::{Error, Result};

/// One step of the clustering.
///
/// Nodes are numbered as SciPy does: with n observations, nodes below n are the observations, and merge
/// `i` forms node `n + i`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Merge {
    /// The node that is drawn on the left: that with the lower number or, in ordered clustering, the earlier
    /// run. [`Tree::with_optimal_leaf_order`] may exchange the two.
    pub left: usize,
    /// The other node.
    pub right: usize,
    /// The distance between the two.
    pub height: f64,
    /// The number of observations in both together.
    pub size: usize,
}

/// The merges that join n observations into one cluster.
///
/// A tree is a flat list and none of its methods recurses, so any depth is safe.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unchecked"))]
pub struct Tree {
    merges: Vec<Merge>,
}

impl Tree {
    pub(crate) fn from_valid(merges: Vec<Merge>) -> Self {
        Self { merges }
    }

    /// The n - 1 merges, in the order in which they happen.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// The number of observations, n.
    pub fn observations(&self) -> usize {
        self.merges.len() + 1
    }

    /// The height of each merge.
    pub fn heights(&self) -> impl DoubleEndedIterator<Item = f64> + ExactSizeIterator {
        self.merges.iter().map(|merge| merge.height)
    }

    /// Whether no merge is lower than the one before. Centroid, median and ordered trees may not be.
    pub fn is_monotonic(&self) -> bool {
        self.heights().is_sorted()
    }

    /// SciPy's linkage matrix: a row `[left, right, height, size]` for each merge.
    pub fn to_scipy(&self) -> Vec<[f64; 4]> {
        self.merges.iter().map(|m| [m.left as f64, m.right as f64, m.height, m.size as f64]).collect()
    }

    /// Reads SciPy's linkage matrix.
    ///
    /// # Errors
    /// If a row refers to a node that is not yet formed or is already merged, or has an inconsistent size, or
    /// a height that is negative or not finite.
    pub fn from_scipy(matrix: &[[f64; 4]]) -> Result<Self> {
        let merge = |(index, &[left, right, height, size]): (usize, &[f64; 4])| {
            if [left, right, size].iter().any(|&value| value < 0.0 || value.fract() != 0.0) {
                return Err(Error::InvalidMerge {
                    index,
                    reason: "has a node or size that is not a non-negative integer",
                });
            }
            Ok(Merge { left: left as usize, right: right as usize, height, size: size as usize })
        };
        Self::validate(matrix.iter().enumerate().map(merge).collect::<Result<_>>()?)
    }

    fn validate(merges: Vec<Merge>) -> Result<Self> {
        let tree = Self { merges };
        let count = tree.observations();
        let mut is_merged = vec![false; 2 * count];
        for (index, merge) in tree.merges.iter().enumerate() {
            let reject = |reason| Err(Error::InvalidMerge { index, reason });
            for node in [merge.left, merge.right] {
                if node >= count + index {
                    return reject("refers to a node that is not yet formed");
                }
                if std::mem::replace(&mut is_merged[node], true) {
                    return reject("refers to a node that is already merged");
                }
            }
            if !(0.0..=f64::MAX).contains(&merge.height) {
                return reject("has a height that is negative or not finite");
            }
            if merge.size != tree.size_of(merge.left) + tree.size_of(merge.right) {
                return reject("has a size that is not the sum of its two nodes' sizes");
            }
        }
        Ok(tree)
    }

    pub(crate) fn root(&self) -> usize {
        2 * self.merges.len()
    }

    /// The index of the merge that formed `node`, unless it is an observation.
    pub(crate) fn index_of(&self, node: usize) -> Option<usize> {
        node.checked_sub(self.observations())
    }

    pub(crate) fn merge_of(&self, node: usize) -> Option<&Merge> {
        self.index_of(node).map(|index| &self.merges[index])
    }

    pub(crate) fn size_of(&self, node: usize) -> usize {
        self.merge_of(node).map_or(1, |merge| merge.size)
    }

    pub(crate) fn height_of(&self, node: usize) -> f64 {
        self.merge_of(node).map_or(0.0, |merge| merge.height)
    }

    /// Returns a value for each merge, computed by `combine` from the values of its children. Observations
    /// have the value `leaf`.
    pub(crate) fn fold_up<V: Copy>(&self, leaf: V, mut combine: impl FnMut(&Merge, [V; 2]) -> V) -> Vec<V> {
        let mut values: Vec<V> = Vec::with_capacity(self.merges.len());
        for merge in &self.merges {
            let children =
                [merge.left, merge.right].map(|node| self.index_of(node).map_or(leaf, |i| values[i]));
            values.push(combine(merge, children));
        }
        values
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    merges: Vec<Merge>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Tree {
    type Error = Error;

    fn try_from(tree: Unchecked) -> Result<Self> {
        Self::validate(tree.merges)
    }
}
