//! Estimates a process from subgroups of any sizes.

use crate::design::{EstimateUncertainty, SigmaEstimate};
use crate::error::{Error, Result, check_in_range, check_min_count};
use crate::estimation::constants::{get_range_moments, get_std_dev_moments};
use crate::numeric::special::compute_c4;
use crate::readings::{Reading, to_f64};

/// How sigma is estimated from the spread within subgroups. A subgroup of one adds nothing to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Spread {
    /// The pooled standard deviation over c4: the most precise. It goes with the S chart.
    #[default]
    Pooled,
    /// The mean of each standard deviation over c4, weighted by its precision; with the S chart.
    StdDev,
    /// The mean of each range over d2, weighted by its precision; with the R chart.
    Range,
}

impl Spread {
    /// The mean and the standard deviation of this measure for two or more standard normal readings.
    pub(crate) fn compute_moments(self, size: usize) -> (f64, f64) {
        if self == Self::Range { get_range_moments(size) } else { get_std_dev_moments(size) }
    }
}

/// The readings of one subgroup.
pub(crate) struct Subgroup<'a, T> {
    values: &'a [T],
    /// The number of readings, gaps not counted.
    pub size: usize,
    /// NaN when there is no reading.
    pub mean: f64,
}

impl<'a, T: Reading> Subgroup<'a, T> {
    #[inline(always)]
    pub fn new(values: &'a [T], index: usize) -> Result<Self> {
        match compute_complete_mean(values) {
            mean if mean.is_finite() => Ok(Self { values, size: values.len(), mean }),
            _ => Self::from_incomplete(values, index),
        }
    }

    /// As `new`, for `values` that are empty or hold a gap or an infinity.
    #[cold]
    fn from_incomplete(values: &'a [T], index: usize) -> Result<Self> {
        let mut readings = iterate_readings(values);
        let Some(origin) = readings.next() else { return Ok(Self { values, size: 0, mean: f64::NAN }) };
        let (size, sum) = readings.fold((1, 0.0), |(size, sum), value| (size + 1, sum + (value - origin)));
        let mean = origin + sum / size as f64;
        if mean.is_finite() {
            return Ok(Self { values, size, mean });
        }
        let infinite = iterate_readings(values).find(|value| value.is_infinite());
        Err(infinite.map_or(Error::OutOfRange { name: "a subgroup mean", value: mean }, |value| {
            Error::NonFinite { what: "a value in subgroup", index, value }
        }))
    }

    /// The range or the standard deviation; NaN with fewer than two readings.
    #[inline]
    pub fn compute_spread(&self, spread: Spread) -> f64 {
        let readings = iterate_readings(self.values);
        if self.size < 2 {
            f64::NAN
        } else if spread == Spread::Range {
            readings.clone().fold(f64::MIN, f64::max) - readings.fold(f64::MAX, f64::min)
        } else {
            (readings.map(|value| (value - self.mean).powi(2)).sum::<f64>() / (self.size - 1) as f64).sqrt()
        }
    }
}

/// Returns the mean of `values`, which is not finite if they are empty or hold a gap or an infinity.
#[inline(always)]
pub(crate) fn compute_complete_mean<T: Reading>(values: &[T]) -> f64 {
    let Some((&first, others)) = values.split_first() else { return f64::NAN };
    let sum: f64 = others.iter().map(|&value| to_f64(value) - to_f64(first)).sum();
    to_f64(first) + sum / values.len() as f64
}

#[inline]
fn iterate_readings<T: Reading>(values: &[T]) -> impl Iterator<Item = f64> + Clone {
    values.iter().map(|&value| to_f64(value)).filter(|value| !value.is_nan())
}

/// The statistics of one subgroup from which a process is estimated.
#[derive(Clone, Copy)]
pub(crate) struct SubgroupSummary {
    pub size: usize,
    pub mean: f64,
    /// The range or the standard deviation.
    pub spread: f64,
    /// Whether two readings differ, even if `spread` has underflowed.
    has_spread: bool,
}

impl SubgroupSummary {
    pub const GAP: Self = Self { size: 0, mean: f64::NAN, spread: f64::NAN, has_spread: false };
}

pub(crate) fn summarise_subgroups<T: Reading>(
    subgroups: impl IntoIterator<Item: AsRef<[T]>>,
    measure: Spread,
) -> Result<Vec<SubgroupSummary>> {
    let mut summaries = Vec::new();
    for (index, values) in subgroups.into_iter().enumerate() {
        let subgroup = Subgroup::new(values.as_ref(), index)?;
        let spread = subgroup.compute_spread(measure);
        let has_spread = spread > 0.0 || subgroup.compute_spread(Spread::Range) > 0.0;
        summaries.push(SubgroupSummary { size: subgroup.size, mean: subgroup.mean, spread, has_spread });
    }
    Ok(summaries)
}

pub(crate) struct SubgroupEstimate {
    /// The mean of all readings, so that a subgroup counts by its size.
    pub centre: f64,
    pub sigma: SigmaEstimate,
    /// The number of subgroups with a reading.
    pub subgroup_count: usize,
    pub reading_count: usize,
}

impl SubgroupEstimate {
    pub fn to_uncertainty(&self) -> EstimateUncertainty {
        EstimateUncertainty { centre_variance: 1.0 / self.subgroup_count as f64, sigma: self.sigma }
    }

    pub fn fit(subgroups: &[SubgroupSummary], spread: Spread) -> Result<Self> {
        let (mut origin, mut offset_sum, mut readings, mut count) = (None, 0.0, 0, 0);
        let (mut weighted_sum, mut weight_sum, mut has_spread) = (0.0, 0.0, false);
        for subgroup in subgroups {
            if subgroup.size > 0 {
                offset_sum += subgroup.size as f64 * (subgroup.mean - *origin.get_or_insert(subgroup.mean));
                readings += subgroup.size;
                count += 1;
            }
            if subgroup.size > 1 {
                let (value, weight) = if spread == Spread::Pooled {
                    (subgroup.spread.powi(2), (subgroup.size - 1) as f64)
                } else {
                    let (mean, std_dev) = spread.compute_moments(subgroup.size);
                    (subgroup.spread / mean, (mean / std_dev).powi(2))
                };
                weighted_sum += weight * value;
                weight_sum += weight;
                has_spread |= subgroup.has_spread;
            }
        }
        check_min_count("subgroups of two or more readings", 1, readings - count)?;
        let mean = check_in_range("the mean subgroup spread", weighted_sum / weight_sum)?;
        if !has_spread {
            return Err(Error::NoSpread);
        }
        let sigma = if spread == Spread::Pooled {
            let bias_factor = compute_c4(weight_sum).recip();
            SigmaEstimate { value: mean.sqrt() * bias_factor, df: weight_sum, bias_factor }
        } else {
            SigmaEstimate::unbiased(mean, weight_sum.recip())
        };
        if sigma.value * sigma.value < f64::MIN_POSITIVE {
            return Err(Error::OutOfRange { name: "sigma", value: sigma.value });
        }
        Ok(Self {
            centre: check_in_range("the centre", origin.unwrap_or(0.0) + offset_sum / readings as f64)?,
            sigma,
            subgroup_count: count,
            reading_count: readings,
        })
    }
}
