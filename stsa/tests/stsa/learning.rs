//! State splitting and merging, and the search for a machine.

use stsa::{Counts, Partition, Search, Smoothing, StateSplitting, VariableDepth};

use crate::{assert_close, autoregression, sample_source};

/// The probability of a 1, from contexts of one to three symbols.
fn probability_of_one(history: &[u8]) -> f64 {
    match history {
        [.., 1] => 0.3,
        [.., 1, 0] => 0.8,
        [.., 1, 0, 0] => 0.55,
        _ => 0.1,
    }
}

fn binary_counts(depth: usize, seed: u64, probability: impl Fn(&[u8]) -> f64) -> Counts {
    let sequence =
        sample_source(200_000, seed, |history| vec![1.0 - probability(history), probability(history)]);
    Counts::from_symbols(&sequence, 2, depth).unwrap()
}

#[test]
fn splitting_recovers_a_variable_depth_source() {
    let contexts = vec![vec![vec![0, 0, 0]], vec![vec![1, 0, 0]], vec![vec![1, 0]], vec![vec![1]]];
    let truth = VariableDepth::new(2, contexts).unwrap();
    let probabilities = [0.1, 0.55, 0.8, 0.3];
    // Balancing the flows between the four states, with the last one's weight as 1.
    let weights = [0.7 * 0.2 * 0.45 / 0.1, 0.7 * 0.2, 0.7, 1.0];
    let distribution = weights.map(|weight| weight / weights.iter().sum::<f64>());
    let binary_entropy = |p: f64| -p * p.ln() - (1.0 - p) * (1.0 - p).ln();
    let rate: f64 = distribution
        .iter()
        .zip(probabilities)
        .map(|(weight, probability)| weight * binary_entropy(probability))
        .sum();

    for seed in 0..10 {
        let counts = binary_counts(8, seed, probability_of_one);
        let states = StateSplitting::new().fit(&counts).unwrap();
        assert_eq!(states, truth);
        let morph = states.group(&counts).unwrap().morph(Smoothing::Laplace).unwrap();
        assert_close((0..4).map(|state| morph[(state, 1)]), probabilities, 0.02);
        assert_close(states.stationary(&morph).unwrap(), distribution, 0.01);
        assert_close([states.entropy_rate(&morph).unwrap()], [rate], 0.005);
    }
    assert_eq!(truth.state(&[1, 1, 0, 0]), Ok(1));
}

#[test]
fn lag_three_dependence_merges_into_two_states() {
    let counts = binary_counts(6, 1, |history| if history[history.len() - 3] == 1 { 0.8 } else { 0.2 });
    assert_eq!(StateSplitting::new().merge(false).fit(&counts).unwrap().states(), 8);
    let merged = StateSplitting::new().fit(&counts).unwrap();
    assert_eq!(merged.states(), 2);
    for contexts in merged.contexts() {
        assert_eq!(contexts.len(), 4);
        assert!(contexts.iter().all(|context| context.len() == 3 && context[0] == contexts[0][0]));
    }
}

#[test]
fn independent_symbols_keep_one_state_and_limits_hold() {
    assert_eq!(StateSplitting::new().fit(&binary_counts(8, 2, |_| 0.4)).unwrap().contexts(), [[[0u8; 0]]]);
    let counts = binary_counts(8, 3, probability_of_one);
    assert_eq!(StateSplitting::new().max_states(3).fit(&counts).unwrap().states(), 3);
    assert_eq!(StateSplitting::new().penalty(1e6).fit(&counts).unwrap().states(), 1);
}

#[test]
fn unseen_contexts_form_separate_state() {
    let counts = Counts::from_symbols(&[0, 1].repeat(100), 4, 2).unwrap();
    let states = StateSplitting::new().fit(&counts).unwrap();
    assert_eq!(states.contexts(), [vec![vec![0]], vec![vec![1]], vec![vec![2], vec![3]]]);
}

#[test]
fn search_finds_the_levels_and_the_depth_of_a_hidden_source() {
    let sequence = sample_source(30_000, 5, |history| {
        let mut probabilities = vec![0.1, 0.1, 0.1];
        probabilities[usize::from(history[history.len() - 1] * history[history.len() - 2] + 1) % 3] = 0.8;
        probabilities
    });
    let noise = autoregression(sequence.len(), 0.0, 6);
    let level = |(&symbol, noise): (&u8, f64)| [0.0, 1.0, 5.0][usize::from(symbol)] + 0.08 * noise;
    let signal: Vec<f64> = sequence.iter().zip(noise).map(level).collect();
    let best = Search::new().symbols(2..=8).rank(&[signal]).unwrap().remove(0).machine;
    assert_eq!((best.symbols(), best.depth(), best.partition()), (3, 2, Partition::KMeans));
}

#[test]
fn search_finds_no_memory_in_white_noise() {
    for seed in 0..5 {
        let search =
            Search::new().symbols([2, 4, 10, 32]).partitions([Partition::MaxEntropy, Partition::Uniform]);
        let best = search.rank(&[autoregression(5000, 0.0, seed)]).unwrap().remove(0);
        assert_eq!((best.machine.symbols(), best.machine.depth(), best.score), (2, 0, 0.0));
    }
}

#[test]
fn labelled_search_selects_depth_that_detects_anomaly() {
    // Two interleaved series: the anomaly shows only between samples two apart.
    let window = |phi: f64, seed: u64| -> Vec<f64> {
        let [even, odd] = [0, 1000].map(|series| autoregression(1000, phi, seed + series));
        even.into_iter().zip(odd).flat_map(|(even, odd)| [even, odd]).collect()
    };
    let normal: Vec<_> = (0..30).map(|seed| window(0.0, seed)).collect();
    let anomalous: Vec<_> = (30..45).map(|seed| window(0.4, seed)).collect();
    let search = Search::new().symbols([2, 4]).partitions([Partition::MaxEntropy]);
    let best = search.rank_labelled(&normal, &anomalous).unwrap().remove(0);
    assert_eq!((best.machine.symbols(), best.machine.depth(), best.score), (2, 2, 1.0));
}
