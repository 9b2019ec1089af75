//! Maps the fields of a record to the selected columns.

use super::batch::Batch;
use super::line_class::{LineClass, LineClassifier};
use crate::input::table::layout::{Column, Layout};
use crate::input::text::Kind;
use crate::input::text::notation::{MinuteCache, Notation};
use crate::input::text::number::Values;

/// The columns to read, as indices into [`Table::columns`](crate::input::Table::columns). Other columns are not
/// parsed, so they cannot cause an error.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Columns to read as numbers or times.
    pub numbers: Vec<usize>,
    /// Columns to read as text.
    pub texts: Vec<usize>,
    /// The quantity in the numeric columns.
    pub values: Values,
}

impl Selection {
    pub(in crate::input) fn create_batch(&self) -> Batch {
        Batch::new(self.numbers.len(), self.texts.len())
    }
}

/// The action for one field of a record. `slot` indexes the numeric or text columns of the batch.
#[derive(Clone, Copy)]
pub(super) enum FieldAction {
    Parse { slot: usize, notation: Notation },
    AddTimeOfDay { slot: usize },
    CopyText { slot: usize },
    Skip,
    RequireEmpty,
}

impl FieldAction {
    /// Stores `cell` in `row` of `batch`, or returns an error message to follow the quoted cell.
    pub fn apply(
        self,
        cell: &str,
        row: usize,
        cache: &mut MinuteCache,
        batch: &mut Batch,
    ) -> Result<(), &'static str> {
        match self {
            Self::Parse { slot, notation } => batch.numbers[slot].push(notation.parse_cell(cell, cache)?),
            Self::AddTimeOfDay { slot } => {
                batch.numbers[slot][row] += Notation::TimeOfDay.parse_cell(cell, cache)?;
            }
            Self::CopyText { slot } => batch.texts[slot].push(cell),
            Self::RequireEmpty if !cell.is_empty() => {
                return Err(
                    "belongs to no column; remove it, name its column, or quote a cell that contains the delimiter",
                );
            }
            Self::Skip | Self::RequireEmpty => {}
        }
        Ok(())
    }
}

/// A table's layout combined with a selection of its columns.
pub(in crate::input) struct Schema {
    pub layout: Layout,
    pub columns: Vec<Column>,
    pub selection: Selection,
    /// One action per field. The last also applies to all further fields.
    actions: Vec<FieldAction>,
    classifier: LineClassifier,
    /// The number of fields that a row must have. Trailing text may be omitted, and is then empty.
    pub(super) required_field_count: usize,
    /// Whether each row is an observation that could change the verdict, as in a table of inspections or an index.
    /// In a log or a waveform, a truncated last row and a title between rows are skipped with a warning.
    pub(super) is_strict: bool,
}

impl Schema {
    /// `selection` must contain each of `columns` at most once.
    pub fn new(layout: Layout, columns: Vec<Column>, selection: Selection) -> Self {
        let mut actions = vec![FieldAction::RequireEmpty; layout.field_count.max(layout.margin_width) + 1];
        actions[..layout.margin_width].fill(FieldAction::Skip);
        let has_time_field =
            |column: &Column| matches!(column.notation, Notation::Date { has_time_field: true, .. });
        let get_end = |column: &Column| column.position + 1 + usize::from(has_time_field(column));
        columns.iter().for_each(|column| actions[column.position..get_end(column)].fill(FieldAction::Skip));
        for (slot, column) in selection.numbers.iter().map(|&index| &columns[index]).enumerate() {
            actions[column.position] = FieldAction::Parse { slot, notation: column.notation };
            if has_time_field(column) {
                actions[column.position + 1] = FieldAction::AddTimeOfDay { slot };
            }
        }
        for (slot, &index) in selection.texts.iter().enumerate() {
            actions[columns[index].position] = FieldAction::CopyText { slot };
        }
        let required_columns = columns
            .iter()
            .filter(|column| column.position < layout.min_field_count && column.kind != Kind::Text);
        let required_field_count =
            required_columns.map(get_end).max().unwrap_or(0).min(layout.min_field_count);
        let starts_with_label = layout.margin_width > 0
            || selection.texts.contains(&0)
            || columns.first().is_some_and(|column| column.kind == Kind::Text);
        let classifier = LineClassifier::new(&layout, starts_with_label);
        let is_strict = matches!(selection.values, Values::Coordinates | Values::Inspections)
            || !selection.texts.is_empty();
        Self { layout, columns, selection, actions, classifier, required_field_count, is_strict }
    }

    pub(super) fn get_action(&self, position: usize) -> FieldAction {
        self.actions[position.min(self.actions.len() - 1)]
    }

    pub(super) fn classify_line(&self, line: &str) -> LineClass {
        self.classifier.classify(line)
    }
}
