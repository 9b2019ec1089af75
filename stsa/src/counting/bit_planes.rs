//! Counting the words of a small machine with bit operations.
//!
//! A word is split into two halves, each with at most 16 values. For every value of each half, a bit plane
//! has one bit per word, set if the word has that value. A word's count is then the population count of the
//! AND of two planes, which takes three instructions for 512 words.

use fearless_simd::{prelude::*, u8x64, u16x32, u64x8};

use crate::counting::{BLOCK, WordSpace};
use crate::simd::dispatch_simd;

const MAX_VALUES: usize = 16;
/// The words in one vector of a plane.
const GROUP_LENGTH: usize = 512;
const GROUP_COUNT: usize = BLOCK / GROUP_LENGTH;
/// A count fits in this many bits, so several share a lane while the lanes are summed.
const FIELD_BITS: u32 = BLOCK.ilog2() + 1;
const FIELDS_PER_LANE: usize = (u64::BITS / FIELD_BITS) as usize;

type Plane<S> = [u64x8<S>; GROUP_COUNT];

/// For one group, the planes of the four values of a low base-4 digit, and then of a high one.
type Digits<S> = [u64x8<S>; 8];

/// One half of a word: its offset in the word, its length in symbols and its number of values.
#[derive(Clone, Copy)]
struct HalfWord {
    start: usize,
    length: usize,
    value_count: usize,
}

/// The counter for one shape of machine.
#[derive(Clone, Copy)]
pub(crate) struct BitPlaneCounter {
    symbols: u16,
    halves: [HalfWord; 2],
    /// The cost of a block is fixed, so scalar counting is faster below this many words.
    pub min_words: usize,
}

impl BitPlaneCounter {
    /// Returns `None` at depth 0, or when the table is too large for bit planes to be faster than scalar
    /// counting.
    pub fn new(words: WordSpace) -> Option<Self> {
        let half = |start, length| HalfWord { start, length, value_count: words.symbols.pow(length as u32) };
        let first = words.depth.div_ceil(2);
        let halves = [half(0, first), half(first, words.depth + 1 - first)];
        let min_words = 128 + words.cell_count() * get_break_even_words_per_cell();
        (words.depth > 0 && halves[1].value_count <= MAX_VALUES && min_words < BLOCK - words.depth)
            .then_some(Self { symbols: words.symbols as u16, halves, min_words })
    }

    /// Adds the first `length` words of a block to `table`. `symbols` extends past a whole block, with
    /// symbols of the alphabet.
    pub fn count(&self, symbols: &[u8], length: usize, table: &mut [u64]) {
        dispatch_simd!(simd => self.count_block(simd, symbols, length, table));
    }

    #[inline(always)]
    fn count_block<S: Simd>(&self, simd: S, symbols: &[u8], length: usize, table: &mut [u64]) {
        let [first, second] = self.halves;
        let first_digits = self.encode_digits(simd, first, symbols, length);
        let second_digits = self.encode_digits(simd, second, symbols, BLOCK);
        for column in (0..second.value_count).step_by(FIELDS_PER_LANE) {
            let mut second_planes = [[u64x8::splat(simd, 0); GROUP_COUNT]; FIELDS_PER_LANE];
            for (value, plane) in (column..).zip(&mut second_planes) {
                *plane = get_value_plane(&second_digits, value);
            }
            for (value, row) in table.chunks_exact_mut(second.value_count).take(first.value_count).enumerate()
            {
                let plane = get_value_plane(&first_digits, value);
                let mut packed = u64x8::splat(simd, 0);
                for other in second_planes.iter().rev() {
                    let [a, b, c, d] =
                        [plane[0] & other[0], plane[1] & other[1], plane[2] & other[2], plane[3] & other[3]];
                    packed = (packed << FIELD_BITS)
                        + (a.count_ones() + b.count_ones())
                        + (c.count_ones() + d.count_ones());
                }
                let packed = packed.reduce_sum();
                for field in 0..FIELDS_PER_LANE {
                    if let Some(count) = row.get_mut(column + field) {
                        *count += packed >> (field as u32 * FIELD_BITS) & ((1 << FIELD_BITS) - 1);
                    }
                }
            }
        }
    }

    /// The digits of one half of the first `length` words.
    #[inline(always)]
    fn encode_digits<S: Simd>(
        &self,
        simd: S,
        half: HalfWord,
        symbols: &[u8],
        length: usize,
    ) -> [Digits<S>; GROUP_COUNT] {
        [
            self.encode_group_digits(simd, half, symbols, length, 0),
            self.encode_group_digits(simd, half, symbols, length, GROUP_LENGTH),
            self.encode_group_digits(simd, half, symbols, length, 2 * GROUP_LENGTH),
            self.encode_group_digits(simd, half, symbols, length, 3 * GROUP_LENGTH),
        ]
    }

    /// Not inlined: eight copies of the transposition for each SIMD level are slow to compile.
    #[inline(never)]
    fn encode_group_digits<S: Simd>(
        &self,
        simd: S,
        half: HalfWord,
        symbols: &[u8],
        length: usize,
        start: usize,
    ) -> Digits<S> {
        simd.vectorize(
            #[inline(always)]
            || {
                let symbols = &symbols[start + half.start..];
                let mut values = load_group(simd, symbols);
                for offset in 1..half.length {
                    for (value, next) in values.iter_mut().zip(load_group(simd, &symbols[offset..])) {
                        *value = *value * self.symbols + next;
                    }
                }
                let [a, b, c, d] = transpose(values);
                let valid_mask = create_prefix_mask(simd, length.saturating_sub(start).min(GROUP_LENGTH));
                let (with_d, without_d) = (d & valid_mask, !d & valid_mask);
                [!a & !b, a & !b, !a & b, a & b, !c & without_d, c & without_d, !c & with_d, c & with_d]
            },
        )
    }
}

#[inline(always)]
fn get_value_plane<S: Simd>([a, b, c, d]: &[Digits<S>; GROUP_COUNT], value: usize) -> Plane<S> {
    let (low, high) = (value % 4, 4 + value / 4 % 4);
    [a[low] & a[high], b[low] & b[high], c[low] & c[high], d[low] & d[high]]
}

/// Returns the number of words that scalar counting handles in the time that bit planes take for one cell.
fn get_break_even_words_per_cell() -> usize {
    // AVX-512 counts a vector's bits in one instruction; narrower sets need several for each part.
    #[cfg(target_arch = "x86_64")]
    if crate::simd::detect_level().as_avx512().is_some() {
        return 4;
    }
    56
}

/// A group of symbols, two to a lane: values stay below 16, so none carries into its neighbour.
#[inline(always)]
fn load_group<S: Simd>(simd: S, symbols: &[u8]) -> [u16x32<S>; 8] {
    let mut values = [u16x32::splat(simd, 0); 8];
    for (value, vector) in values.iter_mut().zip(symbols[..GROUP_LENGTH].as_chunks().0) {
        *value = u8x64::load_array_ref(simd, vector).bitcast();
    }
    values
}

/// The four bit planes of eight vectors of values below 16. Vector `v` goes to bit `v` of every byte.
#[inline(always)]
fn transpose<S: Simd>(values: [u16x32<S>; 8]) -> [u64x8<S>; 4] {
    let mut bits = [values[0].bitcast::<u64x8<S>>(); 4];
    for vector in 0..4 {
        bits[vector] = (values[vector] | values[vector + 4] << 4).bitcast();
    }
    const PAIRS: u64 = 0x3333_3333_3333_3333;
    const BITS: u64 = 0x5555_5555_5555_5555;
    for (a, b, shift, mask) in [(0, 2, 2, PAIRS), (1, 3, 2, PAIRS), (0, 1, 1, BITS), (2, 3, 1, BITS)] {
        let swapped = (bits[a] >> shift ^ bits[b]) & mask;
        bits[a] ^= swapped << shift;
        bits[b] ^= swapped;
    }
    bits
}

/// The plane of the first `count` words of a group.
#[inline(always)]
fn create_prefix_mask<S: Simd>(simd: S, count: usize) -> u64x8<S> {
    let [short_mask, long_mask] = [count / 64, count / 64 + 1].map(|vectors| ((1u32 << vectors) - 1) as u8);
    let is_in_prefix = u8x64::from_fn(simd, |lane| lane as u8).simd_lt((count % 64) as u8);
    is_in_prefix.select(u8x64::splat(simd, long_mask), u8x64::splat(simd, short_mask)).bitcast()
}
