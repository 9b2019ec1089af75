//! Branch-free logarithms and exponentials, accurate to a few units in the last place. Unlike calls to the
//! system's library, loops over them vectorise, and give the same bits on every processor.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

const MANTISSA_BITS: u32 = 52;
const EXPONENT_BIAS: u64 = 1023;
/// `2⁵²`: the low bits of its mantissa hold an integer that is added to it.
const INTEGER_SHIFT: f64 = (1_u64 << MANTISSA_BITS) as f64;
/// `ln 2` in two parts. The first has 32 significant bits, so its product with an exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0x1f_ffff);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;

/// The Taylor coefficients of `atanh(s) / s` in `s²`, and of `(eʳ - 1) / r` in `r`.
const ATANH_SERIES: [f64; 10] = {
    let (mut terms, mut index) = ([1.0; 10], 0);
    while index < terms.len() {
        terms[index] /= (2 * index + 1) as f64;
        index += 1;
    }
    terms
};
const EXP_SERIES: [f64; 14] = {
    let (mut terms, mut index) = ([1.0; 14], 1);
    while index < terms.len() {
        terms[index] = terms[index - 1] / (index + 1) as f64;
        index += 1;
    }
    terms
};

/// Evaluates a polynomial with `4 k + 2` ascending `coefficients`, by Horner's rule in `x⁴`, whose dependency
/// chain is short.
#[inline(always)]
fn evaluate_series<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let mut sum = coefficients[N - 2] + coefficients[N - 1] * x;
    for &[a, b, c, d] in coefficients.as_chunks::<4>().0.iter().rev() {
        sum = sum * (square * square) + ((a + b * x) + (c + d * x) * square);
    }
    sum
}

/// Returns `ln x` for a positive finite `x`, and an unspecified value otherwise.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    let (x, subnormal_shift) =
        if x < f64::MIN_POSITIVE { (x * INTEGER_SHIFT, f64::from(MANTISSA_BITS)) } else { (x, 0.0) };
    // x = 2^exponent × mantissa, with the mantissa between √½ and √2.
    let bits = x.to_bits().wrapping_add(1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let mantissa = f64::from_bits((bits & ((1 << MANTISSA_BITS) - 1)) + FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from_bits(bits >> MANTISSA_BITS | INTEGER_SHIFT.to_bits())
        - (INTEGER_SHIFT + EXPONENT_BIAS as f64)
        - subnormal_shift;
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent * LN_2 + 2.0 * ratio * evaluate_series(&ATANH_SERIES, ratio * ratio)
}

/// Returns `eˣ - offset`, without cancellation if `offset` is 1. Above `x = 709` the result is infinite, and
/// below -708 `eˣ` is taken as zero.
#[inline(always)]
pub(crate) fn exp_minus(x: f64, offset: f64) -> f64 {
    let shifted = x * LOG2_E + 1.5 * INTEGER_SHIFT;
    let exponent = shifted - 1.5 * INTEGER_SHIFT;
    let remainder = (x - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
    let power = f64::from_bits(shifted.to_bits().wrapping_add(EXPONENT_BIAS) << MANTISSA_BITS);
    let value = power * (remainder * evaluate_series(&EXP_SERIES, remainder)) + (power - offset);
    let value = if x < -708.0 { -offset } else { value };
    if x > 709.0 { f64::INFINITY } else { value }
}
