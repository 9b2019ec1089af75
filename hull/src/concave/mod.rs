//! Concave hulls, by eroding the Delaunay triangulation from its boundary (the chi-shape of Duckham and others,
//! 2008).
//!
//! The functions that reach spade or a SIMD kernel are `#[inline]`, so that only a crate that calls them compiles them.

mod erosion;
mod lazy_delaunay;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cloud::spacing::estimate_neighbour_distances;
use crate::cloud::triangulation::compute_triangles;
use crate::concave::erosion::Erosion;
use crate::concave::lazy_delaunay::LazyTriangulation;
use crate::error::check_parameter;
use crate::kernel::bucket_sort::sort_distinct;
use crate::kernel::input::{PointSource, check_points};
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::edges;
use crate::{Hull, Points, Polygon, PolygonWithHoles, Result, convex_hull};

/// The default `max_edge`, as a multiple of the distance to the fourth-nearest neighbour. The distance to the nearest
/// is unsuitable: it equals the fourth on a lattice, but is half of it in a random cloud.
const DEFAULT_EDGE_FACTOR: f64 = 2.5;
/// The ratio of the fourth to the first neighbour distance is 2.3 for random points in a region, but 5.3 for random
/// points on a curve. Above this ratio the default `max_edge` grows, so that erosion does not pass through a gap in
/// the curve.
const MAX_UNIFORM_RATIO: f64 = 2.6;
const MAX_EDGE_MULTIPLIER: f64 = 4.0;
/// The search work allowed per point, above which a full triangulation is cheaper.
const SEARCH_BUDGET: usize = 16;
const HAS_INNER_TRIANGLE: &str = "every boundary edge has a triangle on its inner side";

/// A concave outline of the points, as tight as their spacing allows.
///
/// It is [`concave_hull_with`] the longest edge of [`default_max_edge`].
///
/// ```
/// // A 9 by 9 block of pixels with a 5 by 5 corner missing.
/// let pixels: Vec<[i32; 2]> = (0..81).map(|k| [k % 9, k / 9]).filter(|[x, y]| *x < 4 || *y < 4).collect();
/// let outline = hull::concave_hull(&pixels)?;
/// assert!(!outline.contains([5.0, 5.0]) && hull::convex_hull(&pixels)?.contains([5.0, 5.0]));
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// If there are no points or more than 2^29, or a coordinate is not finite.
pub fn concave_hull<K>(points: &(impl Points<K, 2> + ?Sized)) -> Result<Hull<Polygon>> {
    let points = &*points.to_arrays()?;
    check_points(points)?;
    compute_concave_hull(&points, None)
}

/// The outline that remains when triangles are removed from the convex hull, longest edge first, until no edge is
/// longer than `max_edge` or a further removal would make the ring touch itself.
///
/// It is always a simple ring that covers every point. An infinite `max_edge` gives the convex hull. For points
/// that trace only the rim of a region, `max_edge` has to exceed the widest gap in that rim.
///
/// # Errors
/// If there are no points or more than 2^29, a coordinate is not finite, or `max_edge` is negative or NaN.
pub fn concave_hull_with<K>(points: &(impl Points<K, 2> + ?Sized), max_edge: f64) -> Result<Hull<Polygon>> {
    check_parameter(max_edge >= 0.0, "max_edge", max_edge, "at least 0")?;
    let points = &*points.to_arrays()?;
    check_points(points)?;
    compute_concave_hull(&points, Some(max_edge))
}

/// The outline of [`concave_hull_with`], with holes where inner Delaunay edges are longer than `max_edge`.
///
/// Holes start from the longest such edges and grow by the same rule as the outline, so every point is covered and
/// no two rings touch. A gap therefore stays filled if each of its triangles has a corner on another ring, as inside a
/// frame that is one point thick. In a random cloud, chance gaps can exceed [`default_max_edge`] and become holes, so
/// choose a longer `max_edge`. It computes the whole triangulation, and so is slower than [`concave_hull_with`].
///
/// ```
/// // A 9 by 9 block of pixels without the 3 by 3 in its middle.
/// let pixels: Vec<[i32; 2]> =
///     (0..81).map(|k| [k % 9, k / 9]).filter(|p| p.iter().any(|v| !(3..6).contains(v))).collect();
/// let washer = hull::concave_hull_with_holes(&pixels, 1.5)?;
/// assert_eq!((washer.holes().len(), washer.area()), (1, 50.0));
/// assert!(!washer.contains([4, 4]));
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// As for [`concave_hull_with`].
pub fn concave_hull_with_holes<K>(
    points: &(impl Points<K, 2> + ?Sized),
    max_edge: f64,
) -> Result<PolygonWithHoles> {
    check_parameter(max_edge >= 0.0, "max_edge", max_edge, "at least 0")?;
    let points = &*points.to_arrays()?;
    check_points(points)?;
    let points = points.read_all();
    SortedCloud::new(&points).compute_outline_with_holes(&points, max_edge)
}

/// The longest edge that [`concave_hull`] allows: 2.5 times the typical distance to a fourth-nearest neighbour.
///
/// It is up to four times longer for points that are scattered along a curve, whose gaps are more uneven.
///
/// # Errors
/// If there are no points or more than 2^29, or a coordinate is not finite.
pub fn default_max_edge<K>(points: &(impl Points<K, 2> + ?Sized)) -> Result<f64> {
    let points = &*points.to_arrays()?;
    check_points(points)?;
    Ok(SortedCloud::new(&points.read_all()).default_max_edge())
}

#[inline]
fn compute_concave_hull(source: &dyn PointSource<2>, max_edge: Option<f64>) -> Result<Hull<Polygon>> {
    let points = source.read_all();
    let cloud = SortedCloud::new(&points);
    cloud.compute_outline(&points, max_edge.unwrap_or_else(|| cloud.default_max_edge()))
}

/// The distinct points in lexicographic order, so that the order of the input cannot matter.
struct SortedCloud {
    points: Vec<[f64; 2]>,
    indices: Vec<usize>,
    frame: Frame<2>,
}

impl SortedCloud {
    fn new(points: &[[f64; 2]]) -> Self {
        let (sorted, indices): (Vec<_>, _) = sort_distinct(points).into_iter().unzip();
        let scaling = Frame::scaling(Frame::max_abs_coordinate(&[&sorted]));
        let is_lossless = sorted.iter().all(|&p| scaling.to_global(scaling.to_local(p)) == p);
        let frame = if is_lossless { scaling } else { Frame::scaling(1.0) };
        Self { points: frame.to_local_points(&sorted), indices, frame }
    }

    #[inline]
    fn default_max_edge(&self) -> f64 {
        estimate_neighbour_distances(&self.points.as_slice()).map_or(
            f64::INFINITY,
            |[first, _, _, fourth]| {
                let multiplier =
                    (fourth / (MAX_UNIFORM_RATIO * first)).powi(3).clamp(1.0, MAX_EDGE_MULTIPLIER);
                self.frame.to_global_length(DEFAULT_EDGE_FACTOR * multiplier * fourth)
            },
        )
    }

    #[inline]
    fn compute_outline(&self, input: &[[f64; 2]], max_edge: f64) -> Result<Hull<Polygon>> {
        let mut ring = convex_hull(&self.points)?.indices;
        if ring.len() > 2 {
            ring = self.erode_convex_hull(&ring, self.frame.to_local_length(max_edge));
        }
        let indices: Vec<usize> = ring.into_iter().map(|k| self.indices[k]).collect();
        Ok(Hull { shape: Polygon { vertices: indices.iter().map(|&i| input[i]).collect() }, indices })
    }

    #[inline]
    fn erode_convex_hull(&self, convex: &[usize], max_edge: f64) -> Vec<usize> {
        let mut triangulation = LazyTriangulation::new(&self.points);
        let boundary = find_boundary(&mut triangulation, convex);
        // Cocircular points make every search test all of them.
        let budget = triangulation.work_count + SEARCH_BUDGET * (self.points.len() + 256);
        Erosion::new(&self.points, max_edge)
            .erode_from(&boundary, &mut |from, to| {
                triangulation.find_apex(from, to).filter(|_| triangulation.work_count <= budget)
            })
            .or_else(|| {
                let mut erosion = Erosion::new(&self.points, max_edge);
                let apexes = map_long_edges(&compute_triangles(&self.points)?, &erosion);
                erosion.erode_from(&boundary, &mut |from, to| apexes.get(&(from, to)).copied())
            })
            .or_else(|| {
                Erosion::new(&self.points, max_edge)
                    .erode_from(&boundary, &mut |from, to| triangulation.find_apex(from, to))
            })
            .expect(HAS_INNER_TRIANGLE)
    }

    #[inline]
    fn compute_outline_with_holes(&self, input: &[[f64; 2]], max_edge: f64) -> Result<PolygonWithHoles> {
        let to_polygon =
            |ring: &[usize]| Polygon { vertices: ring.iter().map(|&k| input[self.indices[k]]).collect() };
        let convex = convex_hull(&self.points)?.indices;
        if convex.len() < 3 {
            return Ok(PolygonWithHoles { exterior: to_polygon(&convex), holes: Vec::new() });
        }
        let mut triangulation = LazyTriangulation::new(&self.points);
        let boundary = find_boundary(&mut triangulation, &convex);
        let triangles =
            compute_triangles(&self.points).unwrap_or_else(|| flood_triangles(&mut triangulation, &boundary));
        let mut erosion = Erosion::new(&self.points, self.frame.to_local_length(max_edge));
        let apexes = map_long_edges(&triangles, &erosion);
        let find_apex = &mut |from, to| apexes.get(&(from, to)).copied();
        let exterior = to_polygon(&erosion.erode_from(&boundary, find_apex).expect(HAS_INNER_TRIANGLE));

        let to_seed = |(&(from, to), &apex)| (erosion.measure_long_edge(from, to), [from, apex, to]);
        let mut seeds: Vec<_> = apexes.iter().map(to_seed).collect();
        seeds.sort_unstable();
        let mut holes = Vec::new();
        for (_, clockwise_triangle) in seeds.into_iter().rev() {
            if clockwise_triangle.iter().all(|&corner| erosion.is_interior(corner)) {
                let mut ring = erosion.erode_from(&clockwise_triangle, find_apex).expect(HAS_INNER_TRIANGLE);
                ring[1..].reverse();
                holes.push(to_polygon(&ring));
            }
        }
        Ok(PolygonWithHoles { exterior, holes })
    }
}

/// Returns the ring `convex` with the points that lie on its edges.
#[inline]
fn find_boundary(triangulation: &mut LazyTriangulation, convex: &[usize]) -> Vec<usize> {
    let mut boundary = Vec::with_capacity(convex.len());
    for (from, to) in edges(convex) {
        boundary.push(from);
        boundary.extend(triangulation.find_collinear_points(from, to));
    }
    boundary
}

/// Returns the third corner of the triangle to the left of each directed edge that `erosion` may remove.
fn map_long_edges(triangles: &[[usize; 3]], erosion: &Erosion) -> FxHashMap<(usize, usize), usize> {
    let apexes = triangles.iter().flat_map(|&[a, b, c]| [((a, b), c), ((b, c), a), ((c, a), b)]);
    apexes.filter(|&((from, to), _)| erosion.measure_long_edge(from, to).is_some()).collect()
}

/// Returns all triangles inside `boundary`, for coordinates that are out of spade's range.
#[inline]
fn flood_triangles(triangulation: &mut LazyTriangulation, boundary: &[usize]) -> Vec<[usize; 3]> {
    let mut visited: FxHashSet<(usize, usize)> = edges(boundary).map(|(from, to)| (to, from)).collect();
    let (mut pending, mut triangles) = (vec![(boundary[0], boundary[1])], Vec::new());
    while let Some((from, to)) = pending.pop() {
        if visited.insert((from, to)) {
            let apex = triangulation.find_apex(from, to).expect(HAS_INNER_TRIANGLE);
            visited.extend([(to, apex), (apex, from)]);
            pending.extend([(apex, to), (from, apex)]);
            triangles.push([from, to, apex]);
        }
    }
    triangles
}
