//! Scales a series of any magnitude so that its squares neither overflow nor underflow.

/// The rounding error to expect in a value that a [`Scale`] has normalised.
pub(crate) const ROUNDING_ERROR: f64 = 2.0 * f64::EPSILON;

/// The map `y / unit - origin`. `unit` is a power of two, so the division is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Scale {
    pub unit: f64,
    pub origin: f64,
}

impl Scale {
    /// Returns the scale of `values`, ignoring NaN. With `centred`, the origin is their midrange.
    pub fn from_values(values: &[f64], centred: bool) -> Self {
        const EXPONENT: u64 = 0x7ff << 52;
        // Comparisons with NaN are false, which skips the gaps. Four accumulators hide the instruction
        // latency.
        let (mut lows, mut highs) = ([f64::INFINITY; 4], [f64::NEG_INFINITY; 4]);
        let mut update_range = |values: &[f64]| {
            for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(values) {
                (*low, *high) =
                    (if value < *low { value } else { *low }, if value > *high { value } else { *high });
            }
        };
        let (blocks, rest) = values.as_chunks::<4>();
        blocks.iter().for_each(|block| update_range(block));
        update_range(rest);
        let (low, high) =
            (lows.into_iter().fold(lows[0], f64::min), highs.into_iter().fold(highs[0], f64::max));
        let max_magnitude = high.max(-low);
        if max_magnitude <= 0.0 {
            return Self { unit: 1.0, origin: 0.0 };
        }
        let unit = f64::from_bits(max_magnitude.to_bits() & EXPONENT).max(f64::MIN_POSITIVE);
        Self { unit, origin: if centred { 0.5 * (low / unit + high / unit) } else { 0.0 } }
    }

    #[inline]
    pub fn normalise(self, value: f64) -> f64 {
        value * self.unit.recip() - self.origin
    }

    #[inline]
    pub fn denormalise(self, normalised: f64) -> f64 {
        (normalised + self.origin) * self.unit
    }
}

/// Returns `values` normalised by [`Scale::from_values`].
pub(crate) fn normalise_series(values: &[f64], centred: bool) -> Vec<f64> {
    let scale = Scale::from_values(values, centred);
    values.iter().map(|&value| scale.normalise(value)).collect()
}

/// Whether the normalised `values` differ by at most twice `rounding_error`, ignoring NaN.
pub(crate) fn is_constant(values: &[f64], rounding_error: f64) -> bool {
    let mut observed = values.iter().filter(|value| !value.is_nan());
    observed.next().is_none_or(|first| observed.all(|value| (value - first).abs() <= 2.0 * rounding_error))
}

/// Returns the number of `values` that are not NaN.
pub(crate) fn count_observed(values: &[f64]) -> usize {
    values.iter().filter(|value| !value.is_nan()).count()
}

/// Returns one `column` of the row-major `rows`.
pub(crate) fn extract_column(rows: &[f64], width: usize, column: usize) -> Vec<f64> {
    rows.chunks_exact(width).map(|row| row[column]).collect()
}

/// Returns the columns of the row-major `rows`.
pub(crate) fn split_columns(rows: &[f64], width: usize) -> Vec<Vec<f64>> {
    let mut columns: Vec<Vec<f64>> = Vec::from_fn(width, |_| Vec::with_capacity(rows.len() / width));
    for row in rows.chunks_exact(width.max(1)) {
        columns.iter_mut().zip(row).for_each(|(column, &value)| column.push(value));
    }
    columns
}
