/// The distance between two observations. For any other, see [`linkage_by`](crate::linkage_by).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Metric {
    /// The square root of the sum of squared differences.
    Euclidean,
    /// The sum of absolute differences (city block).
    Manhattan,
    /// The largest absolute difference.
    Chebyshev,
    /// The p-th root of the sum of absolute differences to the power p, for p above 0.
    Minkowski(f64),
    /// One minus the cosine of the angle between the rows.
    Cosine,
    /// One minus Pearson's correlation between the rows.
    Correlation,
    /// The fraction of the columns in which the rows differ, for categories coded as numbers.
    Hamming,
    /// Among the columns that are non-zero in either row, the fraction that are zero in the other; 0 between
    /// two rows of zeros.
    Jaccard,
}

/// The function that the kernels compute from two rows: a *key*, which is monotonic in the distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Norm {
    Max,
    Sum,
    Squares,
    RootOfSquares,
    Power(f64),
    Hamming,
    Jaccard,
}

impl Norm {
    /// Whether the one-to-many kernel and the spatial index support this norm.
    pub fn has_simd_kernel(self) -> bool {
        matches!(self, Self::Max | Self::Sum | Self::Squares | Self::RootOfSquares)
    }
}

/// Returns the Minkowski distance. The differences are divided by their maximum, so that no power overflows.
pub(crate) fn compute_minkowski(first: &[f64], second: &[f64], p: f64) -> f64 {
    let differences = || first.iter().zip(second).map(|(a, b)| (a - b).abs());
    let max_value = differences().fold(0.0, f64::max);
    if max_value == 0.0 || max_value.is_infinite() {
        return max_value;
    }
    let integer_p = p as u8;
    let power =
        |ratio: f64| if f64::from(integer_p) == p { ratio.powi(integer_p.into()) } else { ratio.powf(p) };
    max_value * differences().map(|difference| power(difference / max_value)).sum::<f64>().powf(p.recip())
}
