//! Guerrero's (1993) selection of the Box-Cox power.
//!
//! The series is cut into groups of one period, each with a mean `m` and a standard deviation `s`. Lambda
//! minimises the coefficient of variation of the ratios `r = s m^(λ - 1)`, and so `ln Σr² - 2 ln Σr`.

use fearless_simd::{f64x4, prelude::*};

use crate::error::{Error, Result, require_no_infinity, require_positive};
use crate::numeric::elementary::{exp_minus, ln};
use crate::numeric::scale::ROUNDING_ERROR;
use crate::numeric::simd::{dispatch_simd, resize_buffer};

const LAMBDA_RANGE: (f64, f64) = (-0.9, 2.0);
/// The search ends with a step of this length. After a Newton step, the error is about its square.
const TOLERANCE: f64 = 1e-5;
const MAX_ITERATIONS: usize = 100;
/// The number of groups whose ratios are computed at a time.
const BLOCK_LEN: usize = 64;

pub(super) fn select_lambda(y: &[f64], period: usize) -> Result<f64> {
    require_positive("period", period)?;
    if dispatch_simd!(_simd => count_invalid(y)) > 0 {
        require_no_infinity("series", y)?;
        let index = y.iter().position(|&value| value <= 0.0).unwrap_or(0);
        let expected = "a positive number, to select lambda";
        return Err(Error::OutOfDomain { what: "series", index, value: y[index], expected });
    }
    let groups = Groups::new(y, period.max(2))?;

    // Newton's method on the slope, safeguarded by bisection. An end of the range is a candidate until the
    // slope there has been evaluated.
    let (mut low, mut high) = (None, None);
    let mut lambda = 0.5;
    for _ in 0..MAX_ITERATIONS {
        let (slope, curvature) = groups.compute_derivatives(lambda);
        *(if slope > 0.0 { &mut high } else { &mut low }) = Some(lambda);
        let bracket = (low.unwrap_or(LAMBDA_RANGE.0), high.unwrap_or(LAMBDA_RANGE.1));
        let newton = lambda - slope / curvature;
        let next = match (low, high) {
            _ if curvature > 0.0 && (bracket.0..=bracket.1).contains(&newton) => newton,
            (Some(low), Some(high)) => low.midpoint(high),
            (None, _) => bracket.0.max(lambda - 0.5),
            (_, None) => bracket.1.min(lambda + 0.5),
        };
        if (next - lambda).abs() < TOLERANCE {
            return Ok(next);
        }
        lambda = next;
    }
    Ok(lambda)
}

#[inline(always)]
fn count_invalid(y: &[f64]) -> u64 {
    let mut count = 0;
    for &value in y {
        count += u64::from((value <= 0.0) | (value == f64::INFINITY));
    }
    count
}

/// Returns the sum of `term` over `values`, in four partial sums.
#[inline(always)]
fn sum_terms(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let ((blocks, rest), mut sums) = (values.as_chunks::<4>(), [0.0; 4]);
    for block in blocks {
        sums = std::array::from_fn(|lane| sums[lane] + term(block[lane]));
    }
    rest.iter().fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, &value| sum + term(value))
}

/// The statistics of the groups that vary, padded with zeros to a multiple of four. A constant group has a ratio of zero at every lambda.
struct Groups {
    /// The logarithm of each mean, centred.
    log_means: Vec<f64>,
    /// Each standard deviation divided by its mean.
    variations: Vec<f64>,
    max_log_mean: f64,
}

impl Groups {
    /// Cuts `y` into groups of `len` values, the last of which ends with the series.
    fn new(y: &[f64], len: usize) -> Result<Self> {
        let (mut log_means, mut variations) =
            (Vec::with_capacity(y.len() / len + 3), Vec::with_capacity(y.len() / len + 3));
        let (mut group_count, mut observed) = (0, Vec::new());
        let (weight, dof_weight) = ((len as f64).recip(), ((len - 1) as f64).recip());
        for mut group in y.rchunks_exact(len) {
            let (mut mean, mut dof_weight) = (sum_terms(group, |value| value * weight), dof_weight);
            if mean.is_nan() {
                observed.clear();
                observed.extend(group.iter().copied().filter(|value| !value.is_nan()));
                if observed.len() < 2 {
                    continue;
                }
                (group, dof_weight) = (&observed, ((observed.len() - 1) as f64).recip());
                mean = group.iter().map(|value| value / group.len() as f64).sum();
            }
            group_count += 1;
            let reciprocal = mean.recip();
            let variation =
                (sum_terms(group, |value| ((value - mean) * reciprocal).powi(2)) * dof_weight).sqrt();
            if variation > ROUNDING_ERROR * len as f64 && variation.is_finite() {
                log_means.push(mean);
                variations.push(variation);
            }
        }
        if group_count < 2 {
            return Err(Error::TooFew {
                what: "periods with two observations",
                needed: 2,
                found: group_count,
            });
        }
        dispatch_simd!(_simd => {
            for value in &mut log_means {
                *value = ln(*value);
            }
        });
        let (low, high) = log_means.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| {
            (if value < low { value } else { low }, if value > high { value } else { high })
        });
        if high - low < 1e-10 {
            let reason = "no two periods that vary have different means";
            return Err(Error::Undefined { quantity: "Guerrero's lambda", reason });
        }
        log_means.iter_mut().for_each(|value| *value -= low.midpoint(high));
        for values in [&mut log_means, &mut variations] {
            resize_buffer(values, values.len().next_multiple_of(4), 0.0);
        }
        Ok(Self { log_means, variations, max_log_mean: 0.5 * (high - low) })
    }

    /// Returns the first and second derivatives of half the objective at `lambda`.
    fn compute_derivatives(&self, lambda: f64) -> (f64, f64) {
        // The objective is invariant to a common factor, which is chosen so that no ratio overflows.
        let shift = lambda.abs() * self.max_log_mean;
        // The moments of the log means of orders 0 to 2, weighted by the ratios and by their squares.
        let moments = dispatch_simd!(simd => {
            let mut sums = [[f64x4::splat(simd, 0.0); 2]; 3];
            let mut ratios = [0.0; BLOCK_LEN];
            for (log_means, variations) in self.log_means.chunks(BLOCK_LEN).zip(self.variations.chunks(BLOCK_LEN)) {
                for index in 0..log_means.len().min(variations.len()) {
                    ratios[index] = variations[index] * exp_minus(lambda * log_means[index] - shift, 0.0);
                }
                for (&log_mean, &ratio) in log_means.as_chunks::<4>().0.iter().zip(ratios.as_chunks::<4>().0) {
                    let (log_mean, ratio) = (f64x4::load_array(simd, log_mean), f64x4::load_array(simd, ratio));
                    let mut terms = [ratio, ratio * ratio];
                    for pair in &mut sums {
                        *pair = [pair[0] + terms[0], pair[1] + terms[1]];
                        terms = [terms[0] * log_mean, terms[1] * log_mean];
                    }
                }
            }
            sums.map(|pair| pair.map(|lanes| (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])))
        });
        let means = [0, 1].map(|index| moments[1][index] / moments[0][index]);
        let variances = [0, 1].map(|index| moments[2][index] / moments[0][index] - means[index].powi(2));
        (means[1] - means[0], 2.0 * variances[1] - variances[0])
    }
}
