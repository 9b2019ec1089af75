//! SIMD parser for decimal numbers: one cell per lane, eight bytes at a time.
//!
//! A general float parser spends most of its time on mispredicted branches at the end of each number. Here the
//! lengths are known, and no branch depends on a cell's content.

use fearless_simd::{Level, dispatch, f64x8, i16x32, mask64x8, prelude::*, u8x64, u16x32, u64x8};

const ONES: u64 = 0x0101_0101_0101_0101;
/// The number of cells parsed in one call.
pub(super) const CHUNK_SIZE: usize = 64;
/// The maximum length of a cell, in 8-byte words.
const MAX_WORD_COUNT: usize = 3;
/// Integers below this bound are exact in `f64`.
const MAX_EXACT_INTEGER: f64 = 9e15;
/// The largest power of ten that is exact in `f64`.
const MAX_EXACT_POWER: f64 = 1e22;

/// Up to [`CHUNK_SIZE`] cells of a column.
#[derive(Clone, Copy)]
pub(super) struct CellChunk<'a> {
    pub text: &'a [u8],
    /// At intervals of `stride`: a cell's start offset, then the offset `terminator_length` bytes past its end.
    pub offsets: &'a [u32],
    pub count: usize,
    pub stride: u32,
    pub terminator_length: u32,
    /// For each cell, a power of ten to divide by; if negative, one to multiply by.
    pub scales: Option<&'a [f64; CHUNK_SIZE]>,
}

impl CellChunk<'_> {
    #[inline(always)]
    pub fn spans(&self) -> impl Iterator<Item = (usize, usize)> {
        let span = |cell: usize| {
            let index = cell * self.stride as usize;
            let (next, start) = (self.offsets[index + 1], self.offsets[index]);
            (start as usize, (next - self.terminator_length) as usize)
        };
        (0..self.count.min(CHUNK_SIZE)).map(span)
    }

    /// Whether either of the first two cells has quotes or an exponent.
    #[inline(always)]
    pub fn needs_trimming(&self) -> bool {
        let mut first = self.spans().take(2).map(|(start, end)| &self.text[start..end]);
        first.any(|cell| cell.starts_with(b"\"") || parse_exponent(cell).0 > 0)
    }
}

/// Parses cells of up to 24 bytes: an optional sign, then digits with at most one decimal `mark`.
#[derive(Clone)]
pub(super) struct DecimalParser {
    mark: u8,
    /// The length of the longest cell so far, in 8-byte words.
    word_count: usize,
}

impl DecimalParser {
    pub fn new(mark: u8) -> Self {
        Self { mark, word_count: 1 }
    }

    /// Stores each cell's correctly rounded value, or NaN if it needs the scalar parser.
    /// Returns whether any lane of `values` is NaN.
    pub fn parse_chunk(&mut self, level: Level, cells: CellChunk, values: &mut [f64; CHUNK_SIZE]) -> bool {
        loop {
            let (max_length, has_rejected) = match self.word_count {
                1 => dispatch!(level, simd => parse_words::<_, 1>(simd, cells, self.mark, values)),
                2 => dispatch!(level, simd => parse_words::<_, 2>(simd, cells, self.mark, values)),
                _ => {
                    dispatch!(level, simd => parse_words::<_, MAX_WORD_COUNT>(simd, cells, self.mark, values))
                }
            };
            if max_length <= 8 * self.word_count || self.word_count == MAX_WORD_COUNT {
                return has_rejected;
            }
            self.word_count = max_length.div_ceil(8).min(MAX_WORD_COUNT);
        }
    }
}

/// Parses cells of up to `WORD_COUNT` words. Returns the maximum cell length, and whether any value is NaN.
#[inline(always)]
fn parse_words<S: Simd, const WORD_COUNT: usize>(
    simd: S,
    cells: CellChunk,
    mark: u8,
    values: &mut [f64; CHUNK_SIZE],
) -> (usize, bool) {
    // Words are right-aligned to the cell's end. If they would start before the text, they stay zero and are invalid.
    let (mut words, mut lengths) = ([[0; CHUNK_SIZE]; WORD_COUNT], [0; CHUNK_SIZE]);
    for (cell, (start, end)) in cells.spans().enumerate() {
        lengths[cell] = (end - start) as u64;
        let from = end.wrapping_sub(8 * WORD_COUNT) as u32;
        if let Some(window) = cells.text.get(from as usize..(from as usize).saturating_add(8 * WORD_COUNT)) {
            for (word, bytes) in words.iter_mut().zip(window.as_chunks().0) {
                word[cell] = u64::from_le_bytes(*bytes);
            }
        }
    }
    let (one, nan) = (f64x8::splat(simd, 1.0), f64x8::splat(simd, f64::NAN));
    let (mut max_length, mut all_valid) = (u64x8::splat(simd, 0), mask64x8::splat(simd, true));
    for first in (0..CHUNK_SIZE).step_by(8) {
        let length = u64x8::from_slice(simd, &lengths[first..first + 8]);
        max_length = max_length.max(length);
        let word = |index: usize| u64x8::from_slice(simd, &words[index][first..first + 8]);
        let mut number = PartialNumber::parse_word(word(0), length, WORD_COUNT - 1, mark);
        for index in 1..WORD_COUNT {
            number.append(
                PartialNumber::parse_word(word(index), length, WORD_COUNT - 1 - index, mark),
                WORD_COUNT == MAX_WORD_COUNT,
            );
        }
        let mut divisor = number.has_mark.select(number.power, one);
        let mut is_valid = number.has_digit & !number.is_invalid & length.simd_le(8 * WORD_COUNT as u64);
        if let Some(scales) = cells.scales {
            let scale = f64x8::from_slice(simd, &scales[first..first + 8]);
            is_valid &= divisor.simd_le(MAX_EXACT_POWER);
            divisor = scale.simd_lt(0.0).select(divisor / -scale, divisor * scale);
        }
        is_valid &= divisor.simd_ge(1.0) & divisor.simd_le(MAX_EXACT_POWER);
        // Both operands are exact, so the quotient is correctly rounded (Clinger's fast path).
        let mut magnitude = number.mantissa / divisor;
        if WORD_COUNT == MAX_WORD_COUNT {
            // Add the rounding error back, and reject a result too close to a tie to round with certainty.
            let correction =
                ((-magnitude).mul_add_precise(divisor, number.mantissa) + number.rounding_error) / divisor;
            let upper_bound = magnitude + correction * (1.0 + 1e-9);
            magnitude += correction * (1.0 - 1e-9);
            is_valid &= magnitude.simd_eq(upper_bound);
        } else {
            is_valid &= number.mantissa.simd_lt(MAX_EXACT_INTEGER);
        }
        all_valid &= is_valid;
        is_valid
            .select(number.is_negative.select(-magnitude, magnitude), nan)
            .store_slice(&mut values[first..first + 8]);
    }
    (max_length.reduce_max() as usize, all_valid.any_false())
}

/// The parsed content of consecutive words, for eight cells.
struct PartialNumber<S: Simd> {
    mantissa: f64x8<S>,
    /// The rounding error of `mantissa`.
    rounding_error: f64x8<S>,
    /// Ten to the power of the number of fractional digits.
    power: f64x8<S>,
    has_mark: mask64x8<S>,
    has_digit: mask64x8<S>,
    is_negative: mask64x8<S>,
    is_invalid: mask64x8<S>,
}

impl<S: Simd> PartialNumber<S> {
    /// Parses one `word` of cells of `length` bytes. `words_after` more words follow it in each cell.
    #[inline(always)]
    fn parse_word(word: u64x8<S>, length: u64x8<S>, words_after: usize, mark: u8) -> Self {
        let simd = word.simd;
        let splat_bytes = |word: u64| u64x8::splat(simd, word).bitcast::<u8x64<S>>();
        let lowest_byte = u8x64::from_slice(simd, &const { build_broadcast_shuffle() });
        let length = length.bitcast::<u8x64<S>>().swizzle_dyn_within_blocks(lowest_byte);
        let from_end = splat_bytes(0x0102_0304_0506_0708 + ONES * 8 * words_after as u64);
        let (bytes, zero, ones) = (word.bitcast::<u8x64<S>>(), splat_bytes(0), splat_bytes(ONES));

        let (is_inside, is_first) = (from_end.simd_le(length), from_end.simd_eq(length));
        let (is_minus, is_mark) = (is_first & bytes.simd_eq(b'-'), is_inside & bytes.simd_eq(mark));
        let is_digit = is_inside & !(is_minus | is_mark | (is_first & bytes.simd_eq(b'+')));
        let digits = is_digit.select(bytes - b'0', zero);
        let marks: u64x8<S> = is_mark.select(ones, zero).bitcast();
        let has_mark = marks.simd_ne(0);
        // Shift the digits before the decimal mark by one byte, which removes the mark.
        let integer_mask = has_mark.select(marks - 1, marks);
        let packed: u64x8<S> = digits.bitcast();
        let non_digits = digits.saturating_sub(splat_bytes(9 * ONES)).bitcast::<u64x8<S>>();
        Self {
            mantissa: combine_digits(((packed & integer_mask) << 8) | (packed & !integer_mask)),
            rounding_error: f64x8::splat(simd, 0.0),
            power: combine_digits(marks),
            has_mark,
            has_digit: is_digit.select(ones, zero).bitcast::<u64x8<S>>().simd_ne(0),
            is_negative: is_minus.select(ones, zero).bitcast::<u64x8<S>>().simd_ne(0),
            is_invalid: (non_digits | (marks & integer_mask)).simd_ne(0),
        }
    }

    #[inline(always)]
    fn append(&mut self, next: Self, tracks_rounding: bool) {
        let simd = self.mantissa.simd;
        let weight = next.has_mark.select(f64x8::splat(simd, 1e7), f64x8::splat(simd, 1e8));
        let shifted = self.mantissa * weight;
        let sum = shifted + next.mantissa;
        if tracks_rounding {
            self.rounding_error =
                self.mantissa.mul_add_precise(weight, -shifted) + (shifted - sum + next.mantissa);
        }
        self.is_invalid |=
            next.is_invalid | (self.has_mark & next.has_mark) | self.mantissa.simd_ge(MAX_EXACT_INTEGER);
        self.mantissa = sum;
        self.power = next.has_mark.select(next.power, self.power * 1e8);
        self.has_mark |= next.has_mark;
        self.has_digit |= next.has_digit;
        self.is_negative |= next.is_negative;
    }
}

/// Returns the shuffle that broadcasts the lowest byte of each 64-bit lane, within 16-byte blocks.
const fn build_broadcast_shuffle() -> [u8; 64] {
    let (mut indices, mut byte) = ([0; 64], 0);
    while byte < 64 {
        indices[byte] = byte as u8 & 8;
        byte += 1;
    }
    indices
}

/// Converts eight decimal digits per lane, the most significant in the lowest byte, to a number.
#[inline(always)]
fn combine_digits<S: Simd>(words: u64x8<S>) -> f64x8<S> {
    const TWO_POW_52: f64 = (1_u64 << 52) as f64;
    let weights = |lane: u64| u64x8::splat(words.simd, lane).bitcast::<i16x32<S>>();
    let pairs: i16x32<S> = ((words.bitcast::<u16x32<S>>() * (10 << 8 | 1)) >> 8).bitcast();
    let fours: u64x8<S> = pairs.pairwise_dot_product(weights(0x0001_0064_0001_0064)).bitcast();
    let eights =
        (fours | (fours >> 16)).bitcast::<i16x32<S>>().pairwise_dot_product(weights(1 << 16 | 10_000));
    (eights.bitcast::<u64x8<S>>() | TWO_POW_52.to_bits()).bitcast::<f64x8<S>>() - TWO_POW_52
}

/// Cells without their leading spaces, quotes and exponents.
pub(super) struct TrimmedCells {
    offsets: [[u32; 2]; CHUNK_SIZE],
    scales: [f64; CHUNK_SIZE],
}

impl TrimmedCells {
    pub const EMPTY: Self = Self { offsets: [[0; 2]; CHUNK_SIZE], scales: [1.0; CHUNK_SIZE] };

    pub fn trim<'a>(&'a mut self, cells: CellChunk<'a>) -> CellChunk<'a> {
        for ((offsets, scale), (start, end)) in
            self.offsets.iter_mut().zip(&mut self.scales).zip(cells.spans())
        {
            let cell = cells.text[start..end].trim_ascii_start();
            let quotes = usize::from(matches!(cell, [b'"', .., b'"']));
            let exponent_length;
            (exponent_length, *scale) = parse_exponent(&cell[quotes..cell.len() - quotes]);
            *offsets = [(end - cell.len() + quotes) as u32, (end - quotes - exponent_length) as u32];
        }
        let offsets = self.offsets.as_flattened();
        CellChunk { offsets, stride: 2, terminator_length: 0, scales: Some(&self.scales), ..cells }
    }
}

/// Returns the length and scale of the signed exponent at the end of `cell`, or `(0, 1.0)` if it has none in range.
#[inline(always)]
fn parse_exponent(cell: &[u8]) -> (usize, f64) {
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17,
        1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    let is_e = |byte: u8| byte | 0x20 == b'e';
    let (length, sign, tens, units) = match *cell {
        [.., e, sign, tens, units] if is_e(e) => (4, sign, tens, units),
        [.., e, sign, units] if is_e(e) => (3, sign, b'0', units),
        [.., e, sign, b'0', tens, units] if is_e(e) => (5, sign, tens, units),
        _ => return (0, 1.0),
    };
    // In ASCII, `+` and `-` are one below and one above the comma.
    let direction = sign.wrapping_sub(b',') as i8;
    let power = POWERS.get(10 * usize::from(tens.wrapping_sub(b'0')) + usize::from(units.wrapping_sub(b'0')));
    match power {
        Some(power) if (direction.unsigned_abs() == 1) & units.is_ascii_digit() => {
            (length, power * f64::from(direction))
        }
        _ => (0, 1.0),
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::list_simd_levels;
    use super::{CHUNK_SIZE, CellChunk, DecimalParser, TrimmedCells};

    fn parse(cell: &str) -> f64 {
        let text = format!("9.9,-1234567,12,0.00000,{cell},1");
        let offsets = &[24, 25 + cell.len() as u32];
        let cells = CellChunk {
            text: text.as_bytes(),
            offsets,
            count: 1,
            stride: 1,
            terminator_length: 1,
            scales: None,
        };
        let (mut trimmed, mut values) = (TrimmedCells::EMPTY, [0.0; CHUNK_SIZE]);
        let cells = if cell.contains(['e', 'E']) { trimmed.trim(cells) } else { cells };
        let mut parse_at = |level: Level| {
            DecimalParser::new(b'.').parse_chunk(level, cells, &mut values);
            values[0]
        };
        let value = parse_at(Level::new());
        for level in list_simd_levels() {
            assert_eq!(parse_at(level).to_bits(), value.to_bits(), "{level:?}");
        }
        value
    }

    #[test]
    fn rounding_ties_fall_back_to_the_scalar_parser() {
        assert!(parse("9007199254740993").is_nan() && parse("4503599627370497.5").is_nan());
        assert_eq!(parse("-245.12345678901234"), -245.123_456_789_012_34);
    }

    #[test]
    fn signed_exponents_are_parsed() {
        let cells = ["+1.250E-03", "1.250E-3", "1.250e-003", "0.001250e+00", "1.250000000000000026e-03"];
        assert_eq!(cells.map(parse), [0.00125; 5]);
        assert_eq!(parse("-1.2500e+02"), -125.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 40_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn result_matches_the_standard_parser(
            plain in "[-+]?[0-9]{0,12}[.]?[0-9]{0,14}|0[.]0{0,9}[0-9]{17}|[.]0{14,23}[0-9]{0,8}|[0-9./:,é +-]{0,12}",
            exponent in "|[eE][-+][01]?[0-9]|e[-+,.0-9][0-9:/]{1,3}",
        ) {
            let cell = plain + &exponent;
            let (actual, expected) = (parse(&cell), cell.trim_start().parse::<f64>().unwrap_or(f64::NAN));
            let may_reject = cell.starts_with(' ') || cell.len() > 15 || !exponent.is_empty();
            let is_rejected = actual.is_nan() && (expected.is_nan() || may_reject);
            prop_assert!(is_rejected || actual.to_bits() == expected.to_bits(), "{actual} for {cell}");
        }
    }
}
