//! The plane and the neighbours of each triangular face.

use crate::kernel::double_double::unit_normal;
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{dot, select_triangle};
use crate::{ConvexPolyhedron, Error, Result};

impl ConvexPolyhedron {
    /// The plane of each of the [faces](Self::faces) as `[a, b, c, d]`, where `[a, b, c]` is the outward unit normal
    /// and `a x + b y + c z + d` is the signed distance from the plane: Qhull's `equations`.
    ///
    /// ```
    /// let corner = hull::convex_hull_3d(&[[0, 0, 2], [1, 0, 2], [0, 1, 2], [0, 0, 1]])?;
    /// assert!(corner.face_equations()?.contains(&[0.0, 0.0, 1.0, -2.0]));
    /// # Ok::<(), hull::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it is not a solid, or a face is so much smaller than the largest coordinate that its normal underflows.
    pub fn face_equations(&self) -> Result<Vec<[f64; 4]>> {
        self.check_solid()?;
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[&self.vertices]));
        let to_equation = |(index, triangle)| compute_equation(index, triangle, &frame);
        self.triangles(frame).enumerate().map(to_equation).collect()
    }

    /// For each of the [faces](Self::faces), the face across the edge opposite each corner: Qhull's `neighbors`.
    ///
    /// # Errors
    /// If it is not a solid.
    pub fn face_neighbours(&self) -> Result<Vec<[usize; 3]>> {
        self.check_solid()?;
        Ok(self.find_neighbours())
    }

    pub(super) fn check_solid(&self) -> Result<()> {
        match self.dimension() {
            3 => Ok(()),
            found => Err(Error::Degenerate { needed: 3, found }),
        }
    }

    pub(super) fn get_triangle(&self, face: usize) -> [[f64; 3]; 3] {
        select_triangle(&self.vertices, self.faces[face])
    }

    /// Returns the [neighbours](Self::face_neighbours) of a solid, in linear time.
    pub(super) fn find_neighbours(&self) -> Vec<[usize; 3]> {
        const END: u32 = u32::MAX;
        // The corners at each vertex, as linked lists. Corner `k` of face `f` has the index `3 * f + k`.
        let mut first_corners = vec![END; self.vertices.len()];
        let link = |(&vertex, corner): (&usize, u32)| std::mem::replace(&mut first_corners[vertex], corner);
        let next_corners: Vec<u32> = self.faces.as_flattened().iter().zip(0..).map(link).collect();
        let mut neighbours = vec![[0; 3]; self.faces.len()];
        // For each neighbour of the current vertex, the face that has the edge from the vertex to it.
        let mut face_by_target = vec![0; self.vertices.len()];
        for first in first_corners {
            let get_next = |&corner: &u32| Some(next_corners[corner as usize]).filter(|&next| next != END);
            let corners =
                std::iter::successors(Some(first), get_next).map(|c| (c as usize / 3, c as usize % 3));
            corners.clone().for_each(|(face, k)| face_by_target[self.faces[face][(k + 1) % 3]] = face);
            for (face, k) in corners {
                neighbours[face][(k + 1) % 3] = face_by_target[self.faces[face][(k + 2) % 3]];
            }
        }
        neighbours
    }
}

/// Returns the global equation of face `index`, whose corners in the untranslated `frame` are `triangle`.
pub(super) fn compute_equation(index: usize, triangle: [[f64; 3]; 3], frame: &Frame<3>) -> Result<[f64; 4]> {
    match unit_normal(triangle) {
        [0.0, 0.0, 0.0] => Err(Error::Underflow { what: "the normal of face", index }),
        normal @ [a, b, c] => Ok([a, b, c, -frame.to_global_length(dot(normal, triangle[0]))]),
    }
}
