//! Values from NumPy, SciPy and scikit-learn, written by `tests/fixtures/make_reference.py`.

use std::collections::HashMap;
use std::sync::LazyLock;

use stsa::{DMarkov, Distance, Partition, Roc};

use crate::assert_close;

static REFERENCE: LazyLock<HashMap<String, Vec<f64>>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap());

#[track_caller]
fn assert_matches(actual: impl IntoIterator<Item = f64>, name: &str) {
    assert_close(actual, REFERENCE[name].clone(), 1e-12);
}

#[test]
fn edges_match_reference() {
    for (partition, symbols, name) in [
        (Partition::MaxEntropy, 4, "max_entropy_edges"),
        (Partition::Uniform, 7, "uniform_edges"),
        (Partition::Gaussian, 25, "gaussian_edges"),
    ] {
        assert_matches(
            DMarkov::new(symbols).partition(partition).fit(&REFERENCE["healthy"]).unwrap().edges().to_vec(),
            name,
        );
    }
}

#[test]
fn features_and_distances_match_reference() {
    let machine = DMarkov::new(4).depth(2).fit(&REFERENCE["healthy"]).unwrap();
    let [before, after] = ["healthy", "changed"].map(|name| machine.features(&REFERENCE[name]).unwrap());
    assert_matches([after.mean, after.std_dev], "moments");
    assert_matches(after.morph.iter(), "morph");
    assert_matches(after.morph.entropy_rate(), "entropy_rate");
    assert_matches(after.morph.divergence_rate(&before.morph), "divergence_rate");
    assert_matches(after.rho(&before), "rho");
    let distances = [Distance::Euclidean, Distance::KullbackLeibler, Distance::Angle];
    assert_matches(
        distances.map(|distance| distance.between(&after.morph, &before.morph).unwrap()),
        "distances",
    );
    let [before, after] = [before, after].map(|features| features.morph.stationary().unwrap());
    assert_matches(Distance::KullbackLeibler.between_vectors(&after, &before), "stationary_divergence");
    assert_matches(after, "stationary");
}

#[cfg(feature = "hilbert")]
#[test]
fn analytic_symbols_match_at_even_and_odd_lengths() {
    for length in [240, 237] {
        let window = &REFERENCE["healthy"][..length];
        let machine = DMarkov::new(15).partition(Partition::Analytic { sectors: 5 }).fit(window).unwrap();
        let symbols = machine.symbolise(window).unwrap();
        assert_eq!(machine.counts(window).unwrap(), stsa::Counts::from_symbols(&symbols, 15, 1).unwrap());
        assert_matches(symbols.into_iter().map(f64::from), &format!("analytic_{length}"));
    }
}

#[test]
fn roc_curve_matches_with_tied_scores() {
    let scores = &REFERENCE["scores"];
    let labels: Vec<bool> = REFERENCE["labels"].iter().map(|&label| label == 1.0).collect();
    let roc = Roc::new(scores, &labels).unwrap();
    assert_matches(roc.points().iter().map(|point| point.false_positive_rate), "false_positive_rates");
    assert_matches(roc.points().iter().map(|point| point.true_positive_rate), "true_positive_rates");
    assert_matches([roc.auc()], "auc");
    assert_matches([roc.best_threshold().accuracy], "best_accuracy");
    assert_matches([roc.best_balanced_threshold().balanced_accuracy()], "best_balanced");
    for point in roc.points() {
        let above = scores.iter().filter(|&&score| score > point.threshold).count();
        assert_eq!(above, point.true_positives + point.false_positives);
    }
    let adjacent = [1f64.next_up(), 1f64.next_up().next_up()];
    assert_eq!(Roc::new(&adjacent, &[false, true]).unwrap().best_threshold().threshold, adjacent[0]);
}

#[cfg(feature = "signal")]
#[test]
fn periodogram_and_the_moving_average_match() {
    use stsa::signal::{Periodogram, moving_average};

    let window = &REFERENCE["healthy"];
    assert_close(
        Periodogram::new(240).unwrap().power(window).unwrap(),
        REFERENCE["periodogram"].clone(),
        1e-10,
    );
    assert_matches(moving_average(window, 4).unwrap(), "moving_average");
}
