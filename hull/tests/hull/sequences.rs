//! Shapes of either dimension, their extrapolation, stray points and centre lines.

use std::assert_matches;

use hull::{
    CentreLine, ConvexShape, Error, Icp, RigidMotion, ShapeGrowth, ShapeSequence, TrimmedHull,
    find_major_components, split_by_components,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn make_box(size: [f64; 3], dimension: usize) -> ConvexShape {
    let corners =
        Vec::from_fn(8, |corner| std::array::from_fn(|axis| (corner >> axis & 1) as f64 * size[axis]));
    ConvexShape::from_points(&corners, dimension).unwrap()
}

fn make_block(x: i32, side: i32) -> impl Iterator<Item = [f64; 2]> {
    (0..side * side).map(move |index| [x + index % side, index / side].map(f64::from))
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn support_and_extent_match_brute_force(
        points in prop::collection::vec([0..5_u8, 0..5_u8, 0..5_u8], 1..12),
        direction in [-1.0..1.0, -1.0..1.0, -1.0..1.0],
        dimension in 2..=3_usize,
    ) {
        let points: Vec<[f64; 3]> = points.iter().map(|point| point.map(f64::from)).collect();
        let shape = ConvexShape::from_points(&points, dimension).unwrap();
        let products = points.iter().map(|point| (0..dimension).map(|axis| point[axis] * direction[axis]).sum::<f64>());
        let (min, max) = (products.clone().fold(f64::MAX, f64::min), products.fold(f64::MIN, f64::max));
        prop_assert!((shape.support(direction) - max).abs() < 1e-12);
        prop_assert!((shape.extent(direction) - (max - min)).abs() < 1e-12);
    }

    #[test]
    fn enclosure_contains_extrapolation_and_has_requested_length(
        clouds in prop::collection::vec(prop::collection::vec([0..5_u8, 0..5_u8, 0..2_u8], 1..6), 2..7),
        (dimension, signal_fraction) in (2..=3_usize, 0.0..1.0),
    ) {
        let make_shape = |cloud: &Vec<[u8; 3]>| {
            let points = cloud.iter().chain(&[[9, 9, 0]]).map(|point| point.map(f64::from));
            ConvexShape::from_points(&points.collect::<Vec<_>>(), dimension).unwrap()
        };
        let shapes: Vec<ConvexShape> = clouds.iter().map(make_shape).collect();
        let sequence = ShapeSequence::new(&shapes).unwrap();
        let model = ShapeGrowth::fit(&sequence, signal_fraction, 0.9).unwrap();
        let shape = model.extrapolate(1.1 * model.mean_width()).unwrap();
        let outer = model.enclose(&shape, 1.3 * model.mean_width(), 40.0).unwrap();
        prop_assert!(outer.contains_shape(&shape) && outer.length() >= 40.0);
    }

    #[test]
    fn registration_by_coordinates_recovers_a_known_motion(
        (angle, shift) in (-0.05..0.05_f64, -0.2..0.2_f64),
        dimension in 2..=3_usize,
    ) {
        let motion = RigidMotion::<3>::from_scaled_axis([0.0, 0.0, angle], [shift, 0.1, 0.0]);
        let points = Vec::from_fn(40, |k| [k % 7, k * k % 11, k % 3].map(|value| value as f64 - 3.0));
        let moved: Vec<[f64; 3]> = points.iter().map(|&point| motion.apply(point)).collect();
        let [before, after] = [&points, &moved].map(|points| {
            points.iter().flat_map(|point| &point[..dimension]).copied().collect::<Vec<f64>>()
        });
        let fit = Icp::new().fit_coordinates(&before, &after, dimension).unwrap();
        let shape = ConvexShape::from_points(&points, dimension).unwrap().transform(&fit.motion).unwrap();
        prop_assert!(shape.iou(&ConvexShape::from_points(&moved, dimension).unwrap()) > 0.9999);
    }

    #[test]
    fn split_gives_each_point_to_the_nearest_component(cloud in prop::collection::vec(-20.0..60.0_f64, 0..20)) {
        let reference: Vec<[f64; 2]> = make_block(40, 8).chain(make_block(0, 5)).collect();
        let cloud: Vec<[f64; 2]> = cloud.iter().map(|&x| [x, 2.0]).collect();
        let (left, right): (Vec<_>, Vec<_>) = cloud.iter().partition(|point| point[0] < 22.0);
        let parts = split_by_components(&[cloud, Vec::new(), vec![[0.0, 0.0]]], &reference, None).unwrap();
        prop_assert_eq!(parts, [[left, Vec::new(), vec![[0.0, 0.0]]], [right, Vec::new(), Vec::new()]]);
    }

    #[test]
    fn centre_line_of_any_cloud_is_finite(points in prop::collection::vec([0..6_u8, 0..6_u8], 1..30)) {
        let points: Vec<[f64; 2]> = points.iter().chain(&[[7, 3]]).map(|point| point.map(f64::from)).collect();
        let line = CentreLine::new(&points).unwrap();
        prop_assert!(line.length() > 0.0 && line.half_width().is_finite());
        prop_assert!(points.iter().all(|&point| line.project(point)[1] <= line.half_width()));
    }
}

#[test]
fn box_that_grows_along_one_axis_is_extrapolated() {
    for dimension in [2, 3] {
        let shapes = Vec::from_fn(5, |step| make_box([4.0 + step as f64, 2.0, 1.0], dimension));
        let (sequence, expected) =
            (ShapeSequence::new(&shapes).unwrap(), make_box([12.0, 2.0, 1.0], dimension));
        let widths = sequence.mean_widths();
        let shape =
            ShapeGrowth::fit(&sequence, 1.0, 0.9).unwrap().extrapolate(2.0 * widths[4] - widths[0]).unwrap();
        assert!(shape.iou(&expected) > 0.97, "{}", shape.iou(&expected));
        assert!(ShapeGrowth::extrapolate_linearly(&sequence, 1.0).unwrap().iou(&expected) > 0.97);
        assert!(sequence.compute_mean_retreat() < 1e-12 && sequence.find_turn().is_none());
    }
}

#[test]
fn change_of_direction_is_found() {
    let shapes = Vec::from_fn(9, |step| make_box([4.0 + step.min(6) as f64, step.max(6) as f64, 0.0], 2));
    assert_eq!(ShapeSequence::new(&shapes).unwrap().find_turn(), Some(6));
}

#[test]
fn separate_regions_are_counted_and_strays_are_listed() {
    let points: Vec<[f64; 2]> = make_block(0, 12).chain(make_block(40, 10)).chain([[20.0, 90.0]]).collect();
    let trimmed = TrimmedHull::new(points.as_flattened(), 2).unwrap();
    assert_eq!((trimmed.part_count, trimmed.outlier_indices), (2, vec![244]));
    let components = find_major_components(points.as_flattened(), 2, None).unwrap();
    assert_eq!(components, [Vec::from_iter(0..144), Vec::from_iter(144..244)]);
    assert_eq!(find_major_components(points.as_flattened(), 2, Some(100.0)).unwrap()[0].len(), 245);
}

#[test]
fn centre_line_follows_a_thick_hook() {
    let make_point = |index: usize| {
        let (angle, radius) = ((index / 9) as f64 / 100.0, 9.8 + 0.05 * (index % 9) as f64);
        [radius * angle.cos(), radius * angle.sin()]
    };
    let line = CentreLine::new(&Vec::from_fn(9 * 451, make_point)).unwrap();
    assert!((line.length() - 45.0).abs() < 0.3 && (line.half_width() - 0.2).abs() < 0.1, "{line:?}");
    assert!(line.to_vertices().iter().all(|[x, y]| (x.hypot(*y) - 10.0).abs() < 0.1));
    assert!((line.extend([1.0, 2.0]).length() - line.length() - 3.0).abs() < 1e-9);
}

#[test]
fn invalid_shapes_are_refused() {
    assert_matches!(ConvexShape::from_coordinates(&[0.0; 4], 4), Err(Error::InvalidParameter { .. }));
    assert_matches!(TrimmedHull::new(&[0.0; 5], 2), Err(Error::InvalidParameter { .. }));
    assert_matches!(CentreLine::new(&[[1.0, 1.0]]), Err(Error::InvalidParameter { .. }));
    let shapes = [make_box([1.0; 3], 2), make_box([1.0; 3], 3)];
    assert_matches!(ShapeSequence::new(&shapes[..1]), Err(Error::TooFew { .. }));
    assert_matches!(ShapeSequence::new(&shapes), Err(Error::InvalidParameter { .. }));
}

#[test]
fn shift_is_told_from_growth() {
    let earlier = make_box([10.0, 1.0, 0.0], 2);
    let shifted = earlier.transform(&RigidMotion::shift([3.0, 0.0, 0.0])).unwrap();
    assert!(shifted.is_shifted_from(&earlier, 0.1, 1.0) && !shifted.is_shifted_from(&earlier, 0.1, 4.0));
    assert!(!make_box([13.0, 1.0, 0.0], 2).is_shifted_from(&earlier, 0.1, 1.0));
}

#[test]
fn nearly_collinear_vertex_is_no_corner() {
    let shape = ConvexShape::from_coordinates(&[0.0, 0.0, 1.0, -1e-12, 2.0, 0.0, 1.0, 1.0], 2).unwrap();
    assert_eq!((shape.vertices().len(), shape.find_corners().len()), (4, 3));
}

#[test]
fn large_cloud_is_trimmed_and_sampled() {
    let points: Vec<[f64; 2]> = make_block(0, 150).chain([[200.0, 75.0]]).collect();
    let trimmed = TrimmedHull::new(points.as_flattened(), 2).unwrap();
    assert_eq!(trimmed.outliers, [[200.0, 75.0, 0.0]]);
    let sample = trimmed.sample_inliers(points.as_flattened(), 100);
    assert!(sample.len() <= 2 * 104);
    assert_eq!(ConvexShape::from_coordinates(&sample, 2).unwrap().area(), trimmed.shape.area());
}

#[test]
fn centre_line_is_extended_at_the_end_that_advanced() {
    let line = CentreLine::new(&Vec::from_fn(101, |x| [x as f64, 0.0])).unwrap();
    let vertices = line.extend_to_diameter(&make_box([60.0, 0.0, 0.0], 2), 130.0).to_vertices();
    let [first, last] = [vertices[0][0], vertices[vertices.len() - 1][0]];
    assert!(first.min(last).abs() < 1e-3 && (first.max(last) - 130.0).abs() < 1e-3, "{first} to {last}");
}
