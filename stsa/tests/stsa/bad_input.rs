//! Invalid input gives an error that names the cause and its index.

use stsa::{
    Counts, DMarkov, Distance, Error, Features, MAX_CELLS, Normalisation, Partition, Roc, Search, Smoothing,
    StateSplitting, StochasticMatrix, VariableDepth,
};

use crate::autoregression;

#[track_caller]
fn assert_error_message<T: std::fmt::Debug>(result: stsa::Result<T>, message: &str) {
    assert_eq!(result.unwrap_err().to_string(), message);
}

#[test]
fn out_of_range_options_are_rejected() {
    let signal = autoregression(100, 0.0, 1);
    assert_error_message(DMarkov::new(1).fit(&signal), "symbols is 1, expected 2 to 256");
    assert_error_message(DMarkov::new(257).fit(&signal), "symbols is 257, expected 2 to 256");
    for depth in [7, 64, usize::MAX] {
        assert_eq!(
            DMarkov::new(10).depth(depth).fit(&signal),
            Err(Error::TooLarge { symbols: 10, depth, limit: MAX_CELLS })
        );
    }
    assert_error_message(
        DMarkov::new(4).smoothing(Smoothing::Additive(f64::NAN)).fit(&signal),
        "smoothing is NaN, expected 0 to 1e100",
    );
    assert_error_message(DMarkov::new(3).with_edges(&[0.0]), "expected 2 edges, found 1");
    assert_error_message(DMarkov::new(3).with_edges(&[1.0, 0.0]), "an edge is 0, expected ascending edges");
    assert_error_message(
        DMarkov::new(2).normalisation(Normalisation::Baseline).with_edges(&[0.0]),
        "expected 1 baselines to normalise by, found 0",
    );
    let machine = DMarkov::new(4).fit(&signal).unwrap();
    assert_error_message(machine.sliding::<f64>(10, 0), "hop is 0, expected at least 1");
    assert_error_message(Search::new().symbols(2..).rank(&[&signal]), "symbols is 257, expected 2 to 256");
    assert_error_message(Search::new().depths([]).rank(&[&signal]), "too few depths: needed 1, found 0");
    assert_error_message(
        StateSplitting::new().max_states(0).fit(&machine.counts(&signal).unwrap()),
        "max_states is 0, expected 1 to 2048",
    );
    #[cfg(feature = "hilbert")]
    for sectors in [0, 3] {
        let error = DMarkov::new(8).partition(Partition::Analytic { sectors }).fit(&signal).unwrap_err();
        assert!(matches!(error, Error::InvalidParameter { name: "sectors", .. }));
    }
}

#[test]
fn largest_machines_count_every_word() {
    let signal = autoregression(3000, 0.0, 1);
    for (symbols, depth) in [(2, 23), (255, 2), (256, 2)] {
        let machine = DMarkov::new(symbols).depth(depth).fit(&signal).unwrap();
        let (morph, sequence) =
            (machine.features(&signal).unwrap().morph, machine.symbolise(&signal).unwrap());
        for word in sequence.windows(depth + 1) {
            let state = word[..depth].iter().fold(0, |state, &symbol| state * symbols + usize::from(symbol));
            assert!(morph[(state, word[depth].into())] > 1.0 / (symbols + 1) as f64);
        }
    }
}

#[test]
fn short_and_constant_baselines_are_rejected() {
    assert_error_message(DMarkov::new(2).fit::<f64>(&[]), "too few samples: needed 2, found 0");
    assert_error_message(
        DMarkov::new(2).fit_windows::<f64, Vec<f64>>(&[]),
        "too few windows: needed 1, found 0",
    );
    for partition in [Partition::MaxEntropy, Partition::Uniform, Partition::KMeans, Partition::Gaussian] {
        let options = DMarkov::new(2).partition(partition);
        assert_eq!(options.fit(&[0.1; 50]), Err(Error::TooFewLevels { needed: 2, found: 1 }));
        assert_eq!(options.fit_windows(&[[1; 9], [2; 9]]), Err(Error::TooFewLevels { needed: 2, found: 1 }));
    }
    assert_eq!(Search::new().rank(&[[0.1; 50]]), Err(Error::TooFewLevels { needed: 2, found: 1 }));
    let machine = DMarkov::new(2).depth(3).fit(&[1, 2]).unwrap();
    assert_error_message(machine.features(&[1, 2, 3]), "too few samples: needed 4, found 3");
    assert_error_message(machine.stream::<i8>().features(), "too few samples: needed 4, found 0");
}

#[test]
fn non_finite_sample_error_names_index() {
    let clean = autoregression(9000, 0.0, 2);
    let machine = DMarkov::new(4).normalisation(Normalisation::None).fit(&clean).unwrap();
    for (index, value) in [(0, f64::NAN), (31, f64::INFINITY), (4096, f64::NEG_INFINITY), (8999, f64::NAN)] {
        let mut signal = clean.clone();
        signal[index] = value;
        let message = format!("value {index} is {value}, not a finite number");
        assert_error_message(DMarkov::new(4).fit(&signal), &message);
        assert_error_message(machine.features(&signal), &message);
        assert_error_message(machine.symbolise(&signal), &message);
        assert_error_message(
            machine.features_of_windows(&[&clean, &signal]),
            &format!("window 1: {message}"),
        );
        assert_error_message(machine.counts_of_windows(&[&clean, &signal]), &format!("window 1: {message}"));
        assert_error_message(
            Search::new().rank_labelled(&[&clean, &clean], &[&signal]),
            &format!("window 2: {message}"),
        );

        let (mut stream, mut sliding) = (machine.stream(), machine.sliding(9000, 10).unwrap());
        stream.push(&clean[..index / 2]).unwrap();
        sliding.push(&clean[..index / 2]).unwrap();
        assert_error_message(stream.push(&signal[index / 2..]), &message);
        assert_error_message(sliding.push(&signal[index / 2..]), &message);
        stream.push(&clean[index / 2..]).unwrap();
        assert_eq!(stream.features(), machine.features(&clean));
        assert_eq!(sliding.push(&clean[index / 2..]).unwrap()[0].morph, stream.features().unwrap().morph);
    }
    assert_error_message(machine.features(&[f32::INFINITY; 4]), "value 0 is inf, not a finite number");
}

#[test]
fn mismatched_shapes_are_rejected() {
    let (small, large) = (Counts::new(2, 2, vec![1; 4]).unwrap(), Counts::new(3, 2, vec![1; 6]).unwrap());
    let [a, b] = [&small, &large].map(|counts| counts.morph(Smoothing::Laplace).unwrap());
    assert_error_message(small.clone().merge(&large), "expected 2 states, found 3");
    assert_error_message(Distance::Angle.between(&b, &a), "expected 2 rows, found 3");
    assert_error_message(
        Distance::Angle.between_vectors(&[0.5, 0.6], &[0.5, 0.5]),
        "the sum of the probabilities is 1.1, expected 1",
    );
    assert_error_message(Features::average([]), "too few matrices: needed 1, found 0");
    assert_error_message(b.stationary(), "3 states are not the words of one length over 2 symbols");
    assert_error_message(
        StateSplitting::new().fit(&large),
        "3 states are not the words of one length over 2 symbols",
    );
    assert_error_message(
        StochasticMatrix::new(2, 2, vec![0.5, 0.5, 1.5, -0.5]),
        "row 1 is not a probability distribution",
    );
    assert_error_message(Counts::from_symbols(&[0, 1, 5], 3, 1), "symbol 2 is 5, outside an alphabet of 3");
    assert_error_message(
        Counts::cross((&[0, 1], 2), (&[0], 2), 1),
        "expected 2 symbols in the target, found 1",
    );
    assert!(Counts::new(1, 2, vec![u64::MAX, 2]).is_err());
    assert_eq!(VariableDepth::new(2, vec![vec![vec![0]]]), Err(Error::BadContexts { word: 1, contexts: 0 }));
    assert_eq!(
        VariableDepth::new(2, vec![vec![vec![], vec![1]]]),
        Err(Error::BadContexts { word: 1, contexts: 2 })
    );
    assert_error_message(Roc::new(&[1.0, 2.0], &[true, true]), "too few negative cases: needed 1, found 0");
    assert_error_message(Roc::new(&[1.0, f64::NAN], &[true, false]), "value 1 is NaN, not a finite number");
}
