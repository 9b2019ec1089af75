//! The correction of alpha for Rosner's critical values, whose true size exceeds the nominal one in small
//! samples.
//!
//! They treat what remains after each removal as a fresh normal sample, and the steps as one test.
//! The true size has no closed form. `scripts/calibrate_esd.py` simulates it and fits its logarithm.

/// Indexed by the powers of `size_term` (from 1), `depth_term` (from 1) and `alpha_term` (from 0).
const COEFFICIENTS: [[[f64; 4]; 3]; 3] = [
    [
        [-13.4701, 23.9995, -10.7138, 1.7039],
        [37.6461, -35.9747, -11.8884, 7.9346],
        [-23.6089, 6.6002, 29.2051, -11.5305],
    ],
    [
        [78.9005, -149.6655, 68.9952, -11.9363],
        [-241.962, 398.5758, -105.0089, 2.0254],
        [179.5667, -244.612, 3.8162, 21.5895],
    ],
    [
        [-89.0524, 174.0104, -70.3813, 9.9085],
        [282.4659, -505.9905, 136.4617, -2.5894],
        [-215.771, 341.3121, -31.1694, -21.6984],
    ],
];

/// Returns the nominal alpha at which Rosner's test for up to `max_outliers <= count / 2` outliers has true
/// size `alpha`.
pub(crate) fn compute_nominal_alpha(count: usize, max_outliers: usize, alpha: f64) -> f64 {
    let size_term = 4.0 / (count - max_outliers + 2) as f64;
    let depth_term = 1.0 - 1.0 / max_outliers.max(1) as f64;
    let alpha_term = 0.5 * (-alpha.ln()).sqrt();
    let by_depth = |rows: [[f64; 4]; 3]| {
        depth_term * evaluate_polynomial(rows.map(|row| evaluate_polynomial(row, alpha_term)), depth_term)
    };
    let ln_excess = size_term * evaluate_polynomial(COEFFICIENTS.map(by_depth), size_term);
    alpha * (-ln_excess.max(0.0)).exp()
}

fn evaluate_polynomial<const N: usize>(coefficients: [f64; N], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}
