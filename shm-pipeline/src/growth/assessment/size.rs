//! The forecast and the critical time of one size.

use crate::growth::caution::{Caution, Reason};
use crate::growth::error::Result;
use crate::growth::history::{History, Series};
use crate::growth::length::{Context, Load, Posterior, apply_fleet, fit_posterior};
use crate::growth::options::{Forecaster, Geometry};
use crate::growth::parameters::{
    DORMANT_HISTORY_MULTIPLE, LENGTH_CAPS, MIN_FLEET_PROBABILITY, MIN_INSPECTION_COUNT, PARIS_LAW_COUNTS,
};
use crate::growth::result::{Critical, Estimate, FleetComparison, Status};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Length,
    Width,
    MeanWidth,
    Depth,
}

pub(super) struct SizeModel {
    pub series: Series,
    pub posterior: Posterior,
    pub estimate: Estimate,
    /// The posterior without the fleet, if the part contradicts it. The more severe of the two forecasts then applies.
    standalone_posterior: Option<Posterior>,
    /// The probabilities of the lower bound, the median and the upper bound.
    probabilities: [f64; 3],
    /// The bounds are not capped below the first size, and never exceed the second.
    cap_range: [f64; 2],
    has_new_peak_load: bool,
}

impl SizeModel {
    /// Fits `series`, which is the `measure` of `history`. Returns `None` if it has too few readings.
    pub fn fit(
        options: &Forecaster,
        history: &History,
        measure: Measure,
        series: Series,
        critical_size: Option<f64>,
    ) -> Result<Option<Self>> {
        let [_, .., last_time] = series.times[..] else { return Ok(None) };
        let mut stress_ranges = history.stress_ranges.clone();
        if let Some(stress_range) = options.stress_range {
            stress_ranges.retain(|row| row[0] < history.end_time);
            stress_ranges.push([history.end_time, stress_range]);
            stress_ranges
                .insert(0, [f64::MIN, history.stress_ranges.first().map_or(stress_range, |row| row[1])]);
        }
        let load = Load::new(&stress_ranges, None);
        let geometry = options.geometry.filter(|_| measure == Measure::Length);
        let law_count = PARIS_LAW_COUNTS[usize::from(measure == Measure::MeanWidth)];
        let context = Context { load: &load, geometry, critical_size, law_count };
        let standalone =
            (series.len() >= MIN_INSPECTION_COUNT).then(|| fit_posterior(&series, context)).transpose()?;

        let members: Vec<(&Series, Load)> = (options.list_fleet_members(history).into_iter())
            .filter(|_| matches!(measure, Measure::Length | Measure::Depth))
            .map(|member| {
                let series = if measure == Measure::Depth { &member.depths } else { &member.lengths };
                (series, Load::new(&member.stress_ranges, load.reference))
            })
            .collect();
        let (posterior, standalone) =
            match (apply_fleet(&series, context, standalone.as_ref(), &members), standalone) {
                (Some(posterior), standalone) => (posterior, standalone),
                (None, Some(standalone)) => (standalone, None),
                (None, None) => return Ok(None),
            };
        let probabilities = [0.5 - options.level / 2.0, 0.5, 0.5 + options.level / 2.0];
        let cap_range =
            [critical_size.unwrap_or(0.0), geometry.and_then(Geometry::width).unwrap_or(f64::MAX)];
        let (estimate, has_new_peak_load) = (posterior.estimate(probabilities), load.has_new_peak(last_time));
        let standalone_posterior = standalone.filter(|_| find_contradiction(&estimate).is_some());
        Ok(Some(Self {
            series,
            posterior,
            estimate,
            standalone_posterior,
            probabilities,
            cap_range,
            has_new_peak_load,
        }))
    }

    pub fn is_growing(&self, min_probability: f64) -> bool {
        self.posterior.compute_growth_probability() > min_probability
    }

    /// Returns the lower bound, median and upper bound at `time`, and whether any was capped.
    pub fn predict(&self, time: f64) -> ([f64; 3], bool) {
        let (series, [min_cap, max_cap]) = (&self.series, self.cap_range);
        let horizon = (time - series.times[series.len() - 1]).max(0.0);
        let rate = (series.compute_growth() / series.compute_span()).max(self.estimate.rate);
        let [median_cap, cap] = LENGTH_CAPS.map(|multiple| {
            let size = (multiple * series.find_max()).max(series.find_max() + multiple * rate * horizon);
            size.max(1.1 * min_cap).min(max_cap)
        });
        let time = series.times[series.len() - 1] + horizon;
        let find_sizes = |posterior: &Posterior| posterior.find_sizes(time, self.probabilities, cap);
        let [lower, median, upper] = (self.standalone_posterior.iter().map(find_sizes))
            .fold(find_sizes(&self.posterior), |a, b| std::array::from_fn(|index| a[index].max(b[index])));
        let capped_median = median.min(median_cap).max(lower).max(self.estimate.size);
        ([lower, capped_median, upper.max(capped_median)], upper >= cap || capped_median < median)
    }

    /// Returns the time of reaching `limit`. `end_time` is the last time to be forecast.
    pub fn find_critical(&self, limit: f64, end_time: f64) -> Critical {
        let critical = self.find_critical_under(&self.posterior, limit, end_time);
        match &self.standalone_posterior {
            Some(standalone) => critical.combine(self.find_critical_under(standalone, limit, end_time)),
            None if find_contradiction(&self.estimate).is_none() => critical,
            // The fleet's curve can raise an alarm for a part that contradicts it, but cannot clear it.
            None if critical.earliest.is_some_and(|earliest| earliest <= end_time) => {
                Critical { reason: Some(Reason::ContradictsFleet), ..critical }
            }
            None => Critical::unknown(Reason::ContradictsFleet),
        }
    }

    fn find_critical_under(&self, posterior: &Posterior, limit: f64, end_time: f64) -> Critical {
        let times = posterior.find_times(limit, self.probabilities);
        if self.estimate.is_growing || posterior.is_growing() {
            return Critical::new(Status::Forecast, times);
        }
        // Growth that may be none at all can put no date on the remote future.
        let last_time = self.series.times[self.series.len() - 1];
        let max_time = end_time.max(last_time + DORMANT_HISTORY_MULTIPLE * self.series.compute_span());
        let times = times.map(|time| time.filter(|&time| time <= max_time));
        if self.has_new_peak_load && times[0].is_none_or(|earliest| earliest > end_time) {
            return Critical::unknown(Reason::UntestedStress);
        }
        Critical::new(if times[0].is_some() { Status::Forecast } else { Status::Never }, times)
    }

    pub fn list_cautions(&self) -> Vec<Caution> {
        let episodes = self.posterior.weigh_episodes().into_iter().zip([Caution::Retarded, Caution::Surged]);
        let contradiction = find_contradiction(&self.estimate);
        (episodes.filter(|pair| pair.0 > 0.5).map(|pair| pair.1))
            .chain(contradiction.map(|fleet| Caution::ContradictsFleet { rate_ratio: fleet.rate_ratio }))
            .collect()
    }
}

fn find_contradiction(estimate: &Estimate) -> Option<FleetComparison> {
    estimate.fleet.filter(|fleet| fleet.probability < MIN_FLEET_PROBABILITY)
}
