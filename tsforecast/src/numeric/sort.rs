//! The one sort in this crate. Its inputs are short, and a heap compiles to a tenth of the code of `sort_by`.

use std::collections::BinaryHeap;

/// Returns the indices of `values` in the order of [`f64::total_cmp`], with ties in index order.
pub(crate) fn sort_indices(values: &[f64]) -> Vec<usize> {
    let mut heap = BinaryHeap::with_capacity(values.len());
    for (index, value) in values.iter().enumerate() {
        let bits = value.to_bits();
        heap.push((if value.is_sign_negative() { !bits } else { bits | 1 << 63 }, index));
    }
    let mut indices = vec![0; values.len()];
    while let Some((_, index)) = heap.pop() {
        indices[heap.len()] = index;
    }
    indices
}
