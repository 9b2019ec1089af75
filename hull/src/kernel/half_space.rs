//! Half-spaces, built from the values of a support function.

use crate::kernel::input::check_finite;
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{dot, lerp, max_norm, sub, unit};
use crate::{Error, Result};

/// The angle, in radians, below which a cut counts as grazing.
const GRAZING_ANGLE: f64 = 1e-3;

/// The points whose dot product with the unit vector `normal` is at most `offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HalfSpace<const D: usize> {
    pub normal: [f64; D],
    pub offset: f64,
}

impl<const D: usize> HalfSpace<D> {
    pub fn from_support_values(directions: &[[f64; D]], values: &[f64]) -> Result<Vec<Self>> {
        if directions.len() != values.len() {
            return Err(Error::LengthMismatch {
                what: "values",
                expected: directions.len(),
                found: values.len(),
            });
        }
        check_finite(directions, "direction")?;
        let half_space = |(index, (&direction, &value)): (usize, (&[f64; D], &f64))| {
            if max_norm(direction) == 0.0 {
                return Err(Error::ZeroDirection { index });
            }
            let normal = unit(direction);
            let offset = value / dot(normal, direction);
            offset
                .is_finite()
                .then_some(Self { normal, offset })
                .ok_or(Error::NonFinite { what: "value", index })
        };
        directions.iter().zip(values).enumerate().map(half_space).collect()
    }

    /// Scales the largest offset of `planes` to about 1, and returns the frame that maps back.
    pub fn rescale(planes: &mut [Self]) -> Frame<D> {
        let frame = Frame::scaling(planes.iter().map(|plane| plane.offset.abs()).fold(0.0, f64::max));
        planes.iter_mut().for_each(|plane| plane.offset = frame.to_local_length(plane.offset));
        frame
    }

    /// Returns the signed distance from the boundary to `point`, which is positive outside.
    #[inline(always)]
    pub fn signed_distance(&self, point: [f64; D]) -> f64 {
        dot(self.normal, point) - self.offset
    }

    /// Returns the boundary's intersection with the segment from `kept` to `clipped`, which is more than `tolerance`
    /// outside.
    ///
    /// Rounding error moves a grazing intersection far along the segment, so it is placed `tolerance / 2` outside.
    /// Otherwise it could remove a real part of a flat shape.
    #[inline]
    pub fn intersect_segment(&self, kept: [f64; D], clipped: [f64; D], tolerance: f64) -> [f64; D] {
        let (from, to) = (self.signed_distance(kept), self.signed_distance(clipped));
        let target_distance =
            if to - from < GRAZING_ANGLE * max_norm(sub(clipped, kept)) { tolerance / 2.0 } else { 0.0 };
        let (inside, outside) = ((target_distance - from).max(0.0), to - target_distance);
        lerp(kept, clipped, inside / (inside + outside))
    }
}
