//! A gauge's critical readings: the outliers among its residuals, by generalized ESD.

use spc::{Distribution, Tails};

use crate::stored_keys::store_keys;
use crate::strain::error::Result;
use crate::strain::parameters::{CRITICAL_READINGS, MAX_HISTORY_LENGTH};
use crate::strain::result::{Prediction, Residual};

/// The extremes of a gauge's residuals, and a sample of the rest.
#[derive(Clone, Debug)]
pub(in crate::strain) struct Residuals {
    tails: Tails,
    /// The row and residual of every `stride`-th row.
    sample: Vec<(usize, f64)>,
    stride: std::num::NonZeroUsize,
    /// At the same rows.
    pub predictions: Vec<Prediction>,
}
store_keys!(Residuals => tails, sample, stride, #[serde(default)] predictions);

impl Default for Residuals {
    fn default() -> Self {
        Self {
            tails: Tails::new(CRITICAL_READINGS.0),
            sample: Vec::new(),
            stride: std::num::NonZeroUsize::MIN,
            predictions: Vec::new(),
        }
    }
}

impl Residuals {
    /// Returns the offsets of the sampled rows among `row_count` rows from `first_row` on.
    fn iter_offsets(&self, first_row: usize, row_count: usize) -> impl Iterator<Item = usize> + use<> {
        (first_row.next_multiple_of(self.stride.get()) - first_row..row_count).step_by(self.stride.get())
    }

    /// Samples `readings`, whose prediction errors are `residuals` plus `shift`.
    pub fn sample_predictions(&mut self, first_row: usize, readings: &[f64], residuals: &[f64], shift: f64) {
        for offset in self.iter_offsets(first_row, readings.len()) {
            let (row, measured) = (first_row + offset, readings[offset]);
            let predicted = measured - residuals[offset] - shift;
            self.predictions.extend(predicted.is_finite().then_some(Prediction { row, measured, predicted }));
        }
    }

    pub fn extend(&mut self, first_row: usize, values: &[f64]) {
        self.tails.extend(first_row, values);
        let offsets = self.iter_offsets(first_row, values.len()).filter(|&offset| !values[offset].is_nan());
        self.sample.extend(offsets.map(|offset| (first_row + offset, values[offset])));
        while self.sample.len().max(self.predictions.len()) > MAX_HISTORY_LENGTH {
            self.stride = self.stride.saturating_add(self.stride.get());
            // The stride is a power of two.
            let mask = self.stride.get() - 1;
            self.sample.retain(|(row, _)| row & mask == 0);
            self.predictions.retain(|prediction| prediction.row & mask == 0);
        }
    }

    /// Returns the critical rows from `first_row` on, and the points of the normal probability plot.
    pub fn find_critical_rows(&self, first_row: usize) -> Result<(Vec<usize>, Vec<Residual>)> {
        let count = self.tails.moments().count();
        if count < 3 {
            return Ok((Vec::new(), Vec::new()));
        }
        let test = self.tails.calibrated_esd(CRITICAL_READINGS.1)?;
        let mut rows: Vec<usize> = test.outliers.iter().copied().filter(|&row| row >= first_row).collect();
        rows.sort_unstable();

        // The tested readings are the true extremes. The sample's other points share the remaining ranks equally.
        let body: Vec<_> =
            self.sample.iter().filter(|(row, _)| test.steps.iter().all(|step| step.index != *row)).collect();
        let weight = (count - test.steps.len()) as f64 / body.len() as f64;
        let mut points: Vec<(usize, f64, f64)> =
            body.into_iter().map(|&(row, value)| (row, value, weight)).collect();
        points.extend(test.steps.iter().map(|step| (step.index, step.value, 1.0)));
        points.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut rank = 0.0;
        let build_point = |(row, value, weight): (usize, f64, f64)| {
            let normal_score =
                Distribution::Normal.quantile((rank + 0.5 * weight + 0.125) / (count as f64 + 0.25))?;
            rank += weight;
            Ok(Residual { normal_score, value, is_critical: rows.binary_search(&row).is_ok() })
        };
        let plot = points.into_iter().map(build_point).collect::<Result<_>>()?;
        Ok((rows, plot))
    }
}
