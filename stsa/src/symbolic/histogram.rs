//! Counting of integer codes that arrive in blocks.

use crate::counting::{add_counts, allocate_zeros};

/// Adjacent codes increment different copies of a small table, which avoids a store-to-load dependency on one
/// counter in a run of equal codes.
const COPY_COUNT: usize = 4;
const MAX_COPIED_CELLS: usize = 1024;

pub(crate) struct Histogram {
    cell_count: usize,
    /// The distance between the copies in `counts`; 0 if there is only one.
    stride: usize,
    counts: Vec<u64>,
}

impl Histogram {
    /// For `code_count` codes below `cell_count`.
    pub fn new(cell_count: usize, code_count: usize) -> Self {
        let is_copied = cell_count <= MAX_COPIED_CELLS && 4 * COPY_COUNT * cell_count <= code_count;
        let stride = if is_copied { cell_count } else { 0 };
        Self { cell_count, stride, counts: allocate_zeros(cell_count + (COPY_COUNT - 1) * stride) }
    }

    pub fn add(&mut self, codes: &[u32]) {
        let ((groups, remainder), stride) = (codes.as_chunks::<COPY_COUNT>(), self.stride);
        let counts = self.counts.as_mut_slice();
        for group in groups {
            group.iter().enumerate().for_each(|(copy, &code)| counts[copy * stride + code as usize] += 1);
        }
        remainder.iter().for_each(|&code| counts[code as usize] += 1);
    }

    pub fn into_counts(mut self) -> Vec<u64> {
        let (sum, others) = self.counts.split_at_mut(self.cell_count);
        others.chunks_exact(self.cell_count).for_each(|copy| add_counts(sum, copy));
        self.counts.truncate(self.cell_count);
        self.counts
    }
}
