//! A closed convex triangle mesh that supports the insertion of one vertex at a time.

use crate::kernel::double_double::DoubleDoublePlane;
use crate::kernel::predicates::{orient_3d, orient_projected};
use crate::kernel::vector::{add, cross_3d, dot, scale, sub};

/// The corners and neighbours of the first four faces.
const TETRAHEDRON: [([u32; 3], [u32; 3]); 4] =
    [([0, 1, 2], [1, 2, 3]), ([1, 0, 3], [0, 3, 2]), ([2, 1, 3], [0, 1, 3]), ([0, 2, 3], [0, 2, 1])];

/// A face's plane, for floating-point tests with an error bound.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub anchor: [f64; 3],
    pub normal: [f64; 3],
    /// The error bound: a computed height above `margin` is positive, and one at or below `-margin` is not.
    pub margin: f64,
}

impl Plane {
    /// The plane of a triangle, for points in a box of the given `extent`.
    #[inline(always)]
    fn new([a, b, c]: [[f64; 3]; 3], extent: [f64; 3]) -> Self {
        let (u, v) = (sub(b, a), sub(c, a));
        let bound_term = |i: usize, j: usize| (u[i] * v[j]).abs() + (u[j] * v[i]).abs() + 1e-290;
        let term_sizes = [bound_term(1, 2), bound_term(2, 0), bound_term(0, 1)];
        let term_bound = dot(term_sizes, extent);
        let margin =
            if term_bound < 1e300 { 8.0 * f64::EPSILON * term_bound + f64::MIN_POSITIVE } else { f64::NAN };
        let is_constant = |k: usize| u[k].abs() + v[k].abs() == 0.0;
        if (is_constant(0) | is_constant(1) | is_constant(2)) && margin > 0.0 {
            // Heights above an axis-aligned face have an exact sign, so voxel input avoids the exact test.
            let (axis, sign) = find_outward_axis([a, b, c]);
            let select = |k: usize| if k == axis { sign } else { 0.0 };
            return Self { anchor: a, normal: [select(0), select(1), select(2)], margin: 0.0 };
        }
        Self { anchor: a, normal: cross_3d(u, v), margin }
    }

    #[inline(always)]
    pub fn height(&self, point: [f64; 3]) -> f64 {
        dot(sub(point, self.anchor), self.normal)
    }
}

/// Returns the axis on which `triangle` is constant, and the sign of its normal along that axis.
///
/// It is not inlined, because indexing by a variable axis would keep the caller's vectors in memory.
#[inline(never)]
fn find_outward_axis(triangle @ [a, b, c]: [[f64; 3]; 3]) -> (usize, f64) {
    let axis = (0..3).find(|&k| a[k] == b[k] && a[k] == c[k]).expect("one coordinate is constant");
    (axis, orient_projected(triangle, axis).signum())
}

/// Decides the cases within the error bound of a [`Plane`], in double-double and then in exact arithmetic.
pub(crate) struct ExactPlaneTest {
    triangle: [[f64; 3]; 3],
    pub plane: DoubleDoublePlane,
    margin: f64,
}

impl ExactPlaneTest {
    #[inline(always)]
    pub fn signed_height(&self, point: [f64; 3]) -> f64 {
        let height = self.plane.height(point);
        if height.abs() > self.margin { height } else { orient_3d(self.triangle, point) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Face {
    /// Counter-clockwise from outside.
    pub corners: [u32; 3],
    /// The face across the edge that leaves each corner.
    neighbours: [u32; 3],
    pub plane: Plane,
    pub is_active: bool,
}

pub(crate) struct Mesh {
    pub vertices: Vec<[f64; 3]>,
    pub faces: Vec<Face>,
    /// The faces that the last insertion removed. Their indices are not reused until the next insertion.
    pub removed: Vec<u32>,
    /// The faces that the last insertion created.
    pub added: Vec<u32>,
    extent: [f64; 3],
    free_faces: Vec<u32>,
    /// Each edge between a removed and a retained face: its two vertices, and the retained face.
    horizon: Vec<[u32; 3]>,
    /// For each vertex on the horizon, the added face whose base starts there.
    face_by_base_vertex: Vec<u32>,
}

impl Mesh {
    /// A tetrahedron whose last corner is below the first three.
    #[inline(never)]
    pub fn tetrahedron(corners: [[f64; 3]; 4], extent: [f64; 3]) -> Self {
        let mut mesh = Self {
            vertices: Vec::with_capacity(64),
            faces: Vec::with_capacity(128),
            removed: Vec::with_capacity(16),
            added: Vec::with_capacity(16),
            extent,
            free_faces: Vec::with_capacity(16),
            horizon: Vec::with_capacity(16),
            face_by_base_vertex: Vec::with_capacity(64),
        };
        mesh.vertices.extend(corners);
        mesh.face_by_base_vertex.extend([0; 4]);
        for (corners, neighbours) in TETRAHEDRON {
            mesh.add_face(corners, neighbours);
        }
        mesh
    }

    #[inline(always)]
    fn triangle(&self, [a, b, c]: [u32; 3]) -> [[f64; 3]; 3] {
        [self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]]
    }

    /// Returns a value with the exact sign of the height of `point` above `face`.
    #[inline(always)]
    pub fn signed_height(&self, face: &Face, point: [f64; 3]) -> f64 {
        let height = face.plane.height(point);
        if height.abs() > face.plane.margin { height } else { self.exact_test(face).signed_height(point) }
    }

    /// Whether `point` is strictly above `face`. It is not inlined, because only an approximate hull calls it.
    #[inline(never)]
    pub fn is_above(&self, face: u32, &point: &[f64; 3]) -> bool {
        self.signed_height(&self.faces[face as usize], point) > 0.0
    }

    #[inline(always)]
    pub fn exact_test(&self, face: &Face) -> ExactPlaneTest {
        let triangle = self.triangle(face.corners);
        let margin =
            if face.plane.margin > 1e-200 { 64.0 * f64::EPSILON * face.plane.margin } else { f64::NAN };
        ExactPlaneTest { triangle, plane: DoubleDoublePlane::new(triangle), margin }
    }

    #[inline(always)]
    fn add_face(&mut self, corners: [u32; 3], neighbours: [u32; 3]) -> u32 {
        let face = Face {
            corners,
            neighbours,
            plane: Plane::new(self.triangle(corners), self.extent),
            is_active: true,
        };
        let face_index = self.free_faces.pop().unwrap_or(self.faces.len() as u32);
        match self.faces.get_mut(face_index as usize) {
            Some(slot) => *slot = face,
            None => self.faces.push(face),
        }
        self.added.push(face_index);
        face_index
    }

    /// Inserts `point`, which must be strictly above `visible_face`, and replaces every face that it is strictly
    /// above.
    #[inline(always)]
    pub fn insert(&mut self, point: [f64; 3], visible_face: u32) {
        self.free_faces.append(&mut self.removed);
        self.added.clear();
        self.find_horizon(point, visible_face);
        let apex = self.vertices.len() as u32;
        self.vertices.push(point);
        self.face_by_base_vertex.push(0);
        for k in 0..self.horizon.len() {
            let [from, to, kept] = self.horizon[k];
            let face = self.add_face([from, to, apex], [kept, 0, 0]);
            self.face_by_base_vertex[from as usize] = face;
            let kept = &mut self.faces[kept as usize];
            kept.neighbours[find_corner(kept.corners, to)] = face;
        }
        for (&face, &[_, to, _]) in self.added.iter().zip(&self.horizon) {
            let next = self.face_by_base_vertex[to as usize];
            self.faces[face as usize].neighbours[1] = next;
            self.faces[next as usize].neighbours[2] = face;
        }
    }

    #[inline(always)]
    fn find_horizon(&mut self, point: [f64; 3], visible_face: u32) {
        self.horizon.clear();
        self.faces[visible_face as usize].is_active = false;
        self.removed.push(visible_face);
        let mut visited_count = 0;
        while let Some(&face) = self.removed.get(visited_count) {
            let Face { corners, neighbours, .. } = self.faces[face as usize];
            for k in 0..3 {
                let neighbour = &self.faces[neighbours[k] as usize];
                if !neighbour.is_active {
                    continue;
                }
                if self.signed_height(neighbour, point) > 0.0 {
                    self.faces[neighbours[k] as usize].is_active = false;
                    self.removed.push(neighbours[k]);
                } else {
                    self.horizon.push([corners[k], corners[(k + 1) % 3], neighbours[k]]);
                }
            }
            visited_count += 1;
        }
    }

    /// Returns the initial tetrahedron's rounded centroid, or `None` if that is not strictly inside the tetrahedron.
    pub fn find_interior_point(&self) -> Option<[f64; 3]> {
        let centre = self.vertices[..4].iter().map(|&corner| scale(corner, 0.25)).fold([0.0; 3], add);
        TETRAHEDRON
            .iter()
            .all(|&(corners, _)| orient_3d(self.triangle(corners), centre) < 0.0)
            .then_some(centre)
    }

    /// Iterates over the new faces counter-clockwise around the last vertex, each with the first vertex of its base.
    pub fn iter_added_faces(&self) -> impl Iterator<Item = (u32, [f64; 3])> {
        let next = |&face: &u32| Some(self.faces[face as usize].neighbours[1]);
        let faces = std::iter::successors(self.added.first().copied(), next).take(self.added.len());
        faces.map(|face| (face, self.vertices[self.faces[face as usize].corners[0] as usize]))
    }

    /// Returns, for each vertex, the number of its edges between non-coplanar faces, or `None` if it has become
    /// interior.
    ///
    /// A vertex with fewer than three lies inside a facet or an edge.
    pub fn count_creases(&self) -> Vec<Option<u32>> {
        let mut creases = vec![None; self.vertices.len()];
        for face in self.faces.iter().filter(|face| face.is_active) {
            for k in 0..3 {
                let (from, to) = (face.corners[k], face.corners[(k + 1) % 3]);
                let neighbour = self.faces[face.neighbours[k] as usize].corners;
                let opposite_vertex = neighbour[0] ^ neighbour[1] ^ neighbour[2] ^ from ^ to;
                let is_crease = self.signed_height(face, self.vertices[opposite_vertex as usize]) != 0.0;
                *creases[from as usize].get_or_insert(0) += u32::from(is_crease);
            }
        }
        creases
    }
}

#[inline(always)]
fn find_corner(corners: [u32; 3], vertex: u32) -> usize {
    usize::from(corners[1] == vertex) + 2 * usize::from(corners[2] == vertex)
}
