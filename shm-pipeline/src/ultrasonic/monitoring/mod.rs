//! Runs the stages on one specimen's records as they arrive.

mod residual_map;
mod scorer;
mod state;

use std::sync::Arc;

use super::decision::indications::Indication;
use super::detector::Detector;
use super::doubt::Doubt;
use super::error::{Error, Result, check_min_count, require};
use super::method::Method;
use super::model::{Learnt, Model};
use super::numeric::select_evenly;
use super::packing::Samples;
use super::parameters::{MAX_BASELINE, MIN_CLEARING_ACCURACY, MIN_RECORD_LENGTH};
use super::result::{Detection, Exhibit, Judgement, Summary};
use super::screening::{ScreenedRecord, find_usual_length, is_same_length, list_lengths, screen_records};
use crate::Verdict;
pub use residual_map::ResidualMap;
use scorer::{Scored, Scorer, ScorerMemory};
pub use state::MonitorState;

/// Samples that are screened and scored in one batch, which bounds the memory.
const BATCH_SAMPLE_COUNT: usize = 1 << 20;

/// Judges one specimen's records as they arrive. Past the baseline, its memory does not grow.
///
/// The judgements do not depend on how the records are divided among calls, nor on saving the [`state`](Self::state)
/// and resuming from it.
pub struct Monitor {
    model: Option<Arc<Model>>,
    /// Present once the baseline is complete.
    scorer: Option<Scorer>,
    /// For each channel, one baseline record.
    healthy: Vec<Option<Vec<f64>>>,
    residual_map: ResidualMap,
    state: MonitorState,
}

impl Detector {
    /// Judges one specimen's records, in time order. NaN marks a gap.
    ///
    /// # Errors
    /// As [`Detector::monitor`] and [`Monitor::push`].
    pub fn detect<R: AsRef<[f64]> + Sync>(&self, records: &[R]) -> Result<Detection> {
        self.detect_with_temperatures(records, &[])
    }

    /// As [`detect`](Self::detect), with the part's temperature at each record.
    ///
    /// # Errors
    /// As [`Detector::monitor`] and [`Monitor::push_with_temperatures`].
    pub fn detect_with_temperatures<R: AsRef<[f64]>>(
        &self,
        records: &[R],
        temperatures: &[Option<f64>],
    ) -> Result<Detection> {
        let mut monitor = self.monitor("")?;
        let mut judgements = monitor.push_with_temperatures(records, temperatures)?;
        judgements.extend(monitor.flush()?);
        Ok(Detection { summary: monitor.summary(), records: judgements })
    }

    /// Starts to judge a specimen whose records arrive over time. `name` selects among a model's baselines.
    ///
    /// # Errors
    /// When a setting is out of range, there is neither a baseline nor a model, or the model is for another
    /// method, other channels or other specimens.
    pub fn monitor(&self, name: &str) -> Result<Monitor> {
        let (settings, method, channels) =
            (self.settings()?, self.resolve_method()?, self.resolve_channels()?);
        let model = self.model.as_deref();
        let baseline_count = self.baseline.or(model.and_then(Model::baseline)).unwrap_or(0);
        check_min_count("baseline records, with no model", usize::from(model.is_none()), baseline_count)?;
        let summary = Summary::new(method, if method == Method::Paper { 1 } else { settings.run });
        let state = MonitorState::new(settings, channels.len().max(1), baseline_count, summary);
        let (healthy, residual_map) = Default::default();
        let mut monitor = Monitor { model: self.model.clone(), scorer: None, healthy, residual_map, state };
        if let Some(model) = model.filter(|_| baseline_count == 0) {
            monitor.fit(&model.load_baseline(name, channels)?, model.record_length())?;
        }
        Ok(monitor)
    }

    /// Continues from the `state` of a monitor that this detector, or an equal one, started for `name`.
    ///
    /// # Errors
    /// As [`monitor`](Self::monitor), and when `state` has another method, settings, number of channels, baseline
    /// length or record length.
    pub fn resume(&self, name: &str, state: MonitorState) -> Result<Monitor> {
        let mut monitor = self.monitor(name)?;
        let (expected, model_length) = (&monitor.state, self.model.as_deref().map(Model::record_length));
        for (what, is_equal) in [
            (
                "method",
                (state.summary.method, state.summary.run) == (expected.summary.method, expected.summary.run),
            ),
            ("settings", state.settings == expected.settings),
            ("number of channels", state.channel_count == expected.channel_count),
            (
                "baseline",
                state.baseline_count == expected.baseline_count
                    && state.baseline.len() <= state.baseline_count,
            ),
            (
                "record length",
                state.length.is_none_or(|length| {
                    length >= MIN_RECORD_LENGTH && model_length.unwrap_or(length) == length
                }),
            ),
        ] {
            is_equal.ok_or(Error::StateMismatch { what })?;
        }
        if let Some(length) = state.length.filter(|_| monitor.scorer.is_none()) {
            monitor.fit(&state.baseline, length)?;
        }
        Ok(Monitor { state, ..monitor })
    }
}

/// Checks that `record_count` baseline records of `samples` can be fitted, so that a failed allocation cannot abort.
fn check_memory(record_count: usize, samples: usize) -> Result<()> {
    // The fit holds five copies of each record, and the workspaces of the transforms.
    let bytes =
        samples.saturating_mul(size_of::<f64>()).saturating_mul(5 * record_count.min(MAX_BASELINE) + 24);
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve_exact(bytes);
    std::hint::black_box(&probe);
    reserved.map_err(|_| Error::OutOfMemory { samples, megabytes: bytes >> 20 })
}

impl Monitor {
    /// Takes the next records. Their judgements come at once, except that the baseline's wait until it is complete.
    ///
    /// # Errors
    /// When the records are too short, of another length than the model's, or not divisible into the channels.
    pub fn push<R: AsRef<[f64]> + Sync>(&mut self, records: &[R]) -> Result<Vec<Judgement>> {
        self.push_with_temperatures(records, &[])
    }

    /// As [`push`](Self::push), with the part's temperature at each record, in kelvin or degrees Celsius.
    ///
    /// Where it is `None`, the trace itself shows how far the record lies outside the baseline's range.
    ///
    /// # Errors
    /// As [`push`](Self::push), and when `temperatures` is neither empty nor as long as `records`.
    pub fn push_with_temperatures<R: AsRef<[f64]>>(
        &mut self,
        records: &[R],
        temperatures: &[Option<f64>],
    ) -> Result<Vec<Judgement>> {
        self.push_slices(&records.iter().map(AsRef::as_ref).collect::<Vec<_>>(), temperatures)
    }

    fn push_slices(&mut self, records: &[&[f64]], temperatures: &[Option<f64>]) -> Result<Vec<Judgement>> {
        let is_valid = [0, records.len()].contains(&temperatures.len());
        require(is_valid, "the number of temperatures", temperatures.len() as f64, "that of the records")?;
        let temperatures =
            Vec::from_fn(records.len(), |index| temperatures.get(index)?.filter(|value| value.is_finite()));
        let channel_count = self.state.channel_count;
        let lengths = list_lengths(records, channel_count)?;
        let missing_count =
            if self.scorer.is_none() { self.state.baseline_count - self.state.baseline.len() } else { 0 };
        let start = missing_count.min(records.len());
        if let Some(expected) = self.model.as_deref().map(Model::record_length) {
            // One short record among others is truncated. Any other length was not recorded as the model's were.
            let later = &lengths[start * channel_count..];
            let is_first_batch = self.state.baseline_count == 0 && self.state.summary.records == 0;
            let usual =
                Some(find_usual_length(later.to_vec())).filter(|&length| is_first_batch && length > 0);
            let mut suspects =
                usual.into_iter().chain(later.iter().copied().filter(|&length| length > expected));
            if let Some(found) = suspects.find(|&length| !is_same_length(length, expected)) {
                return Err(Error::LengthMismatch { expected, found });
            }
        }
        if let Some(record) = records[..start].first() {
            check_memory(self.state.baseline.len() + start, record.len())?;
        }
        let healthy = records[..start].iter().map(|record| Samples(record.to_vec()));
        self.state.baseline.extend(healthy.zip(temperatures.iter().copied()));
        let mut judgements = if start == missing_count { self.flush()? } else { Vec::new() };
        let Some(length) = self.state.length else { return Ok(judgements) };

        let batch_size = BATCH_SAMPLE_COUNT.div_ceil(length.saturating_mul(channel_count));
        for (records, temperatures) in
            records[start..].chunks(batch_size).zip(temperatures[start..].chunks(batch_size))
        {
            let Some(scorer) = &self.scorer else { break };
            let screened = screen_records(records, temperatures, channel_count, length);
            let scores = scorer.score(&screened, length, &mut self.state.memory)?;
            judgements.extend(self.push_scores(&screened, scores, false));
        }
        Ok(judgements)
    }

    fn push_scores(
        &mut self,
        records: &[ScreenedRecord],
        scores: Vec<Scored>,
        is_baseline: bool,
    ) -> Vec<Judgement> {
        let sizing = self.model.as_deref().and_then(Model::sizing);
        let push = |(record, scored): (_, Scored)| {
            if let Some((_, evidence)) = scored.as_ref().filter(|pair| !pair.1.channel_profiles.is_empty()) {
                self.residual_map.push(self.state.summary.records, &evidence.channel_profiles);
            }
            self.state.push(record, scored, is_baseline, sizing)
        };
        records.iter().zip(scores).map(push).collect()
    }

    /// Ends the baseline with the records that have arrived, and returns the judgements that were waiting for it.
    ///
    /// # Errors
    /// As [`Monitor::push`].
    pub fn flush(&mut self) -> Result<Vec<Judgement>> {
        if self.scorer.is_some() || self.state.baseline.is_empty() {
            return Ok(Vec::new());
        }
        let baseline = std::mem::take(&mut self.state.baseline);
        let records: Vec<&[f64]> = baseline.iter().map(|(samples, _)| &samples.0[..]).collect();
        let found = find_usual_length(list_lengths(&records, self.state.channel_count)?);
        let expected = self.model.as_deref().map_or(found, Model::record_length);
        is_same_length(found, expected).ok_or(Error::LengthMismatch { expected, found })?;
        check_min_count("samples in a record", MIN_RECORD_LENGTH, found)?;
        let (screened, scores) = self.fit(&baseline, expected)?;
        let judgements = self.push_scores(&screened, scores, true);
        // Resuming refits the baseline, so the state keeps the records that the fit used.
        let max_count = if self.state.summary.method == Method::Paper { usize::MAX } else { MAX_BASELINE };
        self.state.baseline =
            select_evenly(baseline.len(), max_count).map(|index| baseline[index].clone()).collect();
        Ok(judgements)
    }

    /// The verdict on the records judged so far.
    pub fn summary(&self) -> Summary {
        let accuracy = self.model.as_deref().and_then(Model::balanced_accuracy);
        let weak_model = accuracy.filter(|&accuracy| accuracy < MIN_CLEARING_ACCURACY);
        let doubt = (self.scorer.as_ref().and_then(Scorer::get_doubt).or_else(|| self.state.find_doubt()))
            .or(weak_model.map(|balanced_accuracy| Doubt::WeakModel { balanced_accuracy }));
        let (verdict, doubt) = match doubt {
            _ if self.state.summary.alarms > 0 => (Verdict::Alarm, None),
            Some(doubt) => (Verdict::CannotAssess, Some(doubt)),
            None => (Verdict::NoAlarm, None),
        };
        let sensitivity = self.state.summary.false_alarm_rate.and(self.state.sensitivity);
        Summary {
            verdict,
            doubt,
            sensitivity,
            indications: self.find_indications(0.0),
            ..self.state.summary.clone()
        }
    }

    /// Returns the lasting changes, the likeliest defect first, for a transducer at sample `origin`.
    ///
    /// A trace that looks both ways along a pipe has its transducer in the middle.
    pub fn find_indications(&self, origin: f64) -> Vec<Indication> {
        self.state.indications.find_indications(self.state.length.unwrap_or(0), origin)
    }

    /// The record that best shows the verdict, once any has been scored after the baseline.
    pub fn exhibit(&self) -> Option<Exhibit> {
        let (index, Samples(record), cause) = self.state.exhibit.clone()?;
        let [healthy, found] = self.scorer.as_ref()?.compute_morphs(cause.channel, &record)?;
        let transition_change = Vec::from_fn(found.rows(), |state| {
            found.row(state).zip(healthy.row(state)).map(|(a, b)| a - b).collect()
        });
        Some(Exhibit {
            index,
            record,
            healthy: self.healthy.get(cause.channel)?.clone(),
            cause,
            transition_change,
        })
    }

    /// The residual against position and time, of the records since this monitor was started or resumed. It has no
    /// rows for unsynchronised records or the paper's method.
    pub fn residual_map(&self) -> &ResidualMap {
        &self.residual_map
    }

    /// What [`Detector::resume`] needs to continue from here. It can be stored with the `serde` feature.
    pub fn state(&self) -> &MonitorState {
        &self.state
    }

    fn fit<'a>(
        &mut self,
        baseline: &'a [(Samples, Option<f64>)],
        length: usize,
    ) -> Result<(Vec<ScreenedRecord<'a>>, Vec<Scored>)> {
        let MonitorState { settings, channel_count, summary, memory, .. } = &mut self.state;
        let (records, temperatures): (Vec<_>, Vec<_>) =
            baseline.iter().map(|(samples, temperature)| (&samples.0[..], *temperature)).unzip();
        let screened = screen_records(&records, &temperatures, *channel_count, length);
        let learnt: Option<&Learnt> = self.model.as_deref().map(|model| &model.0.learnt);
        *memory = ScorerMemory::default();
        let (scorer, scores) = Scorer::fit(summary.method, learnt, settings, &screened, length, memory)?;
        match &scorer {
            Scorer::Default { baseline, rule, .. } => {
                summary.synchronised = Some(baseline.is_synchronised());
                summary.false_alarm_rate = rule.chosen.is_empty().then_some(settings.false_alarm_rate);
                summary.unused_channels = baseline.list_unused_channels().collect();
            }
            Scorer::Paper { classifier, .. } => summary.threshold = classifier.threshold,
            Scorer::Unable(_) => {}
        }
        let find_healthy =
            |channel| screened.iter().find_map(|record| Some(record.get_samples(channel)?.to_vec()));
        (self.healthy, self.scorer) = (Vec::from_fn(*channel_count, find_healthy), Some(scorer));
        self.state.length = Some(length);
        Ok((screened, scores))
    }
}
