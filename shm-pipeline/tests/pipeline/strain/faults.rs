use shm_pipeline::Verdict;
use shm_pipeline::strain::simulate::{Loading, Record};
use shm_pipeline::strain::{Detector, FaultKind, Readings, Reason};

use super::{
    BASELINE_ROWS, ONSET_ROW, assess_record, assess_with_and_without_load, create_line, format_states,
};

fn inject_fault(kind: &str, values: &mut [f64]) -> FaultKind {
    let (held, rail) = (values[0], spc::quantile(values, 0.9).unwrap());
    let mut replace_values = |new: &dyn Fn(usize, f64) -> f64| {
        values.iter_mut().enumerate().for_each(|(row, value)| *value = new(row, *value));
    };
    match kind {
        "silent" => replace_values(&|_, _| f64::NAN),
        "zero" => replace_values(&|_, _| 0.0),
        "unbonded" => replace_values(&|row, _| 12.0 + 5.0 * (row as f64 * row as f64).sin()),
        "stuck" => replace_values(&|_, _| held),
        "clipped" => replace_values(&|_, value| value.min(rail)),
        _ => replace_values(&|row, value| {
            value + if row % 97 == 50 { 400.0 * (1 + row % 5) as f64 } else { 0.0 }
        }),
    }
    match kind {
        "stuck" => FaultKind::Stuck,
        "clipped" => FaultKind::Saturated,
        "spiking" => FaultKind::Spiking,
        _ => FaultKind::Dead,
    }
}

#[test]
fn failed_gauge_is_faulty_and_not_a_crack() {
    for kind in ["silent", "zero", "unbonded", "stuck", "clipped", "spiking"] {
        for from in [0, 2500, BASELINE_ROWS, ONSET_ROW]
            .into_iter()
            .filter(|&from| kind != "unbonded" || from >= BASELINE_ROWS)
        {
            let mut record = create_line(5).run(1);
            let expected = inject_fault(kind, &mut record.gauges[1][from..]);
            for assessment in assess_with_and_without_load(&record) {
                assert_eq!(
                    (format_states(&assessment).as_str(), assessment.verdict),
                    (".F...", Verdict::CannotAssess),
                    "{kind} {from}"
                );
                assert!(
                    assessment.gauges[1].fault.unwrap().kind == expected || (kind, from) == ("stuck", 0),
                    "{kind} {from}"
                );
            }
        }
    }
}

#[test]
fn crack_is_found_beside_a_failed_gauge() {
    for kind in ["silent", "zero", "clipped", "spiking"] {
        let mut record = create_line(6).gain_change(4, 0.06, 6500).run(2);
        inject_fault(kind, &mut record.gauges[1][4500..]);
        for assessment in assess_with_and_without_load(&record) {
            assert_eq!(format_states(&assessment), ".F..A.", "{kind}");
        }
    }
}

#[test]
fn later_fault_does_not_withdraw_an_alarm() {
    let mut record = create_line(5).gain_change(2, 0.2, 4500).run(3);
    inject_fault("zero", &mut record.gauges[2][7000..]);
    for assessment in assess_with_and_without_load(&record) {
        assert_eq!(
            (format_states(&assessment).as_str(), assessment.gauges[2].fault.unwrap().row),
            ("..A..", 7000)
        );
    }
}

#[test]
fn faults_are_detected_in_a_static_test() {
    let test = || create_line(5).rows(14).loading(Loading::Rising(40.0)).noise(3.0, 0.0).run(4);
    for kind in ["silent", "zero", "stuck"] {
        let mut record = test();
        inject_fault(kind, &mut record.gauges[3][8..]);
        assert_eq!(format_states(&assess_record(&record, 6, false)), "...F.", "{kind}");
    }
    let mut record = test();
    record.gauges[3][9] += 2000.0;
    assert_eq!(format_states(&assess_record(&record, 6, false)), "...F.");
}

fn insert_gaps(record: &mut Record) {
    for (gauge, values) in record.gauges.iter_mut().chain([&mut record.load]).enumerate() {
        let rows = (0..values.len()).filter(|row| (row * 7919 + gauge * 104_729) % 1009 < 80);
        rows.for_each(|row| values[row] = f64::NAN);
    }
    record
        .temperature
        .iter_mut()
        .enumerate()
        .filter(|(row, _)| row % 10 > 0)
        .for_each(|(_, value)| *value = f64::NAN);
    record.gauges[0][4300..5100].fill(f64::NAN);
    record.gauges[2][6000] = f64::INFINITY;
}

#[test]
fn gaps_do_not_change_the_verdict() {
    let (mut healthy, mut cracked) =
        (create_line(5).run(5), create_line(5).gain_change(3, 0.05, ONSET_ROW).run(5));
    insert_gaps(&mut healthy);
    insert_gaps(&mut cracked);
    for assessment in assess_with_and_without_load(&healthy) {
        assert_eq!(assessment.verdict, Verdict::NoAlarm, "{}", format_states(&assessment));
        assert_eq!(
            (assessment.unassessed[0].reason, &assessment.unassessed[0].gauges[..]),
            (Reason::Gap, &[0][..])
        );
    }
    for assessment in assess_with_and_without_load(&cracked) {
        assert_eq!(format_states(&assessment), "...A.");
    }
}

#[test]
fn logger_and_load_cell_faults_mark_no_gauge_faulty() {
    let mut hung = create_line(5).run(6);
    for gauge in &mut hung.gauges {
        inject_fault("stuck", &mut gauge[ONSET_ROW..]);
    }
    for assessment in assess_with_and_without_load(&hung) {
        assert_eq!(format_states(&assessment), "?????");
    }
    let mut glitching = create_line(5).run(6);
    [700, 3100, 5000, 6500].into_iter().for_each(|row| glitching.load[row] = 1e5);
    assert_eq!(assess_record(&glitching, BASELINE_ROWS, true).verdict, Verdict::NoAlarm);
}

#[test]
fn gauge_that_freezes_for_the_last_rows_of_a_test_is_not_a_crack() {
    let (rising, constant) = (Loading::Rising(40.0), Loading::Constant);
    for (value, noise, loading) in [(0.0, 2.0, constant), (32767.0, 2.0, constant), (32767.0, 0.2, rising)] {
        let mut record = create_line(5).rows(12).loading(loading).noise(noise, 0.0).run(4);
        record.gauges.iter_mut().flatten().for_each(|reading| *reading = reading.round());
        record.gauges[2][8..].fill(value);
        let assessment = assess_record(&record, 6, true);
        assert_eq!(
            (assessment.verdict, assessment.gauges[2].fault.map(|fault| fault.row)),
            (Verdict::CannotAssess, Some(8)),
            "{value} {noise}"
        );
    }
}

#[test]
fn loose_lead_is_a_fault_and_a_breathing_crack_is_not() {
    let (mut loose, mut breathing) = (create_line(6).run(7), create_line(6).run(7));
    let noise = |row: usize| 150.0 * (row as f64 * row as f64).sin();
    loose.gauges[2].iter_mut().enumerate().skip(ONSET_ROW).for_each(|(row, value)| *value += noise(row));
    for assessment in assess_with_and_without_load(&loose) {
        assert_eq!(format_states(&assessment), "..F...");
        assert_eq!(assessment.gauges[2].fault.unwrap().kind, FaultKind::Noisy);
    }
    let opens_at = spc::median(&breathing.gauges[2]).unwrap();
    breathing.gauges[2][ONSET_ROW..]
        .iter_mut()
        .for_each(|value| *value += 3.0 * (*value - opens_at).max(0.0));
    assert_eq!(format_states(&assess_record(&breathing, BASELINE_ROWS, true)), "..A...");
}

#[test]
fn fracture_in_the_last_rows_is_not_cleared() {
    for (rows, gauges) in [(1, 2..3), (3, 2..3), (5, 2..3), (2, 0..5)] {
        let mut record = create_line(5).run(8);
        for gauge in gauges {
            let jump = 150.0 * (gauge * gauge) as f64 - 300.0;
            record.gauges[gauge][2 * BASELINE_ROWS - rows..].iter_mut().for_each(|value| *value += jump);
        }
        for assessment in assess_with_and_without_load(&record) {
            assert_ne!(assessment.verdict, Verdict::NoAlarm, "{rows}");
        }
    }
}

#[test]
fn missing_temperature_is_a_gap() {
    let mut record = create_line(5).run(9);
    record.temperature[4500..].fill(f64::NAN);
    let assessment = assess_record(&record, BASELINE_ROWS, true);
    assert_eq!(
        (format_states(&assessment).as_str(), assessment.unassessed[0].reason),
        ("?????", Reason::Gap)
    );
}

#[test]
fn unpredicted_traffic_is_not_assessed() {
    let mut record = create_line(4).loading(Loading::Constant).run(10);
    for (gauge, values) in record.gauges.iter_mut().enumerate() {
        // Each vehicle has left one gauge before it reaches the next.
        let strain =
            |row: usize| (6.0 - ((row + 15 * gauge) % 97) as f64).max(0.0) * (50 + row / 97 * 37 % 50) as f64;
        values.iter_mut().enumerate().for_each(|(row, value)| *value += strain(row));
    }
    let assessment = assess_record(&record, BASELINE_ROWS, false);
    assert_eq!(
        (assessment.verdict, assessment.unassessed[0].reason),
        (Verdict::CannotAssess, Reason::UnknownLoad)
    );
}

#[test]
fn unloaded_gauge_is_reported() {
    let mut record = create_line(5).run(11);
    inject_fault("unbonded", &mut record.gauges[1]);
    for readings in [record.readings(), record.gauges_alone()] {
        assert_eq!(Detector::new().fit(&readings).unwrap().unloaded_gauges(), [1]);
    }
}

#[test]
fn step_during_a_gap_alarms() {
    let mut record = create_line(5).run(12);
    record.gauges[3][ONSET_ROW..].iter_mut().for_each(|value| *value += 150.0);
    record.gauges[3][ONSET_ROW - 400..ONSET_ROW + 400].fill(f64::NAN);
    for assessment in assess_with_and_without_load(&record) {
        assert_eq!(format_states(&assessment), "...A.");
    }
}

#[test]
fn fault_that_follows_the_evidence_of_a_crack_does_not_withdraw_its_alarm() {
    for kind in ["zero", "stuck", "unbonded", "noisy"] {
        let mut record = create_line(5).gain_change(2, 0.2, ONSET_ROW).run(3);
        let block_rows =
            Detector::new().fit(&record.readings().split_at(BASELINE_ROWS).0).unwrap().block_rows();
        let alarm_row = assess_record(&record, BASELINE_ROWS, true).gauges[2].first_alarm_row.unwrap();
        let values = &mut record.gauges[2][alarm_row + block_rows + 10..];
        if kind == "noisy" {
            values
                .iter_mut()
                .enumerate()
                .for_each(|(row, value)| *value += 300.0 * ((row * row) as f64).sin());
        } else {
            inject_fault(kind, values);
        }
        let assessment = assess_record(&record, BASELINE_ROWS, true);
        assert_eq!(format_states(&assessment), "..A..", "{kind}");
        assert!(assessment.gauges[2].fault.is_some(), "{kind}");
    }
}

#[test]
fn fault_at_any_row_of_a_block_leaves_no_alarm() {
    for kind in ["zero", "stuck", "unbonded", "clipped"] {
        for first_row in (ONSET_ROW..ONSET_ROW + 126).step_by(9) {
            let mut record = create_line(5).run(1);
            inject_fault(kind, &mut record.gauges[1][first_row..]);
            let assessment = assess_record(&record, BASELINE_ROWS, true);
            assert_eq!(format_states(&assessment), ".F...", "{kind} {first_row}");
        }
    }
}

#[test]
fn stuck_load_is_the_only_reason_reported() {
    for (gauge_count, is_zero) in [(5, false), (5, true), (2, true)] {
        let mut record = create_line(gauge_count).run(13);
        inject_fault(if is_zero { "zero" } else { "stuck" }, &mut record.load[ONSET_ROW..]);
        let assessment = assess_record(&record, BASELINE_ROWS, true);
        let reasons: Vec<Reason> = assessment.unassessed.iter().map(|range| range.reason).collect();
        assert_eq!((assessment.verdict, reasons), (Verdict::CannotAssess, vec![Reason::StuckColumn(0)]));
    }
}

#[test]
fn held_load_is_not_stuck() {
    let load = Vec::from_fn(2 * BASELINE_ROWS, |row| 50.0 + 30.0 * (row.min(7500) as f64).sin());
    let gauges = [3, 4, 5].map(|slope| {
        Vec::from_fn(load.len(), |row| slope as f64 * load[row] + ((slope * row * row) as f64).sin())
    });
    let readings = Readings::new(gauges.iter().map(Vec::as_slice)).load(&load);
    let assessment = Detector::new().detect(&readings, BASELINE_ROWS, None).unwrap();
    assert_eq!((assessment.verdict, assessment.unassessed), (Verdict::NoAlarm, Vec::new()));
}
