//! Delaunay triangles computed on demand, so that a concave hull computes only those that it removes.
//!
//! The points are distinct and in lexicographic order. Their BVH is split only along search paths, so the interior of
//! the cloud is never subdivided.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::cloud::bvh::Bvh;
use crate::kernel::bucket_sort::{Site, sort_indices};
use crate::kernel::predicates::{in_circle, orient_2d};
use crate::kernel::simd::{ArgMax, dispatch_up_to_avx2, lane_indices, load_points, set_bits};
use crate::kernel::vector::{bounds, cross, dot, lerp, max_norm, sub};

type Point = [f64; 2];

/// The number of points in one `u64` mask.
const MAX_LEAF_LEN: usize = 64;

pub(crate) struct LazyTriangulation<'a> {
    points: &'a [Point],
    tree: Bvh<2>,
    stack: Vec<usize>,
    /// The number of leaf visits and in-circle tests so far, which have similar costs.
    pub work_count: usize,
}

impl<'a> LazyTriangulation<'a> {
    pub fn new(points: &'a [Point]) -> Self {
        Self { points, tree: Bvh::new_lazy(points), stack: Vec::new(), work_count: 0 }
    }

    /// Returns the next leaf of the current search whose box is not pruned, visiting the child nearer to `focus`
    /// first.
    #[inline(always)]
    fn next_leaf(&mut self, focus: Point, is_pruned: impl Fn([Point; 2]) -> bool) -> Option<Range<usize>> {
        let mut node = loop {
            let node = self.stack.pop()?;
            if !is_pruned(self.tree.nodes[node].bounds) {
                break node;
            }
        };
        while self.tree.nodes[node].range.len() > MAX_LEAF_LEN {
            let (axis, first) = (self.tree.nodes[node].split_axis(), self.tree.get_or_split(node));
            let nearer = usize::from(focus[axis] > self.tree.nodes[first].bounds[1][axis]);
            self.stack.push(first + 1 - nearer);
            node = first + nearer;
        }
        self.work_count += 1;
        Some(self.tree.nodes[node].range.clone())
    }

    /// Returns the points strictly between the endpoints of a convex hull edge, in order from `from`.
    #[inline]
    pub fn find_collinear_points(&mut self, from: usize, to: usize) -> Vec<usize> {
        let [a, b] = [from, to].map(|k| self.points[k]);
        let [start, end] = bounds(&[a, b]);
        let is_disjoint = |corners @ [low, high]: [Point; 2]| {
            (0..2).any(|k| low[k] > end[k] || high[k] < start[k])
                || orient_2d(a, b, leftmost_corner(corners, sub(a, b))) > 0.0
        };
        let (inner, mut found) = (from.min(to) + 1..from.max(to), Vec::new());
        self.stack.push(0);
        while let Some(leaf) = self.next_leaf(a, is_disjoint) {
            let on_edge =
                self.tree.sites[leaf].iter().filter(|(p, k)| inner.contains(k) && orient_2d(a, b, *p) == 0.0);
            found.extend(on_edge.map(|site| site.1));
        }
        sort_indices(&mut found);
        if from > to {
            found.reverse();
        }
        found
    }

    /// The third corner of the triangle to the left of a Delaunay edge.
    #[inline]
    pub fn find_apex(&mut self, from: usize, to: usize) -> Option<usize> {
        dispatch_up_to_avx2!(simd => self.search_apex(simd, [(self.points[from], from), (self.points[to], to)]))
    }

    #[inline(always)]
    fn search_apex<S: Simd>(&mut self, simd: S, endpoints @ [(a, _), (b, _)]: [Site<2>; 2]) -> Option<usize> {
        let mut search = ApexSearch {
            endpoints,
            direction: sub(b, a),
            best: None,
            circle: Circle::default(),
            test_count: 0,
        };
        self.stack.push(0);
        while let Some(leaf) = self.next_leaf(lerp(a, b, 0.5), |corners| search.can_prune(corners)) {
            let (points, sites) = (&self.tree.points[leaf.start..], &self.tree.sites[leaf]);
            if search.best.is_none() {
                search.update(sites[search.estimate_apex(simd, points, sites.len())]);
            }
            for k in set_bits(search.find_candidates(simd, points, sites.len())) {
                search.update(sites[k]);
            }
        }
        self.work_count += search.test_count;
        search.best.map(|site| site.1)
    }
}

/// Returns the corner of a box that is farthest to the left of a line with `direction`.
#[inline(always)]
fn leftmost_corner(corners: [Point; 2], direction: Point) -> Point {
    [corners[usize::from(direction[1] < 0.0)][0], corners[usize::from(direction[0] > 0.0)][1]]
}

/// A circle through the origin, as `quadratic |u|^2 + linear . u = 0`, which stays well scaled as it tends to a line.
#[derive(Default)]
struct Circle {
    quadratic: f64,
    linear: Point,
    centre: Point,
    /// The size of the triangle that defines it.
    size: f64,
    /// At distance `r` from the origin, the error of the equation's left side is below `error * r * (r + size)`.
    error: f64,
}

impl Circle {
    /// An absolute bound on the errors from underflow.
    const UNDERFLOW_MARGIN: f64 = 1e-280;

    /// Returns the circle through the origin, `b` and `c`, which must be in counter-clockwise order.
    #[inline(always)]
    fn through(b: Point, c: Point) -> Self {
        let (quadratic, cotangent_numerator) = (cross(b, c).max(0.0), dot(c, sub(c, b)));
        let linear =
            [cotangent_numerator * b[1] - quadratic * b[0], -cotangent_numerator * b[0] - quadratic * b[1]];
        let size = max_norm(b) + max_norm(c) + 1e-70;
        Self {
            quadratic,
            linear,
            centre: linear.map(|v| -0.5 * v / quadratic),
            size,
            error: 64.0 * f64::EPSILON * size * size,
        }
    }

    /// Returns whether the box from `low` to `high` is provably outside the circle.
    #[inline(always)]
    fn excludes(&self, [low, high]: [Point; 2]) -> bool {
        let nearest = [0, 1].map(|k| self.centre[k].max(low[k]).min(high[k]));
        let radius = max_norm(low).max(max_norm(high));
        self.quadratic * dot(nearest, nearest) + dot(self.linear, nearest)
            > self.error * radius * (radius + self.size) + Self::UNDERFLOW_MARGIN
    }
}

/// The search for the point left of an edge whose circumcircle with that edge contains no other point.
struct ApexSearch {
    endpoints: [Site<2>; 2],
    direction: Point,
    best: Option<Site<2>>,
    circle: Circle,
    test_count: usize,
}

impl ApexSearch {
    #[inline(always)]
    fn can_prune(&self, corners: [Point; 2]) -> bool {
        let [(a, _), (b, _)] = self.endpoints;
        self.circle.excludes([sub(corners[0], a), sub(corners[1], a)])
            || orient_2d(a, b, leftmost_corner(corners, self.direction)) <= 0.0
    }

    /// Returns the one of the first `count` points at which the edge subtends the largest angle, ignoring rounding.
    #[inline(always)]
    fn estimate_apex<S: Simd>(&self, simd: S, points: &[Point], count: usize) -> usize {
        let ((a, _), [dx, dy]) = (self.endpoints[0], self.direction);
        let mut best = ArgMax::new(simd);
        for offset in (0..count).step_by(S::f64s::LEN) {
            let [x, y] = load_points(simd, points, offset);
            let (x, y, index) = (x - a[0], y - a[1], lane_indices(simd) + offset as u32 as f64);
            let (quadratic, cotangent_numerator) = (y * dx - x * dy, x * (x - dx) + y * (y - dy));
            best.update(
                -cotangent_numerator / quadratic,
                index,
                quadratic.simd_gt(0.0) & index.simd_lt(count as u32 as f64),
            );
        }
        best.index(simd)
    }

    /// Returns a mask of the first `count` points, without those provably outside the circle or right of the edge.
    #[inline(always)]
    fn find_candidates<S: Simd>(&self, simd: S, points: &[Point], count: usize) -> u64 {
        let ((a, _), Circle { quadratic, linear, size, error, .. }) = (self.endpoints[0], &self.circle);
        let mut excluded = 0;
        for offset in (0..count).step_by(S::f64s::LEN) {
            let [x, y] = load_points(simd, points, offset);
            let (x, y) = (x - a[0], y - a[1]);
            let radius = x.abs().max(y.abs());
            let power = (x * x + y * y) * *quadratic + x * linear[0] + y * linear[1];
            let outside = power.simd_gt(radius * *error * (radius + *size) + Circle::UNDERFLOW_MARGIN);
            let (left, right) = (y * self.direction[0], x * self.direction[1]);
            let is_right_of_edge =
                (right - left).simd_gt(right.abs() * (4.0 * f64::EPSILON) + f64::MIN_POSITIVE);
            excluded |= (outside | is_right_of_edge).to_bitmask() << offset;
        }
        !excluded & (u64::MAX >> (MAX_LEAF_LEN - count))
    }

    #[inline(always)]
    fn update(&mut self, site @ (point, index): Site<2>) {
        let [a, b] = self.endpoints;
        if index == a.1
            || index == b.1
            || self.best.is_some_and(|c| index == c.1)
            || orient_2d(a.0, b.0, point) <= 0.0
        {
            return;
        }
        self.test_count += 1;
        if self.best.is_none_or(|c| is_in_circumcircle([a, b, c], site)) {
            (self.best, self.circle) = (Some(site), Circle::through(self.direction, sub(point, a.0)));
        }
    }
}

/// Whether `p` is inside the circle of a counter-clockwise triangle.
///
/// Among four cocircular points, the one with the highest index counts as outside the circle of the others. This
/// symbolic perturbation makes all searches agree on one triangulation.
fn is_in_circumcircle(triangle: [Site<2>; 3], p: Site<2>) -> bool {
    let side = in_circle(triangle.map(|site| site.0), p.0);
    if side != 0.0 {
        return side > 0.0;
    }
    let last = (0..3).max_by_key(|&k| triangle[k].1).unwrap_or(0);
    p.1 < triangle[last].1 && orient_2d(triangle[(last + 1) % 3].0, triangle[(last + 2) % 3].0, p.0) > 0.0
}
