//! A row-major matrix, and its conversions from other layouts.

use std::ops::Deref;

use crate::error::{Result, require_length};
use crate::sample::Sample;

/// A row-major matrix with one row per time. It dereferences to the slice that the fits take.
///
/// With the `ndarray` or `nalgebra` feature, `Rows::from(&matrix)` converts a vector or matrix of that crate,
/// in any memory layout.
///
/// ```
/// use tsforecast::{Rows, Var};
///
/// let orders = [3.0, 5.0, 4.0, 8.0, 6.0, 7.0, 5.0, 9.0];
/// let deliveries = [2.0, 3.0, 5.0, 3.0, 8.0, 6.0, 8.0, 5.0];
/// let rows = Rows::from_columns(&[orders, deliveries])?;
/// assert_eq!(rows[..4], [3.0, 2.0, 5.0, 3.0]);
/// assert_eq!(Var::new(1).fit(&rows, rows.columns())?.dim(), 2);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    pub(crate) values: Vec<f64>,
    pub(crate) columns: usize,
}

impl Rows {
    /// Interleaves `columns`, each of which is one series.
    ///
    /// # Errors
    /// If the columns differ in length.
    pub fn from_columns<T: Sample>(columns: &[impl AsRef<[T]>]) -> Result<Self> {
        let row_count = columns.first().map_or(0, |column| column.as_ref().len());
        for column in columns {
            require_length("column", row_count, column.as_ref().len())?;
        }
        let values =
            (0..row_count).flat_map(|row| columns.iter().map(move |column| column.as_ref()[row].as_()));
        Ok(Self { values: values.collect(), columns: columns.len() })
    }

    /// The number of values in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }
}

impl Deref for Rows {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values
    }
}

impl From<Rows> for Vec<f64> {
    fn from(rows: Rows) -> Self {
        rows.values
    }
}

/// The array becomes one column.
#[cfg(feature = "ndarray")]
impl<T: Sample, S: ndarray::Data<Elem = T>> From<&ndarray::ArrayBase<S, ndarray::Ix1>> for Rows {
    fn from(array: &ndarray::ArrayBase<S, ndarray::Ix1>) -> Self {
        Self { values: array.iter().map(|value| value.as_()).collect(), columns: 1 }
    }
}

/// Axis 0 is time.
#[cfg(feature = "ndarray")]
impl<T: Sample, S: ndarray::Data<Elem = T>> From<&ndarray::ArrayBase<S, ndarray::Ix2>> for Rows {
    fn from(array: &ndarray::ArrayBase<S, ndarray::Ix2>) -> Self {
        Self { values: array.iter().map(|value| value.as_()).collect(), columns: array.ncols() }
    }
}

/// Each row of the matrix is one time.
#[cfg(feature = "nalgebra")]
impl<T, R, C, S> From<&nalgebra::Matrix<T, R, C, S>> for Rows
where
    T: Sample,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    S: nalgebra::RawStorage<T, R, C>,
{
    fn from(matrix: &nalgebra::Matrix<T, R, C, S>) -> Self {
        let columns = matrix.ncols();
        let values = Vec::from_fn(matrix.len(), |index| matrix[(index / columns, index % columns)].as_());
        Self { values, columns }
    }
}
