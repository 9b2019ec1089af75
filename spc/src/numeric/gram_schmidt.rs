//! Modified Gram-Schmidt orthonormalisation.

use crate::error::{Error, Result};
use crate::numeric::kernels::{add_scaled, dot, scale_values};

/// Subtracts from `column` its projection on each orthonormal vector of `basis`, and returns the coefficients
/// of those projections.
pub(crate) fn project_out(basis: &[Vec<f64>], column: &mut [f64]) -> Vec<f64> {
    let mut projections = vec![0.0; basis.len()];
    for (projection, basis_vector) in projections.iter_mut().zip(basis) {
        *projection = dot(basis_vector, column);
        add_scaled(column, -*projection, basis_vector);
    }
    projections
}

/// The result of [`orthonormalise`].
pub(crate) struct OrthonormalBasis {
    /// Row `j` holds the `j + 1` weights that give new column `j` from the old columns.
    pub weights: Vec<Vec<f64>>,
    /// The indices of the linearly dependent columns, which are set to zero. Their weights assume a residual
    /// of 10⁻⁶ of the column's norm.
    pub dependent: Vec<usize>,
}

impl OrthonormalBasis {
    /// The coefficients on the old columns, from the `projections` along the new ones.
    pub fn coefficients(&self, projections: &[f64]) -> Vec<f64> {
        let mut coefficients = vec![0.0; projections.len()];
        projections
            .iter()
            .zip(&self.weights)
            .for_each(|(&projection, row)| add_scaled(&mut coefficients, projection, row));
        coefficients
    }
}

/// Makes `columns` orthonormal by modified Gram-Schmidt. A column is dependent if its residual is at most
/// `min_residual_fraction` of its norm.
pub(crate) fn orthonormalise(
    columns: &mut [Vec<f64>],
    min_residual_fraction: f64,
) -> Result<OrthonormalBasis> {
    let (mut weights, mut dependent) = (Vec::<Vec<f64>>::with_capacity(columns.len()), Vec::new());
    for index in 0..columns.len() {
        let (basis, rest) = columns.split_at_mut(index);
        let column = &mut rest[0];
        let squares = dot(column, column);
        if !squares.is_normal() && column.iter().any(|&value| value != 0.0) {
            return Err(Error::OutOfRange { name: "a column's sum of squares", value: squares });
        }
        let projections = project_out(basis, column);
        let residual_norm = dot(column, column).sqrt();
        let is_independent = residual_norm > min_residual_fraction * squares.sqrt();
        let scale = if is_independent { residual_norm.recip() } else { 0.0 };
        scale_values(column, scale);
        dependent.extend((!is_independent).then_some(index));
        let scale = if is_independent || squares == 0.0 { scale } else { 1e6 / squares.sqrt() };
        let mut row = vec![0.0; index + 1];
        row[index] = scale;
        for (earlier, projection) in weights.iter().zip(projections) {
            add_scaled(&mut row, -projection * scale, earlier);
        }
        weights.push(row);
    }
    Ok(OrthonormalBasis { weights, dependent })
}
