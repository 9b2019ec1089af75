//! The mean of the inverse Box-Cox transformation of a normal variable.
//!
//! With the power `p = y^λ` of the median, the standard deviation `σ` and a standard normal `z`, the value is
//! `median (1 + r z)^(1/λ)`, where `r = λ σ / p`. The base is zero `1 / |r|` standard deviations from the
//! median. There the value changes sign if lambda is positive, and has a pole if it is negative.

use std::f64::consts::{FRAC_PI_2, TAU};

/// The half-width of the range of integration around the integrand's peak, in standard deviations.
const HALF_WIDTH: f64 = 9.0;
/// Up to this `|r|`, and `σ / |p|` of 1, the terms of the asymptotic series fall below the rounding error.
const MAX_SERIES_RATIO: f64 = 0.05;
const MAX_SERIES_TERMS: u32 = 30;

/// Returns the mean, given the `median`, its `power` and the transformed `std_dev`, which is positive.
pub(super) fn compute_mean(lambda: f64, median: f64, power: f64, std_dev: f64) -> f64 {
    let spread = std_dev / power.abs();
    let ratio = lambda.abs() * spread;
    if ratio < f64::EPSILON {
        return median * (0.5 * spread * spread).exp();
    }
    if ratio <= MAX_SERIES_RATIO && spread <= 1.0 {
        let (mut sum, mut term) = (1.0, 1.0);
        for order in (0..MAX_SERIES_TERMS).map(|index| f64::from(2 * index)) {
            term *= spread * spread * (1.0 - order * lambda) * (1.0 - (order + 1.0) * lambda) / (order + 2.0);
            sum += term;
        }
        return median * sum;
    }
    let (distance, exponent) = (ratio.recip(), lambda.recip());
    if lambda < 0.0 {
        // The pole makes the mean infinite, so both tails are trimmed at half its distance. Within that range,
        // the integrand's peak is below `2 * spread`.
        let limit = 0.5 * distance;
        let (lower, upper) = (-limit.min(HALF_WIDTH), limit.min(2.0 * spread + HALF_WIDTH));
        let integral = integrate(lower, upper, &|z| (exponent * (-ratio * z).ln_1p() - 0.5 * z * z).exp());
        return median * integral / integrate(lower, -lower, &|z| (-0.5 * z * z).exp());
    }
    let integrand = |z: f64| {
        let log_magnitude = match distance > 1.0 {
            true => median.abs().ln() + exponent * (ratio * z).max(-1.0).ln_1p(),
            false => exponent * (lambda * std_dev * (distance + z).max(0.0)).ln(),
        };
        // The second factor subtracts the mirror image: the value of equal magnitude and opposite sign.
        (log_magnitude - 0.5 * z * z).exp() * -(-2.0 * distance * (distance + z)).exp_m1()
    };
    let peak = 2.0 * exponent / (distance + (distance * distance + 4.0 * exponent).sqrt());
    power.signum() * integrate((peak - HALF_WIDTH).max(-distance), peak + HALF_WIDTH, &integrand) / TAU.sqrt()
}

/// Integrates `f` by the tanh-sinh rule, which tolerates a singular derivative at either limit.
fn integrate(lower: f64, upper: f64, f: &dyn Fn(f64) -> f64) -> f64 {
    const STEP: f64 = 1.0 / 32.0;
    let (centre, radius) = (0.5 * (lower + upper), 0.5 * (upper - lower));
    let evaluate_node = |index: i32| {
        let t = STEP * f64::from(index);
        let x = (FRAC_PI_2 * t.sinh()).tanh();
        f(centre + radius * x) * t.cosh() * (1.0 - x * x)
    };
    (-100..=100).map(evaluate_node).sum::<f64>() * FRAC_PI_2 * STEP * radius
}
