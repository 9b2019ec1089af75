//! The limits on a synchronised record, cell by cell. `docs/ultrasonic.md` gives the formulas.

use std::f64::consts::LN_2;

use spc::Distribution;
use stsa::signal::Iq;

use super::chart::Chart;
use super::environment::Extent;
use super::residual::{Fit, ResidualModel, Scales};
use crate::stored_keys::store_keys;
use crate::ultrasonic::error::Result;
use crate::ultrasonic::features::Echoes;
use crate::ultrasonic::numeric::*;
use crate::ultrasonic::parameters::*;

/// The power of a filtered echo over one window, relative to the square of its peak before the filter.
const ECHO_POWER_GAIN: f64 = 0.35;
/// The cells that an echo covers, for the sum of their leverages.
const ECHO_CELL_COUNT: f64 = 5.0;

/// What one channel remembers of its previous records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChannelMemory {
    residual: Vec<Iq>,
    noise_power: f64,
    /// The previous record's stretch beyond the baseline, and the largest that two in a row have had since a record
    /// last matched the baseline.
    stretch: f64,
    held_stretch: f64,
}
store_keys!(ChannelMemory => residual, noise_power, stretch, held_stretch);

/// One record's statistics over their limits. Ratios of power are named so; the others are of amplitude.
pub struct EchoRatios {
    /// Against the limit for this channel alone, and against that for the geometric mean of the channels.
    pub single_power: Vec<f64>,
    pub joint_power: Vec<f64>,
    pub decorrelation_power: f64,
    /// Negative where an echo is weaker.
    pub gain: Vec<f64>,
    pub envelope: Vec<f64>,
    /// The residual relative to the strongest echo.
    pub raw_residual: Vec<f64>,
    pub widening: f64,
    /// In the channel's unit.
    pub detectable_echo: f64,
    pub detectable_loss_db: f64,
}

pub struct EchoLimits {
    pub scales: Scales,
    pub model: ResidualModel,
    /// The held-out residual power.
    variances: Vec<f64>,
    /// That power plus the drift of the echo there, its median along the trace, and the variances' lower quantile.
    healthy_powers: Vec<f64>,
    typical_power: f64,
    typical_variance: f64,
    /// The part of the variance that persists from record to record: its excess over twice the noise.
    drift_powers: Vec<f64>,
    /// The limit on the residual power under the baseline's own conditions.
    baseline_limits: Vec<f64>,
    /// The fraction of a change's power that the fit leaves behind.
    compensation_error: f64,
    /// The baseline's noise, from successive differences.
    difference_power: f64,
    /// The fraction of an echo's power that stays in the residual.
    retentions: Vec<f64>,
    /// The log amplitude's chart, and its slope against the stretch.
    gain_charts: Vec<(Chart, f64)>,
    /// The power that is added before the logarithm, so that weak echoes and noise do not count.
    gain_floors: Vec<f64>,
    /// The limit on each log amplitude under the baseline's own conditions.
    gain_margins: Vec<f64>,
    /// The cell of the strongest arrival, in which a uniform loss is detected first.
    strongest_cell: usize,
    /// The wideband envelope's mean and limit.
    envelope_bounds: Vec<(f64, f64)>,
    /// The quantile of the F distribution for noise power.
    noise_factor: f64,
}

impl ChannelMemory {
    /// Returns the power of the noise. A step changes one successive difference, and noise changes both.
    fn estimate_noise(&mut self, residual: &[Iq], weights: &[f64]) -> f64 {
        let compute_power = |cell: usize| {
            compute_squared_distance(residual[cell], self.residual[cell]) / weights[cell].powi(2)
        };
        // The median of an exponential distribution is ln 2 times its mean.
        let noise_power =
            estimate_quantile(residual.len().min(self.residual.len()), 0.5, compute_power) / (2.0 * LN_2);
        residual.clone_into(&mut self.residual);
        noise_power.min(std::mem::replace(&mut self.noise_power, noise_power))
    }
}

/// Returns the error of the compensation at `stretch` beyond the baseline, as a fraction of the local envelope.
fn compute_extrapolation_error(stretch: f64) -> f64 {
    ERROR_PER_STRETCH * stretch * (stretch / LINEAR_STRETCH).max(1.0)
}

/// Returns the ratio of the residual's power to the fitted change's, in the quarter of `fits` that changed most.
fn estimate_compensation_error(fits: &[Fit]) -> f64 {
    let min_power = compute_quantile(fits.iter().map(|fit| fit.explained_power), 0.75);
    let ratios = fits.iter().filter(|fit| fit.explained_power > min_power).map(|fit| {
        compute_quantile(fit.residual_powers.iter().copied(), DECORRELATION_QUANTILE) / fit.explained_power
    });
    compute_quantile(ratios, 0.5).clamp(MIN_COMPENSATION_ERROR, MAX_COMPENSATION_ERROR)
}

impl EchoLimits {
    /// Returns the limits, and each record's held-out fit. `gain_drift` is in nepers, and `rate` is the false-alarm
    /// rate of each kind of statistic.
    pub fn fit(records: &[&Echoes], stretch: Extent, gain_drift: f64, rate: f64) -> Result<(Self, Vec<Fit>)> {
        let scales = Scales::fit(records)?;
        let fits = ResidualModel::hold_out(records, &scales)?;
        let model = ResidualModel::fit(records, &scales)?;
        let (cell_count, count) = (scales.weights.len(), records.len().max(MIN_BASELINE));
        let cell_rate = rate / cell_count as f64;
        let student_factor = spc::prediction_factor(count, cell_rate * ECHO_CELL_COUNT)?;

        let levels: Vec<f64> =
            fits.iter().map(|fit| compute_mean(fit.residual_powers.iter().copied())).collect();
        let max_level = RESIDUAL_WINSORISING_RATIO * compute_quantile(levels.iter().copied(), 0.5);
        let mut variances = Vec::from_fn(cell_count, |cell| {
            let powers = fits
                .iter()
                .zip(&levels)
                .map(|(fit, level)| fit.residual_powers[cell] * (max_level / level).min(1.0));
            compute_mean(powers)
        });
        // A few records underestimate the variance in some cells, so none is below the noise that all cells share.
        let quartile =
            estimate_quantile(cell_count, 0.25, |cell| variances[cell] / scales.weights[cell].powi(2));
        let floor = (NOISE_QUARTILE_RATIO * quartile).max(0.1 * scales.noise_power);
        variances
            .iter_mut()
            .zip(&scales.weights)
            .for_each(|(variance, weight)| *variance = variance.max(floor * weight * weight));

        let gain_floor =
            (MIN_TRACKED_ECHO * scales.strongest_echo).powi(2) + MIN_ECHO_POWER * scales.noise_power;
        // On the flank of a strong pulse, a small error of alignment would pass for a change of gain.
        let gain_floors: Vec<f64> = (compute_running_max(&scales.envelope, PULSE_HALF_WIDTH).iter())
            .map(|amplitude| gain_floor.max((MIN_TRACKED_ECHO * amplitude).powi(2)))
            .collect();
        let deviations = records
            .iter()
            .map(|record| (record.stretch - stretch.centre).clamp(-stretch.half_width, stretch.half_width));
        let stretch_variance =
            compute_mean(deviations.clone().map(|value| value * value)) + STRETCH_PER_KELVIN[0].powi(2);
        let gain_charts = Vec::from_fn(cell_count, |cell| {
            let mut values: Vec<f64> =
                fits.iter().map(|fit| 0.5 * (fit.signal_powers[cell] + gain_floors[cell]).ln()).collect();
            let chart = Chart::fit(&mut values);
            let covariance = compute_mean(
                values.iter().zip(deviations.clone()).map(|(value, x)| (value - chart.centre) * x),
            );
            (chart, covariance.abs() / stretch_variance)
        });

        let charts = Vec::from_fn(cell_count, |cell| {
            Chart::fit(&mut records.iter().map(|record| record.wideband_envelope[cell]).collect::<Vec<_>>())
        });
        let maxima = compute_running_max(
            &charts.iter().map(|chart| chart.centre).collect::<Vec<_>>(),
            2 * PULSE_HALF_WIDTH,
        );
        let envelope_bounds = charts.iter().zip(maxima).map(|(chart, max)| {
            let drift = ENVELOPE_DRIFT[0] * max + ENVELOPE_DRIFT[1] * scales.strongest_echo;
            (chart.centre, drift + student_factor * chart.std_dev)
        });

        let differences = Vec::from_fn(cell_count, |cell| {
            let pairs = fits
                .array_windows()
                .map(|[a, b]| 0.5 * compute_squared_distance(a.residual[cell], b.residual[cell]));
            compute_quantile(pairs, 0.5) / LN_2
        });
        let noise_powers = smooth_powers(differences, PULSE_HALF_WIDTH)?;
        let drift_powers =
            Vec::from_fn(cell_count, |cell| (variances[cell] - 2.0 * noise_powers[cell]).max(0.0));

        let mut memory = ChannelMemory::default();
        let leverages = model.subspace.compute_leverage();
        let healthy_powers = Vec::from_fn(cell_count, |cell| {
            variances[cell] + (ECHO_DRIFT * scales.envelope[cell] * scales.weights[cell]).powi(2)
        });
        let mut limits = Self {
            typical_power: compute_quantile(healthy_powers.iter().copied(), 0.5),
            typical_variance: compute_quantile(variances.iter().copied(), DECORRELATION_QUANTILE),
            healthy_powers,
            variances,
            drift_powers,
            compensation_error: estimate_compensation_error(&fits),
            baseline_limits: Vec::new(),
            difference_power: compute_quantile(
                fits.iter().map(|fit| memory.estimate_noise(&fit.residual, &scales.weights)),
                0.5,
            ),
            retentions: smooth_powers(leverages, PULSE_HALF_WIDTH)?
                .iter()
                .map(|mean| (1.0 - ECHO_CELL_COUNT * mean).max(0.1))
                .collect(),
            gain_margins: gain_charts
                .iter()
                .map(|(chart, _)| gain_drift.hypot(student_factor * chart.std_dev))
                .collect(),
            strongest_cell: find_max_index(
                &gain_charts.iter().map(|(chart, _)| chart.centre).collect::<Vec<_>>(),
            ),
            gain_charts,
            gain_floors,
            envelope_bounds: envelope_bounds.collect(),
            noise_factor: Distribution::F(WINDOW_FREEDOM, WINDOW_FREEDOM * count as f64)
                .upper_quantile(cell_rate)?,
            scales,
            model,
        };
        let explained_power = compute_quantile(fits.iter().map(|fit| fit.explained_power), 0.9);
        let coherent_powers = limits.compute_coherent_powers(0.0, explained_power, 0.0);
        limits.baseline_limits =
            limits.combine(&coherent_powers, limits.noise_factor, COHERENT_PEAK_RATIO).collect();
        Ok((limits, fits))
    }

    /// Returns the typical power of the model's own error. `excess` is the record's background residual power over
    /// a healthy one, less 1, as in a constant false-alarm rate detector.
    fn compute_coherent_powers(&self, excess: f64, explained_power: f64, stretch: f64) -> Vec<f64> {
        let Scales { weights, envelope, strongest_echo, .. } = &self.scales;
        let relative_power = ECHO_DRIFT.powi(2) + compute_extrapolation_error(stretch).powi(2);
        let spurious_power = (SPURIOUS_ECHO_RATIO * strongest_echo).powi(2)
            * (explained_power.min(MAX_SPURIOUS_CHANGE) * excess.clamp(MIN_SPURIOUS_FRACTION, 1.0)
                + ECHO_DRIFT.powi(2));
        Vec::from_fn(weights.len(), |cell| {
            excess * self.healthy_powers[cell]
                + BASELINE_DRIFT_WEIGHT * self.drift_powers[cell]
                + (relative_power * envelope[cell].powi(2) + spurious_power) * weights[cell].powi(2)
        })
    }

    fn combine(
        &self,
        coherent_powers: &[f64],
        noise_factor: f64,
        peak_ratio: f64,
    ) -> impl Iterator<Item = f64> {
        self.variances
            .iter()
            .zip(coherent_powers)
            .map(move |(variance, power)| noise_factor * variance + peak_ratio * power)
    }

    /// Returns the power of `fit`'s residual along most of the trace, over its limit at `stretch` beyond the baseline.
    fn compute_decorrelation(&self, fit: &Fit, stretch: f64) -> f64 {
        let nonlinearity = (stretch / LINEAR_STRETCH).min(1.0).powi(4);
        let drift = DECORRELATION_DRIFT.powi(2)
            + (self.compensation_error + NONLINEAR_COMPENSATION_ERROR * nonlinearity) * fit.explained_power
            + compute_extrapolation_error(stretch).powi(2);
        let noise_power = self.difference_power + 1.5 * fit.added_noise;
        estimate_quantile(self.variances.len(), DECORRELATION_QUANTILE, |cell| {
            let variance = self.typical_variance.max(noise_power * self.scales.weights[cell].powi(2));
            fit.residual_powers[cell] / (1.5 * variance + drift)
        })
    }

    /// Sets `fit`'s added noise, and raises `stretch` to the one to allow for. Far outside the baseline the alignment
    /// can lock on to another wave mode and understate it, so an excursion lasts until a record matches the baseline.
    pub fn track(&self, fit: &mut Fit, stretch: &mut f64, memory: &mut ChannelMemory) {
        fit.added_noise =
            (memory.estimate_noise(&fit.residual, &self.scales.weights) - self.difference_power).max(0.0);
        let confirmed = stretch.min(std::mem::replace(&mut memory.stretch, *stretch));
        if confirmed >= memory.held_stretch
            || DECORRELATION_MARGIN * self.compute_decorrelation(fit, 0.0) < 1.0
        {
            memory.held_stretch = confirmed;
        }
        *stretch = stretch.max(memory.held_stretch);
    }

    /// Compares one record with the limits, as one of `channel_count` synchronised channels.
    pub fn evaluate(&self, fit: &Fit, stretch: f64, channel_count: usize) -> EchoRatios {
        let Scales { weights, envelope, strongest_echo, .. } = &self.scales;
        let (powers, cell_count, strongest) = (&fit.residual_powers, weights.len(), self.strongest_cell);
        let background = estimate_quantile(cell_count, BACKGROUND_QUANTILE, |cell| {
            powers[cell] / self.healthy_powers[cell]
        });
        let excess = (background - 1.0).max(0.0);
        let coherent_powers = self.compute_coherent_powers(excess, fit.explained_power, stretch);
        // By Stouffer's method, the margin of a mean of log ratios shrinks with the root of their number.
        let root = (channel_count as f64).sqrt();
        let limits: Vec<f64> =
            self.combine(&coherent_powers, self.noise_factor, COHERENT_PEAK_RATIO * root).collect();
        let [noise_factor, peak_ratio] =
            [self.noise_factor, COHERENT_PEAK_RATIO].map(|margin| margin.powf(root.recip()));
        let joint_limits = self.combine(&coherent_powers, noise_factor, peak_ratio);

        let gain_error = 2.0 * (excess * self.typical_power).sqrt() + (stretch / GAIN_STRETCH_SCALE).powi(2);
        let compute_gain_limit = |cell: usize| {
            self.gain_margins[cell] + GAIN_SLOPE_MARGIN * self.gain_charts[cell].1 * stretch + gain_error
        };
        let compute_gain = |cell: usize| {
            let log_amplitude = 0.5 * (fit.signal_powers[cell] + self.gain_floors[cell]).ln();
            (log_amplitude - self.gain_charts[cell].0.centre) / compute_gain_limit(cell)
        };
        let chart = self.gain_charts[strongest].0;
        let [healthy_power, limit_power] = [0.0, compute_gain_limit(strongest) + 2.0 * chart.std_dev]
            .map(|loss| (2.0 * (chart.centre - loss)).exp() - self.gain_floors[strongest]);

        let compute_power_widening = |cell: usize| {
            (self.noise_factor * self.variances[cell] + COHERENT_PEAK_RATIO * coherent_powers[cell])
                / self.baseline_limits[cell]
        };
        let widening = estimate_quantile(cell_count, 0.5, compute_power_widening)
            .max(compute_power_widening(strongest))
            .max(1.0)
            .sqrt();
        let compute_change = |cell: usize| (fit.wideband_envelope[cell] - self.envelope_bounds[cell].0).abs();
        let (factor, background_change) =
            (widening.sqrt(), estimate_quantile(cell_count, 0.5, compute_change));
        EchoRatios {
            single_power: powers.iter().zip(&limits).map(|(power, limit)| power / limit).collect(),
            joint_power: powers.iter().zip(joint_limits).map(|(power, limit)| power / limit).collect(),
            decorrelation_power: self.compute_decorrelation(fit, stretch),
            gain: Vec::from_fn(cell_count, compute_gain),
            envelope: Vec::from_fn(cell_count, |cell| {
                compute_change(cell) / (factor * self.envelope_bounds[cell].1 + 3.0 * background_change)
            }),
            raw_residual: Vec::from_fn(cell_count, |cell| {
                (powers[cell] / (strongest_echo.powi(2) + (3.0 * envelope[cell]).powi(2))).sqrt()
                    / weights[cell]
            }),
            widening,
            detectable_echo: self.compute_detectable_echo(fit, &limits),
            detectable_loss_db: -0.5
                * (limit_power / healthy_power.max(f64::MIN_POSITIVE)).clamp(1e-6, 1.0).ln()
                / DECIBEL,
        }
    }

    /// Returns the peak of an echo that passes `limits` at most positions outside the dead zone.
    fn compute_detectable_echo(&self, fit: &Fit, limits: &[f64]) -> f64 {
        let Scales { weights, dead_zone, .. } = &self.scales;
        let masked = dead_zone.clone().unwrap_or(0..0);
        // The cells at the ends are not monitored, and count among the positions where an echo is missed.
        let cells: Vec<usize> = fit.monitored.clone().filter(|cell| !masked.contains(cell)).collect();
        let coverage = SENSITIVITY_COVERAGE * (limits.len() - masked.len()) as f64 / cells.len() as f64;
        estimate_quantile(cells.len(), coverage.min(1.0), |index| {
            let cell = cells[index];
            let amplitude = limits[cell].max(self.baseline_limits[cell]).sqrt() + self.variances[cell].sqrt();
            amplitude / (weights[cell] * (self.retentions[cell] * ECHO_POWER_GAIN).sqrt())
        })
        .max(f64::MIN_POSITIVE)
    }
}
