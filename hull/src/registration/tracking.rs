//! Nearest-point correspondence between clouds.

use std::ops::Range;

use crate::Result;
use crate::cloud::nearest_neighbour::NeighbourIndex;
use crate::kernel::input::{Coordinate, PointSource, cast_dimension, check_finite, check_points};
use crate::kernel::local_frame::Frame;
use crate::parallel::map_ranges;

/// For each of `queries`, the index of the nearest of `points`. Ties go to the lowest index.
///
/// # Errors
/// If `points` is empty or longer than 2^29, or a coordinate is not finite.
pub fn nearest<T: Coordinate, const D: usize>(queries: &[[T; D]], points: &[[T; D]]) -> Result<Vec<usize>> {
    check_points(points)?;
    check_finite(queries, "query")?;
    if queries.is_empty() {
        return Ok(Vec::new());
    }
    let (queries, points) = (queries.read_all(), points.read_all());
    Ok(if const { D == 2 } {
        find_nearest_2d(cast_dimension(&queries), cast_dimension(&points))
    } else if const { D == 3 } {
        find_nearest_3d(cast_dimension(&queries), cast_dimension(&points))
    } else {
        find_nearest(&queries, &points)
    })
}

#[inline(never)]
fn find_nearest_2d(queries: &[[f64; 2]], points: &[[f64; 2]]) -> Vec<usize> {
    find_nearest(queries, points)
}

#[inline(never)]
fn find_nearest_3d(queries: &[[f64; 3]], points: &[[f64; 3]]) -> Vec<usize> {
    find_nearest(queries, points)
}

fn find_nearest<const D: usize>(queries: &[[f64; D]], points: &[[f64; D]]) -> Vec<usize> {
    let frame = Frame::scaling(Frame::max_abs_coordinate(&[points, queries]));
    let neighbours = NeighbourIndex::new(&frame.to_local_points(points));
    let search = |range: Range<usize>| -> Vec<usize> {
        queries[range].iter().map(|&query| neighbours.find_first_nearest(frame.to_local(query))).collect()
    };
    map_ranges(queries.len(), 2048, &search).concat()
}

/// Follows each vertex of the first hull through a sequence, always stepping to the nearest vertex of the next.
///
/// `tracks[v][t]` is the index in `hulls[t]` reached from vertex `v` of `hulls[0]`. Ties go to the lowest index.
/// Tracks that meet stay together, and a later vertex may be on none.
///
/// ```
/// let before = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]];
/// let after = [[-1.0, -1.0], [5.0, 0.0], [4.0, 4.0], [0.0, 5.0]];
/// assert_eq!(hull::track_vertices(&[&before[..], &after[..]])?, [[0, 0], [1, 1], [2, 3]]);
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// If a hull has no vertices, or a coordinate is not finite.
pub fn track_vertices<T: Coordinate, const D: usize>(hulls: &[&[[T; D]]]) -> Result<Vec<Vec<usize>>> {
    let Some((first, later)) = hulls.split_first() else { return Ok(Vec::new()) };
    check_points(first)?;
    let mut tracks: Vec<Vec<usize>> = (0..first.len()).map(|vertex| vec![vertex]).collect();
    let mut positions = first.to_vec();
    for hull in later {
        let nearest_vertices = nearest(&positions, hull)?;
        for ((track, position), vertex) in tracks.iter_mut().zip(&mut positions).zip(nearest_vertices) {
            track.push(vertex);
            *position = hull[vertex];
        }
    }
    Ok(tracks)
}
