//! The Box-Cox transformation and its inverse.

use crate::box_cox::guerrero;
use crate::error::{Error, Result, require};
use crate::numeric::elementary::{exp_minus, ln};
use crate::numeric::simd::dispatch_simd;
use crate::sample::{Sample, to_f64};

/// Below this magnitude of lambda, the transformation equals the logarithm to rounding.
const MIN_POWER: f64 = 1e-20;
/// If `y^λ` is below this value, subtracting 1 from it would discard over six digits.
const MIN_SHIFTED_POWER: f64 = 1e-6;
/// Below this value, it would leave fewer than seven.
const MIN_RECOVERABLE_POWER: f64 = 1e-9;
/// A number whose logarithm has a smaller magnitude is finite.
const MAX_LOGARITHM: f64 = 709.0;

/// The Box-Cox transformation `(y^λ - 1) / λ`, or `ln y` for `λ = 0`. It stabilises a variance that grows
/// with the level of the series.
///
/// [`Arima::box_cox`](crate::Arima::box_cox) and [`AutoArima::box_cox`](crate::AutoArima::box_cox) apply it
/// for you. Use this type with any other model:
///
/// ```
/// use tsforecast::{Baseline, BoxCox};
///
/// let y = [100.0, 112.0, 119.0, 135.0, 146.0, 160.0, 181.0, 193.0];
/// let log = BoxCox::new(0.0);
/// let forecast = log.invert_forecast(&Baseline::Drift.forecast(&log.transform(&y)?, 7)?)?;
/// assert!((forecast.median[6] - 193.0 * 1.93).abs() < 1e-9);
/// assert!(forecast.mean[6] > forecast.median[6]);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct BoxCox {
    lambda: f64,
    /// Whether 1 is subtracted from `y^λ`.
    is_shifted: bool,
}

impl BoxCox {
    /// The transformation with the power `lambda`.
    pub fn new(lambda: f64) -> Self {
        Self { lambda, is_shifted: true }
    }

    /// Selects lambda from -0.9 to 2 by Guerrero's (1993) method, as R does for `lambda = "auto"`: it makes
    /// the spread within each `period` of `y` as constant as possible. A period of 1 uses pairs of values.
    /// NaN is a gap.
    ///
    /// The result is that of [`for_series`](Self::for_series).
    ///
    /// # Errors
    /// If `period` is zero, a value is infinite or not positive, fewer than two periods have two observations
    /// each, or the level or the spread does not vary.
    pub fn guerrero<T: Sample>(y: &[T], period: usize) -> Result<Self> {
        let y = to_f64(y);
        Ok(Self::for_series(guerrero::select_lambda(&y, period)?, &y))
    }

    /// As [`new`](Self::new), but without the `- 1` if that would discard over six digits of `y`: if its
    /// largest value has `y^λ` below 10⁻⁶. The models' `box_cox` options use this transformation.
    pub fn for_series<T: Sample>(lambda: f64, y: &[T]) -> Self {
        Self { lambda, is_shifted: find_small_power(lambda, &to_f64(y), MIN_SHIFTED_POWER).is_none() }
    }

    /// The power.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// Transforms `y`, in which NaN is a gap. With a positive lambda, a negative value keeps its sign, as in
    /// R.
    ///
    /// # Errors
    /// If lambda is not finite, a value is infinite or overflows, or neither a value nor lambda is positive.
    /// Also if the `- 1` would leave fewer than seven digits of the largest value, which
    /// [`for_series`](Self::for_series) avoids.
    pub fn transform<T: Sample>(&self, y: &[T]) -> Result<Vec<f64>> {
        self.transform_f64(&to_f64(y))
    }

    fn transform_f64(&self, y: &[f64]) -> Result<Vec<f64>> {
        let transformed = self.transform_any_magnitude(y)?;
        if self.is_shifted
            && let Some(index) = find_small_power(self.lambda, y, MIN_RECOVERABLE_POWER)
        {
            let expected = "a number whose power of lambda is at least 1e-9, because subtracting 1 discards its \
                            digits: use `BoxCox::for_series`";
            return Err(Error::OutOfDomain { what: "series", index, value: y[index], expected });
        }
        Ok(transformed)
    }

    /// As [`transform`](Self::transform), for values that continue a series, and so need only its absolute
    /// precision.
    pub(crate) fn transform_any_magnitude(&self, y: &[f64]) -> Result<Vec<f64>> {
        self.validate()?;
        let (lambda, offset, reciprocal) = (self.lambda, self.offset(), self.lambda.recip());
        let (mut transformed, is_logarithm) = (y.to_vec(), self.is_logarithm());
        // Two passes have shorter dependency chains than one, and so overlap better.
        let mut is_regular = map_in_place(
            &mut transformed,
            #[inline(always)]
            |value| (ln(value), value > 0.0 && value < f64::INFINITY),
        );
        if !is_logarithm {
            is_regular &= map_in_place(
                &mut transformed,
                #[inline(always)]
                move |log| {
                    let output = exp_minus(lambda * log, offset) * reciprocal;
                    (output, output.abs() < f64::INFINITY)
                },
            );
        }
        if is_regular {
            return Ok(transformed);
        }
        for (index, (output, &value)) in transformed.iter_mut().zip(y).enumerate() {
            if value > 0.0 && value.is_finite() && output.is_finite() {
                continue;
            }
            let out_of_domain = |expected| Error::OutOfDomain { what: "series", index, value, expected };
            if value.is_infinite() {
                return Err(Error::NonFinite { what: "series", index, value });
            } else if value <= 0.0 && lambda < MIN_POWER {
                return Err(out_of_domain("a positive number, because lambda is not positive"));
            }
            *output = (value.abs().powf(lambda).copysign(value) - offset) * reciprocal;
            if value.is_nan() {
                *output = f64::NAN;
            } else if !output.is_finite() {
                return Err(out_of_domain("a number whose power of lambda is finite"));
            }
        }
        Ok(transformed)
    }

    /// The inverse of [`transform`](Self::transform). NaN is a gap.
    ///
    /// # Errors
    /// If lambda is not finite, or a value is infinite or has no finite inverse. With a negative lambda, that
    /// is any value from `-1 / λ` upwards.
    pub fn invert(&self, transformed: &[f64]) -> Result<Vec<f64>> {
        let (values, is_regular) = self.compute_inverse(transformed)?;
        if is_regular {
            return Ok(values);
        }
        match values.iter().zip(transformed).position(|(a, b)| a.is_infinite() || b.is_infinite()) {
            Some(index) => Err(Error::OutOfDomain {
                what: "transformed series",
                index,
                value: transformed[index],
                expected: "a finite number with a finite inverse",
            }),
            None => Ok(values),
        }
    }

    /// As [`invert`](Self::invert), with infinity for a value above the range of the transformation.
    pub(crate) fn invert_saturating(&self, transformed: &[f64]) -> Result<Vec<f64>> {
        Ok(self.compute_inverse(transformed)?.0)
    }

    /// Returns the saturating inverse, and `true` only if it and `transformed` are finite.
    fn compute_inverse(&self, transformed: &[f64]) -> Result<(Vec<f64>, bool)> {
        self.validate()?;
        let (lambda, offset, reciprocal) = (self.lambda, self.offset(), self.lambda.recip());
        let mut values = transformed.to_vec();
        let is_logarithm = self.is_logarithm();
        let mut is_regular = is_logarithm
            || map_in_place(
                &mut values,
                #[inline(always)]
                move |value| {
                    // The second term restores what the addition of `offset` rounds away.
                    let (scaled, power) = (lambda * value, lambda * value + offset);
                    (
                        (ln(power) + (scaled - (power - offset)) / power) * reciprocal,
                        power > 0.0 && power < f64::INFINITY,
                    )
                },
            );
        is_regular &= map_in_place(
            &mut values,
            #[inline(always)]
            |log| (exp_minus(log, 0.0), log.abs() < MAX_LOGARITHM),
        );
        if is_regular {
            return Ok((values, true));
        }
        for (output, &value) in values.iter_mut().zip(transformed).filter(|_| !is_logarithm) {
            let power = lambda * value + offset;
            if power <= 0.0 && lambda < 0.0 {
                *output = f64::INFINITY;
            } else if !(power > 0.0 && power.is_finite()) {
                *output = power.abs().powf(reciprocal).copysign(power);
            }
        }
        Ok((values, false))
    }

    /// Returns `y^λ` for the `transformed` value of `y`.
    pub(crate) fn compute_power(&self, transformed: f64) -> f64 {
        self.lambda * transformed + self.offset()
    }

    fn offset(&self) -> f64 {
        f64::from(self.is_shifted || self.is_logarithm())
    }

    fn is_logarithm(&self) -> bool {
        self.lambda.abs() < MIN_POWER
    }

    fn validate(&self) -> Result<()> {
        require(self.lambda.is_finite(), "lambda", self.lambda, "finite")
    }
}

/// If the largest magnitude in `y` is not zero and has a power of `lambda` below `min_power`, returns the index
/// of the first value with such a power.
fn find_small_power(lambda: f64, y: &[f64], min_power: f64) -> Option<usize> {
    if lambda.abs() < MIN_POWER {
        return None;
    }
    let threshold = min_power.powf(lambda.recip());
    match (lambda > 0.0, y.iter().position(|value| value.abs() > threshold)) {
        (true, None) => y.iter().position(|value| value.abs() > 0.0),
        (true, Some(_)) => None,
        (false, index) => index,
    }
}

/// Replaces each of `values` by the first result of `f`, and returns whether its second was always `true`.
fn map_in_place(values: &mut [f64], f: impl Fn(f64) -> (f64, bool) + Copy) -> bool {
    dispatch_simd!(_simd => {
        // The loop vectorises only if the captures of `f` are local, so that `values` cannot alias them.
        let (mut irregular_count, local_f) = (0_u64, f);
        for value in values.iter_mut() {
            let (output, is_regular) = local_f(*value);
            *value = output;
            irregular_count += u64::from(!is_regular);
        }
        irregular_count == 0
    })
}
