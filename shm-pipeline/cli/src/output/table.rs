//! A table of formatted cells, which the terminal and the HTML page both render.

/// A header and rows of formatted cells. A missing value is a dash.
#[derive(Clone, Debug)]
pub struct TextTable {
    /// Empty for a list of properties.
    pub header: Vec<String>,
    /// The cells, row by row.
    pub rows: Vec<Vec<String>>,
}

impl TextTable {
    /// Creates a table with one column per name in `header`.
    pub fn new(header: &[&str], rows: Vec<Vec<String>>) -> Self {
        Self { header: header.iter().map(|&name| name.to_owned()).collect(), rows }
    }

    /// Creates a table with no header and one row per `(name, value)`.
    pub fn from_properties(properties: Vec<(&str, String)>) -> Self {
        Self::new(&[], properties.into_iter().map(|(name, value)| vec![name.to_owned(), value]).collect())
    }

    /// Removes the columns that contain only dashes.
    pub fn without_empty_columns(mut self) -> Self {
        for index in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[index] == "-") {
                self.remove_column(index);
            }
        }
        self
    }

    /// Removes column `index` from the header and from every row.
    fn remove_column(&mut self, index: usize) {
        self.header.remove(index);
        for row in &mut self.rows {
            row.remove(index);
        }
    }

    /// Keeps the first `max_row_count` rows, and returns the number removed.
    pub fn truncate_rows(&mut self, max_row_count: usize) -> usize {
        let removed_count = self.rows.len().saturating_sub(max_row_count);
        self.rows.truncate(max_row_count);
        removed_count
    }

    /// Returns, for each column, whether all its cells are numbers, percentages, dashes, `unbounded` or empty.
    pub(super) fn find_numeric_columns(&self) -> Vec<bool> {
        let is_numeric = |cell: &String| {
            matches!(cell.as_str(), "" | "-" | "unbounded")
                || cell.trim_end_matches('%').parse::<f64>().is_ok()
        };
        let column_count = self.rows.iter().map(Vec::len).fold(self.header.len(), usize::max);
        Vec::from_fn(column_count, |index| self.rows.iter().filter_map(|row| row.get(index)).all(is_numeric))
    }
}
