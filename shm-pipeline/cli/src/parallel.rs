//! A parallel map for coarse tasks, such as reading a file or drawing a plot.
//!
//! Each rayon call site compiles its own copy of the work-stealing code, so these tasks share one.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Returns `task(index)` for each index in `0..count`, in order of index.
pub fn map_parallel<T: Send>(count: usize, task: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    let slots = Vec::from_fn(count, |_| Mutex::new(None));
    run_parallel(count, &|index| {
        let result = task(index);
        *slots[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner)).collect()
}

fn run_parallel(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(task);
}
