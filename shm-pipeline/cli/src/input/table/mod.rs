//! The table reader: infers the layout from the first rows, then streams the rest.

mod blocks;
mod from_arrays;
mod growing;
mod layout;
mod parse;
mod rows;
mod text_rows;
mod workbook;

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::array::{self, Variable};
use super::inputs::{describe_path, is_regular_file};
use super::source::ByteSource;
use super::text::tokeniser::{NO_DELIMITER, Tokeniser};
use super::text::units::split_unit_suffix;
use super::{ArrayFormat, Format, Inputs, to_name_key};
use blocks::{BlockReader, decode_block};
use from_arrays::MemoryTable;
pub use growing::Bookmark;
pub use layout::{Column, has_no_rows};
use layout::{Dialect, Layout};
use parse::Schema;
pub use parse::{Batch, Labels, Selection};
use rows::RowSource;
pub use rows::Rows;
use text_rows::TextRows;
use workbook::{Sheet, Workbook};

/// The maximum number of bytes read for layout inference: usually enough to reach a day of the month above 12.
const MAX_HEAD_SIZE: usize = 4 << 20;
/// The number of data rows that determine the layout. Requiring more would delay the output for a pipe.
const MIN_SAMPLED_ROW_COUNT: usize = 4;

/// A table whose columns are known and whose rows have not been read yet.
pub struct Table<'a> {
    inputs: &'a Inputs,
    source: String,
    sheet_name: Option<String>,
    columns: Vec<Column>,
    body: Body,
}

enum Body {
    Text {
        layout: Box<Layout>,
        /// The data rows that were read with the header.
        head: Vec<u8>,
        blocks: BlockReader,
        /// In bytes, or 0 if unknown.
        size: u64,
    },
    Memory(MemoryTable),
}

impl Inputs {
    /// Opens a text table, a workbook's sheet, a file of arrays or standard input.
    ///
    /// # Errors
    /// If `path` cannot be read, has another format, or has no rows of data.
    pub fn open_table(&self, path: &Path) -> Result<Table<'_>> {
        self.open_table_in_sheet(path, self.options.sheet.as_deref())
    }

    /// As [`open_table`](Self::open_table), but a workbook is opened at `sheet`, whatever `--sheet` says.
    ///
    /// # Errors
    /// As [`open_table`](Self::open_table).
    pub fn open_table_in_sheet(&self, path: &Path, sheet: Option<&str>) -> Result<Table<'_>> {
        let source = describe_path(path);
        match Format::detect(path)? {
            Format::Text => {
                let blocks =
                    BlockReader::new(self.open_stream(path)?, !is_regular_file(path), self.options.encoding);
                let is_compressed =
                    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
                let size =
                    path.metadata().ok().filter(|_| !is_compressed).map_or(0, |metadata| metadata.len());
                Table::open_text(self, source, blocks, size, Dialect::default())
            }
            Format::Workbook => {
                let bytes = self.open_binary(path)?.read_all()?;
                let sheet =
                    Workbook::open(&bytes).and_then(|mut workbook| workbook.read_sheet(sheet, &self.options));
                let Sheet { name, csv, decimal, has_1904_epoch, skipped_names } =
                    sheet.with_context(|| source.clone())?;
                for skipped_name in skipped_names {
                    self.warn(format!(
                        "{source}: skipped the sheet \"{skipped_name}\", which holds no table"
                    ));
                }
                let blocks = BlockReader::new(Box::new(Cursor::new(csv)), false, None);
                let dialect = Dialect { delimiter: Some(b','), decimal: Some(decimal), has_1904_epoch };
                let table =
                    Table::open_text(self, format!("{source}, sheet \"{name}\""), blocks, 0, dialect)?;
                Ok(Table { sheet_name: Some(name), ..table })
            }
            Format::Arrays(format) => Table::open_arrays(self, source, &self.read_variables(path, format)?),
            format => Err(format.create_mismatch_error(path, "a table")),
        }
    }

    /// Opens a text table from a reader, as if it were a pipe (`is_live`) or a file.
    ///
    /// # Errors
    /// As [`open_table`](Self::open_table).
    pub fn open_table_from(
        &self,
        source: &str,
        text: impl Read + Send + 'static,
        is_live: bool,
    ) -> Result<Table<'_>> {
        let blocks = BlockReader::new(Box::new(text), is_live, self.options.encoding);
        Table::open_text(self, source.to_owned(), blocks, 0, Dialect::default())
    }

    /// Opens the content of a file of arrays as a table.
    ///
    /// # Errors
    /// As [`open_table`](Self::open_table).
    pub fn open_table_from_arrays(
        &self,
        source: &str,
        bytes: Vec<u8>,
        format: ArrayFormat,
    ) -> Result<Table<'_>> {
        let variables = array::read_variables(ByteSource::new(Cursor::new(bytes))?, format)?;
        Table::open_arrays(self, source.to_owned(), &variables)
    }

    /// Lists the sheets of `path` that hold a table. The list is empty if `path` is not a workbook.
    ///
    /// # Errors
    /// If the workbook cannot be read.
    pub fn list_sheets(&self, path: &Path) -> Result<Vec<String>> {
        if Format::detect(path)? != Format::Workbook {
            return Ok(Vec::new());
        }
        let bytes = self.open_binary(path)?.read_all()?;
        let sheets = Workbook::open(&bytes).and_then(|mut workbook| workbook.find_tables(usize::MAX));
        Ok(sheets.with_context(|| describe_path(path))?.0.into_iter().map(|(name, _)| name).collect())
    }
}

impl<'a> Table<'a> {
    fn open_arrays(inputs: &'a Inputs, source: String, variables: &[Variable]) -> Result<Self> {
        let warn = |message| inputs.warn(format!("{source}: {message}"));
        let (table, columns) =
            MemoryTable::new(variables, &inputs.options, &warn).with_context(|| source.clone())?;
        Ok(Self { inputs, source, sheet_name: None, columns, body: Body::Memory(table) })
    }

    fn open_text(
        inputs: &'a Inputs,
        source: String,
        mut blocks: BlockReader,
        size: u64,
        dialect: Dialect,
    ) -> Result<Self> {
        let (mut block, mut text) = (Vec::new(), String::new());
        let mut inferred_length = 0;
        let (layout, columns) = loop {
            blocks.read_block(&mut block).with_context(|| source.clone())?;
            text.push_str(&decode_block(&block));
            let is_final = blocks.is_at_end || text.len() >= MAX_HEAD_SIZE;
            // Past 4 kB, inference is repeated only when the text has about doubled, which keeps it linear.
            if !is_final && text.len() < inferred_length + inferred_length / 4096 * 4096 {
                continue;
            }
            inferred_length = text.len();
            let mut tokeniser = Tokeniser::new(&text, NO_DELIMITER);
            (0..inputs.options.skip_lines.min(text.len())).for_each(|_| tokeniser.skip_line());
            let result = Layout::infer(&text[tokeniser.offset()..], dialect, &inputs.options);
            let is_determined = |(layout, columns): &(Layout, Vec<Column>)| {
                layout.sampled_row_count >= MIN_SAMPLED_ROW_COUNT
                    && (blocks.is_live || !columns.iter().any(Column::has_ambiguous_dates))
            };
            if is_final || result.as_ref().is_ok_and(is_determined) {
                let (layout, columns) = result.with_context(|| source.clone())?;
                break (layout.shift(tokeniser.offset(), tokeniser.line_index()), columns);
            }
        };
        ensure!(!columns.is_empty(), "{source}: the table has no columns of data");
        if let Some(lines) = &layout.skipped_lines {
            let (first, last) = (lines.start(), lines.end());
            let lines =
                if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
            inputs.warn(format!("{source}: skipped text between the column names and the data ({lines})"));
        }
        if layout.has_numeric_header {
            inputs.warn(format!(
                "{source}: the first row holds consecutive integers, and was read as the column names"
            ));
        }
        let head = text.into_bytes().split_off(layout.data_offset);
        Ok(Self {
            inputs,
            source,
            sheet_name: None,
            columns,
            body: Body::Text { layout: Box::new(layout), head, blocks, size },
        })
    }

    /// The file's name, for messages.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The name of the sheet, if the file is a workbook.
    pub fn sheet_name(&self) -> Option<&str> {
        self.sheet_name.as_deref()
    }

    /// The columns, left to right.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The comma-separated column names, for messages.
    pub fn names(&self) -> String {
        super::list_names(self.columns().iter().map(|column| column.name.as_str()))
    }

    /// The interval between rows in seconds, if the file's metadata gives it.
    pub fn sample_interval(&self) -> Option<f64> {
        match &self.body {
            Body::Text { layout, .. } => layout.sample_interval,
            Body::Memory(table) => table.sample_interval,
        }
    }

    /// Returns the limits, such as a critical length, that the file states outside its columns. Each has a name key.
    pub fn list_limits(&self) -> Vec<(&str, f64)> {
        match &self.body {
            Body::Text { layout, .. } => layout.metadata.list_limits(),
            Body::Memory(table) => table.metadata.list_limits(),
        }
    }

    /// Moves the unit of a name such as `depth_mm` to its column's unit, unless two names would then be equal.
    /// The full name still finds the column.
    pub fn split_unit_suffixes(&mut self) {
        let get_key = |name: &str| to_name_key(split_unit_suffix(name).map_or(name, |(stem, _)| stem));
        let mut counts = HashMap::<String, usize>::new();
        self.columns.iter().for_each(|column| *counts.entry(get_key(&column.name)).or_default() += 1);
        for column in self.columns.iter_mut().filter(|column| column.unit.is_none()) {
            let name = column.name.clone();
            if let Some((stem, unit)) = split_unit_suffix(&name).filter(|_| counts[&get_key(&name)] == 1) {
                (column.name, column.unit) = (stem.to_owned(), Some(unit.to_owned()));
                column.alias = Some(name);
            }
        }
    }

    /// Returns the index of the column that matches the earliest of `names`, ignoring case, spacing and units.
    ///
    /// # Errors
    /// If several columns match that name.
    pub fn find(&self, names: &[&str]) -> Result<Option<usize>> {
        let columns = self.columns();
        let exact_key: fn(&str) -> String = |name| name.trim().to_lowercase();
        let stem_key: fn(&str) -> String = |name| to_name_key(name.split(['(', '[']).next().unwrap_or(name));
        for name in names {
            for to_key in [exact_key, to_name_key, stem_key] {
                let key = to_key(name);
                // `SG(2)` must not match `SG(1)`, so stems are compared only if `name` has no brackets.
                if key.is_empty() || (key != exact_key(name) && key != to_name_key(name)) {
                    continue;
                }
                let mut matches = columns.iter().enumerate().filter(|(_, column)| {
                    to_key(&column.name) == key
                        || column.alias.as_deref().is_some_and(|alias| to_key(alias) == key)
                });
                match (matches.next(), matches.next()) {
                    (Some((_, first)), Some((_, second))) => bail!(
                        "{}: \"{name}\" could be column \"{}\" or \"{}\"; rename one, or give the full name",
                        self.source,
                        first.name,
                        second.name
                    ),
                    (Some((index, _)), None) => return Ok(Some(index)),
                    _ => {}
                }
            }
        }
        Ok(None)
    }

    /// Returns the index of the column that matches `name`.
    ///
    /// # Errors
    /// If no column or several columns match.
    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(&[name])?.with_context(|| {
            format!("{} has no column \"{name}\"; its columns are {}", self.source, self.names())
        })
    }

    /// Starts reading the columns in `selection`.
    ///
    /// # Errors
    /// If `selection` contains a column twice.
    pub fn select(self, selection: Selection) -> Result<Rows<'a>> {
        let mut selected = HashSet::new();
        if let Some(&duplicate) =
            selection.numbers.iter().chain(&selection.texts).find(|&&index| !selected.insert(index))
        {
            bail!("{}: column \"{}\" is given two roles", self.source, self.columns()[duplicate].name);
        }
        let rows = match self.body {
            Body::Text { layout, head, blocks, size } => {
                let schema = Schema::new(*layout, self.columns, selection.clone());
                RowSource::Text(TextRows::new(self.inputs, &self.source, size, schema, head, blocks))
            }
            Body::Memory(table) => RowSource::Memory(table, self.columns),
        };
        Ok(Rows::new(self.inputs, self.source, selection, rows))
    }
}
