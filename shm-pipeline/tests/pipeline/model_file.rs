//! Model files that release 0.1.1 wrote.

use std::assert_matches;

use serde_json::Value;
use shm_pipeline::model_file::{Error, FORMAT_VERSION, decode_strain, decode_ultrasonic, encode_ultrasonic};

const STRAIN_V1: [&str; 2] = [
    include_str!("../fixtures/models/strain-v1-default.json"),
    include_str!("../fixtures/models/strain-v1-paper.json"),
];
const ULTRASONIC_V1: [&str; 3] = [
    include_str!("../fixtures/models/ultrasonic-v1-baseline.json"),
    include_str!("../fixtures/models/ultrasonic-v1-limits.json"),
    include_str!("../fixtures/models/ultrasonic-v1-paper.json"),
];

fn parse_json(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn ultrasonic_version_1_files_migrate_without_loss() {
    let [baseline, limits, paper] = ULTRASONIC_V1.map(|json| {
        let trained = decode_ultrasonic(json).unwrap();
        let migrated = encode_ultrasonic(&trained);
        assert_eq!(decode_ultrasonic(&migrated).unwrap(), trained);
        let [old, new] = [json, &migrated].map(|json| parse_json(json)["model"].take());
        assert_eq!(old["acquisition"], new["acquisition"]);
        for key in ["settings", "record_length", "specimens", "balanced_accuracy"] {
            assert_eq!(old["detector"][key], new["detector"][key]);
        }
        [old, new].map(|mut model| model["detector"]["learnt"].take())
    });
    assert_eq!(paper[0], paper[1]);
    assert_eq!(limits[0]["limits"]["rule"], limits[1]["channel_limits"]["rule"]);
    let count_records = |baseline: &Value| baseline[0]["records"].as_array().unwrap().len();
    assert_eq!(
        count_records(&baseline[0]["baselines"]),
        count_records(&baseline[1]["channel_baselines"]["baselines"])
    );
}

#[test]
fn ultrasonic_limit_that_was_tightened_for_the_old_statistic_clears_healthy_parts_and_finds_cracks() {
    use shm_pipeline::Verdict;
    use shm_pipeline::ultrasonic::Detector;
    use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};

    let mut file = parse_json(ULTRASONIC_V1[1]);
    let limit = serde_json::json!({"feature": "amplitude_drop", "scale": "calibrated", "value": 0.0055});
    file["model"]["detector"]["learnt"]["limits"]["rule"]["chosen"][0] = limit;
    file["model"]["detector"]["record_length"] = 1000.into();
    let detector = Detector::new().baseline(15).model(decode_ultrasonic(&file.to_string()).unwrap().model);
    let test = FatigueTest::new(Rig::PulseEcho).records(50);
    for (test, expected) in [(test.healthy(), Verdict::NoAlarm), (test, Verdict::Alarm)] {
        assert_eq!(detector.detect(&test.specimens(1, 5)[0].records).unwrap().summary.verdict, expected);
    }
}

#[test]
fn ultrasonic_limit_on_the_removed_gate_feature_migrates_to_the_residual() {
    use shm_pipeline::ultrasonic::{Feature, Scale};

    let json = ULTRASONIC_V1[1].replace("amplitude_drop", "symbolic_gate");
    let limit = decode_ultrasonic(&json).unwrap().model.limits()[0];
    assert_eq!((limit.feature, limit.scale, limit.value), (Feature::Residual, Scale::Calibrated, 1.0));
}

#[test]
fn version_1_models_deserialise_without_the_envelope() {
    use shm_pipeline::{strain, ultrasonic};

    let get_model = |json, pointer| parse_json(json).pointer(pointer).unwrap().clone();
    let default = serde_json::from_value(get_model(STRAIN_V1[0], "/model/baseline/default")).unwrap();
    assert_eq!(decode_strain(STRAIN_V1[0]).unwrap().baseline, strain::Baseline::Default(default));
    let paper = serde_json::from_value(get_model(STRAIN_V1[1], "/model/baseline/paper")).unwrap();
    assert_eq!(decode_strain(STRAIN_V1[1]).unwrap().baseline, strain::Baseline::Paper(paper));
    for json in ULTRASONIC_V1 {
        let model: ultrasonic::Model = serde_json::from_value(get_model(json, "/model/detector")).unwrap();
        assert_eq!(decode_ultrasonic(json).unwrap().model, model);
    }
}

#[test]
fn newer_foreign_and_truncated_files_are_rejected() {
    let newer = format!(r#"{{"format_version": {}}}"#, FORMAT_VERSION + 1);
    assert_matches!(decode_strain(&newer), Err(Error::NewerVersion { .. }));
    assert_matches!(decode_strain(ULTRASONIC_V1[1]), Err(Error::WorkflowMismatch { expected: "strain", .. }));
    assert_matches!(decode_strain(&STRAIN_V1[0][..900]), Err(Error::Damaged { .. }));
    assert_matches!(decode_strain(r#"{"format_version": 0}"#), Err(Error::Damaged { .. }));
}
