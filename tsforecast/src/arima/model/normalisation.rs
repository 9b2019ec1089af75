//! The scaling of the series and regressors, and the deterministic trend.

use crate::arima::model::observations::Observations;
use crate::arima::model::order::Order;
use crate::numeric::scale::{Scale, split_columns};

/// The scale that marks a dropped regressor.
pub(crate) const DROPPED: Scale = Scale { unit: 0.0, origin: 0.0 };

/// Maps observations to normalised rows: the trend column, the retained regressors, then the series.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename = "Frame"))]
pub(crate) struct Normalisation {
    pub scale: Scale,
    /// One per regressor; [`DROPPED`] for one that the model omits.
    pub regressor_scales: Vec<Scale>,
    /// The degree of the polynomial trend that differencing reduces to a constant; `None` without a constant.
    pub trend_degree: Option<usize>,
}

impl Normalisation {
    pub fn new(observations: &Observations, order: Order, constant: bool) -> Self {
        let Observations { y, regressors, regressor_count, dropped } = observations;
        let centred = constant || order.difference_count() > 0;
        let regressor_scales = split_columns(regressors, *regressor_count)
            .iter()
            .enumerate()
            .map(|(index, x)| if dropped.contains(&index) { DROPPED } else { Scale::from_values(x, centred) })
            .collect();
        let trend_degree = constant.then_some(order.difference_count());
        Self { scale: Scale::from_values(y, centred), regressor_scales, trend_degree }
    }

    /// Returns the number of regression coefficients.
    pub fn terms(&self) -> usize {
        usize::from(self.trend_degree.is_some()) + self.retained_regressors().count()
    }

    /// Returns the column index and the scale of each regressor that is not dropped.
    #[inline]
    pub fn retained_regressors(&self) -> impl Iterator<Item = (usize, Scale)> {
        self.regressor_scales.iter().copied().enumerate().filter(|&(_, scale)| scale != DROPPED)
    }

    /// Returns the normalised trend and regressors at `time`.
    #[inline]
    fn predictors(&self, time: usize, regressors: &[f64]) -> impl Iterator<Item = f64> {
        let trend = self.trend_degree.map(|degree| match degree {
            0 => 1.0,
            _ => (2..=degree).fold((time + 1) as f64, |power, k| power * (time + 1) as f64 / k as f64),
        });
        trend
            .into_iter()
            .chain(self.retained_regressors().map(|(index, scale)| scale.normalise(regressors[index])))
    }

    /// Returns the normalised prediction of the regression at `time`.
    #[inline]
    pub fn predict(&self, coefficients: &[f64], time: usize, regressors: &[f64]) -> f64 {
        self.predictors(time, regressors).zip(coefficients).map(|(x, coefficient)| x * coefficient).sum()
    }

    /// Returns the normalised series minus the regression's prediction.
    pub fn compute_errors(&self, coefficients: &[f64], observations: &Observations) -> Vec<f64> {
        let mut errors: Vec<f64> = observations.y.iter().map(|&value| self.scale.normalise(value)).collect();
        if !coefficients.is_empty() {
            for (time, error) in errors.iter_mut().enumerate() {
                *error -= self.predict(coefficients, time, observations.regressors_at(time));
            }
        }
        errors
    }

    /// Returns the normalised rows, row-major. Only the series is NaN at a gap.
    pub fn build_rows(&self, observations: &Observations) -> Vec<f64> {
        if self.terms() == 0 {
            return self.compute_errors(&[], observations);
        }
        let mut rows = Vec::with_capacity(observations.y.len() * (self.terms() + 1));
        for (time, &value) in observations.y.iter().enumerate() {
            self.predictors(time, observations.regressors_at(time))
                .for_each(|x| rows.push(if x.is_nan() { 0.0 } else { x }));
            rows.push(self.scale.normalise(value));
        }
        rows
    }
}
