//! Operations on convex shapes in 2-D and 3-D alike.

pub(crate) mod centre_line;
pub(crate) mod convex_shape;
pub(crate) mod outliers;
pub(crate) mod support;
