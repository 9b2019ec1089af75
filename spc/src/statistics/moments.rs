//! Running mean and variance.

use fearless_simd::{f64x8, i64x8, prelude::*};

use crate::Readings;
use crate::error::{Error, Result, check_in_range, check_min_count, check_no_infinity};
use crate::numeric::simd;
use crate::numeric::simd::dispatch_simd;

/// The count, mean and variance of readings that arrive one by one or in parts. NaN is a gap.
///
/// Sums are taken about one of the readings, so a large offset costs no digits.
///
/// ```
/// let mut moments = spc::Moments::of(&[1e9 + 1.0, f64::NAN, 1e9 + 2.0]);
/// moments.merge(&spc::Moments::of(&[1e9 + 3.0]));
/// moments.push(1e9 + 4.0);
/// assert_eq!((moments.count(), moments.variance()?), (4, 5.0 / 3.0));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Moments {
    count: usize,
    origin: f64,
    /// The mean less the origin.
    offset: f64,
    /// The sum of squared deviations from the mean.
    squares: f64,
}

impl Moments {
    /// The moments of no readings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The moments of a slice.
    pub fn of<M>(values: &(impl Readings<M> + ?Sized)) -> Self {
        let values = &*values.to_f64_slice();
        // Every comparison with NaN is false, so these bounds exclude no value.
        Self::from_values_between(values, f64::NAN, f64::NAN)
    }

    /// The moments of the values strictly between two bounds.
    pub(crate) fn from_values_between(values: &[f64], low: f64, high: f64) -> Self {
        if let &[origin] = values
            && origin.is_finite()
        {
            return if origin <= low || origin >= high {
                Self::new()
            } else {
                Self { count: 1, origin, ..Self::new() }
            };
        }
        // A block stays in the first-level cache between its two passes.
        let blocks = values.chunks(1024);
        let (min, max) = (low.next_up().max(f64::NEG_INFINITY), high.next_down().min(f64::INFINITY));
        let mut moments = Self::new();
        dispatch_simd!(simd => for block in blocks {
            moments.merge(&Self::from_block(simd, block, min, max));
        });
        moments
    }

    /// The moments of a sample that must hold `min_count` readings and no infinity.
    pub(crate) fn from_checked(values: &[f64], min_count: usize) -> Result<Self> {
        let moments = Self::of(values);
        if !moments.squares.is_finite() {
            check_no_infinity("value", values)?;
            return Err(Error::OutOfRange { name: "the sum of squared deviations", value: moments.squares });
        }
        check_min_count("readings", min_count, moments.count)?;
        if moments.squares < f64::MIN_POSITIVE
            && values.iter().any(|value| (value - moments.origin).abs() > 0.0)
        {
            return Err(Error::OutOfRange { name: "the sum of squared deviations", value: moments.squares });
        }
        Ok(moments)
    }

    /// The moments of the values from `min` to `max`.
    #[inline(always)]
    fn from_block<S: Simd>(simd: S, block: &[f64], min: f64, max: f64) -> Self {
        let Some(&origin) = block.iter().find(|x| (min..=max).contains(x)) else {
            return Self::new();
        };
        let zero = f64x8::splat(simd, 0.0);
        let (mut counts, mut sum, mut squares) = (i64x8::splat(simd, 0), zero, zero);
        simd::for_each(
            simd,
            block,
            #[inline(always)]
            |x| {
                let is_included = x.simd_ge(min) & x.simd_le(max);
                counts -= is_included.to_vector();
                sum += simd::zero_unless(is_included, x - origin);
            },
        );
        let count = counts.reduce_sum();
        let offset = simd::sum_lanes(sum) / count as f64;
        simd::for_each(
            simd,
            block,
            #[inline(always)]
            |x| {
                let deviation = x - origin - offset;
                squares += simd::zero_unless(x.simd_ge(min) & x.simd_le(max), deviation * deviation);
            },
        );
        Self { count: count as usize, origin, offset, squares: simd::sum_lanes(squares) }
    }

    /// Adds one reading.
    #[inline]
    pub fn push(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        if self.count == 0 {
            self.origin = value;
        }
        self.count = self.count.saturating_add(1);
        let previous_deviation = self.deviation(value);
        self.offset += previous_deviation * (1.0 / self.count as f64);
        self.squares += previous_deviation * self.deviation(value);
    }

    /// Adds all the readings that `other` has seen.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        let (large, small) = if self.count >= other.count { (*self, *other) } else { (*other, *self) };
        *self = large;
        if small.count > 0 {
            self.count = large.count.saturating_add(small.count);
            let mean_difference = large.deviation(small.origin) + small.offset;
            let shift = mean_difference * (small.count as f64 / self.count as f64);
            self.offset += shift;
            self.squares += small.squares + mean_difference * shift * large.count as f64;
        }
    }

    /// The number of readings, gaps not counted.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The mean.
    ///
    /// # Errors
    /// If there is no reading, or one was infinite.
    pub fn mean(&self) -> Result<f64> {
        check_min_count("readings", 1, self.count)?;
        check_in_range("the mean", self.origin + self.offset)
    }

    /// The sample variance, with `n - 1` as the divisor.
    ///
    /// # Errors
    /// If there are fewer than two readings, or their squares overflow or underflow.
    pub fn variance(&self) -> Result<f64> {
        let variance = self.compute_variance_allowing_underflow()?;
        // A mean that differs from the origin shows that the readings are not all equal.
        if self.squares < f64::MIN_POSITIVE && self.offset != 0.0 {
            Err(Error::OutOfRange { name: "the sum of squared deviations", value: self.squares })
        } else {
            Ok(variance)
        }
    }

    /// The variance, or 0 where it underflows.
    pub(crate) fn compute_variance_allowing_underflow(&self) -> Result<f64> {
        check_min_count("readings", 2, self.count)?;
        if self.squares < 0.0 {
            Err(Error::OutOfRange { name: "the sum of squared deviations", value: self.squares })
        } else {
            check_in_range("the variance", self.squares / (self.count - 1) as f64)
        }
    }

    /// The square root of [`variance`](Self::variance).
    ///
    /// # Errors
    /// As for `variance`.
    pub fn std_dev(&self) -> Result<f64> {
        self.variance().map(f64::sqrt)
    }

    /// `value` less the mean, without rounding the mean first.
    #[inline]
    pub(crate) fn deviation(&self, value: f64) -> f64 {
        value - self.origin - self.offset
    }
}

impl Extend<f64> for Moments {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::new();
        moments.extend(values);
        moments
    }
}
