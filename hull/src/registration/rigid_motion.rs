//! Rigid motions, and the one that best fits matched points.

use std::array::from_fn;

use crate::kernel::input::{Coordinate, widen};
use crate::kernel::symmetric_eigen::compute_eigenvectors;
use crate::kernel::vector::{add, cross_3d, dot, max_norm, mean, multiply, scale, sub, unit};

/// A rotation about the origin followed by a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "serde_format::Motion", into = "serde_format::Motion"))]
#[non_exhaustive]
pub struct RigidMotion<const D: usize> {
    /// The rotation matrix, by rows.
    pub rotation: [[f64; D]; D],
    /// The translation, applied after the rotation.
    pub translation: [f64; D],
}

impl<const D: usize> RigidMotion<D> {
    /// The identity motion.
    pub fn identity() -> Self {
        Self::shift([0.0; D])
    }

    /// A pure translation.
    pub fn shift(translation: [f64; D]) -> Self {
        Self { rotation: from_fn(|i| from_fn(|j| f64::from(i == j))), translation }
    }

    /// Returns the image of `point`.
    pub fn apply<T: Coordinate>(&self, point: [T; D]) -> [f64; D] {
        add(self.rotate(widen(point)), self.translation)
    }

    /// This motion followed by `next`.
    pub fn then(&self, next: &Self) -> Self {
        let columns = transpose(self.rotation);
        let rotation = next.rotation.map(|row| columns.map(|column| dot(row, column)));
        Self { rotation, translation: next.apply(self.translation) }
    }

    /// The motion that undoes this one.
    pub fn inverse(&self) -> Self {
        Self::from_rotation_and_match(transpose(self.rotation), self.translation, [0.0; D])
    }

    pub(crate) fn rotate(&self, vector: [f64; D]) -> [f64; D] {
        multiply(&self.rotation, vector)
    }

    /// The motion with this `rotation` that takes `from` to `to`.
    pub(crate) fn from_rotation_and_match(rotation: [[f64; D]; D], from: [f64; D], to: [f64; D]) -> Self {
        Self { rotation, translation: sub(to, multiply(&rotation, from)) }
    }

    /// The least-squares motion from the first point of each pair to the second.
    pub(crate) fn fit_pairs(pairs: &[[[f64; D]; 2]]) -> Self {
        let [from, to] = [0, 1].map(|end| mean(pairs.iter().map(|pair| pair[end])));
        let covariance = sum_outer_products(pairs.iter().map(|&[p, q]| [sub(p, from), sub(q, to)]));
        let rotation = fit_rotation(covariance, D);
        Self::from_rotation_and_match(from_fn(|i| from_fn(|j| rotation[i][j])), from, to)
    }
}

/// Returns the rotation in `dimension` 2 or 3 that best takes each `p` to its `q`, given the sum of their outer
/// products, by Horn's quaternion method (1987).
#[inline(never)]
fn fit_rotation(covariance: [[f64; 4]; 4], dimension: usize) -> [[f64; 3]; 3] {
    let [[xx, xy, xz, _], [yx, yy, yz, _], [zx, zy, zz, _], _] = covariance;
    // Collinear points leave the rotation about their line undetermined, and this ridge term selects none.
    let ridge = 4e-14 * max_norm(covariance.map(max_norm)) + f64::MIN_POSITIVE;
    if dimension == 2 {
        let [cosine, sine] = unit([xx + yy + f64::MIN_POSITIVE, xy - yx]);
        return [[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]];
    }
    let matrix = [
        [xx + yy + zz + ridge, yz - zy, zx - xz, xy - yx],
        [yz - zy, xx - yy - zz, xy + yx, zx + xz],
        [zx - xz, xy + yx, yy - xx - zz, yz + zy],
        [xy - yx, zx + xz, yz + zy, zz - xx - yy],
    ];
    let [w, x, y, z] = unit(compute_eigenvectors(matrix, 4)[0]);
    [
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
        [2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)],
        [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)],
    ]
}

impl RigidMotion<2> {
    /// A counter-clockwise rotation by `angle` radians, then a translation.
    pub fn from_angle(angle: f64, translation: [f64; 2]) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self { rotation: [[cosine, -sine], [sine, cosine]], translation }
    }

    /// The counter-clockwise rotation in radians, from -pi to pi.
    pub fn angle(&self) -> f64 {
        self.rotation[1][0].atan2(self.rotation[0][0])
    }
}

impl RigidMotion<3> {
    /// A right-handed rotation about `axis` by its length in radians, then a translation.
    pub fn from_scaled_axis(axis: [f64; 3], translation: [f64; 3]) -> Self {
        Self { rotation: transpose(nalgebra::Rotation3::new(axis.into()).into_inner().into()), translation }
    }

    /// The rotation about its axis in radians, from 0 to pi.
    pub fn angle(&self) -> f64 {
        let r = self.rotation;
        let doubled_sine = (r[2][1] - r[1][2]).hypot(r[0][2] - r[2][0]).hypot(r[1][0] - r[0][1]);
        doubled_sine.atan2(r[0][0] + r[1][1] + r[2][2] - 1.0)
    }
}

fn transpose<const D: usize>(rows: [[f64; D]; D]) -> [[f64; D]; D] {
    from_fn(|i| from_fn(|j| rows[j][i]))
}

/// Returns the determinant of a 2 x 2 or 3 x 3 matrix.
pub(crate) fn determinant<const D: usize>(rows: [[f64; D]; D]) -> f64 {
    let [a, b, c] = from_fn(|i| from_fn(|j| if i < D && j < D { rows[i][j] } else { f64::from(i == j) }));
    dot(a, cross_3d(b, c))
}

/// Returns the sum of `a * transpose(b)` over the `pairs` `[a, b]`, padded with zeros.
pub(crate) fn sum_outer_products<const D: usize>(
    pairs: impl Iterator<Item = [[f64; D]; 2]>,
) -> [[f64; 4]; 4] {
    let sum = pairs.fold([[0.0; D]; D], |sum, [a, b]| from_fn(|i| add(sum[i], scale(b, a[i]))));
    from_fn(|i| from_fn(|j| if i < D && j < D { sum[i][j] } else { 0.0 }))
}

#[cfg(feature = "serde")]
mod serde_format {
    use super::{RigidMotion, dot};

    /// The serialised form of a motion, with `Vec`s because serde has no arrays of generic length.
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Motion {
        rotation: Vec<Vec<f64>>,
        translation: Vec<f64>,
    }

    impl<const D: usize> From<RigidMotion<D>> for Motion {
        fn from(motion: RigidMotion<D>) -> Self {
            Self { rotation: motion.rotation.map(Vec::from).into(), translation: motion.translation.into() }
        }
    }

    impl<const D: usize> TryFrom<Motion> for RigidMotion<D> {
        type Error = &'static str;

        fn try_from(stored: Motion) -> Result<Self, Self::Error> {
            const DIMENSION_ERROR: &str =
                "the lengths of `rotation` and `translation` do not match the motion's dimension";
            let row = |values: Vec<f64>| <[f64; D]>::try_from(values).map_err(|_| DIMENSION_ERROR);
            let rows: Vec<[f64; D]> = stored.rotation.into_iter().map(row).collect::<Result<_, _>>()?;
            let rotation: [[f64; D]; D] = rows.try_into().map_err(|_| DIMENSION_ERROR)?;
            let is_orthonormal =
                |i: usize, j: usize| (dot(rotation[i], rotation[j]) - f64::from(i == j)).abs() < 1e-6;
            let matrix = nalgebra::DMatrix::from_row_slice(D, D, rotation.as_flattened());
            let translation = row(stored.translation)?;
            let is_rigid = (0..D).all(|i| translation[i].is_finite() && (0..D).all(|j| is_orthonormal(i, j)));
            (is_rigid && matrix.determinant() > 0.0)
                .then_some(Self { rotation, translation })
                .ok_or("`rotation` is not a rotation matrix, or `translation` is not finite")
        }
    }
}
