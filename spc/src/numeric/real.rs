//! Arithmetic that is generic over `f64` and `f64x8`, so that monitors and batch scans share each formula.

use std::ops::{Add, BitAnd, Mul, Not, Sub};

use fearless_simd::{f64x8, mask64x8, prelude::*};

/// A scalar or a vector of eight lanes.
pub(crate) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// A truth value for each lane.
    type Mask: Copy + BitAnd<Output = Self::Mask> + Not<Output = Self::Mask>;

    /// Unspecified for NaN, as is `clamp_max`.
    fn clamp_min(self, min: f64) -> Self;
    fn clamp_max(self, max: f64) -> Self;
    fn select_if_nan(self, then: Self, otherwise: Self) -> Self;
    fn mask_above(self, bound: f64) -> Self::Mask;
    /// The lanes that are not gaps.
    fn mask_present(self) -> Self::Mask;
}

impl Real for f64 {
    type Mask = bool;

    #[inline(always)]
    fn clamp_min(self, min: f64) -> f64 {
        if self > min { self } else { min }
    }
    #[inline(always)]
    fn clamp_max(self, max: f64) -> f64 {
        if self < max { self } else { max }
    }
    #[inline(always)]
    fn select_if_nan(self, then: f64, otherwise: f64) -> f64 {
        if self.is_nan() {
            // A branch, unlike a blend, adds nothing to a recursion's latency.
            std::hint::cold_path();
            return then;
        }
        otherwise
    }
    #[inline(always)]
    fn mask_above(self, bound: f64) -> Self::Mask {
        self > bound
    }
    #[inline(always)]
    fn mask_present(self) -> Self::Mask {
        !self.is_nan()
    }
}

impl<S: Simd> Real for f64x8<S> {
    type Mask = mask64x8<S>;

    #[inline(always)]
    fn clamp_min(self, min: f64) -> Self {
        self.max(min)
    }
    #[inline(always)]
    fn clamp_max(self, max: f64) -> Self {
        self.min(max)
    }
    #[inline(always)]
    fn select_if_nan(self, then: Self, otherwise: Self) -> Self {
        self.simd_eq(self).select(otherwise, then)
    }
    #[inline(always)]
    fn mask_above(self, bound: f64) -> Self::Mask {
        self.simd_gt(bound)
    }
    #[inline(always)]
    fn mask_present(self) -> Self::Mask {
        self.simd_eq(self)
    }
}
