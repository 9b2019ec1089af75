//! A morph matrix as a Markov chain over its states.

use crate::error::{Error, Result};
use crate::markov::distance::divergence;
use crate::markov::matrix::{SparseIndex, SparseRow, StochasticMatrix};
use crate::markov::matrix_row::Term;
use crate::markov::stationary::{self, Transition};

/// These read the matrix as a D-Markov machine: symbol `j` leads from a state to the state that ends
/// in `j`. A square matrix is the case of depth 1, an ordinary transition matrix.
impl StochasticMatrix {
    /// The probability of each next state (column) after each state (row). Only the transitions that can
    /// happen are stored. At depth 1 it equals the morph matrix.
    ///
    /// # Errors
    /// When the number of rows is not a power of the number of columns.
    pub fn transition_matrix(&self) -> Result<Self> {
        self.check_machine()?;
        let states = self.rows();
        if states == self.columns() {
            return Ok(self.clone());
        }
        if states == 1 {
            return Ok(Self::new_unchecked(1, 1, vec![1.0], None));
        }
        let (mut sparse, mut values) = (SparseIndex::default(), Vec::new());
        for state in 0..states {
            self.for_each_transition(state, |transition| {
                sparse.columns.push(transition.to);
                values.push(transition.probability);
            });
            sparse.rows.push(SparseRow { row: state as u32, end: values.len() as u32, fill_value: 0.0 });
        }
        Ok(Self::new_unchecked(states, states, values, Some(sparse)))
    }

    /// The fraction of time that the chain spends in each state in the long run.
    ///
    /// # Errors
    /// When the number of rows is not a power of the number of columns; when there is no single such
    /// distribution, which smoothing prevents; or when a chain of over 2,048 states mixes too slowly.
    pub fn stationary(&self) -> Result<Vec<f64>> {
        self.check_machine()?;
        let mut transitions = Vec::new();
        for state in 0..self.rows() {
            self.for_each_transition(state, |transition| transitions.push(transition));
        }
        stationary::solve(self.rows(), transitions)
    }

    /// The entropy of the next symbol given the state, averaged over the stationary distribution, in
    /// nats per symbol.
    ///
    /// # Errors
    /// As [`StochasticMatrix::stationary`].
    pub fn entropy_rate(&self) -> Result<f64> {
        self.compute_stationary_mean(self, &|p: f64, _: f64| -divergence(p, 1.0))
    }

    /// The Kullback-Leibler divergence of this source from `reference`, in nats per symbol: the rows'
    /// divergences, weighted by this source's stationary distribution.
    ///
    /// # Errors
    /// As [`StochasticMatrix::stationary`], and when the shapes differ.
    pub fn divergence_rate(&self, reference: &Self) -> Result<f64> {
        reference.check_same_shape(self)?;
        self.compute_stationary_mean(reference, &divergence)
    }

    fn compute_stationary_mean(&self, other: &Self, term: &dyn Term) -> Result<f64> {
        let visited =
            self.stationary()?.into_iter().enumerate().filter(|&(_, probability)| probability > 0.0);
        let mut scratch = Vec::new();
        let mut row = |state: usize| {
            self.get_row_view(state).sum_terms(other.get_row_view(state), self.columns(), term, &mut scratch)
        };
        Ok(visited.fold(0.0, |sum, (state, probability)| sum + probability * row(state)).max(0.0))
    }

    fn check_machine(&self) -> Result<()> {
        infer_depth(self.rows(), self.columns()).map(drop)
    }

    fn for_each_transition(&self, state: usize, mut visit: impl FnMut(Transition)) {
        let first_successor = state % (self.rows() / self.columns()).max(1) * self.columns();
        self.get_row_view(state).for_each_positive(self.columns(), |symbol, probability| {
            visit(Transition {
                from: state as u32,
                to: (first_successor + symbol).min(self.rows() - 1) as u32,
                probability,
            });
        });
    }
}

/// The depth of a machine with so many states and symbols.
pub(crate) fn infer_depth(states: usize, symbols: usize) -> Result<usize> {
    let depth = states.checked_ilog(symbols).unwrap_or(0);
    if symbols.pow(depth) == states {
        Ok(depth as usize)
    } else {
        Err(Error::NotAMachine { rows: states, columns: symbols })
    }
}
