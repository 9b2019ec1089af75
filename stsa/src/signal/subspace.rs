//! The complex subspace in which aligned envelopes vary.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use rustfft::{Fft, FftPlanner};

use super::complex::{
    Complex64, Iq, add_scaled, compute_local_power, compute_power, find_max_index, inner_product,
    interpolate_peak, select_quantile, to_complex, to_iq,
};
use crate::error::{Result, check_all_finite, check_min_count, require};

/// Iterations of the block power method. Components that have not separated by then have similar variances.
const ITERATION_COUNT: usize = 8;
/// A vector adds no direction if less than this fraction of the mean's power is new in it.
const MIN_NEW_POWER: f64 = 1e-14;
/// A regressor is dropped if its new power is below this fraction of the envelopes' variance.
const MIN_REGRESSOR_VARIANCE: f64 = 0.2;
/// The samples of an envelope per independent value of its noise, as a [`Demodulator`](super::Demodulator) gives.
const OVERSAMPLING: f64 = 3.0;
/// The refit is repeated, up to this many times, while it lowers the median residual power to this fraction.
const MAX_REFIT_COUNT: usize = 6;
const REFIT_CONVERGENCE: f64 = 0.7;
/// A change of the fit whose mean power is below this fraction of that median cannot do so.
const MIN_REFIT_POWER: f64 = 0.02;
/// The refit gives less weight to samples whose local residual power exceeds this multiple of the median.
const OUTLIER_POWER_RATIO: f64 = 10.0;
const OUTLIER_HALF_WIDTH: usize = 3;
/// A continuous tone is removed if it holds more than this fraction of the residual's power.
const MIN_TONE_FRACTION: f64 = 0.25;
const MAX_TONE_COUNT: usize = 3;

type Vector = Vec<Complex64>;

/// An envelope split by [`Subspace::decompose`]. Both parts are multiplied by the weights.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decomposition {
    /// The part within the subspace.
    pub fitted: Vec<Iq>,
    /// The remainder, without continuous tones.
    pub residual: Vec<Iq>,
}

/// The span of a mean envelope under a smooth complex gain and a small linear delay, and of the leading complex
/// principal components of what remains.
#[derive(Clone)]
pub struct Subspace {
    weights: Vec<f64>,
    /// Orthonormal, with the principal components last.
    basis: Vec<Vector>,
    /// For each principal component, the largest magnitude of its coefficient in training.
    max_scores: Vec<f64>,
    /// The mean residual power of a training envelope.
    training_power: f64,
    tone_fft: Arc<dyn Fft<f64>>,
}

impl std::fmt::Debug for Subspace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Subspace").field("dimension", &self.basis.len()).finish_non_exhaustive()
    }
}

thread_local! {
    static PLANNER: std::cell::RefCell<FftPlanner<f64>> = std::cell::RefCell::new(FftPlanner::new());
}

impl Subspace {
    /// Fits to `envelopes` by weighted least squares. `weights` holds the inverse of each sample's scale. The gain
    /// is a linear spline with `knot_count` knots, and there are at most `component_count` principal components:
    /// those that noise alone would not give.
    ///
    /// # Errors
    /// When there is no envelope, one has another length than `weights` or fewer than 16 samples, a value is not
    /// finite, or `knot_count` is not from 2 to the length.
    pub fn fit(
        envelopes: &[&[Iq]],
        weights: &[f64],
        knot_count: usize,
        component_count: usize,
    ) -> Result<Self> {
        let length = weights.len();
        check_min_count("envelopes", 1, envelopes.len())?;
        check_min_count("complex samples", 16, length)?;
        check_all_finite(weights.iter().copied())?;
        require((2..=length).contains(&knot_count), "knot_count", knot_count as f64, "from 2 to the length")?;
        let mut rows =
            envelopes.iter().map(|envelope| to_complex(envelope, length)).collect::<Result<Vec<_>>>()?;
        let mut mean = vec![Complex64::ZERO; length];
        for row in &mut rows {
            add_scaled(&mut mean, (envelopes.len() as f64).recip().into(), row);
            apply_weights(row, weights);
        }
        let slope =
            Vec::from_fn(length, |index| mean[(index + 1).min(length - 1)] - mean[index.saturating_sub(1)]);
        let mut regressors =
            [multiply_by_splines(&mean, knot_count), multiply_by_splines(&slope, 2)].concat();
        regressors.iter_mut().for_each(|regressor| apply_weights(regressor, weights));
        let min_power = MIN_NEW_POWER * rows.iter().map(|row| compute_power(row)).fold(0.0, f64::max);
        // Where the mean is only noise, a regressor would fit noise and spread a new pulse over the window.
        apply_weights(&mut mean, weights);
        let total_power = rows.iter().map(|row| compute_power(row)).sum::<f64>() / rows.len() as f64;
        let variance = (total_power - compute_power(&mean)).min(0.01 * total_power);
        let mut basis = orthonormalise(regressors, min_power.max(MIN_REGRESSOR_VARIANCE * variance));

        rows.iter_mut().for_each(|row| drop(project_out(&basis, row)));
        let components = find_components(&rows, component_count, min_power);
        let mut max_scores = vec![0.0_f64; components.len()];
        for row in &mut rows {
            let scores = project_out(&components, row);
            max_scores.iter_mut().zip(scores).for_each(|(max, score)| *max = max.max(score.norm()));
        }
        basis.extend(components);
        Ok(Self {
            weights: weights.to_vec(),
            basis,
            max_scores,
            training_power: rows.iter().map(|row| compute_power(row)).sum::<f64>() / rows.len() as f64,
            tone_fft: PLANNER
                .with_borrow_mut(|planner| planner.plan_fft_forward((3 * length).next_power_of_two())),
        })
    }

    /// Returns each sample's leverage: the diagonal of the projection matrix.
    pub fn compute_leverage(&self) -> Vec<f64> {
        Vec::from_fn(self.weights.len(), |index| self.basis.iter().map(|unit| unit[index].norm_sqr()).sum())
    }

    /// Splits `envelope` into its part within the subspace and a residual, which is 0 outside the `valid` samples.
    ///
    /// The fit is robust, so that a local change stays in the residual and does not spread. No principal component
    /// takes a coefficient above `max_extrapolation` times its largest in training.
    ///
    /// # Errors
    /// When `envelope` has another length than the weights, a sample is not finite, or `max_extrapolation` is
    /// negative or NaN.
    pub fn decompose(
        &self,
        envelope: &[Iq],
        valid: Range<usize>,
        max_extrapolation: f64,
    ) -> Result<Decomposition> {
        require(max_extrapolation >= 0.0, "max_extrapolation", max_extrapolation, "0 or more")?;
        let mut signal = to_complex(envelope, self.weights.len())?;
        apply_weights(&mut signal, &self.weights);
        let mut residual = signal.clone();
        let mut scores = project_out(&self.basis, &mut residual);
        for _ in 0..MAX_TONE_COUNT {
            let Some(tone) = self.find_tone(&residual) else { break };
            add_scaled(&mut signal, -Complex64::ONE, &tone);
            residual.clone_from(&signal);
            scores = project_out(&self.basis, &mut residual);
        }

        let mut corrections = self.refit_robustly(&residual, &valid)?;
        let first_component = self.basis.len() - self.max_scores.len();
        for (index, max_score) in (first_component..).zip(&self.max_scores) {
            let score = scores[index] + corrections[index];
            if score.norm() > max_extrapolation * max_score {
                corrections[index] = score * (max_extrapolation * max_score / score.norm()) - scores[index];
            }
        }
        self.subtract_fit(&mut residual, &corrections);
        add_scaled(&mut signal, -Complex64::ONE, &residual);
        residual.iter_mut().take(valid.start).for_each(|sample| *sample = Complex64::ZERO);
        residual.iter_mut().skip(valid.end).for_each(|sample| *sample = Complex64::ZERO);
        Ok(Decomposition { fitted: to_iq(&signal), residual: to_iq(&residual) })
    }

    /// Returns the weighted continuous tone that best explains `residual`, if it explains enough.
    fn find_tone(&self, residual: &[Complex64]) -> Option<Vector> {
        let power = compute_power(residual);
        if power <= 3.0 * self.training_power {
            return None;
        }
        let mut spectrum = residual.to_vec();
        apply_weights(&mut spectrum, &self.weights);
        let size = self.tone_fft.len();
        spectrum.resize(size, Complex64::ZERO);
        self.tone_fft.process(&mut spectrum);
        let bin = find_max_index(&spectrum.iter().map(Complex64::norm_sqr).collect::<Vec<_>>());
        let offset = interpolate_peak([size - 1, 0, 1].map(|step| spectrum[(bin + step) % size].norm()));
        let increment = Complex64::cis(TAU * (bin as f64 + offset) / size as f64);
        let phasors = std::iter::successors(Some(Complex64::ONE), |phasor| Some(phasor * increment));
        let mut tone: Vector = phasors.zip(&self.weights).map(|(phasor, weight)| phasor * weight).collect();
        let mut unexplained = tone.clone();
        project_out(&self.basis, &mut unexplained);
        let product = inner_product(&unexplained, residual);
        let amplitude = product / compute_power(&unexplained);
        tone.iter_mut().for_each(|sample| *sample *= amplitude);
        // A long pulse can hold that fraction too, but subtracting a tone for it raises the residual elsewhere.
        let compute_median = |factor: Complex64| {
            let powers =
                residual.iter().zip(&unexplained).map(|(sample, tone)| (sample - factor * tone).norm_sqr());
            select_quantile(&powers.collect::<Vec<_>>(), 0.5)
        };
        let is_strong = (amplitude * product.conj()).re > MIN_TONE_FRACTION * power;
        (is_strong && compute_median(amplitude) < compute_median(Complex64::ZERO)).then_some(tone)
    }

    /// Returns the change of each coefficient by iteratively reweighted least squares.
    fn refit_robustly(&self, residual: &[Complex64], valid: &Range<usize>) -> Result<Vector> {
        let (mut corrections, mut previous_median) = (vec![Complex64::ZERO; self.basis.len()], f64::INFINITY);
        for _ in 0..MAX_REFIT_COUNT {
            let mut current = residual.to_vec();
            self.subtract_fit(&mut current, &corrections);
            let powers = compute_local_power(&current, OUTLIER_HALF_WIDTH)?;
            let median = select_quantile(&powers, 0.5);
            if median >= REFIT_CONVERGENCE * previous_median {
                break;
            }
            corrections = self.solve_weighted(residual, valid, &powers, OUTLIER_POWER_RATIO * median);
            if compute_power(&corrections) < MIN_REFIT_POWER * median * residual.len() as f64 {
                break;
            }
            previous_median = median;
        }
        Ok(corrections)
    }

    fn subtract_fit(&self, residual: &mut [Complex64], coefficients: &[Complex64]) {
        for (unit, coefficient) in
            self.basis.iter().zip(coefficients).filter(|pair| *pair.1 != Complex64::ZERO)
        {
            add_scaled(residual, -coefficient, unit);
        }
    }

    /// Fits `residual` with less weight on the samples whose `powers` exceed `threshold`.
    fn solve_weighted(
        &self,
        residual: &[Complex64],
        valid: &Range<usize>,
        powers: &[f64],
        threshold: f64,
    ) -> Vector {
        // With unit weights the normal equations are the identity and zero, so only the outliers change them. The
        // ridge keeps them solvable when a basis vector lies wholly on outliers.
        let size = self.basis.len();
        let mut equations = Vec::from_fn(size, |row| {
            Vec::from_fn(size + 1, |column| Complex64::from(if row == column { 1.001 } else { 0.0 }))
        });
        for (index, power) in
            powers.iter().enumerate().filter(|(index, power)| **power > threshold || !valid.contains(index))
        {
            let weight = if valid.contains(&index) { threshold / power } else { 0.0 };
            let values: Vector = self.basis.iter().map(|unit| unit[index]).chain([residual[index]]).collect();
            for (equation, value) in equations.iter_mut().zip(&values) {
                add_scaled(equation, value.conj() * (weight - 1.0), &values);
            }
        }
        // Gauss-Jordan elimination needs no pivoting on a positive definite matrix.
        for pivot in 0..size {
            let row: Vector =
                equations[pivot].iter().map(|value| value / equations[pivot][pivot].re).collect();
            for equation in &mut equations {
                let factor = -equation[pivot];
                add_scaled(equation, factor, &row);
            }
            equations[pivot] = row;
        }
        equations.iter().map(|equation| equation[size]).collect()
    }
}

fn apply_weights(samples: &mut [Complex64], weights: &[f64]) {
    samples.iter_mut().zip(weights).for_each(|(sample, weight)| *sample *= weight);
}

/// Returns `samples` times each of `knot_count` evenly spaced triangular functions.
fn multiply_by_splines(samples: &[Complex64], knot_count: usize) -> Vec<Vector> {
    let step = (knot_count - 1) as f64 / (samples.len() - 1) as f64;
    Vec::from_fn(knot_count, |knot| {
        Vec::from_fn(samples.len(), |index| {
            samples[index] * (1.0 - (index as f64 * step - knot as f64).abs()).max(0.0)
        })
    })
}

/// Removes the orthonormal `basis` from `vector`, and returns the coefficients.
fn project_out(basis: &[Vector], vector: &mut [Complex64]) -> Vector {
    let remove = |unit: &Vector| {
        let score = inner_product(unit, vector);
        add_scaled(vector, -score, unit);
        score
    };
    basis.iter().map(remove).collect()
}

/// Gram-Schmidt with reorthogonalisation. Drops each vector that adds no more than `min_power`.
fn orthonormalise(vectors: Vec<Vector>, min_power: f64) -> Vec<Vector> {
    let mut basis = Vec::new();
    for mut vector in vectors {
        project_out(&basis, &mut vector);
        project_out(&basis, &mut vector);
        let power = compute_power(&vector);
        if power > min_power.max(f64::MIN_POSITIVE) {
            basis.push(vector.iter().map(|sample| sample * power.sqrt().recip()).collect());
        }
    }
    basis
}

/// Returns up to `count` leading right singular vectors of `rows`, by the block power method.
fn find_components(rows: &[Vector], count: usize, min_power: f64) -> Vec<Vector> {
    // Pivoted Gram-Schmidt on the rows gives the starting block.
    let (mut remainders, mut components) = (rows.to_vec(), Vec::new());
    for _ in 0..count.min(rows.len()) {
        let pivot = find_max_index(&remainders.iter().map(|row| compute_power(row)).collect::<Vec<_>>());
        let unit = orthonormalise(vec![remainders[pivot].clone()], min_power);
        remainders.iter_mut().for_each(|row| drop(project_out(&unit, row)));
        components.extend(unit);
    }
    for _ in 0..ITERATION_COUNT {
        let multiply = |unit: &Vector| {
            let mut product = vec![Complex64::ZERO; unit.len()];
            rows.iter().for_each(|row| add_scaled(&mut product, inner_product(row, unit), row));
            product
        };
        components = orthonormalise(components.iter().map(multiply).collect(), 0.0);
    }
    // A component below the upper edge of the Marchenko-Pastur law is noise, and would only absorb part of a change.
    let compute_eigenvalue =
        |unit: &Vector| rows.iter().map(|row| inner_product(unit, row).norm_sqr()).sum::<f64>();
    let edge = (1.0 + (OVERSAMPLING * rows.len() as f64 / rows[0].len() as f64).sqrt()).powi(2);
    let (mut total, mut rank) = (rows.iter().map(|row| compute_power(row)).sum::<f64>(), rows.len());
    components.retain(|unit| {
        let eigenvalue = compute_eigenvalue(unit);
        let is_signal = eigenvalue * rank as f64 > edge * total;
        if is_signal {
            (total, rank) = (total - eigenvalue, rank - 1);
        }
        is_signal
    });
    components
}
