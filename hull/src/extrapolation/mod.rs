//! Extrapolation of a growing convex shape through its support function.
//!
//! The support function gives every shape of a sequence the same coordinates, so no vertices are matched.

mod alignment;
mod direction_set;
pub(crate) mod model;
mod pattern;
pub(crate) mod sequence;
