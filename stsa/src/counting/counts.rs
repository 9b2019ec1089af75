//! How often each symbol followed each state.

use std::ops::Index;

use crate::counting::smoothing::{self, MAX_COUNT, Smoothing};
use crate::counting::{self, WordSpace};
use crate::error::{Error, Result, check_length, check_min_count, require};
use crate::limits::MAX_CELLS;
use crate::markov::matrix::StochasticMatrix;

/// Transition counts, indexed as `counts[(state, symbol)]`.
///
/// Counts from separate records or shards add up through [`Counts::merge`]. Shards of one signal
/// that overlap by `depth` samples add up to exactly the counts of the whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unvalidated"))]
pub struct Counts {
    symbols: usize,
    values: Vec<u64>,
}

impl Counts {
    /// Counts from a table of `states` rows and `symbols` columns, row by row.
    ///
    /// # Errors
    /// When the number of values is not `states * symbols`, is zero or exceeds [`MAX_CELLS`], or when
    /// they sum to 2^52 or more.
    pub fn new(states: usize, symbols: usize, values: Vec<u64>) -> Result<Self> {
        check_length("counts", states.saturating_mul(symbols), values.len())?;
        require(
            (1..=MAX_CELLS).contains(&values.len()),
            "the number of counts",
            values.len() as f64,
            "1 to 2^24",
        )?;
        check_total(values.iter().fold(0, |total, &count| count.saturating_add(total)))?;
        Ok(Self { symbols, values })
    }

    /// Counts a sequence that is symbolic already, over the alphabet `0..symbols`.
    ///
    /// # Errors
    /// When the alphabet or the state space is out of range, a symbol is not in the alphabet, or the
    /// sequence is no longer than `depth`.
    pub fn from_symbols(sequence: &[u8], symbols: usize, depth: usize) -> Result<Self> {
        let words = WordSpace::new(symbols, depth)?;
        check_min_count("symbols", depth + 1, sequence.len())?;
        check_symbols(sequence, symbols)?;
        Ok(Self::new_unchecked(symbols, words.count(&sequence)))
    }

    /// The counts of a cross machine: how often each symbol of `target` followed each word of `depth`
    /// symbols of `source`. Each sequence comes with the size of its alphabet.
    ///
    /// # Errors
    /// As [`Counts::from_symbols`], and when the sequences differ in length.
    pub fn cross(source: (&[u8], usize), target: (&[u8], usize), depth: usize) -> Result<Self> {
        let ((source, alphabet), (target, symbols)) = (source, target);
        check_min_count("symbols of depth", 1, depth)?;
        let states = WordSpace::new(alphabet, depth - 1)?;
        if states.cell_count() > MAX_CELLS / WordSpace::new(symbols, 0)?.symbols {
            return Err(Error::TooLarge { symbols: alphabet, depth, limit: MAX_CELLS });
        }
        check_length("symbols in the target", source.len(), target.len())?;
        check_min_count("symbols", depth + 1, source.len())?;
        check_symbols(source, alphabet)?;
        check_symbols(target, symbols)?;
        let mut values = vec![0; states.cell_count() * symbols];
        let mut next = target[depth..].iter();
        states.for_each_word(&source, 0..source.len() - depth, 0, &mut |states| {
            for (&state, &symbol) in states.iter().zip(&mut next) {
                values[state as usize * symbols + usize::from(symbol)] += 1;
            }
        });
        Ok(Self { symbols, values })
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.values.len() / self.symbols
    }

    /// The number of symbols.
    pub fn symbols(&self) -> usize {
        self.symbols
    }

    /// Every count, row by row.
    pub fn as_slice(&self) -> &[u64] {
        &self.values
    }

    /// The number of transitions counted.
    pub fn total(&self) -> u64 {
        self.values.iter().sum()
    }

    /// Adds the counts of another record or shard.
    ///
    /// # Errors
    /// When the shapes differ, or the total would reach 2^52.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check_length("symbols", self.symbols, other.symbols)?;
        check_length("states", self.states(), other.states())?;
        check_total(self.total() + other.total())?;
        counting::add_counts(&mut self.values, &other.values);
        Ok(())
    }

    /// The morph matrix: the probability of each symbol after each state.
    ///
    /// # Errors
    /// When the smoothing is out of range.
    pub fn morph(&self, smoothing: Smoothing) -> Result<StochasticMatrix> {
        Ok(smoothing::build_dense_morph(&self.values, self.symbols, smoothing.pseudo_count()?))
    }

    /// The entropy of the next symbol given the state, in nats, from the raw frequencies.
    pub fn conditional_entropy(&self) -> f64 {
        self.values.chunks_exact(self.symbols).map(negative_log_likelihood).sum::<f64>()
            / self.total().max(1) as f64
    }

    /// What the state tells about the next symbol, in nats, from the raw frequencies. For a cross
    /// machine, it measures how much the source predicts the target.
    pub fn mutual_information(&self) -> f64 {
        let mut marginal = vec![0; self.symbols];
        self.values.chunks_exact(self.symbols).for_each(|row| counting::add_counts(&mut marginal, row));
        (negative_log_likelihood(&marginal) / self.total().max(1) as f64 - self.conditional_entropy())
            .max(0.0)
    }

    pub(crate) fn new_unchecked(symbols: usize, values: Vec<u64>) -> Self {
        Self { symbols, values }
    }
}

/// The negative log-likelihood of a row of counts under its own frequencies.
pub(crate) fn negative_log_likelihood(row: &[u64]) -> f64 {
    let total = row.iter().sum::<u64>() as f64;
    row.iter()
        .filter(|&&count| count > 0)
        .fold(0.0, |sum, &count| sum + count as f64 * (total / count as f64).ln())
}

fn check_total(total: u64) -> Result<()> {
    require(total < MAX_COUNT, "the total count", total as f64, "less than 2^52")
}

pub(crate) fn check_symbols(sequence: &[u8], symbols: usize) -> Result<()> {
    let is_unknown = |symbol: u8| usize::from(symbol) >= symbols;
    // Unlike a search, the maximum vectorises.
    if is_unknown(sequence.iter().copied().fold(0, u8::max))
        && let Some(index) = sequence.iter().copied().position(is_unknown)
    {
        return Err(Error::UnknownSymbol { index, symbol: sequence[index], symbols });
    }
    Ok(())
}

impl Index<(usize, usize)> for Counts {
    type Output = u64;

    fn index(&self, (state, symbol): (usize, usize)) -> &u64 {
        &self.values[state * self.symbols..][..self.symbols][symbol]
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unvalidated {
    symbols: usize,
    values: Vec<u64>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unvalidated> for Counts {
    type Error = Error;

    fn try_from(Unvalidated { symbols, values }: Unvalidated) -> Result<Self> {
        Self::new(values.len() / symbols.max(1), symbols, values)
    }
}
