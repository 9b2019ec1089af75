//! The second stage: the posterior of one size, such as the length, over time.
//!
//! Each hypothesis is a law `da/dτ = μ g(a)` on a clock τ that carries the load. In the coordinate
//! `z = ∫ da / g(a)` that law is a straight line, so a local linear trend gives its marginal likelihood and its
//! forecast in closed form. The posterior is the mixture over the hypotheses and a grid of noise ratios.
//!
//! Sizes are in units of the largest reading throughout this module.

mod clock;
mod episodes;
mod fit;
mod fleet;
mod members;
mod posterior;
mod prior;
mod quantile;
mod rate_curve;

pub(super) use clock::Load;
pub(super) use fit::fit_posterior;
pub(super) use fleet::apply_fleet;
pub(super) use posterior::Posterior;
pub(super) use prior::Context;
