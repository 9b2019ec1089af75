//! Binary search for the face around a new vertex that a point may be above.
//!
//! The planes through the vertex, an interior point and each horizon vertex divide space into one wedge per face. A
//! point outside the cone of faces is above the face of the wedge that contains it.

use crate::convex_3d::mesh::Mesh;
use crate::kernel::predicates::orient_3d;

type Point = [f64; 3];

pub(crate) struct FaceLookup {
    interior_point: Point,
    apex: Point,
    /// The faces in order around the apex, each with the horizon vertex at which its wedge starts.
    ring: Vec<(u32, Point)>,
    /// The number of wedges that start within 180 degrees of the first.
    first_half_len: usize,
}

impl FaceLookup {
    /// Builds the lookup for the faces of the last insertion. Returns `None` if `mesh` has no known interior point.
    pub fn new(mesh: &Mesh) -> Option<Self> {
        let (interior_point, apex) = (mesh.find_interior_point()?, *mesh.vertices.last()?);
        let mut lookup =
            Self { interior_point, apex, ring: mesh.iter_added_faces().collect(), first_half_len: 0 };
        lookup.first_half_len = lookup.ring.partition_point(|&(_, corner)| lookup.is_in_first_half(corner));
        Some(lookup)
    }

    /// Positive if `point` is less than 180 degrees ahead of `corner`, about the axis from the interior point to the
    /// apex.
    fn orient_about_axis(&self, corner: Point, point: Point) -> f64 {
        orient_3d([self.interior_point, self.apex, corner], point)
    }

    fn is_in_first_half(&self, point: Point) -> bool {
        let orientation = self.orient_about_axis(self.ring[0].1, point);
        orientation > 0.0 || (orientation == 0.0 && self.orient_about_axis(self.ring[1].1, point) <= 0.0)
    }

    pub fn find_face(&self, point: Point) -> u32 {
        let half = if self.is_in_first_half(point) {
            1..self.first_half_len
        } else {
            self.first_half_len..self.ring.len()
        };
        let preceding_count = self.ring[half.clone()]
            .partition_point(|&(_, corner)| self.orient_about_axis(corner, point) >= 0.0);
        self.ring[half.start + preceding_count - 1].0
    }
}
