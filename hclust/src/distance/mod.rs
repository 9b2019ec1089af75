//! Distances between points, and between cluster summaries.

pub(crate) mod bit_rows;
pub(crate) mod cluster_summary;
pub(crate) mod one_to_many;
pub(crate) mod pairwise;
pub(crate) mod source;
