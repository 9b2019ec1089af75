//! Exact point-in-polygon tests by the crossing number, for one point or for many.

use std::ops::Range;

use crate::Polygon;
use crate::kernel::input::PointSource;
use crate::kernel::predicates::orient_2d;
use crate::kernel::vector::edges;
use crate::parallel::test_points;

type Point = [f64; 2];
/// The two ends of an edge, in lexicographic order.
type Edge = [Point; 2];

/// With fewer queries, building the slabs costs more than it saves.
const MIN_INDEXED_QUERIES: usize = 8;
/// The mean number of slab boundaries that an edge may cross, which bounds the size of the index.
const MAX_CROSSINGS_PER_EDGE: f64 = 4.0;

pub(crate) fn iter_sorted_edges(ring: &[Point]) -> impl Iterator<Item = Edge> {
    edges(ring).map(|(a, b)| if a < b { [a, b] } else { [b, a] })
}

/// Returns whether `point` is on one of `edges`, or above an odd number of them.
#[inline]
pub(crate) fn is_enclosed(edges: impl Iterator<Item = Edge>, point: Point) -> bool {
    let mut is_inside = false;
    for [left, right] in edges.filter(|_| point[1].is_finite()) {
        if left <= point && point <= right {
            let side = orient_2d(left, right, point);
            if side == 0.0 {
                return true;
            }
            is_inside ^= side > 0.0;
        }
    }
    is_inside
}

/// Returns [`is_enclosed`] for each of `points`. `edges` must not be empty.
pub(crate) fn find_enclosed(edges: &[Edge], points: &dyn PointSource<2>) -> Vec<bool> {
    if points.point_count() < MIN_INDEXED_QUERIES {
        return test_points(points, |point| is_enclosed(edges.iter().copied(), point));
    }
    let slabs = Slabs::new(edges);
    test_points(points, |point| is_enclosed(slabs.iter_edges_near(point), point))
}

/// Returns [`is_enclosed`] for the first vertex of each of `rings`, among the `edges` of the other rings.
/// `edges` must not be empty.
pub(crate) fn find_enclosed_rings(edges: &[Edge], rings: &[Polygon]) -> Vec<bool> {
    let slabs = Slabs::new(edges);
    // The first vertex is the lexicographic minimum, so of its own ring only its two edges span it.
    let test =
        |point: Point| is_enclosed(slabs.iter_edges_near(point).filter(|edge| edge[0] != point), point);
    rings.iter().map(|ring| test(ring.vertices[0])).collect()
}

/// Vertical slabs of equal width, each with the edges that reach into it.
struct Slabs {
    min_x: f64,
    slabs_per_unit: f64,
    /// The offset of each slab in `edges`, and the total length.
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

impl Slabs {
    fn new(edges: &[Edge]) -> Self {
        let min_x = edges.iter().map(|edge| edge[0][0]).fold(f64::INFINITY, f64::min);
        let width = edges.iter().map(|edge| edge[1][0] - min_x).fold(0.0, f64::max);
        let total_span: f64 = edges.iter().map(|[left, right]| (right[0] - left[0]) / width).sum();
        // If `width` is zero or overflows, there is one slab, or the first has all edges.
        let slab_count =
            ((MAX_CROSSINGS_PER_EDGE * edges.len() as f64 / total_span) as usize).clamp(1, 2 * edges.len());
        let slabs_per_unit = Some(slab_count as f64 / width).filter(|ratio| ratio.is_finite()).unwrap_or(0.0);
        let mut slabs = Self { min_x, slabs_per_unit, starts: vec![0; slab_count + 1], edges: Vec::new() };
        for &edge in edges {
            slabs.find_slabs(edge).for_each(|slab| slabs.starts[slab] += 1);
        }
        for slab in 1..=slab_count {
            slabs.starts[slab] += slabs.starts[slab - 1];
        }
        slabs.edges = vec![edges[0]; slabs.starts[slab_count]];
        for &edge in edges {
            for slab in slabs.find_slabs(edge) {
                slabs.starts[slab] -= 1;
                slabs.edges[slabs.starts[slab]] = edge;
            }
        }
        slabs
    }

    /// The result is monotonic in `x` even after rounding, so a slab has every edge that spans its points.
    #[inline]
    fn find_slab(&self, x: f64) -> usize {
        (((x - self.min_x) * self.slabs_per_unit) as usize).min(self.starts.len() - 2)
    }

    #[inline]
    fn iter_edges_near(&self, point: Point) -> impl Iterator<Item = Edge> {
        let slab = self.find_slab(point[0]);
        self.edges[self.starts[slab]..self.starts[slab + 1]].iter().copied()
    }

    fn find_slabs(&self, [left, right]: Edge) -> Range<usize> {
        self.find_slab(left[0])..self.find_slab(right[0]) + 1
    }
}
