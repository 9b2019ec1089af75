//! One window that arrives in chunks.

use crate::counting::counts::Counts;
use crate::counting::smoothing;
use crate::error::Result;
use crate::machine::Machine;
use crate::machine::features::Features;
use crate::partition::moments::{BLOCK, Moments};
use crate::partition::quantiser::Quantiser;
use crate::sample::{Sample, check_finite};

/// One long window, fed in chunks of any size. Its features are those of the whole as one slice, bit
/// for bit. Made by [`Machine::stream`].
///
/// Its memory does not grow where the partition is fixed. Under
/// [`Normalisation::Window`](crate::Normalisation::Window) or the analytic partition no symbol is known
/// until the last sample is, so the samples are kept.
///
/// With the `serde` feature it can be saved, with its machine, and it resumes exactly.
#[derive(Clone, Debug)]
pub struct Stream<T> {
    machine: Machine,
    quantiser: Option<Quantiser<T>>,
    /// The moments and counts of the whole blocks absorbed so far.
    moments: Moments,
    counts: Vec<u64>,
    /// The last `depth` samples absorbed, if any were.
    history: Vec<T>,
    pending: Vec<T>,
}

impl Machine {
    /// Starts a window that arrives in chunks.
    ///
    /// ```
    /// use stsa::{DMarkov, Normalisation};
    ///
    /// let signal: Vec<i16> = (0..10_000).map(|t| t % 97).collect();
    /// let machine = DMarkov::new(4).normalisation(Normalisation::Baseline).fit(&signal)?;
    /// let mut stream = machine.stream();
    /// for chunk in signal.chunks(333) {
    ///     stream.push(chunk)?;
    /// }
    /// assert_eq!(stream.features()?, machine.features(&signal)?);
    /// # Ok::<(), stsa::Error>(())
    /// ```
    pub fn stream<T: Sample>(&self) -> Stream<T> {
        let quantiser = self.get_fixed_quantiser();
        let counts = vec![0; if quantiser.is_some() { self.words.cell_count() } else { 0 }];
        Stream {
            machine: self.clone(),
            quantiser,
            moments: Moments::default(),
            counts,
            history: Vec::new(),
            pending: Vec::new(),
        }
    }
}

impl<T: Sample> Stream<T> {
    /// Appends samples.
    ///
    /// # Errors
    /// When a sample is not finite, with its index in the whole stream. The chunk is then discarded.
    pub fn push(&mut self, chunk: &[T]) -> Result<()> {
        check_finite(chunk).map_err(|error| error.with_offset(self.samples()))?;
        let mut remainder = chunk;
        if self.quantiser.is_some() && self.pending.len() + chunk.len() >= BLOCK {
            if !self.pending.is_empty() {
                let (head, tail) = chunk.split_at(BLOCK - self.pending.len());
                let mut block = std::mem::take(&mut self.pending);
                block.extend_from_slice(head);
                self.process_blocks(&block)?;
                block.clear();
                (self.pending, remainder) = (block, tail);
            }
            let (blocks, tail) = remainder.split_at(remainder.len() / BLOCK * BLOCK);
            self.process_blocks(blocks)?;
            remainder = tail;
        }
        self.pending.extend_from_slice(remainder);
        Ok(())
    }

    /// The number of samples pushed.
    pub fn samples(&self) -> usize {
        self.moments.count + self.pending.len()
    }

    /// The features of everything so far. More may be pushed afterwards.
    ///
    /// # Errors
    /// When there are fewer than two samples, or no more than the depth.
    pub fn features(&self) -> Result<Features> {
        if self.moments.count == 0 {
            return self.machine.features(&self.pending);
        }
        let morph = smoothing::build_dense_morph(
            self.counts()?.as_slice(),
            self.machine.symbols(),
            self.machine.prior,
        );
        Ok(Features::new(self.moments.with_samples(&self.pending)?, morph))
    }

    /// The counts of everything so far.
    ///
    /// # Errors
    /// As [`Stream::features`].
    pub fn counts(&self) -> Result<Counts> {
        let Some(quantiser) = self.quantiser.as_ref().filter(|_| self.moments.count > 0) else {
            return self.machine.counts(&self.pending);
        };
        let mut counts = self.counts.clone();
        self.machine
            .words
            .count_into(&(&[&self.history[..], &self.pending].concat()[..], quantiser), &mut counts);
        Ok(Counts::new_unchecked(self.machine.symbols(), counts))
    }

    fn process_blocks(&mut self, blocks: &[T]) -> Result<()> {
        let (Some(quantiser), false) = (&self.quantiser, blocks.is_empty()) else { return Ok(()) };
        let words = self.machine.words;
        self.moments = self.moments.with_samples(blocks)?;
        self.history.extend_from_slice(&blocks[..words.depth]);
        for samples in [&self.history, blocks] {
            words.count_into(&(samples, quantiser), &mut self.counts);
        }
        self.history.clear();
        self.history.extend_from_slice(&blocks[blocks.len() - words.depth..]);
        Ok(())
    }
}

#[cfg(feature = "serde")]
mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::{BLOCK, Machine, Moments, Result, Sample, Stream, check_finite};
    use crate::error::{check_length, require};

    /// The released form of a [`Stream`].
    #[derive(Serialize, Deserialize)]
    struct StoredStream<T> {
        machine: Machine,
        /// The number of samples that `moments` and `counts` cover.
        absorbed_count: usize,
        moments: [f64; 2],
        counts: Vec<u64>,
        history: Vec<T>,
        pending: Vec<T>,
    }

    impl<T: Sample> StoredStream<T> {
        fn restore(self) -> Result<Stream<T>> {
            let Self { machine, absorbed_count, moments, counts, history, pending } = self;
            let mut stream = machine.stream();
            if absorbed_count > 0 {
                let is_valid =
                    stream.quantiser.is_some() && (BLOCK..usize::MAX / 2).contains(&absorbed_count);
                require(
                    is_valid,
                    "absorbed_count",
                    absorbed_count as f64,
                    "whole blocks of a fixed partition",
                )?;
                let word_count = counts.iter().fold(0_u64, |sum, &count| sum.saturating_add(count));
                let word_count = usize::try_from(word_count).unwrap_or(usize::MAX);
                check_length("counts", stream.counts.len(), counts.len())?;
                check_length("counted words", absorbed_count - machine.depth(), word_count)?;
                check_length("samples of history", machine.depth(), history.len())?;
                check_finite(&history)?;
                stream.moments = Moments::from_stored(absorbed_count, moments)?;
                (stream.counts, stream.history) = (counts, history);
            }
            stream.push(&pending)?;
            Ok(stream)
        }
    }

    impl<T: Sample + Serialize> Serialize for Stream<T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
            let Self { machine, moments, counts, history, pending, .. } = self.clone();
            let (absorbed_count, moments) = (moments.count, moments.to_stored());
            StoredStream { machine, absorbed_count, moments, counts, history, pending }.serialize(serializer)
        }
    }

    impl<'de, T: Sample + Deserialize<'de>> Deserialize<'de> for Stream<T> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
            StoredStream::deserialize(deserializer)?.restore().map_err(de::Error::custom)
        }
    }
}
