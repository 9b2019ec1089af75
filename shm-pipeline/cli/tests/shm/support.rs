use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;

/// A temporary working directory for `shm`. Command lines are split as a shell would.
pub struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn create_command(&self, command_line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shm"));
        command.current_dir(self.0.path()).args(shell_words::split(command_line).unwrap());
        command
    }

    /// Returns the standard output of a run that must succeed.
    pub fn run_text(&self, command_line: &str) -> String {
        String::from_utf8(self.create_command(command_line).assert().success().get_output().stdout.clone())
            .unwrap()
    }

    pub fn run_json(&self, command_line: &str) -> Value {
        serde_json::from_str(&self.run_text(&format!("{command_line} --json"))).unwrap()
    }

    /// Asserts that a run exits with status 2 and prints one error line that contains all of `expected_substrings`.
    #[track_caller]
    pub fn assert_refused(&self, command_line: &str, expected_substrings: &[&str]) {
        let output = self.create_command(command_line).assert().code(2).get_output().clone();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.stdout.is_empty() && message.lines().count() == 1, "{message}");
        assert!(
            expected_substrings.iter().all(|substring| message.contains(substring)),
            "{message} lacks one of {expected_substrings:?}"
        );
    }
}
