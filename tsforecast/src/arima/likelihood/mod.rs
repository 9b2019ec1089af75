//! The likelihood of an ARMA process, with the variance and the regression concentrated out.

pub(crate) mod arma;
pub(crate) mod chandrasekhar;
pub(crate) mod design_matrix;
pub(crate) mod gaps;
pub(crate) mod kalman;
pub(crate) mod regression;

use fearless_simd::{f64x8, prelude::*};

use crate::arima::likelihood::arma::Arma;
use crate::arima::likelihood::chandrasekhar::{Chandrasekhar, LogProduct};
use crate::arima::likelihood::design_matrix::DesignMatrix;
use crate::arima::likelihood::kalman::Kalman;
use crate::arima::model::method::Method;
use crate::arima::model::order::Order;
use crate::numeric::linear_algebra::{back_substitute, eliminate};
use crate::numeric::simd::{Real, dispatch_simd, reset_buffer, resize_buffer};

const LANES: usize = 8;
/// The number of pivots whose product is safe from underflow.
const PIVOTS_PER_PRODUCT: usize = 8;

/// Buffers for evaluating the likelihood at one parameter vector per lane of `V`.
pub(crate) struct Likelihood<V> {
    arma: Arma<V>,
    chandrasekhar: Chandrasekhar<V>,
}

impl<V: Real> Likelihood<V> {
    #[inline(always)]
    pub fn new(zero: V) -> Self {
        Self { arma: Arma::new(zero), chandrasekhar: Chandrasekhar::new(zero) }
    }

    /// Returns the generalised residual sum of squares, and the log-determinant of the observations'
    /// covariance.
    #[inline(always)]
    fn evaluate_lanes(
        &mut self,
        design: &DesignMatrix,
        order: Order,
        method: Method,
        parameters: &[V],
    ) -> (V, V) {
        let Self { arma, chandrasekhar } = self;
        arma.set_parameters(order, method, parameters);
        let is_conditional = method == Method::ConditionalSumOfSquares;
        let (mut size, mut log_determinant) = (design.width, arma.variance.splat_like(0.0));
        match &design.imputed {
            Some(imputed) if !is_conditional && imputed.is_cheaper_than_kalman(order) => {
                imputed.filter(chandrasekhar, arma);
                size = imputed.column_count();
                log_determinant = log_determinant.splat_like(-imputed.diffuse_log_determinant);
            }
            _ if !is_conditional && design.diffuse_steps.is_some() => arma.variance.call_outlined(
                #[inline(always)]
                || self.run_kalman_filter(design),
            ),
            // With gaps, a conditional estimate is only a starting point, so it takes the imputed values as data.
            imputed => {
                let mut rows = &imputed.as_ref().map_or(&design.rows, |imputed| &imputed.rows)[..];
                chandrasekhar.reset(arma, size);
                if is_conditional {
                    rows = chandrasekhar.condition_on_first_rows(arma, rows);
                }
                chandrasekhar.run(arma, rows);
            }
        }
        let gram = &mut self.chandrasekhar.gram[..];
        eliminate(gram, size);
        // The pivots of the gaps' indicators, which precede the design's columns.
        let (gap_count, mut product) = (size - design.width, log_determinant.splat_like(1.0));
        for gap in 0..gap_count {
            product *= gram[gap * size + gap];
            if gap + 1 == gap_count || (gap + 1).is_multiple_of(PIVOTS_PER_PRODUCT) {
                log_determinant += product.log();
                product = product.splat_like(1.0);
            }
        }
        (gram[gram.len() - 1], log_determinant + self.chandrasekhar.determinant.log())
    }

    #[inline(always)]
    fn run_kalman_filter(&mut self, design: &DesignMatrix) {
        let (width, one) = (design.width, self.arma.variance.splat_like(1.0));
        let mut filter = Kalman::new(&self.arma, &design.differencing, width);
        let mut determinant = LogProduct::new(one);
        let gram = &mut self.chandrasekhar.gram;
        reset_buffer(gram, width * width, one.splat_like(0.0));
        for (row, gain) in design.rows_with_gains() {
            let variance = filter.variance();
            filter.step_inline(row, gain);
            if gain.is_none() && !row[width - 1].is_nan() {
                determinant.multiply(variance);
                let inverse = one / variance;
                for i in 0..width {
                    let weighted = filter.errors[i] * inverse;
                    for j in i..width {
                        gram[i * width + j] += weighted * filter.errors[j];
                    }
                }
            }
        }
        self.chandrasekhar.determinant = determinant;
    }
}

impl Likelihood<f64> {
    /// The scalar form of [`evaluate_lanes`](Self::evaluate_lanes), compiled once for all callers.
    #[inline(never)]
    pub fn evaluate(
        &mut self,
        design: &DesignMatrix,
        order: Order,
        method: Method,
        parameters: &[f64],
    ) -> (f64, f64) {
        self.evaluate_lanes(design, order, method, parameters)
    }

    /// Returns the columns' Gram matrix after Gaussian elimination, from the last evaluation.
    pub fn gram(&self) -> &[f64] {
        &self.chandrasekhar.gram
    }

    /// Returns the generalised least-squares coefficients from the last evaluation.
    pub fn regression(&self, width: usize) -> Vec<f64> {
        let gram = self.gram();
        let mut coefficients: Vec<f64> = (0..width - 1).map(|row| gram[row * width + width - 1]).collect();
        back_substitute(gram, width, &mut coefficients);
        coefficients
    }
}

/// Evaluates many parameter vectors on one design matrix, eight per SIMD pass.
pub(crate) trait BatchLikelihood {
    /// Writes the *cost* of each of `parameter_sets`: its log-likelihood times `-2 / observation_count`, up
    /// to a constant, or infinity. If the first cost is not below `cutoff`, the others may be left unwritten.
    fn evaluate_costs(
        &mut self,
        design: &DesignMatrix,
        order: Order,
        method: Method,
        parameter_sets: &[f64],
        cutoff: f64,
        costs: &mut [f64],
    );
}

/// Returns a [`BatchLikelihood`] for this processor's instruction set.
pub(crate) fn new_batch_likelihood() -> Box<dyn BatchLikelihood> {
    dispatch_simd!(simd => {
        let likelihood = Likelihood::new(f64x8::splat(simd, 0.0));
        Box::new(SimdLikelihood { simd, likelihood, parameters: Vec::new() }) as Box<dyn BatchLikelihood>
    })
}

struct SimdLikelihood<S: Simd> {
    simd: S,
    likelihood: Likelihood<f64x8<S>>,
    parameters: Vec<f64x8<S>>,
}

impl<S: Simd> BatchLikelihood for SimdLikelihood<S> {
    fn evaluate_costs(
        &mut self,
        design: &DesignMatrix,
        order: Order,
        method: Method,
        parameter_sets: &[f64],
        cutoff: f64,
        costs: &mut [f64],
    ) {
        let (simd, terms) = (self.simd, order.terms());
        simd.vectorize(
            #[inline(always)]
            || {
                resize_buffer(&mut self.parameters, terms, f64x8::splat(simd, 0.0));
                for (pass, (parameter_sets, costs)) in
                    parameter_sets.chunks(LANES * terms).zip(costs.chunks_mut(LANES)).enumerate()
                {
                    for (term, parameter) in self.parameters.iter_mut().enumerate() {
                        let last = costs.len() - 1;
                        let lanes = std::array::from_fn(|lane| parameter_sets[lane.min(last) * terms + term]);
                        *parameter = f64x8::load_array(simd, lanes);
                    }
                    let (sum_of_squares, log_determinant) =
                        self.likelihood.evaluate_lanes(design, order, method, &self.parameters);
                    let lanes =
                        Real::log(sum_of_squares) + log_determinant * (1.0 / design.observation_count as f64);
                    for (cost, value) in costs.iter_mut().zip(lanes.to_array()) {
                        *cost = if value.is_finite() { value } else { f64::INFINITY };
                    }
                    if pass == 0 && costs[0] >= cutoff {
                        return;
                    }
                }
            },
        );
    }
}
