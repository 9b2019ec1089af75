//! Clustering in which two clusters can merge only if an edge of a graph joins them.

use crate::algorithm::nn_chain::{Clusters, merge_closest_pairs};
use crate::distance::cluster_summary::{Centres, ClusterSummary, compute_ward_factor};
use crate::error::{Error, Result};
use crate::input::points::Points;
use crate::method::Method;
use crate::storage::neighbour::Neighbour;
use crate::tree::from_edges::{Edge, sort_edges};
use crate::tree::union_find::UnionFind;

const NO_EDGE: u32 = u32::MAX;
/// The key of an edge that has been contracted, or combined with a parallel one.
const REMOVED: f64 = f64::INFINITY;

/// Returns the edges in merge order. The keys of `points` must be proportional to the distances unless
/// `method` uses centres.
pub(crate) fn link_on_graph(points: &Points, method: Method, pairs: &[(usize, usize)]) -> Result<Vec<Edge>> {
    let count = points.len();
    if pairs.len() >= NO_EDGE as usize {
        let limit = NO_EDGE as usize - 1;
        return Err(Error::TooLarge { what: "the number of edges", limit, found: pairs.len() });
    }
    let mut edges = Vec::with_capacity(pairs.len());
    for (index, &(a, b)) in pairs.iter().enumerate() {
        let (first, second) = (a.min(b), a.max(b));
        if second >= count {
            return Err(Error::InvalidEdge { index, row: second, observations: count });
        }
        if first != second {
            edges.push(Edge { key: points.compute_key(first, second)?, ends: [first as u32, second as u32] });
        }
    }
    if method == Method::Single {
        return find_spanning_tree(count, &sort_edges(edges));
    }
    find_spanning_tree(count, &edges)?;
    // A region of equal points would otherwise grow one point at a time, and scan its whole border for each.
    let (mut merges, sets) = find_spanning_forest(count, &mut edges.iter().filter(|edge| edge.key == 0.0));
    let labels = sets.into_labels();
    let (mut members, mut sizes) = (vec![0; count - merges.len()], vec![0.0; count - merges.len()]);
    for (id, &label) in (0..).zip(&labels) {
        members[label as usize] = id;
        sizes[label as usize] += 1.0;
    }
    edges.retain_mut(|edge| {
        edge.ends = edge.ends.map(|end| labels[end as usize]);
        edge.ends[0] != edge.ends[1]
    });
    let mut graph = Graph::new(points, &members, sizes, method, edges);
    let candidates: Vec<Neighbour> =
        (0..members.len()).map(|id| graph.find_nearest(id)).collect::<Result<_>>()?;
    let relabel = |edge: Edge| Edge { ends: edge.ends.map(|label| members[label as usize]), ..edge };
    merges.extend(merge_closest_pairs(&mut graph, &candidates)?.into_iter().map(relabel));
    Ok(merges)
}

/// Returns the edges that close no cycle, and their components. On sorted `edges`, this is Kruskal's algorithm.
fn find_spanning_forest(count: usize, edges: &mut dyn Iterator<Item = &Edge>) -> (Vec<Edge>, UnionFind) {
    let mut sets = UnionFind::new(count);
    let mut tree = Vec::with_capacity(count - 1);
    for &edge in edges {
        let [first, second] = edge.ends.map(|end| sets.find(end as usize));
        if first != second {
            sets.union(first, second);
            tree.push(edge);
        }
    }
    (tree, sets)
}

/// As [`find_spanning_forest`], for `edges` that must connect all `count` observations.
fn find_spanning_tree(count: usize, edges: &[Edge]) -> Result<Vec<Edge>> {
    let (tree, mut sets) = find_spanning_forest(count, &mut edges.iter());
    let root = sets.find(0);
    match (1..count).find(|&row| sets.find(row) != root) {
        Some(row) => Err(Error::Disconnected { components: count - tree.len(), row }),
        None => Ok(tree),
    }
}

/// The graph of the active clusters, without parallel edges.
struct Graph {
    method: Method,
    edges: Vec<Edge>,
    /// The indices of each cluster's edges. Removed edges are dropped when the list is next read.
    incident_edges: Vec<Vec<u32>>,
    /// During a merge, the kept cluster's edge to each other cluster. Otherwise [`NO_EDGE`].
    edge_to: Vec<u32>,
    sizes: Vec<f64>,
    centres: Centres,
    /// The summary of each cluster, if `method` uses centres.
    rows: Vec<f64>,
}

fn find_other_end(edge: Edge, id: usize) -> usize {
    (edge.ends[0] ^ edge.ends[1]) as usize ^ id
}

impl Graph {
    /// Each cluster consists of as many copies of its row in `members` as its entry in `sizes`.
    fn new(points: &Points, members: &[u32], sizes: Vec<f64>, method: Method, mut edges: Vec<Edge>) -> Self {
        let count = members.len();
        let mut degrees = vec![0; count];
        edges.iter().flat_map(|edge| edge.ends).for_each(|end| degrees[end as usize] += 1);
        let mut incident_edges: Vec<Vec<u32>> = degrees.into_iter().map(Vec::with_capacity).collect();
        for (edge, index) in edges.iter().zip(0..) {
            edge.ends.iter().for_each(|&end| incident_edges[end as usize].push(index));
        }
        let mut last_seen_from = vec![usize::MAX; count];
        for (id, indices) in incident_edges.iter().enumerate() {
            for &index in indices {
                let edge = &mut edges[index as usize];
                if std::mem::replace(&mut last_seen_from[find_other_end(*edge, id)], id) == id {
                    edge.key = REMOVED;
                }
            }
        }
        let centres = Centres::new(points.dim, method);
        let mut rows = vec![0.0; if method.uses_centres() { count * centres.width() } else { 0 }];
        for (id, row) in rows.chunks_exact_mut(centres.width()).enumerate() {
            centres.init_row(points.row(members[id] as usize), row);
            centres.set_size(row, sizes[id]);
        }
        if method == Method::Ward {
            for edge in &mut edges {
                edge.key *= compute_ward_factor(sizes[edge.ends[0] as usize], sizes[edge.ends[1] as usize]);
            }
        }
        Self { method, edges, incident_edges, edge_to: vec![NO_EDGE; count], sizes, centres, rows }
    }

    /// Moves the edges of `removed` to `kept`, and combines the keys of those that become parallel.
    fn contract(&mut self, kept: usize, removed: usize) {
        let weight = self.method.weight_of_second(self.sizes[kept], self.sizes[removed]);
        self.sizes[kept] += self.sizes[removed];
        let mut indices = std::mem::take(&mut self.incident_edges[kept]);
        indices.retain(|&index| self.edges[index as usize].key != REMOVED);
        for &index in &indices {
            self.edge_to[find_other_end(self.edges[index as usize], kept)] = index;
        }
        for index in std::mem::take(&mut self.incident_edges[removed]) {
            let edge = self.edges[index as usize];
            if edge.key == REMOVED {
                continue;
            }
            let other = find_other_end(edge, removed);
            if let Some(parallel) = self.edges.get_mut(self.edge_to[other] as usize) {
                parallel.key = match self.method {
                    Method::Complete => parallel.key.max(edge.key),
                    _ => parallel.key + weight * (edge.key - parallel.key),
                };
            } else if other != kept {
                self.edges[index as usize].ends = [kept as u32, other as u32];
                indices.push(index);
                continue;
            }
            self.edges[index as usize].key = REMOVED;
        }
        for &index in &indices {
            self.edge_to[find_other_end(self.edges[index as usize], kept)] = NO_EDGE;
        }
        self.incident_edges[kept] = indices;
    }

    fn merge_centres(&mut self, kept: usize, removed: usize) {
        let width = self.centres.width();
        let range_of = |id: usize| id * width..(id + 1) * width;
        let [kept_row, removed_row] =
            self.rows.get_disjoint_mut([range_of(kept), range_of(removed)]).expect("the clusters differ");
        self.centres.merge(kept_row, removed_row);
        for &index in &self.incident_edges[kept] {
            let edge = &mut self.edges[index as usize];
            if edge.key != REMOVED {
                let other = find_other_end(*edge, kept);
                edge.key = self.centres.key(&self.rows[range_of(kept)], &self.rows[range_of(other)]);
            }
        }
    }
}

impl Clusters for Graph {
    fn find_nearest(&mut self, id: usize) -> Result<Neighbour> {
        let mut nearest = Neighbour { id, key: f64::INFINITY };
        self.incident_edges[id].retain(|&index| {
            let edge = self.edges[index as usize];
            if edge.key < nearest.key {
                nearest = Neighbour { id: find_other_end(edge, id), key: edge.key };
            }
            edge.key != REMOVED
        });
        Ok(nearest)
    }

    fn merge(&mut self, kept: usize, removed: usize) -> Result<()> {
        self.contract(kept, removed);
        if self.method.uses_centres() {
            self.merge_centres(kept, removed);
        }
        Ok(())
    }
}
