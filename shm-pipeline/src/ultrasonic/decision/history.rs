//! What the latest records show together, though none of them raises an alarm.

use crate::stored_keys::store_keys;
use crate::ultrasonic::doubt::Doubt;
use crate::ultrasonic::parameters::{FROZEN_RECORD_COUNT, INTERMITTENT_CONFIDENCE};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// A bit for each of the latest scores after the baseline, set if it was above the limit.
    exceedances: u32,
    score_count: u32,
    checksum: Option<u64>,
    /// The number of consecutive records with that checksum.
    repeat_count: usize,
    /// Records without any noise may repeat.
    does_baseline_vary: bool,
}
store_keys!(History => exceedances, score_count, checksum, repeat_count, does_baseline_vary);

impl History {
    pub fn push_score(&mut self, is_above: bool) {
        self.exceedances = self.exceedances << 1 | u32::from(is_above);
        self.score_count = self.score_count.saturating_add(1).min(u32::BITS);
    }

    pub fn clear_scores(&mut self) {
        (self.exceedances, self.score_count) = (0, 0);
    }

    pub fn push_record(&mut self, samples: &[f64], is_baseline: bool) {
        let checksum =
            samples.iter().fold(0, |sum: u64, sample| sum.rotate_left(7).wrapping_add(sample.to_bits()));
        let previous = self.checksum.replace(checksum);
        self.repeat_count = if previous == Some(checksum) { self.repeat_count.saturating_add(1) } else { 1 };
        self.does_baseline_vary |= is_baseline && previous.is_some_and(|previous| previous != checksum);
    }

    /// `rate` is the fraction of healthy scores that may exceed the limit.
    pub fn find_doubt(&self, rate: f64) -> Option<Doubt> {
        if self.does_baseline_vary && self.repeat_count >= FROZEN_RECORD_COUNT {
            return Some(Doubt::Frozen);
        }
        let (above, among) = (self.exceedances.count_ones() as usize, self.score_count as usize);
        let fraction = spc::proportion_interval(above, among, INTERMITTENT_CONFIDENCE).ok()?;
        (above > 1 && fraction.lower > rate).then_some(Doubt::Intermittent { above, among })
    }
}
