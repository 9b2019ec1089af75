//! Quantisation of samples to symbols.
//!
//! Samples are never normalised: the edges are converted to the samples' units instead. Both are then encoded
//! as 16-bit keys, of which a vector holds four times as many as doubles, and compared in a binary search
//! made of byte shuffles. The encoding is monotonic, so only a sample whose key equals an edge's key is
//! ambiguous, and that sample is compared exactly.

use std::marker::PhantomData;

use fearless_simd::{Level, dispatch, i16x8, i16x32, i32x16, mask16x32, prelude::*, u8x32};

use crate::counting::BLOCK;
use crate::prefetch::{Pass, Prefetcher};
use crate::sample::{Sample, load_f64x8, load_i16x32, to_f64};
use crate::simd::{Aligned, dispatch_simd};

/// Buffers of symbols have room for a multiple of this length.
pub(crate) const LANES: usize = 64;
/// The keys searched at a time: more would not fit in the registers of AVX2.
const CHUNK_LENGTH: usize = 32;
/// Samples encoded before their keys are searched. In one loop, the two dependency chains would be latency-bound.
const BATCH_LENGTH: usize = 1024;
/// The edges in one search of four steps. A shuffle picks among eight keys, which allows no fifth.
const GROUP_LENGTH: usize = 15;
/// The outermost edges get keys at most this far from zero, which leaves room for the samples beyond them.
const EDGE_KEY: f64 = 32_000.0;

/// For each step of a group's search, the key to exceed from each of eight positions; then, for each final
/// position, the key after that of the last step.
type SearchTable = [[i16; 8]; 5];

/// Turns a value into its key with one addition. For doubles around `1.5 * 2^20 * step`, the high 32 bits
/// count whole steps; for all others they are still in order, or negative.
#[derive(Clone, Copy, Debug, Default)]
struct KeyEncoder {
    bias: f64,
    /// The high bits that give the key 0.
    origin: i32,
}

impl KeyEncoder {
    fn from_edges(edges: &[f64]) -> Self {
        const EXPONENT: u64 = f64::INFINITY.to_bits();
        let halve = |edge: Option<&f64>| edge.map_or(0.0, |edge| edge.clamp(f64::MIN, f64::MAX) / 2.0);
        let (low, high) = (halve(edges.first()), halve(edges.last()));
        let min_step = ((high - low) * (1.0 / EDGE_KEY)).max((low + high).abs() * f64::EPSILON);
        let step = 2.0 * f64::from_bits(min_step.clamp(f64::MIN_POSITIVE, 1e270).to_bits() & EXPONENT);
        let zero = f64::from(3 << 19) * step;
        Self { bias: zero - (low + high), origin: (zero.to_bits() >> 32) as i32 }
    }

    /// Returns a key above `i16::MIN`.
    fn encode_key(self, value: f64) -> i16 {
        let high_bits = ((value + self.bias).to_bits() >> 32) as i32;
        high_bits.saturating_sub(self.origin).clamp(-0x7FFF, 0x7FFF) as i16
    }

    /// As `encode_key` for the first 16 `samples`, before the saturation to `i16`.
    #[inline(always)]
    fn encode_wide_keys<S: Simd, T: Sample>(self, simd: S, samples: &[T]) -> i32x16<S> {
        let first: i32x16<S> = (load_f64x8(simd, samples) + self.bias).bitcast();
        let second: i32x16<S> = (load_f64x8(simd, &samples[8..]) + self.bias).bitcast();
        first.unzip_high(second).max(self.origin - 0x7FFF) - self.origin
    }

    /// Writes the key of each of `samples`.
    #[inline(always)]
    fn write_keys<S: Simd, T: Sample>(
        self,
        simd: S,
        samples: &[T],
        mut prefetcher: Prefetcher,
        keys: &mut [i16],
    ) {
        let Some(last) = samples.len().checked_sub(32) else { return self.write_few_keys(samples, keys) };
        let keys = &mut keys[..samples.len()];
        let chunks = samples.as_chunks::<32>().0.iter().zip(keys.as_chunks_mut().0);
        for (chunk, keys) in chunks {
            prefetcher.advance();
            self.encode_chunk(simd, chunk).store_array(keys);
        }
        // The last chunk overlaps the one before it.
        if !samples.len().is_multiple_of(32) {
            self.encode_chunk(simd, &samples[last..]).store_slice(&mut keys[last..]);
        }
    }

    #[inline(always)]
    fn encode_chunk<S: Simd, T: Sample>(self, simd: S, chunk: &[T]) -> i16x32<S> {
        if T::FITS_I16 {
            return load_i16x32(simd, chunk);
        }
        self.encode_wide_keys(simd, chunk).saturating_narrow(self.encode_wide_keys(simd, &chunk[16..]))
    }

    #[inline(never)]
    fn write_few_keys<T: Sample>(self, samples: &[T], keys: &mut [i16]) {
        for (key, &sample) in keys.iter_mut().zip(samples) {
            *key = if T::FITS_I16 { sample.as_() } else { self.encode_key(to_f64(sample)) };
        }
    }
}

/// Ascending edges in the units of samples of type `T`. A sample's symbol is the number of edges at or
/// below it.
#[derive(Clone, Debug)]
pub(crate) struct Quantiser<T> {
    /// Left empty where keys are exact.
    edges: Vec<f64>,
    search_tables: Vec<SearchTable>,
    /// The symbol less the number of keys in `search_tables` that the sample's key exceeds, modulo 256.
    base_symbol: u8,
    encoder: KeyEncoder,
    samples: PhantomData<T>,
}

impl<T: Sample> Quantiser<T> {
    pub fn new(edges: impl ExactSizeIterator<Item = f64>) -> Self {
        let mut keys = [i16::MAX; 17 * GROUP_LENGTH];
        let key_count = edges.len().next_multiple_of(GROUP_LENGTH);
        let (mut base_symbol, mut encoder, mut exact_edges) = (0, KeyEncoder::default(), Vec::new());
        if T::FITS_I16 {
            for (key, edge) in keys.iter_mut().zip(edges) {
                let edge = edge.clamp(-32_768.0, 32_768.0);
                let highest_below = edge as i32 - i32::from(f64::from(edge as i32) >= edge);
                // An edge below every sample is counted in `base_symbol` instead.
                *key = highest_below as i16;
                base_symbol += u8::from(highest_below < i16::MIN.into());
            }
            if base_symbol > 0 {
                keys.rotate_left(base_symbol.into());
            }
        } else {
            exact_edges.extend(edges);
            encoder = KeyEncoder::from_edges(&exact_edges);
            // The padding is below every sample's key, so that it never ties.
            let (padding, keys) = keys.split_at_mut(key_count - exact_edges.len());
            padding.fill(i16::MIN);
            base_symbol = (padding.len() as u8).wrapping_neg();
            keys.iter_mut().zip(&exact_edges).for_each(|(key, &edge)| *key = encoder.encode_key(edge));
        }
        let search_tables = create_search_tables(&keys[..key_count]);
        Self { edges: exact_edges, search_tables, base_symbol, encoder, samples: PhantomData }
    }

    pub fn symbolise(&self, samples: &[T]) -> Vec<u8> {
        let mut symbols = vec![0; samples.len().next_multiple_of(LANES)];
        for (samples, symbols) in samples.chunks(BLOCK).zip(symbols.chunks_mut(BLOCK)) {
            self.write_symbols(samples, symbols);
        }
        symbols.truncate(samples.len());
        symbols
    }

    /// Symbolises finite samples into `symbols`, which has room for a multiple of [`LANES`].
    pub fn write_symbols(&self, samples: &[T], symbols: &mut [u8]) {
        let mut prefetchers = [Pass::Keys, Pass::Search].map(|pass| Prefetcher::new(samples, pass));
        let mut keys = Aligned([i16::MAX; BATCH_LENGTH]);
        for (samples, symbols) in samples.chunks(BATCH_LENGTH).zip(symbols.chunks_mut(BATCH_LENGTH)) {
            let [encoding, searching] = prefetchers;
            prefetchers = prefetchers.map(|prefetcher| prefetcher.skip(BATCH_LENGTH));
            dispatch_simd!(simd => self.encoder.write_keys(simd, samples, encoding, &mut keys.0));
            let keys = &keys.0[..samples.len().next_multiple_of(CHUNK_LENGTH)];
            let search = KeySearch { tables: &self.search_tables, keys, prefetcher: searching };
            symbols[..keys.len()].fill(self.base_symbol);
            if T::FITS_I16 {
                search.add_exact_counts(symbols);
                continue;
            }
            let mut tied_chunks = search.add_rounded_counts(symbols);
            while tied_chunks != 0 {
                let start = CHUNK_LENGTH * tied_chunks.trailing_zeros() as usize;
                self.resolve_ties(&samples[start..], &mut symbols[start..][..CHUNK_LENGTH]);
                tied_chunks &= tied_chunks - 1;
            }
        }
    }

    /// Raises each of `symbols` past the edges that its sample reaches.
    fn resolve_ties(&self, samples: &[T], symbols: &mut [u8]) {
        for (symbol, &sample) in symbols.iter_mut().zip(samples) {
            while self.edges.get(usize::from(*symbol)).is_some_and(|&edge| edge <= to_f64(sample)) {
                *symbol += 1;
            }
        }
    }
}

fn create_search_tables(keys: &[i16]) -> Vec<SearchTable> {
    let create_table = |keys: &[i16; GROUP_LENGTH]| {
        let step =
            |stride: usize| std::array::from_fn(|index| keys[(2 * index) & !(2 * stride - 1) | (stride - 1)]);
        let next = std::array::from_fn(|index| keys[(2 * index + 1).min(GROUP_LENGTH - 1)]);
        [step(8), step(4), step(2), step(1), next]
    };
    keys.as_chunks().0.iter().map(create_table).collect()
}

/// The search for one batch of keys. Not generic, so that it is compiled once for all sample types.
#[derive(Clone, Copy)]
struct KeySearch<'a> {
    tables: &'a [SearchTable],
    keys: &'a [i16],
    prefetcher: Prefetcher,
}

impl KeySearch<'_> {
    fn add_exact_counts(self, symbols: &mut [u8]) {
        dispatch!(Level::new(), simd => self.add_counts::<_, false>(simd, symbols));
    }

    fn add_rounded_counts(self, symbols: &mut [u8]) -> u32 {
        dispatch!(Level::new(), simd => self.add_counts::<_, true>(simd, symbols))
    }

    /// Adds to each of `symbols` the number of keys in the tables that its key exceeds. Under `FIND_TIES`, returns
    /// a bit for each chunk in which a key equals one in the tables.
    #[inline(always)]
    fn add_counts<S: Simd, const FIND_TIES: bool>(self, simd: S, symbols: &mut [u8]) -> u32 {
        let mut tied_chunks = 0;
        for &table in self.tables {
            let mut prefetcher = self.prefetcher;
            let chunks = self.keys.as_chunks::<CHUNK_LENGTH>().0.iter().zip(symbols.as_chunks_mut().0);
            for (index, (keys, symbols)) in chunks.enumerate() {
                prefetcher.advance();
                let (counts, ties) = search_group(simd, &table, i16x32::load_array_ref(simd, keys));
                let (low, high) = counts.split();
                (u8x32::load_array_ref(simd, symbols) + low.narrow(high).cast_unsigned())
                    .store_array(symbols);
                if FIND_TIES && ties.any_true() {
                    std::hint::cold_path();
                    tied_chunks |= 1 << index;
                }
            }
        }
        tied_chunks
    }
}

/// How many of a group's keys each key exceeds, in the low byte of its lane, and which keys equal one.
#[inline(always)]
fn search_group<S: Simd>(simd: S, table: &SearchTable, keys: i16x32<S>) -> (i16x32<S>, mask16x32<S>) {
    // A lane holds the shuffle indices of its position's two bytes, so its low byte is twice the position.
    let mut position = i16x32::splat(simd, 0x0100);
    position += keys.simd_gt(look_up(simd, &table[0], position)).to_vector() & 0x0808;
    position += keys.simd_gt(look_up(simd, &table[1], position)).to_vector() & 0x0404;
    position += keys.simd_gt(look_up(simd, &table[2], position)).to_vector() & 0x0202;
    let (edge, next_edge) = (look_up(simd, &table[3], position), look_up(simd, &table[4], position));
    (position - keys.simd_gt(edge).to_vector(), keys.simd_eq(edge) | keys.simd_eq(next_edge))
}

#[inline(always)]
fn look_up<S: Simd>(simd: S, keys: &[i16; 8], position: i16x32<S>) -> i16x32<S> {
    i16x32::block_splat(i16x8::load_array_ref(simd, keys)).swizzle_dyn_within_blocks(position.to_bytes())
}
