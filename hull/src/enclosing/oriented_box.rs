//! A tight box around a convex polyhedron, at any orientation.
//!
//! The functions are `#[inline]` or generic, so that only a crate that calls them compiles them.

use std::array::from_fn;

use rustc_hash::FxHashSet;

use crate::kernel::bucket_sort::argsort;
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{add, bounds, cross_3d, dot, drop_axis, longest_axis, scale, sub, unit};
use crate::parallel::map_ranges;
use crate::{ConvexPolyhedron, convex_hull};

type Point = [f64; 3];

/// With more distinct normals than this, they are thinned to one per cell of a cube map.
const MAX_CANDIDATE_COUNT: usize = 1024;
/// The cells along each side of that cube map. Opposite normals share a cell, so it has 972 cells.
const COARSE_RESOLUTION: f64 = 18.0;
/// The resolution at which two normals count as equal.
const FINE_RESOLUTION: f64 = 1e14;
const MAX_REFINEMENT_COUNT: usize = 16;
/// The number of projected vertices that make a parallel task worthwhile.
const VERTICES_PER_TASK: usize = 1 << 15;

/// A rectangular box at any orientation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct OrientedBox {
    /// The centre.
    pub centre: [f64; 3],
    /// Right-handed orthogonal unit vectors along the sides, from the longest side to the shortest.
    pub axes: [[f64; 3]; 3],
    /// The length of the side along each axis.
    pub lengths: [f64; 3],
}

impl OrientedBox {
    /// The product of the three lengths.
    pub fn volume(&self) -> f64 {
        if self.lengths[2] == 0.0 { 0.0 } else { self.lengths[0] * self.lengths[2] * self.lengths[1] }
    }

    /// The corners. Bit `k` of a corner's index is set if it is on the positive side of axis `k`.
    pub fn corners(&self) -> [[f64; 3]; 8] {
        from_fn(|corner| {
            let offset = |k: usize| scale(self.axes[k], self.lengths[k] * ((corner >> k & 1) as f64 - 0.5));
            (0..3).map(offset).fold(self.centre, add)
        })
    }
}

impl ConvexPolyhedron {
    /// A tight enclosing box: the one of least volume that has a side on a face, then improved by rotations about
    /// its own axes.
    ///
    /// It is not always the smallest box, which may touch only edges: for a regular tetrahedron it has twice that
    /// volume. Beyond 1,024 distinct face normals, it tries one in each cell of about 6 degrees. A flat polygon gives
    /// its smallest rectangle. The time is proportional to the number of vertices times that of the normals tried.
    ///
    /// ```
    /// let motion = hull::RigidMotion::from_scaled_axis([0.3, 0.5, 0.7], [9.0; 3]);
    /// let brick: Vec<[f64; 3]> = (0..60).map(|k| motion.apply([k / 12, k / 3 % 4, k % 3])).collect();
    /// let lengths = hull::convex_hull_3d(&brick)?.oriented_box().lengths;
    /// assert_eq!(lengths.map(|length| (length * 1e9).round() / 1e9), [4.0, 3.0, 2.0]);
    /// # Ok::<(), hull::Error>(())
    /// ```
    #[inline]
    pub fn oriented_box(&self) -> OrientedBox {
        let frame = Frame::enclosing(&[self.vertices()]);
        let points = frame.to_local_points(self.vertices());
        let normals = self.select_box_normals();
        let fits = map_ranges(normals.len(), VERTICES_PER_TASK.div_ceil(points.len()), &|range| {
            normals[range].iter().map(|&normal| fit_box(&points, normal)).reduce(select_smaller)
        });
        let initial = fits.into_iter().flatten().reduce(select_smaller);
        let mut best = initial.unwrap_or_else(|| fit_box(&points, [0.0, 0.0, 1.0]));
        for _ in (0..MAX_REFINEMENT_COUNT).filter(|_| self.dimension() == 3) {
            let rotated = select_smaller(fit_box(&points, best.axes[0]), fit_box(&points, best.axes[1]));
            if rotated.volume >= best.volume * (1.0 - 1e-12) {
                break;
            }
            best = rotated;
        }

        let projected: Vec<Point> =
            points.iter().map(|&point| best.axes.map(|axis| dot(point, axis))).collect();
        let [low, high] = bounds(&projected);
        let centre = (0..3).map(|k| scale(best.axes[k], low[k].midpoint(high[k]))).fold([0.0; 3], add);
        let order = argsort(&sub(low, high));
        let [first, second] = [0, 1].map(|rank| best.axes[order[rank]]);
        // Across a shape that is not a solid, the extent is only rounding error.
        let measure =
            |rank: usize| if rank < self.dimension() { high[order[rank]] - low[order[rank]] } else { 0.0 };
        OrientedBox {
            centre: frame.to_global(centre),
            axes: [first, second, cross_3d(first, second)],
            lengths: from_fn(|rank| frame.to_global_length(measure(rank))),
        }
    }

    /// Returns the directions to try as one axis of the box.
    #[inline]
    fn select_box_normals(&self) -> Vec<Point> {
        let normals: Vec<Point> = self.bounding_planes().into_iter().map(|plane| plane.0).collect();
        match self.dimension() {
            0 | 1 => return normals.first().into_iter().copied().collect(),
            2 => return normals.last().into_iter().copied().collect(),
            _ => {}
        }
        let distinct = thin_directions(normals.iter().copied(), FINE_RESOLUTION);
        if distinct.len() <= MAX_CANDIDATE_COUNT {
            return distinct;
        }
        thin_directions(self.sort_normals_by_area().into_iter(), COARSE_RESOLUTION)
    }
}

/// Returns the first of the non-zero `directions` in each cell of a cube map that identifies opposite directions.
fn thin_directions(directions: impl Iterator<Item = Point>, resolution: f64) -> Vec<Point> {
    let mut occupied_cells = FxHashSet::default();
    let is_first_in_cell = |&direction: &Point| {
        let axis = longest_axis(direction);
        let to_index =
            |value: f64| (0.5 * resolution * (value / direction[axis] + 1.0)).min(resolution - 1.0) as u64;
        occupied_cells.insert((axis, drop_axis(direction, axis).map(to_index)))
    };
    directions.filter(is_first_in_cell).collect()
}

#[derive(Clone, Copy)]
struct BoxFit {
    axes: [Point; 3],
    volume: f64,
}

#[inline]
fn select_smaller(first: BoxFit, second: BoxFit) -> BoxFit {
    if second.volume < first.volume { second } else { first }
}

/// Returns the box of least volume around `points` whose last axis is the unit vector `normal`.
#[inline]
fn fit_box(points: &[Point], normal: Point) -> BoxFit {
    let u = unit(cross_3d(normal, from_fn(|k| f64::from(k == (longest_axis(normal) + 1) % 3))));
    let v = cross_3d(normal, u);
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    let project = |&point: &Point| {
        let height = dot(point, normal);
        (low, high) = (if height < low { height } else { low }, if height > high { height } else { high });
        [dot(point, u), dot(point, v)]
    };
    let projected: Vec<[f64; 2]> = points.iter().map(project).collect();
    let rectangle = convex_hull(&projected).expect("local points are finite").min_rectangle();
    let first = unit(add(scale(u, rectangle.direction[0]), scale(v, rectangle.direction[1])));
    BoxFit { axes: [first, cross_3d(normal, first), normal], volume: rectangle.area() * (high - low) }
}
