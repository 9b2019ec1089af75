//! Fixed-size cluster summaries, from which distances are computed without a matrix.

use crate::index::kernels::{Kernels, RowKind};
use crate::method::Method;
use crate::metric::Norm;

/// A centre's rounding error is discarded if it is below this fraction of the merged distance.
const ERROR_TERM_TOLERANCE: f64 = 1e-13;

pub(crate) trait ClusterSummary: Sync {
    /// The length of a cluster's row.
    fn width(&self) -> usize;

    /// Writes the row of a cluster of one point.
    fn init_row(&self, point: &[f64], row: &mut [f64]);

    fn key(&self, first: &[f64], second: &[f64]) -> f64;

    fn merge(&mut self, kept: &mut [f64], removed: &[f64]);

    /// Returns the SIMD equivalent of [`key`](Self::key) for all rows so far. A merge may change it.
    fn select_kernels(&self) -> Kernels;
}

/// Bounding boxes, for complete linkage under Chebyshev: the upper corner, then the negated lower corner.
#[derive(Clone, Copy)]
pub(crate) struct BoundingBoxes {
    pub dim: usize,
}

impl ClusterSummary for BoundingBoxes {
    fn width(&self) -> usize {
        2 * self.dim
    }

    #[inline]
    fn init_row(&self, point: &[f64], row: &mut [f64]) {
        for (column, &value) in point.iter().enumerate() {
            (row[column], row[self.dim + column]) = (value, -value);
        }
    }

    #[inline]
    fn key(&self, first: &[f64], second: &[f64]) -> f64 {
        (0..self.dim).fold(0.0, |key: f64, upper| {
            let lower = self.dim + upper;
            key.max(first[upper] + second[lower]).max(first[lower] + second[upper])
        })
    }

    #[inline]
    fn merge(&mut self, kept: &mut [f64], removed: &[f64]) {
        kept.iter_mut().zip(removed).for_each(|(kept, removed)| *kept = kept.max(*removed));
    }

    fn select_kernels(&self) -> Kernels {
        Kernels { dim: self.dim, norm: Norm::Max, kind: RowKind::Boxes }
    }
}

/// Centres, for Ward, centroid and median linkage: the centre, its rounding error, then the size.
///
/// The error term makes compact clusters far from the origin as accurate as with a distance matrix.
#[derive(Clone, Copy)]
pub(crate) struct Centres {
    pub dim: usize,
    pub method: Method,
    /// Whether any error term is non-zero.
    is_compensated: bool,
    has_merged: bool,
}

impl Centres {
    pub fn new(dim: usize, method: Method) -> Self {
        Self { dim, method, is_compensated: false, has_merged: false }
    }

    /// Makes `row`, the summary of one point, that of `size` copies of it.
    pub fn set_size(&self, row: &mut [f64], size: f64) {
        row[2 * self.dim] = size;
    }

    #[inline]
    fn difference(&self, first: &[f64], second: &[f64], column: usize) -> f64 {
        (first[column] - second[column]) + (first[self.dim + column] - second[self.dim + column])
    }
}

/// Returns the ratio of Ward's key to the squared distance between the centres of clusters of these sizes.
#[inline]
pub(crate) fn compute_ward_factor(first_size: f64, second_size: f64) -> f64 {
    (first_size + first_size) * second_size / (first_size + second_size)
}

impl ClusterSummary for Centres {
    fn width(&self) -> usize {
        2 * self.dim + 1
    }

    #[inline]
    fn init_row(&self, point: &[f64], row: &mut [f64]) {
        for (column, &value) in point.iter().enumerate() {
            (row[column], row[self.dim + column]) = (value, 0.0);
        }
        row[2 * self.dim] = 1.0;
    }

    #[inline]
    fn key(&self, first: &[f64], second: &[f64]) -> f64 {
        let squared_distance: f64 =
            (0..self.dim).map(|column| self.difference(first, second, column).powi(2)).sum();
        let (a, b) = (first[2 * self.dim], second[2 * self.dim]);
        if self.method == Method::Ward {
            squared_distance * compute_ward_factor(a, b)
        } else {
            squared_distance
        }
    }

    #[inline]
    fn merge(&mut self, kept: &mut [f64], removed: &[f64]) {
        let dim = self.dim;
        let weight = self.method.weight_of_second(kept[2 * dim], removed[2 * dim]);
        let span = (0..dim).fold(0.0, |span: f64, column| span.max((kept[column] - removed[column]).abs()));
        for column in 0..dim {
            // Adding a fraction of the difference leaves equal centres exactly unchanged.
            let step = kept[dim + column] + weight * self.difference(removed, kept, column);
            let centre = kept[column] + step;
            let error = step - (centre - kept[column]);
            let is_significant = error.abs() > ERROR_TERM_TOLERANCE * span;
            self.is_compensated |= is_significant;
            (kept[column], kept[dim + column]) = (centre, if is_significant { error } else { 0.0 });
        }
        kept[2 * dim] += removed[2 * dim];
        self.has_merged = true;
    }

    fn select_kernels(&self) -> Kernels {
        // Between single points, Ward's factor is 1.
        let has_ward_factor = self.method == Method::Ward && self.has_merged;
        let kind = RowKind::Centres { has_ward_factor, is_compensated: self.is_compensated };
        Kernels { dim: self.dim, norm: Norm::Squares, kind }
    }
}
