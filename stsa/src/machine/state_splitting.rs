//! Learning the contexts of a variable-depth machine: state splitting, then merging.

use crate::counting::counts::{Counts, negative_log_likelihood};
use crate::counting::{WordSpace, add_counts};
use crate::error::{Result, check_min_count, require};
use crate::machine::variable_depth::VariableDepth;
use crate::markov::chain::infer_depth;

/// Merging compares every pair of states, which bounds their number.
const MAX_STATES: usize = 2048;

/// The options for learning a machine of variable depth from the counts of a deep one.
///
/// A state is split by its preceding symbol wherever the longer context improves the Bayesian information
/// criterion. The whole subtree of a state is evaluated, so a dependence on only the second or third previous
/// symbol is still found. States are then merged wherever that improves the same criterion.
///
/// ```
/// // A 1 is always followed by a 0, and only after a 0 does the symbol before matter.
/// let sequence = [0, 0, 1].repeat(100);
/// let counts = stsa::Counts::from_symbols(&sequence, 2, 4)?;
/// let states = stsa::StateSplitting::new().merge(false).fit(&counts)?;
/// assert_eq!(states.contexts(), [[vec![0, 0]], [vec![1, 0]], [vec![1]]]);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct StateSplitting {
    max_states: usize,
    penalty: f64,
    merge: bool,
}

impl Default for StateSplitting {
    fn default() -> Self {
        Self { max_states: 1024, penalty: 1.0, merge: true }
    }
}

/// The counts after every context of one length, and what splitting each would save.
struct Layer {
    counts: Vec<u64>,
    savings: Vec<f64>,
}

/// Contexts that share a state, and their pooled counts.
struct ContextGroup {
    contexts: Vec<Vec<u8>>,
    counts: Vec<u64>,
    cost: f64,
}

impl StateSplitting {
    /// At most 1,024 states, the plain criterion, and merging.
    pub fn new() -> Self {
        Self::default()
    }

    /// The maximum number of states that splitting may create, up to 2,048. Splits are made in order of their
    /// gain.
    pub fn max_states(self, max_states: usize) -> Self {
        Self { max_states, ..self }
    }

    /// A factor on the penalty for each state, which at 1 is `(symbols - 1) / 2 * ln(transitions)` nats. A
    /// larger factor gives fewer states.
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty, ..self }
    }

    /// Whether states that predict alike are merged after the splitting.
    pub fn merge(self, merge: bool) -> Self {
        Self { merge, ..self }
    }

    /// Learns the states from `counts`, whose depth is the longest memory considered.
    ///
    /// # Errors
    /// When an option is out of range, or the counts are empty or not those of a D-Markov machine.
    pub fn fit(&self, counts: &Counts) -> Result<VariableDepth> {
        require(
            (1..=MAX_STATES).contains(&self.max_states),
            "max_states",
            self.max_states as f64,
            "1 to 2048",
        )?;
        require(
            self.penalty.is_finite() && self.penalty > 0.0,
            "penalty",
            self.penalty,
            "a positive number",
        )?;
        let words = WordSpace::new(counts.symbols(), infer_depth(counts.states(), counts.symbols())?)?;
        check_min_count("transitions", 1, counts.total() as usize)?;
        let state_penalty = self.penalty * compute_state_penalty(words.symbols, counts.total());
        let mut groups = self.split(&build_layers(counts, words, state_penalty), words.symbols);
        if self.merge {
            groups = merge(groups, state_penalty);
        }
        VariableDepth::new(words.symbols, groups.into_iter().map(|group| group.contexts).collect())
    }

    fn split(&self, layers: &[Layer], symbols: usize) -> Vec<ContextGroup> {
        let saving = |&(depth, state): &(usize, usize)| layers[depth].savings[state];
        let mut leaves = vec![(0, 0)];
        while leaves.len() + symbols - 1 <= self.max_states {
            let candidates = leaves.iter().map(saving).enumerate().filter(|&(_, saving)| saving > 0.0);
            let Some((index, _)) = candidates.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let (depth, state) = leaves[index];
            let states = layers[depth].savings.len();
            leaves.splice(index..=index, (0..symbols).map(|oldest| (depth + 1, oldest * states + state)));
        }
        let group = |(depth, state): (usize, usize)| {
            let context =
                (0..depth as u32).rev().map(|power| (state / symbols.pow(power) % symbols) as u8).collect();
            let counts = layers[depth].counts[state * symbols..][..symbols].to_vec();
            ContextGroup { contexts: vec![context], cost: negative_log_likelihood(&counts), counts }
        };
        leaves.into_iter().map(group).collect()
    }
}

/// Returns the penalty for one state under the Bayesian information criterion, in nats.
pub(crate) fn compute_state_penalty(symbols: usize, transitions: u64) -> f64 {
    (symbols - 1) as f64 / 2.0 * (transitions.max(2) as f64).ln()
}

/// The layers from the empty context down to the full depth.
fn build_layers(counts: &Counts, words: WordSpace, state_penalty: f64) -> Vec<Layer> {
    let cost = |row: &[u64]| {
        if row.iter().any(|&count| count > 0) { negative_log_likelihood(row) + state_penalty } else { 0.0 }
    };
    let mut layer = Layer { counts: counts.as_slice().to_vec(), savings: vec![0.0; words.states] };
    let mut min_cost: Vec<f64> = layer.counts.chunks_exact(words.symbols).map(cost).collect();
    let mut layers = Vec::new();
    for _ in 0..words.depth {
        let states = min_cost.len() / words.symbols;
        let mut counts = vec![0; min_cost.len()];
        layer.counts.chunks_exact(min_cost.len()).for_each(|by_oldest| add_counts(&mut counts, by_oldest));
        let outcome = |(state, row): (usize, &[u64])| {
            let (unsplit_cost, split) = (cost(row), min_cost[state..].iter().step_by(states).sum::<f64>());
            (unsplit_cost - split, unsplit_cost.min(split))
        };
        let savings;
        (savings, min_cost) = counts.chunks_exact(words.symbols).enumerate().map(outcome).unzip();
        layers.push(std::mem::replace(&mut layer, Layer { counts, savings }));
    }
    layers.push(layer);
    layers.reverse();
    layers
}

/// Greedily merges the pair with the smallest loss of log-likelihood, while that loss is below
/// `state_penalty`.
fn merge(mut groups: Vec<ContextGroup>, state_penalty: f64) -> Vec<ContextGroup> {
    // A context that never occurred would merge with any other at no loss and inherit its distribution, so
    // such contexts form their own state.
    let unseen = groups
        .extract_if(.., |group| group.counts.iter().all(|&count| count == 0))
        .reduce(ContextGroup::merge_with);
    let mut pooled = Vec::new();
    let mut loss = |a: &ContextGroup, b: &ContextGroup| {
        pooled.clone_from(&a.counts);
        add_counts(&mut pooled, &b.counts);
        negative_log_likelihood(&pooled) - a.cost - b.cost
    };
    // For each group, the loss from merging it with each earlier one.
    let mut losses: Vec<Vec<f64>> = (0..groups.len())
        .map(|later| groups[..later].iter().map(|earlier| loss(earlier, &groups[later])).collect())
        .collect();
    loop {
        let (mut min_cost, mut pair) = (state_penalty, None);
        for (later, row) in losses.iter().enumerate() {
            for (earlier, &loss) in row.iter().enumerate() {
                if loss < min_cost {
                    (min_cost, pair) = (loss, Some((earlier, later)));
                }
            }
        }
        let Some((kept, removed)) = pair else { break };
        let joined = groups.remove(removed).merge_with(groups.remove(kept));
        groups.insert(kept, joined);
        losses.remove(removed);
        for row in &mut losses[removed..] {
            row.remove(removed);
        }
        for other in (0..groups.len()).filter(|&other| other != kept) {
            losses[other.max(kept)][other.min(kept)] = loss(&groups[other], &groups[kept]);
        }
    }
    groups.extend(unseen);
    groups
}

impl ContextGroup {
    fn merge_with(mut self, other: Self) -> Self {
        for context in other.contexts {
            let index =
                self.contexts.partition_point(|earlier| earlier.iter().rev().le(context.iter().rev()));
            self.contexts.insert(index, context);
        }
        add_counts(&mut self.counts, &other.counts);
        Self { cost: negative_log_likelihood(&self.counts), ..self }
    }
}
