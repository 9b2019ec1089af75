//! Arithmetic on slices that the stages share. Empty input gives 0.

use stsa::signal::{Iq, moving_average};

use super::error::Result;

/// Nepers per decibel.
pub const DECIBEL: f64 = std::f64::consts::LN_10 / 20.0;

/// Returns at most `max_count` of `count` indices, evenly spaced.
pub fn select_evenly(count: usize, max_count: usize) -> impl Iterator<Item = usize> {
    let kept_count = count.min(max_count);
    (0..kept_count).map(move |index| index * count / kept_count)
}

pub fn compute_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0), |(sum, count), value| (value.algebraic_add(sum), count + 1));
    sum / f64::from(count.max(1))
}

pub fn compute_quantile(values: impl IntoIterator<Item = f64>, probability: f64) -> f64 {
    spc::quantile(&Vec::from_iter(values), probability).unwrap_or(0.0)
}

/// Returns a quantile of `compute(cell)` over `0..cell_count`. Neighbouring cells are alike, so a long profile is
/// sampled at every second or third.
pub fn estimate_quantile(cell_count: usize, probability: f64, compute: impl Fn(usize) -> f64) -> f64 {
    let stride = (cell_count / 80).clamp(1, 3);
    compute_quantile((0..cell_count / stride).map(|index| compute(index * stride + stride / 2)), probability)
}

/// Returns the mean of `rows`, element by element.
pub fn average_rows<'a>(rows: impl ExactSizeIterator<Item = &'a [f64]>) -> Vec<f64> {
    let (weight, mut means) = ((rows.len() as f64).recip(), Vec::new());
    for row in rows {
        means.resize(row.len(), 0.0);
        means.iter_mut().zip(row).for_each(|(mean, value)| *mean += weight * value);
    }
    means
}

/// Returns the least and the greatest of `values`.
pub fn find_range(values: &[f64]) -> (f64, f64) {
    let [mut lows, mut highs] = [[values.first().copied().unwrap_or(0.0); 8]; 2];
    let mut extend = |chunk: &[f64]| {
        for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(chunk) {
            (*low, *high) =
                (if value < *low { value } else { *low }, if value > *high { value } else { *high });
        }
    };
    let (chunks, remainder) = values.as_chunks::<8>();
    chunks.iter().for_each(|chunk| extend(chunk));
    extend(remainder);
    (lows.into_iter().fold(lows[0], f64::min), highs.into_iter().fold(highs[0], f64::max))
}

/// Returns the index of the greatest of `values`, the first if there is a tie.
pub fn find_max_index(values: &[f64]) -> usize {
    let max = find_range(values).1;
    values.iter().position(|&value| value == max).unwrap_or(0)
}

/// Returns the greatest value within `half_width` of each index.
pub fn compute_running_max(values: &[f64], half_width: usize) -> Vec<f64> {
    Vec::from_fn(values.len(), |index| {
        find_range(&values[index.saturating_sub(half_width)..values.len().min(index + half_width + 1)]).1
    })
}

/// Returns the moving average of `powers`. Its running totals can round below 0, so it is clamped.
pub fn smooth_powers(powers: impl IntoIterator<Item = f64>, half_width: usize) -> Result<Vec<f64>> {
    Ok(moving_average(&Vec::from_iter(powers), half_width)?.into_iter().map(|power| power.max(0.0)).collect())
}

pub fn compute_power([re, im]: Iq) -> f64 {
    re * re + im * im
}

pub fn compute_squared_distance(a: Iq, b: Iq) -> f64 {
    compute_power([a[0] - b[0], a[1] - b[1]])
}

/// Resamples `values` to `length` by the nearest neighbour. An empty list stays empty.
pub fn resample(values: Vec<f64>, length: usize) -> Vec<f64> {
    if values.is_empty() || values.len() == length {
        return values;
    }
    // The positions have 32 fractional bits, which avoids a division for each.
    let step = ((values.len() as u64) << 32) / length.max(1) as u64;
    Vec::from_fn(length, |index| values[((index as u64 * step + step / 2) >> 32) as usize])
}
