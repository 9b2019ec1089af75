//! Streams, sliding windows, shards and threads all match the batch result.

use proptest::prelude::*;
use stsa::{Counts, DMarkov, Normalisation};

use crate::{NORMALISATIONS, assert_close, autoregression, config};

/// Cuts `samples` into chunks whose lengths cycle through `lengths`, with an empty one after each round.
fn chunks<'a, T>(mut samples: &'a [T], lengths: &[usize]) -> Vec<&'a [T]> {
    let mut chunks = Vec::new();
    while !samples.is_empty() {
        for &length in lengths.iter().chain(&[0]) {
            chunks.extend(samples.split_off(..length.min(samples.len())));
        }
    }
    chunks
}

fn chunk_lengths() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![1usize..5, 1usize..10_000, Just(4096)], 1..4)
}

/// Returns `value` after it was stored as JSON.
#[cfg(feature = "serde")]
fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned>(value: T) -> T {
    serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
}

#[cfg(feature = "serde")]
proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn resuming_after_every_chunk_changes_no_bit(
        normalisation in prop::sample::select(&NORMALISATIONS),
        depth in 0usize..4,
        window in prop_oneof![4usize..40, 4usize..1500],
        hop in prop_oneof![1usize..20, 1usize..700],
        lengths in prop::collection::vec(prop_oneof![1usize..3000, Just(4096)], 0..3),
        seed: u64,
    ) {
        let signal = autoregression(9000, 0.7, seed);
        let machine = DMarkov::new(4).depth(depth).normalisation(normalisation).fit(&signal).unwrap();
        let (mut stream, mut sliding, mut windows) = (machine.stream(), machine.sliding(window, hop).unwrap(), Vec::new());
        for chunk in chunks(&signal, &[&lengths[..], &[997, 1]].concat()) {
            (stream, sliding) = round_trip((stream, sliding));
            stream.push(chunk).unwrap();
            windows.extend(sliding.push(chunk).unwrap());
        }
        prop_assert_eq!(stream.features().unwrap(), machine.features(&signal).unwrap());
        prop_assert!(windows == machine.sliding(window, hop).unwrap().push(&signal).unwrap());
    }
}

#[test]
fn spike_leaves_no_rounding_error_in_later_windows() {
    let mut signal = autoregression(3000, 0.5, 1);
    let machine = DMarkov::new(4).normalisation(Normalisation::None).fit(&signal).unwrap();
    signal[250] = 1e200;
    signal[2000..].fill(0.1);
    let windows = machine.sliding(500, 7).unwrap().push(&signal).unwrap();
    assert_close([windows[36].std_dev], [machine.features(&signal[252..752]).unwrap().std_dev], 1e-14);
    assert_eq!(windows[300], machine.features(&[0.1; 500]).unwrap());
}

#[cfg(feature = "rayon")]
#[test]
fn results_are_independent_of_thread_count() {
    let signal = autoregression(600_000, 0.9, 2);
    let windows: Vec<&[f64]> = signal.chunks(7001).collect();
    let work = || {
        let machine = DMarkov::new(6).depth(2).fit_windows(&windows).unwrap();
        (
            machine.features(&signal).unwrap(),
            machine.features_of_windows(&windows).unwrap(),
            machine.counts_of_windows(&windows).unwrap(),
            machine,
        )
    };
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work);
    assert_eq!(on(1), on(3));
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn stream_matches_batch_features(
        normalisation in prop::sample::select(&NORMALISATIONS),
        depth in 0usize..5,
        length in prop_oneof![20usize..15_000, 4094usize..4102, Just(8192)],
        lengths in chunk_lengths(),
        seed: u64,
    ) {
        let signal = autoregression(length, 0.7, seed);
        let machine = DMarkov::new(6).depth(depth).normalisation(normalisation).fit(&signal).unwrap();
        let mut stream = machine.stream();
        chunks(&signal, &lengths).into_iter().try_for_each(|chunk| stream.push(chunk)).unwrap();
        prop_assert_eq!(stream.samples(), length);
        prop_assert_eq!(stream.features().unwrap(), machine.features(&signal).unwrap());
        prop_assert_eq!(stream.counts().unwrap(), machine.counts(&signal).unwrap());
    }

    #[test]
    fn sliding_windows_match_batch_features(
        normalisation in prop::sample::select(&NORMALISATIONS),
        depth in 0usize..4,
        window in prop_oneof![4usize..40, 4usize..3000],
        hop in prop_oneof![1usize..20, 1usize..700],
        lengths in chunk_lengths(),
        seed: u64,
    ) {
        let signal: Vec<i16> = autoregression(window + 40 * hop, 0.7, seed).iter().map(|x| (x * 500.0) as i16).collect();
        let machine = DMarkov::new(5).depth(depth).normalisation(normalisation).fit(&signal).unwrap();
        let mut sliding = machine.sliding(window, hop).unwrap();
        let actual: Vec<_> = chunks(&signal, &lengths).into_iter().flat_map(|chunk| sliding.push(chunk).unwrap()).collect();
        prop_assert_eq!(&actual, &machine.sliding(window, hop).unwrap().push(&signal).unwrap());
        prop_assert_eq!(actual.len(), 41);
        for (actual, samples) in actual.iter().zip(signal.windows(window).step_by(hop)) {
            let expected = machine.features(samples).unwrap();
            prop_assert_eq!(&actual.morph, &expected.morph);
            assert_close([actual.mean, actual.std_dev], [expected.mean, expected.std_dev], 1e-11);
        }
    }

    #[test]
    fn merged_shard_counts_equal_batch_counts(depth in 0usize..4, split_index in 4usize..4990, seed: u64) {
        let signal = autoregression(5000, 0.7, seed);
        let machine = DMarkov::new(4).depth(depth).normalisation(Normalisation::Baseline).fit(&signal).unwrap();
        let shards = [&signal[..split_index + depth], &signal[split_index..]];
        let mut sum = machine.counts(shards[0]).unwrap();
        sum.merge(&machine.counts(shards[1]).unwrap()).unwrap();
        prop_assert_eq!(&sum, &machine.counts(&signal).unwrap());
        prop_assert_eq!(&sum, &machine.counts_of_windows(&shards).unwrap());
        prop_assert_eq!(sum, Counts::from_symbols(&machine.symbolise(&signal).unwrap(), 4, depth).unwrap());
    }
}
