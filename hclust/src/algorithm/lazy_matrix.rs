//! A distance matrix that stores only the rows in use, and updates each lazily when it is read.
//!
//! A row is allocated when the search first reaches its observation, and each merge frees one, so few rows
//! exist at a time. Column changes are logged and replayed row by row, which is cache-friendly.

use fearless_simd::{f64x2, prelude::*};

use crate::algorithm::lance_williams::{LanceWilliams, merge_rows};
use crate::algorithm::nn_chain::Clusters;
use crate::distance::source::DistanceSource;
use crate::error::Result;
use crate::method::Method;
use crate::storage::matrix_allocation::reserve_matrix;
use crate::storage::neighbour::Neighbour;
use crate::storage::simd::{Element, LANES, Lanes, Minimum, dispatch_up_to_avx2};

/// The columns are the observations still in `source`, in its order, followed by the clusters that have a
/// row. Swaps affect only the first part and merges only the second, so the two logs are independent.
pub(crate) struct LazyMatrix<'a> {
    source: DistanceSource<'a>,
    method: Method,
    cells: Vec<Lanes>,
    free_rows: Vec<usize>,
    source_len: usize,
    columns: Vec<Column>,
    sizes: Vec<Lanes>,
    column_of: Vec<u32>,
    /// For each column that has left `source`, the column with which it was last swapped.
    swaps: Vec<u32>,
    merges: Vec<MergeLogEntry>,

    /// Buffers for gathering a column: the indices of its keys, and the keys.
    read_indices: Vec<usize>,
    keys: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Column {
    /// The offset of its row in `cells`.
    row: usize,
    id: u32,
    /// The length of `source` and the merge count when the row was last updated.
    source_len: u32,
    merges: u32,
}

/// A logged merge: the merged cluster is in `columns[0]`, and the last column moved to `columns[1]`.
struct MergeLogEntry {
    columns: [u32; 2],
    update: LanceWilliams,
}

impl<'a> LazyMatrix<'a> {
    pub fn new(source: DistanceSource<'a>, method: Method) -> Result<Self> {
        let count = source.len();
        let blocks = count.div_ceil(LANES);
        Ok(Self {
            // The worst case is reserved now, so that an allocation failure is reported before any work is
            // done.
            cells: reserve_matrix(count, count as u128 * blocks as u128)?,
            source,
            method,
            free_rows: Vec::new(),
            source_len: count,
            columns: (0..count as u32).map(|id| Column { row: 0, id, source_len: 0, merges: 0 }).collect(),
            sizes: vec![Lanes([1.0; LANES]); blocks],
            column_of: (0..count as u32).collect(),
            swaps: vec![0; count],
            merges: Vec::with_capacity(count),

            read_indices: Vec::new(),
            keys: Vec::new(),
        })
    }

    fn block_count(&self) -> usize {
        self.columns.len().div_ceil(LANES)
    }

    /// Returns the column of cluster `id`, and allocates its row if it has none.
    #[inline]
    fn ensure_row(&mut self, id: usize) -> Result<usize> {
        if (self.column_of[id] as usize) < self.source_len {
            self.add_row(id)?;
        }
        Ok(self.column_of[id] as usize)
    }

    fn add_row(&mut self, id: usize) -> Result<()> {
        let (from, blocks) = (self.column_of[id] as usize, self.block_count());
        let row = self.free_rows.pop().unwrap_or_else(|| {
            self.cells.resize(self.cells.len() + blocks, Lanes::INFINITY);
            self.cells.len() - blocks
        });
        self.cells[row + blocks - 1] = Lanes::INFINITY;
        self.source.remove_into(from, &mut self.cells[row..])?;
        let to = self.source_len - 1;
        self.read_column(id, row);
        self.cells[..][locate_cell(row, to)] = f64::INFINITY;
        self.source_len = to;
        self.swaps[to] = from as u32;
        self.columns[from] = self.columns[to];
        self.column_of[self.columns[from].id as usize] = from as u32;
        self.columns[to] =
            Column { row, id: id as u32, source_len: to as u32, merges: self.merges.len() as u32 };
        self.column_of[id] = to as u32;
        Ok(())
    }

    /// Gathers the keys to observation `id` into `row` from all other rows, allowing for each row's
    /// pending swaps.
    fn read_column(&mut self, id: usize, row: usize) {
        let (cells, others) = (self.cells.as_mut_slice(), &self.columns[self.source_len..]);
        self.read_indices.clear();
        self.read_indices.extend(others.iter().map(|other| other.row * LANES + id));
        let mut column = id as u32;
        while column as usize >= self.source_len {
            let next = self.swaps[column as usize];
            for (read_index, other) in self.read_indices.iter_mut().zip(others) {
                *read_index -= usize::from(column >= other.source_len) * (column - next) as usize;
            }
            column = next;
        }
        // Nearly every read is a cache miss. A separate gather loop lets the misses overlap.
        self.keys.clear();
        self.keys.extend(self.read_indices.iter().map(|&read_index| cells[Element(read_index)]));
        for (column, &key) in (self.source_len..).zip(&self.keys) {
            cells[locate_cell(row, column)] = key;
        }
    }

    /// Replays the pending swaps and merges on the row of `column`, and returns the row's offset.
    #[inline(never)]
    fn update_row(&mut self, column: usize) -> usize {
        let last = self.column_of.len() - self.columns[column].merges as usize;
        let Column { row, source_len, merges, .. } = &mut self.columns[column];
        let cells = &mut self.cells[*row..];
        if *source_len as usize - self.source_len > last / (4 * LANES) {
            // A long replay accesses most of the row at random, so a sequential pass prefetches it.
            std::hint::black_box(
                cells[..last / LANES].iter().fold(0, |bits, lanes| bits ^ lanes.0[0].to_bits()),
            );
        }
        for to in (self.source_len..*source_len as usize).rev() {
            let from = self.swaps[to] as usize;
            (cells[Element(from)], cells[Element(to)]) = (cells[Element(to)], cells[Element(from)]);
        }
        let (pending, size) = (&self.merges[*merges as usize..], self.sizes[..][Element(column)]);
        dispatch_up_to_avx2!(simd => {
            let size = f64x2::splat(simd, size);
            match self.method {
                Method::Average | Method::Weighted => replay_merges(Method::Average, pending, size, cells, last),
                method => replay_merges(method, pending, size, cells, last),
            }
        });
        (*source_len, *merges) = (self.source_len as u32, self.merges.len() as u32);
        *row
    }
}

#[inline(always)]
fn locate_cell(row: usize, column: usize) -> Element {
    Element((row + column / LANES) * LANES + column % LANES)
}

/// Applies `merges` to the `row` of a cluster of `size` observations, which has `len` columns.
#[inline(always)]
fn replay_merges<S: Simd>(
    method: Method,
    merges: &[MergeLogEntry],
    size: f64x2<S>,
    row: &mut [Lanes],
    mut len: usize,
) {
    for MergeLogEntry { columns, update } in merges {
        let (kept, removed) = (Element(columns[0] as usize), Element(columns[1] as usize));
        let (a, b) = (f64x2::splat(size.simd, row[kept]), f64x2::splat(size.simd, row[removed]));
        len -= 1;
        row[kept] = update.keys(method, a, b, size)[0];
        row[removed] = row[Element(len)];
    }
    for column in len..len.next_multiple_of(LANES).min(len + merges.len()) {
        row[Element(column)] = f64::INFINITY;
    }
}

impl Clusters for LazyMatrix<'_> {
    fn find_nearest(&mut self, id: usize) -> Result<Neighbour> {
        let column = self.ensure_row(id)?;
        let row = self.update_row(column);
        let (column, key) = dispatch_up_to_avx2!(simd => {
            let mut minimum = Minimum::new(simd);
            for keys in &self.cells[row..][..self.block_count()] {
                minimum.push(keys.load(simd));
            }
            minimum.finish()
        });
        Ok(Neighbour { id: self.columns[column].id as usize, key })
    }

    fn merge(&mut self, kept: usize, removed: usize) -> Result<()> {
        let (kept, removed, blocks) = (self.ensure_row(kept)?, self.ensure_row(removed)?, self.block_count());
        let sizes = [kept, removed].map(|column| self.sizes[..][Element(column)]);
        let rows = [self.update_row(kept), self.update_row(removed)];
        let update = LanceWilliams::new(self.method, self.cells[rows[0]..][Element(removed)], sizes);
        merge_rows(self.method, &mut self.cells, &[(rows, update)], &self.sizes[..blocks]);
        self.merges.push(MergeLogEntry { columns: [kept as u32, removed as u32], update });
        let last = self.columns.len() - 1;
        self.sizes[..][Element(kept)] += sizes[1];
        self.sizes[..][Element(removed)] = self.sizes[..][Element(last)];
        self.column_of[self.columns[last].id as usize] = removed as u32;
        self.free_rows.push(self.columns.swap_remove(removed).row);
        Ok(())
    }
}
