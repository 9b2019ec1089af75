//! Downsampling in pixel space that preserves every extreme.

use std::collections::HashSet;

pub(super) type Pixel = (i32, i32);

/// Min-max decimation: returns the line's segments, with two points per visit to a column of `column_width` pixels.
///
/// `None` is a gap. It breaks the line unless the line continues in the same or the next column.
pub(super) fn downsample_line(
    points: impl Iterator<Item = Option<Pixel>>,
    column_width: i32,
) -> Vec<Vec<Pixel>> {
    let mut segments = vec![Vec::new()];
    let mut column_extremes: Option<[Pixel; 2]> = None;
    let mut after_gap = false;
    for point in points {
        let Some(point) = point else {
            after_gap = true;
            continue;
        };
        match &mut column_extremes {
            // The two extremes are kept in input order.
            Some([first, second]) if first.0 / column_width == point.0 / column_width => {
                let (top, bottom) = (first.1.min(second.1), first.1.max(second.1));
                if point.1 < top || point.1 > bottom {
                    let other_extreme = if point.1 < top { bottom } else { top };
                    (*first, *second) = (if first.1 == other_extreme { *first } else { *second }, point);
                }
            }
            _ => {
                let finished_extremes = column_extremes.replace([point; 2]);
                segments
                    .last_mut()
                    .into_iter()
                    .for_each(|segment| segment.extend(finished_extremes.into_iter().flatten()));
                if after_gap
                    && finished_extremes
                        .is_some_and(|[last, _]| (last.0 / column_width - point.0 / column_width).abs() > 1)
                {
                    segments.push(Vec::new());
                }
            }
        }
        after_gap = false;
    }
    segments.last_mut().into_iter().for_each(|segment| segment.extend(column_extremes.into_iter().flatten()));
    segments.iter_mut().for_each(Vec::dedup);
    segments.retain(|segment| !segment.is_empty());
    segments
}

/// Returns at most `max_count` points: one per cell of the finest grid that allows it, and the four outermost.
pub(super) fn downsample_points(points: impl Iterator<Item = Pixel>, max_count: usize) -> Vec<Pixel> {
    let mut seen = HashSet::new();
    let mut kept: Vec<Pixel> = points.filter(|&point| seen.insert(point)).collect();
    let directions: [fn(&Pixel) -> i32; 4] = [|p| p.0, |p| -p.0, |p| p.1, |p| -p.1];
    let outermost = directions.map(|direction| kept.iter().copied().max_by_key(direction));
    let mut cell_size = 2;
    while kept.len() > max_count {
        seen.clear();
        kept.retain(|&point| {
            seen.insert((point.0 / cell_size, point.1 / cell_size)) || outermost.contains(&Some(point))
        });
        cell_size += cell_size / 2;
    }
    kept
}

/// Widens each pixel range to `min_width`, and merges those within `min_width` of each other.
pub(super) fn merge_spans(spans: impl Iterator<Item = [i32; 2]>, min_width: i32) -> Vec<[i32; 2]> {
    let mut spans: Vec<[i32; 2]> =
        spans.map(|[a, b]| [a.min(b), a.max(b).max(a.min(b) + min_width)]).collect();
    spans.sort_unstable();
    spans.dedup_by(|next, kept| {
        let touches = next[0] <= kept[1] + min_width;
        kept[1] = if touches { kept[1].max(next[1]) } else { kept[1] };
        touches
    });
    spans
}

#[cfg(test)]
mod tests {
    #[test]
    fn downsampled_line_keeps_peaks_and_long_gaps() {
        let height = |row: i32| match row {
            123_456 => Some(0),
            123_457 => Some(500),
            700_000..800_000 => None,
            _ => (row % 10 != 0).then_some(250 + row % 7),
        };
        let segments = super::downsample_line((0..1_000_000).map(|row| Some((row / 1000, height(row)?))), 2);
        assert_eq!(segments.len(), 2);
        assert!(segments[0].windows(2).any(|pair| pair == [(123, 0), (123, 500)]));
        assert!(segments[0].len() + segments[1].len() <= 1000);
    }

    #[test]
    fn downsampled_points_keep_outlier() {
        let cluster = (0..100_000).map(|index| (index % 700, 200 + index % 101));
        let kept = super::downsample_points(cluster.chain([(350, 5)]), 100);
        assert!(kept.len() <= 100 && kept.contains(&(350, 5)));
    }
}
