//! The Shapiro-Wilk and Anderson-Darling tests of normality.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_3, PI, TAU};
use std::sync::LazyLock;

use crate::error::{Error, Result, check_max_count};
use crate::numeric::INTEGER_OFFSET;
use crate::numeric::kernels::{count_present, dot};
use crate::numeric::sort::sort_scores;
use crate::numeric::special::{normal_density, normal_tail, normal_upper_quantile};
use crate::numeric::with_simd;
use crate::{Moments, Readings};

/// A test of normality.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum NormalityMethod {
    /// [`shapiro_wilk`].
    ShapiroWilk,
    /// [`anderson_darling`].
    AndersonDarling,
}

/// The result of a test of normality.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct NormalityTest {
    /// The test.
    pub method: NormalityMethod,
    /// Shapiro and Wilk's W, or Anderson and Darling's A² without the adjustment for the sample size.
    pub statistic: f64,
    /// The probability of so large a departure in independent normal readings.
    pub p_value: f64,
    /// The number of readings, gaps not counted.
    pub count: usize,
}

/// The Shapiro-Wilk test, with Royston's (1995) coefficients and p-value, as in R and SciPy. NaN is a gap.
///
/// ```
/// let skewed = [1.0, 1.1, 1.2, 1.4, 1.7, 2.3, 3.5, 6.0, 14.0];
/// assert!(spc::shapiro_wilk(&skewed)?.p_value < 0.01);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If there are fewer than 3 readings or more than 5,000, one is infinite, or all are equal.
pub fn shapiro_wilk<M>(values: &(impl Readings<M> + ?Sized)) -> Result<NormalityTest> {
    run_shapiro_wilk(&values.to_f64_slice())
}

/// The Anderson-Darling test for an estimated mean and variance, with Stephens' (1986) p-value, as in R's
/// `nortest::ad.test`. The p-value is at least 3.7 × 10⁻²⁴. NaN is a gap.
///
/// # Errors
/// If there are fewer than 8 readings, one is infinite, or all are equal.
pub fn anderson_darling<M>(values: &(impl Readings<M> + ?Sized)) -> Result<NormalityTest> {
    run_anderson_darling(&values.to_f64_slice())
}

/// Returns the ascending standard scores of at least `min_count` readings.
fn compute_sorted_scores(values: &[f64], min_count: usize) -> Result<Vec<f64>> {
    let moments = Moments::from_checked(values, min_count)?;
    let std_dev = moments.std_dev()?;
    (std_dev > 0.0).ok_or(Error::NoSpread)?;
    let inverse_std_dev = std_dev.recip();
    let mut scores: Vec<f64> =
        values.iter().map(|&value| moments.deviation(value) * inverse_std_dev).collect();
    if moments.count() < scores.len() {
        scores.retain(|score| !score.is_nan());
    }
    Ok(sort_scores(&scores))
}

/// Evaluates the polynomial with `coefficients`, the constant first.
#[inline(always)]
fn evaluate_polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().copied().rev().reduce(|sum, coefficient| sum * x + coefficient).unwrap_or(0.0)
}

fn run_shapiro_wilk(values: &[f64]) -> Result<NormalityTest> {
    check_max_count("the number of readings", 5000, count_present(values))?;
    let scores = compute_sorted_scores(values, 3)?;
    let (count, n) = (scores.len(), scores.len() as f64);
    let ranges: Vec<f64> =
        scores[..count / 2].iter().zip(scores.iter().rev()).map(|(low, high)| high - low).collect();
    let projection = dot(&compute_weights(count), &ranges);
    let statistic = (projection * projection / (n - 1.0)).min(1.0);
    let log_complement = (1.0 - statistic).ln();
    let p_value = match count {
        3 => (6.0 / PI * (statistic.sqrt().asin() - FRAC_PI_3)).clamp(0.0, 1.0),
        ..12 => {
            let normalised = -(0.459 * n - 2.273 - log_complement).max(0.0).ln();
            let mean = evaluate_polynomial(&[0.544, -0.39978, 0.025054, -6.714e-4], n);
            normal_tail(
                (normalised - mean) / evaluate_polynomial(&[1.3822, -0.77857, 0.062767, -0.0020322], n).exp(),
            )
        }
        _ => {
            let mean = evaluate_polynomial(&[-1.5861, -0.31082, -0.083751, 0.0038915], n.ln());
            normal_tail(
                (log_complement - mean) / evaluate_polynomial(&[-0.4803, -0.082676, 0.0030302], n.ln()).exp(),
            )
        }
    };
    Ok(NormalityTest { method: NormalityMethod::ShapiroWilk, statistic, p_value, count })
}

/// Returns the upper half of [`normal_scores`](crate::normal_scores), the largest first. The central ones use the
/// rational function of Wichura's algorithm AS 241, which vectorises.
fn compute_upper_scores(count: usize) -> Vec<f64> {
    const MAX_CENTRAL_OFFSET: f64 = 0.425;
    const NUMERATOR: [f64; 8] = [
        3.3871328727963665,
        133.14166789178438,
        1971.5909503065513,
        13731.69376550946,
        45921.95393154987,
        67265.7709270087,
        33430.57558358813,
        2509.0809287301227,
    ];
    const DENOMINATOR: [f64; 8] = [
        1.0,
        42.31333070160091,
        687.1870074920579,
        5394.196021424751,
        21213.794301586597,
        39307.89580009271,
        28729.085735721943,
        5226.495278852854,
    ];
    let step = (count as f64 + 0.25).recip();
    let mut scores = Vec::from_fn(count / 2, |rank| (f64::from(rank as i32) + 0.625) * step);
    let tail_count = scores.partition_point(|&probability| probability < 0.5 - MAX_CENTRAL_OFFSET);
    let (tail, centre) = scores.split_at_mut(tail_count);
    tail.iter_mut().for_each(|score| *score = normal_upper_quantile(*score));
    with_simd(
        #[inline(always)]
        || {
            for score in centre {
                let offset = 0.5 - *score;
                let r = MAX_CENTRAL_OFFSET * MAX_CENTRAL_OFFSET - offset * offset;
                *score = offset * evaluate_polynomial(&NUMERATOR, r) / evaluate_polynomial(&DENOMINATOR, r);
            }
        },
    );
    scores
}

/// Returns the Shapiro-Wilk coefficients of the upper half of `count` sorted readings, the largest first.
fn compute_weights(count: usize) -> Vec<f64> {
    const CORRECTIONS: [[f64; 6]; 2] = [
        [0.0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056],
        [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ];
    if count == 3 {
        return vec![FRAC_1_SQRT_2];
    }
    let mut weights: Vec<f64> = compute_upper_scores(count);
    let norm = (2.0 * dot(&weights, &weights)).sqrt();
    let (outer, inner) = weights.split_at_mut(if count > 5 { 2 } else { 1 });
    for (weight, correction) in outer.iter_mut().zip(&CORRECTIONS) {
        *weight = *weight / norm + evaluate_polynomial(correction, (count as f64).sqrt().recip());
    }
    let scale = ((0.5 - dot(outer, outer)) / dot(inner, inner)).sqrt();
    inner.iter_mut().for_each(|weight| *weight *= scale);
    weights
}

fn run_anderson_darling(values: &[f64]) -> Result<NormalityTest> {
    let scores = compute_sorted_scores(values, 8)?;
    let (count, n, table) = (scores.len(), scores.len() as f64, &*LOG_TAIL_TABLE);
    let mut sum = 0.0;
    for (rank, &score) in scores.iter().enumerate() {
        let ([log_below, log_above], weight) =
            (compute_log_tails(table, score), (2 * rank as i64 + 1) as f64);
        // Adding each reading's share of `n` here keeps the partial sums small.
        sum += weight * log_below + (2.0 * n - weight) * log_above + n;
    }
    let statistic = -sum / n;
    let adjusted = statistic * (1.0 + 0.75 / n + 2.25 / (n * n));
    let p_value = match adjusted {
        ..0.2 => -evaluate_polynomial(&[-13.436, 101.14, -223.73], adjusted).exp_m1(),
        ..0.34 => -evaluate_polynomial(&[-8.318, 42.796, -59.938], adjusted).exp_m1(),
        ..0.6 => evaluate_polynomial(&[0.9177, -4.279, -1.38], adjusted).exp(),
        ..10.0 => evaluate_polynomial(&[1.2937, -5.709, 0.0186], adjusted).exp(),
        _ => 3.7e-24,
    };
    Ok(NormalityTest { method: NormalityMethod::AndersonDarling, statistic, p_value, count })
}

const TABLE_BOUND: f64 = 8.0;
const NODES_PER_UNIT: f64 = 16.0;
const TAYLOR_TERM_COUNT: usize = 8;

/// The Taylor coefficients of `ln P(Z <= z)` and of `ln P(Z > z)` at equally spaced nodes.
static LOG_TAIL_TABLE: LazyLock<Vec<[[f64; 2]; TAYLOR_TERM_COUNT]>> = LazyLock::new(|| {
    Vec::from_fn((2.0 * TABLE_BOUND * NODES_PER_UNIT) as usize + 1, |node| {
        let z = node as f64 / NODES_PER_UNIT - TABLE_BOUND;
        let (below, above) = (expand_log_cdf(z), expand_log_cdf(-z));
        std::array::from_fn(|order| [below[order], if order % 2 == 0 { above[order] } else { -above[order] }])
    })
});

/// Returns the Taylor coefficients of `ln P(Z <= z)` at `z`. Its derivative `m` satisfies `m' = -m (z + m)`, which
/// gives them by recurrence. Between the table's nodes, the truncation error is below 10⁻¹⁵.
fn expand_log_cdf(z: f64) -> [f64; TAYLOR_TERM_COUNT] {
    let mut slope = [normal_density(z) / normal_tail(-z); TAYLOR_TERM_COUNT];
    for order in 0..TAYLOR_TERM_COUNT - 1 {
        let square: f64 = (0..=order).map(|term| slope[term] * slope[order - term]).sum();
        let previous = if order > 0 { slope[order - 1] } else { 0.0 };
        slope[order + 1] = -(z * slope[order] + previous + square) / (order + 1) as f64;
    }
    std::array::from_fn(|order| if order == 0 { compute_log_cdf(z) } else { slope[order - 1] / order as f64 })
}

/// Returns `ln P(Z <= z)` and `ln P(Z > z)`.
#[inline(always)]
fn compute_log_tails(table: &[[[f64; 2]; TAYLOR_TERM_COUNT]], z: f64) -> [f64; 2] {
    if z.abs() > TABLE_BOUND {
        return [compute_log_cdf(z), compute_log_cdf(-z)];
    }
    let rounded = z * NODES_PER_UNIT + (INTEGER_OFFSET + TABLE_BOUND * NODES_PER_UNIT);
    let offset = z - (rounded - (INTEGER_OFFSET + TABLE_BOUND * NODES_PER_UNIT)) / NODES_PER_UNIT;
    let [terms @ .., highest] = &table[rounded.to_bits() as u32 as usize];
    terms.iter().rev().fold(*highest, |sums, term| [sums[0] * offset + term[0], sums[1] * offset + term[1]])
}

/// Returns `ln P(Z <= z)`.
#[cold]
fn compute_log_cdf(z: f64) -> f64 {
    if z > -35.0 {
        return normal_tail(-z).ln();
    }
    // The tail underflows, so use the asymptotic series of Mills' ratio.
    -0.5 * z * z + (evaluate_polynomial(&[1.0, -1.0, 3.0, -15.0, 105.0], z.powi(-2)) / (-z * TAU.sqrt())).ln()
}

#[cfg(test)]
mod tests {
    #[test]
    fn upper_scores_match_normal_scores() {
        for count in [4, 101, 5000] {
            for (actual, expected) in
                super::compute_upper_scores(count).into_iter().zip(crate::normal_scores(count))
            {
                assert!((actual + expected).abs() < 1e-13, "{actual} and {expected} of {count}");
            }
        }
    }
}
