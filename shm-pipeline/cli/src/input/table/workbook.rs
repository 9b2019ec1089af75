//! Converts a workbook's sheet to CSV text, so that text tables and sheets share one layout inference.
//!
//! Numeric cells are written in their shortest exact form, with the decimal mark that the reader is then given, so
//! every one is read back unchanged.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Dimensions, Range, Reader, SheetVisible, Sheets};
use jiff::SignedDuration;

use crate::input::text::Kind;
use crate::input::text::number::{self, Decimal, Interpretation};
use crate::input::text::units::to_alphanumeric;
use crate::input::{ReadOptions, list_names};

const MAX_CELL_COUNT: u64 = 20_000_000;
const DOCUMENTATION_SHEET_NAMES: [&str; 9] =
    ["readme", "notes", "info", "information", "about", "cover", "legend", "instructions", "metadata"];

/// A sheet's name and its cells.
type NamedCells = (String, Range<Data>);

pub(super) struct Sheet {
    pub name: String,
    /// Its line numbers are the sheet's row numbers.
    pub csv: Vec<u8>,
    pub decimal: Decimal,
    pub has_1904_epoch: bool,
    /// The non-empty sheets that were skipped as documentation.
    pub skipped_names: Vec<String>,
}

pub(super) struct Workbook<'a>(Sheets<Cursor<&'a [u8]>>);

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let sheets = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).ok();
        Ok(Self(sheets.context("the file is corrupt, password-protected or not a workbook")?))
    }

    /// Reads the sheet that `choice` names, or else the only one that holds a table.
    pub fn read_sheet(&mut self, choice: Option<&str>, options: &ReadOptions) -> Result<Sheet> {
        let names = self.list_visible_sheets();
        let (name, mut cells, skipped_names) = if let Some(choice) = choice {
            let by_name =
                names.iter().find(|name| name.trim().to_lowercase() == choice.trim().to_lowercase());
            let by_number = || names.get(choice.parse::<usize>().ok()?.checked_sub(1)?);
            let name = by_name.or_else(by_number).with_context(|| {
                format!("the workbook has no sheet \"{choice}\"; its sheets are {}", quote_names(&names))
            })?;
            (name.clone(), self.read_cells(name)?, Vec::new())
        } else {
            let (mut tables, skipped_names) = self.find_tables(2)?;
            let (name, cells) = tables.pop().context("the workbook is empty")?;
            ensure!(
                tables.is_empty(),
                "the workbook has several sheets; choose one with --sheet: {}",
                quote_names(&names)
            );
            (name, cells, skipped_names)
        };
        fill_merged_cells(&mut cells, &self.read_merged_regions(&name)?);
        let decimal = options.decimal.map_or_else(|| infer_decimal_mark(&cells), Ok)?;
        let has_1904_epoch = match &self.0 {
            Sheets::Xlsx(workbook) => workbook.has_1904_epoch(),
            Sheets::Xlsb(workbook) => workbook.has_1904_epoch(),
            Sheets::Xls(workbook) => workbook.has_1904_epoch(),
            Sheets::Ods(_) => false,
        };
        Ok(Sheet { name, csv: convert_to_csv(&cells, decimal)?, decimal, has_1904_epoch, skipped_names })
    }

    /// Returns up to `max_count` sheets that hold tables, and the names of the documentation sheets before them.
    pub fn find_tables(&mut self, max_count: usize) -> Result<(Vec<NamedCells>, Vec<String>)> {
        let (mut tables, mut documentation) = (Vec::new(), Vec::new());
        for name in self.list_visible_sheets() {
            if tables.len() == max_count {
                break;
            }
            let cells = self.read_cells(&name)?;
            if !cells.is_empty() {
                if is_documentation(&name, &cells) { &mut documentation } else { &mut tables }
                    .push((name, cells));
            }
        }
        // An index of file names has no numbers.
        if tables.is_empty() {
            std::mem::swap(&mut tables, &mut documentation);
        }
        Ok((tables, documentation.into_iter().map(|(name, _)| name).collect()))
    }

    fn list_visible_sheets(&self) -> Vec<String> {
        let sheets = self.0.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
        sheets.map(|sheet| sheet.name.clone()).collect()
    }

    fn read_cells(&mut self, name: &str) -> Result<Range<Data>> {
        let Sheets::Xlsx(xlsx) = &mut self.0 else { return Ok(self.0.worksheet_range(name)?) };
        // calamine allocates the bounding rectangle of all cells, so its area is checked first.
        let Ok(mut reader) = xlsx.worksheet_cells_reader(name) else { return Ok(Range::empty()) };
        let (mut cells, mut row_count, mut column_count) = (Vec::new(), 0, 0);
        while let Some(cell) = reader.next_cell()? {
            let (position, value) = (cell.get_position(), Data::from(cell.get_value().clone()));
            if value != Data::Empty {
                row_count = row_count.max(u64::from(position.0) + 1);
                column_count = column_count.max(u64::from(position.1) + 1);
                ensure!(
                    row_count * column_count <= MAX_CELL_COUNT,
                    "sheet \"{name}\" spans over {MAX_CELL_COUNT} cells; delete stray cells far from the data, or save it as CSV"
                );
                cells.push(calamine::Cell::new(position, value));
            }
        }
        Ok(Range::from_sparse(cells)?)
    }

    fn read_merged_regions(&mut self, name: &str) -> Result<Vec<Dimensions>> {
        Ok(match &mut self.0 {
            Sheets::Xlsx(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Xlsb(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Xls(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Ods(_) => Vec::new(),
        })
    }
}

fn quote_names(names: &[String]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| format!("\"{name}\"")).collect();
    list_names(quoted.iter().map(String::as_str))
}

/// Whether a sheet is prose: it has no numbers, or has a name such as "Read me" and mostly text.
fn is_documentation(name: &str, cells: &Range<Data>) -> bool {
    let (mut number_count, mut text_count) = (0, 0);
    for (_, _, cell) in cells.used_cells().take(10_000) {
        match cell {
            Data::Int(_) | Data::Float(_) => number_count += 1,
            Data::String(text) if to_alphanumeric(text) == "file" => return false,
            Data::String(text) if Kind::classify_cell(text.trim()) == Kind::Number => number_count += 1,
            Data::String(text) if number::split_quantity(text.trim()).is_some() => number_count += 1,
            _ => text_count += 1,
        }
    }
    number_count == 0
        || (number_count < text_count && DOCUMENTATION_SHEET_NAMES.contains(&to_alphanumeric(name).as_str()))
}

/// Repeats the value of each merged region in every row that it spans.
fn fill_merged_cells(cells: &mut Range<Data>, regions: &[Dimensions]) {
    let last_row = cells.end().map_or(0, |(row, _)| row);
    for &Dimensions { start: (first_row, column), end } in regions {
        let Some(value) = cells.get_value((first_row, column)).cloned() else { continue };
        for row in first_row + 1..=end.0.min(last_row) {
            cells.set_value((row, column), value.clone());
        }
    }
}

/// Returns the decimal mark of the numbers that are stored as text.
fn infer_decimal_mark(cells: &Range<Data>) -> Result<Decimal> {
    let texts = || {
        cells.used_cells().filter_map(|(row, _, cell)| match cell {
            Data::String(text) if text.contains(['.', ',']) => {
                Some((row, number::split_quantity(text.trim()).map_or(text.trim(), |(value, _)| value)))
            }
            _ => None,
        })
    };
    if let Some(decimal) = number::infer_decimal_mark(texts().map(|(_, text)| text).take(1000)) {
        return Ok(decimal);
    }
    // As in a text table, `1.234` has a decimal point, but the round `1.000` could be a thousand.
    let is_ambiguous = |text: &str| {
        (text.contains(',') || text.ends_with('0')) && number::interpret(text) == Interpretation::Ambiguous
    };
    match texts().find(|(_, text)| is_ambiguous(text)) {
        Some((row, text)) => bail!(
            "row {}: the text \"{text}\" could have a decimal mark or a thousands separator; pass --decimal comma or --decimal point",
            cells.start().map_or(0, |(first_row, _)| first_row as usize) + row + 1
        ),
        None => Ok(Decimal::Point),
    }
}

fn convert_to_csv(cells: &Range<Data>, decimal: Decimal) -> Result<Vec<u8>> {
    let first_row = cells.start().map_or(0, |(row, _)| row as usize);
    let mut writer = csv::Writer::from_writer(vec![b'\n'; first_row]);
    for row in cells.rows() {
        writer.write_record(row.iter().map(|cell| format_cell(cell, decimal)))?;
    }
    Ok(writer.into_inner()?)
}

fn format_cell(cell: &Data, decimal: Decimal) -> String {
    let format_number = |value: f64| {
        let text = format!("{value:?}");
        text.trim_suffix(".0").replace('.', if decimal == Decimal::Comma { "," } else { "." })
    };
    match cell {
        Data::Float(value) => format_number(*value),
        Data::String(text) => text.replace(['\r', '\n'], " "),
        Data::DateTime(time) if time.is_duration() => format_number(time.as_f64() * 86_400.0),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            let time_of_day = format!("{hour:02}:{minute:02}:{second:02}.{millisecond:03}");
            match time.as_f64() {
                days if days < 1.0 => time_of_day,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time_of_day}"),
            }
        }
        Data::DurationIso(text) if let Ok(duration) = text.parse::<SignedDuration>() => {
            let (hours, minutes, seconds) =
                (duration.as_hours(), duration.as_mins() % 60, duration.as_secs() % 60);
            format!("{hours:02}:{minutes:02}:{seconds:02}.{:03}", duration.subsec_millis())
        }
        other => other.to_string(),
    }
}
