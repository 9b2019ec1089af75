//! Reducible methods on a small square matrix, merging all reciprocal nearest neighbours in each round.
//!
//! At this size a nearest-neighbour chain is limited by the latency between dependent searches. Here the
//! searches are independent, and by symmetry scan eight columns at a time. A round merges rows, transposes
//! the remaining ones, and merges the rows of the transpose.

use fearless_simd::prelude::*;

use crate::algorithm::lance_williams::{LanceWilliams, merge_rows};
use crate::method::Method;
use crate::storage::simd::{Element, LANES, Lanes, dispatch_simd, dispatch_up_to_avx2};
use crate::storage::square_keys::{SquareKeys, TILE_LEN, transpose_tile};
use crate::tree::from_edges::Edge;

const MAX_BLOCKS: usize = 40;
pub(crate) const MAX_OBSERVATIONS: usize = MAX_BLOCKS * LANES;

/// The number of blocks that a search may read past the end of a row.
const MAX_OVERRUN: usize = 3;

type Row = [Lanes; MAX_BLOCKS];

/// Returns the edges, unsorted. Clusters have `initial_sizes` or, if that is empty, one observation each.
pub(crate) fn merge_reciprocal_neighbours(
    keys: SquareKeys,
    method: Method,
    initial_sizes: &[f64],
) -> Vec<Edge> {
    let SquareKeys { mut cells, count, stride } = keys;
    let half_len = cells.len();
    cells.resize(half_len + MAX_OVERRUN, Lanes::INFINITY);
    let mut matrix = Matrix {
        cells,
        half_len,
        spare_offset: half_len,
        clusters: (0..count as u32).map(|id| Cluster { id, row: id * stride as u32 }).collect(),
        sizes: [Lanes([1.0; LANES]); MAX_BLOCKS],
        min_keys: [Lanes::INFINITY; MAX_BLOCKS],
        nearest: [Lanes::INFINITY; MAX_BLOCKS],
        pairs: Vec::with_capacity(count / 2),
        merges: Vec::with_capacity(count / 2),
        old_rows: [0; MAX_OBSERVATIONS],
        edges: Vec::with_capacity(count - 1),
    };
    initial_sizes.iter().enumerate().for_each(|(id, &size)| matrix.sizes[..][Element(id)] = size);
    while matrix.clusters.len() > 1 {
        dispatch_simd!(simd => matrix.find_column_minima(simd));
        matrix.match_pairs(method);
        matrix.merge_pairs(method);
    }
    matrix.edges
}

/// The square matrix of keys. The per-cluster fields are indexed by column.
struct Matrix {
    /// A double buffer: the matrix is in one half, and is transposed into the other, at `spare_offset`.
    cells: Vec<Lanes>,
    half_len: usize,
    spare_offset: usize,
    clusters: Vec<Cluster>,
    sizes: Row,
    /// The minimum key of each column, and the index of the cluster that attains it, stored as bits.
    min_keys: Row,
    nearest: Row,
    /// The columns of each pair of this round, and the offsets of its rows with its formula.
    pairs: Vec<[usize; 2]>,
    merges: Vec<([usize; 2], LanceWilliams)>,
    /// The offsets of the remaining rows before the transposition.
    old_rows: [u32; MAX_OBSERVATIONS],
    edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct Cluster {
    id: u32,
    row: u32,
}

/// Sentinels in `min_keys` for the two clusters of a pair.
const KEPT: f64 = -1.0;
const REMOVED: f64 = -2.0;

impl Matrix {
    #[inline(always)]
    fn find_column_minima<S: Simd>(&mut self, simd: S) {
        const VECTOR_COUNT: usize = 4;
        let (lanes, cells) = (S::f64s::LEN, self.cells.as_slice());
        // A pass reads one, two or four blocks of each row.
        let blocks_per_pass = VECTOR_COUNT * lanes / LANES;
        for first in (0..self.clusters.len().div_ceil(LANES)).step_by(blocks_per_pass) {
            let mut minimum = [S::f64s::splat(simd, f64::INFINITY); VECTOR_COUNT];
            let mut argmin = [S::f64s::splat(simd, 0.0); VECTOR_COUNT];
            let mut column = S::u64s::splat(simd, 0);
            for cluster in &self.clusters {
                let start = cluster.row as usize + first;
                let keys = &cells[start..start + blocks_per_pass];
                for part in 0..VECTOR_COUNT {
                    let keys: S::f64s = keys[part * lanes / LANES].load_part(simd, part * lanes);
                    argmin[part] = keys.simd_lt(minimum[part]).select(column.bitcast(), argmin[part]);
                    minimum[part] = minimum[part].min(keys);
                }
                column += 1;
            }
            for part in 0..VECTOR_COUNT {
                self.min_keys[first + part * lanes / LANES].store_part(part * lanes, minimum[part]);
                self.nearest[first + part * lanes / LANES].store_part(part * lanes, argmin[part]);
            }
        }
    }

    fn match_pairs(&mut self, method: Method) {
        self.pairs.clear();
        self.merges.clear();
        let (min_keys, sizes) = (&mut self.min_keys[..], &self.sizes[..]);
        let (mut unmatched, mut unmatched_key) = (0, KEPT);
        for column in 0..self.clusters.len() {
            let (mut other, key) =
                (self.nearest[..][Element(column)].to_bits() as usize, min_keys[Element(column)]);
            if key < 0.0 {
                continue;
            }
            if min_keys[Element(other)] < key {
                // With ties, many columns have the same neighbour, and the unmatched ones can often be paired
                // with each other.
                other = std::mem::replace(&mut unmatched, column);
                if std::mem::replace(&mut unmatched_key, key) != key
                    || min_keys[Element(other)] != key
                    || self.cells[self.clusters[other].row as usize..][Element(column)] != key
                {
                    continue;
                }
            }
            (min_keys[Element(column)], min_keys[Element(other)]) = (KEPT, REMOVED);
            self.edges.push(Edge { key, ends: [self.clusters[column].id, self.clusters[other].id] });
            self.pairs.push([column, other]);
            self.merges.push((
                [self.clusters[column].row as usize, self.clusters[other].row as usize],
                LanceWilliams::new(method, key, [sizes[Element(column)], sizes[Element(other)]]),
            ));
        }
    }

    fn merge_pairs(&mut self, method: Method) {
        let old_count = self.clusters.len();
        merge_rows(method, &mut self.cells, &self.merges, &self.sizes[..old_count.div_ceil(LANES)]);
        let stride = (old_count - self.pairs.len()).div_ceil(LANES);
        let (source, target) = (self.half_len - self.spare_offset, self.spare_offset);
        let sizes = &mut self.sizes[..];
        for (&[kept, removed], (rows, _)) in self.pairs.iter().zip(&mut self.merges) {
            sizes[Element(kept)] += sizes[Element(removed)];
            *rows = [target + kept * stride, target + removed * stride];
        }

        let mut active_count = 0;
        for column in 0..old_count {
            self.old_rows[active_count] = self.clusters[column].row - source as u32;
            self.clusters[active_count] =
                Cluster { id: self.clusters[column].id, row: (target + column * stride) as u32 };
            sizes[Element(active_count)] = sizes[Element(column)];
            active_count += usize::from(self.min_keys[..][Element(column)] != REMOVED);
        }
        self.clusters.truncate(active_count);
        let old_rows = &mut self.old_rows[..stride * LANES];
        old_rows[active_count..].fill(0);
        for block in 0..old_count.div_ceil(LANES) {
            // Growing by one strip at a time keeps the new cells in the L1 cache until they are overwritten.
            let strip = target + block * LANES * stride..target + (block + 1) * LANES * stride;
            if self.cells.len() < strip.end + MAX_OVERRUN {
                self.cells.resize(strip.end + MAX_OVERRUN, Lanes::INFINITY);
            }
            let old = source + block..self.cells.len().min(source + self.half_len);
            let [old, new] = self.cells.get_disjoint_mut([old, strip]).expect("the halves do not overlap");
            dispatch_up_to_avx2!(simd => transpose_strip(simd, old, old_rows, new));
        }
        self.spare_offset = source;
        merge_rows(method, &mut self.cells, &self.merges, &sizes[..stride]);
    }
}

/// Transposes the blocks at `rows` into the eight rows of `out`.
#[inline(always)]
fn transpose_strip<S: Simd>(simd: S, cells: &[Lanes], rows: &[u32], mut out: &mut [Lanes]) {
    let groups = rows.as_chunks::<LANES>().0;
    let mut lines: [&mut [Lanes]; LANES] = Default::default();
    for line in &mut lines {
        (*line, out) = out.split_at_mut(groups.len());
    }
    for (block, group) in groups.iter().enumerate() {
        for first in [0, TILE_LEN] {
            let get_row = |line: usize| &cells[group[first + line] as usize];
            let tile = [get_row(0), get_row(1), get_row(2), get_row(3)];
            for offset in [0, TILE_LEN] {
                let columns = transpose_tile(simd, tile, offset);
                for line in 0..TILE_LEN {
                    lines[offset + line][block].store_part(first, columns[line]);
                }
            }
        }
    }
}
