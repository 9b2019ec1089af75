//! Crack lengths and the probability of detection.

use shm_pipeline::ultrasonic::simulate::Rig;

use super::{create_fixtures, simulate_specimens};

#[test]
fn lengths_are_estimated_and_exported_for_growth() {
    let specimens = simulate_specimens(Rig::ThroughTransmission, 5);
    let directory = create_fixtures(&specimens);
    let trained = directory.run_json("ultrasonic train all.csv --channel echo --baseline 8 --model m.json");
    assert!(trained["sizing"]["best"]["rmse"].as_f64().unwrap() < 0.1 && trained["length_unit"] == "mm");

    let line = "ultrasonic detect all.csv --model m.json --export-lengths lengths.csv";
    let result = directory.run_json(line);
    let last =
        result["specimens"].as_array().unwrap().iter().find(|specimen| specimen["name"] == "S1").unwrap();
    let estimate = last["records"][29]["crack_length"]["estimate"].as_f64().unwrap();
    assert!((estimate / specimens[0].labels[29].crack_length.unwrap() - 1.0).abs() < 0.15, "{estimate}");
    assert!(directory.run_text(line).contains("mm long (90% interval"));
    assert!(directory.read("lengths.csv").starts_with("defect,cycles,length [mm],shm_kind\n"));
    let forecast = directory.run_json("growth forecast lengths.csv --steps 2");
    assert_eq!(forecast["defects"].as_array().unwrap().len(), 5);

    directory.run_text("ultrasonic train S1 --channel echo --baseline 8 --model m.json");
    directory.assert_refused(line, &["--export-lengths", "crack_length"]);
}

#[test]
fn crack_beyond_the_trained_lengths_is_a_lower_bound_and_is_not_exported() {
    let mut specimens = simulate_specimens(Rig::ThroughTransmission, 3);
    let directory = create_fixtures(&specimens);
    directory.run_text("ultrasonic train all.csv --channel echo --baseline 8 --model m.json");
    specimens[0].records[29].iter_mut().for_each(|sample| *sample *= 0.3);
    directory.write("S1/29.csv", super::format_waveform(&specimens[0].records[29], 0.01));
    let line = "ultrasonic detect S1 --model m.json";
    assert_eq!(directory.run_json(line)["specimens"][0]["records"][29]["crack_length"]["saturated"], true);
    assert!(directory.run_text(line).contains("is at least"));
    directory.assert_refused(&format!("{line} --export-lengths l.csv"), &["S1", "beyond the lengths"]);
}

#[test]
fn evaluate_gives_a90_95_or_its_reason() {
    let evaluate = |count| {
        let directory = create_fixtures(&simulate_specimens(Rig::ThroughTransmission, count));
        directory.run_json("ultrasonic evaluate all.csv --channel echo --baseline 8")["methods"][0].take()
    };
    let pod = &evaluate(8)["pod"];
    assert!(
        pod["a50"].as_f64().unwrap() < pod["a90"].as_f64().unwrap()
            && pod["a90"].as_f64() < pod["a90_95"].as_f64()
    );
    let refused = evaluate(2);
    assert!(
        refused["pod"].is_null() && refused["pod_refusal"].as_str().unwrap().contains("needs 60 records")
    );
}
