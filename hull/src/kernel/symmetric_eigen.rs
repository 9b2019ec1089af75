//! The eigenvectors of a symmetric matrix of up to four rows, by Jacobi's method.
//!
//! It takes a fraction of the compile time of nalgebra's decompositions.

use std::array::from_fn;

use crate::kernel::bucket_sort::argsort;

/// Convergence is quadratic, so about five sweeps suffice.
const MAX_SWEEP_COUNT: usize = 32;

/// Returns orthonormal eigenvectors of the first `len` rows and columns of `matrix`, by decreasing eigenvalue.
pub(crate) fn compute_eigenvectors(mut matrix: [[f64; 4]; 4], len: usize) -> Vec<[f64; 4]> {
    let mut vectors: [[f64; 4]; 4] = from_fn(|i| from_fn(|j| f64::from(i == j)));
    let tolerance = 1e-3 * f64::EPSILON * matrix.as_flattened().iter().fold(0.0, |max, v| v.abs().max(max));
    for _ in 0..MAX_SWEEP_COUNT {
        let mut has_converged = true;
        for q in 1..len {
            for p in 0..q {
                let element = matrix[p][q];
                if element.abs() <= tolerance {
                    continue;
                }
                has_converged = false;
                let cotangent = 0.5 * (matrix[q][q] - matrix[p][p]) / element;
                let tangent = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
                let cosine = (tangent * tangent + 1.0).sqrt().recip();
                let rotate = |a: f64, b: f64| (cosine * (a - tangent * b), cosine * (b + tangent * a));
                let diagonal = (matrix[p][p] - tangent * element, matrix[q][q] + tangent * element);
                for k in 0..len {
                    (vectors[p][k], vectors[q][k]) = rotate(vectors[p][k], vectors[q][k]);
                    if k != p && k != q {
                        (matrix[p][k], matrix[q][k]) = rotate(matrix[p][k], matrix[q][k]);
                        (matrix[k][p], matrix[k][q]) = (matrix[p][k], matrix[q][k]);
                    }
                }
                ((matrix[p][p], matrix[q][q]), matrix[p][q], matrix[q][p]) = (diagonal, 0.0, 0.0);
            }
        }
        if has_converged {
            break;
        }
    }
    argsort(&Vec::from_fn(len, |k| -matrix[k][k])).iter().map(|&k| vectors[k]).collect()
}

#[cfg(test)]
mod tests {
    use super::compute_eigenvectors;
    use crate::kernel::vector::{dot, max_norm, scale, sub};

    #[test]
    fn eigenvectors_are_orthonormal_and_ordered_by_eigenvalue() {
        let matrix =
            [[2.0, -1.0, 0.0, 0.0], [-1.0, 2.0, -1.0, 0.0], [0.0, -1.0, 2.0, -1.0], [0.0, 0.0, -1.0, 2.0]];
        let vectors = compute_eigenvectors(matrix, 4);
        for (k, &vector) in vectors.iter().enumerate() {
            let expected = 2.0 + 2.0 * ((k + 1) as f64 * std::f64::consts::PI / 5.0).cos();
            assert!(max_norm(sub(matrix.map(|row| dot(row, vector)), scale(vector, expected))) < 1e-14);
            assert!((0..4).all(|other| (dot(vector, vectors[other]) - f64::from(other == k)).abs() < 1e-14));
        }
    }
}
