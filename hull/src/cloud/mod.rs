//! Spatial indices and queries on point clouds.

pub(crate) mod bvh;
pub(crate) mod connected_components;
pub(crate) mod nearest_neighbour;
pub(crate) mod spacing;
pub(crate) mod triangulation;
