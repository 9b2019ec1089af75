//! A parallel map. Each rayon call site compiles its own copy of the work-stealing code, so all callers share one.

use std::sync::{Mutex, PoisonError};

/// Maps `items` in order, on every core when the `rayon` feature is on.
pub(crate) fn each<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    map_indices(items.len(), &|index| map(&items[index]))
}

/// As [`each`], with the first item's error if any fails.
pub(crate) fn try_each<T: Sync, R: Send, E: Send>(
    items: &[T],
    map: impl Fn(&T) -> Result<R, E> + Sync + Send,
) -> Result<Vec<R>, E> {
    each(items, map).into_iter().collect()
}

fn map_indices<R: Send>(count: usize, map: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
    let slots = Vec::from_fn(count, |_| Mutex::new(None));
    run_tasks(count, &|index| {
        let result = map(index);
        *slots[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    });
    let mut results = Vec::with_capacity(count);
    for slot in slots {
        results.extend(slot.into_inner().unwrap_or_else(PoisonError::into_inner));
    }
    results
}

fn run_tasks(count: usize, task: &(dyn Fn(usize) + Sync)) {
    cfg_select! {
        feature = "rayon" => {
            use rayon::prelude::*;
            (0..count).into_par_iter().for_each(task);
        }
        _ => (0..count).for_each(task),
    }
}
