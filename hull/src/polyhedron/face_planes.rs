//! An exact point-in-polyhedron test against every face, four at a time.

use fearless_simd::{f64x4, prelude::*};

use crate::ConvexPolyhedron;
use crate::kernel::local_frame::Frame;
use crate::kernel::predicates::orient_3d;
use crate::kernel::simd::{dispatch_up_to_avx2, set_bits};
use crate::kernel::vector::{bounds, cross_3d, dot, drop_axis, max_norm, sub};

type Point = [f64; 3];

/// The planes of a solid's faces, each scaled so that a computed height beyond ±1 has the right sign.
#[derive(Clone)]
pub(crate) struct FacePlanes {
    /// The frame whose origin is a vertex.
    frame: Frame<3>,
    bounds: [Point; 2],
    /// For each four faces, the components of their normals by axis, and then their offsets.
    blocks: Vec<[[f64; 4]; 4]>,
}

impl FacePlanes {
    pub fn new(shape: &ConvexPolyhedron) -> Self {
        let bounds @ [low, high] = bounds(&shape.vertices);
        let scaling = Frame::scaling(max_norm(low).max(max_norm(high)));
        let (extent, origin) =
            (sub(scaling.to_local(high), scaling.to_local(low)), scaling.to_local(shape.vertices[0]));
        // Every point is below a plane of the padding.
        let mut blocks = vec![[[0.0; 4], [0.0; 4], [0.0; 4], [2.0; 4]]; shape.faces.len().div_ceil(4)];
        for face in 0..shape.faces.len() {
            let [a, b, c] = shape.get_triangle(face);
            let a = scaling.to_local(a);
            let (u, v) = (sub(scaling.to_local(b), a), sub(scaling.to_local(c), a));
            let (normal, factor) = (cross_3d(u, v), bound_height_error(u, v, extent).recip());
            let plane = [normal[0], normal[1], normal[2], dot(normal, sub(a, origin))];
            for (column, value) in blocks[face / 4].iter_mut().zip(plane) {
                column[face % 4] = value * factor;
            }
        }
        Self { frame: scaling.centred_on(shape.vertices[0]), bounds, blocks }
    }

    /// Returns whether the finite `point` is in `shape`.
    #[inline]
    pub fn locate(&self, shape: &ConvexPolyhedron, point: Point) -> bool {
        is_in_box(point, self.bounds) && dispatch_up_to_avx2!(simd => self.scan(simd, shape, point))
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, shape: &ConvexPolyhedron, point: Point) -> bool {
        let local = self.frame.to_local(point);
        let mut maxima = f64x4::splat(simd, f64::NEG_INFINITY);
        for block in &self.blocks {
            maxima = maxima.max(compute_heights(simd, block, local));
        }
        let max_height = maxima.reduce_max();
        if max_height.abs() > 1.0 {
            return max_height < 0.0;
        }
        std::hint::cold_path();
        for (index, block) in self.blocks.iter().enumerate() {
            for lane in set_bits(compute_heights(simd, block, local).simd_ge(-1.0).to_bitmask()) {
                if orient_3d(shape.get_triangle(4 * index + lane), point) > 0.0 {
                    return false;
                }
            }
        }
        true
    }
}

#[inline(always)]
fn compute_heights<S: Simd>(simd: S, [a, b, c, offset]: &[[f64; 4]; 4], [x, y, z]: Point) -> f64x4<S> {
    (f64x4::load_array_ref(simd, a) * x + f64x4::load_array_ref(simd, b) * y)
        + (f64x4::load_array_ref(simd, c) * z - f64x4::load_array_ref(simd, offset))
}

#[inline(always)]
pub(super) fn is_in_box(point: Point, [low, high]: [Point; 2]) -> bool {
    (0..3).fold(true, |is_inside, k| is_inside & (point[k] >= low[k]) & (point[k] <= high[k]))
}

/// Returns a bound on the error of a height along the cross product of the rounded differences `u` and `v`, as the
/// difference of two dot products with vectors that do not exceed `extent` on any axis.
#[inline]
pub(super) fn bound_height_error(u: Point, v: Point, extent: Point) -> f64 {
    let term_sizes = std::array::from_fn(|axis| {
        let (u, v) = (drop_axis(u, axis), drop_axis(v, axis));
        (u[0] * v[1]).abs() + (u[1] * v[0]).abs()
    });
    // The constant covers underflow.
    32.0 * f64::EPSILON * dot(term_sizes, extent) + 1e-280
}
