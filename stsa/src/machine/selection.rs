//! Choosing the alphabet size, the depth and the partition from the data.

use crate::counting::counts::Counts;
use crate::error::{Error, Result, check_min_count};
use crate::machine::Machine;
use crate::machine::features::Features;
use crate::machine::fit::{Baseline, compute_window_moments};
use crate::machine::options::{DMarkov, Normalisation};
use crate::machine::state_splitting::compute_state_penalty;
use crate::markov::distance::Distance;
use crate::parallel;
use crate::partition::Partition;
use crate::roc::Roc;
use crate::sample::Sample;
use crate::sort::{collect_sorted, to_descending_key};

/// A grid of machines to rank on the data.
///
/// Combinations that the data cannot support are left out: those with more symbols than the baseline
/// has levels, too many cells to hold, or more depth than a window has samples.
///
/// ```
/// // Which of the two lower levels comes next depends on the level two steps back.
/// let signal = [0.0, 5.0, 1.0, 5.0].repeat(500);
/// let ranked = stsa::Search::new().symbols(2..=6).rank(&[signal])?;
/// let best = &ranked[0].machine;
/// assert_eq!((best.symbols(), best.depth()), (3, 2));
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Search {
    symbols: Vec<usize>,
    depths: Vec<usize>,
    partitions: Vec<Partition>,
    normalisation: Normalisation,
}

/// A fitted machine and its score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The machine.
    pub machine: Machine,
    /// Its score; higher is better.
    pub score: f64,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            symbols: vec![2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32],
            depths: vec![0, 1, 2, 3],
            partitions: vec![
                Partition::MaxEntropy,
                Partition::Uniform,
                Partition::KMeans,
                Partition::Gaussian,
            ],
            normalisation: Normalisation::default(),
        }
    }
}

impl Search {
    /// Eleven alphabets of 2 to 32 symbols, depths 0 to 3, and the four partitions of the amplitude.
    pub fn new() -> Self {
        Self::default()
    }

    /// The alphabet sizes to try.
    pub fn symbols(self, symbols: impl IntoIterator<Item = usize>) -> Self {
        // There are only 255 valid sizes, so this truncates an unbounded iterator and keeps an invalid size
        // for the check.
        Self { symbols: symbols.into_iter().take(crate::MAX_SYMBOLS).collect(), ..self }
    }

    /// The depths to try.
    pub fn depths(self, depths: impl IntoIterator<Item = usize>) -> Self {
        Self { depths: depths.into_iter().take(crate::MAX_CELLS.ilog2() as usize).collect(), ..self }
    }

    /// The partitions to try.
    pub fn partitions(self, partitions: impl IntoIterator<Item = Partition>) -> Self {
        Self { partitions: partitions.into_iter().collect(), ..self }
    }

    /// The normalisation of every machine.
    pub fn normalisation(self, normalisation: Normalisation) -> Self {
        Self { normalisation, ..self }
    }

    /// Ranks the machines, best first, by the serial dependence that they capture.
    ///
    /// The score is the mutual information between state and next symbol, less the penalty for the visited
    /// states under the Bayesian information criterion, in nats per sample. That is the gain in
    /// log-likelihood over independent samples, which is comparable between partitions. Depth 0 scores zero,
    /// and ranks first on white noise. Ties go to the smaller machine.
    ///
    /// # Errors
    /// As [`DMarkov::fit_windows`], or when a list is empty or no combination suits the data.
    pub fn rank<T: Sample, W: AsRef<[T]> + Sync>(&self, windows: &[W]) -> Result<Vec<Candidate>> {
        self.rank_by(windows, |machine| {
            let counts = machine.counts_of_windows(windows)?;
            let extra_states = count_visited_states(&counts) - 1;
            let penalty = extra_states as f64 * compute_state_penalty(machine.symbols(), counts.total());
            Ok(if extra_states == 0 {
                0.0
            } else {
                counts.mutual_information() - penalty / counts.total() as f64
            })
        })
    }

    /// Ranks the machines, best first, by how well they tell `anomalous` windows from `normal` ones.
    ///
    /// Every other normal window fits the partition and the reference. The score is the area under the
    /// ROC curve of the remaining windows' Euclidean distance from that reference. Among ties, the smaller
    /// machine comes first. The winner's score is optimistic, as the best of many.
    ///
    /// # Errors
    /// As [`Search::rank`], or with fewer than two normal windows or no anomalous one. Windows are
    /// numbered through `normal` and on through `anomalous`.
    pub fn rank_labelled<T: Sample, W: AsRef<[T]> + Sync>(
        &self,
        normal: &[W],
        anomalous: &[W],
    ) -> Result<Vec<Candidate>> {
        check_min_count("normal windows", 2, normal.len())?;
        check_min_count("anomalous windows", 1, anomalous.len())?;
        compute_window_moments(normal.iter().chain(anomalous).map(W::as_ref))?;
        let training: Vec<&W> = normal.iter().step_by(2).collect();
        let held_out: Vec<&W> = normal.iter().skip(1).step_by(2).chain(anomalous).collect();
        let labels: Vec<bool> = (0..held_out.len()).map(|window| window >= normal.len() / 2).collect();
        self.rank_by(&training, |machine| {
            let reference = Features::average(&machine.features_of_windows(&training)?)?.morph;
            let scores = machine
                .map_windows(&held_out, |window| Distance::Euclidean.between(&window.morph, &reference))?;
            Ok(Roc::new(&scores, &labels)?.auc())
        })
    }

    fn rank_by<T: Sample, W: AsRef<[T]> + Sync>(
        &self,
        windows: &[W],
        score: impl Fn(&Machine) -> Result<f64> + Sync,
    ) -> Result<Vec<Candidate>> {
        check_min_count("alphabet sizes", 1, self.symbols.len())?;
        check_min_count("depths", 1, self.depths.len())?;
        check_min_count("partitions", 1, self.partitions.len())?;
        self.symbols.iter().try_for_each(|&symbols| DMarkov::new(symbols).depth(0).validate().map(drop))?;
        let baseline = Baseline::new(windows, self.normalisation)?;
        let mut fitted = Vec::new();
        for &partition in &self.partitions {
            let options = |symbols| {
                DMarkov::new(symbols).depth(0).partition(partition).normalisation(self.normalisation)
            };
            fitted.extend(self.symbols.iter().map(|&symbols| baseline.fit(options(symbols))));
        }

        let depths = self.depths.len();
        let candidate_count = fitted.len() * depths;
        let outcomes = parallel::map(
            candidate_count,
            candidate_count.saturating_mul(baseline.sample_count()),
            |index| {
                let machine = fitted[index / depths].clone()?.with_depth(self.depths[index % depths])?;
                Ok(Candidate { score: score(&machine)?, machine })
            },
        );
        let first_failure: Option<Error> =
            outcomes.iter().find_map(|outcome: &Result<_>| outcome.as_ref().err().cloned());
        let candidates: Vec<Candidate> = outcomes.into_iter().flatten().collect();
        let by_size = collect_sorted(&candidates, |candidate| candidate.machine.words.cell_count() as u64);
        let ranked = collect_sorted(&by_size, |candidate| to_descending_key(candidate.score));
        match first_failure {
            Some(error) if ranked.is_empty() => Err(error),
            _ => Ok(ranked),
        }
    }
}

fn count_visited_states(counts: &Counts) -> usize {
    counts.as_slice().chunks_exact(counts.symbols()).filter(|row| row.iter().any(|&count| count > 0)).count()
}
