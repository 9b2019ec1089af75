//! Initial poses for registration, from the principal axes of two clouds.

use std::array::from_fn;

use crate::RigidMotion;
use crate::kernel::bucket_sort::argsort;
use crate::kernel::symmetric_eigen::compute_eigenvectors;
use crate::kernel::vector::{add, dot, mean, multiply, scale, squared_distance, sub};
use crate::registration::rigid_motion::{determinant, sum_outer_products};

/// A cloud's centroid, size and principal axes.
pub(crate) struct PrincipalAxes<const D: usize> {
    pub centre: [f64; D],
    /// The root mean square distance from the centre.
    pub radius: f64,
    /// A right-handed basis, in order of decreasing variance.
    axes: [[f64; D]; D],
    /// The extreme projections of the cloud onto its first axis.
    ends: [[f64; D]; 2],
}

impl<const D: usize> PrincipalAxes<D> {
    pub fn from_points(points: &[[f64; D]]) -> Self {
        let centre = mean(points.iter().copied());
        let variance = points.iter().map(|&p| squared_distance(p, centre)).sum::<f64>() / points.len() as f64;
        let scatter = sum_outer_products(points.iter().map(|&p| [sub(p, centre); 2]));
        let eigenvectors = compute_eigenvectors(scatter, D);
        let mut axes: [[f64; D]; D] = from_fn(|axis| from_fn(|k| eigenvectors[axis][k]));
        axes[D - 1] = scale(axes[D - 1], determinant(axes).signum());
        let projections = points.iter().map(|&p| dot(sub(p, centre), axes[0]));
        let ends = [projections.clone().fold(0.0, f64::min), projections.fold(0.0, f64::max)];
        Self { centre, radius: variance.sqrt(), axes, ends: ends.map(|t| add(centre, scale(axes[0], t))) }
    }

    /// Returns the motions that align this cloud with `other` at the centroid or at either end, by increasing
    /// rotation angle.
    pub fn propose_poses(&self, other: &Self) -> Vec<RigidMotion<D>> {
        let flips = (0..1u32 << D).filter(|flips| flips.count_ones() % 2 == 0);
        let aligned = flips.map(|flips| {
            let sign = |axis: usize| if flips >> axis & 1 == 1 { -1.0 } else { 1.0 };
            from_fn(|i| {
                from_fn(|j| (0..D).map(|axis| sign(axis) * other.axes[axis][i] * self.axes[axis][j]).sum())
            })
        });
        let rotations: Vec<[[f64; D]; D]> = aligned.chain([RigidMotion::identity().rotation]).collect();
        let trace = |rotation: &[[f64; D]; D]| (0..D).map(|k| rotation[k][k]).sum::<f64>();
        let negated_traces: Vec<f64> = rotations.iter().map(|rotation| -trace(rotation)).collect();
        let make_poses = |rotation: [[f64; D]; D]| {
            let reversed = usize::from(dot(multiply(&rotation, self.axes[0]), other.axes[0]) < 0.0);
            let ends = [0, 1].map(|end| (self.ends[end], other.ends[end ^ reversed]));
            [(self.centre, other.centre), ends[0], ends[1]]
                .map(|(from, to)| RigidMotion::from_rotation_and_match(rotation, from, to))
        };
        argsort(&negated_traces).iter().flat_map(|&index| make_poses(rotations[index])).collect()
    }
}
