//! The vector error-correction model.

use std::fmt;

use crate::error::{Error, Result, require};
use crate::forecast::Forecast;
use crate::format::format_cells;
use crate::numeric::linear_algebra::dot;
use crate::numeric::matrix::{Matrix, Svd, copy_block, multiply, multiply_transposed, tabulate, transpose};
use crate::sample::{AcceptsRegressors, Sample, to_f64};
use crate::simulation::{Paths, Simulation};
use crate::var::cointegration::deterministic::Deterministic;
use crate::var::cointegration::reduced_rank::{ReducedRankEstimate, ReducedRankRegression};
use crate::var::fit::VarFit;
use crate::var::options::Var;

/// A vector error-correction model, `Δyₜ = α βᵀ yₜ₋₁ + Σ Γᵢ Δyₜ₋ᵢ + deterministic terms + εₜ`, estimated by
/// Johansen's maximum likelihood. Its forecasts keep the series' long-run relations `βᵀ y`.
///
/// ```
/// use tsforecast::{Deterministic, Vecm};
///
/// // The second series is twice the first, a random walk, plus stationary noise.
/// let noise = |t: u64, modulus: u64| (t.pow(3) % modulus) as f64 / modulus as f64 - 0.5;
/// let mut walk = 0.0;
/// let rows: Vec<f64> = (100..300)
///     .flat_map(|t| {
///         walk += noise(t, 1009);
///         [walk, 2.0 * walk + noise(t, 557)]
///     })
///     .collect();
/// let fit = Vecm::new(1, 1, Deterministic::RestrictedConstant).fit(&rows, 2)?;
/// assert!((fit.cointegrating_vectors()[0][1] + 0.5).abs() < 0.01);
/// let forecasts = fit.forecast(20)?;
/// assert!((forecasts[1].mean[19] - 2.0 * forecasts[0].mean[19]).abs() < 0.2);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Vecm {
    lags: usize,
    rank: usize,
    deterministic: Deterministic,
}

impl Vecm {
    /// A model with `lags` lagged differences and `rank` cointegrating relations, which
    /// [`Johansen`](crate::Johansen) can choose. Rank 0 is a VAR in differences, and full rank one in levels.
    pub fn new(lags: usize, rank: usize, deterministic: Deterministic) -> Self {
        Self { lags, rank, deterministic }
    }

    /// Fits the model to row-major `rows`, which hold one value of each of `dim` series per time.
    ///
    /// # Errors
    /// If a value is not finite, the rows are incomplete or too few, the rank exceeds `dim`, a size exceeds
    /// the [limits](crate#conventions-and-limits), or a series is constant, noise-free or collinear with the
    /// others.
    pub fn fit<T: Sample>(&self, rows: &[T], dim: usize) -> Result<VecmFit> {
        self.fit_with::<T, f64>(rows, dim, &[], 0)
    }

    /// As [`fit`](Self::fit), with `columns` row-major `regressors` outside the relations. A collinear one
    /// is [dropped](VecmFit::dropped_regressors).
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and if the regressors have the wrong length or are not finite.
    pub fn fit_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &self,
        rows: &[T],
        dim: usize,
        regressors: &[U],
        columns: usize,
    ) -> Result<VecmFit> {
        self.fit_f64(&to_f64(rows), dim, &to_f64(regressors), columns)
    }

    fn fit_f64(&self, rows: &[f64], dim: usize, regressors: &[f64], columns: usize) -> Result<VecmFit> {
        let Self { lags, rank, deterministic } = *self;
        let design = deterministic.build_design(rows, dim, regressors, columns)?;
        require(rank <= dim, "rank", rank as f64, "at most the number of series")?;
        let ReducedRankEstimate { mut vectors, mut loadings, levels, log_determinant } =
            ReducedRankRegression::new(&design, lags, deterministic)?.estimate(&design, rank)?;
        if rank > 0 {
            let leading = copy_block(&vectors, 0..rank, 0..rank);
            loadings = multiply(&loadings, &transpose(&leading));
            vectors = multiply(&vectors, &invert_leading_block(leading)?);
        }

        let unit = |series: usize| design.scales[series].unit;
        let origins: Vec<f64> = design.scales.iter().map(|scale| scale.origin).collect();
        let unscale_vector = |relation: usize| {
            let vector = &vectors.as_slice()[relation * vectors.nrows()..][..vectors.nrows()];
            let restricted = match deterministic {
                Deterministic::RestrictedConstant => Some(vector[dim] - dot(vector, &origins)),
                Deterministic::RestrictedTrend => Some(vector[dim] * 2.0 / design.len() as f64),
                _ => None,
            };
            let weights =
                (0..dim).map(|j| if j < rank { f64::from(j == relation) } else { vector[j] } / unit(j));
            weights.chain(restricted).map(|weight| weight * unit(relation)).collect()
        };
        let unscale_loadings =
            |relation: usize| Vec::from_fn(dim, |i| loadings[(i, relation)] / unit(relation) * unit(i));
        Ok(VecmFit {
            options: *self,
            vectors: Vec::from_fn(rank, unscale_vector),
            loadings: Vec::from_fn(rank, unscale_loadings),
            log_likelihood: design.compute_log_likelihood(lags + 1, log_determinant),
            levels: VarFit {
                options: Var::new(lags + 1).trend(design.trend),
                design,
                lags: lags + 1,
                criteria: Vec::new(),
                solution: levels,
            },
        })
    }
}

/// Returns the inverse of the `leading` square block of the cointegrating vectors.
fn invert_leading_block(leading: Matrix) -> Result<Matrix> {
    let size = leading.nrows();
    let is_regular = |svd: &Svd| svd.values.iter().all(|value| value.recip().is_finite());
    let Svd { u, values, v_transposed } =
        Svd::new(leading, true, true).filter(is_regular).ok_or(Error::Undefined {
            quantity: "the normalisation of the cointegrating vectors",
            reason: "one of the first `rank` series is in no relation: reorder the series",
        })?;
    Ok(multiply_transposed(&v_transposed, &tabulate(size, size, &|i, j| u[(j, i)] / values[i])))
}

/// A fitted vector error-correction model. Its matrices are row-major, with a row for each equation.
/// `Display` prints the long-run estimates.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "StoredVecm", try_from = "StoredVecm"))]
pub struct VecmFit {
    options: Vecm,
    vectors: Vec<Vec<f64>>,
    loadings: Vec<Vec<f64>>,
    log_likelihood: f64,
    /// The equivalent VAR in levels. It is private because its deserialisation would refit it at full rank.
    levels: VarFit,
}

impl VecmFit {
    /// The options that this model was fitted with.
    pub fn options(&self) -> Vecm {
        self.options
    }

    /// The number of series.
    pub fn dim(&self) -> usize {
        self.levels.dim()
    }

    /// The columns of `β`: for each relation, a weight per series, then the coefficient of any restricted
    /// constant or trend. The weights of the first `rank` series form an identity matrix.
    pub fn cointegrating_vectors(&self) -> &[Vec<f64>] {
        &self.vectors
    }

    /// The columns of `α`: for each relation, the change of each series per unit of its deviation.
    pub fn loadings(&self) -> &[Vec<f64>] {
        &self.loadings
    }

    /// `Γ`: a `dim` by `dim` matrix for each lagged difference from 1.
    pub fn short_run_coefficients(&self) -> Vec<Vec<f64>> {
        let levels = self.levels.coefficients();
        let negated_sum =
            |lag: usize, index: usize| -levels[lag + 1..].iter().map(|matrix| matrix[index]).sum::<f64>();
        Vec::from_fn(self.options.lags, |lag| {
            Vec::from_fn(self.dim() * self.dim(), |index| negated_sum(lag, index))
        })
    }

    /// The [`VarFit::coefficients`] of the equivalent VAR in levels, as from R's `vec2var`.
    pub fn level_coefficients(&self) -> Vec<Vec<f64>> {
        self.levels.coefficients()
    }

    /// The constant of each equation, including any from the relations.
    pub fn intercepts(&self) -> Vec<f64> {
        self.levels.intercepts()
    }

    /// Each equation's change per row, including any from the relations, with time counted from 1.
    pub fn trend_slopes(&self) -> Vec<f64> {
        self.levels.trend_slopes()
    }

    /// A `dim` by `columns` matrix: entry `(i, j)` is the effect of regressor `j` on series `i`.
    pub fn regressor_coefficients(&self) -> Vec<f64> {
        self.levels.regressor_coefficients()
    }

    /// The columns of the regressors that were dropped because each is zero or a linear combination of the
    /// deterministic terms and earlier regressors. Their coefficients are zero.
    pub fn dropped_regressors(&self) -> Vec<usize> {
        self.levels.dropped_regressors()
    }

    /// The maximum-likelihood covariance of the innovations, without a correction for degrees of freedom.
    pub fn covariance(&self) -> Vec<f64> {
        self.levels.covariance()
    }

    /// The residuals, row-major, for every row after the first `lags + 1`.
    pub fn residuals(&self) -> Vec<f64> {
        self.levels.residuals()
    }

    /// The Gaussian log-likelihood, conditional on the first `lags + 1` rows.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// Forecasts the next `steps` levels of each series.
    ///
    /// # Errors
    /// As for [`VarFit::forecast`].
    pub fn forecast(&self, steps: usize) -> Result<Vec<Forecast>> {
        self.levels.forecast(steps)
    }

    /// Forecasts the next `steps` levels of each series, given a row of `regressors` for each.
    ///
    /// # Errors
    /// As for [`VarFit::forecast_with`].
    pub fn forecast_with(&self, steps: usize, regressors: &[f64]) -> Result<Vec<Forecast>> {
        self.levels.forecast_with(steps, regressors)
    }

    /// Simulates future paths of each series.
    ///
    /// # Errors
    /// As for [`VarFit::simulate`].
    pub fn simulate(&self, simulation: Simulation) -> Result<Vec<Paths>> {
        self.levels.simulate(simulation)
    }

    /// Simulates future paths, given a row of `regressors` for each step.
    ///
    /// # Errors
    /// As for [`VarFit::simulate_with`].
    pub fn simulate_with(&self, simulation: Simulation, regressors: &[f64]) -> Result<Vec<Paths>> {
        self.levels.simulate_with(simulation, regressors)
    }

    /// The [`VarFit::impulse_responses`] of the levels.
    ///
    /// # Errors
    /// As for that method.
    pub fn impulse_responses(&self, steps: usize) -> Result<Vec<Vec<f64>>> {
        self.levels.impulse_responses(steps)
    }

    /// The [`VarFit::orthogonal_impulse_responses`] of the levels.
    ///
    /// # Errors
    /// As for that method.
    pub fn orthogonal_impulse_responses(&self, steps: usize) -> Result<Vec<Vec<f64>>> {
        self.levels.orthogonal_impulse_responses(steps)
    }

    /// The [`VarFit::variance_decomposition`] of the levels.
    ///
    /// # Errors
    /// As for that method.
    pub fn variance_decomposition(&self, steps: usize) -> Result<Vec<Vec<f64>>> {
        self.levels.variance_decomposition(steps)
    }

    /// The [`VarFit::root_moduli`] of the levels. `dim - rank` of them are 1.
    ///
    /// # Errors
    /// As for that method.
    pub fn root_moduli(&self) -> Result<Vec<f64>> {
        self.levels.root_moduli()
    }
}

impl fmt::Display for VecmFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Vecm { lags, rank, deterministic }, dim) = (self.options, self.dim());
        writeln!(f, "VECM of {dim} series: rank {rank}, lagged differences {lags}, {deterministic:?}")?;
        for (relation, (vector, loadings)) in self.vectors.iter().zip(&self.loadings).enumerate() {
            writeln!(
                f,
                "Relation {relation}\n  vector  {}\n  loadings{}",
                format_cells(vector),
                format_cells(loadings)
            )?;
        }
        for index in self.dropped_regressors() {
            writeln!(f, "regressor {index} dropped: constant or collinear")?;
        }
        write!(f, "log-likelihood {:.2}", self.log_likelihood)
    }
}

/// The options and the input. The fit is deterministic, so deserialisation repeats it.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct StoredVecm {
    options: Vecm,
    input: crate::var::design::Input,
}

#[cfg(feature = "serde")]
impl From<VecmFit> for StoredVecm {
    fn from(fit: VecmFit) -> Self {
        Self { options: fit.options, input: fit.levels.design.input }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<StoredVecm> for VecmFit {
    type Error = Error;

    fn try_from(StoredVecm { options, input }: StoredVecm) -> Result<Self> {
        options.fit_f64(&input.rows, input.dim, &input.regressors, input.columns)
    }
}
