//! The convex polygon type: its construction as a hull, its measures and its point queries.

use num_traits::AsPrimitive;

use crate::convex_2d;
use crate::kernel::input::PointSource;
use crate::kernel::local_frame::Frame;
use crate::kernel::predicates::orient_2d;
use crate::kernel::vector::{compare_lexicographic, dot, edges, scale, segment_distance, sub, unit};
use crate::parallel::test_points;
use crate::polygon::containment::{find_enclosed, iter_sorted_edges};
use crate::polygon::ring;
use crate::{Error, Hull, Points, Result};

/// The exact convex hull of points in the plane.
///
/// The vertices run counter-clockwise from the lowest of the leftmost points. Points on an edge are not
/// vertices, so collinear points give a segment's two ends, and equal points give one vertex.
///
/// ```
/// let hull = hull::convex_hull(&[[0.0, 0.0], [2.0, 0.0], [1.0, 0.0], [1.0, 1.0], [1.0, 3.0]])?;
/// assert_eq!(hull.indices(), [0, 1, 4]);
/// assert_eq!(hull.area(), 3.0);
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// If there are no points or more than 2^29, or a coordinate is not finite.
pub fn convex_hull<K>(points: &(impl Points<K, 2> + ?Sized)) -> Result<Hull<ConvexPolygon>> {
    build_hull(&&*points.to_arrays()?)
}

fn build_hull(source: &dyn PointSource<2>) -> Result<Hull<ConvexPolygon>> {
    let ring = convex_2d::compute_hull(source)?;
    Ok(Hull { indices: ring.indices, shape: ConvexPolygon::from_ring(ring.vertices) })
}

/// A strictly convex polygon. It may be as small as a segment or a point, but is never empty.
///
/// It comes from [`convex_hull`], [`ConvexPolygon::intersection`] or [`ConvexPolygon::from_support`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Vec<[f64; 2]>", into = "Vec<[f64; 2]>"))]
pub struct ConvexPolygon {
    vertices: Vec<[f64; 2]>,
    /// The lexicographically last vertex, where the lower chain ends and the upper one starts.
    rightmost: usize,
}

impl ConvexPolygon {
    /// Wraps a strictly convex ring that runs counter-clockwise from its lexicographically first vertex.
    pub(crate) fn from_ring(vertices: Vec<[f64; 2]>) -> Self {
        let rightmost = partition_point(vertices.len() - 1, |k| vertices[k] < vertices[k + 1]);
        Self { vertices, rightmost }
    }

    /// The vertices, counter-clockwise from the lowest of the leftmost. The first is not repeated.
    pub fn vertices(&self) -> &[[f64; 2]] {
        &self.vertices
    }

    /// The chain from the first vertex to the rightmost.
    pub(crate) fn lower_chain(&self) -> &[[f64; 2]] {
        &self.vertices[..=self.rightmost]
    }

    /// The chain from the rightmost vertex back to the first.
    pub(crate) fn upper_chain(&self) -> impl DoubleEndedIterator<Item = [f64; 2]> {
        let closing = (self.vertices.len() > 1).then_some(self.vertices[0]);
        self.vertices[self.rightmost..].iter().copied().chain(closing)
    }

    /// Returns vertex `k`, where the index one past the last wraps to the first.
    fn vertex(&self, k: usize) -> [f64; 2] {
        *self.vertices.get(k).unwrap_or(&self.vertices[0])
    }

    /// The area, which is 0 for a segment or a point.
    pub fn area(&self) -> f64 {
        ring::area(&self.vertices)
    }

    /// The length of the boundary, which for a segment is twice its length.
    pub fn perimeter(&self) -> f64 {
        ring::perimeter(&self.vertices)
    }

    /// The centroid of the area; the midpoint of a segment.
    pub fn centroid(&self) -> [f64; 2] {
        ring::centroid(&self.vertices)
    }

    /// Whether `point` is inside or on the boundary. Exact, in logarithmic time; false if it is not finite.
    pub fn contains<T: AsPrimitive<f64>>(&self, point: [T; 2]) -> bool {
        self.contains_array(point.map(T::as_))
    }

    /// [`contains`](Self::contains) for each of `points`, through an index of the edges.
    ///
    /// # Errors
    /// If `points` is a matrix that does not have two columns.
    pub fn contains_points<K>(&self, points: &(impl Points<K, 2> + ?Sized)) -> Result<Vec<bool>> {
        Ok(self.find_contained(&&*points.to_arrays()?))
    }

    fn find_contained(&self, points: &dyn PointSource<2>) -> Vec<bool> {
        // The index takes about as long to build as one query per edge.
        if points.point_count() < 4 * self.vertices.len() {
            return test_points(points, |point| self.contains_array(point));
        }
        find_enclosed(&iter_sorted_edges(&self.vertices).collect::<Vec<_>>(), points)
    }

    fn contains_array(&self, point: [f64; 2]) -> bool {
        let (count, split) = (self.vertices.len(), self.rightmost);
        if !(point[1].is_finite() && self.vertices[0] <= point && point <= self.vertices[split]) {
            return false;
        }
        let below = partition_point(split, |k| compare_lexicographic(&self.vertex(k + 1), &point).is_lt());
        let above = split + partition_point(count - split, |k| self.vertex(split + k + 1) > point);
        [below, above].into_iter().all(|k| orient_2d(self.vertex(k), self.vertex(k + 1), point) >= 0.0)
    }

    /// The distance to `point`, which is 0 inside and infinite if `point` is not finite.
    pub fn distance(&self, point: [f64; 2]) -> f64 {
        if !point.iter().all(|v| v.is_finite()) {
            return f64::INFINITY;
        }
        if self.contains(point) {
            return 0.0;
        }
        let frame = Frame::enclosing(&[&[point], &self.vertices]);
        let to_edge = |(a, b)| segment_distance([0.0; 2], frame.to_local::<f64>(a), frame.to_local::<f64>(b));
        frame.to_global_length(edges(&self.vertices).map(to_edge).fold(f64::INFINITY, f64::min))
    }

    /// The outward unit normal of each edge, starting with the edge that leaves the first vertex.
    ///
    /// A segment has two and a point none.
    pub fn normals(&self) -> Vec<[f64; 2]> {
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[&self.vertices]));
        let directions = edges(&self.vertices).map(|(a, b)| sub(frame.to_local(b), frame.to_local(a)));
        directions.filter(|_| self.vertices.len() > 1).map(|[x, y]| unit([y, -x])).collect()
    }

    /// The line of each edge as `[a, b, c]`, where `[a, b]` is its [normal](Self::normals) and `a x + b y + c` is the
    /// signed distance from the line: Qhull's `equations`.
    ///
    /// # Errors
    /// If it is a segment or a point, or an edge is so much shorter than the largest coordinate that its normal
    /// underflows.
    pub fn edge_equations(&self) -> Result<Vec<[f64; 3]>> {
        if self.vertices.len() < 3 {
            return Err(Error::Degenerate { needed: 2, found: self.vertices.len() - 1 });
        }
        let to_equation = |(index, normal @ [a, b]): (usize, [f64; 2])| match normal {
            [0.0, 0.0] => Err(Error::Underflow { what: "the normal of edge", index }),
            _ => Ok([a, b, -dot(normal, self.vertices[index])]),
        };
        self.normals().into_iter().enumerate().map(to_equation).collect()
    }

    /// A vertex that lies farthest along `direction`, found in logarithmic time.
    pub fn support_point(&self, direction: [f64; 2]) -> [f64; 2] {
        let (start, edges) = if direction[1] < 0.0 || (direction[1] == 0.0 && direction[0] > 0.0) {
            (0, self.rightmost)
        } else {
            (self.rightmost, self.vertices.len() - self.rightmost)
        };
        let is_ascending = |k: usize| {
            let [from, to] = [start + k, start + k + 1].map(|k| scale(self.vertex(k), 0.5));
            dot(sub(to, from), direction) >= 0.0
        };
        self.vertex(start + partition_point(edges, is_ascending))
    }

    /// The [support point](Self::support_point) in each of `directions`.
    pub fn support_points(&self, directions: &[[f64; 2]]) -> Vec<[f64; 2]> {
        directions.iter().map(|&direction| self.support_point(direction)).collect()
    }

    /// The support function: the greatest dot product of `direction` with a point of the polygon.
    ///
    /// For a unit `direction`, it is the signed distance from the origin to the supporting line.
    pub fn support(&self, direction: [f64; 2]) -> f64 {
        dot(self.support_point(direction), direction)
    }
}

/// Returns the first index below `len` at which `predicate` is false, or `len`. `predicate` must be true on a prefix
/// only.
#[inline]
fn partition_point(len: usize, predicate: impl Fn(usize) -> bool) -> usize {
    let (mut first, mut size) = (0, len);
    while size > 1 {
        let half = size / 2;
        first = std::hint::select_unpredictable(predicate(first + half), first + half, first);
        size -= half;
    }
    first + usize::from(size == 1 && predicate(first))
}

/// The convex hull of the points.
impl TryFrom<Vec<[f64; 2]>> for ConvexPolygon {
    type Error = Error;

    fn try_from(points: Vec<[f64; 2]>) -> Result<Self> {
        Ok(convex_hull(&points)?.into_shape())
    }
}

impl From<ConvexPolygon> for Vec<[f64; 2]> {
    fn from(polygon: ConvexPolygon) -> Self {
        polygon.vertices
    }
}
