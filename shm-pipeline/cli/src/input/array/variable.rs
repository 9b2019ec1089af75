//! A named array in a binary file, independent of the file's format.

use anyhow::{Result, bail, ensure};

use super::sample_type::{Chunks, concatenate};
use crate::input::reserve;

/// The limit on the variables in one file, counting struct fields and cells.
pub const MAX_VARIABLE_COUNT: usize = 100_000;
/// The limit on the nesting of structs, cells and groups.
pub const MAX_DEPTH: usize = 32;

pub enum Content {
    /// Opens the values in storage order. They are read only if the variable is selected.
    Numbers(Box<dyn Fn() -> Result<Chunks<'static>> + Send>),
    Texts(Vec<String>),
    /// Data of a type that cannot be read, described as a noun phrase.
    Unsupported(String),
}

impl Content {
    /// Creates numeric content that `load` reads in one piece.
    pub fn from_loader(load: impl Fn() -> Result<Vec<f64>> + Send + 'static) -> Self {
        Self::Numbers(Box::new(move || Ok(Box::new(std::iter::once(Ok(load()?))))))
    }
}

pub struct Variable {
    /// The full name, such as `scope.signal` or `group/channel`. It is empty for the array of an .npy file.
    pub path: String,
    /// Empty if the shape is unknown or the variable is a scalar.
    pub shape: Vec<usize>,
    pub is_column_major: bool,
    pub content: Content,
    pub unit: Option<String>,
    /// In seconds.
    pub sample_interval: Option<f64>,
    /// Whether the values are seconds since 1970.
    pub is_timestamp: bool,
}

impl Variable {
    pub fn new(path: String, shape: Vec<usize>, content: Content) -> Self {
        Self {
            path,
            shape,
            is_column_major: false,
            content,
            unit: None,
            sample_interval: None,
            is_timestamp: false,
        }
    }

    /// The last component of the path.
    pub fn name(&self) -> &str {
        &self.path[self.group().len()..]
    }

    /// The path of the enclosing struct or group, with its trailing separator.
    pub fn group(&self) -> &str {
        // A name in a group may contain a dot, but a MATLAB name cannot contain a slash.
        let separator = self.path.rfind('/').or_else(|| self.path.rfind('.'));
        &self.path[..separator.map_or(0, |index| index + 1)]
    }

    pub fn element_count(&self) -> usize {
        self.shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.content, Content::Numbers(_))
    }

    /// Returns the row and column counts of a matrix, or `None` for a row or column vector.
    pub fn get_matrix_shape(&self) -> Result<Option<[usize; 2]>> {
        ensure!(self.element_count() > 0, "{} is empty", self.describe());
        match self.shape.iter().filter(|&&extent| extent > 1).collect::<Vec<_>>()[..] {
            [] | [_] => Ok(None),
            [&row_count, &column_count] => Ok(Some([row_count, column_count])),
            _ => bail!("{} has the shape {:?}, expected a vector or a matrix", self.describe(), self.shape),
        }
    }

    /// Streams the values in row-major order.
    pub fn stream_rows(&self) -> Result<Chunks<'static>> {
        let (Some([row_count, _]), true) = (self.get_matrix_shape()?, self.is_column_major) else {
            return self.open();
        };
        let values = self.read_values()?;
        let get_row = move |row| Ok(values[row..].iter().step_by(row_count).copied().collect());
        Ok(Box::new((0..row_count).map(get_row)))
    }

    /// Reads the columns of a matrix, or its rows if `is_transposed`. A vector is one column.
    pub fn read_columns(&self, is_transposed: bool) -> Result<Vec<Vec<f64>>> {
        let values = self.read_values()?;
        let Some(shape) = self.get_matrix_shape()? else { return Ok(vec![values]) };
        let count = shape[usize::from(!is_transposed)];
        let length = values.len() / count;
        let (start_step, stride) =
            if self.is_column_major == is_transposed { (1, count) } else { (length, 1) };
        let extract_column = |index: usize| {
            let mut column = Vec::new();
            reserve(&mut column, length)?;
            column.extend(values[index * start_step..].iter().step_by(stride).take(length));
            Ok(column)
        };
        (0..count).map(extract_column).collect()
    }

    /// Reads all values in storage order.
    pub fn read_values(&self) -> Result<Vec<f64>> {
        let values = concatenate(self.open()?)?;
        let (actual, expected) = (values.len(), self.element_count());
        ensure!(actual == expected, "{} has {actual} values, expected {expected}", self.describe());
        Ok(values)
    }

    fn open(&self) -> Result<Chunks<'static>> {
        match &self.content {
            Content::Numbers(open) => open(),
            Content::Texts(_) => bail!("{} is text, expected numbers", self.describe()),
            Content::Unsupported(description) => {
                bail!(
                    "{} is {description}, which shm does not read; save it as a real array",
                    self.describe()
                )
            }
        }
    }

    /// Returns the variable's name for messages.
    pub fn describe(&self) -> String {
        if self.path.is_empty() { "the array".to_owned() } else { format!("\"{}\"", self.path) }
    }
}
