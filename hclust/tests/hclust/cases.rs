//! Edge cases that are known to fail in other libraries.

use hclust::{Error, Method, Metric, Tree, linkage, linkage_condensed, ordered_linkage, runs};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use crate::oracle::{METHODS, assert_close, heights};

fn link_euclidean(points: &[f64], dim: usize, method: Method) -> Tree {
    linkage(points, dim, method, Metric::Euclidean).unwrap()
}

/// Clusters `values` in one dimension, and along one axis of a plane, which selects other algorithms.
fn link_on_line_and_plane(values: &[f64], method: Method) -> [Tree; 2] {
    let plane: Vec<f64> = values.iter().flat_map(|&value| [value, 0.0]).collect();
    [link_euclidean(values, 1, method), link_euclidean(&plane, 2, method)]
}

#[test]
fn cut_accepts_cluster_counts_from_one_to_n() {
    let tree = link_euclidean(&[2.0, 9.0, 11.0], 1, Method::Single);
    assert_eq!(heights(&tree), [2.0, 7.0]);
    assert_eq!([3, 2, 1].map(|k| tree.cut(k).unwrap()), [[0, 1, 2], [0, 1, 1], [0, 0, 0]]);
    for clusters in [0, 4] {
        assert_eq!(tree.cut(clusters), Err(Error::InvalidClusterCount { clusters, observations: 3 }));
    }
    assert!(tree.cut_at_most(0).is_err());
    assert_eq!(tree.cut_at_most(9).unwrap(), [0, 1, 2]);
}

#[test]
fn cut_separates_duplicates_and_cut_at_most_does_not() {
    for tree in link_on_line_and_plane(&[7.0, 7.0, 7.0, 7.0, 20.0], Method::Ward) {
        assert_close(&heights(&tree), &[0.0, 0.0, 0.0, 13.0 * 1.6f64.sqrt()], 1e-15);
        let labels = tree.cut(3).unwrap();
        assert!(labels[4] == 2 && labels[..4].iter().all(|&label| label < 2));
        assert_eq!(tree.cut_at_most(3).unwrap(), [0, 0, 0, 0, 1]);
    }
}

#[test]
fn equal_centres_merge_at_height_zero() {
    for duplicate_count in [8, 1000] {
        let mut values = vec![0.1; duplicate_count];
        values.push(0.7);
        let mut expected = vec![0.0; duplicate_count - 1];
        expected.push(0.6 * (2.0 * duplicate_count as f64 / (duplicate_count + 1) as f64).sqrt());
        for tree in link_on_line_and_plane(&values, Method::Ward) {
            assert_close(&heights(&tree), &expected, 1e-13);
        }
    }
}

#[test]
fn leftmost_tied_pair_merges_first_in_one_dimension() {
    for values in [[0.0, 1.0, 2.0, 3.0], [1.0, 2.0, 0.0, 3.0]] {
        assert_eq!(heights(&link_euclidean(&values, 1, Method::Complete)), [1.0, 1.0, 3.0]);
    }
    let tree = ordered_linkage(&[2.0, 1.0, 0.0], 1, Method::Complete, Metric::Chebyshev).unwrap();
    assert_eq!(tree.cut(2).unwrap(), [0, 0, 1]);
}

#[test]
fn inversion_preserves_merge_order() {
    for method in [Method::Centroid, Method::Median] {
        let tree = link_euclidean(&[0.0, 0.0, 10.0, 0.0, 5.0, 9.0], 2, method);
        assert_eq!(tree.to_scipy(), [[0.0, 1.0, 10.0, 2.0], [2.0, 3.0, 9.0, 3.0]]);
        assert!(!tree.is_monotonic());
        assert_eq!(tree.cut(2).unwrap(), [0, 0, 1]);
        assert_eq!(tree.cut_at_height(9.5).unwrap(), [0, 1, 2]);
    }
}

#[test]
fn non_finite_value_error_reports_position() {
    for invalid in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let error =
            linkage(&[0.0, 0.0, 1.0, invalid, 5.0, 5.0], 2, Method::Single, Metric::Chebyshev).unwrap_err();
        assert!(matches!(error, Error::NonFinite { index: 3, row: 1, column: 1, .. }));
        assert!(error.to_string().starts_with("row 1, column 1"));
    }
    for (invalid, method) in
        [f64::NAN, f64::INFINITY, -1.0].into_iter().flat_map(|invalid| METHODS.map(|m| (invalid, m)))
    {
        let error = linkage_condensed(&[1.0, invalid, 2.0], method).unwrap_err();
        assert!(matches!(error, Error::InvalidDistance { first: 0, second: 2, .. }));
    }
}

#[test]
fn extreme_magnitudes_give_correct_tree_or_range_error() {
    for method in METHODS {
        let unit = heights(&link_euclidean(&[0.0, 1.0, 4.0, 16.0], 1, method));
        for factor in [1e-310, 1e-300, 1e-170, 1e170, 1e306] {
            let expected: Vec<f64> = unit.iter().map(|height| height * factor).collect();
            for tree in link_on_line_and_plane(&[0.0, factor, 4.0 * factor, 16.0 * factor], method) {
                assert_close(&heights(&tree), &expected, 1e-12);
            }
        }
        for tree in link_on_line_and_plane(&[0.0, 1e-120, 1e120], method) {
            assert_close(&heights(&tree)[..1], &[1e-120], 1e-15);
        }
        for dim in [1, 2] {
            let overflowing = [vec![-f64::MAX; dim], vec![f64::MAX; dim]].concat();
            let result = linkage(&overflowing, dim, method, Metric::Euclidean);
            assert_eq!(result, Err(Error::Overflow { first: 0, second: 1 }));
        }
        let underflowing = [1e300, 0.0, 0.0, 0.0, 1e-300, 0.0];
        assert_eq!(
            linkage(&underflowing, 2, method, Metric::Euclidean),
            Err(Error::Underflow { first: 1, second: 2 })
        );
    }
    let tree = linkage(&[0.0, 0.0, 3e200, 1e200], 2, Method::Single, Metric::Minkowski(500.0)).unwrap();
    assert_eq!(heights(&tree), [3e200]);
    let tree = linkage(&[1e-300, 0.0, 0.0, 1e300], 2, Method::Single, Metric::Cosine).unwrap();
    assert_eq!(heights(&tree), [1.0]);
}

#[test]
fn single_observation_gives_tree_without_merges() {
    for method in METHODS {
        let tree = link_euclidean(&[1.0, 2.0], 2, method);
        assert_eq!(tree, linkage_condensed::<f64>(&[], method).unwrap());
        assert_eq!(
            (tree.cut(1).unwrap(), tree.leaf_order(), tree.to_newick()),
            (vec![0], vec![0], "0;".into())
        );
        assert_eq!(tree.dendrogram().leaves.len(), 1);
        assert!(tree.cophenetic().unwrap().is_empty() && tree.inconsistency(2).unwrap().is_empty());
    }
}

#[test]
fn cut_by_penalty_recovers_piecewise_constant_segments() {
    let mut rng = Pcg64Mcg::seed_from_u64(4);
    let levels = [(0.0, 400), (8.0, 50), (0.0, 300), (-9.0, 250)];
    let readings: Vec<f64> = levels
        .iter()
        .flat_map(|&(level, len)| vec![level; len])
        .map(|x| x + rng.sample::<f64, _>(StandardNormal))
        .collect();
    let tree = ordered_linkage(&readings, 1, Method::Ward, Metric::Euclidean).unwrap();
    assert_eq!(
        runs(&tree.cut_by_penalty(3.0 * 1000f64.ln()).unwrap()),
        [0..400, 400..450, 450..750, 750..1000]
    );
}

#[test]
fn newick_quotes_names_and_uses_exponents_for_extreme_lengths() {
    let tree = link_euclidean(&[0.0, 1e-20, 1e20], 1, Method::Single);
    assert_eq!(tree.to_newick(), "(2:1e20,(0:1e-20,1:1e-20):1e20);");
    let named = tree.to_newick_named(&["it's", "a_b", "x(1):2"]).unwrap();
    assert_eq!(named, "('x(1):2':1e20,('it''s':1e-20,'a_b':1e-20):1e20);");
}

/// Version 0.1.1 wrote the fixture. It must never be regenerated.
#[cfg(feature = "serde")]
#[test]
fn released_sample_round_trips() {
    let sample = include_str!("../fixtures/tree_0_1_1.json").trim_end();
    let tree: Tree = serde_json::from_str(sample).unwrap();
    assert_eq!(tree.to_scipy(), [[1.0, 2.0, 2.0, 2.0], [0.0, 3.0, 8.0, 3.0]]);
    assert_eq!(serde_json::to_string(&tree).unwrap(), sample);
}
