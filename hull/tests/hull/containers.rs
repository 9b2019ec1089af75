//! Every accepted container and point type gives the same hull.

use std::sync::{Arc, Mutex};

use hull::{Coordinate, Error, Points, Polygon, convex_hull, convex_hull_3d};

const POINTS: [[f64; 2]; 4] = [[0.0, 0.0], [4.0, 0.0], [1.0, 1.0], [0.0, 3.0]];

#[track_caller]
fn assert_same_hull<K>(points: &(impl Points<K, 2> + ?Sized)) {
    assert_eq!(convex_hull(points).unwrap(), convex_hull(&POINTS).unwrap());
}

#[test]
fn containers_of_arrays_need_no_type_annotation() {
    fn check_generic<T: Coordinate>(points: &[[T; 2]]) {
        assert_same_hull(points);
    }
    let points = POINTS.to_vec();
    assert_same_hull(&[[0, 0], [4, 0], [1, 1], [0, 3]]);
    assert_same_hull(&points);
    assert_same_hull(&Arc::new(points.clone()));
    assert_same_hull(&Mutex::new(points.clone()).lock().unwrap());
    assert_same_hull(points.as_flattened().as_chunks().0);
    check_generic(&points);
    assert!(matches!(convex_hull::<f64>(&[]), Err(Error::TooFew { .. })));
    assert!(matches!(hull::spacing::<f32, 3>(&[]), Err(Error::TooFew { .. })));
}

#[test]
fn tuples_wide_integers_and_custom_points_are_converted() {
    struct Pixel(usize, usize);
    impl hull::Point<2> for Pixel {
        fn to_array(&self) -> [f64; 2] {
            [self.0 as f64, self.1 as f64]
        }
    }
    let pixels = POINTS.map(|point| point.map(|v| v as usize)).to_vec();
    assert_same_hull(&pixels);
    assert_same_hull(&POINTS.map(|point| point.map(|v| v as i64)));
    assert_same_hull(&[(0.0, 0.0), (4.0, 0.0), (1.0, 1.0), (0.0, 3.0)]);
    assert_same_hull(&pixels.iter().map(|&[x, y]| (x, y)).collect::<Vec<_>>());
    assert_same_hull(&pixels.iter().map(|&[x, y]| Pixel(x, y)).collect::<Vec<_>>());
    assert_eq!(hull::spacing(&pixels), hull::spacing(&POINTS));
    assert_eq!(hull::groups(&pixels, 2.0), hull::groups(&POINTS, 2.0));
    assert_eq!(hull::concave_hull(&pixels), hull::concave_hull(&POINTS));
    assert_eq!(convex_hull_3d(&[(0, 0, 0), (3, 0, 0), (0, 4, 0), (0, 0, 5)]).unwrap().volume(), 10.0);
}

#[test]
fn hulls_contain_the_points_that_built_them() {
    let planar = [[0.1f32, 0.2], [0.7, 0.3], [0.4, 0.9]];
    let (convex, simple) = (convex_hull(&planar).unwrap(), Polygon::new(&planar).unwrap());
    assert!(planar.iter().all(|&point| convex.contains(point) && simple.contains(point)));
    let voxels = [[0usize, 0, 0], [3, 0, 0], [0, 4, 0], [0, 0, 5]];
    let solid = convex_hull_3d(&voxels).unwrap();
    assert!(voxels.iter().all(|&voxel| solid.contains(voxel)));
    assert!(convex.contains((0.4, 0.4).into()) && convex.contains([0.4, 0.4][..].try_into().unwrap()));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_is_read_by_rows() {
    let array = ndarray::arr2(&POINTS);
    assert_same_hull(&array);
    assert_same_hull(&array.t().as_standard_layout().t());
    assert_eq!(
        convex_hull(&array.t()),
        Err(Error::LengthMismatch { what: "columns", expected: 2, found: 4 })
    );
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_points_matrices_and_isometries_are_converted() {
    use nalgebra::{DMatrix, IsometryMatrix2, IsometryMatrix3, Point2, Point3, Vector2};

    assert_same_hull(&DMatrix::from_row_slice(4, 2, POINTS.as_flattened()));
    assert_same_hull(&POINTS.map(Point2::from));
    assert_same_hull(&POINTS.map(Vector2::from));
    assert!(convex_hull(&POINTS).unwrap().contains(Point2::new(1.0, 1.0).into()));
    let motion = hull::RigidMotion::from_angle(0.3, [1.0, 2.0]);
    assert!(
        (IsometryMatrix2::from(motion) * Point2::new(3.0, 4.0) - Point2::from(motion.apply([3, 4]))).norm()
            < 1e-14
    );
    let motion = hull::RigidMotion::from_scaled_axis([0.1, 0.2, 0.3], [1.0; 3]);
    let image = IsometryMatrix3::from(motion) * Point3::new(3.0, 4.0, 5.0);
    assert!((image - Point3::from(motion.apply([3, 4, 5]))).norm() < 1e-14);
}

#[cfg(feature = "geo-types")]
#[test]
fn geo_types_are_converted_in_both_directions() {
    use geo_types::{Coord, LineString, MultiPoint};

    assert_same_hull(&POINTS.map(Coord::from));
    assert_same_hull(&POINTS.map(geo_types::Point::from));
    assert_same_hull(&MultiPoint::from(POINTS.to_vec()));
    let triangle = convex_hull(&LineString::from(POINTS.to_vec())).unwrap();
    let expected = LineString::from(vec![[0.0, 0.0], [4.0, 0.0], [0.0, 3.0], [0.0, 0.0]]);
    assert_eq!(geo_types::Polygon::from(&triangle).exterior(), &expected);
    let exterior = Polygon::new(&expected).unwrap();
    assert_eq!(geo_types::Polygon::from(&exterior).exterior(), &expected);
    let hole = Polygon::new(&[[0.5, 0.5], [1.0, 0.5], [0.5, 1.0]]).unwrap();
    let converted = geo_types::Polygon::from(&hull::PolygonWithHoles::new(exterior, vec![hole]).unwrap());
    assert_eq!(
        converted.interiors(),
        [LineString::from(vec![[0.5, 1.0], [1.0, 0.5], [0.5, 0.5], [0.5, 1.0]])]
    );
}

#[test]
fn registration_has_a_summary() {
    let summary = hull::Icp::new().fit(&POINTS, &POINTS).unwrap().to_string();
    assert!(
        summary.starts_with("Rigid registration: converged") && summary.contains("over 4 pairs"),
        "{summary}"
    );
}
