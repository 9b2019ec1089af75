//! Decides which of the gauges' changes are local.

use spc::{FactorModel, Projection};

use crate::strain::error::Result;
use crate::strain::input::compute_quantile;
use crate::strain::parameters::{PATTERN_FACTOR, TWIN_CORRELATION};

/// A factor model, and its projection from the gauges that currently predict the others.
#[derive(Clone, Debug)]
pub(super) struct Reference {
    pub factors: FactorModel,
    pub projection: Projection,
}

impl Reference {
    pub fn new(factors: FactorModel) -> Self {
        Self { projection: factors.projection(|_| true), factors }
    }

    /// Returns the gauge whose residual mirrors that of the gauge at `index`, if there is one.
    pub fn find_twin(&self, index: usize, gauge_count: usize) -> Option<usize> {
        let freedoms = self.projection.freedoms();
        let is_twin = |&other: &usize| {
            other != index
                && self.projection.leak(index, other).powi(2)
                    > TWIN_CORRELATION * freedoms[index] * freedoms[other]
        };
        (0..gauge_count).find(is_twin)
    }

    /// Selects the gauges that have a reading, without the alarmed ones if enough remain to check each other.
    pub fn select_gauges(&mut self, has_reading: &dyn Fn(usize) -> bool, is_alarmed: &[bool]) {
        if self.factors.count() > 0 {
            let healthy_count =
                (0..is_alarmed.len()).filter(|&index| has_reading(index) && !is_alarmed[index]).count();
            let is_selected = |index: usize| {
                is_alarmed.get(index).is_none_or(|&is_alarmed| {
                    has_reading(index) && !(is_alarmed && healthy_count > self.factors.count() + 1)
                })
            };
            let was_selected = self.projection.is_observed();
            if (0..was_selected.len()).any(|index| was_selected[index] != is_selected(index)) {
                self.projection = self.factors.projection(is_selected);
            }
        }
    }
}

/// Each gauge's change and its limit. The change is NaN for a gauge that cannot be compared.
pub(super) struct Comparison {
    pub changes: Vec<f64>,
    pub limits: Vec<f64>,
    /// A smaller change does not count towards a pattern change.
    min_change: f64,
    /// The changes and limits before isolation, if there was any.
    apparent: Option<[Vec<f64>; 2]>,
}

impl Comparison {
    pub fn new(changes: Vec<f64>, limits: Vec<f64>, min_change: f64) -> Self {
        Self { changes, limits, min_change, apparent: None }
    }

    /// The magnitude of change over limit before isolation.
    pub fn apparent_ratio(&self, index: usize) -> f64 {
        self.apparent
            .as_ref()
            .map_or(self.ratio(index), |[changes, limits]| changes[index] / limits[index])
            .abs()
    }

    pub fn ratio(&self, index: usize) -> f64 {
        self.changes[index] / self.limits[index]
    }

    /// Returns whether [`find_signals`](Self::find_signals) would return any gauge.
    pub fn has_signal(&self, is_alarmed: &[bool]) -> bool {
        let gauges = self.changes.iter().zip(&self.limits).zip(is_alarmed);
        gauges.fold(false, |any, ((change, limit), is_alarmed)| any | ((change.abs() > *limit) & !is_alarmed))
    }

    /// Returns the gauges beyond their limits that have not alarmed yet.
    pub fn find_signals(&self, is_alarmed: &[bool]) -> Vec<usize> {
        (0..self.changes.len())
            .filter(|&index| self.changes[index].abs() > self.limits[index] && !is_alarmed[index])
            .collect()
    }

    /// Removes from each change what the other gauges' changes contribute to it through `reference`.
    ///
    /// `covariance` is that of the signals which two gauges' changes multiply: constant for levels.
    pub fn isolate_changes(
        &mut self,
        reference: &Reference,
        covariance: &dyn Fn(usize, usize) -> f64,
    ) -> Result<()> {
        if reference.factors.count() == 0 {
            return Ok(());
        }
        self.apparent = Some([self.changes.clone(), self.limits.clone()]);
        let Reference { factors, projection } = reference;
        let norms = Vec::from_fn(self.changes.len(), |index| {
            (projection.freedoms()[index] * covariance(index, index)).sqrt().max(1e-100)
        });
        let scales = Vec::from_fn(norms.len(), |index| norms[index] / factors.loadings()[index].noise);
        let [scores, limits] = [&self.changes, &self.limits]
            .map(|values| Vec::from_fn(scales.len(), |index| values[index] * scales[index]));
        let correlation =
            |a: usize, b: usize| -projection.leak(a, b) * covariance(a, b) / (norms[a] * norms[b]);
        for (index, isolated) in spc::isolate_faults(&scores, &limits, &correlation)?.into_iter().enumerate()
        {
            (self.changes[index], self.limits[index]) =
                (isolated.change / scales[index], isolated.limit / scales[index]);
        }
        Ok(())
    }

    /// Returns the apparent ratio that a local change must reach: 0, unless over half of three or more gauges have
    /// changed by more than half their limit and by more than `min_change`.
    pub fn compute_threshold(&self) -> f64 {
        let limits = self.apparent.as_ref().map_or(&self.limits, |[_, limits]| limits);
        let compared = (0..self.changes.len()).filter(|&index| !self.changes[index].is_nan());
        let changed = compared
            .clone()
            .filter(|&index| self.changes[index].abs() > self.min_change.max(0.5 * limits[index]));
        if (3..2 * changed.count()).contains(&compared.clone().count()) {
            PATTERN_FACTOR * compute_quantile(compared.map(|index| self.apparent_ratio(index)), 0.5)
        } else {
            0.0
        }
    }
}
