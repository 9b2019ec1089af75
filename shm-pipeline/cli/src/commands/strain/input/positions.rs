//! Reads the table of gauge positions.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use shm_pipeline::strain::{Positions, Role};

use super::roles::ColumnRoles;
use crate::input::{Inputs, Selection, Values, to_name_key};
use crate::output::format_list;

/// Reads `gauge,x,y,z`, where an absent `y` or `z` is 0.
pub fn read_positions(path: &Path, inputs: &Inputs, roles: &ColumnRoles) -> Result<Positions> {
    let table = inputs.open_table(path)?;
    let source = table.source().to_owned();
    let name_column = table
        .find(&["name", "sensor", "channel"])?
        .filter(|_| !matches!(table.find(&["gauge"]), Ok(Some(_))));
    let texts = vec![name_column.map_or_else(|| table.require("gauge"), Ok)?];
    let axes = [Some(table.require("x")?), table.find(&["y"])?, table.find(&["z"])?];
    let numbers: Vec<usize> = axes.into_iter().flatten().collect();
    let units: Vec<&String> =
        numbers.iter().filter_map(|&index| table.columns()[index].unit.as_ref()).collect();
    if let Some([first, second]) = units.array_windows().find(|[a, b]| a != b) {
        bail!("{source}: the coordinates are in {first} and in {second}; give all in one unit");
    }
    let unit = units.first().map(|&unit| unit.clone());
    let batch = table.select(Selection { numbers, texts, values: Values::Coordinates })?.read_all()?;

    let keys: Vec<String> = batch.texts[0].iter().map(to_name_key).collect();
    let (mut points, mut missing) = (Vec::new(), Vec::new());
    for gauge in roles.iter_channels(Role::Gauge) {
        let key = to_name_key(&gauge.name);
        let mut rows: Vec<usize> = (0..keys.len()).filter(|&row| keys[row] == key).collect();
        if rows.len() > 1 && rows.iter().any(|&row| batch.texts[0][row] == gauge.name) {
            rows.retain(|&row| batch.texts[0][row] == gauge.name);
        }
        match rows[..] {
            [] => missing.push(gauge.name.clone()),
            [row] => {
                let mut coordinates = batch.numbers.iter().map(|column| column[row]);
                let point = axes.map(|axis| axis.and_then(|_| coordinates.next()).unwrap_or(0.0));
                let (line, name) = (batch.lines[row], &gauge.name);
                ensure!(
                    !point.iter().any(|coordinate| coordinate.is_nan()),
                    "{source}, line {line}: \"{name}\" lacks a coordinate"
                );
                points.push(point);
            }
            [_, row, ..] => {
                bail!("{source}, line {}: \"{}\" has a duplicate position", batch.lines[row], gauge.name)
            }
        }
    }
    ensure!(
        missing.is_empty(),
        "{source} has no position for {}; add it, or choose with --gauges",
        format_list(&missing)
    );
    Ok(Positions { points, unit })
}
