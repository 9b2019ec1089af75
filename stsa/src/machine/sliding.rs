//! Windows that slide along a stream.

use std::collections::VecDeque;

use crate::counting::smoothing;
use crate::error::{Result, require};
use crate::machine::Machine;
use crate::machine::features::Features;
use crate::partition::moments::Moments;
use crate::partition::quantiser::Quantiser;
use crate::sample::{Sample, check_finite};

/// An incremental update reads each sample twice, so it is faster only when the window is over this many hops
/// long.
const MIN_OVERLAP: usize = 3;

/// Windows of one length that start a fixed hop apart, fed in chunks of any size. Made by
/// [`Machine::sliding`].
///
/// Where the partition is fixed, a window costs by the hop and the size of the matrix, not by its length.
/// Its morph matrix is exactly that of [`Machine::features`]; its mean and standard deviation agree to
/// rounding, and do not drift. Under [`Normalisation::Window`](crate::Normalisation::Window) or the
/// analytic partition every symbol may change with each hop, so each window is read anew.
///
/// With the `serde` feature it can be saved, with its machine, and it resumes exactly.
#[derive(Clone, Debug)]
pub struct Sliding<T> {
    machine: Machine,
    window: usize,
    hop: usize,
    /// The most recent samples, which end at index `sample_count` of the stream.
    recent: Vec<T>,
    sample_count: usize,
    /// Where in the stream the next window starts.
    start: usize,
    incremental: Option<IncrementalState<T>>,
}

/// The counts and moments that are carried from one window to the next.
#[derive(Clone, Debug)]
struct IncrementalState<T> {
    quantiser: Quantiser<T>,
    words: VecDeque<u32>,
    counts: Vec<u64>,
    hops: MomentQueue,
}

/// The moments of the whole hops in a window, as a two-stack queue. Nothing is subtracted, so a huge sample
/// leaves no rounding error once it is out of the window.
#[derive(Clone, Debug, Default)]
struct MomentQueue {
    /// Each entry covers one hop and all the later ones in this stack; the last is the oldest.
    older: Vec<Moments>,
    newer: Vec<Moments>,
    all_newer: Moments,
}

impl Machine {
    /// Starts windows of `window` samples, one every `hop` samples.
    ///
    /// ```
    /// use stsa::{DMarkov, Normalisation};
    ///
    /// let signal: Vec<f32> = (0..1000).map(|t| (t as f32 / 3.0).sin()).collect();
    /// let machine = DMarkov::new(4).normalisation(Normalisation::Baseline).fit(&signal)?;
    /// let windows = machine.sliding(500, 100)?.push(&signal)?;
    /// assert_eq!(windows.len(), 6);
    /// assert_eq!(windows[2].morph, machine.features(&signal[200..700])?.morph);
    /// # Ok::<(), stsa::Error>(())
    /// ```
    ///
    /// # Errors
    /// When the hop is zero, or the window is too short for [`Machine::features`].
    pub fn sliding<T: Sample>(&self, window: usize, hop: usize) -> Result<Sliding<T>> {
        self.check_sample_count(window)?;
        require(hop > 0, "hop", hop as f64, "at least 1")?;
        let is_incremental = hop < (window - self.depth()) / MIN_OVERLAP && !self.is_sparse(window);
        let incremental =
            self.get_fixed_quantiser().filter(|_| is_incremental).map(|quantiser| IncrementalState {
                quantiser,
                words: VecDeque::new(),
                counts: vec![0; self.words.cell_count()],
                hops: MomentQueue::default(),
            });
        Ok(Sliding {
            machine: self.clone(),
            window,
            hop,
            recent: Vec::new(),
            sample_count: 0,
            start: 0,
            incremental,
        })
    }
}

impl<T: Sample> Sliding<T> {
    /// Appends samples, and returns the features of the windows that they complete.
    ///
    /// # Errors
    /// When a sample is not finite, with its index in the whole stream. The chunk is then discarded.
    pub fn push(&mut self, chunk: &[T]) -> Result<Vec<Features>> {
        let mut windows = Vec::new();
        self.push_with(chunk, |features| windows.push(features))?;
        Ok(windows)
    }

    /// As [`Sliding::push`], but passes each window's features to `callback` instead of collecting them.
    ///
    /// # Errors
    /// As [`Sliding::push`].
    pub fn push_with(&mut self, chunk: &[T], mut callback: impl FnMut(Features)) -> Result<()> {
        check_finite(chunk).map_err(|error| error.with_offset(self.sample_count))?;
        // Windows that began in earlier chunks are read from a copy; the others from the chunk itself.
        let mut recent = std::mem::take(&mut self.recent);
        let first_recent = self.sample_count - recent.len();
        let head = &chunk[..chunk.len().min(self.window - 1)];
        recent.extend_from_slice(head);
        self.process_windows(&recent, first_recent, &mut callback)?;
        if head.len() < chunk.len() {
            self.process_windows(chunk, self.sample_count, &mut callback)?;
            recent.clear();
            recent.extend_from_slice(&chunk[chunk.len() - head.len()..]);
        } else if recent.len() / 2 > self.window {
            recent.drain(..recent.len() - self.window);
        }
        self.recent = recent;
        self.sample_count += chunk.len();
        Ok(())
    }

    /// Processes every pending window that lies within `samples`, which begin at `first_index` in the stream.
    fn process_windows(
        &mut self,
        samples: &[T],
        first_index: usize,
        callback: &mut impl FnMut(Features),
    ) -> Result<()> {
        while let Some(window) =
            samples.get(self.start - first_index..).and_then(|remainder| remainder.get(..self.window))
        {
            callback(match &mut self.incremental {
                Some(incremental) => incremental.advance(&self.machine, window, self.hop)?,
                None => self.machine.features(window)?,
            });
            self.start = self.start.saturating_add(self.hop);
        }
        Ok(())
    }
}

impl<T: Sample> IncrementalState<T> {
    /// Adds the new samples of `window`, computes its features, and removes its first `hop` samples.
    fn advance(&mut self, machine: &Machine, window: &[T], hop: usize) -> Result<Features> {
        let source = (&window[self.words.len()..], &self.quantiser);
        machine.words.for_each_word(&source, 0..machine.words.count_positions(&source), 0, &mut |words| {
            words.iter().for_each(|&word| self.counts[word as usize] += 1);
            self.words.extend(words);
        });
        let mut hops = window[self.hops.len() * hop..].chunks_exact(hop);
        for samples in &mut hops {
            self.hops.push(Moments::from_samples(samples)?);
        }
        let moments = self.hops.total().with_samples(hops.remainder())?;
        let morph = smoothing::build_dense_morph(&self.counts, machine.symbols(), machine.prior);

        self.words.range(..hop).for_each(|&word| self.counts[word as usize] -= 1);
        self.words.drain(..hop);
        self.hops.pop();
        Ok(Features::new(moments, morph))
    }
}

impl MomentQueue {
    fn len(&self) -> usize {
        self.older.len() + self.newer.len()
    }

    fn push(&mut self, hop: Moments) {
        self.newer.push(hop);
        self.all_newer = self.all_newer.merge(hop);
    }

    fn pop(&mut self) {
        if self.older.is_empty() {
            let mut later = Moments::default();
            for hop in self.newer.drain(..).rev() {
                later = hop.merge(later);
                self.older.push(later);
            }
            self.all_newer = Moments::default();
        }
        self.older.pop();
    }

    fn total(&self) -> Moments {
        self.older.last().copied().unwrap_or_default().merge(self.all_newer)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::{Machine, Moments, Result, Sample, Sliding, check_finite, require};
    use crate::error::check_length;

    /// The released form of a [`Sliding`]. The next window counts its words again.
    #[derive(Serialize, Deserialize)]
    struct StoredSliding<T> {
        machine: Machine,
        window: usize,
        hop: usize,
        sample_count: usize,
        /// The samples from the start of the next window on.
        pending: Vec<T>,
        /// The two stacks of moments, which determine the rounding of later windows.
        older_moments: Vec<[f64; 2]>,
        newer_moments: Vec<[f64; 2]>,
    }

    impl<T: Sample> StoredSliding<T> {
        fn restore(self) -> Result<Sliding<T>> {
            let Self { machine, window, hop, sample_count, pending, older_moments, newer_moments } = self;
            let mut sliding = machine.sliding(window, hop)?;
            let hop_count = older_moments.len() + newer_moments.len();
            require(sample_count < usize::MAX / 2, "sample_count", sample_count as f64, "a possible length")?;
            require(
                hop_count <= pending.len() / hop,
                "hops with moments",
                hop_count as f64,
                "at most the pending ones",
            )?;
            let start =
                sample_count.checked_sub(window).map_or(0, |excess| (excess / hop + 1).saturating_mul(hop));
            check_length("pending samples", sample_count.saturating_sub(start), pending.len())?;
            check_finite(&pending)?;
            if let Some(incremental) = &mut sliding.incremental {
                for (index, moments) in older_moments.into_iter().enumerate() {
                    incremental.hops.older.push(Moments::from_stored((index + 1) * hop, moments)?);
                }
                for moments in newer_moments {
                    incremental.hops.push(Moments::from_stored(hop, moments)?);
                }
            }
            Ok(Sliding { recent: pending, sample_count, start, ..sliding })
        }
    }

    impl<T: Sample + Serialize> Serialize for Sliding<T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
            let hops = self.incremental.as_ref().map_or_default(|incremental| incremental.hops.clone());
            let [older_moments, newer_moments] =
                [hops.older, hops.newer].map(|stack| stack.into_iter().map(Moments::to_stored).collect());
            let pending_count = self.sample_count.saturating_sub(self.start);
            let stored = StoredSliding {
                machine: self.machine.clone(),
                window: self.window,
                hop: self.hop,
                sample_count: self.sample_count,
                pending: self.recent[self.recent.len() - pending_count..].to_vec(),
                older_moments,
                newer_moments,
            };
            stored.serialize(serializer)
        }
    }

    impl<'de, T: Sample + Deserialize<'de>> Deserialize<'de> for Sliding<T> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
            StoredSliding::deserialize(deserializer)?.restore().map_err(de::Error::custom)
        }
    }
}
