//! Exact point-in-polyhedron tests in nearly constant time.
//!
//! The cones from an interior point through the faces partition space. A query walks from cone to cone, starting
//! at a face that a table of directions suggests, and is then tested against that one face.

use std::array::from_fn;

use num_traits::AsPrimitive;

use crate::convex_3d::find_extent_and_simplex;
use crate::kernel::input::PointSource;
use crate::kernel::local_frame::Frame;
use crate::kernel::predicates::{find_projection_axis, orient_3d};
use crate::kernel::vector::{
    bounds, cross_3d, dot, drop_axis, longest_axis, mean, multiply, scale, select_triangle, sub, unit,
};
use crate::parallel::test_points;
use crate::polyhedron::face_planes::{FacePlanes, bound_height_error, is_in_box};
use crate::{ConvexPolygon, ConvexPolyhedron, Points, Result, convex_hull, convex_hull_3d};

type Point = [f64; 3];

/// With fewer faces, testing all of them in SIMD lanes is as fast as a walk.
const MIN_INDEXED_FACES: usize = 128;
/// The maximum number of cells along each side of the table. Filling a row can visit every face.
const MAX_RESOLUTION: usize = 64;

impl ConvexPolyhedron {
    /// Whether `point` is inside or on the boundary. Exact; false if it is not finite.
    ///
    /// The first call builds an index, in linear time and memory. A query then takes nearly constant time, and at
    /// worst linear time.
    pub fn contains<T: AsPrimitive<f64>>(&self, point: [T; 3]) -> bool {
        self.contains_array(point.map(T::as_))
    }

    /// [`contains`](Self::contains) for each of `points`.
    ///
    /// # Errors
    /// If `points` is a matrix that does not have three columns.
    pub fn contains_points<K>(&self, points: &(impl Points<K, 3> + ?Sized)) -> Result<Vec<bool>> {
        Ok(self.find_contained(&&*points.to_arrays()?))
    }

    fn find_contained(&self, points: &dyn PointSource<3>) -> Vec<bool> {
        test_points(points, |point| self.contains_array(point))
    }

    fn contains_array(&self, point: Point) -> bool {
        let is_below = |face: usize| orient_3d(self.get_triangle(face), point) <= 0.0;
        let is_below_all = || (0..self.faces.len()).all(is_below);
        point.iter().all(|v| v.is_finite())
            && match self.locator.get_or_init(|| Locator::new(self)) {
                Locator::Segment => convex_hull_3d(&[&self.vertices[..], &[point]].concat())
                    .is_ok_and(|extended| *extended == *self),
                Locator::Flat { axis, projection } => {
                    projection.contains(drop_axis(point, *axis))
                        && orient_3d(self.get_triangle(0), point) == 0.0
                }
                Locator::Scan(planes) => planes.locate(self, point),
                Locator::Walk(cones) => cones.locate(self, point).unwrap_or_else(is_below_all),
            }
    }
}

/// The containment test that suits a polyhedron.
#[derive(Clone)]
pub(crate) enum Locator {
    /// A segment or a point.
    Segment,
    Flat {
        axis: usize,
        projection: ConvexPolygon,
    },
    /// A solid with few faces, or too thin to have a representable interior point.
    Scan(Box<FacePlanes>),
    Walk(Box<Cones>),
}

impl Locator {
    fn new(shape: &ConvexPolyhedron) -> Self {
        match shape.dimension() {
            0 | 1 => Self::Segment,
            2 => {
                let axis = find_projection_axis(shape.get_triangle(0)).expect("a face has an area");
                let projected: Vec<[f64; 2]> = shape.vertices.iter().map(|&p| drop_axis(p, axis)).collect();
                Self::Flat {
                    axis,
                    projection: convex_hull(&projected).expect("vertices are finite").into_shape(),
                }
            }
            _ if shape.faces.len() >= MIN_INDEXED_FACES
                && let Some(cones) = Cones::new(shape) =>
            {
                Self::Walk(Box::new(cones))
            }
            _ => Self::Scan(Box::new(FacePlanes::new(shape))),
        }
    }
}

/// The four planes of the tetrahedron between the centre and a face, with outward normals. Planes 0 to 2 pass
/// through the centre and are opposite the face's corners, and plane 3 is the face.
#[derive(Clone)]
struct Cone {
    /// The components of the four normals, by axis.
    normals: [[f64; 4]; 3],
    face_offset: f64,
    /// For points in the bounding box, a computed height beyond its margin has the right sign.
    margins: [f64; 4],
    neighbours: [u32; 3],
}

impl Cone {
    #[inline(always)]
    fn compute_heights(&self, [x, y, z]: Point) -> [f64; 4] {
        let offsets = [0.0, 0.0, 0.0, self.face_offset];
        from_fn(|k| (self.normals[0][k] * x + self.normals[1][k] * y) + (self.normals[2][k] * z - offsets[k]))
    }
}

/// Returns the side of a cone that a point with `heights` is farthest outside.
#[inline(always)]
fn find_exit_side(heights: [f64; 4]) -> usize {
    longest_axis([heights[0].max(0.0), heights[1].max(0.0), heights[2].max(0.0)])
}

#[derive(Clone)]
pub(crate) struct Cones {
    centre: Point,
    /// The frame whose origin is `centre`.
    frame: Frame<3>,
    bounds: [Point; 2],
    cones: Vec<Cone>,
    /// Orthogonal axes, each divided by the polyhedron's extent along it, which spread the faces over the table.
    axes: [Point; 3],
    resolution: usize,
    /// For each cell of a cube map of directions, the face in that direction.
    start_faces: Vec<u32>,
}

impl Cones {
    /// Returns `None` if the rounded centre is not strictly inside the solid `shape`.
    fn new(shape: &ConvexPolyhedron) -> Option<Self> {
        let scaling = Frame::scaling(Frame::max_abs_coordinate(&[&shape.vertices]));
        let scaled = scaling.to_local_points(&shape.vertices);
        let (extent, simplex) = find_extent_and_simplex(&scaled)?;
        let simplex = simplex.map(|vertex| scaled[vertex]);
        let centre = scaling.to_global(mean(simplex.into_iter()));
        let origin = scaling.to_local(centre);
        let mut cones = Vec::with_capacity(shape.faces.len());
        for (index, (face, neighbours)) in shape.faces.iter().zip(shape.find_neighbours()).enumerate() {
            let [a, b, c] = select_triangle(&scaled, *face);
            let [to_a, to_b, to_c] = [a, b, c].map(|corner| sub(corner, origin));
            let spans = [(to_c, to_b), (to_a, to_c), (to_b, to_a), (sub(b, a), sub(c, a))];
            let normals = spans.map(|(u, v)| cross_3d(u, v));
            let cone = Cone {
                normals: from_fn(|axis| normals.map(|normal| normal[axis])),
                face_offset: dot(normals[3], to_a),
                margins: spans.map(|(u, v)| bound_height_error(u, v, extent)),
                neighbours: neighbours.map(|neighbour| neighbour as u32),
            };
            if cone.face_offset <= cone.margins[3] && orient_3d(shape.get_triangle(index), centre) >= 0.0 {
                return None;
            }
            cones.push(cone);
        }
        let [u, v, w] = [1, 2, 3].map(|corner| sub(simplex[corner], simplex[0]));
        let (first, third) = (unit(u), unit(cross_3d(u, v)));
        let second = cross_3d(third, first);
        let extended_axes = [(first, 0.5 * dot(u, first)), (second, dot(v, second)), (third, dot(w, third))];
        let mut index = Self {
            centre,
            frame: scaling.centred_on(centre),
            bounds: bounds(&shape.vertices),
            resolution: (cones.len() / 3).isqrt().min(MAX_RESOLUTION),
            cones,
            axes: extended_axes.map(|(axis, length)| scale(axis, length.recip())),
            start_faces: Vec::new(),
        };
        index.fill_table(extended_axes.map(|(axis, length)| scale(axis, length)));
        Some(index)
    }

    /// Finds the face in the direction of each cell's centre, ignoring rounding. `inverse_axes` are the columns
    /// of the inverse of `self.axes`.
    fn fill_table(&mut self, inverse_axes: [Point; 3]) {
        let resolution = self.resolution;
        let to_coordinate = |cell: usize| (2 * cell + 1) as f64 / resolution as f64 - 1.0;
        // The budget bounds the time where rounding makes the walks cycle.
        let mut step_budget = 8 * resolution * self.cones.len();
        self.start_faces.reserve_exact(6 * resolution * resolution);
        for row in 0..6 * resolution {
            let (side, row_start) = (row / resolution, self.start_faces.len());
            let [normal, along_rows, along_columns] = from_fn(|k| inverse_axes[(side / 2 + k) % 3]);
            let sign = if side % 2 == 0 { 1.0 } else { -1.0 };
            let mut face = row_start.checked_sub(resolution).map_or(0, |above| self.start_faces[above]);
            for column in 0..resolution {
                let (y, x) = (to_coordinate(row % resolution), to_coordinate(column));
                let direction = from_fn(|k| sign * normal[k] + y * along_rows[k] + x * along_columns[k]);
                while step_budget > 0 {
                    let cone = &self.cones[face as usize];
                    let heights = cone.compute_heights(direction);
                    let exit = find_exit_side(heights);
                    if heights[exit] <= cone.margins[exit] {
                        break;
                    }
                    (face, step_budget) = (cone.neighbours[exit], step_budget - 1);
                }
                self.start_faces.push(face);
            }
        }
    }

    #[inline(always)]
    fn find_start_face(&self, local: Point) -> usize {
        let direction = multiply(&self.axes, local);
        let axis = longest_axis(direction);
        let half_resolution = 0.5 * self.resolution as f64;
        let factor = half_resolution / direction[axis].abs();
        let [row, column] = drop_axis(direction, axis)
            .map(|value| ((value * factor + half_resolution) as u32 as usize).min(self.resolution - 1));
        let side = 2 * axis + usize::from(direction[axis] < 0.0);
        self.start_faces[(side * self.resolution + row) * self.resolution + column] as usize
    }

    /// Returns whether the finite `point` is in `shape`, or `None` if the walk cycles, which it can among coplanar
    /// faces.
    fn locate(&self, shape: &ConvexPolyhedron, point: Point) -> Option<bool> {
        if !is_in_box(point, self.bounds) {
            return Some(false);
        }
        let local = self.frame.to_local(point);
        let mut face = self.find_start_face(local);
        for _ in 0..self.cones.len() {
            let cone = &self.cones[face];
            let heights = cone.compute_heights(local);
            if heights[3] > cone.margins[3] {
                return Some(false);
            }
            if (0..4).fold(true, |is_inside, k| is_inside & (heights[k] < -cone.margins[k])) {
                return Some(true);
            }
            let mut exit = find_exit_side(heights);
            if heights[exit] <= cone.margins[exit] {
                let triangle = shape.get_triangle(face);
                let is_outside_side = |&k: &usize| {
                    heights[k] >= -cone.margins[k]
                        && orient_3d([self.centre, triangle[(k + 2) % 3], triangle[(k + 1) % 3]], point) > 0.0
                };
                match (0..3).find(is_outside_side) {
                    Some(side) => exit = side,
                    None => return Some(orient_3d(triangle, point) <= 0.0),
                }
            }
            face = cone.neighbours[exit] as usize;
        }
        None
    }
}
