//! Properties of convex hulls in 3-D, against exact arithmetic and brute force.

use std::array::from_fn;
use std::collections::HashSet;

use hull::{ConvexPolyhedron, convex_hull_3d, directions_3d};
use proptest::prelude::*;

use crate::exact::{cross, difference, dot_sign, rank, to_integers};
use crate::generators::{
    Kind, adversarial_cloud, assert_close, distance, dot, generate_cloud, make_config, max_of,
    moderate_cloud, prefilterable_cloud,
};

fn compute_shape(points: &[[f64; 3]]) -> ConvexPolyhedron {
    convex_hull_3d(points).unwrap().into_shape()
}

/// Proves in exact arithmetic that the result is the convex hull of `points`.
pub fn assert_exact_hull(points: &[[f64; 3]]) {
    let hull = convex_hull_3d(points).unwrap();
    let exact = to_integers(points);
    let corner = |v: usize| &exact[hull.indices()[v]];
    let count = hull.indices().len();
    for (&index, vertex) in hull.indices().iter().zip(hull.vertices()) {
        assert_eq!(points.iter().position(|p| p == vertex), Some(index), "the first of equal points");
    }
    assert_eq!(hull.dimension(), rank(&exact.iter().map(|p| difference(p, &exact[0])).collect::<Vec<_>>()));
    let normal =
        |&[a, b, c]: &[usize; 3]| cross(&difference(corner(b), corner(a)), &difference(corner(c), corner(a)));
    let is_supporting = |outward, on| exact.iter().all(|p| dot_sign(&outward, &difference(p, on)) <= 0);
    match hull.dimension() {
        0 => assert_eq!(count, 1),
        1 => assert!(exact.iter().all(|p| corner(0) <= p && p <= corner(1))),
        2 => {
            let plane_normal = normal(&hull.faces()[0]);
            for (a, b, c) in (0..count).map(|k| (k, (k + 1) % count, (k + 2) % count)) {
                assert!(dot_sign(&normal(&[a, b, c]), &plane_normal) > 0, "a strictly convex ring");
                assert!(is_supporting(cross(&difference(corner(b), corner(a)), &plane_normal), corner(a)));
            }
        }
        _ => {
            let edges: HashSet<_> =
                hull.faces().iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
            assert_eq!(edges.len(), 3 * hull.faces().len(), "each directed edge once");
            assert!(edges.iter().all(|&(a, b)| edges.contains(&(b, a))), "a closed surface");
            assert_eq!(count + hull.faces().len(), edges.len() / 2 + 2, "Euler's formula");
            let mut vertex_normals = vec![Vec::new(); count];
            for face in hull.faces() {
                assert!(rank(&[normal(face)]) == 1 && is_supporting(normal(face), corner(face[0])));
                face.iter().for_each(|&v| vertex_normals[v].push(normal(face)));
            }
            assert!(vertex_normals.iter().all(|normals| rank(normals) == 3), "only extreme points");
        }
    }
}

proptest! {
    #![proptest_config(make_config(300))]

    #[test]
    fn hull_is_exact(points in adversarial_cloud::<3>(1..80)) {
        assert_exact_hull(&points);
    }

    #[test]
    fn hull_ignores_the_order_of_its_input(points in adversarial_cloud::<3>(1..100)) {
        let mut sorted = points.clone();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
        prop_assert_eq!(compute_shape(&points), compute_shape(&sorted));
    }

    #[test]
    fn single_precision_gives_the_hull_of_the_same_values(points in moderate_cloud::<3>(1..100)) {
        let narrow: Vec<[f32; 3]> = points.iter().map(|p| p.map(|v| v as f32)).collect();
        let wide: Vec<[f64; 3]> = narrow.iter().map(|p| p.map(f64::from)).collect();
        prop_assert_eq!(convex_hull_3d(&narrow)?, convex_hull_3d(&wide)?);
    }

    #[test]
    fn containment_is_exact(points in adversarial_cloud::<3>(2..20)) {
        let (inner, queries) = points.split_at(points.len() / 2);
        let polyhedron = compute_shape(inner);
        prop_assert!(inner.iter().all(|&p| polyhedron.contains(p)));
        for &query in queries {
            prop_assert_eq!(polyhedron.contains(query), compute_shape(&[inner, &[query]].concat()) == polyhedron);
        }
    }

    #[test]
    fn no_measure_is_nan(a in adversarial_cloud::<3>(1..16), b in adversarial_cloud::<3>(1..16)) {
        let (a, b) = (compute_shape(&a), compute_shape(&b));
        prop_assert!([a.volume(), a.surface_area(), a.diameter(), a.intersection_volume(&b)].iter().all(|v| *v >= 0.0));
        prop_assert!([a.iou(&b), a.overlap(&b)].iter().all(|v| (0.0..=1.0).contains(v)));
        prop_assert!(a.centroid().iter().chain(a.normals().as_flattened()).all(|v| v.is_finite()));
    }

    #[test]
    fn diameter_matches_brute_force(points in moderate_cloud::<3>(1..200)) {
        let pairs = points.iter().flat_map(|&a| points.iter().map(move |&b| distance(a, b)));
        assert_close(compute_shape(&points).diameter(), max_of(pairs), 1e-14);
    }

    #[test]
    fn from_support_reconstructs_the_polyhedron(points in moderate_cloud::<3>(1..60), count in 8..60usize) {
        let polyhedron = compute_shape(&points);
        let normals_and_directions = [directions_3d(count), polyhedron.normals()].concat();
        let values: Vec<f64> = normals_and_directions.iter().map(|&d| polyhedron.support(d)).collect();
        for (&d, &value) in normals_and_directions.iter().zip(&values) {
            assert_close(value, max_of(points.iter().map(|&p| dot(p, d))), 1e-13);
        }
        let rebuilt = ConvexPolyhedron::from_support(&normals_and_directions, &values)?.unwrap();
        assert_close(rebuilt.volume(), polyhedron.volume(), 1e-10);
        for (&d, &value) in normals_and_directions.iter().zip(&values) {
            assert_close(rebuilt.support(d), value, 1e-10);
        }
    }

    #[test]
    fn distance_equals_the_maximum_support_difference(a in moderate_cloud::<3>(1..20), b in moderate_cloud::<3>(1..10)) {
        let polyhedron = compute_shape(&a);
        // The nearest point is on a vertex, an edge or a face, and each suggests one direction.
        for &p in &b {
            let mut candidates = polyhedron.normals();
            for (&u, &v) in polyhedron.vertices().iter().flat_map(|u| polyhedron.vertices().iter().map(move |v| (u, v))) {
                let [edge, offset]: [[f64; 3]; 2] = [v, p].map(|to| from_fn(|k| to[k] - u[k]));
                let fraction = if u == v { 0.0 } else { dot(edge, offset) / dot(edge, edge) };
                candidates.push(from_fn(|k| offset[k] - fraction * edge[k]));
            }
            let gaps = candidates.iter().map(|&d| (dot(p, d) - polyhedron.support(d)) / dot(d, d).sqrt());
            assert_close(polyhedron.distance(p), max_of(gaps).max(0.0), 1e-7);
        }
        let directed_hausdorff = |from: &[[f64; 3]], to: &ConvexPolyhedron| max_of(from.iter().map(|&p| to.distance(p)));
        assert_close(polyhedron.hausdorff(&compute_shape(&b)), directed_hausdorff(&b, &polyhedron).max(directed_hausdorff(&a, &compute_shape(&b))), 1e-12);
    }

    #[test]
    fn intersection_is_symmetric_and_inside_both(a in moderate_cloud::<3>(1..40), b in moderate_cloud::<3>(1..40)) {
        let (a, b) = (compute_shape(&a), compute_shape(&b));
        assert_close(a.intersection_volume(&b), b.intersection_volume(&a), 1e-10);
        assert_close(a.intersection_volume(&a), a.volume(), 1e-10);
        if let Some(intersection) = a.intersection(&b) {
            assert_close(intersection.volume(), a.intersection_volume(&b), 1e-10);
            for polyhedron in [&a, &b] {
                prop_assert!(polyhedron.normals().iter().all(|&n| intersection.support(n) <= polyhedron.support(n) + 1e-10));
            }
        }
    }
}

#[test]
fn cylinder_rims_are_exact_under_random_insertion_order() {
    let rim = |k: i32| [f64::cos, f64::sin].map(|f| f(f64::from(k % 700) * std::f64::consts::TAU / 700.0));
    assert_exact_hull(&(0..720).map(|k| [rim(k)[0], rim(k)[1], f64::from(k % 2)]).collect::<Vec<_>>());
}

#[test]
fn high_degree_vertices_are_exact_under_face_lookup() {
    let rim = (0..600).map(|k| f64::from(k) * std::f64::consts::TAU / 600.0).map(|a| [a.cos(), a.sin(), 0.0]);
    let ridge = (-60..60).map(|k| [f64::from(k) * 1e-5, 0.0, 1e-9 * (1.0 - f64::from(k * k) * 1e-7)]);
    assert_exact_hull(&rim.chain(ridge).chain([[0.0, 0.0, -1.0]]).collect::<Vec<_>>());
}

#[test]
fn many_tangent_half_spaces_approximate_a_ball() {
    let normals_and_directions = directions_3d(3000);
    let ball = ConvexPolyhedron::from_support(&normals_and_directions, &[2.0; 3000]).unwrap().unwrap();
    assert!(normals_and_directions.iter().all(|&d| (ball.support(d) - 2.0).abs() < 1e-12));
    assert_close(ball.volume(), ball.surface_area() * 2.0 / 3.0, 1e-12);
}

proptest! {
    #![proptest_config(make_config(16))]

    #[test]
    fn large_hull_is_exact(points in adversarial_cloud::<3>(300..700)) {
        assert_exact_hull(&points);
    }

    #[test]
    fn prefiltered_hull_matches_merged_chunk_hulls(points in prefilterable_cloud::<3>(8192..12_000)) {
        prop_assert_eq!(convex_hull_3d(&points)?.indices().iter().copied().collect::<HashSet<_>>(), merge_chunk_hulls(&points));
    }
}

/// Returns the hull's indices from the hulls of chunks that are too small to use the prefilter.
fn merge_chunk_hulls(points: &[[f64; 3]]) -> HashSet<usize> {
    let mut kept = Vec::new();
    for (k, part) in points.chunks(8000).enumerate() {
        kept.extend(convex_hull_3d(part).unwrap().indices().iter().map(|i| i + 8000 * k));
    }
    kept.sort_unstable();
    let merged = convex_hull_3d(&kept.iter().map(|&i| points[i]).collect::<Vec<_>>()).unwrap();
    merged.indices().iter().map(|&k| kept[k]).collect()
}

/// So many voxels of a thick shell pass the prefilter that each quadrant has its own hull.
#[test]
fn hull_of_quadrants_matches_merged_chunk_hulls() {
    let to_voxel =
        |(k, direction): (usize, [f64; 3])| direction.map(|v| (v * (45.0 + (k % 6) as f64)).round());
    let mut points: Vec<_> =
        generate_cloud::<3>(Kind::Sphere, 300_000, 1).into_iter().enumerate().map(to_voxel).collect();
    let hull = convex_hull_3d(&points).unwrap();
    assert!(hull.indices().is_sorted());
    assert_eq!(hull.indices().iter().copied().collect::<HashSet<_>>(), merge_chunk_hulls(&points));
    points[200_001][1] = f64::NAN;
    assert_eq!(convex_hull_3d(&points), Err(hull::Error::NonFinite { what: "point", index: 200_001 }));
}

#[test]
fn support_points_match_brute_force_in_every_lane() {
    let points = generate_cloud::<3>(Kind::Gaussian, 200, 1);
    for direction_count in [0, 1, 7, 8, 37] {
        let directions = directions_3d(direction_count);
        let find_support =
            |&d: &[f64; 3]| *points.iter().max_by(|&&p, &&q| dot(p, d).total_cmp(&dot(q, d))).unwrap();
        let expected: Vec<[f64; 3]> = directions.iter().map(find_support).collect();
        assert_eq!(compute_shape(&points).support_points(&directions), expected);
    }
}
