//! Ordinal patterns and permutation entropy (Bandt and Pompe, 2002).

use std::borrow::Cow;

use crate::counting::counts::negative_log_likelihood;
use crate::error::{Result, check_min_count, require};
use crate::sample::{Sample, check_finite, to_f64_slice};
use crate::simd::dispatch_simd;
use crate::symbolic::histogram::Histogram;

/// The largest order whose patterns fit in [`MAX_CELLS`](crate::MAX_CELLS) counts.
const MAX_ORDER: usize = 10;
/// The number of patterns in one block, whose samples and codes fit in the L1 cache.
const BLOCK_LENGTH: usize = 1024;
/// Above this many possible patterns for each one in the signal, sorting is faster than a dense table.
const SPARSE_CELLS_PER_PATTERN: usize = 16;

/// Ordinal patterns: the rank order of `order` samples that lie `delay` apart.
///
/// They need no baseline, and are invariant to any increasing distortion of the signal. Of two equal samples, the
/// earlier ranks lower.
///
/// ```
/// let ordinal = stsa::Ordinal::new(3);
/// let signal = [4, 7, 9, 10, 6, 11, 3];
/// assert_eq!(ordinal.patterns(&signal)?, [0, 0, 3, 2, 3]);
/// assert_eq!(ordinal.ranks(3)?, [1, 2, 0]); // as in 9, 10, 6
/// assert!((ordinal.entropy(&signal)? / 2f64.ln() - 1.522).abs() < 1e-3);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Ordinal {
    order: usize,
    delay: usize,
}

impl Ordinal {
    /// Patterns of 2 to 10 adjacent samples. A signal should be several times as long as `order!`.
    pub fn new(order: usize) -> Self {
        Self { order, delay: 1 }
    }

    /// The distance between the samples of a pattern, at least 1.
    pub fn delay(self, delay: usize) -> Self {
        Self { delay, ..self }
    }

    /// The code of the pattern that starts at each sample: the lexicographic index of its [`ranks`](Self::ranks), from
    /// 0 for rising to `order! - 1` for falling.
    ///
    /// # Errors
    /// When an option is out of range, a sample is not finite, or the signal is shorter than one pattern.
    pub fn patterns<T: Sample>(&self, signal: &[T]) -> Result<Vec<u32>> {
        Ok(self.collect_codes(&self.read_signal(signal)?))
    }

    /// How often each of the `order!` patterns occurs, indexed by its code.
    ///
    /// # Errors
    /// As [`Ordinal::patterns`].
    pub fn counts<T: Sample>(&self, signal: &[T]) -> Result<Vec<u64>> {
        Ok(self.count_codes(&self.read_signal(signal)?))
    }

    /// The permutation entropy, in nats.
    ///
    /// # Errors
    /// As [`Ordinal::patterns`].
    pub fn entropy<T: Sample>(&self, signal: &[T]) -> Result<f64> {
        Ok(self.compute_entropy(&self.read_signal(signal)?))
    }

    /// The permutation entropy over its maximum, `ln(order!)`: 0 for a monotonic signal, and near 1 for white noise.
    ///
    /// # Errors
    /// As [`Ordinal::patterns`].
    pub fn normalised_entropy<T: Sample>(&self, signal: &[T]) -> Result<f64> {
        Ok((self.entropy(signal)? / (compute_factorial(self.order) as f64).ln()).min(1.0))
    }

    /// The rank, from 0, of each sample in the pattern with `code`.
    ///
    /// # Errors
    /// When an option is out of range, or `code` is not below `order!`.
    pub fn ranks(&self, code: u32) -> Result<Vec<usize>> {
        self.validate()?;
        require(
            (code as usize) < compute_factorial(self.order),
            "code",
            code.into(),
            "a number below order!",
        )?;
        let mut unused: Vec<usize> = (0..self.order).collect();
        let take_rank = |later: usize| unused.remove(code as usize / compute_factorial(later) % (later + 1));
        Ok((0..self.order).rev().map(take_rank).collect())
    }

    fn validate(&self) -> Result<()> {
        require((2..=MAX_ORDER).contains(&self.order), "order", self.order as f64, "2 to 10")?;
        require(self.delay > 0, "delay", 0.0, "at least 1")
    }

    /// The distance from the first sample of a pattern to the last.
    fn span(&self) -> usize {
        self.delay.saturating_mul(self.order - 1)
    }

    fn read_signal<'a, T: Sample>(&self, signal: &'a [T]) -> Result<Cow<'a, [f64]>> {
        self.validate()?;
        check_min_count("samples", self.span().saturating_add(1), signal.len())?;
        check_finite(signal)?;
        Ok(to_f64_slice(signal))
    }

    fn collect_codes(&self, signal: &[f64]) -> Vec<u32> {
        let mut all_codes = Vec::with_capacity(signal.len() - self.span());
        self.for_each_block(signal, &mut |codes| all_codes.extend_from_slice(codes));
        all_codes
    }

    fn count_codes(&self, signal: &[f64]) -> Vec<u64> {
        let mut histogram = Histogram::new(compute_factorial(self.order), signal.len());
        self.for_each_block(signal, &mut |codes| histogram.add(codes));
        histogram.into_counts()
    }

    fn compute_entropy(&self, signal: &[f64]) -> f64 {
        let pattern_count = signal.len() - self.span();
        let counts = if compute_factorial(self.order) / SPARSE_CELLS_PER_PATTERN > pattern_count {
            let mut codes = self.collect_codes(signal);
            codes.sort_unstable();
            codes.chunk_by(u32::eq).map(|run| run.len() as u64).collect()
        } else {
            self.count_codes(signal)
        };
        negative_log_likelihood(&counts) / pattern_count as f64
    }

    /// Calls `sink` with each block of Lehmer codes. The digit of weight `k!` is the number of the next `k` samples
    /// that are smaller than its own, so pass `k` needs only one new comparison for each sample.
    fn for_each_block(&self, signal: &[f64], sink: &mut dyn FnMut(&[u32])) {
        let (span, pattern_count) = (self.span(), signal.len() - self.span());
        let block_length = BLOCK_LENGTH.max(span).min(pattern_count);
        let mut buffer = vec![0u32; 2 * block_length + span];
        for start in (0..pattern_count).step_by(block_length) {
            let length = block_length.min(pattern_count - start);
            buffer.fill(0);
            let (samples, (codes, digits)) = (&signal[start..][..length + span], buffer.split_at_mut(length));
            dispatch_simd!(_ => {
                let mut weight = 1;
                for pass in 1..self.order {
                    let distance = pass * self.delay;
                    weight *= pass as u32;
                    for (digit, (earlier, later)) in digits.iter_mut().zip(samples.iter().zip(&samples[distance..])) {
                        *digit += u32::from(later < earlier);
                    }
                    for (code, digit) in codes.iter_mut().zip(&digits[span - distance..]) {
                        *code += weight * digit;
                    }
                }
            });
            sink(codes);
        }
    }
}

fn compute_factorial(n: usize) -> usize {
    (1..=n).product()
}
