//! Screens a record before it is scored, and interpolates short gaps.

use std::borrow::Cow;
use std::fmt;

use super::error::{Result, require};
use super::numeric::find_range;
use super::parameters::MAX_MISSING_FRACTION;
use crate::parallel::each;

/// Something wrong with a record itself, whatever the state of the specimen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Flaw {
    /// The signal runs into the digitiser's range. The record is scored, but its amplitude is understated.
    Clipped,
    /// Samples are missing. Up to 1% are interpolated; with more, the record is not scored.
    Gaps,
    /// The record is shorter than the others. If by more than 1%, it is not scored.
    Truncated,
    /// The record is longer than the others. If by more than 1%, it is not scored.
    TooLong,
    /// Every sample is the same, so the record is not scored.
    Flat,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Clipped => "clipped",
            Self::Gaps => "missing samples",
            Self::Truncated => "truncated",
            Self::TooLong => "too long",
            Self::Flat => "flat",
        })
    }
}

/// How often one flaw was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FlawCount {
    /// The flaw.
    pub flaw: Flaw,
    /// The records that have it.
    pub count: usize,
    /// How many of those could not be scored.
    pub unscored: usize,
    /// The index of the first.
    pub first: usize,
}

impl FlawCount {
    pub(super) fn add(counts: &mut Vec<Self>, flaw: Flaw, index: usize, is_usable: bool) {
        let unscored = usize::from(!is_usable);
        match counts.iter_mut().find(|known| known.flaw == flaw) {
            Some(known) => (known.count, known.unscored) = (known.count + 1, known.unscored + unscored),
            None => counts.push(Self { flaw, count: 1, unscored, first: index }),
        }
    }
}

struct Screened<'a> {
    /// Finite samples of the expected length, not all equal; or none, when the record cannot be scored.
    samples: Option<Cow<'a, [f64]>>,
    flaw: Option<Flaw>,
}

pub(super) fn is_same_length(found: usize, expected: usize) -> bool {
    found.abs_diff(expected) as f64 <= MAX_MISSING_FRACTION * expected as f64
}

/// The length without trailing gaps, which is how a short record appears in a table of records.
fn find_recorded_length(record: &[f64]) -> usize {
    record.iter().rposition(|sample| sample.is_finite()).map_or(0, |last| last + 1)
}

/// Returns the recorded length of each channel of each of `records`.
pub(super) fn list_lengths(records: &[&[f64]], channel_count: usize) -> Result<Vec<usize>> {
    let mut lengths = Vec::new();
    for record in records {
        let expected = "a multiple of the number of channels";
        require(
            record.len().is_multiple_of(channel_count),
            "a record's length",
            record.len() as f64,
            expected,
        )?;
        lengths.extend(split_channels(record, channel_count).map(find_recorded_length));
    }
    Ok(lengths)
}

/// Returns the upper median of the `lengths` above 0, since records are cut short more often than padded.
pub(super) fn find_usual_length(mut lengths: Vec<usize>) -> usize {
    lengths.retain(|&length| length > 0);
    lengths.sort_unstable();
    lengths.get(lengths.len() / 2).copied().unwrap_or(0)
}

pub(super) fn split_channels(record: &[f64], channel_count: usize) -> impl Iterator<Item = &[f64]> {
    let length = record.len() / channel_count;
    (0..channel_count).map(move |channel| &record[channel * length..(channel + 1) * length])
}

pub(super) struct ScreenedRecord<'a> {
    channels: Vec<Screened<'a>>,
    pub temperature: Option<f64>,
}

impl ScreenedRecord<'_> {
    pub fn channel_count(&self) -> usize {
        self.channels.len()
    }

    /// Returns the samples of `channel`, unless it cannot be scored.
    pub fn get_samples(&self, channel: usize) -> Option<&[f64]> {
        self.channels.get(channel)?.samples.as_deref()
    }

    /// Returns the samples of the first channel that can be scored.
    pub fn find_usable_samples(&self) -> Option<&[f64]> {
        self.channels.iter().find_map(|channel| channel.samples.as_deref())
    }

    pub fn find_worst_flaw(&self) -> Option<Flaw> {
        self.channels.iter().filter_map(|channel| channel.flaw).max()
    }
}

/// Screens `records` of `channel_count` channels of `length` samples. `temperatures` may be shorter than `records`.
pub(super) fn screen_records<'a>(
    records: &[&'a [f64]],
    temperatures: &[Option<f64>],
    channel_count: usize,
    length: usize,
) -> Vec<ScreenedRecord<'a>> {
    each(&Vec::from_iter(0..records.len()), |&index| ScreenedRecord {
        channels: split_channels(records[index], channel_count)
            .map(|samples| screen_channel(samples, length))
            .collect(),
        temperature: temperatures.get(index).copied().flatten().filter(|temperature| temperature.is_finite()),
    })
}

fn screen_channel(record: &[f64], length: usize) -> Screened<'_> {
    let unusable = |flaw| Screened { samples: None, flaw: Some(flaw) };
    let recorded = find_recorded_length(record);
    let mut flaw =
        (recorded != length).then_some(if recorded < length { Flaw::Truncated } else { Flaw::TooLong });
    if let Some(flaw) = flaw.filter(|_| !is_same_length(recorded, length)) {
        return unusable(flaw);
    }
    let mut samples = Cow::Borrowed(&record[..recorded.min(length)]);
    let gaps = samples.iter().filter(|sample| !sample.is_finite()).count();
    if gaps as f64 > MAX_MISSING_FRACTION * length as f64 {
        return unusable(Flaw::Gaps);
    }
    if gaps > 0 || samples.len() < length {
        samples.to_mut().resize(length, f64::NAN);
        if stsa::signal::fill_gaps(samples.to_mut()).is_err() {
            return unusable(Flaw::Gaps);
        }
        flaw = flaw.or(Some(Flaw::Gaps));
    }
    let (low, high) = find_range(&samples);
    if low >= high {
        return unusable(Flaw::Flat);
    }
    let clipped = || (is_clipped_at(&samples, low) || is_clipped_at(&samples, high)).then_some(Flaw::Clipped);
    Screened { flaw: flaw.or_else(clipped), samples: Some(samples) }
}

/// A coarsely quantised sine visits its top level up to 2.4 times as often as the next; clipping, far more.
fn is_clipped_at(samples: &[f64], extreme: f64) -> bool {
    let count_at = |level: f64| samples.iter().filter(|&&sample| sample == level).count();
    let at_extreme = count_at(extreme);
    if at_extreme < 6 {
        return false;
    }
    let others = samples.iter().copied().filter(|&sample| sample != extreme);
    let next = others.min_by(|a, b| (a - extreme).abs().total_cmp(&(b - extreme).abs()));
    next.is_some_and(|next| at_extreme > 3 * count_at(next))
}
