//! Reads a table of inspections.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use shm_pipeline::growth::{Defect, Observations};

use super::files::read_files;
use super::grouping::{DefectRows, RowGrouper};
use super::inspections::{Inspections, derive_defect_name, is_pixel_unit};
use super::roles::ColumnRoles;
use super::unused::{check_settings, check_unused_columns};
use crate::commands::growth::args::InspectionArgs;
use crate::input::{Inputs, Selection, TimeAxis, Values, resolve_relative_path};
use crate::output::format_count;
use crate::sort::sort_indices;

/// An unused column separates defects if the lengths vary this many times as much in time order as within its groups.
const MIN_VARIATION_RATIO: f64 = 3.0;

/// Reads the table at `path`. A fleet's table need not have the columns that `args` names.
pub fn read_table(
    path: &Path,
    args: &InspectionArgs,
    is_fleet: bool,
    inputs: &Inputs,
) -> Result<Inspections> {
    let mut table = inputs.open_table(path)?;
    table.split_unit_suffixes();
    let roles = ColumnRoles::infer(&table, args, is_fleet)?;
    check_unused_columns(&table, &roles, args)?;
    if !is_fleet {
        check_settings(&table, args)?;
    }
    let (table_name, columns) = (table.source().to_owned(), table.columns().to_vec());
    let mut units = roles
        .size_columns
        .iter()
        .chain(&roles.critical_length)
        .filter_map(|&index| columns[index].unit.clone());
    let unit = units.next();
    if let Some((one, other)) = unit.as_ref().zip(units.find(|other| Some(other) != unit.as_ref())) {
        bail!("{table_name}: the sizes are in different units, {one} and {other}; convert them to one");
    }
    let values = if roles.size_columns.len() > 1 { Values::Coordinates } else { Values::Inspections };
    let optional_columns = [roles.depth, roles.stress_range, roles.critical_length].into_iter().flatten();
    let numbers =
        [roles.time].into_iter().chain(roles.size_columns.iter().copied()).chain(optional_columns).collect();
    let texts = roles.file.iter().chain(&roles.name_columns).chain(&roles.label_columns).copied().collect();
    let mut rows = table.select(Selection { numbers, texts, values })?;
    let mut grouper = RowGrouper::new(&roles);
    while let Some(batch) = rows.next_batch()? {
        grouper.add_batch(&batch).with_context(|| table_name.clone())?;
    }
    grouper.drop_constant_z();
    let is_measured = grouper.defects.iter().any(|defect| !defect.times.is_empty());
    ensure!(is_measured, "{table_name}: no row has both a time and a measurement");
    for (slot, &index) in roles.label_columns.iter().enumerate() {
        ensure!(
            !grouper.defects.iter().any(|defect| separates_defects(defect, slot)),
            "{table_name}: the lengths alternate with column \"{}\", as those of several defects would; if it tells them apart, pass it to --defect, with any other column that does, and otherwise to --ignore",
            columns[index].name
        );
    }

    let mut inspections = Inspections::new(TimeAxis::from_column(&columns[roles.time]), unit.clone());
    inspections.critical_length_unit = roles.critical_length.and_then(|index| columns[index].unit.clone());
    inspections.stress_unit = roles.stress_range.and_then(|index| columns[index].unit.clone());
    inspections.depth_unit = roles.depth.map(|index| columns[index].unit.clone());
    inspections.columns = columns
        .iter()
        .enumerate()
        .map(|(index, column)| (column.name.clone(), roles.get_role(index)))
        .collect();
    inspections.warnings.extend(grouper.incomplete_rows.map(|(rows, line)| {
        format!(
            "{table_name}: left out {} with a missing value, the first on line {line}",
            format_count(rows, "row")
        )
    }));
    let unused: Vec<String> =
        (roles.unused_columns.iter()).map(|&index| format!("\"{}\"", columns[index].name)).collect();
    if !unused.is_empty() {
        let count = format_count(unused.len(), "column");
        inspections.warnings.push(format!("{table_name}: {count} not used: {}", unused.join(", ")));
    }
    for rows in grouper.defects {
        let mut defect = match roles.size_columns.len() {
            0 if !rows.files.is_empty() => {
                let files: Vec<PathBuf> =
                    rows.files.iter().map(|file| resolve_relative_path(path, file)).collect();
                read_files(rows.times, &files, &args.part_edge, inputs)?
            }
            1 => Defect::new(rows.times, Observations::Lengths(rows.lengths)),
            _ if rows.solid.is_empty() => Defect::new(rows.times, Observations::Flat(rows.flat)),
            _ => Defect::new(rows.times, Observations::Solid(rows.solid)),
        };
        if let Some(unit) =
            unit.as_ref().filter(|_| !defect.image_bounds.is_empty() && args.pixel_size.is_none())
        {
            ensure!(
                is_pixel_unit(unit),
                "{table_name}: the critical length is in {unit}, but masks are in pixels; pass --pixel-size with the size of a pixel in {unit}"
            );
        }
        defect.end_time = rows.last_missing_time;
        (defect.depths, defect.stress_ranges, defect.critical_length) =
            (rows.depths, rows.stress_ranges, rows.critical_length);
        inspections.add_defect(
            if roles.name_columns.is_empty() { derive_defect_name(path) } else { rows.name },
            defect,
        );
    }
    Ok(inspections)
}

/// Whether the labels in `slot` split the lengths of `defect` into interleaved histories.
fn separates_defects(defect: &DefectRows, slot: usize) -> bool {
    let DefectRows { times, lengths, labels, .. } = defect;
    let order = sort_indices(lengths.len(), &|a, b| times[a].total_cmp(&times[b]));
    let (mut last_lengths, mut variation, mut group_variation) = (HashMap::new(), 0.0, 0.0);
    for &row in &order {
        group_variation += last_lengths
            .insert(&labels[row][slot], lengths[row])
            .map_or(0.0, |last| (lengths[row] - last).abs());
    }
    for &[earlier, later] in order.array_windows() {
        variation += (lengths[later] - lengths[earlier]).abs();
    }
    let max_length = lengths.iter().copied().fold(0.0, f64::max);
    3 * last_lengths.len() <= order.len()
        && variation > (MIN_VARIATION_RATIO * group_variation).max(0.5 * max_length)
        && order
            .array_windows()
            .filter(|&&[earlier, later]| labels[earlier][slot] != labels[later][slot])
            .count()
            > last_lengths.len()
}
