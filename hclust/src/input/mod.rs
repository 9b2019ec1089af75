//! Validation and scaling of coordinates and distance matrices.

pub(crate) mod condensed;
pub(crate) mod observations;
pub(crate) mod points;
pub(crate) mod scale;
pub(crate) mod square;
