//! The alignment of every inspection with the last.

use std::borrow::Cow;

use hull::{Icp, RigidMotion, TrimmedHull};

use crate::growth::Outline;
use crate::growth::caution::{Caution, Reason};
use crate::growth::error::Result;
use crate::growth::history::History;
use crate::growth::parameters::{REGISTRATION_SAMPLE_SIZES, SHIFT_LIMITS};
use crate::parallel::try_each;

/// The points of one inspection, and their hull.
pub(super) struct Cloud<'a> {
    pub coordinates: Cow<'a, [f64]>,
    pub hull: TrimmedHull,
}

/// Sets `history.outlines` to the hulls of `clouds` in the frame of the last.
///
/// Each cloud is registered with the next, which resembles it most: always if `is_forced`, and otherwise if it is a
/// mask that has shifted.
pub(super) fn align(
    history: &mut History,
    clouds: &[Cloud],
    is_forced: bool,
    is_mask: bool,
) -> Result<Option<Caution>> {
    let last = &clouds[clouds.len() - 1];
    let dimension = last.hull.shape.dimension();
    let pixel_size =
        if is_mask && dimension == 2 { hull::spacing(last.coordinates.as_chunks::<2>().0)? } else { 0.0 };
    // For each pair: the motion between them, and whether it failed to align them.
    let fits =
        try_each(&Vec::from_iter(clouds.windows(2)), |pair| -> Result<Option<(RigidMotion<3>, bool)>> {
            let [earlier, later] = [&pair[0].hull.shape, &pair[1].hull.shape];
            let has_shifted = |earlier: &Outline| {
                is_mask && later.is_shifted_from(earlier, SHIFT_LIMITS[0], SHIFT_LIMITS[1] * pixel_size)
            };
            if !is_forced && !has_shifted(earlier) {
                return Ok(None);
            }
            let [moving, fixed] = [0, 1]
                .map(|i| pair[i].hull.sample_inliers(&pair[i].coordinates, REGISTRATION_SAMPLE_SIZES[i]));
            let fit = Icp::new().fit_coordinates(&moving, &fixed, dimension)?;
            let is_shifted = has_shifted(&earlier.transform(&fit.motion)?);
            // If no motion explains the difference and the hulls mostly overlap, it is jitter in the segmentation.
            let is_jitter = !is_forced && is_shifted && later.overlap(earlier) > 0.5;
            Ok((!is_jitter).then_some((fit.motion, is_shifted || is_forced && !fit.converged)))
        })?;
    history.outlines = clouds.iter().map(|cloud| cloud.hull.shape.clone()).collect();
    let mut total = RigidMotion::identity();
    for (outline, fit) in history.outlines.iter_mut().zip(&fits).rev().skip_while(|pair| pair.1.is_none()) {
        total = fit.map_or(total, |(motion, _)| motion.then(&total));
        *outline = outline.transform(&total)?;
    }
    let has_failed = fits.iter().flatten().any(|fit| fit.1);
    history.suspect_indices =
        (0..fits.len()).filter(|&i| fits[i].is_some_and(|fit| fit.1 == has_failed)).collect();
    let inspections = history.suspect_indices.len();
    if has_failed {
        history.inconsistency = (!is_forced).then_some(Reason::Unaligned).or(history.inconsistency);
        return Ok(Some(Caution::Unaligned { inspections }));
    }
    Ok((!is_forced && inspections > 0).then_some(Caution::Shifted { inspections }))
}
