//! A monitor gives the same results however its input is divided, and wherever it is saved and resumed.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detector, Error, Label, Method, MonitorState, Specimen};

use super::RIGS;

/// Returns `state` after it was stored as JSON, where the `serde` feature allows that.
fn round_trip(state: &MonitorState) -> MonitorState {
    cfg_select! {
        feature = "serde" => serde_json::from_str(&serde_json::to_string(state).unwrap()).unwrap(),
        _ => state.clone(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::with_cases(24) })]

    #[test]
    fn split_and_resumed_runs_equal_one_run(
        rig in 0..3_usize,
        variant in 0..4,
        seed in 0..1000_u64,
        batches in prop::collection::vec((0..12_usize, any::<bool>()), 1..8),
    ) {
        let specimens = FatigueTest::new(RIGS[rig]).samples(400).records(36).specimens(2, seed);
        let mut records = specimens[0].records.clone();
        records[4][7] = f64::NAN;
        records[15].fill(0.0);
        let detector = match variant {
            0 => Detector::new().baseline(10),
            1 => Detector::new().baseline(12).method(Method::Paper).records_per_window(3),
            2 => {
                records.iter_mut().zip(&specimens[1].records).for_each(|(record, other)| record.extend(other));
                Detector::new().baseline(10).channels(["a", "b"])
            }
            _ => {
                let healthy = Specimen { records: records[..10].to_vec(), labels: vec![Label::default(); 10], ..Specimen::default() };
                Detector::new().model(Detector::new().train(&[healthy]).unwrap())
            }
        };
        let temperatures = Vec::from_fn(36, |index| (seed % 2 == 0 && index % 5 > 0).then_some(index as f64));
        let mut whole = detector.monitor("").unwrap();
        let expected = whole.push_with_temperatures(&records, &temperatures).unwrap();

        let (mut monitor, mut found, mut start) = (detector.monitor("").unwrap(), Vec::new(), 0);
        for (size, is_resumed) in batches.into_iter().chain([(36, true)]) {
            let end = (start + size).min(36);
            found.extend(monitor.push_with_temperatures(&records[start..end], &temperatures[start..end]).unwrap());
            if is_resumed {
                monitor = detector.resume("", round_trip(monitor.state())).unwrap();
            }
            start = end;
        }
        prop_assert_eq!(found, expected);
        prop_assert_eq!((monitor.summary(), monitor.exhibit()), (whole.summary(), whole.exhibit()));
    }
}

#[test]
fn acknowledged_alarm_returns_only_while_the_change_persists() {
    let records = FatigueTest::new(Rig::PulseEcho).samples(400).records(30).specimens(1, 0).remove(0).records;
    let detector = Detector::new().baseline(9);
    let mut monitor = detector.monitor("").unwrap();
    monitor.push(&records[..29]).unwrap();
    let mut state = monitor.state().clone();
    state.acknowledge();
    for (next, expected) in
        [(&records[29..], Verdict::Alarm), (&records[9..10], Verdict::NoAlarm), (&[], Verdict::CannotAssess)]
    {
        let mut monitor = detector.resume("", round_trip(&state)).unwrap();
        monitor.push(next).unwrap();
        assert_eq!(monitor.summary().verdict, expected);
    }
}

#[test]
fn state_of_another_detector_is_rejected() {
    let records = FatigueTest::new(Rig::PulseEcho).samples(400).records(12).specimens(1, 0).remove(0).records;
    let detector = Detector::new().baseline(10);
    let mut monitor = detector.monitor("").unwrap();
    monitor.push(&records).unwrap();
    for other in [
        detector.clone().run(2),
        detector.clone().baseline(11),
        detector.clone().channels(["a", "b"]),
        detector.method(Method::Paper),
    ] {
        assert!(matches!(other.resume("", monitor.state().clone()), Err(Error::StateMismatch { .. })));
    }
}

#[cfg(feature = "serde")]
#[test]
fn stored_state_does_not_grow_and_a_model_is_smaller_than_16_bit_records() {
    let specimen = FatigueTest::new(Rig::PulseEcho).records(60).specimens(1, 0).remove(0);
    let model = Detector::new()
        .train(&[Specimen {
            records: specimen.records[..15].to_vec(),
            labels: vec![Label::default(); 15],
            ..Specimen::default()
        }])
        .unwrap();
    assert!(serde_json::to_string(&model).unwrap().len() < 15 * 1000 * 2);
    let mut monitor = Detector::new().model(model).monitor("").unwrap();
    let sizes = Vec::from_fn(8, |_| {
        monitor.push(&specimen.records[40..]).unwrap();
        serde_json::to_string(monitor.state()).unwrap().len()
    });
    assert!(sizes[7] < sizes[0] + sizes[0] / 20, "{sizes:?}");
}
