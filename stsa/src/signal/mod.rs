//! Preprocessing of windows, so that noise, drift and timing are not mistaken for a change of dynamics.
//!
//! ```
//! use stsa::signal::{Alignment, BandFilter};
//!
//! // A heartbeat-like burst that comes a little earlier or later each time.
//! let beat = |at: f64| -> Vec<f64> {
//!     (0..400).map(|t| f64::from(t) - at).map(|t| (t / 2.0).sin() * (-t * t / 400.0).exp()).collect()
//! };
//! let filter = BandFilter::fit(&[beat(200.0), beat(201.0)])?;
//! let template = filter.apply(&beat(200.0))?;
//! let aligner = Alignment::new(filter.period()).fit(&template)?;
//!
//! let aligned = aligner.align(&filter.apply(&beat(207.3))?)?;
//! assert!(aligned.iter().zip(&template).all(|(a, b)| (a - b).abs() < 0.01));
//! # Ok::<(), stsa::Error>(())
//! ```
//!
//! Samples must be finite, and a window's sum of squares below 10²⁸⁰. The fitted types are not stored under `serde`: keep
//! the windows, and fit again.

mod alignment;
mod band_filter;
mod complex;
mod cross_correlation;
mod demodulation;
mod fill_gaps;
mod moving_average;
mod periodogram;
mod resample;
mod subspace;
mod warp;

use fearless_simd::{f64x8, prelude::*};

use crate::error::{Error, Result, check_all_finite};
use crate::fft::FftPlan;
use crate::simd::dispatch_simd;

pub use alignment::{Aligner, Alignment};
pub use band_filter::BandFilter;
pub use complex::Iq;
pub use demodulation::Demodulator;
pub use fill_gaps::fill_gaps;
pub use moving_average::moving_average;
pub use periodogram::{Peak, Periodogram, peaks};
pub use subspace::{Decomposition, Subspace};
pub use warp::{Warped, Warper};

/// Plans the FFT of the smallest size of at least `length` that is a power of two times 1, 3, 5 or 9.
fn plan_padded_fft(length: usize) -> FftPlan {
    let sizes = [1, 3, 5, 9].map(|odd| odd * length.div_ceil(odd).next_power_of_two().max(2));
    FftPlan::new(sizes.into_iter().fold(usize::MAX, usize::min))
}

/// Returns the sum of squares of `window`, or an error if a sample is not finite or the sum is at least
/// 10²⁸⁰.
fn compute_energy(window: &[f64]) -> Result<f64> {
    let energy = dot(window, window);
    if energy < 1e280 {
        return Ok(energy);
    }
    check_all_finite(window.iter().copied())?;
    let name = "the exponent of the window's sum of squares";
    Err(Error::InvalidParameter { name, value: energy.log10().floor(), expected: "below 280" })
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_remainder), (b, b_remainder)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let lanes: [f64; 8] = dispatch_simd!(simd => {
        let mut lanes = f64x8::splat(simd, 0.0);
        for (a, b) in a.iter().zip(b) {
            lanes += f64x8::from_slice(simd, a) * f64x8::from_slice(simd, b);
        }
        lanes.into()
    });
    lanes.iter().sum::<f64>() + a_remainder.iter().zip(b_remainder).map(|(a, b)| a * b).sum::<f64>()
}
