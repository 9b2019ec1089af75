//! Power by frequency, and its peaks.

use std::f64::consts::PI;
use std::ops::Range;

use super::{compute_energy, plan_padded_fft};
use crate::error::{Result, check_all_finite, check_length, check_min_count, require};
use crate::fft::FftPlan;

const MAX_LENGTH: usize = 1 << 30;

/// The power spectrum of windows of one length.
///
/// ```
/// use stsa::signal::{Periodogram, peaks};
///
/// let chord: Vec<f64> = (0..256).map(|t| f64::from(t) * std::f64::consts::TAU).map(|t| (t / 8.0).sin() + 2.0 * (t / 4.0).sin()).collect();
/// let periodogram = Periodogram::new(chord.len())?;
/// let found = peaks(&periodogram.power(&chord)?, 3.0)?;
/// assert_eq!([0, 1].map(|rank| periodogram.frequency(found[rank].bin)), [0.25, 0.125]);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Periodogram {
    plan: FftPlan,
    taper: Vec<f64>,
}

impl Periodogram {
    /// For windows of `length` samples. Their outer eighths are tapered by a cosine (a Tukey window), which
    /// limits spectral leakage, and they are zero-padded to an efficient FFT size.
    ///
    /// # Errors
    /// Unless the length is from 2 to 2³⁰.
    pub fn new(length: usize) -> Result<Self> {
        check_min_count("samples", 2, length)?;
        require(length <= MAX_LENGTH, "the length", length as f64, "at most 2^30")?;
        let edge =
            |index: usize| ((index.min(length - 1 - index) as f64 + 0.5) * 8.0 / length as f64).min(1.0);
        let taper = (0..length).map(|index| (0.5 * PI * edge(index)).sin().powi(2)).collect();
        Ok(Self { plan: plan_padded_fft(length), taper })
    }

    /// The frequency of a bin, in cycles per sample.
    pub fn frequency(&self, bin: usize) -> f64 {
        bin as f64 / self.plan.size() as f64
    }

    /// The squared size of the tapered window's transform, in each bin from 0 to half a cycle per sample.
    ///
    /// # Errors
    /// When the window has another length, or a sample is not finite.
    pub fn power(&self, window: &[f64]) -> Result<Vec<f64>> {
        check_length("samples", self.taper.len(), window.len())?;
        compute_energy(window)?;
        let tapered: Vec<f64> =
            window.iter().zip(&self.taper).map(|(sample, taper)| sample * taper).collect();
        Ok(self.plan.create_workspace().spectrum(0, &tapered).iter().map(|bin| bin.norm_sqr()).collect())
    }
}

/// A peak of a spectrum, from [`peaks`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Peak {
    /// Its highest bin.
    pub bin: usize,
    /// From the valley before it to the one after, or to the end if no other peak begins.
    pub bins: Range<usize>,
}

/// The peaks that are over `prominence` times as high as the valleys on both sides, the highest first.
///
/// # Errors
/// When a power is negative or not finite, or `prominence` is below 1.
pub fn peaks(power: &[f64], prominence: f64) -> Result<Vec<Peak>> {
    check_all_finite(power.iter().copied())?;
    let min_power = power.iter().copied().fold(0.0, f64::min);
    require(min_power == 0.0, "a power", min_power, "0 or more, and not in decibels")?;
    require(prominence >= 1.0, "the prominence", prominence, "at least 1")?;
    let mut peaks: Vec<Peak> = Vec::new();
    let (mut valley, mut top, mut rising) = (0, 0, false);
    for (bin, &bin_power) in power.iter().enumerate() {
        if rising && bin_power > power[top] {
            top = bin;
        } else if rising && bin_power * prominence < power[top] {
            peaks.push(Peak { bin: top, bins: valley..power.len() });
            (valley, rising) = (bin, false);
        } else if !rising && bin_power < power[valley] {
            valley = bin;
        } else if !rising && bin_power > prominence * power[valley] {
            if let Some(last) = peaks.last_mut() {
                last.bins.end = valley;
            }
            (top, rising) = (bin, true);
        }
    }
    peaks.sort_by(|a, b| power[b.bin].total_cmp(&power[a.bin]));
    Ok(peaks)
}
