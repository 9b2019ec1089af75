//! Finds the rows of column names and units in the preamble, the rows above the data.

use std::collections::HashSet;

use super::body::{BodyPattern, is_unit_row};
use super::sample::Row;
use crate::input::text::Kind;
use crate::input::text::units::{is_unit, parse_unit, split_unit, to_alphanumeric};

/// The indices of the preamble rows that describe the columns.
pub(super) struct Header {
    pub name_row: Option<usize>,
    pub unit_row: Option<usize>,
    /// Whether a letter in parentheses is part of a name: `G3 (C)` is not in Celsius beside `G2 (B)`.
    has_letter_labels: bool,
}

impl Header {
    pub fn new(preamble: &[Row], name_row: Option<usize>, unit_row: Option<usize>) -> Self {
        let names = name_row.map_or(&[][..], |index| &preamble[index].cells);
        let has_letter_labels =
            names.iter().filter_map(|name| get_letter_suffix(name)).any(|letter| !is_unit(letter));
        Self { name_row, unit_row, has_letter_labels }
    }

    /// Selects the row directly above a row of units or, without one, the last row whose names are distinct.
    pub fn find(preamble: &[Row], body: &BodyPattern) -> Self {
        let filled = &body.filled_positions;
        let candidates: Vec<usize> =
            (0..preamble.len()).rev().filter(|&index| body.is_named_by(&preamble[index])).collect();
        let find =
            |predicate: &dyn Fn(usize) -> bool| candidates.iter().copied().find(|&index| predicate(index));
        let is_distinct = |index: usize| {
            let names: HashSet<&str> =
                filled.iter().map(|&position| preamble[index].cell(position)).collect();
            names.len() == filled.len()
        };
        let is_above_units = |index: usize| {
            let is_adjacent = |next: &&Row| {
                next.line_index <= preamble[index].line_index + 1 || index + 2 == preamble.len()
            };
            preamble.get(index + 1).filter(is_adjacent).is_some_and(is_unit_row)
        };
        if let Some(name_row) = find(&is_above_units) {
            return Self::new(preamble, Some(name_row), Some(name_row + 1));
        }
        let is_mostly_text = |&index: &usize| {
            let row = &preamble[index];
            let text_count = filled.iter().filter(|&&position| row.kind(position) == Kind::Text).count();
            2 * text_count > filled.len() && row.cells.len() >= body.kinds.len()
        };
        let name_row = find(&|index| !is_unit_row(&preamble[index]) && is_distinct(index))
            .or_else(|| find(&is_distinct))
            .or_else(|| candidates.first().copied())
            .or_else(|| preamble.len().checked_sub(1).filter(is_mostly_text));
        let is_labelled_unit_row = |row: &Row| is_unit_label(row.cell(0)) && body.is_covered_by(row);
        let unit_row =
            name_row.and_then(|name_row| preamble[..name_row].iter().rposition(is_labelled_unit_row));
        Self::new(preamble, name_row, unit_row)
    }

    /// Returns the name and unit of the column at `position`.
    pub fn get_heading(&self, preamble: &[Row], position: usize) -> (String, Option<String>) {
        let cell = self.name_row.map_or("", |index| preamble[index].cell(position));
        let heading = if position == 0 { strip_comment_prefix(cell) } else { cell };
        let is_label = self.has_letter_labels && get_letter_suffix(heading).is_some();
        let (name, unit) = if is_label { (heading.to_owned(), None) } else { split_unit(heading) };
        let unit_cell = (self.unit_row.map(|index| &preamble[index]))
            .filter(|row| row.kind(position) != Kind::Number)
            .map(|row| row.cell(position))
            .filter(|unit| (position > 0 || !is_unit_label(unit)) && *unit != cell);
        (name, unit.or_else(|| parse_unit(unit_cell?)))
    }
}

/// Returns the capital letter in parentheses at the end of a numbered name, such as `G3 (C)`.
fn get_letter_suffix(heading: &str) -> Option<&str> {
    let (name, letter) = heading.strip_suffix(')')?.rsplit_once('(')?;
    let is_letter = letter.len() == 1 && letter.starts_with(char::is_uppercase);
    (is_letter && name.trim_end().ends_with(|c: char| c.is_ascii_digit())).then_some(letter)
}

fn is_unit_label(cell: &str) -> bool {
    to_alphanumeric(cell).contains("unit")
}

fn strip_comment_prefix(cell: &str) -> &str {
    Some(cell.trim_start_matches(['#', '%', '/', ' '])).filter(|rest| !rest.is_empty()).unwrap_or(cell)
}

/// Splits `line` again so that names containing spaces, as in `# time (s)  Channel A`, give `column_count` cells.
pub(super) fn resplit_whitespace_row(row: &mut Row, line: &str, column_count: usize) {
    if row.cells.len() == column_count && !row.cell(0).starts_with(['#', '%']) {
        return;
    }
    let line = strip_comment_prefix(line.trim());
    let has_only_units = line.split_whitespace().all(is_unit);
    let mut words: Vec<String> = Vec::new();
    for word in line.split_whitespace() {
        match words.last_mut() {
            Some(name) if word.starts_with(['(', '[']) && !has_only_units => *name = format!("{name} {word}"),
            _ => words.push(word.trim_matches('"').to_owned()),
        }
    }
    let phrases =
        line.split("  ").map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
    // One name may cover both a date and its time of day.
    let lacks_one_name = words.len() + 1 == column_count;
    let names = [words, phrases]
        .into_iter()
        .find(|names: &Vec<String>| names.len() == column_count || lacks_one_name);
    // A line with any other word count is a title, and becomes one cell.
    row.cells = names.unwrap_or_else(|| vec![line.to_owned()]).into_iter().map(Into::into).collect();
    row.kinds = vec![Kind::Text; row.cells.len()];
}
