//! Each algorithm and feature of `hclust`, at a small and a large size.

use criterion::{Criterion, criterion_group, criterion_main};
use hclust::{
    Method, Metric, Tree, distances, linkage, linkage_by, linkage_condensed, ordered_linkage, silhouette,
};
use shm_benches::points::Layout;

fn time<T>(c: &mut Criterion, name: String, job: impl Fn() -> T) {
    c.bench_function(&format!("hclust/{name}"), |b| b.iter(&job));
}

fn linear_memory(c: &mut Criterion) {
    for (count, dim) in [(100, 2), (100_000, 1), (100_000, 2), (2_000, 64)] {
        let points = Layout::Clustered.points(count, dim);
        for (method, metric) in [
            (Method::Single, Metric::Euclidean),
            (Method::Complete, Metric::Chebyshev),
            (Method::Ward, Metric::Euclidean),
            (Method::Centroid, Metric::Euclidean),
        ] {
            time(c, format!("{method:?}/{count}x{dim}"), || linkage(&points, dim, method, metric));
        }
        time(c, format!("ordered/{count}x{dim}"), || {
            ordered_linkage(&points, dim, Method::Ward, Metric::Euclidean)
        });
    }
}

fn all_pairs(c: &mut Criterion) {
    const DIM: usize = 8;
    for count in [100, 2_000] {
        let points = Layout::Clustered.points(count, DIM);
        for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Minkowski(3.0), Metric::Correlation] {
            time(c, format!("Average/{metric:?}/{count}"), || linkage(&points, DIM, Method::Average, metric));
        }
        let matrix = distances(&points, DIM, Metric::Euclidean).expect("valid points");
        for method in [Method::Single, Method::Ward, Method::Median] {
            time(c, format!("condensed/{method:?}/{count}"), || linkage_condensed(&matrix, method));
        }
        let tree = linkage_condensed(&matrix, Method::Ward).expect("valid distances");
        let labels = tree.cut(20).expect("enough points");
        time(c, format!("own metric/{count}"), || {
            linkage_by(&points[..count], Method::Weighted, |a, b| (a - b).abs())
        });
        time(c, format!("distances/{count}"), || distances(&points, DIM, Metric::Euclidean));
        time(c, format!("silhouette/{count}"), || silhouette(&points, DIM, Metric::Euclidean, &labels));
        time(c, format!("silhouette_condensed/{count}"), || hclust::silhouette_condensed(&matrix, &labels));
        time(c, format!("cophenetic/{count}"), || tree.cophenetic());
        time(c, format!("cophenetic_correlation/{count}"), || tree.cophenetic_correlation(&matrix));
    }
}

fn on_the_tree(c: &mut Criterion) {
    for count in [100, 100_000] {
        let points = Layout::Clustered.points(count, 2);
        let tree = linkage(&points, 2, Method::Ward, Metric::Euclidean).expect("valid points");
        time(c, format!("cut/{count}"), || tree.cut(20));
        time(c, format!("cut_at_most/{count}"), || tree.cut_at_most(20));
        time(c, format!("cut_by_penalty/{count}"), || tree.cut_by_penalty(0.01));
        time(c, format!("leaf_order/{count}"), || tree.leaf_order());
        time(c, format!("dendrogram/{count}"), || tree.dendrogram());
        time(c, format!("inconsistency/{count}"), || tree.inconsistency(2));
        time(c, format!("newick/{count}"), || tree.to_newick());
        time(c, format!("linkage matrix/{count}"), || Tree::from_scipy(&tree.to_scipy()));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = linear_memory, all_pairs, on_the_tree
}
criterion_main!(benches);
