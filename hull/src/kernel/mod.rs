//! Input validation, predicates and numeric primitives used by every other module.

pub(crate) mod bucket_sort;
pub(crate) mod double_double;
pub(crate) mod half_space;
pub(crate) mod input;
pub(crate) mod local_frame;
pub(crate) mod overlap;
pub(crate) mod points;
pub(crate) mod predicates;
pub(crate) mod simd;
pub(crate) mod symmetric_eigen;
pub(crate) mod vector;
