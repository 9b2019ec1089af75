//! The upper triangle of a distance matrix, row by row, as SciPy's `pdist` gives it.

use std::array::from_fn;

use crate::error::{Error, Result};
use crate::input::points::check_count;
use crate::input::scale::Scale;
use crate::storage::neighbour::Neighbour;
use crate::storage::simd::{LANES, Lanes, dispatch_up_to_avx2};
use crate::storage::square_keys::{SquareKeys, Triangle};

/// A validated condensed distance matrix.
#[derive(Clone, Copy)]
pub(crate) struct Condensed<'a, T> {
    distances: &'a [T],
    pub observations: usize,
    pub max_value: f64,
}

/// Returns the condensed index of the pair `first < second`.
#[inline]
fn condensed_index(observations: usize, first: usize, second: usize) -> usize {
    first * (2 * observations - first - 1) / 2 + (second - first - 1)
}

pub(crate) fn pair_count(observations: usize) -> u128 {
    observations as u128 * (observations as u128 - 1) / 2
}

#[inline]
pub(crate) fn check_distance(first: usize, second: usize, value: f64) -> Result<f64> {
    if (0.0..=f64::MAX).contains(&value) {
        Ok(value)
    } else {
        Err(Error::InvalidDistance { first, second, value })
    }
}

/// Returns the maximum of `distances`, or `None` if one is negative or not finite.
fn find_max_distance<T: Copy + Into<f64>>(distances: &[T]) -> Option<f64> {
    // As unsigned integers, the bits of negative numbers, infinity and NaN all exceed those of valid distances.
    let max_bits = dispatch_up_to_avx2!(_simd => {
        let mut max_bits = 0;
        for &distance in distances {
            max_bits = max_bits.max((distance.into() + 0.0).to_bits());
        }
        max_bits
    });
    (max_bits <= f64::MAX.to_bits()).then_some(f64::from_bits(max_bits))
}

/// Returns the matrix of keys for `count` observations. The distances from one to the later ones follow the index
/// that `find_diagonal` returns, with wrapping.
pub(crate) fn copy_upper_triangle<T: Copy + Into<f64>>(
    distances: &[T],
    count: usize,
    scale: Scale,
    find_diagonal: impl Fn(usize) -> usize,
) -> SquareKeys {
    let mut keys = SquareKeys::new(count);
    let used_lanes = (count - 1) % LANES + 1;
    let padding: [f64; LANES] = from_fn(|lane| if lane < used_lanes { 0.0 } else { f64::INFINITY });
    for first in 0..count {
        // Whole blocks are read. Their lanes outside this row are overwritten by the padding or the mirror.
        let mut start = find_diagonal(first).wrapping_sub(first % LANES);
        let row = &mut keys.row_mut(first)[first / LANES..];
        for keys in row.iter_mut() {
            keys.0 = match distances.get(start..).and_then(<[T]>::first_chunk::<LANES>) {
                Some(values) => from_fn(|lane| scale.key(values[lane].into())),
                None => from_fn(|lane| {
                    distances.get(start.wrapping_add(lane)).map_or(0.0, |&value| scale.key(value.into()))
                }),
            };
            start = start.wrapping_add(LANES);
        }
        let last = &mut row[row.len() - 1].0;
        *last = from_fn(|lane| last[lane] + padding[lane]);
    }
    keys.mirror(Triangle::Upper);
    keys
}

/// Writes the condensed index of the pair of `id` and each of `others`.
fn compute_read_indices(observations: u32, id: u32, others: &[u32], indices: &mut [u64]) {
    dispatch_up_to_avx2!(_simd => for (index, &other) in indices.iter_mut().zip(others) {
        let (first, second) = (id.min(other), id.max(other));
        *index = u64::from(first) * u64::from(2 * observations - 3 - first) / 2 + u64::from(second - 1);
    })
}

/// Writes the key of the distance at each of `indices` to `keys`, padded with infinity to whole blocks.
#[inline]
pub(crate) fn gather_keys<T: Copy + Into<f64>, I: Copy + TryInto<usize>>(
    distances: &[T],
    indices: &[I],
    scale: Scale,
    keys: &mut [Lanes],
) {
    let read = |index: I| scale.key(distances[index.try_into().unwrap_or(usize::MAX)].into());
    let (blocks, remainder) = indices.as_chunks::<LANES>();
    for (keys, indices) in keys.iter_mut().zip(blocks) {
        keys.0 = from_fn(|lane| read(indices[lane]));
    }
    if !remainder.is_empty() {
        let keys = &mut keys[blocks.len()];
        *keys = Lanes::INFINITY;
        keys.0.iter_mut().zip(remainder).for_each(|(key, &index)| *key = read(index));
    }
}

impl<'a, T: Copy + Into<f64>> Condensed<'a, T> {
    pub fn new(distances: &'a [T]) -> Result<Self> {
        let observations = (2 * distances.len()).isqrt() + 1;
        if pair_count(observations) != distances.len() as u128 {
            return Err(Error::NotCondensed { len: distances.len() });
        }
        check_count(observations)?;
        let max_value = find_max_distance(distances);
        let matrix = Self { distances, observations, max_value: max_value.unwrap_or(0.0) };
        if max_value.is_none() {
            for first in 0..observations {
                for (second, value) in (first + 1..).zip(matrix.row(first)) {
                    check_distance(first, second, value)?;
                }
            }
        }
        Ok(matrix)
    }

    /// As [`new`](Self::new), and checks that the matrix is of this many `observations`.
    pub fn for_observations(distances: &'a [T], observations: usize) -> Result<Self> {
        let expected = usize::try_from(pair_count(observations)).unwrap_or(usize::MAX);
        if expected != distances.len() {
            return Err(Error::LengthMismatch { what: "distances", expected, found: distances.len() });
        }
        Self::new(distances)
    }

    /// Returns a [`KeyFunction`](crate::distance::source::KeyFunction) that reads the keys from this matrix.
    pub fn key_function(self, scale: Scale) -> impl FnMut(u32, &[u32], &mut [Lanes]) -> Result<()> {
        let mut read_indices = vec![0; self.observations];
        move |id, others, keys| {
            let read_indices = &mut read_indices[..others.len()];
            compute_read_indices(self.observations as u32, id, others, read_indices);
            // Half of the reads are cache misses. A separate gather loop lets the misses overlap.
            gather_keys(self.distances, read_indices, scale, keys);
            Ok(())
        }
    }

    /// Returns the full matrix of keys.
    pub fn to_square(self, scale: Scale) -> SquareKeys {
        let find_diagonal = |row: usize| condensed_index(self.observations, row, row + 1).wrapping_sub(1);
        copy_upper_triangle(self.distances, self.observations, scale, find_diagonal)
    }

    #[inline]
    pub fn get(&self, first: usize, second: usize) -> f64 {
        self.distances[condensed_index(self.observations, first, second)].into()
    }

    /// Returns the distances from `first` to every later observation.
    pub fn row(&self, first: usize) -> impl Iterator<Item = f64> {
        let start = condensed_index(self.observations, first, first + 1);
        self.distances[start..][..self.observations - first - 1].iter().map(|&value| value.into())
    }

    /// Returns, for each observation, its nearest neighbour among the later observations.
    pub fn find_nearest_successors(&self, scale: Scale) -> Vec<Neighbour> {
        let nearest = |first: usize| {
            let (mut id, mut minimum) = (first, f64::INFINITY);
            for (second, distance) in (first + 1..).zip(self.row(first)) {
                if distance < minimum {
                    std::hint::cold_path();
                    (id, minimum) = (second, distance);
                }
            }
            Neighbour { id, key: scale.key(minimum) }
        };
        (0..self.observations).map(nearest).collect()
    }
}
