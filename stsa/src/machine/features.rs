//! The features of a window.

use crate::error::{Result, check_all_finite};
use crate::markov::distance::Distance;
use crate::markov::matrix::StochasticMatrix;
use crate::partition::moments::Moments;

/// The features of one window.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Features {
    /// The mean of the samples, in their own units.
    pub mean: f64,
    /// Their standard deviation, with n - 1 in the denominator.
    pub std_dev: f64,
    /// Whether all samples are equal. Such a window normalises to zeros.
    pub flat: bool,
    /// The probability of each symbol (column) after each state (row).
    pub morph: StochasticMatrix,
}

impl Features {
    /// The mean of each feature over several windows: a reference to compare others with.
    ///
    /// # Errors
    /// When there are none, or they come from machines of different shapes.
    pub fn average<'a>(windows: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let windows: Vec<&Self> = windows.into_iter().collect();
        let morph = StochasticMatrix::average(windows.iter().map(|window| &window.morph))?;
        let mean_of = |feature: fn(&Self) -> f64| {
            Moments::from_samples(&windows.iter().map(|window| feature(window)).collect::<Vec<f64>>())
                .map(|moments| moments.mean)
        };
        Ok(Self {
            mean: mean_of(|window| window.mean)?,
            std_dev: mean_of(|window| window.std_dev)?,
            flat: windows.iter().all(|window| window.flat),
            morph,
        })
    }

    /// The composite measure ρ: the Euclidean norm of the differences from `reference` in morph
    /// matrix, standard deviation and mean.
    ///
    /// It adds probabilities to values in the samples' units, so rescaling the signal changes which term
    /// dominates. [`Distance`] on the morph matrices alone has no units.
    ///
    /// # Errors
    /// When the two come from machines of different shapes, or hold a value that is not finite.
    pub fn rho(&self, reference: &Self) -> Result<f64> {
        check_all_finite([self.mean, self.std_dev, reference.mean, reference.std_dev])?;
        let morph = Distance::Euclidean.between(&self.morph, &reference.morph)?;
        Ok(morph.hypot(self.std_dev - reference.std_dev).hypot(self.mean - reference.mean))
    }

    pub(crate) fn new(moments: Moments, morph: StochasticMatrix) -> Self {
        Self { mean: moments.mean, std_dev: moments.std_dev(), flat: moments.is_flat(), morph }
    }
}
