//! D-Markov machines on the joint symbols of several channels.

use crate::counting::WordSpace;
use crate::counting::counts::{Counts, check_symbols};
use crate::error::{Error, Result, check_length, check_min_count, require};
use crate::limits::MAX_SYMBOLS;
use crate::machine::Machine;
use crate::machine::options::DMarkov;
use crate::markov::matrix::StochasticMatrix;
use crate::sample::Sample;

/// Combines simultaneous sequences, each with the size of its alphabet, into one over the product alphabet. The first
/// sequence is the most significant digit. Returns the joint sequence and the size of its alphabet.
///
/// ```
/// assert_eq!(stsa::joint_symbols(&[(&[0, 1, 1], 2), (&[2, 0, 2], 3)])?, (vec![2, 3, 5], 6));
/// # Ok::<(), stsa::Error>(())
/// ```
///
/// # Errors
/// When there is no sequence, an alphabet has fewer than 2 symbols or their product is over 256, a symbol is not in its
/// alphabet, or the sequences differ in length.
pub fn joint_symbols(sequences: &[(&[u8], usize)]) -> Result<(Vec<u8>, usize)> {
    let alphabet_size = compute_joint_size(sequences.iter().map(|sequence| sequence.1))?;
    let mut joint = vec![0u8; sequences[0].0.len()];
    for (channel, &(sequence, symbols)) in sequences.iter().enumerate() {
        check_length("symbols", joint.len(), sequence.len())
            .and_then(|()| check_symbols(sequence, symbols))
            .map_err(|error| error.in_channel(channel))?;
        // A radix of 256 wraps to 0, but only in a single channel, where it multiplies zeros.
        joint.iter_mut().zip(sequence).for_each(|(joint, symbol)| *joint = *joint * symbols as u8 + symbol);
    }
    Ok((joint, alphabet_size))
}

fn compute_joint_size(mut alphabet_sizes: impl ExactSizeIterator<Item = usize>) -> Result<usize> {
    check_min_count("channels", 1, alphabet_sizes.len())?;
    let size = alphabet_sizes.try_fold(1usize, |size, symbols| {
        Ok::<_, Error>(size.saturating_mul(WordSpace::new(symbols, 0)?.symbols))
    })?;
    require(size <= MAX_SYMBOLS, "the number of joint symbols", size as f64, "at most 256").map(|()| size)
}

/// A machine whose symbol combines those of several channels, so that it also detects a change in their dependence.
/// Made by [`DMarkov::fit_channels`].
///
/// ```
/// let wave = |phase: f64| -> Vec<f64> { (0..2000).map(|t| (0.37 * f64::from(t) + phase).sin()).collect() };
/// let machine = stsa::DMarkov::new(3).fit_channels(&[wave(0.0), wave(0.2)])?;
/// assert_eq!(machine.symbols(), 9);
/// // Each channel is unchanged on its own, but their phase difference is not.
/// let [before, after] = [0.2, 1.5].map(|phase| machine.morph(&[wave(0.0), wave(phase)]));
/// assert!(stsa::Distance::Euclidean.between(&before?, &after?)? > 1.0);
/// # Ok::<(), stsa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unvalidated"))]
pub struct MultivariateMachine {
    channels: Vec<Machine>,
    #[cfg_attr(feature = "serde", serde(skip))]
    words: WordSpace,
}

impl DMarkov {
    /// Fits a partition to each of `channels`, the simultaneous signals of one baseline. The joint alphabet has
    /// `symbols` to the power of the number of channels, at most 256.
    ///
    /// # Errors
    /// As [`DMarkov::fit`], naming the invalid channel, or when the channels differ in length or the joint machine
    /// is too large.
    pub fn fit_channels<T: Sample, W: AsRef<[T]>>(&self, channels: &[W]) -> Result<MultivariateMachine> {
        WordSpace::new(compute_joint_size(channels.iter().map(|_| self.symbols))?, self.depth)?;
        let fit_channel = |(index, channel): (usize, &W)| {
            check_length("samples", channels[0].as_ref().len(), channel.as_ref().len())
                .and_then(|()| self.fit(channel.as_ref()))
                .map_err(|error| error.in_channel(index))
        };
        MultivariateMachine::new(channels.iter().enumerate().map(fit_channel).collect::<Result<_>>()?)
    }
}

impl MultivariateMachine {
    /// Combines a machine for each channel, which may differ in partition and alphabet. The depth and the smoothing
    /// are those of the first.
    ///
    /// # Errors
    /// When there is no channel, or the joint alphabet or state space is too large.
    pub fn new(channels: Vec<Machine>) -> Result<Self> {
        let words =
            WordSpace::new(compute_joint_size(channels.iter().map(Machine::symbols))?, channels[0].depth())?;
        Ok(Self { channels, words })
    }

    /// The machine of each channel.
    pub fn channels(&self) -> &[Machine] {
        &self.channels
    }

    /// The size of the joint alphabet.
    pub fn symbols(&self) -> usize {
        self.words.symbols
    }

    /// The joint symbol at each sample of `channels`, numbered as by [`joint_symbols`].
    ///
    /// # Errors
    /// As [`Machine::features`], naming the invalid channel, or when the channels differ in length or number.
    pub fn symbolise<T: Sample, W: AsRef<[T]>>(&self, channels: &[W]) -> Result<Vec<u8>> {
        check_length("channels", self.channels.len(), channels.len())?;
        let symbolise_channel = |(index, channel): (usize, &W)| {
            check_length("samples", channels[0].as_ref().len(), channel.as_ref().len())
                .and_then(|()| self.channels[index].symbolise(channel.as_ref()))
                .map_err(|error| error.in_channel(index))
        };
        let sequences: Vec<Vec<u8>> =
            channels.iter().enumerate().map(symbolise_channel).collect::<Result<_>>()?;
        let alphabet_sizes = self.channels.iter().map(Machine::symbols);
        Ok(joint_symbols(&sequences.iter().map(Vec::as_slice).zip(alphabet_sizes).collect::<Vec<_>>())?.0)
    }

    /// How often each joint symbol follows each joint state.
    ///
    /// # Errors
    /// As [`MultivariateMachine::symbolise`].
    pub fn counts<T: Sample, W: AsRef<[T]>>(&self, channels: &[W]) -> Result<Counts> {
        Counts::from_symbols(&self.symbolise(channels)?, self.words.symbols, self.words.depth)
    }

    /// The morph matrix of the joint symbols.
    ///
    /// # Errors
    /// As [`MultivariateMachine::symbolise`].
    pub fn morph<T: Sample, W: AsRef<[T]>>(&self, channels: &[W]) -> Result<StochasticMatrix> {
        self.counts(channels)?.morph(self.channels[0].options().smoothing)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unvalidated {
    channels: Vec<Machine>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unvalidated> for MultivariateMachine {
    type Error = Error;

    fn try_from(Unvalidated { channels }: Unvalidated) -> Result<Self> {
        Self::new(channels)
    }
}
