//! What the statistics say about one record.

use std::fmt;
use std::ops::Range;

use super::numeric::{find_max_index, resample};
use super::parameters::PULSE_HALF_WIDTH;

/// A way in which a record can differ from healthy ones, from the simplest to the most complex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Feature {
    /// The signal or one of its echoes is weaker, as when a crack shadows the beam.
    AmplitudeDrop,
    /// The signal or one of its echoes is stronger.
    AmplitudeRise,
    /// One pulse length holds something that gain, temperature and the baseline's own variation cannot explain.
    Residual,
    /// A resonance has moved.
    Resonance,
    /// A band of frequencies holds another fraction of the power.
    Spectrum,
    /// The transition matrix of the whole record has changed.
    Symbolic,
    /// The residual has risen along most of the trace.
    Decorrelation,
    /// An echo has appeared or vanished, at any frequency.
    Envelope,
    /// The arrivals have moved by more than the logged temperature explains, as when a wall thins.
    Delay,
    /// The paper's composite of transition matrix, standard deviation and mean.
    Rho,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AmplitudeDrop => "amplitude drop",
            Self::AmplitudeRise => "amplitude rise",
            Self::Residual => "unexplained signal",
            Self::Resonance => "resonance shift",
            Self::Spectrum => "spectrum change",
            Self::Symbolic => "symbolic distance",
            Self::Decorrelation => "decorrelation",
            Self::Envelope => "envelope change",
            Self::Delay => "change in travel time",
            Self::Rho => "rho",
        })
    }
}

/// Which feature gave a score, and where.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Cause {
    /// The feature with the highest ratio to its limit.
    pub feature: Feature,
    /// The index of the channel in which it is highest.
    pub channel: usize,
    /// The pulse length that changed most, or the whole record.
    pub samples: Range<usize>,
    /// For a resonance or a band, its frequencies in cycles per sample.
    pub frequencies: Option<Range<f64>>,
}

/// The unit of a feature's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Scale {
    /// The feature's own dimensionless unit, such as a log ratio of amplitudes. Any baseline gives it.
    Raw,
    /// Multiples of the limit that the specimen's own baseline sets.
    Calibrated,
}

/// The smallest changes in any one channel that raise an alarm, under the conditions of the latest record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Sensitivity {
    /// The drop in amplitude of the whole trace, in dB.
    pub amplitude_db: f64,
    /// The peak of a new echo that is detected at nine positions in ten outside `dead_zone`, in dB relative to the
    /// peak of the trace. Only for synchronised records.
    pub echo_db: Option<f64>,
    /// The samples `[first, end)` that a strong excitation pulse masks, in which only a larger echo is detected.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub dead_zone: Option<[usize; 2]>,
    /// The relative shift of the steadiest resonance, where there is one.
    pub resonance_shift: Option<f64>,
}

impl Sensitivity {
    /// Returns the larger of each change.
    pub(super) fn max(self, other: Self) -> Self {
        let max = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(f64::max);
        Self {
            amplitude_db: self.amplitude_db.max(other.amplitude_db),
            echo_db: max(self.echo_db, other.echo_db),
            dead_zone: self
                .dead_zone
                .into_iter()
                .chain(other.dead_zone)
                .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            resonance_shift: max(self.resonance_shift, other.resonance_shift),
        }
    }
}

/// The highest value of one feature on one scale.
#[derive(Clone)]
pub(super) struct Reading {
    pub scale: Scale,
    pub value: f64,
    pub cause: Cause,
    /// The value in each cell. Empty for a statistic of the whole record.
    pub profile: Vec<f64>,
}

impl Reading {
    pub fn new(scale: Scale, value: f64, cause: Cause) -> Self {
        Self { scale, value, cause, profile: Vec::new() }
    }

    /// Returns the peak of `profile`, which spans a record of `length` samples.
    pub fn from_profile(feature: Feature, scale: Scale, profile: Vec<f64>, length: usize) -> Self {
        let cell = find_max_index(&profile);
        let cells = cell.saturating_sub(PULSE_HALF_WIDTH)..profile.len().min(cell + PULSE_HALF_WIDTH + 1);
        let samples = to_samples(cells, profile.len(), length);
        Self {
            scale,
            value: profile[cell],
            cause: Cause { feature, channel: 0, samples, frequencies: None },
            profile,
        }
    }
}

/// Converts a range among `cell_count` cells to the samples of a record of `length`.
pub(super) fn to_samples(cells: Range<usize>, cell_count: usize, length: usize) -> Range<usize> {
    cells.start * length / cell_count..(cells.end * length).div_ceil(cell_count)
}

/// The readings of one record, over all its live channels.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub readings: Vec<Reading>,
    /// For each synchronised channel, its index and the power of its change over the limit in each cell.
    pub channel_profiles: Vec<(usize, Vec<f64>)>,
    /// The channels that had a baseline, but have no usable signal in this record.
    pub dead_channels: Vec<usize>,
    /// The ratio of the limit's amplitude to that under the baseline's own conditions.
    pub widening: f64,
    /// The delay of a whole trace in samples, if neither the baseline's trigger jitter nor the stretch explains it.
    pub delay: Option<f64>,
    /// Absent when the baseline is too short to set limits.
    pub sensitivity: Option<Sensitivity>,
}

impl Evidence {
    /// Keeps the higher of `new` and the reading of its feature and scale, in each of `cell_count` cells too.
    pub fn merge(&mut self, mut new: Reading, cell_count: usize) {
        new.profile = resample(new.profile, cell_count);
        let key = (new.cause.feature, new.scale);
        let Some(old) = self.readings.iter_mut().find(|old| (old.cause.feature, old.scale) == key) else {
            return self.readings.push(new);
        };
        if new.value > old.value {
            std::mem::swap(old, &mut new);
        }
        old.profile.iter_mut().zip(new.profile).for_each(|(old, new)| *old = old.max(new));
    }

    pub fn get(&self, feature: Feature, scale: Scale) -> Option<&Reading> {
        self.readings.iter().find(|reading| (reading.cause.feature, reading.scale) == (feature, scale))
    }
}
