//! The order of a k-d tree's leaves, in which every aligned power-of-two run of points is compact.

use crate::parallel;
use crate::storage::simd::LANES;
use crate::storage::sort::{select_nth, to_sort_key};

/// The minimum number of points sampled to find a node's widest coordinate.
const MIN_SAMPLE_COUNT: usize = 16;

/// Returns the row indices of `points` in k-d order.
pub(crate) fn compute_kd_order(points: &[f64], dim: usize) -> Vec<u32> {
    // An entry has the row index in its low 32 bits, and its sort key on the current axis in its high 32
    // bits.
    let mut entries = parallel::collect(points.len() / dim, |row| row as u64);
    split_node(points, dim, &mut entries);
    parallel::collect(entries.len(), |slot| entries[slot] as u32)
}

/// The recursion depth is at most 31, because neither part exceeds the next lower power of two.
fn split_node(points: &[f64], dim: usize, entries: &mut [u64]) {
    let len = entries.len();
    if len <= LANES {
        return;
    }
    let coordinate = |entry: u64, axis: usize| points[entry as u32 as usize * dim + axis];
    let step = len.div_ceil(MIN_SAMPLE_COUNT.max(len.isqrt()));
    let (mut axis, mut max_width) = (0, 0.0);
    for candidate in 0..dim {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for &entry in entries.iter().step_by(step) {
            let value = coordinate(entry, candidate);
            low = if value < low { value } else { low };
            high = if value > high { value } else { high };
        }
        (axis, max_width) = if high - low > max_width { (candidate, high - low) } else { (axis, max_width) };
    }
    // Relative to a member of the node, a 32-bit sort key has enough precision at any offset.
    let origin = coordinate(entries[len / 2], axis);
    for entry in entries.iter_mut() {
        *entry = to_sort_key(coordinate(*entry, axis) - origin) >> 32 << 32 | u64::from(*entry as u32);
    }
    let middle = len.next_power_of_two() / 2;
    select_nth(entries, middle);
    parallel::for_each_chunk(entries, middle, len * 64, &|_, part| split_node(points, dim, part));
}
