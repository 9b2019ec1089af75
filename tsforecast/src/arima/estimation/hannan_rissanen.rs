//! Initial ARMA coefficients by least squares.

use crate::arima::likelihood::regression::Regression;
use crate::arima::model::order::Order;
use crate::numeric::lag_polynomial::{convert_to_partials, is_invertible};
use crate::numeric::least_squares::QrFactor;
use crate::numeric::linear_algebra::subtract_multiple;

/// Returns separate regression estimates of the non-seasonal and the seasonal parameters.
pub(crate) fn estimate_initial_parameters(regression: &Regression, order: Order) -> Vec<f64> {
    let y = regression.canonical.differenced_series();
    let mut start = fit_hannan_rissanen(&y, order.p, order.q, 1);
    start.extend_from_slice(&fit_hannan_rissanen(&y, order.seasonal_p, order.seasonal_q, order.period));
    start
}

/// Hannan and Rissanen's (1982) regression of `y` on its lags and on the residuals of a longer
/// autoregression, at multiples of `lag_step`. A part that is undetermined, non-stationary or non-invertible
/// is set to zero.
fn fit_hannan_rissanen(y: &[f64], p: usize, q: usize, lag_step: usize) -> Vec<f64> {
    let (len, long_order) = (y.len(), 2 * q);
    let start = (long_order + q).max(p) * lag_step;
    if p + q == 0 || len <= start + p + q {
        return vec![0.0; p + q];
    }
    let lagged = |from: usize, lag: usize| from - lag * lag_step..len - lag * lag_step;
    let (mut residuals, mut columns) = (y.to_vec(), Vec::with_capacity(long_order + p + 1));
    if q > 0 {
        let first = long_order * lag_step;
        (1..long_order + 1).for_each(|lag| columns.push(&y[lagged(first, lag)]));
        columns.push(&y[first..]);
        for (&weight, column) in
            QrFactor::new(&columns, 0.0).regress(long_order, long_order).iter().zip(&columns)
        {
            subtract_multiple(&mut residuals[first..], weight, column);
        }
        columns.clear();
    }
    for (values, count) in [(y, p), (&residuals, q)] {
        (1..count + 1).for_each(|lag| columns.push(&values[lagged(start, lag)]));
    }
    columns.push(&y[start..]);
    let mut parameters = QrFactor::new(&columns, 0.0).regress(p + q, p + q);
    let (ar, ma) = parameters.split_at_mut(p);
    convert_to_partials(ar);
    if !ar.iter().all(|partial| partial.abs() < 1.0) {
        ar.fill(0.0);
    }
    if !is_invertible(ma) {
        ma.fill(0.0);
    }
    parameters
}
