//! Bringing the observations of one growing shape into a common frame.

use std::array::from_fn;

use crate::error::check_parameter;
use crate::{ConvexShape, Icp, Registration, Result, RigidMotion};

impl Icp {
    /// As [`Self::fit`], for points that have `dimension` consecutive coordinates each. A 2-D motion is returned as
    /// a rotation about the third axis.
    ///
    /// # Errors
    /// If `dimension` is not 2 or 3 or does not divide a number of coordinates, and as [`Self::fit`].
    pub fn fit_coordinates(
        &self,
        moving: &[f64],
        fixed: &[f64],
        dimension: usize,
    ) -> Result<Registration<3>> {
        let is_valid = matches!(dimension, 2 | 3) && moving.len() % dimension + fixed.len() % dimension == 0;
        check_parameter(
            is_valid,
            "dimension",
            dimension as f64,
            "2 or 3, and a divisor of the coordinate counts",
        )?;
        if dimension == 3 {
            return self.fit(moving.as_chunks::<3>().0, fixed.as_chunks::<3>().0);
        }
        let Registration { motion, residual, pairs, iterations, converged } =
            self.fit(moving.as_chunks::<2>().0, fixed.as_chunks::<2>().0)?;
        let get_entry =
            |i: usize, j: usize| if i.max(j) < 2 { motion.rotation[i][j] } else { f64::from(i == j) };
        let motion = RigidMotion {
            rotation: from_fn(|i| from_fn(|j| get_entry(i, j))),
            translation: [motion.translation[0], motion.translation[1], 0.0],
        };
        Ok(Registration { motion, residual, pairs, iterations, converged })
    }
}

impl ConvexShape {
    /// Returns the shape after `motion`. A 2-D shape is projected back onto its plane.
    ///
    /// # Errors
    /// If a moved vertex is not finite.
    pub fn transform(&self, motion: &RigidMotion<3>) -> Result<Self> {
        Self::from_vectors(
            self.to_points().into_iter().map(|point| motion.apply(point).into()),
            self.dimension(),
        )
    }

    /// Returns whether this shape has retreated from `earlier` on one side and advanced on the opposite side, which
    /// growth alone cannot cause.
    ///
    /// The sides lie along and across the diameter, in the plane of the first two axes. Both moves must exceed
    /// `min_distance`, and `min_fraction` of the earlier width in that direction.
    pub fn is_shifted_from(&self, earlier: &Self, min_fraction: f64, min_distance: f64) -> bool {
        let [from, to] = self.farthest_pair();
        let (sin, cos) = (to[1] - from[1]).atan2(to[0] - from[0]).sin_cos();
        [[cos, sin, 0.0], [-sin, cos, 0.0]].into_iter().any(|axis| {
            let limit = (min_fraction * earlier.extent(axis)).max(min_distance);
            let [front, back] =
                [axis, axis.map(|x| -x)].map(|outward| self.support(outward) - earlier.support(outward));
            front.min(back) < -limit && front.max(back) > limit
        })
    }

    /// Returns the vertices, without those of a polygon that are collinear with their neighbours up to rounding.
    /// Such vertices come and go between observations, so they cannot be tracked.
    pub fn find_corners(&self) -> Vec<[f64; 3]> {
        let vertices = self.to_vectors();
        let count = vertices.len();
        let is_corner = |&k: &usize| {
            let (into, out) =
                (vertices[k] - vertices[(k + count - 1) % count], vertices[(k + 1) % count] - vertices[k]);
            self.dimension() == 3 || into.dot(&out) <= 0.0 || into.cross(&out).norm() > 1e-9 * into.dot(&out)
        };
        (0..count).filter(is_corner).map(|k| vertices[k].into()).collect()
    }
}
