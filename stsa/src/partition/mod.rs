//! Partitions: the placement of the edges between symbols.

#[cfg(feature = "hilbert")]
pub(crate) mod analytic;
pub(crate) mod moments;
pub(crate) mod normalisation;
pub(crate) mod quantiser;
pub(crate) mod segmentation;
pub(crate) mod wavelet;

use statrs::function::erf::erfc_inv;

use crate::error::{Error, Result};
use crate::sort::{compare_values, sort_values};

/// The most boundaries searched to prove a maximum-entropy partition optimal.
const MAX_BAND_BOUNDARIES: usize = 1 << 16;

/// How the range of a signal is divided among the symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Partition {
    /// The symbols are as nearly equally frequent in the baseline as its ties allow. None is left empty.
    #[default]
    MaxEntropy,
    /// Cells of equal width between the baseline's extremes.
    Uniform,
    /// The cells of least squared error about their means, by dynamic programming: no random start.
    KMeans,
    /// Cells of equal probability under a normal distribution: the breakpoints of SAX.
    Gaussian,
    /// Divides the plane of the analytic signal, from the Hilbert transform, into `sectors` equal
    /// angles and `symbols / sectors` rings of maximum entropy.
    ///
    /// A symbol is `ring * sectors + sector`, with sectors counted anticlockwise from phase zero.
    #[cfg(feature = "hilbert")]
    Analytic {
        /// The number of angles, which must divide the number of symbols.
        sectors: usize,
    },
}

pub(crate) fn compute_uniform_edges(values: impl Iterator<Item = f64>, cells: usize) -> Vec<f64> {
    let [low, high] = find_min_max(values);
    let half_width = (high / 2.0 - low / 2.0) / cells as f64;
    (1..cells).map(|edge| (low / 2.0 + half_width * edge as f64) * 2.0).collect()
}

/// Returns the minimum and the maximum of finite `values`.
pub(crate) fn find_min_max(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], value: f64| {
        [if value < low { value } else { low }, if value > high { value } else { high }]
    };
    values.fold([f64::MAX, f64::MIN], widen)
}

/// Returns the edges of equal-count cells by selection, without sorting, or `None` if an edge would split a
/// tie. Reorders `values`.
pub(crate) fn select_equal_count_edges(
    values: &mut [f64],
    resolution: f64,
    cells: usize,
) -> Option<Vec<f64>> {
    if cells <= 1 || values.len() < cells {
        return (cells <= 1).then(Vec::new);
    }
    // The larger cells come last, as they do from `DistinctLevels::find_max_entropy_edges`.
    let (lower, smaller_cells) = (cells / 2, cells - values.len() % cells);
    let rank = lower * (values.len() / cells) + lower.saturating_sub(smaller_cells);
    let (below, &mut high, _) = values.select_nth_unstable_by(rank, compare_values);
    let [_, low] = find_min_max(below.iter().copied());
    if high - low <= resolution {
        return None;
    }
    let (below, above) = values.split_at_mut(rank);
    let edge = clamp_edge(low, high, low.midpoint(high));
    Some(
        [
            select_equal_count_edges(below, resolution, lower)?,
            vec![edge],
            select_equal_count_edges(above, resolution, cells - lower)?,
        ]
        .concat(),
    )
}

/// Returns `position` clamped to `(low, high]`.
fn clamp_edge(low: f64, high: f64, position: f64) -> f64 {
    position.max(low.next_up()).min(high)
}

/// The quantiles of the standard normal distribution.
pub(crate) fn compute_gaussian_edges(cells: usize) -> Vec<f64> {
    let quantile =
        |edge: usize| std::f64::consts::SQRT_2 * erfc_inv(2.0 * (cells - edge) as f64 / cells as f64);
    (1..cells).map(|edge| if 2 * edge < cells { -quantile(cells - edge) } else { quantile(edge) }).collect()
}

/// Sorted values, grouped into distinct levels. An edge may lie only between levels.
pub(crate) struct DistinctLevels {
    values: Vec<f64>,
    /// How many values lie below each boundary, from none to all.
    below: Vec<usize>,
}

impl DistinctLevels {
    /// Neighbours no further apart than `resolution` are one level.
    pub fn new(mut values: Vec<f64>, resolution: f64) -> Self {
        sort_values(&mut values);
        let is_boundary = |&index: &usize| {
            index == 0 || index == values.len() || values[index] - values[index - 1] > resolution
        };
        let below: Vec<usize> = (0..=values.len()).filter(is_boundary).collect();
        Self { values, below }
    }

    /// The number of levels, if they are enough for `cells` cells.
    fn check_level_count(&self, cells: usize) -> Result<usize> {
        let found = self.below.len() - 1;
        if found < cells { Err(Error::TooFewLevels { needed: cells, found }) } else { Ok(found) }
    }

    pub fn find_max_entropy_edges(&self, cells: usize) -> Result<Vec<f64>> {
        let (below, levels, total) = (&self.below, self.check_level_count(cells)?, self.values.len() as f64);
        let equal_weight = total / cells as f64;
        // The entropy lost by a cell of this weight, written so that it stays precise near zero.
        let loss =
            |weight: f64| weight * ((weight - equal_weight) / equal_weight).ln_1p() - (weight - equal_weight);
        let cost = |start: usize, end: usize| loss((below[end] - below[start]) as f64);

        // Cutting at the quantiles bounds the loss. A cut can then only lie where even a perfect
        // division of what is on either side of it would stay within that bound.
        let mut initial_cuts = vec![0];
        for cut in 1..cells {
            let quantile = below.partition_point(|&count| (count as f64) < equal_weight * cut as f64);
            initial_cuts.push(quantile.clamp(initial_cuts[cut - 1] + 1, levels - cells + cut));
        }
        initial_cuts.push(levels);
        let bound = initial_cuts.array_windows().map(|&[start, end]| cost(start, end)).sum::<f64>()
            * (1.0 + 1e-6)
            + 1e-9;
        let band = |cut: usize| {
            let (left, right) = (cut as f64, (cells - cut) as f64);
            let is_feasible = |&count: &usize| {
                left * loss(count as f64 / left) + right * loss((total - count as f64) / right) <= bound
            };
            let first = cut + below[cut..initial_cuts[cut]].partition_point(|count| !is_feasible(count));
            first
                ..initial_cuts[cut]
                    + 1
                    + below[initial_cuts[cut] + 1..=levels - cells + cut].partition_point(is_feasible)
        };
        let bands: Vec<_> = (1..cells).map(band).collect();
        let is_exact = levels <= segmentation::EXHAUSTIVE_LEVELS
            || bands.iter().map(ExactSizeIterator::len).sum::<usize>() <= MAX_BAND_BOUNDARIES;
        let cuts = if is_exact {
            segmentation::segment_within_bands(&bands, levels, &cost).0
        } else {
            segmentation::find_min_cost_cuts(levels, cells, |level| below[level] as f64 / total, &cost)
        };
        Ok(cuts.iter().map(|&cut| self.compute_edge(cut, f64::midpoint)).collect())
    }

    pub fn find_k_means_edges(&self, cells: usize) -> Result<Vec<f64>> {
        let Self { values, below } = self;
        let levels = self.check_level_count(cells)?;
        // Sums are taken about the median and in units of the range, against cancellation and overflow.
        let half_median = values[values.len() / 2] / 2.0;
        let half_range = (values[values.len() - 1] / 2.0 - values[0] / 2.0).max(f64::MIN_POSITIVE);
        let scaled = |value: f64| (value / 2.0 - half_median) / half_range;
        let mut sums = vec![(0.0, 0.0); below.len()];
        let middle = below.partition_point(|&count| count < values.len() / 2);
        let level_sums = |level: usize| {
            let (value, weight) = (scaled(values[below[level]]), (below[level + 1] - below[level]) as f64);
            (weight * value, weight * value * value)
        };
        // The sums accumulate outwards from the median, so that an outlier adds no rounding error to another
        // cell's cost.
        for level in middle..levels {
            let (sum, squares) = level_sums(level);
            sums[level + 1] = (sums[level].0 + sum, sums[level].1 + squares);
        }
        for level in (0..middle).rev() {
            let (sum, squares) = level_sums(level);
            sums[level] = (sums[level + 1].0 - sum, sums[level + 1].1 - squares);
        }
        let mean =
            |start: usize, end: usize| (sums[end].0 - sums[start].0) / (below[end] - below[start]) as f64;
        let cost = |start: usize, end: usize| {
            let squares = sums[end].1 - sums[start].1 - (sums[end].0 - sums[start].0) * mean(start, end);
            if end == start + 1 { 0.0 } else { squares }
        };
        let position = |level: usize| scaled(values[below[level]]) - scaled(values[0]);

        let mut cuts = segmentation::find_min_cost_cuts(levels, cells, position, &cost);
        cuts.insert(0, 0);
        cuts.push(levels);
        let between_means = |&[start, cut, end]: &[usize; 3]| {
            let middle = (mean(start, cut).midpoint(mean(cut, end)) * half_range + half_median) * 2.0;
            self.compute_edge(cut, |_, _| middle)
        };
        Ok(cuts.array_windows().map(between_means).collect())
    }

    /// Returns the edge at boundary `cut` that is nearest to `position(value below, value above)`.
    fn compute_edge(&self, cut: usize, position: impl Fn(f64, f64) -> f64) -> f64 {
        let (low, high) = (self.values[self.below[cut] - 1], self.values[self.below[cut]]);
        clamp_edge(low, high, position(low, high))
    }
}
