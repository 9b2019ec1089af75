//! Healthy behaviour that is not linear in one load and one temperature.

use std::f64::consts::TAU;

use shm_pipeline::Verdict;
use shm_pipeline::strain::simulate::{Loading, Record};
use shm_pipeline::strain::{Detector, Reason};

use super::{
    BASELINE_ROWS, ONSET_ROW, assess_record, assess_with_and_without_load, create_line, format_states,
};

fn map_readings(record: &mut Record, map: impl Fn(usize, usize, f64) -> f64) {
    for (gauge, values) in record.gauges.iter_mut().enumerate() {
        values.iter_mut().enumerate().for_each(|(row, value)| *value = map(gauge, row, *value));
    }
}

fn list_terms(readings: &shm_pipeline::strain::Readings) -> Vec<String> {
    Detector::new().fit(&readings.split_at(BASELINE_ROWS).0).unwrap().describe_terms(&["load", "air", "deck"])
}

#[test]
fn nonlinear_response_is_learnt_and_survives_a_higher_load() {
    let mut record = create_line(5).run(1);
    let slopes: Vec<f64> = record
        .gauges
        .iter()
        .map(|values| spc::CrossMoments::of(&record.load, values).unwrap().slope())
        .collect();
    record.load[ONSET_ROW..].iter_mut().for_each(|load| *load += 25.0);
    let load = record.load.clone();
    map_readings(&mut record, |gauge, row, value| {
        value + 25.0 * slopes[gauge] * f64::from(row >= ONSET_ROW) + 0.002 * gauge as f64 * load[row].powi(2)
    });
    assert!(list_terms(&record.readings()).contains(&"load^2".to_owned()));
    assert_eq!(format_states(&assess_record(&record, BASELINE_ROWS, true)), ".....");
}

#[test]
fn thermal_lag_of_a_second_temperature_is_learnt_at_uneven_times() {
    let mut record = create_line(5).loading(Loading::Constant).drift(2.0).run(2);
    let intervals = Vec::from_fn(2 * BASELINE_ROWS, |row| if row % 900 < 300 { 180.0 } else { 60.0 });
    let times: Vec<f64> = intervals
        .iter()
        .scan(0.0, |time, interval| Some(std::mem::replace(time, *time + interval) + interval))
        .collect();
    let deck: Vec<f64> =
        times.iter().map(|time| 10.0 * (TAU * time / 86_400.0).sin() + 4.0 * (time / 3e4).sin()).collect();
    let lagged = spc::FirstOrderLag::new(7200.0, 0.0).unwrap().filter(&intervals, &deck).unwrap();
    map_readings(&mut record, |gauge, row, value| {
        value + 3.0 * (1 + gauge) as f64 * lagged[row] + 25.0 * f64::from(gauge == 3 && row >= ONSET_ROW)
    });
    let readings = record.readings().temperature(&deck).time(&times);
    assert!(list_terms(&readings).iter().any(|term| term.starts_with("deck lagged")));
    assert_eq!(format_states(&Detector::new().detect(&readings, BASELINE_ROWS, None).unwrap()), "...A.");
}

#[test]
fn daily_sunshine_after_the_baseline_does_not_alarm() {
    for rows_per_day in [144.0, 500.0] {
        let mut record = create_line(6).run(3);
        let compute_sun = |row: usize| 80.0 * (TAU * row as f64 / rows_per_day).sin().max(0.0);
        map_readings(&mut record, |gauge, row, value| {
            value + if gauge < 2 && row >= 5000 { compute_sun(row) } else { 0.0 }
        });
        for assessment in assess_with_and_without_load(&record) {
            assert_ne!(assessment.verdict, Verdict::Alarm, "{rows_per_day}");
        }
    }
}

#[test]
fn zeroing_every_gauge_does_not_alarm() {
    let mut record = create_line(8).run(4);
    // Without a logged load, zeroing looks like a step of the load, but for each gauge's thermal strain.
    let slopes =
        record.gauges.iter().map(|values| spc::CrossMoments::of(&record.load, values).unwrap().slope());
    let zeros: Vec<f64> =
        slopes.enumerate().map(|(gauge, slope)| 100.0 * slope + 60.0 * f64::from(gauge == 2)).collect();
    map_readings(&mut record, |gauge, row, value| value - if row >= ONSET_ROW { zeros[gauge] } else { 0.0 });
    assert_eq!(format_states(&assess_record(&record, BASELINE_ROWS, true)), "????????");
    assert_ne!(assess_record(&record, BASELINE_ROWS, false).verdict, Verdict::Alarm);
}

#[test]
fn limits_widened_by_drift_clear_nothing() {
    let record = create_line(5).rows(60_000).loading(Loading::Constant).drift(60.0).run(5);
    let assessment = assess_record(&record, BASELINE_ROWS, true);
    assert_eq!(format_states(&assessment), "?????");
    assert!(
        assessment
            .unassessed
            .iter()
            .any(|range| range.reason == Reason::WideLimits && range.to_row == 59_999)
    );

    let find_unsupported = |drift: f64| {
        let baseline = create_line(5).loading(Loading::Constant).drift(drift).run(5);
        Detector::new().fit(&baseline.readings()).unwrap().find_unsupported_gauges().unwrap()
    };
    assert_eq!(find_unsupported(2.0), []);
    assert!(find_unsupported(200.0).iter().any(|&(_, reason)| reason == Reason::WideLimits));
}

#[test]
fn slow_doubling_under_constant_load_alarms() {
    let mut record = create_line(5).rows(30_000).loading(Loading::Constant).drift(5.0).run(6);
    map_readings(&mut record, |gauge, row, value| {
        value + if gauge == 1 { 0.025 * row.saturating_sub(10_000) as f64 } else { 0.0 }
    });
    let assessment = assess_record(&record, BASELINE_ROWS, true);
    assert!(format_states(&assessment)[1..].starts_with('A') && assessment.cracks[0].is_ramp);
}

#[test]
fn large_slow_change_is_not_cleared_within_wide_limits() {
    for seed in 0..6 {
        let mut record = create_line(3).rows(24_000).loading(Loading::Constant).run(seed);
        let rate = 0.7 * spc::median(&record.gauges[1]).unwrap() / 20_000.0;
        map_readings(&mut record, |gauge, row, value| {
            value + f64::from(gauge == 1) * rate * row.saturating_sub(BASELINE_ROWS) as f64
        });
        let states = format_states(&assess_record(&record, BASELINE_ROWS, true));
        assert_ne!(&states[1..2], ".", "seed {seed}");
    }
}

#[test]
fn step_in_one_of_two_sunlit_gauges_alarms() {
    for seed in 0..8 {
        let mut record = create_line(6).drift(3.0).run(seed);
        let compute_sun =
            |row: usize| 20.0 * (row as f64 / 70.0).sin().max(0.0) * (1.2 + (row as f64 / 310.0).sin());
        map_readings(&mut record, |gauge, row, value| {
            value
                + f64::from(gauge < 2) * compute_sun(row)
                + 150.0 * f64::from(gauge == 0 && row >= ONSET_ROW)
        });
        let states = format_states(&assess_record(&record, BASELINE_ROWS, true));
        assert!(states.starts_with('A') && states.ends_with("...."), "seed {seed}: {states}");
    }
}

#[test]
fn small_change_that_all_gauges_share_does_not_alarm() {
    let mut record = create_line(6).run(7);
    record.load[ONSET_ROW..].iter_mut().for_each(|load| *load = 100.0 + 0.985 * (*load - 100.0));
    assert_eq!(format_states(&assess_record(&record, BASELINE_ROWS, true)), "......");
}

#[test]
fn precise_static_test_tolerates_a_slight_nonlinearity() {
    let mut record = create_line(5)
        .rows(12)
        .loading(Loading::Rising(40.0))
        .noise(0.1, 0.0)
        .drift(0.0)
        .temperature_swing(0.0)
        .run(8);
    map_readings(&mut record, |gauge, row, value| {
        value + f64::from(gauge == 1) * 0.1 * (row.saturating_sub(5) as f64).powi(2)
    });
    assert_eq!(format_states(&assess_record(&record, 6, false)), ".....");
}

#[test]
fn short_file_allows_for_the_unobserved_thermal_history() {
    let mut record = create_line(5).temperature_swing(0.0).drift(1.0).run(9);
    let times = Vec::from_fn(2 * BASELINE_ROWS, |row| row as f64);
    let air: Vec<f64> =
        times.iter().map(|time| 10.0 * (time / 90.0).sin() + 3.0 * (time / 37.0).sin()).collect();
    let lagged = spc::FirstOrderLag::new(55.0, 0.0).unwrap().filter(&vec![1.0; air.len()], &air).unwrap();
    map_readings(&mut record, |gauge, row, value| value + f64::from(gauge == 1) * 12.0 * lagged[row]);
    let readings = record.gauges_alone().load(&record.load).temperature(&air).time(&times);
    let model = Detector::new().fit(&readings.split_at(BASELINE_ROWS).0).unwrap();
    for first_row in (5000..6000).step_by(100) {
        let mut monitor = model.monitor().unwrap();
        monitor.push(&readings.split_at(first_row).1.split_at(15).0).unwrap();
        let assessment = monitor.assess(None).unwrap();
        assert!(assessment.unassessed.iter().all(|range| range.reason == Reason::Idle), "{first_row}");
    }
}
