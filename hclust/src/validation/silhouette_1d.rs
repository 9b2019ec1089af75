//! Silhouette scores in one dimension, from running sums over each cluster's sorted values.

use crate::storage::sort::{sort_with_indices, to_sort_key};
use crate::validation::silhouette::compute_score;

#[derive(Clone, Copy, Default)]
struct Member {
    value: f64,
    /// The sums of the distances to the earlier and to the later members of its cluster.
    sums: [f64; 2],
}

struct Cluster<'a> {
    members: &'a [Member],
    median: f64,
    /// The number of members below the last query. Queries must not decrease.
    cursor: usize,
}

impl Cluster<'_> {
    /// Returns the sum of the distances from `value` to all members. No term is negative, so none cancels.
    fn sum_distances(&mut self, value: f64) -> f64 {
        while self.members.get(self.cursor).is_some_and(|member| member.value < value) {
            self.cursor += 1;
        }
        let (below, above) = self.members.split_at(self.cursor);
        below.last().map_or(0.0, |member| member.sums[0] + below.len() as f64 * (value - member.value))
            + above.first().map_or(0.0, |member| member.sums[1] + above.len() as f64 * (member.value - value))
    }
}

/// Returns the score of each of `values`, which must be scaled so that their sums are finite.
pub(crate) fn compute_scores_1d(values: &[f64], labels: &[usize]) -> Vec<f64> {
    let by_value = sort_with_indices(values.iter().map(|&value| to_sort_key(value)));
    let get_id = |rank: u64| by_value[rank as usize].1 as usize;
    let by_label = sort_with_indices(by_value.iter().map(|&(_, id)| labels[id as usize] as u64));
    let mut members: Vec<Member> =
        by_label.iter().map(|&(_, rank)| Member { value: values[get_id(rank)], sums: [0.0; 2] }).collect();
    let (mut runs, mut rest) = (Vec::new(), members.as_mut_slice());
    for run in by_label.chunk_by(|a, b| a.0 == b.0) {
        let members;
        (members, rest) = rest.split_at_mut(run.len());
        for count in 1..members.len() {
            let (earlier, later) = (members[count - 1], members[members.len() - count]);
            let (forward, backward) = (count, members.len() - count - 1);
            members[forward].sums[0] =
                earlier.sums[0] + count as f64 * (members[forward].value - earlier.value);
            members[backward].sums[1] =
                later.sums[1] + count as f64 * (later.value - members[backward].value);
        }
        runs.push((&*members, run));
    }
    let mut cluster_of_rank = vec![0; values.len()];
    let mut clusters = Vec::with_capacity(runs.len());
    for (_, index) in sort_with_indices(runs.iter().map(|(_, run)| run[run.len() / 2].1)) {
        let (members, run) = runs[index as usize];
        run.iter().for_each(|&(_, rank)| cluster_of_rank[rank as usize] = clusters.len());
        clusters.push(Cluster { members, median: members[members.len() / 2].value, cursor: 0 });
    }

    let (mut scores, mut split) = (vec![0.0; values.len()], 0);
    for (&(_, id), &assigned_cluster) in by_value.iter().zip(&cluster_of_rank) {
        let value = values[id as usize];
        while clusters.get(split).is_some_and(|cluster| cluster.median < value) {
            split += 1;
        }
        let (mut below, mut above, mut between) = (split, split, f64::INFINITY);
        loop {
            let gap_below =
                below.checked_sub(1).map_or(f64::INFINITY, |index| value - clusters[index].median);
            let gap_above = clusters.get(above).map_or(f64::INFINITY, |cluster| cluster.median - value);
            // Half of a cluster's members are at least as far away as its median.
            if gap_below.min(gap_above) >= 2.0 * between {
                break;
            }
            let index = if gap_below < gap_above { below - 1 } else { above };
            (below, above) = (below.min(index), above.max(index + 1));
            if index != assigned_cluster {
                let cluster = &mut clusters[index];
                between = between.min(cluster.sum_distances(value) / cluster.members.len() as f64);
            }
        }
        let other_count = clusters[assigned_cluster].members.len() - 1;
        let within =
            (other_count > 0).then(|| clusters[assigned_cluster].sum_distances(value) / other_count as f64);
        scores[id as usize] = compute_score(within, between);
    }
    scores
}
