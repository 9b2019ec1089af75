//! Sines and cosines that model a season as regressors.

use std::f64::consts::TAU;
use std::ops::Range;

use nalgebra::Complex;

use crate::arima::model::observations::MAX_REGRESSORS;
use crate::error::{Result, require, require_at_most, require_positive};
use crate::rows::Rows;

/// The maximum number of values that one call returns.
const MAX_VALUE_COUNT: usize = 100_000_000;
/// For a fractional period, the sine is evaluated at every multiple of this many steps. The angle-addition
/// formula gives the steps between.
const ANCHOR_INTERVAL: usize = 16;

/// Returns Fourier terms for the observations at `indices`, as R's `fourier` does. Use `0..y.len()` for a
/// fit, and `y.len()..y.len() + steps` for its forecast.
///
/// Each of `seasons` is a period, which may be fractional, and a number of harmonics. Harmonic `k` adds the
/// columns `sin(2πkt / period)` and `cos(2πkt / period)`, where `t` is the index plus 1. A frequency that an
/// earlier season has is omitted, as is the sine at a period of two steps, which is zero.
///
/// ```
/// use tsforecast::{Arima, fourier_terms};
///
/// let weekly = |t: usize| 10.0 + (std::f64::consts::TAU * t as f64 / 52.18).sin();
/// let y: Vec<f64> = (0..150).map(|t| weekly(t) + (t * t % 7) as f64 / 100.0).collect();
/// let seasons = [(52.18, 2)];
/// let terms = fourier_terms(&seasons, 0..150)?;
/// let fit = Arima::new(1, 0, 0).fit_with(&y, &terms, terms.columns())?;
/// let forecast = fit.forecast_with(20, &fourier_terms(&seasons, 150..170)?)?;
/// assert!((forecast.mean[19] - weekly(169)).abs() < 0.05);
/// # Ok::<(), tsforecast::Error>(())
/// ```
///
/// # Errors
/// If there is no season, a period is below 2 or not finite, a number of harmonics is zero or above half its
/// period, or the result would exceed 500 columns or 10⁸ values.
pub fn fourier_terms(seasons: &[(f64, usize)], indices: Range<usize>) -> Result<Rows> {
    require_positive("the number of seasons", seasons.len())?;
    require_at_most("the last index", u32::MAX as usize - 1, indices.end)?;
    let mut frequencies = Vec::new();
    let mut column_counts = Vec::with_capacity(seasons.len());
    for &(period, harmonics) in seasons {
        require(period >= 2.0 && period.is_finite(), "period", period, "finite and at least 2")?;
        let is_valid = harmonics > 0 && harmonics as f64 <= 0.5 * period;
        require(is_valid, "the number of harmonics", harmonics as f64, "from 1 to half the period")?;
        require_at_most("the number of harmonics", MAX_REGRESSORS / 2, harmonics)?;
        let count_columns = |harmonic: usize| {
            let frequency = harmonic as f64 / period;
            if frequencies.iter().any(|other: &f64| (other - frequency).abs() <= 1e-12 * frequency) {
                return 0;
            }
            frequencies.push(frequency);
            if frequency == 0.5 { 1 } else { 2 }
        };
        column_counts.push((1..=harmonics).map(count_columns).collect::<Vec<usize>>());
        require_at_most("the number of harmonics", MAX_REGRESSORS / 2, frequencies.len())?;
    }
    let columns = column_counts.iter().flatten().sum();
    require_at_most("the number of Fourier terms", MAX_VALUE_COUNT, indices.len().saturating_mul(columns))?;

    let mut rows = Rows { values: vec![0.0; indices.len() * columns], columns };
    let mut first_column = 0;
    for (&(period, _), column_counts) in seasons.iter().zip(&column_counts) {
        write_season(&mut rows, first_column, period, column_counts, indices.start.min(indices.end) + 1);
        first_column += column_counts.iter().sum::<usize>();
    }
    Ok(rows)
}

/// Writes the columns of one season, from `first_column`. `column_counts` has 0, 1 or 2 for each harmonic. A
/// value depends only on its time, and not on `first_time`.
fn write_season(
    rows: &mut Rows,
    first_column: usize,
    period: f64,
    column_counts: &[usize],
    first_time: usize,
) {
    let (values, columns) = (&mut rows.values, rows.columns);
    let compute_phasor = |time: usize| {
        let (sine, cosine) = (TAU * (time as f64 / period).fract()).sin_cos();
        Complex::new(cosine, sine)
    };
    let write_harmonics = |row: &mut [f64], fundamental: Complex<f64>| {
        let (mut phasor, mut column) = (fundamental, first_column);
        for &count in column_counts {
            match count {
                2 => row[column..column + 2].copy_from_slice(&[phasor.im, phasor.re]),
                1 => row[column] = phasor.re,
                _ => {}
            }
            column += count;
            phasor *= fundamental;
        }
    };
    if period.fract() == 0.0 {
        // Later periods are exact copies, so that a seasonal difference of the terms is exactly zero.
        let (period, width) = (period as usize, column_counts.iter().sum::<usize>());
        for (time, row) in (first_time..).zip(values.chunks_exact_mut(columns)).take(period) {
            write_harmonics(row, compute_phasor(time % period));
        }
        let shift = period.saturating_mul(columns);
        let block_len = if width == columns { shift } else { width };
        for start in (shift.saturating_add(first_column)..values.len()).step_by(block_len.max(columns)) {
            let end = values.len().min(start + block_len);
            values.copy_within(start - shift..end - shift, start);
        }
        return;
    }
    let offsets: [Complex<f64>; ANCHOR_INTERVAL] = std::array::from_fn(compute_phasor);
    let mut anchor = compute_phasor(first_time - first_time % ANCHOR_INTERVAL);
    for (time, row) in (first_time..).zip(values.chunks_exact_mut(columns)) {
        if time.is_multiple_of(ANCHOR_INTERVAL) {
            anchor = compute_phasor(time);
        }
        write_harmonics(row, anchor * offsets[time % ANCHOR_INTERVAL]);
    }
}
