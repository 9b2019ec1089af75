//! The in-control run length of the MEWMA chart.
//!
//! In control, the radius of the whitened average is a Markov chain with noncentral chi steps (Rigdon, 1995). That
//! density is a Poisson mixture of central ones, so every term is positive and no Bessel function is needed.

use crate::RunLength;
use crate::design::nystrom::NystromChain;
use crate::design::run_length::{Precision, create_nodes};
use crate::error::{Result, check_lambda, check_max_count, check_min_count, check_positive};
use crate::numeric::kernels::dot;
use crate::numeric::special::chi_squared_tails;

/// The largest radius of the limit, in steps of the statistic. The work grows with its fourth power.
const MAX_RADIUS: usize = 100;

impl RunLength {
    /// Of an in-control MEWMA chart of `dim` variables that starts at the mean and signals above `threshold`.
    ///
    /// # Errors
    /// If an argument is out of range, or `threshold / (lambda * (2 - lambda))` is over 10,000.
    pub fn mewma(dim: usize, lambda: f64, threshold: f64) -> Result<Self> {
        check_min_count("variables", 1, dim)?;
        let decay = 1.0 - check_lambda(lambda)?;
        let radius = (check_positive("threshold", threshold)? / (lambda * (2.0 - lambda))).sqrt();
        check_max_count(
            "the radius of the limit, in steps of the statistic,",
            MAX_RADIUS,
            radius.ceil() as usize,
        )?;
        let (half_dim, half_square) = (0.5 * dim as f64, 0.5 * radius * radius);
        let term_count = (half_square + 10.0 * half_square.sqrt()) as usize + 30;

        // The start is a radius of exactly 0.
        let mut states = create_nodes(0.0, radius, Precision::Full)?;
        states.insert(0, (0.0, 0.0));
        let mixture_weights: Vec<Vec<f64>> = states
            .iter()
            .map(|(r, _)| compute_poisson_terms(0.5 * (decay * r).powi(2), 0.0, term_count))
            .collect();
        let mut transitions = Vec::with_capacity(states.len() * states.len());
        for &(r, weight) in &states[1..] {
            let densities = compute_poisson_terms(0.5 * r * r, half_dim - 1.0, term_count);
            transitions.extend(mixture_weights.iter().map(|mixture| r * weight * dot(mixture, &densities)));
        }
        // The upper tails of chi-squared with `dim`, `dim + 2`, ... degrees of freedom at the limit.
        let mut tails = compute_poisson_terms(half_square, half_dim, term_count);
        let mut tail = chi_squared_tails(dim as f64, radius * radius).1;
        for entry in &mut tails {
            tail += std::mem::replace(entry, tail);
        }
        let exit_probabilities = mixture_weights.iter().map(|mixture| dot(mixture, &tails)).collect();
        Ok(Self::from_chains(NystromChain { transitions, exit_probabilities }, None, Precision::Full))
    }
}

/// Returns `x^s exp(-x) / Gamma(s + 1)` for `count` values of `s` from `first_order` in steps of 1, by recurrence
/// from the largest term. At `x = 0` it returns the terms of `first_order = 0`.
fn compute_poisson_terms(x: f64, first_order: f64, count: usize) -> Vec<f64> {
    let mut terms = vec![0.0; count];
    if x == 0.0 {
        terms[0] = 1.0;
        return terms;
    }
    let mode = ((x - first_order) as usize).min(count - 1);
    let get_order = |index: usize| first_order + index as f64;
    terms[mode] = (get_order(mode) * x.ln() - x - libm::lgamma(get_order(mode) + 1.0)).exp();
    for index in mode + 1..count {
        terms[index] = terms[index - 1] * (x / get_order(index));
    }
    for index in (0..mode).rev() {
        terms[index] = terms[index + 1] * (get_order(index + 1) / x);
    }
    terms
}
