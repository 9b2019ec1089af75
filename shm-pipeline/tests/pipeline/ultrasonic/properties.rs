//! What holds for any records.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::simulate::FatigueTest;
use shm_pipeline::ultrasonic::{Detector, Doubt, Method};

use super::{RIGS, detect, get_scores, map_samples, simulate_specimen};

#[test]
fn a_copy_of_the_baseline_does_not_alarm() {
    for rig in RIGS {
        let copies = vec![simulate_specimen(FatigueTest::new(rig).noise(0.0)).records.remove(0); 20];
        assert_eq!(detect(&copies).summary.verdict, Verdict::NoAlarm);
    }
}

#[test]
fn unit_and_offset_change_no_score() {
    for (rig, method) in RIGS.into_iter().flat_map(|rig| [(rig, Method::Default), (rig, Method::Paper)]) {
        let records = simulate_specimen(FatigueTest::new(rig)).records;
        let detector = Detector::new().method(method).baseline(15);
        let expected = get_scores(&detector.detect(&records).unwrap());
        for (gain, offset) in [(1000.0, 0.0), (1e-200, 0.0), (1e200, 0.0), (3.0, 2048.0)] {
            let found = get_scores(
                &detector.detect(&map_samples(&records, |sample| gain * sample + offset)).unwrap(),
            );
            for (found, expected) in found.iter().zip(&expected) {
                assert!(
                    (found / expected - 1.0).abs() < 1e-8,
                    "{rig:?} {method} x{gain}: {found} for {expected}"
                );
            }
        }
    }
}

fn generate_degenerate_records() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let samples = prop_oneof![
        Just((-1.0..1.0).boxed()),
        Just((0..2).prop_map(f64::from).boxed()),
        Just(prop_oneof![200 => Just(0.0), 2 => -1e300..1e300, 1 => Just(f64::NAN)].boxed()),
        Just(prop_oneof![Just(f64::MAX), Just(f64::MIN), Just(5e-324)].boxed()),
    ];
    (samples, 32usize..200, 1usize..5).prop_flat_map(|(sample, length, distinct)| {
        let record = prop::collection::vec(sample, length);
        prop::collection::vec(record, distinct.pow(2))
            .prop_map(|records| records.into_iter().cycle().take(16).collect())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn any_records_get_positive_finite_scores_or_a_named_reason(records in generate_degenerate_records()) {
        let found = Detector::new().baseline(10).detect(&records).unwrap();
        let too_short = matches!(found.summary.doubt, Some(Doubt::ShortBaseline { .. }));
        for record in found.records {
            match record.score {
                Some(score) => prop_assert!(score.is_finite() && score > 0.0, "{record:?}"),
                None => prop_assert!(record.flaw.is_some() || too_short),
            }
        }
    }
}
