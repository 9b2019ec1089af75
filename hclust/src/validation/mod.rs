//! Measures of the quality of a tree or a flat clustering.

mod cophenetic;
mod inconsistency;
pub(crate) mod rand_index;
pub(crate) mod result;
pub(crate) mod silhouette;
mod silhouette_1d;
