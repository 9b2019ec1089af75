//! Finds the field offsets of a block with SIMD, 64 bytes at a time.

use fearless_simd::{prelude::*, u8x64};

use crate::input::text::tokeniser::WHITESPACE;

/// The field offsets of a block in which all lines have the same field count and terminator.
#[derive(Default)]
pub(in crate::input) struct DelimiterIndex {
    /// A bit per byte of text, set at each delimiter and line terminator.
    masks: Vec<u64>,
    /// The start offset of each field, followed by the length of the text.
    pub offsets: Vec<u32>,
    pub row_count: usize,
    pub column_count: usize,
    /// Whether lines end in CRLF.
    pub has_crlf: bool,
    pub has_quotes: bool,
    /// Whether any field starts with a space.
    pub has_padding: bool,
}

impl DelimiterIndex {
    /// Indexes `bytes`, reusing the buffers of `self`. Returns `None` if the block is not regular.
    #[inline(always)]
    pub fn rebuild<S: Simd>(&mut self, simd: S, bytes: &[u8], delimiter: u8) -> Option<()> {
        let terminator = *bytes.last().filter(|byte| matches!(byte, b'\n' | b'\r'))?;
        let has_crlf = bytes.ends_with(b"\r\n");
        let (chunks, remainder) = bytes.as_chunks::<64>();
        let mut last_chunk = [b'0'; 64];
        last_chunk[..remainder.len()].copy_from_slice(remainder);
        self.masks.resize(chunks.len() + 1, 0);
        let (mut row_count, mut field_count, mut quotes, mut padding, mut irregular) = (0, 0, 0, 0, 0);
        let (mut after_return, mut after_space, mut after_delimiter) =
            (BitShifter(0), BitShifter(1), BitShifter(1));
        for (index, mask) in self.masks.iter_mut().enumerate() {
            let chunk = u8x64::from_slice(simd, chunks.get(index).unwrap_or(&last_chunk));
            let lines = chunk.simd_eq(terminator).to_bitmask();
            let returns = chunk.simd_eq(terminator ^ b'\n' ^ b'\r').to_bitmask();
            let mut spaces = chunk.simd_eq(b' ').to_bitmask();
            irregular |= if has_crlf { lines ^ after_return.shift(returns) } else { returns };
            let delimiters = if delimiter == WHITESPACE {
                // Only the first byte of a whitespace run is a delimiter, and no line may end in whitespace.
                spaces |= chunk.simd_eq(b'\t').to_bitmask();
                let follows_space = after_space.shift(spaces | lines);
                irregular |= (lines | returns) & follows_space;
                spaces & !follows_space
            } else {
                chunk.simd_eq(delimiter).to_bitmask()
            };
            *mask = lines | delimiters;
            row_count += lines.count_ones() as usize;
            field_count += mask.count_ones() as usize;
            quotes |= chunk.simd_eq(b'"').to_bitmask();
            padding |= spaces & after_delimiter.shift(*mask);
        }
        let column_count = field_count / row_count;
        if irregular != 0 || column_count * row_count != field_count {
            return None;
        }
        decode_offsets(&self.masks, field_count, &mut self.offsets);
        let ends_line = |&next: &u32| bytes[next as usize - 1] == terminator;
        let is_rectangular =
            column_count == 1 || self.offsets[column_count..].iter().step_by(column_count).all(ends_line);
        (self.row_count, self.column_count) = (row_count, column_count);
        (self.has_crlf, self.has_quotes, self.has_padding) = (has_crlf, quotes != 0, padding != 0);
        is_rectangular.then_some(())
    }
}

/// Shifts a sequence of bit masks left by one bit, carrying between masks.
struct BitShifter(u64);

impl BitShifter {
    #[inline(always)]
    fn shift(&mut self, mask: u64) -> u64 {
        mask << 1 | std::mem::replace(&mut self.0, mask >> 63)
    }
}

/// Fills `offsets` with zero, followed by the offset after each of the `count` set bits in `masks`.
#[inline(always)]
fn decode_offsets(masks: &[u64], count: usize, offsets: &mut Vec<u32>) {
    const GROUP_SIZE: usize = 10;
    offsets.resize(1 + count + GROUP_SIZE, 0);
    let mut length = 1;
    for (base_offset, &(mut mask)) in (1..).step_by(64).zip(masks) {
        let end = length + mask.count_ones() as usize;
        // Writing a whole group is cheaper than a branch per bit. The next mask overwrites the excess.
        while length < end {
            for offset in &mut offsets[length..length + GROUP_SIZE] {
                *offset = base_offset + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
            length += GROUP_SIZE;
        }
        length = end;
    }
    offsets.truncate(length);
}
