//! Naive implementations of the textbook definitions.

use hclust::{Method, Metric, Tree};

pub const METHODS: [Method; 7] = [
    Method::Single,
    Method::Complete,
    Method::Average,
    Method::Weighted,
    Method::Ward,
    Method::Centroid,
    Method::Median,
];

pub fn uses_centres(method: Method) -> bool {
    matches!(method, Method::Ward | Method::Centroid | Method::Median)
}

pub fn heights(tree: &Tree) -> Vec<f64> {
    tree.heights().collect()
}

#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (a, b)) in actual.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance * b.abs(), "entry {index} is {a}, expected {b}");
    }
}

pub fn distance(a: &[f64], b: &[f64], metric: Metric) -> f64 {
    let differences = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let centred =
        |row: &[f64]| row.iter().map(|x| x - row.iter().sum::<f64>() / row.len() as f64).collect::<Vec<_>>();
    match metric {
        Metric::Euclidean => differences.map(|d| d * d).sum::<f64>().sqrt(),
        Metric::Manhattan => differences.sum(),
        Metric::Chebyshev => differences.fold(0.0, f64::max),
        Metric::Minkowski(p) => differences.map(|d| d.powf(p)).sum::<f64>().powf(1.0 / p),
        Metric::Cosine => (1.0 - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).max(0.0),
        Metric::Correlation => distance(&centred(a), &centred(b), Metric::Cosine),
        Metric::Hamming => differences.filter(|&d| d != 0.0).count() as f64 / a.len() as f64,
        Metric::Jaccard => {
            let union = a.iter().zip(b).filter(|(a, b)| **a != 0.0 || **b != 0.0);
            union.clone().filter(|(a, b)| **a == 0.0 || **b == 0.0).count() as f64
                / union.count().max(1) as f64
        }
        _ => unimplemented!("{metric:?}"),
    }
}

pub fn build_square_matrix(points: &[f64], dim: usize, metric: Metric) -> Vec<Vec<f64>> {
    points.chunks(dim).map(|a| points.chunks(dim).map(|b| distance(a, b, metric)).collect()).collect()
}

/// Returns the sum of the distances between consecutive observations of `order`.
pub fn measure_path(matrix: &[Vec<f64>], order: &[usize]) -> f64 {
    order.array_windows().map(|&[a, b]| matrix[a][b]).sum()
}

pub fn condensed(square: &[Vec<f64>]) -> Vec<f64> {
    square.iter().enumerate().flat_map(|(i, row)| row[i + 1..].to_vec()).collect()
}

/// Replays the merges on a full `matrix`, and asserts that each joins a closest pair at the reported height.
/// With `ordered`, only adjacent clusters are candidates.
#[track_caller]
pub fn assert_valid_merges(tree: &Tree, mut matrix: Vec<Vec<f64>>, method: Method, ordered: bool) {
    let count = matrix.len();
    assert_eq!(tree.observations(), count);
    if uses_centres(method) {
        matrix.iter_mut().flatten().for_each(|d| *d *= *d);
    }
    let mut active: Vec<usize> = (0..count).collect();
    let mut row_of = active.clone();
    let mut sizes = vec![1.0; count];
    for (step, merge) in tree.merges().iter().enumerate() {
        let (a, b) = (row_of[merge.left], row_of[merge.right]);
        assert!(a != b && active.contains(&a) && active.contains(&b), "merge {step} reuses a node");
        let mut min_distance = f64::INFINITY;
        for (position, &i) in active.iter().enumerate() {
            for &j in active[position + 1..].iter().take(if ordered { 1 } else { count }) {
                min_distance = min_distance.min(matrix[i][j]);
            }
        }
        assert!(if ordered {
            active.windows(2).any(|pair| pair == [a, b])
        } else {
            merge.left < merge.right
        });
        let (pair_distance, reported) =
            (matrix[a][b], merge.height.powi(if uses_centres(method) { 2 } else { 1 }));
        let tolerance = 1e-10 * pair_distance.abs() + 1e-13;
        assert!(
            pair_distance <= min_distance + tolerance,
            "{method:?} merge {step} has distance {pair_distance}, but the minimum is {min_distance}"
        );
        assert!(
            (reported - pair_distance).abs() <= tolerance,
            "{method:?} merge {step} reports {reported}, expected {pair_distance}"
        );

        active.retain(|&row| row != b);
        let (m, n) = (sizes[a], sizes[b]);
        for &other in active.iter().filter(|&&row| row != a) {
            let (x, y, k) = (matrix[a][other], matrix[b][other], sizes[other]);
            let merged = match method {
                Method::Single => x.min(y),
                Method::Complete => x.max(y),
                Method::Average => (m * x + n * y) / (m + n),
                Method::Weighted => (x + y) / 2.0,
                Method::Ward => ((m + k) * x + (n + k) * y - k * pair_distance) / (m + n + k),
                Method::Centroid => (m * x + n * y) / (m + n) - m * n * pair_distance / (m + n).powi(2),
                Method::Median => (x + y) / 2.0 - pair_distance / 4.0,
            };
            (matrix[a][other], matrix[other][a]) = (merged, merged);
        }
        sizes[a] = m + n;
        assert_eq!(merge.size as f64, m + n);
        row_of.push(a);
    }
}

pub fn silhouette(matrix: &[Vec<f64>], labels: &[usize]) -> Vec<f64> {
    let score = |i: usize| {
        let mean_to = |label: usize| {
            let members: Vec<_> = (0..labels.len()).filter(|&j| j != i && labels[j] == label).collect();
            members.iter().map(|&j| matrix[i][j]).sum::<f64>() / members.len() as f64
        };
        let a = mean_to(labels[i]);
        let b = labels
            .iter()
            .filter(|&&label| label != labels[i])
            .map(|&label| mean_to(label))
            .fold(f64::MAX, f64::min);
        if a.is_nan() || a.max(b) == 0.0 { 0.0 } else { (b - a) / a.max(b) }
    };
    (0..labels.len()).map(score).collect()
}
