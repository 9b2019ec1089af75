//! A chart for the slope of one variable on another.

use crate::error::{Error, Result, check_in_range, check_min_count};
use crate::{CrossMoments, autocorrelation};

/// The number of contiguous groups of baseline blocks that are held out in turn.
const FOLD_COUNT: usize = 6;
/// Held-out scatter counts as a wander only in excess of this multiple of its sampling variance.
const WANDER_THRESHOLD: f64 = 2.0;
/// The smallest dispersion: the true value is at least 1, and an estimate far below that is sampling error.
const MIN_DISPERSION: f64 = 0.8;
const MAX_AUTOCORRELATION: f64 = 0.9;

/// The additive statistics of a slope that is common to several blocks, each with its own intercept.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SlopeSums {
    /// The sum of squares of `x` about each block's mean.
    pub xx: f64,
    /// The sum of products about each block's means.
    pub xy: f64,
    /// The variance of `xy` for independent errors: each block's `xx` times its residual variance.
    pub xy_variance: f64,
}

impl SlopeSums {
    /// Creates the sums of one block, whose residual variance is taken to be at least `min_variance`.
    pub fn new(block: &CrossMoments, min_variance: f64) -> Self {
        Self {
            xx: block.xx,
            xy: block.xy,
            xy_variance: block.xx * block.residual_variance().max(min_variance),
        }
    }
}

impl std::ops::Add for SlopeSums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            xx: self.xx + other.xx,
            xy: self.xy + other.xy,
            xy_variance: self.xy_variance + other.xy_variance,
        }
    }
}

/// A chart of the slope within blocks of readings, such as a sensor's gain against a reference.
///
/// Each block has its own intercept, so a drifting zero does not affect it. The standard error is calibrated on the
/// scatter of the baseline's blocks, and does not fall below the wander that held-out parts of the baseline show.
///
/// ```
/// use spc::{CrossMoments, SlopeChart, SlopeSums};
///
/// let measure_block = |gain: f64, block: usize| {
///     let x: Vec<f64> = (0..50).map(|row| f64::from(row % 10)).collect();
///     let y: Vec<f64> = (0..50).map(|row| gain * x[row] + ((50 * block + row).pow(2) as f64).sin()).collect();
///     CrossMoments::of(&x, &y).map(|moments| SlopeSums::new(&moments, 0.0))
/// };
/// let chart = SlopeChart::fit(&(0..20).map(|block| measure_block(2.0, block)).collect::<Result<Vec<_>, _>>()?)?;
/// let later = measure_block(2.5, 20)?;
/// assert!(chart.deviation(later) > 5.0 * chart.standard_error(later));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SlopeChart {
    /// The baseline's slope.
    pub centre: f64,
    /// The variance of `centre` for independent errors.
    pub centre_variance: f64,
    /// The variance of the blocks' slopes, relative to that for independent errors.
    pub dispersion: f64,
    /// The degrees of freedom of `dispersion`.
    pub freedom: f64,
    /// The factor by which the blocks' autocorrelation inflates the variance of a long window.
    pub serial_inflation: f64,
    /// The variance of the true slope between parts of the baseline, which no window averages out.
    pub wander_variance: f64,
}

impl SlopeChart {
    /// Fits the chart to consecutive baseline `blocks`. A block in which `x` is constant is skipped.
    ///
    /// # Errors
    /// If fewer than 3 blocks remain, one has no residual variance, or a sum is not finite.
    pub fn fit(blocks: &[SlopeSums]) -> Result<Self> {
        let blocks: Vec<SlopeSums> = blocks.iter().copied().filter(|block| block.xx != 0.0).collect();
        check_min_count("blocks with varying x", 3, blocks.len())?;
        if blocks.iter().any(|block| block.xy_variance == 0.0) {
            return Err(Error::NoSpread);
        }
        let sum_blocks =
            |blocks: &[SlopeSums]| blocks.iter().fold(SlopeSums::default(), |sum, &block| sum + block);
        let total = sum_blocks(&blocks);
        let (centre, freedom) = (total.xy / total.xx, (blocks.len() - 1) as f64);
        let scores: Vec<f64> =
            blocks.iter().map(|block| (block.xy - centre * block.xx) / block.xy_variance.sqrt()).collect();
        let dispersion = check_in_range(
            "a sum of squares",
            scores.iter().map(|score| score * score).sum::<f64>() / freedom,
        )?
        .max(MIN_DISPERSION);
        // The estimate is shrunk by its standard error, so that independent blocks are rarely penalised.
        let phi = (autocorrelation(&scores).unwrap_or(0.0) - freedom.sqrt().recip())
            .clamp(0.0, MAX_AUTOCORRELATION);
        let serial_inflation = (1.0 + phi) / (1.0 - phi);

        let (mut excess, mut weight) = (0.0, 0.0);
        for fold in blocks.chunks(blocks.len().div_ceil(FOLD_COUNT)).map(sum_blocks) {
            let rest_xx = (total.xx - fold.xx).max(f64::EPSILON * total.xx);
            let error = fold.xy / fold.xx - (total.xy - fold.xy) / rest_xx;
            let variance = fold.xy_variance / fold.xx / fold.xx
                + (total.xy_variance - fold.xy_variance) / rest_xx / rest_xx;
            excess += error * error / variance - WANDER_THRESHOLD * dispersion;
            weight += variance.recip();
        }
        let centre_variance = check_in_range("a sum of squares", total.xy_variance / total.xx / total.xx)?;
        Ok(Self {
            centre,
            centre_variance,
            dispersion,
            freedom,
            serial_inflation,
            wander_variance: (excess / weight).max(0.0),
        })
    }

    /// The slope of `window` less [`centre`](Self::centre); NaN if `x` is constant in it.
    pub fn deviation(&self, window: SlopeSums) -> f64 {
        window.xy / window.xx - self.centre
    }

    /// The standard error of [`deviation`](Self::deviation) while the process is in control.
    pub fn standard_error(&self, window: SlopeSums) -> f64 {
        let variance = window.xy_variance / window.xx / window.xx + self.centre_variance;
        (self.dispersion * self.serial_inflation * variance + self.wander_variance).sqrt()
    }
}
