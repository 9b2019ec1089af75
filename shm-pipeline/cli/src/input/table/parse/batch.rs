//! Parsed rows in columnar form.

use std::ops::Range;

use anyhow::Result;

use crate::input::reserve;

/// Consecutive rows of the selected columns.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// A vector per entry of [`Selection::numbers`](super::Selection::numbers). Missing values are NaN,
    /// and dates are seconds since 1970.
    pub numbers: Vec<Vec<f64>>,
    /// The cells of each entry of [`Selection::texts`](super::Selection::texts).
    pub texts: Vec<Labels>,
    /// The 1-based line number on which each row starts.
    pub lines: Vec<u64>,
}

impl Batch {
    pub(super) fn new(number_count: usize, text_count: usize) -> Self {
        Self {
            numbers: vec![Vec::new(); number_count],
            texts: vec![Labels::default(); text_count],
            lines: Vec::new(),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Pads every column to the row count with missing values.
    pub(super) fn pad_columns(&mut self) {
        let row_count = self.len();
        self.numbers.iter_mut().for_each(|column| column.resize(row_count, f64::NAN));
        self.texts.iter_mut().for_each(|column| column.spans.resize(row_count, 0..0));
    }

    pub(super) fn reserve_rows(&mut self, row_count: usize) {
        self.lines.reserve(row_count);
        self.numbers.iter_mut().for_each(|column| column.reserve(row_count));
        self.texts.iter_mut().for_each(|column| column.spans.reserve(row_count));
    }

    pub(super) fn truncate(&mut self, row_count: usize) {
        self.numbers.iter_mut().for_each(|column| column.truncate(row_count));
        self.texts.iter_mut().for_each(|column| column.spans.truncate(row_count));
    }

    /// Appends the rows of `other`.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        for (column, source) in self.numbers.iter_mut().zip(&other.numbers) {
            reserve(column, source.len())?;
            column.extend(source);
        }
        for (column, source) in self.texts.iter_mut().zip(&other.texts) {
            reserve(&mut column.spans, source.len())?;
            column.text.try_reserve(source.text.len())?;
            let shift = column.text.len();
            column.spans.extend(source.spans.iter().map(|span| shift + span.start..shift + span.end));
            column.text.push_str(&source.text);
        }
        reserve(&mut self.lines, other.len())?;
        self.lines.extend(&other.lines);
        Ok(())
    }
}

/// A column of text, trimmed and unquoted. Index it by row.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    text: String,
    /// The byte range of each row's cell in `text`. Consecutive equal cells may share a range.
    spans: Vec<Range<usize>>,
}

impl Labels {
    pub(in crate::input) fn push(&mut self, cell: &str) {
        self.spans.push(self.text.len()..self.text.len() + cell.len());
        self.text.push_str(cell);
    }

    /// Appends the last cell again.
    pub(super) fn repeat_last(&mut self) {
        self.spans.push(self.spans.last().cloned().unwrap_or_default());
    }

    fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether the cell at `row`, which must be positive, equals the previous one.
    pub fn repeats(&self, row: usize) -> bool {
        self.spans[row] == self.spans[row - 1] || self[row] == self[row - 1]
    }

    /// The cells in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|row| &self[row])
    }
}

impl std::ops::Index<usize> for Labels {
    type Output = str;

    fn index(&self, row: usize) -> &str {
        &self.text[self.spans[row].clone()]
    }
}
