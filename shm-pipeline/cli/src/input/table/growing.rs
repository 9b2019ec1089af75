//! Reads a text table that a logger is still writing, and continues it from a line that an earlier run reached.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::blocks::BlockReader;
use super::layout::Dialect;
use super::{Body, Table};
use crate::input::inputs::{describe_path, is_regular_file};
use crate::input::{Format, Inputs};

/// The bytes at the end of a file that are searched for its last two lines.
const TAIL_SIZE: u64 = 1 << 18;

/// The start of a line in a file. State files store it under these keys.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    byte_offset: u64,
    line_index: u64,
}

impl Bookmark {
    /// Returns the start of the 1-based `line` of `path`, which must not precede this bookmark.
    pub fn advance_to_line(mut self, path: &Path, line: u64) -> Option<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, File::open(path).ok()?);
        reader.seek(SeekFrom::Start(self.byte_offset)).ok()?;
        while self.line_index + 1 < line {
            self.byte_offset += reader.skip_until(b'\n').ok().filter(|&count| count > 0)? as u64;
            self.line_index += 1;
        }
        Some(self)
    }
}

impl Inputs {
    /// As [`open_table`](Self::open_table), but text is read only as far as it has been written, and without a last
    /// line that is plainly incomplete. Also returns whether the text then ends without a line break.
    ///
    /// # Errors
    /// As [`open_table`](Self::open_table).
    pub fn open_growing_table(&self, path: &Path) -> Result<(Table<'_>, bool)> {
        if !self.is_plain_text(path) {
            return Ok((self.open_table(path)?, false));
        }
        let (mut file, mut tail, source) = (self.open_file(path)?, Vec::new(), describe_path(path));
        let mut size = file.metadata()?.len();
        file.seek(SeekFrom::Start(size.saturating_sub(TAIL_SIZE)))?;
        file.by_ref().take(size.min(TAIL_SIZE)).read_to_end(&mut tail)?;
        file.rewind()?;
        let mut lines = tail.rsplit(|byte| b"\r\n".contains(byte));
        let last_line = lines.next().unwrap_or_default();
        let previous_line = lines.find(|line| !line.is_empty());
        let is_cut =
            !last_line.is_empty() && previous_line.is_some_and(|line| is_incomplete(last_line, line));
        if is_cut {
            size -= last_line.len() as u64;
            self.warn(format!("{source}: the last line is incomplete, and is left for a later run"));
        }
        let blocks = BlockReader::new(Box::new(file.take(size)), false, self.options.encoding);
        Ok((
            Table::open_text(self, source, blocks, size, Dialect::default())?,
            !is_cut && !last_line.is_empty(),
        ))
    }

    /// Whether `path` is a text file whose lines can be found in its bytes: neither gzip nor UTF-16.
    fn is_plain_text(&self, path: &Path) -> bool {
        let mut signature = [0; 2];
        is_regular_file(path)
            && File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok()
            && !matches!(signature, [0x1f, 0x8b] | [0xff, 0xfe] | [0xfe, 0xff])
            && self.options.encoding.is_none_or(|encoding| encoding.is_ascii_compatible())
            && Format::detect(path).is_ok_and(|format| format == Format::Text)
    }
}

/// Whether `line` has fewer cells than the `previous` one, an open quote, or a number that ends within its integer part.
fn is_incomplete(line: &[u8], previous: &[u8]) -> bool {
    let [line, previous] = [line, previous].map(String::from_utf8_lossy);
    let delimiter = [';', '\t', '|', ','].into_iter().find(|&delimiter| previous.contains(delimiter));
    let [cells, previous_cells] = [&line, &previous].map(|line| match delimiter {
        Some(delimiter) => Vec::from_iter(line.split(delimiter).map(str::trim)),
        None => Vec::from_iter(line.split_whitespace()),
    });
    let is_cut_number = cells.last().zip(previous_cells.last()).is_some_and(|(cell, previous)| {
        // The zero of a fraction says nothing of its size.
        let get_min_length =
            |(integer, _): (&str, &str)| integer.len() + usize::from(integer.trim_prefix('-') == "0");
        !cell.contains(['.', ','])
            && (1..previous.split_once(['.', ',']).map_or(0, get_min_length)).contains(&cell.len())
    });
    cells.len() < previous_cells.len() || line.matches('"').count() % 2 == 1 || is_cut_number
}

impl Table<'_> {
    /// Returns this table, which is the file at `path`, from `bookmark` on. It is `None` unless the file is plain text.
    pub fn seek_to(mut self, path: &Path, bookmark: Bookmark) -> Option<Self> {
        let Body::Text { layout, head, blocks, size } = &mut self.body else { return None };
        let mut file = File::open(path).ok().filter(|_| self.inputs.is_plain_text(path))?;
        file.seek(SeekFrom::Start(bookmark.byte_offset)).ok()?;
        (layout.data_line_index, *size) = (bookmark.line_index, size.checked_sub(bookmark.byte_offset)?);
        *blocks = BlockReader::new(Box::new(file.take(*size)), false, self.inputs.options.encoding);
        blocks.read_block(head).ok()?;
        Some(self)
    }
}
