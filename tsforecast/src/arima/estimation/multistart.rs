//! Multistart search for the global maximum of the likelihood.
//!
//! With MA terms the likelihood can have several local maxima: where MA roots lie on the unit circle, and
//! where redundant AR and MA roots nearly cancel. Such starting points are tried only if their likelihood is
//! near the best so far, so a well-identified model costs little more than one run.

use std::f64::consts::PI;

use crate::arima::estimation::Estimator;
use crate::arima::estimation::hannan_rissanen::estimate_initial_parameters;
use crate::arima::likelihood::regression::Regression;
use crate::arima::model::method::Method;
use crate::arima::model::order::Order;
use crate::numeric::lag_polynomial::{
    convert_from_partials, convert_to_partials, deflate_complex_pairs, multiply_in_place,
};
use crate::numeric::sort::sort_indices;
use crate::numeric::trust_region::Minimum;

/// A starting point is tried if its log-likelihood is within this margin of the best so far.
const MARGIN: f64 = 20.0;
/// The margin for a model of at most two first-order terms, whose starting points are nearer their maxima.
const SIMPLE_MARGIN: f64 = 8.0;
/// Inverse roots, AR then MA, of the real pairs that nearly cancel. A simple model needs the first two.
const REAL_PAIRS: [(f64, f64); 4] = [(0.85, 0.97), (-0.85, -0.97), (0.5, 0.5), (-0.5, -0.5)];
/// The moduli, AR then MA, of the complex inverse roots that make a notch and a peak in the spectrum.
const NOTCH: (f64, f64) = (0.85, 0.98);
const PEAK: (f64, f64) = (0.97, 0.9);
/// The maximum number of frequencies scanned for notches and for peaks, and the number of each that start a
/// run.
const MAX_FREQUENCIES: usize = 32;
const STARTS_PER_SCAN: usize = 2;

/// Returns the lowest minimum found, or `None` if the cost is not finite at any starting point.
pub(crate) fn find_best_minimum(
    estimator: &mut Estimator,
    regression: &Regression,
    order: Order,
    method: Method,
) -> Option<Minimum> {
    let zero = vec![0.0; order.terms()];
    let best =
        (estimator.minimise(regression, order, method, estimate_initial_parameters(regression, order)))
            .or_else(|| estimator.minimise(regression, order, method, zero.clone()))?;
    let has_many_gaps = regression.design.has_many_gaps();
    if order.terms() == 0 || (order.ma_lags() == 0 && !has_many_gaps && best.has_converged()) {
        return Some(best);
    }
    let is_simple = order.terms() <= 2 && order.q < 2 && order.seasonal_q < 2 && !has_many_gaps;
    let (margin, pairs) =
        if is_simple { (SIMPLE_MARGIN, &REAL_PAIRS[..2]) } else { (MARGIN, &REAL_PAIRS[..]) };
    let mut multistart = MultiStart { estimator, regression, order, method, margin, best };
    if !is_simple || multistart.is_within_margin(0.0) {
        multistart.try_start(zero);
    }
    multistart.try_unit_roots();
    let previous_cost = multistart.best.cost;
    for seasonal in [false, true] {
        multistart.try_real_pairs(seasonal, pairs);
        multistart.try_complex_pairs(seasonal);
    }
    // The structured starting points miss some maxima of large models, and of models with more MA than AR
    // terms.
    let extra_term_count = order.terms().saturating_sub(4)
        + order.q.saturating_sub(order.p.max(1))
        + order.seasonal_q.saturating_sub(order.seasonal_p.max(1));
    for index in 0..(2 * extra_term_count).min(6) {
        multistart.try_start(generate_quasi_random_start(order, index));
    }
    if multistart.best.cost < previous_cost {
        multistart.try_unit_roots();
    }
    Some(multistart.best)
}

struct MultiStart<'a> {
    estimator: &'a mut Estimator,
    regression: &'a Regression,
    order: Order,
    method: Method,
    margin: f64,
    best: Minimum,
}

impl MultiStart<'_> {
    /// Returns the best log-likelihood so far minus the log-likelihood at `cost`.
    fn log_likelihood_deficit(&self, cost: f64) -> f64 {
        0.5 * self.regression.design.observation_count as f64 * (cost - self.best.cost)
    }

    fn is_within_margin(&self, cost: f64) -> bool {
        self.log_likelihood_deficit(cost) < self.margin
    }

    fn try_start(&mut self, start: Vec<f64>) {
        let minimum = self.estimator.minimise_with_cutoff(
            self.regression,
            self.order,
            self.method.into(),
            start,
            Some(&self.best),
        );
        if let Some(minimum) = minimum.filter(|minimum| self.log_likelihood_deficit(minimum.cost) < -1e-4) {
            self.best = minimum;
        }
    }

    /// Returns the cost of each of the concatenated `parameter_sets`.
    fn evaluate_costs(&mut self, parameter_sets: &[f64]) -> Vec<f64> {
        let mut costs = vec![f64::INFINITY; parameter_sets.len() / self.order.terms()];
        self.estimator.batch.evaluate_costs(
            &self.regression.canonical,
            self.order,
            self.method,
            parameter_sets,
            f64::INFINITY,
            &mut costs,
        );
        costs
    }

    /// Starts from the best MA part projected onto each face of the invertible region, where the likelihood's
    /// normal derivative is zero.
    fn try_unit_roots(&mut self) {
        let [_, ma, _, seasonal_ma] = self.order.parameter_ranges();
        let mut starts = Vec::new();
        for part in [ma, seasonal_ma] {
            let mut partials = self.best.parameters.clone();
            partials[part.clone()].iter_mut().for_each(|theta| *theta *= -0.999);
            convert_to_partials(&mut partials[part.clone()]);
            for (index, boundary) in part.clone().flat_map(|index| [(index, 0.99), (index, -0.99)]) {
                if (partials[index] - boundary).abs() > 0.02 {
                    let offset = starts.len();
                    starts.extend_from_slice(&partials);
                    starts[offset + index] = boundary;
                    moving_average_from_partials(&mut starts[offset..][part.clone()]);
                }
            }
        }
        for (cost, start) in
            self.evaluate_costs(&starts).into_iter().zip(starts.chunks_exact(self.order.terms()))
        {
            if self.is_within_margin(cost) {
                self.try_start(start.to_vec());
            }
        }
    }

    /// Starts from the nested model with one AR and one MA term fewer, times real roots that nearly cancel.
    fn try_real_pairs(&mut self, seasonal: bool, pairs: &[(f64, f64)]) {
        let Some(nested_model) = self.fit_nested_model(seasonal, 1, 1) else { return };
        for &(ar, ma) in pairs {
            let mut start = Vec::new();
            nested_model.append_parameters(&[ar], &[ma], &mut start);
            self.try_start(start);
        }
    }

    /// Starts from a nested model times a spectral notch or peak, which takes two MA terms and, if available,
    /// two AR terms. Each extremum of the periodogram has its own local maximum, so a scan selects the
    /// frequencies.
    fn try_complex_pairs(&mut self, seasonal: bool) {
        let has_ar_pair = (if seasonal { self.order.seasonal_p } else { self.order.p }) >= 2;
        let (ar_terms, shapes) = if has_ar_pair { (2, &[NOTCH, PEAK][..]) } else { (0, &[NOTCH][..]) };
        match self.fit_nested_model(seasonal, ar_terms, 2) {
            Some(nested_model) => self.scan_frequencies(&nested_model, ar_terms, shapes, STARTS_PER_SCAN),
            None => self.try_moving_notches(seasonal),
        }
    }

    /// Starts from the best model with each of its MA root pairs near the unit circle moved to other
    /// frequencies. This covers series, such as those with a trend, on which every nested model is far worse.
    fn try_moving_notches(&mut self, seasonal: bool) {
        let part = self.order.parameter_ranges()[if seasonal { 3 } else { 1 }].clone();
        let best_coefficients = self.order.coefficients(&self.best.parameters);
        for quotient in deflate_complex_pairs(&best_coefficients[part.clone()], NOTCH.0) {
            let mut order = self.order;
            *(if seasonal { &mut order.seasonal_q } else { &mut order.q }) -= 2;
            let coefficients =
                [&best_coefficients[..part.start], &quotient, &best_coefficients[part.end..]].concat();
            // One of the scan's minima is the pair's own frequency.
            self.scan_frequencies(
                &NestedModel { order, coefficients, seasonal },
                0,
                &[NOTCH],
                STARTS_PER_SCAN + 1,
            );
        }
    }

    /// Multiplies `nested_model` by each of `shapes`, with `ar_terms` AR terms, on a grid of frequencies, and
    /// starts from the best `start_count` local minima of each.
    fn scan_frequencies(
        &mut self,
        nested_model: &NestedModel,
        ar_terms: usize,
        shapes: &[(f64, f64)],
        start_count: usize,
    ) {
        let terms = self.order.terms();
        let frequencies =
            (self.regression.design.observation_count / 2).next_multiple_of(8).clamp(8, MAX_FREQUENCIES);
        for &(ar, ma) in shapes {
            let mut starts = Vec::with_capacity(frequencies * terms);
            for index in 0..frequencies {
                let cosine = (PI * (index as f64 + 0.5) / frequencies as f64).cos();
                let factor = |modulus: f64| [2.0 * modulus * cosine, -modulus * modulus];
                nested_model.append_parameters(&factor(ar)[..ar_terms], &factor(ma), &mut starts);
            }
            let costs = self.evaluate_costs(&starts);
            let neighbours = |index: usize| &costs[index.saturating_sub(1)..frequencies.min(index + 2)];
            let is_local_minimum =
                |&index: &usize| neighbours(index).iter().all(|&cost| cost >= costs[index]);
            let local_minima: Vec<usize> = (0..frequencies).filter(is_local_minimum).collect();
            let local_costs = Vec::from_fn(local_minima.len(), |position| costs[local_minima[position]]);
            for &position in sort_indices(&local_costs).iter().take(start_count) {
                let index = local_minima[position];
                if self.is_within_margin(costs[index]) {
                    self.try_start(starts[index * terms..][..terms].to_vec());
                }
            }
        }
    }

    /// Fits the nested model with `ar` and `ma` fewer terms. Returns `None` if it does not exist or is
    /// outside the margin.
    fn fit_nested_model(&mut self, seasonal: bool, ar: usize, ma: usize) -> Option<NestedModel> {
        let mut order = self.order;
        let (p, q) = if seasonal {
            (&mut order.seasonal_p, &mut order.seasonal_q)
        } else {
            (&mut order.p, &mut order.q)
        };
        (*p, *q) = (p.checked_sub(ar)?, q.checked_sub(ma)?);
        let minimum =
            self.estimator.minimise(self.regression, order, self.method, vec![0.0; order.terms()])?;
        self.is_within_margin(minimum.cost).then(|| NestedModel {
            coefficients: order.coefficients(&minimum.parameters),
            order,
            seasonal,
        })
    }
}

/// The optimum of a model with fewer non-seasonal, or fewer seasonal, terms.
struct NestedModel {
    order: Order,
    coefficients: Vec<f64>,
    seasonal: bool,
}

impl NestedModel {
    /// Appends to `parameter_sets` the parameters of this model multiplied by `ar_factor` and `ma_factor`.
    fn append_parameters(&self, ar_factor: &[f64], ma_factor: &[f64], parameter_sets: &mut Vec<f64>) {
        let factors =
            if self.seasonal { [&[], &[], ar_factor, ma_factor] } else { [ar_factor, ma_factor, &[], &[]] };
        for ((part, factor), is_ar) in
            self.order.parameter_ranges().into_iter().zip(factors).zip([true, false, true, false])
        {
            let (offset, sign) = (parameter_sets.len(), if is_ar { 1.0 } else { -1.0 });
            self.coefficients[part].iter().for_each(|value| parameter_sets.push(sign * value));
            factor.iter().for_each(|_| parameter_sets.push(0.0));
            multiply_in_place(&mut parameter_sets[offset..], factor);
            if is_ar {
                convert_to_partials(&mut parameter_sets[offset..])
            } else {
                negate(&mut parameter_sets[offset..])
            }
        }
    }
}

/// Returns element `index` of a low-discrepancy sequence in the cube from -0.9 to 0.9 with `dim` axes: the
/// additive recurrence on the powers of the generalised golden ratio.
pub(super) fn generate_quasi_random_point(dim: usize, index: usize) -> Vec<f64> {
    let terms = dim as i32;
    let ratio = (0..20).fold(2.0_f64, |ratio, _| (1.0 + ratio).powf(1.0 / f64::from(terms + 1)));
    let fraction = |axis: i32| (0.5 + (index + 1) as f64 / ratio.powi(axis)).fract();
    (1..=terms).map(|axis| -0.9 * (PI * fraction(axis)).cos()).collect()
}

/// Returns element `index` of a low-discrepancy sequence over the stationary and invertible models.
fn generate_quasi_random_start(order: Order, index: usize) -> Vec<f64> {
    let mut parameters = generate_quasi_random_point(order.terms(), index);
    let [_, ma, _, seasonal_ma] = order.parameter_ranges();
    moving_average_from_partials(&mut parameters[ma]);
    moving_average_from_partials(&mut parameters[seasonal_ma]);
    parameters
}

fn moving_average_from_partials(values: &mut [f64]) {
    convert_from_partials(values);
    negate(values);
}

fn negate(values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value = -*value);
}
