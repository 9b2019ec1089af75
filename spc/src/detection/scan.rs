//! The batch scan that the charts of single readings share: a detector applied to the readings or their
//! residuals.

use crate::estimation::process::Process;
use crate::numeric::simd::set_bits;
use crate::{Rule, Side, Signal, Signals};

/// The number of derived points that are buffered for one scan. They fit in the second-level cache.
pub(crate) const BUFFER_LENGTH: usize = 1 << 15;

/// Turns a series of points into signals.
pub(crate) trait Detector: Sync {
    type State: Copy + Default + PartialEq + Send + Sync;

    /// The number of points after which the state is usually independent of its initial value.
    fn memory_length(&self) -> usize;

    fn step(&self, state: &mut Self::State, value: f64, index: usize) -> Signals;

    /// Applies `step` to each of `values`, the first of which has index `first_index`, and appends the
    /// signals.
    fn scan(&self, state: &mut Self::State, values: &[f64], first_index: usize, signals: &mut Vec<Signal>);
}

/// Scans point by point, for a detector whose only rule is its limits.
pub(crate) fn scan_sequentially<D: Detector>(
    detector: &D,
    state: &mut D::State,
    values: &[f64],
    first_index: usize,
    signals: &mut Vec<Signal>,
) {
    // Signals are collected as bit masks first: a call that may reallocate the output would spill the state
    // from registers.
    for (block_index, block) in values.chunks(64).enumerate() {
        let (mut local_state, mut upper, mut lower) = (*state, 0, 0);
        for (offset, &value) in block.iter().enumerate() {
            let flags = detector.step(&mut local_state, value, offset);
            if !flags.is_empty() {
                std::hint::cold_path();
                upper |= u64::from(flags.upper) << offset;
                lower |= u64::from(flags.lower) << offset;
            }
        }
        *state = local_state;
        push_limit_signals(signals, [upper, lower], first_index + 64 * block_index);
    }
}

/// Adds a signal for each bit of the points beyond the upper and the lower limit. Bit 0 is point
/// `first_index`.
#[inline(always)]
pub(crate) fn push_limit_signals(signals: &mut Vec<Signal>, [upper, lower]: [u64; 2], first_index: usize) {
    for bit in set_bits(upper | lower) {
        let side = Side::from_flags(upper >> bit & 1 != 0, lower >> bit & 1 != 0);
        signals.push(Signal { index: first_index + bit, rule: Rule::BeyondLimits, side });
    }
}

/// The previous point, or NaN. It is held as bits, which compare equal and which JSON can carry.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PreviousValue(u64);

impl PreviousValue {
    #[inline(always)]
    pub(crate) fn replace(&mut self, value: f64) -> f64 {
        f64::from_bits(std::mem::replace(&mut self.0, value.to_bits()))
    }
}

impl Default for PreviousValue {
    fn default() -> Self {
        Self(f64::NAN.to_bits())
    }
}

/// The signals of a whole series.
pub(crate) fn collect_signals<D: Detector>(process: &Process, detector: &D, values: &[f64]) -> Vec<Signal> {
    #[cfg(feature = "rayon")]
    if values.len() >= (1 << 19).max(detector.memory_length().saturating_mul(64))
        && rayon::current_num_threads() > 1
    {
        return collect_signals_in_parallel(process, detector, values);
    }
    let mut signals = Vec::new();
    scan(process, detector, &mut D::State::default(), values, 0..values.len(), &mut signals);
    signals
}

fn scan<D: Detector>(
    process: &Process,
    detector: &D,
    state: &mut D::State,
    values: &[f64],
    range: std::ops::Range<usize>,
    signals: &mut Vec<Signal>,
) {
    if process.phi == 0.0 {
        return detector.scan(state, &values[range.clone()], range.start, signals);
    }
    let mut points = Vec::new();
    for first_index in range.clone().step_by(BUFFER_LENGTH) {
        points.clear();
        process.append_points(&mut points, values, first_index..range.end.min(first_index + BUFFER_LENGTH));
        detector.scan(state, &points, first_index, signals);
    }
}

/// Each thread derives the initial state of its range from the preceding points. A range whose assumed state
/// differs from the true one is rescanned, so the signals equal those of a sequential scan.
#[cfg(feature = "rayon")]
fn collect_signals_in_parallel<D: Detector>(process: &Process, detector: &D, values: &[f64]) -> Vec<Signal> {
    let length = values.len().div_ceil(rayon::current_num_threads()).max(1 << 17);
    let scan_speculatively = |first_index: usize| {
        let (mut state, mut signals) = (D::State::default(), Vec::new());
        scan(
            process,
            detector,
            &mut state,
            values,
            first_index.saturating_sub(detector.memory_length())..first_index,
            &mut signals,
        );
        signals.clear();
        let (assumed_state, range) = (state, first_index..values.len().min(first_index + length));
        scan(process, detector, &mut state, values, range.clone(), &mut signals);
        (range, assumed_state, state, signals)
    };
    let speculations = Vec::from_fn(values.len().div_ceil(length), |_| std::sync::OnceLock::new());
    for_each_in_parallel(speculations.len(), &|index| {
        speculations[index].get_or_init(|| scan_speculatively(index * length));
    });
    let (mut state, mut all_signals) = (D::State::default(), Vec::new());
    for (range, assumed_state, end, mut signals) in
        speculations.into_iter().filter_map(std::sync::OnceLock::into_inner)
    {
        if assumed_state != state {
            scan(process, detector, &mut state, values, range, &mut all_signals);
            continue;
        }
        state = end;
        if all_signals.is_empty() { all_signals = signals } else { all_signals.append(&mut signals) }
    }
    all_signals
}

/// Calls `task` for each index below `count`. Not generic, so that rayon is instantiated once.
#[cfg(feature = "rayon")]
fn for_each_in_parallel(count: usize, task: &(dyn Fn(usize) + Sync)) {
    use rayon::prelude::*;

    (0..count).into_par_iter().for_each(task);
}

/// Gives a chart with the fields `process` and `detector` its `signals`, `monitor` and `push`.
macro_rules! series_chart {
    ($chart:ident, $state:ty) => {
        impl $crate::detection::monitor::sealed::Sealed for $chart {
            type State = ($crate::detection::scan::PreviousValue, $state);
        }

        impl $chart {
            /// The signals of `values`, by index and then by rule, evaluated as a series of their own.
            /// NaN is a gap, and an infinite reading is beyond every limit.
            pub fn signals<M>(&self, values: &(impl $crate::Readings<M> + ?Sized)) -> Vec<$crate::Signal> {
                self.scan_readings(&values.to_f64_slice())
            }

            /// Not generic, so that the scan is compiled once.
            fn scan_readings(&self, values: &[f64]) -> Vec<$crate::Signal> {
                $crate::detection::scan::collect_signals(&self.process, &self.detector, values)
            }

            #[inline]
            pub(crate) fn step(
                &self,
                (previous, state): &mut ($crate::detection::scan::PreviousValue, $state),
                value: f64,
                index: usize,
            ) -> $crate::Signals {
                let point = self.process.compute_point(value, previous.replace(value));
                $crate::detection::scan::Detector::step(&self.detector, state, point, index)
            }

            /// A monitor that gives the same signals one reading at a time.
            pub fn monitor(&self) -> $crate::Monitor<Self> {
                $crate::Monitor::new(self.clone())
            }

            /// The process parameters estimated from the baseline.
            pub fn process(&self) -> &$crate::Process {
                &self.process
            }
        }

        impl $crate::Monitor<$chart> {
            /// Evaluates the next reading. NaN is a gap.
            #[inline]
            pub fn push(&mut self, value: f64) -> $crate::Signals {
                let index = self.advance_index();
                self.chart.step(&mut self.state, value, index)
            }
        }
    };
}
pub(crate) use series_chart;
