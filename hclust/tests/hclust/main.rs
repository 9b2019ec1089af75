//! Integration tests: a naive oracle under proptest, SciPy's reference values, and edge cases.

mod cases;
mod containers;
mod errors;
mod large;
mod oracle;
mod properties;
mod reference;
mod variant_properties;
mod variants;
