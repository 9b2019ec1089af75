//! Descriptive statistics and probability distributions.

pub(crate) mod autocorrelation;
pub(crate) mod cross_moments;
pub(crate) mod distribution;
pub(crate) mod families;
pub(crate) mod moments;
pub(crate) mod normality;
pub(crate) mod quantile;
pub(crate) mod threshold;
