//! Resonances and band powers, for records that do not repeat sample by sample.

use std::ops::Range;

use stsa::signal::{Peak, Periodogram, peaks};

use super::trace::Trace;
use crate::parallel::try_each;
use crate::ultrasonic::error::Result;
use crate::ultrasonic::numeric::{average_rows, compute_mean, find_range, smooth_powers};
use crate::ultrasonic::parameters::{RESONANCE_PROMINENCE, WHITE_POWER_RATIO};

const MAX_RESONANCE_COUNT: usize = 8;
const MAX_BAND_COUNT: usize = 16;
/// The fewest bins whose total power is roughly log-normal.
const MIN_BIN_COUNT: usize = 8;
/// Power this far below the total (-60 dB) is leakage and rounding.
const DYNAMIC_RANGE: f64 = 1e-6;

pub struct Spectrum {
    periodogram: Periodogram,
    /// The bins around each of the baseline's resonances.
    pub resonances: Vec<Range<usize>>,
    pub bands: Vec<Range<usize>>,
    /// The baseline's mean fraction of the power in each bin.
    fractions: Vec<f64>,
    pub is_white: bool,
}

impl Spectrum {
    pub(super) fn fit(baseline: &[Trace]) -> Result<Self> {
        let periodogram = Periodogram::new(baseline[0].samples.len())?;
        let spectra = try_each(baseline, |trace| compute_power_fractions(&periodogram, trace))?;
        let fractions = average_rows(spectra.iter().map(Vec::as_slice));
        let bin_count = fractions.len();
        let count = (bin_count / MIN_BIN_COUNT).clamp(1, MAX_BAND_COUNT);
        let bands = Vec::from_fn(count, |band| band * bin_count / count..(band + 1) * bin_count / count);
        let smoothed = smooth_powers(fractions.iter().copied(), (MIN_BIN_COUNT / 2).max(bin_count / 512))?;
        let peaks = peaks(&smoothed, RESONANCE_PROMINENCE)?;
        let levels = Vec::from_fn(count, |band| compute_mean(fractions[bands[band].clone()].iter().copied()));
        let (weakest, strongest) = find_range(&levels);
        // A resonance extends to its valleys, but by no more than a third of its frequency.
        let select_bins = |Peak { bin, bins, .. }: &Peak| {
            let half_width = (bin / 3).max(MIN_BIN_COUNT);
            bins.start.max(bin.saturating_sub(half_width))..bins.end.min(bin + half_width + 1)
        };
        Ok(Self {
            periodogram,
            resonances: peaks.iter().take(MAX_RESONANCE_COUNT).map(select_bins).collect(),
            bands,
            fractions,
            is_white: peaks.is_empty() && strongest < WHITE_POWER_RATIO * weakest,
        })
    }

    /// Converts `bins` to cycles per sample.
    pub fn to_frequencies(&self, bins: &Range<usize>) -> Range<f64> {
        self.periodogram.frequency(bins.start).min(0.5)..self.periodogram.frequency(bins.end).min(0.5)
    }

    /// Returns the logarithms of each resonance's centroid and then of each band's fraction of the power, and the
    /// fraction that white noise at the level of the weakest band would have.
    pub(super) fn describe(&self, trace: &Trace) -> Result<(Vec<f64>, f64)> {
        let fractions = compute_power_fractions(&self.periodogram, trace)?;
        let sum = |bins: &Range<usize>| fractions[bins.clone()].iter().sum::<f64>();
        let compute_centroid = |bins: &Range<usize>| {
            bins.clone().map(|bin| (bin as f64 + 0.5) * fractions[bin]).sum::<f64>() / sum(bins)
        };
        let band_fractions: Vec<f64> = self.bands.iter().map(sum).collect();
        let noise_fraction = find_range(&band_fractions).0 * self.bands.len() as f64;
        Ok((
            self.resonances.iter().map(compute_centroid).chain(band_fractions).map(f64::ln).collect(),
            noise_fraction,
        ))
    }

    /// Returns the change of the log power in `band` per unit of relative shift of all frequencies.
    pub fn compute_slope(&self, band: &Range<usize>) -> f64 {
        const SHIFT: f64 = 0.02;
        let compute_log_power = |factor: f64| {
            let end = ((band.end as f64 * factor).round() as usize).min(self.fractions.len());
            self.fractions[((band.start as f64 * factor).round() as usize).min(end - 1)..end]
                .iter()
                .sum::<f64>()
                .ln()
        };
        let compute_change = |factor| (compute_log_power(factor) - compute_log_power(1.0)).abs();
        compute_change(1.0 + SHIFT).max(compute_change(1.0 - SHIFT)) / SHIFT
    }

    /// Returns the baseline's power density in `bins`, relative to its mean over all bins.
    pub fn compute_density(&self, bins: &Range<usize>) -> f64 {
        compute_mean(self.fractions[bins.clone()].iter().copied()) * self.fractions.len() as f64
    }
}

fn compute_power_fractions(periodogram: &Periodogram, trace: &Trace) -> Result<Vec<f64>> {
    let powers = periodogram.power(&trace.samples)?;
    let count = powers.len() as f64;
    let factor = (compute_mean(powers.iter().copied()) * count).max(f64::MIN_POSITIVE).recip();
    Ok(powers.into_iter().map(|power| power * factor + DYNAMIC_RANGE / count).collect())
}
