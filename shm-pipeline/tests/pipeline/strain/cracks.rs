use shm_pipeline::strain::simulate::{Layout, Loading, Scenario, westergaard};

use shm_pipeline::strain::{Detector, Pattern};

use super::{BASELINE_ROWS, ONSET_ROW, assess_record, assess_with_and_without_load, create_line};

#[test]
fn westergaards_field_matches_its_closed_forms() {
    // Ahead of the tip, both stresses gain x / sqrt(x² - a²) - 1. The faces carry only the lateral -1.
    let ahead = 20.0 / 375_f64.sqrt();
    assert!((westergaard([-20.0, 0.0], 10.0) - (ahead - 0.3 * (ahead - 1.0))).abs() < 1e-12);
    assert!((westergaard([2.0, 0.0], 10.0) - 0.3).abs() < 1e-12);
    let (along, across) = (8000.0 / 425_f64.powf(1.5), 20.0 * 450.0 / 425_f64.powf(1.5) - 1.0);
    assert!((westergaard([0.0, 20.0], 10.0) - (along - 0.3 * across)).abs() < 1e-12);
    assert!((westergaard([1e5, 1e5], 10.0) - 1.0).abs() < 1e-8);
}

#[test]
fn two_cracks_are_separated_located_and_dated() {
    for assessment in assess_with_and_without_load(
        &create_line(14).crack([375.0, 0.0], 14.0, ONSET_ROW).crack([63.0, 0.0], 14.0, 7000).run(1),
    ) {
        assert_eq!(assessment.cracks.len(), 2);
        for (crack, (x, row, lead)) in assessment.cracks.iter().zip([(375.0, ONSET_ROW, 9), (63.0, 7000, 2)])
        {
            let region = crack.region.unwrap();
            assert!((region.centre[0] - x).abs() < 3.0 && region.radius == 20.0, "{region:?}");
            assert!(crack.gauges[0] == lead && crack.began_row.abs_diff(row) < 260, "{}", crack.began_row);
        }
    }
}

#[test]
fn crack_in_a_grid_is_one_crack_inside_its_circle() {
    for (seed, centre) in [[50.0, 70.0], [100.0, 100.0], [85.0, 20.0]].into_iter().enumerate() {
        let scenario =
            Scenario::new(Layout::Grid(5, 5)).rows(2 * BASELINE_ROWS).crack(centre, 18.0, ONSET_ROW);
        for assessment in assess_with_and_without_load(&scenario.run(seed as u64)) {
            let [crack] = &assessment.cracks[..] else { panic!("{} cracks", assessment.cracks.len()) };
            let region = crack.region.unwrap();
            assert!((region.centre[0] - centre[0]).hypot(region.centre[1] - centre[1]) < region.radius);
        }
    }
}

#[test]
fn steps_are_levels_in_time_order() {
    let scenario = create_line(5)
        .rows(10_000)
        .gain_change(2, 0.1, 5000)
        .gain_change(2, 0.15, 6700)
        .gain_change(2, -0.1, 8300);
    for assessment in assess_with_and_without_load(&scenario.run(2)) {
        let crack = &assessment.cracks[0];
        assert_eq!((crack.is_ramp, crack.levels.len()), (false, 3), "{:?}", crack.levels);
        for (level, (change, row)) in crack.levels.iter().zip([(0.1, 5000), (0.25, 6700), (0.15, 8300)]) {
            assert!((level.change - change).abs() < 0.015 && level.from_row.abs_diff(row) < 200, "{level:?}");
        }
    }
}

#[test]
fn smooth_growth_is_a_ramp() {
    for seed in 0..4 {
        let scenario =
            create_line(5).growing_crack([95.0, 0.0], [0.0, 14.0 + 3.0 * seed as f64], [4500, 8000]);
        for assessment in assess_with_and_without_load(&scenario.run(seed)) {
            assert!(
                assessment.cracks[0].is_ramp && assessment.cracks[0].levels.is_empty(),
                "{:?}",
                assessment.cracks[0].levels
            );
        }
    }
}

#[test]
fn change_is_the_last_level_or_the_end_of_the_ramp() {
    let steps = create_line(5).gain_change(2, 0.1, 5000).gain_change(2, 0.15, 6700);
    for assessment in assess_with_and_without_load(&steps.run(2)) {
        let change = assessment.gauges[2].change.unwrap().by;
        assert_eq!(change, assessment.cracks[0].levels[1].change);
        assert!((change - 0.25).abs() < 0.01, "{change}");
    }
    let ramp = create_line(5).growing_crack([95.0, 0.0], [0.0, 20.0], [4500, 8000]);
    let expected = westergaard([15.0, 0.0], 20.0) - 1.0;
    for assessment in assess_with_and_without_load(&ramp.run(2)) {
        let change = assessment.gauges[2].change.unwrap().by;
        assert!((change / expected - 1.0).abs() < 0.15, "{change} {expected}");
    }
}

#[test]
fn predictions_are_the_readings_of_the_undamaged_gauge() {
    let scenario = create_line(5).drift(0.0);
    let (healthy, cracked) = (scenario.run(3), scenario.gain_change(2, 0.3, ONSET_ROW).run(3));
    for assessment in assess_with_and_without_load(&cracked) {
        let predictions = &assessment.gauges[2].predictions;
        assert!((250..=512).contains(&predictions.len()));
        for point in predictions {
            assert_eq!(point.measured, cracked.gauges[2][point.row]);
            // The noise is about 5, and the change about 150.
            assert!((point.predicted - healthy.gauges[2][point.row]).abs() < 30.0, "{point:?}");
        }
    }
}

#[test]
fn static_test_has_levels() {
    let scenario = create_line(5).rows(15).loading(Loading::Constant).noise(2.0, 0.0);
    let assessment = assess_record(&scenario.gain_change(3, 0.1, 7).gain_change(3, 0.2, 11).run(3), 6, false);
    let rows: Vec<_> =
        assessment.cracks[0].levels.iter().map(|level| (level.from_row, level.to_row)).collect();
    assert_eq!(rows, [(7, 10), (11, 14)]);
}

#[test]
fn outliers_in_a_cracked_gauge_are_its_critical_rows() {
    let mut record = create_line(5).gain_change(2, 0.08, ONSET_ROW).run(4);
    let planted = [6100, 6900, 6903, 7700];
    planted.iter().zip([60.0, -70.0, 900.0, 55.0]).for_each(|(&row, size)| record.gauges[2][row] += size);
    for assessment in assess_with_and_without_load(&record) {
        let critical = &assessment.cracks[0].critical_rows;
        assert!(planted.iter().all(|row| critical.contains(row)) && critical.len() <= 7, "{critical:?}");
    }
}

#[test]
fn offsets_and_widespread_changes_are_not_cracks() {
    let mut slipped = create_line(6).run(5);
    slipped.gauges[2][ONSET_ROW..].iter_mut().for_each(|value| *value += 150.0);
    let widespread =
        (3..8).fold(create_line(12), |scenario, gauge| scenario.gain_change(gauge, 0.1, ONSET_ROW)).run(5);
    for (record, expected) in [(slipped, Pattern::Offset), (widespread, Pattern::Widespread)] {
        let assessment = assess_record(&record, BASELINE_ROWS, true);
        assert!(assessment.cracks.is_empty() && !assessment.other_changes.is_empty());
        assert!(assessment.other_changes.iter().all(|change| change.pattern == expected));
    }
}

#[test]
fn location_uses_z_and_ignores_legs_of_the_same_rosette() {
    let record = create_line(6)
        .gain_change(2, 0.16, ONSET_ROW)
        .gain_change(3, 0.1, ONSET_ROW)
        .gain_change(4, 0.04, ONSET_ROW)
        .run(6);
    let (healthy, later) = record.readings().split_at(BASELINE_ROWS);
    let mut monitor = Detector::new().start(&healthy).unwrap();
    monitor.push(&later).unwrap();
    let locate = |heights: [f64; 6]| {
        monitor.assess(Some(&heights.map(|z| [1.0, 2.0, z]))).unwrap().cracks[0].region.unwrap()
    };
    let region = locate([0.0, 0.0, 60.0, 60.0, 120.0, 120.0]);
    assert!((region.z - 80.0).abs() < 1.5 && region.radius == 30.0, "{region:?}");
    assert_eq!(locate([5.0; 6]).radius, f64::INFINITY);
}

#[test]
fn unchanged_neighbours_do_not_move_a_location() {
    let positions = [0.0, 0.0, 0.0, 100.0, 100.0, 100.0].map(|z| [0.0, 0.0, z]);
    let is_at_rosette = |&seed: &u64| {
        let record = create_line(6).gain_change(2, 0.1, ONSET_ROW).run(seed);
        let (healthy, later) = record.readings().split_at(BASELINE_ROWS);
        let mut monitor = Detector::new().start(&healthy).unwrap();
        monitor.push(&later).unwrap();
        monitor.assess(Some(&positions)).unwrap().cracks[0].region.unwrap().z == 0.0
    };
    // One of three unchanged legs exceeds 2.5 standard errors in 4% of records.
    assert!((0..10).filter(is_at_rosette).count() >= 8);
}
