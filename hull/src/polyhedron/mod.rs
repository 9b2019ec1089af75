//! The convex polyhedron type: its construction as a hull, its measures and its point queries.

mod clipping;
mod containment;
mod distance;
mod face_planes;
mod faces;
pub(crate) mod facets;
mod half_spaces;

use std::fmt::{self, Debug, Formatter};
use std::sync::OnceLock;

use fearless_simd::prelude::*;

use crate::cloud::bvh::Bvh;
use crate::error::check_parameter;
use crate::kernel::bucket_sort::{argsort, sort_distinct};
use crate::kernel::double_double::unit_normal;
use crate::kernel::input::PointSource;
use crate::kernel::local_frame::Frame;
use crate::kernel::simd::{dispatch_simd, load_points, project};
use crate::kernel::vector::{
    add, cross_3d, dot, edges, longest_axis, mean, norm, scale, squared_distance, sub, unit,
};
use crate::polyhedron::containment::Locator;
use crate::{Error, Hull, Points, Result, convex_3d};

type Point = [f64; 3];

/// The exact convex hull of points in space.
///
/// Only extreme points are vertices; points inside an edge or a facet are not. A solid's vertices keep the order of
/// the input. A flat cloud gives a polygon, with its vertices in cyclic order; collinear points give a segment's two
/// ends, and equal points one vertex.
///
/// ```
/// let points = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [1.0, 1.0, 1.0], [0.0, 4.0, 0.0], [0.0, 0.0, 5.0]];
/// let hull = hull::convex_hull_3d(&points)?;
/// assert_eq!(hull.indices(), [0, 1, 3, 4]);
/// assert_eq!(hull.volume(), 10.0);
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// If there are no points or more than 2^29, or a coordinate is not finite.
pub fn convex_hull_3d<K>(points: &(impl Points<K, 3> + ?Sized)) -> Result<Hull<ConvexPolyhedron>> {
    build_hull(&&*points.to_arrays()?, 0.0)
}

/// The exact convex hull of a subset of the points, such that no point is more than `tolerance` away from it.
///
/// Points that noise or rounding has moved out of a plane need not become vertices, so it is faster than
/// [`convex_hull_3d`] on a scanned or rotated part with flat faces. Follow it with
/// [`merge_faces`](ConvexPolyhedron::merge_faces) to obtain those faces as polygons. A flat cloud gives its exact hull.
///
/// ```
/// let mut points: Vec<[f64; 3]> = (0..8).map(|k| [k & 1, k >> 1 & 1, k >> 2].map(f64::from)).collect();
/// points.push([0.5, 0.5, 1.001]);
/// assert_eq!(hull::convex_hull_3d(&points)?.indices().len(), 9);
/// assert_eq!(hull::convex_hull_3d_within(&points, 0.01)?.indices().len(), 8);
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// As for [`convex_hull_3d`], or if `tolerance` is negative or NaN.
pub fn convex_hull_3d_within<K>(
    points: &(impl Points<K, 3> + ?Sized),
    tolerance: f64,
) -> Result<Hull<ConvexPolyhedron>> {
    check_parameter(tolerance >= 0.0, "tolerance", tolerance, "at least 0")?;
    build_hull(&&*points.to_arrays()?, tolerance)
}

fn build_hull(source: &dyn PointSource<3>, tolerance: f64) -> Result<Hull<ConvexPolyhedron>> {
    let convex_3d::IndexedMesh { indices, vertices, faces } = convex_3d::compute_hull(source, tolerance)?;
    Ok(Hull { indices, shape: ConvexPolyhedron { vertices, faces, locator: OnceLock::new() } })
}

/// A convex polyhedron. It may be as small as a flat polygon, a segment or a point, but is never empty.
///
/// It comes from [`convex_hull_3d`], [`ConvexPolyhedron::intersection`] or [`ConvexPolyhedron::from_support`].
/// Two are equal when they have the same vertices, in any order.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Vec<[f64; 3]>", into = "Vec<[f64; 3]>"))]
pub struct ConvexPolyhedron {
    vertices: Vec<Point>,
    faces: Vec<[usize; 3]>,
    /// Built by the first containment query.
    locator: OnceLock<Locator>,
}

impl ConvexPolyhedron {
    /// The corners.
    pub fn vertices(&self) -> &[[f64; 3]] {
        &self.vertices
    }

    /// Triangles of indices into [`vertices`](Self::vertices), counter-clockwise as seen from outside.
    ///
    /// The faces of a solid form a closed surface. Those of a flat polygon cover it once, and a segment or a point
    /// has none.
    pub fn faces(&self) -> &[[usize; 3]] {
        &self.faces
    }

    /// 3 for a solid, 2 for a flat polygon, 1 for a segment and 0 for a point.
    pub fn dimension(&self) -> usize {
        match self.vertices.len() {
            count @ 1..=2 => count - 1,
            count if self.faces.len() == count - 2 => 2,
            _ => 3,
        }
    }

    fn triangles(&self, frame: Frame<3>) -> impl Iterator<Item = [Point; 3]> {
        let get_corner = move |vertex: usize| frame.to_local(self.vertices[vertex]);
        self.faces.iter().map(move |&[a, b, c]| [get_corner(a), get_corner(b), get_corner(c)])
    }

    pub(crate) fn local_volume(&self, frame: &Frame<3>) -> f64 {
        let volumes = self.triangles(frame.centred_on(self.vertices[0])).map(signed_volume_x6);
        if self.dimension() == 3 { volumes.sum::<f64>().max(0.0) / 6.0 } else { 0.0 }
    }

    /// The volume, which is 0 unless it is a solid.
    pub fn volume(&self) -> f64 {
        let frame = Frame::enclosing(&[&self.vertices]);
        frame.to_global_volume(self.local_volume(&frame))
    }

    /// The area of the faces. A flat polygon counts one side.
    pub fn surface_area(&self) -> f64 {
        let frame = Frame::enclosing(&[&self.vertices]);
        frame.to_global_area(self.triangles(frame).map(area_x2).fold(0.0, |sum, area| sum + area) / 2.0)
    }

    /// The centroid of the volume; of the area for a flat polygon, and the midpoint of a segment.
    pub fn centroid(&self) -> [f64; 3] {
        let frame = Frame::enclosing(&[&self.vertices]);
        let local = frame.to_local_points(&self.vertices);
        let size = local.iter().map(|&p| norm(p)).fold(0.0, f64::max);
        // A weighting is used only if its total exceeds the rounding error.
        let weighted = |weight: fn([Point; 3]) -> f64, corners: f64, unit_size: f64| {
            let (total, moment) = self.triangles(frame).fold((0.0, [0.0; 3]), |(total, moment), t| {
                (total + weight(t), add(moment, scale(add(t[0], add(t[1], t[2])), weight(t))))
            });
            (total > 1e-13 * unit_size).then(|| moment.map(|v| v / (corners * total)))
        };
        let centre =
            weighted(signed_volume_x6, 4.0, size.powi(3)).or_else(|| weighted(area_x2, 3.0, size.powi(2)));
        frame.to_global(
            centre.unwrap_or_else(|| mean(self.farthest_pair().map(|p| frame.to_local(p)).into_iter())),
        )
    }

    /// The two vertices farthest apart.
    pub fn farthest_pair(&self) -> [[f64; 3]; 2] {
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[&self.vertices]));
        let local = frame.to_local_points(&self.vertices);
        let farthest = |from: Point| {
            let by_distance =
                |a: &Point, b: &Point| squared_distance(*a, from).total_cmp(&squared_distance(*b, from));
            local.iter().copied().max_by(by_distance).unwrap_or(from)
        };
        let start = farthest(local[0]);
        let pair = Bvh::build(&local).find_farthest_pair([start, farthest(start)]);
        pair.map(|end| self.vertices[local.iter().take_while(|&&p| p != end).count()])
    }

    /// The greatest distance between two of its points.
    pub fn diameter(&self) -> f64 {
        let [a, b] = self.farthest_pair();
        sub(b, a).into_iter().fold(0.0, f64::hypot)
    }

    /// The outward unit normal of each facet, without duplicates.
    ///
    /// A shape that is not a solid has the normals of its thinnest enclosing slab or box, so the normals and their
    /// [support](Self::support) values always reconstruct the shape.
    pub fn normals(&self) -> Vec<[f64; 3]> {
        let normals: Vec<Point> = self.bounding_planes().into_iter().map(|plane| plane.0).collect();
        let rounded: Vec<Point> = normals.iter().map(|n| n.map(|v| (v * 1e14).round())).collect();
        let mut is_first = vec![false; normals.len()];
        sort_distinct(&rounded).iter().for_each(|site| is_first[site.1] = true);
        (0..normals.len()).filter(|&index| is_first[index]).map(|index| normals[index]).collect()
    }

    /// Returns the unit normals of the faces in descending order of area, without those that underflow.
    #[inline]
    pub(crate) fn sort_normals_by_area(&self) -> Vec<Point> {
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[&self.vertices]));
        let (normals, negated_areas): (Vec<Point>, Vec<f64>) =
            self.triangles(frame).map(|triangle| (unit_normal(triangle), -area_x2(triangle))).unzip();
        argsort(&negated_areas)
            .into_iter()
            .map(|face| normals[face])
            .filter(|&normal| normal != [0.0; 3])
            .collect()
    }

    /// Planes that bound the shape, each as an outward unit normal and a vertex on it.
    pub(crate) fn bounding_planes(&self) -> Vec<(Point, Point)> {
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[&self.vertices]));
        let (first, last) = (self.vertices[0], self.vertices[self.vertices.len() - 1]);
        let unit_direction = |from: Point, to: Point| unit(sub(frame.to_local(to), frame.to_local(from)));
        let opposite_planes = |normal: Point| [(normal, first), (scale(normal, -1.0), first)];
        let axis = |k: usize| std::array::from_fn(|j| f64::from(j == k));
        let mut faces =
            self.triangles(frame).map(unit_normal).zip(self.faces.iter().map(|f| self.vertices[f[0]]));
        let mut planes: Vec<(Point, Point)> = match self.dimension() {
            0 => (0..3).map(axis).flat_map(opposite_planes).collect(),
            1 => {
                let forward = unit_direction(first, last);
                let perpendicular = unit(cross_3d(forward, axis((longest_axis(forward) + 1) % 3)));
                let lateral_planes =
                    [perpendicular, cross_3d(forward, perpendicular)].into_iter().flat_map(opposite_planes);
                lateral_planes.chain([(forward, last), (scale(forward, -1.0), first)]).collect()
            }
            2 => {
                let normal = faces.next().map_or([0.0; 3], |face| face.0);
                let edge_planes = edges(&self.vertices)
                    .map(|(from, to)| (unit(cross_3d(unit_direction(from, to), normal)), from));
                edge_planes.chain(opposite_planes(normal)).collect()
            }
            _ => faces.collect(),
        };
        // A face far smaller than its distance from the origin can underflow.
        planes.retain(|plane| plane.0 != [0.0; 3]);
        planes
    }

    /// The first vertex that lies farthest along `direction`.
    pub fn support_point(&self, direction: [f64; 3]) -> [f64; 3] {
        self.support_points(&[direction])[0]
    }

    /// The [support point](Self::support_point) in each of `directions`, several times faster than one by one.
    pub fn support_points(&self, directions: &[[f64; 3]]) -> Vec<[f64; 3]> {
        dispatch_simd!(simd => find_support_points(simd, &self.vertices, directions))
    }

    /// The support function: the greatest dot product of `direction` with a point of the polyhedron.
    ///
    /// For a unit `direction`, it is the signed distance from the origin to the supporting plane.
    pub fn support(&self, direction: [f64; 3]) -> f64 {
        dot(self.support_point(direction), direction)
    }
}

/// Six times the signed volume between a triangle and the origin.
fn signed_volume_x6([a, b, c]: [Point; 3]) -> f64 {
    dot(a, cross_3d(sub(b, a), sub(c, a)))
}

fn area_x2([a, b, c]: [Point; 3]) -> f64 {
    norm(cross_3d(sub(b, a), sub(c, a)))
}

#[inline(always)]
fn find_support_points<S: Simd>(simd: S, vertices: &[Point], directions: &[Point]) -> Vec<Point> {
    let mut support_points = Vec::with_capacity(directions.len() + S::f64s::LEN);
    for start in (0..directions.len()).step_by(S::f64s::LEN) {
        let block = load_points(simd, directions, start);
        let (mut max_projection, mut first) =
            (S::f64s::splat(simd, f64::NEG_INFINITY), S::u64s::splat(simd, 0));
        for (index, &vertex) in vertices.iter().enumerate() {
            let projection = project::<S, 3>(block, [0.0; 3], vertex);
            first = projection.simd_gt(max_projection).select(S::u64s::splat(simd, index as u64), first);
            max_projection = projection.max(max_projection);
        }
        support_points.extend(first.as_slice().iter().map(|&index| vertices[index as usize]));
    }
    support_points.truncate(directions.len());
    support_points
}

impl Debug for ConvexPolyhedron {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.debug_struct("ConvexPolyhedron")
            .field("vertices", &self.vertices)
            .field("faces", &self.faces)
            .finish()
    }
}

impl PartialEq for ConvexPolyhedron {
    fn eq(&self, other: &Self) -> bool {
        let sorted = |shape: &Self| -> Vec<Point> {
            sort_distinct(&shape.vertices).iter().map(|site| site.0).collect()
        };
        self.vertices.len() == other.vertices.len() && sorted(self) == sorted(other)
    }
}

/// The convex hull of the points.
impl TryFrom<Vec<[f64; 3]>> for ConvexPolyhedron {
    type Error = Error;

    fn try_from(points: Vec<[f64; 3]>) -> Result<Self> {
        Ok(convex_hull_3d(&points)?.into_shape())
    }
}

impl From<ConvexPolyhedron> for Vec<[f64; 3]> {
    fn from(polyhedron: ConvexPolyhedron) -> Self {
        polyhedron.vertices
    }
}
