//! The cluster bootstrap and the weighted ROC curve.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use stsa::{ClusterBootstrap, ClusteredRoc, ScoredCase};

use crate::{assert_close, autoregression, config};

#[test]
fn interval_of_a_mean_matches_its_standard_error() {
    let (values, mut rng) = (autoregression(400, 0.0, 1), Pcg64Mcg::seed_from_u64(2));
    let bootstrap = ClusterBootstrap::new(400, 2000, &mut |count| rng.random_range(0..count)).unwrap();
    let compute_mean =
        |counts: &[f64]| counts.iter().zip(&values).map(|(count, value)| count * value).sum::<f64>() / 400.0;
    let (mean, interval) = bootstrap.estimate(0.95, &compute_mean).unwrap();
    let standard_error = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt() / 400.0;
    assert_close(interval, [-1.96, 1.96].map(|z| mean + z * standard_error), 0.01);
    assert_eq!(bootstrap.estimate(0.95, &|_| f64::NAN), None);
    assert!(
        ClusterBootstrap::new(0, 1, &mut |_| 0).is_err() && ClusterBootstrap::new(2, 1, &mut |_| 2).is_err()
    );
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn auc_is_the_weighted_fraction_of_ordered_pairs(
        cases in prop::collection::vec((0..5_i32, any::<bool>(), 0..3_i32, 0..3_usize), 0..30),
        counts in [0..3, 0..3, 0..3],
    ) {
        let counts = counts.map(f64::from);
        let cases: Vec<_> = (cases.into_iter())
            .map(|(score, is_positive, weight, cluster)| ScoredCase { score: score.into(), is_positive, weight: weight.into(), cluster })
            .collect();
        let (mut ordered, mut total) = (0.0, 0.0);
        for positive in cases.iter().filter(|case| case.is_positive) {
            for negative in cases.iter().filter(|case| !case.is_positive) {
                let weight = positive.weight * negative.weight * counts[positive.cluster] * counts[negative.cluster];
                ordered += weight * f64::from(positive.score > negative.score).midpoint(f64::from(positive.score >= negative.score));
                total += weight;
            }
        }
        let roc = ClusteredRoc::new(&cases).unwrap();
        if total > 0.0 {
            assert_close([roc.compute_auc(&counts)], [ordered / total], 1e-12);
            prop_assert_eq!(roc.compute_points().pop(), Some([1.0, 1.0]));
        } else {
            prop_assert!(roc.compute_auc(&counts).is_nan());
        }
    }
}
