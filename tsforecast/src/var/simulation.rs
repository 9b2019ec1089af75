//! Future paths of a fitted VAR.

use crate::error::Result;
use crate::numeric::linear_algebra::dot;
use crate::numeric::matrix::transpose;
use crate::simulation::{InnovationSampler, Paths, Simulation};
use crate::var::fit::VarFit;

impl VarFit {
    /// Simulates future paths of each series, treating the coefficients as known. Paths with the same index
    /// form one joint scenario.
    ///
    /// # Errors
    /// If the model has regressors or no residual degrees of freedom, a size is zero, the paths exceed ten
    /// million values, or one overflows.
    pub fn simulate(&self, simulation: Simulation) -> Result<Vec<Paths>> {
        self.simulate_with(simulation, &[])
    }

    /// Simulates future paths, given a row of `regressors` for each step.
    ///
    /// # Errors
    /// As for [`simulate`](Self::simulate), and if the regressors have the wrong length or are not finite.
    pub fn simulate_with(&self, simulation: Simulation, regressors: &[f64]) -> Result<Vec<Paths>> {
        let (dim, steps, fixed_count) = (self.dim(), simulation.steps, self.design.fixed_count());
        simulation.validate(dim)?;
        self.require_residual_dof()?;
        let forecasts = self.forecast_with(steps, regressors)?;
        let mut sampler = if simulation.bootstrap {
            let mut residuals = self.residuals();
            residuals.iter_mut().enumerate().for_each(|(index, value)| *value /= self.unit(index % dim));
            InnovationSampler::from_residuals(simulation, residuals, dim)
        } else {
            InnovationSampler::from_factor(simulation, transpose(&self.innovation_factor()).data.into(), dim)
        };
        let mut paths = Vec::from_fn(dim, |_| Vec::with_capacity(steps * simulation.path_count));
        // The normalised deviations from the mean forecast, with the latest row first, so that the rows after
        // any row are its lags.
        let mut deviations = vec![0.0; steps * dim];
        for _ in 0..simulation.path_count {
            sampler.fill_rows(&mut deviations);
            for step in 0..steps {
                let (row, lagged) = deviations[(steps - 1 - step) * dim..].split_at_mut(dim);
                for (i, (deviation, path)) in row.iter_mut().zip(&mut paths).enumerate() {
                    *deviation += dot(&self.equation(i)[fixed_count..], lagged);
                    path.push(forecasts[i].mean[step] + *deviation * self.unit(i));
                }
            }
        }
        paths.into_iter().map(|values| Paths::new(values, steps)).collect()
    }
}
