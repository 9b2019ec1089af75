//! Optional parallelism. Work is partitioned identically with and without the `rayon` feature, so results do
//! not depend on it.
//!
//! The loops pass trait objects to rayon, because each closure type would instantiate its scheduler again.

#[cfg(feature = "rayon")]
use std::sync::{Mutex, PoisonError};

#[cfg(feature = "rayon")]
use rayon::prelude::*;

use crate::storage::simd::Lanes;

/// The number of items per task where each item takes a few operations.
const ITEMS_PER_TASK: usize = 1 << 13;

/// Whether `operation_count` arithmetic operations outweigh the cost of waking another thread.
#[cfg(feature = "rayon")]
fn should_parallelise(operation_count: usize) -> bool {
    operation_count >= 1 << 18 && rayon::current_num_threads() > 1
}

/// Returns the number of threads that would run `operation_count` operations.
#[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
pub(crate) fn count_threads(operation_count: usize) -> usize {
    #[cfg(feature = "rayon")]
    if should_parallelise(operation_count) {
        return rayon::current_num_threads();
    }
    1
}

#[cfg(feature = "rayon")]
fn run_tasks(tasks: std::ops::Range<usize>, task: &(dyn Fn(usize) + Sync)) {
    if tasks.len() <= 1 {
        return tasks.for_each(task);
    }
    let middle = tasks.start.midpoint(tasks.end);
    rayon::join(|| run_tasks(tasks.start..middle, task), || run_tasks(middle..tasks.end, task));
}

/// Calls `body` with the index of each chunk's first item, and the chunk. `operation_count` estimates the
/// total cost.
#[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
pub(crate) fn for_each_chunk<T: Send>(
    items: &mut [T],
    chunk_len: usize,
    operation_count: usize,
    body: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    #[cfg(feature = "rayon")]
    if should_parallelise(operation_count) {
        // Tasks take the chunks in order, so that one iterator serves for any number of them.
        let task_count = items.len().div_ceil(chunk_len);
        let chunks = Mutex::new(items.chunks_mut(chunk_len).enumerate());
        return run_tasks(0..task_count, &|_| {
            let next = chunks.lock().unwrap_or_else(PoisonError::into_inner).next();
            next.into_iter().for_each(|(index, chunk)| body(index * chunk_len, chunk));
        });
    }
    items.chunks_mut(chunk_len).enumerate().for_each(|(index, chunk)| body(index * chunk_len, chunk));
}

/// Calls `body` with each index and item. A call should take a few operations.
pub(crate) fn for_each<T: Send>(items: &mut [T], body: impl Fn(usize, &mut T) + Sync) {
    for_each_chunk(items, ITEMS_PER_TASK, 4 * items.len(), &|start, chunk| {
        (start..).zip(chunk).for_each(|(index, item)| body(index, item));
    });
}

/// Returns `item(index)` for each index in `0..len`. A call should take a few operations.
pub(crate) fn collect<T: Clone + Default + Send>(len: usize, item: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut items = vec![T::default(); len];
    for_each(&mut items, |index, slot| *slot = item(index));
    items
}

/// Returns `len` copies of `value`. In parallel, the page faults are distributed over the threads.
pub(crate) fn repeat_lanes(value: Lanes, len: usize) -> Vec<Lanes> {
    #[cfg(feature = "rayon")]
    if should_parallelise(4 * len) {
        return rayon::iter::repeat_n(value, len).collect();
    }
    vec![value; len]
}
