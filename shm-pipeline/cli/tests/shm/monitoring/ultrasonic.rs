use std::ops::Range;

use serde_json::{Value, json};
use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};

use super::{assert_warns, list_events};
use crate::support::TestDirectory;

fn simulate_records(seed: u64) -> Vec<Vec<f64>> {
    FatigueTest::new(Rig::PulseEcho).samples(400).records(40).specimens(1, seed).remove(0).records
}

fn format_samples(records: &[Vec<f64>]) -> String {
    "signal\n".to_owned()
        + &records.concat().iter().map(|sample| format!("{sample:.5}\n")).collect::<String>()
}

fn write_records(directory: &TestDirectory, name: &str, records: &[Vec<f64>], indices: Range<usize>) {
    for index in indices {
        directory.write(&format!("{name}/{index}.csv"), format_samples(&records[index..=index]));
    }
}

/// Removes and returns the records of the first specimen.
fn take_records(result: &mut Value) -> Vec<Value> {
    serde_json::from_value(result["specimens"][0]["records"].take()).unwrap()
}

#[test]
fn record_per_run_equals_one_run() {
    let (directory, records) = (TestDirectory::new(), simulate_records(1));
    write_records(&directory, "part", &records, 0..40);
    let mut whole = directory.run_json("ultrasonic detect part --baseline 10");
    let expected = take_records(&mut whole);
    for index in (0..40).chain([39, 3]) {
        let mut result =
            directory.run_json(&format!("ultrasonic detect part/{index}.csv --baseline 10 --state s"));
        let found = take_records(&mut result);
        if result["state"]["new_count"] == 0 {
            assert_warns(&result, "skipped 1 file");
            assert_eq!((&result["specimens"], found.len()), (&whole["specimens"], 0));
        } else if index >= 9 {
            assert_eq!(found, expected[if index == 9 { 0 } else { index }..=index]);
        }
    }
    assert_eq!(whole["verdict"], "alarm");
    assert_eq!(
        directory.run_json("state show s")["log"][0]["index"],
        whole["specimens"][0]["first_alarm"]["index"]
    );
    directory.run_text("ultrasonic detect part --baseline 10 --state s --report run.html");
    directory.run_text("state show s --report state.html");
    directory.run_text("state acknowledge s --note inspected");
    let text = directory.run_text("ultrasonic detect part --baseline 10 --state s --report idle.html");
    assert!(text.starts_with("CANNOT ASSESS: no usable record has arrived since"), "{text}");
}

#[test]
fn growing_recording_is_continued() {
    let (directory, text) = (TestDirectory::new(), format_samples(&simulate_records(1)));
    let mut found = Vec::new();
    for length in [text.len() / 100, text.len() / 3, text.len() / 2, text.len()] {
        directory.write("long.csv", &text[..length]);
        found.extend(take_records(
            &mut directory.run_json("ultrasonic detect long.csv --window 400 --baseline 10 --state s"),
        ));
    }
    assert_eq!(
        found,
        take_records(&mut directory.run_json("ultrasonic detect long.csv --window 400 --baseline 10"))
    );
}

#[test]
fn acknowledged_alarm_returns_only_if_the_change_persists() {
    let (directory, records) = (TestDirectory::new(), simulate_records(1));
    write_records(&directory, "healthy", &records, 0..10);
    directory.run_text("ultrasonic train healthy --model m.json");
    let mut next_name = 100..;
    let mut run = |index: usize| {
        directory.write(
            &format!("new/{}.csv", next_name.next().unwrap()),
            format_samples(&records[index..=index]),
        );
        directory.run_json("ultrasonic detect new --model m.json --state s")["verdict"].clone()
    };
    assert_eq!([10, 35, 36, 37].map(&mut run), ["no_alarm", "cannot_assess", "cannot_assess", "alarm"]);
    directory.run_text("state acknowledge s --note seen");
    assert_eq!([38, 11].map(&mut run), ["alarm", "alarm"]);
    directory.run_text("state acknowledge s --note 'transducer refitted'");
    assert_eq!(run(12), "no_alarm");
    assert_eq!(list_events(&directory), ["alarm", "acknowledgement", "alarm", "acknowledgement"]);

    write_records(&directory, "new", &records, 13..14);
    let command = "ultrasonic detect new --model m.json --state s";
    directory.assert_refused(command, &["new/13.csv", "older than the state", "--ignore-order"]);
    directory
        .assert_refused("ultrasonic detect new --baseline 10 --state s", &["with --model", "rebaseline"]);
    directory.assert_refused(&format!("{command} --run 2"), &["--run"]);
    directory.assert_refused("strain detect new/13.csv --baseline 10 --state s", &["`shm ultrasonic`"]);
    assert_eq!(directory.run_json(&format!("{command} --ignore-order"))["state"]["new_count"], 1);
}

#[test]
fn specimen_that_is_absent_from_a_run_keeps_its_alarm() {
    let directory = TestDirectory::new();
    let write_index = |rows: &[(&str, Range<usize>)]| {
        let format_rows = |(name, indices): &(&str, Range<usize>)| {
            indices
                .clone()
                .map(|index| format!("{name}/{index}.csv,{name},{}\n", 1000 * index))
                .collect::<String>()
        };
        directory.write(
            "index.csv",
            "file,specimen,cycles\n".to_owned() + &rows.iter().map(format_rows).collect::<String>(),
        );
    };
    write_records(&directory, "a", &simulate_records(1), 0..40);
    write_records(&directory, "b", &simulate_records(2), 0..14);
    let command = "ultrasonic detect index.csv --baseline 10 --state s";
    write_index(&[("a", 0..40), ("b", 0..11)]);
    let first_alarm = directory.run_json(command)["specimens"][0]["first_alarm"].clone();
    write_index(&[("b", 0..11), ("b", 12..14)]);
    std::fs::remove_file(directory.path("b/0.csv")).unwrap();
    let result = directory.run_json(command);
    assert_eq!([&result["verdict"], &result["specimens"][0]["verdict"]], ["alarm", "no_alarm"]);
    assert_eq!(
        [&result["specimens"][1]["first_alarm"], &result["state"]["new_count"]],
        [&first_alarm, &json!(2)]
    );
    write_index(&[("b", 0..14)]);
    directory.assert_refused(command, &["b/11.csv", "older"]);
}

#[test]
fn compressed_files_are_still_seen() {
    use std::io::Write;

    let (directory, command) = (TestDirectory::new(), "ultrasonic detect part --baseline 10 --state s");
    write_records(&directory, "part", &simulate_records(1), 0..12);
    assert_eq!(directory.run_json(command)["state"]["new_count"], 12);
    for name in ["part/3.csv", "part/11.csv"] {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(directory.read(name).as_bytes()).unwrap();
        directory.write(&format!("{name}.gz"), encoder.finish().unwrap());
        std::fs::remove_file(directory.path(name)).unwrap();
    }
    assert_eq!(directory.run_json(command)["state"]["new_count"], 0);
}
