//! SIMD-aligned storage, and the data structures that the algorithms share.

pub(crate) mod matrix_allocation;
pub(crate) mod neighbour;
pub(crate) mod simd;
pub(crate) mod sort;
pub(crate) mod square_keys;
pub(crate) mod tournament_tree;
