//! The first and second moments of pairs of values.

use fearless_simd::{f64x4, prelude::*};

use crate::error::{Result, check_in_range, check_length, check_no_infinity};
use crate::numeric::simd::dispatch_simd;

const LANE_COUNT: usize = 4;

/// The means and centred sums of products of pairs `(x, y)`: the sufficient statistics of a straight line.
///
/// ```
/// let moments = spc::CrossMoments::of(&[1.0, 2.0, 3.0, 4.0], &[2.0, 4.0, f64::NAN, 8.0])?;
/// assert_eq!((moments.count, moments.slope()), (3, 2.0));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CrossMoments {
    /// The number of pairs without a NaN. The other fields are 0 if there are none.
    pub count: usize,
    /// The mean of `x`.
    pub mean_x: f64,
    /// The mean of `y`.
    pub mean_y: f64,
    /// The sum of squares of `x` about its mean.
    pub xx: f64,
    /// The sum of products about the means.
    pub xy: f64,
    /// The sum of squares of `y` about its mean.
    pub yy: f64,
}

impl CrossMoments {
    /// Computes the moments of the pairs without a NaN.
    ///
    /// # Errors
    /// If the lengths differ, or a value is infinite or too large to square.
    pub fn of(x: &[f64], y: &[f64]) -> Result<Self> {
        check_length("y values", x.len(), y.len())?;
        // The smallest negative coefficient leaves finite values unchanged, and an infinite one infinite rather than NaN.
        accumulate_pairs([x, x], [y, y], -f64::EPSILON.powi(2))
    }

    /// Computes the moments after replacing each value `v[i]` by `v[i] - phi * v[i - 1]`.
    ///
    /// This is the Cochrane-Orcutt transformation: it makes [`slope`](Self::slope) efficient when the errors are
    /// AR(1) with coefficient `phi`.
    ///
    /// # Errors
    /// As for [`of`](Self::of).
    pub fn of_prewhitened(x: &[f64], y: &[f64], phi: f64) -> Result<Self> {
        check_length("y values", x.len(), y.len())?;
        let Some(last) = x.len().checked_sub(1) else { return Ok(Self::default()) };
        accumulate_pairs([&x[1..], &x[..last]], [&y[1..], &y[..last]], phi)
    }

    /// The least-squares slope of `y` on `x`; 0 if `x` is constant.
    pub fn slope(&self) -> f64 {
        if self.xx > 0.0 { self.xy / self.xx } else { 0.0 }
    }

    /// The variance of `y` about the least-squares line; 0 for fewer than three pairs.
    pub fn residual_variance(&self) -> f64 {
        if self.count > 2 {
            (self.yy - self.slope() * self.xy).max(0.0) / (self.count - 2) as f64
        } else {
            0.0
        }
    }
}

/// Accumulates the pairs `(x[0] - phi * x[1], y[0] - phi * y[1])` in one pass, relative to the first valid pair.
fn accumulate_pairs(x: [&[f64]; 2], y: [&[f64]; 2], phi: f64) -> Result<CrossMoments> {
    let filter = |[current, previous]: [&[f64]; 2], index: usize| current[index] - phi * previous[index];
    let mut pairs = (0..x[0].len()).map(|index| (filter(x, index), filter(y, index)));
    let Some((origin_x, origin_y)) = pairs.find(|(x, y)| !x.is_nan() && !y.is_nan()) else {
        check_no_infinity("x value", x[0]).and(check_no_infinity("y value", y[0]))?;
        return Ok(CrossMoments::default());
    };
    if x[0].len() == 1 {
        check_in_range("a sum of squares", origin_x + origin_y)?;
        return Ok(CrossMoments { count: 1, mean_x: origin_x, mean_y: origin_y, ..CrossMoments::default() });
    }
    let columns = [x[0], x[1], y[0], y[1]].map(<[f64]>::as_chunks::<LANE_COUNT>);
    let padded =
        columns.map(|(_, rest)| std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(f64::NAN)));
    let sums = dispatch_simd!(simd => {
        let zero = f64x4::splat(simd, 0.0);
        let (mut count, mut sum_x, mut sum_y, mut xx, mut xy, mut yy) = (zero, zero, zero, zero, zero, zero);
        for [x, previous_x, y, previous_y] in [columns.map(|(chunks, _)| chunks), padded.each_ref().map(std::slice::from_ref)] {
            for ((x, previous_x), (y, previous_y)) in x.iter().zip(previous_x).zip(y.iter().zip(previous_y)) {
                let x = f64x4::from_slice(simd, x) - f64x4::from_slice(simd, previous_x) * phi - origin_x;
                let y = f64x4::from_slice(simd, y) - f64x4::from_slice(simd, previous_y) * phi - origin_y;
                let is_gap = x.is_nan() | y.is_nan();
                let (x, y) = (is_gap.select(zero, x), is_gap.select(zero, y));
                count += is_gap.select(zero, zero + 1.0);
                (sum_x, sum_y, xx, xy, yy) = (sum_x + x, sum_y + y, xx + x * x, xy + x * y, yy + y * y);
            }
        }
        [count, sum_x, sum_y, xx, xy, yy].map(<[f64; LANE_COUNT]>::from)
    });
    let [count, x, y, xx, xy, yy] = sums.map(|lanes| lanes.iter().sum::<f64>());
    check_in_range("a sum of squares", xx + yy + origin_x + origin_y)?;
    Ok(CrossMoments {
        count: count as usize,
        mean_x: origin_x + x / count,
        mean_y: origin_y + y / count,
        xx: (xx - x * x / count).max(0.0),
        xy: xy - x * y / count,
        yy: (yy - y * y / count).max(0.0),
    })
}
