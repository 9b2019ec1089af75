//! The principal components of a table.

use nalgebra::DMatrix;

use crate::error::{Error, Result, check_in_range, check_length, check_max_count, check_min_count, require};
use crate::numeric::gram_schmidt::project_out;
use crate::numeric::kernels::{add_scaled, dot, scale_values};
use crate::numeric::sort::{Reading, sort_readings};
use crate::numeric::{self, with_simd};

/// The work grows with the cube of the table's shorter side.
const MAX_SIDE: usize = 2000;
/// A component with less than this fraction of the first one's sum of squares is rounding error.
const MIN_EIGENVALUE_RATIO: f64 = 1e-14;

/// The directions in which some rows vary most, from [`principal_components`].
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Components {
    /// Orthonormal, the strongest first.
    pub directions: Vec<Vec<f64>>,
    /// The rows' sum of squares along each.
    pub squares: Vec<f64>,
}

impl Components {
    /// Subtracts the components from `row`, and returns its score on each. The sum of squares of the residual
    /// is the row's Q statistic.
    ///
    /// # Errors
    /// If the row has another length than the baseline's, or a value that is not finite.
    pub fn remove_from(&self, row: &mut [f64]) -> Result<Vec<f64>> {
        self.directions
            .iter()
            .try_for_each(|direction| check_length("values in the row", direction.len(), row.len()))?;
        check_sum_of_squares(row, "value", &|position| position)?;
        Ok(project_out(&self.directions, row))
    }
}

/// Up to `max_components` principal components of some rows, each with a sum of squares above `min_sum_of_squares`.
///
/// The rows are deviations, from their mean or any other model. There may be any number of up to 2,000 values, or up to
/// 2,000 of any length, such as spectra or batch profiles.
///
/// ```
/// let profiles = [[1.0, 2.0, 2.0, 0.0], [-2.0, -4.0, -4.0, 0.0], [1.0, 2.0, 2.0, 0.0]];
/// let usual = spc::principal_components(&profiles, 2, 0.0)?;
/// let mut new = [2.0, 4.0, 4.0, 0.5];
/// assert_eq!(usual.remove_from(&mut new)?.len(), 1);
/// assert!(new[0].abs() < 1e-12 && new[3] == 0.5);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If there are no rows or values, or too many of both, their lengths differ, a value is not finite, or `min_sum_of_squares` is negative.
pub fn principal_components<R: AsRef<[f64]>>(
    rows: &[R],
    max_components: usize,
    min_sum_of_squares: f64,
) -> Result<Components> {
    find_components(&rows.iter().map(AsRef::as_ref).collect::<Vec<_>>(), max_components, min_sum_of_squares)
}

/// Not generic, so that the SIMD code and the eigendecomposition are compiled once.
fn find_components(rows: &[&[f64]], max_components: usize, min_sum_of_squares: f64) -> Result<Components> {
    check_min_count("rows", 1, rows.len())?;
    check_min_count("values in a row", 1, rows[0].len())?;
    check_max_count("the shorter side of the table", MAX_SIDE, rows.len().min(rows[0].len()))?;
    require(min_sum_of_squares >= 0.0, "min_sum_of_squares", min_sum_of_squares, "a number of at least 0")?;
    rows.iter().try_for_each(|row| check_length("values in each row", rows[0].len(), row.len()))?;
    decompose(rows, max_components, min_sum_of_squares)
}

/// Eigendecomposes the Gram matrix of the rows, or of the columns if those are fewer.
fn decompose(rows: &[&[f64]], max_components: usize, min_sum_of_squares: f64) -> Result<Components> {
    for (index, row) in rows.iter().enumerate() {
        check_sum_of_squares(row, "a value of row", &|_| index)?;
    }
    let (width, is_tall) = (rows[0].len(), rows.len() > rows[0].len());
    let size = width.min(rows.len());
    // The decomposition reads only the lower triangle.
    let mut gram = DMatrix::zeros(size, size);
    let cells = gram.as_mut_slice();
    if is_tall {
        with_simd(
            #[inline(always)]
            || {
                for row in rows {
                    for (position, column) in cells.chunks_mut(size).enumerate() {
                        numeric::add_scaled(&mut column[position..], row[position], &row[position..]);
                    }
                }
            },
        );
    } else {
        for (index, row) in rows.iter().enumerate() {
            (0..=index).for_each(|position| cells[position * size + index] = dot(row, rows[position]));
        }
    }
    let trace = check_in_range("the total sum of squares", gram.trace())?;
    let eigen = gram
        .try_symmetric_eigen(f64::EPSILON, 100 * size)
        .ok_or(Error::OutOfRange { name: "the total sum of squares", value: trace })?;
    let squares = &eigen.eigenvalues;
    let min_eigenvalue = min_sum_of_squares
        .max(MIN_EIGENVALUE_RATIO * check_in_range("the largest eigenvalue", squares.max())?)
        .max(f64::MIN_POSITIVE);
    let mut order = Vec::from_fn(size, |index| Reading { value: -squares[index], index });
    order.retain(|entry| -entry.value > min_eigenvalue);
    sort_readings(&mut order);
    let mut components = Components::default();
    for Reading { index, .. } in order.into_iter().take(max_components) {
        let mut direction = vec![0.0; width];
        for (position, &weight) in eigen.eigenvectors.column(index).iter().enumerate() {
            if is_tall {
                direction[position] = weight
            } else {
                add_scaled(&mut direction, weight, rows[position])
            }
        }
        project_out(&components.directions, &mut direction);
        let scale = dot(&direction, &direction).sqrt().recip();
        scale_values(&mut direction, scale);
        components.directions.push(direction);
        components.squares.push(squares[index]);
    }
    Ok(components)
}

fn check_sum_of_squares(row: &[f64], what: &'static str, index: &dyn Fn(usize) -> usize) -> Result<f64> {
    check_in_range("a row's sum of squares", dot(row, row)).map_err(|error| {
        match row.iter().position(|value| !value.is_finite()) {
            Some(position) => Error::NonFinite { what, index: index(position), value: row[position] },
            None => error,
        }
    })
}
