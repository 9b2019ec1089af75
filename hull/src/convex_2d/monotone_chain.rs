//! Andrew's monotone chain, whose exact predicate decides every vertex of a 2-D hull.

use crate::kernel::predicates::orient_2d;

/// The lower chain of a hull, its upper chain from right to left, or the closed ring of both.
#[derive(Default)]
pub(crate) struct Chain {
    pub vertices: Vec<[f64; 2]>,
    pub indices: Vec<usize>,
}

impl Chain {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { vertices: Vec::with_capacity(capacity), indices: Vec::with_capacity(capacity) }
    }

    /// Appends the next point in lexicographic order, after popping the vertices that it makes non-convex.
    #[inline(always)]
    pub fn push(&mut self, point: [f64; 2], index: usize) {
        if self.vertices.last() == Some(&point) {
            return;
        }
        while let [.., a, b] = self.vertices[..]
            && orient_2d(a, b, point) <= 0.0
        {
            self.vertices.pop();
            self.indices.pop();
        }
        self.vertices.push(point);
        self.indices.push(index);
    }

    /// Joins this lower chain and `upper`, which has the same endpoints, into a ring.
    pub fn into_ring(mut self, upper: &Self) -> Self {
        if upper.vertices.len() > 2 {
            let inner = 1..upper.vertices.len() - 1;
            self.vertices.extend_from_slice(&upper.vertices[inner.clone()]);
            self.indices.extend_from_slice(&upper.indices[inner]);
        }
        self
    }

    /// Returns the hull of `points`, which must be in lexicographic order.
    pub fn from_sorted_points(points: &[[f64; 2]]) -> Self {
        let [mut lower, mut upper] = [(); 2].map(|()| Self::with_capacity(points.len()));
        points.iter().enumerate().for_each(|(i, &p)| lower.push(p, i));
        points.iter().enumerate().rev().for_each(|(i, &p)| upper.push(p, i));
        lower.into_ring(&upper)
    }
}
