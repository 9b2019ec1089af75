//! Factor analysis.

use crate::error::{Result, check_finite, check_length, check_max_count, check_min_count, check_positive};
use crate::numeric::kernels::{add_scaled, count_present, dot};
use crate::regression::linear::check_no_infinite_column;
use crate::{Projection, linear_fit};

/// The maximum number of factors in a [`FactorModel`].
pub const MAX_FACTORS: usize = 6;
/// With fewer degrees of freedom, the variables are taken to be equally noisy.
const MIN_DF_FOR_UNIQUE_NOISE: usize = 30;
/// The multiple of the usual threshold that a factor beyond Ledermann's bound must exceed.
const STRONG_FACTOR_MARGIN: f64 = 10.0;
const REFINEMENTS: usize = 4;
const POWER_ITERATIONS: usize = 8;

/// The loadings and the unique noise of one variable.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Loading {
    /// Its response to each factor, and 0 for those not in the model.
    pub mix: [f64; MAX_FACTORS],
    /// The standard deviation of its unique noise.
    pub noise: f64,
}

/// Variables that are each a fixed linear combination of a few common factors, plus independent noise.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "(usize, Vec<Loading>)", into = "(usize, Vec<Loading>)"))]
pub struct FactorModel {
    count: usize,
    loadings: Vec<Loading>,
}

impl FactorModel {
    /// A model of `count` factors with known loadings.
    ///
    /// # Errors
    /// If there are too many factors, a response is not finite, or a noise is not positive.
    pub fn new(count: usize, mut loadings: Vec<Loading>) -> Result<Self> {
        check_max_count("the number of factors", MAX_FACTORS, count)?;
        for Loading { mix, noise } in &mut loadings {
            mix[count..].fill(0.0);
            check_positive("a variable's noise", *noise)?;
            check_finite(
                "a response over its noise",
                mix.iter().map(|loading| (loading / *noise).powi(2)).sum(),
            )?;
        }
        Ok(Self { count, loadings })
    }

    /// Variables with nothing in common, and a noise of 1.
    ///
    /// # Panics
    /// As any `Vec` does, if that many do not fit in memory.
    pub fn independent(variables: usize) -> Self {
        Self { count: 0, loadings: vec![Loading { mix: [0.0; MAX_FACTORS], noise: 1.0 }; variables] }
    }

    /// The number of factors.
    pub fn count(&self) -> usize {
        self.count
    }

    /// One for each variable.
    pub fn loadings(&self) -> &[Loading] {
        &self.loadings
    }

    /// Prepares to estimate the factors from the variables that are observed.
    pub fn projection(&self, is_observed: impl Fn(usize) -> bool) -> Projection {
        Projection::new(self.count, &self.loadings, (0..self.loadings.len()).map(is_observed).collect())
    }

    /// Sets each variable's noise from its `residuals`, which retain `residual_fractions` of its noise
    /// variance.
    fn set_noises(
        &mut self,
        residuals: &[ColumnResidual],
        residual_fractions: &[f64],
        min_noise: &[f64],
        is_unique: bool,
    ) {
        let known =
            || residuals.iter().zip(residual_fractions).filter(|(residual, _)| !residual.rms.is_nan());
        let pooled = known().map(|(residual, _)| residual.rms.powi(2)).sum::<f64>()
            / known().map(|(_, fraction)| fraction).sum::<f64>();
        let common_noise = min_noise.iter().copied().fold(pooled.sqrt(), f64::max);
        for (index, loading) in self.loadings.iter_mut().enumerate() {
            loading.noise = if is_unique {
                (residuals[index].rms / residual_fractions[index].sqrt()).max(min_noise[index])
            } else {
                common_noise
            };
        }
    }
}

impl TryFrom<(usize, Vec<Loading>)> for FactorModel {
    type Error = crate::Error;

    fn try_from((count, loadings): (usize, Vec<Loading>)) -> Result<Self> {
        Self::new(count, loadings)
    }
}

impl From<FactorModel> for (usize, Vec<Loading>) {
    fn from(model: FactorModel) -> Self {
        (model.count, model.loadings)
    }
}

/// Extracts common factors while each is significantly larger than the noise.
///
/// `deviations` has a column for each variable, about its mean or a regression, and `freedom` independent rows.
/// NaN is a gap. The factors are uncorrelated and of unit size, and one that fewer than three variables share may be
/// missed.
///
/// No noise is below the variable's entry in `min_noises`, which is also the noise of a variable with no
/// reading. Under 30 degrees of freedom all get the same noise. The noise of a variable that dominates a
/// factor is only approximate.
///
/// ```
/// // Five thermometers follow one room, each with its own gain and error.
/// let room = |hour: usize| (hour as f64 / 4.0).sin();
/// let error = |k: usize, hour: usize| 0.01 * ((hour * hour + 1) as f64 * (k + 2) as f64).sin();
/// let read = |k: usize| (0..100).map(|hour| (1 + k) as f64 * room(hour) + error(k, hour)).collect::<Vec<_>>();
/// let model = spc::factor_analysis(&[0, 1, 2, 3, 4].map(read), 100, &[1e-6; 5])?;
/// assert_eq!(model.count(), 1);
///
/// // The others tell what the first should read.
/// let scores = model.projection(|k| k > 0).scores(&[f64::NAN, 2.0, 3.0, 4.0, 5.0])?;
/// assert!((model.loadings()[0].mix[0] * scores[0] - 1.0).abs() < 0.01);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If there is no variable, the lengths differ, a minimum noise is not positive, or a value is infinite or too large
/// to square.
pub fn factor_analysis<C: AsRef<[f64]>>(
    deviations: &[C],
    freedom: usize,
    min_noises: &[f64],
) -> Result<FactorModel> {
    fit_model(&deviations.iter().map(AsRef::as_ref).collect::<Vec<_>>(), freedom, min_noises)
}

/// Not generic, so that it is compiled once and not in each caller's crate.
fn fit_model(columns: &[&[f64]], freedom: usize, min_noises: &[f64]) -> Result<FactorModel> {
    check_min_count("variables", 1, columns.len())?;
    check_length("minimum noises", columns.len(), min_noises.len())?;
    for (column, &min_noise) in columns.iter().zip(min_noises) {
        check_length("values in each column", columns[0].len(), column.len())?;
        check_positive("a minimum noise", min_noise)?;
    }
    check_no_infinite_column(columns)?;
    let mut residuals: Vec<ColumnResidual> =
        columns.iter().map(|column| ColumnResidual::fit::<&[f64]>(&[], column)).collect::<Result<_>>()?;
    let varying_count = residuals.iter().filter(|residual| residual.rms > 0.0).count();
    // A variable can be checked against the rest only if those outnumber the factors.
    let max_factor_count =
        varying_count.saturating_sub(2).max(usize::from(varying_count == 2)).min(MAX_FACTORS);
    let has_unique_noise = freedom >= MIN_DF_FOR_UNIQUE_NOISE;

    let (mut model, mut factors) = (FactorModel::independent(columns.len()), Vec::new());
    model.set_noises(&residuals, &vec![1.0; columns.len()], min_noises, has_unique_noise);
    while model.count < max_factor_count.min(freedom.saturating_sub(1)) {
        let remaining_df = [freedom, varying_count].map(|df| (df - model.count) as f64);
        // Beyond Ledermann's bound, unequal noises are indistinguishable from a factor, so only a strong
        // factor is accepted.
        let count = model.count + 1;
        let margin = if count == 1 || (varying_count - count).pow(2) >= varying_count + count {
            1.0
        } else {
            STRONG_FACTOR_MARGIN
        };
        let Some(factor) =
            find_strongest_factor(&residuals, &model.loadings, remaining_df, has_unique_noise, margin)
        else {
            break;
        };
        factors.push(factor);
        model.count += 1;
        // With too few factors some noises are badly underestimated, so all are reinitialised.
        model.set_noises(&residuals, &vec![1.0; columns.len()], min_noises, has_unique_noise);
        for _ in 0..REFINEMENTS {
            orthonormalise(&mut factors)?;
            for ((loading, column), residual) in model.loadings.iter_mut().zip(columns).zip(&mut residuals) {
                *residual = ColumnResidual::fit(&factors, column)?;
                loading.mix[..factors.len()].copy_from_slice(&residual.coefficients);
            }
            let projection = model.projection(|_| true);
            model.set_noises(&residuals, projection.freedoms(), min_noises, has_unique_noise);
            model
                .projection(|index| !residuals[index].rms.is_nan())
                .scores_of_columns(columns, &mut factors)?;
        }
    }
    FactorModel::new(model.count, model.loadings)
}

/// The residual of a column after regression on the factors.
struct ColumnResidual {
    coefficients: Vec<f64>,
    values: Vec<f64>,
    /// Their root mean square; NaN without any.
    rms: f64,
}

impl ColumnResidual {
    fn fit<C: AsRef<[f64]>>(factors: &[C], column: &[f64]) -> Result<Self> {
        let fit = linear_fit(factors, column)?;
        let count = count_present(&fit.residuals);
        let rms = (fit.residual_squares / count as f64).sqrt();
        Ok(Self { coefficients: fit.coefficients, values: fit.residuals, rms })
    }
}

/// Returns the first principal component of `residuals`, in units of the noise, if it exceeds `margin` times
/// the threshold for pure noise.
fn find_strongest_factor(
    residuals: &[ColumnResidual],
    loadings: &[Loading],
    [rows, variables]: [f64; 2],
    has_unique_noise: bool,
    margin: f64,
) -> Option<Vec<f64>> {
    let scale = |(residual, loading): (&ColumnResidual, &Loading)| -> Vec<f64> {
        residual.values.iter().map(|value| if value.is_nan() { 0.0 } else { value / loading.noise }).collect()
    };
    let columns: Vec<Vec<f64>> = residuals.iter().zip(loadings).map(scale).collect();
    // An irregular start, so that no symmetric pattern is orthogonal to it.
    let mut weights: Vec<f64> =
        (0..columns.len()).map(|index| 0.5 + (index as f64 * 0.618).fract()).collect();
    let mut factor = vec![0.0; columns[0].len()];
    for _ in 0..POWER_ITERATIONS {
        factor.fill(0.0);
        for (column, &weight) in columns.iter().zip(&weights) {
            add_scaled(&mut factor, weight, column);
        }
        let length = dot(&factor, &factor).sqrt();
        factor.iter_mut().for_each(|value| *value /= length);
        for (weight, column) in weights.iter_mut().zip(&columns) {
            *weight = dot(column, &factor);
        }
    }
    let total: f64 = columns.iter().map(|column| dot(column, column)).sum();
    let mut explained = dot(&weights, &weights);
    let residual_variance = (total - explained).max(0.0) / ((rows - 1.0) * (variables - 1.0));
    if !has_unique_noise {
        // One noisy variable is not a common factor.
        explained -= weights.iter().map(|weight| weight * weight).fold(0.0, f64::max);
    }
    // Under noise alone the ratio of mean squares reaches this edge, from 1 to 2 (Marchenko and Pastur).
    let marchenko_pastur_edge = (rows.sqrt() + variables.sqrt()).powi(2) / (rows + variables);
    (explained / (rows + variables - 1.0)
        > margin * (2.0 * marchenko_pastur_edge).min(3.0) * residual_variance)
        .then_some(factor)
}

/// Makes the factors uncorrelated and of unit size, over the rows without a gap.
fn orthonormalise(factors: &mut [Vec<f64>]) -> Result<()> {
    for index in 0..factors.len() {
        let ColumnResidual { mut values, rms, .. } = ColumnResidual::fit(&factors[..index], &factors[index])?;
        values.iter_mut().for_each(|value| *value = if rms > 0.0 { *value / rms } else { f64::NAN });
        factors[index] = values;
    }
    Ok(())
}
