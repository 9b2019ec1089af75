//! The selected columns of a table, streamed in batches.

use anyhow::{Context, Result};

use super::from_arrays::MemoryTable;
use super::layout::Column;
use super::parse::{Batch, Selection, SentinelStats};
use super::text_rows::TextRows;
use crate::input::Inputs;

pub(super) enum RowSource {
    Text(TextRows),
    Memory(MemoryTable, Vec<Column>),
}

/// The selected columns of a table, to be read at once or in batches.
pub struct Rows<'a> {
    inputs: &'a Inputs,
    source: String,
    selection: Selection,
    rows: RowSource,
    sentinels: SentinelStats,
    /// The estimated total row count, or 0 if it is unknown.
    pub estimated_row_count: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(inputs: &'a Inputs, source: String, selection: Selection, rows: RowSource) -> Self {
        let estimated_row_count = match &rows {
            RowSource::Text(rows) => rows.estimated_row_count,
            RowSource::Memory(table, _) => table.row_count,
        };
        Self { inputs, source, selection, rows, sentinels: SentinelStats::default(), estimated_row_count }
    }

    /// Returns the next non-empty batch, or `None` at the end. From a pipe, it holds the rows received so far.
    ///
    /// # Errors
    /// For an invalid row, with its file, line and column.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let batch = match &mut self.rows {
            RowSource::Text(rows) => rows.read_batch(self.inputs, &self.source, &mut self.sentinels)?,
            RowSource::Memory(table, columns) => {
                let mut batch =
                    table.read_batch(columns, &self.selection).with_context(|| self.source.clone())?;
                if let Some(batch) = &mut batch {
                    self.sentinels.replace_in_batch(
                        batch,
                        columns,
                        &self.selection,
                        &self.inputs.options.no_value,
                    );
                }
                batch
            }
        };
        if let (None, Some(example)) = (&batch, self.sentinels.example) {
            let example = if example.abs() < 1e9 { example.to_string() } else { format!("{example:e}") };
            self.inputs.warn(format!(
                "{}: {} cells hold a sentinel such as {example}, and were read as missing values",
                self.source, self.sentinels.count
            ));
        }
        Ok(batch)
    }

    /// Reads all remaining rows.
    ///
    /// # Errors
    /// As [`next_batch`](Self::next_batch), and if the rows do not fit in memory.
    pub fn read_all(mut self) -> Result<Batch> {
        let mut rows = self.next_batch()?.unwrap_or_else(|| self.selection.create_batch());
        while let Some(batch) = self.next_batch()? {
            rows.append(&batch).with_context(|| self.source.clone())?;
        }
        Ok(rows)
    }
}
