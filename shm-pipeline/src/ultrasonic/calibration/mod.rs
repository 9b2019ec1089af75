//! Stage 2: sets limits on a specimen's healthy records, and turns each later record into evidence.

mod channel;
mod chart;
mod echo_limits;
mod environment;
mod residual;
mod whole_record;

use std::iter::repeat;

use stsa::StochasticMatrix;

use super::error::Result;
use super::evidence::{Cause, Evidence, Feature, Reading, Scale};
use super::numeric::{compute_mean, compute_quantile, resample, select_evenly};
use super::options::Settings;
use super::parameters::*;
use super::screening::ScreenedRecord;
use crate::parallel::{each, try_each};
use channel::{Channel, ChannelEvidence, Measurement};
pub use echo_limits::ChannelMemory;

/// Channel records that are measured in one parallel batch, which bounds the memory.
const BATCH_SIZE: usize = 256;

pub struct Baseline {
    /// `None` for a channel that has too few usable records, or only noise beside channels with a signal.
    channels: Vec<Option<Channel>>,
    length: usize,
    /// The number of cells in the profiles that the channels share.
    cell_count: usize,
}

impl Baseline {
    /// Fits each channel that has `min_count` usable records, and returns the evidence on each record from the
    /// others. `records` must not be empty. Raw readings are meaningful only with `uses_labels`.
    pub fn fit(
        records: &[ScreenedRecord],
        length: usize,
        settings: &Settings,
        min_count: usize,
        uses_labels: bool,
    ) -> Result<(Self, Vec<Option<Evidence>>)> {
        let channel_count = records[0].channel_count();
        let fitted_indices: Vec<usize> = select_evenly(records.len(), MAX_BASELINE).collect();
        let mut fitted = try_each(&Vec::from_iter(0..channel_count), |&channel| {
            let usable = fitted_indices
                .iter()
                .filter_map(|&index| Some((index, records[index].get_samples(channel)?)));
            let (indices, samples): (Vec<usize>, Vec<&[f64]>) = usable.unzip();
            let temperatures: Vec<_> = indices.iter().map(|&index| records[index].temperature).collect();
            let fitted = (samples.len() >= min_count)
                .then(|| Channel::fit(&samples, &temperatures, settings, channel_count, uses_labels));
            fitted.transpose().map(|fitted| {
                fitted.map(|(channel, held_out)| (channel, indices.into_iter().zip(held_out).peekable()))
            })
        })?;
        if fitted.iter().flatten().any(|(channel, _)| !channel.extractor.is_white_noise()) {
            fitted
                .iter_mut()
                .for_each(|slot| drop(slot.take_if(|(channel, _)| channel.extractor.is_white_noise())));
        }
        let (channels, mut held_out): (Vec<_>, Vec<_>) = fitted.into_iter().map(Option::unzip).unzip();
        let cell_counts = channels
            .iter()
            .flatten()
            .filter_map(|channel| Some(channel.echo_limits.as_ref()?.scales.weights.len()));
        let baseline = Self { cell_count: cell_counts.max().unwrap_or(0), channels, length };

        let (mut memories, mut evidence) = (Vec::new(), Vec::new());
        for batch in Vec::from_iter(0..records.len()).chunks(BATCH_SIZE.div_ceil(channel_count)) {
            let mut measurements = Vec::new();
            for (&index, channel) in batch.iter().flat_map(|index| repeat(index).zip(0..channel_count)) {
                measurements.push(
                    match held_out[channel].as_mut().and_then(|rest| rest.next_if(|next| next.0 == index)) {
                        Some((_, measurement)) => Some(measurement),
                        None => baseline.measure(&records[index], channel)?,
                    },
                );
            }
            evidence.extend(baseline.evaluate_measurements(measurements, &mut memories));
        }
        Ok((baseline, evidence))
    }

    /// Returns the evidence on each of `records`, which follow those that `memories` has seen.
    pub fn evaluate(
        &self,
        records: &[ScreenedRecord],
        memories: &mut Vec<ChannelMemory>,
    ) -> Result<Vec<Option<Evidence>>> {
        let (channel_count, mut evidence) = (self.channels.len(), Vec::new());
        for batch in records.chunks(BATCH_SIZE.div_ceil(channel_count)) {
            let measurements = try_each(&Vec::from_iter(0..batch.len() * channel_count), |index| {
                self.measure(&batch[index / channel_count], index % channel_count)
            })?;
            evidence.extend(self.evaluate_measurements(measurements, memories));
        }
        Ok(evidence)
    }

    /// `measurements` holds each channel of each record in turn.
    fn evaluate_measurements(
        &self,
        mut measurements: Vec<Option<Measurement>>,
        memories: &mut Vec<ChannelMemory>,
    ) -> Vec<Option<Evidence>> {
        memories.resize(self.channels.len(), ChannelMemory::default());
        for record in measurements.chunks_mut(self.channels.len()) {
            // When every channel falls silent at once, the cause may be the part, so the record is still scored.
            let has_signal = record.iter().flatten().any(|measurement| !measurement.is_silent());
            for ((slot, channel), memory) in record.iter_mut().zip(&self.channels).zip(&mut *memories) {
                slot.take_if(|measurement| has_signal && measurement.is_silent());
                if let Some((channel, measurement)) = channel.as_ref().zip(slot.as_mut()) {
                    channel.track(measurement, memory);
                }
            }
        }
        each(&measurements.chunks(self.channels.len()).collect::<Vec<_>>(), |record| self.combine(record))
    }

    fn measure(&self, record: &ScreenedRecord, channel: usize) -> Result<Option<Measurement>> {
        let both = self.channels[channel].as_ref().zip(record.get_samples(channel));
        both.map(|(channel, samples)| channel.measure(samples, record.temperature)).transpose()
    }

    /// Pools the channels of one record. Returns `None` if none is usable.
    fn combine(&self, measurements: &[Option<Measurement>]) -> Option<Evidence> {
        let (mut evidence, mut live) = (Evidence::default(), Vec::new());
        for (index, (channel, measurement)) in self.channels.iter().zip(measurements).enumerate() {
            let Some(channel) = channel else { continue };
            evidence
                .dead_channels
                .extend(measurement.as_ref().is_none_or(Measurement::is_silent).then_some(index));
            live.extend(measurement.as_ref().map(|measurement| (index, channel, measurement)));
        }
        let is_calibrated = live.iter().all(|(_, channel, _)| channel.record_count >= MIN_BASELINE);
        let count = live.iter().filter(|(_, channel, _)| channel.echo_limits.is_some()).count();
        let (mut log_sums, mut log_decorrelations, mut widenings) =
            (vec![0.0; self.cell_count], Vec::new(), Vec::new());
        for &(index, channel, measurement) in &live {
            let ChannelEvidence { readings, ratios, widening, sensitivity } =
                channel.evaluate(measurement, count);
            evidence.delay = evidence.delay.or(measurement.delay);
            for mut reading in readings {
                reading.cause.channel = index;
                evidence.merge(reading, self.cell_count);
            }
            widenings.push(widening);
            evidence.sensitivity =
                Some(evidence.sensitivity.map_or(sensitivity, |other| other.max(sensitivity)));
            let Some(ratios) = ratios else { continue };
            log_decorrelations.push(ratios.decorrelation_power.max(1e-12).ln());
            // A gain or an envelope locates a change only where it passes its own limit.
            let changes = ratios.joint_power.iter().zip(&ratios.gain).zip(&ratios.envelope).map(
                |((power, gain), envelope)| {
                    let other = gain.abs().max(*envelope);
                    power.max(if other > 1.0 { other * other } else { 1e-12 })
                },
            );
            // A trace without any signal has no position.
            if !measurement.is_silent() {
                evidence.channel_profiles.push((index, resample(changes.collect(), self.cell_count)));
            }
            if count > 1 {
                let powers = resample(ratios.joint_power, self.cell_count);
                log_sums.iter_mut().zip(powers).for_each(|(sum, power)| *sum += power.max(1e-12).ln());
            }
        }
        if count > 1 {
            let profile = log_sums.iter().map(|sum| (0.5 * sum / count as f64).exp()).collect();
            let mut joint = Reading::from_profile(Feature::Residual, Scale::Calibrated, profile, self.length);
            let find_channel =
                |feature| evidence.get(feature, Scale::Calibrated).map_or(0, |reading| reading.cause.channel);
            joint.cause.channel = find_channel(Feature::Residual);
            let (feature, margin) =
                (Feature::Decorrelation, DECORRELATION_MARGIN.powf(1.0 - (count as f64).sqrt().recip()));
            let cause =
                Cause { feature, channel: find_channel(feature), samples: 0..self.length, frequencies: None };
            let decorrelation = (margin * compute_mean(log_decorrelations).exp()).sqrt();
            evidence.merge(joint, self.cell_count);
            evidence.merge(Reading::new(Scale::Calibrated, decorrelation, cause), self.cell_count);
        }
        evidence.widening = compute_quantile(widenings, 0.5);
        if !is_calibrated {
            evidence.readings.retain(|reading| reading.scale == Scale::Raw);
            (evidence.sensitivity, evidence.delay, evidence.widening) = (None, None, 1.0);
        }
        (!live.is_empty()).then_some(evidence)
    }

    /// Returns the indices of the channels that have no limits.
    pub fn list_unused_channels(&self) -> impl Iterator<Item = usize> {
        (0..self.channels.len()).filter(|&index| self.channels[index].is_none())
    }

    pub fn is_synchronised(&self) -> bool {
        self.cell_count > 0
    }

    pub fn is_white_noise(&self) -> bool {
        self.channels.iter().flatten().all(|channel| channel.extractor.is_white_noise())
    }

    /// Returns the healthy transition matrix of `channel`, and that of `samples`.
    pub fn compute_morphs(&self, channel: usize, samples: &[f64]) -> Option<[StochasticMatrix; 2]> {
        self.channels.get(channel)?.as_ref()?.compute_morphs(samples).ok()
    }
}
