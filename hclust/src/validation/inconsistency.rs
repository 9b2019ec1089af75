//! The inconsistency coefficient of each merge.

use crate::error::{Error, Result};
use crate::tree::Tree;
use crate::validation::result::Inconsistency;

/// Heights whose standard deviation is at most this fraction of their mean differ only by the rounding of the
/// coordinates. It is about the resolution of SciPy's formula.
const MIN_RELATIVE_SPREAD: f64 = 1e-8;

/// The moments of a set of heights. Storing the RMS deviation instead of the variance avoids overflow.
#[derive(Clone, Copy, Default, PartialEq)]
struct Moments {
    count: usize,
    mean: f64,
    root_mean_square_deviation: f64,
}

impl Moments {
    fn combine(self, other: Self) -> Self {
        if other.count == 0 {
            return self;
        }
        let count = self.count + other.count;
        let [self_weight, other_weight] = [self.count, other.count].map(|part| part as f64 / count as f64);
        let shift = other.mean - self.mean;
        let weights = [self_weight, other_weight, self_weight * other_weight];
        let terms = [self.root_mean_square_deviation, other.root_mean_square_deviation, shift];
        let variance: f64 = weights.iter().zip(terms).map(|(weight, term)| weight * term * term).sum();
        // `hypot` is slow, and needed only where the squares overflow or underflow.
        let root_mean_square_deviation = if (1e-290..1e290).contains(&variance) {
            variance.sqrt()
        } else {
            weights.iter().zip(terms).map(|(weight, term)| weight.sqrt() * term).fold(0.0, f64::hypot)
        };
        Self { count, mean: self.mean + other_weight * shift, root_mean_square_deviation }
    }
}

impl Tree {
    /// Compares each merge with those in the `depth` levels of the tree that start at it. The usual depth
    /// is 2. A large coefficient marks a merge of two clusters that are distinct. The time is at most
    /// proportional to n times `depth`. The coefficient is 0 where the heights agree to eight digits.
    ///
    /// # Errors
    /// If `depth` is 0.
    pub fn inconsistency(&self, depth: usize) -> Result<Vec<Inconsistency>> {
        if depth == 0 {
            return Err(Error::InvalidParameter { name: "depth", value: 0.0, expected: "at least 1" });
        }
        let singleton = |mean: f64| Moments { count: 1, mean, root_mean_square_deviation: 0.0 };
        let levels = self.fold_up(0, |_, [left, right]| 1 + usize::max(left, right));
        let mut moments: Vec<Moments>;
        if levels.last().is_none_or(|&levels| levels <= depth) {
            moments = self.fold_up(Moments::default(), |m, [left, right]| {
                singleton(m.height).combine(left).combine(right)
            });
        } else {
            // Each pass adds one level. In reverse merge order, the children still have the previous pass's
            // moments.
            moments = self.heights().map(singleton).collect();
            for _ in 1..depth {
                for (index, merge) in self.merges().iter().enumerate().rev() {
                    let children =
                        [merge.left, merge.right].into_iter().filter_map(|node| self.index_of(node));
                    moments[index] = children
                        .fold(singleton(merge.height), |combined, child| combined.combine(moments[child]));
                }
            }
        }
        let describe = |(Moments { count, mean, root_mean_square_deviation }, height): (Moments, f64)| {
            let std_dev = root_mean_square_deviation * (count as f64 / (count - 1).max(1) as f64).sqrt();
            let coefficient =
                if std_dev > MIN_RELATIVE_SPREAD * mean { (height - mean) / std_dev } else { 0.0 };
            Inconsistency { mean, std_dev, count, coefficient }
        };
        Ok(moments.into_iter().zip(self.heights()).map(describe).collect())
    }

    /// The largest clusters in which no merge has an [inconsistency](Self::inconsistency) coefficient above
    /// `threshold`: SciPy's `inconsistent` criterion. At `depth` 2, no coefficient exceeds 2/√3, or 1.155.
    ///
    /// # Errors
    /// If `threshold` is NaN or `depth` is 0.
    pub fn cut_by_inconsistency(&self, threshold: f64, depth: usize) -> Result<Vec<usize>> {
        if threshold.is_nan() {
            return Err(Error::InvalidParameter {
                name: "threshold",
                value: threshold,
                expected: "a number",
            });
        }
        let mut statistics = self.inconsistency(depth)?.into_iter();
        let is_consistent = self.fold_up(true, |_, [left, right]| {
            statistics.next().is_some_and(|merge| merge.coefficient <= threshold) & left & right
        });
        Ok(self.assign_labels(|index| is_consistent[index]))
    }
}
