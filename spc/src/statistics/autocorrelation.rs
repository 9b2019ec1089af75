//! Statistics of neighbouring readings. No pair spans a gap.

use fearless_simd::{f64x8, i64x8, prelude::*};

use crate::error::{Result, check_in_range, check_min_count};
use crate::numeric::simd::dispatch_simd;
use crate::{Moments, Readings, numeric::simd};

/// Means over all pairs of adjacent readings.
pub(crate) struct LagOneStatistics {
    pub pair_count: usize,
    /// The mean absolute difference.
    pub moving_range: f64,
    /// The correlation about the centre given, from -1 to 1 (Burg's estimate); 0 without spread.
    pub correlation: f64,
}

impl LagOneStatistics {
    pub fn compute(values: &[f64], centre: f64) -> Self {
        let [pair_count, ranges, products, squares] =
            dispatch_simd!(simd => accumulate_pair_sums(simd, values, centre));
        Self {
            pair_count: pair_count as usize,
            moving_range: ranges / pair_count,
            correlation: if squares > 0.0 { (products / squares).clamp(-1.0, 1.0) } else { 0.0 },
        }
    }
}

#[inline(always)]
fn accumulate_pair_sums<S: Simd>(simd: S, values: &[f64], centre: f64) -> [f64; 4] {
    let zero = f64x8::splat(simd, 0.0);
    let (mut pair_count, mut ranges, mut products, mut squares) = (zero, zero, zero, zero);
    simd::for_each_pair(
        simd,
        values,
        #[inline(always)]
        |later, earlier| {
            let range = (later - earlier).abs();
            let is_pair = range.simd_eq(range);
            let (later, earlier) = (later - centre, earlier - centre);
            pair_count += simd::zero_unless(is_pair, zero + 1.0);
            ranges += simd::zero_unless(is_pair, range);
            products += simd::zero_unless(is_pair, later * earlier);
            squares += simd::zero_unless(is_pair, (later * later + earlier * earlier) * 0.5);
        },
    );
    [
        simd::sum_lanes(pair_count),
        simd::sum_lanes(ranges),
        simd::sum_lanes(products),
        simd::sum_lanes(squares),
    ]
}

/// Returns the mean and the mean moving range of `values`, in one pass. Either is NaN without a reading or a pair.
pub(crate) fn compute_mean_and_moving_range(values: &[f64]) -> [f64; 2] {
    let origin = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(f64::NAN);
    dispatch_simd!(simd => {
        let (mut sum, mut ranges) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        let (mut counts, mut pair_counts) = (i64x8::splat(simd, 0), i64x8::splat(simd, 0));
        simd::for_each_pair(simd, values, #[inline(always)] |later, earlier| {
            let range = (later - earlier).abs();
            let (is_present, is_pair) = (later.simd_eq(later), range.simd_eq(range));
            sum += simd::zero_unless(is_present, later - origin);
            ranges += simd::zero_unless(is_pair, range);
            counts -= is_present.to_vector();
            pair_counts -= is_pair.to_vector();
        });
        // The first value, unless it is a gap, is the origin.
        let count = counts.reduce_sum() + i64::from(values.first() == Some(&origin));
        [origin + simd::sum_lanes(sum) / count as f64, simd::sum_lanes(ranges) / pair_counts.reduce_sum() as f64]
    })
}

/// The lag-one autocorrelation, from -1 to 1. NaN is a gap, and no pair spans one.
///
/// This is Burg's estimate, which neither gaps nor the ends of the series pull towards 0. A constant
/// series gives 0.
///
/// # Errors
/// If there are fewer than two pairs of adjacent readings, or a reading is infinite.
pub fn autocorrelation<M>(values: &(impl Readings<M> + ?Sized)) -> Result<f64> {
    let values = &*values.to_f64_slice();
    let lag_one = LagOneStatistics::compute(values, Moments::from_checked(values, 3)?.mean()?);
    check_min_count("pairs of neighbouring readings", 2, lag_one.pair_count)?;
    check_in_range("the autocorrelation", lag_one.correlation)
}
