//! The options of a D-Markov machine, and fitting them to a baseline.

use crate::counting::WordSpace;
use crate::counting::smoothing::Smoothing;
use crate::error::{Error, Result, check_all_finite, check_length, require};
use crate::machine::Machine;
use crate::machine::fit::Baseline;
use crate::partition::Partition;
use crate::sample::Sample;

/// How a window is normalised before it is quantised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Normalisation {
    /// By the window's mean and standard deviation: the symbols are invariant to gain and offset.
    #[default]
    Window,
    /// By the baseline's mean and standard deviation: the symbols respond to gain and offset.
    Baseline,
    /// No normalisation: as `Baseline`, but the edges are in the samples' units.
    None,
}

/// The options of a D-Markov machine, whose state is its last `depth` symbols.
///
/// ```
/// use stsa::{DMarkov, Normalisation, Partition};
///
/// let baseline = [0.0, 1.0, 2.0, 3.0, 4.0];
/// let options = DMarkov::new(4).depth(2).partition(Partition::Uniform).normalisation(Normalisation::None);
/// let machine = options.fit(&baseline)?;
/// assert_eq!(machine.edges(), [1.0, 2.0, 3.0]);
/// assert_eq!(machine.states(), 16);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct DMarkov {
    pub(crate) symbols: usize,
    pub(crate) depth: usize,
    pub(crate) partition: Partition,
    pub(crate) normalisation: Normalisation,
    pub(crate) smoothing: Smoothing,
}

impl DMarkov {
    /// An alphabet of 2 to 256 symbols, at depth 1, with a maximum-entropy partition, each window
    /// normalised, and Laplace smoothing.
    pub fn new(symbols: usize) -> Self {
        Self {
            symbols,
            depth: 1,
            partition: Partition::default(),
            normalisation: Normalisation::default(),
            smoothing: Smoothing::default(),
        }
    }

    /// The number of symbols in a state. At depth 0 the machine has one state, and is a histogram.
    pub fn depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// How the signal's range is divided among the symbols.
    pub fn partition(self, partition: Partition) -> Self {
        Self { partition, ..self }
    }

    /// How each window is normalised.
    pub fn normalisation(self, normalisation: Normalisation) -> Self {
        Self { normalisation, ..self }
    }

    /// How counts become probabilities.
    pub fn smoothing(self, smoothing: Smoothing) -> Self {
        Self { smoothing, ..self }
    }

    /// Fits the partition to `baseline`, taken as one window.
    ///
    /// # Errors
    /// When an option is out of range, the machine would exceed [`MAX_CELLS`](crate::MAX_CELLS), a
    /// sample is not finite, or the baseline has too few distinct values for the symbols.
    pub fn fit<T: Sample>(&self, baseline: &[T]) -> Result<Machine> {
        self.fit_windows(&[baseline]).map_err(|error| match error {
            Error::InWindow { cause, .. } => *cause,
            other => other,
        })
    }

    /// Fits the partition to several windows together, each normalised as the options say. Under
    /// [`Normalisation::Window`] a flat window has no shape, and is left out.
    ///
    /// # Errors
    /// As [`DMarkov::fit`], naming the invalid window.
    pub fn fit_windows<T: Sample, W: AsRef<[T]>>(&self, windows: &[W]) -> Result<Machine> {
        self.validate()?;
        Baseline::new(windows, self.normalisation)?.fit(*self)
    }

    /// A machine with the given edges instead of fitted ones: `symbols - 1` of them, ascending, in
    /// standard deviations under [`Normalisation::Window`] and in the samples' units under
    /// [`Normalisation::None`].
    ///
    /// # Errors
    /// When an option is out of range, the edges are not as described, or the normalisation needs a
    /// baseline.
    pub fn with_edges(&self, edges: &[f64]) -> Result<Machine> {
        Machine::new(*self, edges.to_vec(), None)
    }

    /// The number of sectors, when the partition is of the analytic signal.
    pub(crate) fn sectors(&self) -> Option<usize> {
        #[cfg(feature = "hilbert")]
        if let Partition::Analytic { sectors } = self.partition {
            return Some(sectors);
        }
        None
    }

    pub(crate) fn validate(&self) -> Result<WordSpace> {
        let words = WordSpace::new(self.symbols, self.depth)?;
        self.smoothing.pseudo_count()?;
        let sectors = self.sectors().unwrap_or(1);
        require(
            self.symbols.is_multiple_of(sectors),
            "sectors",
            sectors as f64,
            "a divisor of the number of symbols",
        )?;
        Ok(words)
    }

    pub(crate) fn check_edges(&self, edges: &[f64]) -> Result<()> {
        check_length("edges", self.symbols / self.sectors().unwrap_or(1) - 1, edges.len())?;
        check_all_finite(edges.iter().copied())?;
        edges
            .array_windows()
            .try_for_each(|&[low, high]| require(low <= high, "an edge", high, "ascending edges"))
    }
}
