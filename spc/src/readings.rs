//! Conversion of a caller's readings to the `f64` slices on which the crate computes.
//!
//! A plain `&[T]` parameter would leave the element type of `&[]` ambiguous. The traits here are therefore
//! implemented on the containers, with a marker parameter that keeps the implementations from overlapping.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Deref;

use crate::error::{Result, check_length};

/// A number that can be a reading or a count: `f32`, `f64`, or an integer of up to 64 bits.
pub trait Reading: sealed::Scalar {}

mod sealed {
    pub trait Scalar: num_traits::AsPrimitive<f64> {
        /// Returns `values` itself if its elements are `f64`.
        fn as_f64_slice(_values: &[Self]) -> Option<&[f64]> {
            None
        }
    }

    /// A reading whose type is not `f64`.
    pub trait Converted: super::Reading {}

    /// Implemented for `[(); N]` if arrays of `N` converted readings are accepted. 0 is excluded, so that the
    /// elements of `&[]` are inferred to be `f64`.
    #[diagnostic::on_unimplemented(note = "pass this array as a slice: `&array[..]`")]
    pub trait ArrayLength {}
}

impl Reading for f64 {}

impl sealed::Scalar for f64 {
    fn as_f64_slice(values: &[f64]) -> Option<&[f64]> {
        Some(values)
    }
}

macro_rules! converted_readings {
    ($($type:ty),*) => {$(
        impl Reading for $type {}
        impl sealed::Scalar for $type {}
        impl sealed::Converted for $type {}
    )*};
}
converted_readings!(f32, i8, i16, i32, i64, u8, u16, u32, u64, usize);

macro_rules! array_lengths {
    ($($length:expr),*) => {$(impl sealed::ArrayLength for [(); $length] {})*};
    (after $($base:literal)*) => {$(
        array_lengths!($base + 1, $base + 2, $base + 3, $base + 4, $base + 5, $base + 6, $base + 7, $base + 8);
        array_lengths!($base + 9, $base + 10, $base + 11, $base + 12, $base + 13, $base + 14, $base + 15, $base + 16);
    )*};
}
array_lengths!(after 0 16 32 48 64 80 96 112 128 144 160 176 192 208 224 240);
array_lengths!(300, 400, 500, 512, 1000, 1024, 2000, 2048, 4096);

/// The markers of the implementations.
pub struct Direct;
pub struct ConvertedArray;
pub struct Indirect<M>(PhantomData<M>);

/// A series of [`Reading`]s: a slice, an array, or anything that dereferences to one, such as a `Vec`. With the
/// features of those names, also a one-dimensional `ndarray` array or a `nalgebra` vector.
///
/// Contiguous `f64` readings are read in place, and others are converted in a copy. The compiler infers `Marker`.
/// Pass an array of over 256 readings as a slice unless they are `f64`.
///
/// ```
/// assert_eq!(spc::median(&[1.5f32, 2.5, 9.0])?, 2.5);
/// assert_eq!(spc::median(&vec![4u16, 8])?, 6.0);
/// assert!(spc::median(&[]).is_err());
/// # Ok::<(), spc::Error>(())
/// ```
pub trait Readings<Marker> {
    /// The readings as `f64`, in order.
    fn to_f64_slice(&self) -> Cow<'_, [f64]>;
}

impl<T: Reading> Readings<Direct> for [T] {
    #[inline]
    fn to_f64_slice(&self) -> Cow<'_, [f64]> {
        T::as_f64_slice(self).map_or_else(|| collect_f64(self), Cow::Borrowed)
    }
}

impl<const N: usize> Readings<Direct> for [f64; N] {
    fn to_f64_slice(&self) -> Cow<'_, [f64]> {
        Cow::Borrowed(self)
    }
}

impl<T: sealed::Converted, const N: usize> Readings<ConvertedArray> for [T; N]
where
    [(); N]: sealed::ArrayLength,
{
    fn to_f64_slice(&self) -> Cow<'_, [f64]> {
        collect_f64(self)
    }
}

impl<D: Deref<Target: Readings<M>>, M> Readings<Indirect<M>> for D {
    fn to_f64_slice(&self) -> Cow<'_, [f64]> {
        Readings::<M>::to_f64_slice(&**self)
    }
}

/// Rows of several variables: [`Readings`] in row-major order or, with the features of those names, a
/// two-dimensional `ndarray` array or a `nalgebra` matrix with a column for each variable.
pub trait Table<Marker> {
    /// The values as `f64` in row-major order, and the number of columns if the type records it.
    fn to_row_major(&self) -> (Cow<'_, [f64]>, Option<usize>);
}

impl<R: Readings<M> + ?Sized, M> Table<Indirect<M>> for R {
    fn to_row_major(&self) -> (Cow<'_, [f64]>, Option<usize>) {
        (self.to_f64_slice(), None)
    }
}

/// Returns the row-major values of `table`, which must consist of complete rows of `dim` values.
pub(crate) fn read_table<M>(table: &(impl Table<M> + ?Sized), dim: usize) -> Result<Cow<'_, [f64]>> {
    let (values, column_count) = table.to_row_major();
    check_length("columns", dim, column_count.unwrap_or(dim))?;
    check_length("values", values.len().next_multiple_of(dim), values.len())?;
    Ok(values)
}

#[inline(always)]
pub(crate) fn to_f64<T: Reading>(reading: T) -> f64 {
    reading.as_()
}

fn collect_f64<'a, T: Reading>(readings: impl IntoIterator<Item = &'a T>) -> Cow<'static, [f64]> {
    readings.into_iter().map(|&reading| to_f64(reading)).collect()
}

#[cfg(feature = "ndarray")]
mod from_ndarray {
    use ndarray::{ArrayBase, ArrayRef, Data, Dimension, Ix1, Ix2};

    use super::{Cow, Direct, Reading, Readings, Table, collect_f64};

    fn flatten<T: Reading, D: Dimension>(array: &ArrayRef<T, D>) -> Cow<'_, [f64]> {
        array.as_slice().map_or_else(|| collect_f64(array.iter()), Readings::<Direct>::to_f64_slice)
    }

    impl<T: Reading> Readings<Direct> for ArrayRef<T, Ix1> {
        fn to_f64_slice(&self) -> Cow<'_, [f64]> {
            flatten(self)
        }
    }

    impl<T: Reading> Table<Direct> for ArrayRef<T, Ix2> {
        fn to_row_major(&self) -> (Cow<'_, [f64]>, Option<usize>) {
            (flatten(self), Some(self.ncols()))
        }
    }

    impl<T: Reading, S: Data<Elem = T>> Table<Direct> for ArrayBase<S, Ix2, T> {
        fn to_row_major(&self) -> (Cow<'_, [f64]>, Option<usize>) {
            Table::<Direct>::to_row_major(&**self)
        }
    }
}

#[cfg(feature = "nalgebra")]
mod from_nalgebra {
    use nalgebra::{Dim, Matrix, RawStorage, U1};

    use super::{Cow, Direct, Reading, Readings, Table, collect_f64, to_f64};

    pub struct RowVector;

    impl<T: Reading, R: Dim, S: RawStorage<T, R>> Readings<Direct> for Matrix<T, R, U1, S> {
        fn to_f64_slice(&self) -> Cow<'_, [f64]> {
            collect_f64(self.iter())
        }
    }

    impl<T: Reading, C: Dim, S: RawStorage<T, U1, C>> Readings<RowVector> for Matrix<T, U1, C, S> {
        fn to_f64_slice(&self) -> Cow<'_, [f64]> {
            collect_f64(self.iter())
        }
    }

    impl<T: Reading, R: Dim, C: Dim, S: RawStorage<T, R, C>> Table<Direct> for Matrix<T, R, C, S> {
        fn to_row_major(&self) -> (Cow<'_, [f64]>, Option<usize>) {
            let read_row = |row| (0..self.ncols()).map(move |column| to_f64(self[(row, column)]));
            ((0..self.nrows()).flat_map(read_row).collect(), Some(self.ncols()))
        }
    }
}
