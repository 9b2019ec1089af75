//! Clipping of a cube by half-spaces. Every vertex keeps exactly three edges, so rounding cannot corrupt the
//! topology.

use fearless_simd::prelude::*;

use crate::cloud::bvh::order_coarse_to_fine;
use crate::kernel::bucket_sort::sort_distinct;
use crate::kernel::half_space::HalfSpace;
use crate::kernel::simd::{PackedPoints, dispatch_up_to_avx2, project, set_bits};

/// Rounding errors, relative to the cube, stay well below this.
const TOLERANCE: f64 = 32.0 * f64::EPSILON;

/// The number of consecutive vertices that share a bounding box, which most planes do not intersect.
const BLOCK_LEN: usize = 64;
const REMOVED: [f64; 3] = [f64::NAN; 3];
/// Marks the link from a clipped vertex to the vertex created on its edge.
const CUT_MARKER: usize = 3;

/// A vertex and the index of one of its three edges, counted counter-clockwise from outside.
type HalfEdge = (usize, usize);

struct Clipper {
    /// A clipped vertex is NaN.
    vertices: PackedPoints<3>,
    /// The twin of each half-edge of each vertex.
    links: Vec<[HalfEdge; 3]>,
    /// The lowest and highest corner of the box around each block of vertices.
    boxes: [PackedPoints<3>; 2],
    clipped: Vec<usize>,
    /// For each edge that the plane intersects: the half-edge at its clipped vertex, and the vertex created on it.
    cuts: Vec<(HalfEdge, usize)>,
    tolerance: f64,
}

/// Returns the vertices of the intersection of `planes` with the cube of half-side `radius`.
pub(crate) fn clip_cube(planes: &[HalfSpace<3>], radius: f64) -> Vec<[f64; 3]> {
    let mut clipper = Clipper::cube(radius);
    let normals: Vec<[f64; 3]> = planes.iter().map(|plane| plane.normal).collect();
    let order = order_coarse_to_fine(&normals);
    dispatch_up_to_avx2!(simd => for &index in &order { clipper.clip(simd, &planes[index]) });
    let all = (0..clipper.links.len()).map(|v| clipper.vertices.get(v));
    let corners: Vec<[f64; 3]> = all.filter(|p| !p[0].is_nan()).collect();
    // A vertex where more than three planes meet appears several times, with different rounding errors.
    let step = (16.0 * clipper.tolerance).max(f64::MIN_POSITIVE);
    let rounded: Vec<[f64; 3]> = corners.iter().map(|p| p.map(|v| (v / step).round())).collect();
    sort_distinct(&rounded).iter().map(|site| corners[site.1]).collect()
}

impl Clipper {
    fn cube(radius: f64) -> Self {
        let mut vertices = PackedPoints::new();
        vertices.ensure_len(BLOCK_LEN);
        // The cyclic order of the axes alternates with the parity of the corner.
        let axis = |corner: usize, half_edge: usize| {
            if corner.count_ones() % 2 == 1 { half_edge } else { 2 - half_edge }
        };
        let links = (0..8).map(|corner: usize| {
            vertices.set(corner, [0, 1, 2].map(|k| if corner >> k & 1 == 1 { radius } else { -radius }));
            [0, 1, 2].map(|half_edge| (corner ^ (1 << axis(corner, half_edge)), 2 - half_edge))
        });
        let (links, tolerance) = (links.collect(), TOLERANCE * radius);
        let boxes = [-radius, radius].map(|end| {
            let mut corners = PackedPoints::new();
            corners.ensure_len(1);
            corners.set(0, [end; 3]);
            corners
        });
        Self { vertices, links, boxes, clipped: Vec::new(), cuts: Vec::new(), tolerance }
    }

    #[inline(always)]
    fn clip<S: Simd>(&mut self, simd: S, plane: &HalfSpace<3>) {
        let (lanes, old_vertex_count) = (S::f64s::LEN, self.links.len());
        for first in (0..old_vertex_count.div_ceil(BLOCK_LEN)).step_by(lanes) {
            let (mut corner, high) = (self.boxes[0].load(simd, first), self.boxes[1].load(simd, first));
            for k in (0..3).filter(|&k| plane.normal[k] > 0.0) {
                corner[k] = high[k];
            }
            for block in set_bits(self.find_clipped::<S>(corner, plane)).map(|lane| first + lane) {
                for offset in (block * BLOCK_LEN..(block + 1) * BLOCK_LEN).step_by(lanes) {
                    for lane in set_bits(self.find_clipped::<S>(self.vertices.load(simd, offset), plane)) {
                        self.clipped.push(offset + lane);
                    }
                }
            }
        }
        if self.clipped.is_empty() {
            return;
        }
        self.add_cap_face(plane);
        let mut changed = std::mem::take(&mut self.clipped);
        changed.extend(old_vertex_count..self.links.len());
        changed.dedup_by_key(|vertex| *vertex / BLOCK_LEN);
        for vertex in changed.drain(..) {
            self.update_bounds(simd, vertex / BLOCK_LEN);
        }
        self.clipped = changed;
    }

    /// Returns a mask of the `points` that are more than `tolerance` outside `plane`.
    #[inline(always)]
    fn find_clipped<S: Simd>(&self, points: [S::f64s; 3], plane: &HalfSpace<3>) -> u64 {
        (project::<S, 3>(points, [0.0; 3], plane.normal) - plane.offset).simd_gt(self.tolerance).to_bitmask()
    }

    #[inline(always)]
    fn update_bounds<S: Simd>(&mut self, simd: S, block: usize) {
        let mut low = [S::f64s::splat(simd, f64::NAN); 3];
        let mut high = low;
        for offset in (block * BLOCK_LEN..(block + 1) * BLOCK_LEN).step_by(S::f64s::LEN) {
            let points = self.vertices.load(simd, offset);
            for k in 0..3 {
                (low[k], high[k]) = (low[k].min_precise(points[k]), high[k].max_precise(points[k]));
            }
        }
        let mut corners = [REMOVED; 2];
        for k in 0..3 {
            (corners[0][k], corners[1][k]) = (low[k].reduce_min_precise(), high[k].reduce_max_precise());
        }
        for (boxes, corner) in self.boxes.iter_mut().zip(corners) {
            boxes.ensure_len(block + 1);
            boxes.set(block, corner);
        }
    }

    fn link(&mut self, a: HalfEdge, b: HalfEdge) {
        self.links[a.0][a.1] = b;
        self.links[b.0][b.1] = a;
    }

    /// Replaces the clipped vertices with a ring of new vertices in `plane`.
    #[inline(never)]
    fn add_cap_face(&mut self, plane: &HalfSpace<3>) {
        self.cuts.clear();
        for k in 0..3 * self.clipped.len() {
            let half_edge = (self.clipped[k / 3], k % 3);
            let twin = self.links[half_edge.0][half_edge.1];
            let kept = self.vertices.get(twin.0);
            if plane.signed_distance(kept) > self.tolerance {
                continue;
            }
            let vertex = self.links.len();
            self.links.push([(vertex, 0); 3]);
            self.vertices.ensure_len((vertex + 1).next_multiple_of(BLOCK_LEN));
            self.vertices
                .set(vertex, plane.intersect_segment(kept, self.vertices.get(half_edge.0), self.tolerance));
            self.link((vertex, 0), twin);
            self.links[half_edge.0][half_edge.1] = (vertex, CUT_MARKER);
            self.cuts.push((half_edge, vertex));
        }
        for k in 0..self.cuts.len() {
            // Traversing a face through its clipped vertices leads from one intersected edge to the other.
            let (mut half_edge, vertex) = self.cuts[k];
            while half_edge.1 != CUT_MARKER {
                half_edge = self.links[half_edge.0][(half_edge.1 + 1) % 3];
            }
            self.link((vertex, 1), (half_edge.0, 2));
        }
        self.clipped.iter().for_each(|&vertex| self.vertices.set(vertex, REMOVED));
    }
}
