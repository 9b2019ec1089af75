//! The SIMD level of the comparison.
//!
//! `--cfg disable_dispatch_avx512` in `RUSTFLAGS` limits our crates to AVX2, and `--cfg disable_dispatch_avx2`
//! beside it to SSE. Environment variables then limit the peers that select their instructions at run time.

use fearless_simd::{Level, Simd, dispatch};

/// The level that our crates dispatch to.
pub(crate) struct SimdLevel {
    pub name: &'static str,
    /// Limits Numba, NumPy, OpenBLAS and OpenCV to this level.
    pub peer_environment: &'static [(&'static str, &'static str)],
}

impl SimdLevel {
    pub(crate) fn detect() -> Self {
        let (name, peer_environment): (_, &[_]) = match dispatch!(Level::new(), simd => simd.level()) {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => ("AVX-512", &[]),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => (
                "AVX2",
                &[
                    ("NUMBA_CPU_NAME", "znver3"),
                    ("NUMBA_CPU_FEATURES", ""),
                    ("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR"),
                    ("OPENBLAS_CORETYPE", "Haswell"),
                    ("OPENCV_CPU_DISABLE", "AVX512-SKX"),
                ],
            ),
            #[cfg(target_arch = "x86_64")]
            Level::Sse4_2(_) | Level::Sse2(_) => (
                "SSE",
                &[
                    ("NUMBA_CPU_NAME", "nehalem"),
                    ("NUMBA_CPU_FEATURES", ""),
                    ("NPY_DISABLE_CPU_FEATURES", "X86_V3 X86_V4 AVX512_ICL AVX512_SPR"),
                    ("OPENBLAS_CORETYPE", "Nehalem"),
                    ("OPENCV_CPU_DISABLE", "AVX512-SKX,AVX2,FP16,AVX"),
                ],
            ),
            _ => ("the processor's best", &[]),
        };
        Self { name, peer_environment }
    }
}
