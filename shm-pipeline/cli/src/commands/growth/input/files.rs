//! Reads one mask or point cloud per inspection.

use std::path::PathBuf;

use anyhow::{Result, bail};
use shm_pipeline::growth::{Defect, Observations};

use crate::commands::growth::args::ImageSide;
use crate::input::{Inputs, Points};
use crate::parallel::map_parallel;
use crate::progress::start_progress;

/// Returns the defect that `files` show at `times`. It has image bounds if they are masks.
pub fn read_files(
    times: Vec<f64>,
    files: &[PathBuf],
    part_edges: &[ImageSide],
    inputs: &Inputs,
) -> Result<Defect> {
    let progress = start_progress("reading inspections", files.len() as u64);
    let results =
        map_parallel(files.len(), &|index| inputs.read_points(&files[index]).inspect(|_| progress.inc(1)));
    let inspections = results.into_iter().collect::<Result<Vec<Points>>>()?;
    let describe_kind = |index: usize| match inspections[index] {
        Points::Pixels { .. } => "a mask",
        Points::Flat(_) => "a flat cloud",
        Points::Solid(_) => "a 3-D cloud",
    };
    if let Some(mismatch) = (0..files.len()).find(|&index| describe_kind(index) != describe_kind(0)) {
        let [first, mismatch] =
            [0, mismatch].map(|index| format!("{} is {}", files[index].display(), describe_kind(index)));
        bail!("{first}, but {mismatch}; one defect's inspections must be of one kind");
    }
    let (mut flat, mut solid, mut image_bounds) = (Vec::new(), Vec::new(), Vec::new());
    for points in inspections {
        match points {
            Points::Pixels { points, bounds: [[left, top], [right, bottom]] } => {
                let get_bound = |side, bound: usize, outside| {
                    if part_edges.contains(&side) { outside } else { bound as f64 }
                };
                image_bounds.push([
                    [(ImageSide::Left, left), (ImageSide::Top, top)]
                        .map(|(side, bound)| get_bound(side, bound, f64::NEG_INFINITY)),
                    [(ImageSide::Right, right), (ImageSide::Bottom, bottom)]
                        .map(|(side, bound)| get_bound(side, bound, f64::INFINITY)),
                ]);
                flat.push(points);
            }
            Points::Flat(points) => flat.push(points),
            Points::Solid(points) => solid.push(points),
        }
    }
    let mut defect = Defect::new(
        times,
        if solid.is_empty() { Observations::Flat(flat) } else { Observations::Solid(solid) },
    );
    defect.image_bounds = image_bounds;
    Ok(defect)
}
