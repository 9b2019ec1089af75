//! The algorithm behind [`convex_hull`](crate::convex_hull): prefilter with the hull of a sample, then run Quickhull
//! on the remaining candidates.

pub(crate) mod monotone_chain;
mod prefilter_table;
mod quickhull;

use self::monotone_chain::Chain;
use crate::Result;
use crate::kernel::input::{PointSource, check_point_count, locate_non_finite};
use crate::prefilter::{Candidates, sample_points};

/// Below this point count the prefilter costs more than it saves.
const MIN_PREFILTER_POINTS: usize = 2048;

/// Returns the hull as a counter-clockwise ring from its lexicographically first vertex.
pub(crate) fn compute_hull(source: &dyn PointSource<2>) -> Result<Chain> {
    check_point_count(source.point_count())?;
    let mut ring = compute_prefiltered(source).ok_or_else(|| locate_non_finite(source))?;
    if ring.vertices.capacity() > 4 * ring.vertices.len() + 256 {
        ring.vertices.shrink_to_fit();
        ring.indices.shrink_to_fit();
    }
    Ok(ring)
}

/// Returns the hull, or `None` if a coordinate is not finite.
fn compute_prefiltered(source: &dyn PointSource<2>) -> Option<Chain> {
    let point_count = source.point_count();
    if point_count < MIN_PREFILTER_POINTS {
        return quickhull::compute_ring(&source.read_all());
    }
    let sample = sample_points(source);
    let sample_hull = compute_prefiltered(&sample.as_slice())?.vertices;
    if 2 * sample_hull.len() > sample.len() {
        return quickhull::compute_ring_by_sorting(&source.read_all());
    }
    let Some(prefilter) = prefilter_table::build_prefilter(&sample_hull, point_count) else {
        return quickhull::compute_ring(&source.read_all());
    };
    let candidates = Candidates::concat(prefilter.filter_chunks(source));
    let mut ring = quickhull::compute_ring(&candidates.points)?;
    candidates.map_to_input(&mut ring.indices);
    Some(ring)
}
