//! Point location against exact oracles, and outlines with holes.

use std::array::from_fn;

use hull::{
    ConvexPolyhedron, Error, Polygon, PolygonWithHoles, concave_hull, concave_hull_with,
    concave_hull_with_holes, convex_hull, convex_hull_3d,
};
use proptest::prelude::*;

use crate::exact::{cross, difference, dot_sign, to_integers};
use crate::generators::{Kind, adversarial_cloud, assert_close, generate_cloud, make_config};

/// Returns the points, the midpoints of pairs of them, and their neighbouring floats: most are on or near a face.
fn make_queries<const D: usize>(points: &[[f64; D]]) -> Vec<[f64; D]> {
    let vary = |(index, &point): (usize, &[f64; D])| {
        let other = points[index * 7 % points.len()];
        let middle: [f64; D] = from_fn(|k| point[k].midpoint(other[k]));
        let step =
            |p: [f64; D]| from_fn(|k| if index >> k & 1 == 0 { p[k].next_up() } else { p[k].next_down() });
        [point, step(point), middle, step(middle), from_fn(|k| if k == 0 { other[k] } else { point[k] })]
    };
    points.iter().enumerate().flat_map(vary).filter(|query| query.iter().all(|v| v.is_finite())).collect()
}

fn locate_exactly(hull: &ConvexPolyhedron, queries: &[[f64; 3]]) -> Vec<bool> {
    if hull.dimension() == 3 {
        let exact = to_integers(&[hull.vertices(), queries].concat());
        let to_plane = |&[a, b, c]: &[usize; 3]| {
            (&exact[a], cross(&difference(&exact[b], &exact[a]), &difference(&exact[c], &exact[a])))
        };
        let planes: Vec<_> = hull.faces().iter().map(to_plane).collect();
        let is_inside = |query| planes.iter().all(|(a, normal)| dot_sign(&difference(query, a), normal) <= 0);
        exact[hull.vertices().len()..].iter().map(is_inside).collect()
    } else {
        queries
            .iter()
            .map(|&query| *convex_hull_3d(&[hull.vertices(), &[query]].concat()).unwrap() == *hull)
            .collect()
    }
}

fn make_square(low: i32, high: i32) -> Polygon {
    Polygon::new(&[[low, low], [high, low], [high, high], [low, high]]).unwrap()
}

proptest! {
    #![proptest_config(make_config(200))]

    #[test]
    fn polyhedron_contains_the_points_below_every_face(points in adversarial_cloud::<3>(1..50)) {
        let (hull, queries) = (convex_hull_3d(&points[..points.len().div_ceil(2)]).unwrap(), make_queries(&points));
        prop_assert_eq!(hull.contains_points(&queries).unwrap(), locate_exactly(&hull, &queries));
    }

    #[test]
    fn polyhedron_with_many_faces_contains_the_points_below_every_face(
        seed: u64,
        is_lattice: bool,
        (factors, offset) in prop::sample::select(&[([1.0; 3], 0.0), ([0.1; 3], 5e6), ([1.0, 1e-9, 1e9], 0.3), ([1e-310; 3], 0.0), ([1e300; 3], 0.0)][..]),
    ) {
        // The paraboloid has coplanar faces.
        let paraboloid = (0..81).map(|k| [k % 9, k / 9]).map(|[x, y]| [x, y, x * x + y * y].map(f64::from));
        let points = if is_lattice { paraboloid.collect() } else { generate_cloud::<3>(Kind::Sphere, 81, seed) };
        let mut points: Vec<[f64; 3]> = points.iter().map(|point| from_fn(|k| point[k] * factors[k] + offset)).collect();
        points.rotate_left(seed as usize % 81);
        let (hull, queries) = (convex_hull_3d(&points).unwrap(), make_queries(&points[..12]));
        prop_assert_eq!(hull.contains_points(&queries).unwrap(), locate_exactly(&hull, &queries));
    }

    #[test]
    fn polygon_batches_equal_single_queries(points in adversarial_cloud::<2>(1..150)) {
        let mut queries = make_queries(&points);
        queries.extend([[f64::NAN, 0.0], [points[0][0], f64::INFINITY], [f64::NEG_INFINITY, 0.0]]);
        let (convex, concave) = (convex_hull(&points).unwrap(), concave_hull(&points).unwrap());
        for queries in [&queries[..], &queries[..2]] {
            prop_assert!(convex.contains_points(queries).unwrap().into_iter().eq(queries.iter().map(|&q| convex.contains(q))));
            prop_assert!(concave.contains_points(queries).unwrap().into_iter().eq(queries.iter().map(|&q| concave.contains(q))));
        }
    }

    #[test]
    fn outline_with_holes_covers_every_point(points in adversarial_cloud::<2>(1..60), factor in 0.0..1.0) {
        let max_edge = factor * hull::default_max_edge(&points).unwrap().min(f64::MAX);
        let outline = concave_hull_with_holes(&points, max_edge).unwrap();
        prop_assert!(outline.contains_points(&points).unwrap().into_iter().all(|is_inside| is_inside));
        prop_assert_eq!(outline.exterior(), &concave_hull_with(&points, max_edge).unwrap().into_shape());
        let rings = || outline.holes().iter().chain([outline.exterior()]);
        for query in make_queries(&points) {
            let is_in_hole = outline.holes().iter().any(|hole| hole.contains(query));
            prop_assert!(is_in_hole || outline.contains(query) == outline.exterior().contains(query));
            prop_assert!(rings().filter(|ring| ring.contains(query)).count() <= 2);
        }
    }

    #[test]
    fn rings_are_simple_and_disjoint(
        kind in prop::sample::select(&[Kind::Uniform, Kind::Gaussian, Kind::Grid, Kind::DecimalGrid][..]),
        seed: u64,
        factor in 0.2..1.0,
    ) {
        let points = generate_cloud::<2>(kind, 200, seed);
        let max_edge = factor * hull::default_max_edge(&points).unwrap();
        let outline = concave_hull_with_holes(&points, max_edge).unwrap();
        let revalidate = |ring: &Polygon| Polygon::new(ring.vertices()).unwrap();
        let rebuilt = PolygonWithHoles::new(revalidate(outline.exterior()), outline.holes().iter().map(revalidate).collect());
        prop_assert_eq!(&rebuilt.unwrap(), &outline);
        prop_assert_eq!(outline.exterior(), &concave_hull_with(&points, max_edge).unwrap().into_shape());
    }
}

#[test]
fn large_sphere_and_cylinder_locate_points_as_their_equations_do() {
    let rim = hull::directions(1000);
    let cylinder = rim.iter().flat_map(|&[x, y]| [[x, y, -0.5], [x, y, 0.5]]).collect();
    let queries = generate_cloud::<3>(Kind::Uniform, 9000, 2);
    for points in [generate_cloud::<3>(Kind::Sphere, 2000, 1), cylinder] {
        let hull = convex_hull_3d(&points).unwrap();
        let equations = hull.face_equations().unwrap();
        let is_inside =
            |&[x, y, z]: &[f64; 3]| equations.iter().all(|[a, b, c, d]| a * x + b * y + c * z + d <= 0.0);
        assert!(hull.contains_points(&queries).unwrap().into_iter().eq(queries.iter().map(is_inside)));
        assert!(points.iter().all(|&point| hull.contains(point)) && !hull.contains([0.0, f64::NAN, 0.0]));
    }
}

#[test]
fn pixel_mask_keeps_its_holes() {
    let is_in_hole = |x: i32, y: i32| (4..8).contains(&y) && ((3..7).contains(&x) || (12..14).contains(&x));
    let pixels: Vec<[i32; 2]> =
        (0..240).map(|k| [k % 20, k / 20]).filter(|&[x, y]| !is_in_hole(x, y)).collect();
    let outline = concave_hull_with_holes(&pixels, 1.5).unwrap();
    // Each hole reaches the surrounding pixel centres, less half a cell at each corner.
    assert_eq!(outline.holes().iter().map(Polygon::area).collect::<Vec<_>>(), [23.0, 13.0]);
    assert_eq!(outline.area(), 19.0 * 11.0 - 36.0);
    assert!(outline.contains([2, 5]) && !outline.contains([3, 5]));
    assert!(concave_hull_with_holes(&pixels, f64::INFINITY).unwrap().holes().is_empty());
}

#[test]
fn polygon_with_holes_has_the_measures_of_the_difference() {
    let frame = PolygonWithHoles::new(make_square(0, 4), vec![make_square(1, 2)]).unwrap();
    assert_eq!((frame.area(), frame.perimeter()), (15.0, 20.0));
    assert_close(frame.centroid()[0], (16.0 * 2.0 - 1.5) / 15.0, 1e-15);
}

#[test]
fn invalid_holes_and_edge_lengths_are_rejected() {
    let build = |holes| PolygonWithHoles::new(make_square(0, 9), holes).unwrap_err();
    assert_eq!(build(vec![make_square(1, 2), make_square(3, 3)]).to_string(), "hole 1 has no area");
    assert_eq!(build(vec![make_square(10, 12)]).to_string(), "hole 0 is not inside the exterior");
    assert_eq!(build(vec![make_square(1, 8), make_square(3, 4)]).to_string(), "hole 1 overlaps another hole");
    let nested = build(vec![make_square(1, 8), make_square(3, 6), make_square(2, 7)]);
    assert_eq!(nested.to_string(), "hole 2 overlaps another hole");
    for hole in [make_square(5, 12), make_square(5, 9), make_square(0, 1)] {
        assert!(matches!(build(vec![hole]), Error::RingsMeet { .. }));
    }
    assert!(matches!(concave_hull_with_holes(&[[0, 0]], f64::NAN), Err(Error::InvalidParameter { .. })));
    assert!(matches!(
        concave_hull_with_holes(&[[0.0, f64::NAN]], 1.0),
        Err(Error::NonFinite { index: 0, .. })
    ));
    assert!(matches!(concave_hull_with_holes::<f64>(&[], 1.0), Err(Error::TooFew { .. })));
}
