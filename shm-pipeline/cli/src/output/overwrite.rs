//! The rules that keep an output from destroying a file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// The number of bytes from which a file's kind is determined.
const PREFIX_SIZE: usize = 4096;

/// The name of the last column of an exported table, which tells it from a measurement with the same columns.
pub const EXPORT_MARKER: &str = "shm_kind";

/// The start of every report, DXF export and PLY export, in every release.
const SIGNATURES: [&str; 3] = [
    "<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">\
     <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
     <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\"><title>",
    "0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1009\n0\nENDSEC\n0\nSECTION\n2\nENTITIES\n0\nPOLYLINE\n8\n0_",
    "ply\nformat ascii 1.0\ncomment shape 0 is ",
];

/// The kind of a file's content, as finely as is needed to tell an earlier output from a user's data.
#[derive(PartialEq)]
enum FileKind<'a> {
    /// The index of one of [`SIGNATURES`].
    Signed(usize),
    ShapeTable,
    LengthTable,
    Model,
    /// Any other versioned JSON file that shm writes.
    VersionedJson,
    /// The first line of any other file. Only the simulated data of `shm demo` is written as this kind.
    Other(&'a [u8]),
}

impl<'a> FileKind<'a> {
    fn identify(content: &'a [u8]) -> Self {
        /// Covers the keys before a model.
        const KEYS_SIZE: usize = 128;
        let content = content.trim_prefix("\u{feff}".as_bytes()).trim_ascii_start();
        let start = String::from_utf8_lossy(&content[..content.len().min(KEYS_SIZE)]).to_lowercase();
        if let Some(index) = SIGNATURES.iter().position(|signature| content.starts_with(signature.as_bytes()))
        {
            return Self::Signed(index);
        }
        if start.starts_with('{') && start.contains("\"format_version\"") {
            return if start.contains("\"model\"") { Self::Model } else { Self::VersionedJson };
        }
        let first_line = content.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
        if first_line.ends_with(EXPORT_MARKER.as_bytes()) {
            return if start.contains(",x,y,") { Self::ShapeTable } else { Self::LengthTable };
        }
        Self::Other(&first_line[..first_line.len().min(PREFIX_SIZE / 2)])
    }
}

/// Checks that `path` is not a file, is empty, or is of the same kind as the `content` that would replace it.
/// After a shell expands `--model data/*.csv`, the output's path is the first measurement.
pub(super) fn check_same_kind(path: &Path, content: &[u8]) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let mut existing = Vec::new();
    File::open(path)
        .and_then(|file| file.take(PREFIX_SIZE as u64).read_to_end(&mut existing))
        .with_context(|| format!("cannot check what {} holds", path.display()))?;
    ensure!(
        existing.is_empty() || FileKind::identify(&existing) == FileKind::identify(content),
        "{} exists and is another kind of file than this output, or lacks the mark of one that shm wrote; choose another name, or delete it first",
        path.display()
    );
    Ok(())
}

/// Checks that no two of `options`, each a flag with its path, refer to the same file.
///
/// # Errors
/// If two do. Devices such as `/dev/null` may be shared.
pub fn check_distinct_paths(options: &[(String, PathBuf)]) -> Result<()> {
    for (index, (flag, path)) in
        options.iter().enumerate().filter(|(_, (_, path))| path.is_file() || !path.exists())
    {
        let is_same = |other: &Path| {
            resolve_path(other) == resolve_path(path)
                || (other.is_file() && same_file::is_same_file(other, path).unwrap_or(false))
        };
        if let Some((other_flag, _)) = options[..index].iter().find(|(_, other)| is_same(other)) {
            bail!("--{other_flag} and --{flag} both name {}; give each a file of its own", path.display());
        }
    }
    Ok(())
}

/// Returns the canonical form of `path`, which need not exist if its directory does.
fn resolve_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve_directory = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
    absolute.canonicalize().ok().or_else(resolve_directory).unwrap_or(absolute)
}
