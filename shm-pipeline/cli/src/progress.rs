//! Progress bars on standard error, shown only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::sanitise::replace_control_characters;

/// A smaller file is read too quickly to need a progress bar.
const MIN_FILE_BYTES: u64 = 100 << 20;

/// Starts a bar of `step_count` steps. Any thread may call `inc`; dropping the bar clears it.
pub fn start_progress(task: &str, step_count: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%");
    ProgressBar::new(step_count)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(replace_control_characters(task))
        .with_finish(ProgressFinish::AndClear)
}

/// Starts a bar over the `byte_count` bytes of the file `source`. It is hidden for a small file.
pub fn start_file_progress(source: &str, byte_count: u64) -> ProgressBar {
    if byte_count >= MIN_FILE_BYTES {
        start_progress(&format!("reading {source}"), byte_count)
    } else {
        ProgressBar::hidden()
    }
}
