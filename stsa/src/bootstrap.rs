//! The cluster bootstrap, and a ROC curve to resample with it.

use crate::error::{Result, check_all_finite, check_min_count, require};
use crate::sort::{collect_sorted, sort_values, to_descending_key};

/// Resamples whole clusters with replacement, for cases that are alike within a cluster.
///
/// ```
/// use stsa::{ClusterBootstrap, ClusteredRoc, ScoredCase};
///
/// let cases = [(0.1, false, 0), (0.9, true, 0), (0.6, false, 1), (0.5, true, 1)]
///     .map(|(score, is_positive, cluster)| ScoredCase { score, is_positive, weight: 1.0, cluster });
/// let roc = ClusteredRoc::new(&cases)?;
/// let mut draws = [0, 0, 0, 1, 1, 1].into_iter(); // in practice, a random number generator
/// let bootstrap = ClusterBootstrap::new(2, 3, &mut |_| draws.next().unwrap())?;
/// assert_eq!(bootstrap.estimate(1.0, &|counts| roc.compute_auc(counts)), Some((0.75, [0.0, 1.0])));
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterBootstrap {
    /// For each resample, how often each cluster was drawn.
    resamples: Vec<Vec<f64>>,
}

impl ClusterBootstrap {
    /// Draws `resample_count` resamples. `draw_index(n)` must return a uniformly random index below `n`.
    ///
    /// # Errors
    /// When a count is 0, their product exceeds 2^30, or `draw_index` returns an index that is too large.
    pub fn new(
        cluster_count: usize,
        resample_count: usize,
        draw_index: &mut dyn FnMut(usize) -> usize,
    ) -> Result<Self> {
        check_min_count("clusters", 1, cluster_count)?;
        check_min_count("resamples", 1, resample_count)?;
        let size = cluster_count as f64 * resample_count as f64;
        require(size <= f64::from(1 << 30), "cluster_count * resample_count", size, "at most 2^30")?;
        let mut resamples = vec![vec![0.0; cluster_count]; resample_count];
        for counts in &mut resamples {
            for _ in 0..cluster_count {
                let index = draw_index(cluster_count);
                require(index < cluster_count, "a drawn index", index as f64, "below cluster_count")?;
                counts[index] += 1.0;
            }
        }
        Ok(Self { resamples })
    }

    /// The number of clusters.
    pub fn cluster_count(&self) -> usize {
        self.resamples[0].len()
    }

    /// Returns `statistic` of the original sample, and its percentile interval at `level`, extended to hold it.
    ///
    /// `statistic` takes the number of times that each cluster is counted. Resamples for which it is NaN are
    /// skipped. The result is `None` if it is NaN for the original sample or for every resample, or if `level` is
    /// not from 0 to 1.
    pub fn estimate(&self, level: f64, statistic: &dyn Fn(&[f64]) -> f64) -> Option<(f64, [f64; 2])> {
        let value = statistic(&vec![1.0; self.cluster_count()]);
        let mut values: Vec<f64> =
            self.resamples.iter().map(|counts| statistic(counts)).filter(|value| !value.is_nan()).collect();
        sort_values(&mut values);
        let last =
            values.len().checked_sub(1).filter(|_| value.is_finite() && (0.0..=1.0).contains(&level))?;
        let [lower, upper] = [1.0 - level, 1.0 + level].map(|twice_probability| {
            let position = twice_probability / 2.0 * last as f64;
            let (below, above) = (values[position as usize], values[position.ceil() as usize]);
            below + position.fract() * (above - below)
        });
        Some((value, [lower.min(value), upper.max(value)]))
    }
}

/// One case of a [`ClusteredRoc`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredCase {
    /// Higher for a case that is more likely to be positive.
    pub score: f64,
    /// Its true class.
    pub is_positive: bool,
    /// Its weight, which must be 0 or more.
    pub weight: f64,
    /// The index of its cluster.
    pub cluster: usize,
}

/// A ROC curve of weighted cases, sorted once so that each resample takes linear time.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusteredRoc {
    /// By falling score.
    cases: Vec<ScoredCase>,
}

impl ClusteredRoc {
    /// Sorts `cases`.
    ///
    /// # Errors
    /// When a score or a weight is not finite, or a weight is negative.
    pub fn new(cases: &[ScoredCase]) -> Result<Self> {
        check_all_finite(cases.iter().map(|case| case.score))?;
        check_all_finite(cases.iter().map(|case| case.weight))?;
        cases
            .iter()
            .try_for_each(|case| require(case.weight >= 0.0, "a weight", case.weight, "0 or more"))?;
        Ok(Self { cases: collect_sorted(cases, |case| to_descending_key(case.score)) })
    }

    /// Returns the area under the curve when cluster `i` counts `counts[i]` times, and 0 times past the end of
    /// `counts`. It is NaN if a class then has no weight.
    pub fn compute_auc(&self, counts: &[f64]) -> f64 {
        let (mut previous, mut area) = ([0.0; 2], 0.0);
        for point in self.accumulate(|cluster| counts.get(cluster).copied().unwrap_or(0.0)) {
            area += (point[0] - previous[0]) * point[1].midpoint(previous[1]);
            previous = point;
        }
        area / (previous[0] * previous[1])
    }

    /// Returns the false and true positive rates from `[0, 0]` to `[1, 1]`, or nothing if a class has no weight.
    pub fn compute_points(&self) -> Vec<[f64; 2]> {
        let totals: Vec<[f64; 2]> = [[0.0; 2]].into_iter().chain(self.accumulate(|_| 1.0)).collect();
        let [negative, positive] = totals[totals.len() - 1];
        let rates = totals.iter().map(|total| [total[0] / negative, total[1] / positive]);
        rates.filter(|_| negative > 0.0 && positive > 0.0).collect()
    }

    /// Yields the weight of the negative and of the positive cases down to each distinct score.
    fn accumulate(&self, get_count: impl Fn(usize) -> f64) -> impl Iterator<Item = [f64; 2]> {
        self.cases.chunk_by(|a, b| a.score == b.score).scan([0.0; 2], move |totals, tied| {
            tied.iter().for_each(|case| {
                totals[usize::from(case.is_positive)] += case.weight * get_count(case.cluster)
            });
            Some(*totals)
        })
    }
}
