//! Later files, evaluated by a saved model.

use shm_pipeline::strain::simulate::Record;
use shm_pipeline::strain::{Detector, Error, Model, Readings};

use super::{BASELINE_ROWS, ONSET_ROW, create_line, format_states};

fn assess_file(model: &Model, readings: &Readings, first_row: usize, row_count: usize) -> String {
    let mut monitor = model.monitor().unwrap();
    monitor.push(&readings.split_at(first_row).1.split_at(row_count).0).unwrap();
    format_states(&monitor.assess(None).unwrap())
}

fn list_times(record: &Record) -> Vec<f64> {
    Vec::from_fn(record.load.len(), |row| 30.0 * row as f64)
}

#[test]
fn lasting_change_shows_in_every_later_file() {
    let healthy = create_line(5).rows(12_000).run(1);
    let (mut stepped, cracked) =
        (healthy.clone(), create_line(5).rows(12_000).gain_change(2, 0.3, ONSET_ROW).run(1));
    stepped.gauges[2][ONSET_ROW..].iter_mut().for_each(|value| *value += 250.0);
    let times = list_times(&healthy);
    let model = Detector::new().fit(&healthy.readings().time(&times).split_at(BASELINE_ROWS).0).unwrap();
    for first_row in (6000..11_500).step_by(900) {
        for row_count in [25, 60, 144, 400] {
            let [healthy, stepped, cracked] = [&healthy, &stepped, &cracked]
                .map(|record| assess_file(&model, &record.readings().time(&times), first_row, row_count));
            // In 25 rows the load may vary too little to clear a gauge.
            let is_cleared =
                |states: &str| states.chars().all(|state| state == '.' || (state == '?' && row_count == 25));
            assert!(is_cleared(&healthy), "{healthy} at {first_row} + {row_count}");
            for (states, min_rows) in [(stepped, model.block_rows()), (cracked, 60)] {
                let is_shown = &states[2..3] == "A" || (&states[2..3] == "?" && row_count < min_rows);
                assert!(
                    is_shown && is_cleared(&states[..2]) && is_cleared(&states[3..]),
                    "{states} at {first_row} + {row_count}"
                );
            }
        }
    }
}

#[test]
fn drift_across_a_pause_alarms_only_if_the_times_hide_the_pause() {
    let mut record = create_line(5).drift(40.0).run(2);
    let times = list_times(&record);
    let model = Detector::new().fit(&record.readings().time(&times).split_at(BASELINE_ROWS).0).unwrap();
    record.gauges[1][BASELINE_ROWS..].iter_mut().for_each(|value| *value += 60.0);
    let delayed: Vec<f64> = times.iter().map(|time| time + 30.0 * 10_000.0).collect();
    assert_eq!(assess_file(&model, &record.readings().time(&delayed), BASELINE_ROWS, 500), ".....");
    assert_eq!(assess_file(&model, &record.readings(), BASELINE_ROWS, 500), ".A...");
}

#[test]
fn narrowed_model_ignores_the_other_gauges() {
    let record = create_line(6).gain_change(4, 0.1, ONSET_ROW).run(3);
    let model = Detector::new().fit(&record.gauges_alone().split_at(BASELINE_ROWS).0).unwrap();
    for (indices, expected) in [([5, 4, 0, 2], ".A.."), ([0, 1, 2, 3], "....")] {
        let readings = Readings::new(indices.map(|index| &record.gauges[index][..]));
        assert_eq!(
            assess_file(&model.select_gauges(&indices).unwrap(), &readings, BASELINE_ROWS, BASELINE_ROWS),
            expected
        );
    }
    assert_eq!(model.select_gauges(&[1, 1]), Err(Error::InvalidGaugeIndex { index: 1, count: 6 }));
    assert_eq!(model.select_gauges(&[6]), Err(Error::InvalidGaugeIndex { index: 6, count: 6 }));
}

#[cfg(feature = "serde")]
#[test]
fn saved_monitor_is_bounded_and_validated() {
    let record = create_line(3).rows(120_000).run(4);
    let (healthy, later) = record.readings().split_at(200);
    let (first, second) = later.split_at(12_000);
    let mut monitor = Detector::new().start(&healthy).unwrap();
    let sizes = [first, second].map(|readings| {
        monitor.push(&readings).unwrap();
        serde_json::to_string(&monitor).unwrap().len()
    });
    assert!(sizes.iter().all(|&size| size < 500_000), "{sizes:?}");
    let mut damaged = serde_json::to_value(&monitor).unwrap();
    damaged[1]["gauges"].as_array_mut().unwrap().pop();
    assert!(serde_json::from_value::<shm_pipeline::strain::Monitor>(damaged).is_err());
}

#[test]
fn grown_blocks_find_late_changes_and_do_not_depend_on_batches() {
    let (row_count, onset) = (300_000, 280_000);
    let mut record = create_line(5).rows(row_count).drift(0.0).gain_change(1, 0.2, onset).run(6);
    record.gauges[3][onset + 5000..].iter_mut().for_each(|value| *value += 150.0);
    record.gauges[4][onset + 9000..].fill(0.0);
    let (healthy, mut rest) = record.readings().split_at(1000);
    let mut monitor = Detector::new().start(&healthy).unwrap();
    while rest.rows() > 0 {
        let (now, later) = rest.split_at(7001);
        monitor.push(&now).unwrap();
        #[cfg(feature = "serde")]
        if later.rows() < 15_000 {
            monitor = serde_json::from_str(&serde_json::to_string(&monitor).unwrap()).unwrap();
        }
        rest = later;
    }
    let assessment = monitor.assess(None).unwrap();
    assert_eq!(format_states(&assessment), ".A.AF");
    assert!((onset..onset + 1000).contains(&assessment.gauges[1].first_alarm_row.unwrap()));
    let expected = Detector::new().detect(&record.readings(), 1000, None).unwrap();
    assert_eq!(format!("{assessment:?}"), format!("{expected:?}"));
}

#[test]
fn acknowledged_alarm_returns_only_if_the_change_persists() {
    for (repair, expected) in [(0.0, "..A.."), (-0.1, ".....")] {
        let record = create_line(5).gain_change(2, 0.1, 4500).gain_change(2, repair, 6000).run(5);
        let (healthy, later) = record.readings().split_at(BASELINE_ROWS);
        let (before, after) = later.split_at(2000);
        let mut monitor = Detector::new().start(&healthy).unwrap();
        assert_eq!(monitor.push(&before).unwrap().len(), 1);
        monitor.acknowledge().unwrap();
        assert_eq!(format_states(&monitor.assess(None).unwrap()), "?????");
        monitor.push(&after).unwrap();
        assert_eq!(
            (format_states(&monitor.assess(None).unwrap()).as_str(), monitor.rows()),
            (expected, 6000..8000)
        );
    }
}
