//! Prefetching of the samples that follow the current ones.
//!
//! Windows are usually contiguous, and the first pass over the next one would stall on memory. So would prefetching
//! it in one burst. Each of the four passes over the current samples therefore prefetches a quarter.

#[derive(Clone, Copy)]
pub(crate) enum Pass {
    Moments,
    Keys,
    Search,
    Count,
}

#[derive(Clone, Copy)]
pub(crate) struct Prefetcher {
    address: *const i8,
    /// The bytes to prefetch for every 32 samples of the pass.
    stride: usize,
}

impl Prefetcher {
    pub fn new<T>(samples: &[T], pass: Pass) -> Self {
        let end = samples.as_ptr_range().end.cast::<i8>();
        Self {
            address: end.wrapping_add(pass as usize * size_of_val(samples) / 4),
            stride: 8 * size_of::<T>(),
        }
    }

    /// Returns the prefetcher for the same pass, `sample_count` samples later.
    pub fn skip(self, sample_count: usize) -> Self {
        Self { address: self.address.wrapping_add(sample_count / 32 * self.stride), ..self }
    }

    /// Prefetches for `sample_count` samples at once, for a pass that has no loop over the samples.
    pub fn advance_by(mut self, sample_count: usize) {
        (0..sample_count / 32).for_each(|_| self.advance());
    }

    /// Prefetches one cache line. A pass calls this once for every 32 samples.
    #[inline(always)]
    pub fn advance(&mut self) {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = fearless_simd::Level::baseline().as_sse2() {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            fearless_simd::kernel!(
                #[inline(always)]
                fn hint(_token: Sse2, address: *const i8) {
                    _mm_prefetch::<_MM_HINT_T0>(address);
                }
            );
            hint(token, self.address);
        }
        self.address = self.address.wrapping_add(self.stride);
    }
}
