//! Polyhedra as intersections of half-spaces: reconstruction from support values, and intersection of two polyhedra.

use crate::kernel::half_space::HalfSpace;
use crate::kernel::local_frame::Frame;
use crate::kernel::overlap::OverlapMeasures;
use crate::kernel::vector::{bounds, dot, lerp, max_norm, sub};
use crate::polyhedron::clipping::clip_cube;
use crate::{ConvexPolyhedron, Error, Result, convex_hull_3d};

/// The half-side of the first cube to clip, once the support values are scaled to below 2.
const INITIAL_RADIUS: f64 = 8.0;

impl ConvexPolyhedron {
    /// The largest polyhedron whose [support](Self::support) along each of `directions` is at most the matching
    /// value: an intersection of half-spaces. `None` if they have no point in common.
    ///
    /// The directions may have any order and length.
    ///
    /// # Errors
    /// If the lists differ in length, a direction is zero, a number is not finite, or the directions all lie in
    /// one half of the sphere and so bound nothing.
    pub fn from_support(directions: &[[f64; 3]], values: &[f64]) -> Result<Option<Self>> {
        let mut planes = HalfSpace::from_support_values(directions, values)?;
        let frame = HalfSpace::rescale(&mut planes);
        let mut vertices = clip_cube(&planes, INITIAL_RADIUS);
        if vertices.is_empty() || vertices.iter().any(|&p| max_norm(p) > 0.99 * INITIAL_RADIUS) {
            vertices = clip_cube(&planes, enclosing_radius(&planes)?);
        }
        Ok(Self::from_local_points(&vertices, &frame))
    }

    fn from_local_points(local: &[[f64; 3]], frame: &Frame<3>) -> Option<Self> {
        Self::try_from(local.iter().map(|&p| frame.to_global(p)).collect::<Vec<_>>()).ok()
    }

    /// Returns the vertices of the intersection, in a frame centred on it.
    fn intersect_locally(&self, other: &Self) -> (Frame<3>, Vec<[f64; 3]>) {
        let scaling = Frame::scaling(Frame::max_abs_coordinate(&[self.vertices(), other.vertices()]));
        let [self_box, other_box] =
            [self, other].map(|shape| bounds(shape.vertices()).map(|p| scaling.to_local(p)));
        let (low, high) = (bounds(&[self_box[0], other_box[0]])[1], bounds(&[self_box[1], other_box[1]])[0]);
        let frame = scaling.centred_on(scaling.to_global(lerp(low, high, 0.5)));
        if (0..3).any(|k| low[k] > high[k]) {
            return (frame, Vec::new());
        }
        let plane = |(normal, point): ([f64; 3], [f64; 3])| HalfSpace {
            normal,
            offset: dot(normal, frame.to_local(point)),
        };
        let planes: Vec<HalfSpace<3>> =
            self.bounding_planes().into_iter().chain(other.bounding_planes()).map(plane).collect();
        let radius = max_norm(sub(self_box[1], self_box[0])).max(max_norm(sub(other_box[1], other_box[0])));
        (frame, clip_cube(&planes, radius))
    }

    /// The region that both fill, to within rounding, or `None` if they do not even touch.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let (frame, corners) = self.intersect_locally(other);
        Self::from_local_points(&corners, &frame)
    }

    fn measure_overlap(&self, other: &Self) -> (Frame<3>, OverlapMeasures) {
        let (frame, corners) = self.intersect_locally(other);
        let intersection_volume = convex_hull_3d(&corners).map_or(0.0, |hull| hull.volume());
        (
            frame,
            OverlapMeasures::new(self.local_volume(&frame), other.local_volume(&frame), intersection_volume),
        )
    }

    /// The volume that both fill.
    pub fn intersection_volume(&self, other: &Self) -> f64 {
        let (frame, measures) = self.measure_overlap(other);
        frame.to_global_volume(measures.intersection)
    }

    /// The fraction of the volume of `other` that this polyhedron fills, from 0 to 1.
    ///
    /// If `other` has no volume, it is 1 when `other` lies wholly inside and 0 otherwise.
    pub fn overlap(&self, other: &Self) -> f64 {
        self.measure_overlap(other).1.overlap(|| other.vertices().iter().all(|&p| self.contains(p)))
    }

    /// Intersection over union, from 0 to 1. If neither has a volume, it is 1 when they are equal and 0 otherwise.
    pub fn iou(&self, other: &Self) -> f64 {
        self.measure_overlap(other).1.iou(self == other)
    }
}

/// Returns a strict upper bound on the norm of any point in the intersection of the rescaled `planes`.
fn enclosing_radius(planes: &[HalfSpace<3>]) -> Result<f64> {
    let normals: Vec<[f64; 3]> = planes.iter().map(|plane| plane.normal).collect();
    let hull_planes = convex_hull_3d(&normals).map_err(|_| Error::Unbounded)?.bounding_planes();
    // Every direction has a normal with at least this cosine to it.
    let cosine = hull_planes.into_iter().map(|(normal, point)| dot(normal, point)).fold(1.0, f64::min);
    // Rescaling leaves offsets above 2 when they come near the largest `f64`.
    let offset = planes.iter().map(|plane| plane.offset.abs()).fold(2.0, f64::max);
    if cosine > 1e-12 { Ok(2.0 * offset / cosine) } else { Err(Error::Unbounded) }
}
