//! Selects the number of differences, with the tests of R's `auto.arima`.

use crate::arima::auto::options::AutoArima;
use crate::arima::likelihood::design_matrix::DesignMatrix;
use crate::arima::likelihood::regression::Regression;
use crate::arima::model::normalisation::Normalisation;
use crate::arima::model::observations::Observations;
use crate::arima::model::order::Order;
use crate::diagnostics::kpss::Kpss;
use crate::diagnostics::result::Outcome;
use crate::error::{Error, Result, require, require_no_infinity, require_observations};
use crate::numeric::lag_polynomial::apply_lag_polynomial;
use crate::numeric::scale::{ROUNDING_ERROR, count_observed, extract_column, is_constant, normalise_series};
use crate::sample::{Sample, to_f64};

/// The seasonal strength above which a series is seasonally differenced.
const SEASONAL_STRENGTH_THRESHOLD: f64 = 0.64;
const ALPHA: f64 = 0.05;

/// Returns the number of differences, at most `max_d`, after which a KPSS test at the 5% level does not
/// reject stationarity of `y`, as R's `ndiffs` does. NaN is a gap. A constant series needs none.
///
/// # Errors
/// If a value is infinite.
pub fn differences_needed<T: Sample>(y: &[T], max_d: usize) -> Result<usize> {
    count_series_differences(&to_f64(y), max_d)
}

fn count_series_differences(y: &[f64], max_d: usize) -> Result<usize> {
    require_no_infinity("series", y)?;
    Ok(count_differences(normalise_series(y, true), ROUNDING_ERROR, max_d))
}

fn count_differences(mut values: Vec<f64>, mut rounding_error: f64, max_d: usize) -> usize {
    for d in 0..max_d {
        let observed: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let kpss = Kpss::new().lags((3.0 * (observed.len() as f64).sqrt() / 13.0) as usize);
        let is_rejected = !is_constant(&observed, rounding_error)
            && matches!(kpss.test(&observed), Ok(Outcome::Tested(test)) if test.p_value < ALPHA);
        if !is_rejected {
            return d;
        }
        values = apply_lag_polynomial(&values, 1, &[1.0]);
        rounding_error *= 2.0;
    }
    max_d
}

/// Returns the fraction of the detrended series' variance that the seasonal component explains, from 0 to 1,
/// by an STL decomposition (Wang, Smith and Hyndman, 2006). NaN is a gap.
///
/// # Errors
/// If a value is infinite, `period` is below 2, or there are no more than two periods of observations.
pub fn seasonal_strength<T: Sample>(y: &[T], period: usize) -> Result<f64> {
    compute_seasonal_strength(&to_f64(y), period)
}

fn compute_seasonal_strength(y: &[f64], period: usize) -> Result<f64> {
    require(period >= 2, "period", period as f64, "at least 2")?;
    require_no_infinity("series", y)?;
    let observed_count = count_observed(y);
    require_observations(period.saturating_mul(2).saturating_add(1), observed_count)?;
    let values = normalise_series(y, true);
    let mut filled = interpolate_gaps(&values);
    // Linear interpolation omits the seasonal component, so each decomposition imputes the gaps for the next.
    let mut imputation_rounds = if observed_count < y.len() { 4 } else { 0 };
    let components = loop {
        let components = (stlrs::params().seasonal_length(11).fit(&filled, period)).map_err(|_| {
            Error::Undefined { quantity: "seasonal strength", reason: "the STL decomposition failed" }
        })?;
        if imputation_rounds == 0 {
            break components;
        }
        imputation_rounds -= 1;
        for time in (0..y.len()).filter(|&time| y[time].is_nan()) {
            filled[time] -= components.remainder()[time];
        }
    };
    let variance = |value_at: &dyn Fn(usize) -> f64| {
        let observed = || (0..y.len()).filter(|&time| !y[time].is_nan()).map(value_at);
        let mean = observed().sum::<f64>() / observed_count as f64;
        observed().map(|value| (value - mean).powi(2)).sum::<f64>() / observed_count as f64
    };
    let (remainder, seasonal) = (components.remainder(), components.seasonal());
    let detrended = variance(&|time| remainder[time] + seasonal[time]);
    let is_constant_after_detrending = detrended.sqrt() <= 8.0 * ROUNDING_ERROR;
    Ok(if is_constant_after_detrending {
        0.0
    } else {
        (1.0 - variance(&|time| remainder[time]) / detrended).clamp(0.0, 1.0)
    })
}

/// Returns `values` with interior gaps interpolated linearly, and outer gaps set to the nearest observation.
fn interpolate_gaps(values: &[f64]) -> Vec<f64> {
    let mut filled = values.to_vec();
    let mut previous = None;
    for (time, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        match previous {
            None => filled[..time].fill(value),
            Some(from) => {
                let slope = (value - values[from]) / (time - from) as f64;
                (from + 1..time).for_each(|gap| filled[gap] = values[from] + slope * (gap - from) as f64);
            }
        }
        previous = Some(time);
    }
    if let Some(last) = previous {
        filled[last..].fill(values[last]);
    }
    filled
}

/// Returns the order that has the selected differences and no AR or MA term.
pub(crate) fn select_differences(options: &AutoArima, observations: &Observations) -> Result<Order> {
    let mut order = Order { period: options.period, ..Order::WHITE_NOISE };
    let values = if observations.regressor_count == 0 {
        normalise_series(&observations.y, true)
    } else {
        let normalisation = Normalisation::new(observations, order, true);
        let DesignMatrix { rows, width, .. } =
            Regression::new(observations, normalisation, Vec::new())?.design;
        extract_column(&rows, width, width - 1)
    };
    // A difference is unusable if the gaps leave it undetermined or if it makes a regressor collinear.
    let is_usable = |order: Order| {
        order.validate().is_ok()
            && (observations.regressor_count == 0 && count_observed(&observations.y) == observations.y.len()
                || Regression::new(
                    observations,
                    Normalisation::new(observations, order, false),
                    order.differencing(),
                )
                .is_ok())
    };
    order.seasonal_d = options.seasonal_d.unwrap_or_else(|| {
        let is_strong = seasonal_strength(&values, order.period)
            .is_ok_and(|strength| strength > SEASONAL_STRENGTH_THRESHOLD);
        usize::from(is_strong && is_usable(Order { seasonal_d: 1, d: options.d.unwrap_or(0), ..order }))
    });
    order.d = options.d.unwrap_or_else(|| {
        let required_d = count_differences(
            apply_lag_polynomial(&values, 1, &order.differencing()),
            2.0 * ROUNDING_ERROR,
            options.max_d,
        );
        (1..=required_d).rfind(|&d| is_usable(Order { d, ..order })).unwrap_or(0)
    });
    Ok(order)
}
