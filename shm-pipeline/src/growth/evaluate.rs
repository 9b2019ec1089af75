//! Backtests: every method forecasts a defect's later inspections from its earlier ones.

use nalgebra::Vector3;

use super::Outline;
use super::assessment::assess_depth;
use super::caution::Caution;
use super::error::{Error, Result};
use super::history::History;
use super::input::Defect;
use super::options::{Forecaster, Method};
use super::parameters::*;
use super::preparation::prepare_history;
use super::result::{Critical, Forecast};
use crate::parallel::{each, try_each};

/// How one forecast compares with the inspection that followed.
///
/// The measures of area are of volume in 3-D. They are missing for lengths alone, and where the truth has none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Intersection over union.
    pub iou: Option<f64>,
    /// The fraction of the true shape that the forecast covers, as in the paper. Too large a forecast scores 1.
    pub overlap: Option<f64>,
    /// The forecast area over the true one, less 1.
    pub area_error: Option<f64>,
    /// How far the forecast passes the true tip, the end of the diameter that moved most. Negative is short.
    pub tip_error: f64,
    /// The forecast length over the true one, less 1.
    pub length_error: f64,
    /// Whether the interval holds the true length.
    pub covered: Option<bool>,
    /// Whether the outer outline holds the whole true shape.
    pub contained: Option<bool>,
}

impl Comparison {
    /// Compares a forecast with inspection `target` of `history`, made when `seen` inspections were known.
    fn new(forecast: &Forecast, history: &History, seen: usize, target: usize) -> Self {
        let (length, truth) = (history.lengths()[target], history.outlines().get(target));
        let shapes = forecast.outline.as_ref().zip(truth);
        let sized = shapes.filter(|(_, truth)| truth.content() > 0.0);
        let tip_error = shapes.map_or(forecast.length - length, |(outline, truth)| {
            let [from, to] = truth.farthest_pair().map(Vector3::from);
            let axis = (to - from).try_normalize(0.0).unwrap_or_default();
            let beyond = |shape: &Outline| {
                [(-axis, from), (axis, to)]
                    .map(|(outward, end)| shape.support(outward.into()) - outward.dot(&end))
            };
            let before = beyond(&history.outlines()[seen - 1]);
            beyond(outline)[usize::from(before[1] <= before[0])]
        });
        Self {
            iou: sized.map(|(outline, truth)| outline.iou(truth)),
            overlap: sized.map(|(outline, truth)| outline.overlap(truth)),
            area_error: sized.map(|(outline, truth)| outline.content() / truth.content() - 1.0),
            tip_error,
            length_error: forecast.length / length - 1.0,
            covered: forecast.length_interval.map(|[low, high]| (low..=high).contains(&length)),
            contained: forecast.outer.as_ref().zip(truth).map(|(outer, truth)| outer.contains_shape(truth)),
        }
    }
}

/// One forecast of a backtest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The method.
    pub method: Method,
    /// The inspections that it was shown.
    pub seen: usize,
    /// How many inspections ahead it forecast.
    pub steps: usize,
    /// The time forecast.
    pub time: f64,
    /// The errors.
    pub comparison: Comparison,
}

/// The means over some trials. Each is missing if no trial has it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Score {
    /// The number of trials.
    pub forecasts: usize,
    /// The mean intersection over union.
    pub iou: Option<f64>,
    /// The mean overlap.
    pub overlap: Option<f64>,
    /// The mean signed relative error in area.
    pub area_error: Option<f64>,
    /// The mean absolute relative error in area: the paper's area difference.
    pub area_difference: Option<f64>,
    /// The mean signed error of the tip.
    pub tip_error: Option<f64>,
    /// The mean absolute relative error in length.
    pub length_difference: Option<f64>,
    /// The fraction of true lengths within their interval.
    pub coverage: Option<f64>,
    /// The fraction of true shapes within their outer outline.
    pub containment: Option<f64>,
}

impl Score {
    /// Averages those of `trials` that are of this method and this many steps ahead.
    pub fn of<'a>(trials: impl IntoIterator<Item = &'a Trial>, method: Method, steps: usize) -> Self {
        let chosen = trials.into_iter().filter(|trial| trial.method == method && trial.steps == steps);
        let all: Vec<Comparison> = chosen.map(|trial| trial.comparison).collect();
        let mean = |measure: fn(&Comparison) -> Option<f64>| {
            let values: Vec<f64> = all.iter().filter_map(measure).collect();
            (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
        };
        Self {
            forecasts: all.len(),
            iou: mean(|c| c.iou),
            overlap: mean(|c| c.overlap),
            area_error: mean(|c| c.area_error),
            area_difference: mean(|c| c.area_error.map(f64::abs)),
            tip_error: mean(|c| Some(c.tip_error)),
            length_difference: mean(|c| Some(c.length_error.abs())),
            coverage: mean(|c| c.covered.map(f64::from)),
            containment: mean(|c| c.contained.map(f64::from)),
        }
    }
}

/// One forecast of remaining life by the default method, over the true remaining life. Above 1 is late.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LifeTrial {
    /// The number of inspections that it was made from.
    pub seen: usize,
    /// The ratio of `earliest`. Like the others, it is infinite if the time is unbounded.
    pub earliest: f64,
    /// The ratio of `expected`.
    pub expected: f64,
    /// The ratio of `latest`.
    pub latest: f64,
}

/// A summary of forecasts of remaining life.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LifeScore {
    /// The number of trials.
    pub forecasts: usize,
    /// The number in which `earliest` came after the true time.
    pub late_count: usize,
    /// That number as a fraction of the trials.
    pub late_fraction: f64,
    /// The median ratio of `earliest`.
    pub median_earliest: f64,
    /// The median absolute relative error of `expected`.
    pub median_error: f64,
}

impl LifeScore {
    /// Summarises `trials`, if there are any.
    pub fn new(trials: &[LifeTrial]) -> Option<Self> {
        let compute_median = |measure: fn(&LifeTrial) -> f64| {
            spc::median(&trials.iter().map(|trial| measure(trial).min(1e300)).collect::<Vec<_>>()).ok()
        };
        let (forecasts, late_count) =
            (trials.len(), trials.iter().filter(|trial| trial.earliest > 1.0).count());
        let median_earliest = compute_median(|trial| trial.earliest)?;
        let median_error = compute_median(|trial| (trial.expected - 1.0).abs())?;
        Some(Self {
            forecasts,
            late_count,
            late_fraction: late_count as f64 / forecasts as f64,
            median_earliest,
            median_error,
        })
    }
}

/// The backtest of one defect.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BacktestResult {
    /// Every forecast made, by origin, then method, then steps ahead.
    pub trials: Vec<Trial>,
    /// The forecasts of the time to the critical length, or to the largest length if the history is short of that.
    pub life_trials: Vec<LifeTrial>,
    /// What was excluded from the inspections.
    pub cautions: Vec<Caution>,
}

/// The options of a rolling backtest.
#[derive(Clone, Debug, PartialEq)]
pub struct Backtest {
    forecaster: Forecaster,
    methods: Vec<Method>,
    steps: Vec<usize>,
    seen: Option<(usize, usize)>,
}

impl Backtest {
    /// Tries every method, one and five inspections ahead, with the options of `forecaster`.
    ///
    /// The first forecast is from ten inspections, or from two thirds of a history shorter than fifteen.
    /// Every forecast is under the recorded load, since a future stress range starts after the last inspection.
    pub fn new(forecaster: Forecaster) -> Self {
        let forecaster = forecaster.stress_range(None);
        Self { forecaster, methods: Method::ALL.to_vec(), steps: vec![1, 5], seen: None }
    }

    /// Sets the methods to try.
    pub fn methods(self, methods: &[Method]) -> Self {
        Self { methods: methods.to_vec(), ..self }
    }

    /// Sets how many inspections ahead to forecast.
    pub fn steps(self, steps: &[usize]) -> Self {
        let mut steps = steps.to_vec();
        steps.sort_unstable();
        steps.dedup();
        Self { steps, ..self }
    }

    /// Sets the minimum and maximum number of inspections to forecast from.
    pub fn seen(self, seen: std::ops::RangeInclusive<usize>) -> Self {
        Self { seen: Some(seen.into_inner()), ..self }
    }

    /// Backtests each defect, in parallel with the `rayon` feature.
    pub fn run_all(&self, defects: &[Defect]) -> Vec<Result<BacktestResult>> {
        each(defects, |defect| self.run(defect))
    }

    /// Backtests one defect.
    ///
    /// # Errors
    /// As [`Forecaster::forecast`] and [`Self::run_from`].
    pub fn run(&self, defect: &Defect) -> Result<BacktestResult> {
        let (history, mut cautions) = prepare_history(defect, &self.forecaster)?;
        let trials = self.run_from(&history)?;
        let count_trials = |&method: &Method| trials.iter().filter(|trial| trial.method == method).count();
        let has_fewer =
            self.methods.iter().map(count_trials).min() < self.methods.iter().map(count_trials).max();
        cautions.extend(has_fewer.then_some(Caution::FewerTrials));
        Ok(BacktestResult { trials, life_trials: self.run_life_trials(&history)?, cautions })
    }

    /// Backtests the history of a forecast, whose hulls are already made.
    ///
    /// # Errors
    /// If a number of steps is 0, or the history is too short for every method to make one forecast.
    pub fn run_from(&self, history: &History) -> Result<Vec<Trial>> {
        self.forecaster.validate_history(history, None)?;
        let origins = self.list_origins(history)?;
        let vertex_counts = history
            .outlines
            .iter()
            .take(origins[0])
            .map(|outline| outline.dimension() * outline.vertices().len());
        let series_count = vertex_counts.min().unwrap_or(1);
        let stride = (series_count * origins.iter().sum::<usize>()).div_ceil(MAX_BACKTEST_VALUE_COUNT);
        let run_origin = |&index: &usize| {
            let is_affordable = |method: &Method| match method {
                Method::PaperVar if series_count > MAX_BACKTEST_VAR_SERIES_COUNT => false,
                Method::Paper | Method::PaperVar => index % stride == (stride / 2).min(origins.len() - 1),
                _ => true,
            };
            self.run_origin(
                history,
                origins[index],
                &self.methods.iter().copied().filter(is_affordable).collect::<Vec<_>>(),
            )
        };
        Ok(try_each(&Vec::from_iter(0..origins.len()), run_origin)?.concat())
    }

    /// Returns the numbers of inspections to forecast from.
    fn list_origins(&self, history: &History) -> Result<Vec<usize>> {
        let min_steps = self.steps.first().copied().unwrap_or(0);
        Error::require(min_steps > 0, "the number of steps", 0.0, "at least 1")?;
        let counts = self.methods.iter().map(|method| method.fewest());
        let (first, last) = self.seen.unwrap_or(((2 * history.len() / 3).min(10), usize::MAX));
        let first = counts.fold(first.max(MIN_INSPECTION_COUNT), usize::max);
        let last = last.min(history.len().saturating_sub(min_steps));
        (first <= last)
            .ok_or(Error::TooFew { needed: first.saturating_add(min_steps), found: history.len() })?;
        Ok((first..=last).step_by((last - first + 1).div_ceil(MAX_BACKTEST_ORIGIN_COUNT)).collect())
    }

    fn run_origin(&self, history: &History, seen: usize, methods: &[Method]) -> Result<Vec<Trial>> {
        let past = history.truncate(seen);
        // A length at the image's border is a lower bound, and no truth to score against.
        let has_truth =
            |&steps: &usize| steps <= history.len() - seen && !history.is_censored(seen - 1 + steps);
        let steps = self.steps.iter().copied().filter(has_truth);
        let times: Vec<f64> = steps.clone().map(|steps| history.times()[seen - 1 + steps]).collect();
        let mut trials = Vec::new();
        for &method in methods.iter().filter(|_| !times.is_empty()) {
            let critical_length = history
                .critical_length
                .or(self.forecaster.critical_length)
                .filter(|_| method == Method::Default);
            let forecasts = self.forecaster.run_method(method, &past, &times, critical_length)?.forecasts;
            trials.extend(steps.clone().zip(forecasts).map(|(steps, forecast)| {
                let comparison = Comparison::new(&forecast, history, seen, seen - 1 + steps);
                Trial { method, seen, steps, time: forecast.time, comparison }
            }));
        }
        Ok(trials)
    }

    /// Forecasts the time to the critical length, or to the largest length if the history does not reach that.
    /// The critical depth applies if it comes first.
    fn run_life_trials(&self, history: &History) -> Result<Vec<LifeTrial>> {
        let critical_length = history.critical_length.or(self.forecaster.critical_length);
        let exact_indices = Vec::from_iter((0..history.len()).filter(|&index| !history.is_censored(index)));
        let lengths = history.lengths.select(&exact_indices);
        let length = critical_length.unwrap_or(f64::MAX).min(lengths.find_max());
        let critical_depth = self.forecaster.critical_depth;
        let by_depth = critical_depth.and_then(|limit| Critical::find_crossing(&history.depths, limit));
        let crossing = Critical::find_crossing(&lengths, length)
            .map(|by_length| by_length.combine(by_depth.unwrap_or(by_length)));
        let Some((before, time)) = crossing.and_then(|crossing| crossing.earliest.zip(crossing.expected))
        else {
            return Ok(Vec::new());
        };
        let mut origins = self.list_origins(history)?;
        origins.retain(|&seen| {
            history.times()[seen - 1] <= before && before < time && self.methods.contains(&Method::Default)
        });
        let trials = try_each(&origins, |&seen| {
            let past = History { outlines: Vec::new(), ..history.truncate(seen) };
            let now = past.last_time();
            let mut prognosis = self.forecaster.run_method(Method::Default, &past, &[now], Some(length))?;
            if critical_depth.is_some() {
                assess_depth(&self.forecaster.clone().method(Method::Default), &past, now, &mut prognosis)?;
            }
            let critical = prognosis.critical;
            let [earliest, expected, latest] = [critical.earliest, critical.expected, critical.latest]
                .map(|forecast| forecast.map_or(f64::INFINITY, |forecast| (forecast - now) / (time - now)));
            Ok::<_, Error>(critical.reason.is_none().then_some(LifeTrial {
                seen,
                earliest,
                expected,
                latest,
            }))
        })?;
        Ok(trials.into_iter().flatten().collect())
    }
}
