//! Ordinal patterns, SAX, wavelets, joint symbols and transfer entropy. The reference values are written by
//! `tests/fixtures/make_symbolic_reference.py`.

use std::collections::HashMap;
use std::sync::LazyLock;

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use statrs::function::gamma::gamma_ur;
use stsa::{DMarkov, Ordinal, Sax, TransferEntropy, Wavelet, WaveletTransform, joint_symbols, paa};

use crate::{assert_close, autoregression, cell_sizes, config, entropy, sample_source};

static REFERENCE: LazyLock<HashMap<String, Vec<f64>>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/symbolic_reference.json")).unwrap());

#[track_caller]
fn assert_matches_reference(actual: impl IntoIterator<Item: Into<f64>>, name: &str) {
    assert_close(actual.into_iter().map(Into::into), REFERENCE[name].clone(), 1e-11);
}

#[track_caller]
fn assert_error_contains<T: std::fmt::Debug>(result: stsa::Result<T>, expected_text: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected_text), "{message}");
}

/// Returns the entropy of the frequencies of `items`, in nats.
fn compute_entropy<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> f64 {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    entropy(&counts.into_values().collect::<Vec<usize>>())
}

#[test]
fn ordinal_patterns_match_ordpy() {
    let compute_entropies = |name: &str| {
        [(3, 1), (4, 3), (7, 2)].map(|(order, delay)| {
            Ordinal::new(order).delay(delay).normalised_entropy(&REFERENCE[name]).unwrap()
        })
    };
    assert_matches_reference(["x", "tied"].map(compute_entropies).concat(), "entropies");
    let ordinal = Ordinal::new(4).delay(2);
    let codes = ordinal.patterns(&REFERENCE["tied"][..40]).unwrap();
    let ranks = codes.into_iter().flat_map(|code| ordinal.ranks(code).unwrap());
    assert_matches_reference(ranks.map(|rank| rank as f64), "ranks");
}

#[test]
fn sax_matches_pyts_and_tslearn() {
    assert_matches_reference(paa(&REFERENCE["x"], 20).unwrap(), "paa");
    assert_matches_reference(paa(&REFERENCE["x"], 7).unwrap(), "fractional_paa");
    let sax = Sax::new(60, 8).unwrap();
    let [first, second] = ["x", "y"].map(|name| sax.word(&REFERENCE[name]).unwrap());
    assert_matches_reference(sax.mindist(&first, &second), "mindist");
    assert_matches_reference([first.symbols, second.symbols].concat(), "words");
}

#[test]
fn sax_handles_flat_and_extreme_windows() {
    assert_eq!(Sax::new(3, 5).unwrap().word(&[0.1; 10]).unwrap().to_string(), "ccc");
    assert_eq!(Sax::new(2, 256).unwrap().word(&[0.1; 10]).unwrap().to_string(), "128 128");
    assert_eq!(paa(&[f64::MAX, f64::MAX, 1.0, 3.0], 2).unwrap(), [f64::MAX, 2.0]);
    assert_eq!(Sax::new(2, 4).unwrap().word(&[1e308, 1e308, -1e308, -1e308]).unwrap().to_string(), "da");
}

#[test]
fn wavelet_coefficients_match_pywavelets() {
    for (wavelet, name) in
        [(Wavelet::GaussianDerivative, "gaus1"), (Wavelet::MexicanHat, "mexh"), (Wavelet::Morlet, "morl")]
    {
        let rows =
            WaveletTransform::new(wavelet, &[1.0, 2.35, 8.0]).unwrap().coefficients(&REFERENCE["x"][..50]);
        // PyWavelets reads the integrated wavelet from a table, here of 2^24 entries.
        assert_close(rows.unwrap().concat(), REFERENCE[name].clone(), 5e-5);
    }
}

#[test]
fn joint_symbols_and_transfer_entropy_match_numpy_pyinform_and_scipy() {
    let channels = [&REFERENCE["x"], &REFERENCE["y"]];
    let machine = DMarkov::new(3).fit_channels(&channels).unwrap();
    assert_matches_reference(machine.symbolise(&channels).unwrap(), "joint");
    let [source, target] = [0, 1].map(|index| machine.channels()[index].symbolise(channels[index]).unwrap());
    let transfers = [1, 2, 3]
        .map(|depth| TransferEntropy::new().target_depth(depth).between((&source, 3), (&target, 3)).unwrap());
    assert_matches_reference(
        transfers.each_ref().map(|transfer| transfer.entropy / 2f64.ln()),
        "transfer_bits",
    );
    let (df, half_statistic) =
        (transfers[0].df as f64, transfers[0].entropy * transfers[0].transition_count as f64);
    assert_matches_reference([df, gamma_ur(0.5 * df, half_statistic).ln()], "transfer_test");
    // The reference is a Monte Carlo test on tables with the same margins.
    let reverse = TransferEntropy::new().compute_p_value((&target, 3), (&source, 3)).unwrap();
    assert_close(reverse, REFERENCE["reverse_transfer_p_value"].clone(), 0.01);
    assert_eq!(TransferEntropy::new().target_depth(3).compute_p_value((&source, 3), (&target, 3)), Ok(None));
}

#[test]
fn transfer_test_holds_its_size_on_independent_chains() {
    let create_chain =
        |seed| sample_source(600, seed, |past| vec![1.0 + f64::from(past[past.len() - 1]), 1.5]);
    let is_rejected = |&trial: &u64| {
        let (source, target) = (create_chain(2 * trial), create_chain(2 * trial + 1));
        TransferEntropy::new().compute_p_value((&source, 2), (&target, 2)).unwrap().unwrap() < 0.1
    };
    let rejection_count = (0..1000).filter(is_rejected).count();
    assert!((70..130).contains(&rejection_count), "{rejection_count}");
}

/// Returns the p-values of 1,000 pairs of independent sequences of the symbols `floor(symbols * u^power)`, for uniform
/// `u`.
fn simulate_null_p_values(symbols: usize, power: i32, length: usize) -> Vec<Option<f64>> {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    Vec::from_fn(1000, |_| {
        let [source, target] = [(); 2]
            .map(|()| Vec::from_fn(length, |_| (symbols as f64 * rng.random::<f64>().powi(power)) as u8));
        TransferEntropy::new().compute_p_value((&source, symbols), (&target, symbols)).unwrap()
    })
}

#[test]
fn transfer_test_holds_its_size_with_small_expected_counts() {
    for (symbols, power, length) in
        [(8, 1, 2600), (16, 1, 21_000), (8, 4, 3000), (8, 4, 20_000), (3, 8, 1000)]
    {
        let p_values = simulate_null_p_values(symbols, power, length);
        let rejection_count = p_values.iter().filter(|p_value| p_value.unwrap() < 0.05).count();
        assert!(
            (30..=70).contains(&rejection_count),
            "{symbols} symbols, length {length}: {rejection_count}"
        );
    }
}

#[test]
fn transfer_test_holds_its_size_and_has_power_on_persistent_chains() {
    let mut rng = Pcg64Mcg::seed_from_u64(2);
    for (symbols, length, persistence) in [(8, 5000, 0.95), (12, 10_000, 0.9)] {
        // At each redraw, the target copies the source's previous symbol with probability `coupling`.
        let mut count_rejections = |coupling: f64, trial_count: usize| {
            let is_rejected = |_: &usize| {
                let (mut source, mut target) = (vec![0; length], vec![0; length]);
                for index in 1..length {
                    let [first, second] = [(); 2].map(|()| rng.random_range(0..symbols as u8));
                    let redrawn = if rng.random_bool(coupling) { source[index - 1] } else { second };
                    source[index] = if rng.random_bool(persistence) { source[index - 1] } else { first };
                    target[index] = if rng.random_bool(persistence) { target[index - 1] } else { redrawn };
                }
                TransferEntropy::new()
                    .compute_p_value((&source, symbols), (&target, symbols))
                    .unwrap()
                    .unwrap()
                    < 0.05
            };
            (0..trial_count).filter(is_rejected).count()
        };
        let (false_count, true_count) = (count_rejections(0.0, 200), count_rejections(0.5, 20));
        assert!(false_count <= 18 && true_count >= 18, "{symbols} symbols: {false_count}, {true_count}");
    }
}

#[test]
fn transfer_test_gives_no_p_value_for_rare_events() {
    assert!(
        simulate_null_p_values(2, 60, 1000)
            .iter()
            .all(|p_value| p_value.is_none_or(|p_value| p_value == 1.0))
    );
}

#[test]
fn transfer_test_is_chi_squared_with_large_counts() {
    for length in [30_000, 3_000_000] {
        let mut rng = Pcg64Mcg::seed_from_u64(1);
        let [source, target] = [(); 2].map(|()| Vec::from_fn(length, |_| rng.random_range(0..3u8)));
        let transfer = TransferEntropy::new().between((&source, 3), (&target, 3)).unwrap();
        let p_value = TransferEntropy::new().compute_p_value((&source, 3), (&target, 3)).unwrap();
        assert_close(p_value, [gamma_ur(6.0, transfer.entropy * (length - 1) as f64)], 2e-3);
    }
}

#[test]
fn degenerate_input_is_rejected() {
    let (signal, with_nan) = (autoregression(50, 0.5, 1), [1.0, 2.0, f64::NAN, 4.0]);
    assert_error_contains(Ordinal::new(1).entropy(&signal), "order is 1");
    assert_error_contains(Ordinal::new(11).normalised_entropy(&signal), "order is 11");
    assert_error_contains(Ordinal::new(3).delay(0).counts(&signal), "delay is 0");
    assert_error_contains(Ordinal::new(3).delay(usize::MAX).patterns(&signal), "too few samples");
    assert_error_contains(Ordinal::new(3).entropy(&with_nan), "value 2 is NaN");
    assert_error_contains(Ordinal::new(3).ranks(6), "code is 6");

    assert_error_contains(paa(&signal, 0), "too few segments");
    assert_error_contains(paa(&signal, 51), "needed 51, found 50");
    assert_error_contains(paa(&with_nan, 3), "value 2 is NaN");
    assert_error_contains(Sax::new(4, 1), "symbols is 1");
    let sax = Sax::new(4, 4).unwrap();
    let word = sax.word(&signal).unwrap();
    assert_error_contains(sax.mindist(&word, &sax.word(&signal[1..]).unwrap()), "expected 50 samples");
    assert_error_contains(Sax::new(4, 5).unwrap().mindist(&word, &word), "in the alphabet");

    assert_error_contains(WaveletTransform::new(Wavelet::Morlet, &[]), "the number of scales");
    assert_error_contains(WaveletTransform::new(Wavelet::Morlet, &[f64::NAN]), "a scale is NaN");
    assert_error_contains(WaveletTransform::new(Wavelet::Morlet, &[3.0, 2.0]), "ascending");
    let transform = WaveletTransform::new(Wavelet::MexicanHat, &[16.0]).unwrap();
    assert_error_contains(transform.scale_series(&with_nan), "value 2 is NaN");
    assert_error_contains(transform.scale_series(&signal[..0]), "too few samples");
    assert_error_contains(transform.coefficients(&[f64::MAX; 20]), "too large");
    assert_error_contains(DMarkov::new(4).fit_wavelet(transform, &[0.1; 50]), "only 1");

    assert_error_contains(joint_symbols(&[]), "too few channels");
    assert_error_contains(joint_symbols(&[(&[0], 2), (&[2], 2)]), "channel 1: symbol 0 is 2");
    assert_error_contains(DMarkov::new(7).fit_channels(&[&signal; 3]), "joint symbols is 343");
    assert_error_contains(DMarkov::new(2).fit_channels(&[&signal[..4], &with_nan]), "channel 1: value 2");
    assert_error_contains(
        DMarkov::new(2).fit_channels(&[&signal[..], &signal[1..]]),
        "channel 1: expected 50 samples",
    );
    let machine = DMarkov::new(2).fit_channels(&[&signal; 2]).unwrap();
    assert_error_contains(machine.counts(&[&signal]), "expected 2 channels");
    assert_error_contains(machine.morph(&[&signal[..], &signal[1..]]), "channel 1: expected 50 samples");

    let (options, sequence) = (TransferEntropy::new(), (&[0, 1, 1][..], 2));
    assert_error_contains(options.lag(0).between(sequence, sequence), "lag is 0");
    assert_error_contains(options.lag(usize::MAX).between(sequence, sequence), "too few symbols");
    assert_error_contains(options.target_depth(20).source_depth(20).between(sequence, sequence), "more than");
    assert_error_contains(options.between((&[0, 1], 2), sequence), "expected 2 symbols");
    assert_error_contains(options.between((&[0, 1, 2], 2), sequence), "symbol 2 is 2");
}

#[cfg(feature = "serde")]
#[test]
fn serde_round_trip_preserves_machines_and_rejects_corruption() {
    let signal = autoregression(300, 0.5, 1);
    let transform = WaveletTransform::new(Wavelet::Morlet, &[2.0, 5.0]).unwrap();
    let wavelet = DMarkov::new(4).fit_wavelet(transform, &signal).unwrap();
    let text = serde_json::to_string(&wavelet).unwrap();
    assert_eq!(serde_json::from_str::<stsa::WaveletMachine>(&text).unwrap(), wavelet);
    assert!(serde_json::from_str::<stsa::WaveletMachine>(&text.replace("[2.0,5.0]", "[2.0,1e9]")).is_err());
    let joint = DMarkov::new(4).fit_channels(&[&signal; 2]).unwrap();
    let text = serde_json::to_string(&joint).unwrap();
    assert_eq!(serde_json::from_str::<stsa::MultivariateMachine>(&text).unwrap(), joint);
    assert!(serde_json::from_str::<stsa::MultivariateMachine>(r#"{"channels":[]}"#).is_err());
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn ordinal_patterns_match_a_stable_sort(
        seed: u64,
        order in 2..9usize,
        delay in prop_oneof![1..4usize, 300..400usize],
        pattern_count in 1..2500usize,
    ) {
        let noise = autoregression(pattern_count + (order - 1) * delay, 0.5, seed);
        let signal: Vec<i16> = noise.iter().map(|value| (3.0 * value) as i16).collect();
        let ordinal = Ordinal::new(order).delay(delay);
        let codes = ordinal.patterns(&signal).unwrap();
        prop_assert_eq!(codes.len(), pattern_count);
        let mut counts = vec![0; (1..=order).product()];
        for (start, &code) in codes.iter().enumerate() {
            let mut positions = Vec::from_iter(0..order);
            positions.sort_by_key(|position| signal[start + position * delay]);
            let ranks = ordinal.ranks(code).unwrap();
            prop_assert!(positions.iter().map(|&position| ranks[position]).eq(0..order));
            counts[code as usize] += 1;
        }
        prop_assert_eq!(ordinal.counts(&signal).unwrap(), counts);
        let distorted: Vec<f64> = signal.iter().map(|&sample| f64::from(sample).exp()).collect();
        assert_close(ordinal.entropy(&distorted), [compute_entropy(codes.iter())], 1e-12);
    }

    #[test]
    fn paa_matches_means_of_repeated_samples(seed: u64, segment_count in 1..40usize, excess in 0..200usize) {
        let window = autoregression(segment_count + excess, 0.9, seed);
        let repeated: Vec<f64> = window.iter().flat_map(|&value| std::iter::repeat_n(value, segment_count)).collect();
        let expected = repeated.chunks(window.len()).map(|segment| segment.iter().sum::<f64>() / segment.len() as f64);
        assert_close(paa(&window, segment_count).unwrap(), expected, 1e-12);
    }

    #[test]
    fn mindist_is_a_symmetric_lower_bound(seed: u64, word_length in 1..30usize, excess in 1..90usize, symbols in 2..=256usize) {
        let sax = Sax::new(word_length, symbols).unwrap();
        let windows = [seed, !seed].map(|seed| autoregression(word_length + excess, 0.95, seed));
        let [first, second] = windows.each_ref().map(|window| sax.word(window).unwrap());
        let [a, b] = windows.map(|window| {
            let (count, mean) = (window.len() as f64, window.iter().sum::<f64>() / window.len() as f64);
            let std_dev = (window.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
            window.iter().map(|value| (value - mean) / std_dev).collect::<Vec<f64>>()
        });
        let euclidean = a.iter().zip(&b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        let distance = sax.mindist(&first, &second).unwrap();
        prop_assert!(distance <= euclidean + 1e-8);
        prop_assert_eq!((sax.mindist(&second, &first), sax.mindist(&first, &first)), (Ok(distance), Ok(0.0)));
    }

    #[test]
    fn scale_series_alternates_and_its_symbols_ignore_gain(seed: u64, length in 20..150usize, scale in 1.0..20.0f64) {
        let window = autoregression(length, 0.5, seed);
        let transform = WaveletTransform::new(Wavelet::GaussianDerivative, &[scale, 1.5 * scale, 2.0 * scale]).unwrap();
        let mean = window.iter().sum::<f64>() / length as f64;
        let rows = transform.coefficients(&window.iter().map(|value| value - mean).collect::<Vec<_>>()).unwrap();
        let expected = (0..3 * length).map(|index| rows[[0, 1, 2, 2, 1, 0][index % 6]][index / 3]);
        assert_close(transform.scale_series(&window).unwrap(), expected, 1e-12);

        let machine = DMarkov::new(3).fit_wavelet(transform, &window).unwrap();
        let amplified: Vec<f64> = window.iter().map(|value| 500.0 + 7.0 * value).collect();
        prop_assert_eq!(cell_sizes(&machine.symbolise(&amplified).unwrap(), 3), [length; 3]);
        prop_assert_eq!(machine.features(&amplified).unwrap().morph, machine.features(&window).unwrap().morph);
    }

    #[test]
    fn joint_symbols_decode_to_their_channels(seed: u64, symbols in 2..5usize, channel_count in 1..5usize) {
        let signal = autoregression(70 * channel_count, 0.5, seed);
        let channels: Vec<&[f64]> = signal.chunks(70).collect();
        let machine = DMarkov::new(symbols).fit_channels(&channels).unwrap();
        let joint = machine.symbolise(&channels).unwrap();
        for (index, channel) in channels.iter().enumerate() {
            let weight = symbols.pow((channel_count - 1 - index) as u32);
            let digits: Vec<u8> = joint.iter().map(|&symbol| (usize::from(symbol) / weight % symbols) as u8).collect();
            prop_assert_eq!(digits, machine.channels()[index].symbolise(channel).unwrap());
        }
        prop_assert_eq!(machine.counts(&channels).unwrap().total(), 69);
    }

    #[test]
    fn transfer_entropy_is_a_difference_of_entropies(
        seed: u64,
        length in 8..3000usize,
        (target_depth, source_depth, lag) in (0..4usize, 1..3usize, 1..4usize),
    ) {
        let source = sample_source(length, seed, |_| vec![1.0, 2.0]);
        let target = sample_source(length, !seed, |past| vec![1.0, 1.0, 4.0 * f64::from(source[past.len() - 2])]);
        let options = TransferEntropy::new().target_depth(target_depth).source_depth(source_depth).lag(lag);
        let compute_joint = |source_length: usize, next_length: usize| {
            compute_entropy((target_depth.max(lag + source_depth - 1)..length).map(|index| {
                (&target[index - target_depth..index + next_length], &source[index + 1 - lag - source_length..=index - lag])
            }))
        };
        let expected = compute_joint(0, 1) - compute_joint(0, 0) - compute_joint(source_depth, 1) + compute_joint(source_depth, 0);
        assert_close([options.between((&source, 2), (&target, 3)).unwrap().entropy], [expected], 1e-11);
    }
}
