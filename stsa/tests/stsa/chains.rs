//! Stationary distributions, entropy rates, cross machines and distances.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use stsa::{Counts, DMarkov, Distance, Error, Features, Smoothing, StochasticMatrix};

use crate::{assert_close, autoregression, config, sample_source};

const DISTANCES: [Distance; 3] = [Distance::Euclidean, Distance::KullbackLeibler, Distance::Angle];

fn square(values: &[f64]) -> StochasticMatrix {
    StochasticMatrix::new(values.len().isqrt(), values.len().isqrt(), values.to_vec()).unwrap()
}

fn to_dense(matrix: &StochasticMatrix) -> StochasticMatrix {
    StochasticMatrix::new(matrix.rows(), matrix.columns(), matrix.iter().collect()).unwrap()
}

#[test]
fn known_chain_is_recovered_from_its_samples() {
    let truth = [[0.5, 0.5, 0.0], [0.25, 0.5, 0.25], [0.0, 0.5, 0.5]];
    let sequence =
        sample_source(1_000_000, 1, |history| truth[usize::from(history[history.len() - 1])].to_vec());
    let volts: Vec<f32> = sequence.iter().map(|&symbol| [-1.5, 0.2, 3.0][usize::from(symbol)]).collect();
    let morph = DMarkov::new(3).fit(&volts).unwrap().features(&volts).unwrap().morph;
    assert_close(morph.iter(), truth.concat(), 3e-3);
    assert_close(morph.stationary().unwrap(), [0.25, 0.5, 0.25], 3e-3);

    let rate = 1.25 * 2f64.ln();
    assert_close([square(&truth.concat()).entropy_rate().unwrap()], [rate], 1e-15);
    for depth in 1..=4 {
        let counts = Counts::from_symbols(&sequence, 3, depth).unwrap();
        let estimate = counts.morph(Smoothing::None).unwrap().entropy_rate().unwrap();
        assert_close([estimate, counts.conditional_entropy()], [rate; 2], 1e-3);
    }
}

#[test]
fn stationary_solves_periodic_absorbing_and_nearly_reducible_chains() {
    assert_eq!(square(&[0.0, 1.0, 1.0, 0.0]).stationary().unwrap(), [0.5, 0.5]);
    assert_eq!(square(&[0.5, 0.5, 0.0, 1.0]).stationary().unwrap(), [0.0, 1.0]);
    assert_eq!(square(&[0.0, 0.5, 0.5, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0]).stationary().unwrap(), [0.0, 0.5, 0.5]);
    assert_close(square(&[1.0, 1e-30, 3e-30, 1.0]).stationary().unwrap(), [0.75, 0.25], 1e-15);
    assert_eq!(square(&[1.0, 0.0, 0.0, 1.0]).stationary(), Err(Error::Reducible { from: 0, to: 1 }));
    assert_eq!(square(&[1.0]).entropy_rate(), Ok(0.0));
}

#[test]
fn slowly_mixing_walk_is_uniform() {
    let states = 200;
    let mut values = vec![0.0; states * states];
    for state in 0..states {
        values[state * states + state.saturating_sub(1)] += 0.5;
        values[state * states + (state + 1).min(states - 1)] += 0.5;
    }
    assert_close(square(&values).stationary().unwrap(), vec![1.0 / states as f64; states], 1e-14);
}

#[test]
fn deep_machine_of_a_cycle_visits_only_the_cycle() {
    let sequence = [0, 0, 1, 0, 1, 1, 1].repeat(20);
    let morph = Counts::from_symbols(&sequence, 2, 12).unwrap().morph(Smoothing::None).unwrap();
    let visited: Vec<f64> =
        morph.stationary().unwrap().into_iter().filter(|&probability| probability > 0.0).collect();
    assert_close(visited, [1.0 / 7.0; 7], 1e-12);
    assert_eq!(morph.entropy_rate(), Ok(0.0));
}

#[test]
fn cross_machine_detects_leading_signal() {
    let noise = autoregression(20_002, 0.0, 4);
    let (leader, follower) = (&noise[2..], &noise[..20_000]);
    let source = DMarkov::new(4).depth(2).fit(leader).unwrap();
    let target = DMarkov::new(2).fit(follower).unwrap();
    let forward = source.cross(leader, &target, follower).unwrap();
    assert_eq!((forward.states(), forward.symbols(), forward.total()), (16, 2, 19_998));
    assert_close([forward.mutual_information()], [2f64.ln()], 0.01);
    assert!(source.cross(follower, &target, leader).unwrap().mutual_information() < 1e-3);
    assert_eq!(source.cross(leader, &source, leader).unwrap(), source.counts(leader).unwrap());
}

#[test]
fn distances_and_rho_match_their_definitions() {
    let (a, b) = (square(&[1.0, 0.0, 0.5, 0.5]), square(&[0.5, 0.5, 0.5, 0.5]));
    let expected = [0.5f64.sqrt(), 2f64.ln() / 2.0, (1.0 / 1.5f64.sqrt()).acos()];
    assert_close(DISTANCES.map(|distance| distance.between(&a, &b).unwrap()), expected, 1e-15);
    assert_eq!(Distance::KullbackLeibler.between(&b, &a), Ok(f64::INFINITY));
    assert_close([a.divergence_rate(&b).unwrap()], [2f64.ln()], 1e-15);

    let machine = DMarkov::new(2).smoothing(Smoothing::None).with_edges(&[0.0]).unwrap();
    let steady = machine.features(&[0, 0, 2, 2]).unwrap();
    let alternating = machine.features(&[0, 6, 0, 6]).unwrap();
    assert_close([alternating.rho(&steady).unwrap()], [(2.5 + 16.0 / 3.0 + 4.0f64).sqrt()], 1e-15);
    let mean = Features::average([&steady, &alternating]).unwrap();
    assert_close([mean.mean, mean.std_dev, mean.morph[(0, 0)]], [2.0, 4.0 / 3f64.sqrt(), 0.25], 1e-15);
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn stationary_vector_is_a_fixed_point(
        (symbols, depth) in (2usize..20, 0usize..9).prop_filter("small", |&(k, d)| k.pow(d as u32) <= 600),
        phi in prop::sample::select(vec![-0.9, 0.0, 0.9, 0.999]),
        length in prop::sample::select(vec![30, 20_000]),
        smoothing in prop::sample::select(vec![Smoothing::Laplace, Smoothing::Additive(1e-6), Smoothing::None]),
        seed: u64,
    ) {
        let signal = autoregression(length, phi, seed);
        let machine = DMarkov::new(symbols).depth(depth).smoothing(smoothing).fit(&signal).unwrap();
        let morph = machine.features(&signal).unwrap().morph;
        let (distribution, transitions) = (morph.stationary().unwrap(), morph.transition_matrix().unwrap());
        let mut next = vec![0.0; distribution.len()];
        for (state, probability) in distribution.iter().enumerate() {
            next.iter_mut().zip(transitions.row(state)).for_each(|(next, transition)| *next += probability * transition);
            assert_close([transitions.row(state).sum()], [1.0], 1e-14);
            if depth > 0 {
                prop_assert_eq!(transitions[(state, (state * symbols + 1) % distribution.len())], morph[(state, 1)]);
            }
        }
        assert_close([distribution.iter().sum()], [1.0], 1e-12);
        prop_assert!(distribution.iter().all(|&probability| probability >= 0.0));
        assert_close(next, distribution, 1e-12);
    }

    #[test]
    fn sparse_and_dense_matrices_give_equal_results(
        lengths in prop::collection::vec(prop::sample::select(vec![5, 60, 300, 2000]), 2..5),
        smoothing in prop::sample::select(vec![Smoothing::Laplace, Smoothing::Jeffreys]),
        seed: u32,
    ) {
        let windows: Vec<_> = lengths.iter().zip(u64::from(seed)..).map(|(&n, seed)| autoregression(n, 0.8, seed)).collect();
        let machine = DMarkov::new(7).depth(3).smoothing(smoothing).fit_windows(&windows).unwrap();
        let morphs = machine.map_windows(&windows, |features| Ok(features.morph)).unwrap();
        let full: Vec<_> = morphs.iter().map(to_dense).collect();
        let (mean, full_mean) = (StochasticMatrix::average(&morphs).unwrap(), StochasticMatrix::average(&full).unwrap());
        assert_close(mean.iter(), full_mean.iter(), 1e-15);
        for distance in DISTANCES {
            let expected = distance.between(&full[0], &full_mean).unwrap();
            for (matrix, reference) in [(&morphs[0], &mean), (&morphs[0], &full_mean), (&full[0], &mean)] {
                assert_close([distance.between(matrix, reference).unwrap()], [expected], 1e-12);
            }
            prop_assert_eq!(distance.between(&morphs[1], &morphs[1]), Ok(0.0));
        }
    }

    #[test]
    fn cross_counts_match_oracle(alphabets in (2u8..9, 2u8..9), depth in 1usize..4, length in 4usize..5000, seed: u64) {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let [source, target] = [alphabets.0, alphabets.1].map(|k| (0..length).map(|_| rng.random_range(0..k)).collect::<Vec<u8>>());
        let (from, to) = (usize::from(alphabets.0), usize::from(alphabets.1));
        let mut expected = vec![0; from.pow(depth as u32) * to];
        for t in depth..length {
            let state = source[t - depth..t].iter().fold(0, |state, &symbol| state * from + usize::from(symbol));
            expected[state * to + usize::from(target[t])] += 1;
        }
        let counts = Counts::cross((&source, from), (&target, to), depth).unwrap();
        prop_assert_eq!(counts.as_slice(), expected);
    }
}
