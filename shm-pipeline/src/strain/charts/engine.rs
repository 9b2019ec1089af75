//! What the charts of a monitor share.

use std::ops::Range;

use super::comparison::{Comparison, Reference};
use super::state::MonitorState;
use crate::strain::error::Result;
use crate::strain::regression::model::Model;
use crate::strain::regression::summary::Workspace;
use crate::strain::result::Reason;

/// A model and a monitor's state. The other fields are caches, which a saved monitor omits.
#[derive(Clone, Debug)]
pub(super) struct Engine {
    pub model: Model,
    pub state: MonitorState,
    /// Each gauge's gain, jump and drift limits in standard errors, at `significance`.
    pub critical_values: Vec<[f64; 3]>,
    pub significance: f64,
    /// The length of the current block, once it is complete.
    pub block_rows: usize,
    pub row_reference: Reference,
    pub level_reference: Reference,
    pub workspace: Workspace,
    /// Which gauges had alarmed before the current block.
    pub is_alarmed: Vec<bool>,
    /// Each gauge's largest change over limit in the current block.
    pub ratios: Vec<f64>,
    /// The load or temperature that is stuck in the current block.
    pub stuck_condition: Option<usize>,
}

impl Engine {
    pub fn new(model: Model, state: MonitorState) -> Result<Self> {
        let [row_reference, level_reference] = model.build_factor_models()?.map(Reference::new);
        let index = state.block_count.saturating_sub(1);
        Ok(Self {
            critical_values: model.compute_critical_values(index)?,
            significance: model.compute_significance(index)?,
            block_rows: model.block_rows,
            model,
            state,
            row_reference,
            level_reference,
            workspace: Workspace::default(),
            is_alarmed: Vec::new(),
            ratios: Vec::new(),
            stuck_condition: None,
        })
    }

    pub fn refresh_alarm_flags(&mut self) {
        self.is_alarmed.clear();
        self.is_alarmed.extend(self.state.gauges.iter().map(|gauge| gauge.alarm.is_some()));
    }

    /// Returns which gauges no longer predict the others from row to row.
    pub fn list_exclusions(&self) -> Vec<bool> {
        self.state.gauges.iter().map(|gauge| gauge.alarm.is_some() && !gauge.is_twin).collect()
    }

    pub fn record_ratios(&mut self, comparison: &Comparison) {
        (0..self.ratios.len()).for_each(|index| self.record_ratio(index, comparison.ratio(index)));
    }

    pub fn record_ratio(&mut self, index: usize, new: f64) {
        let ratio = &mut self.ratios[index];
        *ratio = if ratio.is_nan() || new.abs() > ratio.abs() { new } else { *ratio };
    }

    /// Keeps those of `signals` that are local, and records a pattern change in `rows` if one is not.
    pub fn retain_local(&mut self, signals: &mut Vec<usize>, all: &Comparison, rows: Range<usize>) {
        let signal_count = signals.len();
        let threshold = if signal_count > 0 { all.compute_threshold() } else { 0.0 };
        signals.retain(|&index| all.apparent_ratio(index) >= threshold);
        if signals.len() < signal_count {
            self.state.windows.clear();
            // A stuck column changes every gauge's residual, and is already recorded as the reason.
            for index in (0..self.state.gauges.len()).filter(|_| self.stuck_condition.is_none()) {
                self.state.gauges[index].has_pattern_change = true;
                self.state.record_unassessed(index, rows.clone(), Reason::PatternChange);
            }
        }
    }
}
