//! The fitted baseline of one channel.

use stsa::StochasticMatrix;

use super::echo_limits::{ChannelMemory, EchoLimits, EchoRatios};
use super::environment::{Environment, Extrapolation};
use super::residual::Fit;
use super::whole_record::{Comparison, WholeRecordModel};
use crate::parallel::try_each;
use crate::ultrasonic::error::Result;
use crate::ultrasonic::evidence::{Cause, Feature, Reading, Scale, Sensitivity, to_samples};
use crate::ultrasonic::features::{Echoes, Extractor};
use crate::ultrasonic::numeric::DECIBEL;
use crate::ultrasonic::options::Settings;
use crate::ultrasonic::parameters::*;

pub struct Channel {
    length: usize,
    pub record_count: usize,
    pub extractor: Extractor,
    environment: Environment,
    whole_record: WholeRecordModel,
    /// Present for synchronised records.
    pub echo_limits: Option<EchoLimits>,
}

/// One record against the baseline. Only [`Channel::track`] makes it depend on earlier records.
pub struct Measurement {
    comparison: Comparison,
    fit: Option<Fit>,
    extrapolation: Extrapolation,
    /// In samples, if it is more than trigger jitter.
    pub delay: Option<f64>,
}

pub struct ChannelEvidence {
    pub readings: Vec<Reading>,
    pub ratios: Option<EchoRatios>,
    pub widening: f64,
    pub sensitivity: Sensitivity,
}

impl Measurement {
    /// Whether the signal has all but vanished, the excitation pulse included.
    pub fn is_silent(&self) -> bool {
        self.fit.as_ref().map_or((-self.comparison.values[0]).exp(), |fit| fit.coherent_gain)
            < DEAD_CHANNEL_GAIN
    }
}

impl Channel {
    /// Fits to at least one usable record, as one of `channel_count` channels, and measures each record against the
    /// others.
    pub fn fit(
        records: &[&[f64]],
        temperatures: &[Option<f64>],
        settings: &Settings,
        channel_count: usize,
        uses_labels: bool,
    ) -> Result<(Self, Vec<Measurement>)> {
        let (length, extractor) =
            (records[0].len(), Extractor::fit(records, settings.to_machine(), uses_labels)?);
        let features = try_each(records, |record| extractor.extract(record))?;
        let echoes: Vec<&Echoes> = features.iter().filter_map(|record| record.echoes.as_ref()).collect();
        let environment = Environment::fit(&echoes, temperatures);
        let rate = settings.false_alarm_rate / (STATISTIC_COUNT * channel_count as f64);
        let gain_drift = settings.gain_drift * DECIBEL;
        let fitted =
            (!echoes.is_empty()).then(|| EchoLimits::fit(&echoes, environment.stretch, gain_drift, rate));
        let (echo_limits, fits) = fitted.transpose()?.unzip();
        let (whole_record, comparisons) = WholeRecordModel::fit(
            &extractor,
            &features,
            length,
            UNSYNCHRONISED_GAIN_DRIFT * gain_drift,
            rate,
        )?;
        let mut fits = fits.into_iter().flatten();
        let measurements = comparisons.into_iter().map(|comparison| Measurement {
            comparison,
            fit: fits.next(),
            extrapolation: Extrapolation::default(),
            delay: None,
        });
        let channel =
            Self { length, record_count: records.len(), extractor, environment, whole_record, echo_limits };
        Ok((channel, measurements.collect()))
    }

    pub fn measure(&self, record: &[f64], temperature: Option<f64>) -> Result<Measurement> {
        let features = self.extractor.extract(record)?;
        let comparison = self.whole_record.reference.compare(&features)?;
        let synchronised = self.echo_limits.as_ref().zip(features.echoes.as_ref());
        let echoes = synchronised.filter(|(limits, _)| limits.scales.has_echo());
        let stretch = echoes.map_or(self.environment.stretch.centre, |(_, echoes)| echoes.stretch);
        let extrapolation = self.environment.locate(stretch, temperature);
        let fit =
            synchronised.map(|(limits, echoes)| limits.model.apply(echoes, &limits.scales, extrapolation));
        let delay = synchronised
            .and_then(|(_, echoes)| Some(self.environment.find_delay(echoes, stretch)? * self.length as f64));
        Ok(Measurement { comparison, fit: fit.transpose()?, extrapolation, delay })
    }

    /// Exchanges with `memory` what the limits take from the previous records: the noise and the stretch.
    pub fn track(&self, measurement: &mut Measurement, memory: &mut ChannelMemory) {
        if let Some((limits, fit)) = self.echo_limits.as_ref().zip(measurement.fit.as_mut()) {
            limits.track(fit, &mut measurement.extrapolation.stretch, memory);
        }
    }

    /// Compares `measurement` with the limits, as one of `channel_count` synchronised channels.
    pub fn evaluate(&self, measurement: &Measurement, channel_count: usize) -> ChannelEvidence {
        let Measurement { comparison, fit, extrapolation, .. } = measurement;
        let ratios = (self.echo_limits.as_ref().zip(fit.as_ref()))
            .map(|(limits, fit)| limits.evaluate(fit, extrapolation.stretch, channel_count));
        let widening = ratios
            .as_ref()
            .map_or(WholeRecordModel::compute_widening(*extrapolation), |ratios| ratios.widening);
        let (mut readings, mut sensitivity) = self.whole_record.evaluate(comparison, widening);
        if let Some(ratios) = &ratios {
            let locate = |feature, scale, values: &[f64], convert: fn(f64) -> f64| {
                Reading::from_profile(
                    feature,
                    scale,
                    values.iter().copied().map(convert).collect(),
                    self.length,
                )
            };
            // The gain of each echo replaces that of the whole record, which the excitation pulse can dominate.
            readings.retain(|reading| {
                reading.scale == Scale::Raw || reading.cause.feature > Feature::AmplitudeRise
            });
            let cause = |feature| Cause { feature, channel: 0, samples: 0..self.length, frequencies: None };
            let decorrelation = (ratios.decorrelation_power / (channel_count as f64).sqrt()).sqrt();
            readings.extend([
                locate(Feature::AmplitudeDrop, Scale::Calibrated, &ratios.gain, |ratio| -ratio),
                locate(Feature::AmplitudeRise, Scale::Calibrated, &ratios.gain, |ratio| ratio),
                locate(Feature::Residual, Scale::Calibrated, &ratios.single_power, f64::sqrt),
                locate(Feature::Residual, Scale::Raw, &ratios.raw_residual, |ratio| ratio),
                locate(Feature::Envelope, Scale::Calibrated, &ratios.envelope, |ratio| ratio),
                Reading::new(Scale::Calibrated, decorrelation, cause(Feature::Decorrelation)),
            ]);
            readings.extend(
                extrapolation
                    .delay_ratio
                    .map(|ratio| Reading::new(Scale::Calibrated, ratio, cause(Feature::Delay))),
            );
            sensitivity.amplitude_db = ratios.detectable_loss_db;
            sensitivity.echo_db = Some((ratios.detectable_echo / self.extractor.get_peak()).ln() / DECIBEL);
            let cells = self.echo_limits.as_ref().and_then(|limits| limits.scales.dead_zone.clone());
            let samples = cells.map(|cells| to_samples(cells, ratios.gain.len(), self.length));
            sensitivity.dead_zone = samples.map(|samples| [samples.start, samples.end]);
        }
        ChannelEvidence { readings, ratios, widening, sensitivity }
    }

    /// Returns the healthy transition matrix, and that of `record`.
    pub fn compute_morphs(&self, record: &[f64]) -> Result<[StochasticMatrix; 2]> {
        Ok([self.whole_record.reference.morph.clone(), self.extractor.extract(record)?.morph])
    }
}
