//! The algorithm behind [`convex_hull_3d`](crate::convex_hull_3d): prefilter, find the cloud's affine dimension, and
//! compute the hull in that dimension.

mod face_lookup;
mod mesh;
mod prefilter_table;
mod quickhull;

use fearless_simd::prelude::*;

use crate::kernel::bucket_sort::{sort_indices, sort_pairs};
use crate::kernel::input::{PointSource, check_point_count, locate_non_finite};
use crate::kernel::predicates::{find_projection_axis, orient_3d};
use crate::kernel::simd::{
    ArgMax, compute_finite_bounds, dispatch_up_to_avx2, lane_indices, load_points, project,
};
use crate::kernel::vector::{
    compare_lexicographic, cross_3d, drop_axis, lerp, longest_axis, max_norm, mean, norm, sub, unit,
};
use crate::parallel::map_ranges;
use crate::prefilter::{Candidates, Prefilter, sample_points};
use crate::{Result, convex_2d};

/// Below this point count the prefilter costs more than it saves.
const MIN_PREFILTER_POINTS: usize = 1 << 13;
/// From this candidate count, the hull of the quadrants' hulls costs little beside them.
const MIN_PARTITIONED_CANDIDATES: usize = 1 << 16;

/// A polyhedron as a vertex list, with the index of each vertex in the input.
pub(crate) struct IndexedMesh {
    pub indices: Vec<usize>,
    pub vertices: Vec<[f64; 3]>,
    pub faces: Vec<[usize; 3]>,
}

/// Returns the hull of a subset of the points, from which no point is more than `tolerance` away.
pub(crate) fn compute_hull(source: &dyn PointSource<3>, tolerance: f64) -> Result<IndexedMesh> {
    check_point_count(source.point_count())?;
    compute_prefiltered(source, tolerance).ok_or_else(|| locate_non_finite(source))
}

/// Returns the hull, or `None` if a coordinate is not finite.
fn compute_prefiltered(source: &dyn PointSource<3>, tolerance: f64) -> Option<IndexedMesh> {
    let point_count = source.point_count();
    if point_count < MIN_PREFILTER_POINTS {
        return compute_unfiltered(&source.read_all(), tolerance);
    }
    let sample = sample_points(source);
    let sample_hull = compute_prefiltered(&sample.as_slice(), tolerance)?;
    let (_, tetrahedron) = find_extent_and_simplex(&sample_hull.vertices)?;
    let tetrahedron = tetrahedron.map(|vertex| sample_hull.vertices[vertex]);
    let prefilter =
        prefilter_table::build_prefilter(&sample_hull.vertices, &sample_hull.faces, tetrahedron, point_count);
    let Some(prefilter) = prefilter.filter(|_| 2 * sample_hull.vertices.len() < sample.len()) else {
        return compute_unfiltered(&source.read_all(), tolerance);
    };
    let chunks = prefilter.filter_chunks(source);
    let candidates =
        if chunks.iter().map(|chunk| chunk.points.len()).sum::<usize>() < MIN_PARTITIONED_CANDIDATES {
            Candidates::concat(chunks)
        } else {
            find_quadrant_vertices(source, &prefilter, &chunks)?
        };
    compute_candidate_hull(&candidates, tolerance)
}

fn compute_candidate_hull(candidates: &Candidates<3>, tolerance: f64) -> Option<IndexedMesh> {
    let mut hull = compute_unfiltered(&candidates.points, tolerance)?;
    candidates.map_to_input(&mut hull.indices);
    Some(hull)
}

/// Returns the vertices of the hulls of the four quadrants of `chunks`, in input order, or `None` if a coordinate is
/// not finite. These hulls are independent, and each works on less memory.
fn find_quadrant_vertices(
    source: &dyn PointSource<3>,
    prefilter: &Prefilter<3>,
    chunks: &[Candidates<3>],
) -> Option<Candidates<3>> {
    let quadrants = map_ranges(4, 1, &|range| {
        let candidates = prefilter.select_quadrant(chunks, range.start);
        if candidates.points.is_empty() {
            Some(Vec::new())
        } else {
            Some(compute_candidate_hull(&candidates, 0.0)?.indices)
        }
    });
    let mut indices = Vec::new();
    for quadrant_indices in quadrants {
        indices.extend(quadrant_indices?);
    }
    sort_indices(&mut indices);
    Some(Candidates { points: indices.iter().map(|&index| source.get_point(index)).collect(), indices })
}

fn compute_unfiltered(points: &[[f64; 3]], tolerance: f64) -> Option<IndexedMesh> {
    let (extent, candidate) = find_extent_and_simplex(points)?;
    let get_point = |index: usize| points[index];
    // Rounding may have made a candidate degenerate. Any point that adds an affine dimension then replaces it.
    let find = |candidate: usize, adds_dimension: &dyn Fn([f64; 3]) -> bool| {
        std::iter::once(candidate).chain(0..points.len()).find(|&index| adds_dimension(get_point(index)))
    };
    let [a, b, c, d] = candidate;
    let Some(b) = find(b, &|p| p != get_point(a)) else {
        return Some(assemble_mesh(points, vec![0], Vec::new()));
    };
    let Some(c) = find(c, &|p| find_projection_axis([get_point(a), get_point(b), p]).is_some()) else {
        return Some(compute_segment_hull(points));
    };
    let base = [a, b, c].map(get_point);
    match find(d, &|p| orient_3d(base, p) != 0.0) {
        Some(d) if orient_3d(base, get_point(d)) < 0.0 => {
            compute_solid_hull(points, [a, b, c, d], extent, tolerance)
        }
        Some(d) => compute_solid_hull(points, [b, a, c, d], extent, tolerance),
        None => compute_planar_hull(points, find_projection_axis(base).expect("the base is a triangle")),
    }
}

/// Returns the bounding box's side lengths and the indices of four points that probably span a large tetrahedron, or
/// `None` if a coordinate is not finite.
pub(crate) fn find_extent_and_simplex(points: &[[f64; 3]]) -> Option<([f64; 3], [usize; 4])> {
    dispatch_up_to_avx2!(simd => scan_extent_and_simplex(simd, points))
}

#[inline(always)]
fn scan_extent_and_simplex<S: Simd>(simd: S, points: &[[f64; 3]]) -> Option<([f64; 3], [usize; 4])> {
    let [low, high] = compute_finite_bounds(simd, points)?;
    let extent = sub(high, low);
    let axis = |k: usize| std::array::from_fn(|j| f64::from(j == k));
    let a = find_farthest(simd, points, high, [axis(longest_axis(extent))]);
    let origin = points[a];
    let b = find_farthest(simd, points, origin, [axis(0), axis(1), axis(2)]);
    let direction = unit(sub(points[b], origin));
    let c = find_farthest(simd, points, origin, [0, 1, 2].map(|k| cross_3d(direction, axis(k))));
    let d = find_farthest(simd, points, origin, [unit(cross_3d(direction, sub(points[c], origin)))]);
    Some((extent, [a, b, c, d]))
}

/// The first point whose offset from `origin` has the largest sum of squares along `axes`.
#[inline(always)]
fn find_farthest<S: Simd, const N: usize>(
    simd: S,
    points: &[[f64; 3]],
    origin: [f64; 3],
    axes: [[f64; 3]; N],
) -> usize {
    let mut best = ArgMax::new(simd);
    for start in (0..points.len()).step_by(S::f64s::LEN) {
        let block = load_points(simd, points, start);
        let mut score = S::f64s::splat(simd, 0.0);
        for axis in axes {
            let offset = project::<S, 3>(block, origin, axis);
            score += offset * offset;
        }
        best.update(score, lane_indices(simd) + start as u32 as f64, score.simd_ge(0.0));
    }
    best.index(simd)
}

fn assemble_mesh(points: &[[f64; 3]], indices: Vec<usize>, faces: Vec<[usize; 3]>) -> IndexedMesh {
    let vertices = indices.iter().map(|&i| points[i]).collect();
    IndexedMesh { indices, vertices, faces }
}

fn compute_segment_hull(points: &[[f64; 3]]) -> IndexedMesh {
    let order = |&i: &usize, &j: &usize| compare_lexicographic(&points[i], &points[j]);
    let ends = [(0..points.len()).min_by(order), (0..points.len()).rev().max_by(order)];
    assemble_mesh(points, ends.into_iter().flatten().collect(), Vec::new())
}

fn compute_planar_hull(points: &[[f64; 3]], axis: usize) -> Option<IndexedMesh> {
    let projected: Vec<[f64; 2]> = points.iter().map(|&p| drop_axis(p, axis)).collect();
    let indices = convex_2d::compute_hull(&projected.as_slice()).ok()?.indices;
    let fan = (2..indices.len()).map(|k| [0, k - 1, k]).collect();
    Some(assemble_mesh(points, indices, fan))
}

/// Returns each of `points` moved by less than `tolerance` towards the centroid of `tetrahedron`, or `None` if that
/// distance is within the rounding of the coordinates or `extent` is out of range.
fn contract_points(
    points: &[[f64; 3]],
    tetrahedron: [usize; 4],
    extent: [f64; 3],
    tolerance: f64,
) -> Option<Vec<[f64; 3]>> {
    let centre = mean(tetrahedron.into_iter().map(|index| points[index]));
    let distance = tolerance - 16.0 * f64::EPSILON * (max_norm(centre) + max_norm(extent));
    let contract = |&point: &[f64; 3]| {
        let fraction = distance / norm(sub(centre, point));
        if fraction < 1.0 { lerp(point, centre, fraction) } else { centre }
    };
    (distance > 1e-140 && max_norm(extent) < 1e140).then(|| points.iter().map(contract).collect())
}

fn compute_solid_hull(
    points: &[[f64; 3]],
    tetrahedron: [usize; 4],
    extent: [f64; 3],
    tolerance: f64,
) -> Option<IndexedMesh> {
    let (mesh, input_indices) = contract_points(points, tetrahedron, extent, tolerance)
        .and_then(|probes| quickhull::build_mesh(points, &probes, tetrahedron, extent))
        .or_else(|| quickhull::build_mesh(points, points, tetrahedron, extent))
        .expect("a point that is its own probe is above its face");
    let creases = mesh.count_creases();
    let mut corners: Vec<(i64, usize)> = (0..input_indices.len())
        .filter(|&v| creases[v] >= Some(3))
        .map(|v| (input_indices[v] as i64, v))
        .collect();
    sort_pairs(&mut corners);
    let indices: Vec<usize> = corners.iter().map(|corner| corner.0 as usize).collect();
    if creases.iter().flatten().count() > corners.len() {
        // Some vertices lie inside a facet or an edge. The hull of the extreme points alone has no such vertex.
        let corner_points: Vec<[f64; 3]> = indices.iter().map(|&i| points[i]).collect();
        return Some(IndexedMesh { indices, ..compute_unfiltered(&corner_points, 0.0)? });
    }
    let mut output_indices = vec![0; input_indices.len()];
    corners.iter().enumerate().for_each(|(output_index, corner)| output_indices[corner.1] = output_index);
    let mut faces = Vec::with_capacity(2 * indices.len());
    faces.extend(
        mesh.faces
            .iter()
            .filter(|face| face.is_active)
            .map(|face| face.corners.map(|v| output_indices[v as usize])),
    );
    Some(assemble_mesh(points, indices, faces))
}
