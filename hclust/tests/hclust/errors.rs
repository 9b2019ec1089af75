//! Invalid input returns an error that names its cause.

use hclust::{
    Error, Method, Metric, Tree, linkage, linkage_by, linkage_condensed, ordered_linkage, silhouette,
};

#[track_caller]
fn assert_error_contains<T: std::fmt::Debug>(result: hclust::Result<T>, message: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn invalid_shapes_are_rejected() {
    let single = |points: &[f64], dim| linkage(points, dim, Method::Single, Metric::Euclidean);
    assert_error_contains(single(&[], 2), "too few observations");
    assert_error_contains(single(&[1.0], 0), "dim is 0");
    assert_error_contains(single(&[1.0, 2.0, 3.0], 2), "3 values are not a multiple of dim = 2");
    assert_error_contains(linkage_condensed(&[1.0; 4], Method::Single), "4 distances are not");
    assert_error_contains(linkage_by::<u8>(&[], Method::Single, |_, _| 1.0), "too few observations");
}

#[test]
fn incompatible_method_metric_or_row_is_rejected() {
    for method in [Method::Ward, Method::Centroid, Method::Median] {
        for (dim, metric) in [(1, Metric::Chebyshev), (2, Metric::Manhattan), (2, Metric::Cosine)] {
            assert_eq!(linkage(&[1.0; 4], dim, method, metric), Err(Error::NeedsEuclidean { method }));
        }
        assert_eq!(linkage_by(&[1, 2], method, |_, _| 1.0), Err(Error::NeedsEuclidean { method }));
    }
    for p in [0.0, -1.0, f64::NAN] {
        assert_error_contains(linkage(&[1.0; 4], 2, Method::Single, Metric::Minkowski(p)), "p is");
    }
    assert_error_contains(
        ordered_linkage(&[1.0; 4], 2, Method::Average, Metric::Euclidean),
        "not Average under Euclidean",
    );
    assert_error_contains(
        linkage(&[1.0, 2.0, 0.0, 0.0], 2, Method::Single, Metric::Cosine),
        "row 1 has no direction",
    );
    let constant = [1.0, 2.0, 3.0, 0.1, 0.1, 0.1];
    assert_error_contains(
        linkage(&constant, 3, Method::Single, Metric::Correlation),
        "row 1 has no direction",
    );
}

#[test]
fn invalid_custom_distance_is_rejected() {
    for method in [Method::Single, Method::Average] {
        let result = linkage_by(&[0, 1, 2], method, |&a, &b| if (a, b) == (1, 2) { f64::NAN } else { 1.0 });
        assert_error_contains(result, "between rows 1 and 2 is NaN");
    }
}

#[test]
fn invalid_imported_tree_is_rejected() {
    let second = |row| Tree::from_scipy(&[[0.0, 1.0, 1.0, 2.0], row]);
    assert!(second([3.0, 2.0, 0.5, 3.0]).is_ok());
    assert_error_contains(second([2.0, 4.0, 2.0, 3.0]), "merge 1 refers to a node that is not yet formed");
    assert_error_contains(second([1.0, 2.0, 2.0, 2.0]), "already merged");
    assert_error_contains(second([2.0, 2.0, 2.0, 2.0]), "already merged");
    assert_error_contains(second([2.0, 3.0, 2.0, 4.0]), "size");
    for invalid in [-1.0, f64::NAN, f64::INFINITY] {
        assert_error_contains(second([2.0, 3.0, invalid, 3.0]), "height");
        assert_error_contains(second([invalid, 3.0, 2.0, 3.0]), "non-negative integer");
    }
    #[cfg(feature = "serde")]
    assert!(
        serde_json::from_str::<Tree>(r#"{"merges":[{"left":0,"right":9,"height":1,"size":2}]}"#).is_err()
    );
}

#[test]
fn invalid_tree_query_arguments_are_rejected() {
    let tree = linkage_condensed(&[0.1, 0.1, 0.3], Method::Single).unwrap();
    assert_error_contains(tree.cut_at_height(f64::NAN), "height is NaN");
    assert_error_contains(tree.cut_by_penalty(-1.0), "penalty is -1");
    assert_error_contains(tree.inconsistency(0), "depth is 0");
    assert_error_contains(tree.to_newick_named(&["a"]), "expected 3 names, found 1");
    assert_error_contains(tree.cophenetic_correlation(&[1.0]), "expected 3 distances, found 1");
    assert_error_contains(tree.cophenetic_correlation(&[0.1; 3]), "distances are all equal");
    assert_error_contains(tree.cophenetic_correlation(&[0.1, 0.1, 0.3]), "heights are all equal");
    assert_error_contains(silhouette(&[1.0, 2.0], 1, Metric::Euclidean, &[0]), "expected 2 labels");
    assert_error_contains(silhouette(&[1.0, 2.0], 1, Metric::Euclidean, &[3, 3]), "too few clusters");
}

#[test]
fn pairwise_overflow_and_underflow_are_reported() {
    let overflowing = [f64::MAX, 0.0, 0.0, 0.0, -f64::MAX, 0.0];
    let overflow = Error::Overflow { first: 0, second: 2 };
    assert_eq!(hclust::distances(&overflowing, 2, Metric::Euclidean), Err(overflow.clone()));
    assert_eq!(silhouette(&overflowing, 2, Metric::Minkowski(3.0), &[0, 0, 1]), Err(overflow));
    let underflowing = [1e300, 0.0, 0.0, 0.0, 1e-300, 0.0];
    assert_eq!(
        hclust::distances(&underflowing, 2, Metric::Euclidean),
        Err(Error::Underflow { first: 1, second: 2 })
    );
}

#[test]
fn invalid_square_matrix_is_rejected() {
    let link = |matrix: &[f64]| hclust::linkage_square(matrix, Method::Average);
    assert_error_contains(link(&[]), "too few observations");
    assert_error_contains(link(&[0.0; 3]), "3 distances in rows of 1 are not a square matrix");
    assert_error_contains(hclust::to_condensed(&[[0.0; 4]]), "4 distances in rows of 4");
    assert_error_contains(link(&[0.0, 1.0, 2.0, 0.0]), "from row 0 to row 1 is 1, but the reverse is 2");
    assert_error_contains(link(&[1.0, 0.5, 0.5, 1.0]), "from row 0 to itself is 1");
    for invalid in [f64::NAN, f64::INFINITY, -1.0] {
        assert_error_contains(link(&[0.0, invalid, 1.0, 0.0]), "between rows 0 and 1");
        assert_error_contains(link(&[0.0, 1.0, invalid, 0.0]), "between rows 0 and 1");
        assert_error_contains(link(&[0.0, 1.0, 1.0, invalid]), "from row 1 to itself");
    }
    assert!(link(&[1.2e-7, 0.01, 0.01, 0.0]).is_ok());
    assert!(link(&[-2e-16, 0.3, 0.1 + 0.2, 1e-16]).is_ok());
}

#[test]
fn invalid_graph_or_min_samples_is_rejected() {
    let values = [1.0, 2.0, 3.0, 4.0];
    for method in [Method::Single, Method::Ward] {
        let link = |edges| hclust::constrained_linkage(&values, 1, method, Metric::Euclidean, edges);
        assert_error_contains(link(&[(0, 1), (4, 2)]), "edge 1 refers to row 4, but there are 4");
        assert_error_contains(link(&[(0, 1), (3, 2), (2, 2)]), "2 components: no path joins rows 0 and 2");
    }
    for min_samples in [0, 5] {
        let result = hclust::mutual_reachability_linkage(&values, 1, Metric::Euclidean, min_samples);
        assert_error_contains(result, &format!("min_samples is {min_samples}"));
    }
    let overflowing = [f64::MAX, 0.0, 0.0, 0.0, -f64::MAX, 0.0];
    assert_error_contains(
        hclust::mutual_reachability_linkage(&overflowing, 2, Metric::Minkowski(3.0), 3),
        "too large",
    );
}

#[test]
fn invalid_labels_thresholds_and_distances_are_rejected() {
    let tree = linkage_condensed(&[7.0, 9.0, 2.0], Method::Single).unwrap();
    assert_error_contains(tree.leaders(&[0, 0]), "expected 3 labels, found 2");
    assert_error_contains(
        tree.leaders(&[5, 5, 1]),
        "label 5 is not one subtree: it has the separate nodes 0 and 1",
    );
    assert_error_contains(tree.cut_by_inconsistency(f64::NAN, 2), "threshold is NaN");
    assert_error_contains(tree.cut_by_inconsistency(1.0, 0), "depth is 0");
    assert_error_contains(tree.with_optimal_leaf_order(&[1.0]), "expected 3 distances, found 1");
    assert_error_contains(tree.with_optimal_leaf_order(&[1.0, f64::NAN, 1.0]), "rows 0 and 2 is NaN");
    assert_error_contains(hclust::adjusted_rand_index(&[0, 1], &[0]), "expected 2 labels, found 1");
    assert_error_contains(hclust::adjusted_rand_index(&[0], &[0]), "too few observations");
}
