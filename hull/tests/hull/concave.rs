//! Concave outlines and simple polygons.

use std::f64::consts::{PI, TAU};

use hull::{Error, Polygon, concave_hull, concave_hull_with, convex_hull};
use proptest::prelude::*;

use crate::exact::{orient_2d, to_integers};
use crate::generators::{Kind, adversarial_cloud, assert_close, generate_cloud, make_config, moderate_cloud};

/// Compares all pairs of edges in exact arithmetic.
pub fn is_simple(ring: &[[f64; 2]]) -> bool {
    let (exact, n) = (to_integers(ring), ring.len());
    let is_on_edge = |edge: usize, k: usize| {
        let (a, b, p) = (&exact[edge], &exact[(edge + 1) % n], &exact[k]);
        k != edge && k != (edge + 1) % n && a.min(b) <= p && p <= a.max(b) && orient_2d(a, b, p) == 0
    };
    let separates = |i: usize, j: usize| {
        let side = |k: usize| orient_2d(&exact[i], &exact[(i + 1) % n], &exact[k % n]);
        side(j) * side(j + 1) < 0
    };
    n < 3
        || (0..n)
            .all(|i| (0..n).all(|j| !(is_on_edge(i, j) || (i < j && separates(i, j) && separates(j, i)))))
}

proptest! {
    #![proptest_config(make_config(200))]

    #[test]
    fn outline_is_simple_and_covers_every_point(points in adversarial_cloud::<2>(1..70), fraction in 0.0..0.4f64) {
        let max_edge = if fraction < 0.1 { 0.0 } else { fraction * convex_hull(&points)?.diameter() };
        for outline in [concave_hull(&points)?, concave_hull_with(&points, max_edge)?] {
            prop_assert!(is_simple(outline.vertices()));
            prop_assert!(points.iter().all(|&p| outline.contains(p)));
            for (&index, vertex) in outline.indices().iter().zip(outline.vertices()) {
                prop_assert_eq!(points.iter().position(|p| p == vertex), Some(index));
            }
            prop_assert!((0.0..=1.0).contains(&outline.overlap(&outline)));
        }
    }

    #[test]
    fn outline_ignores_the_order_of_its_input(points in moderate_cloud::<2>(1..400)) {
        let reversed: Vec<[f64; 2]> = points.iter().rev().copied().collect();
        prop_assert_eq!(concave_hull(&points)?.into_shape(), concave_hull(&reversed)?.into_shape());
    }

    #[test]
    fn infinite_max_edge_gives_the_convex_hull(a in moderate_cloud::<2>(2..60), b in moderate_cloud::<2>(1..60)) {
        let (convex, outline) = (convex_hull(&a)?, concave_hull_with(&a, f64::INFINITY)?);
        prop_assert_eq!(outline.indices(), convex.indices());
        prop_assert!(b.iter().all(|&p| outline.contains(p) == convex.contains(p)));
        let other = convex_hull(&b)?.into_shape();
        assert_close(outline.intersection_area(&other.clone().into()), convex.intersection_area(&other), 1e-11);
    }

    #[test]
    fn only_simple_rings_are_polygons(mut ring in prop::collection::vec([0..5u8, 0..5u8], 3..7)) {
        ring.dedup();
        prop_assume!(ring.first() != ring.last());
        let widened: Vec<[f64; 2]> = ring.iter().map(|p| p.map(f64::from)).collect();
        match Polygon::new(&ring) {
            Ok(polygon) => prop_assert!(is_simple(&widened) && (ring.len() < 3 || polygon.area() > 0.0)),
            Err(error) => prop_assert!(!is_simple(&widened) && matches!(error, Error::NotSimple { .. }), "{error}"),
        }
    }
}

#[test]
fn default_max_edge_resolves_a_concavity_at_any_density_and_scale() {
    for (count, size) in [(4_000, 1e-200), (40_000, 1e100)] {
        let in_horseshoe = |&[x, y]: &[f64; 2]| (0.5..1.0).contains(&x.hypot(y)) && (x < 0.0 || y < 0.0);
        let points: Vec<[f64; 2]> =
            generate_cloud(Kind::Uniform, count, 1).into_iter().filter(in_horseshoe).collect();
        let outline = concave_hull(&points).unwrap();
        assert!((0.9..1.0).contains(&(outline.area() / (0.75 * 0.75 * PI))), "{}", outline.area());
        let scaled: Vec<[f64; 2]> = points.iter().map(|p| p.map(|v| v * size)).collect();
        assert_eq!(concave_hull(&scaled).unwrap().indices(), outline.indices());
    }
}

#[test]
fn default_max_edge_preserves_an_unevenly_sampled_boundary() {
    for (count, seed) in [200, 1000, 5000].into_iter().cycle().zip(0..12) {
        let on_flower = |[phase]: [f64; 1]| {
            [f64::cos, f64::sin].map(|f| (1.0 + 0.2 * (5.0 * PI * phase).cos()) * f(PI * phase))
        };
        let rim: Vec<[f64; 2]> =
            generate_cloud(Kind::Uniform, count, seed).into_iter().map(on_flower).collect();
        assert_close(concave_hull(&rim).unwrap().area(), 1.02 * PI, 20.0 / count as f64);
    }
}

#[test]
fn erosion_enters_concentric_arcs_through_their_gap() {
    let on_arc =
        |radius: f64, k: i32| [f64::cos, f64::sin].map(|f| radius * f(0.9 * TAU * f64::from(k) / 1999.0));
    let points: Vec<[f64; 2]> = (0..2000).flat_map(|k| [on_arc(1.0, k), on_arc(1.01, k)]).collect();
    let outline = concave_hull_with(&points, 0.02).unwrap();
    assert_close(outline.area(), 0.9 * PI * 0.0201, 2e-4);
    assert_eq!(Polygon::new(outline.vertices()).as_ref(), Ok(&*outline));
}

#[test]
fn intersection_can_have_several_components() {
    let u = Polygon::new(&[[0, 0], [0, 4], [1, 4], [1, 1], [3, 1], [3, 4], [4, 4], [4, 0], [0, 0]]).unwrap();
    let bar = Polygon::new(&[[-1, 2], [5, 2], [5, 3], [-1, 3]]).unwrap();
    assert_eq!(u.intersection(&bar).iter().map(Polygon::area).collect::<Vec<_>>(), [1.0, 1.0]);
    assert_eq!((u.area(), u.overlap(&bar), u.iou(&bar)), (10.0, 2.0 / 6.0, 2.0 / 14.0));
}
