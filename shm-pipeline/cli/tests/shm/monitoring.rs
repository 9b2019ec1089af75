//! Several files as one log, and `--state`.

mod state_file;
mod strain;
mod ultrasonic;

use serde_json::Value;

use crate::support::TestDirectory;

/// Returns the event of each entry in the log of the state `s`.
fn list_events(directory: &TestDirectory) -> Vec<String> {
    let state = directory.run_json("state show s");
    state["log"].as_array().unwrap().iter().map(|entry| entry["event"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_warns(result: &Value, expected: &str) {
    assert!(result["warnings"].to_string().contains(expected), "{}", result["warnings"]);
}
