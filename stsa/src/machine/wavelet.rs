//! D-Markov machines on a partition of wavelet coefficients.

use crate::error::Result;
use crate::machine::Machine;
use crate::machine::features::Features;
use crate::machine::options::DMarkov;
use crate::partition::wavelet::WaveletTransform;
use crate::sample::Sample;

/// A machine that reads the [scale series](WaveletTransform::scale_series) of each window, which suppresses noise
/// outside the chosen scales. Made by [`DMarkov::fit_wavelet`].
///
/// ```
/// use stsa::{DMarkov, Distance, Wavelet, WaveletTransform};
///
/// let tone = |step: f64| -> Vec<f64> { (0..2000).map(|t| (step * f64::from(t)).sin()).collect() };
/// let transform = WaveletTransform::new(Wavelet::MexicanHat, &[3.0, 5.0, 8.0])?;
/// let machine = DMarkov::new(6).fit_wavelet(transform, &tone(0.30))?;
/// let reference = machine.features(&tone(0.30))?.morph;
/// let change = |step| Distance::Euclidean.between(&machine.features(&tone(step))?.morph, &reference);
/// assert!(change(0.45)? > 3.0 * change(0.301)?);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct WaveletMachine {
    transform: WaveletTransform,
    machine: Machine,
}

impl DMarkov {
    /// Fits the partition to the scale series of `baseline`. The normalisation applies to that series.
    ///
    /// # Errors
    /// As [`DMarkov::fit`] and [`WaveletTransform::scale_series`].
    pub fn fit_wavelet<T: Sample>(
        &self,
        transform: WaveletTransform,
        baseline: &[T],
    ) -> Result<WaveletMachine> {
        self.validate()?;
        Ok(WaveletMachine { machine: self.fit(&transform.scale_series(baseline)?)?, transform })
    }
}

impl WaveletMachine {
    /// The transform.
    pub fn transform(&self) -> &WaveletTransform {
        &self.transform
    }

    /// The machine of the scale series, which holds the edges.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The mean, standard deviation and morph matrix of the window's scale series.
    ///
    /// # Errors
    /// As [`Machine::features`] and [`WaveletTransform::scale_series`].
    pub fn features<T: Sample>(&self, window: &[T]) -> Result<Features> {
        self.machine.features(&self.transform.scale_series(window)?)
    }

    /// The symbol of each value of the window's scale series.
    ///
    /// # Errors
    /// As [`WaveletMachine::features`].
    pub fn symbolise<T: Sample>(&self, window: &[T]) -> Result<Vec<u8>> {
        self.machine.symbolise(&self.transform.scale_series(window)?)
    }
}
