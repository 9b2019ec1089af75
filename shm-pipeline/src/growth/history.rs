//! A defect's inspections after preparation: in time order, merged, cleaned and aligned.

use hull::CentreLine;

use super::Outline;
use super::caution::Reason;

/// The stray points that were excluded from one inspection.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Specks {
    /// The time of the inspection.
    pub time: f64,
    /// The points, as they were given. In 2-D the third coordinate is 0.
    pub points: Vec<[f64; 3]>,
    /// The length that the defect would have with them.
    pub length_with: f64,
}

/// Positive measurements of one size, at strictly increasing times.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Series {
    pub times: Vec<f64>,
    pub values: Vec<f64>,
}

impl Series {
    pub fn len(&self) -> usize {
        self.times.len()
    }

    pub fn find_max(&self) -> f64 {
        self.values.iter().copied().fold(0.0, f64::max)
    }

    pub fn compute_growth(&self) -> f64 {
        self.values[self.len() - 1] - self.values[0]
    }

    pub fn compute_span(&self) -> f64 {
        self.times[self.len() - 1] - self.times[0]
    }

    pub fn select(&self, indices: &[usize]) -> Self {
        Self { times: select(&self.times, indices), values: select(&self.values, indices) }
    }
}

/// Returns the elements of `items` at those `indices` that are in range.
pub(super) fn select<T: Clone>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().filter_map(|&index| items.get(index).cloned()).collect()
}

/// The inspections that show a defect, in time order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub(super) lengths: Series,
    pub(super) depths: Series,
    /// Whether the defect was first recorded with a depth of 0, and later with a positive one.
    pub(super) has_depth_onset: bool,
    pub(super) outlines: Vec<Outline>,
    pub(super) specks: Vec<Specks>,
    /// The sorted indices of the inspections whose length is a lower bound.
    pub(super) censored_indices: Vec<usize>,
    /// The indices of the inspections whose repeated readings differ, or after which the mask shifted.
    pub(super) suspect_indices: Vec<usize>,
    /// The changes of load in time order, as `[time, stress range]`.
    pub(super) stress_ranges: Vec<[f64; 2]>,
    pub(super) critical_length: Option<f64>,
    /// The centre line at the last inspection, if the defect is a thin crack that its hull misrepresents.
    pub(super) path: Option<CentreLine>,
    /// The time of the last inspection, whether or not it showed the defect.
    pub(super) end_time: f64,
    /// Why the inspections may not be of one defect in one frame.
    pub(super) inconsistency: Option<Reason>,
}

impl History {
    /// Returns the time of each inspection, strictly increasing.
    pub fn times(&self) -> &[f64] {
        &self.lengths.times
    }

    /// Returns the length at each inspection.
    pub fn lengths(&self) -> &[f64] {
        &self.lengths.values
    }

    /// Returns each measured depth, as `[time, depth]`.
    pub fn depths(&self) -> impl Iterator<Item = [f64; 2]> {
        self.depths.times.iter().zip(&self.depths.values).map(|(&time, &depth)| [time, depth])
    }

    /// Returns the hull at each inspection; none if only lengths were given.
    pub fn outlines(&self) -> &[Outline] {
        &self.outlines
    }

    /// Returns the stray points that were excluded, for each inspection that had any.
    pub fn specks(&self) -> &[Specks] {
        &self.specks
    }

    /// Returns the number of inspections.
    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    /// Returns whether no inspection shows the defect.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns whether the length at inspection `index` is a lower bound, because it touches the image's border.
    pub fn is_censored(&self, index: usize) -> bool {
        self.censored_indices.binary_search(&index).is_ok()
    }

    pub(super) fn last_time(&self) -> f64 {
        self.times().last().copied().unwrap_or(f64::NEG_INFINITY)
    }

    pub(super) fn compute_median_interval(&self) -> f64 {
        let intervals: Vec<f64> = self.times().array_windows().map(|[from, to]| to - from).collect();
        spc::median(&intervals).unwrap_or(0.0)
    }

    /// Returns the sizes at the first `count` inspections, with the whole load history.
    pub(super) fn truncate(&self, count: usize) -> Self {
        let indices = Vec::from_iter(0..count);
        let depth_count = self.depths.times.partition_point(|&time| time <= self.times()[count - 1]);
        Self {
            lengths: self.lengths.select(&indices),
            depths: self.depths.select(&Vec::from_iter(0..depth_count)),
            outlines: select(&self.outlines, &indices),
            censored_indices: self.censored_indices.iter().copied().filter(|&index| index < count).collect(),
            stress_ranges: self.stress_ranges.clone(),
            end_time: self.times()[count - 1],
            ..Self::default()
        }
    }
}
