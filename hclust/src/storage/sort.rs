//! The crate's only instances of the standard sort and selection, which are slow to compile; and an
//! order-preserving map from floats to their integer keys.

use crate::parallel;

/// Sorts pairs of a key and a payload stably by key.
#[inline(never)]
pub(crate) fn sort_pairs(pairs: &mut [(u64, u64)]) {
    let sort = |_, pairs: &mut [(u64, u64)]| pairs.sort_by_key(|pair| pair.0);
    if parallel::count_threads(16 * pairs.len()) > 1 {
        // With both halves sorted, the final sort is a single merge.
        parallel::for_each_chunk(pairs, pairs.len().div_ceil(2), 16 * pairs.len(), &sort);
    }
    sort(0, pairs);
}

/// Returns each of `keys` with its index, in stable ascending order.
pub(crate) fn sort_with_indices(keys: impl Iterator<Item = u64>) -> Vec<(u64, u64)> {
    let mut pairs: Vec<(u64, u64)> = keys.enumerate().map(|(index, key)| (key, index as u64)).collect();
    sort_pairs(&mut pairs);
    pairs
}

/// Returns the value that sorting would put at `index`, and partitions `values` around it.
#[inline(never)]
pub(crate) fn select_nth(values: &mut [u64], index: usize) -> u64 {
    *values.select_nth_unstable(index).1
}

/// Returns an integer with the same ordering as `value`.
#[inline]
pub(crate) fn to_sort_key(value: f64) -> u64 {
    // Adding zero converts -0.0 to 0.0.
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

#[inline]
pub(crate) fn from_sort_key(sort_key: u64) -> f64 {
    f64::from_bits(sort_key ^ ((!sort_key as i64 >> 63) as u64 | 1 << 63))
}
