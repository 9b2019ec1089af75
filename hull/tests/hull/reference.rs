//! Agreement with shapely and SciPy. `tests/fixtures/make.py` writes the expected values.

use hull::{concave_hull_with, convex_hull, convex_hull_3d};
use serde_json::{Value, from_value};

fn load_cases(kind: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap();
    from_value(all[kind].clone()).unwrap()
}

fn assert_matches_reference(case: &Value, vertices: &[usize], measures: &[(&str, f64)]) {
    let mut vertices = vertices.to_vec();
    vertices.sort_unstable();
    assert_eq!(Value::from(vertices), case["vertices"]);
    for (name, actual) in measures {
        let expected = case["measures"][name].as_f64().unwrap();
        assert!(
            (actual - expected).abs() < 1e-12 * (1.0 + expected.abs()),
            "{name}: {actual} is not {expected}"
        );
    }
}

#[test]
fn polygons_agree_with_shapely() {
    for case in load_cases("flat") {
        let [a, b]: [Vec<[f64; 2]>; 2] = ["a", "b"].map(|key| from_value(case[key].clone()).unwrap());
        let (first, second) = (convex_hull(&a).unwrap(), convex_hull(&b).unwrap().into_shape());
        let concave = concave_hull_with(&a, case["max_edge"].as_f64().unwrap()).unwrap();
        let measures = [
            ("area", first.area()),
            ("perimeter", first.perimeter()),
            ("centroid_x", first.centroid()[0]),
            ("centroid_y", first.centroid()[1]),
            ("diameter", first.diameter()),
            ("width", first.width()),
            ("rectangle", first.min_rectangle().area()),
            ("contained", b.iter().filter(|&&p| first.contains(p)).count() as f64),
            ("intersection", first.intersection_area(&second)),
            ("intersection", first.intersection(&second).unwrap().area()),
            ("intersection", first.overlap(&second) * second.area()),
            ("iou", first.iou(&second)),
            ("hausdorff", first.hausdorff(&second)),
            ("concave_area", concave.area()),
            ("concave_perimeter", concave.perimeter()),
            ("concave_centroid_x", concave.centroid()[0]),
            ("concave_contained", b.iter().filter(|&&p| concave.contains(p)).count() as f64),
            ("concave_intersection", concave.intersection_area(&second.into())),
        ];
        assert_matches_reference(&case, first.indices(), &measures);
    }
}

#[test]
fn polyhedra_agree_with_scipy() {
    for case in load_cases("solid") {
        let [a, b]: [Vec<[f64; 3]>; 2] = ["a", "b"].map(|key| from_value(case[key].clone()).unwrap());
        let (first, second) = (convex_hull_3d(&a).unwrap(), convex_hull_3d(&b).unwrap());
        let measures = [
            ("volume", first.volume()),
            ("surface", first.surface_area()),
            ("centroid_z", first.centroid()[2]),
            ("diameter", first.diameter()),
            ("contained", b.iter().filter(|&&p| first.contains(p)).count() as f64),
            ("intersection", first.intersection_volume(&second)),
            ("intersection", first.overlap(&second) * second.volume()),
        ];
        assert_matches_reference(&case, first.indices(), &measures);
    }
}
