//! Assigns roles to the columns of INSPECTIONS.

use std::collections::HashSet;

use anyhow::{Context, Result};

use crate::commands::growth::args::InspectionArgs;
use crate::input::{Column, Kind, SPECIMEN_NAMES, Table, TimeContext, find_time_column, is_time_name};
use crate::output::EXPORT_MARKER;

const DEFECT_NAMES: [&str; 10] =
    ["defect", "defect id", "defect no", "crack id", "crack no", "pit id", "flaw id", "crack", "pit", "flaw"];

const PART_NAMES: [&str; 5] = ["part", "part id", "part no", "component", "component id"];
/// Beside a defect's name, a numeric location is its measured position, and no part of the name.
const LOCATION_NAMES: [&str; 2] = ["location", "site"];
const DEPTH_NAMES: [&str; 5] = ["depth", "crack depth", "pit depth", "defect depth", "max depth"];
/// At most this many unused columns are tested for separating defects.
const MAX_LABEL_COLUMN_COUNT: usize = 8;

/// The indices of the columns that are read. `size_columns` is the coordinates, or the length, or empty with `file`.
pub struct ColumnRoles {
    pub time: usize,
    pub size_columns: Vec<usize>,
    pub file: Option<usize>,
    /// The columns that together name a defect.
    pub name_columns: Vec<usize>,
    pub depth: Option<usize>,
    pub stress_range: Option<usize>,
    pub critical_length: Option<usize>,
    /// The columns that hold values but have no role, except those of `--ignore`.
    pub unused_columns: Vec<usize>,
    /// Those of them that could tell defects apart in a table of lengths.
    pub label_columns: Vec<usize>,
}

impl ColumnRoles {
    /// Assigns the roles. A column that `args` names is required, unless `is_fleet`.
    pub fn infer(table: &Table, args: &InspectionArgs, is_fleet: bool) -> Result<Self> {
        let find_named = |name: Option<&String>| match name {
            Some(name) if is_fleet => table.find(&[name]),
            Some(name) => table.require(name).map(Some),
            None => Ok(None),
        };
        let columns = table.columns();
        let describe_missing = |description: &str| {
            format!("{} has no {description}; its columns are {}", table.source(), table.names())
        };
        let time = match find_named(args.time.as_ref())? {
            Some(index) => index,
            None => find_time_column(table)?.with_context(|| match count_group_times(columns) {
                count @ 2.. => format!(
                    "{} holds {count} tables, as structs or groups; choose one with --variables. Its columns are {}",
                    table.source(),
                    table.names()
                ),
                _ => describe_missing("column \"cycles\" or \"time\" (--time names another)"),
            })?,
        };
        let mut ignored_columns = Vec::from_iter(table.find(&[EXPORT_MARKER])?);
        for name in &args.ignore {
            ignored_columns.extend(table.find(&[name])?);
        }
        let length = match find_named(args.length.as_ref())? {
            Some(index) => Some(index),
            None => table.find(&["length", "crack length"])?,
        };
        // Beside a length for each inspection, x and y are the defect's position, not its outline.
        let has_points = args.length.is_none()
            && length.is_none_or(|length| has_repeated_rows(&columns[time], &columns[length]));
        let xy_columns = if has_points { table.find(&["x"])?.zip(table.find(&["y"])?) } else { None };
        let (size_columns, file) = match (xy_columns, length) {
            (Some((x, y)), _) => {
                let z = table.find(&["z"])?.filter(|&z| columns[z].kind != Kind::Empty);
                ([x, y].into_iter().chain(z).collect(), None)
            }
            (None, Some(length)) => (vec![length], None),
            (None, None) => {
                let expected = "columns \"x\" and \"y\", \"length\" (--length names another) or \"file\"";
                (Vec::new(), Some(table.find(&["file"])?.with_context(|| describe_missing(expected))?))
            }
        };
        let mut name_columns = Vec::from_iter(table.find(&SPECIMEN_NAMES)?);
        let specimen_count = name_columns.len();
        for name in &args.defect {
            name_columns.extend(find_named(Some(name))?);
        }
        if name_columns.len() == specimen_count {
            let defect = table.find(&DEFECT_NAMES)?;
            let is_name = |&index: &usize| defect.is_none() || columns[index].kind == Kind::Text;
            let part = table.find(&PART_NAMES)?.filter(|&index| columns[index].kind != Kind::Empty);
            name_columns
                .extend([part, table.find(&LOCATION_NAMES)?.filter(is_name), defect].into_iter().flatten());
        }
        let mut seen = HashSet::new();
        name_columns.retain(|name| {
            seen.insert(*name)
                && *name != time
                && !size_columns.contains(name)
                && !ignored_columns.contains(name)
        });
        let find_optional = |names: &[&str]| -> Result<Option<usize>> {
            let is_free = |index: &usize| {
                *index != time
                    && !size_columns.contains(index)
                    && !name_columns.contains(index)
                    && !ignored_columns.contains(index)
            };
            Ok(table.find(names)?.filter(is_free))
        };
        let depth = match find_named(args.depth.as_ref())? {
            Some(index) => Some(index),
            None => find_optional(&DEPTH_NAMES)?,
        };
        let stress_range = find_optional(&["stress range"])?;
        let critical_length = find_optional(&["critical length", "critical crack length"])?;
        let (unused_columns, label_columns) = Default::default();
        let mut roles = Self {
            time,
            size_columns,
            file,
            name_columns,
            depth,
            stress_range,
            critical_length,
            unused_columns,
            label_columns,
        };
        let is_unused = |&index: &usize| {
            roles.get_role(index) == "unused"
                && !ignored_columns.contains(&index)
                && (columns[index].is_named || columns[index].kind != Kind::Empty)
        };
        roles.unused_columns = (0..columns.len()).filter(is_unused).collect();
        if roles.size_columns.len() == 1 {
            let is_label =
                |&index: &usize| !columns[index].kind.is_time() && columns[index].kind != Kind::Empty;
            roles.label_columns =
                roles.unused_columns.iter().copied().filter(is_label).take(MAX_LABEL_COLUMN_COUNT).collect();
        }
        Ok(roles)
    }

    pub fn get_role(&self, index: usize) -> &'static str {
        let single_roles = [
            (Some(self.time), "time"),
            (self.file, "file"),
            (self.depth, "depth"),
            (self.stress_range, "stress_range"),
            (self.critical_length, "critical_length"),
        ];
        match self.size_columns.iter().position(|&column| column == index) {
            Some(_) if self.size_columns.len() == 1 => "length",
            Some(axis) => ["x", "y", "z"][axis],
            None if self.name_columns.contains(&index) => "defect",
            None => {
                single_roles.into_iter().find(|role| role.0 == Some(index)).map_or("unused", |role| role.1)
            }
        }
    }
}

/// Counts the columns that are named as a time within a struct or group, such as `A.cycles`.
fn count_group_times(columns: &[Column]) -> usize {
    let names = columns.iter().filter_map(|column| column.name.rsplit_once(['.', '/']));
    names.filter(|(_, name)| is_time_name(&name.to_lowercase(), TimeContext::Index)).count()
}

/// Whether most rows repeat another's time and length, as the points of one outline would.
fn has_repeated_rows(time: &Column, length: &Column) -> bool {
    let rows = time.preview.iter().zip(&length.preview);
    let distinct: HashSet<_> =
        rows.clone().map(|(time, length)| (time.to_bits(), length.to_bits())).collect();
    2 * distinct.len() <= rows.count()
}
