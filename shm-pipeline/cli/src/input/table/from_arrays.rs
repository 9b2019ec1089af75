//! Presents the variables of a binary file as a table: a vector is a column, and a matrix is several.

use anyhow::{Result, bail, ensure};

use super::layout::{Column, assign_names, make_names_unique};
use super::parse::{Batch, Labels, Selection};
use crate::input::array::{Content, Variable, find_sample_interval, find_variable, list_paths};
use crate::input::text::Kind;
use crate::input::text::metadata::{Metadata, is_limit_name};
use crate::input::text::notation::Notation;
use crate::input::text::number::Values;
use crate::input::text::tokeniser::MAX_COLUMN_COUNT;
use crate::input::text::units::to_alphanumeric;
use crate::input::{ReadOptions, dates, list_names};

const PREVIEW_ROW_COUNT: usize = 100;
/// The number of cells in a batch.
const BATCH_CELL_COUNT: usize = 1 << 15;

enum ColumnData {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

/// The columns of a table that is held in memory.
pub(super) struct MemoryTable {
    data: Vec<ColumnData>,
    pub row_count: usize,
    next_row: usize,
    pub sample_interval: Option<f64>,
    /// The scalars that state a limit.
    pub metadata: Metadata,
}

impl MemoryTable {
    /// Builds a table from the variables or groups named in `options`, or from all that are not scalars.
    /// `warn` receives a message about variables of unknown shape.
    pub fn new(
        variables: &[Variable],
        options: &ReadOptions,
        warn: &dyn Fn(String),
    ) -> Result<(Self, Vec<Column>)> {
        let selected = select_variables(variables, &options.variables)?;
        if options.variables.is_empty() {
            let is_object = |variable: &&Variable| {
                matches!(variable.content, Content::Unsupported(_)) && variable.shape.is_empty()
            };
            let objects = list_paths(variables.iter().filter(is_object));
            if !objects.is_empty() {
                warn(format!("skipped variables that are objects and not arrays: {objects}"));
            }
        }
        let row_count = find_row_count(&selected)?;
        let (mut data, mut columns) = (Vec::new(), Vec::new());
        let mut name_counts = std::collections::HashMap::new();
        selected.iter().for_each(|variable| *name_counts.entry(variable.name()).or_insert(0) += 1);
        for variable in &selected {
            let name = if name_counts[variable.name()] == 1 { variable.name() } else { &variable.path };
            let shape = variable.get_matrix_shape()?;
            let count = variable.element_count() / row_count;
            ensure!(
                columns.len() + count <= MAX_COLUMN_COUNT,
                "{} exceeds the limit of {MAX_COLUMN_COUNT} columns; if each column is a reading, transpose it",
                variable.describe()
            );
            let parts = match &variable.content {
                Content::Texts(texts) if shape.is_none() => vec![ColumnData::Texts(texts.clone())],
                _ => {
                    let is_transposed = shape.is_some_and(|[rows, _]| rows != row_count);
                    variable.read_columns(is_transposed)?.into_iter().map(ColumnData::Numbers).collect()
                }
            };
            for (index, part) in parts.into_iter().enumerate() {
                let name = match shape {
                    None => name.to_owned(),
                    Some(_) if selected.len() == 1 => String::new(),
                    Some(_) => format!("{name}({})", index + 1),
                };
                columns.push(describe_column(variable, name, &part, columns.len()));
                data.push(part);
            }
        }
        if columns.iter().all(|column| !column.is_named) {
            assign_names(&mut columns, &options.column_names)?;
        }
        make_names_unique(&mut columns);
        let intervals: Vec<f64> = selected.iter().filter_map(|variable| variable.sample_interval).collect();
        if let Some(other) = intervals.iter().find(|&interval| (interval / intervals[0] - 1.0).abs() > 1e-6) {
            bail!(
                "the variables have sample intervals of {} s and {other} s; choose those of one table with --variables",
                intervals[0]
            );
        }
        let sample_interval = find_sample_interval(variables, selected[0]);
        let mut metadata = Metadata::default();
        for variable in
            variables.iter().filter(|variable| variable.is_numeric() && variable.element_count() == 1)
        {
            let is_in_scope = || selected.iter().any(|column| column.path.starts_with(variable.group()));
            if is_limit_name(variable.name()) && (is_in_scope() || options.variables.is_empty()) {
                metadata.insert(variable.name(), &variable.read_values()?[0].to_string());
            }
        }
        Ok((Self { data, row_count, next_row: 0, sample_interval, metadata }, columns))
    }

    /// Returns the next rows of the columns in `selection`. Their line numbers are their row numbers.
    pub fn read_batch(&mut self, columns: &[Column], selection: &Selection) -> Result<Option<Batch>> {
        let batch_row_count = (BATCH_CELL_COUNT / selection.numbers.len().max(1)).max(64);
        let rows = self.next_row..self.row_count.min(self.next_row + batch_row_count);
        self.next_row = rows.end;
        let mut batch = Batch { lines: rows.clone().map(|row| row as u64 + 1).collect(), ..Batch::default() };
        for &index in &selection.numbers {
            let ColumnData::Numbers(values) = &self.data[index] else {
                bail!("column \"{}\" is text, expected numbers", columns[index].name)
            };
            batch.numbers.push(values[rows.clone()].to_vec());
        }
        for &index in &selection.texts {
            let mut labels = Labels::default();
            for row in rows.clone() {
                match &self.data[index] {
                    ColumnData::Texts(texts) => labels.push(texts[row].trim()),
                    ColumnData::Numbers(values) if values[row].is_nan() => labels.push(""),
                    ColumnData::Numbers(values) if columns[index].kind == Kind::Date => {
                        labels.push(&dates::format(values[row]))
                    }
                    ColumnData::Numbers(values) => labels.push(&values[row].to_string()),
                }
            }
            batch.texts.push(labels);
        }
        Ok((!rows.is_empty()).then_some(batch))
    }
}

fn select_variables<'a>(variables: &'a [Variable], names: &[String]) -> Result<Vec<&'a Variable>> {
    let arrays = || variables.iter().filter(|variable| variable.element_count() > 1);
    let mut selected = Vec::new();
    for name in names {
        let key = to_alphanumeric(name);
        let old_count = selected.len();
        selected
            .extend(arrays().filter(|variable| !key.is_empty() && to_alphanumeric(variable.group()) == key));
        if selected.len() == old_count {
            selected.push(find_variable(variables, name)?);
        }
    }
    if names.is_empty() {
        // Text of another length than every numeric array, such as a list of channel names, is not a column.
        let extents: std::collections::HashSet<usize> = arrays()
            .filter(|variable| variable.is_numeric())
            .filter_map(|variable| variable.shape.iter().copied().max())
            .collect();
        let is_column = |variable: &&Variable| {
            !matches!(variable.content, Content::Texts(_)) || extents.contains(&variable.element_count())
        };
        selected.extend(arrays().filter(is_column));
    }
    if selected.is_empty() {
        // Reading an unsupported variable reports its type.
        variables
            .iter()
            .filter(|variable| matches!(variable.content, Content::Unsupported(_)))
            .try_for_each(|variable| variable.read_values().map(drop))?;
        let scalars = list_paths(variables.iter().filter(|variable| variable.is_numeric()).take(4));
        ensure!(
            scalars.is_empty(),
            "the file has only scalars, such as {scalars}; save each column as a vector, and not as a field of a struct array"
        );
        bail!("the file has no numeric arrays");
    }
    Ok(selected)
}

/// Returns the length that all `variables` share: that of the vectors, or else the row count of the matrices.
fn find_row_count(variables: &[&Variable]) -> Result<usize> {
    let shapes = variables.iter().map(|variable| variable.get_matrix_shape()).collect::<Result<Vec<_>>>()?;
    let vector_index = shapes.iter().position(Option::is_none);
    let row_count = vector_index
        .map_or_else(|| shapes[0].map_or(1, |[rows, _]| rows), |index| variables[index].element_count());
    let is_consistent = variables.iter().zip(&shapes).all(|(variable, shape)| match shape {
        None => variable.element_count() == row_count,
        Some([rows, columns]) => *rows == row_count || (vector_index.is_some() && *columns == row_count),
    });
    if !is_consistent {
        let descriptions: Vec<String> =
            variables.iter().map(|variable| format!("{} {:?}", variable.path, variable.shape)).collect();
        bail!(
            "the variables have different lengths; choose those of one table, or their group, with --variables: {}",
            list_names(descriptions.iter().map(String::as_str))
        );
    }
    Ok(row_count)
}

fn describe_column(variable: &Variable, name: String, data: &ColumnData, position: usize) -> Column {
    let to_preview = |&value: &f64| if Values::Readings.is_sentinel(value) { f64::NAN } else { value };
    let (kind, preview) = match data {
        ColumnData::Numbers(values) => (
            if variable.is_timestamp { Kind::Date } else { Kind::Number },
            values.iter().take(PREVIEW_ROW_COUNT).map(to_preview).collect(),
        ),
        ColumnData::Texts(texts) => (Kind::Text, vec![f64::NAN; texts.len().min(PREVIEW_ROW_COUNT)]),
    };
    Column {
        is_named: !name.is_empty(),
        alias: (name == variable.name() && name != variable.path).then(|| variable.path.clone()),
        name,
        unit: variable.unit.clone(),
        kind,
        preview,
        position,
        notation: Notation::Number { decimal: None, allows_grouping: true },
    }
}
