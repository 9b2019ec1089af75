//! The nearest-neighbour chain and the generic closest-pair algorithm, independent of the distance storage.

use crate::error::Result;
use crate::storage::neighbour::Neighbour;
use crate::storage::tournament_tree::TournamentTree;
use crate::tree::from_edges::Edge;

/// The active clusters, each identified by the index of one of its observations.
pub(crate) trait Clusters {
    fn find_nearest(&mut self, id: usize) -> Result<Neighbour>;

    /// Merges two clusters. The result has the identifier `kept`.
    fn merge(&mut self, kept: usize, removed: usize) -> Result<()>;
}

/// Follows nearest neighbours from `start` until two are reciprocal, merges them and continues, until `edges`
/// spans all `count` observations. It takes at most three searches per merge, and requires a reducible
/// method.
pub(crate) fn merge_by_nn_chain(
    clusters: &mut dyn Clusters,
    count: usize,
    start: usize,
    edges: &mut Vec<Edge>,
) -> Result<()> {
    // Each entry of the chain is a cluster, with its key to the next.
    let mut chain: Vec<Neighbour> = Vec::with_capacity(32);
    let mut on_chain = vec![false; count];
    let mut tip = start;
    while edges.len() + 1 < count {
        let nearest = clusters.find_nearest(tip)?;
        // Only rounding can make a chain member the nearest neighbour, and then the last link is also
        // minimal.
        match chain.pop_if(|last| last.key <= nearest.key || on_chain[nearest.id]) {
            Some(last) => {
                clusters.merge(last.id, tip)?;
                edges.push(Edge { key: last.key, ends: [last.id as u32, tip as u32] });
                on_chain[last.id] = false;
                tip = chain.pop().unwrap_or(last).id;
                on_chain[tip] = false;
            }
            None => {
                chain.push(Neighbour { id: tip, key: nearest.key });
                on_chain[tip] = true;
                tip = nearest.id;
            }
        }
    }
    Ok(())
}

/// Merges the closest pair at each step, for non-reducible methods.
///
/// Invariant: for any two clusters, the candidate key of one is at most the key between them. It is
/// maintained by searching from a merged cluster immediately, and from any other only when its stale
/// candidate reaches the front of the queue.
pub(crate) fn merge_closest_pairs(
    clusters: &mut dyn Clusters,
    candidates: &[Neighbour],
) -> Result<Vec<Edge>> {
    const REMOVED: u32 = u32::MAX;
    struct State {
        candidate: u32,
        /// The merge count when the candidate was found, and when this cluster last changed.
        searched_at: u32,
        changed_at: u32,
    }
    let mut queue = TournamentTree::new(candidates.iter().map(|candidate| candidate.key).collect());
    let mut states: Vec<State> = candidates
        .iter()
        .map(|neighbour| State { candidate: neighbour.id as u32, searched_at: 0, changed_at: 0 })
        .collect();
    let mut edges = Vec::with_capacity(states.len() - 1);
    while edges.len() + 1 < states.len() {
        let (id, key) = queue.find_minimum();
        let other = states[id].candidate as usize;
        if states[other].changed_at <= states[id].searched_at {
            clusters.merge(id, other)?;
            edges.push(Edge { key, ends: [id as u32, other as u32] });
            states[id].changed_at = edges.len() as u32;
            states[other].changed_at = REMOVED;
            queue.set(other, f64::INFINITY);
        }
        let nearest = clusters.find_nearest(id)?;
        states[id].candidate = nearest.id as u32;
        states[id].searched_at = edges.len() as u32;
        queue.set(id, nearest.key);
    }
    Ok(edges)
}
