//! The published method: follow each hull vertex to its nearest successor, and forecast the steps it takes.

use std::f64::consts::{PI, TAU};

use tsforecast::{Adf, AutoArima, Criterion, Outcome, Strategy, Var};

use super::Outline;
use super::caution::{Caution, Reason};
use super::error::{Error, Result};
use super::history::History;
pub use super::result::Tracks;
use super::result::{Basis, Critical, Forecast, Prognosis, Status};
use crate::parallel::try_each;

type Vector = nalgebra::Vector3<f64>;

/// The most inspection intervals ahead that the models are run.
const MAX_STEP_COUNT: usize = 10_000;
/// The critical length is sought up to this many histories ahead.
const SEARCH_HISTORY_MULTIPLE: usize = 10;
/// A step of this many times the defect's length means that a model has diverged.
const DIVERGENCE_MULTIPLE: f64 = 1e3;

/// Forecasts `times` by one VAR model if `is_var`, and otherwise by an ARIMA model per series.
pub(super) fn forecast(
    history: &History,
    times: &[f64],
    critical: Option<f64>,
    is_var: bool,
) -> Result<Prognosis> {
    let interval = history.compute_median_interval();
    let steps = ((times[times.len() - 1] - history.last_time()) / interval).ceil().max(1.0);
    if steps > MAX_STEP_COUNT as f64 {
        return Err(Error::TooFarAhead { steps, limit: MAX_STEP_COUNT });
    }
    let search =
        if critical.is_some() { (SEARCH_HISTORY_MULTIPLE * history.len()).min(MAX_STEP_COUNT) } else { 0 };
    let steps = search.max(steps as usize);

    let mut cautions = vec![Caution::NoInterval];
    if history.times().windows(2).any(|pair| ((pair[1] - pair[0]) / interval - 1.0).abs() > 0.1) {
        cautions.push(Caution::UnevenIntervals);
    }
    let vertices = Vertices::track(history)?;
    let mut tracks = vertices.summarise();
    let future = if is_var {
        forecast_var(&vertices.series, steps, &mut tracks, &mut cautions)?
    } else {
        forecast_arima(&vertices.series, steps, &mut tracks)?
    };
    let (paths, diverges_at) =
        vertices.integrate_steps(&future, DIVERGENCE_MULTIPLE * history.lengths()[history.len() - 1]);
    let at = |time: f64| vertices.forecast(&paths, time, (time - history.last_time()) / interval);
    let forecasts: Vec<Forecast> = times.iter().map(|&time| at(time)).collect::<Result<_>>()?;
    if diverges_at.is_some_and(|step| history.last_time() + step as f64 * interval < times[times.len() - 1]) {
        cautions.push(Caution::Diverged);
    }

    let mut crossing =
        Critical::unknown(if critical.is_some() { Reason::NoInterval } else { Reason::NoCriticalLength });
    let mut before = history.lengths()[history.len() - 1];
    for step in 1..=search {
        let Forecast { time, length, .. } = at(history.last_time() + step as f64 * interval)?;
        if let Some(critical) = critical.filter(|&critical| before < critical && critical <= length) {
            let expected = time - interval * (length - critical) / (length - before);
            crossing = Critical::new(Status::Forecast, [None, Some(expected), None]);
            break;
        }
        before = length;
    }
    Ok(Prognosis { forecasts, basis: Basis::Tracks(tracks), cautions, ..Prognosis::new(crossing) })
}

/// Forecasts each series by an ARIMA model, of the order with the least squared error on its last fifth.
fn forecast_arima(series: &[Vec<f64>], steps: usize, tracks: &mut Tracks) -> Result<Vec<Vec<f64>>> {
    let search =
        AutoArima::new().strategy(Strategy::HoldOut { len: (series[0].len() / 5).max(1) }).max_p(2).max_q(2);
    let fits = try_each(series, |series| search.fit(series))?;
    tracks.arima_orders = fits.iter().map(|fit| [fit.order().p, fit.order().d, fit.order().q]).collect();
    fits.iter().map(|fit| Ok(fit.forecast(steps)?.mean)).collect()
}

/// Forecasts all series by one VAR model, of the order with the least HQIC.
fn forecast_var(
    series: &[Vec<f64>],
    steps: usize,
    tracks: &mut Tracks,
    cautions: &mut Vec<Caution>,
) -> Result<Vec<Vec<f64>>> {
    let rows = series[0].len();
    let table: Vec<f64> = (0..rows).flat_map(|row| series.iter().map(move |series| series[row])).collect();
    let fit =
        Var::select((rows / 4).clamp(1, 4), Criterion::Hqic).minimum_norm().fit(&table, series.len())?;
    if fit.criteria().is_empty() {
        cautions.push(Caution::MinimumNorm { series: series.len(), rows });
    }
    tracks.var_lags = Some(fit.lags());
    Ok(fit.forecast(steps)?.into_iter().map(|forecast| forecast.mean).collect())
}

/// The last hull's vertices, and the steps that led to them. A length alone is one vertex on a line.
struct Vertices {
    dimension: usize,
    started: usize,
    tracked: Vec<Vector>,
    untracked: Vec<Vector>,
    /// For each tracked vertex in turn: the magnitude of its steps, then their azimuth and elevation.
    series: Vec<Vec<f64>>,
}

impl Vertices {
    fn track(history: &History) -> Result<Self> {
        let Some(last) = history.outlines().last() else {
            let lengths = history.lengths();
            let series = vec![lengths.windows(2).map(|pair| pair[1] - pair[0]).collect()];
            let tracked = vec![Vector::x() * lengths[lengths.len() - 1]];
            return Ok(Self { dimension: 1, started: 1, tracked, untracked: Vec::new(), series });
        };
        let hulls: Vec<Vec<[f64; 3]>> = history.outlines().iter().map(Outline::find_corners).collect();
        let tracks = hull::track_vertices(&hulls.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        let steps = |track: &Vec<usize>| -> Vec<Vector> {
            let positions: Vec<Vector> =
                track.iter().zip(&hulls).map(|(&vertex, hull)| hull[vertex].into()).collect();
            positions.windows(2).map(|pair| pair[1] - pair[0]).collect()
        };
        // Of tracks that merge, the shortest is kept.
        let ends = &hulls[hulls.len() - 1];
        let mut arrivals: Vec<Option<Vec<Vector>>> = vec![None; ends.len()];
        let distance = |steps: &[Vector]| steps.iter().map(Vector::norm).sum::<f64>();
        for track in &tracks {
            let (arrival, steps) = (&mut arrivals[track[track.len() - 1]], steps(track));
            if arrival.as_ref().is_none_or(|other| distance(&steps) < distance(other)) {
                *arrival = Some(steps);
            }
        }
        let dimension = last.dimension();
        let mut vertices = Self {
            dimension,
            started: tracks.len(),
            tracked: Vec::new(),
            untracked: Vec::new(),
            series: Vec::new(),
        };
        for (&end, arrival) in ends.iter().zip(arrivals) {
            match arrival {
                Some(steps) => {
                    vertices.tracked.push(end.into());
                    vertices.series.extend(to_polar(&steps).into_iter().take(dimension));
                }
                None => vertices.untracked.push(end.into()),
            }
        }
        Ok(vertices)
    }

    fn summarise(&self) -> Tracks {
        let p_value = |series: &Vec<f64>| match Adf::new().test(series) {
            Ok(Outcome::Tested(test)) => Some(test.p_value),
            _ => None,
        };
        let p_values: Vec<f64> = self.series.iter().filter_map(p_value).collect();
        Tracks {
            started: self.started,
            distinct: self.tracked.len(),
            untracked: self.untracked.len(),
            series: self.series.len(),
            adf_p_value: (!p_values.is_empty()).then(|| p_values.iter().sum::<f64>() / p_values.len() as f64),
            arima_orders: Vec::new(),
            var_lags: None,
        }
    }

    /// Returns every vertex now and after each step of `future`, and the first step that passes `max_step`.
    fn integrate_steps(&self, future: &[Vec<f64>], max_step: f64) -> (Vec<Vec<Vector>>, Option<usize>) {
        let now = [&self.tracked[..], &self.untracked].concat();
        let centre = now.iter().sum::<Vector>() / now.len() as f64;
        let outwards = |vertex: &Vector| (vertex - centre).try_normalize(0.0).unwrap_or_default();
        let (mut paths, mut diverges_at) = (vec![now], None);
        for step in 0..future[0].len() {
            if !future
                .chunks(self.dimension)
                .all(|track| track[0][step].abs() < max_step && track.iter().all(|s| s[step].is_finite()))
            {
                diverges_at.get_or_insert(step);
            }
            if diverges_at.is_some() {
                paths.push(paths[step].clone());
                continue;
            }
            let stride = |track: &[Vec<f64>]| {
                let [azimuth, elevation] =
                    [1, 2].map(|angle| track.get(angle).map_or(0.0, |series| series[step]));
                track[0][step]
                    * Vector::new(
                        azimuth.cos() * elevation.cos(),
                        azimuth.sin() * elevation.cos(),
                        elevation.sin(),
                    )
            };
            let mean = future.chunks(self.dimension).map(|track| track[0][step]).sum::<f64>()
                / self.tracked.len() as f64;
            let strides = future
                .chunks(self.dimension)
                .map(stride)
                .chain(self.untracked.iter().map(|vertex| mean * outwards(vertex)));
            paths.push(paths[step].iter().zip(strides).map(|(position, stride)| position + stride).collect());
        }
        (paths, diverges_at)
    }

    fn forecast(&self, paths: &[Vec<Vector>], time: f64, steps: f64) -> Result<Forecast> {
        let index = (steps as usize).min(paths.len() - 2);
        let positions: Vec<[f64; 3]> = paths[index]
            .iter()
            .zip(&paths[index + 1])
            .map(|(from, to)| from.lerp(to, steps - index as f64).into())
            .collect();
        let length = positions[0][0].max(0.0);
        let outline =
            (self.dimension > 1).then(|| Outline::from_points(&positions, self.dimension)).transpose()?;
        let length = outline.as_ref().map_or(length, Outline::length);
        Ok(Forecast { outline, ..Forecast::new(time, length) })
    }
}

/// Returns the magnitude, unwrapped azimuth and elevation of each step. A vertex that does not move keeps its heading.
fn to_polar(steps: &[Vector]) -> [Vec<f64>; 3] {
    let mut heading = steps.iter().copied().find(|step| step.norm() > 0.0).unwrap_or_else(Vector::x);
    let mut series: [Vec<f64>; 3] = Default::default();
    for step in steps {
        if step.norm() > 0.0 {
            heading = *step;
        }
        let azimuth = heading.y.atan2(heading.x);
        let unwrapped =
            series[1].last().map_or(azimuth, |last| last + (azimuth - last + PI).rem_euclid(TAU) - PI);
        series[0].push(step.norm());
        series[1].push(unwrapped);
        series[2].push(heading.z.atan2(heading.xy().norm()));
    }
    series
}
