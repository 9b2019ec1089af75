//! Special functions that keep their relative accuracy in the tails and at large parameters.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2, TAU};

use statrs::function::{erf, gamma};

pub(crate) fn normal_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// `P(Z > z)`. The `erfc` of statrs has only ten digits, hence libm's.
pub(crate) fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

/// `P(from < Z < to)`, from whichever tail keeps the digits.
pub(crate) fn normal_between(from: f64, to: f64) -> f64 {
    if from > 0.0 { normal_tail(from) - normal_tail(to) } else { normal_tail(-to) - normal_tail(-from) }
}

/// The `z` with `P(Z > z) = p`, for `p` strictly between 0 and 1.
pub(crate) fn normal_upper_quantile(p: f64) -> f64 {
    SQRT_2 * erf::erfc_inv(2.0 * p)
}

/// `ln(Gamma(a + b) / Gamma(a))`, without the cancellation of two large logarithms.
pub(crate) fn ln_gamma_ratio(a: f64, b: f64) -> f64 {
    if a < 100.0 {
        return libm::lgamma(a + b) - libm::lgamma(a);
    }
    let stirling = |x: f64| (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * x * x)) / (x * x)) / x;
    (a - 0.5) * (b / a).ln_1p() + b * (a + b).ln() - b + stirling(a + b) - stirling(a)
}

/// `x^a (1 - x)^b / B(a, b)` at `x = odds / (1 + odds)`.
pub(crate) fn beta_kernel(a: f64, b: f64, odds: f64) -> f64 {
    let ln_beta = libm::lgamma(a.min(b)) - ln_gamma_ratio(a.max(b), a.min(b));
    (-a * odds.recip().ln_1p() - b * odds.ln_1p() - ln_beta).exp()
}

/// Both tails, lower first, of the beta distribution at `x = odds / (1 + odds)`.
///
/// The `beta_reg` of statrs stops after 140 terms, too few for large `a` and `b`, and cannot be
/// given an `x` within rounding of 1. This is the continued fraction of DLMF 8.17.22.
pub(crate) fn beta_tails(a: f64, b: f64, odds: f64) -> (f64, f64) {
    let swapped = odds > (a + 1.0) / (b + 1.0);
    let (a, b, odds) = if swapped { (b, a, odds.recip()) } else { (a, b, odds) };
    let x = odds / (1.0 + odds);
    // The last two convergents as numerator and denominator, and the magnitude of their determinant. No division is
    // in the chain of dependencies.
    let mut determinant = (a + b) * x / (a + 1.0);
    let (mut older, mut newer) = ([1.0, 1.0], [1.0, 1.0 - determinant]);
    for m in (1..1_000_000).map(f64::from) {
        let (previous, middle) = (newer, a + 2.0 * m);
        let terms = [
            m * (b - m) * x / ((middle - 1.0) * middle),
            -(a + m) * (a + b + m) * x / ((middle + 1.0) * middle),
        ];
        for term in terms {
            (older, newer) = (newer, [0, 1].map(|part| newer[part] + term * older[part]));
        }
        // The relative change of the fraction over both terms is `change / product`.
        let (change, product) = (determinant * terms[0].abs(), (newer[0] * previous[1]).abs());
        if change <= f64::EPSILON * product {
            break;
        }
        determinant = change * terms[1].abs();
        if !(1e-60..1e60).contains(&product) {
            let scale = newer[0].abs().max(newer[1].abs()).recip();
            (older, newer) = (older.map(|part| part * scale), newer.map(|part| part * scale));
            determinant *= scale * scale;
        }
    }
    let fraction = newer[0] / newer[1];
    let smaller_tail = (beta_kernel(a, b, odds) * fraction / a).clamp(0.0, 1.0);
    if swapped { (1.0 - smaller_tail, smaller_tail) } else { (smaller_tail, 1.0 - smaller_tail) }
}

/// Both tails, lower first, of the chi-squared distribution.
pub(crate) fn chi_squared_tails(df: f64, x: f64) -> (f64, f64) {
    if df > 1e7 {
        // Wilson and Hilferty's cube root errs by less here than the series' rounding does.
        let variance = 2.0 / (9.0 * df);
        let z = ((x.max(0.0) / df).cbrt() - 1.0 + variance) / variance.sqrt();
        return (normal_tail(-z), normal_tail(z));
    }
    let (shape, x) = (0.5 * df, 0.5 * x);
    if x <= shape {
        let lower = gamma::checked_gamma_lr(shape, x).unwrap_or(0.0);
        (lower, 1.0 - lower)
    } else {
        let upper = gamma::checked_gamma_ur(shape, x).unwrap_or(0.0);
        (1.0 - upper, upper)
    }
}

/// Returns c4, the mean sample standard deviation of a standard normal, for `df` degrees of freedom.
pub(crate) fn compute_c4(df: f64) -> f64 {
    if df >= 32.0 {
        // The asymptotic series of its logarithm, whose next term is below 3 × 10⁻¹⁶.
        let (x, y) = (df.recip(), df.powi(-2));
        return (x * (-0.25 + y * (1.0 / 24.0 + y * (-0.05 + y * (17.0 / 112.0 - y * (31.0 / 36.0)))))).exp();
    }
    (ln_gamma_ratio(0.5 * df, 0.5).exp() / (0.5 * df).sqrt()).min(1.0)
}
