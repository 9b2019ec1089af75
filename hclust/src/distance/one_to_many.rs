//! SIMD computation of the keys from one point to many.

use fearless_simd::{f64x8, prelude::*};

use crate::metric::Norm;
use crate::storage::simd::{Lanes, accumulate, dispatch_simd};

/// Writes the keys from each of `points`, of `dim` coordinates, to the first `block_count` of `blocks`. The
/// rows of `out` start `stride` blocks apart.
#[inline(never)]
pub(crate) fn write_keys(
    norm: Norm,
    points: &[f64],
    dim: usize,
    blocks: &[Lanes],
    out: &mut [Lanes],
    [block_count, stride]: [usize; 2],
) {
    let (mut rows, mut start) = (points, 0);
    dispatch_simd!(simd => while let Some(point) = rows.split_off(..dim) {
        let out = &mut out[start..][..block_count];
        match norm {
            Norm::Max => write_row(simd, Norm::Max, point, blocks, out),
            Norm::Sum => write_row(simd, Norm::Sum, point, blocks, out),
            _ => write_row(simd, Norm::Squares, point, blocks, out),
        }
        if norm == Norm::RootOfSquares {
            for keys in out {
                keys.store(keys.load(simd).sqrt());
            }
        }
        start += stride;
    })
}

#[inline(always)]
fn write_row<S: Simd>(simd: S, norm: Norm, point: &[f64], mut blocks: &[Lanes], out: &mut [Lanes]) {
    // In two dimensions the loop overhead would exceed the arithmetic.
    if let &[x, y] = point {
        for (out, [xs, ys]) in out.iter_mut().zip(blocks.as_chunks::<2>().0) {
            let difference = xs.load(simd) - x;
            let first_term = if norm == Norm::Squares { difference * difference } else { difference.abs() };
            out.store(accumulate(norm, first_term, ys.load(simd) - y));
        }
        return;
    }
    // Four blocks at a time hide the latency of each running sum.
    let (groups, rest) = out.as_chunks_mut::<4>();
    for out in groups {
        blocks = write_blocks(simd, norm, point, blocks, out);
    }
    for out in rest {
        blocks = write_blocks(simd, norm, point, blocks, std::array::from_mut(out));
    }
}

/// Writes the keys to the first `N` blocks, and returns the remaining blocks.
#[inline(always)]
fn write_blocks<'a, S: Simd, const N: usize>(
    simd: S,
    norm: Norm,
    point: &[f64],
    mut blocks: &'a [Lanes],
    out: &mut [Lanes; N],
) -> &'a [Lanes] {
    let mut heads = [blocks; N];
    for head in &mut heads {
        (*head, blocks) = blocks.split_at(point.len());
    }
    let mut sums = [f64x8::splat(simd, 0.0); N];
    for column in 0..point.len() {
        for block in 0..N {
            sums[block] = accumulate(norm, sums[block], heads[block][column].load(simd) - point[column]);
        }
    }
    for block in 0..N {
        out[block].store(sums[block]);
    }
    blocks
}
