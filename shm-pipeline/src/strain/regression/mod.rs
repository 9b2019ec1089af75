//! One regression per gauge: its terms, its fit to the baseline, and its residuals in a block of rows.

pub(super) mod fit;
mod fit_charts;
pub(crate) mod model;
pub(super) mod summary;
