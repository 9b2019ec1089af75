//! Finds a frozen or saturated sensor from its readings alone.

use fearless_simd::{f64x4, prelude::*};

use crate::median;
use crate::numeric::simd::dispatch_simd;

/// The quantisation and range of a healthy sensor's readings, for [`SensorScreen`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SensorProfile {
    /// The quantisation step.
    pub resolution: f64,
    /// The probability that a healthy reading equals the previous one.
    pub tie_probability: f64,
    /// The 0.5% quantile of the readings.
    pub low: f64,
    /// The 99.5% quantile.
    pub high: f64,
}

impl SensorProfile {
    /// Describes the finite `readings`. `tie_probability` is the observed one, until [`set_noise`](Self::set_noise) raises it.
    pub fn new(readings: &[f64]) -> Self {
        let sample = readings.iter().copied().step_by(readings.len() / 512 + 1);
        let mut sample: Vec<f64> = sample.filter(|value| value.is_finite()).collect();
        sample.sort_unstable_by(f64::total_cmp);
        let gaps = sample.array_windows().map(|[a, b]| b - a).filter(|&gap| gap > 0.0);
        let mut resolution = gaps.fold(f64::INFINITY, f64::min);
        if sample.len() < 64 || resolution.is_infinite() {
            // Few values lie far apart by chance, so their last decimal digit bounds the step.
            let is_whole = |value: f64| (value - value.round()).abs() <= 1e-14 * value.abs();
            let decimals =
                (0..18).find(|&count| sample.iter().all(|value| is_whole(value * 10_f64.powi(count))));
            resolution = resolution.min(10_f64.powi(-decimals.unwrap_or(18)));
        }
        let tie_fractions = readings.chunks((readings.len() / 16).max(64)).map(|chunk| {
            let tie_count = chunk.array_windows().filter(|[a, b]| a == b).count();
            tie_count as f64 / chunk.iter().filter(|value| !value.is_nan()).count() as f64
        });
        // The median ignores a period in which the sensor was stuck; a sensor that was always stuck gives no estimate.
        let tie_probability =
            median(&tie_fractions.collect::<Vec<_>>()).ok().filter(|&fraction| fraction < 0.98);
        let trimmed = sample.len() / 200;
        let [low, high] = [sample.get(trimmed), sample.iter().nth_back(trimmed)]
            .map(|value| value.map_or(0.0, |&value| value));
        Self { resolution, tie_probability: tie_probability.unwrap_or(0.0), low, high }
    }

    /// Raises `tie_probability` to that of normal noise with standard deviation `noise`.
    pub fn set_noise(&mut self, noise: f64) {
        let probability = self.resolution / (2.0 * std::f64::consts::PI.sqrt() * noise);
        self.tie_probability = self.tie_probability.max(probability).clamp(1e-4, 1.0);
    }

    /// The larger magnitude of `low` and `high`.
    pub fn magnitude(&self) -> f64 {
        self.low.abs().max(self.high.abs())
    }
}

/// Validates one sensor's stream, by its runs of equal readings and its repeated extremes.
///
/// A frozen sensor has no variance, so a control chart would report it in control.
///
/// ```
/// let mut readings: Vec<f64> = (0..200).map(|index| 20.0 + f64::from(index * index).sin()).collect();
/// let mut profile = spc::SensorProfile::new(&readings[..100]);
/// profile.set_noise(0.7);
/// readings[150..].fill(20.25);
/// let status = spc::SensorScreen::default().check(&profile, &readings[100..], 100, 1e-9);
/// assert_eq!(status, spc::SensorStatus::Frozen(150));
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SensorScreen {
    run: Option<Run>,
    /// The lower and the upper rail.
    rails: [Rail; 2],
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Run {
    value: f64,
    first_index: usize,
    length: usize,
}

/// A value that was the extreme of two consecutive blocks.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Rail {
    previous_extreme: Option<f64>,
    /// `length` counts the readings on the rail.
    hits: Option<Run>,
    /// The readings within three quantisation steps of it.
    near_count: usize,
}

/// What [`SensorScreen::check`] finds in a block of readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SensorStatus {
    /// Every reading is NaN.
    Missing,
    /// No fault, and the readings vary as much as they did in the baseline.
    Varying,
    /// No fault yet, but many readings repeat.
    Repeating,
    /// The readings accumulate at their extreme, from about this index.
    Clipped(usize),
    /// The readings are frozen at exactly 0, from this index.
    FrozenAtZero(usize),
    /// They are frozen at an end of the sensor's range, from this index.
    FrozenAtRail(usize),
    /// They are frozen at another value, from this index.
    Frozen(usize),
}

/// Returns the minimum and maximum of `values`, and the number of values that equal their predecessor.
fn find_extremes_and_ties(values: &[f64]) -> ([f64; 2], usize) {
    let Some((&first, later)) = values.split_first() else { return ([f64::INFINITY, f64::NEG_INFINITY], 0) };
    let (mut extremes, mut tie_count) = ([first.min(f64::INFINITY), first.max(f64::NEG_INFINITY)], 0);
    if later.is_empty() {
        return (extremes, 0);
    }
    let (chunks, rest) = later.as_chunks::<4>();
    dispatch_simd!(simd => {
        let [mut low, mut high, mut ties] = [extremes[0], extremes[1], 0.0].map(|value| f64x4::splat(simd, value));
        for (current, previous) in chunks.iter().zip(values.as_chunks::<4>().0) {
            let (current, previous) = (f64x4::from_slice(simd, current), f64x4::from_slice(simd, previous));
            (low, high) = (current.simd_lt(low).select(current, low), current.simd_gt(high).select(current, high));
            ties = current.simd_eq(previous).select(ties + 1.0, ties);
        }
        for lane in 0..4 {
            (extremes, tie_count) = ([extremes[0].min(low[lane]), extremes[1].max(high[lane])], tie_count + ties[lane] as usize);
        }
    });
    for (&current, &previous) in rest.iter().zip(&values[4 * chunks.len()..]) {
        (extremes, tie_count) = (
            [extremes[0].min(current), extremes[1].max(current)],
            tie_count + usize::from(current == previous),
        );
    }
    (extremes, tie_count)
}

impl SensorScreen {
    /// Checks the next block of `values`, the first of which has `first_index`. NaN is a gap.
    ///
    /// A run of at least three equal readings is frozen if its probability under `profile` is at most `significance`.
    pub fn check(
        &mut self,
        profile: &SensorProfile,
        values: &[f64],
        first_index: usize,
        significance: f64,
    ) -> SensorStatus {
        let (extremes, tie_count) = find_extremes_and_ties(values);
        if extremes[0] > extremes[1] {
            return SensorStatus::Missing;
        }
        if let Some((value, index)) = self.track_runs(profile, values, first_index, tie_count, significance) {
            // A saturated sensor leaves its rail again, or holds it beyond the baseline's range.
            let has_left = (values[values.len() - 1] - value).abs() > 0.0;
            let is_rail =
                extremes.contains(&value) && (has_left || !(profile.low..=profile.high).contains(&value));
            return match value {
                0.0 => SensorStatus::FrozenAtZero(index),
                _ if is_rail || value.abs() > 2.0 * profile.magnitude() => SensorStatus::FrozenAtRail(index),
                _ => SensorStatus::Frozen(index),
            };
        }
        if extremes[0] < extremes[1] && profile.tie_probability < 0.3 {
            let rails = self.rails.iter_mut().zip(extremes);
            let indices =
                rails.filter_map(|(rail, extreme)| rail.track_extreme(extreme, profile, values, first_index));
            if let Some(index) = indices.min() {
                return SensorStatus::Clipped(index);
            }
        }
        let is_varying = match values.len() {
            1 => self.run.is_some_and(|run| run.length == 1),
            length => 4 * tie_count < length,
        };
        if is_varying || profile.tie_probability > 0.2 {
            SensorStatus::Varying
        } else {
            SensorStatus::Repeating
        }
    }

    /// Returns the value and first index of a run of equal readings that a working sensor would not give.
    fn track_runs(
        &mut self,
        profile: &SensorProfile,
        values: &[f64],
        first_index: usize,
        tie_count: usize,
        significance: f64,
    ) -> Option<(f64, usize)> {
        let last = values.len() - 1;
        let has_no_run = tie_count == 0
            && self.run.is_none_or(|run| run.value != values[0])
            && last > 1
            && !(values[last] + values[last - 1]).is_nan();
        let start = if has_no_run { last - 1 } else { 0 };
        let mut frozen_run = None;
        for (index, &value) in values.iter().enumerate().skip(start).filter(|(_, value)| !value.is_nan()) {
            let run = self.run.filter(|run| run.value == value).unwrap_or(Run {
                value,
                first_index: first_index.saturating_add(index),
                length: 0,
            });
            self.run = Some(Run { length: run.length.saturating_add(1), ..run });
            if run.length >= 2 && frozen_run.is_none() {
                // A broken lead reads exactly zero or the end of the logger's range, however coarse the readings are.
                let is_open_circuit = (value == 0.0
                    && profile.low.abs().min(profile.high.abs()) > profile.high - profile.low)
                    || value.abs() > 10.0 * (profile.magnitude() + 10.0 * profile.resolution);
                let is_improbable = profile.tie_probability.powf(run.length as f64) <= significance;
                frozen_run = (is_open_circuit || is_improbable).then_some((value, run.first_index));
            }
        }
        frozen_run
    }
}

impl Rail {
    /// Returns the index from which the readings have accumulated at `extreme`, if they have.
    fn track_extreme(
        &mut self,
        extreme: f64,
        profile: &SensorProfile,
        values: &[f64],
        first_index: usize,
    ) -> Option<usize> {
        let is_repeated = self.previous_extreme.replace(extreme) == Some(extreme);
        if is_repeated && self.hits.is_none_or(|hits| hits.value != extreme) {
            let first_index = first_index.saturating_sub(values.len());
            (self.hits, self.near_count) = (Some(Run { value: extreme, first_index, length: 0 }), 0);
        }
        let hits = self.hits.as_mut().filter(|hits| hits.value == extreme)?;
        let count_within =
            |distance: f64| values.iter().filter(|&value| (value - extreme).abs() <= distance).count();
        hits.length += count_within(0.0);
        self.near_count += count_within(3.5 * profile.resolution) - count_within(0.0);
        // Noise thins out towards its extreme, so the next three steps hold more readings than the last one.
        (hits.length >= 8 + 2 * self.near_count).then_some(hits.first_index)
    }
}
