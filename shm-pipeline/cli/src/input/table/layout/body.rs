//! Finds the first data row, from the cell types of the reference rows.

use super::sample::{Row, infer_kind, select_reference_rows};
use crate::input::text::Kind;
use crate::input::text::units::{is_unit, to_name_key};

/// The cell types of the data rows.
pub(super) struct BodyPattern {
    /// The most frequent type at each position.
    pub kinds: Vec<Kind>,
    /// The positions that are non-empty in at least half of the reference rows.
    pub filled_positions: Vec<usize>,
}

/// Whether most non-numeric cells of `row` are units.
pub(super) fn is_unit_row(row: &Row) -> bool {
    let text_cells = || {
        let positions = (0..row.width()).filter(|&position| row.kind(position) != Kind::Number);
        positions.map(|position| row.cell(position)).filter(|cell| !cell.is_empty())
    };
    2 * text_cells().filter(|cell| is_unit(cell)).count() > text_cells().count()
}

impl BodyPattern {
    pub fn infer(rows: &[Row]) -> Self {
        let rows = select_reference_rows(rows);
        let width = rows.iter().map(Row::width).max().unwrap_or(0);
        let is_filled = |&position: &usize| {
            2 * rows.iter().filter(|row| !row.cell(position).is_empty()).count() >= rows.len()
        };
        Self {
            kinds: Vec::from_fn(width, |position| infer_kind(rows, position)),
            filled_positions: (0..width).filter(is_filled).collect(),
        }
    }

    fn filled(&self) -> impl Iterator<Item = usize> + '_ {
        self.filled_positions.iter().copied()
    }

    fn value_positions(&self) -> impl Iterator<Item = usize> + '_ {
        self.filled().filter(|&position| self.kinds[position].is_value())
    }

    pub fn has_values(&self) -> bool {
        self.value_positions().next().is_some()
    }

    /// Counts the cells of `row` that have their column's value type, and those that have another type.
    fn count_matches(&self, row: &Row) -> (usize, usize) {
        self.value_positions().fold((0, 0), |(matches, mismatches), position| match row.kind(position) {
            Kind::Empty => (matches, mismatches),
            kind if kind == self.kinds[position] => (matches + 1, mismatches),
            _ => (matches, mismatches + 1),
        })
    }

    /// Whether the rows start with a timestamp and hold several more values. Such a log may leave its text columns
    /// unnamed, and have labelled rows of values per channel, such as a tare, below the names.
    fn is_multichannel_log(&self) -> bool {
        self.kinds.first().is_some_and(|kind| kind.is_time()) && self.value_positions().nth(3).is_some()
    }

    /// Whether `row` has a cell in nearly every column. The first may be empty, as above a row counter.
    pub fn is_covered_by(&self, row: &Row) -> bool {
        let filled = &self.filled_positions;
        let max_empty_count =
            usize::from(filled.len() > 1 && row.cell(filled[0]).is_empty()) + filled.len() / 8;
        let is_log = self.is_multichannel_log();
        let is_uncovered = |&position: &usize| {
            row.cell(position).is_empty() && !(is_log && self.kinds[position] == Kind::Text)
        };
        self.filled().filter(is_uncovered).count() <= max_empty_count
    }

    /// Whether `row` could hold the column names: at least one is text, and any numeric ones are ascending integers.
    pub fn is_named_by(&self, row: &Row) -> bool {
        let is_name = |position| match row.kind(position) {
            Kind::Number => row.cell(position).parse::<u32>().is_ok(),
            kind => !kind.is_time(),
        };
        let integers = self.filled().filter_map(|position| row.cell(position).parse::<u32>().ok());
        let is_text_name = |position| {
            row.kind(position) == Kind::Text && (self.kinds[position] != Kind::Text || !self.has_values())
        };
        self.is_covered_by(row)
            && self.filled().all(is_name)
            && integers.is_sorted_by(|a, b| a < b)
            && self.filled().any(is_text_name)
    }

    /// Whether the first of `rows` numbers the columns, as `0,1,2` does above values with fractional digits.
    pub fn has_numeric_header(&self, rows: &[Row]) -> bool {
        let [first, data @ ..] = rows else { return false };
        let positions = usize::from(first.cell(0).is_empty())..first.width();
        let integers: Option<Vec<u64>> =
            positions.map(|position| first.cell(position).parse::<u32>().ok().map(u64::from)).collect();
        let has_fractions = |position: usize| {
            data.iter()
                .all(|row| row.kind(position) == Kind::Empty || row.cell(position).contains(['.', ',']))
        };
        integers
            .is_some_and(|integers| integers.len() > 1 && integers.array_windows().all(|[a, b]| a + 1 == *b))
            && self.is_covered_by(first)
            && data.len() > 2
            && has_fractions(first.width() - 1)
    }

    /// Returns the index of the first data row. An ambiguous row counts as data, so it is parsed or rejected and
    /// never dropped.
    pub fn find_data_start(&self, rows: &[Row]) -> usize {
        let value_count = self.value_positions().count();
        // An index's labels can be any text, so its header is recognised by the required column `file`.
        let is_index_header = |row: &Row| {
            let is_file =
                |position| self.kinds[position] == Kind::Text && to_name_key(row.cell(position)) == "file";
            self.is_covered_by(row) && self.filled().any(is_file)
        };
        if value_count == 0 {
            let header = (rows.iter().position(is_index_header))
                .or_else(|| rows.iter().position(|row| self.is_covered_by(row)));
            return header.map_or(0, |header| header + 1);
        }
        let is_certain_data = |row: &Row| {
            let (matches, mismatches) = self.count_matches(row);
            let has_key = (0..self.filled_positions[0]).any(|position| row.kind(position) == Kind::Text);
            mismatches == 0 && 2 * matches > value_count && !has_key
        };
        let certain = rows.iter().position(is_certain_data).unwrap_or(rows.len() / 2);
        if let Some(header) = rows[..certain].iter().rposition(is_index_header) {
            let has_units =
                rows.get(header + 1).is_some_and(|row| self.count_matches(row).0 == 0 && is_unit_row(row));
            return header + 1 + usize::from(has_units);
        }
        // Extend upwards over rows that contain a value or a missing-value marker.
        let is_labelled =
            |row: &Row| row.kind(0) == Kind::Text && !row.cell(0).contains(|c: char| c.is_ascii_digit());
        let is_possible_data = |row: &Row| match self.count_matches(row) {
            _ if self.is_multichannel_log() && is_labelled(row) => false,
            (0, mismatches) => {
                mismatches == 0 && self.filled().any(|position| !["", "-"].contains(&row.cell(position)))
            }
            _ => true,
        };
        let earliest =
            rows[..certain].iter().rposition(|row| !is_possible_data(row)).map_or(0, |index| index + 1);
        let candidates = &rows[earliest..certain];
        let has_header_above = rows[..earliest].last().is_some_and(|row| self.is_covered_by(row))
            && candidates.iter().all(|row| self.is_covered_by(row) || self.count_matches(row).1 == 0);
        let is_header = |row: &Row| {
            let (matches, mismatches) = self.count_matches(row);
            let is_row_count = row.cells.len() == 1 && self.filled_positions.len() > 1;
            is_row_count
                || (mismatches > 0
                    && (self.is_named_by(row) || matches <= mismatches || !self.is_covered_by(row)))
        };
        match candidates.iter().rposition(is_header) {
            Some(header) if !has_header_above => earliest + header + 1,
            _ => earliest,
        }
    }
}
