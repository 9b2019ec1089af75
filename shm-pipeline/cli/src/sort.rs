//! An index sort for short lists. Each call site of `sort_by` compiles its own copy of the sort, so these share one.

use std::cmp::Ordering;

/// Returns the indices `0..count`, stably sorted by `compare`.
pub fn sort_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}
