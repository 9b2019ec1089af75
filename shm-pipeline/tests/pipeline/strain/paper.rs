use shm_pipeline::Verdict;
use shm_pipeline::strain::{Readings, State, paper};

use super::{BASELINE_ROWS, create_line};

#[test]
fn worked_example() {
    let quiet = [9.0, 10.0, 11.0, 10.0, 12.0, 9.0, 10.0, 11.0, 8.0, 10.0];
    let near = [9.0, 10.0, 11.0, 10.0, 12.0, 20.0, 21.0, 23.0, 27.0, 90.0];
    let next = [-1.0, 0.0, 1.0, 0.0, 0.0, 0.0, -4.0, -4.0, -4.0, -4.0];
    let positions = [[0.0, 0.0], [40.0, 0.0], [80.0, 0.0]];
    let assessment = paper::detect(&Readings::new([&quiet[..], &near, &next]), 3, Some(&positions)).unwrap();
    let rows: Vec<_> = assessment.gauges.iter().map(|gauge| (gauge.state, gauge.first_alarm_row)).collect();
    assert_eq!(rows, [(State::InControl, None), (State::Alarm, Some(5)), (State::Alarm, Some(6))]);
    let features = assessment.gauges[1].features.unwrap();
    assert!((features.peak - 80.0).abs() < 1e-12 && (features.shift - 19.0 * 7_f64.sqrt()).abs() < 1e-12);

    let crack = assessment.crack.unwrap();
    assert_eq!((crack.gauges, crack.centre, crack.radius), (vec![1, 2], Some([60.0, 0.0]), Some(20.0)));
    // Complete linkage joins the rows at 2, 2, 4, 7, 17 and 80.
    assert_eq!(crack.link_steps, [0.0, 2.0, 3.0, 10.0, 63.0]);
    let levels: Vec<_> =
        crack.levels.iter().map(|level| (level.from_row, level.to_row, level.rows)).collect();
    assert_eq!(levels, [(3, 8, 6), (9, 9, 1)]);
    // By orthogonal polynomials: (134² / 10 + 108² / 14) / 2865.2.
    assert!((crack.r_squared.unwrap() - 0.917_472_7).abs() < 1e-6);
    assert_eq!(crack.critical_rows, [[9], [9]]);
}

#[test]
fn it_alarms_on_a_long_healthy_record_whose_readings_are_normal() {
    let assessment = paper::detect(&create_line(5).run(1).readings(), BASELINE_ROWS, None).unwrap();
    assert_eq!(assessment.verdict, Verdict::Alarm);
    assert!(assessment.crack.unwrap().normal_coverage.unwrap() > 0.97);
}
