//! Complex demodulation of pulses.

use std::f64::consts::TAU;
use std::sync::Arc;

use rustfft::{Fft, FftPlanner};

use super::complex::{Complex64, Iq, find_max_index, select_quantile, to_iq};
use super::{compute_energy, moving_average, plan_padded_fft};
use crate::error::{Result, check_length, check_min_count, require};
use crate::fft::FftPlan;

const MIN_WINDOW_LENGTH: usize = 32;
/// The filter's standard deviation in frequency over that of the pulse's power spectrum.
const BANDWIDTH_RATIO: f64 = 2.2;
/// The baseband's sample rate, in standard deviations of the filter.
const SAMPLES_PER_BANDWIDTH: f64 = 8.0;
/// While the band is estimated, pulses are compressed to this multiple of the median power.
const COMPRESSION_KNEE: f64 = 30.0;
/// The band extends to this fraction of the spectrum's peak (-10 dB).
const BAND_EDGE: f64 = 0.1;

/// Converts windows of pulses to their complex envelope, at about five samples per pulse.
///
/// The filter is log-Gabor, so that a strong pulse hardly rings into its neighbours. Its band is that of the
/// typical pulse, not of the strongest.
#[derive(Clone)]
pub struct Demodulator {
    window_length: usize,
    forward: FftPlan,
    inverse: Arc<dyn Fft<f64>>,
    carrier_bin: usize,
    first_bin: usize,
    /// The gain of each bin from `first_bin` on.
    response: Vec<f64>,
}

impl std::fmt::Debug for Demodulator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Demodulator").field("carrier", &self.carrier()).field("hop", &self.hop()).finish()
    }
}

impl Demodulator {
    /// Estimates the carrier and the bandwidth of `windows`, which must have one length and no offset or trend.
    ///
    /// # Errors
    /// When there is no window, they are shorter than 32 or differ in length, or a sample is not finite.
    pub fn fit(windows: &[&[f64]]) -> Result<Self> {
        check_min_count("windows", 1, windows.len())?;
        let window_length = windows[0].len();
        check_min_count("samples", MIN_WINDOW_LENGTH, window_length)?;
        let (carrier, spread) = estimate_band(&compute_compressed_spectrum(windows)?)?;
        let bandwidth = (BANDWIDTH_RATIO * spread).min(0.4 * carrier).max(3.0 / window_length as f64);
        Self::new(window_length, carrier.max(bandwidth), bandwidth)
    }

    /// Returns a demodulator for windows of `window_length` samples. The `carrier` and the filter's standard
    /// deviation, `bandwidth`, are in cycles per sample.
    ///
    /// # Errors
    /// Unless `window_length` is from 32 to 2^30 and `2 / window_length <= bandwidth <= carrier <= 0.5`.
    pub fn new(window_length: usize, carrier: f64, bandwidth: f64) -> Result<Self> {
        check_min_count("samples", MIN_WINDOW_LENGTH, window_length)?;
        require(window_length <= 1 << 30, "window_length", window_length as f64, "at most 2^30")?;
        require(carrier <= 0.5, "carrier", carrier, "at most 0.5")?;
        let is_valid = (2.0 / window_length as f64..=carrier).contains(&bandwidth);
        require(is_valid, "bandwidth", bandwidth, "from 2 / window_length to the carrier")?;
        let forward = plan_padded_fft(window_length + bandwidth.recip() as usize);
        let size = forward.size() as f64;
        let output_size = round_up_to_fast_size((SAMPLES_PER_BANDWIDTH * bandwidth * size) as usize);
        let (carrier_bin, half_size) = ((carrier * size).round() as usize, output_size / 2);
        let bins = (carrier_bin + 1).saturating_sub(half_size).max(1)
            ..(carrier_bin + half_size).min(forward.size() / 2);
        let compute_gain = |bin: usize| {
            let deviation = (bin as f64 / carrier_bin as f64).ln() * carrier / bandwidth;
            let taper = 1.0 - (bin.abs_diff(carrier_bin) as f64 / half_size as f64).powi(6);
            2.0 / size * (-0.5 * deviation * deviation).exp() * taper * taper
        };
        Ok(Self {
            window_length,
            inverse: FftPlanner::new().plan_fft_inverse(output_size),
            carrier_bin,
            first_bin: bins.start,
            response: bins.map(compute_gain).collect(),
            forward,
        })
    }

    /// The carrier frequency, in cycles per input sample.
    pub fn carrier(&self) -> f64 {
        self.carrier_bin as f64 / self.forward.size() as f64
    }

    /// The number of input samples per output sample.
    pub fn hop(&self) -> f64 {
        self.forward.size() as f64 / self.inverse.len() as f64
    }

    /// The carrier's phase advance per output sample, in radians.
    pub fn phase_step(&self) -> f64 {
        TAU * self.carrier() * self.hop()
    }

    /// Returns the complex envelope of `window`. A sinusoid at the carrier gives its amplitude and phase.
    ///
    /// # Errors
    /// When `window` has another length than the demodulator's, or a sample is not finite.
    pub fn apply(&self, window: &[f64]) -> Result<Vec<Iq>> {
        check_length("samples", self.window_length, window.len())?;
        compute_energy(window)?;
        // A straight line from the last sample to the first leaves no step in the periodic extension.
        let (first, last) = (window[0], window[window.len() - 1]);
        let padding = self.forward.size() - window.len();
        let ramp = (1..=padding).map(|index| last + (first - last) * index as f64 / (padding + 1) as f64);
        let mut padded = Vec::with_capacity(self.forward.size());
        padded.extend_from_slice(window);
        padded.extend(ramp);
        let mut workspace = self.forward.create_workspace();
        let spectrum = workspace.spectrum(0, &padded);

        let mut baseband = vec![Complex64::ZERO; self.inverse.len()];
        for (bin, gain) in (self.first_bin..).zip(&self.response) {
            let index =
                bin.checked_sub(self.carrier_bin).unwrap_or_else(|| bin + baseband.len() - self.carrier_bin);
            baseband[index] = spectrum[bin] * gain;
        }
        self.inverse.process(&mut baseband);
        Ok(to_iq(&baseband[..(window.len() as f64 / self.hop()) as usize]))
    }
}

/// Returns the least size of at least `size` that is a power of two times a small odd number.
fn round_up_to_fast_size(size: usize) -> usize {
    let sizes = [1, 3, 5, 7, 9, 15].map(|odd| odd * size.div_ceil(odd).next_power_of_two());
    sizes.into_iter().fold(usize::MAX, usize::min)
}

/// Returns the summed power spectrum of `windows` after their strong pulses are compressed.
fn compute_compressed_spectrum(windows: &[&[f64]]) -> Result<Vec<f64>> {
    let length = windows[0].len();
    let plan = plan_padded_fft(length);
    let mut spectrum = vec![0.0; plan.size() / 2 + 1];
    for (index, window) in windows.iter().enumerate() {
        check_length("samples", length, window.len())
            .and(compute_energy(window))
            .map_err(|error| error.in_window(index))?;
        let squares: Vec<f64> = window.iter().map(|sample| sample * sample).collect();
        let half_width = (length / 40).max(8);
        let powers = moving_average(&moving_average(&squares, half_width)?, half_width)?;
        let knee = (COMPRESSION_KNEE * select_quantile(&powers, 0.5))
            .max(1e-6 * powers[find_max_index(&powers)])
            .max(f64::MIN_POSITIVE);
        let compressed: Vec<f64> = window
            .iter()
            .zip(powers)
            .map(|(sample, power)| sample / (power.max(0.0) + knee).sqrt())
            .collect();
        let mut workspace = plan.create_workspace();
        spectrum
            .iter_mut()
            .zip(workspace.spectrum(0, &compressed))
            .for_each(|(sum, bin)| *sum += bin.norm_sqr());
    }
    Ok(spectrum)
}

/// Returns the mean and the standard deviation of the spectrum's main lobe, in cycles per sample.
fn estimate_band(spectrum: &[f64]) -> Result<(f64, f64)> {
    let smooth =
        |values: &[f64], half_width| moving_average(&moving_average(values, half_width)?, half_width);
    // The weight prefers a pulse to hum.
    let find_peak = |powers: &[f64]| {
        find_max_index(&Vec::from_fn(powers.len(), |bin| powers[bin] * (bin as f64).sqrt())).max(1)
    };
    let mut powers = smooth(spectrum, 3)?;
    let noise_floor = 2.0 * select_quantile(&powers, 0.5);
    powers.iter_mut().for_each(|power| *power = (*power - noise_floor).max(0.0));
    // Smoothing in proportion to the frequency removes the comb that several echoes make.
    let powers = smooth(&powers, find_peak(&powers) / 16)?;
    let peak = find_peak(&powers);
    let size = 2.0 * (spectrum.len() - 1) as f64;
    if powers[peak] <= 0.0 {
        return Ok((0.25, 0.25));
    }
    let is_outside = |bin: &usize| powers[*bin] <= BAND_EDGE * powers[peak];
    let lobe = (1..peak).rfind(is_outside).unwrap_or(0) + 1
        ..(peak..powers.len()).find(is_outside).unwrap_or(powers.len());
    let sum = |term: &dyn Fn(f64) -> f64| lobe.clone().map(|bin| powers[bin] * term(bin as f64)).sum::<f64>();
    let total = sum(&|_| 1.0);
    let mean = sum(&|bin| bin) / total;
    Ok(((mean / size).min(0.5), (sum(&|bin| (bin - mean).powi(2)) / total).sqrt() / size))
}
