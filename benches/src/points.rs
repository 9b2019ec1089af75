//! Simulated points to cluster.

use std::fmt;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

/// How the points are spread.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Evenly over the unit cube.
    Uniform,
    /// In 20 normal clouds of unequal size and spread.
    Clustered,
    /// On a grid of whole numbers, so that most distances tie.
    Tied,
}

impl Layout {
    /// Every layout.
    pub const ALL: [Self; 3] = [Self::Uniform, Self::Clustered, Self::Tied];

    /// Row-major points from a fixed seed. Tied coordinates take ten values.
    pub fn points(self, count: usize, dim: usize) -> Vec<f64> {
        self.points_with_levels(count, dim, 10)
    }

    /// As [`Layout::points`], where tied coordinates take `levels` values.
    pub fn points_with_levels(self, count: usize, dim: usize, levels: u32) -> Vec<f64> {
        const CLOUDS: usize = 20;
        let mut rng = Pcg64Mcg::seed_from_u64(7);
        let centres: Vec<f64> = (0..CLOUDS * dim).map(|_| rng.random()).collect();
        let mut points = Vec::with_capacity(count * dim);
        for _ in 0..count {
            let cloud = (rng.random::<f64>().powi(2) * CLOUDS as f64) as usize;
            let spread = 0.005 * (1 + cloud % 5) as f64;
            points.extend(centres[cloud * dim..][..dim].iter().map(|centre| match self {
                Self::Uniform => rng.random(),
                Self::Clustered => centre + spread * rng.sample::<f64, _>(StandardNormal),
                Self::Tied => rng.random_range(0..levels).into(),
            }));
        }
        points
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Uniform => "uniform",
            Self::Clustered => "clustered",
            Self::Tied => "tied",
        })
    }
}
