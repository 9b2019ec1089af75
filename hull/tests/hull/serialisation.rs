//! The `serde` feature: round trips, validation, and values stored by released versions.

use hull::{ConvexPolygon, ConvexPolyhedron, Groups, Hull, Icp, Polygon, Rectangle, Registration};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::generators::{Kind, generate_cloud};

#[test]
fn serde_round_trips_valid_values_and_rejects_invalid_ones() {
    fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug>(value: T) {
        assert_eq!(serde_json::from_str::<T>(&serde_json::to_string(&value).unwrap()).unwrap(), value);
    }
    let (planar, spatial) =
        (generate_cloud::<2>(Kind::Gaussian, 300, 1), generate_cloud::<3>(Kind::Gaussian, 300, 1));
    round_trip(hull::convex_hull(&planar).unwrap());
    round_trip(hull::concave_hull(&planar).unwrap());
    round_trip(hull::convex_hull_3d(&spatial).unwrap());
    round_trip(hull::concave_hull_with_holes(&planar, 0.4).unwrap());
    round_trip((hull::min_circle(&planar).unwrap(), hull::min_sphere(&spatial).unwrap()));
    let solid = hull::convex_hull_3d(&spatial).unwrap();
    round_trip((solid.oriented_box(), solid.merge_faces(0.1).unwrap()));
    let outside_hole = r#"{"exterior":[[0,0],[1,0],[0,1]],"holes":[[[5,5],[6,5],[5,6]]]}"#;
    assert!(serde_json::from_str::<hull::PolygonWithHoles>(outside_hole).is_err());
    round_trip(Icp::new().fit(&spatial[..200], &spatial[100..]).unwrap());
    assert!(serde_json::from_str::<ConvexPolygon>("[]").is_err());
    assert!(serde_json::from_str::<Polygon>("[[0,0],[1,1],[1,0],[0,1]]").is_err());
    assert!(
        serde_json::from_str::<hull::RigidMotion<2>>(r#"{"rotation":[[2,0],[0,1]],"translation":[0,0]}"#)
            .is_err()
    );
}

/// Deserialises the sample `name`, which version 0.1.1 wrote, and asserts that it serialises to the same JSON.
fn assert_sample_is_preserved<T: Serialize + DeserializeOwned>(name: &str) {
    let samples: Value = serde_json::from_str(include_str!("../fixtures/serialised_0.1.1.json")).unwrap();
    let value: T = serde_json::from_value(samples[name].clone()).unwrap();
    assert_eq!(serde_json::to_value(value).unwrap(), samples[name], "{name}");
}

#[test]
fn values_stored_by_0_1_1_are_preserved() {
    assert_sample_is_preserved::<Hull<ConvexPolygon>>("convex_hull");
    assert_sample_is_preserved::<Hull<ConvexPolyhedron>>("convex_hull_3d");
    assert_sample_is_preserved::<Hull<Polygon>>("concave_hull");
    assert_sample_is_preserved::<Rectangle>("rectangle");
    assert_sample_is_preserved::<Groups>("groups");
    assert_sample_is_preserved::<Icp>("icp");
    assert_sample_is_preserved::<Registration<2>>("registration");
}
