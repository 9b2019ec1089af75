//! Complete Delaunay triangulations, computed by spade.
//!
//! Every function is `#[inline]`, so that only a crate that calls one instantiates spade.

use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation, mitigate_underflow};

use crate::cloud::bvh::order_coarse_to_fine;
use crate::kernel::local_frame::Frame;
use crate::kernel::predicates::{in_circle, orient_2d};
use crate::kernel::vector::edges;

type Point = [f64; 2];
type Mesh = ConstrainedDelaunayTriangulation<Point2<f64>>;

/// The Delaunay triangulation and each point's vertex in it, or `None` if a coordinate is out of spade's range.
///
/// spade's bulk loader takes quadratic time on points along a curve, and so does inserting many collinear points
/// before any other.
#[inline]
fn triangulate(points: &[Point]) -> Option<(Mesh, Vec<FixedVertexHandle>)> {
    let first_non_collinear = (2..points.len()).find(|&k| orient_2d(points[0], points[1], points[k]) != 0.0);
    let order = order_coarse_to_fine(points);
    let (mut mesh, mut handles) = (Mesh::new(), vec![FixedVertexHandle::from_index(0); points.len()]);
    for k in [0, 1, first_non_collinear?].into_iter().chain(order) {
        handles[k] = mesh.insert(points[k].into()).ok()?;
    }
    Some((mesh, handles))
}

/// The counter-clockwise Delaunay triangles of distinct points. Among cocircular points, the one with the highest
/// index counts as outside the circle of the others.
#[inline]
pub(crate) fn compute_triangles(points: &[Point]) -> Option<Vec<[usize; 3]>> {
    let (mesh, handles) = triangulate(points)?;
    let mut indices = vec![0; points.len()];
    handles.iter().enumerate().for_each(|(k, handle)| indices[handle.index()] = k);
    let mut is_visited = vec![false; mesh.num_all_faces()];
    is_visited[mesh.outer_face().index()] = true;
    let (mut triangles, mut pending, mut ring) =
        (Vec::with_capacity(2 * points.len()), Vec::new(), Vec::new());
    for face in mesh.inner_faces() {
        if std::mem::replace(&mut is_visited[face.index()], true) {
            continue;
        }
        // Traces the boundary of the triangles that share this one's circumcircle.
        let corners = face.positions().map(Into::into);
        pending.extend(face.adjacent_edges().into_iter().rev());
        while let Some(edge) = pending.pop() {
            let across = edge.rev();
            if !is_visited[across.face().index()]
                && in_circle(corners, across.next().to().position().into()) == 0.0
            {
                is_visited[across.face().index()] = true;
                pending.extend([across.prev(), across.next()]);
            } else {
                ring.push(indices[edge.from().index()]);
            }
        }
        clip_ears(&mut ring, &mut triangles);
    }
    Some(triangles)
}

/// Empties the convex `ring` of indices into `triangles`, cutting off each corner that exceeds both its neighbours.
fn clip_ears(ring: &mut Vec<usize>, triangles: &mut Vec<[usize; 3]>) {
    let lowest = (0..ring.len()).min_by_key(|&position| ring[position]).unwrap_or(0);
    ring.rotate_left(lowest);
    // `ring[..len]` holds the corners that remain so far, which ascend.
    let mut len = 2;
    for position in 2..=ring.len() {
        let next = ring[position % ring.len()];
        while ring[len - 1] > next && ring[len - 2] != next {
            triangles.push([ring[len - 2], ring[len - 1], next]);
            len -= 1;
        }
        if position < ring.len() {
            ring[len] = next;
            len += 1;
        }
    }
    ring.clear();
}

/// Returns the indices of a ring and of a vertex in it that is repeated, or that starts an edge which intersects
/// another.
///
/// Rings are simple and disjoint if and only if a constrained triangulation of their vertices contains every edge
/// unsplit.
#[inline]
pub(crate) fn find_intersection(rings: &[&[Point]]) -> Option<(usize, usize)> {
    let points = rings.concat();
    if points.len() < 3 {
        return None;
    }
    let frame = Frame::scaling(Frame::max_abs_coordinate(&[&points]));
    let scaled: Vec<Point> =
        points.iter().map(|&p| mitigate_underflow(frame.to_local(p).into()).into()).collect();
    let Some((mut mesh, handles)) = triangulate(&scaled) else { return Some((0, rings[0].len() - 1)) };
    let (mut is_visited, mut remaining) = (vec![false; points.len()], handles.as_slice());
    rings.iter().enumerate().find_map(|(index, ring)| {
        let handles = remaining.split_off(..ring.len())?;
        let repeated =
            handles.iter().position(|handle| std::mem::replace(&mut is_visited[handle.index()], true));
        let is_split = |(from, to)| mesh.try_add_constraint(from, to).len() != 1;
        Some((index, repeated.or_else(|| edges(handles).position(is_split))?))
    })
}
