//! Least squares, principal components, factor analysis and whitening.

pub(crate) mod blocked;
pub(crate) mod factor_analysis;
pub(crate) mod factor_scores;
pub(crate) mod fault_isolation;
pub(crate) mod lag;
pub(crate) mod linear;
pub(crate) mod logistic;
pub(crate) mod pca;
pub(crate) mod polynomial;
pub(crate) mod predictors;
pub(crate) mod ramp;
pub(crate) mod whitening;
