//! Minimum-cost segmentation of a sorted list of levels, by dynamic programming.
//!
//! Boundary `b` lies before level `b`, so `0` and `levels` are the two ends. A run's cost must obey the
//! quadrangle inequality, as a convex function of its weight and its sum of squares both do. The best
//! start of a run then never moves left as its end moves right, and divide and conquer applies.

use std::ops::Range;

/// Up to this many levels, every boundary is tried.
pub(crate) const EXHAUSTIVE_LEVELS: usize = 4096;
/// Costs this close are equal, and the lower boundary wins, so that rounding does not pick among ties.
const TIE_TOLERANCE: f64 = 1e-13;

/// The minimum-cost cuts, and their cost, when cut `j` is one of the boundaries in `bands[j]`.
pub(crate) fn segment_within_bands(
    bands: &[Range<usize>],
    levels: usize,
    cost: &impl Fn(usize, usize) -> f64,
) -> (Vec<usize>, f64) {
    let mut previous = Layer { band: 0..1, costs: vec![0.0], starts: Vec::new() };
    let mut backpointers = Vec::with_capacity(bands.len() + 1);
    for band in bands.iter().cloned().chain(std::iter::once(levels..levels + 1)) {
        let band = band.start.max(previous.band.start + 1)..band.end;
        let mut layer = Layer { costs: vec![0.0; band.len()], starts: vec![0; band.len()], band };
        layer.fill(layer.band.clone(), previous.band.clone(), &previous, cost);
        backpointers.push((layer.band.start, std::mem::take(&mut layer.starts)));
        previous = layer;
    }
    let mut cuts = vec![0; bands.len()];
    let mut end = levels;
    for (cut, (first, starts)) in cuts.iter_mut().rev().zip(backpointers.iter().rev()) {
        end = starts[end - first];
        *cut = end;
    }
    (cuts, previous.costs[0])
}

/// For each boundary that one cut may take: the minimum cost up to it, and the start of the run that it ends.
struct Layer {
    band: Range<usize>,
    costs: Vec<f64>,
    starts: Vec<usize>,
}

impl Layer {
    fn fill(
        &mut self,
        ends: Range<usize>,
        starts: Range<usize>,
        previous: &Self,
        cost: &impl Fn(usize, usize) -> f64,
    ) {
        if ends.is_empty() {
            return;
        }
        let end = ends.start.midpoint(ends.end - 1);
        let (mut best, mut min_cost) = (starts.start, f64::INFINITY);
        for start in starts.start..starts.end.min(end) {
            let total = previous.costs[start - previous.band.start] + cost(start, end);
            if total + TIE_TOLERANCE * total.abs() < min_cost {
                (best, min_cost) = (start, total);
            }
        }
        self.costs[end - self.band.start] = min_cost;
        self.starts[end - self.band.start] = best;
        self.fill(ends.start..end, starts.start..best + 1, previous, cost);
        self.fill(end + 1..ends.end, best..starts.end, previous, cost);
    }
}

/// The minimum-cost `cells - 1` cuts among all boundaries.
fn search_exhaustively(
    levels: usize,
    cells: usize,
    cost: &impl Fn(usize, usize) -> f64,
) -> (Vec<usize>, f64) {
    let bands: Vec<_> = (1..cells).map(|cut| cut..levels - cells + cut + 1).collect();
    segment_within_bands(&bands, levels, cost)
}

/// The minimum-cost `cells - 1` cuts of at least as many levels.
///
/// Beyond [`EXHAUSTIVE_LEVELS`] the search is coarse to fine. It first tries a grid of boundaries that
/// is dense in rank and in `position`, which rises from 0 to 1 over the levels. Then it moves all cuts
/// together among the boundaries near them, for as long as that helps.
pub(crate) fn find_min_cost_cuts(
    levels: usize,
    cells: usize,
    position: impl Fn(usize) -> f64,
    cost: &impl Fn(usize, usize) -> f64,
) -> Vec<usize> {
    if levels <= EXHAUSTIVE_LEVELS {
        return search_exhaustively(levels, cells, cost).0;
    }
    let steps = EXHAUSTIVE_LEVELS / 2;
    let stride = levels / steps;
    let step = |level: usize| (position(level.min(levels - 1)) * steps as f64) as usize;
    let on_grid = |&b: &usize| b % stride == 0 || b == levels || step(b - 1) != step(b + 1);
    let grid: Vec<usize> = (0..=levels).filter(on_grid).collect();
    let (coarse, mut min_cost) =
        search_exhaustively(grid.len() - 1, cells, &|start, end| cost(grid[start], grid[end]));
    let mut cuts: Vec<usize> = coarse.into_iter().map(|cut| grid[cut]).collect();
    loop {
        let band_around = |&cut: &usize| cut.saturating_sub(2 * stride)..(cut + 2 * stride).min(levels);
        let (moved, total) =
            segment_within_bands(&cuts.iter().map(band_around).collect::<Vec<_>>(), levels, cost);
        if total >= min_cost {
            return cuts;
        }
        (cuts, min_cost) = (moved, total);
    }
}
