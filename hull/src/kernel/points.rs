//! The containers and point types that are accepted as clouds, and their conversion to arrays.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Deref;

use num_traits::AsPrimitive;

use crate::Result;
use crate::kernel::input::Coordinate;

/// A cloud of points in `D` dimensions.
///
/// | Container | Feature |
/// |---|---|
/// | A slice or array of `[T; D]`, where `T` is a [`Coordinate`]. It is read in place | |
/// | A slice or array of [`Point`]s | |
/// | `Array2` and its views, with a row per point | `ndarray` |
/// | `Matrix` and its views, with a row per point | `nalgebra` |
/// | `LineString` and `MultiPoint` | `geo-types` |
/// | Anything that dereferences to one of these, such as a `Vec` | |
///
/// `Kind` only keeps the implementations from overlapping, and is always inferred.
#[diagnostic::on_unimplemented(note = "pass a slice of arrays or tuples of {D} numbers")]
pub trait Points<Kind, const D: usize> {
    /// The coordinate type of [`to_arrays`](Self::to_arrays).
    type Value: Coordinate;

    /// Returns the points as arrays, which every function of this crate takes.
    ///
    /// # Errors
    /// If a matrix does not have `D` columns.
    fn to_arrays(&self) -> Result<Cow<'_, [[Self::Value; D]]>>;
}

/// A point that is converted to an array of `f64`: a tuple, an array of `usize` or of 64-bit integers, a point or
/// vector of `nalgebra`, a `Coord` or `Point` of `geo-types`, or a type of your own.
///
/// Integers beyond 2^53 are rounded.
pub trait Point<const D: usize> {
    /// Returns the coordinates.
    fn to_array(&self) -> [f64; D];
}

/// The `Kind` of a container whose points are copied.
pub struct Converted;

/// The `Kind` of a pointer to a container of kind `K`.
pub struct Indirect<K>(PhantomData<K>);

impl<T: Coordinate, const D: usize> Points<T, D> for [[T; D]] {
    type Value = T;

    fn to_arrays(&self) -> Result<Cow<'_, [[T; D]]>> {
        Ok(Cow::Borrowed(self))
    }
}

impl<T: Coordinate, const D: usize, const N: usize> Points<T, D> for [[T; D]; N] {
    type Value = T;

    fn to_arrays(&self) -> Result<Cow<'_, [[T; D]]>> {
        Ok(Cow::Borrowed(self))
    }
}

impl<P: Point<D>, const D: usize> Points<Converted, D> for [P] {
    type Value = f64;

    fn to_arrays(&self) -> Result<Cow<'_, [[f64; D]]>> {
        Ok(self.iter().map(P::to_array).collect())
    }
}

impl<P: Point<D>, const D: usize, const N: usize> Points<Converted, D> for [P; N] {
    type Value = f64;

    fn to_arrays(&self) -> Result<Cow<'_, [[f64; D]]>> {
        Ok(self.iter().map(P::to_array).collect())
    }
}

impl<K, C: Deref<Target: Points<K, D>>, const D: usize> Points<Indirect<K>, D> for C {
    type Value = <C::Target as Points<K, D>>::Value;

    fn to_arrays(&self) -> Result<Cow<'_, [[Self::Value; D]]>> {
        Points::<K, D>::to_arrays(&**self)
    }
}

impl<T: AsPrimitive<f64>> Point<2> for (T, T) {
    fn to_array(&self) -> [f64; 2] {
        [self.0.as_(), self.1.as_()]
    }
}

impl<T: AsPrimitive<f64>> Point<3> for (T, T, T) {
    fn to_array(&self) -> [f64; 3] {
        [self.0.as_(), self.1.as_(), self.2.as_()]
    }
}

macro_rules! impl_point_for_arrays {
    ($($integer:ty),*) => {$(
        impl<const D: usize> Point<D> for [$integer; D] {
            fn to_array(&self) -> [f64; D] {
                self.map(AsPrimitive::as_)
            }
        }
    )*};
}

impl_point_for_arrays!(usize, isize, u64, i64);
