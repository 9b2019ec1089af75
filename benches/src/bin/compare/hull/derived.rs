//! Planes, facets, containment, holes and enclosing shapes, beside Qhull, GEOS, NumPy, OpenCV, CGAL and trimesh.

use shm_benches::clouds::{self, Maker};
use shm_benches::{Script, Table};

pub fn run(table: &Table) {
    for count in [100, 100_000] {
        compare_faces(table, count);
        compare_holes(table, count);
    }
    for side in [5, 40] {
        compare_merging(table, side);
    }
    for (vertex_count, query_count) in [(20, 100), (2_000, 100_000)] {
        compare_solid_containment(table, vertex_count, query_count);
        compare_planar_containment(table, vertex_count, query_count);
    }
    for count in [100, 1_000_000] {
        compare_balls(table, count);
    }
    for count in [100, 100_000] {
        compare_boxes(table, count);
    }
}

fn make_script<'a, const D: usize>(job: &'a str, points: &'a [[f64; D]]) -> Script<'a> {
    Script::new("hull.py", job).array("points", points.as_flattened()).option("dim", D)
}

fn count_true(flags: Vec<bool>) -> Vec<f64> {
    vec![flags.into_iter().filter(|&flag| flag).count() as f64]
}

/// Qhull computes the planes and the neighbours with the hull, so our time includes the hull too.
fn compare_faces(table: &Table, count: usize) {
    let Some(row) = table.row(&format!("hull/equations and neighbours {count}"), 2.0) else { return };
    let points = clouds::ball::<3>(count, 1);
    let compute = || {
        let hull = hull::convex_hull_3d(&points).unwrap();
        (hull.face_equations().unwrap(), hull.face_neighbours().unwrap())
    };
    row.ours(compute, |(equations, neighbours)| {
        vec![equations.iter().map(|plane| plane[3]).sum(), neighbours.len() as f64]
    })
    .script(make_script("faces", &points))
    .agree_within(1e-9);
}

/// Like Qhull, our side makes no vertex of a point that is outside by less than the tolerance.
fn compare_merging(table: &Table, side: u32) {
    let Some(row) = table.row(&format!("hull/merged faces of a rotated lattice {side}^3"), 2.0) else {
        return;
    };
    let motion = hull::RigidMotion::from_scaled_axis([0.3, 0.5, 0.7], [0.0; 3]);
    let points: Vec<_> =
        (0..side.pow(3)).map(|k| motion.apply([k / side / side, k / side % side, k % side])).collect();
    let merge = || hull::convex_hull_3d_within(&points, 1e-9).unwrap().merge_faces(1e-9).unwrap();
    row.ours(merge, |mesh| vec![mesh.vertices.len() as f64, mesh.facets.len() as f64])
        .script(make_script("merged", &points))
        .agree_within(0.0);
}

/// Our time includes the index, since each run starts from a copy that has none. The peers' indices are prebuilt.
fn compare_solid_containment(table: &Table, vertex_count: usize, query_count: usize) {
    let (points, queries) = (clouds::sphere::<3>(vertex_count, 1), clouds::cube::<3>(query_count, 2));
    let shape = hull::convex_hull_3d(&points).unwrap().into_shape();
    let job = format!("hull/3-D containment {vertex_count} vertices, {query_count} queries");
    let make_peer = |name| make_script(name, &points).array("queries", queries.as_flattened());
    if let Some(row) = table.row(&format!("{job}, one by one"), if query_count > 100 { 20.0 } else { 2.0 }) {
        let query_each = || {
            let shape = shape.clone();
            queries.iter().map(|&query| shape.contains(query)).collect()
        };
        row.ours(query_each, count_true).script(make_peer("plane tests")).agree_within(0.0);
    }
    if let Some(row) = table.row(&format!("{job}, batch"), 2.0) {
        row.ours(|| shape.clone().contains_points(&queries).unwrap(), count_true)
            .script(make_peer("plane tests"))
            .script(make_peer("point location"))
            .agree_within(0.0);
    }
}

fn compare_planar_containment(table: &Table, vertex_count: usize, query_count: usize) {
    let queries = clouds::cube::<2>(query_count, 2);
    let make_peer = |ring| make_script("polygon containment", ring).array("queries", queries.as_flattened());
    let convex = hull::convex_hull(&clouds::sphere::<2>(vertex_count, 1)).unwrap();
    let concave = hull::concave_hull_with(&clouds::horseshoe(vertex_count, 1), 0.0).unwrap();
    let job = format!("hull/2-D containment {vertex_count} points, {query_count} queries");
    if let Some(row) = table.row(&format!("{job}, convex"), 2.0) {
        row.ours(|| convex.contains_points(&queries).unwrap(), count_true)
            .script(make_peer(convex.vertices()))
            .agree_within(0.0);
    }
    if let Some(row) = table.row(&format!("{job}, concave"), 2.0) {
        row.ours(|| concave.contains_points(&queries).unwrap(), count_true)
            .script(make_peer(concave.vertices()))
            .agree_within(0.0);
    }
}

/// GEOS starts holes from the shortest edges and we from the longest, so chance gaps that touch can merge differently.
fn compare_holes(table: &Table, count: usize) {
    let Some(row) = table.row(&format!("hull/outline with holes {count}"), 2.0) else { return };
    let mut points = clouds::cube::<2>(count, 1);
    points.retain(|[x, y]| x.hypot(*y) > 0.4);
    let max_edge = 6.0 / (count as f64).sqrt();
    let outline = || hull::concave_hull_with_holes(&points, max_edge).unwrap();
    row.ours(outline, |outline| vec![outline.holes().len() as f64, outline.area()])
        .script(make_script("holes", &points).option("max_edge", max_edge))
        .agree_if(|ours, theirs| {
            (ours[0] - theirs[0]).abs() <= 0.02 * theirs[0] && (ours[1] / theirs[1] - 1.0).abs() < 1e-3
        });
}

/// OpenCV works in `f32`, and pads the radius.
fn compare_balls(table: &Table, count: usize) {
    let layouts: [(&str, Maker<2>, Maker<3>); 2] =
        [("uniform", clouds::ball, clouds::ball), ("Gaussian", clouds::gaussian, clouds::gaussian)];
    for (name, make_planar, make_spatial) in layouts {
        if let Some(row) = table.row(&format!("hull/smallest circle {count} {name}"), 2.0) {
            let points = make_planar(count, 1);
            row.ours(|| hull::min_circle(&points).unwrap(), |circle| vec![circle.radius])
                .script(make_script("ball", &points))
                .agree_within(1e-3);
        }
        if let Some(row) = table.row(&format!("hull/smallest sphere {count} {name}"), 2.0) {
            let points = make_spatial(count, 1);
            row.ours(|| hull::min_sphere(&points).unwrap(), |sphere| vec![sphere.radius])
                .script(make_script("ball", &points))
                .agree_within(1e-9);
        }
    }
}

/// Neither side promises the smallest box, so ours has to be within 1% of the peer's or smaller.
fn compare_boxes(table: &Table, count: usize) {
    let layouts: [(&str, Maker<3>); 2] = [("Gaussian", clouds::gaussian), ("ball", clouds::ball)];
    for (name, make) in layouts {
        let Some(row) = table.row(&format!("hull/oriented box {count} {name}"), 2.0) else { continue };
        let points = make(count, 1);
        row.ours(|| hull::convex_hull_3d(&points).unwrap().oriented_box(), |bounds| vec![bounds.volume()])
            .script(make_script("box", &points))
            .agree_if(|ours, theirs| ours[0] <= 1.01 * theirs[0]);
    }
}
