//! The forecast of one defect, from its inspections to its verdict.

use super::caution::{Caution, Reason};
use super::error::{Error, Result};
use super::history::History;
use super::input::Defect;
use super::options::{Forecaster, Geometry, Horizon, Method};
use super::parameters::{INSPECTION_FRACTION, MAX_STEPS_AHEAD, MIN_INSPECTION_COUNT};
use super::result::{Critical, Prognosis, Status};
use super::{assessment, paper, preparation};
use crate::Verdict;
use crate::parallel::each;

impl Forecaster {
    /// Forecasts one defect. Too few inspections are no error: they give [`Verdict::CannotAssess`].
    ///
    /// # Errors
    /// If an option is out of range, a time to forecast lies before the last inspection, a time or coordinate is
    /// not finite, a size is negative or exceeds the part's width, or there is not one observation per time.
    pub fn forecast(&self, defect: &Defect) -> Result<Prognosis> {
        let (history, cautions) = preparation::prepare_history(defect, self)?;
        let mut prognosis = self.forecast_from(history)?;
        prognosis.cautions.splice(0..0, cautions);
        Ok(prognosis)
    }

    /// Forecasts each defect, in parallel with the `rayon` feature.
    pub fn forecast_all(&self, defects: &[Defect]) -> Vec<Result<Prognosis>> {
        each(defects, |defect| self.forecast(defect))
    }

    /// Forecasts again from the history of an earlier result, whose hulls are already computed.
    ///
    /// # Errors
    /// As [`Self::forecast`].
    pub fn forecast_from(&self, history: History) -> Result<Prognosis> {
        self.validate()?;
        let critical_length = history.critical_length.or(self.critical_length);
        self.validate_history(&history, critical_length)?;
        let (needed, found) = (self.method.fewest(), history.len());
        let (mut prognosis, mut end_time) = (None, f64::NEG_INFINITY);
        if found >= needed {
            let times = self.list_times(&history)?;
            end_time = times[times.len() - 1];
            prognosis = Some(self.run_method(self.method, &history, &times, critical_length)?);
        }
        let too_few = Reason::TooFew { needed: needed.max(MIN_INSPECTION_COUNT), found };
        let mut prognosis = prognosis.unwrap_or_else(|| Prognosis::new(Critical::unknown(too_few)));
        let has_fleet = prognosis.estimate.is_some_and(|estimate| estimate.fleet.is_some());
        let Prognosis { critical, cautions, .. } = &mut prognosis;

        let horizon =
            critical.expected.map_or(end_time, |expected| expected.max(end_time)) - history.last_time();
        if found >= needed && !has_fleet && horizon > 1.05 * history.lengths.compute_span() {
            cautions.push(Caution::BeyondHistory { ratio: horizon / history.lengths.compute_span() });
        }
        if let Some(reached) =
            critical_length.and_then(|limit| Critical::find_crossing(&history.lengths, limit))
        {
            *critical = reached;
        }
        let is_censored = history.censored_indices.last().is_some_and(|&index| index + 1 == found);
        let reason = is_censored.then_some(Reason::TouchesBorder).or(history.inconsistency);
        if let Some(reason) = reason.filter(|_| critical.decide_verdict(end_time) == Verdict::NoAlarm) {
            *critical = Critical::unknown(reason);
        }
        assessment::assess_depth(self, &history, end_time, &mut prognosis)?;

        let Prognosis { critical, cautions, .. } = &mut prognosis;
        let verdict = critical.decide_verdict(end_time);
        let last_specks = history.specks.last().filter(|specks| specks.time == history.last_time());
        if verdict != Verdict::Alarm
            && last_specks.zip(critical_length).is_some_and(|(specks, limit)| specks.length_with >= limit)
        {
            cautions.push(Caution::SpecksAreCritical);
        }
        let is_plannable = critical.status == Status::Forecast && critical.reason.or(reason).is_none();
        let next_inspection = (critical.earliest.filter(|_| is_plannable)).map(|earliest| {
            history.last_time() + INSPECTION_FRACTION * (earliest - history.last_time()).max(0.0)
        });
        let is_overdue = next_inspection.is_some_and(|time| time < history.end_time);
        let stress_range = self.stress_range.or(history.stress_ranges.last().map(|row| row[1]));
        let is_unloaded = self.method == Method::Default && stress_range == Some(0.0);
        cautions.extend(is_overdue.then_some(Caution::InspectionOverdue));
        cautions.extend(is_unloaded.then_some(Caution::ZeroLoad));
        Ok(Prognosis { verdict, history, critical_length, next_inspection, ..prognosis })
    }

    /// Forecasts the length and shape at the sorted `times`.
    pub(super) fn run_method(
        &self,
        method: Method,
        history: &History,
        times: &[f64],
        critical_length: Option<f64>,
    ) -> Result<Prognosis> {
        let mut prognosis = match method {
            Method::Default => return assessment::assess_length(self, history, times, critical_length),
            Method::Paper => paper::forecast(history, times, critical_length, false)?,
            Method::PaperVar => paper::forecast(history, times, critical_length, true)?,
            Method::NoChange => assessment::extrapolate_line(history, times, critical_length, 0.0)?,
            Method::Drift => assessment::extrapolate_line(history, times, critical_length, 1.0)?,
        };
        let has_options =
            self.geometry.is_some() || self.critical_depth.is_some() || !self.fleet.members.is_empty();
        prognosis
            .cautions
            .extend((has_options || !history.stress_ranges.is_empty()).then_some(Caution::InputsUnused));
        Ok(prognosis)
    }

    pub(super) fn validate_history(&self, history: &History, critical_length: Option<f64>) -> Result<()> {
        let width = self.geometry.and_then(Geometry::width).unwrap_or(f64::INFINITY);
        let lengths = [
            ("the largest length", Some(history.lengths.find_max())),
            ("the critical length", critical_length),
        ];
        for (name, length) in lengths.map(|(name, length)| (name, length.unwrap_or(0.0))) {
            (length < width).ok_or(Error::ExceedsWidth { name, length, width })?;
        }
        (self.stress_range.is_none() || !history.stress_ranges.is_empty()).ok_or(Error::NoPastStress)
    }

    fn list_times(&self, history: &History) -> Result<Vec<f64>> {
        let (last, interval) = (history.last_time(), history.compute_median_interval());
        let mut times = match &self.horizon {
            Horizon::Steps(count) => {
                (1..=*count).map(|step| history.end_time + step as f64 * interval).collect()
            }
            Horizon::At(times) => times.clone(),
        };
        times.sort_by(f64::total_cmp);
        let steps = (times[times.len() - 1] - last) / interval;
        (times[0] >= last).ok_or(Error::InThePast { time: times[0], last })?;
        (steps <= MAX_STEPS_AHEAD as f64).ok_or(Error::TooFarAhead { steps, limit: MAX_STEPS_AHEAD })?;
        Ok(times)
    }
}
