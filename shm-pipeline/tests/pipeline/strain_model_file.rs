//! Strain models in every format version.

use std::assert_matches;

use serde_json::{Value, json};
use shm_pipeline::Verdict;
use shm_pipeline::model_file::{Error, decode_strain, encode_strain};
use shm_pipeline::strain::simulate::{Layout, Loading, Scenario};
use shm_pipeline::strain::{Baseline, Readings};

macro_rules! include_model {
    ($name:literal) => {
        include_str!(concat!("../fixtures/models/strain-", $name, ".json"))
    };
}

/// Each file was trained on a simulated record with seed 1: its loading, twice the number of
/// rows used, and whether it has load and temperature columns. Release 0.1.1 wrote those of version 1.
const SAMPLES: [(&str, Loading, usize, bool); 7] = [
    (include_model!("v1-default"), Loading::Random(0.8), 3000, true),
    (include_model!("v1-factors"), Loading::Random(0.8), 3000, false),
    (include_model!("v1-levels"), Loading::Constant, 3000, true),
    (include_model!("v1-rows"), Loading::Random(0.8), 80, true),
    (include_model!("v1-static"), Loading::Rising(40.0), 12, false),
    (include_model!("v1-paper"), Loading::Constant, 0, false),
    (include_model!("v2-default"), Loading::Random(0.8), 3000, true),
];

#[test]
fn every_sample_clears_a_healthy_record_and_locates_a_crack() {
    for (index, (json, loading, row_count, has_load)) in SAMPLES.into_iter().enumerate() {
        let Baseline::Default(model) = decode_strain(json).unwrap().baseline else { continue };
        let healthy = Scenario::new(Layout::Line(5)).rows(3000).loading(loading);
        let cracked = healthy.clone().crack([97.0, 0.0], 22.0, 3 * row_count / 4);
        let [healthy, cracked] = [healthy, cracked].map(|scenario| {
            let record = scenario.run(1);
            let readings: Readings = if has_load { record.readings() } else { record.gauges_alone() };
            let mut monitor = model.monitor().unwrap();
            monitor.push(&readings.split_at(row_count).0.split_at(row_count / 2).1).unwrap();
            monitor.finish(Some(&record.positions)).unwrap()
        });
        assert_eq!((healthy.verdict, cracked.cracks.len()), (Verdict::NoAlarm, 1), "sample {index}");
        let region = cracked.cracks[0].region.unwrap();
        assert!((region.centre[0] - 97.0).abs() < region.radius, "sample {index}: {region:?}");
    }
}

#[test]
fn migrated_models_round_trip_in_version_2() {
    for (json, ..) in SAMPLES {
        let trained = decode_strain(json).unwrap();
        assert_eq!(decode_strain(&encode_strain(&trained)).unwrap(), trained);
    }
    let current = include_model!("v2-default");
    assert_eq!(encode_strain(&decode_strain(current).unwrap()), current);
}

#[test]
fn inconsistent_models_are_rejected() {
    for (json, pointer, value) in [
        (include_model!("v1-default"), "/level/gauges/0/inverse", json!([1.0])),
        (include_model!("v1-factors"), "/response/factors/count", json!(7)),
        (include_model!("v1-static"), "/block_rows", json!(0)),
        (include_model!("v2-default"), "/gauges/1/coefficients", json!([])),
        (include_model!("v2-default"), "/design/immediate_count", json!(9)),
        (include_model!("v2-default"), "/anchors", json!([])),
    ] {
        let mut file: Value = serde_json::from_str(json).unwrap();
        *file.pointer_mut(&format!("/model/baseline/default{pointer}")).unwrap() = value;
        assert_matches!(decode_strain(&file.to_string()), Err(Error::Damaged { .. }), "{pointer}");
    }
}
