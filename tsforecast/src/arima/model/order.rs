use std::fmt;
use std::ops::Range;

use crate::error::{Result, require, require_at_most};
use crate::numeric::lag_polynomial::{all_roots_exceed, convert_from_partials};
use crate::numeric::simd::resize_buffer;

/// The maximum number of AR and MA coefficients. The cost of a Newton step is quadratic in it.
pub(crate) const MAX_COEFFICIENTS: usize = 64;
/// The maximum lag: three years of daily data. The filter's memory is quadratic in it.
const MAX_LAG: usize = 1100;
const MAX_DIFFERENCES: usize = 5;
/// R's `auto.arima` rejects a model with a root of smaller modulus.
const ROOT_MARGIN: f64 = 1.01;

/// The order of a seasonal ARIMA model, written `(p,d,q)(P,D,Q)[period]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Order {
    /// Autoregressive terms.
    pub p: usize,
    /// Differences.
    pub d: usize,
    /// Moving-average terms.
    pub q: usize,
    /// Seasonal autoregressive terms.
    pub seasonal_p: usize,
    /// Seasonal differences.
    pub seasonal_d: usize,
    /// Seasonal moving-average terms.
    pub seasonal_q: usize,
    /// Observations in one season; 1 if there is none.
    pub period: usize,
}

impl Order {
    pub(crate) const WHITE_NOISE: Self =
        Self { p: 0, d: 0, q: 0, seasonal_p: 0, seasonal_d: 0, seasonal_q: 0, period: 1 };

    pub(crate) fn validate(self) -> Result<()> {
        require(
            self.period > 1 || (self.period == 1 && !self.is_seasonal()),
            "period",
            self.period as f64,
            "at least 2 for a seasonal model, and 1 for no season",
        )?;
        let term_count =
            [self.p, self.q, self.seasonal_p, self.seasonal_q].into_iter().fold(0, usize::saturating_add);
        require_at_most("the number of AR and MA terms", MAX_COEFFICIENTS, term_count)?;
        require_at_most(
            "the number of differences",
            MAX_DIFFERENCES,
            self.d.saturating_add(self.seasonal_d),
        )?;
        let lag = |non_seasonal: usize, seasonal: usize| {
            seasonal.saturating_mul(self.period).saturating_add(non_seasonal)
        };
        let max_lag =
            lag(self.p + self.d, self.seasonal_p + self.seasonal_d).max(lag(self.q, self.seasonal_q));
        require_at_most("the longest lag", MAX_LAG, max_lag)
    }

    fn is_seasonal(self) -> bool {
        self.seasonal_p > 0 || self.seasonal_d > 0 || self.seasonal_q > 0
    }

    /// The number of AR and MA coefficients, seasonal ones included.
    #[inline]
    pub fn terms(self) -> usize {
        self.p + self.q + self.seasonal_p + self.seasonal_q
    }

    pub(crate) fn difference_count(self) -> usize {
        self.d + self.seasonal_d
    }

    /// Returns the degree of the product of the non-seasonal and seasonal AR polynomials.
    #[inline]
    pub(crate) fn ar_lags(self) -> usize {
        self.p + self.seasonal_p * self.period
    }

    #[inline]
    pub(crate) fn ma_lags(self) -> usize {
        self.q + self.seasonal_q * self.period
    }

    /// Sets `indices` to the ascending indices of the terms of that product, where index 0 is lag 1.
    pub(crate) fn list_ar_indices(self, indices: &mut Vec<usize>) {
        indices.clear();
        for season in 0..self.seasonal_p + 1 {
            // The terms of two seasons overlap if `p` reaches the period.
            let first =
                indices.last().map_or(0, |last| last + 1).max((season * self.period).saturating_sub(1));
            indices.extend(first..season * self.period + self.p);
        }
    }

    /// Returns the index ranges of the AR, MA, seasonal AR and seasonal MA parts in the optimiser's parameter
    /// vector. That vector holds the AR parts as partial autocorrelations, which makes stationarity a box
    /// constraint.
    #[inline]
    pub(crate) fn parameter_ranges(self) -> [Range<usize>; 4] {
        let (seasonal, end) = (self.p + self.q, self.terms());
        let last = end - self.seasonal_q;
        [0..self.p, self.p..seasonal, seasonal..last, last..end]
    }

    #[inline]
    pub(crate) fn is_partial(self, index: usize) -> bool {
        let [ar, _, seasonal_ar, _] = self.parameter_ranges();
        ar.contains(&index) || seasonal_ar.contains(&index)
    }

    /// Converts the optimiser's `parameters` to AR and MA coefficients.
    pub(crate) fn coefficients(self, parameters: &[f64]) -> Vec<f64> {
        let [ar, _, seasonal_ar, _] = self.parameter_ranges();
        let mut coefficients = parameters.to_vec();
        convert_from_partials(&mut coefficients[ar]);
        convert_from_partials(&mut coefficients[seasonal_ar]);
        coefficients
    }

    pub(crate) fn has_root_near_unit_circle(self, coefficients: &[f64]) -> bool {
        let seasonal_margin = ROOT_MARGIN.powf(self.period as f64);
        let signs_and_margins =
            [(1.0, ROOT_MARGIN), (-1.0, ROOT_MARGIN), (1.0, seasonal_margin), (-1.0, seasonal_margin)];
        self.parameter_ranges()
            .into_iter()
            .zip(signs_and_margins)
            .any(|(part, (sign, margin))| !all_roots_exceed(&coefficients[part], sign, margin))
    }

    /// Returns the lag polynomial of all non-seasonal and seasonal differences.
    pub(crate) fn differencing(self) -> Vec<f64> {
        let mut polynomial = Vec::with_capacity(self.d + self.seasonal_d * self.period);
        for difference in 0..self.difference_count() {
            // Multiplies by `1 - B^lag`, from the highest degree down.
            let lag = if difference < self.d { 1 } else { self.period };
            let degree = polynomial.len();
            resize_buffer(&mut polynomial, degree + lag, 0.0);
            for index in (0..degree).rev() {
                polynomial[index + lag] -= polynomial[index];
            }
            polynomial[lag - 1] += 1.0;
        }
        polynomial
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{},{})", self.p, self.d, self.q)?;
        if self.is_seasonal() {
            write!(f, "({},{},{})[{}]", self.seasonal_p, self.seasonal_d, self.seasonal_q, self.period)?;
        }
        Ok(())
    }
}
