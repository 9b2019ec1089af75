//! Vector arithmetic on points stored as arrays.
//!
//! These functions are compiled again in every code generation unit. Plain loops keep that cheap, since each use of
//! `array::map` or `array::from_fn` instantiates about ten functions.

use std::cmp::Ordering;

use crate::kernel::input::{Coordinate, widen};

/// Orders finite points by their first differing coordinate, with -0 equal to +0.
#[inline]
pub(crate) fn compare_lexicographic<const D: usize>(a: &[f64; D], b: &[f64; D]) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

#[inline(always)]
pub(crate) fn add<const D: usize>(mut a: [f64; D], b: [f64; D]) -> [f64; D] {
    for k in 0..D {
        a[k] += b[k];
    }
    a
}

#[inline(always)]
pub(crate) fn sub<const D: usize>(mut a: [f64; D], b: [f64; D]) -> [f64; D] {
    for k in 0..D {
        a[k] -= b[k];
    }
    a
}

#[inline(always)]
pub(crate) fn scale<const D: usize>(mut a: [f64; D], factor: f64) -> [f64; D] {
    for value in &mut a {
        *value *= factor;
    }
    a
}

#[inline(always)]
pub(crate) fn divide<const D: usize>(mut a: [f64; D], divisor: f64) -> [f64; D] {
    for value in &mut a {
        *value /= divisor;
    }
    a
}

/// Returns the minimum on each axis, or `b` where one is NaN.
#[inline(always)]
pub(crate) fn min_by_axis<const D: usize>(a: [f64; D], mut b: [f64; D]) -> [f64; D] {
    for k in 0..D {
        b[k] = if a[k] < b[k] { a[k] } else { b[k] };
    }
    b
}

/// Returns the maximum on each axis, or `b` where one is NaN.
#[inline(always)]
pub(crate) fn max_by_axis<const D: usize>(a: [f64; D], mut b: [f64; D]) -> [f64; D] {
    for k in 0..D {
        b[k] = if a[k] > b[k] { a[k] } else { b[k] };
    }
    b
}

/// Returns the product of the matrix of `rows` and `vector`.
#[inline]
pub(crate) fn multiply<const D: usize>(rows: &[[f64; D]; D], vector: [f64; D]) -> [f64; D] {
    let mut product = [0.0; D];
    for k in 0..D {
        product[k] = dot(rows[k], vector);
    }
    product
}

/// Returns the corners of the triangle that has `indices` into `vertices`.
#[inline]
pub(crate) fn select_triangle(vertices: &[[f64; 3]], [a, b, c]: [usize; 3]) -> [[f64; 3]; 3] {
    [vertices[a], vertices[b], vertices[c]]
}

#[inline(always)]
pub(crate) fn dot<const D: usize>(a: [f64; D], b: [f64; D]) -> f64 {
    let mut sum = -0.0;
    for k in 0..D {
        sum += a[k] * b[k];
    }
    sum
}

#[inline(always)]
pub(crate) fn norm<const D: usize>(a: [f64; D]) -> f64 {
    dot(a, a).sqrt()
}

#[inline(always)]
pub(crate) fn squared_distance<const D: usize>(a: [f64; D], b: [f64; D]) -> f64 {
    dot(sub(a, b), sub(a, b))
}

/// Returns the maximum absolute coordinate of `a`.
#[inline(always)]
pub(crate) fn max_norm<const D: usize>(a: [f64; D]) -> f64 {
    let mut max_value = 0.0;
    for value in &a {
        max_value = if value.abs() > max_value { value.abs() } else { max_value };
    }
    max_value
}

/// Normalises `a` without overflow or underflow. The zero vector is returned unchanged.
#[inline]
pub(crate) fn unit<const D: usize>(a: [f64; D]) -> [f64; D] {
    let size = max_norm(a);
    if size == 0.0 {
        return a;
    }
    let rescaled = divide(a, size);
    scale(rescaled, 1.0 / norm(rescaled))
}

#[inline(always)]
pub(crate) fn lerp<const D: usize>(a: [f64; D], b: [f64; D], t: f64) -> [f64; D] {
    add(a, scale(sub(b, a), t))
}

#[inline(always)]
pub(crate) fn cross(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}

#[inline(always)]
pub(crate) fn cross_3d(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Projects `point` along `axis`, preserving orientation as viewed from the positive end of that axis.
#[inline(always)]
pub(crate) fn drop_axis(point: [f64; 3], axis: usize) -> [f64; 2] {
    [point[(axis + 1) % 3], point[(axis + 2) % 3]]
}

/// Returns the first axis on which `a` has its maximum absolute coordinate.
pub(crate) fn longest_axis<const D: usize>(a: [f64; D]) -> usize {
    (0..D).fold(0, |best, k| if a[k].abs() > a[best].abs() { k } else { best })
}

pub(crate) fn mean<const D: usize>(points: impl ExactSizeIterator<Item = [f64; D]>) -> [f64; D] {
    let weight = 1.0 / points.len() as f64;
    scale(points.fold([0.0; D], add), weight)
}

/// The distance from `p` to the segment `ab`.
pub(crate) fn segment_distance<const D: usize>(p: [f64; D], a: [f64; D], b: [f64; D]) -> f64 {
    let (direction, offset) = (sub(b, a), sub(p, a));
    let length = dot(direction, direction);
    let t = if length > 0.0 { (dot(offset, direction) / length).clamp(0.0, 1.0) } else { 0.0 };
    norm(sub(offset, scale(direction, t)))
}

/// Returns the minimum and maximum corners of the bounding box of `points`.
pub(crate) fn bounds<T: Coordinate, const D: usize>(points: &[[T; D]]) -> [[f64; D]; 2] {
    let (mut low, mut high) = ([f64::INFINITY; D], [f64::NEG_INFINITY; D]);
    for &point in points {
        (low, high) = (min_by_axis(widen(point), low), max_by_axis(widen(point), high));
    }
    [low, high]
}

/// Iterates over the consecutive vertex pairs of `ring`, including the closing edge.
pub(crate) fn edges<V: Copy>(ring: &[V]) -> impl Iterator<Item = (V, V)> + Clone {
    (0..ring.len()).map(|k| (ring[k], *ring.get(k + 1).unwrap_or(&ring[0])))
}
