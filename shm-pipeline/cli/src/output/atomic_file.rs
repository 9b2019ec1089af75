//! Atomic file writes that never replace an input or a file of another kind.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;

use super::overwrite::check_same_kind;
use crate::input::{Inputs, is_standard_input};
use crate::parallel::map_parallel;

/// Writes `path` atomically with the output of `write_content`. Call it after all `inputs` have been read.
///
/// # Errors
/// When `path` is one of `inputs` or holds another kind of file, or `write_content` or the disk fails. An existing
/// file is then unchanged.
pub fn write_file(
    path: &Path,
    inputs: &Inputs,
    write_content: &dyn Fn(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let input_paths = if path.is_file() { inputs.paths() } else { Vec::new() };
    let is_replaced = map_parallel(input_paths.len(), &|index| is_same_file(path, &input_paths[index]));
    if let Some(index) = is_replaced.iter().position(|&is_replaced| is_replaced) {
        let input = input_paths[index].display();
        bail!("writing {} would replace the input {input}; choose another name", path.display());
    }
    let describe_failure = || format!("cannot write {}", path.display());
    let mut content = Vec::new();
    write_content(&mut content).with_context(describe_failure)?;
    check_same_kind(path, &content)?;
    let write = || {
        if path.exists() && !path.is_file() {
            // A device or pipe has no content to preserve, and must not be replaced by a regular file.
            return OpenOptions::new().write(true).open(path)?.write_all(&content);
        }
        // Replace a symbolic link's target, not the link. On Linux the temporary file has no name until it is
        // complete, so an interrupted run leaves none behind.
        let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        file.write_all(&content)?;
        file.commit()
    };
    write().with_context(describe_failure)
}

fn is_same_file(output: &Path, input: &Path) -> bool {
    let compare_handles = || match is_standard_input(input) {
        true => Ok(same_file::Handle::stdin()? == same_file::Handle::from_path(output)?),
        false => same_file::is_same_file(input, output),
    };
    (input.is_file() || is_standard_input(input)) && compare_handles().unwrap_or(false)
}
