//! Replaces the numbers that loggers write for a missing value with NaN.

use fearless_simd::{Level, dispatch};

use super::batch::Batch;
use super::schema::Selection;
use crate::input::table::layout::Column;
use crate::input::text::number::Values;

/// The number of sentinels replaced, and one of them as an example.
#[derive(Clone, Copy, Default)]
pub(in crate::input) struct SentinelStats {
    pub count: usize,
    pub example: Option<f64>,
}

impl SentinelStats {
    /// Replaces the standard sentinels and `extra_sentinels` in `batch`, which holds the `selection` of `columns`.
    pub fn replace_in_batch(
        &mut self,
        batch: &mut Batch,
        columns: &[Column],
        selection: &Selection,
        extra_sentinels: &[f64],
    ) {
        for (values, &index) in batch.numbers.iter_mut().zip(&selection.numbers) {
            if !columns[index].kind.is_time() {
                self.replace_in_column(values, selection.values, extra_sentinels);
            }
        }
    }

    fn replace_in_column(&mut self, column: &mut [f64], values: Values, extra_sentinels: &[f64]) {
        let min_magnitude = extra_sentinels.iter().fold(9999.0, |min: f64, value| min.min(value.abs()));
        // A branchless count vectorises, so a column without sentinels is cheap.
        let candidate_count = dispatch!(Level::new(), _simd => {
            column.iter().fold(0_u64, |count, value| count + u64::from(value.abs() >= min_magnitude))
        });
        if candidate_count == 0 {
            return;
        }
        for value in column.iter_mut().filter(|value| value.abs() >= min_magnitude) {
            if values.is_sentinel(*value) || extra_sentinels.contains(value) {
                self.count += 1;
                self.example = Some(self.example.map_or(*value, |example| example.min(*value)));
                *value = f64::NAN;
            }
        }
    }
}
