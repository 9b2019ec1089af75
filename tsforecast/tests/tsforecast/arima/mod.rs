//! Tests of one part of the ARIMA models each.

mod box_cox;
mod noise_free;
mod regressors;
mod search;
mod subset;
