//! The containers that are accepted as points, and their conversion to a row-major slice.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Deref;

use crate::error::{Error, Result};

/// A table with one row per observation.
///
/// | Container | Feature |
/// |---|---|
/// | A slice or array of numbers, row by row | |
/// | A slice or array of [`Row`]s | |
/// | `Array2` and its views, in any memory order | `ndarray` |
/// | `Matrix` and its views | `nalgebra` |
/// | Anything that dereferences to one of these, such as a `Vec` | |
///
/// Numbers are of any type that converts to `f64` without loss: `f64`, `f32`, integers of up to 32 bits, and
/// `bool`. `Kind` only keeps the implementations from overlapping, and is always inferred.
#[diagnostic::on_unimplemented(note = "pass a slice of numbers, a slice of rows, or a matrix")]
pub trait Observations<Kind> {
    /// The type of one coordinate.
    type Value: Copy + Into<f64>;

    /// Returns the coordinates row by row, and the row length if the container has one.
    ///
    /// # Errors
    /// If the rows differ in length.
    fn to_row_major(&self) -> Result<RowMajor<'_, Self::Value>>;
}

type RowMajor<'a, T> = (Cow<'a, [T]>, Option<usize>);

/// The coordinates of one observation: an array, a slice, a `Vec`, a pair or triple, or a vector or point of `ndarray` or
/// `nalgebra`.
pub trait Row {
    /// The type of one coordinate.
    type Value: Copy + Into<f64>;

    /// Appends the coordinates to `values`.
    fn append_to(&self, values: &mut Vec<Self::Value>);
}

/// The `Kind` of a container that has rows.
pub struct Rows;

/// The `Kind` of a pointer to a container of kind `K`.
pub struct Indirect<K>(PhantomData<K>);

impl<T: Copy + Into<f64>> Observations<T> for [T] {
    type Value = T;

    fn to_row_major(&self) -> Result<RowMajor<'_, T>> {
        Ok((Cow::Borrowed(self), None))
    }
}

impl<T: Copy + Into<f64>, const N: usize> Observations<T> for [T; N] {
    type Value = T;

    fn to_row_major(&self) -> Result<RowMajor<'_, T>> {
        Ok((Cow::Borrowed(self), None))
    }
}

impl<R: Row> Observations<Rows> for [R] {
    type Value = R::Value;

    fn to_row_major(&self) -> Result<RowMajor<'_, R::Value>> {
        let (mut values, mut row_len) = (Vec::new(), None);
        for (row, coordinates) in self.iter().enumerate() {
            let start = values.len();
            coordinates.append_to(&mut values);
            let found = values.len() - start;
            let expected = *row_len.get_or_insert(found);
            if found != expected {
                return Err(Error::RowLength { row, expected, found });
            }
        }
        Ok((Cow::Owned(values), row_len))
    }
}

impl<R: Row, const N: usize> Observations<Rows> for [R; N] {
    type Value = R::Value;

    fn to_row_major(&self) -> Result<RowMajor<'_, R::Value>> {
        Observations::<Rows>::to_row_major(self.as_slice())
    }
}

impl<K, C: Deref<Target: Observations<K>>> Observations<Indirect<K>> for C {
    type Value = <C::Target as Observations<K>>::Value;

    fn to_row_major(&self) -> Result<RowMajor<'_, Self::Value>> {
        Observations::<K>::to_row_major(&**self)
    }
}

impl<T: Copy + Into<f64>> Row for [T] {
    type Value = T;

    fn append_to(&self, values: &mut Vec<T>) {
        values.extend_from_slice(self);
    }
}

impl<T: Copy + Into<f64>, const N: usize> Row for [T; N] {
    type Value = T;

    fn append_to(&self, values: &mut Vec<T>) {
        values.extend_from_slice(self);
    }
}

impl<T: Copy + Into<f64>> Row for Vec<T> {
    type Value = T;

    fn append_to(&self, values: &mut Vec<T>) {
        values.extend_from_slice(self);
    }
}

impl<T: Copy + Into<f64>> Row for (T, T) {
    type Value = T;

    fn append_to(&self, values: &mut Vec<T>) {
        values.extend([self.0, self.1]);
    }
}

impl<T: Copy + Into<f64>> Row for (T, T, T) {
    type Value = T;

    fn append_to(&self, values: &mut Vec<T>) {
        values.extend([self.0, self.1, self.2]);
    }
}

impl<R: Row + ?Sized> Row for &R {
    type Value = R::Value;

    fn append_to(&self, values: &mut Vec<R::Value>) {
        R::append_to(self, values);
    }
}

#[cfg(feature = "ndarray")]
mod ndarray_impls {
    use ndarray::{ArrayBase, ArrayRef2, Data, Ix1};

    use super::{Cow, Observations, Result, Row, RowMajor, Rows};

    impl<T: Copy + Into<f64>> Observations<Rows> for ArrayRef2<T> {
        type Value = T;

        fn to_row_major(&self) -> Result<RowMajor<'_, T>> {
            let values = self.as_slice().map_or_else(|| self.iter().copied().collect(), Cow::Borrowed);
            Ok((values, Some(self.ncols())))
        }
    }

    impl<T: Copy + Into<f64>, S: Data<Elem = T>> Row for ArrayBase<S, Ix1, T> {
        type Value = T;

        fn append_to(&self, values: &mut Vec<T>) {
            values.extend(self.iter());
        }
    }
}

#[cfg(feature = "nalgebra")]
mod nalgebra_impls {
    use nalgebra::{Dim, Matrix, Point, RawStorage, Scalar, Vector};

    use super::{Cow, Observations, Result, Row, RowMajor, Rows};

    impl<T: Copy + Into<f64>, R: Dim, C: Dim, S: RawStorage<T, R, C>> Observations<Rows> for Matrix<T, R, C, S> {
        type Value = T;

        fn to_row_major(&self) -> Result<RowMajor<'_, T>> {
            let mut values = Vec::with_capacity(self.len());
            for row in 0..self.nrows() {
                values.extend((0..self.ncols()).map(|column| self[(row, column)]));
            }
            Ok((Cow::Owned(values), Some(self.ncols())))
        }
    }

    impl<T: Copy + Into<f64>, D: Dim, S: RawStorage<T, D>> Row for Vector<T, D, S> {
        type Value = T;

        fn append_to(&self, values: &mut Vec<T>) {
            values.extend(self.iter());
        }
    }

    impl<T: Copy + Into<f64> + Scalar, const D: usize> Row for Point<T, D> {
        type Value = T;

        fn append_to(&self, values: &mut Vec<T>) {
            self.coords.append_to(values);
        }
    }
}

/// Returns the coordinates of `points` row by row, and checks that a container's own row length is `dim`.
pub(crate) fn read_rows<K, C: Observations<K> + ?Sized>(
    points: &C,
    dim: usize,
) -> Result<Cow<'_, [C::Value]>> {
    match points.to_row_major()? {
        (_, Some(found)) if found != dim => Err(Error::RowLength { row: 0, expected: dim, found }),
        (values, _) => Ok(values),
    }
}
