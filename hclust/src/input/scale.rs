//! Exact scaling by powers of two, which keeps sums and squares of any finite input in range.

use crate::storage::simd::dispatch_up_to_avx2;

/// Target exponents of the maximum magnitude. They leave headroom for sums over 2^31 rows and many columns.
const SUM_TARGET_EXPONENT: i32 = 940;
const SQUARE_TARGET_EXPONENT: i32 = 470;

/// The conversion from input values to keys, and from keys to heights.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    /// The factor on coordinates or given distances.
    pub input: f64,
    output: f64,
    squared: bool,
    /// Scaled differences below this value lose precision to underflow.
    resolution: f64,
}

impl Scale {
    pub const NONE: Self = Self { input: 1.0, output: 1.0, squared: false, resolution: 0.0 };
    pub const HALF: Self = Self { output: 0.5, ..Self::NONE };

    /// For keys that are sums or maxima of differences.
    pub fn for_sums(max_value: f64) -> Self {
        let input = power_of_two_towards(max_value, SUM_TARGET_EXPONENT);
        Self { input, output: input.recip(), squared: false, resolution: f64::MIN_POSITIVE }
    }

    /// For keys that are squared distances.
    pub fn for_squares(max_value: f64) -> Self {
        let input = power_of_two_towards(max_value, SQUARE_TARGET_EXPONENT);
        Self { input, output: input.recip(), squared: true, resolution: f64::MIN_POSITIVE.sqrt() }
    }

    /// For keys that are roots of sums of squares.
    pub fn for_roots(max_value: f64) -> Self {
        Self { squared: false, ..Self::for_squares(max_value) }
    }

    #[inline]
    pub fn key(self, distance: f64) -> f64 {
        let scaled = distance * self.input;
        if self.squared { scaled * scaled } else { scaled }
    }

    pub fn height(self, key: f64) -> f64 {
        self.output * if self.squared { key.sqrt() } else { key }
    }

    /// Returns the smallest difference, in the input's units, that keys represent to full precision.
    pub fn resolution(self) -> f64 {
        self.resolution * self.output
    }
}

/// Returns the power of two that scales `value` nearest to 2^`exponent`, such that it and its reciprocal are
/// normal.
#[inline]
pub(crate) fn power_of_two_towards(value: f64, exponent: i32) -> f64 {
    const BIAS: i32 = 1023;
    const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let current_exponent = (value.abs().to_bits() >> MANTISSA_BITS) as i32 - BIAS;
    f64::from_bits((((exponent - current_exponent).clamp(1 - BIAS, BIAS - 1) + BIAS) as u64) << MANTISSA_BITS)
}

/// Returns the maximum magnitude, which is not finite if any value is not: as integers, the bits of NaN and
/// infinity exceed those of every finite magnitude.
pub(crate) fn max_magnitude(values: &[f64]) -> f64 {
    dispatch_up_to_avx2!(_simd => {
        let mut max_value = 0;
        for value in values {
            max_value = max_value.max(value.abs().to_bits());
        }
        f64::from_bits(max_value)
    })
}
