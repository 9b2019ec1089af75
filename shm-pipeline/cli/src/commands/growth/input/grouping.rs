//! Groups a table's rows into defects and inspections as they are read.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::roles::ColumnRoles;
use crate::input::Batch;

/// The rows of one defect. Which vectors are filled depends on the table's columns.
#[derive(Default)]
pub struct DefectRows {
    pub name: String,
    pub times: Vec<f64>,
    pub lengths: Vec<f64>,
    pub files: Vec<String>,
    pub flat: Vec<Vec<[f64; 2]>>,
    pub solid: Vec<Vec<[f64; 3]>>,
    /// The cells of the label columns, for each of `lengths`.
    pub labels: Vec<Vec<String>>,
    pub depths: Vec<[f64; 2]>,
    pub stress_ranges: Vec<[f64; 2]>,
    pub critical_length: Option<f64>,
    /// The latest time of an incomplete row.
    pub last_missing_time: Option<f64>,
    /// The index of each time's point cloud, keyed by the time's bits.
    cloud_indices: HashMap<u64, usize>,
}

/// The state of a name column, whose blank cells may continue the name above them, as merged cells do.
#[derive(Clone, Default)]
struct NameColumn {
    name: String,
    first_blank_line: Option<u64>,
    has_repeats: bool,
}

impl NameColumn {
    fn read_cell(&mut self, cell: &str, line: u64) {
        if cell.is_empty() {
            self.first_blank_line.get_or_insert(line);
        } else if cell == self.name {
            self.has_repeats = true;
        } else {
            cell.clone_into(&mut self.name);
        }
    }
}

/// Takes batches whose numbers are the time, the sizes, and those of depth, stress range and critical length that
/// `roles` has, and whose texts are the file, the parts of the defect's name, and the labels.
pub struct RowGrouper<'a> {
    roles: &'a ColumnRoles,
    name_columns: Vec<NameColumn>,
    /// In order of first appearance. Without a defect column there is one, with no name.
    pub defects: Vec<DefectRows>,
    /// The number of rows with a missing value, and the line of the first.
    pub incomplete_rows: Option<(usize, u64)>,
    defect_indices: HashMap<String, usize>,
}

impl<'a> RowGrouper<'a> {
    pub fn new(roles: &'a ColumnRoles) -> Self {
        let name_columns = vec![NameColumn::default(); roles.name_columns.len()];
        Self {
            roles,
            name_columns,
            defects: Vec::new(),
            incomplete_rows: None,
            defect_indices: HashMap::new(),
        }
    }

    pub fn add_batch(&mut self, batch: &Batch) -> Result<()> {
        let (required, optional) = batch.numbers.split_at(1 + self.roles.size_columns.len());
        let (times, sizes, mut optional) = (&required[0], &required[1..], optional.iter());
        let optional = [self.roles.depth, self.roles.stress_range, self.roles.critical_length]
            .map(|role| role.and_then(|_| optional.next()));
        let files = sizes.is_empty().then(|| &batch.texts[0]);
        let (names, labels) = batch.texts[usize::from(files.is_some())..].split_at(self.name_columns.len());
        let has_nan =
            required.iter().any(|column| column.iter().fold(false, |any, value| any | value.is_nan()));
        let is_complete = |row: usize| {
            (!has_nan || required.iter().all(|column| !column[row].is_nan()))
                && files.is_none_or(|files| !files[row].is_empty())
        };
        let mut row = 0;
        while row < batch.len() {
            let line = batch.lines[row];
            let has_values = !times[row].is_nan();
            let is_measured = || {
                sizes.iter().chain(optional[0]).any(|column| !column[row].is_nan())
                    || files.is_some_and(|files| !files[row].is_empty())
            };
            ensure!(
                has_values || !is_measured(),
                "line {line} has a measurement but no time; fill in the time on every row"
            );
            for (column, cells) in self.name_columns.iter_mut().zip(names).filter(|_| has_values) {
                column.read_cell(&cells[row], line);
                if let Some(blank_line) =
                    column.first_blank_line.filter(|_| column.has_repeats && is_complete(row))
                {
                    bail!("line {blank_line} names no defect; fill in the defect on every row");
                }
            }
            let parts: Vec<&str> = self.name_columns.iter().map(|column| &column.name[..]).collect();
            let (name, is_named) = (parts.join("/"), !parts.contains(&""));
            if is_named && has_values && optional.iter().any(Option::is_some) {
                let values =
                    optional.map(|column| column.map(|column| column[row]).filter(|value| !value.is_nan()));
                self.get_or_insert_defect(&name).add_optional_values(times[row], values, line)?;
            }
            if !is_complete(row) {
                if is_named && !times[row].is_nan() {
                    let last = &mut self.get_or_insert_defect(&name).last_missing_time;
                    *last = Some(last.map_or(times[row], |last| last.max(times[row])));
                }
                self.incomplete_rows.get_or_insert((0, line)).0 += 1;
                row += 1;
                continue;
            }
            ensure!(is_named, "line {line} names no defect; fill in the defect on every row");
            let defect = self.get_or_insert_defect(&name);
            // The points of one inspection are usually consecutive, and are copied together.
            let is_same_inspection = |&next: &usize| {
                times[next] == times[row]
                    && is_complete(next)
                    && names.iter().all(|names| names.repeats(next))
                    && optional.iter().flatten().all(|column| column[next].to_bits() == column[row].to_bits())
            };
            let end = if sizes.len() > 1 {
                row + 1 + (row + 1..batch.len()).take_while(is_same_inspection).count()
            } else {
                row + 1
            };
            match sizes {
                [] => defect.files.push(batch.texts[0][row].to_owned()),
                [lengths] if lengths[row] < 0.0 => {
                    bail!(
                        "line {line} has the negative length {}; if it marks a missing value, pass it to --no-value",
                        lengths[row]
                    )
                }
                [lengths] => {
                    defect.lengths.push(lengths[row]);
                    defect.labels.push(labels.iter().map(|cells| cells[row].to_owned()).collect());
                }
                [x, y] => {
                    let index = defect.get_or_insert_time(times[row]);
                    get_or_insert_cloud(&mut defect.flat, index)
                        .extend((row..end).map(|row| [x[row], y[row]]));
                }
                [x, y, z, ..] => {
                    let index = defect.get_or_insert_time(times[row]);
                    get_or_insert_cloud(&mut defect.solid, index)
                        .extend((row..end).map(|row| [x[row], y[row], z[row]]));
                }
            }
            if sizes.len() < 2 {
                defect.times.push(times[row]);
            }
            row = end;
        }
        Ok(())
    }

    /// Converts the clouds to 2-D if every point has the same z.
    pub fn drop_constant_z(&mut self) {
        let mut z_values =
            self.defects.iter().flat_map(|defect| defect.solid.iter().flatten()).map(|point| point[2]);
        if z_values.next().is_some_and(|first| z_values.all(|z| z == first)) {
            for defect in &mut self.defects {
                defect.flat = defect
                    .solid
                    .drain(..)
                    .map(|cloud| cloud.iter().map(|&[x, y, _]| [x, y]).collect())
                    .collect();
            }
        }
    }

    fn get_or_insert_defect(&mut self, name: &str) -> &mut DefectRows {
        if !self.defect_indices.contains_key(name) {
            self.defect_indices.insert(name.to_owned(), self.defects.len());
            self.defects.push(DefectRows { name: name.to_owned(), ..DefectRows::default() });
        }
        &mut self.defects[self.defect_indices[name]]
    }
}

impl DefectRows {
    /// Adds the depth, stress range and critical length of the row at `time`.
    fn add_optional_values(&mut self, time: f64, values: [Option<f64>; 3], line: u64) -> Result<()> {
        for (name, value) in ["depth", "stress range", "critical length"].into_iter().zip(values) {
            let value = value.unwrap_or(0.0);
            ensure!(
                value >= 0.0,
                "line {line} has the negative {name} {value}; if it marks a missing value, pass it to --no-value"
            );
        }
        let [depth, stress_range, critical_length] = values;
        self.depths.extend(depth.map(|depth| [time, depth]));
        self.stress_ranges.extend(stress_range.map(|stress_range| [time, stress_range]));
        if let Some(length) = critical_length {
            let earlier = *self.critical_length.get_or_insert(length);
            ensure!(length > 0.0, "line {line} has a critical length of 0; it must be positive");
            ensure!(
                earlier == length,
                "line {line} has the critical length {length}, but an earlier row of this defect has {earlier}"
            );
        }
        Ok(())
    }

    fn get_or_insert_time(&mut self, time: f64) -> usize {
        // Adding 0 turns -0 into 0.
        *self.cloud_indices.entry((time + 0.0).to_bits()).or_insert_with(|| {
            self.times.push(time);
            self.times.len() - 1
        })
    }
}

/// Returns the cloud at `index`, at most `clouds.len()`. A new cloud's capacity follows the previous one's length.
fn get_or_insert_cloud<T>(clouds: &mut Vec<Vec<T>>, index: usize) -> &mut Vec<T> {
    if index == clouds.len() {
        clouds.push(Vec::with_capacity(
            clouds.last().map_or(0, |previous| previous.len() + previous.len() / 8),
        ));
    }
    &mut clouds[index]
}
