//! The stationary distribution of a Markov chain.

use crate::error::{Error, Result};

/// Up to this many states, elimination is faster than iteration.
const MAX_DIRECT_STATES: usize = 64;
/// Up to this many states, elimination is the fallback when the iteration does not converge.
const MAX_FALLBACK_STATES: usize = 2048;
/// The maximum number of transitions that all sweeps together may visit: several seconds of work.
const MAX_TRANSITION_VISITS: usize = 1 << 33;
/// Under-relaxation by this factor prevents oscillation on a periodic chain.
const DAMPING: f64 = 0.95;
/// The iteration has converged when no state's probability changes by more than this relative amount in a
/// sweep.
const TOLERANCE: f64 = 1e-13;

/// A transition of positive probability.
#[derive(Clone, Copy)]
pub(crate) struct Transition {
    pub from: u32,
    pub to: u32,
    pub probability: f64,
}

pub(crate) fn solve(states: usize, transitions: Vec<Transition>) -> Result<Vec<f64>> {
    let chain = Chain::new(states, transitions);
    let recurrent = chain.find_recurrent_state()?;
    if chain.exit_probabilities[recurrent] == 0.0 {
        return Ok((0..states).map(|state| f64::from(state == recurrent)).collect());
    }
    let work = match states {
        ..=MAX_DIRECT_STATES => 0,
        _ if states <= MAX_FALLBACK_STATES => states.pow(3) / 8,
        _ => MAX_TRANSITION_VISITS,
    };
    let sweeps = work / chain.sources.len();
    match chain.iterate(recurrent, sweeps) {
        Some(distribution) => Ok(distribution),
        None if states <= MAX_FALLBACK_STATES => Ok(chain.eliminate()),
        None => Err(Error::NotConverged { states, sweeps }),
    }
}

/// The transitions between different states, grouped by destination. Self-loops do not affect the balance
/// equations, and omitting them avoids a subtraction from 1 in both methods.
struct Chain {
    starts: Vec<usize>,
    sources: Vec<u32>,
    probabilities: Vec<f64>,
    exit_probabilities: Vec<f64>,
}

impl Chain {
    fn new(states: usize, mut transitions: Vec<Transition>) -> Self {
        transitions.retain(|transition| transition.from != transition.to);
        let (mut starts, mut exit_probabilities) = (vec![0; states + 1], vec![0.0; states]);
        for transition in &transitions {
            starts[transition.to as usize] += 1;
            exit_probabilities[transition.from as usize] += transition.probability;
        }
        (1..=states).for_each(|state| starts[state] += starts[state - 1]);
        let (mut sources, mut probabilities) = (vec![0; transitions.len()], vec![0.0; transitions.len()]);
        for transition in transitions.iter().rev() {
            let position = &mut starts[transition.to as usize];
            *position -= 1;
            (sources[*position], probabilities[*position]) = (transition.from, transition.probability);
        }
        Self { starts, sources, probabilities, exit_probabilities }
    }

    fn iterate_incoming(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        let range = self.starts[state]..self.starts[state + 1];
        self.sources[range.clone()]
            .iter()
            .zip(&self.probabilities[range])
            .map(|(&from, &probability)| (from as usize, probability))
    }

    /// A state that every state reaches. There is one exactly when the distribution is unique.
    fn find_recurrent_state(&self) -> Result<usize> {
        let states = self.exit_probabilities.len();
        // The last state to start a backward search reaches no earlier one, so its class is closed.
        let (mut marked, mut last) = (vec![false; states], 0);
        for state in 0..states {
            if !marked[state] {
                self.mark_ancestors(state, &mut marked);
                last = state;
            }
        }
        if last > 0 {
            marked.fill(false);
            self.mark_ancestors(last, &mut marked);
        }
        marked
            .iter()
            .position(|&reaches| !reaches)
            .map_or(Ok(last), |from| Err(Error::Reducible { from, to: last }))
    }

    fn mark_ancestors(&self, target: usize, marked: &mut [bool]) {
        marked[target] = true;
        let mut pending = vec![target];
        while let Some(state) = pending.pop() {
            let unmarked = |&from: &usize| !std::mem::replace(&mut marked[from], true);
            pending.extend(self.iterate_incoming(state).map(|(from, _)| from).filter(unmarked));
        }
    }

    /// Gauss-Seidel sweeps that balance each state's inflow and outflow. Starting from a recurrent
    /// state leaves the transient ones at exactly zero.
    fn iterate(&self, recurrent: usize, sweeps: usize) -> Option<Vec<f64>> {
        let mut distribution = vec![0.0; self.exit_probabilities.len()];
        distribution[recurrent] = 1.0;
        for _ in 0..sweeps {
            let mut has_converged = true;
            for (state, exit_probability) in self.exit_probabilities.iter().enumerate() {
                let inflow: f64 = self
                    .iterate_incoming(state)
                    .map(|(from, probability)| distribution[from] * probability)
                    .sum();
                let change = inflow / exit_probability - distribution[state];
                has_converged &= change.abs() <= TOLERANCE * distribution[state] + f64::MIN_POSITIVE;
                distribution[state] += DAMPING * change;
            }
            if !normalise(&mut distribution) {
                return None;
            }
            if has_converged {
                return Some(distribution);
            }
        }
        None
    }

    /// The elimination of Grassmann, Taksar and Heyman. It never subtracts, so it is accurate however
    /// slowly the chain mixes.
    fn eliminate(&self) -> Vec<f64> {
        let states = self.exit_probabilities.len();
        let mut flows = vec![0.0; states * states];
        for to in 0..states {
            self.iterate_incoming(to).for_each(|(from, probability)| flows[from * states + to] = probability);
        }
        let mut exit_probabilities = vec![0.0; states];
        let mut first = states - 1;
        loop {
            let (above, row) = flows.split_at_mut(first * states);
            let exits = &mut row[..first];
            exit_probabilities[first] = exits.iter().sum();
            if exit_probabilities[first] == 0.0 {
                // No transition leads to a lower state, so those are all transient.
                break;
            }
            exits.iter_mut().for_each(|exit| *exit /= exit_probabilities[first]);
            for row in above.chunks_exact_mut(states).filter(|row| row[first] > 0.0) {
                let entering = row[first];
                row.iter_mut().zip(&*exits).for_each(|(flow, exit)| *flow += entering * exit);
            }
            first -= 1;
        }
        let mut distribution = vec![0.0; states];
        distribution[first] = 1.0;
        for state in first + 1..states {
            let inflow: f64 =
                (first..state).map(|from| distribution[from] * flows[from * states + state]).sum();
            // The probabilities are renormalised at each step, since their ratios may overflow.
            let total = inflow + exit_probabilities[state];
            distribution[..state].iter_mut().for_each(|mass| *mass *= exit_probabilities[state] / total);
            distribution[state] = inflow / total;
        }
        distribution
    }
}

/// Scales `distribution` to a sum of 1, and returns whether its sum was a normal number.
fn normalise(distribution: &mut [f64]) -> bool {
    let total: f64 = distribution.iter().sum();
    distribution.iter_mut().for_each(|mass| *mass /= total);
    total.is_normal()
}
