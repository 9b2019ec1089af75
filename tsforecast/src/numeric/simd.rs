//! A scalar or SIMD floating-point type, so that each recursion is written once for both, and SIMD dispatch.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use fearless_simd::{f64x8, prelude::*};

pub(crate) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<f64, Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// Whether small models get fixed-size instantiations, which give the same bits as the general code. The
    /// x86 baseline has too few registers to gain from them, and they are slowest to compile there.
    const HAS_FIXED_SIZE_KERNELS: bool;

    /// Returns the value of a scalar, and `None` for a SIMD vector.
    fn to_scalar(self) -> Option<f64>;
    /// Returns `value` in every lane. `self` supplies only the SIMD token.
    fn splat_like(self, value: f64) -> Self;
    /// Whether any lane is greater than `limit`. NaN is not.
    fn any_exceeds(self, limit: f64) -> bool;
    /// Returns the natural logarithm of each lane.
    fn log(self) -> Self;
    /// Calls `body` in a separate function that is compiled for this type's instruction set. LLVM takes
    /// longer to optimise one large function than its parts.
    fn call_outlined<R>(self, body: impl FnOnce() -> R) -> R;
}

impl Real for f64 {
    const HAS_FIXED_SIZE_KERNELS: bool = true;

    #[inline(always)]
    fn to_scalar(self) -> Option<f64> {
        Some(self)
    }

    #[inline(always)]
    fn splat_like(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn any_exceeds(self, limit: f64) -> bool {
        self > limit
    }

    #[inline(always)]
    fn log(self) -> Self {
        self.ln()
    }

    #[inline(never)]
    fn call_outlined<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }
}

impl<S: Simd> Real for f64x8<S> {
    const HAS_FIXED_SIZE_KERNELS: bool = !cfg!(target_arch = "x86_64") || size_of::<S::f64s>() > 16;

    #[inline(always)]
    fn to_scalar(self) -> Option<f64> {
        None
    }

    #[inline(always)]
    fn splat_like(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn any_exceeds(self, limit: f64) -> bool {
        self.simd_gt(limit).any_true()
    }

    #[inline(never)]
    fn log(self) -> Self {
        self.simd.vectorize(
            #[inline(always)]
            || {
                // The lanes of a finite-difference stencil are so close that the logarithm of lane 0 and a
                // Taylor series in the relative difference are accurate to rounding.
                let x = (self - self[0]) * self[0].recip();
                if x.abs().simd_lt(1e-3).all_true() {
                    return ((((x * 0.2 - 0.25) * x + 1.0 / 3.0) * x - 0.5) * x + 1.0) * x + self[0].ln();
                }
                Self::load_array(self.simd, self.to_array().map(f64::ln))
            },
        )
    }

    #[inline(always)]
    fn call_outlined<R>(self, body: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn call<S: Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
            simd.vectorize(body)
        }
        call(self.simd, body)
    }
}

/// Replaces the contents of `values` by `len` copies of `value`, keeping its allocation.
pub(crate) fn reset_buffer<V: Copy>(values: &mut Vec<V>, len: usize, value: V) {
    values.clear();
    resize_buffer(values, len, value);
}

/// As [`Vec::resize`], with all but the test of the length compiled once and not into each kernel.
#[inline(always)]
pub(crate) fn resize_buffer<V: Copy>(values: &mut Vec<V>, len: usize, value: V) {
    #[inline(never)]
    fn resize<V: Copy>(values: &mut Vec<V>, len: usize, value: V) {
        values.resize(len, value);
    }
    if values.len() != len {
        resize(values, len, value);
    }
}

/// Returns the SIMD level that `fearless_simd::dispatch!` selects, which honours the `disable_dispatch_*`
/// configuration options.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn select_level() -> fearless_simd::Level {
    use fearless_simd::{Level, dispatch};
    static LEVEL: std::sync::LazyLock<Level> =
        std::sync::LazyLock::new(|| dispatch!(Level::new(), simd => simd.level()));
    *LEVEL
}

/// Calls `kernel` if `S` has vectors wider than 128 bits. For any other `S`, no code is generated for it.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn run_wide_kernel<S: Simd, R>(_simd: S, kernel: impl FnOnce() -> R) -> R {
    if const { size_of::<S::f64s>() > 16 } { kernel() } else { unreachable!("128-bit levels use SSE2") }
}

/// Evaluates `$body` with `$simd` bound to the token of the best available instruction set.
///
/// Unlike `fearless_simd::dispatch!`, it compiles no SSE4.2 copy of `$body`: SSE4.2 has the same vector
/// width as the SSE2 baseline.
macro_rules! dispatch_simd {
    ($simd:ident => $body:expr) => {
        cfg_select! {
            target_arch = "x86_64" => {{
                let level = $crate::numeric::simd::select_level();
                if level.as_avx2().is_some() {
                    fearless_simd::dispatch!(level, $simd => {
                        $crate::numeric::simd::run_wide_kernel($simd, #[inline(always)] || $body)
                    })
                } else {
                    let $simd = level.as_sse2().expect("every x86-64 processor has SSE2");
                    fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
                }
            }}
            _ => { fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body) }
        }
    };
}
pub(crate) use dispatch_simd;
