//! A record with its offset and unit removed.

use stsa::signal::{Demodulator, Iq, moving_average};

use crate::ultrasonic::error::Result;
use crate::ultrasonic::numeric::{compute_mean, find_range};

/// Samples of zero mean and unit energy.
pub struct Trace {
    pub samples: Vec<f64>,
    /// The logarithm of the factor that restores the record's size.
    pub log_scale: f64,
}

impl Trace {
    pub fn normalise(record: &[f64]) -> Self {
        // Scaling the range to 2 first keeps the squares finite at any magnitude.
        let (low, high) = find_range(record);
        let (middle, half_range) = (low.midpoint(high), high.midpoint(-low).max(f64::MIN_POSITIVE));
        let factor = half_range.recip();
        let mut samples: Vec<f64> = record.iter().map(|sample| (sample - middle) * factor).collect();
        let mean = compute_mean(samples.iter().copied());
        samples.iter_mut().for_each(|sample| *sample -= mean);
        Self::from_samples(samples, half_range.ln())
    }

    fn from_samples(mut samples: Vec<f64>, log_scale: f64) -> Self {
        let energy = compute_mean(samples.iter().map(|sample| sample * sample)) * samples.len() as f64;
        let norm = energy.max(f64::MIN_POSITIVE).sqrt();
        let factor = norm.recip();
        samples.iter_mut().for_each(|sample| *sample *= factor);
        Self { samples, log_scale: log_scale + norm.ln() }
    }

    /// Removes what is slower than a twentieth of the trace, such as hum or an amplifier's recovery.
    pub fn remove_wander(&self) -> Result<Self> {
        // A single moving average has side lobes, which would amplify some frequencies by a fifth.
        let half_width = (self.samples.len() / 40).max(16);
        let mut samples = moving_average(&moving_average(&self.samples, half_width)?, half_width)?;
        samples.iter_mut().zip(&self.samples).for_each(|(level, sample)| *level = sample - *level);
        Ok(Self::from_samples(samples, self.log_scale))
    }

    pub fn add(&self, other: &[f64]) -> Vec<f64> {
        self.samples.iter().zip(other).map(|(a, b)| a + b).collect()
    }

    /// Returns the factor from the samples to the unit `exp(log_unit)`, bounded so that squares stay finite.
    pub fn compute_scale(&self, log_unit: f64) -> f64 {
        (self.log_scale - log_unit).clamp(-20.0, 20.0).exp()
    }

    /// Returns the complex envelope in the unit `exp(log_unit)`.
    pub fn demodulate(&self, demodulator: &Demodulator, log_unit: f64) -> Result<Vec<Iq>> {
        let scale = self.compute_scale(log_unit);
        Ok(demodulator.apply(&self.samples)?.into_iter().map(|[re, im]| [re * scale, im * scale]).collect())
    }
}

impl AsRef<[f64]> for Trace {
    fn as_ref(&self) -> &[f64] {
        &self.samples
    }
}
