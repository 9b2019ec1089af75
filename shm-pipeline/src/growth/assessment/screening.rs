//! Checks of the readings that precede the fit.

use crate::growth::history::{Series, select};
use crate::growth::parameters::{MAX_FITTED_COUNT, MIN_INSPECTION_COUNT, OUTLIER_LIMITS, SHRINKAGE_RATIO};

/// Returns the indices of the readings to fit, and those of the outliers that were excluded.
///
/// Lower bounds are excluded if enough readings remain. The last two are never outliers, since nothing shows yet
/// which of them is wrong.
pub(super) fn select_inspections(series: &Series, censored_indices: &[usize]) -> [Vec<usize>; 2] {
    let mut indices = Vec::from_iter(0..series.len());
    if series.len() >= MIN_INSPECTION_COUNT + censored_indices.len() {
        indices.retain(|index| censored_indices.binary_search(index).is_err());
    }
    if indices.len() > MAX_FITTED_COUNT {
        let last = indices.len() - 1;
        let even = (0..MAX_FITTED_COUNT).map(|step| step * last / (MAX_FITTED_COUNT - 1));
        let latest = (0..(last / MAX_FITTED_COUNT).bit_width()).map(|power| last - (1 << power));
        let mut positions: Vec<usize> = even.chain(latest).collect();
        positions.sort_unstable();
        positions.dedup();
        indices = select(&indices, &positions);
    }
    let (values, count) = (select(&series.values, &indices), indices.len());
    let limit = compute_outlier_limit(&values);
    let is_outlier = |position: usize| {
        let [before, value, after] = [position - 1, position, position + 1].map(|position| values[position]);
        let (low, high) = (before.min(after), before.max(after));
        (value - high).max(low - value) > (limit + 2.0 * (high - low)).max(OUTLIER_LIMITS[1] * high)
    };
    let tested = if count < 2 * MIN_INSPECTION_COUNT { 0..0 } else { 1..count - 2 };
    let outliers = select(&indices, &Vec::from_iter(tested.filter(|&position| is_outlier(position))));
    indices.retain(|index| !outliers.contains(index));
    [indices, outliers]
}

fn compute_outlier_limit(values: &[f64]) -> f64 {
    let differences: Vec<f64> = values.array_windows().map(|&[a, b, c]| (b - a.midpoint(c)).abs()).collect();
    OUTLIER_LIMITS[0] * spc::median(&differences).unwrap_or(0.0)
}

/// Returns whether the last of `values` is far below the one before it.
pub(super) fn has_dropped(values: &[f64]) -> bool {
    let [earlier @ .., last] = values else { return false };
    earlier
        .last()
        .is_some_and(|before| before - last > compute_outlier_limit(earlier).max(OUTLIER_LIMITS[1] * before))
}

/// Returns whether the last of `values` is far above the first. A single step gives the trend no significance.
pub(super) fn has_risen(values: &[f64]) -> bool {
    let [first, .., last] = values else { return false };
    last - first > compute_outlier_limit(&values[..values.len() - 1]).max(OUTLIER_LIMITS[1] * first)
}

/// Returns whether `values` fall steadily, or by more than noise would explain.
pub(super) fn is_shrinking(values: &[f64]) -> bool {
    let count = values.len().div_ceil(3);
    let [early, late] =
        [&values[..count], &values[values.len() - count..]].map(|part| spc::median(part).unwrap_or(0.0));
    late < 0.999 * early && (late < SHRINKAGE_RATIO * early || values.is_sorted_by(|a, b| a >= b))
}
