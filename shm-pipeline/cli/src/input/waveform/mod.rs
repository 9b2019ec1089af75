//! One channel of a waveform file, in any format.

mod axis;
mod from_arrays;
mod from_table;
mod recording;

use std::path::Path;

use anyhow::{Context, Result};

use super::array::SampleType;
use super::format::{ArrayFormat, get_extension};
use super::inputs::describe_path;
use super::{Format, Inputs};
pub use axis::Axis;
pub use recording::Recording;

impl Inputs {
    /// Opens one channel of a table, a file of arrays, raw samples or standard input.
    ///
    /// # Errors
    /// If the file cannot be read, or `channel` does not identify exactly one channel.
    pub fn open_recording(&self, path: &Path, channel: Option<&str>) -> Result<Recording<'_>> {
        let source = describe_path(path);
        match Format::detect(path)? {
            Format::Text if let Some(sample_type) = self.get_raw_type(path) => {
                Ok(Recording::new(source, sample_type.stream(self.open_stream(path)?)))
            }
            Format::Text | Format::Workbook => self.open_table(path)?.into_recording(channel),
            Format::Arrays(format) => {
                let variables = self.read_variables(path, format)?;
                let has_names = !matches!(format, ArrayFormat::Npy | ArrayFormat::Wav);
                from_arrays::open_recording(source.clone(), &variables, channel, has_names).context(source)
            }
            format => Err(format.create_mismatch_error(path, "a waveform")),
        }
    }

    /// Lists every channel of `path` except its axis, by the names that [`open_recording`](Self::open_recording) accepts.
    /// The list is empty if the file holds one unnamed signal: raw samples, an .npy file or a text matrix.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn list_channels(&self, path: &Path) -> Result<Vec<String>> {
        Ok(match Format::detect(path)? {
            Format::Text if self.get_raw_type(path).is_some() => Vec::new(),
            Format::Text | Format::Workbook => self.open_table(path)?.list_channels(),
            Format::Arrays(format) => {
                let variables = self.read_variables(path, format)?;
                let paths = from_arrays::list_signals(&variables).map(|variable| variable.path.clone());
                paths.filter(|path| !path.is_empty()).collect()
            }
            format => return Err(format.create_mismatch_error(path, "a waveform")),
        })
    }

    /// Whether `path` is a text table or a workbook, and so could be an index.
    ///
    /// # Errors
    /// For a known but unsupported format.
    pub fn is_table(&self, path: &Path) -> Result<bool> {
        Ok(Format::detect(path)?.is_table() && self.get_raw_type(path).is_none())
    }

    /// Returns the sample type from `--raw`, or from an extension such as `.i16`. A table's extension overrides both.
    fn get_raw_type(&self, path: &Path) -> Option<SampleType> {
        match get_extension(path).as_str() {
            "csv" | "tsv" | "txt" | "xls" | "xlsx" => None,
            extension => self.options.raw.or_else(|| extension.parse().ok()),
        }
    }
}
