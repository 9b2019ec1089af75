//! Seasonal ARIMA models.

pub(crate) mod auto;
pub(crate) mod estimation;
pub(crate) mod fit;
pub(crate) mod likelihood;
pub(crate) mod model;
pub(crate) mod options;
