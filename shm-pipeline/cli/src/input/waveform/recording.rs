//! An open channel, streamed in chunks.

use anyhow::{Context, Result, ensure};

use super::axis::Axis;
use crate::input::array::{Chunks, concatenate};

/// An open waveform file. Missing samples are NaN.
pub struct Recording<'a> {
    /// The channel's name, if the file has one.
    pub channel: Option<String>,
    /// The unit of the samples, if the file has one.
    pub unit: Option<String>,
    /// The sampling grid, if the file gives it.
    pub axis: Option<Axis>,
    /// The length of each record, if the file is a matrix with a record per row.
    pub record_len: Option<usize>,
    source: String,
    chunks: Chunks<'a>,
}

impl<'a> Recording<'a> {
    /// Creates a recording without metadata, and adds `source` to the errors of `chunks`.
    pub(super) fn new(source: String, chunks: Chunks<'a>) -> Self {
        let context = source.clone();
        Self::from_located_chunks(
            source,
            Box::new(chunks.map(move |chunk| chunk.with_context(|| context.clone()))),
        )
    }

    /// As [`new`](Self::new), for `chunks` whose errors already name the file.
    pub(super) fn from_located_chunks(source: String, chunks: Chunks<'a>) -> Self {
        Self { channel: None, unit: None, axis: None, record_len: None, source, chunks }
    }

    /// Returns the next chunk of samples, or `None` at the end.
    ///
    /// # Errors
    /// If the file is corrupt.
    pub fn next_samples(&mut self) -> Result<Option<Vec<f64>>> {
        self.chunks.next().transpose()
    }

    /// Reads every record of the file: one, or the rows of a matrix.
    ///
    /// # Errors
    /// If the file is corrupt or holds no samples.
    pub fn into_records(self) -> Result<Vec<Vec<f64>>> {
        let samples = concatenate(self.chunks)?;
        ensure!(!samples.is_empty(), "{} holds no samples", self.source);
        Ok(match self.record_len {
            Some(length) => samples.chunks(length).map(<[f64]>::to_vec).collect(),
            None => vec![samples],
        })
    }
}
