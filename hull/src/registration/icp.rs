//! Rigid registration by trimmed iterative closest points (Chetverikov and others, 2002).

use std::fmt::{self, Display, Formatter};

use crate::cloud::bvh::Bvh;
use crate::cloud::nearest_neighbour::NeighbourIndex;
use crate::error::check_parameter;
use crate::kernel::bucket_sort::select_nth;
use crate::kernel::input::{Coordinate, PointSource, cast_dimension, check_points, sample_indices};
use crate::kernel::local_frame::Frame;
use crate::kernel::vector::squared_distance;
use crate::parallel::map_ranges;
use crate::registration::initial_poses::PrincipalAxes;
use crate::{Result, RigidMotion};

/// Initial poses are evaluated on about this many points, for [`TRIAL_ITERATIONS`] iterations.
const TRIAL_POINT_COUNT: usize = 200;
const TRIAL_ITERATIONS: usize = 20;
/// A pose replaces an earlier one only if its score is below this fraction of it, so that a symmetric cloud is not
/// rotated needlessly.
const MAX_SCORE_RATIO: f64 = 0.9;
/// Pairs within this multiple of the trimming distance count as inliers, since excluding them would reduce accuracy.
const INLIER_DISTANCE_FACTOR: f64 = 2.0;

/// Finds the rigid motion that aligns one 2-D or 3-D cloud with another.
///
/// The clouds need not match point for point, and either may have a part that the other lacks. Each point of the
/// smaller cloud is paired with the nearest of the larger, and only the closest pairs move the fit.
///
/// ```
/// use hull::{Icp, RigidMotion};
///
/// let path = |count| (0..count).map(|k| f64::from(k) / 20.0).map(|x| [x, (x * x).sin()]);
/// let earlier: Vec<[f64; 2]> = path(100).collect();
/// let motion = RigidMotion::from_angle(0.3, [2.0, -1.0]);
/// let later: Vec<[f64; 2]> = path(120).map(|p| motion.apply(p)).collect();
///
/// let found = Icp::new().fit(&later, &earlier)?;
/// assert!(found.converged && found.residual < 1e-9);
/// assert!((found.motion.angle() + 0.3).abs() < 1e-9);
/// # Ok::<(), hull::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Icp {
    keep: f64,
    max_iterations: usize,
    tolerance: f64,
    search: bool,
}

/// The outcome of [`Icp::fit`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Registration<const D: usize> {
    /// The motion from the moving cloud to the fixed one.
    pub motion: RigidMotion<D>,
    /// The root mean square distance over the pairs that were kept.
    pub residual: f64,
    /// The number of pairs that were kept.
    pub pairs: usize,
    /// The iterations made on the whole cloud.
    pub iterations: usize,
    /// Whether the motion converged within `max_iterations`. A converged fit can still be poor: see `residual`.
    pub converged: bool,
}

impl<const D: usize> Display for Registration<D> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let status = if self.converged { "converged" } else { "not converged" };
        writeln!(out, "Rigid registration: {status} at iteration {}", self.iterations)?;
        writeln!(out, "RMS residual: {:.4e} over {} pairs", self.residual, self.pairs)?;
        writeln!(out, "Rotation:     {:.6?}", self.motion.rotation)?;
        write!(out, "Translation:  {:.6?}", self.motion.translation)
    }
}

impl Default for Icp {
    fn default() -> Self {
        Self::new()
    }
}

impl Icp {
    /// The defaults: keep 80% of the pairs, search for a start, and stop at 10^-5 or after 100 iterations.
    pub fn new() -> Self {
        Self { keep: 0.8, max_iterations: 100, tolerance: 1e-5, search: true }
    }

    /// The fraction of the smaller cloud that is assumed to have a counterpart, above 0 and at most 1.
    ///
    /// The fit uses that fraction of the pairs, the closest, and any others up to twice as far apart.
    pub fn keep(self, keep: f64) -> Self {
        Self { keep, ..self }
    }

    /// The maximum number of iterations.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Stops once an iteration moves the points by less than this fraction of the cloud's radius.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Whether to try initial poses from the clouds' centroids, ends and principal axes, besides the identity.
    ///
    /// Turn it off when they are nearly aligned already and only that alignment should be refined.
    pub fn search(self, search: bool) -> Self {
        Self { search, ..self }
    }

    /// Finds the motion that takes `moving` onto `fixed`.
    ///
    /// # Errors
    /// If a cloud is empty or longer than 2^29, a coordinate is not finite, or an option is out of range.
    pub fn fit<T: Coordinate, const D: usize>(
        &self,
        moving: &[[T; D]],
        fixed: &[[T; D]],
    ) -> Result<Registration<D>> {
        const { assert!(D == 2 || D == 3, "registration takes points of 2 or 3 coordinates") };
        check_parameter(self.keep > 0.0 && self.keep <= 1.0, "keep", self.keep, "above 0 and at most 1")?;
        check_parameter(self.tolerance >= 0.0, "tolerance", self.tolerance, "at least 0")?;
        check_parameter(self.max_iterations > 0, "max_iterations", 0.0, "at least 1")?;
        check_points(moving)?;
        check_points(fixed)?;
        let (moving, fixed) = (moving.read_all(), fixed.read_all());
        let registration = if const { D == 2 } {
            castaway::cast!(
                self.register_2d(cast_dimension(&moving), cast_dimension(&fixed)),
                Registration<D>
            )
            .ok()
        } else {
            castaway::cast!(
                self.register_3d(cast_dimension(&moving), cast_dimension(&fixed)),
                Registration<D>
            )
            .ok()
        };
        Ok(registration.expect("D is 2 or 3"))
    }

    #[inline(never)]
    fn register_2d(&self, moving: &[[f64; 2]], fixed: &[[f64; 2]]) -> Registration<2> {
        self.register(moving, fixed)
    }

    #[inline(never)]
    fn register_3d(&self, moving: &[[f64; 3]], fixed: &[[f64; 3]]) -> Registration<3> {
        self.register(moving, fixed)
    }

    fn register<const D: usize>(&self, moving: &[[f64; D]], fixed: &[[f64; D]]) -> Registration<D> {
        let frame = Frame::enclosing(&[fixed, moving]);
        let mut clouds = [moving, fixed]
            .map(|cloud| frame.to_local_points(cloud))
            .map(|cloud| (PrincipalAxes::from_points(&cloud), cloud));
        let swapped = clouds[0].0.radius > clouds[1].0.radius;
        if swapped {
            clouds.swap(0, 1);
        }
        // In tree order, consecutive queries follow the same tree path, and a subsample covers the cloud evenly.
        clouds[0].1 = Bvh::build(&clouds[0].1).points;
        let [(source_axes, source), (target_axes, target)] = &clouds;
        let matcher = Matcher {
            neighbours: NeighbourIndex::new(target),
            target,
            step_tolerance: self.tolerance * source_axes.radius,
        };

        let poses = if self.search { source_axes.propose_poses(target_axes) } else { Vec::new() };
        let mut motion = self.select_initial_pose(&matcher, &subsample(source, TRIAL_POINT_COUNT), &poses);
        let mut count = 8 * TRIAL_POINT_COUNT;
        while 2 * count < source.len() {
            motion =
                matcher.iterate(&subsample(source, count), motion, self.keep, self.max_iterations).motion;
            count *= 8;
        }
        let result = matcher.iterate(source, motion, self.keep, self.max_iterations);

        let local = if swapped { result.motion.inverse() } else { result.motion };
        let motion = RigidMotion::from_rotation_and_match(
            local.rotation,
            frame.to_global([0.0; D]),
            frame.to_global(local.translation),
        );
        Registration { motion, residual: frame.to_global_length(result.residual), ..result }
    }

    fn select_initial_pose<const D: usize>(
        &self,
        matcher: &Matcher<D>,
        sample: &[[f64; D]],
        poses: &[RigidMotion<D>],
    ) -> RigidMotion<D> {
        // Trimming would discard the non-overlapping part that determines the translation, so a trial first keeps
        // nearly all pairs.
        let trial_keep = 1.0 - (1.0 - self.keep) / 10.0;
        let identity_trials = [trial_keep, self.keep].map(|keep| (RigidMotion::identity(), keep));
        let mut best = (f64::INFINITY, RigidMotion::identity());
        for (pose, keep) in identity_trials.into_iter().chain(poses.iter().map(|&pose| (pose, trial_keep))) {
            let coarse_motion = matcher.iterate(sample, pose, keep, TRIAL_ITERATIONS).motion;
            let motion = matcher.iterate(sample, coarse_motion, self.keep, TRIAL_ITERATIONS).motion;
            // The sum of the square roots of distances rewards close pairs, and outliers raise it without dominating
            // it.
            let distances =
                sample.iter().map(|&p| matcher.neighbours.find_any_nearest(motion.apply(p)).1.sqrt());
            let score = distances.map(|d| (d + matcher.step_tolerance).sqrt()).sum::<f64>();
            if score < MAX_SCORE_RATIO * best.0 {
                best = (score, motion);
            }
            if MAX_SCORE_RATIO * best.0 <= sample.len() as f64 * matcher.step_tolerance.sqrt() {
                break;
            }
        }
        best.1
    }
}

fn subsample<const D: usize>(points: &[[f64; D]], count: usize) -> Vec<[f64; D]> {
    sample_indices(points.len(), count).map(|i| points[i]).collect()
}

struct Matcher<'a, const D: usize> {
    target: &'a [[f64; D]],
    neighbours: NeighbourIndex<D>,
    /// The iteration has converged when a step's root mean square displacement is at most this.
    step_tolerance: f64,
}

/// The closest pairs under one motion.
struct Matches<const D: usize> {
    motion: RigidMotion<D>,
    pairs: Vec<[[f64; D]; 2]>,
    /// The squared distance of every pair, kept or not. `limit` is the maximum for a kept pair.
    squared_distances: Vec<f64>,
    limit: f64,
}

impl<const D: usize> Matches<D> {
    /// Returns the objective: the sum of the squared distances, each capped at `limit`.
    fn cost(&self, limit: f64) -> f64 {
        self.squared_distances.iter().map(|squared| squared.min(limit)).sum()
    }
}

impl<const D: usize> Matcher<'_, D> {
    #[inline(never)]
    fn match_points(&self, source: &[[f64; D]], motion: RigidMotion<D>, keep: f64) -> Matches<D> {
        let pair = |&point: &[f64; D]| {
            let moved = motion.apply(point);
            [moved, self.target[self.neighbours.find_any_nearest(moved).0]]
        };
        let mut pairs =
            map_ranges(source.len(), 1024, &|range| source[range].iter().map(pair).collect::<Vec<_>>())
                .concat();
        let mut squared_distances: Vec<f64> = pairs.iter().map(|&[p, q]| squared_distance(p, q)).collect();
        let kept_count = ((keep * pairs.len() as f64).ceil() as usize).max(D + 1).min(pairs.len());
        let limit = INLIER_DISTANCE_FACTOR
            * INLIER_DISTANCE_FACTOR
            * select_nth(&mut squared_distances, kept_count - 1);
        pairs.retain(|&[p, q]| squared_distance(p, q) <= limit);
        Matches { motion, pairs, squared_distances, limit }
    }

    #[inline(never)]
    fn iterate(
        &self,
        source: &[[f64; D]],
        start: RigidMotion<D>,
        keep: f64,
        limit: usize,
    ) -> Registration<D> {
        let mut current = self.match_points(source, start, keep);
        let (mut iterations, mut converged, mut doubling_count) = (0, false, 0);
        while !converged && iterations < limit {
            iterations += 1;
            let step = RigidMotion::fit_pairs(&current.pairs);
            let moved: f64 = current.pairs.iter().map(|&[p, _]| squared_distance(step.apply(p), p)).sum();
            converged =
                (moved / current.pairs.len() as f64).sqrt() <= self.step_tolerance.max(16.0 * f64::EPSILON);
            // Steps converge slowly along a curve or a surface, so their length doubles for as long as the cost falls
            // enough.
            let extrapolated = (0..if converged { 0 } else { doubling_count })
                .fold(step, |extrapolated, _| extrapolated.then(&extrapolated));
            let candidate = self.match_points(source, current.motion.then(&extrapolated), keep);
            if doubling_count == 0
                || converged
                || current.cost(current.limit) - candidate.cost(current.limit) >= moved
            {
                (current, doubling_count) = (candidate, (doubling_count + 1).min(5));
            } else {
                (current, doubling_count) = (self.match_points(source, current.motion.then(&step), keep), 0);
            }
        }
        let pairs = current.pairs.len();
        let residual =
            (current.pairs.iter().map(|&[p, q]| squared_distance(p, q)).sum::<f64>() / pairs as f64).sqrt();
        Registration { motion: current.motion, residual, pairs, iterations, converged }
    }
}
