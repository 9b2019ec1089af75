//! Selection of the SIMD level at run time.

/// Returns the highest SIMD level that the processor supports and no `disable_dispatch_*` cfg excludes.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn detect_level() -> fearless_simd::Level {
    fearless_simd::dispatch!(fearless_simd::Level::new(), simd => fearless_simd::Simd::level(simd))
}

/// Evaluates `$body` with `$simd` bound to the token of the detected level. Unlike `fearless_simd::dispatch!`,
/// it compiles no SSE4.2 copy: floating-point kernels use the SSE2 copy on such a processor.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_simd {
    (@run $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
    ($simd:pat => $body:expr) => {{
        let level = $crate::simd::detect_level();
        if let Some(token) = level.as_avx512() {
            $crate::simd::dispatch_simd!(@run token, $simd => $body)
        } else if let Some(token) = level.as_avx2() {
            $crate::simd::dispatch_simd!(@run token, $simd => $body)
        } else {
            let token = level.as_sse2().expect("every x86-64 processor has SSE2");
            $crate::simd::dispatch_simd!(@run token, $simd => $body)
        }
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch_simd {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use dispatch_simd;

/// A buffer that starts on a cache line.
#[repr(align(64))]
pub(crate) struct Aligned<T>(pub T);
