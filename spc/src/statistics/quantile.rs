//! Statistics of the ordered sample.

use std::f64::consts::FRAC_PI_2;

use crate::Readings;
use crate::error::{Result, check_in_range, check_min_count, check_no_infinity, require};
use crate::numeric::special::normal_upper_quantile;

/// The median of the absolute value of a standard normal.
const NORMAL_QUARTILE: f64 = 0.674_489_750_196_081_7;

/// Estimates of location and scale that are robust to a minority of outliers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RobustEstimate {
    /// The median.
    pub centre: f64,
    /// The median absolute deviation, scaled to the standard deviation of a normal process, and by
    /// `n / (n - 0.8)` for the sample's size. Where over half of the readings are equal, as on a
    /// coarse instrument, the scaled mean absolute deviation stands in, so only a constant gives 0.
    pub std_dev: f64,
    /// The number of readings, gaps not counted.
    pub count: usize,
}

/// The median, in linear time. NaN is a gap.
///
/// # Errors
/// If there is no reading, or one is infinite.
pub fn median<M>(values: &(impl Readings<M> + ?Sized)) -> Result<f64> {
    quantile(values, 0.5)
}

/// The quantile at `p`, interpolated as R and NumPy do by default (type 7). NaN is a gap.
///
/// # Errors
/// If there is no reading, one is infinite, or `p` is outside `[0, 1]`.
pub fn quantile<M>(values: &(impl Readings<M> + ?Sized), p: f64) -> Result<f64> {
    let values = &*values.to_f64_slice();
    require((0.0..=1.0).contains(&p), "probability", p, "a number from 0 to 1")?;
    Ok(select_quantile(&mut collect_readings(values, 1)?, p))
}

/// The median, and a standard deviation from the median absolute deviation. NaN is a gap.
///
/// # Errors
/// If there are fewer than two readings, or one is infinite.
pub fn robust_estimate<M>(values: &(impl Readings<M> + ?Sized)) -> Result<RobustEstimate> {
    estimate_robustly(collect_readings(&values.to_f64_slice(), 2)?)
}

fn estimate_robustly(mut values: Vec<f64>) -> Result<RobustEstimate> {
    let n = values.len() as f64;
    let centre = select_quantile(&mut values, 0.5);
    values.iter_mut().for_each(|value| *value = (*value - centre).abs());
    let std_dev = match select_quantile(&mut values, 0.5) {
        0.0 => values.iter().sum::<f64>() / n * FRAC_PI_2.sqrt(),
        deviation => deviation / NORMAL_QUARTILE * (n / (n - 0.8)),
    };
    Ok(RobustEstimate {
        centre,
        std_dev: check_in_range("the robust standard deviation", std_dev)?,
        count: values.len(),
    })
}

/// Where `count` sorted readings belong on a normal probability plot: the standard normal quantiles
/// of Blom's positions `(i - 3/8) / (count + 1/4)`, ascending.
pub fn normal_scores(count: usize) -> impl ExactSizeIterator<Item = f64> {
    let score = move |rank: usize| normal_upper_quantile((rank as f64 + 0.625) / (count as f64 + 0.25));
    (0..count).map(move |i| if i < count / 2 { -score(i) } else { score(count - 1 - i) })
}

fn collect_readings(values: &[f64], min_count: usize) -> Result<Vec<f64>> {
    let mut readings = values.to_vec();
    if !values.iter().fold(true, |all, value| all & value.is_finite()) {
        check_no_infinity("value", values)?;
        readings.retain(|value| !value.is_nan());
    }
    check_min_count("readings", min_count, readings.len())?;
    Ok(readings)
}

fn select_quantile(values: &mut [f64], p: f64) -> f64 {
    let position = p * (values.len() - 1) as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let fraction = position.fract();
    if fraction == 0.0 {
        return below;
    }
    let next = above.iter().copied().fold(f64::INFINITY, f64::min);
    ((1.0 - fraction) * below + fraction * next).clamp(below, next)
}
