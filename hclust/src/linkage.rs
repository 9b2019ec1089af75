//! The public clustering functions, and the selection of an algorithm for each input.

use crate::algorithm::adjacent;
use crate::algorithm::boruvka::find_boruvka_edges;
use crate::algorithm::duplicates::Duplicates;
use crate::algorithm::graph::link_on_graph;
use crate::algorithm::lazy_matrix::LazyMatrix;
use crate::algorithm::mutual_reachability::find_reachability_edges;
use crate::algorithm::nn_chain::{merge_by_nn_chain, merge_closest_pairs};
use crate::algorithm::prim::{self, find_prim_edges, find_prim_edges_on_square};
use crate::algorithm::reciprocal_nn;
use crate::algorithm::spatial::{self, link_with_index};
use crate::algorithm::square_chain;
use crate::algorithm::square_closest;
use crate::distance::cluster_summary::{BoundingBoxes, Centres};
use crate::distance::source::{DistanceSource, from_pair_function};
use crate::error::{Error, Result};
use crate::input::condensed::{Condensed, check_distance};
use crate::input::observations::{Observations, read_rows};
use crate::input::points::{Points, check_count, max_difference, simplify_metric, to_f64};
use crate::input::scale::Scale;
use crate::input::square::Square;
use crate::method::Method;
use crate::metric::{Metric, Norm};
use crate::storage::neighbour::Neighbour;
use crate::storage::square_keys::SquareKeys;
use crate::tree::Tree;
use crate::tree::from_edges::{self, Edge, LeftChild};

/// Clusters `points`, which have `dim` coordinates each, by the fastest exact algorithm for their number,
/// dimension, method and metric.
///
/// They may be a flat slice, row by row, or rows or a matrix: see [`Observations`]. Coordinates may be `f64`,
/// `f32` or small integers; the arithmetic is always in `f64`. The [crate
/// documentation](crate#conventions-and-limits) gives the complexity and the tie-breaking rule.
///
/// ```
/// use hclust::{Method, Metric, linkage};
///
/// let tree = linkage(&[2.0, 9.0, 11.0], 1, Method::Single, Metric::Euclidean)?;
/// assert_eq!(tree.heights().collect::<Vec<_>>(), [2.0, 7.0]);
/// assert_eq!(tree.cut(2)?, [0, 1, 1]);
///
/// let rows = vec![vec![0.0, 0.0], vec![3.0, 4.0]];
/// assert_eq!(linkage(&rows, 2, Method::Single, Metric::Euclidean)?.merges()[0].height, 5.0);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If there is no point, a row is not of length `dim` or not finite, the cosine or correlation distance of a
/// row is undefined, the method requires the Euclidean metric, a distance exceeds the range of `f64`, or the
/// method's matrix cannot be allocated.
pub fn linkage<K>(
    points: &(impl Observations<K> + ?Sized),
    dim: usize,
    method: Method,
    metric: Metric,
) -> Result<Tree> {
    let points = &*read_rows(points, dim)?;
    let (edges, scale) = link_points(to_f64(points), dim, method, metric)?;
    from_edges::build_tree(&edges, scale, LeftChild::LowerNumber, &|a, b| max_difference(points, dim, a, b))
}

/// Clusters from the distances of all pairs, in the order (0, 1), (0, 2), …, (1, 2), … of SciPy's `pdist`.
///
/// Ward, centroid and median linkage treat the distances as Euclidean, and not squared. An empty slice
/// represents one observation.
///
/// ```
/// let tree = hclust::linkage_condensed(&[7.0, 9.0, 2.0], hclust::Method::Average)?;
/// assert_eq!(tree.to_scipy(), [[1.0, 2.0, 2.0, 2.0], [0.0, 3.0, 8.0, 3.0]]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If the length is not n(n-1)/2, a distance is negative or not finite, a height is beyond the range of
/// `f64`, or the working matrix cannot be allocated.
pub fn linkage_condensed<T: Copy + Into<f64>>(distances: &[T], method: Method) -> Result<Tree> {
    let matrix = Condensed::new(distances)?;
    let scale = if method.uses_centres() { Scale::for_squares(matrix.max_value) } else { Scale::NONE };
    let make_source = || DistanceSource::from_function(matrix.observations, matrix.key_function(scale));
    let edges = if fits_square(matrix.observations, method) {
        link_on_square(matrix.to_square(scale), method)
    } else if method.is_reducible() {
        link_reducible(make_source(), method)?
    } else {
        link_non_reducible(make_source(), method, &|| matrix.find_nearest_successors(scale))?
    };
    from_edges::build_tree(&edges, scale, LeftChild::LowerNumber, &|first, second| matrix.get(first, second))
}

/// Clusters from a full, symmetric distance `matrix`: rows, a matrix type, or a flat slice of n² values.
///
/// The two triangles may differ by rounding error: at most 10⁻⁶ of the largest distance, and at most 10⁻³ of the
/// entry or, if that is more, of the median distance to a nearest neighbour. Either triangle is then read. The
/// diagonal may be up to 10⁻³ of the largest distance. In all else it is as [`linkage_condensed`].
///
/// ```
/// let matrix = [[0.0, 7.0, 9.0], [7.0, 0.0, 2.0], [9.0, 2.0, 0.0]];
/// assert_eq!(hclust::linkage_square(&matrix, hclust::Method::Average)?.cut(2)?, [0, 1, 1]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If the matrix is empty, not square or not symmetric, or its diagonal is not zero; and as for
/// [`linkage_condensed`].
pub fn linkage_square<K>(matrix: &(impl Observations<K> + ?Sized), method: Method) -> Result<Tree> {
    let (values, row_len) = matrix.to_row_major()?;
    let matrix = Square::new(&values, row_len)?;
    let scale = if method.uses_centres() { Scale::for_squares(matrix.max_value) } else { Scale::NONE };
    let edges = if fits_square(matrix.observations, method) {
        link_on_square(matrix.to_square(scale), method)
    } else if method.is_reducible() {
        link_reducible(
            DistanceSource::from_function(matrix.observations, matrix.key_function(scale)),
            method,
        )?
    } else {
        return linkage_condensed(&matrix.to_condensed()?, method);
    };
    from_edges::build_tree(&edges, scale, LeftChild::LowerNumber, &|first, second| matrix.get(first, second))
}

/// Clusters any `items` by a custom `distance`, which is called once for each pair, with the earlier item
/// first.
///
/// ```
/// let words = ["cart", "card", "milk", "silk"];
/// let differing = |a: &&str, b: &&str| a.chars().zip(b.chars()).filter(|(a, b)| a != b).count() as f64;
/// let tree = hclust::linkage_by(&words, hclust::Method::Average, differing)?;
/// assert_eq!(tree.cut(2)?, [0, 0, 1, 1]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If there is no item, a distance is negative or not finite, the method needs the Euclidean metric, or
/// its matrix cannot be allocated.
pub fn linkage_by<T>(items: &[T], method: Method, mut distance: impl FnMut(&T, &T) -> f64) -> Result<Tree> {
    if method.uses_centres() {
        return Err(Error::NeedsEuclidean { method });
    }
    check_count(items.len())?;
    let key =
        |first: usize, second: usize| check_distance(first, second, distance(&items[first], &items[second]));
    let edges = link_reducible(DistanceSource::from_function(items.len(), from_pair_function(key)), method)?;
    from_edges::build_tree(&edges, Scale::NONE, LeftChild::LowerNumber, &|_, _| 0.0)
}

/// Clusters a sequence, such as a time series, by merging only adjacent clusters, in O(n log n).
///
/// Every cluster is a run of consecutive rows, and each merge's `left` is the earlier run. Among equally
/// close neighbours the earliest merge first. Heights may decrease under any method.
///
/// ```
/// use hclust::{Method, Metric, ordered_linkage, runs};
///
/// let readings = [1.0, 1.1, 0.9, 5.0, 5.2, 1.0, 1.1];
/// let tree = ordered_linkage(&readings, 1, Method::Ward, Metric::Euclidean)?;
/// assert_eq!(runs(&tree.cut_by_penalty(0.5)?), [0..3, 3..5, 5..7]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// As for [`linkage`], and unless the method is Ward, centroid or median, or complete under Chebyshev.
pub fn ordered_linkage<K>(
    points: &(impl Observations<K> + ?Sized),
    dim: usize,
    method: Method,
    metric: Metric,
) -> Result<Tree> {
    let simplified = resolve_metric(method, metric, dim)?;
    if !method.uses_centres() && (method, simplified) != (Method::Complete, Metric::Chebyshev) {
        return Err(Error::UnsupportedOrdered { method, metric });
    }
    let points = &*read_rows(points, dim)?;
    let Points { values, scale, .. } = Points::new(to_f64(points), dim, simplified, false)?;
    let edges = adjacent::link_ordered(&values, dim, method);
    from_edges::build_tree(&edges, scale, LeftChild::FirstEnd, &|a, b| max_difference(points, dim, a, b))
}

/// Clusters `points` by merging only clusters that one of `edges` joins, as scikit-learn's `connectivity` does.
///
/// An edge is a pair of row indices, in either order; repeated edges and loops are ignored. Ward, centroid and
/// median linkage compare whole clusters. The other methods see only the distances along the edges: average
/// and weighted linkage average the distances of two merged clusters to a third if both are joined to it, and
/// otherwise keep the one that there is. Heights may decrease under Ward, centroid and median linkage.
///
/// The memory is linear. A merge takes time in proportion to the number of the two clusters' neighbours.
///
/// ```
/// use hclust::{Method, Metric, constrained_linkage};
///
/// // The first and last pixel have the same value, but are not adjacent.
/// let (pixels, adjacent) = ([1, 8, 9, 1], [(0, 1), (1, 2), (2, 3)]);
/// let tree = constrained_linkage(&pixels, 1, Method::Ward, Metric::Euclidean, &adjacent)?;
/// assert_eq!(tree.cut(3)?, [0, 1, 1, 2]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// As for [`linkage`], and if an edge refers to a row that does not exist, or the graph is not connected.
pub fn constrained_linkage<K>(
    points: &(impl Observations<K> + ?Sized),
    dim: usize,
    method: Method,
    metric: Metric,
    edges: &[(usize, usize)],
) -> Result<Tree> {
    let points = &*read_rows(points, dim)?;
    let prepared =
        Points::new(to_f64(points), dim, resolve_metric(method, metric, dim)?, !method.uses_centres())?;
    let edges = link_on_graph(&prepared, method, edges)?;
    from_edges::build_tree(&edges, prepared.scale, LeftChild::LowerNumber, &|a, b| {
        max_difference(points, dim, a, b)
    })
}

/// Single linkage under the mutual reachability distance: the tree from which HDBSCAN selects its clusters.
///
/// A point's core distance is that to its `min_samples`-th nearest point, counting itself, as scikit-learn
/// does. The distance between two points is raised to the core distance of each, so that sparse noise cannot
/// chain clusters together. With `min_samples` 1 it is plain single linkage. The memory is linear.
///
/// ```
/// let values = [0.0, 1.0, 2.0, 10.0];
/// let tree = hclust::mutual_reachability_linkage(&values, 1, hclust::Metric::Euclidean, 3)?;
/// assert_eq!(tree.heights().collect::<Vec<_>>(), [2.0, 2.0, 9.0]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// As for [`linkage`], and if `min_samples` is 0 or more than the number of observations.
pub fn mutual_reachability_linkage<K>(
    points: &(impl Observations<K> + ?Sized),
    dim: usize,
    metric: Metric,
    min_samples: usize,
) -> Result<Tree> {
    let points = &*read_rows(points, dim)?;
    let (edges, scale) = link_by_reachability(to_f64(points), dim, metric, min_samples)?;
    from_edges::build_tree(&edges, scale, LeftChild::LowerNumber, &|a, b| max_difference(points, dim, a, b))
}

/// Returns the edges in merge order, and the scale that converts their keys to heights.
fn link_by_reachability(
    values: Vec<f64>,
    dim: usize,
    metric: Metric,
    min_samples: usize,
) -> Result<(Vec<Edge>, Scale)> {
    if min_samples == 1 {
        return link_points(values, dim, Method::Single, metric);
    }
    let points = Points::new(values, dim, simplify_metric(metric, dim)?, false)?;
    if !(1..=points.len()).contains(&min_samples) {
        let expected = "from 1 to the number of observations";
        return Err(Error::InvalidParameter { name: "min_samples", value: min_samples as f64, expected });
    }
    Ok((from_edges::sort_edges(find_reachability_edges(&points, min_samples - 1)?), points.scale))
}

fn resolve_metric(method: Method, metric: Metric, dim: usize) -> Result<Metric> {
    let simplified = simplify_metric(metric, dim)?;
    match metric {
        _ if !method.uses_centres() => Ok(simplified),
        Metric::Euclidean | Metric::Minkowski(2.0) => Ok(Metric::Euclidean),
        _ => Err(Error::NeedsEuclidean { method }),
    }
}

/// Returns the edges in merge order, and the scale that converts their keys to heights.
fn link_points(values: Vec<f64>, dim: usize, method: Method, metric: Metric) -> Result<(Vec<Edge>, Scale)> {
    let metric = resolve_metric(method, metric, dim)?;
    let is_averaging = matches!(method, Method::Average | Method::Weighted);
    if dim == 1 && matches!(metric, Metric::Euclidean | Metric::Chebyshev) {
        let points = Points::new(values, dim, if is_averaging { Metric::Euclidean } else { metric }, false)?;
        return Ok((from_edges::sort_edges(adjacent::link_on_line(points.values, method)), points.scale));
    }
    let points = Points::new(values, dim, metric, is_averaging)?;
    let (count, scale) = (points.len(), points.scale);
    // Up to this size a matrix is faster than an index, and takes at most 8 MB.
    let is_small = if method.is_reducible() {
        count <= dim.saturating_mul(64).clamp(spatial::MAX_SQUARE_CLUSTERS, 1024)
    } else {
        fits_square(count, method)
    };
    let edges = match (method, points.norm) {
        (_, norm) if !norm.has_simd_kernel() => link_reducible(DistanceSource::from_points(&points), method)?,
        (Method::Single, _) => match Duplicates::find_if_frequent(&points) {
            Some(Duplicates { originals, mut edges }) => {
                let unique_edges = link_single(&points.subset(&originals))?;
                let renumber =
                    |edge: Edge| Edge { ends: edge.ends.map(|end| originals[end as usize]), ..edge };
                edges.extend(unique_edges.into_iter().map(renumber));
                edges
            }
            None => link_single(&points)?,
        },
        (Method::Complete, Norm::Max) if !is_small => {
            link_with_index(&mut BoundingBoxes { dim }, points, method)?
        }
        _ if method.uses_centres() && !is_small => {
            link_with_index(&mut Centres::new(dim, method), points, method)?
        }
        (Method::Centroid | Method::Median, _) => {
            link_on_square(DistanceSource::from_points(&points).into_square()?, method)
        }
        _ => link_reducible(DistanceSource::from_points(&points), method)?,
    };
    Ok((edges, scale))
}

/// Returns the sorted edges of single linkage.
fn link_single(points: &Points) -> Result<Vec<Edge>> {
    let edges = find_boruvka_edges(points)
        .map_or_else(|| find_prim_edges(DistanceSource::from_points(points), &[]), Ok)?;
    Ok(from_edges::sort_edges(edges))
}

/// Whether a full matrix of `count` observations is the fastest storage for `method`.
fn fits_square(count: usize, method: Method) -> bool {
    count
        <= match method {
            Method::Single => prim::MAX_SQUARE_OBSERVATIONS,
            Method::Centroid | Method::Median => square_closest::MAX_OBSERVATIONS,
            _ => reciprocal_nn::MAX_OBSERVATIONS,
        }
}

/// Returns the edges in merge order.
fn link_on_square(keys: SquareKeys, method: Method) -> Vec<Edge> {
    from_edges::sort_edges(match method {
        Method::Centroid | Method::Median => {
            return square_closest::merge_closest_pairs_on_square(keys, method);
        }
        Method::Single => find_prim_edges_on_square(keys, &[]),
        _ if keys.count <= square_chain::MAX_OBSERVATIONS => {
            square_chain::merge_by_chain_on_square(keys, method)
        }
        _ => reciprocal_nn::merge_reciprocal_neighbours(keys, method, &[]),
    })
}

/// Returns the sorted edges of a reducible method.
fn link_reducible(source: DistanceSource, method: Method) -> Result<Vec<Edge>> {
    let count = source.len();
    if fits_square(count, method) {
        return Ok(link_on_square(source.into_square()?, method));
    }
    if method == Method::Single {
        return Ok(from_edges::sort_edges(find_prim_edges(source, &[])?));
    }
    let mut edges = Vec::with_capacity(count - 1);
    merge_by_nn_chain(&mut LazyMatrix::new(source, method)?, count, 0, &mut edges)?;
    Ok(from_edges::sort_edges(edges))
}

/// Returns the edges of a non-reducible method in merge order. `find_candidates` runs after the matrix is
/// reserved. The function is not generic, so that the merge loop is compiled only in this crate.
fn link_non_reducible(
    source: DistanceSource,
    method: Method,
    find_candidates: &dyn Fn() -> Vec<Neighbour>,
) -> Result<Vec<Edge>> {
    merge_closest_pairs(&mut LazyMatrix::new(source, method)?, &find_candidates())
}
