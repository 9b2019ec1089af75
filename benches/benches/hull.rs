//! Every public feature of `hull`, on a small and a large input.

use criterion::{Criterion, criterion_group, criterion_main};
use hull::{ConvexPolygon, ConvexPolyhedron, Icp, Polygon, RigidMotion, convex_hull, convex_hull_3d};
use shm_benches::clouds::{self, Maker};

fn time<T>(c: &mut Criterion, name: &str, size: usize, mut work: impl FnMut() -> T) {
    c.bench_function(&format!("hull/{name}/{size}"), |b| b.iter(&mut work));
}

fn hulls(c: &mut Criterion) {
    let flat: [(&str, Maker<2>); 4] = [
        ("disk", clouds::ball),
        ("circle", clouds::sphere),
        ("slanted", clouds::slanted),
        ("crack", clouds::crack),
    ];
    let solid: [(&str, Maker<3>); 3] =
        [("cube", clouds::cube), ("ball", clouds::ball), ("sphere", clouds::sphere)];
    for n in [100, 100_000] {
        for (name, points) in flat.map(|(name, make)| (name, make(n, 1))) {
            time(c, &format!("convex {name}"), n, || convex_hull(&points));
            time(c, &format!("concave {name}"), n, || hull::concave_hull(&points));
        }
        for (name, points) in solid.map(|(name, make)| (name, make(n, 1))) {
            time(c, &format!("convex {name}"), n, || convex_hull_3d(&points));
        }
        let narrow: Vec<[f32; 2]> = clouds::ball(n, 1).iter().map(|p| p.map(|v| v as f32)).collect();
        time(c, "convex disk f32", n, || convex_hull(&narrow));
    }
}

fn polygons(c: &mut Criterion) {
    for n in [30, 10_000] {
        let [a, b] = [clouds::sphere(n, 1), clouds::displaced(&clouds::sphere(n, 2))]
            .map(|p| convex_hull(&p).unwrap());
        let (directions, values) = (hull::directions(n), vec![1.0; n]);
        time(c, "polygon measures", n, || (a.area(), a.perimeter(), a.centroid()));
        time(c, "polygon calipers", n, || (a.diameter(), a.width(), a.min_rectangle()));
        time(c, "polygon contains", n, || a.contains([0.3, 0.4]));
        time(c, "polygon intersection", n, || a.intersection(&b));
        time(c, "polygon iou", n, || a.iou(&b));
        time(c, "polygon hausdorff", n, || a.hausdorff(&b));
        time(c, "polygon support", n, || a.support_points(&directions));
        time(c, "polygon from support", n, || ConvexPolygon::from_support(&directions, &values));
        time(c, "track vertices", n, || hull::track_vertices(&[a.vertices(), b.vertices()]));
        let [a, b] = [1, 2].map(|seed| hull::concave_hull(&clouds::horseshoe(10 * n, seed)).unwrap());
        time(c, "outline iou", 10 * n, || a.iou(&b));
        time(c, "outline check", 10 * n, || Polygon::new(a.vertices()));
    }
}

fn polyhedra(c: &mut Criterion) {
    for n in [30, 3000] {
        let [a, b] = [clouds::sphere(n, 1), clouds::displaced(&clouds::sphere(n, 2))]
            .map(|p| convex_hull_3d(&p).unwrap());
        let (directions, values) = (hull::directions_3d(n), vec![1.0; n]);
        time(c, "polyhedron measures", n, || (a.volume(), a.surface_area(), a.centroid()));
        time(c, "polyhedron diameter", n, || a.diameter());
        time(c, "polyhedron contains", n, || a.contains([0.1, 0.2, 0.3]));
        time(c, "polyhedron iou", n, || a.iou(&b));
        time(c, "polyhedron hausdorff", n, || a.hausdorff(&b));
        time(c, "polyhedron support", n, || a.support_points(&directions));
        time(c, "polyhedron from support", n, || ConvexPolyhedron::from_support(&directions, &values));
    }
}

fn scans(c: &mut Criterion) {
    for n in [100, 12_000] {
        let (mask, scan) = (clouds::crack(n, 1), clouds::cube::<3>(n, 1));
        let (nudge, gap) = (RigidMotion::from_angle(0.1, [3.0, 1.0]), hull::spacing(&scan).unwrap());
        let moved: Vec<[f64; 2]> = mask.iter().map(|&p| nudge.apply(p)).collect();
        let rescanned = clouds::cube::<3>(n, 2);
        time(c, "spacing", n, || hull::spacing(&mask));
        time(c, "groups of pixels", n, || hull::groups(&mask, 3.0));
        time(c, "many groups in 3-D", n, || hull::groups(&scan, 2.0 * gap));
        time(c, "nearest", n, || hull::nearest(&rescanned, &scan));
        time(c, "icp", n, || Icp::new().fit(&moved, &mask));
        time(c, "icp in 3-D", n, || Icp::new().fit(&rescanned, &scan));
    }
}

criterion_group!(benches, hulls, polygons, polyhedra, scans);
criterion_main!(benches);
