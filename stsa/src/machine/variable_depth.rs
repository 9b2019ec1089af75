//! The states of a machine whose memory varies.

use crate::counting::counts::{Counts, check_symbols};
use crate::counting::{WordSpace, add_counts};
use crate::error::{Error, Result, check_length, check_min_count};
use crate::markov::chain::infer_depth;
use crate::markov::matrix::StochasticMatrix;

const UNASSIGNED: u32 = u32::MAX;

/// States whose context length depends on the recent symbols. Learnt by
/// [`StateSplitting`](crate::StateSplitting).
///
/// A state is a set of contexts, and every history ends in exactly one context. So the states group those of
/// a D-Markov machine, and a window's counts over them are sums of that machine's counts.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unvalidated"))]
pub struct VariableDepth {
    symbols: usize,
    contexts: Vec<Vec<Vec<u8>>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    depth: usize,
    /// The state of each word of `depth` symbols.
    #[cfg_attr(feature = "serde", serde(skip))]
    states: Vec<u32>,
}

impl VariableDepth {
    /// States from the contexts of each, written oldest symbol first.
    ///
    /// # Errors
    /// When the alphabet or the longest context is out of range, or some history ends in no context or in
    /// two.
    pub fn new(symbols: usize, contexts: Vec<Vec<Vec<u8>>>) -> Result<Self> {
        let depth = contexts.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let mut states = vec![UNASSIGNED; WordSpace::new(symbols, depth)?.states];
        for (state, contexts) in contexts.iter().enumerate() {
            check_min_count("contexts in a state", 1, contexts.len())?;
            for context in contexts {
                check_symbols(context, symbols)?;
                for word in
                    (encode_word(context, symbols)..states.len()).step_by(symbols.pow(context.len() as u32))
                {
                    if std::mem::replace(&mut states[word], state as u32) != UNASSIGNED {
                        return Err(Error::BadContexts { word, contexts: 2 });
                    }
                }
            }
        }
        match states.iter().position(|&state| state == UNASSIGNED) {
            Some(word) => Err(Error::BadContexts { word, contexts: 0 }),
            None => Ok(Self { symbols, contexts, depth, states }),
        }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.contexts.len()
    }

    /// The length of the longest context.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The contexts of each state, written oldest symbol first.
    pub fn contexts(&self) -> &[Vec<Vec<u8>>] {
        &self.contexts
    }

    /// The state after the symbols `history`, of which the last is the newest.
    ///
    /// # Errors
    /// When there are fewer than [`depth`](Self::depth), or one of the last `depth` is not in the alphabet.
    pub fn state(&self, history: &[u8]) -> Result<usize> {
        check_min_count("symbols", self.depth, history.len())?;
        let recent = &history[history.len() - self.depth..];
        check_symbols(recent, self.symbols).map_err(|error| error.with_offset(history.len() - self.depth))?;
        Ok(self.states[encode_word(recent, self.symbols)] as usize)
    }

    /// The counts over these states, from those of a D-Markov machine at least as deep. Their
    /// [`morph`](Counts::morph) matrix has a row for each state.
    ///
    /// # Errors
    /// When `counts` has another alphabet, or is too shallow.
    pub fn group(&self, counts: &Counts) -> Result<Counts> {
        check_length("symbols", self.symbols, counts.symbols())?;
        check_min_count("symbols of depth", self.depth, infer_depth(counts.states(), self.symbols)?)?;
        let mut grouped = vec![0; self.states() * self.symbols];
        for (row, &state) in counts.as_slice().chunks_exact(self.symbols).zip(self.states.iter().cycle()) {
            add_counts(&mut grouped[state as usize * self.symbols..], row);
        }
        Ok(Counts::new_unchecked(self.symbols, grouped))
    }

    /// The morph matrix of the D-Markov machine that behaves as `morph` does over these states.
    ///
    /// # Errors
    /// When `morph` does not have a row for each state and a column for each symbol.
    pub fn expand(&self, morph: &StochasticMatrix) -> Result<StochasticMatrix> {
        check_length("rows", self.states(), morph.rows())?;
        check_length("columns", self.symbols, morph.columns())?;
        let values = self.states.iter().flat_map(|&state| morph.row(state as usize)).collect();
        Ok(StochasticMatrix::new_unchecked(self.states.len(), self.symbols, values, None))
    }

    /// The fraction of time spent in each state in the long run, under `morph`.
    ///
    /// # Errors
    /// As [`VariableDepth::expand`] and [`StochasticMatrix::stationary`].
    pub fn stationary(&self, morph: &StochasticMatrix) -> Result<Vec<f64>> {
        let mut probabilities = vec![0.0; self.states()];
        for (probability, &state) in self.expand(morph)?.stationary()?.iter().zip(&self.states) {
            probabilities[state as usize] += probability;
        }
        Ok(probabilities)
    }

    /// The entropy rate under `morph`, in nats per symbol.
    ///
    /// # Errors
    /// As [`VariableDepth::stationary`].
    pub fn entropy_rate(&self, morph: &StochasticMatrix) -> Result<f64> {
        self.expand(morph)?.entropy_rate()
    }
}

fn encode_word(word: &[u8], symbols: usize) -> usize {
    word.iter().fold(0, |code, &symbol| code * symbols + usize::from(symbol))
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unvalidated {
    symbols: usize,
    contexts: Vec<Vec<Vec<u8>>>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unvalidated> for VariableDepth {
    type Error = Error;

    fn try_from(Unvalidated { symbols, contexts }: Unvalidated) -> Result<Self> {
        Self::new(symbols, contexts)
    }
}
