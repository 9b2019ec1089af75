//! The crate's tests, as one binary.

mod concave;
mod containers;
mod containment;
mod convex_2d;
mod convex_3d;
mod derived_reference;
mod edge_cases;
mod enclosing;
mod exact;
mod facets;
mod generators;
mod invalid_input;
mod point_clouds;
mod reference;
mod sequences;
#[cfg(feature = "serde")]
mod serialisation;
