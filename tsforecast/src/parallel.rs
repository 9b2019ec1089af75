//! Optional parallelism over independent fits.

/// Returns `f(index)` for each index in `0..len`, in order. With the `rayon` feature the calls run in
/// parallel if `observation_count`, the total length of their series, is large enough to repay the threads.
///
/// `f` is a trait object so that rayon is instantiated in this crate, and not again for each caller.
#[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
pub(crate) fn map_indices<T: Send + Sync>(
    len: usize,
    observation_count: usize,
    f: &(dyn Fn(usize) -> T + Sync),
) -> Vec<T> {
    #[cfg(feature = "rayon")]
    if len > 1 && observation_count >= 500 {
        use std::sync::OnceLock;
        let slots = Vec::from_fn(len, |_| OnceLock::new());
        for_each_index(0..len, &|index| _ = slots[index].set(f(index)));
        return slots.into_iter().map(|slot| slot.into_inner().expect("every index was visited")).collect();
    }
    Vec::from_fn(len, f)
}

/// Calls `f` on each of the non-empty `indices`. The cost of a fit varies a hundredfold, so each call is a
/// separate task.
#[cfg(feature = "rayon")]
fn for_each_index(indices: std::ops::Range<usize>, f: &(dyn Fn(usize) + Sync)) {
    if indices.len() == 1 {
        return f(indices.start);
    }
    let middle = indices.start.midpoint(indices.end);
    let task = |indices| move || for_each_index(indices, f);
    rayon::join(task(indices.start..middle), task(middle..indices.end));
}
