//! Lag polynomials. A slice `a` represents `1 - a[0] B - a[1] B² - …`, except that a moving average
//! represents `1 + a[0] B + …`.

use nalgebra::Complex;

use crate::numeric::linear_algebra::subtract_multiple;
use crate::numeric::matrix::{compute_eigenvalues, tabulate};
use crate::numeric::simd::Real;

/// The Levinson step-up recursion: extends the coefficients from order `k` to `k + 1`, given the partial
/// autocorrelation in `a[k]`.
#[inline(always)]
pub(crate) fn step_up<V: Real>(a: &mut [V], k: usize) {
    let partial = a[k];
    for j in 0..k.div_ceil(2) {
        let (low, high) = (a[j], a[k - 1 - j]);
        a[j] = low - partial * high;
        a[k - 1 - j] = high - partial * low;
    }
}

/// Converts partial autocorrelations to coefficients, in place.
#[inline(always)]
pub(crate) fn partials_to_coefficients<V: Real>(a: &mut [V]) {
    for k in 1..a.len() {
        step_up(a, k);
    }
}

/// Converts coefficients to partial autocorrelations, in place. All lie in (-1, 1) if the polynomial is
/// stable.
#[inline(always)]
pub(crate) fn coefficients_to_partials<V: Real>(a: &mut [V]) {
    for k in (1..a.len()).rev() {
        let (partial, one) = (a[k], a[k].splat_like(1.0));
        let inverse = one / (one - partial * partial);
        for j in 0..k.div_ceil(2) {
            let (low, high) = (a[j], a[k - 1 - j]);
            a[j] = (low + partial * high) * inverse;
            a[k - 1 - j] = (high + partial * low) * inverse;
        }
    }
}

/// Whether every root of the lag polynomial of `sign` times `coefficients` has a modulus above `radius`.
pub(crate) fn all_roots_exceed(coefficients: &[f64], sign: f64, radius: f64) -> bool {
    let (mut scaled, mut factor) = (coefficients.to_vec(), sign);
    for coefficient in &mut scaled {
        factor *= radius;
        *coefficient *= factor;
    }
    convert_to_partials(&mut scaled);
    scaled.iter().all(|partial| partial.abs() < 1.0)
}

#[inline]
pub(crate) fn is_invertible(moving_average: &[f64]) -> bool {
    match *moving_average {
        [] => true,
        [theta] => theta.abs() < 1.0,
        [first, second] => second < 1.0 && first.abs() < 1.0 + second,
        // The first condition is sufficient, and avoids an allocation in most calls.
        _ => {
            moving_average.iter().map(|theta| theta.abs()).sum::<f64>() < 1.0
                || all_roots_exceed(moving_average, -1.0, 1.0)
        }
    }
}

/// [`coefficients_to_partials`], compiled once for the callers outside a kernel.
#[inline(never)]
pub(crate) fn convert_to_partials(a: &mut [f64]) {
    coefficients_to_partials(a);
}

/// [`partials_to_coefficients`], compiled once for the callers outside a kernel.
#[inline(never)]
pub(crate) fn convert_from_partials(a: &mut [f64]) {
    partials_to_coefficients(a);
}

/// Returns the product of the lag polynomials `a` and `b`.
pub(crate) fn multiply(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut product = a.to_vec();
    product.resize(a.len() + b.len(), 0.0);
    multiply_in_place(&mut product, b);
    product
}

/// Multiplies `product`, which must end in `factor.len()` zeros, by `factor`.
pub(crate) fn multiply_in_place(product: &mut [f64], factor: &[f64]) {
    for lag in (0..product.len()).rev() {
        let cross_terms: f64 = factor.iter().zip(product[..lag].iter().rev()).map(|(a, b)| a * b).sum();
        product[lag] += factor.get(lag).unwrap_or(&0.0) - cross_terms;
    }
}

/// Reflects the roots of a moving average that lie inside the unit circle. Its autocorrelations, and so
/// the exact likelihood, stay the same.
pub(crate) fn make_invertible(moving_average: &mut [f64]) {
    if is_invertible(moving_average) {
        return;
    }
    let Some(inverse_roots) = compute_inverse_roots(moving_average) else { return };
    let mut product = vec![Complex::new(0.0, 0.0); moving_average.len() + 1];
    product[0].re = 1.0;
    for (degree, root) in inverse_roots.into_iter().enumerate() {
        let root = root / root.norm_sqr().max(1.0);
        for k in (0..=degree).rev() {
            product[k + 1] = product[k + 1] - root * product[k];
        }
    }
    for (theta, value) in moving_average.iter_mut().zip(&product[1..]) {
        *theta = value.re;
    }
}

/// Returns `moving_average` divided by each of its complex pairs of inverse roots whose modulus exceeds
/// `min_modulus`, one pair at a time.
pub(crate) fn deflate_complex_pairs(moving_average: &[f64], min_modulus: f64) -> Vec<Vec<f64>> {
    let deflate = |root: Complex<f64>| {
        // Synthetic division by `1 - 2 Re(root) B + |root|² B²`, after the terms of lags -1 and 0.
        let mut quotient = vec![0.0, 1.0];
        for (index, theta) in moving_average[..moving_average.len() - 2].iter().enumerate() {
            quotient.push(theta + 2.0 * root.re * quotient[index + 1] - root.norm_sqr() * quotient[index]);
        }
        quotient.split_off(2)
    };
    let roots = if moving_average.len() < 2 { None } else { compute_inverse_roots(moving_average) };
    let mut quotients = Vec::new();
    for root in roots.unwrap_or_default() {
        if root.im > 0.0 && root.norm_sqr() > min_modulus * min_modulus {
            quotients.push(deflate(root));
        }
    }
    quotients
}

fn compute_inverse_roots(moving_average: &[f64]) -> Option<Vec<Complex<f64>>> {
    match *moving_average {
        [theta] => Some(vec![Complex::new(-theta, 0.0)]),
        [first, second] => {
            let discriminant = 0.25 * first * first - second;
            let offset = Complex::new(discriminant.max(0.0).sqrt(), (-discriminant).max(0.0).sqrt());
            Some(vec![offset - 0.5 * first, -offset - 0.5 * first])
        }
        _ => {
            let size = moving_average.len();
            compute_eigenvalues(tabulate(size, size, &|i, j| match i {
                0 => -moving_average[j],
                _ => f64::from(i == j + 1),
            }))
        }
    }
}

/// Applies a lag polynomial to each column of row-major `levels`. The result is shorter by its degree.
pub(crate) fn apply_lag_polynomial(levels: &[f64], width: usize, polynomial: &[f64]) -> Vec<f64> {
    let start = polynomial.len() * width;
    let mut differences = levels.get(start..).unwrap_or_default().to_vec();
    for (lag, &weight) in (1..).zip(polynomial).filter(|(_, weight)| **weight != 0.0) {
        subtract_multiple(&mut differences, weight, levels.get(start - lag * width..).unwrap_or_default());
    }
    differences
}
