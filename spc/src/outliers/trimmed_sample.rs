//! A sample from which the most extreme reading is removed repeatedly.
//!
//! Only the tails are sorted. The moments of the remaining readings are merged from partial moments and never
//! computed by subtraction, so removing a huge outlier leaves no rounding error.

use crate::error::{Error, Result, check_min_count, check_no_infinity};
use crate::numeric::sort::{Reading, negate_values, select_lowest, sort_readings};
use crate::{Moments, Side, numeric::simd};

/// A removed reading, and its statistics in the sample before its removal.
pub(crate) struct RemovedReading {
    pub index: usize,
    pub value: f64,
    pub count: usize,
    /// Its distance from the mean, in standard deviations.
    pub statistic: f64,
    /// Its t statistic against the other readings; infinite when those are all equal.
    pub t: f64,
}

pub(crate) struct TrimmedSample {
    /// The readings that are never removed.
    core: Moments,
    /// The others, ascending; `low..high` of them remain.
    tails: Vec<Reading>,
    low: usize,
    high: usize,
    /// For each of `tails`, the moments of the readings from it to the `pivot` between the tails.
    partial_moments: Vec<Moments>,
    pivot: usize,
}

impl TrimmedSample {
    /// Prepares for up to `tail_length` removals, at least one, from three or more readings.
    pub fn new(values: &[f64], tail_length: usize) -> Result<Self> {
        // One more, so that the ends of what remains are always in the tails.
        let tail_length = tail_length.min(values.len()) + 1;
        let (core, tails) = prefilter_tails(values, tail_length).unwrap_or_else(|| {
            let all = values.iter().enumerate().map(|(index, &value)| Reading { value, index });
            (Moments::new(), all.filter(|reading| !reading.value.is_nan()).collect())
        });
        if tails.iter().any(|reading| reading.value.is_infinite()) {
            check_no_infinity("value", values)?;
        }
        Self::from_parts(core, tails, tail_length)
    }

    /// From `tails`, which hold the `tail_length` lowest and highest readings, and the moments of all others.
    pub fn from_parts(mut core: Moments, mut tails: Vec<Reading>, tail_length: usize) -> Result<Self> {
        check_min_count("readings", 3, core.count() + tails.len())?;
        let lowest = retain_tails(&mut core, &mut tails, tail_length);
        let (lower, upper) = tails.split_at_mut(lowest);
        sort_readings(lower);
        // Of tied readings, the one with the lowest index is removed first from either end.
        negate_values(upper);
        sort_readings(upper);
        negate_values(upper);
        upper.reverse();

        let (high, partial_moments) = (tails.len(), vec![Moments::new(); tails.len()]);
        let mut sample = Self { core, tails, low: 0, high, partial_moments, pivot: 0 };
        sample.rebuild_partial_moments();
        Ok(sample)
    }

    pub fn count(&self) -> usize {
        self.core.count() + self.high - self.low
    }

    /// Removes the most extreme reading on `side`, unless all that remain are equal.
    pub fn remove(&mut self, side: Side) -> Result<Option<RemovedReading>> {
        let (minimum, maximum) = (self.tails[self.low], self.tails[self.high - 1]);
        if minimum.value == maximum.value {
            return Ok(None);
        }
        let sample = self.merge_remaining();
        let variance = sample.variance()?;
        if variance < f64::MIN_POSITIVE {
            return Err(Error::OutOfRange { name: "the variance", value: variance });
        }
        let (below, above) = (-sample.deviation(minimum.value), sample.deviation(maximum.value));
        let from_top = match side {
            Side::Upper => true,
            Side::Lower => false,
            Side::Both => above > below || (above == below && maximum.index < minimum.index),
        };
        let (Reading { value, index }, distance) = if from_top { (maximum, above) } else { (minimum, below) };
        self.high -= usize::from(from_top);
        self.low += usize::from(!from_top);
        if !(self.low..=self.high).contains(&self.pivot) {
            self.rebuild_partial_moments();
        }
        let count = sample.count();
        let t = distance
            / (self.merge_remaining().compute_variance_allowing_underflow()? * (1.0 - 1.0 / count as f64))
                .sqrt();
        Ok(Some(RemovedReading { index, value, count, statistic: distance / variance.sqrt(), t }))
    }

    fn merge_remaining(&self) -> Moments {
        let mut moments = self.core;
        if self.low < self.pivot {
            moments.merge(&self.partial_moments[self.low]);
        }
        if self.high > self.pivot {
            moments.merge(&self.partial_moments[self.high - 1]);
        }
        moments
    }

    fn rebuild_partial_moments(&mut self) {
        self.pivot = self.low.midpoint(self.high);
        let (mut lower, mut upper) = (Moments::new(), Moments::new());
        for position in (self.low..self.pivot).rev() {
            lower.push(self.tails[position].value);
            self.partial_moments[position] = lower;
        }
        for position in self.pivot..self.high {
            upper.push(self.tails[position].value);
            self.partial_moments[position] = upper;
        }
    }
}

/// Leaves in `readings` the `tail_length` lowest and then the `tail_length` highest, and moves the others into
/// `core`. Returns where the highest begin.
pub(crate) fn retain_tails(core: &mut Moments, readings: &mut Vec<Reading>, tail_length: usize) -> usize {
    let lowest = tail_length.min(readings.len() / 2);
    select_lowest(readings, lowest);
    if readings.len() - lowest > tail_length {
        let upper = &mut readings[lowest..];
        negate_values(upper);
        select_lowest(upper, tail_length);
        negate_values(upper);
        let middle: Vec<f64> = readings.drain(lowest + tail_length..).map(|reading| reading.value).collect();
        core.merge(&Moments::of(&middle));
    }
    lowest
}

/// Splits a long sample into the moments of its middle and a short list that holds the `tail_length` lowest
/// and highest readings. The bounds come from a subsample; returns `None` if they select too few.
fn prefilter_tails(values: &[f64], tail_length: usize) -> Option<(Moments, Vec<Reading>)> {
    if values.len() < 256 || values.len() < 16 * tail_length {
        return None;
    }
    // An odd stride avoids aliasing with the most common periods.
    let stride = (values.len().isqrt() / 4) | 1;
    let mut subsample: Vec<f64> = values.iter().step_by(stride).copied().filter(|x| !x.is_nan()).collect();
    let expected = tail_length as f64 / stride as f64;
    let rank = (expected + 3.0 * expected.sqrt()) as usize + 2;
    let top = subsample.len().checked_sub(rank + 1)?;
    let low = *subsample.select_nth_unstable_by(rank.min(top), f64::total_cmp).1;
    let high = *subsample.select_nth_unstable_by(top, f64::total_cmp).1;

    let mut candidates = Vec::with_capacity(3 * (rank + 1) * stride);
    simd::for_each_outside(values, low, high, &mut |index| {
        candidates.push(Reading { value: values[index], index })
    });
    let low_count = candidates.iter().filter(|reading| reading.value <= low).count();
    (low < high && low_count >= tail_length && candidates.len() - low_count >= tail_length)
        .then(|| (Moments::from_values_between(values, low, high), candidates))
}
