//! Least squares on several columns.

use crate::error::{Error, Result, check_in_range, check_length, check_max_count, check_no_infinity};
use crate::numeric::gram_schmidt::{orthonormalise, project_out};
use crate::numeric::kernels::{add_scaled, dot};

/// A column is linearly dependent if its residual on the earlier columns is below this fraction of its norm.
const MIN_RESIDUAL_FRACTION: f64 = 1e-10;
const MAX_COLUMNS: usize = 2000;

/// A least-squares fit, from [`linear_fit`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LinearFit {
    /// One for each column.
    pub coefficients: Vec<f64>,
    /// The coefficients' covariance matrix for noise of unit variance, row by row.
    pub inverse: Vec<f64>,
    /// The residual of each value; NaN in a row with a gap.
    pub residuals: Vec<f64>,
    /// The sum of the squared residuals.
    pub residual_squares: f64,
    /// The rows without a gap less the number of independent columns.
    pub freedom: usize,
}

/// Fits `y` as a weighted sum of up to 2,000 `columns`, over the rows without a NaN.
///
/// A chart of the residuals then watches `y` whatever the columns do. There is no constant term unless a column
/// supplies it. A column that is a combination of those before it, to ten digits, gets a coefficient of zero.
/// Its variance is then huge, so that a prediction for a row that breaks the combination is not trusted. A column of
/// zeros has no variance.
///
/// ```
/// let (constant, heat) = ([1.0; 4], [-3.0, -1.0, 1.0, 3.0]);
/// let fit = spc::linear_fit(&[constant, heat], &[4.0, f64::NAN, 12.0, 16.0])?;
/// assert!((fit.coefficients[1] - 2.0).abs() < 1e-9 && fit.freedom == 1);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, there are too many columns, or a value is infinite or too large or small to square.
pub fn linear_fit<C: AsRef<[f64]>>(columns: &[C], y: &[f64]) -> Result<LinearFit> {
    fit_slices(&columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(), y)
}

/// Not generic, so that the fit is compiled once and not in each caller's crate.
fn fit_slices(columns: &[&[f64]], y: &[f64]) -> Result<LinearFit> {
    check_max_count("the number of columns", MAX_COLUMNS, columns.len())?;
    columns.iter().try_for_each(|column| check_length("values in each column", y.len(), column.len()))?;
    let mut residuals = y.to_vec();
    for column in columns {
        add_scaled(&mut residuals, 0.0, column);
    }
    let mut orthonormal_columns: Vec<Vec<f64>> = columns.iter().map(|column| column.to_vec()).collect();
    let mut gaps = Vec::new();
    if !dot(&residuals, &residuals).is_finite() {
        check_no_infinity("y value", y)?;
        check_no_infinite_column(columns)?;
        gaps.extend((0..y.len()).filter(|&row| residuals[row].is_nan()));
        for column in orthonormal_columns.iter_mut().chain([&mut residuals]) {
            gaps.iter().for_each(|&row| column[row] = 0.0);
        }
    }
    let basis = orthonormalise(&mut orthonormal_columns, MIN_RESIDUAL_FRACTION)?;
    let coefficients = basis.coefficients(&project_out(&orthonormal_columns, &mut residuals));
    let column_count = columns.len();
    let mut inverse = vec![0.0; column_count * column_count];
    for weights in &basis.weights {
        for (row, &weight) in inverse.chunks_mut(column_count).zip(weights) {
            add_scaled(row, weight, weights);
        }
    }
    check_in_range(
        "the sum of the coefficients and their covariances",
        coefficients.iter().chain(&inverse).sum(),
    )?;
    let residual_squares = check_in_range("the residual sum of squares", dot(&residuals, &residuals))?;
    gaps.iter().for_each(|&row| residuals[row] = f64::NAN);
    let freedom = (y.len() - gaps.len()).saturating_sub(column_count - basis.dependent.len());
    Ok(LinearFit { coefficients, inverse, residuals, residual_squares, freedom })
}

pub(crate) fn check_no_infinite_column(columns: &[&[f64]]) -> Result<()> {
    let find_infinite =
        |(index, column): (usize, &&[f64])| Some((index, *column.iter().find(|value| value.is_infinite())?));
    let infinite = columns.iter().enumerate().find_map(find_infinite);
    infinite
        .map_or(Ok(()), |(index, value)| Err(Error::NonFinite { what: "a value of column", index, value }))
}
