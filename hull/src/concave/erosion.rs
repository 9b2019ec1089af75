//! The removal of Delaunay triangles from the rings of an outline, longest edge first.

use std::collections::BinaryHeap;

use crate::kernel::predicates::orient_2d;
use crate::kernel::vector::{edges, norm, sub};

const INTERIOR: usize = usize::MAX;

/// The rings of a region, which lies to the left of each edge. Points are in lexicographic order.
pub(crate) struct Erosion<'a> {
    points: &'a [[f64; 2]],
    max_edge: f64,
    /// The successor of each point on its ring, or [`INTERIOR`].
    next: Vec<usize>,
    interior_count: usize,
}

impl<'a> Erosion<'a> {
    pub fn new(points: &'a [[f64; 2]], max_edge: f64) -> Self {
        Self { points, max_edge, next: vec![INTERIOR; points.len()], interior_count: points.len() }
    }

    /// Returns the length of an edge that exceeds `max_edge`, as bits, which order as the lengths do.
    #[inline]
    pub fn measure_long_edge(&self, from: usize, to: usize) -> Option<u64> {
        let length = norm(sub(self.points[to], self.points[from]));
        (length > self.max_edge).then_some(length.to_bits())
    }

    pub fn is_interior(&self, point: usize) -> bool {
        self.next[point] == INTERIOR
    }

    /// Adds `ring`, whose points must be interior, and erodes the region from it. Returns the corners of the eroded
    /// ring from its first point, or `None` if `find_apex` returns `None`.
    pub fn erode_from(
        &mut self,
        ring: &[usize],
        find_apex: &mut dyn FnMut(usize, usize) -> Option<usize>,
    ) -> Option<Vec<usize>> {
        edges(ring).for_each(|(from, to)| self.next[from] = to);
        self.interior_count -= ring.len();
        let mut first = ring.iter().copied().min()?;
        let mut long_edges: BinaryHeap<_> =
            edges(ring).filter_map(|(from, to)| Some((self.measure_long_edge(from, to)?, from))).collect();
        while let Some((_, from)) = long_edges.pop().filter(|_| self.interior_count > 0) {
            let (to, apex) = (self.next[from], find_apex(from, self.next[from])?);
            if self.is_interior(apex) {
                (self.next[from], self.next[apex]) = (apex, to);
                for (from, to) in [(from, apex), (apex, to)] {
                    long_edges.extend(self.measure_long_edge(from, to).map(|length| (length, from)));
                }
                self.interior_count -= 1;
                first = first.min(apex);
            }
        }
        Some(self.trace_corners(first))
    }

    /// Returns the points at which the ring turns, from `first`, which is one.
    fn trace_corners(&self, first: usize) -> Vec<usize> {
        let (points, next) = (self.points, &self.next);
        let precedes_corner =
            |&k: &usize| orient_2d(points[k], points[next[k]], points[next[next[k]]]) != 0.0;
        let predecessors =
            std::iter::successors(Some(first), |&k| Some(next[k])).take_while(|&k| next[k] != first);
        std::iter::once(first).chain(predecessors.filter(precedes_corner).map(|k| next[k])).collect()
    }
}
