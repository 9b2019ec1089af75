//! The residual model of synchronised records: what remains of a record once the environment is projected out.

use std::ops::Range;

use stsa::signal::{Iq, Subspace};

use super::chart::cross_validate;
use super::environment::Extrapolation;
use crate::ultrasonic::error::Result;
use crate::ultrasonic::features::Echoes;
use crate::ultrasonic::numeric::*;
use crate::ultrasonic::parameters::*;

/// The baseline's envelope, from which the weights and the limits take their scale.
pub struct Scales {
    /// The inverse of each cell's local scale.
    pub weights: Vec<f64>,
    /// The running maximum of the envelope.
    pub envelope: Vec<f64>,
    /// The amplitude of the strongest arrival after the first, which may be the excitation pulse.
    pub strongest_echo: f64,
    pub noise_power: f64,
    /// The cells in which the first arrival is far stronger than that, unless they are most of the trace.
    pub dead_zone: Option<Range<usize>>,
}

/// One record's fit, a value per cell.
pub struct Fit {
    /// In units of the local scale.
    pub residual: Vec<Iq>,
    /// The residual's power over one pulse length.
    pub residual_powers: Vec<f64>,
    /// The cells outside which that power is 0.
    pub monitored: Range<usize>,
    /// The record's own power over one pulse length, without continuous tones, in the channel's unit.
    pub signal_powers: Vec<f64>,
    /// The mean power of the fitted change from the baseline's mean, in units of the local scale.
    pub explained_power: f64,
    /// The amplitude of the part that is coherent with the baseline's mean, relative to that mean.
    pub coherent_gain: f64,
    pub wideband_envelope: Vec<f64>,
    /// The noise power above the baseline's, in the channel's unit. It is 0 until the record is tracked.
    pub added_noise: f64,
}

pub struct ResidualModel {
    pub subspace: Subspace,
    /// In units of the local scale.
    mean: Vec<Iq>,
}

impl Scales {
    /// Whether an echo follows the first arrival. A single pulse does not determine a stretch.
    pub fn has_echo(&self) -> bool {
        self.strongest_echo.powi(2) > MIN_ECHO_POWER * self.noise_power
    }

    pub fn fit(records: &[&Echoes]) -> Result<Self> {
        let mean = average_rows(records.iter().map(|record| record.baseband.as_flattened()));
        let mean: &[Iq] = mean.as_chunks().0;
        let compute_medians = |term: &dyn Fn(Iq, Iq) -> f64| {
            Vec::from_fn(mean.len(), |cell| {
                compute_quantile(records.iter().map(|record| term(record.baseband[cell], mean[cell])), 0.5)
            })
        };
        let amplitudes: Vec<f64> = smooth_powers(compute_medians(&|sample, _| compute_power(sample)), 1)?
            .into_iter()
            .map(f64::sqrt)
            .collect();
        let envelope = compute_running_max(&amplitudes, PULSE_HALF_WIDTH + 2);
        // The floor, 100 dB below the peak, stands in for the noise of a baseline that has none.
        let noise_power = compute_quantile(
            smooth_powers(compute_medians(&compute_squared_distance), PULSE_HALF_WIDTH)?,
            0.25,
        )
        .max((1e-5 * find_range(&amplitudes).1).powi(2))
        .max(1e-40);
        let floor =
            compute_quantile(envelope.iter().copied(), 0.5).hypot(noise_power.sqrt() / TYPICAL_RESIDUAL);
        let weights: Vec<f64> = envelope.iter().map(|amplitude| amplitude.hypot(floor).recip()).collect();
        let strongest_echo = find_range(skip_first_arrival(&amplitudes)).1.max(noise_power.sqrt());
        let is_masked = |amplitude: &f64| *amplitude > DEAD_ZONE_RATIO * strongest_echo;
        let masked = envelope.iter().position(is_masked).zip(envelope.iter().rposition(is_masked));
        let dead_zone =
            masked.map(|(first, last)| first..last + 1).filter(|cells| cells.len() < mean.len() / 2);
        Ok(Self { weights, envelope, strongest_echo, noise_power, dead_zone })
    }
}

/// Returns `amplitudes` from the first minimum after the first pulse that reaches 1% of their peak.
fn skip_first_arrival(amplitudes: &[f64]) -> &[f64] {
    let threshold = 0.01 * find_range(amplitudes).1;
    let mut peak = 0.0_f64;
    let end = amplitudes.array_windows().position(|&[amplitude, next]| {
        peak = peak.max(amplitude);
        peak > threshold && amplitude < 0.5 * peak && next >= amplitude
    });
    &amplitudes[end.unwrap_or(0)..]
}

impl ResidualModel {
    pub fn fit(records: &[&Echoes], scales: &Scales) -> Result<Self> {
        let envelopes: Vec<&[Iq]> = records.iter().map(|record| &record.baseband[..]).collect();
        let cell_count = scales.weights.len();
        let knot_count = (cell_count / CELLS_PER_KNOT).clamp(2, MAX_KNOT_COUNT);
        let component_count =
            MAX_COMPONENT_COUNT.min(records.len() / 2).min(cell_count / CELLS_PER_COMPONENT);
        let mean = average_rows(envelopes.iter().map(|envelope| envelope.as_flattened()));
        let mean = mean.as_chunks().0.iter().zip(&scales.weights);
        Ok(Self {
            subspace: Subspace::fit(&envelopes, &scales.weights, knot_count, component_count)?,
            mean: mean.map(|(sample, weight): (&Iq, _)| sample.map(|part| part * weight)).collect(),
        })
    }

    /// Fits each of `records` with a model that was made without its block.
    pub fn hold_out(records: &[&Echoes], scales: &Scales) -> Result<Vec<Fit>> {
        let unbounded = Extrapolation { distance: 1e6, ..Extrapolation::default() };
        cross_validate(records, |others, block| {
            let model = Self::fit(&others.iter().map(|record| **record).collect::<Vec<_>>(), scales)?;
            block.iter().map(|record| model.apply(record, scales, unbounded)).collect()
        })
    }

    pub fn apply(&self, record: &Echoes, scales: &Scales, extrapolation: Extrapolation) -> Result<Fit> {
        // A component that is quadratic in the temperature grows with the square of the distance.
        let max_extrapolation = MAX_COMPONENT_EXTRAPOLATION * (1.0 + extrapolation.distance).powi(2);
        let mut parts = self.subspace.decompose(&record.baseband, record.valid.clone(), max_extrapolation)?;
        for cell in (0..self.mean.len()).filter(|cell| !record.valid.contains(cell)) {
            parts.fitted[cell] = self.mean[cell];
        }
        let signal = parts.fitted.iter().zip(&parts.residual).map(|(a, b)| [a[0] + b[0], a[1] + b[1]]);
        let signal_powers = signal
            .clone()
            .zip(&scales.weights)
            .map(|(sample, weight)| compute_power(sample) / (weight * weight));
        let overlap = compute_mean(signal.zip(&self.mean).map(|(a, b)| a[0] * b[0] + a[1] * b[1]));
        // The environment changes existing echoes, so the part of a new echo that the fit absorbs does not count.
        let compute_explained_power = |cell: usize| {
            compute_squared_distance(parts.fitted[cell], self.mean[cell])
                .min((scales.envelope[cell] * scales.weights[cell]).powi(2))
        };
        // A window that lies mostly outside the record has too few cells for the noise's limit to hold.
        let mut residual_powers =
            smooth_powers(parts.residual.iter().copied().map(compute_power), PULSE_HALF_WIDTH)?;
        let monitored = record.valid.start + 1..record.valid.end.saturating_sub(1);
        for (cell, power) in residual_powers.iter_mut().enumerate() {
            *power *= f64::from(monitored.contains(&cell));
        }
        Ok(Fit {
            residual_powers,
            monitored,
            signal_powers: smooth_powers(signal_powers, PULSE_HALF_WIDTH)?,
            explained_power: compute_mean((0..self.mean.len()).map(compute_explained_power)),
            coherent_gain: overlap
                / compute_mean(self.mean.iter().copied().map(compute_power)).max(f64::MIN_POSITIVE),
            residual: parts.residual,
            wideband_envelope: record.wideband_envelope.clone(),
            added_noise: 0.0,
        })
    }
}
