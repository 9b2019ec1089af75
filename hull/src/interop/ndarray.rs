//! Clouds from `ndarray`.

use std::borrow::Cow;

use ndarray::ArrayRef2;
use num_traits::AsPrimitive;

use crate::interop::collect_rows;
use crate::kernel::points::Converted;
use crate::{Points, Result};

impl<T: AsPrimitive<f64>, const D: usize> Points<Converted, D> for ArrayRef2<T> {
    type Value = f64;

    fn to_arrays(&self) -> Result<Cow<'_, [[f64; D]]>> {
        collect_rows(self.dim(), |row, column| self[(row, column)].as_()).map(Cow::Owned)
    }
}
