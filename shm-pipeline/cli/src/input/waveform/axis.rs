//! The sampling grid of a waveform.

use crate::input::get_seconds_per_unit;

/// The uniform sampling grid of a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The column's name, or `time`.
    pub name: String,
    /// The unit of `start` and `step`. Any known unit of time is converted to `s`.
    pub unit: Option<String>,
    /// The position of the first sample.
    pub start: f64,
    /// The positive distance between samples. Times in text are rounded, so compare it with a tolerance.
    pub step: f64,
}

impl Axis {
    pub(super) fn from_interval(seconds: f64) -> Self {
        Self { name: "time".to_owned(), unit: Some("s".to_owned()), start: 0.0, step: seconds }
    }

    /// Fits a grid through the first and last finite `positions`, or returns `None` if they do not ascend.
    /// Timestamps are made relative to the first sample.
    pub(super) fn fit(name: &str, unit: Option<&str>, positions: &[f64], is_timestamp: bool) -> Option<Self> {
        let mut finite = positions.iter().enumerate().filter(|(_, position)| position.is_finite());
        let ((first_index, first), (last_index, last)) = (finite.next()?, finite.next_back()?);
        let seconds = if is_timestamp { Some(1.0) } else { unit.and_then(get_seconds_per_unit) };
        let scale = seconds.unwrap_or(1.0);
        let step = (last - first) / (last_index - first_index) as f64;
        (step > 0.0).then(|| Self {
            name: name.to_owned(),
            unit: seconds.map_or(unit, |_| Some("s")).map(str::to_owned),
            start: if is_timestamp { 0.0 } else { (first - step * first_index as f64) * scale },
            step: step * scale,
        })
    }

    /// Chooses between a `fitted` axis and the sample interval in a file's metadata. The interval takes precedence
    /// over an axis that only counts the samples.
    pub(super) fn select(fitted: Option<Self>, sample_interval: Option<f64>) -> Option<Self> {
        let is_counter = |axis: &Self| axis.step == 1.0 && axis.unit.as_deref() != Some("s");
        match (fitted, sample_interval) {
            (Some(axis), Some(seconds)) if is_counter(&axis) => Some(Self::from_interval(seconds)),
            (fitted, seconds) => fitted.or(seconds.map(Self::from_interval)),
        }
    }
}
