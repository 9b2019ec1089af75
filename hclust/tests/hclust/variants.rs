//! SciPy's and scikit-learn's results, as written by `tests/fixtures/make_variants.py`.

use hclust::{
    Method, Metric, Tree, adjusted_rand_index, constrained_linkage, distances, linkage, linkage_condensed,
    mutual_reachability_linkage,
};
use serde_json::{Value, from_value};

use crate::oracle::{assert_close, build_square_matrix, heights, measure_path};

fn load_cases(kind: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../fixtures/variants.json")).unwrap();
    let cases: Vec<Value> = from_value(all[kind].clone()).unwrap();
    assert!(!cases.is_empty());
    cases
}

macro_rules! read {
    ($case:ident[$key:literal] as $type:ty) => {
        from_value::<$type>($case[$key].clone()).unwrap()
    };
}

fn read_points(case: &Value) -> (Vec<Vec<f64>>, usize) {
    let points = read!(case["points"] as Vec<Vec<f64>>);
    let dim = points[0].len();
    (points, dim)
}

fn read_method(case: &Value) -> Method {
    case["method"].as_str().unwrap().parse().unwrap()
}

fn read_metric(case: &Value) -> Metric {
    case["metric"].as_str().unwrap().parse().unwrap()
}

fn list_children(tree: &Tree) -> Vec<[usize; 2]> {
    tree.merges().iter().map(|merge| [merge.left, merge.right]).collect()
}

#[test]
fn tied_trees_match_scipy() {
    for case in load_cases("tied") {
        let ((points, dim), method, metric) = (read_points(&case), read_method(&case), read_metric(&case));
        let matrix = distances(&points, dim, metric).unwrap();
        for tree in [linkage(&points, dim, method, metric), linkage_condensed(&matrix, method)] {
            let expected = read!(case["children"] as Vec<[usize; 2]>);
            assert_eq!(list_children(&tree.unwrap()), expected, "{method} {metric}, {} points", points.len());
        }
    }
    let tree = linkage(&[[1, 3], [3, 1], [2, 2], [3, 3]], 2, Method::Complete, Metric::Euclidean).unwrap();
    assert_eq!(tree.cut(2).unwrap(), [0, 1, 0, 1]);
}

#[test]
fn hamming_and_jaccard_match_scipy() {
    for case in load_cases("categorical") {
        let (points, dim) = read_points(&case);
        assert_eq!(distances(&points, dim, Metric::Hamming).unwrap(), read!(case["hamming"] as Vec<f64>));
        assert_eq!(distances(&points, dim, Metric::Jaccard).unwrap(), read!(case["jaccard"] as Vec<f64>));
    }
}

/// SciPy's order is not always optimal, so its cost is an upper bound.
#[test]
fn optimal_leaf_order_is_no_longer_than_scipys() {
    for case in load_cases("trees") {
        let (points, dim) = read_points(&case);
        let tree = linkage(&points, dim, read_method(&case), Metric::Euclidean).unwrap();
        let ordered =
            tree.with_optimal_leaf_order(&distances(&points, dim, Metric::Euclidean).unwrap()).unwrap();
        let matrix = build_square_matrix(&points.concat(), dim, Metric::Euclidean);
        let expected = measure_path(&matrix, &read!(case["order"] as Vec<usize>));
        assert!(measure_path(&matrix, &ordered.leaf_order()) <= expected + 1e-12);
    }
}

#[test]
fn inconsistency_cut_and_leaders_match_scipy() {
    for case in load_cases("trees") {
        let (points, dim) = read_points(&case);
        let tree = linkage(&points, dim, read_method(&case), Metric::Euclidean).unwrap();
        for cut in case["cuts"].as_array().unwrap() {
            let expected = read!(cut["labels"] as Vec<usize>);
            let labels =
                tree.cut_by_inconsistency(read!(cut["threshold"] as f64), read!(cut["depth"] as usize));
            assert_eq!(adjusted_rand_index(&labels.unwrap(), &expected), Ok(1.0));
            let nodes: Vec<usize> =
                tree.leaders(&expected).unwrap().iter().map(|leader| leader.node).collect();
            assert_eq!(nodes, read!(cut["leaders"] as Vec<usize>));
        }
    }
}

#[test]
fn constrained_trees_match_scikit_learn() {
    for case in load_cases("constrained") {
        let ((points, dim), edges) = (read_points(&case), read!(case["edges"] as Vec<(usize, usize)>));
        let tree = constrained_linkage(&points, dim, read_method(&case), read_metric(&case), &edges).unwrap();
        assert_eq!(list_children(&tree), read!(case["children"] as Vec<[usize; 2]>), "{}", case["method"]);
        assert_close(&heights(&tree), &read!(case["heights"] as Vec<f64>), 1e-11);
    }
}

#[test]
fn mutual_reachability_heights_match_scikit_learn() {
    for case in load_cases("reachability") {
        let ((points, dim), min_samples) = (read_points(&case), read!(case["min_samples"] as usize));
        let tree = mutual_reachability_linkage(&points, dim, read_metric(&case), min_samples).unwrap();
        assert_close(&heights(&tree), &read!(case["heights"] as Vec<f64>), 1e-12);
    }
}

#[test]
fn adjusted_rand_index_matches_scikit_learn() {
    for case in load_cases("rand") {
        let index =
            adjusted_rand_index(&read!(case["first"] as Vec<usize>), &read!(case["second"] as Vec<usize>));
        assert_close(&[index.unwrap()], &[read!(case["index"] as f64)], 1e-14);
    }
}
