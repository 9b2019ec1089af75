//! A simple polygon, convex or not.
//!
//! The functions that reach i_overlay or spade are `#[inline]`, so that only a crate that calls them instantiates those
//! libraries.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::float::single::SingleFloatOverlay;
use num_traits::AsPrimitive;

use crate::cloud::triangulation::find_intersection;
use crate::kernel::input::{check_points, widen};
use crate::kernel::local_frame::Frame;
use crate::kernel::overlap::OverlapMeasures;
use crate::kernel::predicates::orient_2d;
use crate::kernel::vector::compare_lexicographic;
use crate::polygon::containment::{find_enclosed, is_enclosed, iter_sorted_edges};
use crate::polygon::ring::{self, local_area};
use crate::{ConvexPolygon, Error, Points, Result};

/// A polygon whose edges neither cross nor touch. It may be as small as a segment or a point.
///
/// It comes from [`concave_hull`](crate::concave_hull), from [`Polygon::new`], or from a [`ConvexPolygon`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Vec<[f64; 2]>", into = "Vec<[f64; 2]>"))]
pub struct Polygon {
    pub(crate) vertices: Vec<[f64; 2]>,
}

impl Polygon {
    /// The polygon with these vertices, in either direction. The first may be repeated at the end.
    ///
    /// # Errors
    /// If there are no vertices, a coordinate is not finite, or the ring crosses or touches itself.
    pub fn new<K>(ring: &(impl Points<K, 2> + ?Sized)) -> Result<Self> {
        let ring = &*ring.to_arrays()?;
        check_points(ring)?;
        let mut vertices: Vec<[f64; 2]> = ring.iter().map(|&p| widen(p)).collect();
        vertices.dedup();
        if vertices.len() > 1 && vertices.first() == vertices.last() {
            vertices.pop();
        }
        match find_intersection(&[&vertices]).map(|(_, k)| vertices[k]) {
            Some(vertex) => {
                Err(Error::NotSimple { index: ring.iter().take_while(|&&p| widen(p) != vertex).count() })
            }
            None => Ok(Self::from_simple(vertices)),
        }
    }

    fn from_simple(mut vertices: Vec<[f64; 2]>) -> Self {
        let first = (0..vertices.len()).min_by(|&i, &j| compare_lexicographic(&vertices[i], &vertices[j]));
        vertices.rotate_left(first.unwrap_or(0));
        if let [a, b, .., z] = vertices[..]
            && orient_2d(z, a, b) < 0.0
        {
            vertices[1..].reverse();
        }
        Self { vertices }
    }

    /// The vertices, counter-clockwise from the lowest of the leftmost. The first is not repeated.
    pub fn vertices(&self) -> &[[f64; 2]] {
        &self.vertices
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

    /// Whether `point` is inside or on the boundary. Exact, in linear time; false if it is not finite.
    pub fn contains<T: AsPrimitive<f64>>(&self, point: [T; 2]) -> bool {
        is_enclosed(iter_sorted_edges(&self.vertices), point.map(T::as_))
    }

    /// [`contains`](Self::contains) for each of `points`, through an index of the edges.
    ///
    /// # Errors
    /// If `points` is a matrix that does not have two columns.
    pub fn contains_points<K>(&self, points: &(impl Points<K, 2> + ?Sized)) -> Result<Vec<bool>> {
        Ok(find_enclosed(&iter_sorted_edges(&self.vertices).collect::<Vec<_>>(), &&*points.to_arrays()?))
    }

    /// The connected components of the intersection, with rounded vertices.
    #[inline]
    pub fn intersection(&self, other: &Self) -> Vec<Self> {
        let (frame, pieces) = self.intersect_locally(other);
        let to_polygon =
            |piece: Vec<[f64; 2]>| Self::from_simple(piece.into_iter().map(|p| frame.to_global(p)).collect());
        pieces.into_iter().map(to_polygon).collect()
    }

    /// Returns the intersection's rings in a local frame. Neither polygon has a hole, so no component has one.
    #[inline]
    fn intersect_locally(&self, other: &Self) -> (Frame<2>, Vec<Vec<[f64; 2]>>) {
        let frame = Frame::enclosing(&[&self.vertices, &other.vertices]);
        let [self_ring, other_ring] = [self, other].map(|shape| frame.to_local_points(&shape.vertices));
        let shapes = self_ring.overlay_as::<i64>(&other_ring, OverlayRule::Intersect, FillRule::NonZero);
        (frame, shapes.into_iter().filter_map(|rings| rings.into_iter().next()).collect())
    }

    #[inline]
    fn measure_overlap(&self, other: &Self) -> (Frame<2>, OverlapMeasures) {
        let (frame, pieces) = self.intersect_locally(other);
        let [self_area, other_area] = [self, other].map(|shape| local_area(&shape.vertices, &frame));
        (
            frame,
            OverlapMeasures::new(self_area, other_area, pieces.iter().map(|piece| ring::area(piece)).sum()),
        )
    }

    /// The area that both cover.
    #[inline]
    pub fn intersection_area(&self, other: &Self) -> f64 {
        let (frame, measures) = self.measure_overlap(other);
        frame.to_global_area(measures.intersection)
    }

    /// The fraction of the area of `other` that this polygon covers, from 0 to 1.
    ///
    /// If `other` has no area, it is 1 when its vertices are all inside and 0 otherwise.
    #[inline]
    pub fn overlap(&self, other: &Self) -> f64 {
        self.measure_overlap(other).1.overlap(|| other.vertices.iter().all(|&p| self.contains(p)))
    }

    /// Intersection over union, from 0 to 1. If neither has an area, it is 1 when they are equal and 0 otherwise.
    #[inline]
    pub fn iou(&self, other: &Self) -> f64 {
        self.measure_overlap(other).1.iou(self == other)
    }
}

impl From<ConvexPolygon> for Polygon {
    fn from(convex: ConvexPolygon) -> Self {
        Self { vertices: convex.into() }
    }
}

/// As [`Polygon::new`].
impl TryFrom<Vec<[f64; 2]>> for Polygon {
    type Error = Error;

    #[inline]
    fn try_from(ring: Vec<[f64; 2]>) -> Result<Self> {
        Self::new(&ring)
    }
}

impl From<Polygon> for Vec<[f64; 2]> {
    fn from(polygon: Polygon) -> Self {
        polygon.vertices
    }
}
