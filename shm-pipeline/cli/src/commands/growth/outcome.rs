//! The results of `shm growth`, as the writers receive them.

use shm_pipeline::Verdict;
use shm_pipeline::growth::{LifeTrial, Method, Prognosis, Score, Trial};

use super::args::{ForecastArgs, InspectionArgs};
use super::input::Inspections;
use crate::sort::sort_indices;

/// The forecast of every defect.
pub struct ForecastOutcome<'a> {
    pub args: &'a ForecastArgs,
    pub input: Inspections,
    /// One per defect.
    pub prognoses: Vec<Prognosis>,
    pub verdict: Verdict,
}

impl ForecastOutcome<'_> {
    /// Whether any defect has a critical length or depth.
    pub fn has_criterion(&self) -> bool {
        self.args.input.critical_depth.is_some()
            || self.prognoses.iter().any(|prognosis| prognosis.critical_length.is_some())
    }

    /// Returns the spans from the last inspection of defect `index` to `earliest`, `expected` and `latest`.
    pub fn compute_remaining_life(&self, index: usize) -> [Option<f64>; 3] {
        let Prognosis { critical, history, .. } = &self.prognoses[index];
        [critical.earliest, critical.expected, critical.latest]
            .map(|time| Some((time? - history.times().last()?).max(0.0)))
    }

    /// Returns the time up to which the verdict on `prognoses` holds: the earliest of their last forecast times.
    pub fn find_valid_until(prognoses: &[Prognosis]) -> Option<f64> {
        prognoses.iter().filter_map(|prognosis| Some(prognosis.forecasts.last()?.time)).reduce(f64::min)
    }

    /// Returns the defects' indices: the worst verdict first, then the earliest critical time, then the longest.
    pub fn rank_defects(&self) -> Vec<usize> {
        let get_earliest_time = |prognosis: &Prognosis| {
            prognosis.critical.earliest.or(prognosis.critical.expected).unwrap_or(f64::INFINITY)
        };
        let get_length =
            |prognosis: &Prognosis| prognosis.forecasts.last().map_or(0.0, |forecast| forecast.length);
        sort_indices(self.prognoses.len(), &|a, b| {
            let (a, b) = (&self.prognoses[a], &self.prognoses[b]);
            b.verdict
                .cmp(&a.verdict)
                .then(get_earliest_time(a).total_cmp(&get_earliest_time(b)))
                .then(get_length(b).total_cmp(&get_length(a)))
        })
    }
}

/// The backtest of every defect, by every method.
pub struct EvaluateOutcome<'a> {
    pub args: &'a InspectionArgs,
    pub input: Inspections,
    /// Each defect's trials; none if it has too few inspections.
    pub trials: Vec<Vec<Trial>>,
    /// Each defect's forecasts of remaining life.
    pub life_trials: Vec<Vec<LifeTrial>>,
    /// The horizons that have any trials, in inspections ahead and in ascending order.
    pub steps: Vec<usize>,
}

impl EvaluateOutcome<'_> {
    /// Returns the score of `method` at a horizon of `steps`, over all defects.
    pub fn compute_score(&self, method: Method, steps: usize) -> Score {
        Score::of(self.trials.iter().flatten(), method, steps)
    }

    pub fn has_shapes(&self) -> bool {
        self.trials.iter().flatten().any(|trial| trial.comparison.iou.is_some())
    }

    /// Returns every pair of a method and a horizon, ordered by horizon.
    pub fn list_cases(&self) -> Vec<(Method, usize)> {
        self.steps.iter().flat_map(|&steps| Method::ALL.map(|method| (method, steps))).collect()
    }
}
