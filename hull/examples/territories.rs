//! Two foxes' territories, from simulated collar fixes: their size, their shape and their overlap.

use hull::{concave_hull, convex_hull, groups, spacing};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// Fixes in metres of a map grid, along part of the shore of a round lake, and one outlier.
fn simulate_fixes(shore: std::ops::Range<f64>, seed: u64) -> Vec<[f64; 2]> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut fix = |_| {
        let (bearing, range) = (rng.random_range(shore.clone()), rng.random_range(600.0..1000.0));
        [612_000.0 + range * bearing.cos(), 5_412_000.0 + range * bearing.sin()]
    };
    (0..5000).map(&mut fix).chain([[640_000.0, 5_400_000.0]]).collect()
}

/// Returns the fixes in the largest connected group.
fn remove_outliers(fixes: &[[f64; 2]]) -> hull::Result<Vec<[f64; 2]>> {
    let labels = groups(fixes, 10.0 * spacing(fixes)?)?.labels;
    Ok(fixes.iter().zip(labels).filter(|(_, label)| *label == 0).map(|(fix, _)| *fix).collect())
}

fn main() -> hull::Result<()> {
    let vixen = remove_outliers(&simulate_fixes(0.0..3.5, 1))?;
    let dog = remove_outliers(&simulate_fixes(2.5..5.5, 2))?;
    for (name, fixes) in [("vixen", &vixen), ("dog fox", &dog)] {
        let (convex, outline) = (convex_hull(fixes)?, concave_hull(fixes)?);
        println!(
            "{name}: {:.0} m across, {:.0} ha in its convex hull, {:.0} ha without the lake",
            convex.diameter(),
            convex.area() / 1e4,
            outline.area() / 1e4
        );
    }
    let (hers, his) = (concave_hull(&vixen)?, concave_hull(&dog)?);
    println!(
        "they share {:.0} ha, {:.0}% of hers",
        hers.intersection_area(&his) / 1e4,
        100.0 * his.overlap(&hers)
    );
    Ok(())
}
