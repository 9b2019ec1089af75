//! The options and the result of a simulation of future paths.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use crate::error::{Error, Result, require, require_at_most, require_positive};
use crate::forecast::{Interval, MAX_FORECAST_COUNT, require_level};
use crate::numeric::linear_algebra::dot;

/// The options of a simulation of future paths, for questions that the intervals of single steps cannot
/// answer: the distribution of a total, a maximum or the first crossing of a limit.
///
/// ```
/// use tsforecast::{Arima, Simulation};
///
/// let y = [3.3, 4.8, 7.1, 9.4, 11.0, 13.2, 15.0, 16.7, 19.5, 20.9, 23.2];
/// let fit = Arima::new(0, 1, 0).constant(true).fit(&y)?;
/// let paths = fit.simulate(Simulation::new(5, 1000).seed(7))?;
/// let crossing_count = paths.iter().filter(|path| path.iter().any(|&value| value > 33.15)).count();
/// assert!((450..550).contains(&crossing_count));
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Simulation {
    pub(crate) steps: usize,
    pub(crate) path_count: usize,
    seed: u64,
    pub(crate) bootstrap: bool,
}

impl Simulation {
    /// `path_count` paths of `steps` values each, with normal innovations and a seed of 0.
    pub fn new(steps: usize, path_count: usize) -> Self {
        Self { steps, path_count, seed: 0, bootstrap: false }
    }

    /// Sets the seed of the random generator. Equal seeds give equal paths.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets whether to resample the innovations from the centred residuals, which keeps their skewness and
    /// tails.
    pub fn bootstrap(self, bootstrap: bool) -> Self {
        Self { bootstrap, ..self }
    }

    /// Checks the sizes for a model of `dim` series.
    pub(crate) fn validate(self, dim: usize) -> Result<()> {
        require_positive("steps", self.steps)?;
        require_positive("path_count", self.path_count)?;
        let value_count = self.steps.saturating_mul(self.path_count).saturating_mul(dim);
        require_at_most("the number of values simulated", MAX_FORECAST_COUNT, value_count)
    }
}

pub(crate) const NO_RESIDUAL_DOF: Error = Error::Undefined {
    quantity: "the size of a shock",
    reason: "the fit has no residual degrees of freedom",
};

/// Draws rows of `dim` innovations.
pub(crate) struct InnovationSampler {
    generator: Pcg64Mcg,
    dim: usize,
    distribution: InnovationDistribution,
}

enum InnovationDistribution {
    /// The row-major lower Cholesky factor of the covariance.
    Normal(Vec<f64>),
    /// Centred row-major residuals.
    Empirical(Vec<f64>),
}

impl InnovationSampler {
    /// Samples normal rows whose covariance has the row-major lower Cholesky `factor`.
    pub fn from_factor(simulation: Simulation, factor: Vec<f64>, dim: usize) -> Self {
        let generator = Pcg64Mcg::seed_from_u64(simulation.seed);
        Self { generator, dim, distribution: InnovationDistribution::Normal(factor) }
    }

    /// Resamples the rows of `residuals`, which must have at least one, after centring them.
    pub fn from_residuals(simulation: Simulation, mut residuals: Vec<f64>, dim: usize) -> Self {
        let row_count = (residuals.len() / dim) as f64;
        for column in 0..dim {
            let mean: f64 = residuals[column..].iter().step_by(dim).map(|value| value / row_count).sum();
            residuals[column..].iter_mut().step_by(dim).for_each(|value| *value -= mean);
        }
        let generator = Pcg64Mcg::seed_from_u64(simulation.seed);
        Self { generator, dim, distribution: InnovationDistribution::Empirical(residuals) }
    }

    /// Overwrites `rows` with independent rows of innovations.
    pub fn fill_rows(&mut self, rows: &mut [f64]) {
        let dim = self.dim;
        match &self.distribution {
            InnovationDistribution::Normal(factor) => {
                rows.fill_with(|| self.generator.sample(StandardNormal));
                for row in rows.chunks_exact_mut(dim) {
                    for i in (0..dim).rev() {
                        row[i] = dot(&factor[i * dim..][..=i], row);
                    }
                }
            }
            InnovationDistribution::Empirical(residuals) => {
                let row_count = residuals.len() / dim;
                for row in rows.chunks_exact_mut(dim) {
                    row.copy_from_slice(&residuals[self.generator.random_range(0..row_count) * dim..][..dim]);
                }
            }
        }
    }
}

/// Simulated future paths of one series.
#[derive(Clone, Debug, PartialEq)]
pub struct Paths {
    values: Vec<f64>,
    steps: usize,
}

impl Paths {
    /// Wraps concatenated paths of `steps` values each, and checks that none has overflowed.
    pub(crate) fn new(values: Vec<f64>, steps: usize) -> Result<Self> {
        match values.iter().position(|value| !value.is_finite()) {
            Some(index) => Err(Error::Overflow { step: index % steps }),
            None => Ok(Self { values, steps }),
        }
    }

    /// The number of values in each path.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The paths, concatenated.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Iterates over the paths.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.steps)
    }

    /// Returns the quantile of the paths at each step, interpolated linearly as by R's `quantile`.
    ///
    /// # Errors
    /// If `probability` is not between 0 and 1.
    pub fn quantiles(&self, probability: f64) -> Result<Vec<f64>> {
        require((0.0..=1.0).contains(&probability), "probability", probability, "between 0 and 1")?;
        let position = probability * (self.iter().len() - 1) as f64;
        Ok(Vec::from_fn(self.steps, |step| {
            let mut values: Vec<f64> = self.iter().map(|path| path[step]).collect();
            let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
            let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
            (low * (1.0 - position.fract()) + high * position.fract()).clamp(low, high)
        }))
    }

    /// Returns the central interval that contains the fraction `level` of the paths at each step.
    ///
    /// # Errors
    /// If `level` is not strictly between 0 and 1.
    pub fn interval(&self, level: f64) -> Result<Interval> {
        require_level(level)?;
        Ok(Interval { lower: self.quantiles(0.5 - 0.5 * level)?, upper: self.quantiles(0.5 + 0.5 * level)? })
    }
}
