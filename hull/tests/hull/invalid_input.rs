//! Invalid input gives an error that names the cause and the index.

use hull::{ConvexPolygon, ConvexPolyhedron, Error, Icp, Polygon, directions, directions_3d};

use crate::generators::{Kind, generate_cloud};

#[test]
fn empty_input_is_rejected() {
    let (planar, spatial): (&[[f64; 2]], &[[f64; 3]]) = (&[], &[]);
    let errors = [
        hull::convex_hull(planar).err(),
        hull::convex_hull_3d(spatial).err(),
        hull::concave_hull(planar).err(),
        hull::spacing(planar).err(),
        hull::groups(spatial, 1.0).err(),
        hull::track_vertices(&[&[[0.0; 2]], planar]).err(),
        Icp::new().fit(planar, &[[0.0; 2]]).err(),
        Polygon::new(planar).err(),
    ];
    assert!(
        errors.iter().all(|error| *error == Some(Error::TooFew { what: "points", needed: 1, found: 0 })),
        "{errors:?}"
    );
}

#[test]
fn non_finite_coordinate_is_reported_with_its_index() {
    for (count, kind) in [(9, Kind::Uniform), (9000, Kind::Gaussian), (2100, Kind::Sphere)] {
        for (k, non_finite) in
            [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into_iter().cycle().take(12).enumerate()
        {
            let index = k * (count - 1) / 11;
            let (mut planar, mut spatial) =
                (generate_cloud::<2>(kind, count, 1), generate_cloud::<3>(kind, count, 1));
            (planar[index][k % 2], spatial[index][k / 4]) = (non_finite, non_finite);
            let errors = [
                hull::convex_hull(&planar).err(),
                hull::convex_hull_3d(&spatial).err(),
                hull::concave_hull(&planar).err(),
                hull::spacing(&spatial).err(),
                hull::groups(&planar, 1.0).err(),
                Icp::new().fit(&spatial, &spatial).err(),
            ];
            assert!(errors.iter().all(|error| *error == Some(Error::NonFinite { what: "point", index })));
        }
    }
}

#[test]
fn invalid_parameter_is_reported_with_its_name_and_value() {
    let points = [[0.0, 0.0], [1.0, 1.0]];
    let message = |error: Option<Error>| error.unwrap().to_string();
    assert_eq!(
        message(hull::concave_hull_with(&points, f64::NAN).err()),
        "max_edge is NaN, expected at least 0"
    );
    assert!(message(hull::groups(&points, 0.0).err()).starts_with("gap is 0,"));
    assert!(message(Icp::new().keep(1.5).fit(&points, &points).err()).starts_with("keep is 1.5,"));
    assert!(message(Icp::new().tolerance(-1.0).fit(&points, &points).err()).starts_with("tolerance is -1,"));
    assert!(message(Icp::new().max_iterations(0).fit(&points, &points).err()).starts_with("max_iterations"));
}

#[test]
fn support_values_must_bound_a_shape() {
    let from_support = ConvexPolygon::from_support;
    assert_eq!(
        from_support(&directions(4), &[1.0; 3]),
        Err(Error::LengthMismatch { what: "values", expected: 4, found: 3 })
    );
    assert_eq!(from_support(&[[1.0, 0.0], [0.0, 0.0]], &[1.0; 2]), Err(Error::ZeroDirection { index: 1 }));
    assert_eq!(
        from_support(&directions(3), &[1.0, 1.0, f64::NAN]),
        Err(Error::NonFinite { what: "value", index: 2 })
    );
    for count in 0..=5 {
        assert_eq!(from_support(&directions(8)[..count], &vec![1.0; count]), Err(Error::Unbounded));
        let upward = &directions_3d(40)[..4 * count];
        assert_eq!(ConvexPolyhedron::from_support(upward, &vec![1.0; 4 * count]), Err(Error::Unbounded));
    }
    assert_eq!(from_support(&directions(8), &[-1.0; 8]), Ok(None));
    assert_eq!(ConvexPolyhedron::from_support(&directions_3d(20), &[-1.0; 20]), Ok(None));
    assert_eq!(from_support(&directions(8), &[0.0; 8]).unwrap().unwrap().vertices(), [[0.0; 2]]);
}

#[cfg(feature = "rayon")]
#[test]
fn results_do_not_depend_on_thread_count() {
    let (disk, circle) =
        (generate_cloud::<2>(Kind::Gaussian, 100_000, 1), generate_cloud::<2>(Kind::Sphere, 20_000, 1));
    let spatial = generate_cloud::<3>(Kind::Gaussian, 100_000, 1);
    let [one_thread, three_threads] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let hulls = (
                hull::convex_hull(&disk).unwrap(),
                hull::convex_hull(&circle).unwrap(),
                hull::convex_hull_3d(&spatial).unwrap(),
            );
            (hulls, Icp::new().max_iterations(3).fit(&disk[..3000], &disk[3000..6000]).unwrap())
        })
    });
    assert_eq!(one_thread, three_threads);
}

#[test]
fn nearest_is_exact_beside_a_huge_coordinate() {
    let points = [[0.0, 0.0], [5.0, 0.0], [9.0, 0.0], [f64::MAX, 0.0]];
    assert_eq!(hull::nearest(&[[8.0, 0.0], [4.0, 1.0], [7.0, 0.0]], &points), Ok(vec![2, 1, 1]));
}

#[test]
fn from_support_handles_values_near_f64_max() {
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let normals = [axes, axes.map(|axis| axis.map(|v: f64| -v))].concat();
    let cube = ConvexPolyhedron::from_support(&normals, &[1e306; 6]).unwrap().unwrap();
    assert!((cube.support(axes[0]) / 1e306 - 1.0).abs() < 1e-12);
}

#[test]
fn excessive_direction_count_gives_no_directions() {
    for count in [(1 << 26) + 1, usize::MAX] {
        assert!(directions(count).is_empty() && directions_3d(count).is_empty());
    }
}
