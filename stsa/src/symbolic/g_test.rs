//! The likelihood-ratio (G) test of independence in several contingency tables, conditional on their margins.
//!
//! `G` is the sum of the cells' deviances. Its chi-squared limit fails when many cells have small expected counts, so
//! the test uses the gamma distribution with the null mean and variance of `G`. Each count is hypergeometric, which
//! gives the exact mean. For the variance, each deviance is split into a part that is linear in the count and a
//! residual. Linear parts have the counts' correlation; residuals, which are nearly quadratic, are given its square.

use statrs::function::gamma::checked_gamma_ur;

/// The minimum mean count of a cell.
const MIN_COUNT_PER_CELL: f64 = 5.0;
/// The minimum expected number of pairs of observations that share a cell outside their table's largest row and
/// column. With fewer, `G` takes too few values for a continuous approximation. In one 2 x 2 table, this is the usual
/// rule of an expected count of 5.
const MIN_PAIR_COUNT: f64 = 12.5;
/// Above this variance, a count is treated as normal.
const MAX_SUMMED_VARIANCE: f64 = 1e4;
/// Counts whose probability is below this fraction of the mode's are omitted.
const MIN_RELATIVE_PROBABILITY: f64 = 1e-16;

/// The non-zero totals of each table: those of its rows, a zero, those of its columns, and a zero.
pub(super) struct Margins(Vec<u64>);

impl Margins {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    /// Appends a table's row or column `totals`, and returns how many are not zero.
    pub fn push(&mut self, totals: &[u64]) -> usize {
        let start = self.0.len();
        self.0.extend(totals.iter().filter(|&&total| total > 0));
        self.0.push(0);
        self.0.len() - start - 1
    }

    /// Returns the null distribution of G, or `None` if the counts are too small.
    pub fn compute_null_moments(&self) -> Option<NullMoments> {
        let convert = |totals: &[u64]| totals.iter().map(|&total| total as f64).collect();
        let margins: Vec<Vec<f64>> = self.0.split(|&total| total == 0).map(convert).collect();
        let mut tables: Vec<_> = margins.as_chunks::<2>().0.iter().collect();
        let cell_count: usize = tables.iter().map(|[rows, columns]| rows.len() * columns.len()).sum();
        if tables.iter().flat_map(|[rows, _]| rows).sum::<f64>() < MIN_COUNT_PER_CELL * cell_count as f64 {
            return None;
        }
        tables.retain(|[rows, columns]| rows.len() > 1 && columns.len() > 1);
        if tables.is_empty() {
            return Some(NullMoments { mean: 0.0, variance: 0.0 });
        }
        if tables.iter().map(|[rows, columns]| compute_pair_count(rows, columns)).sum::<f64>()
            < MIN_PAIR_COUNT
        {
            return None;
        }
        let (mut mean, mut variance) = (0.0, 0.0);
        for [rows, columns] in tables {
            let (table_mean, table_variance) = compute_table_moments(rows, columns);
            (mean, variance) = (mean + table_mean, variance + table_variance);
        }
        Some(NullMoments { mean, variance })
    }
}

/// The mean and the variance of G without any dependence.
pub(super) struct NullMoments {
    pub mean: f64,
    pub variance: f64,
}

impl NullMoments {
    /// Returns the upper tail at `statistic` of the gamma distribution with these moments, or 1 if either is 0.
    pub fn compute_p_value(&self, statistic: f64) -> f64 {
        let rate = self.mean / self.variance;
        if !rate.is_finite() {
            return 1.0;
        }
        checked_gamma_ur(self.mean * rate, statistic * rate).unwrap_or(1.0)
    }
}

/// Returns one table's share of the count that [`MIN_PAIR_COUNT`] limits.
fn compute_pair_count(rows: &[f64], columns: &[f64]) -> f64 {
    let count_pairs = |total: f64| 0.5 * total * (total - 1.0);
    let count_minor_pairs = |totals: &[f64]| {
        let pair_counts = totals.iter().map(|&total| count_pairs(total));
        pair_counts.clone().sum::<f64>() - pair_counts.fold(0.0, f64::max)
    };
    count_minor_pairs(rows) * count_minor_pairs(columns) / count_pairs(rows.iter().sum())
}

/// Returns the null mean and variance of `G` in a table with the totals `rows` and `columns`.
fn compute_table_moments(rows: &[f64], columns: &[f64]) -> (f64, f64) {
    let total: f64 = rows.iter().sum();
    let cells: Vec<[f64; 3]> = rows
        .iter()
        .flat_map(|&row| columns.iter().map(move |&column| compute_cell_moments(row, column, total)))
        .collect();
    // The correlation of two counts is the product of a factor for their rows and one for their columns. A factor is
    // 1 within a row, and `-sqrt(odds * other_odds)` between rows. Its power `degree` is therefore a diagonal matrix
    // plus `sign` times an outer product, so the sum over all pairs of cells takes linear time.
    let compute_variance = |degree: usize, sign: f64| {
        let compute_weight = |margin: &f64| (margin / (total - margin)).powf(0.5 * degree as f64);
        let column_weights: Vec<f64> = columns.iter().map(compute_weight).collect();
        let compute_row_form = |values: &[f64]| {
            let (mut diagonal_sum, mut weighted_sum) = (0.0, 0.0);
            for (value, weight) in values.iter().zip(&column_weights) {
                diagonal_sum += (1.0 - sign * weight * weight) * value * value;
                weighted_sum += weight * value;
            }
            diagonal_sum + sign * weighted_sum * weighted_sum
        };
        let (mut variance, mut weighted_row) = (0.0, vec![0.0; columns.len()]);
        for (row, weight) in cells.chunks_exact(columns.len()).zip(rows.iter().map(compute_weight)) {
            let values: Vec<f64> = row.iter().map(|cell| cell[degree]).collect();
            variance += (1.0 - sign * weight * weight) * compute_row_form(&values);
            weighted_row.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
        variance + sign * compute_row_form(&weighted_row)
    };
    (cells.iter().map(|cell| cell[0]).sum(), compute_variance(1, -1.0) + compute_variance(2, 1.0))
}

/// Returns the mean of a cell's deviance, its covariance with the standardised count, and the standard deviation of
/// its residual on that count.
fn compute_cell_moments(row: f64, column: f64, total: f64) -> [f64; 3] {
    let expected = row * column / total;
    let variance = expected * (total - row) * (total - column) / (total * (total - 1.0));
    if variance > MAX_SUMMED_VARIANCE {
        return [variance / expected, 0.0, std::f64::consts::SQRT_2 * variance / expected];
    }
    // The ratio of the probabilities of `count + 1` and `count`.
    let compute_ratio = |count: f64| {
        (row - count) * (column - count) / ((count + 1.0) * (total - row - column + count + 1.0))
    };
    let mut sums = [0.0; 4];
    let mut add_count = |count: f64, weight: f64| {
        let excess = count - expected;
        let deviance = 2.0 * (if count > 0.0 { count * (excess / expected).ln_1p() } else { 0.0 } - excess);
        let terms = [1.0, deviance, deviance * excess, deviance * deviance];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
    };
    let mode = ((row + 1.0) * (column + 1.0) / (total + 2.0)).floor();
    // Each loop ends at the latest where the support does, with a weight of zero.
    let (mut count, mut weight) = (mode, 1.0);
    while weight > MIN_RELATIVE_PROBABILITY {
        add_count(count, weight);
        (count, weight) = (count + 1.0, weight * compute_ratio(count));
    }
    (count, weight) = (mode - 1.0, compute_ratio(mode - 1.0).recip());
    while weight > MIN_RELATIVE_PROBABILITY {
        add_count(count, weight);
        (count, weight) = (count - 1.0, weight / compute_ratio(count - 1.0));
    }
    let [_, mean, covariance, mean_square] = sums.map(|sum| sum / sums[0]);
    let linear = covariance / variance.sqrt();
    [mean, linear, (mean_square - mean * mean - linear * linear).max(0.0).sqrt()]
}
