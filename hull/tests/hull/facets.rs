//! Plane equations, adjacency, and the merging of coplanar faces.

use std::collections::BTreeMap;

use hull::{
    ConvexPolyhedron, Error, FacetMesh, RigidMotion, convex_hull, convex_hull_3d, convex_hull_3d_within,
};
use proptest::prelude::*;

use crate::generators::{Kind, adversarial_cloud, dot, generate_cloud, make_config, moderate_cloud};

fn measure_height([a, b, c, d]: [f64; 4], point: [f64; 3]) -> f64 {
    dot([a, b, c], point) + d
}

/// Asserts that each directed edge has a twin in the neighbouring facet, and that Euler's formula holds.
fn assert_closed_surface(mesh: &FacetMesh) {
    let mut edges = BTreeMap::new();
    for (index, facet) in mesh.facets.iter().enumerate() {
        assert!(facet.vertices.len() >= 3 && facet.vertices.len() == facet.neighbours.len());
        for (k, &from) in facet.vertices.iter().enumerate() {
            assert!(mesh.vertices.contains(&from));
            let to = facet.vertices[(k + 1) % facet.vertices.len()];
            assert!(edges.insert((index, from, to), facet.neighbours[k]).is_none());
        }
    }
    for (&(facet, from, to), &neighbour) in &edges {
        assert_eq!(edges.get(&(neighbour, to, from)), Some(&facet));
    }
    assert_eq!(mesh.vertices.len() + mesh.facets.len(), edges.len() / 2 + 2);
}

fn count_parts(shape: &ConvexPolyhedron, tolerance: f64) -> (usize, usize) {
    let mesh = shape.merge_faces(tolerance).unwrap();
    assert_closed_surface(&mesh);
    (mesh.vertices.len(), mesh.facets.len())
}

proptest! {
    #![proptest_config(make_config(300))]

    #[test]
    fn neighbours_share_the_edge_opposite_each_corner(points in adversarial_cloud::<3>(1..100)) {
        let hull = convex_hull_3d(&points).unwrap();
        let Ok(neighbours) = hull.face_neighbours() else {
            prop_assert!(hull.dimension() < 3);
            return Ok(());
        };
        for (face, adjacent) in hull.faces().iter().zip(neighbours) {
            for k in 0..3 {
                let other = hull.faces()[adjacent[k]];
                prop_assert!((0..3).any(|j| other[j] == face[(k + 2) % 3] && other[(j + 1) % 3] == face[(k + 1) % 3]));
            }
        }
        if let Ok(mesh) = hull.merge_faces(0.0) {
            assert_closed_surface(&mesh);
            prop_assert_eq!(mesh.vertices.len(), hull.vertices().len());
        }
    }

    #[test]
    fn merged_facets_are_closed_and_within_the_tolerance(points in moderate_cloud::<3>(4..200), exponent in -14.0..0.0) {
        let (hull, tolerance) = (convex_hull_3d(&points).unwrap(), 10f64.powf(exponent));
        prop_assume!(hull.dimension() == 3);
        for (face, equation) in hull.faces().iter().zip(hull.face_equations().unwrap()) {
            prop_assert!(face.iter().all(|&vertex| measure_height(equation, hull.vertices()[vertex]).abs() < 1e-12));
            prop_assert!(points.iter().all(|&point| measure_height(equation, point) < 1e-12));
        }
        match hull.merge_faces(tolerance) {
            Ok(mesh) => {
                assert_closed_surface(&mesh);
                for facet in mesh.facets {
                    let mut heights = facet.vertices.iter().map(|&v| measure_height(facet.equation, hull.vertices()[v]));
                    prop_assert!(heights.all(|height| (-tolerance - 1e-12..1e-12).contains(&height)));
                }
            }
            Err(_) => prop_assert!(hull.oriented_box().lengths[2] < 10.0 * tolerance),
        }
    }

    #[test]
    fn rotated_noisy_lattice_merges_to_a_cube(axis in [-2.0..2.0, -2.0..2.0, -2.0..2.0], side in 2..8usize, seed: u64, noise in prop::sample::select(&[0.0, 1e-7][..])) {
        let motion = RigidMotion::from_scaled_axis(axis, [100.0, -3.0, 7.0]);
        let errors = generate_cloud::<3>(Kind::Uniform, side.pow(3), seed);
        let to_point = |(k, error): (usize, &[f64; 3])| {
            let node = [k / side / side, k / side % side, k % side];
            motion.apply(std::array::from_fn(|axis| node[axis] as f64 + noise * error[axis]))
        };
        let (points, tolerance) = (errors.iter().enumerate().map(to_point).collect::<Vec<_>>(), 1e-11 + 100.0 * noise);
        prop_assert_eq!(count_parts(&convex_hull_3d(&points).unwrap(), tolerance), (8, 6));
        prop_assert_eq!(count_parts(&convex_hull_3d_within(&points, tolerance).unwrap(), tolerance), (8, 6));
    }

    #[test]
    fn approximate_hull_is_within_its_tolerance(points in moderate_cloud::<3>(1..200), exponent in -17.0..1.0) {
        assert_hull_within(&points, 10f64.powf(exponent));
    }

    #[test]
    fn approximate_hull_of_extreme_coordinates_is_an_exact_hull(points in adversarial_cloud::<3>(1..60), exponent in -320.0..320.0) {
        for tolerance in [10f64.powf(exponent), 1e-8, 1e-3] {
            let hull = convex_hull_3d_within(&points, tolerance).unwrap();
            prop_assert_eq!(&*convex_hull_3d(hull.vertices()).unwrap(), &*hull);
        }
        prop_assert_eq!(convex_hull_3d_within(&points, 0.0), convex_hull_3d(&points));
    }
}

fn assert_hull_within(points: &[[f64; 3]], tolerance: f64) -> usize {
    let hull = convex_hull_3d_within(points, tolerance).unwrap();
    assert!(hull.indices().iter().map(|&index| &points[index]).eq(hull.vertices()));
    for &point in convex_hull_3d(points).unwrap().vertices() {
        assert!(hull.distance(point) <= tolerance + 1e-14, "{point:?} is {} away", hull.distance(point));
    }
    hull.vertices().len()
}

#[test]
fn approximate_hull_of_a_prefiltered_cloud_has_fewer_vertices() {
    for kind in [Kind::Uniform, Kind::Sphere] {
        let points = generate_cloud::<3>(kind, 9000, 3);
        assert!(2 * assert_hull_within(&points, 0.1) < convex_hull_3d(&points).unwrap().vertices().len());
    }
    for tolerance in [-1.0, f64::NAN] {
        let result = convex_hull_3d_within(&[[0.0; 3]], tolerance);
        assert!(matches!(result, Err(Error::InvalidParameter { name: "tolerance", .. })));
    }
}

#[test]
fn zero_tolerance_merges_exactly_coplanar_faces() {
    let prism: Vec<[f64; 3]> =
        hull::directions(50).iter().flat_map(|&[x, y]| [[x, y, 0.0], [x, y, 1.0]]).collect();
    assert_eq!(count_parts(&convex_hull_3d(&prism).unwrap(), 0.0), (100, 52));
}

#[test]
fn degenerate_shapes_and_invalid_tolerances_are_rejected() {
    let flat = convex_hull_3d(&[[0, 0, 0], [1, 0, 0], [0, 1, 0]]).unwrap();
    let error = Error::Degenerate { needed: 3, found: 2 };
    assert_eq!(flat.face_equations(), Err(error.clone()));
    assert_eq!(flat.face_neighbours(), Err(error.clone()));
    assert_eq!(flat.merge_faces(0.1), Err(error));
    let segment = convex_hull(&[[0, 0], [1, 1]]).unwrap();
    assert_eq!(segment.edge_equations(), Err(Error::Degenerate { needed: 2, found: 1 }));
    let solid = convex_hull_3d(&generate_cloud::<3>(Kind::Uniform, 30, 1)).unwrap();
    for tolerance in [-1.0, f64::NAN, 10.0, f64::INFINITY] {
        assert!(matches!(
            solid.merge_faces(tolerance),
            Err(Error::InvalidParameter { name: "tolerance", .. })
        ));
    }
    let spike = convex_hull_3d(&[[0.0; 3], [1e-200, 0.0, 0.0], [0.0, 1e-200, 0.0], [0.0, 0.0, 1.0]]).unwrap();
    assert!(matches!(spike.face_equations(), Err(Error::Underflow { .. })));
}
