//! A VAR's coefficients in the caller's units, with their standard errors, and its summary.

use std::fmt;

use crate::error::{Error, Result};
use crate::format::{format_cells, format_estimate, format_headings};
use crate::numeric::linear_algebra::dot;
use crate::var::fit::VarFit;
use crate::var::result::{VarCoefficient, VarTerm};

impl VarFit {
    /// The coefficients of each equation with their standard errors, in the order of R's `vars`: every series
    /// at each lag, the intercept, the trend, then the regressors.
    ///
    /// A term that is collinear with earlier ones has the value zero and no standard error. Only a
    /// least-squares fit has standard errors.
    pub fn coefficient_table(&self) -> Vec<Vec<VarCoefficient>> {
        let (design, dim, factor) = (&self.design, self.dim(), self.solution.factor.as_ref());
        let (trend_count, fixed_count) = (design.trend.terms(), design.fixed_count());
        let describe_row = |row: usize| match row.checked_sub(fixed_count) {
            Some(index) => {
                (VarTerm::Lag { lag: index / dim + 1, series: index % dim }, self.unit(index % dim))
            }
            None if row >= trend_count => {
                (VarTerm::Regressor(row - trend_count), design.regressor_scales[row - trend_count].unit)
            }
            None if row == 0 => (VarTerm::Intercept, 1.0),
            None => (VarTerm::Trend, 0.5 * design.len() as f64),
        };
        let predictor_count = fixed_count + self.lags * dim;
        let degrees_of_freedom =
            factor.map_or(0, |factor| design.len() - self.lags - factor.rank(predictor_count));
        let intercepts = self.intercepts();
        let std_devs = Vec::from_fn(dim, |i| self.solution.covariance[(i, i)].sqrt());

        let mut table = Vec::from_fn(dim, |_| Vec::with_capacity(predictor_count));
        let mut weights = vec![0.0; predictor_count];
        for position in 0..predictor_count {
            // The table lists the lags first. Dividing by `unit` converts a normalised row to its term's unit.
            let row = (position + fixed_count) % predictor_count;
            let (term, unit) = describe_row(row);
            if term == VarTerm::Intercept {
                weights = self.build_predictors_at_zero();
            } else {
                weights.fill(0.0);
                weights[row] = 1.0;
            }
            // The variance of `wᵀβ` is the innovations' variance times the squared norm of `R⁻ᵀ w`.
            let norm = factor.filter(|factor| !factor.is_dependent(row)).map(|factor| {
                factor.solve_transposed_sparse(&mut weights);
                dot(&weights, &weights).sqrt()
            });
            for (i, equation) in table.iter_mut().enumerate() {
                let unscale = |value: f64| value / unit * self.unit(i);
                equation.push(VarCoefficient {
                    term,
                    value: if term == VarTerm::Intercept {
                        intercepts[i]
                    } else {
                        unscale(self.equation(i)[row])
                    },
                    std_error: norm.map(|norm| unscale(norm * std_devs[i])),
                    degrees_of_freedom,
                });
            }
        }
        table
    }

    /// The Gaussian log-likelihood, conditional on the first [`lags`](Self::lags) rows.
    ///
    /// # Errors
    /// If the fit is not by least squares, or the residuals' covariance is singular.
    pub fn log_likelihood(&self) -> Result<f64> {
        let undefined = |reason| Error::Undefined { quantity: "the likelihood", reason };
        let factor = self.solution.factor.as_ref().ok_or(undefined("the fit is not by least squares"))?;
        let first_target = self.design.fixed_count() + self.lags * self.dim();
        let log_determinant =
            (0..self.dim()).map(|i| 2.0 * factor.at(first_target + i, first_target + i).ln()).sum();
        let value = self.design.compute_log_likelihood(self.lags, log_determinant);
        value.is_finite().then_some(value).ok_or(undefined("the residuals' covariance is singular"))
    }
}

impl fmt::Display for VarFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (lags, dim, row_count) = (self.lags, self.dim(), self.design.len() - self.lags);
        write!(f, "VAR({lags}) of {dim} series on {row_count} rows: {:?}", self.estimator())?;
        if let Ok(log_likelihood) = self.log_likelihood() {
            write!(f, ", log-likelihood {log_likelihood:.2}")?;
        }
        let dropped = self.dropped_regressors();
        for (series, equation) in self.coefficient_table().iter().enumerate() {
            let headings = format_headings(&["estimate", "std_error", "t", "p-value"]);
            write!(f, "\n{:<20}{headings}", format!("Series {series}"))?;
            for coefficient in equation {
                let VarCoefficient { term, value, std_error, .. } = *coefficient;
                write!(f, "\n  {:<18}", term.to_string())?;
                if matches!(term, VarTerm::Regressor(index) if dropped.contains(&index))
                    || (self.solution.factor.is_some() && std_error.is_none())
                {
                    write!(f, " dropped: constant or collinear")?;
                    continue;
                }
                let cells = [std_error, coefficient.t_statistic(), coefficient.p_value()];
                let cells: Vec<f64> = cells.into_iter().flatten().collect();
                write!(
                    f,
                    " {:>12}{}",
                    format_estimate(value, std_error.unwrap_or(0.0)),
                    format_cells(&cells)
                )?;
            }
        }
        Ok(())
    }
}
