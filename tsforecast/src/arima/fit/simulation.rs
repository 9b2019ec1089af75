//! Future paths of a fitted ARIMA model.

use crate::arima::fit::ArimaFit;
use crate::arima::likelihood::chandrasekhar::prediction_std_dev;
use crate::arima::likelihood::kalman::advance_state;
use crate::error::{Result, require_at_most, require_finite, require_positive};
use crate::forecast::MAX_FORECAST_COUNT;
use crate::simulation::{InnovationSampler, NO_RESIDUAL_DOF, Paths, Simulation};

impl ArimaFit {
    /// Simulates future paths, conditional on the observations and treating the coefficients as known. With
    /// normal innovations, the paths have the mean and standard deviation of [`forecast`](Self::forecast).
    ///
    /// # Errors
    /// If the model has regressors or no residual degrees of freedom, a size is zero or exceeds the
    /// [limits](crate#conventions-and-limits), or a path overflows.
    pub fn simulate(&self, simulation: Simulation) -> Result<Paths> {
        self.simulate_with(simulation, &[])
    }

    /// Simulates future paths, given a row of `regressors` for each step.
    ///
    /// # Errors
    /// As for [`simulate`](Self::simulate), and if the regressors have the wrong length or are not finite.
    pub fn simulate_with(&self, simulation: Simulation, regressors: &[f64]) -> Result<Paths> {
        simulation.validate(1)?;
        self.model.std_dev().is_finite().ok_or(NO_RESIDUAL_DOF)?;
        let mut sampler = if simulation.bootstrap {
            let residuals: Vec<f64> =
                self.residuals.iter().copied().filter(|value| !value.is_nan()).collect();
            require_positive("the number of residuals", residuals.len())?;
            InnovationSampler::from_residuals(simulation, residuals, 1)
        } else {
            InnovationSampler::from_factor(simulation, vec![self.std_dev()], 1)
        };
        let mut innovations = vec![0.0; simulation.steps * simulation.path_count];
        sampler.fill_rows(&mut innovations);
        self.filter_innovations(innovations, simulation.steps, regressors)
    }

    /// Returns the path whose [`residuals`](Self::residuals) would be `innovations`, as R's `simulate` does
    /// with `innov`. `regressors` has a row for each step, and is empty for a model without regressors.
    ///
    /// # Errors
    /// If `innovations` is empty or not finite, and as for [`forecast_with`](Self::forecast_with).
    pub fn simulate_path(&self, innovations: &[f64], regressors: &[f64]) -> Result<Vec<f64>> {
        require_positive("the number of innovations", innovations.len())?;
        require_finite("innovations", innovations)?;
        Ok(self.filter_innovations(innovations.to_vec(), innovations.len(), regressors)?.values().to_vec())
    }

    /// Converts each chunk of `steps` innovations in `values` to a path, by the innovations form of the
    /// Kalman filter. Its gains do not depend on the path, and include the uncertainty of the last state.
    fn filter_innovations(&self, mut values: Vec<f64>, steps: usize, regressors: &[f64]) -> Result<Paths> {
        let ar = self.filter.ar();
        require_at_most("the number of steps", MAX_FORECAST_COUNT / ar.len(), steps)?;
        let mean = self.forecast_with(steps, regressors)?.mean;
        let mut filter = self.filter.clone();
        let (mut std_devs, mut gains) = (Vec::with_capacity(steps), Vec::with_capacity(steps * ar.len()));
        for _ in 0..steps {
            std_devs.push(prediction_std_dev(filter.variance()));
            filter.step(&[filter.prediction()], None);
            gains.extend_from_slice(filter.gain());
        }
        // The deviation of the path's state from that of the mean forecast.
        let mut state = vec![0.0; ar.len()];
        for path in values.chunks_exact_mut(steps) {
            state.fill(0.0);
            for (step, (value, gain)) in path.iter_mut().zip(gains.chunks_exact(ar.len())).enumerate() {
                let error = *value * std_devs[step];
                let deviation = state[0] + error;
                advance_state(&mut state, ar, gain, deviation, error);
                *value = mean[step] + deviation;
            }
        }
        Paths::new(values, steps)
    }
}
