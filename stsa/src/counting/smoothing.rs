//! Counts to probabilities.

use fearless_simd::{f64x8, prelude::*};

use crate::counting::{WordSpace, allocate_zeros};
use crate::error::{Result, require};
use crate::markov::matrix::{SparseIndex, SparseRow, StochasticMatrix};
use crate::simd::dispatch_simd;

/// Counts stay below this, so that each is exactly a double.
pub(crate) const MAX_COUNT: u64 = 1 << 52;

/// What is added to every count before a row is scaled to sum to 1.
///
/// A state that was never visited gets a uniform row under each of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Smoothing {
    /// One: `(1 + count) / (symbols + row total)`.
    #[default]
    Laplace,
    /// One half, the Krichevsky-Trofimov estimate.
    Jeffreys,
    /// Any amount from 0 to 10^100.
    Additive(f64),
    /// Nothing: relative frequencies, which may be zero.
    None,
}

impl Smoothing {
    pub(crate) fn pseudo_count(self) -> Result<f64> {
        let prior = match self {
            Self::Laplace => 1.0,
            Self::Jeffreys => 0.5,
            Self::Additive(prior) => prior,
            Self::None => 0.0,
        };
        require((0.0..=1e100).contains(&prior), "smoothing", prior, "0 to 1e100")?;
        Ok(prior)
    }
}

/// The morph matrix of a row-major table of counts.
pub(crate) fn build_dense_morph(counts: &[u64], columns: usize, prior: f64) -> StochasticMatrix {
    let mut values = allocate_zeros(counts.len() + 8);
    dispatch_simd!(simd => divide_rows(simd, counts, columns, prior, &mut values));
    values.truncate(counts.len());
    StochasticMatrix::new_unchecked(counts.len() / columns, columns, values, None)
}

#[inline(always)]
fn divide_rows<S: Simd>(simd: S, counts: &[u64], columns: usize, prior: f64, values: &mut [f64]) {
    // Rows are short, so the first pass only writes each row's denominator, overrunning into the next row.
    // The second pass divides in whole vectors.
    let row_prior = prior * columns as f64;
    for (row, counts) in counts.chunks_exact(columns).enumerate() {
        let denominator = f64x8::splat(simd, convert_count(counts.iter().sum()) + row_prior);
        for start in (0..columns).step_by(8) {
            denominator.store_slice(&mut values[row * columns + start..][..8]);
        }
    }
    let uniform = 1.0 / columns as f64;
    for (value, &count) in values.iter_mut().zip(counts) {
        let probability = (convert_count(count) + prior) / *value;
        *value = if *value == row_prior { uniform } else { probability };
    }
}

/// Converts `count`, which is below 2^52, with bit operations: AVX2 has no vector conversion from `u64`.
#[inline(always)]
fn convert_count(count: u64) -> f64 {
    let offset = MAX_COUNT as f64;
    f64::from_bits(count | offset.to_bits()) - offset
}

/// The morph matrix of an ascending list of words, holding only the words that occur.
pub(crate) fn build_sparse_morph(sorted: &[u32], words: WordSpace, prior: f64) -> StochasticMatrix {
    let symbols = words.symbols as u32;
    let row_prior = prior * f64::from(symbols);
    // The ends of runs are unpredictable, so the loop is branchless: each word overwrites the entries of its
    // cell and its row, and the last write remains.
    let mut rows = vec![SparseRow::default(); sorted.len().min(words.states)];
    let mut row_ends = vec![0; rows.len() + 1];
    let mut columns = vec![0; sorted.len()];
    let mut cell_rows = vec![0; sorted.len()];
    let mut cell_ends = vec![0; sorted.len() + 1];
    let reciprocal = (1 << 40) / u64::from(symbols) + 1;
    let (mut cell_count, mut row_count, mut last_word, mut last_state) = (0, 0, u32::MAX, u32::MAX);
    for (end, &word) in (1u32..).zip(sorted) {
        let state = ((u64::from(word) * reciprocal) >> 40) as u32;
        cell_count += usize::from(word != last_word);
        row_count += usize::from(state != last_state);
        (last_word, last_state) = (word, state);
        (columns[cell_count - 1], cell_rows[cell_count - 1], cell_ends[cell_count]) =
            (word - state * symbols, row_count as u32, end);
        (rows[row_count - 1].row, rows[row_count - 1].end, row_ends[row_count]) =
            (state, cell_count as u32, end);
    }
    rows.truncate(row_count);
    columns.truncate(cell_count);
    for (row, &[start, end]) in rows.iter_mut().zip(row_ends.array_windows()) {
        row.fill_value = prior / (f64::from(end - start) + row_prior);
    }
    let probability = |(&row, &[start, end]): (&u32, &[u32; 2])| {
        let visits = row_ends[row as usize] - row_ends[row as usize - 1];
        (f64::from(end - start) + prior) / (f64::from(visits) + row_prior)
    };
    let values = cell_rows[..cell_count].iter().zip(cell_ends.array_windows()).map(probability).collect();
    StochasticMatrix::new_unchecked(words.states, words.symbols, values, Some(SparseIndex { rows, columns }))
}
