//! Stage 1: reduces one channel of a record to what the model compares.

pub mod spectrum;
mod trace;

use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use stsa::signal::{Alignment, BandFilter, Demodulator, Iq, Warper, moving_average};
use stsa::{DMarkov, Machine, StochasticMatrix};

use super::error::Result;
use super::numeric::{
    average_rows, compute_mean, compute_quantile, estimate_quantile, find_range, select_evenly, smooth_powers,
};
use super::parameters::*;
use crate::parallel::try_each;
use spectrum::Spectrum;
use trace::Trace;

/// More records or samples than these do not move a band or a partition's edges.
const MAX_FITTED_RECORD_COUNT: usize = 8;
const MAX_FITTED_SAMPLE_COUNT: usize = 8192;

/// The features of one channel of one record.
pub struct Features {
    /// The in-band log amplitude of the quarter of the trace around each gate.
    pub log_amplitudes: Vec<f64>,
    pub morph: StochasticMatrix,
    /// As from [`Spectrum::describe`].
    pub spectral_values: Vec<f64>,
    /// The fraction of the power that is stationary background.
    pub noise_fraction: f64,
    /// Present for synchronised records.
    pub echoes: Option<Echoes>,
}

/// A synchronised record on the baseline's time axis, a value per cell, in a unit that the whole channel shares.
pub struct Echoes {
    pub baseband: Vec<Iq>,
    /// The cells that the record covers, away from its ends.
    pub valid: Range<usize>,
    /// The RMS over one pulse length, at all frequencies.
    pub wideband_envelope: Vec<f64>,
    /// The delay of the strongest pulse, in cells.
    pub shift: f64,
    pub stretch: f64,
}

struct Synchroniser {
    demodulator: Demodulator,
    warper: Warper,
    /// The logarithm of the unit of [`Echoes`].
    log_unit: f64,
    /// The largest magnitude of a sample in a typical record, in that unit.
    peak: f64,
}

pub struct Extractor {
    /// For the amplitude of the whole record, which synchronised records need only for limits from labels.
    filter: Option<BandFilter>,
    pub machine: Machine,
    dither: Vec<f64>,
    /// Present when the records are partly random, or steady and not pulsed.
    pub spectrum: Option<Spectrum>,
    synchroniser: Option<Synchroniser>,
}

impl Extractor {
    /// Fits to at least one record. All have one length and finite samples.
    pub fn fit(records: &[&[f64]], options: DMarkov, uses_labels: bool) -> Result<Self> {
        let traces: Vec<Trace> = records.iter().map(|record| Trace::normalise(record)).collect();
        let levelled = try_each(&traces, Trace::remove_wander)?;
        let filter = BandFilter::fit(&levelled)?;
        let filtered = try_each(&levelled, |trace| filter.apply(&trace.samples))?;
        let (correlation, typical_index) = find_median_correlation(&filtered, filter.period())?;
        let gate_powers: Vec<_> = filtered.iter().map(|samples| compute_gate_powers(samples, 0.0)).collect();
        let (weakest, strongest) = find_range(&average_rows(gate_powers.iter().map(Vec::as_slice)));
        let is_steady = STEADY_AMPLITUDE_RATIO.powi(2) * weakest > strongest;
        let is_synchronised =
            correlation > if is_steady { DETERMINISTIC_CORRELATION } else { SYNCHRONISED_CORRELATION };
        let has_spectrum = is_steady || correlation < DETERMINISTIC_CORRELATION;

        let (length, mut rng) = (records[0].len(), Pcg64Mcg::seed_from_u64(0));
        let dither_range = DITHER_LEVEL * (12.0 / length as f64).sqrt();
        let dither = Vec::from_fn(length, |_| dither_range * (rng.random::<f64>() - 0.5));
        let fitted_count = MAX_FITTED_SAMPLE_COUNT.div_ceil(length).min(MAX_FITTED_RECORD_COUNT);
        let dithered: Vec<_> =
            select_evenly(records.len(), fitted_count).map(|index| levelled[index].add(&dither)).collect();
        Ok(Self {
            filter: (uses_labels || !is_synchronised).then_some(filter),
            machine: options.fit_windows(&dithered)?,
            dither,
            spectrum: has_spectrum.then(|| Spectrum::fit(&traces)).transpose()?,
            synchroniser: is_synchronised
                .then(|| Synchroniser::fit(&traces, &levelled, typical_index))
                .transpose()?,
        })
    }

    /// Whether the baseline neither repeats nor has a coloured spectrum, as from a disconnected transducer.
    pub fn is_white_noise(&self) -> bool {
        self.synchroniser.is_none() && self.spectrum.as_ref().is_some_and(|spectrum| spectrum.is_white)
    }

    /// Returns the largest magnitude of a sample in a typical synchronised record, in the unit of [`Echoes`].
    pub fn get_peak(&self) -> f64 {
        self.synchroniser.as_ref().map_or(1.0, |synchroniser| synchroniser.peak)
    }

    pub fn extract(&self, record: &[f64]) -> Result<Features> {
        let trace = Trace::normalise(record);
        let levelled = trace.remove_wander()?;
        let (spectral_values, mut noise_fraction) =
            self.spectrum.as_ref().map_or(Ok((Vec::new(), 0.0)), |spectrum| spectrum.describe(&trace))?;
        let (mut echoes, mut gate_shift) = (None, 0.0);
        if let Some(Synchroniser { demodulator, warper, log_unit, .. }) = &self.synchroniser {
            let warped = warper.align(&trace.demodulate(demodulator, *log_unit)?)?;
            let (hop, scale) = (demodulator.hop(), levelled.compute_scale(*log_unit));
            let (shift, stretch, length) = (warped.shift * hop, warped.stretch, record.len() as f64);
            // Damage can move the best alignment a little, which must not change the amplitude of a quarter.
            let delay = shift + 0.5 * stretch * length;
            gate_shift = if delay.abs() > MIN_TRIGGER_SLIP * length { delay } else { 0.0 };
            let squares: Vec<f64> = levelled.samples.iter().map(|sample| sample * sample).collect();
            let powers = moving_average(&squares, (hop * PULSE_HALF_WIDTH as f64) as usize)?;
            let powers = Vec::from_fn(warped.samples.len(), |cell| {
                powers[((shift + cell as f64 * hop * (1.0 + stretch)) as usize).min(record.len() - 1)]
                    .max(0.0)
            });
            noise_fraction = estimate_quantile(powers.len(), 0.1, |cell| powers[cell]) * length;
            echoes = Some(Echoes {
                baseband: warped.samples,
                valid: warped.valid,
                wideband_envelope: powers.iter().map(|power| scale * power.sqrt()).collect(),
                shift: warped.shift + stretch * warper.anchor() as f64,
                stretch,
            });
        }
        let filtered = self.filter.as_ref().map(|filter| filter.apply(&levelled.samples)).transpose()?;
        let gate_powers = compute_gate_powers(filtered.as_ref().unwrap_or(&levelled.samples), gate_shift);
        // A quarter 60 dB below the strongest gate is silent, and its logarithm would only magnify rounding.
        let floor = (1e-6 * find_range(&gate_powers).1).max(f64::MIN_POSITIVE);
        let quarter_powers = smooth_powers(gate_powers.iter().copied(), gate_powers.len() / 8)?;
        Ok(Features {
            log_amplitudes: quarter_powers
                .iter()
                .map(|power| levelled.log_scale + 0.5 * (power + floor).ln())
                .collect(),
            morph: self.machine.features(&levelled.add(&self.dither))?.morph,
            spectral_values,
            noise_fraction,
            echoes,
        })
    }
}

impl Synchroniser {
    /// The template is the mean of some records after they are aligned to the one at `typical_index`.
    fn fit(traces: &[Trace], levelled: &[Trace], typical_index: usize) -> Result<Self> {
        let indices: Vec<usize> = select_evenly(traces.len(), MAX_FITTED_RECORD_COUNT).collect();
        let demodulator =
            Demodulator::fit(&indices.iter().map(|&index| levelled[index].as_ref()).collect::<Vec<_>>())?;
        let log_unit = traces[typical_index].log_scale;
        let demodulate = |index: usize| traces[index].demodulate(&demodulator, log_unit);
        let first_warper = Warper::new(&demodulate(typical_index)?, demodulator.phase_step(), MAX_STRETCH)?;
        let aligned = indices.iter().map(|&index| Ok(first_warper.align(&demodulate(index)?)?.samples));
        let aligned = aligned.collect::<Result<Vec<_>>>()?;
        let template = average_rows(aligned.iter().map(|samples| samples.as_flattened()));
        let warper = Warper::new(template.as_chunks().0, demodulator.phase_step(), MAX_STRETCH)?;
        let peaks = indices.iter().map(|&index| {
            let (low, high) = find_range(&levelled[index].samples);
            levelled[index].compute_scale(log_unit) * high.max(-low)
        });
        Ok(Self { demodulator, warper, log_unit, peak: compute_quantile(peaks, 0.5).max(f64::MIN_POSITIVE) })
    }
}

/// Returns the number of gates in a trace of `length` samples: 20, or fewer if it is short.
fn count_gates(length: usize) -> usize {
    (length / MIN_RECORD_LENGTH).clamp(1, 20)
}

/// Returns the mean power in each gate, after the gates are moved by `shift` samples.
fn compute_gate_powers(samples: &[f64], shift: f64) -> Vec<f64> {
    let (length, count) = (samples.len(), count_gates(samples.len()));
    let locate = |gate: usize| (((gate * length / count) as f64 + shift).round() as usize).min(length);
    let compute_power =
        |range: Range<usize>| compute_mean(samples[range].iter().map(|sample| sample * sample));
    Vec::from_fn(count, |gate| compute_power(locate(gate)..locate(gate + 1)))
}

/// Returns the median correlation between consecutive records, and the index of a record that reaches it.
fn find_median_correlation(records: &[Vec<f64>], period: f64) -> Result<(f64, usize)> {
    let alignment =
        Alignment::new(period).gates(count_gates(records[0].len())).max_stretch(MAX_STRETCH / 2.0);
    let pairs = try_each(&Vec::from_iter(select_evenly(records.len() - 1, 7)), |&index| {
        alignment
            .fit(&records[index])?
            .correlation(&records[index + 1])
            .map(|correlation| (correlation, index))
    })?;
    let median = compute_quantile(pairs.iter().map(|pair| pair.0), 0.5);
    // The margin keeps rounding from choosing between equally good records.
    Ok(pairs.iter().find(|pair| pair.0 >= median - 1e-9).map_or((1.0, 0), |pair| (median, pair.1)))
}
