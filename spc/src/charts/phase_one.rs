//! Phase I: the retrospective test of a baseline, and its iterative screening.

use crate::error::{Error, Result};
use crate::numeric::sort::sort_keys;
use crate::{Distribution, Side, Signal};

/// A baseline tested against limits estimated from itself, from a chart's `phase_one`.
///
/// A baseline point pulls the estimates towards itself, so limits for new data can be too wide for it to exceed.
/// Phase I limits allow for that.
///
/// ```
/// use spc::{Individuals, Limit};
///
/// let baseline = [10.1, 9.8, 10.0, 25.0, 10.2, 9.9, 10.1, 9.7];
/// let analysis = Individuals::new().limit(Limit::RunLength(370.0)).phase_one(&baseline)?;
/// assert_eq!(analysis.signals[0].index, 3);
/// assert!(analysis.chart.limits().upper < 25.0);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PhaseOne<C> {
    /// The chart with the Phase I limits, for plotting the baseline. It is not meant for new data.
    pub chart: C,
    /// The signals of the baseline.
    pub signals: Vec<Signal>,
}

/// A chart fitted to a baseline without its out-of-control points, from a chart's `screen`.
///
/// Points that signal beyond the [`PhaseOne`] limits become gaps, and the limits are estimated again, until none
/// does. Each round excludes only the points on the side of the most extreme one that deviate at least half as far,
/// so a gross outlier that displaces the centre line takes no valid points with it. Run rules exclude nothing.
///
/// ```
/// let baseline = [10.1, 9.8, 10.0, 25.0, 10.2, 9.9, 10.1, 9.7, 10.3, 10.0, 9.9, 10.0];
/// let screening = spc::Individuals::new().screen(&baseline)?;
/// assert_eq!(screening.excluded, [3]);
/// assert!(screening.chart.limits().upper < 11.0);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Screening<C> {
    /// The chart for new data: the result of `fit` with gaps at the excluded points.
    pub chart: C,
    /// The indices of the excluded points, ascending.
    pub excluded: Vec<usize>,
}

/// A signalling point that screening may exclude.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub index: usize,
    /// Its signed distance from the centre, in any unit common to all candidates.
    pub deviation: f64,
}

/// Returns the signalling points whose own deviation lies on the side of their signal.
pub(crate) fn collect_candidates(signals: &[Signal], get_deviation: &dyn Fn(usize) -> f64) -> Vec<Candidate> {
    let to_candidate = |&Signal { index, side, .. }: &Signal| {
        let deviation = get_deviation(index);
        let opposite_side = if deviation > 0.0 { Side::Lower } else { Side::Upper };
        (side != opposite_side && deviation.abs() > 0.0).then_some(Candidate { index, deviation })
    };
    signals.iter().filter_map(to_candidate).collect()
}

/// Replaces points of `values`, each of `width` elements, with `gap` until `find_candidates` returns none.
/// `present_count` is the number of points that are not gaps. Returns the ascending indices of the replaced points.
pub(crate) fn screen_points<T: Copy>(
    values: &mut [T],
    (width, gap): (usize, T),
    present_count: usize,
    find_candidates: &dyn Fn(&[T]) -> Result<Vec<Candidate>>,
) -> Result<Vec<usize>> {
    let mut excluded = Vec::new();
    loop {
        let candidates = find_candidates(values).map_err(|error| match error {
            Error::NoSpread if !excluded.is_empty() => Error::Unsupported {
                reason: "without its outliers the baseline has no spread: the readings' resolution is too coarse to screen",
            },
            other => other,
        })?;
        let deviations = candidates.iter().map(|candidate| candidate.deviation);
        let Some(extreme) = deviations.max_by(|a, b| a.abs().total_cmp(&b.abs())) else {
            sort_keys(&mut excluded);
            return Ok(excluded.into_iter().map(|index| index as usize).collect());
        };
        for Candidate { index, deviation } in candidates {
            if deviation * extreme.signum() >= 0.5 * extreme.abs() {
                values[index * width..][..width].fill(gap);
                excluded.push(index as i64);
            }
        }
        if 2 * excluded.len() >= present_count {
            return Err(Error::UnstableBaseline {
                excluded_count: excluded.len(),
                point_count: present_count,
            });
        }
    }
}

/// Returns the squared Mahalanobis distance that one of `count` normal rows of `dim` variables exceeds with
/// probability `alpha`, under their own mean and covariance: a scaled beta quantile. Needs `count > dim + 1`.
pub(crate) fn compute_beta_limit(dim: usize, count: usize, alpha: f64) -> Result<f64> {
    let (p, m) = (dim as f64, count as f64);
    let scaled = p * Distribution::F(p, m - p - 1.0).upper_quantile(alpha)?;
    Ok((m - 1.0).powi(2) / m * (scaled / (scaled + (m - p - 1.0))))
}
