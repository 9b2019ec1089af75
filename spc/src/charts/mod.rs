//! Control charts, and the Phase I analysis of their baselines.

pub(crate) mod attributes;
pub(crate) mod builder;
pub(crate) mod cusum;
pub(crate) mod drift;
pub(crate) mod ewma;
pub(crate) mod hotelling;
pub(crate) mod individuals;
pub(crate) mod mewma;
pub(crate) mod phase_one;
pub(crate) mod rare_events;
pub(crate) mod slope;
pub(crate) mod subgroups;
pub(crate) mod windows;
pub(crate) mod xbar;
