//! A full, symmetric distance matrix.

use fearless_simd::{f64x4, mask64x4, prelude::*};

use crate::error::{Error, Result};
use crate::input::condensed::{check_distance, copy_upper_triangle, gather_keys, pair_count};
use crate::input::observations::Observations;
use crate::input::points::check_count;
use crate::input::scale::Scale;
use crate::storage::matrix_allocation::reserve_matrix;
use crate::storage::simd::{LANES, Lanes, dispatch_up_to_avx2};
use crate::storage::sort::select_nth;
use crate::storage::square_keys::SquareKeys;

/// The accepted asymmetry, relative to the maximum distance. It covers the rounding of `f32`.
const TOLERANCE: f64 = 1e-6;
/// The same, relative to the pair's own distance or the typical one to a nearest neighbour, whichever is larger. One
/// huge entry, such as a code for "unreachable", then hides no asymmetry.
const LOCAL_TOLERANCE: f64 = 1e-3;
/// The accepted diagonal, relative to the maximum distance. It is never read, and is checked only to detect a matrix
/// of similarities.
const DIAGONAL_TOLERANCE: f64 = 1e-3;
/// The side of the tiles that the symmetry check compares, two of which fit in the second-level cache.
const TILE_LEN: usize = 128;

/// Converts a square distance matrix to a condensed one, as SciPy's `squareform` does.
///
/// ```
/// assert_eq!(hclust::to_condensed(&[[0, 7, 9], [7, 0, 2], [9, 2, 0]])?, [7.0, 9.0, 2.0]);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If [`linkage_square`](crate::linkage_square) would reject the matrix, or the result cannot be allocated.
pub fn to_condensed<K>(matrix: &(impl Observations<K> + ?Sized)) -> Result<Vec<f64>> {
    let (values, row_len) = matrix.to_row_major()?;
    Square::new(&values, row_len)?.to_condensed()
}

/// A validated square distance matrix, row by row.
#[derive(Clone, Copy)]
pub(crate) struct Square<'a, T> {
    values: &'a [T],
    pub observations: usize,
    pub max_value: f64,
    is_exactly_symmetric: bool,
}

impl<'a, T: Copy + Into<f64>> Square<'a, T> {
    pub fn new(values: &'a [T], row_len: Option<usize>) -> Result<Self> {
        let observations = row_len.unwrap_or(values.len().isqrt());
        if observations.checked_mul(observations) != Some(values.len()) {
            return Err(Error::NotSquare { len: values.len(), row_len: observations });
        }
        check_count(observations)?;
        let mut matrix = Self { values, observations, max_value: 0.0, is_exactly_symmetric: false };
        match dispatch_up_to_avx2!(simd => matrix.find_max_if_symmetric(simd)) {
            Some(max_value) if (0..observations).all(|row| matrix.get(row, row) == 0.0) => {
                (matrix.max_value, matrix.is_exactly_symmetric) = (max_value, true);
            }
            _ => matrix.check_entries()?,
        }
        Ok(matrix)
    }

    /// Returns the maximum distance if a vectorised pass proves that all are valid and exactly symmetric.
    #[inline(always)]
    fn find_max_if_symmetric<S: Simd>(&self, simd: S) -> Option<f64> {
        let count = self.observations;
        // The last group of four rows or columns overlaps the one before.
        let last_start = count.checked_sub(4)?;
        let zero = f64x4::splat(simd, 0.0);
        let (mut minima, mut maxima, mut is_symmetric) = (zero, zero, mask64x4::splat(simd, true));
        for first_row in (0..count).step_by(TILE_LEN) {
            for first_column in (first_row..count).step_by(TILE_LEN) {
                let (rows, columns) = (
                    first_row..count.min(first_row + TILE_LEN),
                    first_column..count.min(first_column + TILE_LEN),
                );
                if count > 2 * TILE_LEN {
                    columns.clone().for_each(|column| prefetch(&self.row(column)[rows.clone()]));
                }
                for row in rows.step_by(4) {
                    let row = row.min(last_start);
                    let upper_rows = [self.row(row), self.row(row + 1), self.row(row + 2), self.row(row + 3)];
                    for column in (row.max(columns.start)..columns.end).step_by(4) {
                        let column = column.min(last_start);
                        let lower = &self.values[column * count + row..][..3 * count + 4];
                        let tile = [
                            &lower[..4],
                            &lower[count..][..4],
                            &lower[2 * count..][..4],
                            &lower[3 * count..][..4],
                        ];
                        for line in 0..4 {
                            let upper = &upper_rows[line][column..column + 4];
                            let upper = f64x4::from_fn(simd, |lane| upper[lane].into());
                            is_symmetric &=
                                upper.simd_eq(f64x4::from_fn(simd, |lane| tile[lane][line].into()));
                            (minima, maxima) = (minima.min(upper), maxima.max(upper));
                        }
                    }
                }
                is_symmetric.all_true().then_some(())?;
            }
        }
        let max_value = maxima.reduce_max();
        (minima.reduce_min() >= 0.0 && max_value.is_finite()).then_some(max_value)
    }

    /// Sets `max_value`, and returns the error of the first invalid entry.
    #[inline(never)]
    fn check_entries(&mut self) -> Result<()> {
        // The bits of the least positive distance of each row, which have the same ordering.
        let mut nearest = Vec::with_capacity(self.observations);
        for first in 0..self.observations {
            let mut minimum = f64::MAX;
            for (second, &value) in self.row(first).iter().enumerate().filter(|&(second, _)| second != first)
            {
                let value = check_distance(first.min(second), first.max(second), value.into())?;
                minimum = if value > 0.0 && value < minimum { value } else { minimum };
                self.max_value = if value > self.max_value { value } else { self.max_value };
            }
            nearest.push(minimum.to_bits());
        }
        let typical = f64::from_bits(select_nth(&mut nearest, (self.observations - 1) / 2));
        let is_close = |a: f64, b: f64| {
            (a - b).abs() <= (TOLERANCE * self.max_value).min(LOCAL_TOLERANCE * a.min(b).max(typical))
        };
        let is_zero = |row: usize| self.get(row, row).abs() <= DIAGONAL_TOLERANCE * self.max_value;
        if let Some(row) = (0..self.observations).find(|&row| !is_zero(row)) {
            return Err(Error::NonZeroDiagonal { row, value: self.get(row, row) });
        }
        // Bands of rows keep the reads of a column in the cache.
        for band in (0..self.observations).step_by(16) {
            for second in band + 1..self.observations {
                for first in band..second.min(band + 16) {
                    let (upper, lower) = (self.get(first, second), self.get(second, first));
                    if !is_close(upper, lower) {
                        return Err(Error::Asymmetric { first, second, upper, lower });
                    }
                }
            }
        }
        Ok(())
    }

    fn row(&self, index: usize) -> &'a [T] {
        &self.values[index * self.observations..][..self.observations]
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.observations + column].into()
    }

    /// Returns the full matrix of keys.
    pub fn to_square(self, scale: Scale) -> SquareKeys {
        if self.is_exactly_symmetric {
            return dispatch_up_to_avx2!(_simd => SquareKeys::from_rows(self.values, self.observations, scale));
        }
        copy_upper_triangle(self.values, self.observations, scale, |row| row * (self.observations + 1))
    }

    pub fn to_condensed(self) -> Result<Vec<f64>> {
        let mut distances = reserve_matrix(self.observations, pair_count(self.observations))?;
        for first in 0..self.observations {
            distances.extend(self.row(first)[first + 1..].iter().map(|&value| value.into()));
        }
        Ok(distances)
    }

    /// Returns a [`KeyFunction`](crate::distance::source::KeyFunction) that reads within one row per call.
    pub fn key_function(self, scale: Scale) -> impl FnMut(u32, &[u32], &mut [Lanes]) -> Result<()> {
        move |id, others, keys| {
            if LANES * others.len() > self.observations {
                prefetch(self.row(id as usize));
            }
            gather_keys(self.row(id as usize), others, scale, keys);
            Ok(())
        }
    }
}

/// Reads a value of each cache line in order, so that the misses overlap.
#[inline(always)]
fn prefetch<T: Copy + Into<f64>>(values: &[T]) {
    let step = (64 / size_of::<T>().max(1)).max(1);
    std::hint::black_box(values.iter().step_by(step).fold(0, |bits, &value| bits ^ value.into().to_bits()));
}
