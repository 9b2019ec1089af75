//! Orientation tests whose sign is exact for every finite input.
//!
//! Each tries floating-point arithmetic with an error bound, then Shewchuk's expansions, and falls back to big
//! integers only where the expansions could overflow or underflow.

use num_bigint::{BigInt, Sign};
use num_traits::float::FloatCore;

use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{drop_axis, max_norm, scale};

/// Positive if `a`, `b`, `c` turn counter-clockwise, negative if clockwise, zero if they are collinear.
#[inline(always)]
pub(crate) fn orient_2d(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    let left = (b[0] - a[0]) * (c[1] - a[1]);
    let right = (b[1] - a[1]) * (c[0] - a[0]);
    let error = 2.0 * f64::EPSILON * (left.abs() + right.abs()) + f64::MIN_POSITIVE;
    if (left - right).abs() > error { left - right } else { orient_2d_exact(a, b, c) }
}

#[inline(never)]
fn orient_2d_exact(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    if (a[0] == b[0] || a[1] == c[1]) && (a[1] == b[1] || a[0] == c[0]) {
        return 0.0;
    }
    if let Some(points) = rescale_for_expansions([a, b, c]) {
        let [a, b, c] = points.map(|[x, y]| robust::Coord { x, y });
        return robust::orient2d(a, b, c);
    }
    let [u, v] = [b, c].map(|p| subtract_exact(p, a));
    sign(&(&u[0] * &v[1] - &u[1] * &v[0]))
}

/// Positive if `p` is on the side from which `a`, `b`, `c` turn counter-clockwise, zero if it is in their plane.
#[inline(never)]
pub(crate) fn orient_3d([a, b, c]: [[f64; 3]; 3], p: [f64; 3]) -> f64 {
    if (0..3).any(|k| a[k] == p[k] && b[k] == p[k] && c[k] == p[k]) {
        return 0.0;
    }
    if let Some(points) = rescale_for_expansions([a, b, c, p]) {
        let [a, b, c, p] = points.map(|[x, y, z]| robust::Coord3D { x, y, z });
        return -robust::orient3d(a, b, c, p);
    }
    determinant_sign([b, c, p].map(|q| subtract_exact(q, a)))
}

/// Returns an axis along which the projection of `triangle` has a non-zero area, or `None` if its corners are
/// collinear.
pub(crate) fn find_projection_axis(triangle: [[f64; 3]; 3]) -> Option<usize> {
    (0..3).find(|&axis| orient_projected(triangle, axis) != 0.0)
}

/// Returns [`orient_2d`] of the triangle's projection along `axis`.
#[inline]
pub(crate) fn orient_projected([a, b, c]: [[f64; 3]; 3], axis: usize) -> f64 {
    orient_2d(drop_axis(a, axis), drop_axis(b, axis), drop_axis(c, axis))
}

/// Positive if `p` is inside the circle through a counter-clockwise triangle, zero if it is on it.
pub(crate) fn in_circle([a, b, c]: [[f64; 2]; 3], p: [f64; 2]) -> f64 {
    if let Some(points) = rescale_for_expansions([a, b, c, p]) {
        let [a, b, c, p] = points.map(|[x, y]| robust::Coord { x, y });
        return robust::incircle(a, b, c, p);
    }
    let lift = |[x, y]: [BigInt; 2]| [&x * &x + &y * &y, x, y];
    determinant_sign([a, b, c].map(|q| lift(subtract_exact(q, p))))
}

fn determinant_sign([u, v, w]: [[BigInt; 3]; 3]) -> f64 {
    let term = |k: usize| &w[k] * (&u[(k + 1) % 3] * &v[(k + 2) % 3] - &u[(k + 2) % 3] * &v[(k + 1) % 3]);
    sign(&(0..3).map(term).sum())
}

/// Rescales `points`, if necessary, so that products of four differences and their rounding errors stay in the normal
/// range. Returns `None` if no scale achieves that.
#[inline]
fn rescale_for_expansions<const N: usize, const D: usize>(points: [[f64; D]; N]) -> Option<[[f64; D]; N]> {
    let fits = |factor: f64| {
        let in_range = |v: f64| ((v * factor).abs() < 1e70) & (((v * factor).abs() > 1e-55) | (v == 0.0));
        points.as_flattened().iter().fold(true, |all, &v| all & in_range(v))
    };
    if fits(1.0) {
        return Some(points);
    }
    let largest = points.into_iter().map(max_norm).fold(0.0, f64::max);
    let factor = Frame::<D>::scaling(largest * 1e-69).to_local_length(1.0);
    fits(factor).then(|| points.map(|p| scale(p, factor)))
}

/// `a - b` in units of 2^-1075, which divides every `f64`.
fn subtract_exact<const D: usize>(a: [f64; D], b: [f64; D]) -> [BigInt; D] {
    let to_integer = |value: f64| {
        let (mantissa, exponent, sign) = value.integer_decode();
        (BigInt::from(mantissa) * sign) << (exponent + 1075)
    };
    std::array::from_fn(|k| to_integer(a[k]) - to_integer(b[k]))
}

fn sign(value: &BigInt) -> f64 {
    match value.sign() {
        Sign::Minus => -1.0,
        Sign::NoSign => 0.0,
        Sign::Plus => 1.0,
    }
}
