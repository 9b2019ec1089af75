//! Clustering in which only adjacent clusters merge: along a given sequence, or along sorted values.

use crate::distance::cluster_summary::{BoundingBoxes, Centres, ClusterSummary};
use crate::method::Method;
use crate::storage::sort::{from_sort_key, sort_with_indices, to_sort_key};
use crate::storage::tournament_tree::TournamentTree;
use crate::tree::from_edges::Edge;

/// Runs of consecutive rows, each identified by its first row, in a doubly linked list.
struct Runs<S> {
    summary: S,
    rows: Vec<f64>,
    /// The previous and next run. The first run is its own predecessor, and the last one's successor is the
    /// row count.
    neighbours: Vec<[u32; 2]>,
}

impl<S: ClusterSummary> Runs<S> {
    fn new(summary: S, values: &[f64], dim: usize) -> Self {
        let count = values.len() / dim;
        let mut rows = vec![0.0; count * summary.width()];
        for (point, row) in values.chunks_exact(dim).zip(rows.chunks_exact_mut(summary.width())) {
            summary.init_row(point, row);
        }
        Self {
            summary,
            rows,
            neighbours: (0..count as u32).map(|run| [run.saturating_sub(1), run + 1]).collect(),
        }
    }

    fn previous_run(&self, run: usize) -> usize {
        self.neighbours[run][0] as usize
    }

    fn next_run(&self, run: usize) -> usize {
        self.neighbours[run][1] as usize
    }

    /// Returns the key from `run` to the next run.
    #[inline]
    fn key_to_next(&self, run: usize) -> f64 {
        let row = |run: usize| &self.rows[run * self.summary.width()..];
        let next = self.next_run(run);
        if next == self.neighbours.len() { f64::INFINITY } else { self.summary.key(row(run), row(next)) }
    }

    fn compute_keys_to_next(&self) -> Vec<f64> {
        (0..self.neighbours.len()).map(|run| self.key_to_next(run)).collect()
    }

    /// Merges the next run into `run`, and returns the identifier of the removed run.
    #[inline]
    fn merge_with_next(&mut self, run: usize) -> usize {
        let (removed, width) = (self.next_run(run), self.summary.width());
        let (earlier, later) = self.rows.split_at_mut(removed * width);
        self.summary.merge(&mut earlier[run * width..][..width], &later[..width]);
        let next = self.next_run(removed);
        self.neighbours[run][1] = next as u32;
        if let Some([previous, _]) = self.neighbours.get_mut(next) {
            *previous = run as u32;
        }
        removed
    }

    /// Merges the adjacent pair with the minimum key at each step, the earliest one among ties.
    fn merge_in_order(mut self) -> Vec<Edge> {
        let count = self.neighbours.len();
        let mut keys = TournamentTree::new(self.compute_keys_to_next());
        let merge = |_| {
            let (run, key) = keys.find_minimum();
            let removed = self.merge_with_next(run);
            keys.set(removed, f64::INFINITY);
            for run in [self.previous_run(run), run] {
                keys.set(run, self.key_to_next(run));
            }
            Edge { key, ends: [run as u32, removed as u32] }
        };
        (1..count).map(merge).collect()
    }

    /// On sorted values a merge only increases the adjacent keys, so every local minimum can be merged
    /// immediately, in one pass.
    fn merge_local_minima(mut self) -> Vec<Edge> {
        let mut keys = self.compute_keys_to_next();
        let mut edges = Vec::with_capacity(keys.len() - 1);
        let mut run = 0;
        while edges.len() + 1 < keys.len() {
            if keys[run] > keys[self.next_run(run)] {
                run = self.next_run(run);
                continue;
            }
            let removed = self.merge_with_next(run);
            edges.push(Edge { key: keys[run], ends: [run as u32, removed as u32] });
            let previous = self.previous_run(run);
            (keys[previous], keys[run]) = (self.key_to_next(previous), self.key_to_next(run));
            run = self.previous_run(previous);
        }
        edges
    }
}

/// Returns the edges of ordered clustering in merge order. `method` is complete linkage or uses centres.
pub(crate) fn link_ordered(values: &[f64], dim: usize, method: Method) -> Vec<Edge> {
    match method {
        Method::Complete => Runs::new(BoundingBoxes { dim }, values, dim).merge_in_order(),
        _ => Runs::new(Centres::new(dim, method), values, dim).merge_in_order(),
    }
}

/// Returns the unsorted edges for one-dimensional points, whose clusters are always intervals. Average and
/// weighted linkage then equal the distance between centres, so keys are squared except under single and
/// complete linkage.
pub(crate) fn link_on_line(mut values: Vec<f64>, method: Method) -> Vec<Edge> {
    let order = sort_with_indices(values.iter().map(|&value| to_sort_key(value)));
    values.iter_mut().zip(&order).for_each(|(value, &(sort_key, _))| *value = from_sort_key(sort_key));
    let (sorted, ids) = (values, order.into_iter().map(|(_, id)| id as u32).collect::<Vec<_>>());
    let mut edges = match method {
        Method::Single => (1..)
            .zip(sorted.array_windows())
            .map(|(end, [low, high])| Edge { key: high - low, ends: [end - 1, end] })
            .collect(),
        Method::Complete => Runs::new(BoundingBoxes { dim: 1 }, &sorted, 1).merge_local_minima(),
        _ => Runs::new(Centres::new(1, method), &sorted, 1).merge_local_minima(),
    };
    for edge in &mut edges {
        edge.ends = edge.ends.map(|end| ids[end as usize]);
    }
    edges
}
