//! A polygon rebuilt from its support function, by clipping a box in order of angle.

use std::collections::VecDeque;

use crate::kernel::bucket_sort::argsort;
use crate::kernel::half_space::HalfSpace;
use crate::kernel::vector::{add, cross, dot, edges, norm, segment_distance};
use crate::{ConvexPolygon, Error, Result, convex_hull};

/// The [`pseudo_angle`] of an edge that the sweep has passed.
const SWEPT: f64 = f64::INFINITY;

impl ConvexPolygon {
    /// The largest polygon whose [support](Self::support) along each of `directions` is at most the matching
    /// value: an intersection of half-planes. `None` if they have no point in common.
    ///
    /// The directions may have any order and length.
    ///
    /// ```
    /// use hull::ConvexPolygon;
    ///
    /// let square = hull::convex_hull(&[[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]])?;
    /// let normals = square.normals();
    /// let pushed_out: Vec<f64> = normals.iter().map(|&n| square.support(n) + 0.5).collect();
    /// let grown = ConvexPolygon::from_support(&normals, &pushed_out)?.unwrap();
    /// assert!((grown.area() - 9.0).abs() < 1e-12);
    /// # Ok::<(), hull::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the lists differ in length, a direction is zero, a number is not finite, or the directions all lie in
    /// one half of the circle and so bound nothing.
    pub fn from_support(directions: &[[f64; 2]], values: &[f64]) -> Result<Option<Self>> {
        let mut planes = HalfSpace::from_support_values(directions, values)?;
        let frame = HalfSpace::rescale(&mut planes);
        let angles: Vec<f64> = planes.iter().map(|plane| pseudo_angle(plane.normal)).collect();
        let planes: Vec<_> = argsort(&angles).iter().map(|&index| (angles[index], planes[index])).collect();
        let radius = enclosing_radius(&planes)?;
        let tolerance = 16.0 * f64::EPSILON * radius;
        let Some(ring) = clip_box(&planes, 2.0 * radius, tolerance) else { return Ok(None) };
        let corners: Vec<[f64; 2]> =
            remove_near_collinear(ring, tolerance).into_iter().map(|p| frame.to_global(p)).collect();
        Ok(Some(convex_hull(&corners)?.into_shape()))
    }
}

/// Returns a value that increases monotonically with the angle from the x axis, by 1 per quadrant.
fn pseudo_angle([x, y]: [f64; 2]) -> f64 {
    let fraction = x / (x.abs() + y.abs());
    if y >= 0.0 { 1.0 - fraction } else { 3.0 + fraction }
}

/// Returns an upper bound on the norm of any point in the intersection of `planes`, which must be sorted by angle.
fn enclosing_radius(planes: &[(f64, HalfSpace<2>)]) -> Result<f64> {
    let mut radius = 0.0f64;
    let mut spans_half_circle = false;
    for ((_, a), (_, b)) in edges(planes) {
        let (sine, cosine) = (cross(a.normal, b.normal), dot(a.normal, b.normal));
        if sine < if cosine > 0.0 { -1e-12 } else { 1e-12 } {
            return Err(Error::Unbounded);
        }
        spans_half_circle |= cosine < 0.0 || dot(a.normal, planes[0].1.normal) < 0.0;
        radius = radius.max(2.0 * a.offset.abs().max(b.offset.abs()) / norm(add(a.normal, b.normal)));
    }
    if spans_half_circle { Ok(radius) } else { Err(Error::Unbounded) }
}

fn clip_box(planes: &[(f64, HalfSpace<2>)], r: f64, tolerance: f64) -> Option<Vec<[f64; 2]>> {
    // Each vertex carries the pseudo-angle of its outgoing edge's normal. The front vertex is the farthest along the
    // current normal.
    let mut ring = VecDeque::from([([r, r], 1.0), ([-r, r], 2.0), ([-r, -r], 3.0), ([r, -r], SWEPT)]);
    for (angle, plane) in planes {
        while ring[0].1 <= *angle {
            ring[0].1 = SWEPT;
            ring.rotate_left(1);
        }
        let is_outside = |vertex: &mut ([f64; 2], f64)| plane.signed_distance(vertex.0) > tolerance;
        let Some(farthest) = ring.pop_front_if(is_outside) else { continue };
        let (mut first_clipped, mut last_clipped) = (farthest, farthest);
        while let Some(vertex) = ring.pop_front_if(is_outside) {
            last_clipped = vertex;
        }
        while let Some(vertex) = ring.pop_back_if(is_outside) {
            first_clipped = vertex;
        }
        let (before, after) = (ring.back()?.0, ring.front()?.0);
        ring.push_back((plane.intersect_segment(before, first_clipped.0, tolerance), SWEPT));
        ring.push_front((plane.intersect_segment(after, last_clipped.0, tolerance), last_clipped.1));
    }
    Some(ring.into_iter().map(|vertex| vertex.0).collect())
}

/// Removes the vertices within twice `tolerance` of the segment between their neighbours.
fn remove_near_collinear(ring: Vec<[f64; 2]>, tolerance: f64) -> Vec<[f64; 2]> {
    let mut kept: Vec<[f64; 2]> = Vec::with_capacity(ring.len());
    for (k, &vertex) in ring.iter().enumerate() {
        let previous = *kept.last().unwrap_or(&ring[ring.len() - 1]);
        let is_corner = |&next| segment_distance(vertex, previous, next) > 2.0 * tolerance;
        if ring.get(k + 1).or(kept.first()).is_none_or(is_corner) {
            kept.push(vertex);
        }
    }
    kept
}
