//! The fast path for a regular block: indexes all delimiters with SIMD, then parses column by column.
//!
//! Any irregular block falls back to the row parser, which also reports the errors.

use fearless_simd::{Level, dispatch};

use super::batch::Batch;
use super::delimiter_index::DelimiterIndex;
use super::line_class::LineClass;
use super::schema::{FieldAction, Schema};
use super::simd_decimal::{CHUNK_SIZE, CellChunk, DecimalParser, TrimmedCells};
use crate::input::text::notation::{MinuteCache, Notation};
use crate::input::text::number;

/// Parses `text` into one row per line, or returns `None` if it needs the row parser.
pub(super) fn parse_block(
    schema: &Schema,
    text: &str,
    index: &mut DelimiterIndex,
    level: Level,
) -> Option<Batch> {
    dispatch!(level, simd => index.rebuild(simd, text.as_bytes(), schema.layout.delimiter))?;
    if index.column_count < schema.layout.min_field_count {
        return None;
    }
    IndexedBlock { schema, text, index }.parse(level)
}

struct IndexedBlock<'a> {
    schema: &'a Schema,
    text: &'a str,
    index: &'a DelimiterIndex,
}

impl IndexedBlock<'_> {
    fn parse(&self, level: Level) -> Option<Batch> {
        let DelimiterIndex { row_count, column_count, has_quotes, has_padding, .. } = *self.index;
        let mut batch = self.schema.selection.create_batch();
        batch.reserve_rows(row_count);
        let mut columns = Vec::from_fn(column_count, |position| {
            let action = self.schema.get_action(position);
            let mark = match action {
                FieldAction::Parse { notation, .. } => notation.get_safe_decimal_mark(),
                _ => None,
            };
            // 0xff does not occur in UTF-8, so without a mark only integers are accepted.
            (action, DecimalParser::new(mark.unwrap_or(0xff)), MinuteCache::default())
        });
        let (mut values, mut trimmed) = ([0.0; CHUNK_SIZE], TrimmedCells::EMPTY);
        for first_row in (0..row_count).step_by(CHUNK_SIZE) {
            let count = CHUNK_SIZE.min(row_count - first_row);
            let mut starts_with_numbers = false;
            for (position, (action, parser, cache)) in columns.iter_mut().enumerate() {
                let cells = self.get_chunk(first_row, count, position);
                match *action {
                    FieldAction::Parse { slot, notation: notation @ Notation::Number { .. } } => {
                        let needs_trimming = has_padding || cells.needs_trimming();
                        let mantissas = if needs_trimming { trimmed.trim(cells) } else { cells };
                        if parser.parse_chunk(level, mantissas, &mut values) {
                            self.parse_rejected_cells(cells, notation, cache, &mut values)?;
                        } else {
                            starts_with_numbers |= position == 0;
                        }
                        batch.numbers[slot].extend_from_slice(&values[..count]);
                    }
                    FieldAction::Skip if !has_quotes => {}
                    action => self.apply_action(cells, action, first_row, cache, &mut batch)?,
                }
            }
            if !starts_with_numbers && !self.are_data_rows(first_row, count) {
                return None;
            }
        }
        batch.lines.extend(0..row_count as u64);
        batch.pad_columns();
        Some(batch)
    }

    fn get_chunk(&self, first_row: usize, count: usize, position: usize) -> CellChunk<'_> {
        let DelimiterIndex { offsets, column_count, has_crlf, .. } = &self.index;
        CellChunk {
            text: self.text.as_bytes(),
            offsets: &offsets[first_row * column_count + position..],
            count,
            stride: *column_count as u32,
            terminator_length: 1 + u32::from(*has_crlf && position + 1 == *column_count),
            scales: None,
        }
    }

    /// Whether `count` lines from `first_row` are all data. A line that repeats the previous label is data.
    fn are_data_rows(&self, first_row: usize, count: usize) -> bool {
        let DelimiterIndex { offsets, column_count, has_crlf, .. } = &self.index;
        let bytes = self.text.as_bytes();
        let mut previous: &[u8] = &[];
        (first_row..).zip(self.get_chunk(first_row, count, 0).spans()).all(|(row, (start, end))| {
            let line_end = offsets[(row + 1) * column_count] as usize - 1 - usize::from(*has_crlf);
            let is_label = |cell: &[u8]| cell.last().is_some_and(u8::is_ascii_alphanumeric);
            bytes[start].is_ascii_digit()
                || (std::mem::replace(&mut previous, &bytes[start..end]) == previous && is_label(previous))
                || self.schema.classify_line(&self.text[start..line_end]) == LineClass::Data
        })
    }

    /// Parses the cells that the SIMD parser left as NaN.
    fn parse_rejected_cells(
        &self,
        cells: CellChunk,
        notation: Notation,
        cache: &mut MinuteCache,
        values: &mut [f64],
    ) -> Option<()> {
        let has_decimal_point = notation.get_safe_decimal_mark() == Some(b'.');
        for ((start, end), value) in cells.spans().zip(values).filter(|(_, value)| value.is_nan()) {
            let cell = &self.text[start..end];
            let plain_value = has_decimal_point.then(|| number::parse_plain(cell)).flatten();
            *value = plain_value.or_else(|| notation.parse_cell(unquote(cell)?, cache).ok())?;
        }
        Some(())
    }

    fn apply_action(
        &self,
        cells: CellChunk,
        action: FieldAction,
        first_row: usize,
        cache: &mut MinuteCache,
        batch: &mut Batch,
    ) -> Option<()> {
        let mut previous = None;
        for (row, (start, end)) in (first_row..).zip(cells.spans()) {
            let is_repeat = previous.replace(&cells.text[start..end]) == previous;
            match action {
                FieldAction::CopyText { slot } if is_repeat => batch.texts[slot].repeat_last(),
                _ => action.apply(unquote(&self.text[start..end])?, row, cache, batch).ok()?,
            }
        }
        Some(())
    }
}

/// Trims and unquotes `cell`. Returns `None` if its quotes could enclose a delimiter.
fn unquote(cell: &str) -> Option<&str> {
    let cell = cell.trim();
    match cell.strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"').filter(|quoted| !quoted.contains('"')).map(str::trim),
        None => Some(cell),
    }
}
