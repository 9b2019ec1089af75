//! Simple and convex polygons: measures, queries and intersection.

pub(crate) mod calipers;
pub(crate) mod containment;
pub(crate) mod convex;
pub(crate) mod half_planes;
pub(crate) mod intersection;
pub(crate) mod ring;
pub(crate) mod simple;
pub(crate) mod with_holes;
