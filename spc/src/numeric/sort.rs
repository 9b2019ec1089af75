//! The crate's sorts. Each instantiation of a standard sort is slow to compile, so callers share these.

use std::cmp::Ordering;

use crate::numeric::INTEGER_OFFSET;
use crate::numeric::simd::dispatch_simd;

/// A value and its position in a series.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Reading {
    pub value: f64,
    pub index: usize,
}

fn compare_readings(a: &Reading, b: &Reading) -> Ordering {
    a.value.total_cmp(&b.value).then(a.index.cmp(&b.index))
}

/// Sorts `readings` by ascending value, and ties by ascending index.
pub(crate) fn sort_readings(readings: &mut [Reading]) {
    readings.sort_unstable_by(compare_readings);
}

/// Moves the `count` first readings in the order of [`sort_readings`] to the front.
pub(crate) fn select_lowest(readings: &mut [Reading], count: usize) {
    readings.select_nth_unstable_by(count, compare_readings);
}

/// Reverses the order of the values, but not that of ties.
pub(crate) fn negate_values(readings: &mut [Reading]) {
    readings.iter_mut().for_each(|reading| reading.value = -reading.value);
}

pub(crate) fn sort_keys(keys: &mut [i64]) {
    keys.sort_unstable();
}

/// Sorts finite standard scores: in linear time by buckets of about equal normal probability, unless one is crowded.
pub(crate) fn sort_scores(scores: &[f64]) -> Vec<f64> {
    const MAX_BUCKET_LENGTH: u32 = 32;
    if scores.len() >= 1 << 30 {
        return sort_by_comparison(scores);
    }
    // One allocation holds the bucket of each score, and then the start of each bucket.
    let mut indices: Vec<u32> = Vec::with_capacity(3 * scores.len() + 1);
    indices.resize(scores.len(), u32::MAX);
    indices.resize(3 * scores.len() + 1, 0);
    let (buckets, starts) = indices.split_at_mut(scores.len());
    dispatch_simd!(_simd => {
        let half_count = scores.len() as f64;
        for (bucket, z) in buckets.iter_mut().zip(scores) {
            // The distribution function of Student's t with two degrees of freedom.
            *bucket = ((1.0 + z / (z * z + 2.0).sqrt()) * half_count + INTEGER_OFFSET).to_bits() as u32;
        }
    });
    let (mut total, mut length_bits) = (0, 0);
    buckets.iter().for_each(|&bucket| starts[bucket as usize] += 1);
    for start in &mut *starts {
        length_bits |= *start;
        total += std::mem::replace(start, total);
    }
    if length_bits >= MAX_BUCKET_LENGTH {
        return sort_by_comparison(scores);
    }
    let mut sorted = scores.to_vec();
    for (&bucket, &score) in buckets.iter().zip(scores) {
        let start = &mut starts[bucket as usize];
        sorted[*start as usize] = score;
        *start += 1;
    }
    // An insertion sort whose first exchange, the only frequent one, has no branch.
    let mut maximum = sorted.first().copied().unwrap_or_default();
    for index in 1..sorted.len() {
        let (score, mut position) = (sorted[index], index - 1);
        let lesser = if score < maximum { score } else { maximum };
        maximum = if score > maximum { score } else { maximum };
        while position > 0 && sorted[position - 1] > lesser {
            sorted[position] = sorted[position - 1];
            position -= 1;
        }
        (sorted[position], sorted[index]) = (lesser, maximum);
    }
    sorted
}

fn sort_by_comparison(values: &[f64]) -> Vec<f64> {
    // Flipping the magnitude of negative numbers orders the bits as integers, which sort faster.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let mut keys: Vec<i64> = values.iter().map(|value| flip(value.to_bits().cast_signed())).collect();
    sort_keys(&mut keys);
    keys.into_iter().map(|key| f64::from_bits(flip(key).cast_unsigned())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn bucket_sort_matches_comparison_sort() {
        for length in [0, 1, 2, 7, 100, 3000] {
            for (scale, resolution) in [(3.0, 1e9), (3.0, 40.0), (3.0, 1.0), (0.05, 1e9), (1e4, 1e9)] {
                let scores = Vec::from_fn(length, |i| {
                    (scale * ((i * i) as f64).sin() * resolution).round() / resolution
                });
                assert_eq!(super::sort_scores(&scores), super::sort_by_comparison(&scores));
            }
        }
    }
}
