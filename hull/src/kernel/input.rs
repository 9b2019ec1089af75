//! The caller's points: validation, sampling and conversion to `f64`.
//!
//! A generic function is compiled in each crate that calls it. The public entry points therefore erase the
//! coordinate type here, and pass `f64` slices or a [`PointSource`] to functions that are compiled once.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Error, Result};

/// A coordinate type that converts to `f64` without loss: `f32`, `f64`, and integers of up to 32 bits.
pub trait Coordinate: Copy + Into<f64> + Send + Sync {}

impl<T: Copy + Into<f64> + Send + Sync> Coordinate for T {}

/// Point indices are `u32`, as are those of the several mesh elements that each point can create.
const MAX_POINT_COUNT: usize = 1 << 29;
/// The number of points read at once, whose `f64` copy fits in the L1 cache.
pub(crate) const READ_LEN: usize = 256;

/// A point slice with its coordinate type erased. Reading it in blocks avoids an `f64` copy of a large input.
pub(crate) trait PointSource<const D: usize>: Sync {
    fn point_count(&self) -> usize;

    fn get_point(&self, index: usize) -> [f64; D];

    /// Returns the points in `range`: borrowed if they are `f64`, and otherwise converted into `buffer`.
    fn read_block<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<[f64; D]>) -> &'a [[f64; D]];

    /// Returns the points at [`sample_indices`] for `count`.
    fn read_sample(&self, count: usize) -> Vec<[f64; D]>;

    /// Returns all points, borrowed if they are `f64`.
    fn read_all(&self) -> Cow<'_, [[f64; D]]>;
}

impl<T: Coordinate, const D: usize> PointSource<D> for &[[T; D]] {
    fn point_count(&self) -> usize {
        self.len()
    }

    fn get_point(&self, index: usize) -> [f64; D] {
        widen(self[index])
    }

    fn read_block<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<[f64; D]>) -> &'a [[f64; D]] {
        castaway::cast!(&self[range], &[[f64; D]]).unwrap_or_else(|block| {
            buffer.resize(block.len(), [0.0; D]);
            for (slot, &value) in buffer.as_flattened_mut().iter_mut().zip(block.as_flattened()) {
                *slot = value.into();
            }
            buffer
        })
    }

    fn read_sample(&self, count: usize) -> Vec<[f64; D]> {
        sample_indices(self.len(), count).map(|index| widen(self[index])).collect()
    }

    fn read_all(&self) -> Cow<'_, [[f64; D]]> {
        match castaway::cast!(*self, &[[f64; D]]) {
            Ok(points) => Cow::Borrowed(points),
            Err(points) => points.iter().map(|&point| widen(point)).collect(),
        }
    }
}

/// Reinterprets `points` as `N`-dimensional, in a branch where `D == N`.
///
/// With `if const { D == N }`, this routes a function that is generic over `D` to a precompiled instance.
pub(crate) fn cast_dimension<T, const D: usize, const N: usize>(points: &[[T; D]]) -> &[[T; N]] {
    debug_assert_eq!(D, N);
    points.as_flattened().as_chunks().0
}

#[inline(always)]
pub(crate) fn widen<T: Coordinate, const D: usize>(point: [T; D]) -> [f64; D] {
    let mut widened = [0.0; D];
    for k in 0..D {
        widened[k] = point[k].into();
    }
    widened
}

pub(crate) fn check_point_count(found: usize) -> Result<()> {
    match found {
        0 => Err(Error::TooFew { what: "points", needed: 1, found }),
        1..=MAX_POINT_COUNT => Ok(()),
        _ => Err(Error::TooLarge { what: "the number of points", limit: MAX_POINT_COUNT, found }),
    }
}

/// Rejects the first of `items` that has a non-finite coordinate, naming it as `item_name` in the error.
pub(crate) fn check_finite<T: Coordinate, const D: usize>(
    items: &[[T; D]],
    item_name: &'static str,
) -> Result<()> {
    let is_finite = |item: &[T; D]| widen(*item).iter().fold(true, |all, v| all & v.is_finite());
    // The first scan has no early exit, so that it vectorises.
    if items.iter().fold(true, |all, item| all & is_finite(item)) {
        return Ok(());
    }
    Err(Error::NonFinite { what: item_name, index: items.iter().take_while(|item| is_finite(item)).count() })
}

/// Returns the error for a `source` that is known to contain a non-finite coordinate.
#[cold]
pub(crate) fn locate_non_finite<const D: usize>(source: &dyn PointSource<D>) -> Error {
    check_finite(&source.read_all(), "point").expect_err("the source has a non-finite coordinate")
}

/// Rejects a cloud that is empty, exceeds [`MAX_POINT_COUNT`] or has a non-finite coordinate.
pub(crate) fn check_points<T: Coordinate, const D: usize>(points: &[[T; D]]) -> Result<()> {
    check_point_count(points.len())?;
    check_finite(points, "point")
}

/// Returns about `count` increasing indices below `len`, jittered to avoid aliasing with periodic data.
pub(crate) fn sample_indices(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let stride = (len / count.max(1)).max(1);
    (0..len / stride).map(move |k| {
        let jitter = u64::from((k as u32).wrapping_mul(0x9E37_79B9));
        k * stride + ((jitter * stride as u64) >> 32) as usize
    })
}
