use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shm_pipeline::Verdict;
use shm_pipeline::strain::{Detector, Readings, State, paper};

use super::{assess_record, create_line, format_states};

fn create_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Columns with ties, gaps, overloads and extreme scales.
fn generate_degenerate_columns() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let column = |rows: usize| {
        let value = prop_oneof![
            40 => -3.0..3.0,
            30 => (-2..3).prop_map(f64::from),
            6 => Just(f64::NAN),
            1 => prop::sample::select(vec![f64::INFINITY, 9.9e37, 1e25, -1e9, 1e-300]),
        ];
        let scale = prop::sample::select(vec![1.0, 1.0, 1.0, 1e-7, 1e7, 1e-200, 0.0, f64::NAN]);
        (prop::collection::vec(value, rows), scale)
            .prop_map(|(values, scale)| values.iter().map(|v| v * scale).collect())
    };
    prop_oneof![5..20_usize, 100..220_usize]
        .prop_flat_map(move |rows| prop::collection::vec(column(rows), 3..9))
}

proptest! {
    #![proptest_config(create_config(400))]

    #[test]
    fn any_table_gives_a_consistent_assessment(columns in generate_degenerate_columns(), conditions in 0..3_usize) {
        let mut readings = Readings::new(columns[2..].iter().map(Vec::as_slice));
        if conditions > 0 { readings = readings.load(&columns[0]); }
        if conditions > 1 { readings = readings.temperature(&columns[1]); }
        let (rows, positions) = (readings.rows(), (2..columns.len()).map(|index| [(index / 2) as f64, 0.0]).collect::<Vec<_>>());
        let baseline = (2 * rows / 3).max(4);
        paper::detect(&readings, baseline, Some(&positions)).unwrap();
        let assessment = Detector::new().detect(&readings, baseline, Some(&positions)).unwrap();

        let mut in_cracks: Vec<usize> = assessment.cracks.iter().chain(&assessment.other_changes).flat_map(|crack| crack.gauges.clone()).collect();
        in_cracks.sort_unstable();
        let alarmed: Vec<usize> = (0..assessment.gauges.len()).filter(|&index| assessment.gauges[index].state == State::Alarm).collect();
        prop_assert_eq!(in_cracks, alarmed);
        prop_assert!(assessment.cracks.iter().all(|crack| crack.region.unwrap().centre[0].is_finite()));
        prop_assert!(assessment.unassessed.iter().all(|range| baseline <= range.from_row && range.from_row <= range.to_row && range.to_row < rows));
        for (gauge, column) in assessment.gauges.iter().zip(&columns[2..]) {
            prop_assert!(gauge.state != State::InControl || column[baseline..].iter().any(|value| value.is_finite()));
        }
        #[cfg(feature = "serde")]
        {
            let model = Detector::new().fit(&readings.split_at(baseline).0).unwrap();
            let again: shm_pipeline::strain::Model = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
            prop_assert!(again == model);
            let mut monitor = again.monitor().unwrap();
            monitor.push(&readings).unwrap();
            serde_json::from_str::<shm_pipeline::strain::Monitor>(&serde_json::to_string(&monitor).unwrap()).unwrap();
        }
    }
}

proptest! {
    #![proptest_config(create_config(12))]

    #[test]
    fn result_is_independent_of_batch_size(seed: u64, batch in 1..700_usize, baseline in prop::sample::select(vec![20, 800])) {
        let record = create_line(4).rows(1600).crack([55.0, 0.0], 16.0, 1100).run(seed);
        let (healthy, mut rest) = record.readings().split_at(baseline);
        let mut monitor = Detector::new().start(&healthy).unwrap();
        while rest.rows() > 0 {
            let (now, later) = rest.split_at(batch);
            monitor.push(&now).unwrap();
            rest = later;
        }
        let streamed = monitor.finish(Some(&record.positions)).unwrap();
        prop_assert_eq!(format!("{streamed:?}"), format!("{:?}", assess_record(&record, baseline, true)));
    }

    #[test]
    fn result_is_independent_of_gauge_units_and_order(
        seed: u64,
        has_load: bool,
        baseline in prop::sample::select(vec![6, 40, 1500]),
        exponents in prop::collection::vec(-2.0..2.0_f64, 6),
        order in Just(Vec::from_iter(0..6_usize)).prop_shuffle(),
    ) {
        let record = create_line(6).rows(2 * baseline).crack([95.0, 0.0], 24.0, 3 * baseline / 2).run(seed);
        let mut converted = record.clone();
        // A static test pools its gauges' noise, so there the units may differ only by SI prefixes.
        let get_scale = |index: usize| 1000_f64.powf(if baseline < 20 { exponents[index].round() } else { exponents[index] });
        converted.gauges = order.iter().map(|&index| record.gauges[index].iter().map(|value| value * get_scale(index)).collect()).collect();
        converted.positions = order.iter().map(|&index| record.positions[index]).collect();
        let [expected, actual] = [record, converted].map(|record| assess_record(&record, baseline, has_load));
        for (gauge, &index) in actual.gauges.iter().zip(&order) {
            prop_assert_eq!((gauge.state, gauge.first_alarm_row), (expected.gauges[index].state, expected.gauges[index].first_alarm_row));
        }
        prop_assert_eq!((actual.verdict, actual.cracks.len()), (Verdict::Alarm, expected.cracks.len()));
        for (a, b) in actual.cracks.iter().zip(&expected.cracks) {
            prop_assert!((a.region.unwrap().centre[0] - b.region.unwrap().centre[0]).abs() < 0.01);
        }
    }

    #[cfg(feature = "serde")]
    #[test]
    fn saved_monitor_resumes_exactly(seed: u64, has_load: bool, batch in 90..700_usize, baseline in prop::sample::select(vec![20, 800])) {
        let mut record = create_line(4).rows(1600).crack([55.0, 0.0], 16.0, 1100).run(seed);
        record.gauges[0][900..1000].fill(f64::NAN);
        let times = Vec::from_fn(1600, |row| (row + 500 * (row / 1300)) as f64);
        let readings = if has_load { record.readings() } else { record.gauges_alone() }.time(&times);
        let (healthy, mut rest) = readings.split_at(baseline);
        let mut uninterrupted = Detector::new().start(&healthy).unwrap();
        let (mut resumed, mut events) = (uninterrupted.clone(), Vec::new());
        let expected_events = uninterrupted.push(&rest).unwrap();
        while rest.rows() > 0 {
            let (now, later) = rest.split_at(batch);
            events.extend(resumed.push(&now).unwrap());
            resumed.assess(None).unwrap();
            resumed = serde_json::from_str(&serde_json::to_string(&resumed).unwrap()).unwrap();
            rest = later;
        }
        prop_assert_eq!(events, expected_events);
        prop_assert_eq!(serde_json::to_string(&resumed).unwrap(), serde_json::to_string(&uninterrupted).unwrap());
        prop_assert_eq!(format!("{:?}", resumed.assess(None)), format!("{:?}", uninterrupted.assess(None)));
    }

    #[test]
    fn result_is_independent_of_common_scale_and_offset(seed: u64, has_load: bool, (scale, offset) in prop::sample::select(vec![(1e-6, 0.0), (-1.0, 1e9), (1e3, -5e5)])) {
        let record = create_line(5).rows(3000).gain_change(1, 0.1, 2200).run(seed);
        let mut other = record.clone();
        other.gauges.iter_mut().chain([&mut other.load]).flatten().for_each(|value| *value = *value * scale + offset);
        let [a, b] = [record, other].map(|record| assess_record(&record, 1500, has_load));
        prop_assert_eq!((a.verdict, format_states(&a), a.gauges[1].first_alarm_row), (Verdict::Alarm, format_states(&b), b.gauges[1].first_alarm_row));
    }
}
