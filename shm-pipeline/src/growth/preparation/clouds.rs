//! The hull, stray points and centre line of each inspection's cloud.

use std::borrow::Cow;

use hull::{CentreLine, TrimmedHull};
use nalgebra::Vector3;

use super::registration::{self, Cloud};
use crate::growth::Outline;
use crate::growth::caution::{Caution, Reason};
use crate::growth::error::{Error, Result};
use crate::growth::history::{History, Specks};
use crate::growth::input::Defect;
use crate::growth::options::Forecaster;
use crate::growth::parameters::{MIN_HULL_EXCESS, PATH_LIMITS, REGISTRATION_SAMPLE_SIZES};
use crate::parallel::try_each;

/// Fills in `history` from the clouds of `defect`. Each of `visits` lists the inspections at one time.
pub(super) fn add_outlines(
    history: &mut History,
    defect: &Defect,
    visits: &[&[usize]],
    options: &Forecaster,
) -> Result<Vec<Caution>> {
    let make_clouds = |keep_specks: bool| {
        try_each(visits, |visit| {
            let (first, dimension) = defect.observations.get_coordinates(visit[0]);
            let mut coordinates = Cow::Borrowed(first);
            for &index in &visit[1..] {
                coordinates.to_mut().extend(defect.observations.get_coordinates(index).0);
            }
            let make_hull = if keep_specks { TrimmedHull::untrimmed } else { TrimmedHull::new };
            let hull = make_hull(&coordinates, dimension)?;
            // Beyond this range, volumes overflow or underflow.
            let length = hull.shape.length();
            Error::require(
                (1e-60..=1e60).contains(&length),
                "a shape's length",
                length,
                "from 1e-60 to 1e60",
            )?;
            Ok::<_, Error>(Cloud { coordinates, hull })
        })
    };
    let mut clouds = make_clouds(options.keep_specks)?;
    let mut is_trimmed = !options.keep_specks;
    if has_advancing_specks(&clouds) {
        (clouds, is_trimmed) = (make_clouds(true)?, false);
    }
    let Some(last) = clouds.last() else { return Ok(Vec::new()) };
    for (index, (cloud, visit)) in clouds.iter().zip(visits).enumerate() {
        let TrimmedHull { shape, outliers, untrimmed_length, .. } = &cloud.hull;
        history.lengths.values.push(shape.length());
        let specks =
            Specks { time: history.times()[index], points: outliers.clone(), length_with: *untrimmed_length };
        history.specks.extend((!outliers.is_empty()).then_some(specks));
        let touches = |[min, max]: &[[f64; 2]; 2]| {
            shape
                .vertices()
                .iter()
                .any(|vertex| (0..2).any(|axis| vertex[axis] <= min[axis] || vertex[axis] >= max[axis]))
        };
        if visit.iter().filter_map(|&row| defect.image_bounds.get(row)).any(touches) {
            history.censored_indices.push(index);
        }
    }
    let parts = if is_trimmed {
        last.hull.part_count
    } else {
        TrimmedHull::new(&last.coordinates, last.hull.shape.dimension())?.part_count
    };
    history.inconsistency = (parts > 1).then_some(Reason::SeveralParts);
    let alignment = registration::align(history, &clouds, options.register, !defect.image_bounds.is_empty())?;
    history.path = find_path(last, &history.outlines);

    let points = history.specks.iter().map(|specks| specks.points.len()).sum();
    let censored_count = history.censored_indices.len();
    let cautions = [
        (points > 0).then_some(Caution::Specks { points, inspections: history.specks.len() }),
        (parts > 1).then_some(Caution::SeveralParts { parts }),
        (censored_count > 0).then_some(Caution::TouchesBorder { inspections: censored_count }),
        alignment,
    ];
    Ok(cautions.into_iter().flatten().collect())
}

/// Returns whether the stray points move outwards in nine of ten recent intervals.
///
/// Dirt is stationary and noise has no direction, so they are then a tip that was drawn as a lone point.
fn has_advancing_specks(clouds: &[Cloud]) -> bool {
    let [_, _, _, .., last] = clouds else { return false };
    let [from, to] = last.hull.shape.farthest_pair().map(Vector3::from);
    let offsets = last.hull.outliers.iter().map(|&point| Vector3::from(point) - (from + to) / 2.0);
    let Some(outward) = offsets.max_by(|a, b| a.norm().total_cmp(&b.norm())) else { return false };
    let compute_support = |cloud: &Cloud| {
        cloud.hull.outliers.iter().map(|&point| outward.dot(&Vector3::from(point))).reduce(f64::max)
    };
    let supports: Vec<Option<f64>> = clouds.iter().rev().take(11).map(compute_support).collect();
    let count =
        supports.array_windows().filter(|[later, earlier]| earlier.is_some() && later > earlier).count();
    10 * count >= 9 * (supports.len() - 1)
}

/// Returns the centre line of `cloud`, if it is a thin crack that grows at its tips and fills little of its hull.
fn find_path(cloud: &Cloud, outlines: &[Outline]) -> Option<CentreLine> {
    let outline = Some(&cloud.hull.shape).filter(|outline| outline.dimension() == 2)?;
    let line = CentreLine::new(
        cloud.hull.sample_inliers(&cloud.coordinates, REGISTRATION_SAMPLE_SIZES[0]).as_chunks().0,
    )
    .ok()?;
    let [max_half_width, max_gap] = PATH_LIMITS.map(|fraction| fraction * outline.length());
    // A crack front or a drawn outline is a thin curve too, but it moves sideways.
    let is_on_line = |vertex: &&[f64]| line.project([vertex[0], vertex[1]])[1] <= max_half_width;
    let is_crack = line.half_width() <= max_half_width
        && line.max_gap() <= max_gap
        && outlines[0].length() < outline.length()
        && outlines[0].vertices().iter().all(is_on_line);
    let width = (2.0 * line.half_width()).max(0.1 * max_half_width);
    (is_crack && outline.area() > MIN_HULL_EXCESS * width * line.length()).then_some(line)
}
