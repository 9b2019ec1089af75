//! Interprets a table as a list of coordinates or as a matrix of pixels.

use anyhow::{Result, bail, ensure};

use super::raster::Raster;
use crate::input::{Column, Kind, Selection, Table, Values};

/// An unnamed table with more columns is a matrix. This allows for coordinates, colours, normals and intensities.
const MAX_POINT_COLUMN_COUNT: usize = 13;
const NAMING_ADVICE: &str = "name the columns with --column-names, such as x,y,z or id,x,y,z";

pub(super) enum Geometry {
    Points(Vec<[f64; 3]>),
    Matrix(Raster),
}

/// `has_threshold` tells that the user expects a matrix.
pub(super) fn read_geometry(table: Table, has_threshold: bool) -> Result<Geometry> {
    let columns = table.columns();
    let is_named = columns.iter().any(|column| column.is_named);
    let numeric: Vec<usize> =
        (0..columns.len()).filter(|&index| columns[index].kind == Kind::Number).collect();
    let previews: Vec<&Column> = numeric.iter().map(|&index| &columns[index]).collect();
    let is_matrix = !is_named
        && previews.len() > 3
        && (has_threshold || previews.len() > MAX_POINT_COLUMN_COUNT || is_binary(&previews));
    let numbers = if is_named {
        [table.require("x")?, table.require("y")?].into_iter().chain(table.find(&["z"])?).collect()
    } else if is_matrix {
        (0..columns.len()).collect()
    } else {
        check_unnamed_coordinates(table.source(), &previews)?;
        numeric.into_iter().take(3).collect()
    };
    let rows = table
        .select(Selection { numbers, values: Values::Coordinates, ..Selection::default() })?
        .read_all()?;
    if is_matrix {
        return Ok(Geometry::Matrix(Raster::from_columns(&rows.numbers)?));
    }
    let get_coordinate = |axis: usize, row: usize| rows.numbers.get(axis).map_or(0.0, |column| column[row]);
    Ok(Geometry::Points(Vec::from_fn(rows.len(), |row| [0, 1, 2].map(|axis| get_coordinate(axis, row)))))
}

/// Whether the sampled values are 0 and at most one other value.
fn is_binary(columns: &[&Column]) -> bool {
    let mut labels = columns.iter().flat_map(|column| &column.preview).filter(|&&value| value != 0.0);
    labels.next().is_none_or(|first| labels.all(|label| label == first))
}

fn is_integer(column: &Column) -> bool {
    column.preview.iter().all(|value| value.is_nan() || value.fract() == 0.0)
}

/// Checks that the first three of `columns` can only be x, y and z.
fn check_unnamed_coordinates(source: &str, columns: &[&Column]) -> Result<()> {
    let [first, second, rest @ ..] = columns else { bail!("{source} needs columns of x and y") };
    let steps = || first.preview.array_windows().map(|[a, b]| b - a);
    let is_counter = is_integer(first)
        && steps().len() >= 2
        && steps().all(|step| step > 0.0)
        && (steps().all(|step| step == 1.0)
            || ((rest.len() > 1 || steps().len() >= 5) && !is_integer(second)));
    ensure!(
        rest.is_empty() || !is_counter,
        "{source}: the first column could be x or a point number; {NAMING_ADVICE}"
    );

    // After the coordinates, a cloud has integers (colours, intensity), a unit normal, and at most one other value.
    let attributes = rest.get(1..).unwrap_or_default();
    let is_unit_vector = |[x, y, z]: &[&Column; 3]| {
        let mut lengths =
            (0..x.preview.len()).map(|row| x.preview[row].hypot(y.preview[row]).hypot(z.preview[row]));
        lengths.all(|length| length.is_nan() || length == 0.0 || (length - 1.0).abs() < 0.02)
    };
    let max_real_count = if attributes.array_windows().any(is_unit_vector) { 4 } else { 1 };
    ensure!(
        attributes.iter().filter(|column| !is_integer(column)).count() <= max_real_count,
        "{source} has {} unnamed columns, and could be a list of points or a matrix of measurements; {NAMING_ADVICE}, \
         or pass --mask-threshold for a matrix",
        columns.len()
    );
    Ok(())
}
