//! SciPy's results, as written by `tests/fixtures/make.py`.

use hclust::{Method, Metric, Tree, distances, linkage, linkage_condensed};
use serde_json::Value;

use crate::oracle::{METHODS, assert_close};

/// Returns all numbers in the nested arrays of `value`, in order.
fn flatten_numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(flatten_numbers).collect(),
        _ => vec![value.as_f64().unwrap()],
    }
}

fn for_each_tree(mut check: impl FnMut(&[f64], usize, Method, Metric, &Value)) {
    let fixture: Value = serde_json::from_str(include_str!("../fixtures/scipy.json")).unwrap();
    for set in fixture["sets"].as_array().unwrap() {
        for tree in set["trees"].as_array().unwrap() {
            let method =
                METHODS.into_iter().find(|method| tree["method"] == format!("{method:?}").to_lowercase());
            let metric = match tree["metric"].as_str().unwrap() {
                "euclidean" => Metric::Euclidean,
                "manhattan" => Metric::Manhattan,
                "chebyshev" => Metric::Chebyshev,
                "cosine" => Metric::Cosine,
                "correlation" => Metric::Correlation,
                other => Metric::Minkowski(other.strip_prefix("minkowski-").unwrap().parse().unwrap()),
            };
            check(
                &flatten_numbers(&set["points"]),
                set["dim"].as_u64().unwrap() as usize,
                method.unwrap(),
                metric,
                tree,
            );
        }
    }
}

#[test]
fn trees_match_scipy_for_every_method_and_metric() {
    let mut checked_count = 0;
    for_each_tree(|points, dim, method, metric, expected| {
        let matrix = distances(points, dim, metric).unwrap();
        for tree in [linkage(points, dim, method, metric), linkage_condensed(&matrix, method)] {
            assert_close(tree.unwrap().to_scipy().as_flattened(), &flatten_numbers(&expected["rows"]), 1e-9);
        }
        checked_count += 1;
    });
    assert_eq!(checked_count, 80);
}

fn assert_same_partition(labels: &[usize], expected: &[f64]) {
    for i in 0..labels.len() {
        assert!((0..i).all(|j| (labels[i] == labels[j]) == (expected[i] == expected[j])), "{labels:?}");
    }
}

/// SciPy lists the links depth first, and puts leaf i at 5 + 10 i.
fn assert_same_dendrogram(tree: &Tree, expected: &Value) {
    let (xs, ys) = (flatten_numbers(&expected["icoord"]), flatten_numbers(&expected["dcoord"]));
    let links = tree.dendrogram().links;
    assert_eq!(4 * links.len(), xs.len());
    for (xs, ys) in xs.chunks(4).zip(ys.chunks(4)) {
        let link = links.iter().find(|link| link.polyline().map(|[x, _]| 5.0 + 10.0 * x) == xs).unwrap();
        assert_close(&link.polyline().map(|[_, y]| y), ys, 1e-12);
    }
}

#[test]
fn tree_queries_match_scipy() {
    let mut checked_count = 0;
    for_each_tree(|points, dim, method, metric, expected| {
        let Some(expected) = expected.get("described") else { return };
        let tree = linkage(points, dim, method, metric).unwrap();
        assert!(tree.leaf_order().iter().map(|&leaf| leaf as f64).eq(flatten_numbers(&expected["leaves"])));
        assert!(tree.dendrogram().leaves.iter().map(|leaf| leaf.node).eq(tree.leaf_order()));
        assert_same_dendrogram(&tree, expected);
        assert_close(&tree.cophenetic().unwrap(), &flatten_numbers(&expected["cophenetic"]), 1e-12);
        let correlation = tree.cophenetic_correlation(&distances(points, dim, metric).unwrap()).unwrap();
        assert_close(&[correlation], &flatten_numbers(&expected["correlation"]), 1e-12);
        for (depth, rows) in expected["inconsistent"].as_object().unwrap() {
            let actual = tree.inconsistency(depth.parse().unwrap()).unwrap();
            let actual: Vec<_> =
                actual.iter().flat_map(|i| [i.mean, i.std_dev, i.count as f64, i.coefficient]).collect();
            assert_close(&actual, &flatten_numbers(rows), 1e-8);
        }
        let height = expected["height"].as_f64().unwrap();
        assert_same_partition(&tree.cut_at_height(height).unwrap(), &flatten_numbers(&expected["at_height"]));
        assert_same_partition(&tree.cut_at_most(4).unwrap(), &flatten_numbers(&expected["at_most_4"]));
        checked_count += 1;
    });
    assert_eq!(checked_count, METHODS.len());
}
