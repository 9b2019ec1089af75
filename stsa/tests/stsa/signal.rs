//! Preparing windows.

use proptest::prelude::*;
use stsa::Error;
use stsa::signal::{Alignment, BandFilter, Periodogram, moving_average, peaks};

use crate::{assert_close, autoregression, config};

/// Three bursts in 1,200 samples, read at `time`.
fn bursts(period: f64, time: impl Fn(f64) -> f64) -> Vec<f64> {
    let burst = |t: f64| (t * std::f64::consts::TAU / period).sin() * (-(t / (2.0 * period)).powi(2)).exp();
    let index = |t: f64| burst(t - 330.0) + 0.7 * burst(t - 570.0) + 0.5 * burst(t - 870.0);
    (0..1200).map(|sample| index(time(f64::from(sample)))).collect()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

fn small_integers(length: impl Into<prop::collection::SizeRange>) -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(prop_oneof![Just(0.0), (-3..=3).prop_map(f64::from)], length)
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn moving_average_matches_oracle(values in small_integers(0..60), half_width in prop_oneof![0..40_usize, Just(usize::MAX)]) {
        let naive = (0..values.len()).map(|index| {
            let near = &values[index.saturating_sub(half_width)..=index.saturating_add(half_width).min(values.len() - 1)];
            near.iter().sum::<f64>() / near.len() as f64
        });
        assert_close(moving_average(&values, half_width).unwrap(), naive, 1e-14);
    }

    #[test]
    fn alignment_corrects_shift_and_dilation_at_any_gain(
        period in 8.0..30.0, shift in -150.0..150.0, dilation in -0.005..0.005, decades in -50..50,
    ) {
        let (template, gain) = (bursts(period, |t| t), 10_f64.powi(decades));
        let aligner = Alignment::new(period).gates(10).max_stretch(0.01).fit(&template).unwrap();
        let moved: Vec<f64> = bursts(period, |t| t + shift + dilation * (t - 600.0)).iter().map(|x| x * gain).collect();
        let aligned: Vec<f64> = aligner.align(&moved).unwrap().iter().map(|x| x / gain).collect();
        prop_assert!(distance(&aligned, &template) < 0.05 * distance(&template, &[0.0; 1200]));
        prop_assert!(f64::abs(aligner.align_with_shift(&moved).unwrap().1 + shift) < 0.5 + 600.0 * f64::abs(dilation));
        prop_assert!((aligner.correlation(&moved).unwrap() - 1.0).abs() < 0.1);
    }

    #[test]
    fn alignment_and_filter_outputs_are_finite(
        (template, window) in (32..120_usize).prop_flat_map(|length| (small_integers(length), small_integers(length))),
        period in prop_oneof![0.01..200.0, Just(f64::MAX)], gates in 1..20_usize, max_stretch in 0.0..0.1,
    ) {
        let alignment = Alignment::new(period).gates(gates.min(window.len() / 4)).max_stretch(max_stretch);
        let mut results = alignment.fit(&template).unwrap().align(&window).unwrap();
        if template.iter().any(|&value| value != template[0]) {
            let filter = BandFilter::fit(&[&template]).unwrap();
            results.extend(filter.apply(&window).unwrap().into_iter().chain([filter.period()]));
        }
        prop_assert!(results.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn alignment_handles_long_period() {
    let template = bursts(70.0, |t| t);
    let aligned =
        Alignment::new(70.0).gates(4).fit(&template).unwrap().align(&bursts(70.0, |t| t - 11.4)).unwrap();
    assert!(distance(&aligned, &template) < 0.03 * distance(&template, &[0.0; 1200]));
}

#[test]
fn band_filter_passes_signal_and_attenuates_noise() {
    let clean = bursts(12.0, |t| t);
    let noisy = |seed| -> Vec<f64> {
        clean.iter().zip(autoregression(1200, 0.0, seed)).map(|(x, e)| 3.0 + x + 0.05 * e).collect()
    };
    let filter = BandFilter::fit(&[1, 2, 3].map(noisy)).unwrap();
    assert!((filter.period() - 12.0).abs() < 0.5);
    assert!(distance(&filter.apply(&noisy(4)).unwrap(), &clean) < 0.4 * 0.05 * 1200_f64.sqrt());
}

#[test]
fn peaks_require_prominence_on_both_sides() {
    let actual = peaks(&[9.0, 1.0, 4.0, 3.0, 5.0, 1.0, 0.5, 8.0, 2.0, 9.0], 3.0).unwrap();
    assert_eq!(
        actual.iter().map(|peak| (peak.bin, peak.bins.clone())).collect::<Vec<_>>(),
        [(7, 6..8), (4, 1..6)]
    );
}

#[test]
fn invalid_windows_are_rejected() {
    let signal = bursts(12.0, |t| t);
    let mut bad = signal.clone();
    bad[5] = f64::NAN;
    let (filter, aligner) =
        (BandFilter::fit(&[&signal]).unwrap(), Alignment::new(12.0).fit(&signal).unwrap());
    let periodogram = Periodogram::new(1200).unwrap();
    for result in [filter.apply(&bad), aligner.align(&bad), periodogram.power(&bad), moving_average(&bad, 1)]
    {
        assert!(matches!(result, Err(Error::NonFinite { index: 5, .. })));
    }
    for result in [filter.apply(&signal[1..]), aligner.align(&signal[1..]), periodogram.power(&signal[1..])] {
        assert!(matches!(result, Err(Error::LengthMismatch { .. })));
    }
    assert!(matches!(BandFilter::fit(&[&signal, &bad]), Err(Error::InWindow { window: 1, .. })));
    assert!(BandFilter::fit(&[[0.0; 50]]).is_err() && filter.apply(&[1e200; 1200]).is_err());
    assert!(
        Alignment::new(f64::NAN).fit(&signal).is_err()
            && Alignment::new(9.0).gates(usize::MAX).fit(&signal).is_err()
    );
    assert!(Periodogram::new(usize::MAX).is_err() && peaks(&[-1.0; 6], 3.0).is_err());
    assert!(
        Alignment::new(4.0).fit(&signal[..31]).is_err() && stsa::signal::fill_gaps(&mut [f64::NAN]).is_err()
    );
    assert!(moving_average(&[-1.5e308, 1.5e308, 1.5e308, 0.0, -1e308], 1).is_err());
}

#[test]
fn alignment_skips_no_cycle_near_search_limit() {
    let template = bursts(20.3, |t| t);
    let aligner = Alignment::new(19.0).gates(10).fit(&template).unwrap();
    for shift in (100..200).map(|halves| f64::from(halves) / 2.0) {
        let aligned = aligner.align(&bursts(20.3, |t| t - shift)).unwrap();
        assert!(distance(&aligned, &template) < 0.02 * distance(&template, &[0.0; 1200]), "{shift}");
    }
}
