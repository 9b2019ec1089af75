//! The smallest enclosing circle and sphere.
//!
//! Pivoting (Gärtner, 1999) solves a working set: the farthest point joins the support set until none is outside.
//! A large cloud starts with a sample, and adds the points outside its ball (Clarkson, 1995).
//!
//! The functions are `#[inline]` or generic, so that only a crate that calls them compiles them.

use fearless_simd::{f64x4, prelude::*};

use crate::enclosing::support_set::SupportSet;
use crate::kernel::input::{PointSource, check_point_count, locate_non_finite};
use crate::kernel::local_frame::Frame;
use crate::kernel::simd::{dispatch_up_to_avx2, set_bits};
use crate::kernel::vector::{max_norm, scale, sub};
use crate::{Points, Result};

/// Four points, by axis.
type Block<const D: usize> = [[f64; 4]; D];

/// The relative excess of a squared distance that counts as rounding error.
const TOLERANCE: f64 = 32.0 * f64::EPSILON;
/// Pivoting takes about ten steps. This limit ends a cycle that rounding could cause.
const MAX_PIVOT_COUNT: usize = 200;
/// Below this point count, a sample saves no time.
const MIN_SAMPLED_POINTS: usize = 2048;
/// Up to this block count, an allocation would be a large part of the time.
const MAX_STACK_BLOCKS: usize = 32;

/// A circle, from [`min_circle`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Circle {
    /// The centre.
    pub centre: [f64; 2],
    /// The radius.
    pub radius: f64,
}

/// A sphere, from [`min_sphere`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Sphere {
    /// The centre.
    pub centre: [f64; 3],
    /// The radius.
    pub radius: f64,
}

/// The smallest circle that encloses the points, in expected linear time.
///
/// The radius is the distance from the rounded centre to the farthest point. Equal points give a radius of 0.
///
/// ```
/// let circle = hull::min_circle(&[[0, 0], [6, 0], [6, 8], [3, 3]])?;
/// assert_eq!((circle.centre, circle.radius), ([3.0, 4.0], 5.0));
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// If there are no points or more than 2^29, or a coordinate is not finite.
pub fn min_circle<K>(points: &(impl Points<K, 2> + ?Sized)) -> Result<Circle> {
    compute_circle(&&*points.to_arrays()?)
}

/// The smallest sphere that encloses the points: [`min_circle`] in three dimensions.
///
/// # Errors
/// If there are no points or more than 2^29, or a coordinate is not finite.
pub fn min_sphere<K>(points: &(impl Points<K, 3> + ?Sized)) -> Result<Sphere> {
    compute_sphere(&&*points.to_arrays()?)
}

#[inline]
fn compute_circle(source: &dyn PointSource<2>) -> Result<Circle> {
    compute_ball(source).map(|(centre, radius)| Circle { centre, radius })
}

#[inline]
fn compute_sphere(source: &dyn PointSource<3>) -> Result<Sphere> {
    compute_ball(source).map(|(centre, radius)| Sphere { centre, radius })
}

/// Returns the centre and the radius.
fn compute_ball<const D: usize>(source: &dyn PointSource<D>) -> Result<([f64; D], f64)> {
    check_point_count(source.point_count())?;
    let points = source.read_all();
    let mut working_set =
        (points.len() >= MIN_SAMPLED_POINTS).then(|| source.read_sample(8 * points.len().isqrt()));
    loop {
        let Ball { frame, centre, mut squared_radius } =
            dispatch_up_to_avx2!(simd => solve_by_pivoting(simd, working_set.as_deref().unwrap_or(&points)))
                .ok_or_else(|| locate_non_finite(source))?;
        if let Some(working_set) = &mut working_set {
            let (previous_len, limit) = (working_set.len(), squared_radius * (1.0 + TOLERANCE));
            squared_radius = dispatch_up_to_avx2!(simd => {
                append_outside(simd, &points, (&frame, centre), limit, working_set)
            });
            // Each round adds a point of the final support set.
            if working_set.len() > previous_len {
                continue;
            }
        }
        return Ok((frame.to_global(centre), frame.to_global_length(squared_radius.sqrt())));
    }
}

/// A ball in the coordinates of a frame without translation.
struct Ball<const D: usize> {
    frame: Frame<D>,
    centre: [f64; D],
    squared_radius: f64,
}

/// Calls `visit` with the index and the block of each four of `points`. The last point fills the last block.
#[inline(always)]
fn for_each_block<const D: usize>(points: &[[f64; D]], mut visit: impl FnMut(usize, Block<D>)) {
    let (chunks, remainder) = points.as_chunks::<4>();
    let mut padded = [points[points.len() - 1]; 4];
    padded.iter_mut().zip(remainder).for_each(|(slot, point)| *slot = *point);
    for index in 0..points.len().div_ceil(4) {
        let (chunk, mut block) = (chunks.get(index).unwrap_or(&padded), [[0.0; 4]; D]);
        for k in 0..D {
            block[k] = [chunk[0][k], chunk[1][k], chunk[2][k], chunk[3][k]];
        }
        visit(index, block);
    }
}

#[inline(always)]
fn measure_squared_distances<S: Simd, const D: usize>(
    simd: S,
    block: &Block<D>,
    factor: f64,
    centre: [f64; D],
) -> f64x4<S> {
    let mut squared = f64x4::splat(simd, -0.0);
    for k in 0..D {
        let offset = f64x4::load_array_ref(simd, &block[k]) * factor - centre[k];
        squared += offset * offset;
    }
    squared
}

/// Appends to `outside` the `points` that are not finite, or whose squared distance from `centre` in `frame` exceeds
/// `limit`. If there is none, returns the maximum squared distance.
#[inline(always)]
fn append_outside<S: Simd, const D: usize>(
    simd: S,
    points: &[[f64; D]],
    (frame, centre): (&Frame<D>, [f64; D]),
    limit: f64,
    outside: &mut Vec<[f64; D]>,
) -> f64 {
    let (factor, mut max_squared) = (frame.to_local_length(1.0), f64x4::splat(simd, 0.0));
    for_each_block(
        points,
        #[inline(always)]
        |index, block| {
            let squared = measure_squared_distances(simd, &block, factor, centre);
            max_squared = max_squared.max(squared);
            for lane in set_bits(squared.simd_le(limit).to_bitmask() ^ 0b1111) {
                std::hint::cold_path();
                outside.extend(points.get(4 * index + lane));
            }
        },
    );
    max_squared.reduce_max()
}

/// Returns the first point of `blocks` that is farthest from `centre`, and its squared distance.
#[inline(always)]
fn find_farthest<S: Simd, const D: usize>(simd: S, blocks: &[Block<D>], centre: [f64; D]) -> ([f64; D], f64) {
    let (mut index, zero) = (f64x4::load_array(simd, [0.0, 1.0, 2.0, 3.0]), f64x4::splat(simd, 0.0));
    let (mut max_squared, mut farthest) = (zero, zero);
    for block in blocks {
        let squared = measure_squared_distances(simd, block, 1.0, centre);
        farthest = squared.simd_gt(max_squared).select(index, farthest);
        max_squared = max_squared.max(squared);
        index += 4.0;
    }
    let maximum = max_squared.reduce_max();
    let farthest = max_squared.simd_eq(maximum).select(farthest, index).reduce_min() as u32 as usize;
    let mut point = [0.0; D];
    for k in 0..D {
        point[k] = blocks[farthest / 4][k][farthest % 4];
    }
    (point, maximum)
}

/// Fills `blocks` with `points` in a frame that suits their extent, and returns it; `None` if one is not finite.
#[inline(always)]
fn fill_blocks<S: Simd, const D: usize>(
    simd: S,
    points: &[[f64; D]],
    blocks: &mut [Block<D>],
) -> Option<Frame<D>> {
    let mut minima = [f64x4::splat(simd, f64::INFINITY); D];
    let mut maxima = [f64x4::splat(simd, f64::NEG_INFINITY); D];
    let mut is_finite = minima[0].simd_gt(0.0);
    for_each_block(
        points,
        #[inline(always)]
        |index, block| {
            blocks[index] = block;
            for k in 0..D {
                let values = f64x4::load_array(simd, block[k]);
                (minima[k], maxima[k]) = (minima[k].min(values), maxima[k].max(values));
                is_finite &= values.abs().simd_lt(f64::INFINITY);
            }
        },
    );
    let (mut low, mut high) = ([0.0; D], [0.0; D]);
    for k in 0..D {
        (low[k], high[k]) = (minima[k].reduce_min(), maxima[k].reduce_max());
    }
    // Scaling by the extent, not the magnitude, keeps a small cloud with one huge coordinate from underflowing.
    let half_extent = max_norm(sub(scale(high, 0.5), scale(low, 0.5)));
    let frame = Frame::scaling(half_extent.max(1e-290 * max_norm([max_norm(high), max_norm(low)])));
    for values in blocks.as_flattened_mut() {
        *values = scale(*values, frame.to_local_length(1.0));
    }
    is_finite.all_true().then_some(frame)
}

/// Returns the smallest ball around `points`, or `None` if one is not finite.
#[inline(always)]
fn solve_by_pivoting<S: Simd, const D: usize>(simd: S, points: &[[f64; D]]) -> Option<Ball<D>> {
    let (mut stack_blocks, mut heap_blocks);
    let block_count = points.len().div_ceil(4);
    let blocks = if block_count <= MAX_STACK_BLOCKS {
        stack_blocks = [[[0.0; 4]; D]; MAX_STACK_BLOCKS];
        &mut stack_blocks[..block_count]
    } else {
        heap_blocks = vec![[[0.0; 4]; D]; block_count];
        &mut heap_blocks[..]
    };
    let frame = fill_blocks(simd, points, blocks)?;
    let mut support = SupportSet::from_point(frame.to_local(points[0]));
    let mut best = Ball { frame, centre: support.centre, squared_radius: f64::INFINITY };
    for step in 0..MAX_PIVOT_COUNT {
        let (pivot, squared_radius) = find_farthest(simd, blocks, support.centre);
        if squared_radius < best.squared_radius {
            (best.centre, best.squared_radius) = (support.centre, squared_radius);
        }
        if support.encloses(pivot, TOLERANCE) {
            break;
        }
        // The first point is arbitrary, so it is replaced.
        if step == 0 { support = SupportSet::from_point(pivot) } else { support.add_pivot(pivot) }
    }
    Some(best)
}
