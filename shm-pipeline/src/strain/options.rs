//! The options of the default method.

use super::charts::Monitor;
use super::error::{Error, Result};
use super::input::Readings;
use super::parameters::ALPHA_RANGE;
use super::regression::fit::{FittedBaseline, fit_baseline};
use super::regression::model::Model;
use super::result::Assessment;

/// The options of the default method.
///
/// ```
/// use shm_pipeline::strain::{Detector, simulate::{Layout, Scenario}};
///
/// let record = Scenario::new(Layout::Line(5)).rows(4000).crack([95.0, 0.0], 10.0, 3000).run(1);
/// let found = Detector::new().detect(&record.readings(), 2000, Some(&record.positions))?;
/// let region = found.cracks[0].region.unwrap();
/// assert!((region.centre[0] - 95.0).abs() < 5.0);
/// # Ok::<(), shm_pipeline::strain::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detector {
    alpha: f64,
}

impl Default for Detector {
    fn default() -> Self {
        Self { alpha: 0.01 }
    }
}

impl Detector {
    /// Creates the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the probability of any false alarm, over a whole record of any length and all gauges. 0.01 by default.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha }
    }

    /// Fits a model to healthy readings.
    ///
    /// # Errors
    /// If there is no gauge, the columns differ in length or exceed their limits, `alpha` is outside `[1e-9, 0.5]`,
    /// or there are fewer rows than two more than the load and temperature columns.
    pub fn fit(&self, baseline: &Readings) -> Result<Model> {
        Ok(self.fit_baseline(baseline)?.model)
    }

    /// Fits a model, and starts to monitor the rows that follow `baseline` in the same record.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn start(&self, baseline: &Readings) -> Result<Monitor> {
        Monitor::continue_baseline(self.fit_baseline(baseline)?)
    }

    /// Evaluates a record whose first `baseline` rows are healthy. `positions` are the gauges' `[x, y]`.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit) and [`Monitor::finish`].
    pub fn detect(
        &self,
        record: &Readings,
        baseline: usize,
        positions: Option<&[[f64; 2]]>,
    ) -> Result<Assessment> {
        record.validate()?;
        let (healthy, later) = record.split_at(baseline);
        let mut monitor = self.start(&healthy)?;
        monitor.push(&later)?;
        monitor.finish(positions)
    }

    fn fit_baseline(&self, baseline: &Readings) -> Result<FittedBaseline> {
        if !ALPHA_RANGE.contains(&self.alpha) {
            return Err(Error::InvalidParameter {
                name: "alpha",
                value: self.alpha,
                expected: "from 1e-9 to 0.5",
            });
        }
        fit_baseline(baseline, self.alpha)
    }
}
