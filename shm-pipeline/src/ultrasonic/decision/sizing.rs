//! Estimates a crack's length from one feature, with an interval from held-out specimens.

use crate::ultrasonic::evidence::{Evidence, Feature, Scale};
use crate::ultrasonic::numeric::{compute_mean, compute_quantile};
use crate::ultrasonic::parameters::{
    LENGTH_INTERVAL_LEVEL, MAX_SATURATION_ERROR, MAX_USEFUL_ERROR_RATIO, SATURATION_QUANTILES,
};

/// A crack's estimated length, in the unit of the training labels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CrackLength {
    /// The estimate, which is never negative.
    pub estimate: f64,
    /// The 90% prediction interval.
    pub interval: [f64; 2],
    /// Whether the change exceeds the range that the model can size. The crack may then be any length above the
    /// interval's lower bound.
    #[cfg_attr(feature = "serde", serde(default))]
    pub saturated: bool,
}

/// A straight line from a feature's raw value to the crack length.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LengthRegression {
    /// The feature. `None` for a constant.
    pub feature: Option<Feature>,
    /// The length when the feature is 0.
    pub intercept: f64,
    /// The length per unit of the feature.
    pub slope: f64,
    /// The value of the feature above which the estimate no longer grows, and only the upper bound does.
    pub saturation: f64,
    /// The half-width of the interval below `saturation`.
    pub half_width: f64,
    /// The root mean square error on specimens that were left out one at a time.
    pub rmse: f64,
}

/// How a model estimates crack lengths.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Sizing {
    /// The regression with the least held-out error, which may be the constant.
    pub best: LengthRegression,
    /// The mean length, which serves records that lack the feature.
    pub constant: LengthRegression,
}

/// One specimen's records after its baseline, each with its crack length.
pub(in crate::ultrasonic) type SizedRecords<'a> = Vec<(&'a Evidence, f64)>;

impl Sizing {
    /// Whether the held-out error is at least 10% below that of a constant.
    pub fn is_better_than_constant(&self) -> bool {
        self.best.rmse < MAX_USEFUL_ERROR_RATIO * self.constant.rmse
    }

    pub(in crate::ultrasonic) fn is_valid(&self) -> bool {
        [self.best, self.constant]
            .iter()
            .all(|line| line.slope >= 0.0 && line.half_width >= 0.0 && line.intercept.is_finite())
    }

    /// Returns `None` unless at least two of `specimens` have records.
    pub(in crate::ultrasonic) fn fit(mut specimens: Vec<SizedRecords>) -> Option<Self> {
        specimens.retain(|records| !records.is_empty());
        let features = specimens.get(1)?[0].0.readings.iter().filter(|reading| reading.scale == Scale::Raw);
        let constant = LengthRegression::cross_validate(None, 1.0, &specimens)?;
        let candidates = features
            .flat_map(|reading| {
                SATURATION_QUANTILES.map(|quantile| {
                    LengthRegression::cross_validate(Some(reading.cause.feature), quantile, &specimens)
                })
            })
            .flatten();
        Some(Self {
            best: candidates.fold(constant, |best, next| if next.rmse < best.rmse { next } else { best }),
            constant,
        })
    }

    pub(in crate::ultrasonic) fn estimate(&self, evidence: &Evidence) -> CrackLength {
        get_value(self.best.feature, evidence)
            .map_or(self.constant.predict(0.0), |value| self.best.predict(value))
    }
}

fn get_value(feature: Option<Feature>, evidence: &Evidence) -> Option<f64> {
    feature.map_or(Some(0.0), |feature| Some(evidence.get(feature, Scale::Raw)?.value))
}

impl LengthRegression {
    /// Fits by least squares to `[value, length]` pairs, with the values capped at their `quantile`. A length cannot
    /// fall as the change grows.
    fn fit(feature: Option<Feature>, quantile: f64, points: &[[f64; 2]]) -> Self {
        let saturation = compute_quantile(points.iter().map(|point| point[0]), quantile);
        let points: Vec<_> = points.iter().map(|&[value, length]| [value.min(saturation), length]).collect();
        let [mean_value, mean_length] =
            [0, 1].map(|axis| compute_mean(points.iter().map(|point| point[axis])));
        let [variance, covariance] =
            [0, 1].map(|axis| compute_mean(points.iter().map(|point| (point[0] - mean_value) * point[axis])));
        let slope = if variance > 1e-12 { (covariance / variance).max(0.0) } else { 0.0 };
        Self {
            feature,
            intercept: mean_length - slope * mean_value,
            slope,
            saturation,
            half_width: 0.0,
            rmse: 0.0,
        }
    }

    /// Returns `None` if a record lacks `feature`.
    fn cross_validate(feature: Option<Feature>, quantile: f64, specimens: &[SizedRecords]) -> Option<Self> {
        let to_points = |records: &SizedRecords| -> Option<Vec<[f64; 2]>> {
            records.iter().map(|(evidence, length)| Some([get_value(feature, evidence)?, *length])).collect()
        };
        let points = specimens.iter().map(to_points).collect::<Option<Vec<_>>>()?;
        let mut errors = Vec::new();
        for (index, held_out) in points.iter().enumerate() {
            let line = Self::fit(
                feature,
                quantile,
                &[points[..index].concat(), points[index + 1..].concat()].concat(),
            );
            errors.extend(
                held_out.iter().map(|&[value, length]| (line.predict(value).estimate - length).abs()),
            );
        }
        // The finite-sample correction of conformal prediction, with specimens as the exchangeable units.
        let level = (LENGTH_INTERVAL_LEVEL * (1.0 + (points.len() as f64).recip())).min(1.0);
        let rmse = compute_mean(errors.iter().map(|error| error * error)).sqrt();
        rmse.is_finite().then(|| Self {
            half_width: compute_quantile(errors, level),
            rmse,
            ..Self::fit(feature, quantile, &points.concat())
        })
    }

    fn predict(&self, value: f64) -> CrackLength {
        let estimate = (self.intercept + self.slope * value.min(self.saturation)).clamp(0.0, f64::MAX / 4.0);
        let shortfall = self.slope * (value - self.saturation).max(0.0);
        let upper = estimate + self.half_width + shortfall;
        CrackLength {
            estimate,
            saturated: shortfall > MAX_SATURATION_ERROR * estimate,
            interval: [(estimate - self.half_width).max(0.0), upper.min(f64::MAX)],
        }
    }
}
