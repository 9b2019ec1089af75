//! Several channels and sheets, temperatures and positions.

use serde_json::{Value, json};
use shm_pipeline::ultrasonic::simulate::{CRACK_ECHO_AT, FatigueTest, Rig};

use super::{SAMPLES, get_scores};
use crate::support::TestDirectory;

/// Writes 30 records in `ring/` and in `long.csv`: a healthy channel, a cracking one, and one that dies at record 20.
fn create_ring() -> TestDirectory {
    let simulate =
        |test: FatigueTest, seed| test.samples(SAMPLES).records(30).specimens(1, seed).remove(0).records;
    let test = FatigueTest::new(Rig::PulseEcho);
    let (north, east, west) = (simulate(test.healthy(), 1), simulate(test, 2), simulate(test.healthy(), 3));
    let (directory, header) = (TestDirectory::new(), "time [us],North [V],East [V],West [V]\n");
    let mut long = header.to_owned();
    for index in 0..30 {
        let format_row = |sample: usize| {
            let west = if index < 20 { west[index][sample] } else { 0.0 };
            format!("{sample},{:.4},{:.4},{west:.4}\n", north[index][sample], east[index][sample])
        };
        let rows: String = (0..SAMPLES).map(format_row).collect();
        directory.write(&format!("ring/{index}.csv"), format!("{header}{rows}"));
        long += &rows;
    }
    directory.write("long.csv", long);
    directory
}

#[test]
fn channels_share_one_verdict_and_a_dead_one_is_named() {
    let directory = create_ring();
    let result = directory.run_json("ultrasonic detect ring --channel all --baseline 10 --velocity 5000");
    let specimen = &result["specimens"][0];
    assert_eq!((&result["verdict"], &specimen["first_alarm"]["channel"]), (&json!("alarm"), &json!("East")));
    assert_eq!(
        (&specimen["channels"], &specimen["dead_channels"]),
        (&json!(["North", "East", "West"]), &json!(["West"]))
    );
    assert!(result["warnings"].to_string().contains("channel \\\"West\\\" has no usable signal"));

    // The echo arrives after 188 us, and sound travels 2.5 mm out and back in each.
    let indication = &specimen["indications"][0];
    let [from, to] = [0, 1].map(|end| indication["position"][end].as_f64().unwrap());
    assert!((from..to).contains(&(CRACK_ECHO_AT * SAMPLES as f64 * 0.0025)), "{indication}");
    assert_eq!((&indication["channels"], &specimen["position_unit"]), (&json!(["East"]), &json!("m")));
    assert!(
        directory
            .run_text("ultrasonic detect ring --channel all --baseline 10")
            .contains("Indications in ring")
    );

    let windows =
        directory.run_json("ultrasonic detect long.csv --window 400 --channel north,east,west --baseline 10");
    assert_eq!(get_scores(&windows), get_scores(&result));
    assert_eq!(
        directory.run_json("ultrasonic detect ring --channel North,West --baseline 10")["verdict"],
        "cannot_assess"
    );
}

#[test]
fn model_remembers_its_channels_and_channel_narrows_it() {
    let directory = create_ring();
    directory.run_text("ultrasonic train ring --channel all --baseline 10 --model m.json");
    let detect =
        |options: &str| directory.run_json(&format!("ultrasonic detect ring --model m.json {options}"));
    assert_eq!(detect("")["verdict"], "alarm");
    assert_eq!(detect("--channel all"), detect(""));
    assert_eq!(detect("--channel north")["verdict"], "no_alarm");

    directory.run_text("ultrasonic train ring --channel east --baseline 10 --model m.json");
    assert_eq!(detect("")["verdict"], "alarm");
    for (options, expected) in [
        ("--channel North,north", "selected twice"),
        ("--channel North,South", "no column \"South\""),
        ("--channel all --method paper", "1 for the paper's method"),
        ("--channel North --velocity -1", "--velocity is -1"),
    ] {
        directory.assert_refused(&format!("ultrasonic detect ring --baseline 10 {options}"), &[expected]);
    }
}

#[test]
fn sheets_are_matched_by_name() {
    let directory = TestDirectory::new();
    directory.write("a.xlsx", include_bytes!("../../fixtures/sheets/ascending.xlsx"));
    directory.write("d.xlsx", include_bytes!("../../fixtures/sheets/descending.xlsx"));
    directory.write("index.csv", format!("file\n{}{}", "a.xlsx\n".repeat(8), "d.xlsx\n".repeat(3)));
    for (sheets, expected) in [
        ("2", json!(["40 kHz!"])),
        ("all", json!(["20 kHz!", "40 kHz!"])),
        ("'40 khz,1'", json!(["40 kHz!", "20 kHz!"])),
    ] {
        let result =
            directory.run_json(&format!("ultrasonic detect index.csv --sheet {sheets} --baseline 8"));
        assert_eq!(
            (&result["verdict"], &result["specimens"][0]["channels"]),
            (&json!("no_alarm"), &expected)
        );
    }
    directory.run_text("ultrasonic train index.csv --sheet all --channel echo --model m.json");
    assert_eq!(directory.run_json("ultrasonic detect d.xlsx --model m.json")["verdict"], "no_alarm");
}

#[test]
fn temperature_column_widens_the_limit_in_any_unit() {
    let directory = create_ring();
    let detect = |unit: &str, baseline: f64, later: f64| -> Value {
        let rows =
            (0..14).map(|index| format!("ring/{index}.csv,{}\n", if index < 10 { baseline } else { later }));
        directory.write("index.csv", format!("file,Temperature [{unit}]\n{}", rows.collect::<String>()));
        directory.run_json("ultrasonic detect index.csv --channel North --baseline 10")["verdict"].take()
    };
    assert_eq!(detect("degC", 20.0, 90.0), "cannot_assess");
    assert_eq!(detect("degF", 20.0, 90.0), "no_alarm");
}
