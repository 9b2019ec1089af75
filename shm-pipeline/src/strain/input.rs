//! The caller's columns, and the blocks of rows copied from them.

use std::ops::Range;
use std::slice::SliceIndex;

use fearless_simd::{Level, dispatch};
use spc::{PredictorBlock, Predictors};

use super::error::{Error, Result, check_count};
use super::parameters::{MAX_GAUGE_COUNT, MAX_LOAD_COUNT, MAX_TEMPERATURE_COUNT, OVERLOAD};
use crate::stored_keys::store_keys;

/// Rows of a record in time order, as one slice per column.
///
/// NaN is a gap, and so is a logger's overload mark: anything beyond ±1e30.
#[derive(Clone, Debug)]
pub struct Readings<'a> {
    pub(super) gauges: Vec<&'a [f64]>,
    pub(super) loads: Vec<&'a [f64]>,
    pub(super) temperatures: Vec<&'a [f64]>,
    pub(super) time: Option<&'a [f64]>,
}

impl<'a> Readings<'a> {
    /// Takes the readings of each gauge: strain, displacement, tilt or crack width, each in any unit.
    pub fn new(gauges: impl IntoIterator<Item = &'a [f64]>) -> Self {
        Self { gauges: gauges.into_iter().collect(), loads: Vec::new(), temperatures: Vec::new(), time: None }
    }

    /// Adds a measured load. A row without it is a gap in every gauge.
    #[must_use]
    pub fn load(mut self, load: &'a [f64]) -> Self {
        self.loads.push(load);
        self
    }

    /// Adds a measured temperature. Its last value holds across a gap, unless that is far longer than any in the baseline.
    #[must_use]
    pub fn temperature(mut self, temperature: &'a [f64]) -> Self {
        self.temperatures.push(temperature);
        self
    }

    /// Sets the time of each row, on one axis for the baseline and all later rows.
    ///
    /// A row whose time is absent, NaN or earlier than the previous one's follows it by the baseline's mean interval.
    #[must_use]
    pub fn time(mut self, time: &'a [f64]) -> Self {
        self.time = Some(time);
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.gauges.first().map_or(0, |gauge| gauge.len())
    }

    /// Returns the first `rows` rows, or all if there are fewer, and the rest.
    pub fn split_at(&self, rows: usize) -> (Self, Self) {
        let slice_rows = |rows: Range<usize>| {
            let slice =
                |column: &&'a [f64]| &column[rows.start.min(column.len())..rows.end.min(column.len())];
            let [gauges, loads, temperatures] = [&self.gauges, &self.loads, &self.temperatures]
                .map(|columns| columns.iter().map(slice).collect());
            Self { gauges, loads, temperatures, time: self.time.as_ref().map(slice) }
        };
        (slice_rows(0..rows), slice_rows(rows..usize::MAX))
    }

    /// The loads, then the temperatures.
    pub(super) fn conditions(&self) -> impl Iterator<Item = &'a [f64]> {
        self.loads.iter().chain(&self.temperatures).copied()
    }

    pub(super) fn validate(&self) -> Result<()> {
        (!self.gauges.is_empty()).ok_or(Error::NoGauges)?;
        for (what, limit, found) in [
            ("gauges", MAX_GAUGE_COUNT, self.gauges.len()),
            ("loads", MAX_LOAD_COUNT, self.loads.len()),
            ("temperatures", MAX_TEMPERATURE_COUNT, self.temperatures.len()),
        ] {
            (found <= limit).ok_or(Error::TooMany { what, limit, found })?;
        }
        let mut columns = self.gauges.iter().copied().chain(self.conditions()).chain(self.time);
        columns.try_for_each(|column| check_count("rows in every column", self.rows(), column.len()))
    }
}

/// Maps an overload to NaN and a negligible value to 0, so that no product of readings overflows or underflows.
#[inline(always)]
pub(super) fn sanitise_reading(value: f64) -> f64 {
    let value = if value.abs() < OVERLOAD { value } else { f64::NAN };
    if value.abs() < 1.0 / OVERLOAD { 0.0 } else { value }
}

/// Returns the quantile of `values` at `probability`, without the NaNs; NaN if there are no others.
pub(super) fn compute_quantile(values: impl IntoIterator<Item = f64>, probability: f64) -> f64 {
    let values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    spc::quantile(&values, probability).unwrap_or(f64::NAN)
}

/// Values in which NaN is a gap. A gap is serialised as `None`, because JSON has no NaN.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "Vec<Option<f64>>", into = "Vec<Option<f64>>"))]
pub(crate) struct Series(pub Vec<f64>);

impl From<Vec<Option<f64>>> for Series {
    fn from(values: Vec<Option<f64>>) -> Self {
        Self(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }
}

impl From<Series> for Vec<Option<f64>> {
    fn from(series: Series) -> Self {
        series.0.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect()
    }
}

impl PartialEq for Series {
    fn eq(&self, other: &Self) -> bool {
        Vec::<Option<f64>>::from(self.clone()) == Vec::from(other.clone())
    }
}

/// A sanitised copy of consecutive rows.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub first_row: usize,
    pub gauges: Vec<Series>,
    /// The loads, then the temperatures.
    pub conditions: Vec<Series>,
    pub times: Series,
}
store_keys!(Block => first_row, gauges, conditions, times);

impl Block {
    pub fn new(gauge_count: usize, condition_count: usize, first_row: usize) -> Self {
        let [gauges, conditions] = [gauge_count, condition_count].map(|count| vec![Series::default(); count]);
        Self { first_row, gauges, conditions, times: Series::default() }
    }

    pub fn len(&self) -> usize {
        self.times.0.len()
    }

    pub fn rows(&self) -> Range<usize> {
        self.first_row..self.first_row + self.len()
    }

    /// Appends `rows` of `readings`.
    pub fn extend(&mut self, readings: &Readings, rows: Range<usize>) {
        let length = self.len() + rows.len();
        let conditions = self.conditions.iter_mut().zip(readings.conditions());
        let columns = self.gauges.iter_mut().zip(readings.gauges.iter().copied()).chain(conditions);
        dispatch!(Level::new(), _simd => for (column, source) in columns.chain(readings.time.map(|time| (&mut self.times, time))) {
            let start = column.0.len();
            column.0.extend_from_slice(&source[rows.clone()]);
            for value in &mut column.0[start..] {
                *value = sanitise_reading(*value);
            }
        });
        self.times.0.resize(length, f64::NAN);
    }

    pub fn slice_conditions(&self, rows: impl SliceIndex<[f64], Output = [f64]> + Clone) -> Vec<&[f64]> {
        self.conditions.iter().map(|column| &column.0[rows.clone()]).collect()
    }

    /// Advances `design` over `rows`, which count from the block's start, and returns its terms there.
    pub fn advance_design(&self, design: &mut Predictors, rows: Range<usize>) -> Result<PredictorBlock> {
        Ok(design.advance(&self.slice_conditions(rows.clone()), &self.times.0[rows])?)
    }

    /// Removes the rows from `index` on, and returns them.
    pub fn split_off(&mut self, index: usize) -> Self {
        let split_column = |column: &mut Series| Series(column.0.split_off(index));
        let [gauges, conditions] = [&mut self.gauges, &mut self.conditions]
            .map(|columns| columns.iter_mut().map(split_column).collect());
        Self { first_row: self.first_row + index, gauges, conditions, times: split_column(&mut self.times) }
    }

    /// Empties the block, so that it starts at `first_row`.
    pub fn reset(&mut self, first_row: usize) {
        self.first_row = first_row;
        self.gauges
            .iter_mut()
            .chain(&mut self.conditions)
            .chain([&mut self.times])
            .for_each(|column| column.0.clear());
    }
}
