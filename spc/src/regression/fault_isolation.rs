//! Attributes coupled residuals to the few variables that have changed.

use crate::error::{Result, check_length, check_no_infinity};

const MAX_FAULT_COUNT: usize = 64;
/// A variable is confounded with the isolated ones if they leave less than this fraction of its variance.
const MIN_REMAINING_VARIANCE: f64 = 0.004;
/// The relative error allowed in `correlation`.
const CORRELATION_TOLERANCE: f64 = 0.15;

/// One variable's result from [`isolate_faults`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct IsolatedChange {
    /// The change in this variable, in the unit of its score, with the other faults' contributions removed.
    pub change: f64,
    /// The control limit of `change`.
    pub limit: f64,
}

/// Finds the few faults that explain `scores`, by forward selection.
///
/// When each variable is predicted from the others, a fault in one appears in every residual. `scores` are those
/// residuals, scaled so that a fault of size `c` in variable `j` adds `c * correlation(i, j)` to score `i`, and
/// `limits` are their control limits. While a score is beyond its limit, the likeliest fault is isolated and its
/// contribution removed from the rest, up to 64 times. A variable that cannot be distinguished from the
/// isolated ones keeps its score and limit. A NaN score is a gap, and stays NaN.
///
/// ```
/// // A fault of 9 in the first of three variables that are each compared with the mean of the others.
/// let changes = spc::isolate_faults(&[9.0, -4.5, -4.5], &[3.0; 3], &|_, _| -0.5)?;
/// assert_eq!(changes.iter().map(|variable| variable.change).collect::<Vec<_>>(), [9.0, 0.0, 0.0]);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ or a score is infinite.
pub fn isolate_faults(
    scores: &[f64],
    limits: &[f64],
    correlation: &dyn Fn(usize, usize) -> f64,
) -> Result<Vec<IsolatedChange>> {
    check_length("limits", scores.len(), limits.len())?;
    check_no_infinity("score", scores)?;
    let count = scores.len();
    let (mut remainders, mut variances) = (scores.to_vec(), vec![1.0; count]);
    let estimate = |index: usize, remainder: f64, variance: f64| IsolatedChange {
        change: remainder / variance,
        limit: limits[index] / variance.sqrt()
            + CORRELATION_TOLERANCE * (scores[index] - remainder).abs() / variance,
    };
    // Each entry is a variable, its estimate when isolated, and its column of the Cholesky factor.
    let mut faults: Vec<(usize, IsolatedChange, Vec<f64>)> = Vec::new();
    while faults.len() < MAX_FAULT_COUNT {
        let candidates = (0..count)
            .filter(|&index| variances[index] >= MIN_REMAINING_VARIANCE && !remainders[index].is_nan())
            .map(|index| (index, estimate(index, remainders[index], variances[index])));
        let has_signal = candidates.clone().any(|(_, candidate)| candidate.change.abs() > candidate.limit);
        let likelihood_ratio = |index: usize| remainders[index].powi(2) / variances[index];
        let best = candidates.max_by(|a, b| likelihood_ratio(a.0).total_cmp(&likelihood_ratio(b.0)));
        let Some((pivot, change)) = best.filter(|_| has_signal) else { break };
        let root = variances[pivot].sqrt();
        let compute_entry = |index: usize| {
            let explained: f64 = faults.iter().map(|(.., column)| column[index] * column[pivot]).sum();
            (if index == pivot { 1.0 } else { correlation(index, pivot) } - explained) / root
        };
        let column: Vec<f64> = (0..count).map(compute_entry).collect();
        for (index, entry) in column.iter().enumerate() {
            remainders[index] -= entry * root * change.change;
            variances[index] -= entry * entry;
        }
        faults.push((pivot, change, column));
    }
    let estimate_remainder = |index: usize| match variances[index] {
        variance @ MIN_REMAINING_VARIANCE.. => estimate(index, remainders[index], variance),
        _ => IsolatedChange { change: scores[index], limit: limits[index] },
    };
    let mut changes: Vec<IsolatedChange> = (0..count).map(estimate_remainder).collect();
    // Back substitution gives the joint least-squares sizes of the faults.
    for (position, (pivot, sequential, column)) in faults.iter().enumerate().rev() {
        let later: f64 =
            faults[position + 1..].iter().map(|&(other, ..)| column[other] * changes[other].change).sum();
        changes[*pivot] =
            IsolatedChange { change: sequential.change - later / column[*pivot], ..*sequential };
    }
    Ok(changes)
}
