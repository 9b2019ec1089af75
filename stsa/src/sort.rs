//! The crate's sorts. Each instantiation of a standard sort is slow to compile, so callers share these.

use std::cmp::Ordering;
#[cfg(feature = "rayon")]
use std::sync::{Mutex, PoisonError};

/// The order of values of which none is NaN; faster than `total_cmp`.
pub(crate) fn compare_values(a: &f64, b: &f64) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

/// Sorts `values`, of which none is NaN. Threads sort the parts between quantiles.
pub(crate) fn sort_values(values: &mut [f64]) {
    #[cfg(feature = "rayon")]
    if crate::parallel::get_thread_count(values.len()) > 1 {
        let mut parts = vec![values];
        while parts.len() < rayon::current_num_threads() && parts[0].len() > 1 << 16 {
            let (below, _, above) = {
                let part = parts.remove(0);
                part.select_nth_unstable_by(part.len() / 2, compare_values)
            };
            parts.extend([below, above]);
        }
        let parts: Vec<_> = parts.into_iter().map(Mutex::new).collect();
        return crate::parallel::for_each_index(parts.len(), &|index| {
            parts[index].lock().unwrap_or_else(PoisonError::into_inner).sort_unstable_by(compare_values);
        });
    }
    values.sort_unstable_by(compare_values);
}

/// Sorts pairs of a key and a payload by their key, keeping the order of equal keys.
pub(crate) fn sort_entries(entries: &mut [(u64, u64)]) {
    entries.sort_by_key(|entry| entry.0);
}

/// Returns `items` in ascending order of `get_key`, keeping the order of equal keys.
pub(crate) fn collect_sorted<T: Clone>(items: &[T], get_key: impl Fn(&T) -> u64) -> Vec<T> {
    let mut entries = Vec::from_fn(items.len(), |index| (get_key(&items[index]), index as u64));
    sort_entries(&mut entries);
    Vec::from_fn(items.len(), |rank| items[entries[rank].1 as usize].clone())
}

/// Returns a key that ascends as `value` descends in the order of `total_cmp`.
pub(crate) fn to_descending_key(value: f64) -> u64 {
    let bits = value.to_bits();
    if value.is_sign_negative() { bits } else { bits ^ (u64::MAX >> 1) }
}
