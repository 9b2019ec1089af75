//! `hclust` beside kodama, fastcluster and quitefastmst, from points to dendrogram.

mod variants;

use hclust::{Method, Metric, Tree};
use shm_benches::points::Layout;
use shm_benches::{Script, Table, best_of, on_threads};

type Linkage = (&'static str, Method, Metric, kodama::Method);

const SIZES: [(usize, usize); 6] =
    [(100, 2), (2_000, 8), (10_000, 1), (10_000, 2), (10_000, 8), (10_000, 64)];
/// The sizes for clustered and tied points. The peers take seconds for each job of 10,000 points.
const SHORT_SIZES: [(usize, usize); 3] = [(100, 2), (2_000, 8), (3_000, 64)];
const LINKAGES: [Linkage; 4] = [
    ("single", Method::Single, Metric::Chebyshev, kodama::Method::Single),
    ("complete", Method::Complete, Metric::Chebyshev, kodama::Method::Complete),
    ("average", Method::Average, Metric::Chebyshev, kodama::Method::Average),
    WARD,
];
const WARD: Linkage = ("ward", Method::Ward, Metric::Euclidean, kodama::Method::Ward);
const CENTROID: Linkage = ("centroid", Method::Centroid, Metric::Euclidean, kodama::Method::Centroid);

pub fn run(table: &Table) {
    for layout in Layout::ALL {
        compare_layout(table, layout);
        compare_spanning_tree(table, layout);
    }
    compare_linkage(table, Layout::Uniform, (300, 3), WARD, 3.0);
    for count in [800, 1_600, 3_200] {
        compare_linkage(table, Layout::Uniform, (count, 100), WARD, 2.0);
    }
    for size in [(20, 2), (100, 2), (500, 3), (2_000, 8), (3_000, 64)] {
        compare_linkage(table, Layout::Uniform, size, CENTROID, 1.0);
    }
    for count in [20, 100, 500, 3_000] {
        compare_condensed(table, count);
    }
    measure_growth(table);
    variants::run(table);
    for (count, dim) in [(1_000_000, 2), (10_000, 64)] {
        for (name, method, metric, _) in LINKAGES {
            let job = format!("hclust/two threads, {name} {count}x{dim}");
            // The matrix methods and Prim's algorithm are sequential.
            if table.wants(&job) && method != Method::Average && (method != Method::Single || dim == 2) {
                let points = Layout::Uniform.points(count, dim);
                table.scaling(&job, || hclust::linkage(&points, dim, method, metric));
            }
        }
    }
}

fn heights(tree: hclust::Result<Tree>) -> Vec<f64> {
    tree.expect("simulated points are valid").heights().collect()
}

fn compare_layout(table: &Table, layout: Layout) {
    let sizes = if layout == Layout::Uniform { &SIZES[..] } else { &SHORT_SIZES };
    let jobs = sizes.iter().flat_map(|&size| LINKAGES.map(|linkage| (size, linkage)));
    let ratios: Vec<f64> =
        jobs.filter_map(|(size, linkage)| compare_linkage(table, layout, size, linkage, 2.0)).collect();
    if ratios.len() == SIZES.len() * LINKAGES.len() {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!(
            "| hclust/{layout}, geometric mean | | | {mean:.1}x | 5x | {} | |",
            format_result(mean >= 5.0)
        );
    }
}

/// Prints one row from points to dendrogram, and returns its ratio.
fn compare_linkage(
    table: &Table,
    layout: Layout,
    (count, dim): (usize, usize),
    (name, method, metric, peer_method): Linkage,
    target: f64,
) -> Option<f64> {
    let row = table.row(&format!("hclust/{layout} {count}x{dim} {name}"), target)?;
    let points = layout.points(count, dim);
    let script = Script::new("hclust.py", "linkage").array("points", &points).option("dim", dim);
    row.ours(|| hclust::linkage(&points, dim, method, metric), heights)
        .peer(
            "kodama",
            || kodama::linkage(&mut condensed(&points, dim, metric), count, peer_method),
            kodama_heights,
        )
        .script(script.option("method", name))
        .agree_if(|ours, theirs| {
            // Under ties many trees are right. They share the merges of duplicates and the next height.
            let is_unique = layout != Layout::Tied || method == Method::Single;
            let shared = if is_unique { count } else { ours.partition_point(|&height| height == 0.0) + 1 };
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).take(shared).all(|(a, b)| (a - b).abs() < 1e-8)
        })
}

/// The peers overwrite the matrix, and so must copy it.
fn compare_condensed(table: &Table, count: usize) {
    for (name, method, _, peer_method) in [LINKAGES[0], LINKAGES[2], WARD, CENTROID] {
        let Some(row) = table.row(&format!("hclust/condensed {count} {name}"), 1.0) else { continue };
        let matrix = condensed(&Layout::Uniform.points(count, 8), 8, Metric::Euclidean);
        let script = Script::new("hclust.py", "condensed").array("points", &matrix).option("dim", 1);
        row.ours(|| hclust::linkage_condensed(&matrix, method), heights)
            .peer("kodama", || kodama::linkage(&mut matrix.clone(), count, peer_method), kodama_heights)
            .script(script.option("method", name))
            .agree_within(1e-9);
    }
}

fn kodama_heights(tree: kodama::Dendrogram<f64>) -> Vec<f64> {
    tree.steps().iter().map(|step| step.dissimilarity).collect()
}

/// kodama has no metrics. This matrix is built column by column, which the compiler vectorises.
fn condensed(points: &[f64], dim: usize, metric: Metric) -> Vec<f64> {
    let count = points.len() / dim;
    let columns: Vec<Vec<f64>> =
        (0..dim).map(|axis| points[axis..].iter().step_by(dim).copied().collect()).collect();
    let mut matrix = vec![0.0; count * (count - 1) / 2];
    let mut rest = matrix.as_mut_slice();
    for first in 0..count {
        let row = rest.split_off_mut(..count - first - 1).expect("the rows fill the matrix");
        for column in &columns {
            let value = column[first];
            let pairs = row.iter_mut().zip(column[first + 1..].iter().map(|other| (other - value).abs()));
            match metric {
                Metric::Euclidean => pairs.for_each(|(sum, gap)| *sum += gap * gap),
                _ => pairs.for_each(|(widest, gap)| *widest = if gap > *widest { gap } else { *widest }),
            }
        }
        if metric == Metric::Euclidean {
            row.iter_mut().for_each(|sum| *sum = sum.sqrt());
        }
    }
    matrix
}

fn compare_spanning_tree(table: &Table, layout: Layout) {
    if let Some(row) = table.row(&format!("hclust/{layout} 200000x2 single, Euclidean"), 2.0) {
        let points = layout.points_with_levels(200_000, 2, 300);
        row.ours(|| hclust::linkage(&points, 2, Method::Single, Metric::Euclidean), heights)
            .script(Script::new("hclust.py", "spanning tree").array("points", &points).option("dim", 2))
            .agree_within(1e-9);
    }
}

/// Ten times the points should cost at most 15 times the time.
fn measure_growth(table: &Table) {
    for (dim, (name, method, metric, _)) in
        [1, 2].into_iter().flat_map(|dim| LINKAGES.map(|linkage| (dim, linkage)))
    {
        let job = format!("hclust/growth, uniform 1000000x{dim} {name}");
        if method == Method::Average || !table.wants(&job) {
            continue;
        }
        let [small, large] = [100_000, 1_000_000].map(|count| {
            let points = Layout::Uniform.points(count, dim);
            1e3 * on_threads(1, || best_of(|| hclust::linkage(&points, dim, method, metric).map(|_| ())).0)
        });
        let ratio = large / small;
        println!(
            "| {job} | {large:.0} ms | {small:.1} ms on a tenth | {ratio:.1}x | at most 15x | {} | |",
            format_result(ratio <= 15.0)
        );
    }
}

fn format_result(met: bool) -> &'static str {
    if met { "met" } else { "**short**" }
}
