//! A fitted D-Markov machine.

pub(crate) mod features;
pub(crate) mod fit;
pub(crate) mod multivariate;
pub(crate) mod options;
pub(crate) mod selection;
pub(crate) mod sliding;
pub(crate) mod state_splitting;
pub(crate) mod stream;
pub(crate) mod variable_depth;
pub(crate) mod wavelet;

use crate::counting::counts::Counts;
use crate::counting::{SymbolSource, WordSpace, sum_tables};
use crate::error::{Result, check_length, check_min_count};
use crate::machine::features::Features;
use crate::machine::options::{DMarkov, Normalisation};
use crate::partition::Partition;
use crate::partition::moments::Moments;
use crate::partition::normalisation::Scale;
use crate::partition::quantiser::Quantiser;
use crate::sample::Sample;
use crate::{counting::smoothing, parallel};

/// Above this many cells per sample, sorting a window's words is faster than filling a dense table.
const SPARSE_CELLS_PER_SAMPLE: usize = 8;
/// Up to this many cells the table is always dense, which is faster to compare.
const DENSE_CELLS: usize = 2048;

/// A partition and a depth, ready to reduce windows to [`Features`]. Made by [`DMarkov::fit`].
///
/// A window may be of any [`Sample`] type and any length above the depth, whatever the baseline's were.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unvalidated"))]
pub struct Machine {
    options: DMarkov,
    edges: Vec<f64>,
    baseline: Option<Scale>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) words: WordSpace,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) prior: f64,
}

impl Machine {
    pub(crate) fn new(options: DMarkov, edges: Vec<f64>, baseline: Option<Scale>) -> Result<Self> {
        let words = options.validate()?;
        options.check_edges(&edges)?;
        let by_baseline = options.normalisation == Normalisation::Baseline;
        check_length("baselines to normalise by", by_baseline.into(), baseline.is_some().into())?;
        baseline.map_or(Ok(()), Scale::validate)?;
        Ok(Self { options, edges, baseline, words, prior: options.smoothing.pseudo_count()? })
    }

    /// The options that it was made with.
    pub fn options(&self) -> DMarkov {
        self.options
    }

    /// The size of the alphabet.
    pub fn symbols(&self) -> usize {
        self.words.symbols
    }

    /// The number of symbols in a state.
    pub fn depth(&self) -> usize {
        self.words.depth
    }

    /// The number of states: `symbols` to the power of `depth`.
    pub fn states(&self) -> usize {
        self.words.states
    }

    /// The kind of partition.
    pub fn partition(&self) -> Partition {
        self.options.partition
    }

    /// The edges between the symbols, ascending, in normalised units. A value on an edge takes the
    /// symbol above it. For the analytic partition they are the radii between the rings.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The mean, standard deviation and morph matrix of a window.
    ///
    /// # Errors
    /// When a sample is not finite, or there are fewer than two or no more than the depth.
    pub fn features<T: Sample>(&self, window: &[T]) -> Result<Features> {
        let moments = self.compute_moments(window)?;
        let morph = self.with_source(window, moments, |source| {
            if self.is_sparse(window.len()) {
                smoothing::build_sparse_morph(
                    &self.words.collect_sorted_words(source),
                    self.words,
                    self.prior,
                )
            } else {
                smoothing::build_dense_morph(&self.words.count(source), self.symbols(), self.prior)
            }
        });
        Ok(Features::new(moments, morph))
    }

    /// The features of many windows, in parallel under the `rayon` feature.
    ///
    /// # Errors
    /// As [`Machine::features`], naming the first invalid window.
    pub fn features_of_windows<T: Sample, W: AsRef<[T]> + Sync>(
        &self,
        windows: &[W],
    ) -> Result<Vec<Features>> {
        self.map_windows(windows, Ok)
    }

    /// As [`Machine::features_of_windows`], but keeps only what `reduce` makes of each window's
    /// features, such as their distance from a reference.
    ///
    /// # Errors
    /// The error of [`Machine::features`] or of `reduce`, naming the first invalid window.
    pub fn map_windows<T: Sample, W: AsRef<[T]> + Sync, R: Send>(
        &self,
        windows: &[W],
        reduce: impl Fn(Features) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let samples = windows.iter().map(|window| window.as_ref().len()).sum();
        let results = parallel::map(windows.len(), samples, |index| {
            self.features(windows[index].as_ref()).and_then(&reduce).map_err(|error| error.in_window(index))
        });
        results.into_iter().collect()
    }

    /// How often each symbol follows each state in a window.
    ///
    /// # Errors
    /// As [`Machine::features`].
    pub fn counts<T: Sample>(&self, window: &[T]) -> Result<Counts> {
        let values =
            self.with_source(window, self.compute_moments(window)?, |source| self.words.count(source));
        Ok(Counts::new_unchecked(self.symbols(), values))
    }

    /// The counts of many windows added up, with no transition from one window into the next.
    ///
    /// # Errors
    /// As [`Machine::features`], naming the first invalid window.
    pub fn counts_of_windows<T: Sample, W: AsRef<[T]> + Sync>(&self, windows: &[W]) -> Result<Counts> {
        check_min_count("windows", 1, windows.len())?;
        let samples = windows.iter().map(|window| window.as_ref().len()).sum();
        let shard_length = windows.len().div_ceil(self.words.choose_shard_count(samples));
        let tables = parallel::map(windows.len().div_ceil(shard_length), samples, |shard| {
            let mut table = vec![0; self.words.cell_count()];
            for (index, window) in
                windows.iter().map(W::as_ref).enumerate().skip(shard * shard_length).take(shard_length)
            {
                let moments = self.compute_moments(window).map_err(|error| error.in_window(index))?;
                self.with_source(window, moments, |source| self.words.count_into(source, &mut table));
            }
            Ok(table)
        });
        Ok(Counts::new_unchecked(self.symbols(), sum_tables(tables.into_iter().collect::<Result<_>>()?)))
    }

    /// The symbol of each sample of a window.
    ///
    /// # Errors
    /// As [`Machine::features`].
    pub fn symbolise<T: Sample>(&self, window: &[T]) -> Result<Vec<u8>> {
        let scale = self.select_scale(self.compute_moments(window)?);
        Ok(self
            .symbolise_analytic(window, scale)
            .unwrap_or_else(|| self.create_quantiser(scale).symbolise(window)))
    }

    /// The counts of the cross machine from `source`, read by this machine, to `target`, read by
    /// `target_machine`: how often each of the target's symbols follows each of the source's states.
    ///
    /// # Errors
    /// As [`Machine::features`] and [`Counts::cross`].
    pub fn cross<T: Sample, U: Sample>(
        &self,
        source: &[T],
        target_machine: &Self,
        target: &[U],
    ) -> Result<Counts> {
        check_length("samples in the target", source.len(), target.len())?;
        let (source, target) = (self.symbolise(source)?, target_machine.symbolise(target)?);
        Counts::cross((&source, self.symbols()), (&target, target_machine.symbols()), self.depth())
    }

    pub(crate) fn with_depth(self, depth: usize) -> Result<Self> {
        Self::new(self.options.depth(depth), self.edges, self.baseline)
    }

    /// Returns the quantiser if it is the same for every window.
    pub(crate) fn get_fixed_quantiser<T: Sample>(&self) -> Option<Quantiser<T>> {
        let is_fixed =
            self.options.normalisation != Normalisation::Window && self.options.sectors().is_none();
        is_fixed.then(|| self.create_quantiser(self.baseline))
    }

    pub(crate) fn check_sample_count(&self, samples: usize) -> Result<()> {
        check_min_count("samples", self.depth().max(1) + 1, samples)
    }

    pub(crate) fn is_sparse(&self, samples: usize) -> bool {
        self.words.cell_count() > samples.saturating_mul(SPARSE_CELLS_PER_SAMPLE).max(DENSE_CELLS)
    }

    fn compute_moments<T: Sample>(&self, window: &[T]) -> Result<Moments> {
        self.check_sample_count(window.len())?;
        Moments::from_samples(window)
    }

    fn select_scale(&self, window: Moments) -> Option<Scale> {
        if self.options.normalisation == Normalisation::Window {
            Some(Scale::from_moments(window))
        } else {
            self.baseline
        }
    }

    fn create_quantiser<T: Sample>(&self, scale: Option<Scale>) -> Quantiser<T> {
        Quantiser::new(
            self.edges.iter().map(|&edge| scale.map_or(edge, |scale| scale.denormalise_edge(edge))),
        )
    }

    fn with_source<T: Sample, R>(
        &self,
        window: &[T],
        moments: Moments,
        consume: impl FnOnce(&dyn SymbolSource) -> R,
    ) -> R {
        let scale = self.select_scale(moments);
        match self.symbolise_analytic(window, scale) {
            Some(symbols) => consume(&symbols.as_slice()),
            None => consume(&(window, &self.create_quantiser(scale))),
        }
    }

    /// The window's symbols, when the partition is of the analytic signal.
    #[cfg_attr(not(feature = "hilbert"), expect(unused_variables))]
    fn symbolise_analytic<T: Sample>(&self, window: &[T], scale: Option<Scale>) -> Option<Vec<u8>> {
        #[cfg(feature = "hilbert")]
        if let Some(sectors) = self.options.sectors() {
            let polar = crate::partition::analytic::PolarSignal::from_samples(
                Scale::normalise(scale, window).collect(),
            );
            return Some(polar.symbolise(&self.create_quantiser(None), sectors));
        }
        None
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unvalidated {
    options: DMarkov,
    edges: Vec<f64>,
    baseline: Option<Scale>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unvalidated> for Machine {
    type Error = crate::Error;

    fn try_from(Unvalidated { options, edges, baseline }: Unvalidated) -> Result<Self> {
        Self::new(options, edges, baseline)
    }
}
