//! The Box-Cox transformation, and ARIMA models of a transformed series.

pub(crate) mod arima;
pub(crate) mod forecast;
mod guerrero;
mod mean;
pub(crate) mod transform;
