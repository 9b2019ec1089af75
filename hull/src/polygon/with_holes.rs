//! A polygon with holes.

use num_traits::AsPrimitive;

use crate::cloud::triangulation::find_intersection;
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{add, scale};
use crate::polygon::containment::{find_enclosed, find_enclosed_rings, is_enclosed, iter_sorted_edges};
use crate::polygon::ring::local_area;
use crate::{Error, Points, Polygon, Result};

/// A simple polygon less the interiors of others that lie inside it. No two rings cross or touch.
///
/// It comes from [`concave_hull_with_holes`](crate::concave_hull_with_holes) or [`PolygonWithHoles::new`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unchecked"))]
pub struct PolygonWithHoles {
    pub(crate) exterior: Polygon,
    pub(crate) holes: Vec<Polygon>,
}

impl PolygonWithHoles {
    /// The polygon with this `exterior` and these `holes`.
    ///
    /// # Errors
    /// If a hole has no area, is not strictly inside `exterior`, or meets another hole.
    #[inline]
    pub fn new(exterior: Polygon, holes: Vec<Polygon>) -> Result<Self> {
        let polygon = Self { exterior, holes };
        polygon.check_nesting()?;
        let rings: Vec<&[[f64; 2]]> = polygon.iter_rings().map(Polygon::vertices).collect();
        match find_intersection(&rings) {
            Some((ring, index)) if rings.len() > 1 => Err(Error::RingsMeet { point: rings[ring][index] }),
            _ => Ok(polygon),
        }
    }

    /// Checks that each hole has an area, and starts inside the exterior and outside the other holes.
    fn check_nesting(&self) -> Result<()> {
        let Self { exterior, holes } = self;
        let reject = |index, reason| Err(Error::InvalidHole { index, reason });
        let is_enclosed = find_enclosed_rings(&self.iter_edges().collect::<Vec<_>>(), holes);
        for (index, hole) in holes.iter().enumerate() {
            if hole.vertices.len() < 3 {
                return reject(index, "has no area");
            }
            // Among wrongly nested rings, one is inside an even number of others.
            if is_enclosed[index] && exterior.vertices.len() >= 3 {
                continue;
            }
            if exterior.vertices.len() < 3 || !exterior.contains(hole.vertices[0]) {
                return reject(index, "is not inside the exterior");
            }
            if holes.iter().filter(|other| other.contains(hole.vertices[0])).count() > 1 {
                return reject(index, "overlaps another hole");
            }
        }
        Ok(())
    }

    /// The outer ring.
    pub fn exterior(&self) -> &Polygon {
        &self.exterior
    }

    /// The holes, each as a polygon of its own, and so counter-clockwise.
    pub fn holes(&self) -> &[Polygon] {
        &self.holes
    }

    fn iter_rings(&self) -> impl Iterator<Item = &Polygon> {
        std::iter::once(&self.exterior).chain(&self.holes)
    }

    fn measure_local_area(&self) -> (Frame<2>, f64) {
        let frame = Frame::enclosing(&[&self.exterior.vertices]);
        let hole_area: f64 = self.holes.iter().map(|hole| local_area(&hole.vertices, &frame)).sum();
        (frame, (local_area(&self.exterior.vertices, &frame) - hole_area).max(0.0))
    }

    /// The area of the exterior less that of the holes.
    pub fn area(&self) -> f64 {
        let (frame, area) = self.measure_local_area();
        frame.to_global_area(area)
    }

    /// The total length of all rings.
    pub fn perimeter(&self) -> f64 {
        self.iter_rings().map(Polygon::perimeter).sum()
    }

    /// The centroid of the area, which may lie in a hole.
    pub fn centroid(&self) -> [f64; 2] {
        let (frame, area) = self.measure_local_area();
        let centre = self.exterior.centroid();
        if self.holes.is_empty() || area == 0.0 {
            return centre;
        }
        let frame = frame.centred_on(centre);
        let shift_by = |hole: &Polygon| {
            scale(frame.to_local(hole.centroid()), -local_area(&hole.vertices, &frame) / area)
        };
        frame.to_global(self.holes.iter().map(shift_by).fold([0.0; 2], add))
    }

    fn iter_edges(&self) -> impl Iterator<Item = [[f64; 2]; 2]> {
        self.iter_rings().flat_map(|ring| iter_sorted_edges(&ring.vertices))
    }

    /// Whether `point` is inside or on any ring. Exact, in linear time; false if it is not finite.
    pub fn contains<T: AsPrimitive<f64>>(&self, point: [T; 2]) -> bool {
        is_enclosed(self.iter_edges(), point.map(T::as_))
    }

    /// [`contains`](Self::contains) for each of `points`, through an index of the edges.
    ///
    /// # Errors
    /// If `points` is a matrix that does not have two columns.
    pub fn contains_points<K>(&self, points: &(impl Points<K, 2> + ?Sized)) -> Result<Vec<bool>> {
        Ok(find_enclosed(&self.iter_edges().collect::<Vec<_>>(), &&*points.to_arrays()?))
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    exterior: Polygon,
    holes: Vec<Polygon>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for PolygonWithHoles {
    type Error = Error;

    #[inline]
    fn try_from(polygon: Unchecked) -> Result<Self> {
        Self::new(polygon.exterior, polygon.holes)
    }
}
