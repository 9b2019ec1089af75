//! Counting the words of a medium machine two at a time.
//!
//! Two adjacent words share all but the first symbol of one and the last symbol of the other. One increment of
//! a table indexed by `[first][last][shared]` therefore counts both. Summing that table over `last` gives the
//! counts of the earlier words and summing it over `first` those of the later ones, in whole vectors.

use std::cell::Cell;

use fearless_simd::{prelude::*, u8x64, u16x16, u16x32};

use crate::counting::{BLOCK, WordSpace};
use crate::prefetch::Prefetcher;
use crate::simd::dispatch_simd;

/// The counters in one vector.
const VECTOR_LENGTH: usize = 16;
/// A larger table would not stay in the L1 cache.
const MAX_CELL_COUNT: usize = 8192;
/// The largest alphabet whose table has at most `MAX_CELL_COUNT` cells.
const MAX_SYMBOLS: usize = 16;
/// A counter for every `u16`, so that an increment needs no bounds check. Only the first cells are ever touched.
type PairCounts = [u16; 1 << 16];

thread_local! {
    /// Zeroed counters, which are reused for the next window.
    static SPARE_COUNTS: Cell<Option<Box<PairCounts>>> = const { Cell::new(None) };
}

pub(crate) struct WordPairCounter {
    words: WordSpace,
    /// The number of states, rounded up to whole vectors.
    row_length: usize,
    pair_counts: Box<PairCounts>,
    /// The sum of `pair_counts`, which must not exceed `u16::MAX`.
    pair_total: usize,
}

impl WordPairCounter {
    /// Returns `None` unless the increments saved on `word_count` words outweigh the summing of the table.
    pub fn new(words: WordSpace, word_count: usize) -> Option<Self> {
        let row_length = words.states.next_multiple_of(VECTOR_LENGTH);
        let cell_count = row_length.saturating_mul(words.symbols * words.symbols);
        let is_faster = words.depth > 0
            && words.symbols <= MAX_SYMBOLS
            && cell_count <= MAX_CELL_COUNT
            && word_count >= cell_count / 4 + 3 * words.cell_count();
        is_faster.then(|| {
            let allocate = || vec![0; 1 << 16].try_into().expect("the length is that of `PairCounts`");
            let pair_counts = SPARE_COUNTS.try_with(Cell::take).ok().flatten().unwrap_or_else(allocate);
            Self { words, row_length, pair_counts, pair_total: 0 }
        })
    }

    /// Counts the first `length` words of a block. They are all in `table` after [`finish`](Self::finish).
    pub fn count(&mut self, symbols: &[u8], length: usize, prefetcher: Prefetcher, table: &mut [u64]) {
        let pair_count = length / 2;
        if self.pair_total + pair_count > usize::from(u16::MAX) {
            self.flush(table);
        }
        self.pair_total += pair_count;
        // The indices are stored in the unused counters.
        let indices = &mut self.pair_counts[MAX_CELL_COUNT..][..pair_count.next_multiple_of(32)];
        dispatch_simd!(simd => write_indices(simd, self.words, self.row_length as u16, symbols, indices));
        increment_counts(&mut self.pair_counts, pair_count, prefetcher);
        if length % 2 == 1 {
            let last_word = symbols[length - 1..][..=self.words.depth].iter();
            table[last_word.fold(0, |word, &symbol| word * self.words.symbols + usize::from(symbol))] += 1;
        }
    }

    pub fn finish(mut self, table: &mut [u64]) {
        self.flush(table);
        // During the destruction of a thread, the counters are freed instead.
        _ = SPARE_COUNTS.try_with(|spare| spare.set(Some(self.pair_counts)));
    }

    /// Adds the words of all pairs to `table`, and zeroes the counters.
    fn flush(&mut self, table: &mut [u64]) {
        let (WordSpace { symbols, states, .. }, row_length) = (self.words, self.row_length / VECTOR_LENGTH);
        for offset in 0..row_length {
            let mut sums = [[[0; VECTOR_LENGTH]; MAX_SYMBOLS]; 2];
            let counts = &mut *self.pair_counts;
            dispatch_simd!(simd => take_marginals(simd, counts, (symbols, row_length, offset), &mut sums));
            let ([by_first, by_last], start) = (&sums, offset * VECTOR_LENGTH);
            for (row, counts) in table.chunks_mut(states).zip(by_first) {
                row[start..].iter_mut().zip(counts).for_each(|(total, &count)| *total += u64::from(count));
            }
            for (row, lane) in table[start * symbols..].chunks_mut(symbols).zip(0..VECTOR_LENGTH) {
                row.iter_mut().zip(by_last).for_each(|(total, counts)| *total += u64::from(counts[lane]));
            }
        }
        self.pair_total = 0;
    }
}

/// Moves vector `offset` of the `row_length` for each first and last symbol into the sums by first and by last symbol.
#[inline(always)]
fn take_marginals<S: Simd>(
    simd: S,
    counts: &mut PairCounts,
    (symbols, row_length, offset): (usize, usize, usize),
    [by_first, by_last]: &mut [[[u16; VECTOR_LENGTH]; MAX_SYMBOLS]; 2],
) {
    let (vectors, mut index) = (counts.as_chunks_mut::<VECTOR_LENGTH>().0, offset);
    for by_first in &mut by_first[..symbols] {
        let mut sum = u16x16::splat(simd, 0);
        for by_last in &mut by_last[..symbols] {
            let counts = u16x16::load_array(simd, std::mem::take(&mut vectors[index % vectors.len()]));
            (u16x16::load_array_ref(simd, by_last) + counts).store_array(by_last);
            (sum, index) = (sum + counts, index + row_length);
        }
        sum.store_array(by_first);
    }
}

/// Writes the table index of the pair that starts at each even position of `symbols`.
#[inline(always)]
fn write_indices<S: Simd>(simd: S, words: WordSpace, row_length: u16, symbols: &[u8], indices: &mut [u16]) {
    let (radix, depth) = (words.symbols as u16, words.depth);
    let get_chunks = |offset: usize| symbols[offset..].as_chunks::<64>().0;
    let (indices, first_weight) = (indices.as_chunks_mut::<32>().0, radix * row_length);
    let parts = get_chunks(0).iter().zip(get_chunks(depth)).zip(get_chunks(depth + 1));
    for (indices, ((first, shared), last)) in indices.iter_mut().zip(parts) {
        let row_start =
            load_even_symbols(simd, first) * first_weight + load_even_symbols(simd, last) * row_length;
        (row_start + load_even_symbols(simd, shared)).store_array(indices);
    }
    let mut weight = 1;
    for offset in (1..depth).rev() {
        weight *= radix;
        for (indices, shared) in indices.iter_mut().zip(get_chunks(offset)) {
            (u16x32::load_array_ref(simd, indices) + load_even_symbols(simd, shared) * weight)
                .store_array(indices);
        }
    }
}

#[inline(always)]
fn load_even_symbols<S: Simd>(simd: S, symbols: &[u8; 64]) -> u16x32<S> {
    u8x64::load_array_ref(simd, symbols).bitcast::<u16x32<S>>() & 0xFF
}

/// Increments the counter of each of the `index_count` indices that follow the table. Four parts of them are
/// interleaved, so that a run of equal indices does not wait on a single counter.
fn increment_counts(counts: &mut PairCounts, index_count: usize, mut prefetcher: Prefetcher) {
    let (index_count, part_length) = (index_count.min(BLOCK / 2), index_count.min(BLOCK / 2) / 16 * 4);
    for group in 0..part_length / 4 {
        prefetcher.advance();
        for step in 0..16 {
            let index = counts[MAX_CELL_COUNT + step % 4 * part_length + 4 * group + step / 4];
            counts[usize::from(index)] += 1;
        }
    }
    for position in 4 * part_length..index_count {
        counts[usize::from(counts[MAX_CELL_COUNT + position])] += 1;
    }
}
