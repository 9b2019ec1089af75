//! Measures of any closed ring of vertices, convex or not.

use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{add, cross, edges, lerp, norm, scale, sub};

/// The area inside a counter-clockwise ring, in the units of `frame`.
pub(crate) fn local_area(ring: &[[f64; 2]], frame: &Frame<2>) -> f64 {
    let frame = frame.centred_on(ring[0]);
    let twice_area: f64 =
        ring.windows(2).map(|edge| cross(frame.to_local(edge[0]), frame.to_local(edge[1]))).sum();
    if twice_area > 0.0 { twice_area / 2.0 } else { 0.0 }
}

pub(crate) fn area(ring: &[[f64; 2]]) -> f64 {
    let frame = Frame::enclosing(&[ring]);
    frame.to_global_area(local_area(ring, &frame))
}

pub(crate) fn perimeter(ring: &[[f64; 2]]) -> f64 {
    let frame = Frame::enclosing(&[ring]);
    frame.to_global_length(edges(ring).map(|(a, b)| norm(sub(frame.to_local(b), frame.to_local(a)))).sum())
}

/// Returns the centroid of the area, or of the boundary if the area is within its rounding error of 0.
pub(crate) fn centroid(ring: &[[f64; 2]]) -> [f64; 2] {
    let frame = Frame::enclosing(&[ring]);
    let local = edges(ring).map(|(a, b)| (frame.to_local(a), frame.to_local(b)));
    let (mut area, mut error_bound, mut moment) = (0.0, 0.0, [0.0; 2]);
    for (a, b) in local.clone() {
        area += cross(a, b);
        error_bound += f64::EPSILON * (a[0] * b[1]).abs();
        moment = add(moment, scale(add(a, b), cross(a, b) / 3.0));
    }
    if area > 64.0 * error_bound {
        return frame.to_global(moment.map(|v| v / area));
    }
    let (length, moment) = local.fold((0.0, [0.0; 2]), |(total, moment), (a, b)| {
        let length = norm(sub(b, a));
        (total + length, add(moment, scale(lerp(a, b, 0.5), length)))
    });
    if length > 0.0 { frame.to_global(moment.map(|v| v / length)) } else { ring[0] }
}
