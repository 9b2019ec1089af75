//! A plot axis: its range, ticks and tick labels.

use std::ops::Range;

use jiff::civil::{Date, date};
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

use crate::input::{Kind, TimeAxis, dates};
use crate::output::number_format::{format_label, format_number};

const SECONDS_PER_DAY: f64 = 86_400.0;
const SECONDS_PER_MONTH: f64 = 365.25 / 12.0 * SECONDS_PER_DAY;
const EPOCH: Date = date(1970, 1, 1);
const TIME_STEPS: [f64; 11] =
    [15.0, 30.0, 60.0, 300.0, 900.0, 1800.0, 3600.0, 10_800.0, 21_600.0, 43_200.0, SECONDS_PER_DAY];

#[derive(Clone, Debug, PartialEq)]
enum TickKind {
    Numbers,
    Integers,
    Log,
    /// Seconds since 1970, or since midnight if `has_dates` is not set.
    Times {
        has_dates: bool,
    },
    Named(Vec<(f64, String)>),
}

/// The label, scale and ticks of one axis of a plot.
#[derive(Clone, Debug)]
pub struct Axis {
    label: String,
    ticks: TickKind,
    bounds: Option<[f64; 2]>,
    reversed: bool,
}

impl Axis {
    /// Creates a linear axis. `label` includes the unit, in brackets.
    pub fn new(label: &str) -> Self {
        Self { label: label.to_owned(), ticks: TickKind::Numbers, bounds: None, reversed: false }
    }

    /// Creates a linear axis labelled `name [unit]`.
    pub fn with_unit(name: &str, unit: Option<&str>) -> Self {
        Self::new(&format_label(name, unit))
    }

    /// Creates the axis of the input's times: dates, times of day or numbers.
    pub fn for_times(time_axis: &TimeAxis) -> Self {
        match time_axis.kind {
            Kind::Date => Self { ticks: TickKind::Times { has_dates: true }, ..Self::new("date") },
            Kind::Clock => Self { ticks: TickKind::Times { has_dates: false }, ..Self::new("time of day") },
            _ => Self::new(&time_axis.format_heading()),
        }
    }

    /// Puts ticks at integers only, for rows and counts.
    pub fn integer_ticks(self) -> Self {
        Self { ticks: TickKind::Integers, ..self }
    }

    /// Uses a logarithmic scale. Values that are not positive lie on its edge.
    pub fn log(self) -> Self {
        Self { ticks: TickKind::Log, ..self }
    }

    /// Uses the given `(position, label)` ticks. With none, the axis has no ticks.
    pub fn named_ticks(self, ticks: Vec<(f64, String)>) -> Self {
        Self { ticks: TickKind::Named(ticks), ..self }
    }

    /// Covers at least `low` to `high`.
    pub fn covering(self, low: f64, high: f64) -> Self {
        Self { bounds: Some([low, high]), ..self }
    }

    /// Reverses the direction, as for an image's rows.
    pub fn reversed(self) -> Self {
        Self { reversed: true, ..self }
    }

    /// Returns the range of the values that `visit` supplies, padded by the fraction `margin` at each end.
    pub(super) fn compute_range(&self, margin: f64, visit: impl FnOnce(&mut dyn FnMut(f64))) -> [f64; 2] {
        let is_log = self.ticks == TickKind::Log;
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        let mut include = |value: f64| {
            if value.is_finite() && (value > 0.0 || !is_log) {
                (low, high) = (low.min(value), high.max(value));
            }
        };
        self.bounds.into_iter().flatten().for_each(&mut include);
        visit(&mut include);
        let [low, high] =
            if low > high { [1.0; 2] } else { [low, high] }.map(|end| if is_log { end.log10() } else { end });
        let magnitude = low.abs().max(high.abs());
        let padding = match high / 2.0 - low / 2.0 {
            half if half > magnitude * 1e-13 => 2.0 * margin * half,
            _ if self.ticks == TickKind::Times { has_dates: true } => SECONDS_PER_DAY,
            _ if magnitude > 0.0 && self.ticks == TickKind::Numbers => magnitude / 10.0,
            _ => 1.0,
        };
        [low - padding, high + padding]
    }

    /// Chooses at most about `max_tick_count` ticks for the range `[low, high]`.
    pub(super) fn build_scale(&self, [low, high]: [f64; 2], max_tick_count: usize) -> Scale {
        let list_multiples = |step: f64| {
            let first = (low / step).ceil();
            (0..4 * max_tick_count)
                .map(move |count| (first + count as f64) * step + 0.0)
                .take_while(move |&tick| tick <= high)
        };
        let min_step = (high - low) / max_tick_count as f64;
        let mut label = self.label.clone();
        let ticks: Vec<(f64, String)> = match &self.ticks {
            TickKind::Named(ticks) => ticks.clone(),
            TickKind::Log => {
                let steps: &[f64] = match high - low {
                    ..0.6 => &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0],
                    ..2.5 => &[1.0, 2.0, 5.0],
                    _ => &[1.0],
                };
                let stride = min_step.ceil().max(1.0) as usize;
                let decades = (low.floor() as i32..=high.ceil() as i32).step_by(stride);
                let values =
                    decades.flat_map(|decade| steps.iter().map(move |step| step * 10f64.powi(decade)));
                values
                    .filter(|value| (low..=high).contains(&value.log10()))
                    .map(|value| (value, format_number(value)))
                    .collect()
            }
            TickKind::Times { has_dates: true } if min_step > 12.0 * SECONDS_PER_DAY => {
                list_month_ticks([low, high], 1.3 * min_step)
            }
            &TickKind::Times { has_dates } => {
                let min_step = min_step * 1.75;
                let step = match TIME_STEPS.into_iter().find(|&step| step >= min_step) {
                    _ if min_step <= 10.0 => round_up_step(min_step).max(1.0),
                    step => {
                        step.unwrap_or_else(|| SECONDS_PER_DAY * round_up_step(min_step / SECONDS_PER_DAY))
                    }
                };
                if step < SECONDS_PER_DAY && has_dates {
                    label = format!(
                        "time, from {}",
                        dates::format((low / SECONDS_PER_DAY).floor() * SECONDS_PER_DAY)
                    );
                }
                let format_date = |tick: f64| {
                    let timestamp = dates::format(tick);
                    let clock = timestamp.get(11..if step < 60.0 { 19 } else { 16 });
                    clock.unwrap_or(if has_dates { &timestamp } else { "00:00" }).to_owned()
                };
                list_multiples(step).map(|tick| (tick, format_date(tick))).collect()
            }
            TickKind::Numbers | TickKind::Integers => {
                let make_ticks = |step: f64| {
                    let step = if self.ticks == TickKind::Integers { step.max(1.0) } else { step };
                    list_multiples(step)
                        .map(|tick| (tick, format_tick(tick, step, low.abs().max(high.abs()))))
                        .collect::<Vec<_>>()
                };
                let ticks = make_ticks(round_up_step(min_step));
                let max_label_length = ticks.iter().map(|(_, text)| text.len()).max().unwrap_or(0);
                if max_label_length > 6 {
                    make_ticks(round_up_step(min_step * max_label_length as f64 / 6.0))
                } else {
                    ticks
                }
            }
        };
        let ends = if self.reversed { [high, low] } else { [low, high] };
        Scale { label, ticks, ends, is_log: self.ticks == TickKind::Log }
    }
}

/// Returns ticks at the starts of calendar months or years, at least `min_step` seconds apart.
fn list_month_ticks([low, high]: [f64; 2], min_step: f64) -> Vec<(f64, String)> {
    let min_month_count = min_step / SECONDS_PER_MONTH;
    let step = [1.0, 2.0, 3.0, 6.0, 12.0].into_iter().find(|&step| step >= min_month_count);
    let step = step.unwrap_or_else(|| 12.0 * round_up_step(min_month_count / 12.0));
    let [first, last] = [low, high].map(|time| ((time / SECONDS_PER_MONTH + 1970.0 * 12.0) / step) as i64);
    let build_tick = |index: i64| {
        let month = index.checked_mul(step as i64)?;
        let start = Date::new((month / 12).try_into().ok()?, (month % 12 + 1) as i8, 1).ok()?;
        let mut label = start.to_string();
        label.truncate(if step < 12.0 { 7 } else { 4 });
        Some((start.duration_since(EPOCH).as_secs_f64(), label))
            .filter(|(time, _)| (low..=high).contains(time))
    };
    (first..=last.saturating_add(1)).filter_map(build_tick).collect()
}

/// Rounds `min_step` up to 1, 2 or 5 times a power of ten.
fn round_up_step(min_step: f64) -> f64 {
    let power = 10f64.powf(min_step.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|factor| factor * power)
        .find(|&step| step >= min_step)
        .unwrap_or(10.0 * power)
}

/// Formats `tick` with the digits that distinguish ticks `step` apart, on an axis that reaches `magnitude`.
fn format_tick(tick: f64, step: f64, magnitude: f64) -> String {
    let last_digit = (step.log10() + 1e-9).floor();
    if tick == 0.0 {
        "0".to_owned()
    } else if magnitude < 1e-3 || (magnitude >= 1e6 && step >= magnitude / 100.0) {
        let decimals = (tick.abs().log10().floor() - last_digit).max(0.0) as usize;
        format!("{tick:.decimals$e}").replace(".0e", "e")
    } else {
        format!("{tick:.*}", (-last_digit).max(0.0) as usize)
    }
}

/// An axis with a fixed range and ticks.
#[derive(Clone)]
pub(super) struct Scale {
    pub label: String,
    pub ticks: Vec<(f64, String)>,
    /// Base-10 logarithms when `is_log` is set.
    ends: [f64; 2],
    is_log: bool,
}

impl Scale {
    pub fn get_tick_label(&self, tick: f64) -> String {
        self.ticks.iter().find(|(position, _)| *position == tick).map_or_default(|(_, text)| text.clone())
    }
}

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (from, to): (i32, i32)) -> i32 {
        let value = if self.is_log { value.max(0.0).log10() } else { value };
        let fraction = ((value - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0);
        from + (fraction * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks
            .iter()
            .map(|&(position, _)| position)
            .filter(|_| !hint.weight().allow_light_points())
            .collect()
    }

    fn range(&self) -> Range<f64> {
        let [from, to] = self.ends.map(|end| if self.is_log { 10f64.powf(end) } else { end });
        from..to
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn date_ticks_fall_on_calendar_boundaries() {
        let list_labels = |days: [f64; 2]| {
            let axis = Axis::for_times(&TimeAxis::new("time", Kind::Date));
            let scale = axis.build_scale(days.map(|day| day * SECONDS_PER_DAY), 7);
            scale.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>()
        };
        assert_eq!(list_labels([10_975.0, 15_700.0]), ["2005", "2010"]);
        assert_eq!(list_labels([20_450.0, 20_560.0]), ["2026-01", "2026-02", "2026-03", "2026-04"]);
        assert_eq!(list_labels([20_453.9, 20_454.6]), ["2026-01-01", "06:00", "12:00"]);
    }
}
