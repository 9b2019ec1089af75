//! Symbols to words, and words to counts.
//!
//! A word is a state and the symbol that follows it, read as a number with the oldest symbol most
//! significant. That number is the word's index in the row-major matrix of counts.

pub(crate) mod bit_planes;
pub(crate) mod counts;
pub(crate) mod smoothing;
pub(crate) mod word_pairs;

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64, u32x16};

use crate::counting::bit_planes::BitPlaneCounter;
use crate::counting::word_pairs::WordPairCounter;
use crate::error::{Error, Result, require};
use crate::limits::{MAX_CELLS, MAX_SYMBOLS};
use crate::parallel;
use crate::partition::quantiser::{LANES, Quantiser};
use crate::prefetch::{Pass, Prefetcher};
use crate::sample::Sample;
use crate::simd::{Aligned, dispatch_simd};

/// The number of samples in one block, whose symbols and words fit in the L1 cache.
pub(crate) const BLOCK: usize = 2048;
/// The number of words encoded in one batch.
const BATCH_LENGTH: usize = 512;
/// Adjacent words increment different copies of a small table, which avoids a store-to-load dependency on one
/// counter in a run of equal words.
const TABLE_COPY_COUNT: usize = 4;
const MAX_COPIED_CELLS: usize = 512;

/// A sequence of symbols: either samples with their quantiser, or a slice of symbols.
pub(crate) trait SymbolSource: Sync {
    fn len(&self) -> usize;
    /// Writes the symbols of `range`. Entries up to the next multiple of [`LANES`] may be overwritten. Returns
    /// the prefetcher for counting them.
    fn write(&self, range: Range<usize>, symbols: &mut [u8]) -> Prefetcher;
}

impl<T: Sample> SymbolSource for (&[T], &Quantiser<T>) {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn write(&self, range: Range<usize>, symbols: &mut [u8]) -> Prefetcher {
        let samples = &self.0[range];
        self.1.write_symbols(samples, symbols);
        Prefetcher::new(samples, Pass::Count)
    }
}

impl SymbolSource for &[u8] {
    fn len(&self) -> usize {
        <[u8]>::len(self)
    }

    fn write(&self, range: Range<usize>, symbols: &mut [u8]) -> Prefetcher {
        let sequence = &self[range];
        symbols[..sequence.len()].copy_from_slice(sequence);
        Prefetcher::new(sequence, Pass::Count)
    }
}

/// An alphabet and a depth whose matrix fits in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WordSpace {
    pub symbols: usize,
    pub depth: usize,
    pub states: usize,
}

impl WordSpace {
    pub fn new(symbols: usize, depth: usize) -> Result<Self> {
        require((2..=MAX_SYMBOLS).contains(&symbols), "symbols", symbols as f64, "2 to 256")?;
        let states = u32::try_from(depth).ok().and_then(|depth| symbols.checked_pow(depth));
        match states {
            Some(states) if states <= MAX_CELLS / symbols => Ok(Self { symbols, depth, states }),
            _ => Err(Error::TooLarge { symbols, depth, limit: MAX_CELLS }),
        }
    }

    pub fn cell_count(self) -> usize {
        self.states * self.symbols
    }

    /// The number of words in `source`.
    pub fn count_positions(self, source: &dyn SymbolSource) -> usize {
        source.len().saturating_sub(self.depth)
    }

    /// Returns the number of tables, one for each thread, to count `word_count` words into.
    pub fn choose_shard_count(self, word_count: usize) -> usize {
        parallel::get_thread_count(word_count).min(word_count / self.cell_count()).max(1)
    }

    /// How often each word occurs.
    pub fn count(self, source: &dyn SymbolSource) -> Vec<u64> {
        let word_count = self.count_positions(source);
        let shard_count = self.choose_shard_count(word_count);
        if shard_count == 1 {
            return self.count_range(source, 0..word_count);
        }
        let shard_length = word_count.div_ceil(shard_count);
        sum_tables(parallel::map(shard_count, word_count, |shard| {
            self.count_range(source, shard * shard_length..word_count.min((shard + 1) * shard_length))
        }))
    }

    /// Adds the word counts to `table`, in time proportional to the length of `source` for any size of table.
    pub fn count_into(self, source: &dyn SymbolSource, table: &mut [u64]) {
        let word_count = self.count_positions(source);
        if word_count >= TABLE_COPY_COUNT * self.cell_count() {
            add_counts(table, &self.count(source));
        } else {
            self.for_each_word(source, 0..word_count, 0, &mut |words| increment_counts(words, table));
        }
    }

    fn count_range(self, source: &dyn SymbolSource, range: Range<usize>) -> Vec<u64> {
        let cells = self.cell_count();
        if let Some(planes) = BitPlaneCounter::new(self).filter(|planes| range.len() >= planes.min_words) {
            let mut table = allocate_zeros(cells);
            self.for_each_block(source, range, &mut |symbols, length, prefetcher| {
                prefetcher.advance_by(length);
                planes.count(symbols, length, &mut table);
            });
            return table;
        }
        if let Some(mut pairs) = WordPairCounter::new(self, range.len()) {
            let mut table = allocate_zeros(cells);
            self.for_each_block(source, range, &mut |symbols, length, prefetcher| {
                pairs.count(symbols, length, prefetcher, &mut table)
            });
            pairs.finish(&mut table);
            return table;
        }
        let copies = if cells <= MAX_COPIED_CELLS && TABLE_COPY_COUNT * cells <= range.len() {
            TABLE_COPY_COUNT
        } else {
            1
        };
        let mut table = allocate_zeros(copies * cells);
        self.for_each_word(source, range, if copies > 1 { cells } else { 0 }, &mut |words| {
            increment_counts(words, &mut table)
        });
        let (sum, others) = table.split_at_mut(cells);
        others.chunks_exact(cells).for_each(|copy| add_counts(sum, copy));
        table.truncate(cells);
        table
    }

    /// Every word, in the order of occurrence.
    pub fn collect_words(self, source: &dyn SymbolSource) -> Vec<u32> {
        let mut all_words = Vec::with_capacity(self.count_positions(source));
        self.for_each_word(source, 0..self.count_positions(source), 0, &mut |words| {
            all_words.extend_from_slice(words)
        });
        all_words
    }

    /// Every word, in ascending order: a radix sort on two halves of its bits.
    pub fn collect_sorted_words(self, source: &dyn SymbolSource) -> Vec<u32> {
        let mut words = self.collect_words(source);
        let bits = self.cell_count().next_power_of_two().ilog2().div_ceil(2);
        let buckets = 1usize << bits;
        if words.len() < buckets / 8 {
            words.sort_unstable();
            return words;
        }
        let mut starts = vec![0u32; 2 * buckets];
        let (low, high) = starts.split_at_mut(buckets);
        for &word in &words {
            low[word as usize & (buckets - 1)] += 1;
            high[(word >> bits) as usize] += 1;
        }
        let mut scratch = vec![0; words.len()];
        for (starts, shift) in [(low, 0), (high, bits)] {
            let mut next = 0;
            for start in &mut *starts {
                next += std::mem::replace(start, next);
            }
            for &word in &words {
                let position = &mut starts[(word >> shift) as usize & (buckets - 1)];
                scratch[*position as usize] = word;
                *position += 1;
            }
            std::mem::swap(&mut words, &mut scratch);
        }
        words
    }

    /// Calls `sink` with batches of the words that start in `range`, each offset by `stride` times the index
    /// of its table copy.
    pub fn for_each_word(
        self,
        source: &dyn SymbolSource,
        range: Range<usize>,
        stride: usize,
        sink: &mut dyn FnMut(&[u32]),
    ) {
        let mut words = [0; BATCH_LENGTH];
        self.for_each_block(source, range, &mut |symbols, length, prefetcher| {
            for start in (0..length).step_by(BATCH_LENGTH) {
                let length = (length - start).min(BATCH_LENGTH);
                prefetcher.skip(start).advance_by(length);
                let padded = &mut words[..length.next_multiple_of(LANES)];
                dispatch_simd!(simd => self.encode(simd, &symbols[start..], stride, padded));
                sink(&words[..length]);
            }
        });
    }

    /// Calls `sink` with each block of symbols of the words that start in `range`, and the block's word
    /// count.
    fn for_each_block(
        self,
        source: &dyn SymbolSource,
        range: Range<usize>,
        sink: &mut dyn FnMut(&[u8], usize, Prefetcher),
    ) {
        let mut symbols = Aligned([0; BLOCK + LANES]);
        for start in range.clone().step_by(BLOCK - self.depth) {
            let length = (range.end - start).min(BLOCK - self.depth);
            let prefetcher = source.write(start..start + length + self.depth, &mut symbols.0);
            sink(&symbols.0, length, prefetcher);
        }
    }

    #[inline(always)]
    fn encode<S: Simd>(self, simd: S, symbols: &[u8], stride: usize, words: &mut [u32]) {
        let offsets = u32x16::from_fn(simd, |lane| (lane % TABLE_COPY_COUNT) as u32) * stride as u32;
        for (group, words) in words.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut quarters = [u32x16::splat(simd, 0); 4];
            for offset in 0..=self.depth {
                let (low, high) =
                    u8x64::from_slice(simd, &symbols[LANES * group + offset..][..LANES]).widen();
                let ((a, b), (c, d)) = (low.widen(), high.widen());
                for (quarter, symbols) in quarters.iter_mut().zip([a, b, c, d]) {
                    *quarter = *quarter * self.symbols as u32 + symbols;
                }
            }
            for (quarter, words) in quarters.into_iter().zip(words.as_chunks_mut::<16>().0) {
                (quarter + offsets).store_array(words);
            }
        }
    }
}

/// As `vec![0; length]`, whose zeroing allocator is slow for the small tables of short windows.
pub(crate) fn allocate_zeros<T: Clone + Default>(length: usize) -> Vec<T> {
    if length > 1 << 16 {
        return vec![T::default(); length];
    }
    let mut zeros = std::hint::black_box(Vec::with_capacity(length));
    zeros.resize(length, T::default());
    zeros
}

fn increment_counts(words: &[u32], table: &mut [u64]) {
    let (groups, remainder) = words.as_chunks::<8>();
    for group in groups {
        group.iter().for_each(|&word| table[word as usize] += 1);
    }
    remainder.iter().for_each(|&word| table[word as usize] += 1);
}

pub(crate) fn sum_tables(mut tables: Vec<Vec<u64>>) -> Vec<u64> {
    let mut sum = tables.pop().unwrap_or_default();
    tables.iter().for_each(|table| add_counts(&mut sum, table));
    sum
}

pub(crate) fn add_counts(sum: &mut [u64], counts: &[u64]) {
    sum.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}
