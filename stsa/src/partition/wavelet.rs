//! The continuous wavelet transform, and the scale series of Rajagopalan and Ray (2006).

use std::f64::consts::{FRAC_PI_2, PI};

use fearless_simd::{f64x8, prelude::*};

use crate::error::{Result, check_min_count, require};
use crate::sample::{Sample, check_finite, to_f64_slice};
use crate::simd::dispatch_simd;

const MAX_SCALE_COUNT: usize = 256;
const MAX_SCALE: f64 = 4096.0;
/// The coefficients computed together, in enough independent vectors to hide the latency of an addition.
const TILE_LENGTH: usize = 32;

/// A real mother wavelet, normalised as in PyWavelets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Wavelet {
    /// The first derivative of a Gaussian, `gaus1`. It responds most to a period of about 5 scales.
    GaussianDerivative,
    /// The negated second derivative of a Gaussian, `mexh`. It responds most to a period of about 4 scales.
    MexicanHat,
    /// `exp(-t² / 2) cos(5t)`, `morl`. It responds most to a period of about 1.25 scales.
    Morlet,
}

impl Wavelet {
    fn evaluate(self, t: f64) -> f64 {
        match self {
            Self::GaussianDerivative => -2.0 * t * (-t * t).exp() / FRAC_PI_2.sqrt().sqrt(),
            Self::MexicanHat => 2.0 * (1.0 - t * t) * (-0.5 * t * t).exp() / (3.0 * PI.sqrt()).sqrt(),
            Self::Morlet => (-0.5 * t * t).exp() * (5.0 * t).cos(),
        }
    }

    /// Returns the filter at `scale`: the integral of the dilated wavelet over each sample, by Simpson's rule.
    fn compute_taps(self, scale: f64) -> Vec<f64> {
        const STEPS_PER_UNIT: f64 = 256.0;
        let half_support = if self == Self::GaussianDerivative { 5.0 } else { 8.0 };
        let panel_count = (0.5 * STEPS_PER_UNIT / scale).ceil() as usize;
        let step = 0.5 / (scale * panel_count as f64);
        Vec::from_fn((2.0 * half_support * scale) as usize, |tap| {
            let sample = |node: usize| self.evaluate(tap as f64 / scale - half_support + node as f64 * step);
            let integrate_panel =
                |panel: usize| sample(2 * panel) + 4.0 * sample(2 * panel + 1) + sample(2 * panel + 2);
            (0..panel_count).map(integrate_panel).sum::<f64>() * step / 3.0 * scale.sqrt()
        })
    }
}

/// A continuous wavelet transform at chosen scales, for [`DMarkov::fit_wavelet`](crate::DMarkov::fit_wavelet).
///
/// A window is padded with zeros and convolved directly, with up to 16 taps for each unit of scale.
///
/// ```
/// use stsa::{Wavelet, WaveletTransform};
///
/// let transform = WaveletTransform::new(Wavelet::MexicanHat, &[2.0, 4.0])?;
/// let mut pulse = [0.0; 100];
/// pulse[50] = 1.0;
/// let coefficients = transform.coefficients(&pulse)?;
/// assert!(coefficients[1][50] > 0.4 && coefficients[1][10] == 0.0);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unvalidated"))]
pub struct WaveletTransform {
    wavelet: Wavelet,
    scales: Vec<f64>,
    #[cfg_attr(feature = "serde", serde(skip))]
    filters: Vec<Vec<f64>>,
}

impl WaveletTransform {
    /// For 1 to 256 ascending `scales`, each from 1 to 4,096 samples.
    ///
    /// # Errors
    /// When the scales are not as described.
    pub fn new(wavelet: Wavelet, scales: &[f64]) -> Result<Self> {
        let count = scales.len();
        require((1..=MAX_SCALE_COUNT).contains(&count), "the number of scales", count as f64, "1 to 256")?;
        scales.iter().try_for_each(|&scale| {
            require((1.0..=MAX_SCALE).contains(&scale), "a scale", scale, "1 to 4096")
        })?;
        scales
            .array_windows()
            .try_for_each(|&[low, high]| require(low < high, "a scale", high, "ascending scales"))?;
        let filters = scales.iter().map(|&scale| wavelet.compute_taps(scale)).collect();
        Ok(Self { wavelet, scales: scales.to_vec(), filters })
    }

    /// The mother wavelet.
    pub fn wavelet(&self) -> Wavelet {
        self.wavelet
    }

    /// The scales, in samples.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The coefficients of `window`: a row for each scale, with a value for each sample.
    ///
    /// # Errors
    /// When there is no sample, one is not finite, or a coefficient overflows.
    pub fn coefficients<T: Sample>(&self, window: &[T]) -> Result<Vec<Vec<f64>>> {
        self.compute_coefficients(&to_f64_slice(window), 0.0)
    }

    /// The coefficients of `window` less its mean, as one sequence. The scales ascend at even samples and descend at
    /// odd ones, so that adjacent values are always close in both time and scale.
    ///
    /// # Errors
    /// As [`WaveletTransform::coefficients`].
    pub fn scale_series<T: Sample>(&self, window: &[T]) -> Result<Vec<f64>> {
        self.compute_scale_series(&to_f64_slice(window))
    }

    fn compute_scale_series(&self, window: &[f64]) -> Result<Vec<f64>> {
        let mean = crate::partition::moments::Moments::from_samples(window)?.mean;
        let rows = self.compute_coefficients(window, mean)?;
        let mut series = vec![0.0; window.len() * rows.len()];
        for (index, column) in series.chunks_exact_mut(rows.len()).enumerate() {
            column.iter_mut().zip(&rows).for_each(|(value, row)| *value = row[index]);
            if index % 2 == 1 {
                column.reverse();
            }
        }
        Ok(series)
    }

    fn compute_coefficients(&self, window: &[f64], offset: f64) -> Result<Vec<Vec<f64>>> {
        check_min_count("samples", 1, window.len())?;
        check_finite(window)?;
        let margin = self.filters.last().map_or(0, Vec::len) / 2;
        let mut padded = Vec::with_capacity(window.len() + 2 * margin + TILE_LENGTH);
        padded.resize(margin, 0.0);
        padded.extend(window.iter().map(|value| value - offset));
        padded.resize(window.len() + 2 * margin + TILE_LENGTH, 0.0);
        let compute_row = |taps: &Vec<f64>| {
            let row = dispatch_simd!(simd => correlate(simd, &padded[margin - taps.len() / 2..], taps, window.len()));
            let expected = "a finite number: the samples are too large";
            require(check_finite(&row).is_ok(), "a wavelet coefficient", f64::INFINITY, expected)
                .map(|()| row)
        };
        self.filters.iter().map(compute_row).collect()
    }
}

/// Returns the dot product of `taps` with `padded[index..]` for each index below `length`.
#[inline(always)]
fn correlate<S: Simd>(simd: S, padded: &[f64], taps: &[f64], length: usize) -> Vec<f64> {
    let mut row = Vec::with_capacity(length.next_multiple_of(TILE_LENGTH));
    for start in (0..length).step_by(TILE_LENGTH) {
        let mut sums = [f64x8::splat(simd, 0.0); TILE_LENGTH / 8];
        for (&tap, samples) in taps.iter().zip(padded[start..].array_windows::<TILE_LENGTH>()) {
            for (sum, lanes) in sums.iter_mut().zip(samples.as_chunks::<8>().0) {
                *sum += f64x8::from_slice(simd, lanes) * tap;
            }
        }
        for sum in sums {
            row.extend(sum.to_array());
        }
    }
    row.truncate(length);
    row
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unvalidated {
    wavelet: Wavelet,
    scales: Vec<f64>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unvalidated> for WaveletTransform {
    type Error = crate::Error;

    fn try_from(Unvalidated { wavelet, scales }: Unvalidated) -> Result<Self> {
        Self::new(wavelet, &scales)
    }
}
