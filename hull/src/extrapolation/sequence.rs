//! The support functions of a sequence of shapes, sampled in common directions.

use super::direction_set::DirectionSet;
use crate::error::check_parameter;
use crate::{ConvexShape, Error, Result};

/// The distance between the normalised support increments of a tip before and after it turns by 15 degrees.
const MIN_TURN_DISTANCE: f64 = 0.26;
/// The smoothing window, in shapes. Older shapes would have negligible weight.
const SMOOTHING_WINDOW: usize = 8;
/// The weights that the smoothed support keeps against an increase and a decrease, when the sequence is all noise.
const INCREASE_LAG: f64 = 0.15;
const DECREASE_LAG: f64 = 0.38;

/// Successive observations of one growing convex shape, in a common frame.
///
/// [`ShapeGrowth`](crate::ShapeGrowth) extrapolates it.
#[derive(Clone, Debug)]
pub struct ShapeSequence<'a> {
    pub(super) shapes: &'a [ConvexShape],
    pub(super) frame: DirectionSet,
    /// A row per shape and a column per direction of `frame`.
    pub(super) supports: Vec<Vec<f64>>,
    mean_widths: Vec<f64>,
}

impl<'a> ShapeSequence<'a> {
    /// Samples the support function of each of `shapes`, in directions fixed to the axes of the last.
    ///
    /// # Errors
    /// If there are fewer than 2 shapes, their dimensions differ, or the last is a single point.
    pub fn new(shapes: &'a [ConvexShape]) -> Result<Self> {
        let [_, .., last] = shapes else {
            return Err(Error::TooFew { what: "shapes", needed: 2, found: shapes.len() });
        };
        for dimension in shapes.iter().map(ConvexShape::dimension) {
            check_parameter(
                dimension == last.dimension(),
                "a shape's dimension",
                dimension as f64,
                "that of the last",
            )?;
        }
        check_parameter(last.vertices().len() > 1, "the last shape's length", 0.0, "a positive number")?;
        let frame = DirectionSet::new(last);
        let supports: Vec<Vec<f64>> =
            shapes.iter().map(|shape| shape.compute_supports(&frame.directions, &frame.centre)).collect();
        let mean_widths = supports.iter().map(|row| frame.compute_mean_width(row)).collect();
        Ok(Self { shapes, frame, supports, mean_widths })
    }

    /// Returns each shape's width, averaged over all directions.
    pub fn mean_widths(&self) -> &[f64] {
        &self.mean_widths
    }

    /// Returns each shape's width along the axis that is perpendicular to the last shape's diameter. In 3-D that
    /// axis points to the vertex farthest from the diameter.
    pub fn compute_cross_widths(&self) -> Vec<f64> {
        self.shapes.iter().map(|shape| shape.extent(self.frame.axes[1].into())).collect()
    }

    /// Returns the mean decrease of the support function from one shape to the next, as a fraction of the last
    /// shape's mean support. It is 0 for nested shapes, so it measures the noise on a shape that can only grow.
    pub fn compute_mean_retreat(&self) -> f64 {
        let last = self.shapes.len() - 1;
        let total: f64 = (0..last).map(|index| self.compute_mean_increase(index + 1, index)).sum();
        total / last as f64 / self.mean_widths[last]
    }

    /// Returns the index of the shape after which the direction of growth last changed abruptly, if any.
    pub fn find_turn(&self) -> Option<usize> {
        let (last, widths) = (self.shapes.len() - 1, &self.mean_widths);
        let mean_step = (widths[last] - widths[0]) / last as f64;
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let (mut distances, mut turn) = (Vec::new(), None);
        // The direction of a small step is noise.
        for index in (2..=last).filter(|&i| mean_step > 0.0 && widths[i] - widths[i - 1] >= 0.4 * mean_step) {
            let start = (index - 1).saturating_sub(4).max(turn.unwrap_or(0));
            let (before, after) =
                (self.compute_increases(start, index - 1), self.compute_increases(index - 1, index));
            let norm_product = dot(&before, &before).sqrt() * dot(&after, &after).sqrt();
            if norm_product > 0.0 {
                let distance = (2.0 - 2.0 * dot(&before, &after) / norm_product).max(0.0).sqrt();
                if distances.len() >= 3
                    && distance > MIN_TURN_DISTANCE.max(2.5 * compute_quantile(&mut distances, 0.75))
                {
                    turn = Some(index - 1);
                } else {
                    distances.push(distance);
                }
            }
        }
        turn
    }

    /// Returns the gain in mean width from shape `from` to shape `to`, counting only the directions that increased.
    pub(super) fn compute_mean_increase(&self, from: usize, to: usize) -> f64 {
        self.frame.compute_mean_width(&self.compute_increases(from, to))
    }

    fn compute_increases(&self, from: usize, to: usize) -> Vec<f64> {
        let pairs = self.supports[from].iter().zip(&self.supports[to]).take(self.frame.uniform_count);
        pairs.map(|(from, to)| (to - from).max(0.0)).collect()
    }
}

/// Returns the support of shape `index`, exponentially smoothed in proportion to `1 - signal_fraction`.
///
/// The filter follows an increase faster than a decrease, which can only be an error.
pub(super) fn smooth_support(get_support: impl Fn(usize) -> f64, index: usize, signal_fraction: f64) -> f64 {
    let noise_fraction = 1.0 - signal_fraction;
    let first = index.saturating_sub(if noise_fraction < 5e-3 { 1 } else { SMOOTHING_WINDOW });
    (first + 1..=index).map(&get_support).fold(get_support(first), |smoothed, support| {
        let lag = if support > smoothed { INCREASE_LAG } else { DECREASE_LAG };
        support + (smoothed - support) * lag * noise_fraction
    })
}

/// Sorts `values` and returns their linearly interpolated quantile, or 0 if there are none.
pub(super) fn compute_quantile(values: &mut [f64], probability: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    values.sort_by(f64::total_cmp);
    let position = probability * last as f64;
    let (low, high) = (values[position as usize], values[position.ceil() as usize]);
    low + position.fract() * (high - low)
}
