//! The analytic signal, and its partition into rings and sectors.

use std::f64::consts::TAU;

use realfft::num_complex::Complex;

use crate::fft::FftPlan;
use crate::partition::quantiser::Quantiser;

/// Samples of a pure tone fall exactly on sector boundaries. Rotating the boundaries back by this angle
/// prevents rounding from assigning them to both sides.
const PHASE_MARGIN: f64 = 1e-9;

/// The envelope and the phase of a signal.
pub(crate) struct PolarSignal {
    pub envelope: Vec<f64>,
    /// The pseudo-angle: a monotonic function of the phase that is cheaper to compute.
    phase: Vec<f64>,
}

impl PolarSignal {
    pub fn from_samples(mut scaled: Vec<f64>) -> Self {
        let peak = scaled.iter().fold(f64::MIN_POSITIVE, |peak, value| value.abs().max(peak));
        scaled.iter_mut().for_each(|value| *value /= peak);
        let quadrature = apply_hilbert_transform(&scaled);
        let points = || scaled.iter().zip(&quadrature);
        Self {
            envelope: points().map(|(x, y)| ((x * x + y * y).sqrt() * peak).min(f64::MAX)).collect(),
            phase: points().map(|(x, y)| pseudo_angle(x - PHASE_MARGIN * y, y + PHASE_MARGIN * x)).collect(),
        }
    }

    pub fn symbolise(&self, rings: &Quantiser<f64>, sectors: usize) -> Vec<u8> {
        let angles = (1..sectors).map(|boundary| TAU * boundary as f64 / sectors as f64);
        let mut symbols =
            Quantiser::new(angles.map(|angle| pseudo_angle(angle.cos(), angle.sin()))).symbolise(&self.phase);
        for (symbol, ring) in symbols.iter_mut().zip(rings.symbolise(&self.envelope)) {
            *symbol += (usize::from(ring) * sectors) as u8;
        }
        symbols
    }
}

/// Rises from 0 to 4 as the angle of (x, y) goes once round; 0 at the origin.
fn pseudo_angle(x: f64, y: f64) -> f64 {
    let height = y / (x.abs() + y.abs()).max(f64::MIN_POSITIVE);
    let right = if y < 0.0 { 4.0 + height } else { height };
    if x < 0.0 { 2.0 - height } else { right }
}

/// Returns the Hilbert transform of `signal`: every frequency shifted by -90 degrees.
fn apply_hilbert_transform(signal: &[f64]) -> Vec<f64> {
    let (length, fourier) = (signal.len(), FftPlan::new(signal.len()));
    let has_phase = |bin: usize| bin != 0 && 2 * bin != length;
    let phase_shift = |bin: usize| Complex::new(0.0, if has_phase(bin) { -1.0 / length as f64 } else { 0.0 });
    let mut transform = fourier.create_workspace();
    transform.filter(0, signal, &(0..=length / 2).map(phase_shift).collect::<Vec<_>>());
    transform.samples
}
