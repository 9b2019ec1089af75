//! The workflow's entry point. The stages that it drives add their methods to it.

use std::sync::Arc;

use super::error::{Error, Result, require};
use super::method::Method;
use super::model::Model;
use super::options::Settings;

/// The settings of the ultrasonic workflow.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Detector {
    method: Option<Method>,
    settings: Settings,
    pub(super) baseline: Option<usize>,
    channels: Vec<String>,
    pub(super) model: Option<Arc<Model>>,
}

impl Detector {
    /// The default method. Detection also needs a [`baseline`](Self::baseline), a [`model`](Self::model) or both.
    pub fn new() -> Self {
        Self::default()
    }

    /// The method: by default the model's, or else [`Method::Default`].
    pub fn method(self, method: Method) -> Self {
        Self { method: Some(method), ..self }
    }

    /// Declares each specimen's first `records` healthy.
    pub fn baseline(self, records: usize) -> Self {
        Self { baseline: Some(records), ..self }
    }

    /// Names the channels that are judged together: by default the model's, or else one without a name.
    ///
    /// A record then holds its channels one after another, each of the same length. These names narrow a model that
    /// holds baselines of several channels, as [`Model::select_channels`] does.
    pub fn channels<S: Into<String>>(self, names: impl IntoIterator<Item = S>) -> Self {
        Self { channels: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Judges by a trained model. Its limits hold only under its own settings, so they replace all those below.
    pub fn model(self, model: Model) -> Self {
        Self { model: Some(Arc::new(model)), ..self }
    }

    /// The fraction of healthy records that may score above a baseline's own limit: 0.01 by default.
    pub fn false_alarm_rate(mut self, rate: f64) -> Self {
        self.settings.false_alarm_rate = rate;
        self
    }

    /// How many scores in a row must pass the limit for an alarm: 3 by default. The paper's method alarms on one.
    pub fn run(mut self, records: usize) -> Self {
        self.settings.run = records;
        self
    }

    /// How far the gain may drift beyond what the baseline shows, in dB: 1 by default, and three times that for
    /// unsynchronised records.
    pub fn gain_drift(mut self, decibels: f64) -> Self {
        self.settings.gain_drift = decibels;
        self
    }

    /// The size of the alphabet for a whole record: 10 by default.
    pub fn symbols(mut self, symbols: usize) -> Self {
        self.settings.symbols = symbols;
        self
    }

    /// How many symbols that machine remembers: 1 by default.
    pub fn depth(mut self, depth: usize) -> Self {
        self.settings.depth = depth;
        self
    }

    /// How many records make up the paper's moving window: 1 by default.
    pub fn records_per_window(mut self, records: usize) -> Self {
        self.settings.records_per_window = records;
        self
    }

    /// The settings in force: the model's, if there is one.
    ///
    /// # Errors
    /// When one is out of range.
    pub fn settings(&self) -> Result<Settings> {
        let settings = self.model.as_ref().map_or(self.settings, |model| model.0.settings);
        require(self.baseline != Some(0), "the baseline", 0.0, "at least 1")?;
        settings.validate().map(|()| settings)
    }

    pub(super) fn resolve_method(&self) -> Result<Method> {
        match (self.method, self.model.as_ref().map(|model| model.method())) {
            (Some(expected), Some(found)) if expected != found => {
                Err(Error::MethodMismatch { expected, found })
            }
            (asked, trained) => Ok(asked.or(trained).unwrap_or_default()),
        }
    }

    /// Returns the names of the channels in force. The list is empty for one channel without a name.
    pub(super) fn resolve_channels(&self) -> Result<&[String]> {
        let from_model = self.model.as_deref().filter(|_| self.channels.is_empty());
        let names = from_model.map_or(&self.channels[..], Model::channels);
        let is_supported = names.len() <= 1 || self.resolve_method()? == Method::Default;
        require(is_supported, "the number of channels", names.len() as f64, "1 for the paper's method")?;
        Ok(names)
    }
}
