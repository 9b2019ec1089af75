//! Assigns each column of a log its role, from the arguments, the model and inference.

use anyhow::{Context, Result, bail, ensure};
use shm_pipeline::strain::{
    Channel, MAX_GAUGE_COUNT, MAX_LOAD_COUNT, MAX_TEMPERATURE_COUNT, Role, TrainedModel,
};

use super::role_inference;
use crate::commands::strain::args::ColumnArgs;
use crate::input::{Column, Kind, Table};
use crate::output::format_list;

/// A table's columns with their roles.
#[derive(Clone)]
pub struct ColumnRoles {
    /// Left to right.
    pub channels: Vec<Channel>,
    /// The columns to analyse: the gauges, then the loads, then the temperatures.
    pub analysed_indices: Vec<usize>,
    pub time_index: Option<usize>,
    /// The time column as a model stores it.
    pub time_channel: Option<Channel>,
    pub warnings: Vec<String>,
}

impl ColumnRoles {
    /// `trained` are a model's columns, which the table must have.
    pub fn assign(table: &Table, args: &ColumnArgs, trained: Option<&[Channel]>) -> Result<Self> {
        let columns = table.columns();
        let mut assignments: Vec<(usize, Role)> = Vec::new();
        for name in &args.gauges {
            assignments.extend(resolve_gauge_range(table, name)?.map(|index| (index, Role::Gauge)));
        }
        let loads = args.load.iter().map(|name| (name, Role::Load));
        let temperatures = args.temperature.iter().map(|name| (name, Role::Temperature));
        for (name, role) in loads.chain(temperatures).chain(args.time.iter().map(|name| (name, Role::Time))) {
            assignments.push((table.require(name)?, role));
        }
        if let Some(trained) = trained {
            assignments = assign_trained_roles(table, trained, assignments)?;
        }

        let inferred_roles = role_inference::infer_roles(columns);
        if let Some(labels) = role_inference::find_gauge_label_column(columns, &inferred_roles)
            .filter(|_| args.gauges.is_empty())
        {
            bail!(
                "{}: \"{}\" seems to name a gauge on each row; give each gauge a column of its own, or choose with --gauges",
                table.source(),
                labels.name
            );
        }
        let mut roles = vec![None; columns.len()];
        for &(index, role) in &assignments {
            let (name, source) = (&columns[index].name, table.source());
            ensure!(
                roles[index].replace(role).is_none(),
                "{source}: column \"{name}\" is named twice in the options"
            );
            ensure!(
                role == Role::Time || !columns[index].kind.is_time(),
                "{source}: column \"{name}\" holds times, so it cannot be a {}",
                role.name()
            );
        }
        let mut excluded_names = role_inference::list_unit_exclusions(columns, &inferred_roles);
        excluded_names.retain(|name| assignments.iter().all(|&(index, _)| columns[index].name != *name));
        let mut untrained_names = Vec::new();
        for (index, inferred) in
            inferred_roles.into_iter().enumerate().filter(|(index, _)| roles[*index].is_none())
        {
            let is_taken =
                |assignments: &[(usize, Role)]| assignments.iter().any(|(_, role)| *role == inferred);
            let is_assignable = match inferred {
                Role::Gauge => args.gauges.is_empty() && trained.is_none(),
                Role::Load => args.load.is_empty() && trained.is_none(),
                Role::Temperature => {
                    args.temperature.is_empty()
                        && trained.is_none()
                        && assignments.iter().filter(|(_, role)| *role == inferred).count()
                            < MAX_TEMPERATURE_COUNT
                }
                Role::Time => !is_taken(&assignments),
                Role::Counter | Role::Unused => true,
            };
            if is_assignable {
                assignments.push((index, inferred));
            } else if inferred == Role::Gauge && trained.is_some() && args.gauges.is_empty() {
                untrained_names.push(columns[index].name.clone());
            }
        }
        let mut warnings = Vec::from_iter(
            (!untrained_names.is_empty())
                .then(|| format!("not in the model, so not judged: {}", format_list(&untrained_names))),
        );
        if !excluded_names.is_empty() && args.gauges.is_empty() && trained.is_none() {
            let names = format_list(&excluded_names);
            warnings
                .push(format!("not in a gauge's unit, so not judged: {names}; --gauges chooses the gauges"));
        }

        let indices_of = |expected: Role| {
            assignments.iter().filter(move |(_, role)| *role == expected).map(|(index, _)| *index)
        };
        let (source, gauge_count, load_count) =
            (table.source(), indices_of(Role::Gauge).count(), indices_of(Role::Load).count());
        ensure!(
            gauge_count > 0,
            "{source}: no column looks like a gauge; choose with --gauges among {}",
            table.names()
        );
        ensure!(
            gauge_count <= MAX_GAUGE_COUNT,
            "{source} has {gauge_count} gauges, but the maximum is {MAX_GAUGE_COUNT}; choose with --gauges"
        );
        ensure!(
            load_count <= MAX_LOAD_COUNT,
            "{source} has {load_count} loads, but the maximum is {MAX_LOAD_COUNT}; choose with --load"
        );
        let mut channels: Vec<Channel> = columns
            .iter()
            .map(|column| Channel::new(column.name.clone(), column.unit.clone(), Role::Unused))
            .collect();
        assignments.iter().for_each(|&(index, role)| channels[index].role = role);
        let analysed_indices =
            [Role::Gauge, Role::Load, Role::Temperature].into_iter().flat_map(indices_of).collect();
        let is_readable = |&index: &usize| !matches!(columns[index].kind, Kind::Text | Kind::Empty);
        // Without times, a decreasing counter still shows that the newest row comes first.
        let is_decreasing = |&index: &usize| columns[index].preview.windows(2).all(|pair| pair[1] < pair[0]);
        let time_index = indices_of(Role::Time)
            .find(is_readable)
            .or_else(|| indices_of(Role::Counter).filter(is_readable).find(is_decreasing));
        let time_channel = time_index
            .filter(|&index| channels[index].role == Role::Time)
            .map(|index| describe_time_axis(&columns[index]));
        if let Some((expected, found)) = trained
            .and_then(|trained| trained.iter().find(|channel| channel.role == Role::Time))
            .zip(time_channel.as_ref())
        {
            check_time_axes(source, "the model's", expected, found)?;
        }
        Ok(Self { channels, analysed_indices, time_index, time_channel, warnings })
    }

    /// Returns the analysed columns with `role`, in the order of the analysis.
    pub fn iter_channels(&self, role: Role) -> impl Iterator<Item = &Channel> {
        self.analysed_indices
            .iter()
            .map(|&index| &self.channels[index])
            .filter(move |channel| channel.role == role)
    }

    /// Returns the gauges, the loads, the temperatures and the time, as a model stores them.
    pub fn list_model_columns(&self) -> Vec<Channel> {
        let analysed = self.analysed_indices.iter().map(|&index| self.channels[index].clone());
        analysed.chain(self.time_channel.clone()).collect()
    }

    /// Returns the indices of the analysed columns and then of the time in `table`, another file of the same log.
    pub fn locate_columns(&self, table: &Table) -> Result<Vec<usize>> {
        let (source, columns) = (table.source(), table.columns());
        let locate_column = |index: usize| {
            let Channel { name, unit, role, .. } = &self.channels[index];
            let found = match columns.get(index) {
                Some(column) if column.name == *name => index,
                _ => table.find(&[name])?.with_context(|| {
                    format!(
                        "{source} lacks the log's {} \"{name}\"; its columns are {}",
                        role.name(),
                        table.names()
                    )
                })?,
            };
            match (&self.time_channel, unit, &columns[found].unit) {
                (Some(expected), ..) if *role == Role::Time => {
                    check_time_axes(source, "the log's", expected, &describe_time_axis(&columns[found]))?;
                }
                (_, Some(expected), Some(unit)) => ensure!(
                    role_inference::is_same_unit(expected, unit),
                    "{source}: \"{name}\" is in {unit}, but the log's first file has it in {expected}"
                ),
                _ => {}
            }
            Ok(found)
        };
        self.analysed_indices.iter().copied().chain(self.time_index).map(locate_column).collect()
    }

    pub fn gauge(&self, index: usize) -> &Channel {
        &self.channels[self.analysed_indices[index]]
    }
}

/// The units that a model stores for a column of dates and for one of clock times.
const CALENDAR_UNITS: [&str; 2] = ["dates", "times of day"];

fn describe_time_axis(column: &Column) -> Channel {
    let unit = match column.kind {
        Kind::Date => Some(CALENDAR_UNITS[0].to_owned()),
        Kind::Clock => Some(CALENDAR_UNITS[1].to_owned()),
        _ => column.unit.clone(),
    };
    Channel::new(column.name.clone(), unit, Role::Time)
}

/// Fails if the `found` times cannot lie on the `expected` axis of `owner`.
fn check_time_axes(source: &str, owner: &str, expected: &Channel, found: &Channel) -> Result<()> {
    let units = [expected, found].map(|channel| channel.unit.as_deref());
    let is_compatible = match units {
        [Some(expected), Some(found)] => role_inference::is_same_unit(expected, found),
        _ => !units.iter().flatten().any(|unit| CALENDAR_UNITS.contains(unit)),
    };
    let [expected_unit, found_unit] = units.map(|unit| unit.unwrap_or("plain numbers"));
    ensure!(
        is_compatible,
        "{source}: \"{}\" is in {found_unit}, but {owner} \"{}\" is in {expected_unit}",
        found.name,
        expected.name
    );
    Ok(())
}

/// Returns `trained` with only the gauges that `--gauges` names, if it names any.
pub fn narrow_model(table: &Table, args: &ColumnArgs, trained: TrainedModel) -> Result<TrainedModel> {
    if args.gauges.is_empty() {
        return Ok(trained);
    }
    let ranges: Vec<_> =
        args.gauges.iter().map(|name| resolve_gauge_range(table, name)).collect::<Result<_>>()?;
    let mut indices = Vec::new();
    for (index, gauge) in trained.columns.iter().filter(|channel| channel.role == Role::Gauge).enumerate() {
        if table
            .find(&[&gauge.name])?
            .is_some_and(|column| ranges.iter().any(|range| range.contains(&column)))
        {
            indices.push(index);
        }
    }
    // With none selected, assigning the roles names the first column that the model lacks.
    if indices.is_empty() { Ok(trained) } else { Ok(trained.select_gauges(&indices)?) }
}

/// Returns the column indices that `name` selects: one name, or the inclusive range `FIRST..LAST`.
fn resolve_gauge_range(table: &Table, name: &str) -> Result<std::ops::RangeInclusive<usize>> {
    let ends = match name.split_once("..") {
        Some((first, last)) => [table.require(first)?, table.require(last)?],
        None => [table.require(name)?; 2],
    };
    Ok(ends[0].min(ends[1])..=ends[0].max(ends[1]))
}

fn assign_trained_roles(
    table: &Table,
    trained: &[Channel],
    requested: Vec<(usize, Role)>,
) -> Result<Vec<(usize, Role)>> {
    let (source, mut assignments) = (table.source(), Vec::new());
    for Channel { name, unit, role, .. } in trained {
        if *role == Role::Time {
            let is_requested = requested.iter().any(|(_, role)| *role == Role::Time);
            assignments
                .extend(table.find(&[name])?.filter(|_| !is_requested).map(|index| (index, Role::Time)));
            continue;
        }
        let index = table.find(&[name])?.with_context(|| {
            format!(
                "{source} lacks the model's {} \"{name}\"; its columns are {}",
                role.name(),
                table.names()
            )
        })?;
        if let (Some(trained_unit), Some(table_unit)) = (unit, &table.columns()[index].unit) {
            ensure!(
                role_inference::is_same_unit(trained_unit, table_unit),
                "{source}: \"{name}\" is in {table_unit}, but the model was trained on {trained_unit}"
            );
        }
        assignments.push((index, *role));
    }
    for role in [Role::Load, Role::Temperature] {
        let omitted =
            assignments.iter().find(|&assignment| assignment.1 == role && !requested.contains(assignment));
        if let Some(&(index, _)) = omitted.filter(|_| requested.iter().any(|assignment| assignment.1 == role))
        {
            bail!(
                "--{} omits \"{}\", which the model needs; omit the option, or train again",
                role.name(),
                table.columns()[index].name
            );
        }
    }
    for (index, role) in requested {
        if role == Role::Time {
            assignments.push((index, role));
        } else if !assignments.contains(&(index, role)) {
            let name = &table.columns()[index].name;
            bail!(
                "\"{name}\" is not a {} in the model; omit the option, or train again with it",
                role.name()
            );
        }
    }
    Ok(assignments)
}
