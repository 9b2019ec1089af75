//! Markov chains that stand for a continuous statistic on quadrature nodes (Nyström's method).

use fearless_simd::{f64x8, prelude::*};

use crate::numeric::kernels::add_scaled;
use crate::numeric::simd::{dispatch_simd, sum_lanes};

/// The state that remains last when the others are eliminated. In a CUSUM chain it is a sum of exactly 0.
pub(super) const BASE_STATE: usize = 1;

/// A chain with at least two states, which ends at a signal. It starts in state 0, to which no transition leads.
#[derive(Clone, Debug)]
pub(super) struct NystromChain {
    /// A row for each state from 1 on, with the probability of reaching it from every state.
    pub transitions: Vec<f64>,
    /// The probability of a signal from each state.
    pub exit_probabilities: Vec<f64>,
}

/// The parts of a chain's average run length.
pub(super) struct MeanParts {
    /// The mean number of steps from the start to the base state or a signal, whichever is first.
    pub initial_steps: f64,
    /// The probability that the base state is first.
    pub base_probability: f64,
    /// The average run length from the base state.
    pub base_mean: f64,
}

impl MeanParts {
    pub fn compute_mean(&self) -> f64 {
        self.initial_steps + weigh(self.base_probability, self.base_mean)
    }
}

/// Returns `probability * steps`, which is 0 for an impossible event even if `steps` is infinite.
#[inline(always)]
fn weigh(probability: f64, steps: f64) -> f64 {
    if probability > 0.0 { probability * steps } else { 0.0 }
}

impl NystromChain {
    /// Eliminates the states from the last one down. Each pivot is a sum of probabilities, so nothing is subtracted
    /// (Grassmann, Taksar and Heyman, 1985).
    pub fn solve_mean(&self) -> MeanParts {
        let (mut transitions, mut exits) = (self.transitions.clone(), self.exit_probabilities.clone());
        let count = exits.len();
        let mut steps = vec![1.0; count];
        for state in (BASE_STATE + 1..count).rev() {
            let (rows, rest) = transitions.split_at_mut((state - 1) * count);
            let arrivals = &rest[..state];
            let departure = exits[state] + rows.iter().skip(state).step_by(count).sum::<f64>();
            let (visit_steps, scale) = (steps[state] / departure, departure.max(f64::MIN_POSITIVE).recip());
            for row in rows.chunks_exact_mut(count).chain([&mut exits[..]]) {
                let probability = row[state] * scale;
                if probability > 0.0 {
                    add_scaled(row, probability, arrivals);
                }
            }
            steps
                .iter_mut()
                .zip(arrivals)
                .for_each(|(steps, &arrival)| *steps += weigh(arrival, visit_steps));
        }
        MeanParts {
            initial_steps: steps[0],
            base_probability: transitions[0],
            base_mean: steps[BASE_STATE] / exits[BASE_STATE],
        }
    }
}

/// The distribution of a chain's state, given that there has been no signal.
pub(super) struct StateDistribution {
    /// The mass of each state, padded with zeros to whole vectors.
    pub masses: Vec<f64>,
    scratch: Vec<f64>,
    /// For each vector of states and each source state, the probabilities of those transitions.
    transitions: Vec<[f64; 8]>,
    exit_probabilities: Vec<f64>,
    /// The number of states, rounded up to an even number.
    source_count: usize,
}

impl StateDistribution {
    pub fn new(chain: &NystromChain) -> Self {
        let count = chain.exit_probabilities.len();
        let source_count = count.next_multiple_of(2);
        let mut transitions = vec![[0.0; 8]; count.div_ceil(8) * source_count];
        for (target, row) in (1..).zip(chain.transitions.chunks(count)) {
            for (tile, &probability) in transitions[target / 8 * source_count..].iter_mut().zip(row) {
                tile[target % 8] = probability;
            }
        }
        let masses = Vec::from_fn(count.next_multiple_of(8), |state| f64::from(state == 0));
        let mut exit_probabilities = chain.exit_probabilities.clone();
        exit_probabilities.resize(masses.len(), 0.0);
        Self { scratch: masses.clone(), masses, transitions, exit_probabilities, source_count }
    }

    /// Normalises the distribution and advances it by one point. Returns the probability of a signal at that point.
    pub fn advance(&mut self) -> f64 {
        std::mem::swap(&mut self.masses, &mut self.scratch);
        dispatch_simd!(simd => self.propagate(simd))
    }

    #[inline(always)]
    fn propagate<S: Simd>(&mut self, simd: S) -> f64 {
        let zero = f64x8::splat(simd, 0.0);
        let (mut total, mut exits) = (zero, zero);
        for (masses, exit) in self.scratch.as_chunks().0.iter().zip(self.exit_probabilities.as_chunks().0) {
            total += f64x8::load_array_ref(simd, masses);
            exits += f64x8::load_array_ref(simd, masses) * f64x8::load_array_ref(simd, exit);
        }
        let scale = sum_lanes(total).max(f64::MIN_POSITIVE).recip();
        let sources = self.scratch.as_chunks::<2>().0;
        for (masses, tiles) in
            self.masses.as_chunks_mut().0.iter_mut().zip(self.transitions.chunks(self.source_count))
        {
            let (mut even, mut odd) = (zero, zero);
            for (tiles, sources) in tiles.as_chunks::<2>().0.iter().zip(sources) {
                even += f64x8::load_array_ref(simd, &tiles[0]) * sources[0];
                odd += f64x8::load_array_ref(simd, &tiles[1]) * sources[1];
            }
            ((even + odd) * scale).store_array(masses);
        }
        sum_lanes(exits) * scale
    }
}
