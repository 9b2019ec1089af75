//! Parallel execution of large jobs under the `rayon` feature.

#[cfg(feature = "rayon")]
use std::sync::{Mutex, PoisonError};

#[cfg(feature = "rayon")]
use rayon::prelude::*;

/// Below this many samples, waking another thread costs more than it saves.
#[cfg(feature = "rayon")]
const MIN_SAMPLES: usize = 1 << 18;
/// Several batches for each thread balance jobs of unequal cost.
#[cfg(feature = "rayon")]
const BATCHES_PER_THREAD: usize = 16;

/// Returns the number of threads for a job of `sample_count` samples.
#[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
pub(crate) fn get_thread_count(sample_count: usize) -> usize {
    #[cfg(feature = "rayon")]
    if sample_count >= MIN_SAMPLES {
        return rayon::current_num_threads();
    }
    1
}

/// Returns `job(0)` to `job(count - 1)`, which together read `sample_count` samples.
#[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
pub(crate) fn map<R: Send>(count: usize, sample_count: usize, job: impl Fn(usize) -> R + Sync) -> Vec<R> {
    #[cfg(feature = "rayon")]
    if get_thread_count(sample_count) > 1 {
        let batch_length = count.div_ceil(BATCHES_PER_THREAD * get_thread_count(sample_count)).max(1);
        let batches = Vec::from_fn(count.div_ceil(batch_length), |_| Mutex::new(Vec::new()));
        for_each_index(batches.len(), &|batch| {
            let results = (batch * batch_length..count.min((batch + 1) * batch_length)).map(&job).collect();
            *batches[batch].lock().unwrap_or_else(PoisonError::into_inner) = results;
        });
        let mut results = Vec::with_capacity(count);
        for batch in batches {
            results.append(&mut batch.into_inner().unwrap_or_else(PoisonError::into_inner));
        }
        return results;
    }
    (0..count).map(job).collect()
}

/// Calls `task` for each index below `count`. Not generic, so that rayon is instantiated once.
#[cfg(feature = "rayon")]
pub(crate) fn for_each_index(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(task);
}

#[cfg(feature = "signal")]
pub(crate) use crate::sort::sort_values as sort;
