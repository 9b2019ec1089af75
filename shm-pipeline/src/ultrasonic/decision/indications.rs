//! Locates the lasting changes in a trace, from all the records in alarm.

use std::ops::Range;

use crate::stored_keys::store_keys;
use crate::ultrasonic::evidence::to_samples;
use crate::ultrasonic::numeric::{compute_quantile, compute_running_max, find_range};
use crate::ultrasonic::parameters::{
    DOMINANT_INDICATION_POWER, INDICATION_MEMORY, MIN_INDICATION_POWER, PULSE_HALF_WIDTH,
};

const MAX_INDICATION_COUNT: usize = 10;

/// A part of the trace that has changed and stayed changed.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Indication {
    /// The samples in which the change is within 3 dB of its peak.
    pub samples: Range<usize>,
    /// The indices of the channels in which it is within 6 dB of the strongest.
    pub channels: Vec<usize>,
    /// The index of the first record of the alarm that showed it.
    pub first_record: usize,
    /// Its mean amplitude over the limit. Below 1, it is only the largest part of a change of the whole trace.
    pub strength: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IndicationTracker {
    /// For each channel, the number of records averaged and their mean log profile.
    means: Vec<(usize, Vec<f64>)>,
    /// The first record of the first alarm: anywhere, and then in each cell.
    onsets: Vec<Option<usize>>,
    records_since_alarm: usize,
}
store_keys!(IndicationTracker => means, onsets, records_since_alarm);

impl IndicationTracker {
    /// Adds a record in alarm. `onsets` holds the first record of each run that is long enough, laid out as the
    /// score's exceedances.
    pub fn push_alarm(&mut self, profiles: &[(usize, Vec<f64>)], onsets: Vec<Option<usize>>) {
        self.records_since_alarm = 0;
        self.onsets.resize(self.onsets.len().max(onsets.len()), None);
        self.onsets[0] = self.onsets[0].or(onsets.iter().flatten().min().copied());
        self.onsets.iter_mut().zip(onsets).for_each(|(old, new)| *old = old.or(new));
        for (channel, profile) in profiles {
            self.means.resize(self.means.len().max(channel + 1), (0, Vec::new()));
            let (count, means) = &mut self.means[*channel];
            *count = count.saturating_add(1).min(INDICATION_MEMORY);
            means.resize(profile.len(), 0.0);
            means
                .iter_mut()
                .zip(profile)
                .for_each(|(mean, ratio)| *mean += (ratio.ln() - *mean) / *count as f64);
        }
    }

    /// Adds a record that was within its limits. A change that stays away was not lasting.
    pub fn push_clear(&mut self) {
        self.records_since_alarm = self.records_since_alarm.saturating_add(1);
        if self.records_since_alarm >= INDICATION_MEMORY {
            *self = Self::default();
        }
    }

    /// Returns the indications in a record of `length` samples, with the transducer at sample `origin`.
    ///
    /// A defect shadows all that lies behind it, so the nearest of the dominant indications comes first.
    pub fn find_indications(&self, length: usize, origin: f64) -> Vec<Indication> {
        let cell_count = self.means.iter().map(|(_, means)| means.len()).max().unwrap_or(0);
        let channels: Vec<_> = self
            .means
            .iter()
            .map(|(_, means)| means)
            .enumerate()
            .filter(|(_, means)| means.len() == cell_count)
            .collect();
        let powers = Vec::from_fn(cell_count, |cell| {
            channels.iter().map(|(_, means)| means[cell].exp()).sum::<f64>() / channels.len() as f64
        });
        let background = compute_quantile(powers.iter().copied(), 0.5);
        let dominant_power = background + DOMINANT_INDICATION_POWER * (find_range(&powers).1 - background);
        let maxima = compute_running_max(&powers, 2 * PULSE_HALF_WIDTH);
        let min_power = dominant_power.min(background + 1.0).max(MIN_INDICATION_POWER);
        let is_peak = |&cell: &usize| powers[cell] == maxima[cell] && powers[cell] > min_power;

        let describe = |peak: usize| {
            // Each side ends at half of the peak's power, or at the valley before the next peak.
            let continues = |inner: usize, outer: usize| {
                (powers[peak].midpoint(background)..=powers[inner]).contains(&powers[outer])
            };
            let start = (1..=peak).rfind(|&cell| !continues(cell, cell - 1)).unwrap_or(0);
            let end = (peak + 1..cell_count).find(|&cell| !continues(cell - 1, cell)).unwrap_or(cell_count);
            let strongest = channels.iter().map(|(_, means)| means[peak]).fold(f64::MIN, f64::max);
            let involved = channels
                .iter()
                .filter(|(_, means)| means[peak] >= strongest + DOMINANT_INDICATION_POWER.ln());
            let onset = self.onsets.iter().take(end + 1).skip(start + 1).flatten().min();
            let samples = to_samples(start..end, cell_count, length);
            let distance = (samples.start.midpoint(samples.end) as f64 - origin).abs();
            let indication = Indication {
                samples,
                channels: involved.map(|(channel, _)| *channel).collect(),
                first_record: onset.or(self.onsets.iter().flatten().next()).copied().unwrap_or(0),
                strength: powers[peak].sqrt(),
            };
            (if powers[peak] > dominant_power { (0, distance) } else { (1, -powers[peak]) }, indication)
        };
        let mut ranked: Vec<_> = (0..cell_count).filter(is_peak).map(describe).collect();
        ranked.dedup_by(|a, b| a.1.samples == b.1.samples);
        ranked.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        ranked.into_iter().take(MAX_INDICATION_COUNT).map(|(_, indication)| indication).collect()
    }
}
