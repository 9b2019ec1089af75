//! The 3-D prefilter's table: square columns through a polyhedron that is rotated and scaled to fill a cube.
//!
//! The surface is sampled at the grid nodes. By convexity, a column is interior between the maximum of its four lower
//! heights and the minimum of its four upper heights.

use std::array::from_fn;

use crate::kernel::vector::{
    bounds, cross, cross_3d, dot, edges, lerp, mean, multiply, norm, scale, select_triangle, sub, unit,
};
use crate::prefilter::Prefilter;

/// Shrinking by this fraction towards the centroid of a large tetrahedron moves the surface inwards by 10^-5 of the
/// cube's side, far more than the errors of the table (10^-6), the map (10^-8) and the face sampling (10^-8).
const SHRINK_FRACTION: f64 = 2e-3;
/// The minimum volume of that tetrahedron, as a fraction of the cube's. A greedily chosen one has at least 1/48.
const MIN_VOLUME_FRACTION: f64 = 0.01;
/// The minimum ratio of a box side to the diagonal, below which the map's rounding error is too large.
const MIN_ASPECT_RATIO: f64 = 1e-6;

/// Returns a prefilter for `point_count` points from the `vertices` and `faces` of a sample's hull, or `None` if that
/// hull is too flat or its size is outside 1e-100..1e100.
pub(crate) fn build_prefilter(
    vertices: &[[f64; 3]],
    faces: &[[usize; 3]],
    tetrahedron: [[f64; 3]; 4],
    point_count: usize,
) -> Option<Prefilter<3>> {
    let bits = (point_count.ilog2() / 2).saturating_sub(2).clamp(4, 7);
    let grid_len = 1usize << bits;
    let [a, b, c, _] = tetrahedron;
    let direction = unit(sub(b, a));
    let normal = unit(cross_3d(direction, unit(sub(c, a))));
    let rotation = [direction, cross_3d(normal, direction), normal];
    let rotated: Vec<[f64; 3]> = vertices.iter().map(|&p| multiply(&rotation, sub(p, a))).collect();
    let [low, high] = bounds(&rotated);
    let size = sub(high, low);
    if !size.iter().all(|&length| (1e-100..1e100).contains(&length) && length > MIN_ASPECT_RATIO * norm(size))
    {
        return None;
    }
    let cube_side = (grid_len - 1) as f64;
    let axes: [[f64; 3]; 3] = from_fn(|k| scale(rotation[k], cube_side / size[k]));
    let origin = from_fn(|j| a[j] + (0..3).map(|k| rotation[k][j] * low[k]).sum::<f64>());
    let map = |p: [f64; 3]| multiply(&axes, sub(p, origin));

    let [a, b, c, d] = tetrahedron.map(map);
    let volume = dot(cross_3d(sub(b, a), sub(c, a)), sub(d, a)).abs() / 6.0;
    let centroid = mean([a, b, c, d].into_iter());
    let shrunk: Vec<[f64; 3]> = vertices.iter().map(|&p| lerp(map(p), centroid, SHRINK_FRACTION)).collect();
    let mut height_ranges = vec![[f64::INFINITY, f64::NEG_INFINITY]; grid_len * grid_len];
    for face in faces {
        rasterise_face(select_triangle(&shrunk, *face), grid_len, &mut height_ranges);
    }
    let mut prefilter = Prefilter::new(origin, axes, bits);
    for cell in (1..grid_len - 1).flat_map(|x| (1..grid_len - 1).map(move |y| x * grid_len + y)) {
        let corners = [cell, cell - 1, cell - grid_len, cell - grid_len - 1].map(|node| height_ranges[node]);
        let [lower, upper] = corners.into_iter().fold(corners[0], |a, b| [a[0].max(b[0]), a[1].min(b[1])]);
        if lower < upper {
            prefilter.set_interior_range(cell, lower, upper);
        }
    }
    (volume > MIN_VOLUME_FRACTION * cube_side.powi(3)).then_some(prefilter)
}

/// Extends the height range of each grid node that `triangle` covers. Node (i, j) is at (i + 0.5, j + 0.5).
fn rasterise_face(triangle: [[f64; 3]; 3], grid_len: usize, height_ranges: &mut [[f64; 2]]) {
    let projected = triangle.map(|[x, y, _]| [x - 0.5, y - 0.5]);
    let area = cross(sub(projected[1], projected[0]), sub(projected[2], projected[0]));
    if area.abs() < 1e-2 {
        return;
    }
    let [low, high] = bounds(&projected);
    for x in low[0].ceil() as usize..=(high[0] as usize).min(grid_len - 1) {
        // The edge crossings only bound the nodes to test; the barycentric weights decide coverage.
        let crossing = |(p, q): ([f64; 2], [f64; 2])| {
            let fraction = (x as f64 - p[0]) / (q[0] - p[0]);
            (0.0..=1.0).contains(&fraction).then_some(p[1] + fraction * (q[1] - p[1]))
        };
        let (from, to) =
            edges(&projected).filter_map(crossing).fold((high[1], low[1]), |(a, b), y| (a.min(y), b.max(y)));
        for y in from as usize..=(to as usize).min(grid_len - 1) {
            let [p, q, r] = projected.map(|corner| sub(corner, [x as f64, y as f64]));
            let weights = scale([cross(q, r), cross(r, p), cross(p, q)], 1.0 / area);
            if weights.iter().all(|&weight| weight >= 0.0) {
                let height = dot(weights, triangle.map(|corner| corner[2]));
                let height_range = &mut height_ranges[x * grid_len + y];
                *height_range = [height_range[0].min(height), height_range[1].max(height)];
            }
        }
    }
}
