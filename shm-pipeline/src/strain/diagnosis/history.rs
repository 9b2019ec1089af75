//! The course of each gauge over the record, at a resolution that halves as the record grows.

use std::ops::Range;

use spc::SlopeSums;

use crate::stored_keys::store_keys;
use crate::strain::parameters::MAX_HISTORY_LENGTH;
use crate::strain::result::ChartPoint;

/// One gauge's statistics over some blocks.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::strain) struct Trace {
    pub gain: SlopeSums,
    level_sum: f64,
    level_count: f64,
    /// The minimum and maximum of change over limit.
    ratios: Option<[f64; 2]>,
}
store_keys!(Trace => gain, level_sum, level_count, ratios);

impl Trace {
    /// Creates the trace of one block. `level_change` and `ratio` are NaN in a gap.
    pub fn new(gain: SlopeSums, level_change: f64, ratio: f64) -> Self {
        let (level_sum, level_count) =
            if level_change.is_finite() { (level_change, 1.0) } else { (0.0, 0.0) };
        Self { gain, level_sum, level_count, ratios: ratio.is_finite().then_some([ratio; 2]) }
    }

    /// The mean change of level; NaN in a gap.
    pub fn level_change(&self) -> f64 {
        self.level_sum / self.level_count
    }

    fn merge(self, other: &Self) -> Self {
        Self {
            gain: self.gain + other.gain,
            level_sum: self.level_sum + other.level_sum,
            level_count: self.level_count + other.level_count,
            ratios: match (self.ratios, other.ratios) {
                (Some(a), Some(b)) => Some([a[0].min(b[0]), a[1].max(b[1])]),
                (a, b) => a.or(b),
            },
        }
    }
}

#[derive(Clone, Debug)]
pub(in crate::strain) struct Entry {
    pub rows: Range<usize>,
    pub traces: Vec<Trace>,
}
store_keys!(Entry => rows, traces);

impl Entry {
    fn merge(&mut self, next: &Self) {
        self.rows.end = next.rows.end;
        self.traces.iter_mut().zip(&next.traces).for_each(|(trace, next)| *trace = trace.merge(next));
    }
}

#[derive(Clone, Debug, Default)]
pub(in crate::strain) struct History {
    /// All but the last cover equally many rows.
    pub entries: Vec<Entry>,
}
store_keys!(History => entries);

impl History {
    pub fn push(&mut self, rows: Range<usize>, traces: Vec<Trace>) {
        let entry = Entry { rows, traces };
        match &mut self.entries[..] {
            [first, .., last] if last.rows.len() < first.rows.len() => last.merge(&entry),
            _ => self.entries.push(entry),
        }
        if self.entries.len() > MAX_HISTORY_LENGTH {
            let mut entries = std::mem::take(&mut self.entries).into_iter();
            while let Some(mut entry) = entries.next() {
                entries.next().iter().for_each(|next| entry.merge(next));
                self.entries.push(entry);
            }
        }
    }

    pub fn find_first_row(&self) -> usize {
        self.entries.first().map_or(0, |entry| entry.rows.start)
    }

    /// Returns the sum for the gauge at `index` over `entries`, a range of indices.
    pub fn sum_traces(&self, index: usize, entries: Range<usize>) -> Trace {
        self.entries[entries].iter().fold(Trace::default(), |sum, entry| sum.merge(&entry.traces[index]))
    }

    pub fn build_chart(&self, index: usize) -> Vec<ChartPoint> {
        let build_point = |entry: &Entry| {
            let [low, high] = entry.traces[index].ratios.unwrap_or([f64::NAN; 2]);
            ChartPoint { row: entry.rows.end - 1, low, high }
        };
        self.entries.iter().map(build_point).collect()
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self, gauge_count: usize) -> bool {
        self.entries.iter().all(|entry| entry.traces.len() == gauge_count && !entry.rows.is_empty())
    }
}
