//! Infers a table's delimiter, header and columns from its first rows.

mod body;
mod column;
mod delimiter;
mod header;
mod sample;

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};

use crate::input::ReadOptions;
use crate::input::text::metadata::Metadata;
use crate::input::text::notation::Notation;
use crate::input::text::tokeniser::{WHITESPACE, get_first_line};
use crate::input::text::units::parse_unit;
use crate::input::text::{Kind, number};
use body::BodyPattern;
pub use column::Column;
use column::NotationInference;
pub(super) use column::{assign_names, make_names_unique};
use header::Header;
use sample::{Row, infer_kind, is_metadata_list};

/// The sample sizes to try in turn, until one extends past the preamble.
const SAMPLE_ROW_COUNTS: [usize; 3] = [100, 1000, 10_000];

/// The conventions that a container fixes for its text.
#[derive(Clone, Copy, Default)]
pub(in crate::input) struct Dialect {
    pub delimiter: Option<u8>,
    pub decimal: Option<number::Decimal>,
    /// Whether serial dates count from 1904, and not from 1900.
    pub has_1904_epoch: bool,
}

pub(in crate::input) struct Layout {
    pub delimiter: u8,
    /// The byte offset of the first data row in the text.
    pub data_offset: usize,
    /// The number of lines before the first data row.
    pub data_line_index: u64,
    /// The number of leading fields that hold metadata and not data.
    pub margin_width: usize,
    /// The number of fields that a row must have.
    pub min_field_count: usize,
    /// The number of fields that may be non-empty.
    pub field_count: usize,
    /// The lines above the data, which recur in concatenated files.
    pub preamble_lines: Vec<String>,
    /// Those of `preamble_lines` that hold the names and units.
    pub header_lines: Vec<String>,
    /// The 1-based numbers of the lines between the header and the data.
    pub skipped_lines: Option<RangeInclusive<u64>>,
    /// Whether a first row of consecutive integers was read as the column names.
    pub has_numeric_header: bool,
    /// The number of fractional digits in the last field, if it is constant in a machine-written table.
    pub last_field_precision: Option<usize>,
    /// In seconds.
    pub sample_interval: Option<f64>,
    pub metadata: Metadata,
    /// The number of data rows in the sample, or 0 if they hold no numbers or dates.
    pub sampled_row_count: usize,
}

/// The error for a table without data, such as a file that a logger has only just created.
#[derive(Debug)]
struct NoRows(&'static str);

impl std::fmt::Display for NoRows {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0)
    }
}

/// Whether `error` says that a table is empty, or has only a header.
pub fn has_no_rows(error: &anyhow::Error) -> bool {
    error.is::<NoRows>()
}

impl Layout {
    pub fn infer(text: &str, dialect: Dialect, options: &ReadOptions) -> Result<(Self, Vec<Column>)> {
        let Sample { delimiter, mut rows, body, cell_units } = sample_rows(text, dialect.delimiter, options)?;
        let data_start = body.find_data_start(&rows);
        let has_numeric_header = data_start == 0 && body.has_numeric_header(&rows);
        let data_start = data_start + usize::from(has_numeric_header);
        ensure!(data_start < rows.len(), NoRows("the table has no rows of data"));
        let (preamble, data) = rows.split_at_mut(data_start);
        let get_line = |row: &Row| get_first_line(&text[row.offset..]);

        let mut metadata = Metadata::default();
        preamble.iter().for_each(|row| metadata.insert_cells(row.cell(0), row.cell(1)));
        let time_position = (1..body.kinds.len()).find(|&position| is_time_after_date(data, position));
        if delimiter == WHITESPACE {
            for row in preamble.iter_mut() {
                header::resplit_whitespace_row(row, get_line(row), body.kinds.len());
                let lacks_one_name = row.cells.len() + 1 == body.kinds.len();
                if let Some(position) = time_position.filter(|_| lacks_one_name) {
                    row.cells.insert(position, "time".into());
                    row.kinds.insert(position, Kind::Text);
                }
            }
        }
        insert_row_number_heading(preamble, data);
        let header = if has_numeric_header {
            Header::new(preamble, Some(0), None)
        } else {
            Header::find(preamble, &body)
        };
        if let (None, Some(row)) = (header.name_row, preamble.last()) {
            ensure!(
                row.width() < 2
                    || row.line_index + 1 < data[0].line_index
                    || row.kinds.contains(&Kind::Number),
                "\"{}\" has {} names for {} columns; name each column, or pass --skip-lines if it is a title",
                get_line(row).chars().take(40).collect::<String>(),
                row.width(),
                body.kinds.len()
            );
        }
        let filled_width = body.filled_positions.last().map_or(0, |last| last + 1);
        let field_count = header.name_row.map_or(0, |index| preamble[index].width()).max(filled_width);
        let margin_width =
            measure_margin(data, &body, |position| header.get_heading(preamble, position).0.is_empty());
        data.iter()
            .filter(|_| margin_width > 0)
            .for_each(|row| metadata.insert_cells(row.cell(0), row.cell(1)));

        let positions = margin_width..field_count;
        let notations = NotationInference::new(
            data,
            &text[data[0].offset..],
            delimiter,
            positions.clone(),
            dialect,
            options,
        );
        let mut columns = Vec::new();
        for position in positions.filter(|&position| Some(position) != time_position) {
            let (name, unit) = header.get_heading(preamble, position);
            let unit = unit.or_else(|| cell_units.get(position)?.clone());
            let kind = infer_kind(data, position);
            if let (Kind::Empty, Some(unit_row)) = (kind, header.unit_row) {
                metadata.insert(&name, preamble[unit_row].cell(position));
            }
            if name.is_empty() && kind == Kind::Empty && (header.name_row.is_some() || columns.is_empty()) {
                continue;
            }
            let has_time_field = Some(position + 1) == time_position;
            let notation = notations.infer(&name, kind, position, has_time_field);
            let is_numeric_date = matches!(notation, Notation::CompactDate | Notation::SerialDate { .. });
            let parse_preview =
                |row: &Row| notation.parse_preview(row.cell(position), row.cell(position + 1));
            columns.push(Column {
                is_named: !name.is_empty(),
                name,
                unit,
                kind: if is_numeric_date { Kind::Date } else { kind },
                preview: data.iter().map(parse_preview).collect(),
                alias: has_time_field.then(|| header.get_heading(preamble, position + 1).0),
                position,
                notation,
            });
        }
        name_last_column(&mut columns, &metadata);
        if header.name_row.is_none() {
            check_leading_integers(data)?;
            assign_names(&mut columns, &options.column_names)?;
        }
        make_names_unique(&mut columns);

        let header_rows = [header.name_row, header.unit_row].into_iter().flatten();
        let header_end = header_rows.clone().max().map_or(data_start, |last| last + 1);
        let layout = Self {
            delimiter,
            data_offset: data[0].offset,
            data_line_index: data[0].line_index,
            margin_width,
            min_field_count: filled_width.min(find_median_field_count(data)),
            field_count,
            preamble_lines: preamble.iter().map(|row| get_line(row).to_owned()).collect(),
            header_lines: header_rows.map(|index| get_line(&preamble[index]).to_owned()).collect(),
            skipped_lines: (header_end < data_start)
                .then(|| preamble[header_end].line_index + 1..=preamble[data_start - 1].line_index + 1),
            has_numeric_header,
            last_field_precision: find_last_field_precision(data),
            sample_interval: metadata.find_sample_interval(),
            metadata,
            sampled_row_count: if body.has_values() && !is_metadata_list(data) { data.len() } else { 0 },
        };
        Ok((layout, columns))
    }

    /// Shifts the positions past a prefix of the text that was excluded from the inference.
    pub fn shift(mut self, byte_count: usize, line_count: u64) -> Self {
        self.data_offset += byte_count;
        self.data_line_index += line_count;
        self.skipped_lines =
            self.skipped_lines.map(|lines| lines.start() + line_count..=lines.end() + line_count);
        self
    }
}

struct Sample<'a> {
    delimiter: u8,
    rows: Vec<Row<'a>>,
    body: BodyPattern,
    /// For each position, the unit that follows the number in all its cells.
    cell_units: Vec<Option<String>>,
}

/// Samples the first rows, enlarging the sample until it reaches the data.
fn sample_rows<'a>(text: &'a str, known_delimiter: Option<u8>, options: &ReadOptions) -> Result<Sample<'a>> {
    let mut attempt = 0;
    loop {
        let row_count = SAMPLE_ROW_COUNTS[attempt];
        attempt += 1;
        let delimiter = known_delimiter
            .map_or_else(|| delimiter::infer_delimiter(text, row_count, options.decimal), Ok)?;
        let mut rows = sample::read_rows(text, delimiter, row_count)?;
        ensure!(!rows.is_empty(), NoRows("the table is empty"));
        let cell_units = sample::strip_cell_units(&mut rows);
        let body = BodyPattern::infer(&rows);
        let is_final = rows.len() < row_count || attempt == SAMPLE_ROW_COUNTS.len();
        if (body.has_values() && body.kinds[0] != Kind::Text) || is_final || !is_metadata_list(&rows) {
            return Ok(Sample { delimiter, rows, body, cell_units });
        }
    }
}

/// Inserts the empty heading that R omits above its column of row numbers.
fn insert_row_number_heading(preamble: &mut [Row], data: &[Row]) {
    if let Some(row) = preamble.last_mut()
        && row.cells.len() > 1
        && row.cells.len() + 1 == data[0].cells.len()
        && data.iter().zip(1..).all(|(row, number)| row.cell(0) == number.to_string())
    {
        row.cells.insert(0, "".into());
        row.kinds.insert(0, Kind::Empty);
    }
}

/// Rejects a single column that starts with a large integer among samples with a fixed number of fractional digits.
/// Some instruments write the sample rate and count there.
fn check_leading_integers(data: &[Row]) -> Result<()> {
    const MAX_LEADING_ROW_COUNT: usize = 8;
    let Some((leading, samples)) = data.split_at_checked(MAX_LEADING_ROW_COUNT) else { return Ok(()) };
    if find_last_field_precision(samples).is_none() || data.iter().any(|row| row.width() > 1) {
        return Ok(());
    }
    let magnitudes =
        samples.iter().filter_map(|row| number::parse_cell(row.cell(0), None).ok()).map(f64::abs);
    let max_magnitude = magnitudes.fold(0.1, f64::max);
    let is_outlier =
        |row: &&Row| row.cell(0).parse::<u32>().is_ok_and(|value| f64::from(value) > 10.0 * max_magnitude);
    if let Some(row) = leading.iter().rfind(is_outlier) {
        bail!(
            "\"{}\" near the top is an integer far outside the range of the samples, and could be a sample count or \
             rate; pass --skip-lines with the number of lines before the first sample",
            row.cell(0)
        );
    }
    Ok(())
}

fn find_last_field_precision(data: &[Row]) -> Option<usize> {
    /// A shorter table may have been typed, with inconsistent precision.
    const MIN_ROW_COUNT: usize = 50;
    let mut digit_counts = (data.split_last()?.1.iter())
        .map(|row| number::count_fraction_digits(row.cells.last().map_or("", |cell| cell)));
    let first = digit_counts.next()?;
    (data.len() >= MIN_ROW_COUNT && first > 0 && digit_counts.all(|count| count == first)).then_some(first)
}

fn find_median_field_count(data: &[Row]) -> usize {
    let mut counts: Vec<usize> = data.iter().map(|row| row.cells.len()).collect();
    counts.sort_unstable();
    counts[counts.len() / 2]
}

/// Whether `position` holds times of day, and the previous position holds dates without one.
fn is_time_after_date(data: &[Row], position: usize) -> bool {
    infer_kind(data, position) == Kind::Clock
        && infer_kind(data, position - 1) == Kind::Date
        && data.iter().all(|row| !row.cell(position - 1).contains(':'))
}

/// Counts the metadata fields left of the data: unnamed, starting with text, and sparse or ending in an empty column.
fn measure_margin(data: &[Row], body: &BodyPattern, is_unnamed: impl Fn(usize) -> bool) -> usize {
    if !is_unnamed(0) || !data.iter().any(|row| row.kind(0) == Kind::Text) {
        return 0;
    }
    let is_empty = |&position: &usize| data.iter().all(|row| row.cell(position).is_empty());
    let empty_position = (1..body.kinds.len()).take_while(|&position| is_unnamed(position)).find(is_empty);
    empty_position.map_or(0, |position| position + 1).max(body.filled_positions.first().copied().unwrap_or(0))
}

/// Takes the name and unit of an unnamed last column from an oscilloscope's metadata.
fn name_last_column(columns: &mut [Column], metadata: &Metadata) {
    let Some(last) = columns.last_mut().filter(|last| !last.is_named) else { return };
    last.alias = metadata.get(&["source", "channel"]).map(str::to_owned);
    last.unit = metadata.get(&["verticalunits", "verticalunit", "yunit", "yunits"]).and_then(parse_unit);
    if let Some(name) = last.alias.clone().filter(|name| !name.is_empty()) {
        (last.name, last.is_named) = (name, true);
    }
}
