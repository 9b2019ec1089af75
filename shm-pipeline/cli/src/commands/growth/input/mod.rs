//! Reads INSPECTIONS and a fleet, each a table or a directory, into one history per defect.

mod file_times;
mod files;
mod grouping;
mod inspections;
mod roles;
mod table;
mod unused;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use shm_pipeline::growth::{Fleet, Forecaster};

pub use inspections::Inspections;

use super::args::InspectionArgs;
use crate::input::{DateOrder, Inputs, list_data_files};

/// Reads the inspections, and builds the forecaster that `args` describe, with its fleet.
pub fn read_input(
    args: &InspectionArgs,
    inputs: &Inputs,
    order: Option<DateOrder>,
) -> Result<(Inspections, Forecaster)> {
    ensure!(
        args.pixel_size.as_ref().is_none_or(|pixel| pixel.size.is_finite() && pixel.size > 0.0),
        "--pixel-size must be a positive number"
    );
    let mut forecaster = args.build_forecaster()?;
    let mut inspections = read_source(&args.inspections, args, false, inputs, order)?;
    if let Some(path) = &args.fleet {
        let members = read_source(path, args, true, inputs, order)?;
        check_fleet_units(&inspections, &members).with_context(|| path.display().to_string())?;
        forecaster =
            forecaster.fleet(Fleet::new(&members.defects).with_context(|| path.display().to_string())?);
        inspections.warnings.extend(members.warnings);
    }
    if let Some(pixel) = args.pixel_size.as_ref().filter(|_| inspections.unit.is_none()) {
        let size = pixel.size;
        inspections.warnings.push(format!(
            "--pixel-size {size} has no unit, so the lengths have none; write it like {size}mm"
        ));
    }
    if args.separate {
        inspections.separate(args.gap)?;
    }
    let override_count = (inspections.defects.iter())
        .filter(|defect| {
            defect.critical_length.zip(args.critical_length).is_some_and(|(stated, given)| stated != given)
        })
        .count();
    if override_count > 0 {
        let count = crate::output::format_count(override_count, "defect");
        inspections
            .warnings
            .push(format!("the column of critical lengths replaces --critical-length for {count}"));
    }
    let intervals = inspections.defects.iter().filter_map(|defect| {
        let (first, last) =
            defect.times.iter().fold((f64::MAX, f64::MIN), |(low, high), &t| (low.min(t), high.max(t)));
        (last > first).then(|| (last - first) / (defect.times.len() - 1) as f64)
    });
    if let Some(interval) = intervals.reduce(f64::min) {
        inspections.axis.set_resolution(interval);
    }
    Ok((inspections, forecaster))
}

fn read_source(
    path: &Path,
    args: &InspectionArgs,
    is_fleet: bool,
    inputs: &Inputs,
    order: Option<DateOrder>,
) -> Result<Inspections> {
    let mut inspections = if path.is_dir() {
        let files = list_data_files(path)?;
        let (times, axis) = file_times::parse_file_times(&files, order)?;
        let mut inspections = Inspections::new(axis, None);
        inspections.add_defect(
            inspections::derive_defect_name(path),
            files::read_files(times, &files, &args.part_edge, inputs)?,
        );
        inspections
    } else {
        table::read_table(path, args, is_fleet, inputs)?
    };
    if let Some(pixel) = &args.pixel_size {
        inspections.scale(pixel).with_context(|| path.display().to_string())?;
    }
    Ok(inspections)
}

fn check_fleet_units(inspections: &Inspections, fleet: &Inspections) -> Result<()> {
    let units = [inspections, fleet].map(|input| {
        [input.unit.as_deref(), input.get_depth_unit(), input.get_span_unit().0, input.stress_unit.as_deref()]
    });
    for (index, quantity) in ["lengths", "depths", "times", "stress ranges"].into_iter().enumerate() {
        if let (Some(expected), Some(found)) = (units[0][index], units[1][index])
            && !expected.eq_ignore_ascii_case(found)
        {
            bail!(
                "the fleet's {quantity} are in {found}, but those of the inspections are in {expected}; convert them to one unit"
            );
        }
    }
    ensure!(
        inspections.axis.is_date() == fleet.axis.is_date(),
        "the times of the fleet and of the inspections must both be dates, or both be numbers"
    );
    Ok(())
}
