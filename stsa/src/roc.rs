//! The receiver operating characteristic (ROC) of a score.

use crate::error::{Result, check_all_finite, check_length, check_min_count};
use crate::sort::sort_values;

/// The receiver operating characteristic of a score that is higher for positives.
#[derive(Clone, Debug, PartialEq)]
pub struct Roc {
    points: Vec<RocPoint>,
}

/// The result of classifying every score above a threshold as positive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RocPoint {
    /// Midway between two neighbouring scores; at the ends, the highest score and just below the lowest.
    pub threshold: f64,
    /// Positives above the threshold.
    pub true_positives: usize,
    /// Negatives above the threshold.
    pub false_positives: usize,
    /// The fraction of positives above the threshold.
    pub true_positive_rate: f64,
    /// The fraction of negatives above the threshold.
    pub false_positive_rate: f64,
    /// The fraction of all cases that are classified correctly.
    pub accuracy: f64,
}

impl RocPoint {
    /// The mean of the true positive and true negative rates.
    pub fn balanced_accuracy(&self) -> f64 {
        (self.true_positive_rate + 1.0 - self.false_positive_rate) / 2.0
    }
}

impl Roc {
    /// The curve of `scores`, where `labels` is true for a positive.
    ///
    /// # Errors
    /// When the lengths differ, a score is not finite, or a class is missing.
    pub fn new(scores: &[f64], labels: &[bool]) -> Result<Self> {
        check_length("labels", scores.len(), labels.len())?;
        check_all_finite(scores.iter().copied())?;
        let mut classes = [Vec::new(), Vec::new()];
        scores.iter().zip(labels).for_each(|(&score, &label)| classes[usize::from(label)].push(score));
        classes.iter_mut().for_each(|class| sort_values(class));
        let [negatives, positives] = [classes[0].len(), classes[1].len()];
        check_min_count("positive cases", 1, positives)?;
        check_min_count("negative cases", 1, negatives)?;

        let mut points = Vec::with_capacity(scores.len() + 1);
        let mut above: Option<f64> = None;
        loop {
            let below = classes.iter().filter_map(|class| class.last().copied()).reduce(f64::max);
            let threshold = match (below, above) {
                (Some(below), Some(above)) => below.midpoint(above).min(above.next_down()),
                (Some(highest), None) => highest,
                (None, lowest) => lowest.map_or(f64::MIN, f64::next_down),
            };
            let (false_positives, true_positives) =
                (negatives - classes[0].len(), positives - classes[1].len());
            points.push(RocPoint {
                threshold,
                true_positives,
                false_positives,
                true_positive_rate: true_positives as f64 / positives as f64,
                false_positive_rate: false_positives as f64 / negatives as f64,
                accuracy: (true_positives + negatives - false_positives) as f64 / scores.len() as f64,
            });
            let Some(score) = below else { return Ok(Self { points }) };
            for class in &mut classes {
                while class.pop_if(|last| *last == score).is_some() {}
            }
            above = below;
        }
    }

    /// The curve from (0, 0) to (1, 1), by falling threshold.
    pub fn points(&self) -> &[RocPoint] {
        &self.points
    }

    /// The area under the curve: the probability that a positive outscores a negative, ties counting half.
    pub fn auc(&self) -> f64 {
        let (negatives, positives) = self.class_sizes();
        let trapezoids = self.points.array_windows().map(|[a, b]| {
            (b.false_positives - a.false_positives) as u128 * (a.true_positives + b.true_positives) as u128
        });
        trapezoids.sum::<u128>() as f64 / (2 * negatives * positives) as f64
    }

    /// The point with the fewest errors; among ties, the one with the highest threshold.
    pub fn best_threshold(&self) -> RocPoint {
        self.maximise_utility(1, 1)
    }

    /// The point with the highest balanced accuracy (Youden's J); among ties, the one with the highest
    /// threshold.
    pub fn best_balanced_threshold(&self) -> RocPoint {
        let (negatives, positives) = self.class_sizes();
        self.maximise_utility(negatives, positives)
    }

    fn maximise_utility(&self, true_positive_gain: i128, false_positive_cost: i128) -> RocPoint {
        let utility = |point: &RocPoint| {
            true_positive_gain * point.true_positives as i128
                - false_positive_cost * point.false_positives as i128
        };
        self.points
            .iter()
            .fold(self.points[0], |best, point| if utility(point) > utility(&best) { *point } else { best })
    }

    fn class_sizes(&self) -> (i128, i128) {
        let all = self.points[self.points.len() - 1];
        (all.false_positives as i128, all.true_positives as i128)
    }
}
