//! Stochastic matrices, their Markov chains and the distances between them.

pub(crate) mod chain;
pub(crate) mod distance;
pub(crate) mod matrix;
pub(crate) mod matrix_row;
pub(crate) mod stationary;
