//! The vector kernel against a naive one.

use proptest::prelude::*;
use stsa::{DMarkov, Machine, Normalisation, Partition, Sample, Smoothing};

use crate::{assert_close, autoregression, config};

fn naive_moments(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt())
}

/// Compares everything that a machine with Laplace smoothing makes of a window with the definitions.
fn assert_matches_oracle<T: Sample + Into<f64>>(machine: &Machine, normalised: bool, window: &[T]) {
    let values: Vec<f64> = window.iter().map(|&sample| sample.into()).collect();
    let (mean, std_dev) = naive_moments(&values);
    let flat = values.iter().all(|&value| value == values[0]);
    let symbol = |&value: &f64| {
        let value = match (normalised, flat) {
            (false, _) => value,
            (true, true) => 0.0,
            (true, false) => (value - mean) / std_dev + 1e-9,
        };
        machine.edges().iter().filter(|&&edge| edge <= value).count() as u8
    };
    let symbols: Vec<u8> = values.iter().map(symbol).collect();
    assert_eq!(machine.symbolise(window).unwrap(), symbols);

    let alphabet = machine.symbols();
    let mut counts = vec![0u64; machine.states() * alphabet];
    for word in symbols.windows(machine.depth() + 1) {
        counts[word.iter().fold(0, |cell, &symbol| cell * alphabet + usize::from(symbol))] += 1;
    }
    assert_eq!(machine.counts(window).unwrap().as_slice(), counts);

    let features = machine.features(window).unwrap();
    assert_close([features.mean, features.std_dev], [mean, std_dev], 1e-9 * std_dev.max(1.0));
    assert_eq!(features.flat, flat);
    let morph = counts.chunks(alphabet).flat_map(|row| {
        let total = row.iter().sum::<u64>() + alphabet as u64;
        row.iter().map(move |count| (1 + count) as f64 / total as f64)
    });
    assert!(features.morph.iter().eq(morph));
}

/// Checks every sample type on a signal within about ±1, which saturates the integers now and then.
fn assert_all_types_match_oracle(options: DMarkov, edges: &[f64], normalised: bool, signal: &[f64]) {
    macro_rules! check_each_type {
        ($($type:ty: $gain:expr),*) => {$(
            let window: Vec<$type> = signal.iter().map(|value| (value * $gain) as $type).collect();
            let (normalisation, gain) = if normalised { (Normalisation::Window, 1.0) } else { (Normalisation::None, $gain) };
            let edges: Vec<f64> = edges.iter().map(|edge| edge * gain).collect();
            assert_matches_oracle(&options.normalisation(normalisation).with_edges(&edges).unwrap(), normalised, &window);
        )*};
    }
    check_each_type!(i8: 128.0, u8: 256.0, i16: 32768.0, u16: 65536.0, i32: 2147483648.0, f32: 1.0, f64: 1.0);
}

fn even_edges(symbols: usize) -> Vec<f64> {
    (1..symbols).map(|edge| 2.5 * edge as f64 / symbols as f64 - 1.25).collect()
}

fn signal(length: usize, seed: u64) -> Vec<f64> {
    autoregression(length, 0.6, seed).iter().map(|value| value / 2.0).collect()
}

#[test]
fn kernel_matches_oracle_for_every_alphabet_size() {
    for symbols in 2..=256 {
        let options = DMarkov::new(symbols).depth(usize::from(symbols < 70));
        assert_all_types_match_oracle(
            options,
            &even_edges(symbols),
            symbols % 2 == 0,
            &signal(300, symbols as u64),
        );
    }
}

#[test]
fn kernel_matches_oracle_on_full_and_partial_blocks() {
    for (symbols, depth) in (2..=17usize).flat_map(|symbols| (0..=8).map(move |depth| (symbols, depth))) {
        if symbols.pow(depth as u32 + 1) <= 512 {
            for length in [1500, 2048, 4700] {
                let machine = DMarkov::new(symbols).depth(depth).with_edges(&even_edges(symbols)).unwrap();
                assert_matches_oracle(&machine, true, &signal(length, 4));
                assert_matches_oracle(&machine, true, &vec![-5i16; length]);
            }
        }
    }
}

#[test]
fn kernel_matches_oracle_around_block_boundaries() {
    for length in (3..330).chain(505..520).chain(1015..1035).chain(2040..2056).chain(4090..4100) {
        assert_all_types_match_oracle(
            DMarkov::new(5).depth(1 + length % 2),
            &even_edges(5),
            true,
            &signal(length, 1),
        );
    }
}

#[test]
fn kernel_matches_oracle_on_parallel_window() {
    let machine = DMarkov::new(7).depth(2).with_edges(&even_edges(7)).unwrap();
    assert_matches_oracle(&machine, true, &signal(700_001, 2));
}

#[test]
fn samples_adjacent_to_edges_get_exact_symbols() {
    for edges in [vec![0.0], vec![-1e300, 1e-300, 1.0, 1.0 + f64::EPSILON, 1e300], vec![-0.1, 0.1, 0.1, 7.0]]
    {
        let machine =
            DMarkov::new(edges.len() + 1).normalisation(Normalisation::None).with_edges(&edges).unwrap();
        let adjacent = edges.iter().flat_map(|&edge| [edge.next_down(), edge, edge.next_up()]);
        let window: Vec<f64> = adjacent.chain([f64::MIN, f64::MAX, -0.0]).collect();
        let expected = window.iter().map(|value| edges.iter().filter(|&edge| edge <= value).count() as u8);
        assert_eq!(machine.symbolise(&window).unwrap(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn extreme_gains_neither_overflow_nor_underflow() {
    let window = signal(10_000, 3);
    let machine = DMarkov::new(10).fit(&window).unwrap();
    let expected = machine.features(&window).unwrap();
    for gain in [1e-300, 1e-160, 1e160, 1e307] {
        let scaled: Vec<f64> = window.iter().map(|value| value * gain).collect();
        let actual = DMarkov::new(10).fit(&scaled).unwrap().features(&scaled).unwrap();
        assert_eq!(actual.morph, expected.morph);
        assert_close([actual.mean / gain, actual.std_dev / gain], [expected.mean, expected.std_dev], 1e-12);
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn kernel_matches_oracle_on_random_input(
        (symbols, depth) in (2usize..40, 0usize..6).prop_filter("small", |&(k, d)| k.pow(d as u32 + 1) < 50_000),
        length in 6usize..3000,
        steps in prop::sample::select(vec![0.1, 2.0, 16.0, 1e9]),
        normalised: bool,
        seed: u64,
    ) {
        let quantised: Vec<f64> = signal(length, seed).iter().map(|value| (value * steps).round() / steps).collect();
        assert_all_types_match_oracle(DMarkov::new(symbols).depth(depth), &even_edges(symbols), normalised, &quantised);
    }

    #[test]
    fn rows_sum_to_one(
        symbols in 2usize..12,
        depth in 0usize..4,
        length in 4usize..500,
        smoothing in prop::sample::select(vec![Smoothing::Laplace, Smoothing::Jeffreys, Smoothing::Additive(0.01), Smoothing::None]),
        seed: u64,
    ) {
        let machine = DMarkov::new(symbols).depth(depth).smoothing(smoothing).fit(&signal(100, 0)).unwrap();
        let window = signal(length, seed);
        let morph = machine.features(&window).unwrap().morph;
        prop_assert!(morph.iter().all(|value| value >= 0.0));
        assert_close((0..morph.rows()).map(|row| morph.row(row).sum()), vec![1.0; machine.states()], 1e-14);
        prop_assert_eq!(morph, machine.counts(&window).unwrap().morph(smoothing).unwrap());
    }

    #[test]
    fn normalised_features_ignore_gain_and_offset(
        partition in prop::sample::select(vec![Partition::MaxEntropy, Partition::Uniform, Partition::KMeans, Partition::Gaussian]),
        steps in prop::sample::select(vec![4.0, 1e9]),
        exponent in -9.0..9.0f64,
        offset in -1e3..1e3f64,
        seed: u64,
    ) {
        let window: Vec<f64> = signal(500, seed).iter().map(|value| (value * steps).round() / steps).collect();
        let transformed: Vec<f64> = window.iter().map(|value| (value + offset) * 10f64.powf(exponent)).collect();
        let options = DMarkov::new(6).partition(partition);
        let machine = options.fit(&window).unwrap();
        let expected = machine.features(&window).unwrap().morph;
        prop_assert_eq!(&machine.features(&transformed).unwrap().morph, &expected);
        prop_assert_eq!(&options.fit_windows(&[&window, &transformed]).unwrap().features(&transformed).unwrap().morph, &expected);
    }
}

#[test]
fn kernel_matches_oracle_when_one_word_exceeds_a_16_bit_counter() {
    for (symbols, depth) in [(10, 1), (16, 1), (5, 3)] {
        let machine = DMarkov::new(symbols).depth(depth).with_edges(&even_edges(symbols)).unwrap();
        assert_matches_oracle(&machine, true, &vec![7i16; 200_001]);
    }
}

#[test]
fn samples_on_an_edge_get_exact_symbols_at_every_window_length() {
    let machine = DMarkov::new(3).normalisation(Normalisation::None).with_edges(&[0.0, 1.0]).unwrap();
    for length in (1020..1100).chain(1990..2060) {
        assert_matches_oracle(&machine, false, &Vec::from_fn(length, |index| (index % 2) as f64));
    }
}
