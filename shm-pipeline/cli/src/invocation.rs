//! The current command line, for the demo's transcript and a report's provenance.

use std::sync::{Mutex, PoisonError};

/// Overrides the process's arguments while the demo runs a subcommand.
static ARGUMENT_OVERRIDE: Mutex<Option<Vec<String>>> = Mutex::new(None);

/// Calls `action` as if `arguments` had followed `shm` on the command line.
pub fn run_with_arguments<T>(arguments: &[String], action: impl FnOnce() -> T) -> T {
    let set_override = |value| *ARGUMENT_OVERRIDE.lock().unwrap_or_else(PoisonError::into_inner) = value;
    set_override(Some(arguments.to_vec()));
    let result = action();
    set_override(None);
    result
}

/// Returns the command line, quoted for a shell.
pub fn format_command_line() -> String {
    format!("shm {}", shell_words::join(get_arguments()))
}

/// Returns the command line with a fixed `--report` path, so that a report does not depend on its file name.
pub fn format_report_command_line() -> String {
    let mut arguments = get_arguments();
    if let Some(index) = arguments.iter().position(|argument| argument == "--report") {
        arguments.drain(index..arguments.len().min(index + 2));
    }
    arguments.retain(|argument| !argument.starts_with("--report="));
    format!("shm {} --report report.html", shell_words::join(arguments))
}

fn get_arguments() -> Vec<String> {
    let arguments = ARGUMENT_OVERRIDE.lock().unwrap_or_else(PoisonError::into_inner).clone();
    arguments.unwrap_or_else(|| {
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect()
    })
}
