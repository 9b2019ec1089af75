//! Smallest enclosing circles and spheres, and oriented boxes.

use std::array::from_fn;

use hull::{Error, RigidMotion, convex_hull, convex_hull_3d, min_circle, min_sphere};
use proptest::prelude::*;

use crate::generators::{
    Kind, adversarial_cloud, assert_close, distance, dot, generate_cloud, make_config, max_of, moderate_cloud,
};

/// A ball is the smallest if and only if it encloses the points and its centre is in the convex hull of those on its
/// boundary.
fn assert_smallest_ball(points: &[[f64; 3]], centre: [f64; 3], radius: f64) {
    assert_close(max_of(points.iter().map(|&point| distance(point, centre))), radius, 1e-15);
    let boundary: Vec<[f64; 3]> =
        points.iter().copied().filter(|&p| distance(p, centre) >= radius * (1.0 - 1e-12)).collect();
    let gap = convex_hull_3d(&boundary).unwrap().distance(centre);
    assert!(gap <= 1e-9 * radius, "the centre is {gap} from the hull of the support");
}

fn assert_smallest_circle_and_sphere(planar: &[[f64; 2]], spatial: &[[f64; 3]]) {
    let (circle, sphere) = (min_circle(planar).unwrap(), min_sphere(spatial).unwrap());
    let lift = |[x, y]: [f64; 2]| [x, y, 0.0];
    assert_smallest_ball(
        &planar.iter().copied().map(lift).collect::<Vec<_>>(),
        lift(circle.centre),
        circle.radius,
    );
    assert_smallest_ball(spatial, sphere.centre, sphere.radius);
}

proptest! {
    #![proptest_config(make_config(500))]

    #[test]
    fn balls_satisfy_the_optimality_condition(planar in moderate_cloud::<2>(1..100), spatial in moderate_cloud::<3>(1..100)) {
        assert_smallest_circle_and_sphere(&planar, &spatial);
    }

    #[test]
    fn extreme_coordinates_give_no_nan(points in adversarial_cloud::<3>(1..40)) {
        let (sphere, hull) = (min_sphere(&points).unwrap(), convex_hull_3d(&points).unwrap());
        prop_assert!(sphere.centre.iter().all(|v| v.is_finite()));
        let diameter = hull.diameter();
        prop_assert!(sphere.radius <= 1.0001 * diameter && (diameter.is_infinite() || sphere.radius >= 0.499 * diameter - 1e-323));
        let bounds = hull.oriented_box();
        prop_assert!(bounds.centre.iter().chain(bounds.axes.as_flattened()).all(|v| v.is_finite()));
        prop_assert!(bounds.lengths[0] >= bounds.lengths[1] && bounds.lengths[1] >= bounds.lengths[2] && bounds.volume() >= 0.0);
    }

    #[test]
    fn box_is_orthonormal_tight_and_no_larger_than_any_flush_box(points in moderate_cloud::<3>(1..40)) {
        let hull = convex_hull_3d(&points).unwrap();
        let bounds = hull.oriented_box();
        let measure_extent = |axis: [f64; 3]| hull.support(axis) + hull.support(axis.map(|v| -v));
        for (k, axis) in bounds.axes.into_iter().enumerate() {
            (0..3).for_each(|other| assert_close(dot(axis, bounds.axes[other]), f64::from(k == other), 1e-14));
            assert_close(measure_extent(axis), bounds.lengths[k], 1e-12);
            assert_close(hull.support(axis), max_of(bounds.corners().map(|corner| dot(corner, axis))), 1e-12);
        }
        for normal @ [x, y, z] in hull.normals().into_iter().filter(|normal| normal[2].abs() < 0.99) {
            let u = [-y / x.hypot(y), x / x.hypot(y), 0.0];
            let v = [-z * u[1], z * u[0], x * u[1] - y * u[0]];
            let shadow = convex_hull(&points.iter().map(|&p| [dot(p, u), dot(p, v)]).collect::<Vec<_>>()).unwrap();
            prop_assert!(bounds.volume() <= shadow.min_rectangle().area() * measure_extent(normal) + 1e-10);
        }
    }
}

proptest! {
    #![proptest_config(make_config(30))]

    #[test]
    fn sampled_balls_satisfy_the_optimality_condition(planar in moderate_cloud::<2>(2048..5000), spatial in moderate_cloud::<3>(2048..3000)) {
        assert_smallest_circle_and_sphere(&planar, &spatial);
    }
}

#[test]
fn points_that_the_sample_misses_are_enclosed_or_rejected() {
    for (scale, outlier) in [(1e-200, 2e200), (0.0, 2e-300), (1.0, 2e9)] {
        let mut points: Vec<[f64; 2]> =
            generate_cloud::<2>(Kind::Uniform, 5001, 1).iter().map(|p| p.map(|v| v * scale)).collect();
        for index in [1, 2503, 5000] {
            let original = std::mem::replace(&mut points[index], [outlier, 0.0]);
            assert_close(min_circle(&points).unwrap().radius / outlier, 0.5, 1e-9);
            for value in [f64::NAN, f64::NEG_INFINITY] {
                points[index] = [0.0, value];
                assert_eq!(min_circle(&points), Err(Error::NonFinite { what: "point", index }));
            }
            points[index] = original;
        }
    }
}

#[test]
fn small_distant_cloud_keeps_its_radius() {
    let circle = min_circle(
        &[[0, 0], [6, 0], [6, 8]]
            .map(|[x, y]| [612_345.0 + f64::from(x) / 1024.0, 5_412_345.0 + f64::from(y) / 1024.0]),
    );
    assert_eq!(circle.unwrap().radius, 5.0 / 1024.0);
    assert_eq!(min_sphere(&[[1e200, 0.0, 0.0], [1e200, 2.0, 0.0]]).unwrap().radius, 1.0);
}

#[test]
fn box_of_a_finely_sampled_ellipsoid_is_near_its_axes() {
    let motion = RigidMotion::from_scaled_axis([0.4, -0.9, 0.2], [5.0; 3]);
    let stretch = |p: &[f64; 3]| motion.apply(from_fn(|k| p[k] * [4.0, 2.0, 1.0][k]));
    let points: Vec<[f64; 3]> = generate_cloud::<3>(Kind::Sphere, 1500, 1).iter().map(stretch).collect();
    let volume = convex_hull_3d(&points).unwrap().oriented_box().volume();
    assert!((62.0..64.0).contains(&volume), "{volume}");
}

#[test]
fn flat_polygon_gives_its_smallest_rectangle() {
    let lengths = convex_hull_3d(&[[0, 0, 0], [3, 4, 0], [3, 4, 2], [0, 0, 2], [0, 0, 1]])
        .unwrap()
        .oriented_box()
        .lengths;
    assert!(distance(lengths, [5.0, 2.0, 0.0]) < 1e-14 && lengths[2] == 0.0);
}

#[test]
fn empty_and_non_finite_clouds_are_rejected() {
    assert!(matches!(min_circle::<f64>(&[]), Err(Error::TooFew { .. })));
    assert_eq!(
        min_sphere(&[[0.0; 3], [0.0, f64::NAN, 0.0]]),
        Err(Error::NonFinite { what: "point", index: 1 })
    );
}
