//! Turns the evidence on a record into one score, and scores into alarms.

use crate::stored_keys::store_keys;
use crate::ultrasonic::evidence::{Cause, Evidence, Feature, Scale};

/// A limit on one feature.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Limit {
    /// The feature.
    pub feature: Feature,
    /// The unit of `value`.
    pub scale: Scale,
    /// The value at which the score reaches 1.
    pub value: f64,
}

/// The limits that were learnt from labels. Without labels, both lists are empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    /// The features that separated cracked records from healthy ones. A specimen must have them all.
    pub chosen: Vec<Limit>,
    /// The baseline's own limits stay on. These are the ones that healthy training specimens raised.
    pub raised: Vec<Limit>,
}

pub struct Score {
    pub value: f64,
    pub cause: Cause,
    /// Whether a statistic of the whole record is above its limit, and then whether each cell is.
    pub exceedances: Vec<bool>,
}

impl Rule {
    /// Returns the largest ratio of a feature to its limit, made positive.
    pub(in crate::ultrasonic) fn score(&self, evidence: &Evidence) -> Option<Score> {
        let chosen = self
            .chosen
            .iter()
            .filter_map(|limit| Some((evidence.get(limit.feature, limit.scale)?, limit.value)));
        let calibrated =
            evidence.readings.iter().filter(|reading| reading.scale == Scale::Calibrated).map(|reading| {
                let raised = self.raised.iter().find(|limit| limit.feature == reading.cause.feature);
                (reading, raised.map_or(1.0, |limit| limit.value))
            });
        let (readings, mut exceedances) = (chosen.chain(calibrated), vec![false]);
        for (reading, limit) in readings.clone().filter(|(reading, limit)| reading.value > *limit) {
            exceedances[0] |= reading.profile.is_empty();
            exceedances.resize(exceedances.len().max(1 + reading.profile.len()), false);
            exceedances[1..]
                .iter_mut()
                .zip(&reading.profile)
                .for_each(|(is_above, value)| *is_above |= *value > limit);
        }
        let (ratio, reading) = readings
            .map(|(reading, limit)| (reading.value / limit, reading))
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        // A signal that grew has a negative drop, so ratios below 0.1 are mapped into (0, 0.1) in their order.
        let value = if ratio < 0.1 { 0.01 / (0.2 - ratio) } else { ratio.min(f64::MAX) };
        Some(Score { value, cause: reading.cause.clone(), exceedances })
    }
}

/// Counts the consecutive scores that exceed the limit at each position. Damage stays in one position, and
/// interference does not. A record without a score neither extends a run nor ends it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunCounter {
    /// Laid out as [`Score::exceedances`].
    pub lengths: Vec<usize>,
}
store_keys!(RunCounter => lengths);

impl RunCounter {
    /// Returns the length of the longest run that `exceedances` extends.
    pub fn push(&mut self, exceedances: &[bool]) -> usize {
        self.lengths.resize(exceedances.len(), 0);
        for (length, &is_above) in self.lengths.iter_mut().zip(exceedances) {
            *length = if is_above { length.saturating_add(1) } else { 0 };
        }
        self.find_longest()
    }

    pub fn find_longest(&self) -> usize {
        self.lengths.iter().copied().max().unwrap_or(0)
    }
}
