//! Numerical building blocks, which import nothing else from this crate.

pub(crate) mod elementary;
pub(crate) mod finite_difference;
pub(crate) mod lag_polynomial;
pub(crate) mod lagged_products;
pub(crate) mod least_squares;
pub(crate) mod linear_algebra;
pub(crate) mod matrix;
pub(crate) mod scale;
pub(crate) mod simd;
pub(crate) mod sort;
pub(crate) mod termination;
pub(crate) mod trust_region;
