//! `hull` beside geo, parry, CGAL, Qhull and GEOS.

mod derived;

use geo::{Area, BooleanOps, ConcaveHull, Coord, Intersects, LineString, MultiPoint};
use shm_benches::clouds::{self, Maker};
use shm_benches::{Script, Table};

const SIZES: [(&str, usize); 3] = [("100", 100), ("10^4", 10_000), ("10^6", 1_000_000)];

pub fn run(table: &Table) {
    let flat: [(&str, Maker<2>, f64); 7] = [
        ("square", clouds::cube, 4.0),
        ("disk", clouds::ball, 4.0),
        ("Gaussian", clouds::gaussian, 4.0),
        ("sorted", clouds::sorted, 4.0),
        ("thin slanted", clouds::slanted, 4.0),
        ("circle", clouds::sphere, 2.0),
        ("pixel crack", clouds::crack, 2.0),
    ];
    let solid: [(&str, Maker<3>); 5] = [
        ("cube", clouds::cube),
        ("ball", clouds::ball),
        ("Gaussian", clouds::gaussian),
        ("sorted", clouds::sorted),
        ("thin slanted", clouds::slanted),
    ];
    for (size, count) in SIZES {
        let target = |large| if count > 100 { large } else { 1.0 };
        for (name, make, large) in flat {
            flat_hull(table, &format!("hull/2-D {size} {name}"), target(large), || make(count, 1));
        }
        for (name, make) in solid {
            solid_hull(table, &format!("hull/3-D {size} {name}"), target(2.0), || make(count, 1));
        }
    }
    flat_hull(table, "hull/2-D 13000 Gaussian", 5.0, || clouds::gaussian(13_000, 1));
    solid_hull(table, "hull/3-D 10^4 sphere", 2.0, || clouds::sphere(10_000, 1));
    convex_iou(table, "hull/IoU of two disks' hulls, 10^4 points", clouds::ball);
    convex_iou(table, "hull/IoU of two polygons, 10^4 vertices", clouds::sphere);
    let outlines: [(&str, Maker<2>); 4] = [
        ("square", clouds::cube),
        ("horseshoe", clouds::horseshoe),
        ("Gaussian", clouds::gaussian),
        ("pixel crack", clouds::crack),
    ];
    for (name, make) in outlines {
        concave(table, &format!("hull/concave 10^4 {name}"), &make(10_000, 1));
    }
    derived::run(table);
    if table.wants("hull/threads") {
        let (disk, ball) = (clouds::ball::<2>(4_000_000, 1), clouds::ball::<3>(4_000_000, 1));
        table.scaling("hull/threads 2-D disk, 4 x 10^6", || hull::convex_hull(&disk));
        table.scaling("hull/threads 3-D ball, 4 x 10^6", || hull::convex_hull_3d(&ball));
        let circle = clouds::sphere::<2>(1_000_000, 1);
        table.scaling("hull/threads 2-D circle, 10^6", || hull::convex_hull(&circle));
        let (moving, fixed) = (clouds::horseshoe(100_000, 1), clouds::horseshoe(100_000, 2));
        table.scaling("hull/threads ICP, 10^5", || hull::Icp::new().fit(&moving, &fixed));
    }
}

fn coords(points: &[[f64; 2]]) -> Vec<Coord> {
    points.iter().map(|&p| p.into()).collect()
}

fn polygon(ring: impl Into<LineString>) -> geo::Polygon {
    geo::Polygon::new(ring.into(), Vec::new())
}

fn flat_hull(table: &Table, job: &str, target: f64, make: impl Fn() -> Vec<[f64; 2]>) {
    let Some(row) = table.row(job, target) else { return };
    let points = make();
    let for_geo = coords(&points);
    let for_parry: Vec<_> = points.iter().map(|&p| parry2d_f64::math::Vector::from(p)).collect();
    let area = |ring: Vec<usize>| {
        vec![polygon(ring.iter().map(|&i| for_geo[i]).collect::<Vec<_>>()).unsigned_area()]
    };
    let quick_hull = || geo::convex_hull::quick_hull(&mut for_geo.clone());
    row.ours(|| hull::convex_hull(&points).unwrap(), |hull| vec![hull.area()])
        .peer("geo", quick_hull, |ring| vec![polygon(ring).unsigned_area()])
        .peer("parry", || parry2d_f64::transformation::convex_hull_idx(&for_parry), area)
        .script(Script::new("hull.py", "convex").array("points", points.as_flattened()).option("dim", 2))
        .agree_within(1e-7);
}

fn solid_hull(table: &Table, job: &str, target: f64, make: impl Fn() -> Vec<[f64; 3]>) {
    use parry3d_f64::math::Vector;
    let Some(row) = table.row(job, target) else { return };
    let points = make();
    let for_parry: Vec<_> = points.iter().map(|&p| Vector::from(p)).collect();
    let volume = |(corners, faces): (Vec<Vector>, Vec<[u32; 3]>)| {
        let cones =
            faces.iter().map(|face| face.map(|v| corners[v as usize])).map(|[a, b, c]| a.dot(b.cross(c)));
        vec![cones.sum::<f64>().abs() / 6.0]
    };
    let parry = || parry3d_f64::transformation::convex_hull(&for_parry);
    let mut row = row.ours(|| hull::convex_hull_3d(&points).unwrap(), |hull| vec![hull.volume()]);
    // Only right answers count, and parry takes a thin solid for a flat one.
    if volume(parry())[0] > 1e-15 {
        row = row.peer("parry", parry, volume);
    } else {
        eprintln!("{job}: parry is left out, as its hull has no volume");
    }
    row.script(Script::new("hull.py", "convex").array("points", points.as_flattened()).option("dim", 3))
        .agree_if(|ours, theirs| (theirs[0] / ours[0] - 1.0).abs() < 1e-7);
}

fn convex_iou(table: &Table, job: &str, make: Maker<2>) {
    let [a, b] =
        [make(10_000, 1), clouds::displaced(&make(10_000, 2))].map(|p| hull::convex_hull(&p).unwrap());
    if let Some(row) = table.row(&format!("{job}, geo"), 5.0) {
        let [geo_a, geo_b] = [&a, &b].map(|hull| polygon(coords(hull.vertices())));
        let geo_iou = || {
            let common = geo_a.intersection(&geo_b).unsigned_area();
            common / (geo_a.unsigned_area() + geo_b.unsigned_area() - common)
        };
        row.ours(|| a.iou(&b), |iou| vec![iou]).peer("geo", geo_iou, |iou| vec![iou]).agree_within(1e-7);
    }
    if let Some(row) = table.row(&format!("{job}, GEOS"), 2.0) {
        let script = Script::new("hull.py", "iou").array("a", a.vertices().as_flattened());
        row.ours(|| a.iou(&b), |iou| vec![iou])
            .script(script.array("b", b.vertices().as_flattened()))
            .agree_within(1e-12);
    }
}

/// geo digs by another rule, so its outline only has to cover the points; GEOS's has to match ours in area.
fn concave(table: &Table, job: &str, points: &[[f64; 2]]) {
    let Some(row) = table.row(job, 2.0) else { return };
    let cloud = MultiPoint::from(points.to_vec());
    let covers =
        |outline: geo::Polygon| f64::from(cloud.iter().step_by(10).all(|point| outline.intersects(point)));
    let script =
        Script::new("hull.py", "concave").option("max_edge", hull::default_max_edge(points).unwrap());
    row.ours(|| hull::concave_hull(points).unwrap(), |outline| vec![1.0, outline.area()])
        .script(script.array("points", points.as_flattened()))
        .peer("geo", || cloud.concave_hull(), |outline| vec![covers(outline)])
        .agree_if(|ours, theirs| ours.iter().zip(theirs).all(|(a, b)| (b / a - 1.0).abs() < 0.01));
}
