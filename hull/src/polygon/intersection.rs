//! Two convex polygons compared in linear time, by merging their monotone chains.

use crate::ConvexPolygon;
use crate::convex_2d::monotone_chain::Chain;
use crate::kernel::bucket_sort::{Site, comparison_sort};
use crate::kernel::local_frame::Frame;
use crate::kernel::overlap::OverlapMeasures;
use crate::kernel::predicates::orient_2d;
use crate::kernel::vector::{cross, dot, lerp, norm, scale, sub, unit};
use crate::polygon::ring::local_area;

type Point = [f64; 2];

impl ConvexPolygon {
    /// The lower and upper chains, both from left to right.
    fn chains(&self, map: impl Fn(Point) -> Point) -> [Vec<Point>; 2] {
        [self.lower_chain().iter().map(|&p| map(p)).collect(), self.upper_chain().rev().map(&map).collect()]
    }

    /// The region that both cover, or `None` if they do not even touch.
    ///
    /// Which edges cross is decided exactly; where they cross is rounded.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[self.vertices(), other.vertices()]));
        let (first, second) = (self.chains(|p| p), other.chains(|p| p));
        let mut corners = Vec::new();
        for side in 0..2 {
            corners.extend(iter_contained_vertices(&first[side], &second));
            corners.extend(iter_contained_vertices(&second[side], &first));
            for chain in &second {
                append_crossings(&first[side], chain, &frame, &mut corners);
            }
        }
        // These are eight sorted runs, which the stable sort merges.
        let mut sites: Vec<Site<2>> = corners.iter().map(|&corner| (corner, 0)).collect();
        comparison_sort(&mut sites);
        corners.iter_mut().zip(sites).for_each(|(corner, site)| *corner = site.0);
        (!corners.is_empty()).then(|| Self::from_ring(Chain::from_sorted_points(&corners).vertices))
    }

    fn measure_overlap(&self, other: &Self) -> (Frame<2>, OverlapMeasures) {
        let frame = Frame::enclosing(&[self.vertices(), other.vertices()]);
        let [first, second] = [self, other].map(|shape| shape.chains(|p| frame.to_local(p)));
        let [self_area, other_area] = [self, other].map(|shape| local_area(shape.vertices(), &frame));
        (
            frame,
            OverlapMeasures::new(
                self_area,
                other_area,
                integrate_intersection_area([&first[0], &second[0], &first[1], &second[1]]),
            ),
        )
    }

    /// The area that both cover.
    pub fn intersection_area(&self, other: &Self) -> f64 {
        let (frame, measures) = self.measure_overlap(other);
        frame.to_global_area(measures.intersection)
    }

    /// The fraction of the area of `other` that this polygon covers, from 0 to 1.
    ///
    /// If `other` has no area, it is 1 when `other` lies wholly inside and 0 otherwise.
    pub fn overlap(&self, other: &Self) -> f64 {
        self.measure_overlap(other).1.overlap(|| other.vertices().iter().all(|&p| self.contains(p)))
    }

    /// Intersection over union, from 0 to 1. If neither has an area, it is 1 when they are equal and 0 otherwise.
    pub fn iou(&self, other: &Self) -> f64 {
        self.measure_overlap(other).1.iou(self == other)
    }

    /// The Hausdorff distance: the farthest that a point of either filled polygon is from the other.
    pub fn hausdorff(&self, other: &Self) -> f64 {
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[self.vertices(), other.vertices()]));
        let [first, second] = [self, other].map(|shape| {
            let rotated: Vec<Point> = shape.upper_chain().map(|p| scale(frame.to_local(p), -1.0)).collect();
            [frame.to_local_points(shape.lower_chain()), rotated]
        });
        frame.to_global_length(
            max_support_difference(&first[0], &second[0]).max(max_support_difference(&first[1], &second[1])),
        )
    }
}

/// The vertices of `chain` that lie between the `lower` and `upper` chains of another polygon.
fn iter_contained_vertices(chain: &[Point], [lower, upper]: &[Vec<Point>; 2]) -> impl Iterator<Item = Point> {
    let mut ends = [0, 0];
    chain.iter().copied().filter(move |&p| {
        let mut side = |k: usize, boundary: &[Point]| {
            while boundary[ends[k]] < p {
                ends[k] += 1;
            }
            orient_2d(boundary[ends[k].saturating_sub(1)], boundary[ends[k]], p)
        };
        lower[0] <= p && p <= lower[lower.len() - 1] && side(0, lower) >= 0.0 && side(1, upper) <= 0.0
    })
}

/// Appends to `output` the proper intersections between the edges of the chains `first` and `second`.
fn append_crossings(mut first: &[Point], mut second: &[Point], frame: &Frame<2>, output: &mut Vec<Point>) {
    let opposite = |a: f64, b: f64| (a < 0.0 && b > 0.0) || (a > 0.0 && b < 0.0);
    while let (&[a, b, ..], &[c, d, ..]) = (first, second) {
        if opposite(orient_2d(a, b, c), orient_2d(a, b, d))
            && opposite(orient_2d(c, d, a), orient_2d(c, d, b))
        {
            let [a, b, c, d] = [a, b, c, d].map(|p| frame.to_local(p));
            let [near, far] = [a, b].map(|p| cross(sub(d, c), sub(p, c)).abs());
            let point = lerp(a, b, if near > 0.0 { near / (near + far) } else { 0.0 });
            // The intersection of nearly parallel edges is ill-conditioned, so it is clamped to the second edge's
            // bounding box.
            let clamp_to_edge = |k: usize| point[k].max(c[k].min(d[k])).min(c[k].max(d[k]));
            output.push(frame.to_global([clamp_to_edge(0), clamp_to_edge(1)]));
        }
        if b < d {
            first = &first[1..];
        } else {
            second = &second[1..];
        }
    }
}

/// The area above the first two chains and below the last two.
fn integrate_intersection_area(mut chains: [&[Point]; 4]) -> f64 {
    let mut x = chains[0][0][0].max(chains[1][0][0]);
    let mut area = 0.0;
    loop {
        let mut next = f64::INFINITY;
        for chain in &mut chains {
            while chain.len() > 1 && chain[1][0] <= x {
                *chain = &chain[1..];
            }
            let Some(end) = chain.get(1) else { return area };
            next = next.min(end[0]);
        }
        let heights = chains.map(|chain| {
            let (from, run) = (chain[0], sub(chain[1], chain[0]));
            [x, next].map(|x| from[1] + run[1] * ((x - from[0]) / run[0]))
        });
        area += (next - x) * mean_clearance(heights);
        x = next;
    }
}

/// Returns the mean of `max(0, min(upper lines) - max(lower lines))` over a slab. `lines` has two lower and then two
/// upper lines, each as its heights at the slab's two sides.
#[inline]
fn mean_clearance(lines: [[f64; 2]; 4]) -> f64 {
    let gap = |[a, b, c, d]: [f64; 4]| c.min(d) - a.max(b);
    let positive_mean = |from: f64, to: f64| match (from.min(to), from.max(to)) {
        (low, high) if low >= 0.0 => (low + high) / 2.0,
        (low, high) if high > 0.0 => high * high / (high - low) / 2.0,
        _ => 0.0,
    };
    let find_crossing = |p: [f64; 2], q: [f64; 2]| {
        let (from, to) = (p[0] - q[0], p[1] - q[1]);
        if (from < 0.0) != (to < 0.0) { from / (from - to) } else { 0.0 }
    };
    let (lower_crossing, upper_crossing) =
        (find_crossing(lines[0], lines[1]), find_crossing(lines[2], lines[3]));
    if lower_crossing == 0.0 && upper_crossing == 0.0 {
        return positive_mean(gap(lines.map(|line| line[0])), gap(lines.map(|line| line[1])));
    }
    let breaks = [0.0, lower_crossing.min(upper_crossing), lower_crossing.max(upper_crossing), 1.0];
    let gaps = breaks.map(|t| gap(lines.map(|[from, to]| from + (to - from) * t)));
    (0..3).map(|k| (breaks[k + 1] - breaks[k]) * positive_mean(gaps[k], gaps[k + 1])).sum()
}

/// The largest difference between the support functions of two lower chains, over all downward directions.
fn max_support_difference(mut first: &[Point], mut second: &[Point]) -> f64 {
    let first_edge = |chain: &[Point]| chain.get(1).map(|&to| sub(to, chain[0]));
    let (mut tangent, mut max_difference) = ([0.0, -1.0], 0.0f64);
    loop {
        let offset = sub(first[0], second[0]);
        let edge = match (first_edge(first), first_edge(second)) {
            (Some(a), b) if b.is_none_or(|b| cross(a, b) >= 0.0) => {
                first = &first[1..];
                Some(a)
            }
            (_, Some(b)) => {
                second = &second[1..];
                Some(b)
            }
            _ => None,
        };
        // Between consecutive edge normals the support vertices are fixed, and the difference is maximal in the
        // direction that joins them.
        let next = edge.map_or([0.0, 1.0], unit);
        let has_interior_maximum = (dot(offset, tangent) < 0.0) != (dot(offset, next) < 0.0);
        max_difference =
            max_difference.max(if has_interior_maximum { norm(offset) } else { cross(offset, next).abs() });
        if edge.is_none() {
            return max_difference;
        }
        tangent = next;
    }
}
