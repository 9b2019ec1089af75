//! Refuses a table whose unused columns or settings could change the verdict.

use anyhow::{Result, bail, ensure};

use super::roles::ColumnRoles;
use crate::commands::growth::args::InspectionArgs;
use crate::input::{Kind, Table, to_name_key};

/// Checks that no unused numeric column is named as a length, a depth, a limit or a stress range is.
pub fn check_unused_columns(table: &Table, roles: &ColumnRoles, args: &InspectionArgs) -> Result<()> {
    let columns = roles.unused_columns.iter().map(|&index| &table.columns()[index]);
    for column in columns.filter(|column| column.kind == Kind::Number) {
        let key = to_name_key(&column.name);
        let [is_limit, is_length, is_depth] = ["crit", "length", "depth"].map(|word| key.contains(word));
        let (quantity, advice) = if is_limit && is_length {
            ("critical length", "name it critical_length")
        } else if is_limit && is_depth {
            ("critical depth", "pass its value to --critical-depth and its name to --ignore")
        } else if is_length && args.length.is_none() && roles.size_columns.len() == 1 {
            (
                "second length",
                "pass one of the two to --length, or give each defect its own rows and a column \"defect\"",
            )
        } else if is_depth && args.depth.is_none() {
            ("depth", "pass the column to forecast to --depth")
        } else if key.contains("stressrange") {
            ("stress range", "name it stress_range")
        } else {
            continue;
        };
        bail!(
            "{}: column \"{}\" could be a {quantity}, and would not be used; {advice}. If it is not, pass it to --ignore",
            table.source(),
            column.name
        );
    }
    Ok(())
}

/// Checks that a limit which the file states outside its columns is the one that `args` give.
pub fn check_settings(table: &Table, args: &InspectionArgs) -> Result<()> {
    for (key, value) in table.list_limits() {
        let is_ignored = args.ignore.iter().any(|name| to_name_key(name) == key);
        for (quantity, given) in [("length", args.critical_length), ("depth", args.critical_depth)] {
            ensure!(
                is_ignored
                    || !key.contains(quantity)
                    || given.is_some_and(|given| (given / value - 1.0).abs() < 1e-6),
                "{} states a critical {quantity} of {value} outside its columns; pass --critical-{quantity} {value}, or --ignore {key} to use another",
                table.source()
            );
        }
    }
    Ok(())
}
