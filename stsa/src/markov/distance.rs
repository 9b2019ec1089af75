//! Distances between stochastic matrices or probability vectors.

use crate::error::{Result, check_all_finite, check_length, check_min_count, require};
use crate::markov::matrix::StochasticMatrix;
use crate::markov::matrix_row::Term;

/// A measure of the difference between two matrices, or two probability vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Distance {
    /// The root of the summed squared differences: for matrices, the Frobenius norm.
    #[default]
    Euclidean,
    /// The divergence of the first from the second in nats; for matrices, the mean over rows.
    /// Infinite when the first allows what the second rules out, which smoothing prevents.
    KullbackLeibler,
    /// The angle between the two as vectors, in radians.
    Angle,
}

impl Distance {
    /// The distance of `matrix` from `reference`.
    ///
    /// # Errors
    /// When their shapes differ.
    pub fn between(self, matrix: &StochasticMatrix, reference: &StochasticMatrix) -> Result<f64> {
        reference.check_same_shape(matrix)?;
        Ok(self.compute(&|term| matrix.sum_terms(reference, term), matrix.rows()))
    }

    /// The distance of one probability vector, such as a stationary distribution, from another.
    ///
    /// # Errors
    /// When their lengths differ, or either has a negative value or does not sum to 1.
    pub fn between_vectors(self, vector: &[f64], reference: &[f64]) -> Result<f64> {
        check_length("probabilities", reference.len(), vector.len())?;
        check_min_count("probabilities", 1, vector.len())?;
        for values in [vector, reference] {
            check_all_finite(values.iter().copied())?;
            values
                .iter()
                .try_for_each(|&value| require(value >= 0.0, "a probability", value, "at least 0"))?;
            let sum: f64 = values.iter().sum();
            require((sum - 1.0).abs() <= 1e-6, "the sum of the probabilities", sum, "1")?;
        }
        Ok(self.compute(&|term| term.sum_pairs(vector, reference), 1))
    }

    /// `sum` returns the sum of a term over the cells of both arrays.
    fn compute(self, sum: &dyn Fn(&dyn Term) -> f64, rows: usize) -> f64 {
        let square = |value: f64| value * value;
        match self {
            Self::Euclidean => sum(&|p: f64, q: f64| square(p - q)).sqrt(),
            Self::KullbackLeibler => sum(&divergence).max(0.0) / rows as f64,
            Self::Angle => {
                // From the chord between the unit vectors: an arc cosine loses half the digits near zero.
                let [a, b] = [sum(&|p: f64, _: f64| p * p), sum(&|_: f64, q: f64| q * q)]
                    .map(|squares| 1.0 / squares.sqrt());
                2.0 * (sum(&|p: f64, q: f64| square(a * p - b * q)).sqrt() / 2.0).asin()
            }
        }
    }
}

/// One cell's term of the Kullback-Leibler divergence.
pub(crate) fn divergence(p: f64, q: f64) -> f64 {
    if p > 0.0 { p * (p / q).ln() } else { 0.0 }
}
