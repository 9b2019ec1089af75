use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use super::list_events;
use super::strain::{Logger, RUN, strip_run_details};
use crate::support::TestDirectory;

fn spawn_run(directory: &TestDirectory, arguments: &str) -> Child {
    Command::new(env!("CARGO_BIN_EXE_shm"))
        .current_dir(directory.path(""))
        .args(RUN.split(' ').chain(arguments.split(' ')))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn runs_that_are_killed_lose_nothing() {
    let logger = Logger::new(2500..4000, true);
    let start = Instant::now();
    logger.run_rows(1000..1040);
    // The delays cover a whole run on this machine. The result must not depend on them.
    let (duration, mut row_count) = (start.elapsed(), 40);
    for (index, first_row) in (1040..4000).step_by(40).enumerate() {
        logger.write_rows(&format!("log/{first_row}.csv"), first_row..first_row + 40);
        let mut child = spawn_run(&logger.directory, "log");
        std::thread::sleep(duration.mul_f64(2.0 * (index as f64 * 0.618_034).fract()));
        child.kill().unwrap();
        child.wait().unwrap();
        let found = logger.directory.run_json("state show s")["input_count"].as_u64().unwrap() as usize;
        assert!([row_count, first_row + 40 - 1000].contains(&found), "{found} rows after {row_count}");
        row_count = found;
    }
    let result = logger.directory.run_json(&format!("{RUN} log"));
    assert_eq!(strip_run_details(result), logger.run_whole(1000..4000, "--model m.json"));
    assert_eq!(list_events(&logger.directory), ["alarm"]);
}

#[test]
fn stream_locks_the_state_and_saves_an_alarm_before_printing_it() {
    let logger = Logger::new(1300..4000, true);
    let directory = &logger.directory;
    let mut child = spawn_run(directory, "- --json");
    child.stdin.as_mut().unwrap().write_all(logger.format_rows(1000..1600).as_bytes()).unwrap();
    let event = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(event.contains("alarm"), "{event}");
    directory.assert_refused(&format!("{RUN} healthy.csv"), &["s is locked"]);
    directory.assert_refused("state acknowledge s --note seen", &["s is locked"]);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(list_events(directory), ["alarm"]);
    assert_eq!(
        strip_run_details(logger.run_rows(1000..1700)),
        logger.run_whole(1000..1700, "--model m.json")
    );
}

#[test]
fn other_files_are_not_taken_for_a_state() {
    let logger = Logger::new(0..0, true);
    let directory = &logger.directory;
    logger.run_rows(1000..1200);
    let state = directory.read("s");
    for (content, expected) in [
        (state[..state.len() / 2].to_owned(), "damaged"),
        (state.replacen("\"format_version\":1", "\"format_version\":2", 1), "newer than this shm"),
        (directory.read("m.json"), "is a model"),
        (directory.read("healthy.csv"), "not a state"),
    ] {
        directory.write("s", &content);
        for command in [&format!("{RUN} log"), "state show s", "state acknowledge s --note seen"] {
            directory.assert_refused(command, &[expected]);
        }
        assert!(directory.read("s") == content);
    }
    directory.write("s", &state);
    directory.assert_refused("strain train healthy.csv --model s", &["another kind"]);
    directory.assert_refused("state acknowledge s --note ' '", &["--note is empty"]);
    directory.assert_refused("state acknowledge missing --note seen", &["missing does not exist"]);
}

/// Each sample holds an acknowledged and a raised alarm. Its input file repeats what it has seen, and continues it.
#[test]
fn states_of_format_version_1_resume() {
    for (workflow, options) in [("strain", "--baseline 300"), ("ultrasonic", "--baseline 8 --window 200")] {
        let directory = TestDirectory::new();
        let read_sample = |name: &str| {
            std::fs::read(format!("{}/tests/fixtures/states/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
        };
        let sample = read_sample(&format!("{workflow}-v1.state"));
        directory.write("s", &sample);
        directory.write(&format!("{workflow}.csv"), read_sample(&format!("{workflow}.csv")));
        let events = list_events(&directory);
        assert_eq!(events[..3], ["alarm", "acknowledgement", "alarm"]);

        let result = directory.run_json(&format!("{workflow} detect {workflow}.csv {options} --state s"));
        assert_eq!(result["verdict"], "alarm");
        assert_eq!(result["state"]["new_count"], if workflow == "strain" { 100 } else { 2 });
        assert_eq!(list_events(&directory), events);
        let [stored, saved] = [&sample, directory.read("s").as_bytes()]
            .map(|json| serde_json::from_slice::<Value>(json).unwrap());
        // This key is optional, and the sample shows that a state without it opens.
        let mut saved_keys = list_key_paths(&saved);
        saved_keys.retain(|path| !path.starts_with("log.monitor.gauges.residuals.predictions"));
        assert_eq!(saved_keys, list_key_paths(&stored), "a change of keys needs a new format version");
    }
}

fn list_key_paths(value: &Value) -> std::collections::BTreeSet<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(list_key_paths).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, field)| {
                list_key_paths(field)
                    .into_iter()
                    .map(move |path| format!("{key}.{path}"))
                    .chain([key.clone()])
            })
            .collect(),
        _ => Default::default(),
    }
}
