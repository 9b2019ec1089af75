//! The first rows of a table, tokenised and typed for layout inference.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use crate::input::text::tokeniser::{MAX_COLUMN_COUNT, Tokeniser, is_blank};
use crate::input::text::{Kind, number};

/// The cell budget for every 100 sampled rows.
const MAX_CELL_COUNT: usize = 50_000;
/// The number of rows sampled regardless of the cell budget: enough for a header and some data.
const MIN_ROW_COUNT: usize = 12;

pub(super) struct Row<'a> {
    /// The byte offset of the row in the text.
    pub offset: usize,
    pub line_index: u64,
    pub cells: Vec<Cow<'a, str>>,
    pub kinds: Vec<Kind>,
}

impl Row<'_> {
    pub fn cell(&self, position: usize) -> &str {
        self.cells.get(position).map_or("", |cell| cell)
    }

    pub fn kind(&self, position: usize) -> Kind {
        self.kinds.get(position).copied().unwrap_or(Kind::Empty)
    }

    /// The number of cells up to the last non-empty one.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn has_value(&self) -> bool {
        self.kinds.iter().any(|kind| kind.is_value())
    }
}

/// Reads up to `max_row_count` non-blank rows from the start of `text`.
pub(super) fn read_rows(text: &str, delimiter: u8, max_row_count: usize) -> Result<Vec<Row<'_>>> {
    let cell_budget = MAX_CELL_COUNT * (max_row_count / 100).max(1);
    let mut tokeniser = Tokeniser::new(text, delimiter);
    let (mut rows, mut cell_count) = (Vec::new(), 0);
    while !tokeniser.is_at_end()
        && rows.len() < max_row_count
        && (cell_count < cell_budget || rows.len() < MIN_ROW_COUNT)
    {
        if is_blank(tokeniser.peek_line()) {
            tokeniser.skip_line();
            continue;
        }
        let (offset, line_index) = (tokeniser.offset(), tokeniser.line_index());
        let cells = tokeniser.read_record();
        ensure!(
            cells.len() <= MAX_COLUMN_COUNT,
            "line {} exceeds the limit of {MAX_COLUMN_COUNT} columns",
            line_index + 1
        );
        cell_count += cells.len();
        let kinds = cells.iter().map(|cell| Kind::classify_cell(cell)).collect();
        rows.push(Row { offset, line_index, cells, kinds });
    }
    Ok(rows)
}

/// Returns the rows most likely to be data: the last run of rows with values in the second half of `rows`.
pub(super) fn select_reference_rows<'r, 'a>(rows: &'r [Row<'a>]) -> &'r [Row<'a>] {
    let second_half = &rows[rows.len() / 2..];
    let Some(last) = second_half.iter().rposition(Row::has_value) else { return second_half };
    let is_text_only = |row: &Row| !row.has_value() && row.kinds.contains(&Kind::Text);
    let first = second_half[..last].iter().rposition(is_text_only).map_or(0, |index| index + 1);
    &second_half[first..=last]
}

/// Turns cells such as `4 mm` into numbers, at the positions where the reference rows have them. Returns the first
/// unit at each position where the data has no bare number.
pub(super) fn strip_cell_units(rows: &mut [Row]) -> Vec<Option<String>> {
    fn split<'a>(row: &'a Row, position: usize) -> Option<(&'a str, &'a str)> {
        (row.kind(position) == Kind::Text).then(|| number::split_quantity(row.cell(position)))?
    }
    let second_half = rows.len() / 2;
    let width = rows[second_half..].iter().map(Row::width).max().unwrap_or(0);
    Vec::from_fn(width, |position| {
        let reference_rows = &rows[second_half..];
        let quantity_count = reference_rows.iter().filter(|row| split(row, position).is_some()).count();
        if 2 * quantity_count <= reference_rows.iter().filter(|row| row.kind(position) == Kind::Text).count()
        {
            return None;
        }
        let data_rows = rows
            .iter()
            .rev()
            .take_while(|row| row.kind(position) != Kind::Text || split(row, position).is_some());
        let has_bare_number = data_rows.into_iter().any(|row| row.kind(position) == Kind::Number);
        let mut first_unit = None;
        for row in rows.iter_mut() {
            if let Some((value, unit)) =
                split(row, position).map(|(value, unit)| (value.to_owned(), unit.to_owned()))
            {
                first_unit.get_or_insert(unit);
                (row.cells[position], row.kinds[position]) = (value.into(), Kind::Number);
            }
        }
        first_unit.filter(|_| !has_bare_number)
    })
}

/// Whether the reference rows resemble a list of key-value pairs, whose cell types vary from row to row.
pub(super) fn is_metadata_list(rows: &[Row]) -> bool {
    let rows = select_reference_rows(rows);
    let is_prose = rows.iter().all(|row| row.width() <= 2 && row.kind(0) == Kind::Text);
    is_prose || 2 * rows.array_windows().filter(|[a, b]| a.kinds == b.kinds).count() < rows.len()
}

/// Returns the most frequent cell type at `position`.
pub(super) fn infer_kind(rows: &[Row], position: usize) -> Kind {
    Kind::find_mode(rows.iter().map(|row| row.kind(position)))
}
