//! The checksums by which input is recognised. Saved states hold them, so their definition is a released format.

use crate::stored_keys::store_keys;

/// The number of latest files that are remembered.
pub const MAX_FILE_COUNT: usize = 1000;
/// The largest number of checksums in a [`ChecksumSample`].
const MAX_SAMPLE_SIZE: usize = 2048;

/// The checksums of every row whose index is a multiple of a power of two, which doubles to bound their number.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ChecksumSample {
    checksums: Vec<u64>,
    row_count: usize,
}
store_keys!(ChecksumSample => checksums, row_count);

impl ChecksumSample {
    /// Takes `count` further rows. `get_checksum` is called with the offsets of those that the sample keeps.
    pub(super) fn extend(&mut self, count: usize, get_checksum: &dyn Fn(usize) -> u64) {
        let get_stride = |row_count: usize| row_count.div_ceil(MAX_SAMPLE_SIZE).next_power_of_two();
        let (start, end) = (self.row_count, self.row_count.saturating_add(count));
        let stride = get_stride(end);
        if stride > get_stride(start) {
            self.checksums = self.checksums.iter().copied().step_by(stride / get_stride(start)).collect();
        }
        let rows = (start.div_ceil(stride).saturating_mul(stride)..end).step_by(stride);
        self.checksums.extend(rows.map(|row| get_checksum(row - start)));
        self.row_count = end;
    }

    pub(super) fn contains(&self, checksum: u64) -> bool {
        self.checksums.contains(&checksum)
    }
}

/// Returns `checksum` with `word` mixed in, in 52 bits so that every JSON reader keeps it exact.
pub(super) fn mix_word(checksum: u64, word: u64) -> u64 {
    let product = u128::from(checksum ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u64 ^ product as u64) >> 12
}

pub(super) fn hash_name(name: &str) -> u64 {
    name.bytes().map(u64::from).fold(0, mix_word)
}

/// All NaNs are equal, and so are both zeros.
pub(super) fn hash_values(seed: u64, values: impl IntoIterator<Item = f64>) -> u64 {
    let to_word = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    values.into_iter().map(to_word).fold(seed, mix_word)
}
