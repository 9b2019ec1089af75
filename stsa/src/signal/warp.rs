//! Linear time warping of a complex envelope onto a template.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::complex::{
    Complex64, Iq, compute_local_power, compute_power, find_max_index, inner_product, interpolate_peak,
    select_quantile, to_complex, to_iq,
};
use super::plan_padded_fft;
use crate::error::{Result, check_min_count, require};
use crate::simd::dispatch_simd;

/// The samples at each end that a demodulator's filter distorts, and the interpolator cannot reach.
const EDGE_LENGTH: usize = 3;
/// The samples on each side over which a pulse's power is measured.
const GAIN_HALF_WIDTH: usize = 4;
/// The shifts that are searched around a starting shift, either way.
const NEAR_SHIFT_COUNT: usize = 6;
const SHIFT_COUNT: usize = 2 * NEAR_SHIFT_COUNT + 1;
/// Bounds the search on long windows: the most by which a stretch may lengthen one, in samples.
const MAX_LENGTH_CHANGE: f64 = 64.0;
/// The carrier phase, in radians, by which neighbouring stretches differ over the window.
const PHASE_RESOLUTION: f64 = 1.5;
/// Below this correlation, shifts of up to a quarter of the window are searched too.
const MIN_NEAR_CORRELATION: f64 = 0.8;

/// Below this overlap of the magnitudes with the template's, the least stretch that matches is taken.
const MIN_OVERLAP: f64 = 0.7;
/// Stretches that match to this fraction of the best are refined too, up to this many.
const RIVAL_PEAK_FRACTION: f64 = 0.85;
const MAX_RIVAL_COUNT: usize = 5;
/// The strongest pulse has not moved if its misfit without a shift is below this fraction of that with the shift.
const ANCHOR_MISFIT_RATIO: f64 = 0.1;

/// A complex envelope on a template's time axis, from [`Warper::align`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warped {
    /// The envelope, rotated to the template's phase. Where it has no samples, the template stands in.
    pub samples: Vec<Iq>,
    /// The samples that come from the envelope itself.
    pub valid: Range<usize>,
    /// The delay at the first sample, in samples.
    pub shift: f64,
    /// The increase of the delay per sample.
    pub stretch: f64,
}

/// Estimates and removes a shift, a stretch and a phase, by maximising the wideband ambiguity function.
///
/// Each pulse that is well above the noise has the same weight, however strong it is. But if the strongest pulse
/// has not moved, the shift keeps it in position.
#[derive(Clone, Debug)]
pub struct Warper {
    template: Vec<Complex64>,
    /// The template after [`compress`], with its noise suppressed.
    pattern: Vec<Complex64>,
    /// The product of `pattern` with the compressed template.
    self_product: f64,
    /// The template's gain in [`compress`].
    gains: Vec<f64>,
    segments: Vec<Segment>,
    /// The centre of the pattern's power.
    pivot: f64,
    anchor: usize,
    phase_step: f64,
    /// The most by which a stretch lengthens the window, rounded up to whole samples.
    max_tilt: usize,
    /// The spacing of the stretches that are searched, and their number on each side of 0.
    stretch_step: f64,
    step_count: usize,
}

/// A part of the pattern over which no stretch turns the phase much.
#[derive(Clone, Debug)]
struct Segment {
    range: Range<usize>,
    /// Its centre of power, relative to the pivot.
    centre: f64,
    /// The largest lag that the search can give it, either way.
    max_lag: usize,
    /// Its row in [`Correlations`], which starts at `-max_lag` and fills whole vectors.
    row: Range<usize>,
    /// Its phase at the lowest stretch, and the rotation per step of the stretch.
    phasor: Complex64,
    increment: Complex64,
}

impl Segment {
    /// Returns the index in [`Correlations`] of the whole lag that is nearest to the one that `stretch` gives.
    #[inline(always)]
    fn locate(&self, stretch: f64) -> usize {
        // Adding 1.5 * 2^52 leaves the rounded value in the low bits, without the checks of a cast.
        let lag = (stretch * self.centre + 6_755_399_441_055_744.0).to_bits() as i32;
        (self.row.start + self.max_lag).wrapping_add_signed(lag as isize)
    }
}

/// The correlation of each segment with an envelope, by lag.
struct Correlations {
    re: Vec<f64>,
    im: Vec<f64>,
    magnitudes: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Estimate {
    /// The delay at the pivot.
    shift: f64,
    stretch: f64,
    correlation: f64,
}

impl Warper {
    /// Prepares to align envelopes to `template`. `phase_step` is the carrier's phase advance per sample, as from
    /// [`Demodulator::phase_step`](super::Demodulator::phase_step).
    ///
    /// # Errors
    /// When `template` has fewer than 16 samples or one that is not finite, `phase_step` is not from 0.01 to 1e9,
    /// or `max_stretch` is not from 1e-6 to 0.1.
    pub fn new(template: &[Iq], phase_step: f64, max_stretch: f64) -> Result<Self> {
        let length = template.len();
        check_min_count("complex samples", 16, length)?;
        require((0.01..=1e9).contains(&phase_step), "phase_step", phase_step, "from 0.01 to 1e9")?;
        require((1e-6..=0.1).contains(&max_stretch), "max_stretch", max_stretch, "from 1e-6 to 0.1")?;
        let template = to_complex(template, length)?;
        let (compressed, gains) = compress(&template)?;
        let levels = compute_local_power(&compressed, GAIN_HALF_WIDTH)?;
        let pattern = Vec::from_fn(length, |index| compressed[index] * levels[index].sqrt());
        let self_product = inner_product(&pattern, &compressed).re.max(f64::MIN_POSITIVE);
        // A stretch that moves the carrier by more than the bandwidth cannot be seen in the envelope.
        let max_stretch = max_stretch.min(MAX_LENGTH_CHANGE / length as f64).min(1.0 / phase_step);
        let find_centre = |range: Range<usize>| {
            let moment: f64 = range.clone().map(|index| index as f64 * pattern[index].norm_sqr()).sum();
            let power = compute_power(&pattern[range.clone()]);
            if power > 1e-200 { moment / power } else { range.start as f64 }
        };
        let pivot = find_centre(0..length);
        let count = ((phase_step * max_stretch * length as f64 / PHASE_RESOLUTION) as usize).clamp(8, length);
        let max_tilt = (max_stretch * length as f64).ceil() as usize;
        let stretch_step = (PHASE_RESOLUTION / (phase_step * length as f64)).min(max_stretch / 2.0);
        let (step_count, mut row) = ((max_stretch / stretch_step) as usize, 0..0);
        let segments = Vec::from_fn(count, |index| {
            let range = index * length / count..(index + 1) * length / count;
            let centre = find_centre(range.clone()) - pivot;
            let max_lag =
                NEAR_SHIFT_COUNT + 1 + (centre.abs() * max_tilt as f64 / length as f64).ceil() as usize;
            row = row.end..row.end + (2 * max_lag + 1).next_multiple_of(8);
            let angle = phase_step * stretch_step * centre;
            let (phasor, increment) = (Complex64::cis(-angle * step_count as f64), Complex64::cis(angle));
            Segment { range, centre, max_lag, row: row.clone(), phasor, increment }
        });
        let anchor = find_max_index(&template.iter().map(Complex64::norm_sqr).collect::<Vec<_>>());
        Ok(Self {
            template,
            pattern,
            self_product,
            gains,
            segments,
            pivot,
            anchor,
            phase_step,
            max_tilt,
            stretch_step,
            step_count,
        })
    }

    /// The index of the template's strongest sample.
    pub fn anchor(&self) -> usize {
        self.anchor
    }

    /// Returns `envelope` on the template's time axis.
    ///
    /// # Errors
    /// When it has another length than the template, or a sample is not finite.
    pub fn align(&self, envelope: &[Iq]) -> Result<Warped> {
        let envelope = to_complex(envelope, self.template.len())?;
        let (compressed, _) = compress(&envelope)?;
        let mut best = self.search_near(&compressed, 0);
        if best.correlation < MIN_NEAR_CORRELATION {
            let far = self.search_near(&compressed, self.estimate_coarse_shift(&compressed));
            // Any pulse resembles any other, so a distant match must be clearly better.
            if far.correlation > (best.correlation + 0.1).max(0.7) {
                best = far;
            }
        }
        // A peak at the edge of the search may lie beyond it.
        if (best.shift.abs() - NEAR_SHIFT_COUNT as f64).abs() < 1.5 {
            best = self.search_near(&compressed, best.shift.round() as isize);
        }
        // If the strongest pulse has not moved, the others have moved against it and the window itself has not.
        let delay = best.shift + best.stretch * (self.anchor as f64 - self.pivot);
        let compute_misfit = |lag: f64| self.compute_anchor_misfit(&envelope, lag.round() as isize);
        if delay.abs() > 1.0 && compute_misfit(0.0) < ANCHOR_MISFIT_RATIO * compute_misfit(delay) {
            best.shift -= delay;
        }
        let (shift, stretch) = (best.shift - best.stretch * self.pivot, best.stretch);
        let (samples, valid) = self.resample(&envelope, shift, stretch);
        Ok(Warped { samples: to_iq(&samples), valid, shift, stretch })
    }

    /// Returns the squared difference of the magnitudes in the template's strongest pulse, at a delay of `lag`.
    fn compute_anchor_misfit(&self, envelope: &[Complex64], lag: isize) -> f64 {
        let pulse = self.template.iter().enumerate().take(self.anchor + GAIN_HALF_WIDTH + 1);
        let compute_term = |(index, expected): (usize, &Complex64)| {
            let found = envelope.get(index.wrapping_add_signed(lag)).map_or(0.0, |sample| sample.norm());
            (found - expected.norm()).powi(2)
        };
        pulse.skip(self.anchor.saturating_sub(GAIN_HALF_WIDTH)).map(compute_term).sum()
    }

    /// Returns the shift at which the magnitudes correlate best.
    fn estimate_coarse_shift(&self, compressed: &[Complex64]) -> isize {
        let length = compressed.len();
        let centre_magnitudes = |samples: &[Complex64]| {
            let mean = samples.iter().map(|sample| sample.norm()).sum::<f64>() / length as f64;
            samples.iter().map(|sample| sample.norm() - mean).collect::<Vec<_>>()
        };
        let plan = plan_padded_fft(length * 3 / 2);
        let mut workspace = plan.create_workspace();
        let response: Vec<Complex64> =
            workspace.spectrum(0, &centre_magnitudes(&self.pattern)).iter().map(Complex64::conj).collect();
        workspace.filter(length / 4, &centre_magnitudes(compressed), &response);
        find_max_index(&workspace.samples[..=length / 2]) as isize - (length / 4) as isize
    }

    /// Correlates each segment with `compressed`, at its lags around `start_shift`.
    fn correlate(&self, compressed: &[Complex64], start_shift: isize) -> Correlations {
        let padding = NEAR_SHIFT_COUNT + self.max_tilt + 9;
        let (mut re, mut im) =
            (vec![0.0; compressed.len() + 2 * padding], vec![0.0; compressed.len() + 2 * padding]);
        let offset = padding as isize - start_shift;
        let targets = re.iter_mut().zip(&mut im).skip(offset.max(0).cast_unsigned());
        for ((re, im), sample) in targets.zip(compressed.iter().skip(offset.min(0).unsigned_abs())) {
            (*re, *im) = (sample.re, sample.im);
        }
        // The extra vector lets a load start at any lag of the last row.
        let zeros = vec![0.0; self.segments.last().map_or(0, |segment| segment.row.end) + 8];
        let mut table = Correlations { re: zeros.clone(), im: zeros.clone(), magnitudes: zeros };
        dispatch_simd!(simd => for Segment { range, max_lag, row, .. } in &self.segments {
            for index in row.clone().step_by(8) {
                let start = padding + range.start + (index - row.start) - max_lag;
                let windows = re[start..].array_windows::<8>().zip(im[start..].array_windows::<8>());
                let [mut sum_re, mut sum_im] = [f64x8::splat(simd, 0.0); 2];
                for (sample, (re, im)) in self.pattern[range.clone()].iter().zip(windows) {
                    let (re, im) = (f64x8::from_slice(simd, re), f64x8::from_slice(simd, im));
                    sum_re += re * sample.re + im * sample.im;
                    sum_im += im * sample.re - re * sample.im;
                }
                sum_re.store_slice(&mut table.re[index..][..8]);
                sum_im.store_slice(&mut table.im[index..][..8]);
                (sum_re * sum_re + sum_im * sum_im).sqrt().store_slice(&mut table.magnitudes[index..][..8]);
            }
        });
        table
    }

    /// Returns the greatest total of the segments' `magnitudes` along any line, and the index of that line's shift.
    fn find_best_shift(&self, magnitudes: &[f64]) -> (f64, usize) {
        let (mut best_total, mut best_index) = (0.0, NEAR_SHIFT_COUNT);
        for tilt in -(self.max_tilt as isize)..=self.max_tilt as isize {
            let (stretch, mut totals) = (tilt as f64 / self.template.len() as f64, [0.0; SHIFT_COUNT]);
            for segment in &self.segments {
                let row = &magnitudes[segment.locate(stretch) - NEAR_SHIFT_COUNT..][..SHIFT_COUNT];
                totals.iter_mut().zip(row).for_each(|(total, value)| *total += value);
            }
            let index = find_max_index(&totals);
            if totals[index] > best_total {
                (best_total, best_index) = (totals[index], index);
            }
        }
        (best_total, best_index)
    }

    /// Returns the best shift at `stretch`. Interpolating between lags keeps it continuous in the stretch.
    fn refine_shift(&self, table: &Correlations, start_shift: isize, stretch: f64) -> Estimate {
        let [mut totals_re, mut totals_im] = [[0.0; SHIFT_COUNT]; 2];
        for segment in &self.segments {
            let (index, lag) = (segment.locate(stretch), stretch * segment.centre);
            let offset = lag + (segment.row.start + segment.max_lag) as f64 - index as f64;
            let weights =
                [0.5 * offset * (offset - 1.0), 1.0 - offset * offset, 0.5 * offset * (offset + 1.0)];
            let phasor = Complex64::cis(self.phase_step * lag);
            let lags = index - NEAR_SHIFT_COUNT - 1..index + NEAR_SHIFT_COUNT + 2;
            let (re, im) = (&table.re[lags.clone()], &table.im[lags]);
            for shift in 0..SHIFT_COUNT {
                let interpolate = |row: &[f64]| {
                    weights[0] * row[shift] + weights[1] * row[shift + 1] + weights[2] * row[shift + 2]
                };
                let term = Complex64::new(interpolate(re), interpolate(im)) * phasor;
                totals_re[shift] += term.re;
                totals_im[shift] += term.im;
            }
        }
        let by_shift =
            Vec::from_fn(SHIFT_COUNT, |shift| (totals_re[shift].powi(2) + totals_im[shift].powi(2)).sqrt());
        let (shift, peak) = refine_peak(&by_shift, find_max_index(&by_shift));
        let shift = start_shift as f64 + shift - NEAR_SHIFT_COUNT as f64;
        Estimate { shift, stretch, correlation: peak / self.self_product }
    }

    /// Finds the shift from the segments' magnitudes, and then the stretch from their phases.
    fn search_near(&self, compressed: &[Complex64], start_shift: isize) -> Estimate {
        let (table, step_count) = (self.correlate(compressed, start_shift), self.step_count);
        let (best_total, shift_index) = self.find_best_shift(&table.magnitudes);
        let to_stretch = |index: f64| (index - step_count as f64) * self.stretch_step;
        let mut phasors: Vec<Complex64> = self.segments.iter().map(|segment| segment.phasor).collect();
        let coherent = Vec::from_fn(2 * step_count + 1, |step| {
            let (stretch, mut total) = (to_stretch(step as f64), Complex64::ZERO);
            for (segment, phasor) in self.segments.iter().zip(&mut phasors) {
                let index = segment.locate(stretch) + shift_index - NEAR_SHIFT_COUNT;
                total += Complex64::new(table.re[index], table.im[index]) * *phasor;
                *phasor *= segment.increment;
            }
            total.norm_sqr().sqrt()
        });
        let refine =
            |index| self.refine_shift(&table, start_shift, to_stretch(refine_peak(&coherent, index).0));
        // When pulses have vanished, noise would choose the stretch.
        if best_total < MIN_OVERLAP * self.self_product {
            return refine(climb_to_peak(&coherent, step_count));
        }
        // A few distant pulses match almost equally well a whole cycle further on, and only the envelope tells.
        let threshold = RIVAL_PEAK_FRACTION * coherent[find_max_index(&coherent)];
        let mut peaks: Vec<usize> = (0..coherent.len())
            .filter(|&index| coherent[index] >= threshold && climb_to_peak(&coherent, index) == index)
            .collect();
        peaks.sort_by(|&a, &b| coherent[b].total_cmp(&coherent[a]));
        let estimates = peaks.into_iter().take(MAX_RIVAL_COUNT).map(refine);
        // Long pulses leave a tie, which the least stretch wins.
        let rate = |estimate: Estimate| estimate.correlation * (1.0 - estimate.stretch.abs());
        estimates
            .reduce(|best, next| if rate(next) > rate(best) { next } else { best })
            .unwrap_or_else(|| refine(step_count))
    }

    fn resample(&self, envelope: &[Complex64], shift: f64, stretch: f64) -> (Vec<Complex64>, Range<usize>) {
        let length = envelope.len();
        let (mut phasor, increment) = (Complex64::ONE, Complex64::cis(self.phase_step * stretch));
        let mut samples = vec![Complex64::ZERO; length];
        let (mut valid, mut product, mut limited, mut power) =
            (length..0, Complex64::ZERO, Complex64::ZERO, 0.0);
        for (index, sample) in samples.iter_mut().enumerate() {
            let position = shift + index as f64 * (1.0 + stretch);
            if (EDGE_LENGTH as f64 - 0.5..(length - EDGE_LENGTH) as f64 - 0.5).contains(&position) {
                *sample = interpolate(envelope, position) * phasor;
                valid = valid.start.min(index)..index + 1;
                // The template's gain equalises the pulses, and the soft limit keeps a new one from setting the phase.
                let scaled = *sample * self.gains[index];
                let term = self.pattern[index].conj() * scaled;
                (product, limited) = (product + term, limited + term / (1.0 + scaled.norm_sqr()).sqrt());
                power += (self.pattern[index].conj() * self.template[index]).re * self.gains[index];
            }
            phasor *= increment;
        }
        let (rotation, gain) =
            (Complex64::cis(-limited.arg()), product.norm() / power.max(f64::MIN_POSITIVE));
        for (index, sample) in samples.iter_mut().enumerate() {
            *sample = if valid.contains(&index) { *sample * rotation } else { self.template[index] * gain };
        }
        (samples, valid)
    }
}

/// Returns the position and the height of the peak of `values` at `index`, by parabolic interpolation.
fn refine_peak(values: &[f64], index: usize) -> (f64, f64) {
    let neighbours = index.checked_sub(1).and_then(|start| values[start..].first_chunk::<3>());
    let Some(&[before, peak, after]) = neighbours else { return (index as f64, values[index]) };
    let offset = interpolate_peak([before, peak, after]);
    (index as f64 + offset, peak + 0.25 * (after - before) * offset)
}

/// Returns the index of the local maximum that is uphill from `index`.
fn climb_to_peak(values: &[f64], mut index: usize) -> usize {
    while let Some(next) =
        [index + 1, index.wrapping_sub(1)].into_iter().find(|&next| values.get(next) > Some(&values[index]))
    {
        index = next;
    }
    index
}

/// Six-point Lagrange interpolation, at a `position` at least 2 from the start and 3 from the end.
fn interpolate(samples: &[Complex64], position: f64) -> Complex64 {
    let index = position as usize;
    let [a, b, c, d, e, f] = [2.0, 1.0, 0.0, -1.0, -2.0, -3.0].map(|offset| position - index as f64 + offset);
    let (ab, cd, ef) = (a * b, c * d, e * f);
    let weights = [
        b * cd * ef * (-1.0 / 120.0),
        a * cd * ef * (1.0 / 24.0),
        ab * d * ef * (-1.0 / 12.0),
        ab * c * ef * (1.0 / 12.0),
        ab * cd * f * (-1.0 / 24.0),
        ab * cd * e * (1.0 / 120.0),
    ];
    samples[index - 2..index + 4].iter().zip(weights).map(|(sample, weight)| sample * weight).sum()
}

/// Automatic gain control: scales each pulse to about 1, and leaves the noise 15 dB below that. Returns the gains too.
fn compress(samples: &[Complex64]) -> Result<(Vec<Complex64>, Vec<f64>)> {
    let powers = compute_local_power(samples, GAIN_HALF_WIDTH)?;
    let knee =
        30.0 * select_quantile(&powers, 0.1) + 1e-6 * powers[find_max_index(&powers)] + f64::MIN_POSITIVE;
    let gains: Vec<f64> = powers.iter().map(|power| (power + knee).sqrt().recip()).collect();
    Ok((samples.iter().zip(&gains).map(|(sample, gain)| sample * gain).collect(), gains))
}
