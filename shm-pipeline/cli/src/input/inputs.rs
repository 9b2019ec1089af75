//! The record of the files that a run reads, with their hashes and the readers' warnings.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use rayon::slice::ParallelSliceMut;
use sha2::{Digest, Sha256};

use super::array::{self, Variable};
use super::format::ArrayFormat;
use super::source::{ByteSource, decompress_stream};
use super::{ReadOptions, lock};

/// Further warnings are only counted, since a directory can raise the same warning for every file.
const MAX_WARNING_COUNT: usize = 20;

/// Whether `path` is `-`.
pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// The files that one run reads. Share it between threads by reference.
#[derive(Debug, Default)]
pub struct Inputs {
    pub(super) options: ReadOptions,
    paths: Mutex<Vec<PathBuf>>,
    warnings: Mutex<Vec<String>>,
    pipe_digest: Arc<Mutex<Sha256>>,
}

impl Inputs {
    /// Creates an empty record for a run with these `options`.
    pub fn new(options: ReadOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Returns the readers' warnings, in an order that does not depend on threads.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = lock(&self.warnings).clone();
        warnings.sort_by(|a, b| natord::compare(a, b));
        warnings.dedup();
        if warnings.len() > MAX_WARNING_COUNT {
            let omitted_count = warnings.split_off(MAX_WARNING_COUNT).len();
            warnings.push(format!("and {omitted_count} more warnings about the input files"));
        }
        warnings
    }

    /// Every path read so far, in natural order.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = lock(&self.paths).clone();
        paths.par_sort_by(|a, b| super::directory::compare_natural(a, b));
        paths.dedup();
        paths
    }

    /// The SHA-256 of an input, in hexadecimal.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn compute_hash(&self, path: &Path) -> Result<String> {
        let digest = if is_regular_file(path) {
            let digest = Arc::default();
            io::copy(
                &mut HashingReader { reader: File::open(path)?, digest: Arc::clone(&digest) },
                &mut io::sink(),
            )?;
            digest
        } else {
            Arc::clone(&self.pipe_digest)
        };
        let bytes = lock(&digest).clone().finalize();
        Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Opens a file, and records it among the run's inputs.
    ///
    /// # Errors
    /// If `path` is missing, unreadable or a directory.
    pub fn open_file(&self, path: &Path) -> Result<File> {
        ensure!(!path.is_dir(), "{} is a directory, expected a file", path.display());
        let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        lock(&self.paths).push(path.to_owned());
        Ok(file)
    }

    /// Opens a file, a pipe or standard input, and decompresses gzip. Input that cannot be read twice is hashed while it is read.
    pub(super) fn open_stream(&self, path: &Path) -> Result<Box<dyn Read + Send>> {
        let digest = Arc::clone(&self.pipe_digest);
        let reader: Box<dyn Read + Send> = if is_standard_input(path) {
            lock(&self.paths).push(path.to_owned());
            Box::new(HashingReader { reader: io::stdin(), digest })
        } else if is_regular_file(path) {
            Box::new(self.open_file(path)?)
        } else {
            Box::new(HashingReader { reader: self.open_file(path)?, digest })
        };
        decompress_stream(reader).with_context(|| describe_path(path))
    }

    /// Opens a binary file for random access.
    pub(super) fn open_binary(&self, path: &Path) -> Result<ByteSource> {
        ByteSource::new(self.open_file(path)?).with_context(|| describe_path(path))
    }

    /// Lists the variables of a file of arrays.
    pub(super) fn read_variables(&self, path: &Path, format: ArrayFormat) -> Result<Vec<Variable>> {
        array::read_variables(self.open_binary(path)?, format).with_context(|| describe_path(path))
    }

    pub(super) fn warn(&self, warning: String) {
        lock(&self.warnings).push(warning);
    }
}

/// Whether `path` is a file on disk, as opposed to a pipe whose lines arrive over time.
pub(super) fn is_regular_file(path: &Path) -> bool {
    !is_standard_input(path) && path.is_file()
}

/// Returns the name of an input for messages.
pub(super) fn describe_path(path: &Path) -> String {
    if is_standard_input(path) { "standard input".to_owned() } else { path.display().to_string() }
}

struct HashingReader<R> {
    reader: R,
    digest: Arc<Mutex<Sha256>>,
}

impl<R: Read> Read for HashingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        lock(&self.digest).update(&buffer[..count]);
        Ok(count)
    }
}
