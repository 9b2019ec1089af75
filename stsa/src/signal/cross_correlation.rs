//! Peak searches in cross-correlation functions.

use fearless_simd::{f64x8, prelude::*};

use crate::simd::dispatch_simd;

/// Every `step`-th of `values`, after those within `step` of each peak are raised to the peak's true height.
///
/// Neighbouring periods of a long burst match almost equally well, so without this a search would pick
/// whichever happens to fall on a sample.
pub(super) fn decimate_preserving_peaks(values: &[f64], step: usize) -> Vec<f64> {
    let mut decimated: Vec<f64> = values.iter().copied().step_by(step).collect();
    for (index, &[before, current, after]) in values.array_windows().enumerate() {
        if (current > 1e-9) & (current > before) & (current >= after) {
            // The amplitude of the cosine through the three, of which a period spans three samples or more.
            let cosine = (0.5 * (before + after) / current).clamp(-0.5, 1.0 - 1e-9);
            let height =
                (current * current + (after - before).powi(2) / (4.0 * (1.0 - cosine * cosine))).sqrt();
            let neighbourhood = (index + 1).saturating_sub(step).div_ceil(step)
                ..((index + 1) / step + 2).min(decimated.len());
            decimated[neighbourhood].iter_mut().for_each(|value| *value = value.max(height));
        }
    }
    decimated
}

/// The straight line through rows of `count` values with the greatest total: that total, the line, and its column
/// where a row's offset is 0. Each line gives an offset for each row, and earlier lines and columns win ties.
pub(super) fn find_best_line(
    rows: &[(usize, Vec<f64>)],
    count: usize,
    lines: &[Vec<isize>],
) -> (f64, usize, usize) {
    const TIE_TOLERANCE: f64 = 1e-9;
    // With zeros on both sides, every line reads whole vectors.
    let width = count.next_multiple_of(8);
    let stride = 2 * count + width;
    let mut padded = vec![0.0; rows.len() * stride];
    for ((_, values), padded) in rows.iter().zip(padded.chunks_mut(stride)) {
        padded[count..2 * count].copy_from_slice(values);
    }
    let mut totals = vec![0.0; width];
    let (mut best, mut starts) = ((f64::NEG_INFINITY, 0, 0), vec![0; rows.len()]);
    dispatch_simd!(simd => for (line, offsets) in lines.iter().enumerate() {
        for (index, (start, (row, _))) in starts.iter_mut().zip(rows).enumerate() {
            *start = index * stride + count.saturating_add_signed(offsets[*row]).min(2 * count);
        }
        let mut is_better = false;
        for (first, totals) in (0..).step_by(8).zip(totals.as_chunks_mut::<8>().0) {
            let mut sum = f64x8::splat(simd, 0.0);
            for start in &starts {
                sum += f64x8::from_slice(simd, &padded[start + first..][..8]);
            }
            is_better |= sum.simd_gt(best.0 + TIE_TOLERANCE).any_true();
            sum.store_slice(totals);
        }
        if is_better {
            let highest = totals[..count].iter().copied().fold(f64::NEG_INFINITY, f64::max);
            if highest > best.0 + TIE_TOLERANCE {
                best = (highest, line, totals.iter().take_while(|&&total| total < highest - TIE_TOLERANCE).count());
            }
        }
    });
    best
}

/// Hill-climbs from `index` to a local maximum among `count` values, and returns its position refined by
/// parabolic interpolation.
pub(super) fn find_nearest_peak(value: impl Fn(usize) -> f64, count: usize, index: usize) -> f64 {
    // The margin stops the climb on a plateau of rounding errors.
    const PLATEAU_TOLERANCE: f64 = 1e-12;
    let mut index = index.clamp(1, count - 2);
    let [mut before, mut current, mut after] = [index - 1, index, index + 1].map(&value);
    while before.max(after) > current + PLATEAU_TOLERANCE {
        (index, [before, current, after]) = match after > before {
            true if index + 2 < count => (index + 1, [current, after, value(index + 2)]),
            false if index > 1 => (index - 1, [value(index - 2), before, current]),
            _ => break,
        };
    }
    let curvature = 2.0 * current - before - after;
    index as f64
        + if curvature > PLATEAU_TOLERANCE {
            (0.5 * (after - before) / curvature).clamp(-1.0, 1.0)
        } else {
            0.0
        }
}
