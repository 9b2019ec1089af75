//! The numeric types that a series may have.

use std::borrow::Cow;

/// The type of a reading: `f64`, `f32` or a primitive integer of up to 64 bits.
///
/// Readings are converted to `f64` on entry, and results are always `f64`. A slice of `f64` is not copied.
pub trait Sample: sealed::Sealed + AcceptsRegressors<Self> + AcceptsRegressors<f64> {}

/// A series of this type can have regressors of the type `U`.
///
/// Any pair of [`Sample`] types is accepted, except that a series of `f64` takes only `f64`, so that `&[]`
/// needs no type annotation. [`Rows`](crate::Rows) converts other regressors to `f64`.
#[diagnostic::on_unimplemented(
    message = "a series of `{Self}` cannot have regressors of `{U}`",
    note = "convert the regressors to `f64`, for example with `Rows::from_columns`"
)]
pub trait AcceptsRegressors<U>: sealed::Sealed {}

mod sealed {
    use std::borrow::Cow;

    use num_traits::AsPrimitive;

    pub trait Sealed: AsPrimitive<f64> + Sync {
        fn convert_slice(values: &[Self]) -> Cow<'_, [f64]> {
            values.iter().map(|value| value.as_()).collect()
        }
    }
}

impl Sample for f64 {}

impl AcceptsRegressors<f64> for f64 {}

impl sealed::Sealed for f64 {
    #[inline]
    fn convert_slice(values: &[Self]) -> Cow<'_, [f64]> {
        Cow::Borrowed(values)
    }
}

macro_rules! implement_sample {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl Sample for $type {}
        impl<U: sealed::Sealed> AcceptsRegressors<U> for $type {}
    )*};
}
implement_sample!(f32, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

/// Converts `values` to `f64`. Each generic entry point calls this, and then non-generic code.
pub(crate) fn to_f64<T: Sample>(values: &[T]) -> Cow<'_, [f64]> {
    T::convert_slice(values)
}
