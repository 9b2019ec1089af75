//! Linear interpolation of non-finite samples, which a machine rejects.

use crate::error::{Result, check_min_count};

/// Replaces each run of samples that are not finite by a straight line between its neighbours, or by the one
/// neighbour at an end.
///
/// ```
/// let mut window = [f64::NAN, 1.0, f64::NAN, f64::INFINITY, 4.0];
/// stsa::signal::fill_gaps(&mut window)?;
/// assert_eq!(window, [1.0, 1.0, 2.0, 3.0, 4.0]);
/// # Ok::<(), stsa::Error>(())
/// ```
///
/// # Errors
/// When no sample is finite.
pub fn fill_gaps(window: &mut [f64]) -> Result<()> {
    let first = window.iter().copied().find(|sample| sample.is_finite());
    check_min_count("finite samples", 1, first.iter().len())?;
    let mut start = 0;
    while let Some(offset) = window[start..].iter().position(|sample| !sample.is_finite()) {
        start += offset;
        let end = start + window[start..].iter().take_while(|sample| !sample.is_finite()).count();
        let before = window[..start].last().copied().or(first).unwrap_or_default();
        // Halving both ends prevents overflow in their difference.
        let half_step = (window.get(end).unwrap_or(&before) / 2.0 - before / 2.0) / (end - start + 1) as f64;
        for (steps, sample) in (1..).zip(&mut window[start..end]) {
            *sample = before + half_step * f64::from(steps) + half_step * f64::from(steps);
        }
        start = end;
    }
    Ok(())
}
