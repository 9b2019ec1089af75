//! The local linear trend in continuous time, for readings at uneven times.

use std::f64::consts::TAU;

use fearless_simd::{f64x8, prelude::*};

use crate::error::{require, require_finite, require_length, require_observations};
use crate::numeric::simd::dispatch_simd;
use crate::{Error, Result};

/// A running product of variances is moved into a logarithm once it, or its reciprocal, exceeds this.
const MAX_PRODUCT: f64 = 1e100;
/// The number of filters that run in one vector.
const LANE_COUNT: usize = 8;

/// The three variances of a [`LocalTrend`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TrendNoise {
    /// The variance of a reading's error. It must be positive.
    pub reading: f64,
    /// The variance that the level's random walk gains per unit of time.
    pub level: f64,
    /// The variance that the slope's random walk gains per unit of time. With 0 the slope is constant.
    pub slope: f64,
}

/// A linear trend with random-walk and reading noise, observed at uneven times.
///
/// The state follows `d level = slope dt + dW₁` and `d slope = dW₂`, and each reading is the level plus an
/// independent error. The initial level and slope have a flat prior. A Kalman filter gives the exact posterior of
/// the last state, and the marginal likelihood by which variances or transformations can be compared.
///
/// ```
/// use tsforecast::{LocalTrend, TrendNoise};
///
/// let (times, values) = ([0.0, 1.0, 4.0, 4.5, 9.0], [2.1, 2.4, 4.1, 4.2, 6.5]);
/// let fit = LocalTrend::new(&times, &values).fit(TrendNoise { reading: 0.01, level: 0.001, slope: 0.0 })?;
/// assert!((fit.slope - 0.5).abs() < 0.02);
/// assert!((fit.predict_mean(3.0) - 8.0).abs() < 0.1 && fit.predict_variance(3.0) < 0.04);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct LocalTrend<'a> {
    times: &'a [f64],
    values: &'a [f64],
    reading_factors: Option<&'a [f64]>,
}

/// The posterior of a [`LocalTrend`] at its last reading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct TrendFit {
    /// The variances that were assumed.
    pub noise: TrendNoise,
    /// The mean of the level.
    pub level: f64,
    /// The mean of the slope.
    pub slope: f64,
    /// The variance of the level.
    pub level_variance: f64,
    /// The covariance of the level and the slope.
    pub covariance: f64,
    /// The variance of the slope.
    pub slope_variance: f64,
    /// The sum of the squared standardised innovations. Divided by `degrees_of_freedom`, it estimates a common
    /// factor of the three variances.
    pub residual_squares: f64,
    /// The sum of the logarithms of the innovations' variances, plus that of the squared first interval.
    pub log_determinant: f64,
    /// The number of readings less 2.
    pub degrees_of_freedom: usize,
}

impl<'a> LocalTrend<'a> {
    /// Takes one value per time. The times must increase strictly.
    pub fn new(times: &'a [f64], values: &'a [f64]) -> Self {
        Self { times, values, reading_factors: None }
    }

    /// Sets a positive factor per reading, by which its error variance is multiplied.
    pub fn reading_factors(self, factors: &'a [f64]) -> Self {
        Self { reading_factors: Some(factors), ..self }
    }

    /// Runs the filter with the variances in `noise`.
    ///
    /// # Errors
    /// If there are fewer than 2 readings, the slices differ in length, a number is not finite, the times do not
    /// increase, a variance or factor is out of range, or the result overflows.
    pub fn fit(&self, noise: TrendNoise) -> Result<TrendFit> {
        Ok(self.fit_each(&[noise])?[0])
    }

    /// Runs the filter once per element of `noises`, which is several times faster than calling [`Self::fit`] on each.
    ///
    /// # Errors
    /// As [`Self::fit`].
    pub fn fit_each(&self, noises: &[TrendNoise]) -> Result<Vec<TrendFit>> {
        self.validate(noises)?;
        let mut fits = Vec::with_capacity(noises.len());
        for chunk in noises.chunks(LANE_COUNT) {
            fits.extend(&dispatch_simd!(simd => self.run_filters(simd, chunk))[..chunk.len()]);
        }
        let is_finite =
            |fit: &TrendFit| (fit.log_likelihood() + fit.predict_mean(1.0) + fit.slope_variance).is_finite();
        fits.iter().all(is_finite).ok_or(Error::Overflow { step: self.times.len() - 1 })?;
        Ok(fits)
    }

    /// Runs a Kalman filter per lane, for 1 to 8 `noises`. Spare lanes repeat the last.
    #[inline(always)]
    fn run_filters<S: Simd>(&self, simd: S, noises: &[TrendNoise]) -> [TrendFit; LANE_COUNT] {
        let Self { times, values, reading_factors } = *self;
        let get_factor = |index: usize| reading_factors.map_or(1.0, |factors| factors[index]);
        let noises: [TrendNoise; LANE_COUNT] = std::array::from_fn(|lane| noises[lane.min(noises.len() - 1)]);
        let reading_noise = f64x8::load_array(simd, noises.map(|noise| noise.reading));
        let level_rate = f64x8::load_array(simd, noises.map(|noise| noise.level));
        let slope_rate = f64x8::load_array(simd, noises.map(|noise| noise.slope));

        // The exact posterior after the first two readings.
        let interval = times[1] - times[0];
        let conditional_variance = (reading_noise * get_factor(0) / interval + level_rate) / interval
            + slope_rate * (interval / 3.0);
        let mut level = f64x8::splat(simd, values[1]);
        let mut slope = f64x8::splat(simd, (values[1] - values[0]) / interval);
        let mut level_variance = reading_noise * get_factor(1);
        let mut covariance = level_variance / interval;
        let mut slope_variance = conditional_variance + covariance / interval;
        // Carrying the determinant of the state's covariance keeps `slope_variance` positive when the reading
        // factors span many orders of magnitude, where the textbook update cancels.
        let mut determinant = conditional_variance * level_variance;
        let mut residual_squares = f64x8::splat(simd, 0.0);
        let mut variance_product = f64x8::splat(simd, 1.0);
        let mut log_determinants = [2.0 * interval.ln(); LANE_COUNT];

        for index in 2..times.len() {
            let interval = times[index] - times[index - 1];
            let slope_noise = slope_rate * interval;
            let cross_noise = slope_noise * (0.5 * interval);
            let level_noise = (level_rate + cross_noise * (2.0 / 3.0)) * interval;
            let propagated = covariance + slope_variance * interval;
            level_variance += (covariance + propagated) * interval + level_noise;
            covariance = propagated + cross_noise;
            determinant += level_variance * slope_noise + slope_variance * level_noise
                - cross_noise * (covariance + propagated);

            let reading_variance = reading_noise * get_factor(index);
            let value = f64x8::splat(simd, values[index]);
            let innovation = value - level - slope * interval;
            let innovation_variance = level_variance + reading_variance;
            let precision = f64x8::splat(simd, 1.0) / innovation_variance;
            let reading_fraction = reading_variance * precision;
            level = value - reading_fraction * innovation;
            slope += covariance * precision * innovation;
            slope_variance = determinant * precision + (slope_variance + slope_noise) * reading_fraction;
            level_variance *= reading_fraction;
            covariance *= reading_fraction;
            determinant *= reading_fraction;
            residual_squares += innovation * innovation * precision;
            variance_product *= innovation_variance;
            let is_extreme =
                variance_product.simd_gt(MAX_PRODUCT) | variance_product.simd_lt(MAX_PRODUCT.recip());
            if is_extreme.any_true() || index + 1 == times.len() {
                for (sum, product) in log_determinants.iter_mut().zip(variance_product.to_array()) {
                    *sum += product.ln();
                }
                variance_product = f64x8::splat(simd, 1.0);
            }
        }
        std::array::from_fn(|lane| TrendFit {
            noise: noises[lane],
            level: level[lane],
            slope: slope[lane],
            level_variance: level_variance[lane],
            covariance: covariance[lane],
            slope_variance: slope_variance[lane],
            residual_squares: residual_squares[lane],
            log_determinant: log_determinants[lane],
            degrees_of_freedom: times.len() - 2,
        })
    }

    fn validate(&self, noises: &[TrendNoise]) -> Result<()> {
        require_length("values", self.times.len(), self.values.len())?;
        require_observations(2, self.times.len())?;
        require_finite("times", self.times)?;
        require_finite("values", self.values)?;
        for &[earlier, later] in self.times.array_windows() {
            require(later > earlier, "a time", later, "more than the time before it")?;
        }
        if let Some(factors) = self.reading_factors {
            require_length("reading factors", self.times.len(), factors.len())?;
            for &factor in factors {
                require(factor > 0.0 && factor.is_finite(), "a reading factor", factor, "a positive number")?;
            }
        }
        for &TrendNoise { reading, level, slope } in noises {
            require(
                reading > 0.0 && reading.is_finite(),
                "the reading variance",
                reading,
                "a positive number",
            )?;
            require(level >= 0.0 && level.is_finite(), "the level variance", level, "0 or more")?;
            require(slope >= 0.0 && slope.is_finite(), "the slope variance", slope, "0 or more")?;
        }
        Ok(())
    }
}

impl TrendFit {
    /// Returns the log density of the readings, integrated over a flat prior of unit density on the initial state.
    pub fn log_likelihood(&self) -> f64 {
        -0.5 * (self.degrees_of_freedom as f64 * TAU.ln() + self.log_determinant + self.residual_squares)
    }

    /// Returns the mean of the level at a time `horizon` after the last reading.
    pub fn predict_mean(&self, horizon: f64) -> f64 {
        self.level + self.slope * horizon
    }

    /// Returns the variance of the level at a time `horizon` after the last reading, without reading noise.
    pub fn predict_variance(&self, horizon: f64) -> f64 {
        let quadratic = self.slope_variance + horizon * self.noise.slope / 3.0;
        self.level_variance + horizon * (2.0 * self.covariance + self.noise.level + horizon * quadratic)
    }

    /// Returns the fit that results if all three variances are multiplied by `factor`, which must be positive.
    #[must_use]
    pub fn scale_variances(&self, factor: f64) -> Self {
        let TrendNoise { reading, level, slope } = self.noise;
        Self {
            noise: TrendNoise { reading: factor * reading, level: factor * level, slope: factor * slope },
            level_variance: factor * self.level_variance,
            covariance: factor * self.covariance,
            slope_variance: factor * self.slope_variance,
            residual_squares: self.residual_squares / factor,
            log_determinant: self.log_determinant + self.degrees_of_freedom as f64 * factor.ln(),
            ..*self
        }
    }
}
