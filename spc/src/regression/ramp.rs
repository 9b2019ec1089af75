//! A ramp that starts from zero at an unknown index.

use crate::error::{Result, check_in_range, check_min_count};

/// The number of onsets that [`ramp_fit`] tries in each pass of its search.
const ONSET_GRID_SIZE: usize = 64;

/// A least-squares ramp, from [`ramp_fit`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RampFit {
    /// The index of the first value on the ramp.
    pub onset: usize,
    /// 1 for a line, 2 for a parabola.
    pub power: i32,
    /// The ramp is `coefficient * (index + 1 - onset).powi(power)`.
    pub coefficient: f64,
    /// The sum of the squared residuals.
    pub residual_squares: f64,
}

/// Fits a line or a parabola that is zero before an unknown onset, to date a drift that a chart has signalled.
///
/// Every onset is tried for up to 64 `values`, and a grid is refined for more. NaN is a gap.
///
/// ```
/// let fit = spc::ramp_fit(&[0.0, 0.0, 0.0, 2.0, 4.0, f64::NAN, 8.0])?;
/// assert_eq!((fit.onset, fit.power, fit.coefficient), (3, 1, 2.0));
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If every value is NaN, or one is infinite or too large to square.
pub fn ramp_fit(values: &[f64]) -> Result<RampFit> {
    check_min_count("values", 1, values.iter().filter(|value| !value.is_nan()).count())?;
    let total = check_in_range(
        "a sum of squares",
        values.iter().filter(|value| !value.is_nan()).map(|value| value * value).sum(),
    )?;
    let fit_at = |onset: usize, power: i32| {
        let (mut xx, mut xy) = (0.0, 0.0);
        for (offset, value) in values[onset..].iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            let x = (offset as f64 + 1.0).powi(power);
            (xx, xy) = (xx + x * x, xy + x * value);
        }
        let coefficient = if xx > 0.0 { xy / xx } else { 0.0 };
        RampFit { onset, power, coefficient, residual_squares: (total - coefficient * xy).max(0.0) }
    };
    let search_onsets = |power: i32| {
        let (mut best, mut onsets) = (fit_at(0, power), 0..values.len());
        loop {
            let step = onsets.len().div_ceil(ONSET_GRID_SIZE);
            let fits = onsets.step_by(step).map(|onset| fit_at(onset, power));
            best = fits.fold(
                best,
                |best, fit| if fit.residual_squares < best.residual_squares { fit } else { best },
            );
            if step == 1 {
                return best;
            }
            onsets = best.onset.saturating_sub(step)..values.len().min(best.onset + step);
        }
    };
    let [line, parabola] = [1, 2].map(search_onsets);
    Ok(if parabola.residual_squares < line.residual_squares { parabola } else { line })
}
