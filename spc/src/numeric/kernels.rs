//! Operations on long slices, each compiled once for each SIMD level. `dot` and `add_scaled` give the
//! results of their namesakes in the parent module, which are inlined and suit short slices.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use crate::numeric::INTEGER_OFFSET;
use crate::numeric::simd::dispatch_simd;

#[inline(never)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    dispatch_simd!(_simd => super::dot(a, b))
}

#[inline(never)]
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    dispatch_simd!(_simd => super::add_scaled(target, factor, source));
}

#[inline(never)]
pub(crate) fn scale_values(values: &mut [f64], factor: f64) {
    dispatch_simd!(_simd => values.iter_mut().for_each(|value| *value *= factor));
}

/// Returns the number of `values` that are not NaN.
#[inline(never)]
pub(crate) fn count_present(values: &[f64]) -> usize {
    dispatch_simd!(_simd => values.iter().filter(|value| !value.is_nan()).count())
}

/// Returns the number of `values` below `low` or above `high`.
pub(crate) fn count_outside(values: &[f64], low: f64, high: f64) -> usize {
    dispatch_simd!(_simd => values.iter().filter(|&&value| (value < low) | (value > high)).count())
}

/// Returns `ln(value / divisor)` for each of `values`, or `None` unless every ratio is a positive normal number.
pub(crate) fn compute_log_ratios(values: &[f64], divisor: f64) -> Option<Vec<f64>> {
    // Whole vectors leave no scalar remainder, which is slow beside a short slice.
    let mut logs = Vec::with_capacity(values.len().next_multiple_of(8));
    logs.extend_from_slice(values);
    logs.resize(values.len().next_multiple_of(8), divisor);
    let irregular_count = dispatch_simd!(_simd => {
        let (factor, mut irregular_count) = (divisor.recip(), 0usize);
        for value in &mut logs {
            let ratio = *value * factor;
            irregular_count += usize::from(!(f64::MIN_POSITIVE..=f64::MAX).contains(&ratio));
            *value = compute_log(ratio);
        }
        irregular_count
    });
    logs.truncate(values.len());
    (irregular_count == 0).then_some(logs)
}

/// Returns the logarithm of a positive normal `x`, without branches, so that a loop over it vectorises.
///
/// With `x = 2^k (1 + f)` and `s = f / (2 + f)`, it is `k ln 2 + 2 atanh(s)`, where `|s|` is below 0.172.
#[inline(always)]
fn compute_log(x: f64) -> f64 {
    const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let k = f64::from_bits(bits >> MANTISSA_BITS | INTEGER_OFFSET.to_bits()) - (INTEGER_OFFSET + 1023.0);
    let f = f64::from_bits((bits & ((1 << MANTISSA_BITS) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    let s = f / (2.0 + f);
    let (z, w) = (s * s, (s * s) * (s * s));
    let odd = 2.0 / 3.0 + w * (2.0 / 7.0 + w * (2.0 / 11.0 + w * (2.0 / 15.0 + w * (2.0 / 19.0))));
    let even = 2.0 / 5.0 + w * (2.0 / 9.0 + w * (2.0 / 13.0 + w * (2.0 / 17.0 + w * (2.0 / 21.0))));
    k * LN_2 + (f - s * (f - (z * odd + w * even)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn log_ratios_match_the_standard_logarithm() {
        let values: Vec<f64> = (-7000..7000)
            .flat_map(|step| [0.1, 1e-4, 1e-12].map(|size| (size * f64::from(step)).exp()))
            .collect();
        for (log, value) in super::compute_log_ratios(&values, 1.0).unwrap().into_iter().zip(&values) {
            assert!((log - value.ln()).abs() <= 2.0 * f64::EPSILON * value.ln().abs(), "{value}");
        }
        for irregular in [0.0, -1.0, 1e-310, f64::NAN, f64::INFINITY] {
            assert_eq!(super::compute_log_ratios(&[1.0, irregular], 1.0), None);
        }
    }
}
