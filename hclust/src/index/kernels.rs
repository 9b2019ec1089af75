//! The SIMD kernels of the spatial index: keys between rows, and lower bounds on them.
//!
//! Each kernel compares one vector of a block's lanes with each of `N` lanes of another block. With
//! native-width vectors, eight accumulators fit in the registers of every instruction set.

use fearless_simd::{f64x8, prelude::*};

use crate::metric::Norm;
use crate::storage::simd::{BlockedRows, LANES, Lanes, Vector, accumulate, dispatch_up_to_avx2};
use crate::storage::square_keys::{SquareKeys, Triangle};

/// The layout of the rows, and their key formula. It is a run-time value, so that the search is compiled once.
///
/// A row has an *extent*, laid out so that the extent of many rows is the column-wise minimum: `dim`
/// coordinates, `dim` negated coordinates, and then any further values that the bound needs.
#[derive(Clone, Copy)]
pub(crate) struct Kernels {
    pub dim: usize,
    pub norm: Norm,
    pub kind: RowKind,
}

#[derive(Clone, Copy)]
pub(crate) enum RowKind {
    /// Rows of [`BoundingBoxes`](crate::distance::cluster_summary::BoundingBoxes). The key formula on the
    /// minimum upper and the maximum lower corner of several is a lower bound.
    Boxes,
    /// Rows of [`Centres`](crate::distance::cluster_summary::Centres). Ward's factor increases with both
    /// sizes, so the minimum size in an extent gives a lower bound.
    Centres { has_ward_factor: bool, is_compensated: bool },
    /// Points, each followed by its component label and, with `has_cores`, by a core key to which all its
    /// keys are raised. The key between points of one component is infinite.
    Points { has_cores: bool },
}

/// The lanes of a block from `offset` on.
#[derive(Clone, Copy)]
pub(crate) struct BlockPart<'a> {
    pub block: &'a [Lanes],
    pub offset: usize,
}

impl<'a> BlockPart<'a> {
    #[inline(always)]
    pub fn from_start(block: &'a [Lanes]) -> Self {
        Self { block, offset: 0 }
    }

    #[inline(always)]
    fn load<S: Simd, V: Vector<S>>(self, simd: S, column: usize) -> V {
        self.block[column].load_part(simd, self.offset)
    }

    #[inline(always)]
    fn get(self, column: usize, lane: usize) -> f64 {
        self.block[column].0[(self.offset + lane) % LANES]
    }

    /// Returns the first `dim` columns, and the next `dim`.
    #[inline(always)]
    fn split_halves(self, dim: usize) -> [Self; 2] {
        [Self { block: &self.block[..dim], ..self }, Self { block: &self.block[dim..][..dim], ..self }]
    }
}

impl Kernels {
    pub fn extent_width(&self) -> usize {
        2 * self.dim
            + match self.kind {
                RowKind::Boxes => 0,
                RowKind::Centres { .. } => 1,
                RowKind::Points { has_cores } => 2 + usize::from(has_cores),
            }
    }

    /// Returns `self`, which must not be for points. The caller then compiles none of their formulas.
    #[inline(always)]
    pub fn restrict_to_clusters(self) -> Self {
        match self.kind {
            RowKind::Boxes => Self { norm: Norm::Max, ..self },
            RowKind::Centres { .. } => Self { norm: Norm::Squares, ..self },
            RowKind::Points { .. } => unreachable!("the rows are cluster summaries"),
        }
    }

    /// Returns one column of the extents of a block of rows. Unused lanes are unspecified.
    #[inline(always)]
    pub fn compute_extent<S: Simd>(&self, simd: S, rows: &[Lanes], column: usize) -> f64x8<S> {
        let dim = self.dim;
        let (source, sign) = match self.kind {
            RowKind::Boxes => (column, 1.0),
            _ if column < dim => (column, 1.0),
            RowKind::Centres { .. } if column == 2 * dim => (column, 1.0),
            _ if column <= 2 * dim => (column - dim, -1.0),
            _ => (column - dim - 1, 1.0),
        };
        let extent = rows[source].load(simd) * sign;
        if matches!(self.kind, RowKind::Centres { is_compensated: true, .. }) && source < dim {
            // A step of one unit in the last place covers the error term.
            let is_exact = rows[dim + source].load(simd).simd_eq(0.0);
            return is_exact.select(extent, extent - extent.abs() * f64::EPSILON);
        }
        extent
    }

    /// Returns the keys between rows. Unused lanes give infinity or NaN.
    #[inline(always)]
    pub fn compute_keys<S: Simd, V: Vector<S>, const N: usize>(
        &self,
        simd: S,
        rows: BlockPart,
        others: BlockPart,
    ) -> [V; N] {
        let dim = self.dim;
        let mut keys = match (self.kind, self.norm) {
            (RowKind::Boxes, _) => compute_gap_norms(simd, Norm::Max, dim, rows, others),
            (RowKind::Centres { is_compensated: true, .. }, _) => {
                compute_compensated_squares(simd, dim, rows, others)
            }
            (_, Norm::Max) => compute_difference_norms(simd, Norm::Max, dim, rows, others),
            (_, Norm::Sum) => compute_difference_norms(simd, Norm::Sum, dim, rows, others),
            _ => compute_difference_norms(simd, Norm::Squares, dim, rows, others),
        };
        self.apply_row_terms(simd, &mut keys, rows, others, dim + 1);
        if let RowKind::Points { .. } = self.kind {
            let labels: V = rows.load(simd, dim);
            for (lane, key) in keys.iter_mut().enumerate() {
                *key = labels.simd_eq(others.get(dim, lane)).select(V::splat(simd, f64::INFINITY), *key);
            }
        }
        keys
    }

    /// Returns lower bounds on the keys between any rows of two extents.
    #[inline(always)]
    pub fn compute_bounds<S: Simd, V: Vector<S>, const N: usize>(
        &self,
        simd: S,
        extents: BlockPart,
        others: BlockPart,
    ) -> [V; N] {
        let dim = self.dim;
        let mut bounds = match self.norm {
            Norm::Max => compute_gap_norms(simd, Norm::Max, dim, extents, others),
            Norm::Sum => compute_gap_norms(simd, Norm::Sum, dim, extents, others),
            _ => compute_gap_norms(simd, Norm::Squares, dim, extents, others),
        };
        self.apply_row_terms(simd, &mut bounds, extents, others, 2 * dim + 2);
        if let RowKind::Points { .. } = self.kind {
            let (max_labels, min_labels): (V, V) =
                (extents.load(simd, 2 * dim), extents.load(simd, 2 * dim + 1));
            for (lane, bound) in bounds.iter_mut().enumerate() {
                let is_same_component = max_labels.simd_eq(others.get(2 * dim, lane))
                    & min_labels.simd_eq(others.get(2 * dim + 1, lane));
                *bound = is_same_component.select(V::splat(simd, f64::INFINITY), *bound);
            }
        }
        bounds
    }

    /// Applies Ward's factor, or the core keys in `core_column`, to `keys`.
    #[inline(always)]
    fn apply_row_terms<S: Simd, V: Vector<S>, const N: usize>(
        &self,
        simd: S,
        keys: &mut [V; N],
        rows: BlockPart,
        others: BlockPart,
        core_column: usize,
    ) {
        match self.kind {
            RowKind::Centres { has_ward_factor: true, .. } => {
                let sizes: V = rows.load(simd, 2 * self.dim);
                for (lane, key) in keys.iter_mut().enumerate() {
                    let other = V::splat(simd, others.get(2 * self.dim, lane));
                    *key *= (sizes + sizes) * other / (sizes + other);
                }
            }
            RowKind::Points { has_cores: true } => {
                let cores: V = rows.load(simd, core_column);
                for (lane, key) in keys.iter_mut().enumerate() {
                    *key = cores.max(others.get(core_column, lane)).max(*key);
                }
            }
            _ => {}
        }
    }
}

/// Returns the keys between the clusters in the first `count` slots of `rows`.
pub(crate) fn compute_square_keys(kernels: Kernels, rows: &BlockedRows, count: usize) -> SquareKeys {
    let mut keys = SquareKeys::new(count);
    dispatch_up_to_avx2!(simd => for slot in 0..count {
        let row = BlockPart { block: rows.block(slot / LANES), offset: slot % LANES };
        for (block, keys) in keys.row_mut(slot)[..=slot / LANES].iter_mut().enumerate() {
            let others = BlockPart::from_start(rows.block(block));
            let [block_keys]: [f64x8<_>; 1] = kernels.restrict_to_clusters().compute_keys(simd, others, row);
            // The selection replaces the NaN of unused lanes.
            keys.store(block_keys.simd_lt(f64::INFINITY).select(block_keys, Lanes::INFINITY.load(simd)));
        }
    });
    keys.mirror(Triangle::Lower);
    keys
}

#[inline(always)]
fn compute_difference_norms<S: Simd, V: Vector<S>, const N: usize>(
    simd: S,
    norm: Norm,
    dim: usize,
    rows: BlockPart,
    others: BlockPart,
) -> [V; N] {
    let (rows, others) = (
        BlockPart { block: &rows.block[..dim], ..rows },
        BlockPart { block: &others.block[..dim], ..others },
    );
    let mut keys = [V::splat(simd, 0.0); N];
    for axis in 0..dim {
        let coordinates: V = rows.load(simd, axis);
        for (lane, key) in keys.iter_mut().enumerate() {
            *key = accumulate(norm, *key, coordinates - others.get(axis, lane));
        }
    }
    keys
}

#[inline(always)]
fn compute_compensated_squares<S: Simd, V: Vector<S>, const N: usize>(
    simd: S,
    dim: usize,
    rows: BlockPart,
    others: BlockPart,
) -> [V; N] {
    let (columns, others) = (rows.split_halves(dim), others.split_halves(dim));
    let mut keys = [V::splat(simd, 0.0); N];
    for axis in 0..dim {
        let centre: V = columns[0].load(simd, axis);
        let error: V = columns[1].load(simd, axis);
        for (lane, key) in keys.iter_mut().enumerate() {
            let difference = (centre - others[0].get(axis, lane)) + (error - others[1].get(axis, lane));
            *key += difference * difference;
        }
    }
    keys
}

/// Returns the norm of the gaps between extents along each of `dim` axes.
#[inline(always)]
fn compute_gap_norms<S: Simd, V: Vector<S>, const N: usize>(
    simd: S,
    norm: Norm,
    dim: usize,
    extents: BlockPart,
    others: BlockPart,
) -> [V; N] {
    let zero = V::splat(simd, 0.0);
    // Multiplying by one is exact, fused or not, and moves the additions off the execution ports of the
    // maxima.
    let one = V::splat(simd, std::hint::black_box(1.0));
    let mut keys = [zero; N];
    let (columns, others) = (extents.split_halves(dim), others.split_halves(dim));
    for axis in 0..dim {
        let coordinate: V = columns[0].load(simd, axis);
        let negated: V = columns[1].load(simd, axis);
        for (lane, key) in keys.iter_mut().enumerate() {
            let gap = coordinate
                .mul_add(one, others[1].get(axis, lane))
                .max(negated.mul_add(one, others[0].get(axis, lane)));
            *key = match norm {
                Norm::Max => key.max(gap),
                Norm::Sum => *key + gap.max(zero),
                _ => *key + gap.max(zero) * gap.max(zero),
            };
        }
    }
    keys
}
