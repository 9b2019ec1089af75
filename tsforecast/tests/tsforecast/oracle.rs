//! A naive ARIMA oracle: one dense Gaussian distribution over all observations and forecast steps.

use nalgebra::{DMatrix, DVector};
use tsforecast::ArimaFit;

/// The number of terms of the moving-average expansion: enough for the roots that the tests accept.
const EXPANSION_LEN: usize = 4000;

pub struct DenseGaussian {
    pub log_likelihood: f64,
    pub mean: Vec<f64>,
    /// For innovations of unit variance.
    pub std_dev: Vec<f64>,
}

fn build_polynomial(coefficients: &[f64], sign: f64, lag_step: usize) -> Vec<f64> {
    let mut terms = vec![0.0; coefficients.len() * lag_step + 1];
    terms[0] = 1.0;
    (1..).zip(coefficients).for_each(|(lag, value)| terms[lag * lag_step] = sign * value);
    terms
}

fn multiply(a: &[f64], b: &[f64]) -> Vec<f64> {
    let term = |k: usize| (0..=k).filter_map(|i| Some(a.get(i)? * b.get(k - i)?)).sum();
    (0..a.len() + b.len() - 1).map(term).collect()
}

fn divide(numerator: &[f64], denominator: &[f64], len: usize) -> Vec<f64> {
    let mut terms: Vec<f64> = Vec::new();
    for k in 0..len {
        let feedback: f64 = denominator[1..].iter().zip(terms.iter().rev()).map(|(a, b)| a * b).sum();
        terms.push(numerator.get(k).unwrap_or(&0.0) - feedback);
    }
    terms
}

/// Evaluates the coefficients of `fit` on `y`, which must have no gap among the values lost to differencing.
pub fn dense_gaussian(fit: &ArimaFit, y: &[f64], steps: usize) -> DenseGaussian {
    dense_gaussian_with_ma(fit, &fit.ma(), &fit.seasonal_ma(), y, steps)
}

/// As [`dense_gaussian`], with the MA coefficients of `fit` replaced by `ma` and `seasonal_ma`.
pub fn dense_gaussian_with_ma(
    fit: &ArimaFit,
    ma: &[f64],
    seasonal_ma: &[f64],
    y: &[f64],
    steps: usize,
) -> DenseGaussian {
    let (order, len) = (fit.order(), y.len() + steps);
    let ar = multiply(
        &build_polynomial(&fit.ar(), -1.0, 1),
        &build_polynomial(&fit.seasonal_ar(), -1.0, order.period),
    );
    let ma = multiply(&build_polynomial(ma, 1.0, 1), &build_polynomial(seasonal_ma, 1.0, order.period));
    let lag_steps = [vec![1; order.d], vec![order.period; order.seasonal_d]].concat();
    let differencing = lag_steps
        .iter()
        .fold(vec![1.0], |product, &lag_step| multiply(&product, &build_polynomial(&[1.0], -1.0, lag_step)));
    let (differencing_degree, weights) = (differencing.len() - 1, divide(&ma, &ar, EXPANSION_LEN));
    let covariances: Vec<f64> =
        (0..len).map(|lag| weights.iter().zip(&weights[lag..]).map(|(a, b)| a * b).sum()).collect();

    // The series is the extrapolation of its first values, plus the trend, plus the integrated process.
    let degree = lag_steps.len() as i32;
    let trend = |t: usize| {
        fit.constant().unwrap_or(0.0) * (t as f64 + 1.0).powi(degree)
            / f64::from((1..=degree).product::<i32>())
    };
    let start: Vec<f64> = (0..differencing_degree).map(|t| y[t] - trend(t)).collect();
    let initial_terms = if differencing_degree == 0 {
        Vec::new()
    } else {
        multiply(&start, &differencing)[..differencing_degree].to_vec()
    };
    let expected: Vec<f64> = divide(&initial_terms, &differencing, len)
        .iter()
        .enumerate()
        .map(|(t, level)| level + trend(t))
        .collect();
    let sums = divide(&[1.0], &differencing, len);
    let integration =
        DMatrix::from_fn(len, len, |i, j| if j >= differencing_degree && i >= j { sums[i - j] } else { 0.0 });
    let covariance = &integration
        * DMatrix::from_fn(len, len, |i, j| covariances[i.abs_diff(j)])
        * integration.transpose();

    let observed: Vec<usize> = (differencing_degree..y.len()).filter(|&t| !y[t].is_nan()).collect();
    let errors = DVector::from_iterator(observed.len(), observed.iter().map(|&t| y[t] - expected[t]));
    let cross_covariance = covariance.select_rows(&observed);
    let factor = cross_covariance.select_columns(&observed).cholesky().unwrap();
    let (count, gains) = (observed.len() as f64, factor.solve(&cross_covariance));
    let variance = errors.dot(&factor.solve(&errors)) / count;
    DenseGaussian {
        log_likelihood: -0.5
            * (count * ((std::f64::consts::TAU * variance).ln() + 1.0) + factor.ln_determinant()),
        mean: (y.len()..len).map(|t| expected[t] + gains.column(t).dot(&errors)).collect(),
        std_dev: (y.len()..len)
            .map(|t| (covariance[(t, t)] - gains.column(t).dot(&cross_covariance.column(t))).sqrt())
            .collect(),
    }
}
