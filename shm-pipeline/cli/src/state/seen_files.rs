//! Recognises unchanged files without opening them, so that a run costs by its new input.

use std::collections::VecDeque;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use shm_pipeline::monitoring::MAX_FILE_COUNT;

use crate::input::{compare_natural, is_standard_input};

/// A regular file's path, size and modification time.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileStamp {
    path: String,
    pub size: u64,
    /// In seconds since 1970.
    modified: f64,
}

impl FileStamp {
    /// Returns `None` unless `path` is a regular file.
    pub fn read(path: &Path) -> Option<Self> {
        let metadata =
            path.metadata().ok().filter(|metadata| metadata.is_file() && !is_standard_input(path))?;
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        Some(Self { path: to_absolute_text(path), size: metadata.len(), modified })
    }
}

fn to_absolute_text(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

/// The files that a state has evaluated.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeenFiles {
    /// The latest last.
    stamps: VecDeque<FileStamp>,
    /// The last path in natural order, and the latest modification time, among the stamps that were dropped.
    horizon: Option<(String, f64)>,
}

impl SeenFiles {
    /// Whether `path` is as it was when it was evaluated, or was evaluated and has since been removed.
    pub fn contains(&self, path: &Path) -> bool {
        let stamp = FileStamp::read(path);
        let is_within_horizon = |path: &str, modified: f64| {
            self.horizon.as_ref().is_some_and(|(last_path, last_modified)| {
                modified <= *last_modified && compare_natural(path.as_ref(), last_path.as_ref()).is_le()
            })
        };
        match stamp {
            Some(stamp) => {
                let is_equal = |known: &FileStamp| known.modified == stamp.modified && *known == stamp;
                is_within_horizon(&stamp.path, stamp.modified) || self.stamps.iter().any(is_equal)
            }
            None if path.exists() || is_standard_input(path) => false,
            None => {
                let path = to_absolute_text(path);
                is_within_horizon(&path, 0.0) || self.stamps.iter().any(|known| known.path == path)
            }
        }
    }

    pub fn insert(&mut self, stamp: FileStamp) {
        self.stamps.retain(|known| known.path != stamp.path);
        self.stamps.push_back(stamp);
        if self.stamps.len() > MAX_FILE_COUNT
            && let Some(FileStamp { path, modified, .. }) = self.stamps.pop_front()
        {
            let horizon = self.horizon.get_or_insert((path.clone(), modified));
            horizon.1 = horizon.1.max(modified);
            if compare_natural(path.as_ref(), horizon.0.as_ref()).is_gt() {
                horizon.0 = path;
            }
        }
    }
}
