//! Row-stochastic matrices.

use std::ops::Index;

use crate::error::{Error, Result, check_length, check_min_count, require};
use crate::limits::MAX_CELLS;
use crate::markov::matrix_row::{Row, Term};
use crate::sort::{collect_sorted, sort_entries};

/// How far from 1 the sum of a row given by a caller may be.
const ROW_SUM_TOLERANCE: f64 = 1e-9;

/// A matrix whose rows are probability distributions, indexed as `matrix[(row, column)]`.
///
/// In a morph matrix a row is a state and a column is the next symbol. A state is the last `depth`
/// symbols read as a number, the oldest most significant.
///
/// When a window is much shorter than the matrix is large, only the words that occur are stored, so
/// time and memory follow the window. That changes no value.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unvalidated"))]
pub struct StochasticMatrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
    sparse: Option<SparseIndex>,
    #[cfg_attr(feature = "serde", serde(skip))]
    uniform: f64,
}

/// The compressed-row index of the stored values. A row without an entry is uniform.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SparseIndex {
    pub rows: Vec<SparseRow>,
    pub columns: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SparseRow {
    pub row: u32,
    /// Where this row's values end, and the next listed row's begin.
    pub end: u32,
    /// The value in every column that is not stored.
    #[cfg_attr(feature = "serde", serde(rename = "rest"))]
    pub fill_value: f64,
}

impl StochasticMatrix {
    /// A matrix from its values, row by row.
    ///
    /// # Errors
    /// When the number of values is not `rows * columns`, is zero or exceeds [`MAX_CELLS`], or when a
    /// row is not a probability distribution.
    pub fn new(rows: usize, columns: usize, values: Vec<f64>) -> Result<Self> {
        Self::new_unchecked(rows, columns, values, None).validate()
    }

    /// The mean of matrices of one shape.
    ///
    /// # Errors
    /// When there are none, or their shapes differ.
    pub fn average<'a>(matrices: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let matrices: Vec<&Self> = matrices.into_iter().collect();
        check_min_count("matrices", 1, matrices.len())?;
        let first = matrices[0];
        matrices.iter().try_for_each(|matrix| first.check_same_shape(matrix))?;
        let count = matrices.len() as f64;
        if matrices.iter().all(|matrix| matrix.sparse.is_some()) {
            return Ok(Self::average_sparse(&matrices));
        }
        let mut values = vec![0.0; first.rows * first.columns];
        for matrix in matrices {
            match matrix.sparse {
                None => values.iter_mut().zip(&matrix.values).for_each(|(sum, value)| *sum += value),
                Some(_) => values.iter_mut().zip(matrix.iter()).for_each(|(sum, value)| *sum += value),
            }
        }
        values.iter_mut().for_each(|sum| *sum /= count);
        Ok(Self::new_unchecked(first.rows, first.columns, values, None))
    }

    fn average_sparse(matrices: &[&Self]) -> Self {
        let &Self { rows, columns, uniform, .. } = matrices[0];
        let count = matrices.len() as f64;
        let stored_rows: Vec<(usize, Row<'_>)> =
            matrices.iter().flat_map(|matrix| matrix.iterate_stored_rows()).collect();
        let stored_rows = collect_sorted(&stored_rows, |&(row, _)| row as u64);
        let (mut sparse, mut values, mut excess) = (SparseIndex::default(), Vec::new(), Vec::new());
        for group in stored_rows.chunk_by(|a, b| a.0 == b.0) {
            let uniform_count = (matrices.len() - group.len()) as f64 * uniform;
            let fill_value = group.iter().map(|(_, row)| row.fill_value).sum::<f64>() + uniform_count;
            excess.clear();
            for (_, row) in group {
                excess.extend(
                    row.values
                        .iter()
                        .enumerate()
                        .map(|(index, value)| (row.column(index) as u64, (value - row.fill_value).to_bits())),
                );
            }
            sort_entries(&mut excess);
            for cell in excess.chunk_by(|a, b| a.0 == b.0) {
                sparse.columns.push(cell[0].0 as u32);
                values.push(
                    (fill_value + cell.iter().map(|&(_, bits)| f64::from_bits(bits)).sum::<f64>()).max(0.0)
                        / count,
                );
            }
            sparse.rows.push(SparseRow {
                row: group[0].0 as u32,
                end: values.len() as u32,
                fill_value: fill_value / count,
            });
        }
        Self::new_unchecked(rows, columns, values, Some(sparse))
    }

    /// The number of rows: in a morph matrix, of states.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns: in a morph matrix, of symbols.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The value at `(row, column)`, or `None` outside the matrix.
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        (row < self.rows && column < self.columns).then(|| self[(row, column)])
    }

    /// The values of one row.
    ///
    /// # Panics
    /// When there is no such row.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = f64> + '_ {
        let row = self.get_row_view(row);
        (0..self.columns).map(move |column| *row.get(column))
    }

    /// Every value, row by row.
    pub fn iter(&self) -> impl Iterator<Item = f64> + '_ {
        (0..self.rows).flat_map(|row| self.row(row))
    }

    pub(crate) fn new_unchecked(
        rows: usize,
        columns: usize,
        values: Vec<f64>,
        sparse: Option<SparseIndex>,
    ) -> Self {
        Self { rows, columns, values, sparse, uniform: 1.0 / columns as f64 }
    }

    pub(crate) fn check_same_shape(&self, other: &Self) -> Result<()> {
        check_length("columns", self.columns, other.columns)?;
        check_length("rows", self.rows, other.rows)
    }

    pub(crate) fn get_row_view(&self, row: usize) -> Row<'_> {
        assert!(row < self.rows, "row {row} of a matrix with {} rows", self.rows);
        match &self.sparse {
            None => self.get_stored_row(row).1,
            Some(sparse) => sparse
                .rows
                .binary_search_by_key(&(row as u32), |stored_row| stored_row.row)
                .map_or(self.get_uniform_row(), |index| self.get_stored_row(index).1),
        }
    }

    /// The sum of `term(p, q)` over the cells of two matrices of one shape.
    pub(crate) fn sum_terms(&self, other: &Self, term: &dyn Term) -> f64 {
        if self.sparse.is_none() && other.sparse.is_none() {
            return term.sum_pairs(&self.values, &other.values);
        }
        let (mut left, mut right) =
            (self.iterate_stored_rows().peekable(), other.iterate_stored_rows().peekable());
        let (mut uniform_count, mut sum, mut scratch) = (self.rows, 0.0, Vec::new());
        while let Some(next) =
            [left.peek(), right.peek()].into_iter().flatten().map(|stored_row| stored_row.0).min()
        {
            let a = left
                .next_if(|stored_row| stored_row.0 == next)
                .map_or(self.get_uniform_row(), |stored_row| stored_row.1);
            let b = right
                .next_if(|stored_row| stored_row.0 == next)
                .map_or(self.get_uniform_row(), |stored_row| stored_row.1);
            sum += a.sum_terms(b, self.columns, term, &mut scratch);
            uniform_count -= 1;
        }
        sum + uniform_count as f64 * self.columns as f64 * term.evaluate(self.uniform, self.uniform)
    }

    fn get_uniform_row(&self) -> Row<'_> {
        Row { columns: Some(&[]), values: &[], fill_value: &self.uniform }
    }

    fn iterate_stored_rows(&self) -> impl Iterator<Item = (usize, Row<'_>)> {
        (0..self.sparse.as_ref().map_or(self.rows, |sparse| sparse.rows.len()))
            .map(|index| self.get_stored_row(index))
    }

    /// Returns the row number and the view of the stored row at `index`.
    #[inline]
    fn get_stored_row(&self, index: usize) -> (usize, Row<'_>) {
        let Some(SparseIndex { rows, columns }) = &self.sparse else {
            let values = &self.values[index * self.columns..][..self.columns];
            return (index, Row { columns: None, values, fill_value: &0.0 });
        };
        let range =
            index.checked_sub(1).map_or(0, |before| rows[before].end as usize)..rows[index].end as usize;
        let row = Row {
            columns: Some(&columns[range.clone()]),
            values: &self.values[range],
            fill_value: &rows[index].fill_value,
        };
        (rows[index].row as usize, row)
    }

    fn validate(self) -> Result<Self> {
        for (name, size) in [("rows", self.rows), ("columns", self.columns)] {
            require((1..=MAX_CELLS).contains(&size), name, size as f64, "1 to 2^24")?;
        }
        let value_count = self.values.len();
        require(value_count <= MAX_CELLS, "the number of values", value_count as f64, "at most 2^24")?;
        match &self.sparse {
            None => check_length("values", self.rows.saturating_mul(self.columns), value_count)?,
            Some(SparseIndex { rows, columns }) => {
                // Only a transition matrix, which stores all but its zeros, may be larger than a machine.
                let cells = self.rows.saturating_mul(self.columns);
                let zeros_only =
                    rows.len() == self.rows && rows.iter().all(|stored_row| stored_row.fill_value == 0.0);
                require(
                    cells <= MAX_CELLS || zeros_only,
                    "the number of cells",
                    cells as f64,
                    "at most 2^24",
                )?;
                check_length("values", columns.len(), value_count)?;
                check_length("values", rows.last().map_or(0, |last| last.end as usize), value_count)?;
                if let Some([_, stored_row]) =
                    rows.array_windows().find(|[a, b]| a.row >= b.row || a.end > b.end)
                {
                    return Err(Error::NotStochastic { row: stored_row.row as usize });
                }
            }
        }
        for (row, view) in self.iterate_stored_rows() {
            let columns = view.columns.unwrap_or_default();
            let is_in_bounds = row < self.rows
                && columns.is_sorted_by(|a, b| a < b)
                && columns.last().is_none_or(|&last| (last as usize) < self.columns);
            let mass = |p: f64, _| if p >= 0.0 { p } else { f64::NAN };
            if !(is_in_bounds
                && (view.sum_terms(view, self.columns, &mass, &mut Vec::new()) - 1.0).abs()
                    <= ROW_SUM_TOLERANCE)
            {
                return Err(Error::NotStochastic { row });
            }
        }
        Ok(self)
    }
}

impl Index<(usize, usize)> for StochasticMatrix {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        assert!(column < self.columns, "column {column} of a matrix with {} columns", self.columns);
        self.get_row_view(row).get(column)
    }
}

/// Matrices are equal when their values are, however they are stored.
impl PartialEq for StochasticMatrix {
    fn eq(&self, other: &Self) -> bool {
        self.check_same_shape(other).is_ok() && self.sum_terms(other, &|p: f64, q: f64| (p - q).abs()) == 0.0
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unvalidated {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
    sparse: Option<SparseIndex>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unvalidated> for StochasticMatrix {
    type Error = Error;

    fn try_from(Unvalidated { rows, columns, values, sparse }: Unvalidated) -> Result<Self> {
        Self::new_unchecked(rows, columns, values, sparse).validate()
    }
}
