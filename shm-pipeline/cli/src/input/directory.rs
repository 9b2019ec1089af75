//! Directory listings and relative paths.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Extensions of files that accompany data and are not data.
const DOCUMENT_EXTENSIONS: [&str; 11] =
    ["db", "docx", "html", "ini", "json", "log", "md", "pdf", "state", "svg", "tdms_index"];

/// Compares paths in natural order: `2.csv` before `10.csv`.
pub fn compare_natural(a: &Path, b: &Path) -> Ordering {
    natord::compare_ignore_case(&a.to_string_lossy(), &b.to_string_lossy()).then_with(|| a.cmp(b))
}

/// Whether the two paths differ only in their numbers, as `day-9.csv` and `day-10.csv` do.
pub fn is_same_series(a: &Path, b: &Path) -> bool {
    let [a, b] =
        [a, b].map(|path| path.to_string_lossy().replace(|character: char| character.is_ascii_digit(), ""));
    a == b
}

/// As [`list_data_files`], without the files at `excluded`.
///
/// # Errors
/// As [`list_data_files`].
pub fn list_data_files_except(directory: &Path, excluded: &[&Path]) -> Result<Vec<PathBuf>> {
    let is_same = |file: &Path, other: &Path| {
        file.file_name() == other.file_name() && same_file::is_same_file(file, other).unwrap_or(false)
    };
    let mut files = list_data_files(directory)?;
    files.retain(|file| !excluded.iter().any(|other| is_same(file, other)));
    ensure!(!files.is_empty(), "{} holds no data files", directory.display());
    Ok(files)
}

/// Lists the data files of `directory` in natural order, excluding hidden files, lock files and documents.
///
/// # Errors
/// If `directory` cannot be listed or contains no data file.
pub fn list_data_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = std::fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .with_context(|| format!("cannot list {}", directory.display()))?;
    files.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_document =
            name.rsplit_once('.').is_some_and(|(_, extension)| DOCUMENT_EXTENSIONS.contains(&extension));
        !(path.is_dir() || is_document || [".", "~$", "readme"].iter().any(|prefix| name.starts_with(prefix)))
    });
    ensure!(!files.is_empty(), "{} holds no data files", directory.display());
    files.sort_by(|a, b| compare_natural(a, b));
    Ok(files)
}

/// Resolves the path in `cell` relative to the file `index`, accepting either kind of slash.
pub fn resolve_relative_path(index: &Path, cell: &str) -> PathBuf {
    index.parent().unwrap_or(Path::new("")).join(cell.replace('\\', "/"))
}
