//! Filtering by Fourier transform.

use std::cell::RefCell;
use std::ops::MulAssign;
use std::sync::Arc;

use realfft::num_complex::Complex64;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::simd::dispatch_simd;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// A real Fourier transform and its inverse.
#[derive(Clone)]
pub(crate) struct FftPlan {
    forward: Arc<dyn RealToComplex<f64>>,
    inverse: Arc<dyn ComplexToReal<f64>>,
}

/// Reusable buffers for the transforms of one [`FftPlan`].
pub(crate) struct FftWorkspace<'a> {
    plans: &'a FftPlan,
    pub samples: Vec<f64>,
    spectrum: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl FftPlan {
    pub fn new(size: usize) -> Self {
        PLANNER.with_borrow_mut(|planner| Self {
            forward: planner.plan_fft_forward(size),
            inverse: planner.plan_fft_inverse(size),
        })
    }

    pub fn size(&self) -> usize {
        self.forward.len()
    }

    pub fn create_workspace(&self) -> FftWorkspace<'_> {
        let scratch = self.forward.get_scratch_len().max(self.inverse.get_scratch_len());
        FftWorkspace {
            plans: self,
            samples: Vec::with_capacity(self.size()),
            spectrum: self.forward.make_output_vec(),
            scratch: vec![Complex64::ZERO; scratch],
        }
    }
}

impl std::fmt::Debug for FftPlan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Fourier").field(&self.size()).finish()
    }
}

impl FftWorkspace<'_> {
    /// The spectrum of `window`, with `leading_zero_count` zeros before it and more after.
    pub fn spectrum(&mut self, leading_zero_count: usize, window: &[f64]) -> &[Complex64] {
        self.samples.clear();
        self.samples.resize(leading_zero_count, 0.0);
        self.samples.extend_from_slice(window);
        self.samples.resize(self.plans.size(), 0.0);
        let result =
            self.plans.forward.process_with_scratch(&mut self.samples, &mut self.spectrum, &mut self.scratch);
        result.expect("the buffers have the plan's sizes");
        &self.spectrum
    }

    /// Sets `samples` to the signal whose [`spectrum`](Self::spectrum) is that of `window` times `response`, and
    /// times the transform's size.
    pub fn filter<T: Copy>(&mut self, leading_zero_count: usize, window: &[f64], response: &[T])
    where
        Complex64: MulAssign<T>,
    {
        self.spectrum(leading_zero_count, window);
        dispatch_simd!(_simd => for (bin, &gain) in self.spectrum.iter_mut().zip(response) {
            *bin *= gain;
        });
        let size = self.plans.size();
        self.spectrum[0].im = 0.0;
        if size.is_multiple_of(2) {
            self.spectrum[size / 2].im = 0.0;
        }
        let result =
            self.plans.inverse.process_with_scratch(&mut self.spectrum, &mut self.samples, &mut self.scratch);
        result.expect("the sizes fit and the end bins are real");
    }
}
