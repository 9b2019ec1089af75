//! Invariants on random input, most of it tied or degenerate.

use std::ops::Range;

use hclust::{Method, Metric, Tree, linkage, linkage_by, linkage_condensed, ordered_linkage, runs};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::oracle::{
    self, METHODS, assert_close, assert_valid_merges, build_square_matrix, heights, uses_centres,
};

const NORMS: [Metric; 4] = [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev, Metric::Minkowski(2.5)];

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() }
}

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Uniform,
    /// Integers below this bound.
    Tied(u32),
    /// Compact groups so far apart that an uncompensated centre loses most of its digits.
    DistantGroups,
    /// Increasing gaps along a line, so that only one pair are reciprocal nearest neighbours.
    Chain,
}

#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub count: usize,
    pub dim: usize,
    pub layout: Layout,
    pub seed: u64,
}

impl Input {
    pub fn points(self) -> Vec<f64> {
        let mut rng = Pcg64Mcg::seed_from_u64(self.seed);
        let value = |index: usize| match self.layout {
            Layout::Uniform => rng.random_range(-1.0..1.0),
            Layout::Tied(levels) => rng.random_range(0..levels).into(),
            Layout::DistantGroups => (index / self.dim % 3) as f64 * 1e14 + rng.random::<f64>(),
            Layout::Chain => ((index / self.dim) as f64).powi(2),
        };
        (0..self.count * self.dim).map(value).collect()
    }
}

pub fn inputs(counts: Range<usize>, dims: &'static [usize]) -> impl Strategy<Value = Input> {
    use Layout::*;
    let layouts = select(&[Uniform, Uniform, Tied(1), Tied(2), Tied(4), Tied(30), DistantGroups, Chain][..]);
    (counts, select(dims), layouts, any::<u64>()).prop_map(|(count, dim, layout, seed)| Input {
        count,
        dim,
        layout,
        seed,
    })
}

pub fn linkages() -> impl Strategy<Value = (Method, Metric)> {
    (select(&METHODS[..]), select(&NORMS[..]))
        .prop_map(|(method, metric)| (method, if uses_centres(method) { Metric::Euclidean } else { metric }))
}

pub fn trees() -> impl Strategy<Value = Tree> {
    (inputs(1..40, &[1, 2, 5]), linkages())
        .prop_map(|(input, (method, metric))| linkage(&input.points(), input.dim, method, metric).unwrap())
}

fn assert_valid_linkage(input: Input, method: Method, metric: Metric) {
    let points = input.points();
    let tree = linkage(&points, input.dim, method, metric).unwrap();
    assert_valid_merges(&tree, build_square_matrix(&points, input.dim, metric), method, false);
    assert_eq!(tree, linkage(&points, input.dim, method, metric).unwrap());
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn each_merge_joins_a_closest_pair(
        input in inputs(1..50, &[1, 2, 3, 9]),
        (method, metric) in linkages(),
    ) {
        assert_valid_linkage(input, method, metric);
    }

    #[test]
    fn each_condensed_merge_joins_a_closest_pair(
        input in inputs(1..40, &[1, 3]),
        (method, metric) in linkages(),
    ) {
        let matrix = build_square_matrix(&input.points(), input.dim, metric);
        let tree = linkage_condensed(&oracle::condensed(&matrix), method).unwrap();
        if !uses_centres(method) {
            let items: Vec<usize> = (0..input.count).collect();
            let mut calls = 0;
            let custom_tree = linkage_by(&items, method, |&a, &b| {
                calls += 1;
                assert!(a < b);
                matrix[a][b]
            });
            prop_assert_eq!(&custom_tree.unwrap(), &tree);
            prop_assert_eq!(calls, input.count * (input.count - 1) / 2);
        }
        assert_valid_merges(&tree, matrix, method, false);
    }

    #[test]
    fn each_ordered_merge_joins_a_closest_adjacent_pair(
        input in inputs(1..90, &[1, 2, 4]),
        method in select(&[Method::Complete, Method::Ward, Method::Centroid, Method::Median][..]),
    ) {
        let metric = if uses_centres(method) { Metric::Euclidean } else { Metric::Chebyshev };
        let points = input.points();
        let tree = ordered_linkage(&points, input.dim, method, metric).unwrap();
        assert_valid_merges(&tree, build_square_matrix(&points, input.dim, metric), method, true);
        prop_assert!(tree.leaf_order().into_iter().eq(0..input.count));
        let clusters = input.count.div_ceil(3);
        let leaves = tree.dendrogram_top(clusters).leaves;
        let leaf_ranges: Vec<_> = leaves.iter().map(|leaf| leaf.first..leaf.first + leaf.size).collect();
        prop_assert_eq!(runs(&tree.cut(clusters).unwrap()), leaf_ranges);
    }
}

proptest! {
    #![proptest_config(config(80))]

    #[test]
    fn each_indexed_or_lazy_matrix_merge_joins_a_closest_pair(
        input in inputs(520..600, &[2, 2, 3, 8]),
        (method, metric) in select(&[
            (Method::Average, Metric::Euclidean),
            (Method::Complete, Metric::Manhattan),
            (Method::Complete, Metric::Chebyshev),
            (Method::Complete, Metric::Chebyshev),
            (Method::Ward, Metric::Euclidean),
            (Method::Ward, Metric::Euclidean),
            (Method::Centroid, Metric::Euclidean),
            (Method::Median, Metric::Euclidean),
        ][..]),
    ) {
        assert_valid_linkage(input, method, metric);
    }
}

/// The heights of single linkage are unique even under ties, and so is the partition at each of them.
fn check_spanning_tree(input: Input, metric: Metric) {
    let points = input.points();
    let rows: Vec<&[f64]> = points.chunks(input.dim).collect();
    let expected = linkage_by(&rows, Method::Single, |a, b| oracle::distance(a, b, metric)).unwrap();
    let tree = linkage(&points, input.dim, Method::Single, metric).unwrap();
    assert_eq!(heights(&tree), heights(&expected));
    for height in tree.heights().rev().step_by(50) {
        assert_eq!(tree.cut_at_height(height), Ok(expected.cut_at_height(height).unwrap()));
    }
}

#[test]
fn spanning_tree_with_duplicates_is_minimal() {
    // One distinct row; few enough for Prim's algorithm; enough for an index; too few duplicates to remove.
    for (levels, metric) in [(1, NORMS[0]), (9, NORMS[1]), (70, NORMS[2]), (70, NORMS[0]), (400, NORMS[0])] {
        check_spanning_tree(Input { count: 5000, dim: 2, layout: Layout::Tied(levels), seed: 7 }, metric);
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn boruvka_spanning_tree_is_minimal(input in inputs(2400..2600, &[2]), metric in select(&NORMS[..3])) {
        check_spanning_tree(input, metric);
    }

    #[test]
    fn each_reciprocal_nn_merge_joins_a_closest_pair(
        input in inputs(150..193, &[2, 5]),
        (method, metric) in linkages(),
    ) {
        assert_valid_linkage(input, method, metric);
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn each_merge_on_a_square_matrix_joins_a_closest_pair(input in inputs(33..321, &[3]), (method, metric) in linkages()) {
        let matrix = build_square_matrix(&input.points(), input.dim, metric);
        let tree = linkage_condensed(&oracle::condensed(&matrix), method).unwrap();
        assert_valid_merges(&tree, matrix, method, false);
    }

    #[test]
    fn one_dimensional_silhouette_of_many_clusters_matches_oracle(input in inputs(3..120, &[1]), clusters in 2..100usize) {
        let points = input.points();
        let matrix = build_square_matrix(&points, 1, Metric::Euclidean);
        let intervals = linkage(&points, 1, Method::Ward, Metric::Euclidean).unwrap().cut(clusters.min(input.count)).unwrap();
        for labels in [intervals, Vec::from_fn(input.count, |id| usize::MAX - id % clusters)] {
            let scores = hclust::silhouette(&points, 1, Metric::Euclidean, &labels).unwrap().scores;
            let expected = oracle::silhouette(&matrix, &labels);
            prop_assert!(scores.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }
}

#[test]
fn boruvka_matches_prim_under_every_norm() {
    for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev] {
        check_spanning_tree(Input { count: 2500, dim: 2, layout: Layout::Uniform, seed: 9 }, metric);
    }
}

#[test]
fn lazy_matrix_merges_a_closest_pair_under_every_method() {
    let matrix = build_square_matrix(
        &Input { count: 330, dim: 3, layout: Layout::Uniform, seed: 9 }.points(),
        3,
        Metric::Euclidean,
    );
    for method in METHODS {
        assert_valid_merges(
            &linkage_condensed(&oracle::condensed(&matrix), method).unwrap(),
            matrix.clone(),
            method,
            false,
        );
    }
}

#[test]
fn high_dimensional_merges_join_closest_pairs() {
    for layout in [Layout::Uniform, Layout::Tied(3), Layout::DistantGroups] {
        let input = Input { count: 1030, dim: 20, layout, seed: 4 };
        assert_valid_linkage(input, Method::Ward, Metric::Euclidean);
        assert_valid_linkage(input, Method::Complete, Metric::Chebyshev);
        assert_valid_linkage(Input { count: 300, ..input }, Method::Centroid, Metric::Euclidean);
    }
    for layout in [Layout::Uniform, Layout::Chain] {
        check_spanning_tree(Input { count: 4800, dim: 12, layout, seed: 4 }, Metric::Euclidean);
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn cosine_and_correlation_merges_join_closest_pairs(
        count in 1..40usize,
        seed: u64,
        method in select(&METHODS[..4]),
        metric in select(&[Metric::Cosine, Metric::Correlation][..]),
    ) {
        assert_valid_linkage(Input { count, dim: 4, layout: Layout::Uniform, seed }, method, metric);
    }

    #[test]
    fn scaling_the_points_scales_the_heights(
        input in inputs(2..30, &[1, 3]),
        (method, metric) in linkages(),
        exponent in -950..950,
    ) {
        let (points, factor) = (input.points(), 2f64.powi(exponent));
        let scaled: Vec<f64> = points.iter().map(|x| x * factor).collect();
        let scale = |tree: Tree| tree.heights().map(|height| height * factor).collect::<Vec<_>>();
        let expected = scale(linkage(&points, input.dim, method, metric).unwrap());
        assert_close(&heights(&linkage(&scaled, input.dim, method, metric).unwrap()), &expected, 1e-14);
        let link_matrix = |points| {
            linkage_condensed(&hclust::distances(points, input.dim, metric).unwrap(), method).unwrap()
        };
        assert_close(&heights(&link_matrix(&scaled)), &scale(link_matrix(&points)), 1e-14);
    }

    #[test]
    fn f32_input_matches_its_f64_conversion(input in inputs(1..30, &[1, 3]), (method, metric) in linkages()) {
        let single_precision: Vec<f32> = input.points().iter().map(|&x| x as f32).collect();
        let double_precision: Vec<f64> = single_precision.iter().map(|&x| x.into()).collect();
        let expected = linkage(&double_precision, input.dim, method, metric).unwrap();
        prop_assert_eq!(linkage(&single_precision, input.dim, method, metric), Ok(expected));
    }

    #[test]
    fn cuts_are_nested_and_have_requested_cluster_count(tree in trees()) {
        let mut coarser = vec![0; tree.observations()];
        for clusters in 1..=tree.observations() {
            let labels = tree.cut(clusters).unwrap();
            let mut parents = Vec::new();
            for (&label, &parent) in labels.iter().zip(&coarser) {
                if label == parents.len() {
                    parents.push(parent);
                }
                prop_assert_eq!(parents[label], parent);
            }
            prop_assert_eq!(parents.len(), clusters);
            let in_leaf_order: Vec<usize> = tree.leaf_order().iter().map(|&leaf| labels[leaf]).collect();
            prop_assert_eq!(runs(&in_leaf_order).len(), clusters);
            prop_assert!(tree.cut_at_most(clusters).unwrap().iter().all(|&label| label < clusters));
            coarser = labels;
        }
    }

    #[test]
    fn linkage_matrix_round_trips(tree in trees()) {
        prop_assert_eq!(&Tree::from_scipy(&tree.to_scipy()).unwrap(), &tree);
        #[cfg(feature = "serde")]
        prop_assert_eq!(serde_json::from_str::<Tree>(&serde_json::to_string(&tree).unwrap()).unwrap(), tree);
    }

    #[test]
    fn cut_by_penalty_minimises_penalised_cost(input in inputs(1..40, &[1]), penalty in 0.0..5.0) {
        prop_assume!(!matches!(input.layout, Layout::DistantGroups));
        let points = input.points();
        let tree = ordered_linkage(&points, 1, Method::Ward, Metric::Euclidean).unwrap();
        let cost = |labels: Vec<usize>| -> f64 {
            let sum_of_squares = |run: &[f64]| {
                let mean = run.iter().sum::<f64>() / run.len() as f64;
                run.iter().map(|x| (x - mean).powi(2)).sum::<f64>()
            };
            runs(&labels).into_iter().map(|run| penalty + sum_of_squares(&points[run])).sum()
        };
        let best = cost(tree.cut_by_penalty(penalty).unwrap());
        for clusters in 1..=input.count {
            prop_assert!(best <= cost(tree.cut(clusters).unwrap()) + 1e-9);
        }
    }

    #[test]
    fn distances_and_silhouettes_match_oracle(
        input in inputs(2..60, &[1, 3]),
        metric in select(&NORMS[..]),
        clusters in 2..9usize,
    ) {
        let points = input.points();
        let matrix = build_square_matrix(&points, input.dim, metric);
        let distances = hclust::distances(&points, input.dim, metric).unwrap();
        assert_close(&distances, &oracle::condensed(&matrix), 1e-13);
        let labels: Vec<usize> = (0..input.count).map(|i| 7 * (i * i % clusters)).collect();
        let expected = oracle::silhouette(&matrix, &labels);
        let from_points = hclust::silhouette(&points, input.dim, metric, &labels);
        for actual in [from_points, hclust::silhouette_condensed(&distances, &labels)] {
            let actual = actual.unwrap();
            prop_assert_eq!(actual.scores.len(), expected.len());
            prop_assert!(actual.scores.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12));
            prop_assert!((actual.mean * input.count as f64 - expected.iter().sum::<f64>()).abs() < 1e-10);
        }
    }
}
