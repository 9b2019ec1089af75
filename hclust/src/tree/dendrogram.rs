//! The order of the leaves, and coordinates for drawing.

use crate::tree::Tree;

/// A tree laid out for drawing: leaf `i` is at x = `i`, and y is the height.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Dendrogram {
    /// The leaves, from left to right.
    pub leaves: Vec<Leaf>,
    /// The merges shown, in the order in which they happen.
    pub links: Vec<Link>,
}

/// An observation or, in a truncated dendrogram, a whole cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Leaf {
    /// Its number in the tree.
    pub node: usize,
    /// Its first observation in the leaf order. In an ordered tree it holds `first..first + size`.
    pub first: usize,
    /// The number of observations in it.
    pub size: usize,
    /// The height at which it formed; 0 for an observation. It is always drawn from height 0.
    pub height: f64,
}

/// The U-shaped link that joins two nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Link {
    /// The node that it forms.
    pub node: usize,
    /// The height of the horizontal segment.
    pub height: f64,
    /// The lower end of the left vertical segment, as `[x, y]`.
    pub left: [f64; 2],
    /// The lower end of the right vertical segment.
    pub right: [f64; 2],
}

impl Link {
    /// The four vertices, from the lower left end to the lower right end.
    pub fn polyline(&self) -> [[f64; 2]; 4] {
        [self.left, [self.left[0], self.height], [self.right[0], self.height], self.right]
    }
}

impl Tree {
    /// The observations from left to right, so that every cluster is a run: SciPy's `leaves_list`.
    pub fn leaf_order(&self) -> Vec<usize> {
        let mut order = vec![0; self.observations()];
        for (observation, &position) in self.compute_leaf_offsets()[..self.observations()].iter().enumerate()
        {
            order[position] = observation;
        }
        order
    }

    /// The coordinates of the whole tree.
    pub fn dendrogram(&self) -> Dendrogram {
        self.dendrogram_top(self.observations())
    }

    /// The coordinates of the last merges only, with the clusters of [`cut`](Self::cut) as the leaves:
    /// `max_leaves` of them, but at least one and at most every observation.
    pub fn dendrogram_top(&self, max_leaves: usize) -> Dendrogram {
        let leaf_count = max_leaves.clamp(1, self.observations());
        let first_link = self.root() + 2 - leaf_count;
        // The ends of each link are set from left to right, as the traversal reaches the leaves.
        let mut links: Vec<Link> = (first_link..=self.root())
            .map(|node| Link { node, height: self.height_of(node), left: [0.0; 2], right: [0.0; 2] })
            .collect();
        let mut leaves = Vec::with_capacity(leaf_count);
        let mut pending = vec![(self.root(), None)];
        while let Some((node, parent)) = pending.pop() {
            if let Some(merge) = self.merge_of(node).filter(|_| node >= first_link) {
                let link = node - first_link;
                pending.extend([(merge.right, Some((link, false))), (merge.left, Some((link, true)))]);
                continue;
            }
            if let Some((link, is_left)) = parent {
                *links[link].end_mut(is_left) = [leaves.len() as f64, 0.0];
            }
            let mut first = node;
            while let Some(merge) = self.merge_of(first) {
                first = merge.left;
            }
            leaves.push(Leaf { node, first, size: self.size_of(node), height: self.height_of(node) });
        }
        for (link, merge) in self.merges()[self.observations() - leaf_count..].iter().enumerate() {
            for (node, is_left) in [(merge.left, true), (merge.right, false)] {
                if let Some(child) = node.checked_sub(first_link).map(|index| links[index]) {
                    *links[link].end_mut(is_left) = [child.left[0].midpoint(child.right[0]), child.height];
                }
            }
        }
        Dendrogram { leaves, links }
    }

    /// Returns the offset of each node's first observation in the leaf order.
    pub(crate) fn compute_leaf_offsets(&self) -> Vec<usize> {
        let mut offsets = vec![0; self.root() + 1];
        for (index, merge) in self.merges().iter().enumerate().rev() {
            let start = offsets[self.observations() + index];
            (offsets[merge.left], offsets[merge.right]) = (start, start + self.size_of(merge.left));
        }
        offsets
    }
}

impl Link {
    fn end_mut(&mut self, is_left: bool) -> &mut [f64; 2] {
        if is_left { &mut self.left } else { &mut self.right }
    }
}
