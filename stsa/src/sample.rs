//! The types that a signal may have.

use std::borrow::Cow;

use fearless_simd::{f64x8, i16x32, prelude::*};
use num_traits::AsPrimitive;

use crate::error::{Result, check_all_finite};
use crate::simd::dispatch_simd;

/// A sample as a digitiser or a file gives it: `i8`, `u8`, `i16`, `u16`, `i32`, `f32` or `f64`.
///
/// The same numbers give the same results in every type.
pub trait Sample: sealed::Sealed {}

mod sealed {
    use super::AsPrimitive;

    pub trait Sealed: AsPrimitive<f64> + AsPrimitive<i16> + std::fmt::Debug + Send + Sync {
        /// Whether every value is also an `i16`.
        const FITS_I16: bool;

        /// Returns `samples` itself if its elements are `f64`.
        fn as_f64_slice(_samples: &[Self]) -> Option<&[f64]> {
            None
        }
    }
}

macro_rules! samples {
    ($narrow:literal: $($type:ty),*) => {$(
        impl sealed::Sealed for $type {
            const FITS_I16: bool = $narrow;
        }
        impl Sample for $type {}
    )*};
}
samples!(true: i8, u8, i16);
samples!(false: u16, i32, f32);

impl sealed::Sealed for f64 {
    const FITS_I16: bool = false;

    fn as_f64_slice(samples: &[f64]) -> Option<&[f64]> {
        Some(samples)
    }
}
impl Sample for f64 {}

/// Returns `samples` as `f64`, in a copy unless they are of that type.
pub(crate) fn to_f64_slice<T: Sample>(samples: &[T]) -> Cow<'_, [f64]> {
    T::as_f64_slice(samples)
        .map_or_else(|| samples.iter().map(|&sample| to_f64(sample)).collect(), Cow::Borrowed)
}

#[inline(always)]
pub(crate) fn to_f64<T: Sample>(sample: T) -> f64 {
    sample.as_()
}

pub(crate) fn check_finite<T: Sample>(samples: &[T]) -> Result<()> {
    let values = || samples.iter().map(|&sample| to_f64(sample));
    // Unlike a search, this vectorises.
    let finite = dispatch_simd!(_ => values().fold(true, |all, value| all & value.is_finite()));
    if finite { Ok(()) } else { check_all_finite(values()) }
}

/// Loads the first 32 `samples` of a type that fits in `i16`.
#[inline(always)]
pub(crate) fn load_i16x32<S: Simd, T: Sample>(simd: S, samples: &[T]) -> i16x32<S> {
    let mut lanes = [0i16; 32];
    for (lane, &sample) in lanes.iter_mut().zip(&samples[..32]) {
        *lane = sample.as_();
    }
    lanes.simd_into(simd)
}

/// Loads the first eight `samples` as `f64`.
#[inline(always)]
pub(crate) fn load_f64x8<S: Simd, T: Sample>(simd: S, samples: &[T]) -> f64x8<S> {
    let mut lanes = [0.0; 8];
    for (lane, &sample) in lanes.iter_mut().zip(&samples[..8]) {
        *lane = to_f64(sample);
    }
    lanes.simd_into(simd)
}
