//! Rigid registration of point clouds, and correspondence between them.

pub(crate) mod icp;
pub(crate) mod initial_poses;
pub(crate) mod rigid_motion;
pub(crate) mod tracking;
