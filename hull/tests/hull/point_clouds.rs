//! Spacing, groups and registration.

use std::array::from_fn;

use hull::{Icp, RigidMotion, default_max_edge, groups, nearest, spacing};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::generators::{
    Kind, adversarial_cloud, assert_close, distance, generate_cloud, make_config, max_of, moderate_cloud,
};

fn assert_groups_match_flood_fill<const D: usize>(points: &[[f64; D]], gap: f64) {
    let is_linked =
        |i: usize, j: usize| (0..D).map(|k| (points[i][k] - points[j][k]).powi(2)).sum::<f64>() <= gap * gap;
    let mut unvisited: Vec<usize> = (0..points.len()).collect();
    let mut expected = Vec::new();
    while !unvisited.is_empty() {
        let (mut members, mut visited_count) = (vec![unvisited.remove(0)], 0);
        while let Some(&member) = members.get(visited_count) {
            members.extend(unvisited.extract_if(.., |other| is_linked(member, *other)));
            visited_count += 1;
        }
        expected.push(members);
    }
    expected.sort_by_key(|members| std::cmp::Reverse(members.len()));
    let actual = groups(points, gap).unwrap();
    assert_eq!(actual.sizes, expected.iter().map(Vec::len).collect::<Vec<_>>());
    assert!(
        expected
            .iter()
            .enumerate()
            .all(|(label, members)| members.iter().all(|&i| actual.labels[i] == label))
    );
}

proptest! {
    #![proptest_config(make_config(200))]

    #[test]
    fn groups_match_a_flood_fill(planar in moderate_cloud::<2>(1..300), spatial in moderate_cloud::<3>(1..300), tenths in 1..21) {
        assert_groups_match_flood_fill(&planar, f64::from(tenths) / 10.0);
        assert_groups_match_flood_fill(&planar, f64::from(tenths) / 100.0);
        assert_groups_match_flood_fill(&spatial, f64::from(tenths) / 20.0);
    }

    #[test]
    fn spacing_is_the_median_nearest_neighbour_distance(points in moderate_cloud::<3>(1..128)) {
        let gap = |&p| -max_of(points.iter().filter(|&&q| q != p).map(|&q| -distance(p, q)));
        let mut gaps: Vec<f64> = points.iter().map(gap).collect();
        gaps.sort_by(f64::total_cmp);
        let median = gaps[(gaps.len() - 1) / 2];
        assert_close(spacing(&points)?, if median.is_finite() { median } else { 0.0 }, 1e-14);
    }

    #[test]
    fn registration_is_always_a_rotation(a in adversarial_cloud::<3>(1..12), b in adversarial_cloud::<3>(1..12)) {
        let actual = Icp::new().search(false).fit(&a, &b)?;
        prop_assert!(actual.residual >= 0.0 && !actual.motion.translation.iter().any(|v| v.is_nan()));
        let back = actual.motion.then(&actual.motion.inverse()).rotation;
        (0..3).for_each(|k| assert_close(back[k][k], 1.0, 1e-9));
    }
}

#[test]
fn pixel_mask_gives_its_pitch_and_separates_outliers() {
    let mut mask: Vec<[f64; 2]> =
        (0..12_000).map(|k| [f64::from(k / 20), f64::from(k % 20 + k / 200)]).collect();
    mask.extend([[5.0, 90.0], [300.0, -40.0], [301.0, -40.0]]);
    assert_eq!(spacing(&mask), Ok(1.0));
    assert_eq!(groups(&mask, 1.5).unwrap().sizes, [12_000, 2, 1]);
}

/// Maps `t`, from 0 to 1 along the shape before growth, and the transverse `u` and `v`, from -1 to 1, to a point.
type ParametricShape<const D: usize> = fn(f64, f64, f64) -> [f64; D];

/// Returns the maximum error, over the earlier cloud, in recovering `motion` after 20% growth at one end.
fn measure_recovery_error<const D: usize>(
    shape: ParametricShape<D>,
    motion: RigidMotion<D>,
    rescanned: bool,
    seed: u64,
) -> f64 {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut scan = |count, from: f64, to: f64| -> Vec<[f64; D]> {
        let mut point =
            |_| shape(rng.random_range(from..to), rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0));
        (0..count).map(&mut point).collect()
    };
    let earlier = scan(1500, 0.0, 1.0);
    let grown =
        [if rescanned { scan(1500, 0.0, 1.0) } else { earlier.clone() }, scan(300, 1.0, 1.2)].concat();
    let later: Vec<[f64; D]> = grown.iter().map(|&p| motion.apply(p)).collect();
    let actual = Icp::new().fit(&later, &earlier).unwrap();
    assert!(actual.converged);
    max_of(earlier.iter().map(|&p| distance(actual.motion.apply(motion.apply(p)), p)))
}

const CRACK: ParametricShape<2> =
    |t, u, _| [10.0 * t, 0.4 * (7.0 * t).sin() + 0.2 * (17.0 * t).cos() + 0.08 * u];
const BAR: ParametricShape<2> = |t, u, _| [10.0 * t, u];
const SHEET: ParametricShape<3> =
    |t, u, _| [10.0 * t, 2.0 * u, (6.0 * t).sin() + 0.6 * (3.0 * u + 5.0 * t * t).cos()];
const BLOCK: ParametricShape<3> = |t, u, v| [10.0 * t, 2.0 * u, v];

fn generate_motions() -> impl Iterator<Item = (u64, RigidMotion<2>, RigidMotion<3>)> {
    [0.0, 0.02, -0.2, 0.9, 3.0].into_iter().zip(0..).map(|(angle, seed)| {
        let shift: [f64; 3] = from_fn(|k| angle * (7.0 - 5.0 * k as f64));
        let axis = [0.48, -0.6, 0.64].map(|v| v * angle);
        (
            seed,
            RigidMotion::from_angle(angle, [shift[0], shift[1]]),
            RigidMotion::from_scaled_axis(axis, shift),
        )
    })
}

#[test]
fn registration_recovers_the_motion_of_a_grown_cloud() {
    let errors = generate_motions().map(|(seed, planar, spatial)| {
        let [a, b] = [CRACK, BAR].map(|shape| measure_recovery_error(shape, planar, false, seed));
        let [c, d] = [SHEET, BLOCK].map(|shape| measure_recovery_error(shape, spatial, false, seed));
        [a, b, c, d]
    });
    let errors: Vec<[f64; 4]> = errors.collect();
    assert!(errors.as_flattened().iter().all(|&error| error < 1e-9), "{errors:?}");
}

#[test]
fn registration_error_is_below_one_percent_for_independent_samples() {
    let errors: Vec<[f64; 2]> = generate_motions()
        .map(|(seed, planar, spatial)| {
            [
                measure_recovery_error(CRACK, planar, true, seed),
                measure_recovery_error(SHEET, spatial, true, seed),
            ]
        })
        .collect();
    assert!(errors.as_flattened().iter().all(|&error| error < 0.1), "{errors:?}");
}

#[test]
fn registration_reports_non_convergence_at_max_iterations() {
    let gaussian = |seed| generate_cloud::<2>(Kind::Gaussian, 900, seed);
    let actual = Icp::new().max_iterations(1).fit(&gaussian(1), &gaussian(2)).unwrap();
    assert!(
        !actual.converged
            && actual.iterations == 1
            && (720..900).contains(&actual.pairs)
            && actual.residual > 0.01
    );
}

/// Returns the lower median, over `points`, of the distance to the `rank`-th nearest other point.
fn median_neighbour_distance<const D: usize>(points: &[[f64; D]], rank: usize) -> f64 {
    let select = |mut values: Vec<f64>, index: usize| *values.select_nth_unstable_by(index, f64::total_cmp).1;
    let distances = points.iter().map(|&p| select(points.iter().map(|&q| distance(p, q)).collect(), rank));
    select(distances.collect(), (points.len() - 1) / 2)
}

#[test]
fn default_max_edge_matches_brute_force_neighbour_distances() {
    for kind in [Kind::Uniform, Kind::Sphere] {
        let points = generate_cloud::<2>(kind, 125, 1);
        let [first, fourth] = [1, 4].map(|rank| median_neighbour_distance(&points, rank));
        let expected = 2.5 * fourth * (fourth / (2.6 * first)).powi(3).clamp(1.0, 4.0);
        assert_close(default_max_edge(&points).unwrap(), expected, 1e-13);
    }
}

#[test]
fn queries_on_f32_points_match_brute_force_in_each_dimension() {
    fn assert_queries_match<const D: usize>() {
        let narrow: Vec<[f32; D]> =
            generate_cloud(Kind::Uniform, 120, 1).iter().map(|p| p.map(|v| v as f32)).collect();
        let points: Vec<[f64; D]> = narrow.iter().map(|p| p.map(f64::from)).collect();
        assert_close(spacing(&narrow).unwrap(), median_neighbour_distance(&points, 1), 1e-14);
        let find_nearest = |&query: &[f64; D]| {
            (0..100)
                .min_by(|&i, &j| distance(points[i], query).total_cmp(&distance(points[j], query)))
                .unwrap()
        };
        assert_eq!(
            nearest(&narrow[100..], &narrow[..100]),
            Ok(points[100..].iter().map(find_nearest).collect())
        );
    }
    assert_queries_match::<2>();
    assert_queries_match::<3>();
    assert_queries_match::<4>();
    assert_eq!(groups(&[[9u8], [0], [1], [3]], 2.0).unwrap().labels, [1, 0, 0, 0]);
}
