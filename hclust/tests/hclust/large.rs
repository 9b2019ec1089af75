//! Input too large for a matrix or for recursion.

use hclust::{Error, Method, Metric, Tree, linkage, linkage_condensed};

use crate::oracle::{assert_close, heights};
use crate::properties::{Input, Layout};

const INDEXED_LINKAGES: [(Method, Metric); 4] = [
    (Method::Single, Metric::Euclidean),
    (Method::Complete, Metric::Chebyshev),
    (Method::Ward, Metric::Euclidean),
    (Method::Centroid, Metric::Euclidean),
];

#[test]
fn tree_of_depth_one_million_does_not_overflow_stack() {
    const COUNT: usize = 1_000_000;
    let points: Vec<f64> = (0..COUNT).map(|i| (i * (i + 1) / 2) as f64).collect();
    let tree = linkage(&points, 1, Method::Single, Metric::Euclidean).unwrap();
    assert!(tree.heights().eq((1..COUNT).map(|height| height as f64)));
    assert!(tree.leaf_order().into_iter().eq((2..COUNT).rev().chain([0, 1])));
    assert_eq!(tree.dendrogram().links.len(), COUNT - 1);
    assert_eq!(tree.dendrogram_top(3).leaves[2].size, COUNT - 2);
    assert_eq!(tree.cut(3).unwrap()[COUNT - 3..], [0, 1, 2]);
    assert_eq!(tree.cut_at_height(2.0).unwrap()[..4], [0, 0, 0, 1]);
    assert_eq!(tree.inconsistency(2).unwrap()[COUNT - 2].count, 2);
    assert_eq!(tree.to_newick().matches('(').count(), COUNT - 1);
    assert!(Tree::from_scipy(&tree.to_scipy()).unwrap() == tree);
}

fn build_lattice(rows: u32, columns: u32) -> Vec<f64> {
    (0..rows * columns).flat_map(|i| [i / columns, i % columns]).map(f64::from).collect()
}

#[test]
fn single_linkage_of_large_lattice_has_unit_heights() {
    let tree = linkage(&build_lattice(400, 500), 2, Method::Single, Metric::Chebyshev).unwrap();
    assert!(tree.heights().eq(std::iter::repeat_n(1.0, 199_999)));
}

/// 200 TB exceeds the address space, regardless of the system's overcommit policy.
#[test]
fn matrix_allocation_failure_returns_error() {
    let error = linkage(&build_lattice(2500, 2500), 2, Method::Average, Metric::Chebyshev).unwrap_err();
    assert!(matches!(error, Error::MatrixTooLarge { observations: 6_250_000, bytes } if bytes > 200 << 40));
    assert!(error.to_string().contains("single, Ward, centroid and median"));
}

#[test]
fn spatial_index_matches_matrix_algorithm() {
    for dim in [2, 4] {
        let points = Input { count: 2500, dim, layout: Layout::Uniform, seed: 4 }.points();
        for (method, metric) in INDEXED_LINKAGES {
            let expected =
                linkage_condensed(&hclust::distances(&points, dim, metric).unwrap(), method).unwrap();
            let tree = linkage(&points, dim, method, metric).unwrap();
            assert_close(&heights(&tree), &heights(&expected), 1e-11);
            assert_eq!(tree.leaf_order(), expected.leaf_order());
        }
    }
}

/// An outlier sets the range of the low-precision copy, which then cannot resolve the other rows.
#[test]
fn prefilter_keeps_the_nearest_neighbours_at_any_contrast() {
    for outlier in [1.0, 1e2, 1e4, 1e7, 1e25] {
        let mut points = Input { count: 1100, dim: 16, layout: Layout::Uniform, seed: 5 }.points();
        points[..16].fill(outlier);
        for &(method, metric) in &INDEXED_LINKAGES[1..] {
            let expected =
                linkage_condensed(&hclust::distances(&points, 16, metric).unwrap(), method).unwrap();
            assert_close(
                &heights(&linkage(&points, 16, method, metric).unwrap()),
                &heights(&expected),
                1e-11,
            );
        }
    }
}

#[test]
fn silhouette_of_a_million_values_is_exact() {
    let points: Vec<u32> = (0..1_000_000).collect();
    let labels = Vec::from_fn(points.len(), |id| id / 5);
    let scores = hclust::silhouette(&points, 1, Metric::Euclidean, &labels).unwrap().scores;
    assert!(scores[5..999_995].chunks(5).all(|run| run == [0.5 / 3.0, 0.5625, 0.7, 0.5625, 0.5 / 3.0]));
}

#[cfg(feature = "rayon")]
#[test]
fn result_is_independent_of_thread_count() {
    for (count, dim, levels) in [(70_000, 2, 250), (1100, 16, 3)] {
        let points = Input { count, dim, layout: Layout::Tied(levels), seed: 4 }.points();
        for (method, metric) in INDEXED_LINKAGES {
            let [single_threaded, multi_threaded] = [1, 3].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| linkage(&points, dim, method, metric).unwrap())
            });
            assert!(single_threaded == multi_threaded, "{method:?} in {dim} dimensions");
        }
    }
}
