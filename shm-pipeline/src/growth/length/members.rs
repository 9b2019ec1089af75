//! The fleet's growth rate as a function of size.

use super::clock::{Load, Warp};
use super::prior::Hypothesis;
use super::rate_curve::RateCurve;
use crate::growth::history::Series;
use crate::growth::parameters::*;

/// The laws are weighed on at most this many members, and this many steps of each. It bounds the time.
const MAX_WEIGHED_MEMBER_COUNT: usize = 32;
const MAX_STEP_COUNT: f64 = 8.0;

/// One member's history, with non-decreasing log sizes.
pub(super) struct Member<'a> {
    times: &'a [f64],
    log_sizes: Vec<f64>,
    load: &'a Load,
    pub range: [f64; 2],
    /// `[time, log size]` of the readings that lie well apart. A narrower step would be mostly reading noise.
    coarse_readings: Vec<[f64; 2]>,
}

impl<'a> Member<'a> {
    /// Makes the sizes monotone, as the mean of the running maximum and the reverse running minimum.
    pub fn new(series: &'a Series, load: &'a Load, unit: f64) -> Self {
        let (mut maxima, mut minima, count) = (series.values.clone(), series.values.clone(), series.len());
        for index in 1..count {
            maxima[index] = maxima[index].max(maxima[index - 1]);
            minima[count - 1 - index] = minima[count - 1 - index].min(minima[count - index]);
        }
        let log_sizes = Vec::from_fn(count, |index| (maxima[index].midpoint(minima[index]) / unit).ln());
        let range = [log_sizes[0], log_sizes[count - 1]];
        let mut coarse_readings = Vec::from_fn(count, |index| [series.times[index], log_sizes[index]]);
        coarse_readings
            .dedup_by(|later, earlier| later[1] - earlier[1] < (range[1] - range[0]) / MAX_STEP_COUNT);
        Self { times: &series.times, log_sizes, load, range, coarse_readings }
    }

    /// Returns the equivalent time and the coordinate distance of the member's passage from each of the log sizes
    /// `edges` to the next. `law` interpolates between the readings.
    pub fn measure_passages(&self, edges: &[f64], law: &Hypothesis) -> Vec<[f64; 2]> {
        let times = self.load.accumulate(self.times, law.exponent);
        let locate = |log_size: &f64| {
            let log_size = log_size.clamp(self.range[0], self.range[1]);
            let after = self.log_sizes.partition_point(|&other| other < log_size).max(1);
            let [from, at, to] = [self.log_sizes[after - 1], log_size, self.log_sizes[after]]
                .map(|size| law.curve.compute_coordinate(size));
            let fraction = if to > from { (at - from) / (to - from) } else { 0.0 };
            [times[after - 1] + fraction * (times[after] - times[after - 1]), at]
        };
        let points: Vec<[f64; 2]> = edges.iter().map(locate).collect();
        points.array_windows().map(|[start, end]| [end[0] - start[0], end[1] - start[1]]).collect()
    }
}

/// Returns the number of equal steps in log size that would resolve a member's history as well as its readings do.
pub(super) fn count_effective_intervals(members: &[Member]) -> f64 {
    let square_step = |&[from, to]: &[f64; 2]| (to - from).powi(2);
    let steps = members.iter().flat_map(|member| member.log_sizes.array_windows());
    members.iter().map(|member| square_step(&member.range)).sum::<f64>() / steps.map(square_step).sum::<f64>()
}

/// Returns a systematic sample of the posterior of `laws` given `members`, each law with its weight as its prior.
///
/// Within the `range` of the members' log sizes, each curve is corrected to their pooled rate.
pub(super) fn sample_laws(mut laws: Vec<Hypothesis>, members: &[Member], range: [f64; 2]) -> Vec<Hypothesis> {
    laws.retain_mut(|law| {
        law.prior *= compute_likelihood(members, law);
        law.warp == Warp::Identity && law.prior > 0.0
    });
    let step = laws.iter().map(|law| law.prior).sum::<f64>() / FLEET_LAW_COUNT as f64;
    let mut position = 0.0_f64;
    laws.retain_mut(|law| {
        let previous = position;
        position += law.prior / step;
        law.prior = position.round() - previous.round();
        law.prior > 0.0
    });
    laws.into_iter().map(|law| Hypothesis { curve: pool_members(members, range, &law), ..law }).collect()
}

/// Returns the tempered likelihood of `law`, from the scatter of the log rates that it implies: between the
/// intervals of each member, and between the members. Each scatter has the fleet's prior as one more observation.
fn compute_likelihood(members: &[Member], Hypothesis { curve, exponent, .. }: &Hypothesis) -> f64 {
    let summarise = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>())
    };
    let (mut means, mut within_squares, mut within_count) = (Vec::new(), 0.0, 1);
    for member in members.iter().step_by(members.len().div_ceil(MAX_WEIGHED_MEMBER_COUNT)) {
        let compute_log_rate = |[from, to]: &[[f64; 2]; 2]| {
            let distance = curve.compute_distance([from[1], to[1]]);
            (distance / member.load.integrate(from[0], to[0], *exponent)).ln()
        };
        let log_rates: Vec<f64> = member.coarse_readings.array_windows().map(compute_log_rate).collect();
        let (mean, squares) = summarise(&log_rates);
        means.push(mean);
        (within_squares, within_count) = (within_squares + squares, within_count + log_rates.len() - 1);
    }
    let score = |squares: f64, count: usize| squares.powf(-0.5 * FLEET_SAMPLE_SIZE.min(count as f64));
    score(within_squares + FLEET_SPREADS[1].powi(2), within_count)
        * score(summarise(&means).1 + FLEET_SPREADS[0].powi(2) + FLEET_SPREADS[1].powi(2), means.len())
}

/// Returns the curve that follows the members' mean rate within `range`, and `law` outside it.
///
/// A member's time in a bin of size is its own factor times the bin's pace. Fitting both in turn removes the bias
/// that arises where only the fast members have reached a size.
fn pool_members(members: &[Member], [min, max]: [f64; 2], law: &Hypothesis) -> RateCurve {
    let edges =
        Vec::from_fn(FLEET_BIN_COUNT + 1, |index| min + (max - min) * index as f64 / FLEET_BIN_COUNT as f64);
    let passages: Vec<Vec<[f64; 2]>> =
        members.iter().map(|member| member.measure_passages(&edges, law)).collect();
    let (mut speeds, mut paces) = (vec![1.0; members.len()], Vec::new());
    for _ in 0..8 {
        paces = Vec::from_fn(FLEET_BIN_COUNT, |bin| {
            let duration: f64 = passages.iter().zip(&speeds).map(|(row, speed)| row[bin][0] * speed).sum();
            duration / passages.iter().map(|row| row[bin][1]).sum::<f64>()
        });
        // A bin that no member crosses takes the median pace.
        let is_valid = |pace: &f64| pace.is_finite() && *pace > 0.0;
        let median = spc::median(&paces.iter().copied().filter(is_valid).collect::<Vec<_>>()).unwrap_or(1.0);
        paces.iter_mut().filter(|pace| !is_valid(pace)).for_each(|pace| *pace = median);
        for (speed, row) in speeds.iter_mut().zip(&passages) {
            let expected: f64 = row.iter().zip(&paces).map(|(passage, pace)| passage[1] * pace).sum();
            *speed = expected / row.iter().map(|passage| passage[0]).sum::<f64>();
        }
        let mean = (speeds.iter().map(|speed| speed.ln()).sum::<f64>() / members.len() as f64).exp();
        speeds.iter_mut().for_each(|speed| *speed /= mean);
    }
    law.curve.splice(&Vec::from_fn(FLEET_BIN_COUNT, |bin| {
        let centre = edges[bin].midpoint(edges[bin + 1]);
        [centre, law.curve.compute_log_rate(centre) - paces[bin].ln()]
    }))
}
