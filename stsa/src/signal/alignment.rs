//! Alignment of windows to a template's time axis.

use std::ops::Range;

use realfft::num_complex::Complex64;

use super::cross_correlation::{decimate_preserving_peaks, find_best_line, find_nearest_peak};
use super::resample::resample;
use super::{compute_energy, dot, plan_padded_fft};
use crate::error::{Result, check_length, check_min_count, require};
use crate::fft::{FftPlan, FftWorkspace};
use crate::simd::dispatch_simd;

/// A gate with less than this fraction of the energy is excluded from the estimates of shift and dilation.
const MIN_GATE_ENERGY: f64 = 1e-3;
/// Up to this period, evaluating a few lags directly costs less than an FFT for all lags.
const MAX_DIRECT_PERIOD: f64 = 64.0;
const MIN_GATE_LENGTH: usize = 4;
/// The interpolator cannot evaluate the eight samples at each end.
const MIN_WINDOW_LENGTH: usize = 32;

/// The options of an [`Aligner`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Alignment {
    period: f64,
    gates: usize,
    max_stretch: f64,
}

impl Alignment {
    /// For signals that oscillate with about this `period`, in samples. The default is one gate and no dilation.
    pub fn new(period: f64) -> Self {
        Self { period, gates: 1, max_stretch: 0.0 }
    }

    /// Cuts the window into this many equal gates, each of which may have a small delay of its own.
    pub fn gates(self, gates: usize) -> Self {
        Self { gates, ..self }
    }

    /// The maximum relative time dilation, up to 0.1. Estimating a dilation needs several gates.
    pub fn max_stretch(self, max_stretch: f64) -> Self {
        Self { max_stretch, ..self }
    }

    /// Prepares to align windows to `template`.
    ///
    /// # Errors
    /// When an option is out of range, the template has under 32 samples or a gate under 4, or a sample is not finite.
    pub fn fit(&self, template: &[f64]) -> Result<Aligner> {
        let Self { period, gates: count, max_stretch } = *self;
        require(period > 0.0 && period.is_finite(), "the period", period, "a finite number above 0")?;
        require((0.0..=0.1).contains(&max_stretch), "max_stretch", max_stretch, "from 0 to 0.1")?;
        check_min_count("gates", 1, count)?;
        check_min_count(
            "samples",
            MIN_GATE_LENGTH.saturating_mul(count).max(MIN_WINDOW_LENGTH),
            template.len(),
        )?;
        let (length, scale) = (template.len(), compute_unit_scale(template)?);
        let template: Vec<f64> = template.iter().map(|sample| sample * scale).collect();

        let width = length / count + 1;
        let search_radius = (width / 2).min((8.0 * period) as usize).max(2);
        let step = ((period / 8.0) as usize).clamp(1, search_radius / 2);
        let (gate_fft, window_fft) =
            (plan_padded_fft(width + 2 * search_radius), plan_padded_fft(length * 5 / 4));
        let gate = |index: usize| {
            let range = index * length / count..(index + 1) * length / count;
            let segment = &template[range.clone()];
            let energy = dot(segment, segment);
            let moment: f64 =
                segment.iter().enumerate().map(|(index, value)| index as f64 * value * value).sum();
            let centre = range.start as f64 + moment / energy.max(f64::MIN_POSITIVE);
            let is_transformed = energy > MIN_GATE_ENERGY || period > MAX_DIRECT_PERIOD;
            Gate {
                range,
                matched_filter: is_transformed.then(|| create_matched_filter(&gate_fft, segment)),
                energy,
                centre,
                bias: 0.0,
            }
        };
        let gates: Vec<Gate> = (0..count).map(gate).collect();

        let pivot: f64 = gates.iter().map(|gate| gate.energy * gate.centre).sum();
        let line = |slope: isize| {
            gates
                .iter()
                .map(|gate| (slope as f64 * (gate.centre - pivot) / length as f64).round() as isize)
                .collect()
        };
        let max_slope =
            ((max_stretch * length as f64).min(search_radius as f64) / step as f64).ceil() as isize;
        let lines = (0..=max_slope).flat_map(|slope| [slope, -slope - 1]).map(line).collect();
        let window_matched_filter = create_matched_filter(&window_fft, &template);
        let mut aligner = Aligner {
            template,
            gates,
            lines,
            search_radius,
            step,
            period,
            max_stretch,
            gate_fft,
            window_fft,
            window_matched_filter,
        };
        let self_match = aligner.match_near(&aligner.template, 1.0, 0);
        aligner.gates.iter_mut().zip(self_match.delays).for_each(|(gate, delay)| gate.bias = delay);
        Ok(aligner)
    }
}

/// Undoes a shift of up to a quarter of the window, a time dilation, and a small delay in each gate, to a fraction of a
/// sample. Made by [`Alignment::fit`].
#[derive(Clone, Debug)]
pub struct Aligner {
    /// Of unit energy.
    template: Vec<f64>,
    gates: Vec<Gate>,
    /// For each candidate dilation, in order of magnitude, each gate's offset in steps.
    lines: Vec<Vec<isize>>,
    /// The half-width of each gate's lag search, in samples; `step` is its spacing.
    search_radius: usize,
    step: usize,
    period: f64,
    max_stretch: f64,
    gate_fft: FftPlan,
    window_fft: FftPlan,
    window_matched_filter: Vec<Complex64>,
}

#[derive(Clone, Debug)]
struct Gate {
    range: Range<usize>,
    /// The conjugate spectrum of the template in this gate, if all lags are computed by FFT.
    matched_filter: Option<Vec<Complex64>>,
    energy: f64,
    /// Where in the window that energy is centred.
    centre: f64,
    /// The delay found for the template itself, which is not zero when the gate's edge cuts a burst.
    bias: f64,
}

/// The delay of each gate, and the correlation after correcting only shift and dilation.
struct Match {
    delays: Vec<f64>,
    correlation: f64,
    /// Whether the match is within about a period of the search limit, where the true peak may lie outside
    /// the range.
    is_at_edge: bool,
}

impl Aligner {
    /// The correlation of `window` with the template after correcting shift and dilation: about 1 at best,
    /// and 0 if either has zero energy.
    ///
    /// # Errors
    /// When it has another length than the template, or a sample is not finite.
    pub fn correlation(&self, window: &[f64]) -> Result<f64> {
        Ok(self.find_best_match(window, compute_unit_scale(window)?)?.correlation)
    }

    /// `window` resampled on the template's time axis. Positions outside it or within 8 samples of its ends
    /// take the template's values, scaled to the window's amplitude.
    ///
    /// # Errors
    /// As [`correlation`](Self::correlation).
    pub fn align(&self, window: &[f64]) -> Result<Vec<f64>> {
        Ok(self.align_with_shift(window)?.0)
    }

    /// As [`align`](Self::align), with the number of samples by which `window` came later than the template: the
    /// gates' delays, weighted by their energy.
    ///
    /// # Errors
    /// As [`correlation`](Self::correlation).
    pub fn align_with_shift(&self, window: &[f64]) -> Result<(Vec<f64>, f64)> {
        let scale = compute_unit_scale(window)?;
        let delays = self.find_best_match(window, scale)?.delays;
        let shift = self.gates.iter().zip(&delays).map(|(gate, delay)| gate.energy * delay).sum();
        let (dilation, amplitude) =
            (self.estimate_dilation(&delays), if scale > 0.0 { scale.recip() } else { 0.0 });
        let mut aligned: Vec<f64> = self.template.iter().map(|sample| sample * amplitude).collect();
        dispatch_simd!(simd => for (gate, delay) in self.gates.iter().zip(delays) {
            let start = gate.range.start as f64;
            let first = start + delay + dilation * (start - gate.centre);
            resample(simd, window, first, dilation, &mut aligned[gate.range.clone()]);
        });
        Ok((aligned, shift))
    }

    /// `scale` brings the window to unit energy.
    fn find_best_match(&self, window: &[f64], scale: f64) -> Result<Match> {
        check_length("samples", self.template.len(), window.len())?;
        let near = self.match_near(window, scale, 0);
        if near.correlation > 0.9 && !near.is_at_edge {
            return Ok(near);
        }
        // The whole window may have moved further than the gates search.
        let mut workspace = self.window_fft.create_workspace();
        workspace.filter(0, window, &self.window_matched_filter);
        let by_lag = &workspace.samples;
        let correlation_at =
            |lag: isize| by_lag[if lag < 0 { by_lag.len() - lag.unsigned_abs() } else { lag as usize }];
        let max_shift = (window.len() / 4) as isize;
        let shift = (-max_shift..=max_shift)
            .max_by(|&a, &b| correlation_at(a).total_cmp(&correlation_at(b)))
            .unwrap_or(0);
        // Any two oscillations correlate at some lag, so a distant match must pass a higher threshold.
        let far = (correlation_at(shift) * scale > 0.5).then(|| self.match_near(window, scale, shift));
        Ok(far.filter(|far| far.correlation > near.correlation.max(0.7) + 1e-6).unwrap_or(near))
    }

    /// Searches all gates jointly around `shift` before refining each, which prevents cycle skipping in a
    /// single gate.
    fn match_near(&self, window: &[f64], scale: f64, shift: isize) -> Match {
        let (min_lag, lag_count) = (shift - self.search_radius as isize, 2 * self.search_radius + 1);
        let mut workspace = self.gate_fft.create_workspace();
        let correlate = |gate: &Gate| gate.correlate(window, scale, min_lag, lag_count, &mut workspace);
        let by_lag: Vec<Option<Vec<f64>>> = self.gates.iter().map(correlate).collect();
        let strong = (0..self.gates.len()).filter(|&index| self.gates[index].energy > MIN_GATE_ENERGY);
        let coarse: Vec<_> = strong
            .filter_map(|index| Some((index, decimate_preserving_peaks(by_lag[index].as_ref()?, self.step))))
            .collect();
        let count = lag_count.div_ceil(self.step);
        let (correlation, line, column) = find_best_line(&coarse, count, &self.lines);

        let delay = |((gate, by_lag), &offset): ((&Gate, &Option<Vec<f64>>), &isize)| {
            let value = |lag: usize| match by_lag {
                Some(by_lag) => by_lag[lag],
                None => {
                    let (padding_length, inside) =
                        slice_from(window, gate.range.start as isize + min_lag + lag as isize);
                    scale
                        * dot(
                            self.template[gate.range.clone()].get(padding_length..).unwrap_or_default(),
                            inside,
                        )
                }
            };
            let on_line = column.saturating_add_signed(offset).min(count - 1) * self.step;
            find_nearest_peak(value, lag_count, on_line) + min_lag as f64 - gate.bias
        };
        Match {
            delays: self.gates.iter().zip(&by_lag).zip(&self.lines[line]).map(delay).collect(),
            correlation,
            is_at_edge: (column * self.step).abs_diff(self.search_radius) as f64 + 1.5 * self.period
                > self.search_radius as f64,
        }
    }

    /// Returns the damped least-squares slope of `delays`, weighted by squared gate energy. A single gate
    /// gives 0.
    fn estimate_dilation(&self, delays: &[f64]) -> f64 {
        let total = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            self.gates
                .iter()
                .zip(delays)
                .map(|(gate, &delay)| gate.energy.powi(2) * term(gate.centre, delay))
                .sum()
        };
        let weight = total(&|_, _| 1.0).max(f64::MIN_POSITIVE);
        let middle = total(&|centre, _| centre) / weight;
        let damping = weight * (self.gates[0].range.len() as f64 / 4.0).powi(2);
        let spread = total(&|centre, _| (centre - middle).powi(2)) + damping;
        (total(&|centre, delay| (centre - middle) * delay) / spread)
            .clamp(-self.max_stretch, self.max_stretch)
    }
}

impl Gate {
    /// The gate's product with the window at each of `lag_count` from `min_lag` on.
    fn correlate(
        &self,
        window: &[f64],
        scale: f64,
        min_lag: isize,
        lag_count: usize,
        workspace: &mut FftWorkspace,
    ) -> Option<Vec<f64>> {
        let (matched_filter, required_length) =
            (self.matched_filter.as_ref()?, self.range.len() + lag_count - 1);
        let (padding_length, inside) = slice_from(window, self.range.start as isize + min_lag);
        workspace.filter(
            padding_length.min(required_length),
            &inside[..required_length.saturating_sub(padding_length).min(inside.len())],
            matched_filter,
        );
        Some(workspace.samples[..lag_count].iter().map(|product| product * scale).collect())
    }
}

/// Returns the number of samples by which `start` precedes `window`, and `window` from `start` on.
fn slice_from(window: &[f64], start: isize) -> (usize, &[f64]) {
    (start.min(0).unsigned_abs(), &window[(start.max(0) as usize).min(window.len())..])
}

fn create_matched_filter(plan: &FftPlan, segment: &[f64]) -> Vec<Complex64> {
    plan.create_workspace().spectrum(0, segment).iter().map(|bin| bin.conj() / plan.size() as f64).collect()
}

/// The factor that brings a window to unit energy, or 0 if it is silent.
fn compute_unit_scale(window: &[f64]) -> Result<f64> {
    compute_energy(window).map(|energy| if energy.is_normal() { energy.sqrt().recip() } else { 0.0 })
}
