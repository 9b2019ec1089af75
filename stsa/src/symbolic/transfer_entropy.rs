//! Transfer entropy between two symbolic sequences (Schreiber, 2000).

use crate::counting::counts::check_symbols;
use crate::counting::{WordSpace, add_counts};
use crate::error::{Error, Result, check_length, check_min_count, require};
use crate::limits::MAX_CELLS;
use crate::simd::dispatch_simd;
use crate::symbolic::g_test::{Margins, NullMoments};
use crate::symbolic::histogram::Histogram;

const BLOCK_LENGTH: usize = 2048;
/// The number of circular shifts of the source that check a p-value.
const SHIFT_COUNT: usize = 100;
/// A larger p-value is not checked, since the check can only raise it.
const MAX_CHECKED_P_VALUE: f64 = 0.1;

/// The options of transfer entropy: the information that a source's past gives about a target's next symbol, beyond
/// what the target's own past gives. Each sequence comes with the size of its alphabet.
///
/// ```
/// let source: Vec<u8> = (0..400u32).map(|k| u8::from(k * k % 1009 > 504)).collect();
/// let target = [&[0], &source[..source.len() - 1]].concat(); // a copy, one step later
/// let options = stsa::TransferEntropy::new();
/// assert!(options.between((&source, 2), (&target, 2))?.entropy > 0.6);
/// assert!(options.compute_p_value((&source, 2), (&target, 2))?.is_some_and(|p| p < 0.01));
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct TransferEntropy {
    target_depth: usize,
    source_depth: usize,
    lag: usize,
}

/// An estimate of transfer entropy, from [`TransferEntropy::between`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct InformationTransfer {
    /// The estimate from the raw frequencies, in nats. Without any transfer, its mean is about
    /// `df / (2 * transition_count)`.
    pub entropy: f64,
    /// The number of transitions counted.
    pub transition_count: usize,
    /// The degrees of freedom of the likelihood-ratio test, from the words that occur.
    pub df: usize,
}

impl InformationTransfer {
    /// The likelihood-ratio statistic G.
    fn compute_statistic(&self) -> f64 {
        2.0 * self.entropy * self.transition_count as f64
    }
}

impl TransferEntropy {
    /// One past symbol of each sequence, at a lag of 1.
    pub fn new() -> Self {
        Self { target_depth: 1, source_depth: 1, lag: 1 }
    }

    /// The number of the target's past symbols to condition on: Schreiber's `k`. With 0, the result is the lagged
    /// mutual information.
    pub fn target_depth(self, target_depth: usize) -> Self {
        Self { target_depth, ..self }
    }

    /// The number of the source's past symbols, at least 1: Schreiber's `l`.
    pub fn source_depth(self, source_depth: usize) -> Self {
        Self { source_depth, ..self }
    }

    /// The number of steps, at least 1, from the source's latest symbol to the target's next one.
    pub fn lag(self, lag: usize) -> Self {
        Self { lag, ..self }
    }

    /// The transfer entropy from `source` to `target`.
    ///
    /// # Errors
    /// When an option or an alphabet is out of range, the joint words need more than [`MAX_CELLS`] counts, a symbol is
    /// not in its alphabet, or the sequences differ in length or hold no transition.
    pub fn between(&self, source: (&[u8], usize), target: (&[u8], usize)) -> Result<InformationTransfer> {
        Ok(self.estimate_with_margins(source, target)?.0)
    }

    /// The p-value of the likelihood-ratio test of no transfer from `source` to `target`, which assumes that the
    /// target's depth covers its memory.
    ///
    /// It compares `G = 2 * transition_count * entropy` with its null mean and variance, given how often each word
    /// occurs. With large counts, that is the chi-squared test on `df` degrees of freedom. With small ones, two
    /// persistent sequences have a larger G, so a p-value below 0.1 is checked against 100 circular shifts of the
    /// source, and raised if their G is significantly larger too. A periodic source can therefore hide its transfer.
    ///
    /// It is `None` if there are fewer than five transitions for each joint word that could occur, or if all but the
    /// most frequent symbols are so rare that they seldom coincide.
    ///
    /// # Errors
    /// As for [`between`](Self::between).
    pub fn compute_p_value(&self, source: (&[u8], usize), target: (&[u8], usize)) -> Result<Option<f64>> {
        let (transfer, margins) = self.estimate_with_margins(source, target)?;
        let Some(null) = margins.compute_null_moments() else { return Ok(None) };
        let p_value = null.compute_p_value(transfer.compute_statistic());
        if p_value > MAX_CHECKED_P_VALUE {
            return Ok(Some(p_value));
        }
        let shifted = self.estimate_shifted_moments(source, target)?;
        let is_larger = shifted.mean - null.mean > 2.0 * (shifted.variance / SHIFT_COUNT as f64).sqrt();
        Ok(Some(if is_larger {
            p_value.max(shifted.compute_p_value(transfer.compute_statistic()))
        } else {
            p_value
        }))
    }

    /// Returns the moments of G over circular shifts of `source` by a tenth to nine tenths of its length.
    fn estimate_shifted_moments(
        &self,
        source: (&[u8], usize),
        target: (&[u8], usize),
    ) -> Result<NullMoments> {
        let (length, doubled) = (source.0.len(), source.0.repeat(2));
        let mut statistics = [0.0; SHIFT_COUNT];
        for (index, statistic) in statistics.iter_mut().enumerate() {
            let shift = (length as f64 * (0.1 + 0.8 * index as f64 / SHIFT_COUNT as f64)) as usize;
            *statistic = self.between((&doubled[shift..][..length], source.1), target)?.compute_statistic();
        }
        let mean = statistics.iter().sum::<f64>() / SHIFT_COUNT as f64;
        let squares: f64 = statistics.iter().map(|statistic| (statistic - mean).powi(2)).sum();
        Ok(NullMoments { mean, variance: squares / (SHIFT_COUNT - 1) as f64 })
    }

    /// Also returns the margins of the test's contingency tables, one table for each history of the target.
    fn estimate_with_margins(
        &self,
        source: (&[u8], usize),
        target: (&[u8], usize),
    ) -> Result<(InformationTransfer, Margins)> {
        require(self.source_depth > 0, "source_depth", 0.0, "at least 1")?;
        require(self.lag > 0, "lag", 0.0, "at least 1")?;
        let source_word_count = WordSpace::new(source.1, self.source_depth - 1)?.cell_count();
        let target_word_count = WordSpace::new(target.1, self.target_depth)?.cell_count();
        if source_word_count > MAX_CELLS / target_word_count {
            let depth = self.source_depth + self.target_depth;
            return Err(Error::TooLarge { symbols: source.1.max(target.1), depth, limit: MAX_CELLS });
        }
        let first_index = self.target_depth.max(self.lag.saturating_add(self.source_depth - 1));
        check_length("symbols in the target", source.0.len(), target.0.len())?;
        check_min_count("symbols", first_index.saturating_add(1), target.0.len())?;
        check_symbols(source.0, source.1)?;
        check_symbols(target.0, target.1)?;

        // The digits of a joint word, the most significant first: the target's past, the source's, and the next symbol.
        let transition_count = target.0.len() - first_index;
        let target_digits =
            (1..=self.target_depth).rev().map(|age| (&target.0[first_index - age..], target.1));
        let source_digits =
            (0..self.source_depth).rev().map(|age| (&source.0[first_index - self.lag - age..], source.1));
        let digits: Vec<_> =
            target_digits.chain(source_digits).chain([(&target.0[first_index..], target.1)]).collect();
        let counts = count_joint_words(&digits, transition_count, source_word_count * target_word_count);

        let table_count = (target_word_count / target.1).min(transition_count);
        let mut margins =
            Margins::with_capacity((table_count * (source_word_count + target.1 + 2)).min(BLOCK_LENGTH));
        let mut transfer = InformationTransfer { entropy: 0.0, transition_count, df: 0 };
        let mut totals = vec![0; source_word_count + target.1];
        let (row_totals, column_totals) = totals.split_at_mut(source_word_count);
        for table in counts.chunks_exact(source_word_count * target.1) {
            add_contingency_table(&mut transfer, &mut margins, table, row_totals, column_totals);
        }
        transfer.entropy = (transfer.entropy / transition_count as f64).max(0.0);
        Ok((transfer, margins))
    }
}

impl Default for TransferEntropy {
    fn default() -> Self {
        Self::new()
    }
}

/// Counts `word_count` words below `cell_count`. Each of `digits` is a sequence with its radix.
fn count_joint_words(digits: &[(&[u8], usize)], word_count: usize, cell_count: usize) -> Vec<u64> {
    let mut histogram = Histogram::new(cell_count, word_count);
    let mut buffer = vec![0u32; BLOCK_LENGTH.min(word_count)];
    for start in (0..word_count).step_by(BLOCK_LENGTH) {
        let words = &mut buffer[..BLOCK_LENGTH.min(word_count - start)];
        words.fill(0);
        dispatch_simd!(_ => for &(sequence, radix) in digits {
            for (word, &symbol) in words.iter_mut().zip(&sequence[start..]) {
                *word = *word * radix as u32 + u32::from(symbol);
            }
        });
        histogram.add(words);
    }
    histogram.into_counts()
}

/// Adds the log-likelihood ratio and the margins of one target history's `table`, which has a row for each source word and
/// a column for each next symbol. `row_totals` and `column_totals` are scratch space.
fn add_contingency_table(
    transfer: &mut InformationTransfer,
    margins: &mut Margins,
    table: &[u64],
    row_totals: &mut [u64],
    column_totals: &mut [u64],
) {
    let total = table.iter().sum::<u64>() as f64;
    if total == 0.0 {
        return;
    }
    let rows = table.chunks_exact(column_totals.len());
    column_totals.fill(0);
    rows.clone().for_each(|row| add_counts(column_totals, row));
    for (row, row_total) in rows.zip(&mut *row_totals) {
        *row_total = row.iter().sum();
        let row_total = *row_total as f64;
        for (&count, &column_total) in row.iter().zip(&*column_totals).filter(|cell| *cell.0 > 0) {
            transfer.entropy +=
                count as f64 * (count as f64 * total / (row_total * column_total as f64)).ln();
        }
    }
    let row_count = margins.push(row_totals);
    let column_count = margins.push(column_totals);
    transfer.df += (row_count - 1) * (column_count - 1);
}
