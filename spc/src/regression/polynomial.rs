//! Polynomial least squares.

use crate::Moments;
use crate::error::{
    Result, check_in_range, check_length, check_max_count, check_min_count, check_no_infinity,
};
use crate::numeric::gram_schmidt::{orthonormalise, project_out};
use crate::numeric::kernels::dot;

const MAX_DEGREE: usize = 15;

/// A least-squares polynomial, from [`polynomial_fit`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PolynomialFit {
    /// The coefficients of the powers of `x`, the constant first.
    pub coefficients: Vec<f64>,
    /// The fraction of the variance of `y` that the fit explains; 1 when `y` is constant.
    pub r_squared: f64,
    /// The sum of the squared residuals.
    pub residual_squares: f64,
    /// The number of points, gaps not counted.
    pub count: usize,
    centre: f64,
    scale: f64,
    /// The coefficients of the powers of `(x - centre) / scale`.
    centred: Vec<f64>,
}

impl PolynomialFit {
    /// The polynomial at `x`. Far from the origin this keeps digits that `coefficients` cannot.
    pub fn value(&self, x: f64) -> f64 {
        let u = (x - self.centre) / self.scale;
        self.centred.iter().copied().rev().reduce(|sum, coefficient| sum * u + coefficient).unwrap_or(0.0)
    }
}

/// Fits a polynomial of `degree`, at most 15, to `y` against `x`. A point with a NaN is a gap.
///
/// ```
/// let fit = spc::polynomial_fit(&[0.0, 1.0, 2.0, 3.0], &[1.0, 2.0, 5.0, 10.0], 2)?;
/// assert!((fit.value(4.0) - 17.0).abs() < 1e-12 && fit.r_squared > 0.999);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, a value is infinite, or there are no more distinct `x` than `degree`.
pub fn polynomial_fit(x: &[f64], y: &[f64], degree: usize) -> Result<PolynomialFit> {
    check_length("y values", x.len(), y.len())?;
    check_max_count("the degree", MAX_DEGREE, degree)?;
    check_no_infinity("x value", x)?;
    check_no_infinity("y value", y)?;
    let mut points = (Vec::with_capacity(x.len()), Vec::with_capacity(x.len()));
    points.extend(x.iter().zip(y).map(|(&x, &y)| (x, y)).filter(|(x, y)| !x.is_nan() && !y.is_nan()));
    let (x, mut y): (Vec<f64>, Vec<f64>) = points;
    check_min_count("points", degree + 1, x.len())?;

    let centre = Moments::of(&x).mean()?;
    let scale = check_in_range(
        "the range of x",
        x.iter().map(|x| (x - centre).abs()).fold(f64::MIN_POSITIVE, f64::max),
    )?;
    let mut powers = vec![vec![1.0; x.len()]];
    for power in 0..degree {
        powers.push(
            powers[power]
                .iter()
                .zip(&x)
                .map(|(lower_order, x)| lower_order * ((x - centre) / scale))
                .collect(),
        );
    }
    let basis = orthonormalise(&mut powers, 1e-7)?;
    check_min_count("distinct x values", degree + 1, basis.dependent.first().copied().unwrap_or(degree + 1))?;

    let mean = Moments::from_checked(&y, 1)?.mean()?;
    y.iter_mut().for_each(|y| *y -= mean);
    let total_squares = dot(&y, &y);
    let mut centred = basis.coefficients(&project_out(&powers, &mut y));
    centred[0] += mean;
    let residual_squares = dot(&y, &y);

    // Horner's scheme on whole polynomials undoes the centring.
    let mut coefficients = vec![0.0; degree + 1];
    for &next in centred.iter().rev() {
        let mut lower_order = 0.0;
        for coefficient in &mut coefficients {
            (*coefficient, lower_order) = (
                check_in_range("a polynomial coefficient", (lower_order - *coefficient * centre) / scale)?,
                *coefficient,
            );
        }
        coefficients[0] += next;
    }
    let r_squared = if total_squares > 0.0 { (1.0 - residual_squares / total_squares).max(0.0) } else { 1.0 };
    Ok(PolynomialFit { coefficients, r_squared, residual_squares, count: x.len(), centre, scale, centred })
}
