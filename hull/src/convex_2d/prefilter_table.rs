//! The 2-D prefilter's table: vertical slabs through a polygon that is sheared to put its leftmost and rightmost
//! vertices at equal heights.
//!
//! After the shear, even a thin slanted polygon fills half of its bounding box.

use crate::kernel::vector::{bounds, multiply, sub};
use crate::prefilter::Prefilter;

/// Returns a prefilter for `point_count` points, or `None` if the width or height of `sample_hull` is outside
/// 1e-100..1e100.
pub(crate) fn build_prefilter(sample_hull: &[[f64; 2]], point_count: usize) -> Option<Prefilter<2>> {
    let [low, high] = bounds(sample_hull);
    let [width, height] = sub(high, low);
    if ![width, height].iter().all(|size| (1e-100..1e100).contains(size)) {
        return None;
    }
    let bits = (point_count.ilog2() / 2 + 1).min(11);
    let slab_count = (1 << bits) - 1;
    let origin = sample_hull[0];
    let rightmost = sample_hull.array_windows().take_while(|[a, b]| a < b).count();
    let slope = (sample_hull[rightmost][1] - origin[1]) / width;
    let axes = [[slab_count as f64 / width, 0.0], [-slope, 1.0]];
    let shear = |p: [f64; 2]| multiply(&axes, sub(p, origin));
    let lower_heights = sample_chain_heights(sample_hull[..=rightmost].iter().map(|&p| shear(p)), slab_count);
    let upper_heights = sample_chain_heights(
        sample_hull[rightmost..].iter().chain([&origin]).rev().map(|&p| shear(p)),
        slab_count,
    );
    let max_height = sample_hull.iter().map(|&p| shear(p)[1].abs()).fold(0.0, f64::max);
    // The first term covers the truncated table entries and rounding into an adjacent slab; the second covers the
    // shear.
    let margin = 4e-6 * max_height + 64.0 * f64::EPSILON * height;
    let mut prefilter = Prefilter::new(origin, axes, bits);
    for k in 1..slab_count {
        prefilter.set_interior_range(
            k,
            lower_heights[k - 1].max(lower_heights[k]) + margin,
            upper_heights[k - 1].min(upper_heights[k]) - margin,
        );
    }
    Some(prefilter)
}

/// Returns the heights of a left-to-right `chain` at the slab boundaries x = 0.5, 1.5 and so on.
fn sample_chain_heights(mut chain: impl Iterator<Item = [f64; 2]>, slab_count: usize) -> Vec<f64> {
    let mut heights = Vec::with_capacity(slab_count);
    let mut from = chain.next().unwrap_or_default();
    for to in chain {
        let slope = (to[1] - from[1]) / (to[0] - from[0]);
        let boundary_count = ((to[0] + 0.5) as usize).min(slab_count);
        if to[0] > from[0] {
            heights.extend(
                (heights.len()..boundary_count).map(|k| from[1] + (k as u32 as f64 + 0.5 - from[0]) * slope),
            );
        }
        from = to;
    }
    heights
}
