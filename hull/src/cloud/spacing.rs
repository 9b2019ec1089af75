//! The median nearest-neighbour distance of a point cloud.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::kernel::bucket_sort::select_nth;
use crate::kernel::input::{PointSource, cast_dimension, check_points, sample_indices};
use crate::kernel::local_frame::Frame;
use crate::kernel::simd::{dispatch_up_to_avx2, load_points};
use crate::kernel::vector::bounds;
use crate::{Points, Result};

const PROBE_COUNT: usize = 64;
/// The number of consecutive points that share a bounding box, and are skipped together if it is too far from the
/// probes.
const RUN_LEN: usize = 64;

/// The typical distance from a point to its nearest neighbour, ignoring duplicates; 0 if all points are equal.
///
/// It is the median over all points of a cloud of fewer than 128, and over about 64 spread through the list of a
/// larger one. That gives the pitch of a pixel mask exactly, and the median of a random cloud to about 10%.
///
/// # Errors
/// If there are no points or more than 2^29, or a coordinate is not finite.
pub fn spacing<K, const D: usize>(points: &(impl Points<K, D> + ?Sized)) -> Result<f64> {
    let points = &*points.to_arrays()?;
    check_points(points)?;
    let distances = if const { D == 2 } {
        nearest_distance_2d(&cast_dimension::<_, D, 2>(points))
    } else if const { D == 3 } {
        nearest_distance_3d(&cast_dimension::<_, D, 3>(points))
    } else {
        estimate_neighbour_distances(&points)
    };
    Ok(distances.map_or(0.0, |[nearest]| nearest))
}

#[inline(never)]
fn nearest_distance_2d(source: &dyn PointSource<2>) -> Option<[f64; 1]> {
    estimate_neighbour_distances(source)
}

#[inline(never)]
fn nearest_distance_3d(source: &dyn PointSource<3>) -> Option<[f64; 1]> {
    estimate_neighbour_distances(source)
}

/// Returns the median distance from a probe to its k-th nearest point, for k = 1 to `K`, ignoring duplicates of the
/// probe. Returns `None` if there are too few points.
pub(crate) fn estimate_neighbour_distances<const D: usize, const K: usize>(
    source: &dyn PointSource<D>,
) -> Option<[f64; K]> {
    let point_count = source.point_count();
    let probes = source.read_sample(PROBE_COUNT);
    let frame = Frame::scaling(Frame::max_abs_coordinate(&[&probes]));
    let probes = frame.to_local_points(&probes);
    let mut buffer = Vec::new();
    let mut runs = Vec::from_fn(point_count.div_ceil(RUN_LEN), |run| {
        let range = run * RUN_LEN..point_count.min((run + 1) * RUN_LEN);
        (range.clone(), bounds(source.read_block(range, &mut buffer)).map(|corner| frame.to_local(corner)))
    });
    // The runs that contain probes go first: in a spatially ordered cloud they give the final distances at once.
    for (front, probe) in sample_indices(point_count, PROBE_COUNT).enumerate() {
        runs.swap(front.min(probe / RUN_LEN), probe / RUN_LEN);
    }
    let ranks = dispatch_up_to_avx2!(simd => find_smallest_distances::<_, D, K>(simd, &probes, source, &runs, &frame));
    let medians = ranks.map(|mut rank| select_nth(&mut rank[..probes.len()], (probes.len() - 1) / 2));
    medians[K - 1].is_finite().then(|| medians.map(|median| frame.to_global_length(median.sqrt())))
}

/// Returns, for k = 1 to `K`, each probe's k-th smallest positive squared distance to a point, padded to whole
/// vectors.
#[inline(always)]
fn find_smallest_distances<S: Simd, const D: usize, const K: usize>(
    simd: S,
    probes: &[[f64; D]],
    source: &dyn PointSource<D>,
    runs: &[(Range<usize>, [[f64; D]; 2])],
    frame: &Frame<D>,
) -> [Vec<f64>; K] {
    const VECTOR_COUNT: usize = 4;
    let mut buffer = Vec::new();
    let mut distances = std::array::from_fn(|_| Vec::with_capacity(2 * PROBE_COUNT));
    for start in (0..probes.len()).step_by(VECTOR_COUNT * S::f64s::LEN) {
        let mut blocks = [[S::f64s::splat(simd, 0.0); D]; VECTOR_COUNT];
        for (k, block) in blocks.iter_mut().enumerate() {
            *block = load_points(simd, probes, start + k * S::f64s::LEN);
        }
        let infinity = S::f64s::splat(simd, f64::INFINITY);
        let mut smallest = [[infinity; K]; VECTOR_COUNT];
        for (run, [low, high]) in runs {
            let mut is_near = false;
            for (block, smallest) in blocks.iter().zip(&smallest) {
                let mut squared = S::f64s::splat(simd, 0.0);
                for k in 0..D {
                    let box_offset = block[k] - block[k].max(low[k]).min(high[k]);
                    squared += box_offset * box_offset;
                }
                is_near |= squared.simd_lt(smallest[K - 1]).any_true();
            }
            for &point in if is_near { source.read_block(run.clone(), &mut buffer) } else { &[] } {
                let point = frame.to_local(point);
                for (block, smallest) in blocks.iter().zip(&mut smallest) {
                    let mut squared = (block[0] - point[0]) * (block[0] - point[0]);
                    for k in 1..D {
                        squared += (block[k] - point[k]) * (block[k] - point[k]);
                    }
                    let mut carried = squared.simd_gt(0.0).select(squared, infinity);
                    for rank in smallest {
                        (*rank, carried) = (carried.min(*rank), carried.max(*rank));
                    }
                }
            }
        }
        for smallest in smallest {
            distances
                .iter_mut()
                .zip(smallest)
                .for_each(|(distances, rank)| distances.extend_from_slice(rank.as_slice()));
        }
    }

    distances
}
