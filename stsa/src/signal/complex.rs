//! Arithmetic on complex samples.

use fearless_simd::{f64x8, prelude::*};
pub(super) use realfft::num_complex::Complex64;

use crate::error::{Result, check_all_finite, check_length};
use crate::simd::dispatch_simd;

/// A complex sample: its in-phase and quadrature parts.
pub type Iq = [f64; 2];

/// Converts `samples`, after checking that there are `length` of them and that they are finite.
pub(super) fn to_complex(samples: &[Iq], length: usize) -> Result<Vec<Complex64>> {
    check_length("complex samples", length, samples.len())?;
    let samples: Vec<Complex64> = samples.iter().map(|&[re, im]| Complex64::new(re, im)).collect();
    if !compute_power(&samples).is_finite() {
        check_all_finite(samples.iter().map(Complex64::norm_sqr))?;
    }
    Ok(samples)
}

pub(super) fn to_iq(samples: &[Complex64]) -> Vec<Iq> {
    samples.iter().map(|sample| [sample.re, sample.im]).collect()
}

/// Returns the parts of `samples` in order, and with the two parts of each sample exchanged.
#[inline(always)]
fn load_lanes<S: Simd>(simd: S, [a, b, c, d]: &[Complex64; 4]) -> [f64x8<S>; 2] {
    [
        f64x8::from_slice(simd, &[a.re, a.im, b.re, b.im, c.re, c.im, d.re, d.im]),
        f64x8::from_slice(simd, &[a.im, a.re, b.im, b.re, c.im, c.re, d.im, d.re]),
    ]
}

/// Returns the sum of `conj(a) * b`. The slices must have equal lengths.
pub(super) fn inner_product(a: &[Complex64], b: &[Complex64]) -> Complex64 {
    let ((a, a_remainder), (b, b_remainder)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let [direct, crossed] = dispatch_simd!(simd => {
        let [mut direct, mut crossed] = [f64x8::splat(simd, 0.0); 2];
        for (a, b) in a.iter().zip(b) {
            let ([a, _], [b, exchanged]) = (load_lanes(simd, a), load_lanes(simd, b));
            direct += a * b;
            crossed += a * exchanged;
        }
        [direct.to_array(), crossed.to_array()]
    });
    let total = Complex64::new(direct.iter().sum(), crossed.as_chunks().0.iter().map(|[a, b]| a - b).sum());
    a_remainder.iter().zip(b_remainder).fold(total, |total, (a, b)| total + a.conj() * b)
}

/// Returns the sum of the squared magnitudes.
pub(super) fn compute_power(samples: &[Complex64]) -> f64 {
    inner_product(samples, samples).re
}

/// Adds `factor` times `source` to `target`, which must have the same length.
pub(super) fn add_scaled(target: &mut [Complex64], factor: Complex64, source: &[Complex64]) {
    let ((target, target_remainder), (source, source_remainder)) =
        (target.as_chunks_mut::<4>(), source.as_chunks::<4>());
    dispatch_simd!(simd => {
        let rotation = f64x8::from_slice(simd, [[-factor.im, factor.im]; 4].as_flattened());
        for (target, source) in target.iter_mut().zip(source) {
            let [source, exchanged] = load_lanes(simd, source);
            let sums = (load_lanes(simd, target)[0] + (source * factor.re + exchanged * rotation)).to_array();
            for (target, &[re, im]) in target.iter_mut().zip(sums.as_chunks().0) {
                *target = Complex64::new(re, im);
            }
        }
    });
    target_remainder.iter_mut().zip(source_remainder).for_each(|(target, source)| *target += factor * source);
}

/// Returns the mean power within `half_width` samples of each sample.
pub(super) fn compute_local_power(samples: &[Complex64], half_width: usize) -> Result<Vec<f64>> {
    let powers: Vec<f64> = samples.iter().map(Complex64::norm_sqr).collect();
    Ok(super::moving_average(&powers, half_width)?.into_iter().map(|power| power.max(0.0)).collect())
}

/// Returns the order statistic at `fraction` of the way through `powers`, which must not be empty. A negative power
/// counts as 0.
pub(super) fn select_quantile(powers: &[f64], fraction: f64) -> f64 {
    // Floats that are not negative have the order of their bits, and integers compare faster.
    let mut bits: Vec<i64> = powers.iter().map(|power| power.to_bits().cast_signed()).collect();
    let index = ((powers.len() - 1) as f64 * fraction) as usize;
    f64::from_bits((*bits.select_nth_unstable(index).1).max(0).cast_unsigned())
}

/// Returns the offset, from -1 to 1, of the vertex of the parabola through three values around a maximum.
pub(super) fn interpolate_peak([before, peak, after]: [f64; 3]) -> f64 {
    let curvature = 2.0 * peak - before - after;
    if curvature > 1e-12 * peak { (0.5 * (after - before) / curvature).clamp(-1.0, 1.0) } else { 0.0 }
}

/// Returns the index of the greatest of `values`, the first if there is a tie.
pub(super) fn find_max_index(values: &[f64]) -> usize {
    let max = values.iter().fold(f64::NEG_INFINITY, |max, &value| if value > max { value } else { max });
    values.iter().position(|&value| value == max).unwrap_or(0)
}
