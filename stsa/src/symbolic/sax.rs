//! Piecewise aggregate approximation, SAX words and their distance (Lin et al., 2007).

use std::fmt;

use crate::counting::WordSpace;
use crate::counting::counts::check_symbols;
use crate::error::{Result, check_all_finite, check_length, check_min_count};
use crate::partition::compute_gaussian_edges;
use crate::partition::moments::Moments;
use crate::partition::normalisation::{EDGE_MARGIN, Scale};
use crate::partition::quantiser::Quantiser;
use crate::sample::{Sample, to_f64_slice};

/// The piecewise aggregate approximation of `window`: the means of `segment_count` segments of equal length. A sample
/// that straddles two segments counts in each by its overlap.
///
/// ```
/// assert_eq!(stsa::paa(&[1, 3, 10, 20], 2)?, [2.0, 15.0]);
/// assert_eq!(stsa::paa(&[3, 6, 9], 2)?, [4.0, 8.0]);
/// # Ok::<(), stsa::Error>(())
/// ```
///
/// # Errors
/// When a sample is not finite, or there is no segment or more segments than samples.
pub fn paa<T: Sample>(window: &[T], segment_count: usize) -> Result<Vec<f64>> {
    compute_paa(&to_f64_slice(window), segment_count)
}

fn compute_paa(window: &[f64], segment_count: usize) -> Result<Vec<f64>> {
    check_min_count("segments", 1, segment_count)?;
    check_min_count("samples", segment_count, window.len())?;
    let means = compute_segment_means(window, segment_count);
    if means.iter().fold(true, |all, mean| all & mean.is_finite()) {
        return Ok(means);
    }
    check_all_finite(window.iter().copied())?;
    // A sum overflowed. Scaling by a power of two is exact.
    let factor = 2f64.powi(64);
    let scaled =
        compute_segment_means(&window.iter().map(|value| value / factor).collect::<Vec<_>>(), segment_count);
    Ok(scaled.iter().map(|mean| (mean * factor).clamp(f64::MIN, f64::MAX)).collect())
}

fn compute_segment_means(window: &[f64], segment_count: usize) -> Vec<f64> {
    let (whole_length, excess) = (window.len() / segment_count, window.len() % segment_count);
    let length = window.len() as f64 / segment_count as f64;
    if excess == 0 {
        return window.chunks_exact(whole_length).map(|segment| sum_samples(segment) / length).collect();
    }
    // A segment starts `numerator / segment_count` of the way through the sample at `start`.
    let (mut start, mut numerator, mut preceding_part) = (0, 0, 0.0);
    Vec::from_fn(segment_count, |_| {
        let carry = usize::from(numerator + excess >= segment_count);
        let end = start + whole_length + carry;
        numerator = numerator + excess - carry * segment_count;
        let last_part =
            window.get(end).map_or(0.0, |value| value * (numerator as f64 / segment_count as f64));
        let sum = (window[start] - preceding_part) + sum_samples(&window[start + 1..end]) + last_part;
        (start, preceding_part) = (end, last_part);
        sum / length
    })
}

/// Sums `samples` in four partial sums, which the compiler vectorises.
#[inline(always)]
fn sum_samples(samples: &[f64]) -> f64 {
    let (chunks, remainder) = samples.as_chunks::<4>();
    let sums =
        chunks.iter().fold([0.0; 4], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
    remainder.iter().fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, value| sum + value)
}

/// Symbolic aggregate approximation: normalises a window, reduces it by [`paa`], and quantises the means into cells of
/// equal normal probability.
///
/// ```
/// let sax = stsa::Sax::new(4, 4)?;
/// let rising = sax.word(&[1, 2, 3, 4, 5, 6, 7, 8])?;
/// let falling = sax.word(&[80, 70, 60, 50, 40, 30, 20, 10])?;
/// assert_eq!((rising.to_string(), falling.to_string()), ("abcd".into(), "dcba".into()));
/// assert!((sax.mindist(&rising, &falling)? - 2.698).abs() < 1e-3);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sax {
    word_length: usize,
    edges: Vec<f64>,
    /// For each pair of symbols, row by row, the squared distance between their cells.
    squared_distances: Vec<f64>,
    quantiser: Quantiser<f64>,
}

/// The SAX word of a window. It displays as letters from `a` if the alphabet has at most 26 symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SaxWord {
    /// The symbol of each segment, from 0 for the lowest cell.
    pub symbols: Vec<u8>,
    /// The size of the alphabet.
    pub alphabet_size: usize,
    /// The number of samples in the window.
    pub window_length: usize,
}

impl Sax {
    /// For words of `word_length` symbols from an alphabet of `symbols`.
    ///
    /// # Errors
    /// When `word_length` is 0, or `symbols` is not from 2 to 256.
    pub fn new(word_length: usize, symbols: usize) -> Result<Self> {
        check_min_count("segments", 1, word_length)?;
        let edges = compute_gaussian_edges(WordSpace::new(symbols, 0)?.symbols);
        let quantiser = Quantiser::new(edges.iter().map(|edge| edge - EDGE_MARGIN));
        let squared_distances = Vec::from_fn(symbols * symbols, |pair| {
            let (a, b) = (pair / symbols, pair % symbols);
            if a == b { 0.0 } else { (edges[a.max(b) - 1] - edges[a.min(b)]).powi(2) }
        });
        Ok(Self { word_length, edges, squared_distances, quantiser })
    }

    /// The breakpoints between the symbols, in standard deviations.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The word of `window`. A flat window normalises to zeros.
    ///
    /// # Errors
    /// When a sample is not finite, or there are fewer samples than symbols in a word.
    pub fn word<T: Sample>(&self, window: &[T]) -> Result<SaxWord> {
        self.compute_word(&to_f64_slice(window))
    }

    /// MINDIST: a lower bound on the Euclidean distance between the normalised windows of two words.
    ///
    /// # Errors
    /// When a word is not of this length and alphabet, or the windows differ in length.
    pub fn mindist(&self, first: &SaxWord, second: &SaxWord) -> Result<f64> {
        let alphabet_size = self.edges.len() + 1;
        for word in [first, second] {
            check_length("symbols in the word", self.word_length, word.symbols.len())?;
            check_length("symbols in the alphabet", alphabet_size, word.alphabet_size)?;
            check_symbols(&word.symbols, alphabet_size)?;
        }
        check_length("samples in the window", first.window_length, second.window_length)?;
        let get_square =
            |a: u8, b: u8| self.squared_distances[usize::from(a) * alphabet_size + usize::from(b)];
        let [(a_chunks, a_remainder), (b_chunks, b_remainder)] =
            [first, second].map(|word| word.symbols.as_chunks::<4>());
        let mut sums = [0.0; 4];
        for (a, b) in a_chunks.iter().zip(b_chunks) {
            sums.iter_mut().enumerate().for_each(|(lane, sum)| *sum += get_square(a[lane], b[lane]));
        }
        let sum: f64 = a_remainder.iter().zip(b_remainder).map(|(&a, &b)| get_square(a, b)).chain(sums).sum();
        Ok((sum * first.window_length as f64 / self.word_length as f64).sqrt())
    }

    fn compute_word(&self, window: &[f64]) -> Result<SaxWord> {
        let mut means = compute_paa(window, self.word_length)?;
        let moments = Moments::from_samples(window)?;
        let scale = Scale::from_moments(moments);
        if moments.is_flat() {
            means.fill(0.0);
        } else {
            means.iter_mut().for_each(|mean| *mean = scale.apply(*mean));
        }
        let symbols = self.quantiser.symbolise(&means);
        Ok(SaxWord { symbols, alphabet_size: self.edges.len() + 1, window_length: window.len() })
    }
}

impl fmt::Display for SaxWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.alphabet_size <= 26 {
            f.pad(
                &self
                    .symbols
                    .iter()
                    .map(|symbol| char::from(symbol.saturating_add(b'a')))
                    .collect::<String>(),
            )
        } else {
            f.pad(&self.symbols.iter().map(u8::to_string).collect::<Vec<_>>().join(" "))
        }
    }
}
