//! SIMD Quickhull, which sorts and filters the points for the exact [`Chain`].
//!
//! A section of the lower hull is partitioned by x at a pivot, and a point is discarded only if it is provably not
//! below the edge that spans it. That holds for any pivot, so an inexact choice of pivot affects only the running
//! time. The upper hull is the lower hull of the cloud rotated by 180 degrees.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::convex_2d::monotone_chain::Chain;
use crate::kernel::bucket_sort::{Site, comparison_sort, insertion_sort, sort_sites};
use crate::kernel::predicates::orient_2d;
use crate::kernel::simd::{
    ArgMax, MAX_LANES, compute_finite_bounds, dispatch_simd, dispatch_up_to_avx2, lane_indices, load_points,
    set_bits,
};
use crate::kernel::vector::{scale, sub};
use crate::parallel::map_pair;

/// Sorting is cheaper than another split up to this many points.
const MAX_LEAF_LEN: usize = 4;
/// The leaf size after a split that discarded no point, since such points are mostly vertices.
const MAX_CONVEX_LEAF_LEN: usize = 16;
/// Subproblems at this depth are sorted, which bounds the time by O(n log n).
const MAX_DEPTH: u32 = 32;
const MIN_PARALLEL_POINTS: usize = 1 << 14;

type Mask<S> = <<S as Simd>::f64s as SimdBase<S>>::Mask;

/// Returns the hull of the non-empty `points`, or `None` if a coordinate is not finite.
pub(crate) fn compute_ring(points: &[[f64; 2]]) -> Option<Chain> {
    let (extent, endpoints) = find_extent_and_endpoints(points)?;
    Some(join_halves(
        points,
        endpoints,
        &|sign, endpoints| dispatch_simd!(simd => compute_lower_chain(simd, points, sign, endpoints, extent)),
    ))
}

/// Builds the lower and the upper chain with `build_half(sign, endpoints)`, and joins them into a ring.
fn join_halves(
    points: &[[f64; 2]],
    [first, last]: [usize; 2],
    build_half: &(dyn Fn(f64, [usize; 2]) -> Chain + Sync),
) -> Chain {
    let [lower, upper] = map_pair(points.len() >= MIN_PARALLEL_POINTS, &|half| match half {
        0 => build_half(1.0, [first, last]),
        _ => build_half(-1.0, [last, first]),
    });
    lower.into_ring(&upper)
}

/// Equivalent to [`compute_ring`], and faster when most points are vertices, so that splitting would discard none.
pub(crate) fn compute_ring_by_sorting(points: &[[f64; 2]]) -> Option<Chain> {
    let (_, endpoints) = find_extent_and_endpoints(points)?;
    let half = |sign: f64, [from, to]: [usize; 2]| {
        let (a, b) = (points[from], points[to]);
        let mut below = Vec::with_capacity(points.len());
        for (start, block) in (0..).step_by(64).zip(points.chunks(64)) {
            let is_below = |&point: &[f64; 2]| u64::from(orient_2d(a, b, point) < 0.0);
            let mask = block.iter().rev().fold(0, |mask, point| mask << 1 | is_below(point));
            set_bits(mask).for_each(|bit| below.push((scale(block[bit], sign), start + bit)));
        }
        let (sites, len) = (sort_sites(&below), below.len());
        drop(below);
        // The upper chain is later appended to the lower one.
        let capacity = if sign > 0.0 { points.len() } else { 0 };
        let mut chain = Chain::with_capacity(capacity.max(len + 2));
        chain.push(a, from);
        sites.into_iter().for_each(|(point, index)| chain.push(scale(point, sign), index));
        chain.push(b, to);
        chain
    };
    Some(join_halves(points, endpoints, &half))
}

/// The properties of a cloud that bound the rounding error of a depth.
#[derive(Clone, Copy)]
struct Extent {
    width: f64,
    height: f64,
    /// Whether all coordinates are integers small enough for exact products, as for pixels.
    is_exact: bool,
}

/// Returns the cloud's extent and the indices of its lexicographically first and last points, or `None` if a
/// coordinate is not finite.
fn find_extent_and_endpoints(points: &[[f64; 2]]) -> Option<(Extent, [usize; 2])> {
    dispatch_up_to_avx2!(simd => scan_extent_and_endpoints(simd, points))
}

#[inline(always)]
fn scan_extent_and_endpoints<S: Simd>(simd: S, points: &[[f64; 2]]) -> Option<(Extent, [usize; 2])> {
    let [low, high] = compute_finite_bounds(simd, points)?;
    let (mut first, mut last) = ((f64::INFINITY, 0), (f64::NEG_INFINITY, 0));
    let mut is_integer = Mask::<S>::splat(simd, true);
    for start in (0..points.len()).step_by(S::f64s::LEN) {
        let [x, y] = load_points(simd, points, start);
        is_integer &= x.simd_eq(x.floor()) & y.simd_eq(y.floor());
        for lane in set_bits((x.simd_eq(low[0]) | x.simd_eq(high[0])).to_bitmask()) {
            let index = (start + lane).min(points.len() - 1);
            let [x, y] = points[index];
            if x == low[0] && y < first.0 {
                first = (y, index);
            }
            if x == high[0] && y > last.0 {
                last = (y, index);
            }
        }
    }
    let [width, height] = sub(high, low);
    Some((
        Extent { width, height, is_exact: is_integer.all_true() && width * height < 1e15 },
        [first.1, last.1],
    ))
}

/// A segment between two points of the cloud, from left to right.
struct Edge {
    from: [f64; 2],
    direction: [f64; 2],
    /// A point whose computed depth is no more than this is not below the edge.
    depth_threshold: f64,
}

impl Edge {
    #[inline(always)]
    fn new(from: [f64; 2], to: [f64; 2], Extent { width, height, is_exact }: Extent) -> Self {
        let direction = sub(to, from);
        if is_exact {
            return Self { from, direction, depth_threshold: 0.0 };
        }
        if direction[1] == 0.0 && width < f64::INFINITY {
            // Depths below a horizontal edge have an exact sign, so points on that edge are discarded at once.
            return Self { from, direction: [1.0, 0.0], depth_threshold: 0.0 };
        }
        let term_bound = direction[0] * height + direction[1].abs() * width;
        let depth_threshold =
            if term_bound < 1e300 { -4.0 * f64::EPSILON * term_bound - f64::MIN_POSITIVE } else { f64::NAN };
        Self { from, direction, depth_threshold }
    }

    /// Returns each point's scaled depth below the edge, and the mask of the points that may be below it.
    #[inline(always)]
    fn depth<S: Simd>(&self, x: S::f64s, y: S::f64s) -> (S::f64s, Mask<S>) {
        let depth = (x - self.from[0]) * self.direction[1] - (y - self.from[1]) * self.direction[0];
        (depth, !depth.simd_le(self.depth_threshold))
    }
}

/// Buffers for the x, y and index columns.
struct Columns<'a>([&'a mut [f64]; 3]);

impl<'a> Columns<'a> {
    #[inline(always)]
    fn new(buffer: &'a mut [f64]) -> Self {
        let len = buffer.len() / 3;
        let (x, rest) = buffer.split_at_mut(len);
        let (y, index) = rest.split_at_mut(len);
        Self([x, y, &mut index[..len]])
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, offset: usize) -> [S::f64s; 3] {
        let lanes = offset..offset + S::f64s::LEN;
        [
            S::f64s::from_slice(simd, &self.0[0][lanes.clone()]),
            S::f64s::from_slice(simd, &self.0[1][lanes.clone()]),
            S::f64s::from_slice(simd, &self.0[2][lanes]),
        ]
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, offset: usize, row: [S::f64s; 3]) {
        for (values, column) in row.iter().zip(&mut self.0) {
            values.store_slice(&mut column[offset..offset + S::f64s::LEN]);
        }
    }

    /// Writes the lanes selected by `keep` at `end`, and advances `end` past them.
    #[inline(always)]
    fn append<S: Simd>(&mut self, end: &mut usize, [x, y, index]: [S::f64s; 3], keep: Mask<S>) {
        self.store::<S>(*end, [x.compress(keep), y.compress(keep), index.compress(keep)]);
        *end += keep.to_bitmask().count_ones() as usize;
    }
}

/// The points that may lie below the edge between `endpoints`, stored at `start..end` on the stack.
#[derive(Clone, Copy)]
struct Subproblem {
    endpoints: [usize; 2],
    start: usize,
    end: usize,
    deepest: usize,
    remaining_depth: u32,
}

#[inline(always)]
fn is_lexicographically_before<S: Simd>(x: S::f64s, y: S::f64s, point: [f64; 2]) -> Mask<S> {
    x.simd_lt(point[0]) | (x.simd_eq(point[0]) & y.simd_lt(point[1]))
}

/// Returns the lower hull of `points` multiplied by `sign`, in the original coordinates.
#[inline(always)]
fn compute_lower_chain<S: Simd>(
    simd: S,
    points: &[[f64; 2]],
    sign: f64,
    endpoints: [usize; 2],
    extent: Extent,
) -> Chain {
    let lanes = S::f64s::LEN;
    let get_rotated = |index: usize| scale(points[index], sign);
    let mut buffer = vec![0.0; 6 * (points.len() + MAX_LANES)];
    let (stack, scratch) = buffer.split_at_mut(3 * (points.len() + MAX_LANES));
    let (mut stack, mut scratch) = (Columns::new(stack), Columns::new(scratch));

    let (a, b) = (get_rotated(endpoints[0]), get_rotated(endpoints[1]));
    let base = Edge::new(a, b, extent);
    let (mut end, mut deepest) = (0, ArgMax::new(simd));
    for start in (0..points.len()).step_by(lanes) {
        let [x, y] = load_points(simd, points, start);
        let (x, y, index) = (x * sign, y * sign, lane_indices(simd) + start as u32 as f64);
        let (depth, below) = base.depth::<S>(x, y);
        let keep = below
            & x.simd_gt(a[0])
            & is_lexicographically_before::<S>(x, y, b)
            & index.simd_lt(points.len() as f64);
        stack.append::<S>(&mut end, [x, y, index], keep);
        deepest.update(depth, index, keep);
    }

    let mut chain = Chain::with_capacity(2 * end + 2);
    chain.vertices.push(points[endpoints[0]]);
    chain.indices.push(endpoints[0]);
    // Depths that may overflow cannot select a pivot.
    let remaining_depth = if extent.width * extent.height < 1e299 { MAX_DEPTH } else { 0 };
    let mut subproblem =
        Subproblem { endpoints, start: 0, end, deepest: deepest.index(simd), remaining_depth };
    let mut pending = Vec::with_capacity(MAX_DEPTH as usize);
    let mut leaf = Vec::with_capacity(MAX_CONVEX_LEAF_LEN);
    loop {
        let len = subproblem.end - subproblem.start;
        if len > MAX_LEAF_LEN && subproblem.remaining_depth > 0 {
            let corners = [
                get_rotated(subproblem.endpoints[0]),
                get_rotated(subproblem.deepest),
                get_rotated(subproblem.endpoints[1]),
            ];
            let [left, right] = split(simd, &mut stack, &mut scratch, subproblem, corners, extent);
            pending.push(right);
            subproblem = left;
            continue;
        }
        let endpoint = (points[subproblem.endpoints[1]], subproblem.endpoints[1]);
        append_leaf(&mut chain, &stack, subproblem.start..subproblem.end, sign, endpoint, &mut leaf);
        match pending.pop() {
            Some(next) => subproblem = next,
            None => return chain,
        }
    }
}

/// Sorts the points in `range` of `stack`, and pushes them and then `endpoint` onto `chain`.
#[inline(never)]
fn append_leaf(
    chain: &mut Chain,
    stack: &Columns,
    range: Range<usize>,
    sign: f64,
    endpoint: Site<2>,
    buffer: &mut Vec<Site<2>>,
) {
    let [x, y, index] = &stack.0;
    buffer.clear();
    buffer.extend(range.map(|k| ([x[k], y[k]], index[k] as u32 as usize)));
    if buffer.len() <= MAX_CONVEX_LEAF_LEN {
        insertion_sort(buffer);
    } else {
        comparison_sort(buffer);
    }
    for &(point, index) in &*buffer {
        chain.push(scale(point, sign), index);
    }
    chain.push(endpoint.0, endpoint.1);
}

/// Splits the subproblem on top of `stack` at its deepest point, and leaves the left part on top.
#[inline(always)]
fn split<S: Simd>(
    simd: S,
    stack: &mut Columns,
    scratch: &mut Columns,
    subproblem: Subproblem,
    [a, pivot, b]: [[f64; 2]; 3],
    extent: Extent,
) -> [Subproblem; 2] {
    let (left_edge, right_edge) = (Edge::new(a, pivot, extent), Edge::new(pivot, b, extent));
    let (mut left_best, mut right_best) = (ArgMax::new(simd), ArgMax::new(simd));
    let (mut left_len, mut right_end) = (0, subproblem.start);
    for offset in (subproblem.start..subproblem.end).step_by(S::f64s::LEN) {
        let row @ [x, y, index] = stack.load(simd, offset);
        let is_in_range = lane_indices(simd).simd_lt((subproblem.end - offset) as u32 as f64);
        let (depth, below) = left_edge.depth::<S>(x, y);
        let keep = below & is_in_range & is_lexicographically_before::<S>(x, y, pivot);
        scratch.append::<S>(&mut left_len, row, keep);
        left_best.update(depth, index, keep);
        let (depth, below) = right_edge.depth::<S>(x, y);
        let keep = below & is_in_range & x.simd_gt(pivot[0]);
        stack.append::<S>(&mut right_end, row, keep);
        right_best.update(depth, index, keep);
    }
    for offset in (0..left_len).step_by(S::f64s::LEN) {
        stack.store::<S>(right_end + offset, scratch.load(simd, offset));
    }
    let all_kept = right_end + left_len + 1 == subproblem.end;
    let make_subproblem = |endpoints, start: usize, end: usize, deepest| {
        let is_leaf = all_kept && end - start <= MAX_CONVEX_LEAF_LEN;
        Subproblem {
            endpoints,
            start,
            end,
            deepest,
            remaining_depth: if is_leaf { 0 } else { subproblem.remaining_depth - 1 },
        }
    };
    [
        make_subproblem(
            [subproblem.endpoints[0], subproblem.deepest],
            right_end,
            right_end + left_len,
            left_best.index(simd),
        ),
        make_subproblem(
            [subproblem.deepest, subproblem.endpoints[1]],
            subproblem.start,
            right_end,
            right_best.index(simd),
        ),
    ]
}
