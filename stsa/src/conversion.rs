//! Conversions from and to the arrays of `ndarray` and `nalgebra`.

use std::borrow::Cow;
use std::ops::Deref;

use crate::sample::Sample;

/// The samples of a one-dimensional `ndarray` array or a `nalgebra` column vector, as a slice. Only a
/// contiguous `ndarray` array is read in place.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples<'a, T: Sample>(Cow<'a, [T]>);

/// The rows of an `ndarray` or `nalgebra` matrix, as a slice of windows or of channels. `From` takes
/// each row as a signal; pass the transpose for columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Windows<'a, T: Sample>(Vec<Cow<'a, [T]>>);

impl<T: Sample> Deref for Samples<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, T: Sample> Deref for Windows<'a, T> {
    type Target = [Cow<'a, [T]>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[cfg(feature = "ndarray")]
mod with_ndarray {
    use ndarray::{Array2, ArrayBase, ArrayView1, Data, Ix1, Ix2};

    use super::{Cow, Sample, Samples, Windows};
    use crate::{Error, Result, StochasticMatrix};

    fn read_lane<T: Sample>(lane: ArrayView1<'_, T>) -> Cow<'_, [T]> {
        lane.to_slice().map_or_else(|| Cow::Owned(lane.to_vec()), Cow::Borrowed)
    }

    impl<'a, T: Sample, S: Data<Elem = T>> From<&'a ArrayBase<S, Ix1, T>> for Samples<'a, T> {
        fn from(array: &'a ArrayBase<S, Ix1, T>) -> Self {
            Self(read_lane(array.view()))
        }
    }

    impl<'a, T: Sample, S: Data<Elem = T>> From<&'a ArrayBase<S, Ix2, T>> for Windows<'a, T> {
        fn from(array: &'a ArrayBase<S, Ix2, T>) -> Self {
            Self(array.outer_iter().map(read_lane).collect())
        }
    }

    impl<S: Data<Elem = f64>> TryFrom<&ArrayBase<S, Ix2, f64>> for StochasticMatrix {
        type Error = Error;

        fn try_from(array: &ArrayBase<S, Ix2, f64>) -> Result<Self> {
            Self::new(array.nrows(), array.ncols(), array.iter().copied().collect())
        }
    }

    impl From<&StochasticMatrix> for Array2<f64> {
        fn from(matrix: &StochasticMatrix) -> Self {
            Self::from_shape_fn((matrix.rows(), matrix.columns()), |cell| matrix[cell])
        }
    }
}

#[cfg(feature = "nalgebra")]
mod with_nalgebra {
    use nalgebra::{DMatrix, Dim, Matrix, RawStorage, U1};

    use super::{Sample, Samples, Windows};
    use crate::{Error, Result, StochasticMatrix};

    fn iterate_row<T: Copy, R: Dim, C: Dim, S: RawStorage<T, R, C>>(
        matrix: &Matrix<T, R, C, S>,
        row: usize,
    ) -> impl Iterator<Item = T> {
        (0..matrix.ncols()).map(move |column| matrix[(row, column)])
    }

    impl<T: Sample, R: Dim, S: RawStorage<T, R>> From<&Matrix<T, R, U1, S>> for Samples<'_, T> {
        fn from(vector: &Matrix<T, R, U1, S>) -> Self {
            Self(vector.iter().copied().collect())
        }
    }

    impl<T: Sample, R: Dim, C: Dim, S: RawStorage<T, R, C>> From<&Matrix<T, R, C, S>> for Windows<'_, T> {
        fn from(matrix: &Matrix<T, R, C, S>) -> Self {
            Self(Vec::from_fn(matrix.nrows(), |row| iterate_row(matrix, row).collect()))
        }
    }

    impl<R: Dim, C: Dim, S: RawStorage<f64, R, C>> TryFrom<&Matrix<f64, R, C, S>> for StochasticMatrix {
        type Error = Error;

        fn try_from(matrix: &Matrix<f64, R, C, S>) -> Result<Self> {
            let values = (0..matrix.nrows()).flat_map(|row| iterate_row(matrix, row)).collect();
            Self::new(matrix.nrows(), matrix.ncols(), values)
        }
    }

    impl From<&StochasticMatrix> for DMatrix<f64> {
        fn from(matrix: &StochasticMatrix) -> Self {
            Self::from_row_iterator(matrix.rows(), matrix.columns(), matrix.iter())
        }
    }
}
