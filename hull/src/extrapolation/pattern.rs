//! The distribution of growth over directions, chosen by backtest.

use super::sequence::{ShapeSequence, compute_quantile, smooth_support};

/// The candidate windows, in steps, over which the distribution is measured. 0 stands for isotropic growth.
const WINDOWS: [usize; 6] = [0, 1, 2, 4, 8, usize::MAX];
/// The backtest extrapolates from at most this many of the latest shapes.
const MAX_ORIGIN_COUNT: usize = 12;
/// The steps ahead at which the backtest compares.
const HORIZONS: [usize; 4] = [1, 2, 4, 8];

/// A weighted blend of windows: the gain in support per unit gain in mean width.
pub(super) struct GrowthPattern {
    origin: usize,
    /// The index of each window's first shape, and its weight over the window's gain in mean width.
    terms: Vec<(usize, f64)>,
    isotropic_gain: f64,
}

impl GrowthPattern {
    /// Blends `windows`, which end at shape `origin` and start no earlier than shape `min_index`.
    pub fn new(sequence: &ShapeSequence, origin: usize, min_index: usize, windows: &[(usize, f64)]) -> Self {
        let mut pattern = Self { origin, terms: Vec::new(), isotropic_gain: 0.0 };
        for &(window, weight) in windows {
            let start = origin.saturating_sub(window).max(min_index);
            let increase = sequence.compute_mean_increase(start, origin);
            if increase > 1e-9 * sequence.mean_widths()[origin] {
                pattern.terms.push((start, weight / increase));
            } else {
                pattern.isotropic_gain += weight / 2.0;
            }
        }
        pattern
    }

    /// Returns the gain in one direction, given each shape's support in it.
    pub fn compute_gain(&self, get_support: impl Fn(usize) -> f64) -> f64 {
        let support = get_support(self.origin);
        let gains =
            self.terms.iter().map(|&(start, weight)| weight * (support - get_support(start)).max(0.0));
        self.isotropic_gain + gains.sum::<f64>()
    }
}

/// The distance by which a true shape exceeds an extrapolation of the correct mean width.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ShapeError {
    coefficient: f64,
    /// The mean absolute change in mean width per step.
    step: f64,
}

impl ShapeError {
    /// Returns the distance after a gain of `growth` in mean width. The exponent lies between that of a random
    /// walk (0.5) and that of a constant error in heading (1).
    pub fn compute_margin(self, growth: f64) -> f64 {
        self.coefficient * self.step * (1.0 + growth / self.step).powf(0.75)
    }
}

/// Extrapolations within a sequence, each given the true mean width so that only the shape is scored.
pub(super) struct PatternBacktest<'a> {
    sequence: &'a ShapeSequence<'a>,
    /// The index and the smoothed supports of each origin.
    origins: Vec<(usize, Vec<f64>)>,
    /// The reciprocal of the last shape's width in each non-uniform direction.
    inverse_widths: Vec<f64>,
}

impl<'a> PatternBacktest<'a> {
    pub fn new(sequence: &'a ShapeSequence<'a>, signal_fraction: f64) -> Self {
        let ShapeSequence { frame, shapes, supports, .. } = sequence;
        let last = shapes.len() - 1;
        let smooth_row = |origin| {
            Vec::from_fn(frame.directions.len(), |k| {
                smooth_support(|i| supports[i][k], origin, signal_fraction)
            })
        };
        let origins =
            (last.saturating_sub(MAX_ORIGIN_COUNT).max(1)..last).map(|i| (i, smooth_row(i))).collect();
        let opposites: Vec<_> =
            frame.directions[frame.uniform_count..].iter().map(|direction| -direction).collect();
        let min_width = 1e-3 * sequence.mean_widths()[last];
        let inverse_widths = (shapes[last].compute_supports(&opposites, &frame.centre).into_iter())
            .zip(&supports[last][frame.uniform_count..])
            .map(|(back, front)| (back + front).max(min_width).recip())
            .collect();
        Self { sequence, origins, inverse_widths }
    }

    /// Returns each window of non-negligible weight, with that weight.
    pub fn weigh_windows(&self) -> Vec<(usize, f64)> {
        let losses = WINDOWS.map(|window| self.compute_loss(window).max(1e-9));
        let min_loss = losses.into_iter().fold(f64::INFINITY, f64::min);
        let weights = losses.map(|loss| (min_loss / loss).powi(8));
        let total: f64 = weights.iter().sum();
        WINDOWS.into_iter().zip(weights.map(|weight| weight / total)).filter(|pair| pair.1 > 1e-6).collect()
    }

    /// Returns the error that a fraction `level` of the extrapolations with `windows` stayed within.
    pub fn estimate_error(&self, windows: &[(usize, f64)], level: f64) -> ShapeError {
        let widths = self.sequence.mean_widths();
        let last = widths.len() - 1;
        let total_change: f64 = widths.array_windows().map(|[from, to]| (to - from).abs()).sum();
        let unit =
            ShapeError { coefficient: 1.0, step: (total_change / last as f64).max(1e-3 * widths[last]) };
        let mut coefficients = Vec::new();
        self.replay(windows, &mut |growth, errors| {
            coefficients.push(errors.iter().copied().fold(0.0, f64::max) / unit.compute_margin(growth));
        });
        ShapeError { coefficient: compute_quantile(&mut coefficients, level), ..unit }
    }

    /// Returns the summed error of one window, relative to the width in each direction, as an error in area is.
    fn compute_loss(&self, window: usize) -> f64 {
        let mut loss = 0.0;
        self.replay(&[(window, 1.0)], &mut |_, errors| {
            let pairs = errors[self.sequence.frame.uniform_count..].iter().zip(&self.inverse_widths);
            loss += pairs.map(|(error, weight)| error.abs() * weight).sum::<f64>();
        });
        loss
    }

    /// Calls `visit` with each extrapolation's gain in mean width, and the true supports less the extrapolated.
    fn replay(&self, windows: &[(usize, f64)], visit: &mut dyn FnMut(f64, &[f64])) {
        let ShapeSequence { supports, frame, .. } = self.sequence;
        for (origin, smoothed) in &self.origins {
            let pattern = GrowthPattern::new(self.sequence, *origin, 0, windows);
            let gains = Vec::from_fn(smoothed.len(), |k| pattern.compute_gain(|i| supports[i][k]));
            for target in HORIZONS.into_iter().map(|steps| origin + steps).filter(|&i| i < supports.len()) {
                let growth =
                    (self.sequence.mean_widths()[target] - frame.compute_mean_width(smoothed)).max(0.0);
                visit(
                    growth,
                    &Vec::from_fn(gains.len(), |k| supports[target][k] - smoothed[k] - growth * gains[k]),
                );
            }
        }
    }
}
