//! Sorting and selection: a lexicographic bucket sort of points on x, and shared instances of the standard sorts.

use crate::kernel::vector::compare_lexicographic;

/// A point and its index in the input.
pub(crate) type Site<const D: usize> = ([f64; D], usize);

/// Longer inputs are first distributed into a few large buckets, so that the writes stay in the cache.
const MAX_IN_CACHE_LEN: usize = 1 << 14;
/// Buckets up to this size are left to the final insertion sort.
const MAX_INSERTION_SORT_LEN: usize = 16;
/// The recursion depth at which a comparison sort takes over, because clustered values do not spread over buckets.
const MAX_DEPTH: u32 = 3;

/// Sorts finite points stably in lexicographic order.
#[inline(never)]
pub(crate) fn sort_sites<const D: usize>(sites: &[Site<D>]) -> Vec<Site<D>> {
    let mut output = vec![([0.0; D], 0); sites.len()];
    distribute(sites, &mut output, MAX_DEPTH);
    output
}

/// Returns each distinct point with its lowest index, in lexicographic order.
#[inline(never)]
pub(crate) fn sort_distinct<const D: usize>(points: &[[f64; D]]) -> Vec<Site<D>> {
    let mut sites = sort_sites(&Vec::from_fn(points.len(), |index| (points[index], index)));
    sites.dedup_by_key(|site| site.0);
    sites
}

fn distribute<const D: usize>(sites: &[Site<D>], output: &mut [Site<D>], remaining_depth: u32) {
    let (low, high) = sites.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), (point, _)| {
        (if point[0] < low { point[0] } else { low }, if point[0] > high { point[0] } else { high })
    });
    let bucket_count = if output.len() <= MAX_IN_CACHE_LEN {
        2 * output.len()
    } else {
        (output.len() / 1024).clamp(64, 1024)
    };
    let buckets_per_unit = bucket_count as f64 / (high - low);
    if remaining_depth == 0 || output.len() <= MAX_INSERTION_SORT_LEN || !buckets_per_unit.is_normal() {
        output.copy_from_slice(sites);
        comparison_sort(output);
        return;
    }
    let bucket_index =
        |site: &Site<D>| (((site.0[0] - low) * buckets_per_unit) as u32 as usize).min(bucket_count - 1);
    let mut offsets = vec![0u32; bucket_count];
    sites.iter().for_each(|site| offsets[bucket_index(site)] += 1);
    let (mut large_buckets, mut start) = (Vec::new(), 0);
    for slot in &mut offsets {
        let len = std::mem::replace(slot, start as u32) as usize;
        if len > MAX_INSERTION_SORT_LEN {
            large_buckets.push(start..start + len);
        }
        start += len;
    }
    for site in sites {
        let slot = &mut offsets[bucket_index(site)];
        output[*slot as usize] = *site;
        *slot += 1;
    }
    let (mut buffer, mut sorted_len) = (Vec::new(), 0);
    for range in large_buckets {
        insertion_sort(&mut output[sorted_len..range.start]);
        sorted_len = range.end;
        buffer.clear();
        buffer.extend_from_slice(&output[range.clone()]);
        distribute(&buffer, &mut output[range], remaining_depth - 1);
    }
    insertion_sort(&mut output[sorted_len..]);
}

/// Sorts `sites` stably, in linear time if each is close to its sorted position.
#[inline]
pub(crate) fn insertion_sort<const D: usize>(sites: &mut [Site<D>]) {
    for k in 1..sites.len() {
        let (site, mut position) = (sites[k], k);
        while position > 0 && site.0[0] <= sites[position - 1].0[0] && site.0 < sites[position - 1].0 {
            sites[position] = sites[position - 1];
            position -= 1;
        }
        sites[position] = site;
    }
}

/// Sorts `sites` stably in O(n log n) time. All callers share this instance of the standard sort.
#[inline(never)]
pub(crate) fn comparison_sort<const D: usize>(sites: &mut [Site<D>]) {
    sites.sort_by(|a, b| compare_lexicographic(&a.0, &b.0));
}

/// Returns the indices that sort `keys` stably by [`f64::total_cmp`].
#[inline(never)]
pub(crate) fn argsort(keys: &[f64]) -> Vec<usize> {
    let mut pairs = Vec::from_fn(keys.len(), |index| (to_sort_key(keys[index]), index));
    sort_pairs(&mut pairs);
    pairs.iter().map(|&(_, index)| index).collect()
}

/// Sorts pairs of a key and an index. All callers share this instance of the standard sort.
#[inline(never)]
pub(crate) fn sort_pairs(pairs: &mut [(i64, usize)]) {
    pairs.sort_unstable();
}

pub(crate) fn sort_indices(indices: &mut [usize]) {
    let mut pairs: Vec<(i64, usize)> = indices.iter().map(|&index| (index as i64, index)).collect();
    sort_pairs(&mut pairs);
    indices.iter_mut().zip(pairs).for_each(|(index, pair)| *index = pair.1);
}

/// Returns an integer that orders as `value` does under [`f64::total_cmp`].
#[inline]
pub(crate) fn to_sort_key(value: f64) -> i64 {
    let bits = value.to_bits().cast_signed();
    bits ^ ((bits >> 63) & i64::MAX)
}

/// Returns the value that sorting would put at `index`, and partitions `values` around it.
#[inline(never)]
pub(crate) fn select_nth(values: &mut [f64], index: usize) -> f64 {
    *values.select_nth_unstable_by(index, f64::total_cmp).1
}
