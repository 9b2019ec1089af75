//! Naive oracles for square and categorical input, constraints, mutual reachability, leaf order and agreement.

use std::collections::BTreeMap;

use hclust::{
    Method, Metric, Tree, adjusted_rand_index, constrained_linkage, distances, linkage, linkage_by,
    linkage_condensed, linkage_square, mutual_reachability_linkage, silhouette, to_condensed,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::oracle::{
    self, METHODS, assert_close, assert_valid_merges, build_square_matrix, heights, measure_path,
    uses_centres,
};
use crate::properties::{Input, Layout, config, inputs, linkages, trees};

const METRICS: [Metric; 6] = [
    Metric::Euclidean,
    Metric::Manhattan,
    Metric::Chebyshev,
    Metric::Minkowski(2.5),
    Metric::Hamming,
    Metric::Jaccard,
];

/// Returns every leaf order of the subtree at `node`.
fn list_leaf_orders(tree: &Tree, node: usize) -> Vec<Vec<usize>> {
    let Some(index) = node.checked_sub(tree.observations()) else { return vec![vec![node]] };
    let [left, right] =
        [tree.merges()[index].left, tree.merges()[index].right].map(|child| list_leaf_orders(tree, child));
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (&a[..], &b[..])));
    pairs.flat_map(|(a, b)| [[a, b].concat(), [b, a].concat()]).collect()
}

/// Replays the merges on a map of the graph's edges, and asserts that each contracts a shortest one.
fn assert_valid_graph_merges(tree: &Tree, matrix: &[Vec<f64>], method: Method, edges: &[(usize, usize)]) {
    let edges = edges.iter().filter(|(a, b)| a != b);
    let mut graph: BTreeMap<_, _> = edges.map(|&(a, b)| ((a.min(b), a.max(b)), matrix[a][b])).collect();
    let count = matrix.len();
    let mut sizes = vec![1.0; count];
    // The weight of each observation in each cluster's centre.
    let mut centres: Vec<Vec<f64>> = Vec::from_fn(count, |id| Vec::from_fn(count, |k| f64::from(k == id)));
    for merge in tree.merges() {
        let minimum = graph.values().copied().fold(f64::INFINITY, f64::min);
        let length = graph.remove(&(merge.left, merge.right)).expect("the clusters are adjacent");
        assert!(
            length <= minimum + 1e-6 && (length - merge.height).abs() < 1e-6,
            "{length}, {minimum}, {merge:?}"
        );
        let (node, size) = (sizes.len(), merge.size as f64);
        let weight =
            if matches!(method, Method::Weighted | Method::Median) { 0.5 } else { sizes[merge.left] / size };
        let blend = |a: f64, b: f64| weight * a + (1.0 - weight) * b;
        centres.push(Vec::from_fn(count, |k| blend(centres[merge.left][k], centres[merge.right][k])));
        sizes.push(size);
        for other in 0..node {
            let lengths =
                [merge.left, merge.right].map(|child| graph.remove(&(child.min(other), child.max(other))));
            let length = match (lengths, method) {
                ([None, None], _) => continue,
                _ if uses_centres(method) => {
                    let shift = Vec::from_fn(count, |k| centres[node][k] - centres[other][k]);
                    let term =
                        |k: usize| shift[k / count] * shift[k % count] * matrix[k / count][k % count].powi(2);
                    let factor =
                        if method == Method::Ward { 2.0 / (1.0 / size + 1.0 / sizes[other]) } else { 1.0 };
                    (-0.5 * factor * (0..count * count).map(term).sum::<f64>()).max(0.0).sqrt()
                }
                ([Some(a), None] | [None, Some(a)], _) => a,
                ([Some(a), Some(b)], Method::Single) => a.min(b),
                ([Some(a), Some(b)], Method::Complete) => a.max(b),
                ([Some(a), Some(b)], _) => blend(a, b),
            };
            graph.insert((other, node), length);
        }
    }
}

/// Asserts that the tree has the cophenetic distances of single linkage on the definition, which are unique.
fn assert_valid_reachability(points: &[f64], dim: usize, metric: Metric, min_samples: usize) {
    let rows: Vec<&[f64]> = points.chunks(dim).collect();
    let find_core = |row: &&[f64]| {
        let mut all: Vec<f64> = rows.iter().map(|other| oracle::distance(row, other, metric)).collect();
        *all.select_nth_unstable_by(min_samples - 1, f64::total_cmp).1
    };
    let items: Vec<(&[f64], f64)> = rows.iter().copied().zip(rows.iter().map(find_core)).collect();
    let expected =
        linkage_by(&items, Method::Single, |a, b| oracle::distance(a.0, b.0, metric).max(a.1).max(b.1));
    let tree = mutual_reachability_linkage(points, dim, metric, min_samples).unwrap();
    assert_close(&tree.cophenetic().unwrap(), &expected.unwrap().cophenetic().unwrap(), 1e-12);
}

#[test]
fn mutual_reachability_on_the_spatial_index_matches_the_definition() {
    let cases = [
        (1300, 1, Layout::Uniform, Metric::Euclidean, 2),
        (2500, 2, Layout::Uniform, Metric::Euclidean, 5),
        (2500, 2, Layout::Tied(30), Metric::Manhattan, 4),
        (2500, 2, Layout::DistantGroups, Metric::Chebyshev, 200),
    ];
    for (count, dim, layout, metric, min_samples) in cases {
        assert_valid_reachability(&Input { count, dim, layout, seed: 1 }.points(), dim, metric, min_samples);
    }
}

#[test]
fn mutual_reachability_of_separate_clouds_matches_the_definition() {
    let cases = [
        (Layout::Uniform, Metric::Euclidean, 1),
        (Layout::Uniform, Metric::Manhattan, 5),
        (Layout::Tied(40), Metric::Chebyshev, 3),
        (Layout::Tied(40), Metric::Euclidean, 60),
    ];
    for (layout, metric, min_samples) in cases {
        let mut points = Input { count: 2403, dim: 2, layout, seed: 2 }.points();
        let width = points.iter().copied().fold(0.0, f64::max);
        for (index, point) in points.chunks_mut(2).enumerate() {
            point[index % 2] += width * [0.0, 1.5, 3.0, 9.0, 20.0, 50.0][index % 6];
        }
        assert_valid_reachability(&points, 2, metric, min_samples);
    }
}

#[test]
fn large_square_matrix_is_checked_in_every_tile() {
    let input = Input { count: 331, dim: 3, layout: Layout::Uniform, seed: 3 };
    let mut matrix = build_square_matrix(&input.points(), 3, Metric::Euclidean);
    let expected = linkage_condensed(&oracle::condensed(&matrix), Method::Average).unwrap();
    assert_eq!(linkage_square(&matrix, Method::Average).unwrap(), expected);
    for (first, second) in [(0, 1), (3, 330), (127, 128), (130, 255), (256, 329), (329, 330)] {
        let upper = matrix[first][second];
        matrix[second][first] = upper * (1.0 + 1e-9);
        assert_close(&heights(&linkage_square(&matrix, Method::Average).unwrap()), &heights(&expected), 1e-8);
        let lower = 2.0 * upper;
        matrix[second][first] = lower;
        assert_eq!(to_condensed(&matrix), Err(hclust::Error::Asymmetric { first, second, upper, lower }));
        matrix[second][first] = upper;
    }
}

#[test]
fn huge_distance_hides_no_asymmetry() {
    let matrix = [[0.0, 1.0, 9.0, 1e9], [9.0, 0.0, 5.0, 1e9], [1.0, 5.0, 0.0, 1e9], [1e9, 1e9, 1e9, 0.0]];
    assert_eq!(
        to_condensed(&matrix),
        Err(hclust::Error::Asymmetric { first: 0, second: 1, upper: 1.0, lower: 9.0 })
    );
}

#[test]
fn rounding_of_equal_spacings_is_not_inconsistent() {
    let values = Vec::from_fn(30, |index| 5.0 + 0.1 * index as f64);
    let tree = linkage(&values, 1, Method::Single, Metric::Euclidean).unwrap();
    assert_eq!(tree.cut_by_inconsistency(0.5, 2).unwrap(), [0; 30]);
}

#[test]
fn negative_labels_are_a_cluster() {
    assert_eq!(adjusted_rand_index(&[-1, -1, 0, 1], &[9u8, 9, 4, 0]), Ok(1.0));
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn square_and_condensed_matrices_give_the_same_tree(input in inputs(1..80, &[1, 3]), (method, metric) in linkages()) {
        let matrix = build_square_matrix(&input.points(), input.dim, metric);
        let condensed = oracle::condensed(&matrix);
        prop_assert_eq!(&to_condensed(&matrix).unwrap(), &condensed);
        prop_assert_eq!(linkage_square(&matrix, method), linkage_condensed(&condensed, method));
        prop_assert_eq!(linkage_square(&matrix.concat(), method), linkage_condensed(&condensed, method));
    }

    #[test]
    fn categorical_metrics_match_the_definition(
        input in inputs(3..30, &[1, 5, 64, 70, 130]),
        method in select(&METHODS[..4]),
        metric in select(&METRICS[4..]),
    ) {
        let points = input.points();
        let matrix = build_square_matrix(&points, input.dim, metric);
        prop_assert_eq!(distances(&points, input.dim, metric).unwrap(), oracle::condensed(&matrix));
        let tree = linkage(&points, input.dim, method, metric).unwrap();
        let labels = tree.cut(2).unwrap();
        let scores = silhouette(&points, input.dim, metric, &labels).unwrap().scores;
        prop_assert!(scores.iter().zip(oracle::silhouette(&matrix, &labels)).all(|(a, b)| (a - b).abs() < 1e-12));
        assert_valid_merges(&tree, matrix, method, false);
    }

    #[test]
    fn each_constrained_merge_contracts_a_shortest_edge(
        input in inputs(1..25, &[1, 3]).prop_filter("the oracle's range", |input| matches!(input.layout, Layout::Uniform | Layout::Tied(..5))),
        method in select(&METHODS[..]),
        metric in select(&METRICS[..]),
        parents in vec(any::<Index>(), 25),
        extra_edges in vec(any::<[Index; 2]>(), 0..60),
    ) {
        let metric = if uses_centres(method) { Metric::Euclidean } else { metric };
        let spanning_edges = (1..input.count).map(|row| (row, parents[row].index(row)));
        let extra_edges = extra_edges.iter().map(|[a, b]| (a.index(input.count), b.index(input.count)));
        let edges: Vec<(usize, usize)> = spanning_edges.chain(extra_edges).collect();
        let points = input.points();
        let tree = constrained_linkage(&points, input.dim, method, metric, &edges).unwrap();
        assert_valid_graph_merges(&tree, &build_square_matrix(&points, input.dim, metric), method, &edges);
    }

    #[test]
    fn complete_graph_is_no_constraint(input in inputs(1..30, &[1, 3]), (method, metric) in linkages()) {
        let edges: Vec<(usize, usize)> = (0..input.count).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
        let points = input.points();
        let tree = constrained_linkage(&points, input.dim, method, metric, &edges).unwrap();
        assert_valid_merges(&tree, build_square_matrix(&points, input.dim, metric), method, false);
    }

    #[test]
    fn mutual_reachability_matches_the_definition(
        input in prop_oneof![4 => inputs(1..90, &[1, 2, 9]), 1 => inputs(190..210, &[1, 2, 9])],
        metric in select(&METRICS[..]),
        rank in any::<Index>(),
    ) {
        assert_valid_reachability(&input.points(), input.dim, metric, 1 + rank.index(input.count));
    }

    #[test]
    fn optimal_leaf_order_is_the_shortest_of_all_flips(input in inputs(1..12, &[1, 3]), (method, metric) in linkages()) {
        let matrix = build_square_matrix(&input.points(), input.dim, metric);
        let tree = linkage_square(&matrix, method).unwrap();
        let ordered = tree.with_optimal_leaf_order(&oracle::condensed(&matrix)).unwrap();
        let orders = list_leaf_orders(&tree, 2 * input.count - 2);
        let shortest = orders.iter().map(|order| measure_path(&matrix, order)).fold(f64::INFINITY, f64::min);
        assert_close(&[measure_path(&matrix, &ordered.leaf_order())], &[shortest], 1e-14);
        prop_assert_eq!(heights(&ordered), heights(&tree));
        prop_assert_eq!(ordered.cophenetic(), tree.cophenetic());
        prop_assert_eq!(Tree::from_scipy(&ordered.to_scipy()).unwrap(), ordered);
    }

    #[test]
    fn inconsistency_cut_keeps_the_largest_consistent_subtrees(tree in trees(), threshold in 0.0..1.5, depth in 1..5usize) {
        let count = tree.observations();
        let mut is_consistent = vec![true; count];
        let mut members: Vec<Vec<usize>> = Vec::from_fn(count, |row| vec![row]);
        let labels = tree.cut_by_inconsistency(threshold, depth).unwrap();
        for (merge, statistics) in tree.merges().iter().zip(tree.inconsistency(depth).unwrap()) {
            let is_kept = is_consistent[merge.left] && is_consistent[merge.right] && statistics.coefficient <= threshold;
            prop_assert_eq!(labels[members[merge.left][0]] == labels[members[merge.right][0]], is_kept);
            is_consistent.push(is_kept);
            members.push([&members[merge.left][..], &members[merge.right]].concat());
        }
        let leaders = tree.leaders(&labels).unwrap();
        prop_assert_eq!(leaders.len(), labels.iter().max().unwrap() + 1);
        for (label, leader) in leaders.iter().enumerate() {
            members[leader.node].sort_unstable();
            let expected: Vec<usize> = (0..count).filter(|&row| labels[row] == label).collect();
            prop_assert_eq!((leader.label, &members[leader.node]), (label, &expected));
        }
    }

    #[test]
    fn adjusted_rand_index_matches_pair_counts(
        labels in (1..30usize).prop_flat_map(|label_count| vec((0..label_count, 0..label_count), 2..60)),
        spread in select(&[1, usize::MAX / 30][..]),
    ) {
        let (first, second): (Vec<usize>, Vec<usize>) = labels.iter().map(|&(a, b)| (a * spread, b)).unzip();
        let mut pair_counts = [[0.0; 2]; 2];
        for (a, b) in (0..labels.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            pair_counts[usize::from(first[a] == first[b])][usize::from(second[a] == second[b])] += 1.0;
        }
        let [[n00, n01], [n10, n11]] = pair_counts;
        let expected = 2.0 * (n00 * n11 - n01 * n10) / ((n00 + n01) * (n01 + n11) + (n00 + n10) * (n10 + n11));
        let expected = if n01 + n10 == 0.0 { 1.0 } else { expected };
        assert_close(&[adjusted_rand_index(&first, &second).unwrap()], &[expected], 1e-14);
    }
}
