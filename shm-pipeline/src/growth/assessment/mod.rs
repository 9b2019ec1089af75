//! The last stage: forecasts and critical times from the posteriors of length, width and depth.

mod screening;
mod shape;
mod size;

use hull::{ShapeGrowth, ShapeSequence};

use super::caution::{Caution, Reason};
use super::error::Result;
use super::history::{History, Series, select};
use super::options::{Forecaster, Method};
use super::parameters::{GROWTH_PROBABILITIES, MIN_INSPECTION_COUNT, OVERTAKING_RATIO};
use super::result::{Basis, Critical, Depth, Forecast, Prognosis, Status};
use shape::ShapeModel;
use size::{Measure, SizeModel};

impl Prognosis {
    /// Returns the times of the inspections that `caution`, one of `self.cautions`, is about. Most are about none.
    pub fn list_caution_times(&self, caution: &Caution) -> Vec<f64> {
        let History { lengths, censored_indices, suspect_indices, .. } = &self.history;
        let [fitted, outliers] = screening::select_inspections(lengths, censored_indices);
        let indices = match caution {
            Caution::Wild { .. } => &outliers[..],
            Caution::Turned { since } => &fitted[fitted.len().saturating_sub(*since)..],
            Caution::TouchesBorder { .. } => censored_indices,
            Caution::Unaligned { .. } | Caution::Shifted { .. } | Caution::UnlikeRepeats { .. } => {
                suspect_indices
            }
            _ => &[],
        };
        select(&lengths.times, indices)
    }
}

/// Forecasts the length and shape at the sorted `times`, by the default method.
pub(super) fn assess_length(
    options: &Forecaster,
    history: &History,
    times: &[f64],
    critical_length: Option<f64>,
) -> Result<Prognosis> {
    let [indices, outliers] = screening::select_inspections(&history.lengths, &history.censored_indices);
    let lengths = history.lengths.select(&indices);
    let Some(length) = SizeModel::fit(options, history, Measure::Length, lengths, critical_length)? else {
        let (needed, found) = (MIN_INSPECTION_COUNT, history.len());
        let mut cautions = vec![Caution::FewInspections { found, needed }];
        cautions.extend((!options.fleet.members.is_empty()).then_some(Caution::FleetUnused));
        let critical = Critical::unknown(Reason::TooFew { needed, found });
        return Ok(Prognosis {
            critical,
            cautions,
            ..extrapolate_line(history, times, critical_length, 1.0)?
        });
    };
    let outlines = select(&history.outlines, &indices);
    let sequence = (!outlines.is_empty()).then(|| ShapeSequence::new(&outlines)).transpose()?;
    let shape =
        sequence.as_ref().map(|sequence| ShapeModel::fit(options, history, sequence, &length)).transpose()?;
    // A width that overtakes the length becomes the length.
    let width = (sequence.as_ref().map(ShapeSequence::compute_cross_widths))
        .map(|values| Series { times: length.series.times.clone(), values })
        .filter(|widths| widths.compute_growth() > OVERTAKING_RATIO * length.series.compute_growth().max(0.0))
        .filter(|widths| widths.values.iter().all(|&width| width > 0.0))
        .map_or(Ok(None), |widths| SizeModel::fit(options, history, Measure::Width, widths, critical_length))?
        .filter(|width| width.is_growing(GROWTH_PROBABILITIES[0]));

    let censored = history.censored_indices.iter().map(|&index| history.lengths()[index]);
    let min_length = censored.fold(length.estimate.size, f64::max);
    let (mut forecasts, mut is_capped) = (Vec::new(), false);
    for &time in times {
        let mut sizes = [0.0, min_length, min_length];
        for (predicted, has_cap) in
            [Some(&length), width.as_ref()].into_iter().flatten().map(|model| model.predict(time))
        {
            sizes = std::array::from_fn(|index| sizes[index].max(predicted[index]));
            is_capped |= has_cap;
        }
        let [lower, median, upper] = sizes;
        let forecast = Forecast { length_interval: Some([lower, upper]), ..Forecast::new(time, median) };
        forecasts.push(
            shape.as_ref().map_or(Ok(forecast.clone()), |shape| shape.add_shapes(forecast, min_length))?,
        );
    }

    let end_time = times[times.len() - 1];
    let critical = match critical_length {
        None => Critical::unknown(Reason::NoCriticalLength),
        Some(_) if screening::is_shrinking(history.lengths()) => Critical::unknown(Reason::Shrinking),
        Some(limit) => (width.iter().map(|width| width.find_critical(limit, end_time)))
            .fold(length.find_critical(limit, end_time), Critical::combine),
    };
    let mut cautions = length.list_cautions();
    cautions.extend((!outliers.is_empty()).then_some(Caution::Wild { inspections: outliers.len() }));
    cautions.extend(screening::has_dropped(history.lengths()).then_some(Caution::Dropped));
    cautions.extend(
        (!options.fleet.members.is_empty() && length.estimate.fleet.is_none())
            .then_some(Caution::FleetUnused),
    );
    cautions.extend(
        shape.iter().flat_map(ShapeModel::list_cautions).chain(is_capped.then_some(Caution::Runaway)),
    );
    let (estimate, basis) = (Some(length.estimate), Basis::Laws(length.posterior.weigh_laws()));
    Ok(Prognosis { forecasts, estimate, basis, cautions, ..Prognosis::new(critical) })
}

/// Adds the forecast of depth to `prognosis`, and combines its critical time with the length's.
pub(super) fn assess_depth(
    options: &Forecaster,
    history: &History,
    end_time: f64,
    prognosis: &mut Prognosis,
) -> Result<()> {
    let (depths, limit) = (&history.depths, options.critical_depth);
    let series = depths.select(&screening::select_inspections(depths, &[])[0]);
    let is_default = options.method == Method::Default;
    let model =
        if is_default { SizeModel::fit(options, history, Measure::Depth, series, limit)? } else { None };
    // Depths below a detection limit are missing, so a few that start late may be those of a new depth.
    let starts_late =
        depths.times.first().zip(history.times().first()).is_some_and(|(depth, length)| depth > length);
    let has_appeared = history.has_depth_onset || (starts_late && depths.len() < MIN_INSPECTION_COUNT);
    let is_growing = match &model {
        _ if has_appeared => true,
        Some(model) => model.is_growing(GROWTH_PROBABILITIES[1]) || screening::has_risen(&depths.values),
        None => depths.len() > 1 && depths.compute_growth() > 0.0,
    };
    let critical = match (limit, &model) {
        (None, _) => Critical::unknown(Reason::NoCriticalDepth),
        (Some(limit), _) if let Some(reached) = Critical::find_crossing(depths, limit) => reached,
        (Some(limit), Some(model)) => model.find_critical(limit, end_time),
        (Some(_), None) if !is_default => Critical::unknown(Reason::NoInterval),
        (Some(_), None) => {
            Critical::unknown(Reason::TooFewDepths { needed: MIN_INSPECTION_COUNT, found: depths.len() })
        }
    };
    let by_length = prognosis.critical;
    if limit.is_some() || is_growing {
        prognosis.critical = by_length.combine(critical);
    }
    let is_governing = critical.earliest.is_some()
        && prognosis.critical.earliest == critical.earliest
        && (by_length.status != Status::Reached || prognosis.critical != by_length);
    let estimate = model.as_ref().map(|model| model.estimate);
    prognosis.depth = depths.values.last().map(|&last| Depth { last, estimate, critical, is_governing });
    for forecast in &mut prognosis.forecasts {
        forecast.depth = model.as_ref().map(|model| model.predict(forecast.time).0);
    }
    Ok(())
}

/// Extrapolates `fraction` of the mean growth from the first inspection to the last.
pub(super) fn extrapolate_line(
    history: &History,
    times: &[f64],
    critical_length: Option<f64>,
    fraction: f64,
) -> Result<Prognosis> {
    let (lengths, last) = (&history.lengths, history.len() - 1);
    let ends = select(&history.outlines, &[0, last]);
    let forecast = |&time: &f64| {
        let multiple = fraction * (time - history.last_time()) / lengths.compute_span();
        let outline = if ends.is_empty() || multiple == 0.0 {
            ends.last().cloned()
        } else {
            Some(ShapeGrowth::extrapolate_linearly(&ShapeSequence::new(&ends)?, multiple)?)
        };
        let length = lengths.values[last] + multiple * lengths.compute_growth().max(0.0);
        let length = outline.as_ref().map_or(length, |outline| outline.length());
        Ok(Forecast { outline, ..Forecast::new(time, length) })
    };
    let reason = if critical_length.is_some() { Reason::NoInterval } else { Reason::NoCriticalLength };
    let forecasts = times.iter().map(forecast).collect::<Result<_>>()?;
    Ok(Prognosis { forecasts, ..Prognosis::new(Critical::unknown(reason)) })
}
