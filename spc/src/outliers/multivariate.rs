//! The rows of a table that are far from its majority, even where they mask each other under the sample covariance.
//!
//! Concentration steps (Rousseeuw and Van Driessen) find a compact half of the rows. That subset then grows by every
//! row within its prediction limit, as in BACON (Billor, Hadi and Velleman). The rows that never join are outliers.

use crate::error::{Error, Result};
use crate::numeric::sort::{Reading, select_lowest};
use crate::numeric::special::chi_squared_tails;
use crate::regression::whitening::{Whitening, compute_covariance, is_complete};
use crate::{Distribution, robust_estimate};

const CONCENTRATION_STEP_COUNT: usize = 4;
/// The rate of three-sigma limits. At higher rates the subset often stops growing within normal rows.
const MAX_ALPHA: f64 = 0.0027;

/// Returns the index and the squared distance from the other rows of each outlier of `table`. Each exceeds their
/// prediction limit at `alpha`. There are no outliers if the majority's covariance is singular.
pub(crate) fn find_masked_outliers(table: &[f64], dim: usize, alpha: f64) -> Result<Vec<Reading>> {
    let (mut indices, mut rows) = (Vec::new(), Vec::with_capacity(table.len()));
    for (index, row) in table.chunks(dim).enumerate() {
        if is_complete(row, index)? {
            indices.push(index);
            rows.extend_from_slice(row);
        }
    }
    let (row_count, half_count) = (indices.len(), (indices.len() + dim).div_ceil(2).max(dim + 2));
    if half_count >= row_count {
        return Ok(Vec::new());
    }
    let Ok((sample, median_distances)) = Sample::new(rows, dim) else { return Ok(Vec::new()) };
    // The first start resists distant outliers, and the second finds those that only violate the correlation.
    let starts = [Some(median_distances), sample.fit_subset(&|_| true).map(|fit| fit.distances)];
    let halves = starts.into_iter().filter_map(|distances| sample.concentrate(distances?, half_count));
    let Some(mut fit) = halves.min_by(|a, b| a.log_determinant.total_cmp(&b.log_determinant)) else {
        return Ok(Vec::new());
    };
    loop {
        let limit = compute_admission_limit(dim, fit.size, row_count, alpha.min(MAX_ALPHA))?;
        let is_admitted = |row: usize| fit.is_member[row] || fit.distances[row] <= limit;
        let rejected = (0..row_count).filter(|&row| !is_admitted(row));
        let outliers: Vec<Reading> =
            rejected.map(|row| Reading { index: indices[row], value: fit.distances[row] }).collect();
        if outliers.is_empty() || outliers.len() + fit.size == row_count {
            return Ok(outliers);
        }
        let Some(larger) = sample.fit_subset(&is_admitted) else { return Ok(outliers) };
        fit = larger;
    }
}

/// As [`Whitening::fit`], but names the row if the covariance is singular only because outliers dominate it.
pub(crate) fn fit_whitening(table: &[f64], dim: usize) -> Result<(Whitening, usize)> {
    Whitening::fit(table, dim).or_else(|error| {
        if let Error::Collinear { .. } = error {
            let (outliers, mut others) = (find_masked_outliers(table, dim, MAX_ALPHA)?, table.to_vec());
            outliers.iter().for_each(|outlier| others[outlier.index * dim] = f64::NAN);
            if let Some(extreme) = outliers.iter().max_by(|a, b| a.value.total_cmp(&b.value))
                && Whitening::fit(&others, dim).is_ok()
            {
                return Err(Error::ExtremeRow { index: extreme.index });
            }
        }
        Err(error)
    })
}

/// Returns the squared distance up to which a row joins a subset of the `size` most central of `row_count` rows.
fn compute_admission_limit(dim: usize, size: usize, row_count: usize, alpha: f64) -> Result<f64> {
    let (p, m, n) = (dim as f64, size as f64, row_count as f64);
    // The covariance of the central part of a normal distribution is smaller by this factor.
    let truncation = chi_squared_tails(p + 2.0, Distribution::ChiSquared(p).quantile(m / n)?).0 * n / m;
    let quantile = Distribution::F(p, m - p).upper_quantile(alpha).unwrap_or(f64::MAX);
    Ok(((1.0 + 1.0 / m) * p * (m - 1.0) / (m - p) * quantile / truncation).min(f64::MAX))
}

/// The complete rows of a table.
struct Sample {
    rows: Vec<f64>,
    dim: usize,
    /// The variance of each variable's rounding error, without which a subset of tied readings would have none.
    rounding_variances: Vec<f64>,
}

struct SubsetFit {
    is_member: Vec<bool>,
    size: usize,
    /// The squared distance of every row from the subset.
    distances: Vec<f64>,
    log_determinant: f64,
}

impl Sample {
    /// Also returns each row's squared distance from the variables' medians, in their robust standard deviations.
    fn new(rows: Vec<f64>, dim: usize) -> Result<(Self, Vec<f64>)> {
        let (mut distances, mut rounding_variances) = (vec![0.0; rows.len() / dim], Vec::new());
        for variable in 0..dim {
            let column: Vec<f64> = rows.chunks(dim).map(|row| row[variable]).collect();
            let estimate = robust_estimate(&column)?;
            (estimate.std_dev > 0.0).ok_or(Error::NoSpread)?;
            let (mut tie_count, mut resolution) = (0, f64::MAX);
            for (distance, value) in distances.iter_mut().zip(column) {
                let deviation = (value - estimate.centre).abs();
                *distance += (deviation / estimate.std_dev).powi(2);
                if deviation == 0.0 {
                    tie_count += 1;
                } else {
                    resolution = resolution.min(deviation);
                }
            }
            rounding_variances.push(if tie_count > 1 { resolution * resolution / 12.0 } else { 0.0 });
        }
        Ok((Self { rows, dim, rounding_variances }, distances))
    }

    /// Returns `None` if the subset's covariance is singular or out of range.
    fn fit_subset(&self, is_member: &dyn Fn(usize) -> bool) -> Option<SubsetFit> {
        let is_member = Vec::from_fn(self.rows.len() / self.dim, is_member);
        let members = self.rows.chunks(self.dim).zip(&is_member).filter(|member| *member.1);
        let members: Vec<&[f64]> = members.map(|member| member.0).collect();
        let (mean, mut covariance) = compute_covariance(&members, self.dim).ok()?;
        let diagonal = covariance.iter_mut().step_by(self.dim + 1);
        diagonal.zip(&self.rounding_variances).for_each(|(variance, rounding)| *variance += rounding);
        let whitening = Whitening::new(mean, &covariance).ok()?;
        let mut distances = whitening.compute_distances(&self.rows);
        // NaN comes from an overflow, and `min` replaces it.
        distances.iter_mut().for_each(|distance| *distance = distance.min(f64::INFINITY));
        let log_determinant = whitening.compute_log_determinant();
        Some(SubsetFit { is_member, size: members.len(), distances, log_determinant })
    }

    /// Repeatedly fits the `size` rows with the smallest `distances`, each time from the previous fit.
    fn concentrate(&self, distances: Vec<f64>, size: usize) -> Option<SubsetFit> {
        let fit_nearest = |distances: &[f64]| {
            let mut ranked =
                Vec::from_fn(distances.len(), |index| Reading { index, value: distances[index] });
            select_lowest(&mut ranked, size);
            let mut is_member = vec![false; distances.len()];
            ranked[..size].iter().for_each(|reading| is_member[reading.index] = true);
            self.fit_subset(&|row| is_member[row])
        };
        (1..CONCENTRATION_STEP_COUNT).try_fold(fit_nearest(&distances)?, |fit, _| fit_nearest(&fit.distances))
    }
}
