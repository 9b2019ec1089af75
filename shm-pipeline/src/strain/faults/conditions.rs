//! Finds a stuck load or temperature column.
//!
//! A load may be held and a thermometer may be coarse, so a constant column is stuck only if the gauges contradict it.

use crate::strain::input::Block;
use crate::strain::parameters::{BLOCK_ROWS, STUCK_CONDITION_FACTOR};
use crate::strain::regression::model::Model;
use crate::strain::regression::summary::Summary;

/// Returns whether the condition at `index` is constant in `block`, though it changed in each of the baseline's last blocks.
pub(in crate::strain) fn is_frozen(model: &Model, block: &Block, index: usize) -> bool {
    let mut values = block.conditions[index].0.iter().filter(|value| !value.is_nan());
    model.block_rows > 1
        && values.next().is_some_and(|first| values.all(|value| value == first))
        && model.anchors.array_windows().all(|[a, b]| a.terms[index] != b.terms[index])
}

/// Returns whether most of the gauges that respond to the condition at `index` have new scatter in `summary`.
pub(in crate::strain) fn is_contradicted(model: &Model, summary: &Summary, index: usize) -> bool {
    let responding = model.gauges.iter().zip(&summary.gauges).filter(|(gauge, block)| {
        block.line.count >= *BLOCK_ROWS.start() && gauge.coefficients[index].abs() > block.noise
    });
    let scattered = responding
        .clone()
        .filter(|(_, block)| block.line.residual_variance() > (STUCK_CONDITION_FACTOR * block.noise).powi(2));
    2 * scattered.count() > responding.count()
}
