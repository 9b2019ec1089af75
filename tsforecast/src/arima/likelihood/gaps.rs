//! Gaps as regressors: the additive-outlier form of Gómez, Maravall and Peña (1999).
//!
//! Each gap is imputed, and gets an indicator column. With the log-determinant of those columns' Gram matrix
//! added, the regression has the exact likelihood of the observed values. So the series can be differenced
//! and run through the Chandrasekhar recursions, which a gap would otherwise rule out.

use std::ops::Range;

use crate::arima::likelihood::arma::Arma;
use crate::arima::likelihood::chandrasekhar::Chandrasekhar;
use crate::arima::likelihood::design_matrix::DesignMatrix;
use crate::arima::model::method::Method;
use crate::arima::model::order::Order;
use crate::numeric::lag_polynomial::apply_lag_polynomial;
use crate::numeric::linear_algebra::{eliminate_scalar, solve_eliminated};
use crate::numeric::simd::{Real, reset_buffer};

/// The maximum number of indicator columns. Eliminating them takes cubic time.
const MAX_GAP_COUNT: usize = 256;
/// The limit on the norm of the inverse of the indicators' Gram matrix. A long run of gaps under several
/// differences exceeds it, and its rounding errors would then swamp the optimiser's finite differences.
const MAX_INVERSE_NORM: f64 = 1e5;
/// The number of rows between two updates of the set of active indicator columns.
const SEGMENT_LEN: usize = 32;
/// The squared norm of a column's state below which its later prediction errors are lost to rounding.
const NEGLIGIBLE_STATE: f64 = 1e-32;

/// A design matrix whose gaps are imputed.
#[derive(Clone, Debug)]
pub(crate) struct ImputedRows {
    /// Differenced and row-major.
    pub rows: Vec<f64>,
    width: usize,
    /// The ascending indices of the gaps before differencing. Each is the last of `rows` that its gap enters.
    gap_indices: Vec<usize>,
    /// The differenced indicator: the coefficients of the differencing polynomial from lag 0.
    indicator: Vec<f64>,
    /// The term of the regression's log-determinant that the Kalman filter's diffuse steps leave out.
    pub diffuse_log_determinant: f64,
}

impl ImputedRows {
    /// Returns `None` if `design` has no gap, or gaps that only the Kalman filter suits.
    pub fn new(design: &DesignMatrix) -> Option<Self> {
        let (diffuse_steps, width) = (design.diffuse_steps.as_ref()?, design.width);
        if design.gap_count() > MAX_GAP_COUNT {
            return None;
        }
        // Any imputation gives the same likelihood, but a poor one loses digits to cancellation.
        let (mut levels, mut gap_indices, mut previous) = (design.rows.clone(), Vec::new(), 0);
        for next in 1..design.span.len() {
            if levels[(next + 1) * width - 1].is_nan() {
                gap_indices.push(next);
                continue;
            }
            for index in (previous + 1) * width..next * width {
                let [from, to] = [previous, next].map(|row| levels[row * width + index % width]);
                levels[index] =
                    from + (to - from) * (index / width - previous) as f64 / (next - previous) as f64;
            }
            previous = next;
        }
        let mut indicator = vec![1.0];
        indicator.extend(design.differencing.iter().map(|weight| -weight));
        let mut imputed = Self {
            rows: apply_lag_polynomial(&levels, width, &design.differencing),
            width,
            gap_indices,
            indicator,
            diffuse_log_determinant: diffuse_steps.iter().map(|step| step.variance.ln()).sum(),
        };
        if !design.differencing.is_empty() {
            imputed.correct_by_least_squares(&mut levels)?;
            imputed.rows = apply_lag_polynomial(&levels, width, &design.differencing);
        }
        Some(imputed)
    }

    /// Sets the gaps of `levels` to the values that minimise the squared differences, which restores their
    /// season. Returns `None` if that problem is ill-conditioned.
    fn correct_by_least_squares(&self, levels: &mut [f64]) -> Option<()> {
        let (gap_count, size) = (self.gap_indices.len(), self.column_count());
        let (mut arma, mut filter) = (Arma::new(0.0), Chandrasekhar::new(0.0));
        arma.set_parameters(Order::WHITE_NOISE, Method::MaximumLikelihood, &[]);
        self.filter(&mut filter, &mut arma);
        let mut eliminated = filter.gram.clone();
        eliminate_scalar(&mut eliminated, size);
        let mut solution = vec![1.0; gap_count];
        solve_eliminated(&eliminated, size, &mut solution);
        if !solution.iter().all(|value| value.abs() < MAX_INVERSE_NORM) {
            return None;
        }
        for column in 0..self.width {
            for (gap, value) in solution.iter_mut().enumerate() {
                *value = filter.gram[gap * size + gap_count + column];
            }
            solve_eliminated(&eliminated, size, &mut solution);
            for (index, correction) in self.gap_indices.iter().zip(&solution) {
                levels[index * self.width + column] -= correction;
            }
        }
        Some(())
    }

    /// Returns the number of indicator and design columns.
    pub fn column_count(&self) -> usize {
        self.gap_indices.len() + self.width
    }

    /// Whether the indicators cost less than the Kalman filter, whose step is quadratic in its state's size.
    pub fn is_cheaper_than_kalman(&self, order: Order) -> bool {
        let state_size = (order.ar_lags() + self.indicator.len() - 1).max(order.ma_lags() + 1);
        self.gap_indices.len() <= 3 + 3 * state_size / 2
    }

    /// Filters every column, and leaves their Gram matrix in `filter`, with the indicators first.
    ///
    /// An indicator is active only from its gap until its state has decayed. That keeps its cost independent
    /// of the series' length, and its values from becoming subnormal.
    #[inline(always)]
    pub fn filter<V: Real>(&self, filter: &mut Chandrasekhar<V>, arma: &mut Arma<V>) {
        arma.variance.call_outlined(
            #[inline(always)]
            || {
                let (zero, stride, size) =
                    (arma.variance.splat_like(0.0), arma.ar.len() + 1, self.column_count());
                let (mut gram, mut segment) = (Vec::new(), Vec::new());
                reset_buffer(&mut gram, size * size, zero);
                filter.reset(arma, self.width);
                // The states of the active indicators follow those of the design's columns.
                let (first_indicator, mut active, mut start) = (self.width * stride, 0..0, 0);
                while start * self.width < self.rows.len() {
                    while !active.is_empty() && self.gap_indices[active.start] < start {
                        let mut squared_norm = zero;
                        for &value in &filter.state[first_indicator..][..stride - 1] {
                            squared_norm += value * value;
                        }
                        if squared_norm.any_exceeds(NEGLIGIBLE_STATE) {
                            break;
                        }
                        filter.state.copy_within(first_indicator + stride.., first_indicator);
                        filter.state.truncate(filter.state.len() - stride);
                        active.start += 1;
                    }
                    let rows = self.take_segment(&mut start, &mut active, &mut segment);
                    let width = self.width + active.len();
                    filter.start_segment(arma, width);
                    filter.run(arma, rows);
                    let to_output_column = |column: usize| match column.checked_sub(self.width) {
                        Some(indicator) => active.start + indicator,
                        None => self.gap_indices.len() + column,
                    };
                    for i in 0..width {
                        for j in i..width {
                            let (a, b) = (to_output_column(i), to_output_column(j));
                            gram[a.min(b) * size + a.max(b)] += filter.gram[i * width + j];
                        }
                    }
                }
                filter.gram = gram;
            },
        );
    }

    /// Adds to `active` the gaps that enter the segment from row `start`, and advances `start` past it.
    /// Returns its rows, each followed by the active indicators.
    #[inline(never)]
    fn take_segment<'a>(
        &'a self,
        start: &mut usize,
        active: &mut Range<usize>,
        buffer: &'a mut Vec<f64>,
    ) -> &'a [f64] {
        let (first, degree, row_count) = (*start, self.indicator.len() - 1, self.rows.len() / self.width);
        active.end = self.gap_indices.partition_point(|&index| index < first + SEGMENT_LEN + degree);
        if active.start == active.end {
            *start = self.gap_indices.get(active.end).map_or(row_count, |index| index - degree);
            return &self.rows[first * self.width..*start * self.width];
        }
        *start = row_count.min(first + SEGMENT_LEN);
        let width = self.width + active.len();
        reset_buffer(buffer, (*start - first) * width, 0.0);
        for column in 0..self.width {
            for row in first..*start {
                buffer[(row - first) * width + column] = self.rows[row * self.width + column];
            }
        }
        for (column, &index) in (self.width..).zip(&self.gap_indices[active.clone()]) {
            for row in first.max(index.saturating_sub(degree))..(index + 1).min(*start) {
                buffer[(row - first) * width + column] = self.indicator[row + degree - index];
            }
        }
        buffer
    }
}
