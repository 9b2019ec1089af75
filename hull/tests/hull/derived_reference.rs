//! Agreement with Qhull, GEOS and miniball. `tests/fixtures/make_derived.py` writes the expected values.

use hull::{concave_hull_with_holes, convex_hull, convex_hull_3d, min_circle, min_sphere};
use serde_json::{Value, from_value};

use crate::generators::{assert_close, distance};

fn load_cases(kind: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../fixtures/derived.json")).unwrap();
    let cases: Vec<Value> = from_value(all[kind].clone()).unwrap();
    assert!(!cases.is_empty());
    cases
}

macro_rules! read {
    ($case:ident[$key:literal] as $type:ty) => {
        from_value::<$type>($case[$key].clone()).unwrap()
    };
}

#[track_caller]
fn assert_same_equations<const N: usize>(actual: &[[f64; N]], expected: &[[f64; N]]) {
    assert_eq!(actual.len(), expected.len());
    for &equation in expected {
        assert!(actual.iter().any(|&other| distance(equation, other) < 1e-9), "{equation:?} is missing");
    }
}

#[test]
fn planar_shapes_agree_with_geos_and_qhull() {
    for case in load_cases("planar") {
        let (points, queries) =
            (read!(case["points"] as Vec<[f64; 2]>), read!(case["queries"] as Vec<[f64; 2]>));
        let convex = convex_hull(&points).unwrap();
        assert_same_equations(&convex.edge_equations().unwrap(), &read!(case["equations"] as Vec<[f64; 3]>));
        assert_eq!(convex.contains_points(&queries).unwrap(), read!(case["in_hull"] as Vec<bool>));
        assert_close(min_circle(&points).unwrap().radius, read!(case["radius"] as f64), 1e-13);

        let outline = concave_hull_with_holes(&points, read!(case["max_edge"] as f64)).unwrap();
        assert_eq!(outline.holes().len(), read!(case["hole_count"] as usize));
        let measures = [outline.area(), outline.perimeter(), outline.centroid()[0], outline.centroid()[1]];
        assert!(distance(measures, read!(case["measures"] as [f64; 4])) < 1e-12, "{measures:?}");
        assert_eq!(outline.contains_points(&queries).unwrap(), read!(case["in_outline"] as Vec<bool>));
    }
}

#[test]
fn planes_and_neighbours_agree_with_qhull() {
    for case in load_cases("solid") {
        let hull = convex_hull_3d(&read!(case["points"] as Vec<[f64; 3]>)).unwrap();
        let simplices = read!(case["simplices"] as Vec<[usize; 3]>);
        let (equations, neighbours) =
            (read!(case["equations"] as Vec<[f64; 4]>), read!(case["neighbours"] as Vec<[usize; 3]>));
        let get_corners = |face: usize| hull.faces()[face].map(|vertex| hull.indices()[vertex]);
        let find_simplex = |face| {
            simplices
                .iter()
                .position(|simplex| get_corners(face).iter().all(|v| simplex.contains(v)))
                .unwrap()
        };
        assert_eq!(hull.faces().len(), simplices.len());
        for (face, adjacent) in hull.face_neighbours().unwrap().into_iter().enumerate() {
            let simplex = find_simplex(face);
            assert!(distance(hull.face_equations().unwrap()[face], equations[simplex]) < 1e-12);
            for (corner, neighbour) in get_corners(face).into_iter().zip(adjacent) {
                let position = simplices[simplex].iter().position(|&vertex| vertex == corner).unwrap();
                assert_eq!(find_simplex(neighbour), neighbours[simplex][position]);
            }
        }
        let queries = read!(case["queries"] as Vec<[f64; 3]>);
        assert_eq!(hull.contains_points(&queries).unwrap(), read!(case["in_hull"] as Vec<bool>));
    }
}

#[test]
fn spheres_agree_with_miniball_and_boxes_are_no_larger_than_any_flush_box() {
    for case in load_cases("solid") {
        let points = read!(case["points"] as Vec<[f64; 3]>);
        let hull::Sphere { centre: [x, y, z], radius, .. } = min_sphere(&points).unwrap();
        assert!(distance([x, y, z, radius], read!(case["sphere"] as [f64; 4])) < 1e-10);
        let ratio =
            convex_hull_3d(&points).unwrap().oriented_box().volume() / read!(case["box_volume"] as f64);
        assert!((0.8..1.0 + 1e-12).contains(&ratio), "{ratio}");
    }
}

#[test]
fn merged_faces_of_rotated_lattices_agree_with_qhull() {
    for case in load_cases("merged") {
        let hull = convex_hull_3d(&read!(case["points"] as Vec<[f64; 3]>)).unwrap();
        let mesh = hull.merge_faces(1e-10).unwrap();
        let indices: Vec<usize> = mesh.vertices.iter().map(|&vertex| hull.indices()[vertex]).collect();
        assert_eq!(indices, read!(case["vertices"] as Vec<usize>));
        let equations: Vec<[f64; 4]> = mesh.facets.iter().map(|facet| facet.equation).collect();
        assert_same_equations(&equations, &read!(case["equations"] as Vec<[f64; 4]>));
    }
}
