//! Diameter, width and smallest rectangle, by rotating calipers.

use crate::ConvexPolygon;
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::{add, dot, scale, squared_distance, sub, unit};

/// A rectangle at any angle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Rectangle {
    /// The corners, counter-clockwise.
    pub corners: [[f64; 2]; 4],
    /// The longer side.
    pub length: f64,
    /// The shorter side.
    pub width: f64,
    /// A unit vector along the longer side.
    pub direction: [f64; 2],
}

impl Rectangle {
    /// Length times width.
    pub fn area(&self) -> f64 {
        if self.width == 0.0 { 0.0 } else { self.length * self.width }
    }
}

/// The enclosing rectangle that has one side on a given edge.
struct EdgeAlignedRectangle {
    edge: usize,
    edge_direction: [f64; 2],
    /// The vertex farthest from the edge.
    top: usize,
    height: f64,
    /// The rectangle's minimum and maximum offsets along the edge, from the edge's first vertex.
    span: [f64; 2],
}

fn iter_edge_rectangles(ring: &[[f64; 2]]) -> impl Iterator<Item = EdgeAlignedRectangle> {
    let count = ring.len();
    let get_vertex = move |k: usize| ring[if k >= count { k - count } else { k }];
    let (mut front, mut top, mut back) = (0, 0, 0);
    (0..count).map(move |edge| {
        let step = sub(get_vertex(edge + 1), get_vertex(edge));
        let edge_direction = if step == [0.0; 2] { [1.0, 0.0] } else { unit(step) };
        let advance_to_extreme = |mut k: usize, end: usize, direction: [f64; 2]| {
            while k < end && dot(sub(get_vertex(k + 1), get_vertex(k)), direction) >= 0.0 {
                k += 1;
            }
            (k, dot(sub(get_vertex(k), get_vertex(edge)), direction).max(0.0))
        };
        // `top` is searched only between `front` and `back`: rounding could otherwise stop it early or advance it too
        // far.
        let (max_offset, back_offset, height);
        (front, max_offset) = advance_to_extreme(front.max(edge + 1), edge + count, edge_direction);
        (back, back_offset) = advance_to_extreme(back.max(front), edge + count, scale(edge_direction, -1.0));
        (top, height) = advance_to_extreme(top.max(front), back, [-edge_direction[1], edge_direction[0]]);
        EdgeAlignedRectangle {
            edge,
            edge_direction,
            top: top % count,
            height,
            span: [-back_offset, max_offset],
        }
    })
}

impl ConvexPolygon {
    fn to_local_ring(&self) -> (Frame<2>, Vec<[f64; 2]>) {
        // No translation: rounding the vertices would change the directions of the shortest edges.
        let frame = Frame::scaling(Frame::max_abs_coordinate(&[self.vertices()]));
        (frame, frame.to_local_points(self.vertices()))
    }

    /// The two vertices farthest apart.
    pub fn farthest_pair(&self) -> [[f64; 2]; 2] {
        let (_, ring) = self.to_local_ring();
        let next = |k: usize| if k + 1 == ring.len() { 0 } else { k + 1 };
        let previous = |k: usize| if k == 0 { ring.len() - 1 } else { k - 1 };
        // The lower chain's endpoints are the fallback for a polygon too thin for its edge directions to be
        // distinguished.
        let mut pair = [0, self.lower_chain().len() - 1];
        let mut longest = squared_distance(ring[pair[0]], ring[pair[1]]);
        for EdgeAlignedRectangle { edge, top, .. } in iter_edge_rectangles(&ring) {
            for i in [edge, next(edge)] {
                for j in [previous(top), top, next(top)] {
                    let length = squared_distance(ring[i], ring[j]);
                    if length > longest {
                        (longest, pair) = (length, [i.min(j), i.max(j)]);
                    }
                }
            }
        }
        pair.map(|k| self.vertices()[k])
    }

    /// The greatest distance between two of its points.
    pub fn diameter(&self) -> f64 {
        let [a, b] = self.farthest_pair();
        (b[0] - a[0]).hypot(b[1] - a[1])
    }

    /// The least distance between two parallel lines that enclose it.
    pub fn width(&self) -> f64 {
        if self.vertices().len() < 3 {
            return 0.0;
        }
        let (frame, ring) = self.to_local_ring();
        frame.to_global_length(
            iter_edge_rectangles(&ring).map(|rectangle| rectangle.height).fold(f64::INFINITY, f64::min),
        )
    }

    /// The enclosing rectangle of least area.
    pub fn min_rectangle(&self) -> Rectangle {
        let (frame, ring) = self.to_local_ring();
        let area =
            |rectangle: &EdgeAlignedRectangle| rectangle.height * (rectangle.span[1] - rectangle.span[0]);
        let EdgeAlignedRectangle { edge, edge_direction, height, span: [back, front], .. } =
            iter_edge_rectangles(&ring)
                .min_by(|a, b| area(a).total_cmp(&area(b)))
                .expect("a polygon has a vertex");
        let height = if ring.len() < 3 { 0.0 } else { height };
        let edge_normal = [-edge_direction[1], edge_direction[0]];
        let corners = [(back, 0.0), (front, 0.0), (front, height), (back, height)].map(|(x, y)| {
            frame.to_global(add(ring[edge], add(scale(edge_direction, x), scale(edge_normal, y))))
        });
        let (base, height) = (frame.to_global_length(front - back), frame.to_global_length(height));
        let direction = if base >= height { edge_direction } else { edge_normal };
        Rectangle { corners, length: base.max(height), width: base.min(height), direction }
    }
}
