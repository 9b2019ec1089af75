//! Clouds from `nalgebra`, and rigid motions to it.

use std::array::from_fn;
use std::borrow::Cow;

use nalgebra::{
    Dim, IsometryMatrix2, IsometryMatrix3, Matrix, RawStorage, Rotation, SMatrix, SVector, Scalar,
};
use num_traits::AsPrimitive;

use crate::interop::collect_rows;
use crate::kernel::points::Converted;
use crate::{Point, Points, Result, RigidMotion};

impl<T: AsPrimitive<f64>, R: Dim, C: Dim, S: RawStorage<T, R, C>, const D: usize> Points<Converted, D>
    for Matrix<T, R, C, S>
{
    type Value = f64;

    fn to_arrays(&self) -> Result<Cow<'_, [[f64; D]]>> {
        collect_rows(self.shape(), |row, column| self[(row, column)].as_()).map(Cow::Owned)
    }
}

impl<T: AsPrimitive<f64>, const D: usize> Point<D> for SVector<T, D> {
    fn to_array(&self) -> [f64; D] {
        from_fn(|axis| self[axis].as_())
    }
}

impl<T: AsPrimitive<f64> + Scalar, const D: usize> Point<D> for nalgebra::Point<T, D> {
    fn to_array(&self) -> [f64; D] {
        self.coords.to_array()
    }
}

fn to_rotation<const D: usize>(rows: [[f64; D]; D]) -> Rotation<f64, D> {
    Rotation::from_matrix_unchecked(SMatrix::from_fn(|row, column| rows[row][column]))
}

impl From<RigidMotion<2>> for IsometryMatrix2<f64> {
    fn from(motion: RigidMotion<2>) -> Self {
        Self::from_parts(motion.translation.into(), to_rotation(motion.rotation))
    }
}

impl From<RigidMotion<3>> for IsometryMatrix3<f64> {
    fn from(motion: RigidMotion<3>) -> Self {
        Self::from_parts(motion.translation.into(), to_rotation(motion.rotation))
    }
}
