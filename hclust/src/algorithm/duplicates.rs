//! Detection of duplicate rows, which quantised data often has. Single linkage needs only one of each.

use crate::input::points::Points;
use crate::storage::sort::sort_with_indices;
use crate::tree::from_edges::Edge;

/// With fewer points, the sampling would be a noticeable fraction of the total time.
const MIN_POINTS: usize = 4096;

/// In a sample of 8√n of n rows, this many duplicates imply half a duplicate per row on average.
const MIN_SAMPLE_DUPLICATES: usize = 16;

pub(crate) struct Duplicates {
    /// The indices of the first occurrences, in ascending order.
    pub originals: Vec<u32>,
    /// An edge of key zero from each duplicate to its first occurrence.
    pub edges: Vec<Edge>,
}

impl Duplicates {
    /// Returns `None` unless a sample of the rows has many duplicates.
    pub fn find_if_frequent(points: &Points) -> Option<Self> {
        let count = points.len();
        if count < MIN_POINTS || find_duplicates(points, count.isqrt() / 8).len() < MIN_SAMPLE_DUPLICATES {
            return None;
        }
        let edges = find_duplicates(points, 1);
        let mut is_duplicate = vec![false; count];
        edges.iter().for_each(|edge| is_duplicate[edge.ends[1] as usize] = true);
        Some(Self {
            originals: (0..count as u32).filter(|&row| !is_duplicate[row as usize]).collect(),
            edges,
        })
    }
}

/// Returns an edge for each duplicate among every `step`-th row. A hash collision can hide a duplicate, which only costs
/// time.
fn find_duplicates(points: &Points, step: usize) -> Vec<Edge> {
    let entries = sort_with_indices(points.values.chunks_exact(points.dim).step_by(step).map(hash_row));
    let mut edges = Vec::new();
    for bucket in entries.chunk_by(|a, b| a.0 == b.0) {
        let original = bucket[0].1 as usize * step;
        let duplicates = bucket[1..].iter().map(|entry| entry.1 as usize * step);
        let duplicates = duplicates.filter(|&row| points.row(row) == points.row(original));
        edges.extend(duplicates.map(|row| Edge { key: 0.0, ends: [original as u32, row as u32] }));
    }
    edges
}

/// Hashes `row`. Round numbers differ only in their high bits, so those are folded into the low bits first.
fn hash_row(row: &[f64]) -> u64 {
    row.iter().fold(0, |hash, value| {
        let bits = hash ^ value.to_bits();
        (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    })
}
