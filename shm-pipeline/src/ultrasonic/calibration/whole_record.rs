//! Statistics of a whole record: amplitude, symbolic distance, resonances and band powers.

use stsa::{Distance, StochasticMatrix};

use super::chart::{Chart, cross_validate};
use super::environment::Extrapolation;
use crate::ultrasonic::error::Result;
use crate::ultrasonic::evidence::{Cause, Feature, Reading, Scale, Sensitivity};
use crate::ultrasonic::features::{Extractor, Features};
use crate::ultrasonic::numeric::{DECIBEL, average_rows, compute_mean, find_range};
use crate::ultrasonic::parameters::*;

/// The mean features of some healthy records.
pub struct Reference {
    log_amplitudes: Vec<f64>,
    pub morph: StochasticMatrix,
    spectral_values: Vec<f64>,
}

/// One value of a [`Comparison`].
struct Statistic {
    cause: Cause,
    /// The change that harmless causes may add, though the baseline did not show them.
    drift: f64,
    /// The change that white noise with all of the record's power would add.
    noise_slope: f64,
    chart: Chart,
}

/// A record's differences from a [`Reference`]: amplitude drop, symbolic distance, then each spectral value.
pub struct Comparison {
    pub values: Vec<f64>,
    noise_fraction: f64,
}

pub struct WholeRecordModel {
    pub reference: Reference,
    statistics: Vec<Statistic>,
    noise_fraction: f64,
    /// The Student prediction factor.
    factor: f64,
}

impl Reference {
    fn fit(records: &[&Features]) -> Result<Self> {
        Ok(Self {
            log_amplitudes: average_rows(records.iter().map(|record| &record.log_amplitudes[..])),
            morph: StochasticMatrix::average(records.iter().map(|record| &record.morph))?,
            spectral_values: average_rows(records.iter().map(|record| &record.spectral_values[..])),
        })
    }

    pub fn compare(&self, record: &Features) -> Result<Comparison> {
        // Each quarter's log ratio is weighted by its healthy amplitude.
        let (strongest, mut drop, mut total_weight) = (find_range(&self.log_amplitudes).1, 0.0, 0.0);
        for (healthy, found) in self.log_amplitudes.iter().zip(&record.log_amplitudes) {
            let weight = (healthy - strongest).exp();
            (drop, total_weight) = (drop + weight * (healthy - found), total_weight + weight);
        }
        let mut values = vec![drop / total_weight, Distance::Euclidean.between(&record.morph, &self.morph)?];
        values.extend(
            record.spectral_values.iter().zip(&self.spectral_values).map(|(found, healthy)| found - healthy),
        );
        Ok(Comparison { values, noise_fraction: record.noise_fraction })
    }
}

impl WholeRecordModel {
    /// Returns the model, and each record's held-out comparison. `gain_drift` is in nepers, and `rate` is the
    /// false-alarm rate of each kind of statistic.
    pub fn fit(
        extractor: &Extractor,
        records: &[Features],
        length: usize,
        gain_drift: f64,
        rate: f64,
    ) -> Result<(Self, Vec<Comparison>)> {
        let held_out = cross_validate(records, |others, block| {
            let reference = Reference::fit(others)?;
            block.iter().map(|record| reference.compare(record)).collect()
        })?;
        let mut statistics: Vec<Statistic> = Vec::new();
        let mut add_statistic = |feature, frequencies, drift, noise_slope| {
            let index = statistics.len();
            let chart = Chart::fit(
                &mut held_out.iter().map(|comparison| comparison.values[index]).collect::<Vec<_>>(),
            );
            let cause = Cause { feature, channel: 0, samples: 0..length, frequencies };
            statistics.push(Statistic { cause, drift, noise_slope, chart });
        };
        add_statistic(Feature::AmplitudeDrop, None, gain_drift, 1.0);
        // Synchronised baseline records repeat their counts, so they do not show the sampling error that a trigger
        // slip or a faint tone brings out.
        let sampling_variance = if records[0].echoes.is_some() {
            4.0 * extractor.machine.states() as f64 / length as f64
        } else {
            0.0
        };
        let symbolic_drift =
            ((TRANSITION_ROW_DRIFT.powi(2) + sampling_variance) * extractor.machine.states() as f64).sqrt();
        add_statistic(Feature::Symbolic, None, symbolic_drift, 10.0 * symbolic_drift / DITHER_LEVEL.powi(2));
        if let Some(spectrum) = &extractor.spectrum {
            for bins in &spectrum.resonances {
                let relative_width = bins.len() as f64 / (bins.start + bins.end) as f64;
                let noise_slope = relative_width / spectrum.compute_density(bins);
                add_statistic(
                    Feature::Resonance,
                    Some(spectrum.to_frequencies(bins)),
                    FREQUENCY_DRIFT,
                    noise_slope,
                );
            }
            for bins in &spectrum.bands {
                let drift = BAND_DRIFT + FREQUENCY_DRIFT * spectrum.compute_slope(bins);
                let noise_slope = spectrum.compute_density(bins).recip();
                add_statistic(Feature::Spectrum, Some(spectrum.to_frequencies(bins)), drift, noise_slope);
            }
        }
        let model = Self {
            reference: Reference::fit(&records.iter().collect::<Vec<_>>())?,
            noise_fraction: compute_mean(records.iter().map(|record| record.noise_fraction)),
            factor: spc::prediction_factor(
                records.len().max(MIN_BASELINE),
                2.0 * rate / statistics.len().max(4) as f64,
            )?,
            statistics,
        };
        Ok((model, held_out))
    }

    /// Returns the factor by which a logged temperature widens the room for drift.
    pub fn compute_widening(extrapolation: Extrapolation) -> f64 {
        1.0 + extrapolation.kelvin * FREQUENCY_SHIFT_PER_KELVIN / FREQUENCY_DRIFT
    }

    /// Returns every statistic on both scales, with its room for drift multiplied by `widening`, and the changes
    /// that pass those limits.
    pub fn evaluate(&self, comparison: &Comparison, widening: f64) -> (Vec<Reading>, Sensitivity) {
        let added_noise = (comparison.noise_fraction - self.noise_fraction).max(0.0);
        let (mut readings, mut sensitivity) = (Vec::new(), Sensitivity::default());
        for (Statistic { cause, drift, noise_slope, chart }, &value) in
            self.statistics.iter().zip(&comparison.values)
        {
            let (scatter, drift) = (
                self.factor * chart.std_dev,
                widening.powi(if cause.feature == Feature::Symbolic { 2 } else { 1 }) * drift
                    + (noise_slope * added_noise).ln_1p(),
            );
            let margin = match cause.feature {
                // Distances from independent causes add in quadrature.
                Feature::Symbolic => (chart.centre + scatter).hypot(drift) - chart.centre,
                _ => scatter + drift,
            };
            let mut add_readings = |feature, sign: f64| {
                let cause = Cause { feature, ..cause.clone() };
                readings.push(Reading::new(Scale::Raw, sign * value, cause.clone()));
                readings.push(Reading::new(Scale::Calibrated, sign * (value - chart.centre) / margin, cause));
            };
            add_readings(cause.feature, 1.0);
            // A change of this size passes the limit in all but a few records in a hundred.
            let detectable = chart.centre.abs() + margin + 2.0 * chart.std_dev;
            match cause.feature {
                Feature::Symbolic => {}
                Feature::AmplitudeDrop => {
                    add_readings(Feature::AmplitudeRise, -1.0);
                    sensitivity.amplitude_db = detectable / DECIBEL;
                }
                feature => add_readings(feature, -1.0),
            }
            if cause.feature == Feature::Resonance {
                sensitivity.resonance_shift =
                    Some(sensitivity.resonance_shift.map_or(detectable, |least| least.min(detectable)));
            }
        }
        (readings, sensitivity)
    }
}
