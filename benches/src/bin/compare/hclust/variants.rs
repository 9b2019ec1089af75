//! Other inputs, constraints and tree queries, beside SciPy, scikit-learn, fastcluster and quitefastmst.

use hclust::{Method, Metric};
use shm_benches::points::Layout;
use shm_benches::{Script, Table};

use super::{LINKAGES, condensed, heights, kodama_heights};

pub fn run(table: &Table) {
    compare_small_tables(table);
    for count in [100, 2_000] {
        compare_distances(table, count);
        compare_square(table, count);
    }
    for count in [100, 1_000] {
        compare_leaf_order(table, count);
    }
    for side in [10, 200] {
        compare_constrained(table, side);
    }
    for (count, dim) in [(100, 2), (200_000, 2), (10_000, 8)] {
        compare_reachability(table, count, dim);
    }
    for count in [100, 100_000] {
        compare_cuts(table, count);
    }
    for (count, dim) in [(100, 1), (10_000, 1), (100, 8), (4_000, 8)] {
        compare_silhouette(table, count, dim);
    }
}

fn make_script<'a>(job: &'a str, points: &'a [f64], dim: usize) -> Script<'a> {
    Script::new("hclust.py", job).array("points", points).option("dim", dim)
}

fn to_floats(values: &[usize]) -> Vec<f64> {
    values.iter().map(|&value| value as f64).collect()
}

/// The sizes around those at which the matrix algorithms change.
fn compare_small_tables(table: &Table) {
    for count in [16, 32, 64, 192, 300, 500, 1_000] {
        let points = Layout::Uniform.points(count, 8);
        for &(name, method, metric, peer_method) in &LINKAGES[1..] {
            let Some(row) = table.row(&format!("hclust/small table {count}x8 {name}"), 2.0) else { continue };
            let kodama = || kodama::linkage(&mut condensed(&points, 8, metric), count, peer_method);
            row.ours(|| hclust::linkage(&points, 8, method, metric), heights)
                .peer("kodama", kodama, kodama_heights)
                .agree_within(1e-9);
        }
    }
}

fn compare_distances(table: &Table, count: usize) {
    for (metric, level_count) in [(Metric::Hamming, 4), (Metric::Jaccard, 2), (Metric::Euclidean, 10)] {
        let Some(row) = table.row(&format!("hclust/{metric} distances {count}x100"), 2.0) else { continue };
        let points = Layout::Tied.points_with_levels(count, 100, level_count);
        let summarise = |distances: Vec<f64>| distances.into_iter().take(5_000).collect();
        row.ours(|| hclust::distances(&points, 100, metric).unwrap(), summarise)
            .script(make_script("distances", &points, 100).option("metric", metric.to_string()))
            .agree_within(1e-15);
    }
}

fn compare_square(table: &Table, count: usize) {
    let Some(row) = table.row(&format!("hclust/square matrix {count} average"), 2.0) else { return };
    let points = Layout::Uniform.points(count, 8);
    let measure = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>();
    let matrix: Vec<f64> =
        points.chunks(8).flat_map(|a| points.chunks(8).map(move |b| measure(a, b))).collect();
    // kodama takes only a condensed matrix, and nothing checks the symmetry for it.
    let kodama = || {
        let upper: Vec<&[f64]> =
            matrix.chunks(count).enumerate().map(|(index, row)| &row[index + 1..]).collect();
        kodama::linkage(&mut upper.concat(), count, kodama::Method::Average)
    };
    row.ours(|| hclust::linkage_square(&matrix, Method::Average), heights)
        .peer("kodama", kodama, kodama_heights)
        .script(make_script("square", &matrix, count))
        .agree_within(1e-9);
}

fn compare_leaf_order(table: &Table, count: usize) {
    let Some(row) = table.row(&format!("hclust/optimal leaf order {count}"), 2.0) else { return };
    let points = Layout::Uniform.points(count, 8);
    let tree = hclust::linkage(&points, 8, Method::Ward, Metric::Euclidean).unwrap();
    let distances = hclust::distances(&points, 8, Metric::Euclidean).unwrap();
    let measure_path = |tree: hclust::Tree| {
        let measure_step = |&[a, b]: &[usize; 2]| {
            (0..8).map(|k| (points[8 * a + k] - points[8 * b + k]).powi(2)).sum::<f64>().sqrt()
        };
        vec![tree.leaf_order().array_windows().map(measure_step).sum()]
    };
    // SciPy's order is not always optimal.
    row.ours(|| tree.with_optimal_leaf_order(&distances).unwrap(), measure_path)
        .script(make_script("leaf order", &points, 8))
        .agree_if(|ours, theirs| ours[0] <= theirs[0] + 1e-9);
}

/// The pixels of a square image with three channels, each joined to its four neighbours.
fn compare_constrained(table: &Table, side: usize) {
    let points = Layout::Uniform.points(side * side, 3);
    let horizontal = (0..side * side).filter(|pixel| pixel % side > 0).map(|pixel| (pixel - 1, pixel));
    let edges: Vec<(usize, usize)> =
        horizontal.chain((side..side * side).map(|pixel| (pixel - side, pixel))).collect();
    for method in [Method::Ward, Method::Average] {
        let Some(row) = table.row(&format!("hclust/constrained {side}x{side} image {method}"), 2.0) else {
            continue;
        };
        row.ours(|| hclust::constrained_linkage(&points, 3, method, Metric::Euclidean, &edges), heights)
            .script(make_script("constrained", &points, 3).option("method", method.to_string()))
            .agree_within(1e-9);
    }
}

fn compare_reachability(table: &Table, count: usize, dim: usize) {
    for layout in [Layout::Uniform, Layout::Clustered] {
        let Some(row) = table.row(&format!("hclust/mutual reachability {layout} {count}x{dim}"), 2.0) else {
            continue;
        };
        let points = layout.points(count, dim);
        row.ours(|| hclust::mutual_reachability_linkage(&points, dim, Metric::Euclidean, 5), heights)
            .script(make_script("reachability", &points, dim).option("min_samples", 5))
            .agree_within(1e-9);
    }
}

fn compare_silhouette(table: &Table, count: usize, dim: usize) {
    let Some(row) = table.row(&format!("hclust/silhouette {count}x{dim}"), 2.0) else { return };
    let points = Layout::Clustered.points(count, dim);
    let labels = hclust::linkage(&points, dim, Method::Ward, Metric::Euclidean).unwrap().cut(10).unwrap();
    row.ours(
        || hclust::silhouette(&points, dim, Metric::Euclidean, &labels).unwrap(),
        |result| result.scores,
    )
    .script(make_script("silhouette", &points, dim).array("labels", &to_floats(&labels)))
    .agree_within(1e-6);
}

fn compare_cuts(table: &Table, count: usize) {
    let points = Layout::Clustered.points(count, 2);
    let link = |method| hclust::linkage(&points, 2, method, Metric::Euclidean).unwrap();
    if let Some(row) = table.row(&format!("hclust/inconsistency cut {count}"), 2.0) {
        let tree = link(Method::Ward);
        let count_clusters = |labels: Vec<usize>| to_floats(&[labels.iter().max().unwrap() + 1]);
        row.ours(|| tree.cut_by_inconsistency(1.1, 2).unwrap(), count_clusters)
            .script(make_script("inconsistency cut", tree.to_scipy().as_flattened(), 4))
            .agree_within(0.0);
    }
    if let Some(row) = table.row(&format!("hclust/leaders {count}"), 2.0) {
        let tree = link(Method::Ward);
        let labels = tree.cut(20).unwrap();
        row.ours(
            || tree.leaders(&labels).unwrap(),
            |leaders| leaders.iter().map(|leader| leader.node as f64).collect(),
        )
        .script(
            make_script("leaders", tree.to_scipy().as_flattened(), 4).array("labels", &to_floats(&labels)),
        )
        .agree_within(0.0);
    }
    if let Some(row) = table.row(&format!("hclust/adjusted Rand index {count}"), 2.0) {
        let [first, second] = [Method::Ward, Method::Single].map(|method| link(method).cut(20).unwrap());
        row.ours(|| hclust::adjusted_rand_index(&first, &second).unwrap(), |index| vec![index])
            .script(make_script("rand index", &to_floats(&[first, second].concat()), count))
            .agree_within(1e-12);
    }
}
