//! Demodulation, warping and the complex subspace, against signals that are known in closed form.

use std::f64::consts::TAU;

use proptest::prelude::*;
use stsa::signal::{Demodulator, Iq, Subspace, Warper};

use crate::{assert_close, autoregression, config};

const CARRIER: f64 = 0.1;
const PULSES: [(f64, f64); 4] = [(500.0, 100.0), (830.0, 1.0), (1210.0, 0.5), (1490.0, 0.3)];

/// Returns Gaussian bursts at the times and amplitudes of `pulses`, delayed by `shift + stretch * time`.
fn make_window(pulses: &[(f64, f64)], shift: f64, stretch: f64) -> Vec<f64> {
    Vec::from_fn(2000, |index| {
        let time = (index as f64 - shift) / (1.0 + stretch);
        let make_pulse = |&(centre, amplitude): &(f64, f64)| {
            amplitude
                * (-0.5 * ((time - centre) / 12.0).powi(2)).exp()
                * (TAU * CARRIER * (time - centre)).cos()
        };
        pulses.iter().map(make_pulse).sum()
    })
}

fn compute_norm(samples: &[Iq]) -> f64 {
    samples.as_flattened().iter().map(|part| part * part).sum::<f64>().sqrt()
}

fn subtract(a: &[Iq], b: &[Iq]) -> Vec<Iq> {
    a.iter().zip(b).map(|(a, b)| [a[0] - b[0], a[1] - b[1]]).collect()
}

#[test]
fn sinusoid_at_the_carrier_gives_its_amplitude_and_phase() {
    let demodulator = Demodulator::new(1000, CARRIER, 0.02).unwrap();
    let window =
        Vec::from_fn(1000, |index| 7.0 + 3.0 * (TAU * demodulator.carrier() * index as f64 + 0.4).cos());
    let envelope = demodulator.apply(&window).unwrap();
    for sample in &envelope[12..envelope.len() - 12] {
        assert_close(*sample, [3.0 * 0.4_f64.cos(), 3.0 * 0.4_f64.sin()], 1e-3);
    }
}

#[test]
fn fitted_band_is_that_of_the_pulses() {
    let demodulator = Demodulator::fit(&[&make_window(&PULSES, 0.0, 0.0)]).unwrap();
    assert_close([demodulator.carrier()], [CARRIER], 0.002);
    assert!((4.0..8.0).contains(&demodulator.hop()), "{demodulator:?}");
}

#[test]
fn invalid_input_is_rejected() {
    assert!(Demodulator::fit(&[]).is_err() && Demodulator::fit(&[&[f64::NAN; 64]]).is_err());
    assert!(Demodulator::new(100, 0.6, 0.1).is_err() && Demodulator::new(100, 0.1, 0.0).is_err());
    assert!(Warper::new(&[[1.0, 0.0]; 8], 1.0, 0.01).is_err());
    assert!(Warper::new(&[[1.0, 0.0]; 20], 1.0, 0.01).unwrap().align(&[[f64::NAN; 2]; 20]).is_err());
    assert!(Subspace::fit(&[&[[1.0, 0.0]; 19]], &[1.0; 20], 2, 1).is_err());
}

/// Returns a mean envelope plus `scores` times three complex patterns, and faint noise.
fn make_envelope(scores: [f64; 3], seed: u64) -> Vec<Iq> {
    let (patterns, noise) = (autoregression(4 * 400, 0.0, 0), autoregression(400, 0.0, 1 + seed));
    let mix = |index: usize| {
        patterns[index] + (0..3).map(|k| 0.1 * scores[k] * patterns[400 * (k + 1) + index]).sum::<f64>()
    };
    Vec::from_fn(200, |cell| [0, 1].map(|part| mix(2 * cell + part) + 1e-3 * noise[2 * cell + part]))
}

#[test]
fn residual_keeps_a_local_change_and_drops_patterns_gain_and_tones() {
    let scores = autoregression(90, 0.0, 99);
    let training = Vec::from_fn(30, |index| make_envelope(scores.as_chunks().0[index], index as u64));
    let subspace =
        Subspace::fit(&training.iter().map(Vec::as_slice).collect::<Vec<_>>(), &[1.0; 200], 3, 3).unwrap();
    assert_close([subspace.compute_leverage().iter().sum()], [3.0 + 2.0 + 3.0], 1e-9);
    let find_residual = |envelope: &[Iq], valid| subspace.decompose(envelope, valid, 2.0).unwrap().residual;
    // The noise alone has a norm of 0.02.
    let healthy: Vec<Iq> =
        make_envelope([1.0, -2.0, 0.5], 50).iter().map(|[re, im]| [-1.2 * im, 1.2 * re]).collect();
    assert!(compute_norm(&find_residual(&healthy, 0..200)) < 0.03);

    let tone =
        Vec::from_fn(200, |cell| <[f64; 2]>::from((0.7 * cell as f64).sin_cos()).map(|part| 0.1 * part));
    assert!(compute_norm(&find_residual(&subtract(&healthy, &tone), 0..200)) < 0.05);

    let change = Vec::from_fn(200, |cell| [(-0.1 * (cell as f64 - 80.0).powi(2)).exp(), 0.0]);
    let changed = subtract(&healthy, &change);
    let error = subtract(&find_residual(&changed, 0..200), &subtract(&[[0.0; 2]; 200], &change));
    assert!(compute_norm(&error) < 0.05 * compute_norm(&change));
    assert!(compute_norm(&find_residual(&changed, 100..200)) < 0.03);

    // A pattern far beyond its range in training is not explained.
    assert!(compute_norm(&find_residual(&make_envelope([30.0, 0.0, 0.0], 51), 0..200)) > 10.0);
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn warper_recovers_shift_and_stretch(shift in -300.0..300.0, stretch in -0.015..0.015) {
        let demodulator = Demodulator::new(2000, CARRIER, 0.02).unwrap();
        let template = demodulator.apply(&make_window(&PULSES, 0.0, 0.0)).unwrap();
        let warper = Warper::new(&template, demodulator.phase_step(), 0.03).unwrap();
        let warped = warper.align(&demodulator.apply(&make_window(&PULSES, shift, stretch)).unwrap()).unwrap();
        prop_assert!((warped.stretch - stretch).abs() < 2e-4, "{}", warped.stretch);
        prop_assert!((warped.shift - shift / demodulator.hop()).abs() < 0.25, "{}", warped.shift);
        prop_assert!(compute_norm(&subtract(&warped.samples, &template)) < 0.15 * compute_norm(&template));
    }
}
