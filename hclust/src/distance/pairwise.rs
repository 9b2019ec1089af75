//! The distances between all pairs of points.

use crate::distance::bit_rows::BitRows;
use crate::distance::one_to_many::write_keys;
use crate::error::{Error, Result};
use crate::input::condensed::pair_count;
use crate::input::observations::{Observations, read_rows};
use crate::input::points::{Points, max_difference, simplify_metric, to_f64};
use crate::input::scale::max_magnitude;
use crate::metric::{Metric, Norm, compute_minkowski};
use crate::storage::matrix_allocation::reserve_matrix;
use crate::storage::simd::{BlockedRows, Element, LANES, Lanes};

/// The condensed matrix of `points`, as SciPy's `pdist` gives it and
/// [`linkage_condensed`](crate::linkage_condensed) takes it.
///
/// ```
/// let corners = [0.0, 0.0, 3.0, 0.0, 3.0, 4.0];
/// assert_eq!(hclust::distances(&corners, 2, hclust::Metric::Euclidean)?, [3.0, 5.0, 4.0]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If [`linkage`](fn@crate::linkage) would reject the points, or the matrix cannot be allocated.
pub fn distances<K>(
    points: &(impl Observations<K> + ?Sized),
    dim: usize,
    metric: Metric,
) -> Result<Vec<f64>> {
    compute_condensed(&prepare_proportional_points(&read_rows(points, dim)?, dim, metric)?)
}

/// The non-generic body of [`distances`], compiled once for all callers.
fn compute_condensed(prepared: &Points) -> Result<Vec<f64>> {
    let count = prepared.len();
    let mut distances = reserve_matrix(count, pair_count(count))?;
    let table = PointTable::new(prepared, (0..count).collect());
    let mut keys = vec![Lanes::INFINITY; count.div_ceil(LANES)];
    let mut row = vec![[0.0; LANES]; keys.len()];
    let factor = prepared.scale.height(1.0);
    for first in 0..count {
        table.write_keys(first, first / LANES, &mut keys);
        for (row, keys) in row[first / LANES..].iter_mut().zip(&keys[first / LANES..]) {
            *row = std::array::from_fn(|lane| keys.0[lane] * factor);
        }
        let later = &row.as_flattened()[first + 1..count];
        if !max_magnitude(later).is_finite() {
            let offset = later.iter().take_while(|distance| distance.is_finite()).count();
            return Err(Error::Overflow { first, second: first + 1 + offset });
        }
        distances.extend_from_slice(later);
    }
    Ok(distances)
}

/// Prepares `points` with keys proportional to their distances, and checks that no difference underflows.
pub(crate) fn prepare_proportional_points<T: Copy + Into<f64>>(
    points: &[T],
    dim: usize,
    metric: Metric,
) -> Result<Points> {
    let prepared = Points::new(to_f64(points), dim, simplify_metric(metric, dim)?, true)?;
    let resolution = prepared.scale.resolution();
    // A difference below `resolution` requires one of the two values to be almost as small.
    let limit = resolution * (4.0 / f64::EPSILON);
    let is_tiny = |&value: &T| (value.into() != 0.0) & (value.into().abs() < limit);
    // The first scan has no early exit, so that it vectorises.
    if limit == 0.0 || !points.iter().fold(false, |any, value| any | is_tiny(value)) {
        return Ok(prepared);
    }
    for (row, _) in points.chunks_exact(dim).enumerate().filter(|(_, row)| row.iter().any(is_tiny)) {
        let underflows = |other| {
            let difference = max_difference(points, dim, row, other);
            difference > 0.0 && difference < resolution
        };
        if let Some(other) = (0..prepared.len()).find(|&other| underflows(other)) {
            return Err(Error::Underflow { first: row.min(other), second: row.max(other) });
        }
    }
    Ok(prepared)
}

/// Points stored in SIMD blocks in a given `order`, for one-to-many key computations.
pub(crate) struct PointTable<'a> {
    points: &'a Points,
    order: Vec<u32>,
    blocks: BlockedRows,
    bit_rows: Option<BitRows>,
}

impl<'a> PointTable<'a> {
    pub fn new(points: &'a Points, order: Vec<usize>) -> Self {
        let blocked_ids = if points.norm.has_simd_kernel() { order.as_slice() } else { &[] };
        let mut blocks = BlockedRows::new_infinite(blocked_ids.len(), points.dim);
        blocked_ids.iter().enumerate().for_each(|(slot, &id)| blocks.write(slot, points.row(id)));
        let order = order.into_iter().map(|id| id as u32).collect();
        Self { points, order, blocks, bit_rows: BitRows::new(points) }
    }

    /// Writes the keys from observation `id` to `keys`, starting at `first_block`.
    pub fn write_keys(&self, id: usize, first_block: usize, keys: &mut [Lanes]) {
        if let Some(rows) = &self.bit_rows {
            return rows.write_keys(id as u32, &self.order[first_block * LANES..], &mut keys[first_block..]);
        }
        let row = self.points.row(id);
        let Norm::Power(p) = self.points.norm else {
            let blocks = &self.blocks.lanes[first_block * row.len()..];
            let block_count = self.blocks.block_count() - first_block;
            return write_keys(
                self.points.norm,
                row,
                row.len(),
                blocks,
                &mut keys[first_block..],
                [block_count; 2],
            );
        };
        for (slot, &other) in self.order.iter().enumerate().skip(first_block * LANES) {
            keys[Element(slot)] = compute_minkowski(row, self.points.row(other as usize), p);
        }
    }
}
