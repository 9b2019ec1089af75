use shm_pipeline::Verdict;
use shm_pipeline::strain::simulate::Loading;
use shm_pipeline::strain::{Detector, Error, Quantity, Readings, Reason};

use super::{
    BASELINE_ROWS, ONSET_ROW, assess_record, assess_with_and_without_load, create_line, format_states,
};

#[test]
fn healthy_records_rarely_alarm() {
    let loadings = [Loading::Random(0.0), Loading::Random(0.98), Loading::Traffic, Loading::Constant];
    let verdicts: Vec<Verdict> = (0..60)
        .flat_map(|seed| {
            let scenario = create_line(5).loading(loadings[seed % 4]).noise(5.0, [0.0, 0.5, 0.9][seed % 3]);
            assess_with_and_without_load(&scenario.run(seed as u64)).map(|assessment| assessment.verdict)
        })
        .collect();
    let count = |expected| verdicts.iter().filter(|&&verdict| verdict == expected).count();
    assert!(count(Verdict::Alarm) <= 2 && count(Verdict::NoAlarm) >= 110, "{verdicts:?}");
}

#[test]
fn short_baselines_and_constant_loads_clear_healthy_records() {
    let constant = create_line(5).rows(20_000).loading(Loading::Constant);
    for (scenario, baseline, run_count) in
        [(create_line(8).rows(200), 100, 200), (create_line(8).rows(100), 30, 200), (constant, 10_000, 20)]
    {
        let is_uncleared =
            |&seed: &u64| assess_record(&scenario.run(seed), baseline, true).verdict != Verdict::NoAlarm;
        let seeds: Vec<u64> = (0..run_count).filter(is_uncleared).collect();
        assert!(seeds.len() as u64 <= (run_count / 50).max(1), "baseline {baseline}: {seeds:?}");
    }
}

#[test]
fn clean_step_alarms_sooner_than_a_drift() {
    // A drift must last 2,000 rows after this baseline.
    let mut record = create_line(5).rows(22_300).run(3);
    record.gauges[2][21_000..].iter_mut().for_each(|value| *value += 300.0);
    assert_eq!(format_states(&assess_record(&record, 20_000, true)), "..A..");
}

#[test]
fn gain_change_alarms_in_that_gauge_only() {
    for change in [0.05, -0.05, 0.6, -0.6] {
        for assessment in
            assess_with_and_without_load(&create_line(5).gain_change(3, change, ONSET_ROW).run(1))
        {
            assert_eq!(format_states(&assessment), "...A.");
            assert!(assessment.unassessed.iter().all(|range| range.reason != Reason::Drift));
            let (gauge, row) = (&assessment.gauges[3], assessment.gauges[3].first_alarm_row.unwrap());
            assert!((ONSET_ROW..ONSET_ROW + 700).contains(&row), "{row}");
            let measured = gauge.change.unwrap();
            assert!(
                measured.of == Quantity::Gain && (measured.by / change - 1.0).abs() < 0.2,
                "{measured:?}"
            );
        }
    }
}

#[test]
fn zero_drift_is_reported_without_alarm() {
    let mut record = create_line(5).drift(0.0).run(2);
    record.gauges[1][BASELINE_ROWS..]
        .iter_mut()
        .enumerate()
        .for_each(|(row, value)| *value += 0.02 * row as f64);
    for assessment in assess_with_and_without_load(&record) {
        assert_eq!(assessment.verdict, Verdict::NoAlarm);
        assert!(
            (assessment.gauges[1].zero_shift.unwrap() - 80.0).abs() < 10.0,
            "{:?}",
            assessment.gauges[1].zero_shift
        );
    }
}

#[test]
fn level_step_alarms_under_any_load() {
    for (loading, onset) in [
        (Loading::Constant, ONSET_ROW),
        (Loading::Random(0.8), ONSET_ROW),
        (Loading::Random(0.8), BASELINE_ROWS),
    ] {
        let mut record = create_line(6).loading(loading).run(3);
        record.gauges[2][onset..].iter_mut().for_each(|value| *value -= 80.0);
        for assessment in assess_with_and_without_load(&record) {
            assert_eq!(format_states(&assessment), "..A...");
            assert_eq!(assessment.gauges[2].change.unwrap().of, Quantity::Level);
        }
    }
}

#[test]
fn static_test_alarms_under_extrapolation() {
    let test = create_line(5).rows(12).loading(Loading::Rising(40.0)).noise(3.0, 0.0).temperature_swing(0.0);
    for has_load in [true, false] {
        let assess_record = |record: &shm_pipeline::strain::simulate::Record| {
            let readings =
                if has_load { record.gauges_alone().load(&record.load) } else { record.gauges_alone() };
            Detector::new().detect(&readings, 5, None).unwrap()
        };
        assert_eq!(assess_record(&test.run(4)).verdict, Verdict::NoAlarm);
        let assessment = assess_record(&test.clone().gain_change(1, 0.2, 8).run(4));
        assert_eq!(
            (format_states(&assessment).as_str(), assessment.gauges[1].first_alarm_row),
            (".A...", Some(8))
        );
    }
}

#[test]
fn far_extrapolation_is_not_assessed() {
    let mut record = create_line(5).rows(40).loading(Loading::Constant).run(5);
    for row in 30..40 {
        record.load[row] += 100.0;
        record.gauges.iter_mut().for_each(|gauge| gauge[row] += 500.0);
    }
    let assessment = assess_record(&record, 20, true);
    assert_eq!(format_states(&assessment), "?????");
    let [row_range] = &assessment.unassessed[..] else { panic!("{:?}", assessment.unassessed) };
    assert_eq!((row_range.from_row, row_range.to_row, row_range.reason), (30, 39, Reason::Extrapolation));
}

#[test]
fn change_in_most_gauges_is_a_pattern_change() {
    let changes = [0.2, -0.15, 0.1, 0.3, -0.25, 0.12, -0.3, 0.18];
    let scenario =
        (0..8).fold(create_line(8), |scenario, gauge| scenario.gain_change(gauge, changes[gauge], ONSET_ROW));
    for assessment in assess_with_and_without_load(&scenario.run(6)) {
        assert_eq!(assessment.verdict, Verdict::CannotAssess, "{}", format_states(&assessment));
        let row_range = &assessment.unassessed[0];
        assert!(
            row_range.reason == Reason::PatternChange && row_range.from_row.abs_diff(ONSET_ROW) < 400,
            "{row_range:?}"
        );
    }
}

#[test]
fn temporary_pattern_change_raises_no_alarm() {
    let changes = [0.2, -0.15, 0.1, 0.3, -0.25, 0.12, -0.3, 0.18];
    let scenario = (0..8).fold(create_line(8).rows(12_000), |scenario, gauge| {
        scenario.gain_change(gauge, changes[gauge], ONSET_ROW).gain_change(
            gauge,
            -changes[gauge],
            ONSET_ROW + 1000,
        )
    });
    for assessment in assess_with_and_without_load(&scenario.run(6)) {
        assert_eq!(assessment.verdict, Verdict::CannotAssess, "{}", format_states(&assessment));
        assert!(
            assessment.unassessed.iter().all(|row_range| row_range.to_row < ONSET_ROW + 2200),
            "{:?}",
            assessment.unassessed
        );
    }
}

#[test]
fn idle_load_is_not_assessed() {
    let mut record = create_line(5).run(7);
    for gauge in &mut record.gauges {
        let slope = spc::CrossMoments::of(&record.load, gauge).unwrap().slope();
        gauge
            .iter_mut()
            .zip(&record.load)
            .skip(BASELINE_ROWS)
            .for_each(|(value, load)| *value -= slope * (load - 100.0));
    }
    record.load[BASELINE_ROWS..].fill(100.0);
    for has_load in [true, false] {
        let readings = if has_load { record.readings() } else { record.gauges_alone() };
        let (healthy, later) = readings.split_at(BASELINE_ROWS);
        let mut monitor = Detector::new().fit(&healthy).unwrap().monitor().unwrap();
        monitor.push(&later).unwrap();
        let assessment = monitor.finish(None).unwrap();
        assert_eq!(
            (assessment.verdict, assessment.unassessed[0].reason),
            (Verdict::CannotAssess, Reason::Idle)
        );
    }
}

#[test]
fn constant_or_empty_input_is_not_assessed() {
    for rows in [8, 400] {
        let flat = vec![7.0; rows];
        let assessment = Detector::new().detect(&Readings::new([&flat[..]; 3]), rows / 2, None).unwrap();
        assert_eq!(assessment.verdict, Verdict::CannotAssess);
    }
    assert_eq!(assess_record(&create_line(3).run(8), usize::MAX, true).verdict, Verdict::CannotAssess);
}

#[test]
fn invalid_input_gives_specific_errors() {
    let (long, short) = ([1.0, 2.0, 4.0, 3.0], [1.0, 2.0]);
    let fit = |readings: Readings| Detector::new().fit(&readings).unwrap_err();
    assert_eq!(fit(Readings::new([])), Error::NoGauges);
    assert_eq!(fit(Readings::new([&short[..]]).load(&short)), Error::TooFew { needed: 3, found: 2 });
    assert!(matches!(
        fit(Readings::new([&long[..], &short])),
        Error::LengthMismatch { expected: 4, found: 2, .. }
    ));
    let readings = Readings::new([&long[..]]);
    assert!(matches!(Detector::new().alpha(0.0).fit(&readings), Err(Error::InvalidParameter { .. })));
    assert_eq!(
        Detector::new().detect(&readings, 3, Some(&[[f64::NAN, 0.0]])),
        Err(Error::NonFinite { index: 0 })
    );
    let mut monitor = Detector::new().start(&readings).unwrap();
    assert!(matches!(
        monitor.push(&readings.load(&long)),
        Err(Error::LengthMismatch { what: "load columns", .. })
    ));
}

#[test]
fn drift_far_beyond_the_random_walk_is_not_cleared() {
    for range_fraction in [0.6, -0.6] {
        let mut record = create_line(5).drift(0.0).run(2);
        let [low, high] =
            [0.005, 0.995].map(|probability| spc::quantile(&record.gauges[1], probability).unwrap());
        let rate = range_fraction * (high - low) / BASELINE_ROWS as f64;
        record.gauges[1][BASELINE_ROWS..]
            .iter_mut()
            .enumerate()
            .for_each(|(row, value)| *value += rate * row as f64);
        for assessment in assess_with_and_without_load(&record) {
            assert_eq!(
                (format_states(&assessment).as_str(), assessment.unassessed[0].reason),
                (".?...", Reason::Drift)
            );
        }
    }
}
