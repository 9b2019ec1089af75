//! The merging of nearly coplanar triangles into polygonal facets, by region growing.
//!
//! The functions are `#[inline]` or generic, so that only a crate that calls them compiles them.

use crate::error::check_parameter;
use crate::kernel::bucket_sort::argsort;
use crate::kernel::local_frame::Frame;
use crate::kernel::predicates::orient_3d;
use crate::kernel::vector::{dot, segment_distance, select_triangle, sub};
use crate::polyhedron::area_x2;
use crate::polyhedron::faces::compute_equation;
use crate::{ConvexPolyhedron, Error, Result};

const UNASSIGNED: usize = usize::MAX;
/// A bound on the rounding error of a height, in a frame whose coordinates are below 2.
const HEIGHT_ERROR: f64 = 256.0 * f64::EPSILON;

/// A closed surface of polygonal facets, from [`ConvexPolyhedron::merge_faces`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FacetMesh {
    /// The corners that remain, as ascending indices into the polyhedron's vertices.
    pub vertices: Vec<usize>,
    /// The facets, in descending order of their largest triangle's area.
    pub facets: Vec<Facet>,
}

/// A polygon made of one or more triangular faces.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Facet {
    /// The corners as indices into the polyhedron's vertices, counter-clockwise as seen from outside.
    pub vertices: Vec<usize>,
    /// The facet across the edge that leaves each corner.
    pub neighbours: Vec<usize>,
    /// The [equation](ConvexPolyhedron::face_equations) of its largest triangle, so no vertex is above it.
    pub equation: [f64; 4],
}

impl ConvexPolyhedron {
    /// Merges adjacent triangles into facets whose vertices are all within `tolerance` of one plane, and drops the
    /// vertices that are then inside a facet, or within `tolerance` of an edge.
    ///
    /// `tolerance` is a distance, and should be about ten standard deviations of the noise. With 0, only exactly
    /// coplanar triangles merge. Facets grow from the largest triangles first.
    ///
    /// ```
    /// let rotation = hull::RigidMotion::from_scaled_axis([0.3, 0.5, 0.7], [0.0; 3]);
    /// let lattice: Vec<[f64; 3]> = (0..125).map(|k| rotation.apply([k / 25, k / 5 % 5, k % 5])).collect();
    /// let cube = hull::convex_hull_3d(&lattice)?.merge_faces(1e-9)?;
    /// assert_eq!((cube.vertices.len(), cube.facets.len()), (8, 6));
    /// # Ok::<(), hull::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `tolerance` is negative, NaN, or so large that fewer than four facets remain; and as for
    /// [`face_equations`](Self::face_equations).
    #[inline]
    pub fn merge_faces(&self, tolerance: f64) -> Result<FacetMesh> {
        check_parameter(tolerance >= 0.0, "tolerance", tolerance, "at least 0")?;
        self.check_solid()?;
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[&self.vertices]));
        let mut merger = Merger {
            shape: self,
            points: frame.to_local_points(&self.vertices),
            tolerance: frame.to_local_length(tolerance),
            neighbours: self.find_neighbours(),
            facet_of_face: vec![UNASSIGNED; self.faces.len()],
            last_facet_of_vertex: vec![UNASSIGNED; self.vertices.len()],
            facet_counts: vec![0; self.vertices.len()],
            faces_by_facet: Vec::with_capacity(self.faces.len()),
            pending: Vec::new(),
        };
        let negated_areas: Vec<f64> = self.triangles(frame).map(|triangle| -area_x2(triangle)).collect();
        let mut equations = Vec::new();
        for seed in argsort(&negated_areas) {
            if merger.facet_of_face[seed] == UNASSIGNED {
                let equation @ [a, b, c, _] =
                    compute_equation(seed, select_triangle(&merger.points, self.faces[seed]), &frame)?;
                merger.grow_facet(equations.len(), seed, [a, b, c]);
                equations.push(equation);
            }
        }
        if equations.len() < 4 {
            let expected = "small enough to leave four facets";
            return Err(Error::InvalidParameter { name: "tolerance", value: tolerance, expected });
        }
        let mut facets = merger.trace_boundaries(&equations);
        let is_corner = merger.select_corners(&facets);
        for Facet { vertices, neighbours, .. } in &mut facets {
            let mut flags = vertices.iter().map(|&vertex| is_corner[vertex]);
            neighbours.retain(|_| flags.next() == Some(true));
            vertices.retain(|&vertex| is_corner[vertex]);
        }
        Ok(FacetMesh { vertices: (0..is_corner.len()).filter(|&vertex| is_corner[vertex]).collect(), facets })
    }
}

struct Merger<'a> {
    shape: &'a ConvexPolyhedron,
    /// The vertices and the tolerance, in local units.
    points: Vec<[f64; 3]>,
    tolerance: f64,
    neighbours: Vec<[usize; 3]>,
    facet_of_face: Vec<usize>,
    last_facet_of_vertex: Vec<usize>,
    /// The number of facets that have each vertex.
    facet_counts: Vec<u32>,
    /// The assigned faces, with those of each facet together.
    faces_by_facet: Vec<usize>,
    pending: Vec<usize>,
}

impl Merger<'_> {
    /// Assigns `seed` to `facet`, and every face that can be reached within the tolerance of its plane while the
    /// facet stays a topological disk.
    #[inline]
    fn grow_facet(&mut self, facet: usize, seed: usize, normal: [f64; 3]) {
        let origin = self.points[self.shape.faces[seed][0]];
        self.add_face(facet, seed);
        while let Some(face) = self.pending.pop() {
            let is_shared = self.neighbours[face].map(|neighbour| self.facet_of_face[neighbour] == facet);
            let is_acceptable = |vertex: usize| {
                let depth = -dot(sub(self.points[vertex], origin), normal);
                let is_coplanar =
                    || orient_3d(self.shape.get_triangle(seed), self.shape.vertices[vertex]) == 0.0;
                self.last_facet_of_vertex[vertex] != facet
                    && ((self.tolerance > 0.0 && depth <= self.tolerance)
                        || (depth <= HEIGHT_ERROR && is_coplanar()))
            };
            let can_join = self.facet_of_face[face] == UNASSIGNED
                && match is_shared {
                    [true, false, false] => is_acceptable(self.shape.faces[face][0]),
                    [false, true, false] => is_acceptable(self.shape.faces[face][1]),
                    [false, false, true] => is_acceptable(self.shape.faces[face][2]),
                    // Two shared edges add no vertex, and three would close the surface.
                    _ => is_shared != [true; 3],
                };
            if can_join {
                self.add_face(facet, face);
            }
        }
    }

    #[inline]
    fn add_face(&mut self, facet: usize, face: usize) {
        self.facet_of_face[face] = facet;
        self.faces_by_facet.push(face);
        for vertex in self.shape.faces[face] {
            let previous_facet = std::mem::replace(&mut self.last_facet_of_vertex[vertex], facet);
            self.facet_counts[vertex] += u32::from(previous_facet != facet);
        }
        let unassigned =
            self.neighbours[face].into_iter().filter(|&other| self.facet_of_face[other] == UNASSIGNED);
        self.pending.extend(unassigned);
    }

    /// Returns the facets with all vertices of their boundaries, each from a vertex that has the most facets.
    #[inline]
    fn trace_boundaries(&self, equations: &[[f64; 4]]) -> Vec<Facet> {
        // For each vertex on the current boundary, the next vertex and the facet across the edge to it.
        let mut successors = vec![(0, 0); self.points.len()];
        let trace = |(faces, &equation): (&[usize], &[f64; 4])| {
            let (mut vertex, mut edge_count) = (UNASSIGNED, 0);
            for &face in faces {
                for k in 0..3 {
                    let across = self.facet_of_face[self.neighbours[face][k]];
                    if across != self.facet_of_face[face] {
                        let [from, to] = [1, 2].map(|offset| self.shape.faces[face][(k + offset) % 3]);
                        successors[from] = (to, across);
                        if edge_count == 0 || self.facet_counts[from] > self.facet_counts[vertex] {
                            vertex = from;
                        }
                        edge_count += 1;
                    }
                }
            }
            let vertices = Vec::from_fn(edge_count, |_| {
                let next = successors[vertex].0;
                std::mem::replace(&mut vertex, next)
            });
            Facet {
                neighbours: vertices.iter().map(|&from| successors[from].1).collect(),
                vertices,
                equation,
            }
        };
        let groups = self.faces_by_facet.chunk_by(|&a, &b| self.facet_of_face[a] == self.facet_of_face[b]);
        groups.zip(equations).map(trace).collect()
    }

    /// Returns which vertices remain: those of three or more facets, and those that the Douglas-Peucker algorithm
    /// keeps on the boundary between two.
    #[inline]
    fn select_corners(&self, facets: &[Facet]) -> Vec<bool> {
        let mut is_corner: Vec<bool> = self.facet_counts.iter().map(|&count| count >= 3).collect();
        let mut spans = Vec::new();
        for (index, Facet { vertices, neighbours, .. }) in facets.iter().enumerate() {
            let get_point = |position: usize| self.points[vertices[position % vertices.len()]];
            let mut start = 0;
            for end in 1..=vertices.len() {
                if vertices.get(end).is_none_or(|&vertex| self.facet_counts[vertex] >= 3) {
                    // Of the two facets that share a span, the first simplifies it.
                    spans.extend((index < neighbours[start]).then_some((start, end)));
                    start = end;
                }
            }
            while let Some((start, end)) = spans.pop() {
                let measure =
                    |k: usize| (segment_distance(get_point(k), get_point(start), get_point(end)), k);
                let farthest = (start + 1..end).map(measure).max_by(|a, b| a.0.total_cmp(&b.0));
                if let Some((_, position)) = farthest.filter(|&(distance, _)| distance > self.tolerance) {
                    is_corner[vertices[position]] = true;
                    spans.extend([(start, position), (position, end)]);
                }
            }
        }
        for facet in facets {
            if facet.vertices.iter().filter(|&&vertex| is_corner[vertex]).count() < 3 {
                facet.vertices.iter().for_each(|&vertex| is_corner[vertex] = true);
            }
        }
        is_corner
    }
}
