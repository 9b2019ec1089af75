//! A source of keys that yields each pair of observations exactly once.

use fearless_simd::Simd;

use crate::distance::bit_rows::BitRows;
use crate::distance::one_to_many::write_keys;
use crate::error::Result;
use crate::input::points::Points;
use crate::storage::simd::{BlockedRows, LANES, Lanes, dispatch_up_to_avx2};
use crate::storage::square_keys::{SquareKeys, Triangle};

/// Writes the keys from one observation to each of a list of others.
pub(crate) type KeyFunction<'a> = dyn FnMut(u32, &[u32], &mut [Lanes]) -> Result<()> + 'a;

/// Builds a [`KeyFunction`] from a function of two observations, which receives the lower index first.
pub(crate) fn from_pair_function(
    mut key: impl FnMut(usize, usize) -> Result<f64>,
) -> impl FnMut(u32, &[u32], &mut [Lanes]) -> Result<()> {
    move |id, others, keys| {
        for (others, keys) in others.chunks(LANES).zip(keys) {
            *keys = Lanes::INFINITY;
            for (&other, slot) in others.iter().zip(&mut keys.0) {
                *slot = key(id.min(other) as usize, id.max(other) as usize)?;
            }
        }
        Ok(())
    }
}

/// The observations whose keys have not been requested yet, initially in index order.
pub(crate) struct DistanceSource<'a> {
    pub remaining: Vec<u32>,
    backend: Backend<'a>,
}

enum Backend<'a> {
    Coordinates { points: &'a Points, blocks: BlockedRows },
    Function(Box<KeyFunction<'a>>),
}

impl<'a> DistanceSource<'a> {
    pub fn from_points(points: &'a Points) -> Self {
        if let Some(rows) = BitRows::new(points) {
            return Self::from_function(points.len(), move |id, others, keys| {
                rows.write_keys(id, others, keys);
                Ok(())
            });
        }
        if !points.norm.has_simd_kernel() {
            return Self::from_function(points.len(), from_pair_function(|a, b| points.compute_key(a, b)));
        }
        let mut blocks = BlockedRows::new_infinite(points.len(), points.dim);
        for (slot, row) in points.values.chunks_exact(points.dim).enumerate() {
            blocks.write(slot, row);
        }
        Self {
            remaining: (0..points.len() as u32).collect(),
            backend: Backend::Coordinates { points, blocks },
        }
    }

    pub fn from_function(
        count: usize,
        key_function: impl FnMut(u32, &[u32], &mut [Lanes]) -> Result<()> + 'a,
    ) -> Self {
        Self { remaining: (0..count as u32).collect(), backend: Backend::Function(Box::new(key_function)) }
    }

    pub fn len(&self) -> usize {
        self.remaining.len()
    }

    /// Swap-removes the observation at `position`, and writes its keys to the remaining ones to `out`, padded
    /// with infinity to whole blocks.
    pub fn remove_into(&mut self, position: usize, out: &mut [Lanes]) -> Result<()> {
        dispatch_up_to_avx2!(simd => self.remove_with(simd, position, out))
    }

    /// As [`remove_into`](Self::remove_into), within a SIMD kernel.
    #[inline(always)]
    pub fn remove_with<S: Simd>(&mut self, simd: S, position: usize, out: &mut [Lanes]) -> Result<()> {
        let removed_id = self.remaining.swap_remove(position);
        let last = self.len();
        match &mut self.backend {
            Backend::Coordinates { points, blocks } => {
                blocks.swap_remove(simd, position, last);
                let point = points.row(removed_id as usize);
                write_keys(points.norm, point, points.dim, &blocks.lanes, out, [last.div_ceil(LANES); 2]);
                Ok(())
            }
            Backend::Function(key_function) => key_function(removed_id, &self.remaining, out),
        }
    }

    pub fn into_square(self) -> Result<SquareKeys> {
        let mut keys = SquareKeys::new(self.len());
        match self.backend {
            Backend::Coordinates { points, blocks } => {
                let shape = [blocks.block_count(), keys.stride];
                write_keys(points.norm, &points.values, points.dim, &blocks.lanes, &mut keys.cells, shape);
                keys.clear_diagonal();
            }
            Backend::Function(mut key_function) => {
                for id in 0..keys.count {
                    key_function(id as u32, &self.remaining[..id], keys.row_mut(id))?;
                }
                keys.mirror(Triangle::Lower);
            }
        }
        Ok(keys)
    }
}
