//! The general parser: reads a block record by record, and reports errors with their position.

use super::batch::Batch;
use super::line_class::LineClass;
use super::schema::{FieldAction, Schema};
use crate::input::table::layout::Column;
use crate::input::text::notation::MinuteCache;
use crate::input::text::number::{self, Interpretation};
use crate::input::text::tokeniser::{Tokeniser, UnclosedQuote, WHITESPACE};

/// An invalid row.
pub(in crate::input) struct RowError {
    /// Relative to the start of the block.
    pub line_index: u64,
    /// The position of the invalid field in its record.
    pub position: Option<usize>,
    pub message: String,
}

/// The content of a block. Line indices are relative to its start.
#[derive(Default)]
pub(in crate::input) struct ParsedBlock {
    pub batch: Batch,
    pub line_count: u64,
    /// Comments, summary rows and repeated headers.
    pub skipped_lines: Vec<u64>,
    /// The line of each cell that is a spreadsheet error or below a detection limit.
    pub unreadable_cell_lines: Vec<u64>,
    /// The first line that could start another defect or specimen, and its quoted text.
    pub title: Option<(u64, String)>,
    /// The file's last line, if the file ends in the middle of a row.
    pub truncated_line: Option<u64>,
}

pub(super) fn parse_block(schema: &Schema, text: &str) -> Result<ParsedBlock, RowError> {
    let layout = &schema.layout;
    let mut tokeniser = Tokeniser::new(text, layout.delimiter);
    let mut block = ParsedBlock { batch: schema.selection.create_batch(), ..ParsedBlock::default() };
    let mut caches = vec![MinuteCache::default(); layout.field_count + 1];
    let mut preceding_comment = None;
    while !tokeniser.is_at_end() {
        let (line_index, line) = (tokeniser.line_index(), tokeniser.peek_line());
        let class = schema.classify_line(line);
        if class != LineClass::Data {
            // A comment above a repeated header is the title of a new table.
            let title = match class {
                LineClass::Title => Some((line_index, line)),
                LineClass::RepeatedHeader => preceding_comment,
                _ => None,
            };
            if schema.is_strict && block.title.is_none() {
                block.title = title.map(|(index, title)| (index, format_cell(title)));
            }
            preceding_comment =
                (class == LineClass::Comment).then_some((line_index, line)).or(preceding_comment);
            block.skipped_lines.extend((class != LineClass::Blank).then_some(line_index));
            tokeniser.skip_line();
            continue;
        }
        preceding_comment = None;
        let is_last_line = tokeniser.offset() + line.len() == text.len();
        let result = parse_record(schema, &mut tokeniser, &mut caches, &mut block);
        if is_last_line && !schema.is_strict && is_truncated(schema, line, result.as_ref().ok().copied()) {
            block.truncated_line = Some(line_index);
            block.batch.truncate(block.batch.len());
            break;
        }
        let field_count = result?;
        let create_error = |message| Err(RowError { line_index, position: None, message });
        if field_count < schema.required_field_count {
            let marker = if layout.delimiter == WHITESPACE { "NA" } else { "an empty cell or NA" };
            let expected = layout.min_field_count;
            return create_error(format!(
                "the row has {field_count} cells, expected {expected}; write {marker} for a missing value"
            ));
        }
        if is_last_line
            && field_count >= layout.min_field_count
            && is_truncated(schema, line, Some(field_count))
        {
            return create_error(
                "the file ends in a number with fewer digits than the others, so it may be truncated; \
                 if the row is complete, end it with a line break"
                    .to_owned(),
            );
        }
        block.batch.lines.push(line_index);
        block.batch.pad_columns();
    }
    block.line_count = tokeniser.line_index();
    Ok(block)
}

/// Appends the next record to the batch of `block`, and returns its field count.
fn parse_record(
    schema: &Schema,
    tokeniser: &mut Tokeniser,
    caches: &mut [MinuteCache],
    block: &mut ParsedBlock,
) -> Result<usize, RowError> {
    let (line_index, row) = (tokeniser.line_index(), block.batch.len());
    let mut position = 0;
    loop {
        let to_error = |message| RowError { line_index, position: Some(position), message };
        let field = tokeniser.read_field().map_err(|UnclosedQuote| {
            to_error("a quote is not closed at the end of its cell; close or remove it".to_owned())
        })?;
        let (action, cache) = (schema.get_action(position), &mut caches[position.min(caches.len() - 1)]);
        let describe = |message: &str| to_error(format!("{} {message}", format_cell(&field.text)));
        if let Err(message) = action.apply(&field.text, row, cache, &mut block.batch) {
            let FieldAction::Parse { slot, .. } = action else { return Err(describe(message)) };
            let value = if number::is_unreadable(&field.text) {
                block.unreadable_cell_lines.push(line_index);
                ""
            } else {
                let (value, unit) = number::split_quantity(&field.text).ok_or_else(|| describe(message))?;
                check_unit(unit, &schema.columns[schema.selection.numbers[slot]])
                    .map_err(|message| describe(&message))?;
                value
            };
            action.apply(value, row, cache, &mut block.batch).map_err(describe)?;
        }
        position += 1;
        if field.ends_record {
            return Ok(position);
        }
    }
}

/// Checks that the `unit` in a cell is that of its column.
fn check_unit(unit: &str, column: &Column) -> Result<(), String> {
    // Plurals are ignored in names such as `cycles`, but `ms` is not `m`.
    let normalise =
        |unit: &str| if unit.len() > 3 { unit.trim_suffix('s') } else { unit }.replace(['µ', 'μ'], "u");
    match &column.unit {
        Some(expected) if normalise(expected) == normalise(unit) => Ok(()),
        Some(expected) => Err(format!("is in {unit}, but its column is in {expected}; convert it")),
        None => Err(format!(
            "has a unit, and other cells of its column do not; write [{unit}] after the column's name"
        )),
    }
}

/// Whether the unterminated last `line` is incomplete. `field_count` is `None` if the line failed to parse.
fn is_truncated(schema: &Schema, line: &str, field_count: Option<usize>) -> bool {
    let layout = &schema.layout;
    let last_field = line.trim_end().rsplit(char::from(layout.delimiter)).next().unwrap_or(line);
    let Some(field_count) = field_count else {
        let mantissa = last_field.trim_start().trim_end_matches(['+', '-']).strip_suffix(['e', 'E']);
        return mantissa.is_some_and(|mantissa| number::interpret(mantissa) != Interpretation::NotANumber);
    };
    let digit_count = number::count_fraction_digits(last_field.trim_end_matches('"'));
    field_count < layout.min_field_count
        || layout.last_field_precision.is_some_and(|expected| digit_count < expected)
}

/// Formats `cell` for an error message: quoted, on one line, and at most 40 characters long.
fn format_cell(cell: &str) -> String {
    let prefix: String = cell.chars().take(40).collect();
    let ellipsis = if prefix.len() < cell.len() { "..." } else { "" };
    format!("\"{}{ellipsis}\"", prefix.replace(char::is_control, " "))
}
