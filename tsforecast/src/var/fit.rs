use crate::error::{Error, Result, require_at_most, require_finite, require_length};
use crate::forecast::{Forecast, MAX_FORECAST_COUNT};
use crate::numeric::linear_algebra::{dot, subtract_multiple};
use crate::numeric::matrix::{compute_eigenvalues, tabulate};
use crate::numeric::sort::sort_indices;
use crate::var::design::{Design, Solution};
use crate::var::impulse_response::Responses;
use crate::var::options::{Var, VarEstimator};

/// A fitted vector autoregression. Its matrices are row-major, with a row for each equation. `Display`
/// prints the coefficients with their standard errors.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "super::serialisation::StoredVar", try_from = "super::serialisation::StoredVar")
)]
pub struct VarFit {
    pub(super) options: Var,
    pub(super) design: Design,
    pub(super) lags: usize,
    pub(super) criteria: Vec<f64>,
    pub(super) solution: Solution,
}

impl VarFit {
    /// The options that this model was fitted with.
    pub fn options(&self) -> Var {
        self.options
    }

    /// The number of series.
    pub fn dim(&self) -> usize {
        self.design.dim()
    }

    /// The number of lags.
    pub fn lags(&self) -> usize {
        self.lags
    }

    /// The criterion for each number of lags tried, from 1, as by R's `VARselect` on the independent series.
    /// Empty if the lags were fixed, or the criterion is undefined: too few rows, or no series that varies.
    pub fn criteria(&self) -> &[f64] {
        &self.criteria
    }

    /// The estimator that was used. [`Var::minimum_norm`] uses least squares if that is identified.
    pub fn estimator(&self) -> VarEstimator {
        self.solution.estimator
    }

    /// A `dim` by `dim` matrix for each lag from 1: entry `(i, j)` is the effect of series `j` on series `i`.
    pub fn coefficients(&self) -> Vec<Vec<f64>> {
        (0..self.lags).map(|lag| self.unscale_matrix(&|i, j| self.slope(lag, i, j) / self.unit(j))).collect()
    }

    /// The constant of each equation; zero if the model has none.
    pub fn intercepts(&self) -> Vec<f64> {
        let at_zero = self.build_predictors_at_zero();
        Vec::from_fn(self.dim(), |i| self.design.scales[i].denormalise(dot(self.equation(i), &at_zero)))
    }

    /// Returns the normalised predictors at which every regressor and lag, and the time, are zero.
    pub(super) fn build_predictors_at_zero(&self) -> Vec<f64> {
        let design = &self.design;
        let mut at_zero = design.trend.at(0, design.len());
        for block in 0..self.lags + 1 {
            let scales = if block == 0 { &design.regressor_scales } else { &design.scales };
            scales.iter().for_each(|scale| at_zero.push(-scale.origin));
        }
        if design.trend.terms() == 2 {
            // Time counts from 1, as in R.
            at_zero[1] -= 2.0 / design.len() as f64;
        }
        at_zero
    }

    /// Each equation's change per row, with time counted from 1; zero without a linear trend.
    pub fn trend_slopes(&self) -> Vec<f64> {
        let time_scale = if self.design.trend.terms() == 2 { 2.0 / self.design.len() as f64 } else { 0.0 };
        (0..self.dim())
            .map(|i| self.equation(i).get(1).map_or(0.0, |slope| slope * time_scale * self.unit(i)))
            .collect()
    }

    /// A `dim` by `columns` matrix: entry `(i, j)` is the effect of regressor `j` on series `i`.
    pub fn regressor_coefficients(&self) -> Vec<f64> {
        let (first, scales) = (self.design.trend.terms(), &self.design.regressor_scales);
        let entry = |j: usize, i| self.equation(i)[first + j] / scales[j].unit * self.unit(i);
        tabulate(scales.len(), self.dim(), &entry).data.into()
    }

    /// The columns of the regressors that were dropped because each is zero or a linear combination of the
    /// trend and earlier regressors. Their coefficients are zero.
    pub fn dropped_regressors(&self) -> Vec<usize> {
        let dependent_terms = self.design.find_dependent_fixed_terms(self.lags);
        dependent_terms.into_iter().filter_map(|term| term.checked_sub(self.design.trend.terms())).collect()
    }

    /// The covariance of the innovations, corrected for degrees of freedom. A variance is infinite if its
    /// equation has no residual degrees of freedom.
    pub fn covariance(&self) -> Vec<f64> {
        let Solution { covariance, interpolates, .. } = &self.solution;
        self.unscale_matrix(&|i, j| {
            if i == j && interpolates[i] { f64::INFINITY } else { covariance[(i, j)] * self.unit(j) }
        })
    }

    /// The residuals, row-major, for every row after the first [`lags`](Self::lags).
    pub fn residuals(&self) -> Vec<f64> {
        let (columns, dim) = (self.design.all_columns(self.lags), self.dim());
        let (regressors, targets) = columns.split_at(columns.len() - dim);
        let mut residuals = vec![0.0; targets[0].len() * dim];
        for (i, target) in targets.iter().enumerate() {
            let mut residual = target.to_vec();
            for (column, &coefficient) in regressors.iter().zip(self.equation(i)) {
                subtract_multiple(&mut residual, coefficient, column);
            }
            for (row, value) in residual.iter().enumerate() {
                residuals[row * dim + i] = value * self.unit(i);
            }
        }
        residuals
    }

    /// Forecasts the next `steps` values of each series.
    ///
    /// # Errors
    /// If the model has regressors, `steps` times the number of series exceeds ten million, or the forecast
    /// overflows.
    pub fn forecast(&self, steps: usize) -> Result<Vec<Forecast>> {
        self.forecast_with(steps, &[])
    }

    /// Forecasts the next `steps` values of each series, given a row of `regressors` for each.
    ///
    /// # Errors
    /// As for [`forecast`](Self::forecast), and if the regressors have the wrong length or are not finite.
    pub fn forecast_with(&self, steps: usize, regressors: &[f64]) -> Result<Vec<Forecast>> {
        let (design, dim) = (&self.design, self.dim());
        require_at_most("the number of values forecast", MAX_FORECAST_COUNT, steps.saturating_mul(dim))?;
        let (len, terms, columns) = (design.len(), design.fixed_count(), design.regressor_scales.len());
        require_length("future regressors", steps.saturating_mul(columns), regressors.len())?;
        require_finite("future regressors", regressors)?;
        let mut predictors = vec![0.0; terms + self.lags * dim];
        for (index, value) in predictors[terms..].iter_mut().enumerate() {
            *value = design.series[index % dim][len - 1 - index / dim];
        }
        let mut forecasts = Vec::from_fn(dim, |_| Forecast::with_capacity(steps));
        let mut variances =
            Vec::from_fn(dim, |i| if self.solution.interpolates[i] { f64::INFINITY } else { 0.0 });
        let mut responses = Responses::new(self, &self.innovation_factor());
        for step in 0..steps {
            let trend = design.trend.at(len + step, len);
            predictors[..trend.len()].copy_from_slice(&trend);
            for (j, scale) in design.regressor_scales.iter().enumerate() {
                predictors[trend.len() + j] = scale.normalise(regressors[step * columns + j]);
            }
            let next = Vec::from_fn(dim, |i| dot(self.equation(i), &predictors));
            predictors.copy_within(terms..terms + (self.lags - 1) * dim, terms + dim);
            predictors[terms..terms + dim].copy_from_slice(&next);
            let response = responses.advance();
            for (i, forecast) in forecasts.iter_mut().enumerate() {
                variances[i] += (0..dim).map(|j| response[(i, j)].powi(2)).sum::<f64>();
                forecast.push(design.scales[i].denormalise(next[i]), variances[i].sqrt() * self.unit(i))?;
            }
        }
        Ok(forecasts)
    }

    /// The moduli of the companion matrix's eigenvalues, largest first.
    ///
    /// # Errors
    /// If the eigenvalue iteration does not converge.
    pub fn root_moduli(&self) -> Result<Vec<f64>> {
        let (dim, size) = (self.dim(), self.dim() * self.lags);
        // Scaling by each series' range balances the matrix.
        let range = |i: usize| {
            self.design.series[i]
                .iter()
                .fold(f64::EPSILON, |max_magnitude, value| value.abs().max(max_magnitude))
        };
        let ranges: Vec<f64> = (0..dim).map(range).collect();
        let companion = tabulate(size, size, &|i, j| match i < dim {
            true => self.slope(j / dim, i, j % dim) * ranges[j % dim] / ranges[i],
            false => f64::from(i == j + dim),
        });
        let values = compute_eigenvalues(companion)
            .ok_or(Error::Undefined { quantity: "stability", reason: "the eigenvalues did not converge" })?;
        let moduli: Vec<f64> = values.iter().map(|value| value.re.hypot(value.im)).collect();
        Ok(sort_indices(&moduli).iter().rev().map(|&index| moduli[index]).collect())
    }

    /// Whether the process is stable: all [`root_moduli`](Self::root_moduli) are below 1 by more than
    /// rounding.
    ///
    /// # Errors
    /// As for `root_moduli`.
    pub fn is_stable(&self) -> Result<bool> {
        Ok(self.root_moduli()?[0] < 1.0 - 1e-9)
    }

    pub(super) fn unit(&self, series: usize) -> f64 {
        self.design.scales[series].unit
    }

    pub(super) fn equation(&self, series: usize) -> &[f64] {
        let coefficients = &self.solution.coefficients;
        &coefficients.as_slice()[series * coefficients.nrows()..][..coefficients.nrows()]
    }

    /// Returns the normalised coefficient of series `j` at lag `lag + 1` in the equation of series `i`.
    fn slope(&self, lag: usize, i: usize, j: usize) -> f64 {
        self.equation(i)[self.design.fixed_count() + lag * self.dim() + j]
    }

    /// Returns the row-major matrix of `entry`, with row `i` scaled to the unit of series `i`.
    pub(super) fn unscale_matrix(&self, entry: &dyn Fn(usize, usize) -> f64) -> Vec<f64> {
        tabulate(self.dim(), self.dim(), &|j, i| entry(i, j) * self.unit(i)).data.into()
    }
}
