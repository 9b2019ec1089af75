//! The residual against position and time, in bounded memory.

use std::ops::Range;

use crate::ultrasonic::numeric::compute_mean;

const MAX_ROW_COUNT: usize = 128;
const MAX_COLUMN_COUNT: usize = 256;

/// The change along the trace in each synchronised record, from [`Monitor::residual_map`](super::Monitor::residual_map).
///
/// It has at most 128 rows of at most 256 columns. Once it is full, neighbouring rows are averaged in pairs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResidualMap {
    /// The indices of the records that the rows cover.
    records: Range<usize>,
    /// The base 2 logarithm of the number of records in a row.
    merge_count: u32,
    /// For each row, the number of scored records and the sum of their amplitude ratios in each column.
    rows: Vec<(usize, Vec<f64>)>,
}

impl ResidualMap {
    /// Returns the rows in time order: the indices of a row's records, and their mean amplitude over the limit.
    ///
    /// The columns divide the trace evenly, and the channels' powers are averaged, as for an indication's strength.
    /// A row without a scored record has no values.
    pub fn list_rows(&self) -> Vec<(Range<usize>, Vec<f64>)> {
        let locate = |row: usize| (self.records.start + (row << self.merge_count)).min(self.records.end);
        Vec::from_fn(self.rows.len(), |row| {
            let (count, sums) = &self.rows[row];
            (locate(row)..locate(row + 1), sums.iter().map(|sum| sum / *count as f64).collect())
        })
    }

    /// Adds record `index`, with the power over the limit in each cell of each channel. `profiles` must not be empty.
    pub(super) fn push(&mut self, index: usize, profiles: &[(usize, Vec<f64>)]) {
        self.records = if self.rows.is_empty() { index } else { self.records.start }..index + 1;
        while (self.records.len() - 1) >> self.merge_count >= MAX_ROW_COUNT {
            self.rows = self.rows.chunks(2).map(|pair| pair.iter().fold(<_>::default(), add_rows)).collect();
            self.merge_count += 1;
        }
        let (row, cell_count) = ((self.records.len() - 1) >> self.merge_count, profiles[0].1.len());
        let column_count = cell_count.min(MAX_COLUMN_COUNT);
        let ratios = Vec::from_fn(column_count, |column| {
            let cells = column * cell_count / column_count..(column + 1) * cell_count / column_count;
            let pool = |cell: usize| compute_mean(profiles.iter().map(|(_, powers)| powers[cell]));
            cells.map(pool).fold(0.0, f64::max).sqrt()
        });
        self.rows.resize(row + 1, <_>::default());
        self.rows[row] = add_rows((1, ratios), &self.rows[row]);
    }
}

fn add_rows((count, mut sums): (usize, Vec<f64>), other: &(usize, Vec<f64>)) -> (usize, Vec<f64>) {
    sums.resize(sums.len().max(other.1.len()), 0.0);
    sums.iter_mut().zip(&other.1).for_each(|(sum, value)| *sum += value);
    (count + other.0, sums)
}
