//! Normals and heights in double-double arithmetic, for sliver triangles and nearly coplanar points.

use std::array::from_fn;

use crate::kernel::vector::{cross_3d, max_norm, sub, unit};

/// A rounded value and its rounding error.
type DoubleDouble = (f64, f64);

/// Knuth's two-sum.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> DoubleDouble {
    let rounded = a + b;
    let b_virtual = rounded - a;
    (rounded, (a - (rounded - b_virtual)) + (b - b_virtual))
}

#[inline(always)]
fn subtract_exact(a: [f64; 3], b: [f64; 3]) -> [DoubleDouble; 3] {
    [two_sum(a[0], -b[0]), two_sum(a[1], -b[1]), two_sum(a[2], -b[2])]
}

#[inline(always)]
fn dot<const N: usize>(a: [DoubleDouble; N], b: [DoubleDouble; N]) -> DoubleDouble {
    let (mut total, mut error) = (0.0, 0.0);
    for ((a, a_error), (b, b_error)) in a.into_iter().zip(b) {
        let (rounded, sum_error) = two_sum(total, a * b);
        total = rounded;
        error += sum_error + a.mul_add(b, -(a * b)) + (a * b_error + a_error * b);
    }
    two_sum(total, error)
}

/// The plane of a triangle. The error of a height is below 64 epsilon^2 times the summed magnitudes of its six terms.
pub(crate) struct DoubleDoublePlane {
    anchor: [f64; 3],
    normal: [DoubleDouble; 3],
}

impl DoubleDoublePlane {
    #[inline(always)]
    pub fn new([a, b, c]: [[f64; 3]; 3]) -> Self {
        let (u, v) = (subtract_exact(b, a), subtract_exact(c, a));
        let mut normal = [(0.0, 0.0); 3];
        for (k, (i, j)) in [(1, 2), (2, 0), (0, 1)].into_iter().enumerate() {
            normal[k] = dot([u[i], (-u[j].0, -u[j].1)], [v[j], v[i]]);
        }
        Self { anchor: a, normal }
    }

    #[inline(always)]
    pub fn height(&self, point: [f64; 3]) -> f64 {
        dot(subtract_exact(point, self.anchor), self.normal).0
    }
}

/// The unit normal on the side from which the corners turn counter-clockwise.
pub(crate) fn unit_normal(triangle @ [a, b, c]: [[f64; 3]; 3]) -> [f64; 3] {
    let (u, v) = (sub(b, a), sub(c, a));
    let rounded_normal = cross_3d(u, v);
    if max_norm(rounded_normal) > 0.25 * max_norm(u) * max_norm(v) {
        return unit(rounded_normal);
    }
    let plane = DoubleDoublePlane::new(triangle);
    unit(from_fn(|k| plane.normal[k].0))
}
