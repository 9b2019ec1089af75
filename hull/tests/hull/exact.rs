//! Oracles in arbitrary-precision integers, which share no code with the crate's predicates.

use num_bigint::BigInt;
use num_traits::float::FloatCore;

pub type Exact<const D: usize> = [BigInt; D];

/// Returns `points` as integers, in units of a power of two that divides every coordinate.
pub fn to_integers<const D: usize>(points: &[[f64; D]]) -> Vec<Exact<D>> {
    let nonzero = points.as_flattened().iter().filter(|v| **v != 0.0);
    let unit = nonzero.map(|v| v.integer_decode().1).min().unwrap_or(0);
    let convert = |v: f64| {
        let (mantissa, exponent, sign) = v.integer_decode();
        (BigInt::from(mantissa) * sign) << (exponent - unit).max(0)
    };
    points.iter().map(|p| p.map(convert)).collect()
}

pub fn orient_2d(a: &Exact<2>, b: &Exact<2>, c: &Exact<2>) -> i32 {
    ((&b[0] - &a[0]) * (&c[1] - &a[1])).cmp(&((&b[1] - &a[1]) * (&c[0] - &a[0]))) as i32
}

/// The hull by gift wrapping, with the crate's starting vertex and tie rule.
pub fn gift_wrap(points: &[[f64; 2]]) -> Vec<usize> {
    let exact = to_integers(points);
    let first = (0..exact.len()).min_by_key(|&i| &exact[i]).unwrap();
    let mut ring = vec![first];
    loop {
        let from = &exact[ring[ring.len() - 1]];
        let is_better = |p: &Exact<2>, best: &Exact<2>| match orient_2d(from, best, p) {
            0 => p != best && (best > from) == (p > best),
            side => side < 0,
        };
        let others = (0..exact.len()).filter(|&i| exact[i] != *from);
        match others.reduce(|best, i| if is_better(&exact[i], &exact[best]) { i } else { best }) {
            Some(next) if next != first => ring.push(next),
            _ => return ring,
        }
    }
}

pub fn difference(a: &Exact<3>, b: &Exact<3>) -> Exact<3> {
    std::array::from_fn(|k| &a[k] - &b[k])
}

pub fn cross(u: &Exact<3>, v: &Exact<3>) -> Exact<3> {
    std::array::from_fn(|k| &u[(k + 1) % 3] * &v[(k + 2) % 3] - &u[(k + 2) % 3] * &v[(k + 1) % 3])
}

pub fn dot_sign(u: &Exact<3>, v: &Exact<3>) -> i32 {
    (0..3).map(|k| &u[k] * &v[k]).sum::<BigInt>().cmp(&BigInt::ZERO) as i32
}

/// The dimension of the space that the vectors span.
pub fn rank(vectors: &[Exact<3>]) -> usize {
    let nonzero = |v: &Exact<3>| dot_sign(v, v) != 0;
    let Some(first) = vectors.iter().find(|v| nonzero(v)) else { return 0 };
    let Some(normal) = vectors.iter().map(|v| cross(first, v)).find(nonzero) else { return 1 };
    2 + usize::from(vectors.iter().any(|v| dot_sign(&normal, v) != 0))
}
