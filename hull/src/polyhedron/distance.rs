//! Point-to-polyhedron and Hausdorff distances.

use crate::ConvexPolyhedron;
use crate::cloud::nearest_neighbour::NeighbourIndex;
use crate::kernel::bucket_sort::argsort;
use crate::kernel::double_double::unit_normal;
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{cross_3d, dot, edges, segment_distance, select_triangle, sub};

type Point = [f64; 3];

/// A polyhedron in local coordinates, ready for many queries.
struct Surface {
    vertices: Vec<Point>,
    /// Each triangle with its outward normal.
    faces: Vec<([Point; 3], Point)>,
    is_solid: bool,
}

impl Surface {
    fn new(shape: &ConvexPolyhedron, frame: &Frame<3>) -> Self {
        let vertices = frame.to_local_points(shape.vertices());
        let triangles = shape.faces().iter().map(|face| select_triangle(&vertices, *face));
        Self {
            faces: triangles.map(|t| (t, unit_normal(t))).collect(),
            vertices,
            is_solid: shape.dimension() == 3,
        }
    }

    fn distance(&self, point: Point) -> f64 {
        let mut nearest = segment_distance(point, self.vertices[0], self.vertices[self.vertices.len() - 1]);
        let mut outside = !self.is_solid;
        for &(triangle, normal) in &self.faces {
            let height = dot(sub(point, triangle[0]), normal);
            outside |= height > 0.0;
            if height.abs() < nearest {
                let is_over_face =
                    edges(&triangle).all(|(a, b)| dot(cross_3d(sub(b, a), sub(point, a)), normal) > 0.0);
                let to_edges = edges(&triangle).map(|(a, b)| segment_distance(point, a, b));
                nearest = if is_over_face && is_projection_in_range(triangle, point, height) {
                    height.abs()
                } else {
                    to_edges.fold(nearest, f64::min)
                };
            }
        }
        if outside { nearest } else { 0.0 }
    }

    /// Returns the maximum of `lower_bound` and the distances from `points` to the polyhedron.
    fn max_distance(&self, points: &[Point], lower_bound: f64) -> f64 {
        // The distance to the nearest vertex is an upper bound, which lets most points skip the search over the
        // faces.
        let vertex_index = NeighbourIndex::new(&self.vertices);
        let upper_bounds: Vec<f64> =
            points.iter().map(|&p| vertex_index.find_any_nearest(p).1.sqrt()).collect();
        let negated: Vec<f64> = upper_bounds.iter().map(|bound| -bound).collect();
        argsort(&negated).iter().fold(lower_bound, |max_distance, &index| {
            if upper_bounds[index] > max_distance {
                max_distance.max(self.distance(points[index]))
            } else {
                max_distance
            }
        })
    }
}

/// Returns whether the projection of `point` is no farther from corner `a` than `b` or `c` is. Rounding can put a
/// distant point that is collinear with a sliver triangle on the inner side of all three edges.
fn is_projection_in_range([a, b, c]: [Point; 3], point: Point, height: f64) -> bool {
    let squared = |to: Point| dot(sub(to, a), sub(to, a));
    squared(point) * (1.0 - 1e-14) - height * height <= squared(b).max(squared(c))
}

impl ConvexPolyhedron {
    /// The distance to `point`, which is 0 inside and infinite if `point` is not finite.
    pub fn distance(&self, point: [f64; 3]) -> f64 {
        if !point.iter().all(|v| v.is_finite()) {
            return f64::INFINITY;
        }
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[self.vertices(), &[point]]));
        frame.to_global_length(Surface::new(self, &frame).distance(frame.to_local(point)))
    }

    /// The Hausdorff distance: the farthest that a point of either filled polyhedron is from the other.
    pub fn hausdorff(&self, other: &Self) -> f64 {
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[self.vertices(), other.vertices()]));
        let [first, second] = [self, other].map(|shape| Surface::new(shape, &frame));
        frame
            .to_global_length(first.max_distance(&second.vertices, second.max_distance(&first.vertices, 0.0)))
    }
}
