//! Properties of convex hulls in 2-D, against exact arithmetic and brute force.

use hull::{ConvexPolygon, convex_hull, directions, nearest};
use proptest::prelude::*;

use crate::exact::{gift_wrap, orient_2d, to_integers};
use crate::generators::{
    Kind, adversarial_cloud, assert_close, distance, dot, generate_cloud, make_config, max_of,
    moderate_cloud, prefilterable_cloud,
};

fn compute_shape(points: &[[f64; 2]]) -> ConvexPolygon {
    convex_hull(points).unwrap().into_shape()
}

fn extent(points: &[[f64; 2]], direction: [f64; 2]) -> f64 {
    max_of(points.iter().map(|&p| dot(p, direction))) + max_of(points.iter().map(|&p| -dot(p, direction)))
}

proptest! {
    #![proptest_config(make_config(400))]

    #[test]
    fn hull_matches_exact_gift_wrapping(points in adversarial_cloud::<2>(1..90)) {
        prop_assert_eq!(convex_hull(&points)?.indices().to_vec(), gift_wrap(&points));
    }

    #[test]
    fn hull_ignores_the_order_of_its_input(points in adversarial_cloud::<2>(1..200).prop_shuffle()) {
        let mut sorted = points.clone();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
        prop_assert_eq!(compute_shape(&points), compute_shape(&sorted));
    }

    #[test]
    fn single_precision_gives_the_hull_of_the_same_values(points in moderate_cloud::<2>(1..200)) {
        let narrow: Vec<[f32; 2]> = points.iter().map(|p| p.map(|v| v as f32)).collect();
        let wide: Vec<[f64; 2]> = narrow.iter().map(|p| p.map(f64::from)).collect();
        prop_assert_eq!(convex_hull(&narrow)?, convex_hull(&wide)?);
    }

    #[test]
    fn containment_is_exact(points in adversarial_cloud::<2>(2..40)) {
        let (inner, queries) = points.split_at(points.len() / 2);
        let polygon = compute_shape(inner);
        prop_assert!(inner.iter().all(|&p| polygon.contains(p)));
        for &query in queries {
            prop_assert_eq!(polygon.contains(query), compute_shape(&[inner, &[query]].concat()) == polygon);
        }
    }

    #[test]
    fn no_measure_is_nan(a in adversarial_cloud::<2>(1..30), b in adversarial_cloud::<2>(1..30)) {
        let (a, b) = (compute_shape(&a), compute_shape(&b));
        let measures = [a.area(), a.perimeter(), a.diameter(), a.width(), a.min_rectangle().area()];
        prop_assert!(measures.iter().chain(&[a.hausdorff(&b), a.intersection_area(&b)]).all(|v| *v >= 0.0));
        prop_assert!([a.iou(&b), a.overlap(&b)].iter().all(|v| (0.0..=1.0).contains(v)));
        prop_assert!(a.centroid().iter().all(|v| v.is_finite()));
        prop_assert_eq!(a.intersection(&a), Some(a.clone()));
        prop_assert!(a.intersection(&b).is_none_or(|intersection| intersection.area() >= 0.0));
    }

    #[test]
    fn calipers_match_brute_force(points in moderate_cloud::<2>(1..60)) {
        let polygon = compute_shape(&points);
        let pairs = points.iter().flat_map(|&a| points.iter().map(move |&b| distance(a, b)));
        assert_close(polygon.diameter(), max_of(pairs), 1e-12);
        let normals = [polygon.normals(), vec![[1.0, 0.0]]].concat();
        assert_close(polygon.width(), -max_of(normals.iter().map(|&n| -extent(&points, n))), 1e-12);
        let areas = normals.iter().map(|&n| -extent(&points, n) * extent(&points, [-n[1], n[0]]));
        let rectangle = polygon.min_rectangle();
        assert_close(rectangle.area(), -max_of(areas), 1e-12);
        prop_assert!(points.iter().all(|&p| compute_shape(&rectangle.corners).distance(p) < 1e-12));
    }

    #[test]
    fn intersection_and_hausdorff_match_point_distances(a in moderate_cloud::<2>(1..40), b in moderate_cloud::<2>(1..40)) {
        let (a, b) = (compute_shape(&a), compute_shape(&b));
        let intersection = a.intersection(&b);
        assert_close(a.intersection_area(&b), intersection.as_ref().map_or(0.0, ConvexPolygon::area), 1e-11);
        for &p in intersection.iter().flat_map(ConvexPolygon::vertices) {
            prop_assert!(a.distance(p) < 1e-12 && b.distance(p) < 1e-12);
        }
        let directed_hausdorff = |from: &ConvexPolygon, to: &ConvexPolygon| max_of(from.vertices().iter().map(|&p| to.distance(p)));
        assert_close(a.hausdorff(&b), directed_hausdorff(&a, &b).max(directed_hausdorff(&b, &a)), 1e-12);
    }

    #[test]
    fn from_support_reconstructs_the_polygon(points in moderate_cloud::<2>(1..60), count in 3..40usize) {
        let polygon = compute_shape(&points);
        let normals = polygon.normals();
        let tangents = normals.iter().map(|n| [-n[1], n[0]]).collect();
        let normals_and_directions = [directions(count), normals, tangents].concat();
        let values: Vec<f64> = normals_and_directions.iter().map(|&d| polygon.support(d)).collect();
        for (&d, &value) in normals_and_directions.iter().zip(&values) {
            assert_close(value, max_of(points.iter().map(|&p| dot(p, d))), 1e-13);
        }
        let rebuilt = ConvexPolygon::from_support(&normals_and_directions, &values)?.unwrap();
        assert_close(rebuilt.hausdorff(&polygon), 0.0, 1e-9);
        prop_assert!(rebuilt.vertices().len() <= polygon.vertices().len());
    }

    #[test]
    fn from_support_matches_brute_force_line_intersections(values in prop::collection::vec(-0.3..1.0f64, 3..14)) {
        let normals_and_directions = directions(values.len());
        let mut corners = Vec::new();
        for (i, a) in normals_and_directions.iter().enumerate() {
            for (j, b) in normals_and_directions[..i].iter().enumerate() {
                let det = a[0] * b[1] - a[1] * b[0];
                corners.push([(values[i] * b[1] - values[j] * a[1]) / det, (a[0] * values[j] - b[0] * values[i]) / det]);
            }
        }
        corners.retain(|&p| normals_and_directions.iter().zip(&values).all(|(&d, v)| dot(p, d) <= v + 1e-12));
        match ConvexPolygon::from_support(&normals_and_directions, &values)? {
            Some(rebuilt) => assert_close(rebuilt.hausdorff(&compute_shape(&corners)), 0.0, 1e-9),
            None => prop_assert!(corners.is_empty()),
        }
    }

    #[test]
    fn nearest_takes_the_lowest_index(queries in moderate_cloud::<2>(1..20), points in moderate_cloud::<2>(1..150)) {
        let squared = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2);
        let first = |&q| (0..points.len()).min_by(|&i, &j| squared(points[i], q).total_cmp(&squared(points[j], q))).unwrap();
        prop_assert_eq!(nearest(&queries, &points)?, queries.iter().map(first).collect::<Vec<_>>());
    }
}

#[test]
fn min_rectangle_length_equals_diameter_for_nearly_collinear_points() {
    for seed in 0..3000 {
        let needle = compute_shape(&generate_cloud(Kind::RoundedLine, 30, seed));
        assert_close(needle.min_rectangle().length, needle.diameter(), 1e-12);
    }
}

proptest! {
    #![proptest_config(make_config(64))]

    /// Clouds this large use the prefilter. The oracle is an exact monotone chain.
    #[test]
    fn prefiltered_hull_matches_exact_monotone_chain(points in prop_oneof![adversarial_cloud::<2>(2048..5000), prefilterable_cloud(2048..5000)]) {
        let exact = to_integers(&points);
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by_key(|&i| &exact[i]);
        order.dedup_by_key(|i| &exact[*i]);
        let mut expected: Vec<usize> = Vec::new();
        for _ in 0..2 {
            let mut chain: Vec<usize> = Vec::new();
            for &i in &order {
                while let [.., a, b] = chain[..] && orient_2d(&exact[a], &exact[b], &exact[i]) <= 0 {
                    chain.pop();
                }
                chain.push(i);
            }
            expected.extend(&chain[..(chain.len() - 1).max(1)]);
            order.reverse();
        }
        expected.dedup();
        prop_assert_eq!(convex_hull(&points)?.indices().to_vec(), expected);
    }
}

#[test]
fn integer_input_spanning_several_chunks_matches_gift_wrapping() {
    let points: Vec<[i16; 2]> =
        generate_cloud(Kind::Gaussian, 70_001, 3).iter().map(|p| p.map(|v| (v * 500.0) as i16)).collect();
    let widened: Vec<[f64; 2]> = points.iter().map(|p| p.map(f64::from)).collect();
    assert_eq!(convex_hull(&points).unwrap().indices(), gift_wrap(&widened));
}
