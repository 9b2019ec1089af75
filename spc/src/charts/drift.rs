//! A chart for a level that drifts even while in control.

use crate::error::{
    Error, Result, check_in_range, check_length, check_min_count, check_no_infinity, require,
};

/// With fewer samples the level is taken to be constant.
const MIN_SAMPLES_FOR_DRIFT: usize = 8;
/// The random walk's fraction of the variance is searched on `2^-k`, for `k` up to this value, and at 0.
const MAX_HALVINGS: i32 = 16;
/// The lag, in samples, at which the fitted variogram is compared with the empirical one.
const VALIDATION_LAG: usize = 3;

/// The local-level model of a baseline: white noise on a level that is a random walk in real time.
///
/// Use it where a zero wanders, so that fixed limits would eventually signal. A later sample is compared with
/// [`level`](Self::level), and its limit widens with the time elapsed.
///
/// ```
/// let days: Vec<f64> = (0..40).map(f64::from).collect();
/// let offsets: Vec<f64> = days.iter().map(|day| (day / 9.0).sin() + 0.1 * (day * day).sin()).collect();
/// let chart = spc::DriftChart::fit(&days, &offsets)?;
/// assert!(chart.limit(100.0, 3.0) > 3.0 * chart.limit(1.0, 3.0));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DriftChart {
    /// The filtered level at the baseline's last sample.
    pub level: f64,
    /// The variance of that estimate.
    pub level_variance: f64,
    /// The variance of the white noise in one sample.
    pub noise_variance: f64,
    /// The variance that the random walk adds per unit of time.
    pub walk_variance: f64,
    /// The magnitude of the baseline's trend per unit of time, shrunk by its standard error.
    pub trend: f64,
}

impl DriftChart {
    /// Fits the model to `values` at non-decreasing `times`, by the Kalman filter's likelihood. NaN is a gap.
    ///
    /// A short baseline determines the random walk poorly, so its variance is set to the upper end of its
    /// one-standard-error likelihood interval. With fewer than 8 values it is 0.
    ///
    /// # Errors
    /// If the lengths differ, fewer than 2 values remain, they are all equal, `times` decrease, or a number is not
    /// finite or too large to square.
    pub fn fit(times: &[f64], values: &[f64]) -> Result<Self> {
        check_length("times", values.len(), times.len())?;
        check_no_infinity("value", values)?;
        for &[previous, time] in times.array_windows() {
            require(
                previous <= time && (time - previous).is_finite(),
                "time",
                time,
                "finite and non-decreasing",
            )?;
        }
        let pairs = times.iter().copied().zip(values.iter().copied());
        let (times, values): (Vec<f64>, Vec<f64>) = pairs.filter(|(_, value)| !value.is_nan()).unzip();
        check_min_count("values", 2, values.len())?;
        let span = times[times.len() - 1] - times[0];
        let (constant, constant_deviance) = run_kalman_filter(&times, &values, 1.0, 0.0);
        if check_in_range("a sum of squares", constant.noise_variance)? == 0.0 {
            return Err(Error::NoSpread);
        }
        if values.len() < MIN_SAMPLES_FOR_DRIFT || span == 0.0 {
            return Ok(constant);
        }
        let interval = span / (times.len() - 1) as f64;
        // The noise keeps a small fraction, so that two samples at one time may differ.
        let fractions = (0..=MAX_HALVINGS).map(|halvings| 0.5_f64.powi(halvings).min(0.99));
        let fits: Vec<(Self, f64)> = fractions
            .map(|fraction| run_kalman_filter(&times, &values, 1.0 - fraction, fraction / interval))
            .collect();
        let min_deviance = fits.iter().map(|fit| fit.1).fold(constant_deviance, f64::min);
        let index = fits.iter().position(|fit| fit.1 <= min_deviance + 1.0);
        let mut chart = index.map_or(constant, |index| fits[index].0);
        if index == Some(0) {
            // A smooth wander grows faster than a random walk over the first few lags.
            let steps = VALIDATION_LAG..values.len();
            let squares: f64 =
                steps.clone().map(|end| (values[end] - values[end - VALIDATION_LAG]).powi(2)).sum();
            let elapsed: f64 = steps.map(|end| times[end] - times[end - VALIDATION_LAG]).sum();
            chart.walk_variance = chart.walk_variance.max(squares / elapsed);
        }
        let line = crate::CrossMoments::of(&times, &values)?;
        let slope_variance = chart.noise_variance / line.xx + 1.2 * chart.walk_variance / span;
        chart.trend = (line.slope().powi(2) - slope_variance).max(0.0).sqrt();
        Ok(chart)
    }

    /// The variance of a sample about [`level`](Self::level), at time `elapsed` after the baseline.
    pub fn prediction_variance(&self, elapsed: f64) -> f64 {
        self.level_variance + self.noise_variance + self.walk_variance * elapsed
    }

    /// The variance of the difference between two means of `sample_count` samples each, `elapsed` apart.
    pub fn difference_variance(&self, elapsed: f64, sample_count: usize) -> f64 {
        2.0 * self.noise_variance / sample_count as f64 + self.walk_variance * elapsed
    }

    /// The distance from [`level`](Self::level) to the control limits at `sigmas`, at time `elapsed` after the baseline.
    pub fn limit(&self, elapsed: f64, sigmas: f64) -> f64 {
        sigmas * self.prediction_variance(elapsed).sqrt() + self.trend * elapsed
    }

    /// Returns the chart with every variance multiplied by `factor`.
    #[must_use]
    pub fn scale_variances(self, factor: f64) -> Self {
        Self {
            level_variance: factor * self.level_variance,
            noise_variance: factor * self.noise_variance,
            walk_variance: factor * self.walk_variance,
            ..self
        }
    }
}

/// Returns the chart whose variances are proportional to `noise_variance` and `walk_variance`, with the scale that
/// maximises the diffuse likelihood, and its deviance.
fn run_kalman_filter(
    times: &[f64],
    values: &[f64],
    noise_variance: f64,
    walk_variance: f64,
) -> (DriftChart, f64) {
    let (mut level, mut level_variance) = (values[0], noise_variance);
    let (mut squares, mut log_determinant) = (0.0, 0.0);
    for (&[previous, time], value) in times.array_windows().zip(&values[1..]) {
        let prior_variance = level_variance + walk_variance * (time - previous);
        let (innovation, variance) = (value - level, prior_variance + noise_variance);
        squares += innovation * innovation / variance;
        log_determinant += variance.ln();
        level += prior_variance / variance * innovation;
        level_variance = prior_variance * noise_variance / variance;
    }
    let freedom = (values.len() - 1) as f64;
    let chart = DriftChart { level, level_variance, noise_variance, walk_variance, trend: 0.0 };
    (chart.scale_variances(squares / freedom), freedom * squares.ln() + log_determinant)
}
