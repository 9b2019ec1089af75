//! A column's name, unit and notation.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, ensure};

use super::Dialect;
use super::sample::Row;
use crate::input::ReadOptions;
use crate::input::text::Kind;
use crate::input::text::dates::{self, DateOrder};
use crate::input::text::notation::Notation;
use crate::input::text::number::{self, Decimal};
use crate::input::text::tokeniser::Tokeniser;
use crate::input::text::units::{split_unit, to_name_key};

/// One column of a table.
#[derive(Clone, Debug)]
pub struct Column {
    /// The unique name, without the unit: `column 3` if the file has none, and `G1 #2` for a second `G1`.
    pub name: String,
    /// Whether the name comes from the file.
    pub is_named: bool,
    /// The unit, from brackets after the name or from a row of units.
    pub unit: Option<String>,
    /// The data type.
    pub kind: Kind,
    /// The first values: about 100 from a file, and as few as 4 from a pipe. Missing or invalid values are NaN.
    pub preview: Vec<f64>,
    /// A second name by which the column can be found.
    pub(in crate::input) alias: Option<String>,
    /// The index of the column's field in a record.
    pub(in crate::input) position: usize,
    pub(in crate::input) notation: Notation,
}

impl Column {
    /// Whether it holds dates whose order of day and month is undetermined.
    pub(in crate::input) fn has_ambiguous_dates(&self) -> bool {
        matches!(self.notation, Notation::Date { order: None, .. })
    }
}

/// Infers the notation of each column from the sampled data rows.
pub(super) struct NotationInference<'a> {
    rows: &'a [Row<'a>],
    /// All buffered text from the first data row on, which may extend far beyond `rows`.
    text: &'a str,
    delimiter: u8,
    date_order: Option<DateOrder>,
    has_1904_epoch: bool,
    /// The decimal mark from the options or the container.
    fixed_decimal: Option<Decimal>,
    table_decimal: Option<Decimal>,
}

impl<'a> NotationInference<'a> {
    pub fn new(
        rows: &'a [Row<'a>],
        text: &'a str,
        delimiter: u8,
        positions: Range<usize>,
        dialect: Dialect,
        options: &ReadOptions,
    ) -> Self {
        let fixed_decimal = dialect.decimal.or(options.decimal);
        let cells = || rows.iter().flat_map(|row| positions.clone().map(|position| row.cell(position)));
        let has_decimal_comma =
            |cell: &str| cell.contains(',') && number::parse(cell, Decimal::Comma).is_some();
        let table_decimal = fixed_decimal
            .or_else(|| {
                number::infer_decimal_mark(cells().filter(|cell| cell.contains(['.', ','])).take(200))
            })
            // Locales use the semicolon as the delimiter because the comma is their decimal mark.
            .or_else(|| (delimiter == b';' && cells().any(has_decimal_comma)).then_some(Decimal::Comma));
        Self {
            rows,
            text,
            delimiter,
            date_order: options.date_order,
            has_1904_epoch: dialect.has_1904_epoch,
            fixed_decimal,
            table_decimal,
        }
    }

    pub fn infer(&self, name: &str, kind: Kind, position: usize, has_time_field: bool) -> Notation {
        let cells: Vec<&str> = self.rows.iter().map(|row| row.cell(position)).collect();
        match kind {
            Kind::Date => Notation::Date { order: self.infer_date_order(position), has_time_field },
            Kind::Clock => Notation::TimeOfDay,
            _ => self.infer_numeric_date(name, &cells).unwrap_or_else(|| {
                let decimal = (self.fixed_decimal)
                    .or_else(|| number::infer_decimal_mark(cells.iter().copied().take(32)))
                    .or(self.table_decimal);
                // Cycles are whole numbers, so the decimal points of other columns do not settle `1.000`.
                if self.fixed_decimal.is_none()
                    && decimal != Some(Decimal::Comma)
                    && has_grouped_cycles(name, &cells)
                {
                    return Notation::Number { decimal: None, allows_grouping: false };
                }
                let allows_grouping = self.fixed_decimal.is_some()
                    || decimal.map_or_else(
                        || !self.may_group_with_points(&cells),
                        |mark| number::allows_grouping(&cells, mark),
                    );
                Notation::Number { decimal, allows_grouping }
            }),
        }
    }

    /// Whether `1.000` could be a thousand in a column whose table has no evidence of its decimal mark: the column
    /// also has integers of three digits, or it has only round values and the delimiter is a semicolon.
    fn may_group_with_points(&self, cells: &[&str]) -> bool {
        let mut dotted = cells.iter().filter(|cell| cell.contains('.'));
        let has_hundreds = cells.iter().any(|cell| cell.len() == 3 && cell.parse::<u16>().is_ok());
        (has_hundreds && dotted.clone().next().is_some())
            || (self.delimiter == b';' && dotted.all(|cell| cell.ends_with('0')))
    }

    fn infer_date_order(&self, position: usize) -> Option<DateOrder> {
        self.date_order.or_else(|| {
            let mut tokeniser = Tokeniser::new(self.text, self.delimiter);
            let read_cell =
                || (!tokeniser.is_at_end()).then(|| tokeniser.read_record().into_iter().nth(position));
            dates::infer_order(std::iter::from_fn(read_cell).flatten()).ok()
        })
    }

    /// Recognises `YYYYMMDD` or a spreadsheet's serial day number in a column named `date`.
    fn infer_numeric_date(&self, name: &str, cells: &[&str]) -> Option<Notation> {
        const SERIALS_1970_TO_2100: Range<f64> = 25_569.0..73_051.0;
        if !["date", "datum", "datetime"].contains(&to_name_key(name).as_str()) {
            return None;
        }
        let mut present = cells.iter().filter(|cell| !number::is_missing(cell)).peekable();
        present.peek()?;
        if present.clone().all(|cell| dates::parse_compact(cell).is_some()) {
            return Some(Notation::CompactDate);
        }
        let is_serial = |cell: &&str| {
            number::parse_cell(cell, self.table_decimal)
                .is_ok_and(|days| SERIALS_1970_TO_2100.contains(&days))
        };
        present.all(is_serial).then_some(Notation::SerialDate {
            decimal: self.table_decimal,
            has_1904_epoch: self.has_1904_epoch,
        })
    }
}

/// Whether the column `name` counts cycles, and every point in its `cells` could separate thousands.
fn has_grouped_cycles(name: &str, cells: &[&str]) -> bool {
    let mut dotted = cells.iter().filter(|cell| cell.contains('.')).peekable();
    ["cycles", "cycle"].contains(&to_name_key(name).as_str())
        && dotted.peek().is_some()
        && dotted.all(|cell| number::is_ambiguous_group(cell, Decimal::Comma))
}

/// Names the first columns of a table without a header, from `--column-names`.
pub(in crate::input) fn assign_names(columns: &mut [Column], headings: &[String]) -> Result<()> {
    let (name_count, column_count) = (headings.len(), columns.len());
    ensure!(
        name_count <= column_count,
        "--column-names has {name_count} names, but the table has {column_count} columns"
    );
    for (column, heading) in columns.iter_mut().zip(headings) {
        let (name, unit) = split_unit(heading);
        (column.is_named, column.name, column.alias) = (!name.is_empty(), name, None);
        column.unit = unit.or(column.unit.take());
    }
    Ok(())
}

/// Gives a number to each column that has no name or a duplicate name.
pub(in crate::input) fn make_names_unique(columns: &mut [Column]) {
    let mut counts = HashMap::<String, (usize, usize)>::new();
    columns.iter().for_each(|column| counts.entry(column.name.to_lowercase()).or_default().0 += 1);
    for (index, column) in columns.iter_mut().enumerate() {
        let (total, occurrence) = counts.entry(column.name.to_lowercase()).or_default();
        *occurrence += 1;
        if !column.is_named {
            column.name = format!("column {}", index + 1);
            column.alias = Some((index + 1).to_string());
        } else if *total > 1 {
            column.alias = Some(column.name.clone());
            column.name = format!("{} #{occurrence}", column.name);
        }
    }
}
