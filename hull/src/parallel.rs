//! The only module that depends on the `rayon` feature.
//!
//! Jobs reach rayon as trait objects, so that its machinery is instantiated once and not per call site.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::kernel::input::PointSource;

/// Maps consecutive ranges of `chunk_len` indices below `len`, in parallel if there are at least two full ranges.
pub(crate) fn map_ranges<R: Default + Send>(
    len: usize,
    chunk_len: usize,
    job: &(dyn Fn(Range<usize>) -> R + Sync),
) -> Vec<R> {
    let mut results = Vec::new();
    results.resize_with(len.div_ceil(chunk_len), R::default);
    let slots = Mutex::new((0, results.iter_mut()));
    // Each call takes the next chunk, so that the scheduler needs no type parameter.
    repeat_job(len.div_ceil(chunk_len), len >= 2 * chunk_len, &|| {
        let mut guard = slots.lock().unwrap_or_else(PoisonError::into_inner);
        let (start, slot) = (guard.0, guard.1.next().expect("there is a slot for each call"));
        guard.0 += chunk_len;
        drop(guard);
        *slot = job(start..len.min(start + chunk_len));
    });
    results
}

/// Returns `test` of each of `points`.
pub(crate) fn test_points<const D: usize>(
    points: &dyn PointSource<D>,
    test: impl Fn([f64; D]) -> bool + Sync,
) -> Vec<bool> {
    const POINTS_PER_TASK: usize = 4096;
    let test_range = |range| -> Vec<bool> {
        points.read_block(range, &mut Vec::new()).iter().map(|&point| test(point)).collect()
    };
    map_ranges(points.point_count(), POINTS_PER_TASK, &test_range).concat()
}

/// Returns `[job(0), job(1)]`, computed in parallel if `is_large`.
pub(crate) fn map_pair<R: Default + Send>(is_large: bool, job: &(dyn Fn(usize) -> R + Sync)) -> [R; 2] {
    if !is_large {
        return [job(0), job(1)];
    }
    let mut results = map_ranges(2, 1, &|range| job(range.start));
    [std::mem::take(&mut results[0]), std::mem::take(&mut results[1])]
}

/// Calls `job` `count` times, in parallel if `is_large`.
#[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
fn repeat_job(count: usize, is_large: bool, job: &(dyn Fn() + Sync)) {
    #[cfg(feature = "rayon")]
    if is_large && count > 1 && rayon::current_num_threads() > 1 {
        rayon::join(|| repeat_job(count / 2, true, job), || repeat_job(count - count / 2, true, job));
        return;
    }
    (0..count).for_each(|_| job());
}
