//! Small-sample p-values of Johansen's tests, by a parametric bootstrap.
//!
//! Series are simulated from the model estimated at the rank under test (Cavaliere, Rahbek and Taylor, 2012).
//! In a long sample, a statistic's asymptotic normal score is standard normal. The observed score is
//! standardised by the mean and standard deviation of the simulated ones, which gives p-values of any
//! magnitude from a few hundred replications.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::{Error, Result, require_at_most};
use crate::numeric::linear_algebra::dot_long;
use crate::numeric::matrix::{factorise_semidefinite, transpose};
use crate::simulation::{InnovationSampler, Simulation};
use crate::var::cointegration::asymptotic::AsymptoticDistribution;
use crate::var::cointegration::deterministic::Deterministic;
use crate::var::cointegration::reduced_rank::ReducedRankRegression;
use crate::var::design::{Design, Solution};

const REPLICATION_COUNT: usize = 400;
/// A simulated series has at most this many rows, plus [`ROWS_PER_COEFFICIENT`] for each coefficient of an
/// equation. The correction for a longer one is scaled by the ratio of their degrees of freedom.
const MAX_SIMULATED_ROWS: usize = 300;
const ROWS_PER_COEFFICIENT: usize = 4;
const MAX_BOOTSTRAP_COEFFICIENTS: usize = 300;

pub(super) struct RankBootstrap {
    design: Design,
    regression: ReducedRankRegression,
    lags: usize,
    deterministic: Deterministic,
}

impl RankBootstrap {
    pub fn new(design: Design, lags: usize, deterministic: Deterministic) -> Result<Self> {
        let regression = ReducedRankRegression::new(&design, lags, deterministic)?;
        Ok(Self { design, regression, lags, deterministic })
    }

    /// Returns the p-values of the trace and maximum-eigenvalue tests of `rank`, which is below the number of
    /// series.
    pub fn compute_p_values(&self, rank: usize) -> Result<[f64; 2]> {
        let Self { ref design, ref regression, lags, deterministic } = *self;
        let coefficient_count = design.fixed_count() + (lags + 1) * design.dim();
        require_at_most(
            "the number of coefficients per equation",
            MAX_BOOTSTRAP_COEFFICIENTS,
            coefficient_count,
        )?;
        let distributions = AsymptoticDistribution::new_pair(deterministic, design.dim() - rank);
        let compute_scores = |regression: &ReducedRankRegression| -> Result<[f64; 2]> {
            let statistics = regression.compute_statistics(&regression.decompose(false)?.0, rank);
            Ok([0, 1].map(|index| distributions[index].compute_normal_score(statistics[index])))
        };

        let model = regression.estimate(design, rank)?.levels;
        let len = design.len().min(MAX_SIMULATED_ROWS + ROWS_PER_COEFFICIENT * coefficient_count);
        let mut replicate = design.clone();
        replicate
            .series
            .iter_mut()
            .chain(&mut replicate.fixed_columns)
            .for_each(|column| column.truncate(len));
        let factor = transpose(&factorise_semidefinite(&model.covariance)).data.into();
        let mut sampler = InnovationSampler::from_factor(Simulation::new(len, 1), factor, design.dim());
        let mut samples = Vec::with_capacity(REPLICATION_COUNT);
        for _ in 0..REPLICATION_COUNT {
            // An explosive model can give a series that overflows, or whose noise is lost to rounding.
            if simulate_series(&mut replicate, &model, lags + 1, &mut sampler)
                && let Ok(regression) = ReducedRankRegression::new(&replicate, lags, deterministic)
            {
                samples.extend(compute_scores(&regression).ok());
            }
        }
        if samples.len() < REPLICATION_COUNT / 2 {
            let reason = "the model at that rank is explosive or nearly noise-free";
            return Err(Error::Undefined { quantity: "the p-value of the rank", reason });
        }

        let used_count = lags + 1 + coefficient_count - regression.dropped_regressors.len();
        let weight = (len - used_count) as f64 / (design.len() - used_count) as f64;
        let (scores, count) = (compute_scores(regression)?, samples.len() as f64);
        Ok([0, 1].map(|index| {
            let mean = samples.iter().map(|sample| sample[index]).sum::<f64>() / count;
            let variance =
                samples.iter().map(|sample| (sample[index] - mean).powi(2)).sum::<f64>() / (count - 1.0);
            Normal::standard().sf((scores[index] - weight * mean) / (1.0 + weight * (variance.sqrt() - 1.0)))
        }))
    }
}

/// Replaces the series of `design`, after their first `lags` rows, by a path of the VAR `model`. Returns
/// whether the squares of its values are far from overflow.
fn simulate_series(
    design: &mut Design,
    model: &Solution,
    lags: usize,
    sampler: &mut InnovationSampler,
) -> bool {
    let (dim, len, fixed_count) = (design.dim(), design.len(), design.fixed_count());
    let mut innovations = vec![0.0; (len - lags) * dim];
    sampler.fill_rows(&mut innovations);
    let mut predictors = vec![0.0; fixed_count + lags * dim];
    for (index, value) in predictors[fixed_count..].iter_mut().enumerate() {
        *value = design.series[index % dim][lags - 1 - index / dim];
    }
    for (time, row) in (lags..len).zip(innovations.chunks_exact_mut(dim)) {
        predictors.iter_mut().zip(&design.fixed_columns).for_each(|(value, column)| *value = column[time]);
        let equations = model.coefficients.as_slice().chunks_exact(predictors.len());
        for ((value, equation), series) in row.iter_mut().zip(equations).zip(&mut design.series) {
            *value += dot_long(equation, &predictors);
            series[time] = *value;
        }
        predictors[fixed_count..].copy_within(..(lags - 1) * dim, dim);
        predictors[fixed_count..][..dim].copy_from_slice(row);
    }
    predictors.iter().all(|value| value.abs() < 1e100)
}
