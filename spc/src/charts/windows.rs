//! Sums over the latest samples at many window lengths, in logarithmic memory.

use std::collections::VecDeque;

use crate::error::{Result, check_length, check_max_count};

/// A window is 2, 4 or 6 buckets of one level.
const BUCKETS_PER_LEVEL: usize = 6;
const MAX_LEVEL_COUNT: usize = 32;

/// Sums of a stream of vectors over windows of 2, 4, 6, 8, 12, 16, 24, ... samples.
///
/// Testing each window is a window-limited likelihood-ratio chart: short windows detect a large shift quickly, and
/// long ones detect a small shift. Level `k` stores sums of `2^k` samples and is reported every `2^k` samples, so a
/// sample costs 5 windows on average. Each window is reported as two halves, which lets a caller require that a
/// shift persists.
///
/// ```
/// let mut windows = spc::DyadicWindows::new(1, 3)?;
/// let mut halves = Vec::new();
/// for value in [1.0, 2.0, 3.0, 4.0] {
///     halves = windows.push(vec![value])?;
/// }
/// assert_eq!(halves, [[[3.0], [4.0]], [[3.0], [7.0]]]);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DyadicWindows {
    dimension: usize,
    sample_count: u64,
    /// The buckets of each level, newest first.
    levels: Vec<VecDeque<Vec<f64>>>,
}

impl DyadicWindows {
    /// Creates empty windows for vectors of length `dimension`. The longest has `3 * 2^level_count` samples.
    ///
    /// # Errors
    /// If `level_count` exceeds 32.
    pub fn new(dimension: usize, level_count: usize) -> Result<Self> {
        check_max_count("level_count", MAX_LEVEL_COUNT, level_count)?;
        Ok(Self { dimension, sample_count: 0, levels: vec![VecDeque::new(); level_count] })
    }

    /// The length of each sample.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Discards every sample.
    pub fn clear(&mut self) {
        self.sample_count = 0;
        self.levels.iter_mut().for_each(VecDeque::clear);
    }

    /// Appends `sample`, and returns the sums `[older half, newer half]` of each window that is due, shortest first.
    ///
    /// # Errors
    /// If the length of `sample` is not the dimension.
    pub fn push(&mut self, sample: Vec<f64>) -> Result<Vec<[Vec<f64>; 2]>> {
        check_length("values in the sample", self.dimension, sample.len())?;
        self.sample_count = self.sample_count.wrapping_add(1);
        let due_count = self.sample_count.trailing_zeros() as usize + 1;
        let window_count = due_count.min(self.levels.len()) * BUCKETS_PER_LEVEL / 2;
        let (mut bucket, mut windows) = (sample, Vec::with_capacity(window_count));
        for (level, buckets) in self.levels.iter_mut().take(due_count).enumerate() {
            buckets.truncate(BUCKETS_PER_LEVEL - 1);
            buckets.push_front(bucket);
            let sum_buckets = |start: usize, end: usize| {
                let mut sums = buckets[start].clone();
                sums.resize(self.dimension, 0.0);
                for bucket in buckets.range(start + 1..end.min(buckets.len())) {
                    sums.iter_mut().zip(bucket).for_each(|(sum, value)| *sum += value);
                }
                sums
            };
            // Above level 0, two buckets repeat a window of the level below.
            let half_lengths = 1 + usize::from(level > 0)..=buckets.len() / 2;
            windows.extend(half_lengths.map(|half| [sum_buckets(half, 2 * half), sum_buckets(0, half)]));
            bucket = if level + 1 < due_count { sum_buckets(0, 2) } else { Vec::new() };
        }
        Ok(windows)
    }
}
