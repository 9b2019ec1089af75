//! Tests of the models of several series.

mod cointegration;
mod var;
