//! Validation of coordinates, and their preparation for a metric.

use crate::error::{Error, Result};
use crate::input::scale::{Scale, max_magnitude, power_of_two_towards};
use crate::metric::{Metric, Norm, compute_minkowski};

/// Validated row-major coordinates, scaled so that no key overflows.
pub(crate) struct Points {
    pub values: Vec<f64>,
    len: usize,
    pub dim: usize,
    pub norm: Norm,
    pub scale: Scale,
}

impl Points {
    /// With `proportional`, keys are proportional to the distances, so that they can be averaged.
    pub fn new(mut values: Vec<f64>, dim: usize, metric: Metric, proportional: bool) -> Result<Self> {
        let max_value = check_coordinates(&values, dim)?;
        let len = values.len() / dim;
        let (norm, scale) = match metric {
            Metric::Euclidean if proportional => (Norm::RootOfSquares, Scale::for_roots(max_value)),
            Metric::Euclidean => (Norm::Squares, Scale::for_squares(max_value)),
            Metric::Manhattan => (Norm::Sum, Scale::for_sums(max_value)),
            Metric::Chebyshev => (Norm::Max, Scale::for_sums(max_value)),
            Metric::Minkowski(p) => (Norm::Power(p), Scale::NONE),
            Metric::Hamming => (Norm::Hamming, Scale::NONE),
            Metric::Jaccard => (Norm::Jaccard, Scale::NONE),
            Metric::Cosine | Metric::Correlation => {
                for (row, values) in values.chunks_exact_mut(dim).enumerate() {
                    normalise_row(values, metric).ok_or(Error::NoDirection { row, metric })?;
                }
                // Half the squared chord is 1 - cos, without the cancellation at small angles.
                return Ok(Self { values, len, dim, norm: Norm::Squares, scale: Scale::HALF });
            }
        };
        values.iter_mut().for_each(|value| *value *= scale.input);
        Ok(Self { values, len, dim, norm, scale })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn subset(&self, rows: &[u32]) -> Self {
        let values = rows.iter().flat_map(|&row| self.row(row as usize)).copied().collect();
        Self { values, len: rows.len(), ..*self }
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.dim..][..self.dim]
    }

    /// Returns the key of one pair of rows.
    #[inline]
    pub fn compute_key(&self, first: usize, second: usize) -> Result<f64> {
        let pairs = self.row(first).iter().zip(self.row(second)).map(|(&a, &b)| (a, b));
        let differences = pairs.clone().map(|(a, b)| (a - b).abs());
        let count = |predicate: fn(f64, f64) -> bool| pairs.clone().filter(|&(a, b)| predicate(a, b)).count();
        let key = match self.norm {
            Norm::Max => differences.fold(0.0, f64::max),
            Norm::Sum => differences.sum(),
            Norm::Squares => differences.map(|difference| difference * difference).sum(),
            Norm::RootOfSquares => differences.map(|difference| difference * difference).sum::<f64>().sqrt(),
            Norm::Power(p) => compute_minkowski(self.row(first), self.row(second), p),
            Norm::Hamming => count(|a, b| a != b) as f64 / self.dim as f64,
            Norm::Jaccard => {
                count(|a, b| (a == 0.0) != (b == 0.0)) as f64
                    / count(|a, b| a != 0.0 || b != 0.0).max(1) as f64
            }
        };
        if key.is_finite() { Ok(key) } else { Err(Error::Overflow { first, second }) }
    }
}

/// Returns the metric that is equivalent to `metric` in `dim` dimensions and has the fastest kernel.
pub(crate) fn simplify_metric(metric: Metric, dim: usize) -> Result<Metric> {
    Ok(match metric {
        Metric::Minkowski(p) if p.is_nan() || p <= 0.0 => {
            return Err(Error::InvalidParameter { name: "p", value: p, expected: "a number above 0" });
        }
        Metric::Euclidean | Metric::Manhattan | Metric::Minkowski(_) if dim == 1 => Metric::Chebyshev,
        Metric::Minkowski(1.0) => Metric::Manhattan,
        Metric::Minkowski(2.0) => Metric::Euclidean,
        Metric::Minkowski(f64::INFINITY) => Metric::Chebyshev,
        _ => metric,
    })
}

/// Checks the observation count: node indices have 32 bits, and a tree has twice as many nodes as
/// observations.
pub(crate) fn check_count(found: usize) -> Result<()> {
    const MAX_OBSERVATION_COUNT: usize = i32::MAX as usize;
    match found {
        0 => Err(Error::TooFew { what: "observations", needed: 1, found }),
        1..=MAX_OBSERVATION_COUNT => Ok(()),
        _ => Err(Error::TooLarge { what: "the number of observations", limit: MAX_OBSERVATION_COUNT, found }),
    }
}

/// Validates `values`, and returns their maximum magnitude.
fn check_coordinates(values: &[f64], dim: usize) -> Result<f64> {
    if dim == 0 {
        return Err(Error::InvalidParameter { name: "dim", value: 0.0, expected: "at least 1" });
    }
    if !values.len().is_multiple_of(dim) {
        return Err(Error::IncompleteRow { len: values.len(), dim });
    }
    check_count(values.len() / dim)?;
    let max_value = max_magnitude(values);
    if !max_value.is_finite()
        && let Some(index) = values.iter().position(|value| !value.is_finite())
    {
        return Err(Error::NonFinite { index, row: index / dim, column: index % dim, value: values[index] });
    }
    Ok(max_value)
}

fn normalise_row(row: &mut [f64], metric: Metric) -> Option<()> {
    let factor = power_of_two_towards(max_magnitude(row), 0);
    row.iter_mut().for_each(|value| *value *= factor);
    if metric == Metric::Correlation {
        // Subtracting the first element before the mean makes a constant row exactly zero.
        let first = row[0];
        let mean = row.iter().map(|value| value - first).sum::<f64>() / row.len() as f64;
        row.iter_mut().for_each(|value| *value = *value - first - mean);
    }
    let length = row.iter().map(|value| value * value).sum::<f64>().sqrt();
    (length > 0.0).then(|| row.iter_mut().for_each(|value| *value /= length))
}

pub(crate) fn to_f64<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

pub(crate) fn max_difference<T: Copy + Into<f64>>(points: &[T], dim: usize, a: usize, b: usize) -> f64 {
    let columns = points[a * dim..].iter().zip(&points[b * dim..][..dim]);
    columns.map(|(&a, &b)| (a.into() - b.into()).abs()).fold(0.0, f64::max)
}
