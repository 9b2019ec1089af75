//! Yule-Walker autoregressions, of a complete series or of one with gaps.

use crate::error::{Error, Result};
use crate::numeric::lagged_products::compute_lagged_products;
use crate::numeric::linear_algebra::{dot_long, subtract_multiple};

/// The approximate maximum number of multiplications that the gaps and lags add to one EM iteration.
const MAX_ITERATION_COST: usize = 50_000_000;
const MAX_ITERATIONS: usize = 200;
/// EM ends when no partial autocorrelation changes by more than this fraction of its standard error.
const TOLERANCE: f64 = 0.002;

pub(super) struct Autoregression {
    /// The partial autocorrelations from lag 0.
    pub partials: Vec<f64>,
    /// The coefficients from lag 1.
    coefficients: Vec<f64>,
    /// The innovations' variance, in the unit of the autocovariances.
    variance: f64,
}

impl Autoregression {
    /// Solves for the `covariances` from lag 0, by the Durbin-Levinson recursion.
    pub fn new(covariances: &[f64]) -> Result<Self> {
        let lags = covariances.len() - 1;
        // `reversed` ends with the coefficients in descending order of lag, so that every loop runs forward.
        let (mut coefficients, mut reversed, mut previous) =
            (vec![0.0; lags], vec![0.0; lags], vec![0.0; lags]);
        let (mut partials, mut variance) = (vec![1.0; lags + 1], covariances[0]);
        for k in 0..lags {
            let explained = dot_long(&reversed[lags - k..], &covariances[1..]);
            let partial = (covariances[k + 1] - explained) / variance;
            if !(-1.0..=1.0).contains(&partial) {
                let reason = "the autocorrelations up to that lag are not positive definite";
                return Err(Error::UndefinedAtLag {
                    quantity: "partial autocorrelation",
                    lag: k + 1,
                    reason,
                });
            }
            previous[..k].copy_from_slice(&coefficients[..k]);
            subtract_multiple(&mut coefficients[..k], partial, &reversed[lags - k..]);
            subtract_multiple(&mut reversed[lags - k..], partial, &previous[..k]);
            (coefficients[k], reversed[lags - k - 1], partials[k + 1]) = (partial, partial, partial);
            variance *= 1.0 - partial * partial;
        }
        Ok(Self { partials, coefficients, variance })
    }

    /// Fits centred `values`, which are zero at the ascending indices `gaps`, by the EM algorithm. Each
    /// iteration solves for the expected lagged products of the complete series, which are positive definite.
    /// Returns `None` if there is no gap, the cost exceeds [`MAX_ITERATION_COST`], or a system is singular.
    pub fn fit_with_gaps(mut values: Vec<f64>, gaps: &[usize], lags: usize) -> Option<Self> {
        let widths = Vec::from_fn(gaps.len(), |i| gaps[i..].partition_point(|&time| time <= gaps[i] + lags));
        let cost =
            widths.iter().fold(lags * lags, |cost, width| cost.saturating_add(width * width + 2 * lags));
        if gaps.is_empty() || cost > MAX_ITERATION_COST {
            return None;
        }
        let len = values.len() as f64;
        let mut band: Vec<Vec<f64>> = widths.iter().map(|&width| vec![0.0; width]).collect();
        let mut model = Self::new(&compute_lagged_products(&values, lags)).ok()?;
        for _ in 0..MAX_ITERATIONS {
            model.impute_gaps(&mut values, gaps, &mut band)?;
            let mut products = compute_lagged_products(&values, lags);
            for (i, row) in band.iter().enumerate() {
                for (time, entry) in gaps[i..].iter().zip(row) {
                    products[time - gaps[i]] += entry * model.variance / len;
                }
            }
            let previous = std::mem::replace(&mut model, Self::new(&products).ok()?);
            if model.is_within(TOLERANCE / len.sqrt(), &previous.partials) {
                break;
            }
        }
        Some(model)
    }

    /// Whether each partial autocorrelation is within `tolerance` of that in `partials`.
    pub fn is_within(&self, tolerance: f64, partials: &[f64]) -> bool {
        self.partials.iter().zip(partials).all(|(a, b)| (a - b).abs() <= tolerance)
    }

    /// Sets `values` at `gaps` to their conditional means, and `band` to their conditional covariances for
    /// innovations of unit variance.
    fn impute_gaps(&self, values: &mut [f64], gaps: &[usize], band: &mut [Vec<f64>]) -> Option<()> {
        // The precision matrix of the series is Toeplitz, with the lagged products of the filter as its entries.
        let lags = self.coefficients.len();
        let precision = compute_lagged_products(&[&[-1.0], &self.coefficients[..]].concat(), lags);
        let kernel = Vec::from_fn(2 * lags + 1, |index| precision[index.abs_diff(lags)]);
        gaps.iter().for_each(|&time| values[time] = 0.0);
        let mut means = Vec::from_fn(gaps.len(), |i| {
            -dot_long(&kernel[lags.saturating_sub(gaps[i])..], &values[gaps[i].saturating_sub(lags)..])
        });
        for (i, row) in band.iter_mut().enumerate() {
            row.iter_mut().zip(&gaps[i..]).for_each(|(entry, time)| *entry = precision[time - gaps[i]]);
        }
        solve_and_invert(band, &mut means)?;
        gaps.iter().zip(means).for_each(|(&time, mean)| values[time] = mean);
        Some(())
    }
}

/// Replaces `vector` by the solution of a positive definite system, and its `band` by the same entries of the
/// inverse (Takahashi's recursion). Each row of `band` starts at the diagonal, and ends no earlier than the
/// row above it.
fn solve_and_invert(band: &mut [Vec<f64>], vector: &mut [f64]) -> Option<()> {
    for i in 0..band.len() {
        let (row, later_rows) = band[i..].split_first_mut()?;
        let reciprocal = (row[0] > 0.0).then(|| row[0].recip())?;
        for k in 1..row.len() {
            let multiplier = row[k] * reciprocal;
            subtract_multiple(&mut later_rows[k - 1], multiplier, &row[k..]);
            vector[i + k] -= multiplier * vector[i];
            row[k] = multiplier;
        }
        row[0] = reciprocal;
    }
    let mut inverse_row = Vec::new();
    for i in (0..band.len()).rev() {
        let (row, later_rows) = band[i..].split_first_mut()?;
        let (reciprocal, multipliers) = row.split_first_mut()?;
        vector[i] = vector[i] * *reciprocal - dot_long(multipliers, &vector[i + 1..]);
        inverse_row.clear();
        inverse_row.resize(multipliers.len(), 0.0);
        for (k, later_row) in later_rows[..multipliers.len()].iter().enumerate() {
            inverse_row[k] -= dot_long(&multipliers[k..], later_row);
            subtract_multiple(&mut inverse_row[k + 1..], multipliers[k], &later_row[1..]);
        }
        *reciprocal -= dot_long(multipliers, &inverse_row);
        multipliers.copy_from_slice(&inverse_row);
    }
    Some(())
}
