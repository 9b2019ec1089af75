//! The generalized ESD test on a stream.

use crate::error::{Error, Result};
use crate::numeric::sort::Reading;
use crate::outliers::trimmed_sample::{TrimmedSample, retain_tails};
use crate::outliers::{run_calibrated_test, run_rosner_test};
use crate::{Moments, OutlierTest, Readings, numeric::simd};

/// The lowest and highest readings of a stream and the moments of the rest: all that the generalized
/// ESD test needs, in memory that does not grow with the stream. NaN is a gap.
///
/// ```
/// let mut tails = spc::Tails::new(3);
/// tails.extend(0, &[10.0, 11.0, 25.0, 9.0, 10.0, 12.0]);
/// tails.extend(6, &[8.0, 24.0, 10.0, 11.0, 9.0, 10.0]);
/// assert_eq!(tails.generalized_esd(0.05)?.outliers, [2, 7]);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tails {
    max_outliers: usize,
    middle: Moments,
    outer: Vec<Reading>,
    /// A new reading strictly between these cannot be among the lowest or the highest.
    low: f64,
    high: f64,
}

impl Tails {
    /// An empty stream, to be tested for up to `max_outliers` outliers.
    pub fn new(max_outliers: usize) -> Self {
        let (low, high) = (f64::MAX, f64::MIN);
        Self { max_outliers, middle: Moments::new(), outer: Vec::new(), low, high }
    }

    /// Appends `values`, the first of which has index `first_index` in a test's result.
    pub fn extend<M>(&mut self, first_index: usize, values: &(impl Readings<M> + ?Sized)) {
        self.append(first_index, &values.to_f64_slice());
    }

    /// Not generic, so that the SIMD code is compiled once.
    fn append(&mut self, mut first_index: usize, values: &[f64]) {
        let tail_length = self.tail_length();
        for block in values.chunks(1024) {
            self.middle.merge(&Moments::from_values_between(block, self.low, self.high));
            simd::for_each_outside(block, self.low, self.high, &mut |offset| {
                self.outer.push(Reading { value: block[offset], index: first_index.saturating_add(offset) });
            });
            first_index = first_index.saturating_add(block.len());
            if self.outer.len() / 4 > tail_length {
                let split = retain_tails(&mut self.middle, &mut self.outer, tail_length);
                let (lowest, highest) = self.outer.split_at(split);
                self.low = lowest.iter().map(|reading| reading.value).fold(f64::MIN, f64::max).next_down();
                self.high = highest.iter().map(|reading| reading.value).fold(f64::MAX, f64::min).next_up();
            }
        }
    }

    /// The moments of all readings so far.
    pub fn moments(&self) -> Moments {
        let mut moments = self.middle;
        moments.merge(&self.outer.iter().map(|reading| reading.value).collect());
        moments
    }

    /// [`generalized_esd`](crate::generalized_esd) of the readings so far.
    ///
    /// # Errors
    /// As for that function.
    pub fn generalized_esd(&self, alpha: f64) -> Result<OutlierTest> {
        run_rosner_test(self.create_trimmed_sample()?, self.max_outliers, alpha)
    }

    /// [`calibrated_esd`](crate::calibrated_esd) of the readings so far.
    ///
    /// # Errors
    /// As for that function.
    pub fn calibrated_esd(&self, alpha: f64) -> Result<OutlierTest> {
        run_calibrated_test(self.create_trimmed_sample()?, self.max_outliers, alpha)
    }

    fn tail_length(&self) -> usize {
        self.max_outliers.saturating_add(1)
    }

    fn create_trimmed_sample(&self) -> Result<TrimmedSample> {
        let infinite = self.outer.iter().filter(|reading| reading.value.is_infinite());
        match infinite.min_by_key(|reading| reading.index) {
            Some(&Reading { index, value }) => Err(Error::NonFinite { what: "value", index, value }),
            None => TrimmedSample::from_parts(self.middle, self.outer.clone(), self.tail_length()),
        }
    }
}
