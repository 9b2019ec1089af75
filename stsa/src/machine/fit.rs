//! Fitting partitions to a baseline.

use std::cell::OnceCell;

use crate::error::{Error, Result, check_min_count};
use crate::machine::Machine;
use crate::machine::options::{DMarkov, Normalisation};
use crate::partition::moments::Moments;
use crate::partition::normalisation::{EDGE_MARGIN, Scale};
use crate::partition::{self, DistinctLevels, Partition};
use crate::sample::Sample;

/// Validated baseline windows, sorted at most once for any number of partitions.
pub(crate) struct Baseline<'a, T> {
    windows: Vec<(&'a [T], Option<Scale>)>,
    normalisation: Normalisation,
    pooled: Moments,
    amplitudes: OnceCell<DistinctLevels>,
    #[cfg(feature = "hilbert")]
    envelopes: OnceCell<DistinctLevels>,
}

/// Returns the moments of each window, or an error that names the first invalid window.
pub(crate) fn compute_window_moments<'a, T: Sample>(
    windows: impl Iterator<Item = &'a [T]>,
) -> Result<Vec<Moments>> {
    let moments_of = |(index, window): (usize, &[T])| {
        check_min_count("samples", 2, window.len())
            .and_then(|()| Moments::from_samples(window))
            .map_err(|error| error.in_window(index))
    };
    windows.enumerate().map(moments_of).collect()
}

impl<'a, T: Sample> Baseline<'a, T> {
    pub fn new<W: AsRef<[T]>>(windows: &'a [W], normalisation: Normalisation) -> Result<Self> {
        check_min_count("windows", 1, windows.len())?;
        let moments = compute_window_moments(windows.iter().map(W::as_ref))?;
        let pooled = moments.iter().copied().fold(Moments::default(), Moments::merge);
        let scaled = |(window, window_moments): (&'a W, Moments)| match normalisation {
            Normalisation::Window => (!window_moments.is_flat())
                .then(|| (window.as_ref(), Some(Scale::from_moments(window_moments)))),
            Normalisation::Baseline => Some((window.as_ref(), Some(Scale::from_moments(pooled)))),
            Normalisation::None => Some((window.as_ref(), None)),
        };
        Ok(Self {
            windows: windows.iter().zip(moments).filter_map(scaled).collect(),
            normalisation,
            pooled,
            amplitudes: OnceCell::new(),
            #[cfg(feature = "hilbert")]
            envelopes: OnceCell::new(),
        })
    }

    pub fn sample_count(&self) -> usize {
        self.pooled.count
    }

    pub fn fit(&self, options: DMarkov) -> Result<Machine> {
        let symbols = options.validate()?.symbols;
        if self.pooled.is_flat() || self.windows.is_empty() {
            return Err(Error::TooFewLevels { needed: symbols, found: 1 });
        }
        let edges = match options.partition {
            Partition::MaxEntropy => self.fit_max_entropy(
                &self.amplitudes,
                || self.concatenate_windows(self.iterate_normalised()),
                symbols,
            )?,
            Partition::KMeans => self
                .amplitudes
                .get_or_init(|| {
                    DistinctLevels::new(
                        self.concatenate_windows(self.iterate_normalised()),
                        self.resolution(),
                    )
                })
                .find_k_means_edges(symbols)?,
            Partition::Uniform => {
                let extremes = self.windows.iter().flat_map(|&(window, scale)| {
                    partition::find_min_max(Scale::normalise(None, window))
                        .map(|value| scale.map_or(value, |scale| scale.apply(value)))
                });
                partition::compute_uniform_edges(extremes, symbols)
            }
            Partition::Gaussian if self.normalisation == Normalisation::None => {
                let to_sample_units =
                    |edge: f64| (self.pooled.mean + self.pooled.std_dev() * edge).clamp(f64::MIN, f64::MAX);
                partition::compute_gaussian_edges(symbols).into_iter().map(to_sample_units).collect()
            }
            Partition::Gaussian => partition::compute_gaussian_edges(symbols),
            #[cfg(feature = "hilbert")]
            Partition::Analytic { sectors } => {
                let envelopes = self.iterate_normalised().map(|window| {
                    crate::partition::analytic::PolarSignal::from_samples(window.collect()).envelope
                });
                self.fit_max_entropy(
                    &self.envelopes,
                    || self.concatenate_windows(envelopes),
                    symbols / sectors,
                )?
            }
        };
        Machine::new(
            options,
            edges,
            (self.normalisation == Normalisation::Baseline).then(|| Scale::from_moments(self.pooled)),
        )
    }

    fn iterate_normalised(&self) -> impl Iterator<Item = impl Iterator<Item = f64>> {
        self.windows.iter().map(|&(window, scale)| Scale::normalise(scale, window))
    }

    fn fit_max_entropy(
        &self,
        sorted: &OnceCell<DistinctLevels>,
        values: impl FnOnce() -> Vec<f64>,
        cells: usize,
    ) -> Result<Vec<f64>> {
        if let Some(levels) = sorted.get() {
            return levels.find_max_entropy_edges(cells);
        }
        let mut values = values();
        match partition::select_equal_count_edges(&mut values, self.resolution(), cells) {
            Some(edges) => Ok(edges),
            None => sorted
                .get_or_init(|| DistinctLevels::new(values, self.resolution()))
                .find_max_entropy_edges(cells),
        }
    }

    fn concatenate_windows(&self, windows: impl Iterator<Item = impl IntoIterator<Item = f64>>) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.sample_count());
        windows.for_each(|window| values.extend(window));
        values
    }

    /// The minimum gap for an edge, so that no edge separates values that differ only by the rounding of
    /// normalisation.
    fn resolution(&self) -> f64 {
        if self.normalisation == Normalisation::None { 0.0 } else { 4.0 * EDGE_MARGIN }
    }
}
