//! Worked examples, and inputs on which other libraries fail.

use stsa::{Counts, DMarkov, Error, Smoothing};

use crate::{NORMALISATIONS, assert_close, cell_sizes, entropy};

#[test]
fn morph_matches_published_example() {
    // From p: nine transitions to p and two to q, in an alphabet of four.
    let sequence = [0, 0, 0, 0, 0, 0, 1, 2, 3, 2, 1, 0, 0, 0, 0, 0, 1];
    let counts = Counts::from_symbols(&sequence, 4, 1).unwrap();
    assert_eq!(counts.as_slice()[..4], [9, 2, 0, 0]);
    assert_eq!(counts.morph(Smoothing::Laplace).unwrap()[(0, 1)], 0.2);
    let machine = DMarkov::new(4).fit(&sequence).unwrap();
    assert_eq!(machine.features(&sequence).unwrap().morph[(0, 1)], 0.2);
}

#[test]
fn ties_leave_no_cell_empty() {
    let baseline = [4, 4, 4, 4, 4, 4, 4, 5, 5, 6, 7, 8];
    for normalisation in NORMALISATIONS {
        let machine = DMarkov::new(3).normalisation(normalisation).fit(&baseline).unwrap();
        let sizes = cell_sizes(&machine.symbolise(&baseline).unwrap(), 3);
        assert_eq!(sizes, [7, 2, 3]);
        assert_close([entropy(&sizes)], [0.9596147939], 1e-10);
    }
}

#[test]
fn three_converter_levels_give_three_symbols_and_no_more() {
    let baseline = [[511i16; 2].as_slice(), &[512; 15], &[513; 3]].concat();
    for normalisation in NORMALISATIONS {
        let machine = DMarkov::new(3).normalisation(normalisation).fit(&baseline).unwrap();
        let sizes = cell_sizes(&machine.symbolise(&baseline).unwrap(), 3);
        assert_eq!(sizes, [2, 15, 3]);
        assert_close([entropy(&sizes)], [0.7305880614], 1e-10);
        let error = DMarkov::new(4).normalisation(normalisation).fit(&baseline).unwrap_err();
        assert_eq!(error, Error::TooFewLevels { needed: 4, found: 3 });
        assert!(error.to_string().contains("only 3"));
    }
}

#[test]
fn constant_window_is_flagged_without_affecting_others() {
    let machine = DMarkov::new(3).with_edges(&[-0.5, 0.5]).unwrap();
    let windows = [[0.0, 1.0, 2.0, 3.0], [0.1; 4], [3.0, 2.0, 1.0, 0.0]];
    let features = machine.features_of_windows(&windows).unwrap();
    assert_eq!(features.iter().map(|window| window.flat).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(machine.symbolise(&windows[1]).unwrap(), [1; 4]);
    assert_eq!((features[1].mean, features[1].std_dev), (0.1, 0.0));
    let sixths = [2.0, 2.0, 2.0, 1.0, 4.0, 1.0, 2.0, 2.0, 2.0];
    assert_close(features[1].morph.iter(), sixths.map(|count| count / 6.0), 1e-15);
    assert_eq!(features[0].morph[(0, 1)], 0.5);
}

#[test]
fn flat_window_takes_the_middle_symbol_at_any_level_and_length() {
    let machine = DMarkov::new(3).with_edges(&[-0.5, 0.5]).unwrap();
    for level in [0.0, 0.1, -1e-320, 1e300, f64::MAX, f64::MIN] {
        for length in [2, 100, 9000] {
            assert_eq!(machine.symbolise(&vec![level; length]).unwrap(), vec![1; length], "at {level}");
        }
    }
    for level in [i16::MIN, 0, i16::MAX] {
        assert_eq!(machine.symbolise(&[level; 70]).unwrap(), [1; 70]);
    }
}
